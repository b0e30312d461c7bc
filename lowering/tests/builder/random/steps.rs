//! One random call of the builder, on the handles that earlier ones gave.

use cxxlift_abi::{Align, Base, Constant, Deallocator, Inheritance, Member, Result, TypeId};
use cxxlift_lowering::{
    Argument, ArrayInitialiser, AtomicOp, BinaryOp, Block, Builder, Callee, Cleanup, Comparison,
    Cookie, DeleteKind, ElementLoop, LaneOp, Ordering, Place, Scope, StaticInitialiser, Throw, Try,
    UnaryOp, Value, When,
};
use fastrand::Rng;

use super::world::World;

/// A construct that has been begun.
enum Open {
    Scope(Scope),
    Cleanup,
    Try(Try, usize),
    Throw(Throw),
    Static(StaticInitialiser),
    Array(ArrayInitialiser, Option<ElementLoop>),
    Label(Block),
}

#[derive(Default)]
pub struct Handles {
    values: Vec<Value>,
    places: Vec<Place>,
    blocks: Vec<Block>,
    scopes: Vec<Scope>,
    cleanups: Vec<Cleanup>,
    open: Vec<Open>,
}

/// Mostly one of the last few.
fn recent<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    let window = if random.bool() { 3 } else { items.len() };
    items[items.len() - 1 - random.usize(..window.min(items.len()))]
}

pub fn any<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

impl Handles {
    pub fn new(b: &mut Builder) -> Result<Self> {
        let place = b.local(TypeId::INT)?;
        let after = b.new_block();
        Ok(Self {
            values: vec![b.load(place)?, b.boolean(true)],
            places: vec![place],
            blocks: vec![after],
            scopes: vec![b.scope()],
            open: vec![Open::Label(after)],
            ..Self::default()
        })
    }

    pub fn step(&mut self, b: &mut Builder, world: &World, r: &mut Rng) -> Result<()> {
        match r.u32(..10) {
            0..4 => {
                let value = self.value(b, world, r)?;
                self.values.push(value);
            }
            4..6 => {
                let place = self.place(b, world, r)?;
                self.places.push(place);
            }
            6..8 => self.effect(b, world, r)?,
            _ => self.control(b, world, r)?,
        }
        Ok(())
    }

    fn arguments(&self, r: &mut Rng) -> Vec<Argument> {
        let count = r.usize(..3);
        let argument = |_| match r.bool() {
            true => recent(r, &self.values).into(),
            false => recent(r, &self.places).into(),
        };
        (0..count).map(argument).collect()
    }

    fn callee(&self, world: &World, r: &mut Rng) -> Callee {
        let (function, value) = (any(r, &world.functions), recent(r, &self.values));
        let direct = function.into();
        let indirect = [Callee::Pointer(value), Callee::Member(value)];
        any(
            r,
            &[
                direct,
                direct,
                Callee::Virtual(function),
                indirect[0],
                indirect[1],
            ],
        )
    }

