//! Objects: making, finding, reading and writing them.

use cxxlift_abi::{Align, Bytes, Checks, FieldId, Result, Type, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, ScopeId};

use super::handles::{Address, Role};
use super::kinds::Kind;
use super::{Builder, Ordering, Place, Precondition, Scope, Use, Value};

/// # Objects and their members
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Point { int x, y; };
/// // int f(Point* p) { p->x = p->y; return p->x; }
/// # let model = module.model_mut();
/// # let point = model.declare_class("Point")?;
/// # let [x, y] = ["x", "y"].map(|name| Field::new(name, TypeId::INT));
/// # model.define_class(point, ClassDefinition::new().with_field(x).with_field(y))?;
/// # let pointer = model.pointer(point.ty())?;
/// # let ty = model.function_type(TypeId::INT, [pointer])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let pointer = builder.argument(0)?;
/// let object = builder.deref(pointer)?;
/// let (x, y) = (builder.field_named(object, "x")?, builder.field(object, point.field(1))?);
/// let value = builder.load(y)?;
/// builder.store(x, value)?;
/// builder.ret(value)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Uninitialised storage that lasts until the current scope closes.
    /// It holds what [`Options::with_fill`](crate::Options::with_fill) says.
    pub fn local(&mut self, ty: TypeId) -> Result<Place> {
        self.local_in(self.scope(), ty, None)
    }

    /// Uninitialised storage that lasts until `scope` closes, aligned to at least `align`.
    pub fn local_in(&mut self, scope: Scope, ty: TypeId, align: Option<Align>) -> Result<Place> {
        self.require_open(scope)?;
        let least = self.query(|abi, model| abi.variable_align(model, ty))?;
        let local = self.allocate(scope.id, ty, least.max(align.unwrap_or_default()))?;
        self.fill_local(scope.id, local)?;
        Ok(local)
    }

    /// Storage for the builder's own use. A value may outlive the scope that computed it, so this
    /// lasts for the whole function, except where that would put it in a frame that may be gone.
    pub(super) fn temporary(&mut self, ty: TypeId) -> Result<Place> {
        self.allocate(self.temporary_scope(), ty, Align::ONE)
    }

    pub(super) fn temporary_scope(&self) -> ScopeId {
        if self.actor.is_suspended {
            self.scope().id
        } else {
            ScopeId::ROOT
        }
    }

    pub(super) fn allocate(&mut self, scope: ScopeId, ty: TypeId, align: Align) -> Result<Place> {
        self.check(ty)?;
        let (size, align) = (self.size_of(ty)?, self.align_of(ty)?.max(align));
        let address = self.slot(size, align, scope);
        self.note_arrays(address, ty)?;
        Ok(self.place(address, ty, Role::Whole))
    }

    /// What a pointer or a reference refers to.
    pub fn deref(&mut self, pointer: Value) -> Result<Place> {
        let (address, pointee) = self.pointer_operand(pointer)?;
        Ok(Place {
            is_pointee: self.checks_operations
                && matches!(self.model()[pointer.ty], Type::Pointer(_)),
            ..self.place(address, pointee, Role::Unknown)
        })
    }

    /// A pointer to an object.
    pub fn address_of(&mut self, place: Place) -> Result<Value> {
        let address = self.whole_address(place)?;
        let (raw, ty) = (self.materialise(address), self.pointer_to(place.ty)?);
        Ok(self.value(raw, ty))
    }

    /// The address of a place that must not be a bit-field.
    pub(super) fn whole_address(&self, place: Place) -> Result<Address> {
        self.own(place.builder)?;
        if place.is_bit_field() {
            let ty = self.model().describe_type(place.ty);
            return self.fail(format!("a bit-field of type '{ty}' has no address"));
        }
        Ok(place.address)
    }

    /// The same storage as another type: `const_cast` or `reinterpret_cast` to a reference.
    pub fn retype(&mut self, place: Place, ty: TypeId) -> Result<Place> {
        self.own(place.builder)?;
        if self.checked_type(ty)? == self.value_type(place.ty) {
            return Ok(Place {
                aliasing: place.aliasing,
                member: place.member,
                ..self.place(place.address, ty, place.role)
            });
        }
        let retyped = self.place(self.whole_address(place)?, ty, Role::Unknown);
        Ok(retyped.without_type_rules())
    }

    /// A data member of an object of the member's own class. For a member of reference type, this
    /// is the reference itself.
    pub fn field(&mut self, object: Place, id: FieldId) -> Result<Place> {
        let class = self.class_of(object)?;
        let field = self.located(self.model().field(id))?;
        let (ty, width) = (field.ty(), field.width());
        let role = if field.no_unique_address() {
            Role::Overlapping
        } else {
            Role::Whole
        };
        if class != id.class() {
            self.require_type(object.ty, id.class().ty())
                .map_err(|error| {
                    error.about(format!(
                        "the object of '{}'",
                        self.model().describe_field(id)
                    ))
                })?;
        }
        self.check_pointee(object, Use::MemberAccess)?;
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        let position = layout.field_offset(id.index()).unwrap_or_default();
        let address = self.displace(object.address, position.floor().offset().get());
        if self.module.options.checks().has(Checks::ADDRESS) {
            let is_loose = !position.get().is_multiple_of(64) || layout.align() < Align::EIGHT;
            let holds_word = |it: Align| it >= Align::EIGHT;
            self.recording.body.has_unaligned_words |= is_loose && holds_word(self.align_of(ty)?);
        }
        let role = match width {
            None => role,
            // Bits beyond the width of the type are padding.
            Some(width) => Role::BitField {
                shift: (position.get() % 8) as u8,
                width: width.get().min(self.width_of(ty)?) as u32,
            },
        };
        let member = self.part_of(object, address, ty, role);
        Ok(self.name_member(member, id, position.floor().offset()))
    }

    /// The data member of a name, which may be in a base or in an anonymous union or struct. See
    /// [`Model::find_field`](cxxlift_abi::Model::find_field).
    pub fn field_named(&mut self, object: Place, name: &str) -> Result<Place> {
        let class = self.class_of(object)?;
        let found = self.located(self.model().find_field(class, name))?;
        let mut owner = self.to_base(object, found.bases())?;
        for &anonymous in found.anonymous_members() {
            owner = self.field(owner, anonymous)?;
        }
        self.field(owner, found.field())
    }

    /// The value of a data member: [`Self::field`] and [`Self::load`].
    pub fn load_field(&mut self, object: Place, id: FieldId) -> Result<Value> {
        let field = self.field(object, id)?;
        self.load(field)
    }

    /// Gives a data member a value: [`Self::field`] and [`Self::store`].
    pub fn store_field(&mut self, object: Place, id: FieldId, value: Value) -> Result<()> {
        let field = self.field(object, id)?;
        self.typed(value, field.ty).map_err(|error| {
            error.about(format!(
                "the value for '{}'",
                self.model().describe_field(id)
            ))
        })?;
        self.store(field, value)
    }

    /// An element of an array, a lane of a vector, or a part of a complex number.
    pub fn element(&mut self, whole: Place, index: Value) -> Result<Place> {
        let raw = (self.index_operand(index)).map_err(|error| error.about("the index"))?;
        let element = self.raw_element(whole, raw)?;
        self.check_element(whole, index).map(|()| element)
    }

    pub(super) fn raw_element(&mut self, whole: Place, index: ir::Value) -> Result<Place> {
        self.own(whole.builder)?;
        let (Kind::Array(element, _) | Kind::Vector(element, _) | Kind::Complex(element)) =
            self.kind(whole.ty)
        else {
            return self.expected("an array, a vector or a complex number", whole.ty);
        };
        let size = self.size_of(element)?;
        let distance = self.scale(index, size);
        let address = self.displace_inside(whole.address, distance);
        Ok(self.part_of(whole, address, element, Role::Whole))
    }

    /// `pointer + count`. As in GNU C, `void` and functions have size 1.
    pub fn offset_pointer(&mut self, pointer: Value, count: Value) -> Result<Value> {
        let (address, pointee) = self.pointer_operand(pointer)?;
        let (index, size) = (self.index_operand(count)?, self.stride(pointee)?);
        let distance = self.scale(index, size);
        let address = self.displace_inside(address.into(), distance);
        let raw = self.materialise(address);
        let result = self.value(raw, pointer.ty);
        self.check_operation(Precondition::Offset {
            pointer,
            count,
            result,
        })?;
        Ok(result)
    }

    /// `end - start`, in elements, as a `long`.
    pub fn pointer_difference(&mut self, end: Value, start: Value) -> Result<Value> {
        let (end_address, pointee) = self.pointer_operand(end)?;
        let start = self.typed_as(start, end.ty, "the start")?;
        let size = self.stride(pointee)?.get().max(1);
        let bytes = self.bin(Binary::Sub, end_address, start);
        self.keep_inside(bytes);
        // The division is exact, so it is a shift and a product with an inverse modulo 2^64.
        let (twos, odd) = (size.trailing_zeros(), size >> size.trailing_zeros());
        let mut raw = self.shift(Binary::SShr, bytes, twos.into());
        if twos > 0 && self.module.options.assumptions().no_overflow() {
            let inst = &mut self.recording.body.values[raw];
            inst.promises.is_exact =
                matches!(inst.op, ir::Op::Binary(Binary::SShr, x, _) if x == bytes);
        }
        if odd != 1 {
            let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)));
            raw = self.bin_with(Binary::Mul, raw, (0..5).fold(odd, refine).into());
        }
        Ok(self.value(raw, TypeId::LONG))
    }

    pub(super) fn stride(&mut self, pointee: TypeId) -> Result<Bytes> {
        match self.kind(pointee) {
            Kind::Void | Kind::Other => Ok(Bytes::new(1)),
            _ => self.size_of(pointee),
        }
    }

    /// The value of an object. One of a class or an array is a copy of its bytes. An `_Atomic`
    /// object is read atomically.
    pub fn load(&mut self, place: Place) -> Result<Value> {
        self.own(place.builder)?;
        self.check_pointee(place, Use::Load)?;
        if self.is_atomic(place) {
            return self.atomic_load(place, Ordering::Sequential);
        }
        let ty = self.value_type(place.ty);
        let raw = match (place.role, self.scalar(ty)?) {
            (Role::BitField { shift, width }, Some(scalar)) => {
                self.read_bit_field(place, scalar, shift, width as u8)
            }
            (Role::BitField { shift, width }, None) => {
                return self.read_wide_bit_field(place, shift, width);
            }
            _ if ty == TypeId::NULLPTR => self.word(0),
            (_, Some(scalar)) => {
                let (raw, tag) = (
                    self.read(scalar, place.address, access(place)),
                    self.tag(place),
                );
                self.tag_last(tag);
                raw
            }
            (_, None) => {
                let copy = self.temporary(ty)?;
                self.copy(copy, place)?;
                copy.address.base
            }
        };
        let value = self.extended(raw, ty);
        if place.is_pointee {
            self.check_operation(Precondition::Boolean(value))?;
        }
        Ok(value)
    }

    /// Gives an object a value of its own type. An `_Atomic` object is written atomically.
    pub fn store(&mut self, place: Place, value: Value) -> Result<()> {
        self.own(place.builder)?;
        let raw = self.typed_as(value, place.ty, "the value that is stored")?;
        self.check_pointee(place, Use::Store)?;
        if self.is_atomic(place) {
            return self.atomic_store(place, value, Ordering::Sequential);
        }
        match (place.role, self.scalar(value.ty)?) {
            (Role::BitField { shift, width }, Some(_)) => {
                self.write_bit_field(place, raw, shift, width as u8)
            }
            (Role::BitField { shift, width }, None) => {
                self.write_wide_bit_field(place, value, shift, width)?
            }
            (_, Some(_)) => {
                let tag = self.tag(place);
                self.write(place.address, raw, access(place));
                self.tag_last(tag);
            }
            (_, None) => self.copy(place, self.place(raw, value.ty, Role::Whole))?,
        }
        Ok(())
    }

    pub(super) fn is_atomic(&self, place: Place) -> bool {
        let model = self.model();
        matches!(model[model.unqualified(place.ty)], Type::Atomic(_))
    }

    /// A value as an object, only to be read.
    pub(super) fn spill(&mut self, value: Value) -> Result<Place> {
        self.own(value.builder)?;
        if self.scalar(value.ty)?.is_none() {
            return Ok(self.place(value.raw, value.ty, Role::Whole));
        }
        let place = self.temporary(value.ty)?;
        self.write(place.address, value.raw, Access::Plain);
        Ok(place)
    }

    /// The value of a temporary that will not be written again.
    pub(super) fn freeze(&mut self, temporary: Place) -> Result<Value> {
        match self.scalar(temporary.ty)? {
            Some(_) => self.load(temporary),
            None => Ok(self.value(temporary.address.base, temporary.ty)),
        }
    }
}

pub(super) fn access(place: Place) -> Access {
    if place.is_volatile {
        Access::Volatile
    } else {
        Access::Plain
    }
}