    fn value(&self, b: &mut Builder, world: &World, r: &mut Rng) -> Result<Value> {
        use BinaryOp::*;
        let [x, y, z] = [(); 3].map(|()| recent(r, &self.values));
        let (place, ty, class) = (
            recent(r, &self.places),
            any(r, &world.types),
            any(r, &world.classes),
        );
        let op = any(
            r,
            &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, RotateLeft],
        );
        let relation = any(r, &[Comparison::Eq, Comparison::Lt, Comparison::Unordered]);
        let number = any(r, &[0, 1, -1, 3, 64, i128::from(i64::MIN), i128::MAX]);
        match r.u32(..36) {
            0..3 => b.integer(ty, number),
            3 => {
                let member = any(r, &[0, 1, 9]);
                let constants = [
                    Constant::Zero,
                    Constant::Float(number as u128),
                    Constant::MemberPointer(Member::Function(any(r, &world.functions)), vec![]),
                    Constant::MemberPointer(Member::Field(vec![class.field(member)]), vec![]),
                ];
                b.constant(ty, &constants[r.usize(..4)])
            }
            4 => b.argument(r.usize(..3)),
            5..9 => b.load(place),
            9 => b.address_of(place),
            10..13 => b.convert(x, ty),
            13 => b.bit_cast(x, ty),
            14..17 => b.binary(op, x, any(r, &[x, y])),
            17 => {
                use UnaryOp::*;
                b.unary(
                    any(
                        r,
                        &[Negate, Not, Abs, Sqrt, PopCount, LeadingZeros, SwapBytes],
                    ),
                    x,
                )
            }
            18 => b.compare(relation, x, any(r, &[x, y])),
            19 => b.select(z, x, any(r, &[x, y])),
            20 => b.checked(op, x, y, ty).map(|(result, _)| result),
            21..24 => b.call(self.callee(world, r), &self.arguments(r)),
            24 => b
                .offset_pointer(x, y)
                .and_then(|end| b.pointer_difference(end, x)),
            25 => b.pointer_to_base(x, &[class]),
            26 => b.dynamic_cast(x, ty),
            27 => b.dynamic_type_info(place).and_then(|it| b.type_name(it)),
            28 => b.type_info(ty),
            29 => b.part(x, r.u32(..5)),
            30 => b.from_parts(ty, &[x; 4][..r.usize(..5)]),
            31 => {
                use AtomicOp::*;
                b.atomic_update(any(r, &[Exchange, Add, Nand, Min]), place, x)
            }
            32 => b.atomic_compare_exchange(place, x, x).map(|(old, _)| old),
            33 => match r.u32(..5) {
                0 => b.compare_lanes(relation, x, x, ty),
                1 => b.sign_mask(x),
                2 => b.shuffle(ty, [x, y], &[r.u32(..9), 1, 2, 0][..r.usize(..5)]),
                _ => {
                    use LaneOp::*;
                    let ops = [Min, SaturatingAdd, Average, Narrow, MultiplyPairs];
                    b.combine_lanes(any(r, &ops), x, x, any(r, &[x.ty(), ty]))
                }
            },
            34 => b.new_array(ty, x, Builder::zero_initialise),
            _ => match r.u32(..5) {
                0 => b.alloca(x, Align::SIXTEEN),
                1 => b.alloca_in(recent(r, &self.scopes), x, Align::ONE),
                2 => b.function_pointer(any(r, &world.functions)),
                3 => b.convert_member_pointer(x, ty, &[class]),
                _ => b.atomic_load(place, Ordering::AcquireRelease),
            },
        }
    }

    fn place(&self, b: &mut Builder, world: &World, r: &mut Rng) -> Result<Place> {
        let (x, place) = (recent(r, &self.values), recent(r, &self.places));
        let (ty, class) = (any(r, &world.types), any(r, &world.classes));
        match r.u32(..20) {
            0..4 => b.local(ty),
            4 => b.local_in(
                recent(r, &self.scopes),
                class.ty(),
                Align::new(1 << r.u32(..33)),
            ),
            5 => b.deref(x),
            6..8 => b.field(place, class.field(r.u32(..4))),
            8 => b.element(place, x),
            9 => b.retype(place, ty),
            10 => b.to_base(place, &[class]),
            11 => b.to_derived(place, class, &[any(r, &world.classes)]),
            12 => b.base_subobject(
                place,
                Base::new(
                    class,
                    any(r, &[Inheritance::Virtual, Inheritance::NonVirtual]),
                ),
            ),
            13 => b.variable(any(r, &world.variables)),
            14 => b.parameter(r.usize(..3)),
            15 => b.this_object(),
            16 => b.result(),
            17 => b.member(place, x),
            18 => b.dynamic_cast_object(place, class),
            _ => b.va_arg(x, ty),
        }
    }

    fn effect(&mut self, b: &mut Builder, world: &World, r: &mut Rng) -> Result<()> {
        let [x, y, z] = [(); 3].map(|()| recent(r, &self.values));
        let [place, other] = [(); 2].map(|()| recent(r, &self.places));
        let function = any(r, &world.functions);
        let deallocator = r
            .bool()
            .then(|| Deallocator::new(function).with_size(r.bool()));
        match r.u32(..20) {
            0..4 => b.store(place, x),
            4 => b.copy(place, other),
            5 => b.zero_initialise(place),
            6 => b.construct(place, function, &self.arguments(r)),
            7 => b.call_into(place, self.callee(world, r), &self.arguments(r)),
            8 => b.destroy(place),
            9..12 => {
                let when = any(r, &[When::Always, When::Unwinding, When::Normal]);
                let cleanup = b.destroy_later(recent(r, &self.scopes), place, when)?;
                self.cleanups.extend(cleanup);
                Ok(())
            }
            12 => b.install_vtable_pointers(place),
            13 => b.delete(
                x,
                deallocator,
                any(r, &[DeleteKind::Ordinary, DeleteKind::Global]),
            ),
            14 => b.delete_array(x, deallocator, any(r, &[Cookie::Always, Cookie::Never])),
            15 => b.copy_bytes(x, y, z),
            16 => b.atomic_store(place, x, Ordering::Sequential),
            17 => b.name_local(place, "variable").map(drop),
            18 => b.destroy_at_exit(any(r, &world.variables)),
            _ => match r.u32(..4) {
                0 => b.va_start(x),
                1 => b.fill_bytes(x, y, z),
                2 => b.destroy_elements(x, y),
                _ => b.begin_destructor_body(),
            },
        }
    }

    fn control(&mut self, b: &mut Builder, world: &World, r: &mut Rng) -> Result<()> {
        let (x, ty) = (recent(r, &self.values), any(r, &world.types));
        let [target, other] = [(); 2].map(|()| recent(r, &self.blocks));
        let open = match r.u32(..24) {
            0..6 if !self.open.is_empty() => {
                // Now and then not the innermost.
                let innermost = self.open.len() - 1;
                let index = if r.u32(..8) > 0 {
                    innermost
                } else {
                    r.usize(..=innermost)
                };
                return self.close(b, index);
            }
            0..8 => {
                let scope = if r.bool() {
                    b.open_scope()
                } else {
                    b.open_noexcept_scope()
                };
                self.scopes.push(scope);
                Open::Scope(scope)
            }
            8..10 => {
                let when = any(r, &[When::Always, When::Unwinding, When::Normal]);
                b.begin_cleanup(recent(r, &self.scopes), when)?;
                Open::Cleanup
            }
            10..12 => {
                let handlers = &[Some(ty), None][r.usize(..2)..];
                Open::Try(b.begin_try(handlers)?, handlers.len())
            }
            12 => Open::Throw(b.begin_throw(ty)?),
            13 => Open::Static(b.begin_static_initialiser(any(r, &world.variables))?),
            14 => {
                let mut array = b.begin_array(recent(r, &self.places))?;
                self.places.push(b.next_element(&mut array)?);
                let each = r.bool().then(|| b.begin_element_loop(&mut array));
                Open::Array(array, each.transpose()?)
            }
            15..18 => {
                let (then, after) = (b.new_block(), b.new_block());
                let condition = b.convert(x, TypeId::BOOL)?;
                b.branch(condition, then, any(r, &[after, after, target]))?;
                b.start_block(then)?;
                self.blocks.extend([then, after]);
                Open::Label(after)
            }
            18 => return b.jump(target),
            19 => return b.switch(x, &[(-1..=r.i128(-2..9), target), (7..=7, other)], other),
            20 if !self.cleanups.is_empty() => return b.disarm(recent(r, &self.cleanups)),
            21 if !self.cleanups.is_empty() => return b.ret_sparing(recent(r, &self.cleanups)),
            22 => return b.allow_only(&[ty]),
            _ if r.bool() => return b.ret(x),
            _ => return b.rethrow(),
        };
        self.open.push(open);
        Ok(())
    }

    fn close(&mut self, b: &mut Builder, index: usize) -> Result<()> {
        match self.open.remove(index) {
            Open::Scope(scope) => b.close_scope(scope),
            Open::Cleanup => b.end_cleanup().map(|cleanup| self.cleanups.push(cleanup)),
            Open::Try(block, 0) => b.end_try(block),
            Open::Try(mut block, left) => {
                self.places.extend(b.begin_handler(&mut block)?);
                self.open.insert(index, Open::Try(block, left - 1));
                Ok(())
            }
            Open::Throw(throw) => b.end_throw(throw),
            Open::Static(initialiser) => b.end_static_initialiser(initialiser),
            Open::Array(array, each) => {
                each.map_or(Ok(()), |each| b.end_element_loop(&array, each))?;
                b.end_array(array)
            }
            Open::Label(block) => b.start_block(block),
        }
    }

    /// Ends what is open, innermost first.
    pub fn close_all(&mut self, b: &mut Builder) -> Result<()> {
        while let Some(innermost) = self.open.len().checked_sub(1) {
            self.close(b, innermost)?;
        }
        Ok(())
    }
}
