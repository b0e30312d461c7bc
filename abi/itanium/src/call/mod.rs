//! Where arguments and results travel (section 3.1, and the psABI's section 3.2.3).

mod address;
mod classify;
mod eightbytes;
mod leaves;
mod microsoft;
mod wide;

use cxxlift_abi::{
    Align, Bytes, ClassId, Convention, Error, FunctionId, FunctionKind, InstructionSet, Model,
    Result, Type, TypeId, Variant,
};
use rustc_hash::FxHashMap;

use crate::dialect::calls::{
    NULLPTR_IS_MEMORY, VARIADIC_WIDE_IN_MEMORY, VECTOR_RESULTS_IN_REGISTERS, WIDE_REGISTERS_BY_UNIT,
};
use crate::size::POINTER;
use crate::{Abi, Home, Scalar};
use classify::{Classification, Mode, Scalars};
use eightbytes::{Class, Classes, EIGHTBYTE};

const INTEGER_REGISTERS: u8 = 6;
const SSE_REGISTERS: u8 = 8;

/// What has been worked out about types in calls so far.
#[derive(Debug, Default)]
pub(crate) struct Calls {
    classifications: FxHashMap<TypeId, Classification>,
    /// For each class at an offset, before the post-merger cleanup.
    eightbytes: FxHashMap<(ClassId, Bytes), Classes>,
    non_trivial: FxHashMap<ClassId, bool>,
    leaves: FxHashMap<ClassId, Vec<leaves::Leaf>>,
    reaches: FxHashMap<ClassId, wide::Reach>,
    all_padding: FxHashMap<ClassId, bool>,
}

/// Where the result and the arguments of a call are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallLayout {
    result: Transfer,
    arguments: Vec<Transfer>,
    used: Used,
}

/// How one value travels. The kind of transfer and its pieces depend on the type alone; the other
/// arguments change only the homes.
///
/// It is not the builder's `cxxlift_lowering::Transfer`, which is where control goes when a coroutine
/// is suspended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// It does not: `void`, or a class that holds no value.
    Nothing,
    /// As scalars. Padding and empty members are in none of them.
    Pieces(Vec<Piece>),
    /// As a copy at this position in the argument area.
    Memory(Bytes),
    /// By its address. The address of a result also comes back in rax.
    Indirect(Home),
}

/// A scalar that carries all or part of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    offset: Bytes,
    scalar: Scalar,
    home: Home,
}

impl Piece {
    /// Where it lies in the object.
    pub fn offset(&self) -> Bytes {
        self.offset
    }

    /// What it is.
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// Where it travels.
    pub fn home(&self) -> Home {
        self.home
    }
}

impl CallLayout {
    /// How the result travels.
    pub fn result(&self) -> &Transfer {
        &self.result
    }

    /// How each argument travels.
    pub fn arguments(&self) -> &[Transfer] {
        &self.arguments
    }

    /// Where the last argument on the stack ends: a multiple of eight.
    pub fn stack_size(&self) -> Bytes {
        self.used.stack
    }

    /// The alignment of the argument area: 16, unless an argument asks for more.
    pub fn stack_align(&self) -> Align {
        self.used.stack_align.max(Align::SIXTEEN)
    }

    /// How many general registers the arguments take, with the address of an indirect result.
    pub fn integer_registers(&self) -> u8 {
        self.used.integer
    }

    /// How many vector registers the arguments take.
    pub fn sse_registers(&self) -> u8 {
        self.used.sse
    }
}

impl Abi {
    /// Assigns registers and stack slots for a call of a function. `this`, and then the VTT of a
    /// constructor or destructor that takes one, are its first arguments.
    pub fn function_layout(
        &mut self,
        model: &Model,
        function: FunctionId,
        variant: Variant,
    ) -> Result<CallLayout> {
        let hidden = self.hidden_parameters(model, function, variant)?;
        let ty = model.signature(function)?;
        let arguments = [&[TypeId::VOID_POINTER; 2][..hidden], ty.parameters()].concat();
        match ty.convention() {
            Convention::Microsoft => {
                self.microsoft_call_layout(model, ty.result(), &arguments, &[])
            }
            _ => {
                let own = model[function].instruction_set();
                let set = own.unwrap_or(model.target().instruction_set());
                let unnamed = ty.is_variadic().then_some(&[][..]);
                self.call_layout_with(model, ty.result(), &arguments, unnamed, set)
            }
        }
    }

    /// How many of `this` and the VTT a function takes.
    pub fn hidden_parameters(
        &mut self,
        model: &Model,
        function: FunctionId,
        variant: Variant,
    ) -> Result<usize> {
        Ok(match model.get(function)?.kind() {
            FunctionKind::Constructor(class) | FunctionKind::Destructor(class)
                if variant == Variant::Base =>
            {
                1 + usize::from(self.layout_ref(model, class)?.has_virtual_bases())
            }
            kind => usize::from(kind.class().is_some()),
        })
    }

    /// Assigns registers and stack slots for a call. `this` and the VTT are given as leading
    /// pointer arguments. So may the arguments be that match a `...`, unless the target has AVX.
    pub fn call_layout(
        &mut self,
        model: &Model,
        result: TypeId,
        arguments: &[TypeId],
    ) -> Result<CallLayout> {
        self.call_layout_with(
            model,
            result,
            arguments,
            None,
            model.target().instruction_set(),
        )
    }

    /// The same for a callee with some instruction set. The `unnamed` arguments match its `...`, if it
    /// has one, and never take a `%ymm` or `%zmm` register.
    pub fn call_layout_with(
        &mut self,
        model: &Model,
        result: TypeId,
        named: &[TypeId],
        unnamed: Option<&[TypeId]>,
        instruction_set: InstructionSet,
    ) -> Result<CallLayout> {
        let widest = match WIDE_REGISTERS_BY_UNIT.holds(model.target()) {
            true => model.target().instruction_set().vector_size(),
            false => instruction_set.vector_size(),
        };
        let widest = widest.min(instruction_set.vector_size());
        model.check(result)?;
        let mut used = Used::default();
        let result = match model[model.unqualified(result)] {
            Type::Void => Transfer::Nothing,
            Type::Vector(lane, _)
                if VECTOR_RESULTS_IN_REGISTERS.holds(model.target())
                    && matches!(self.classify(model, result)?.mode, Mode::Memory) =>
            {
                self.vector_result(model, result, lane, instruction_set.vector_size())?
            }
            _ if let Some(wide) = self.wide_in(model, result, widest)? => {
                Used::default().wide(wide)
            }
            _ => used.result(&self.classify(model, result)?.mode),
        };
        let may_be_wide = match unnamed {
            Some(_) if VARIADIC_WIDE_IN_MEMORY.holds(model.target()) => 0,
            _ => named.len(),
        };
        let unnamed = unnamed.unwrap_or_default();
        let mut transfers = Vec::with_capacity(named.len() + unnamed.len());
        for (index, &argument) in named.iter().chain(unnamed).enumerate() {
            if index < may_be_wide
                && used.sse < SSE_REGISTERS
                && let Some(wide) = self.wide_in(model, argument, widest)?
            {
                transfers.push(used.wide(wide));
                continue;
            }
            let classification = self.classify(model, argument)?;
            let is_uncounted = NULLPTR_IS_MEMORY.holds(model.target())
                && matches!(
                    model[model.unqualified(argument)],
                    Type::NullPtr | Type::Atomic(_)
                );
            transfers.push(match is_uncounted {
                true => used.uncounted_argument(&classification),
                false => used.argument(&classification),
            });
            if used.stack > Bytes::LIMIT {
                return Err(Error::new("the arguments of a call are too large"));
            }
        }
        Ok(CallLayout {
            result,
            arguments: transfers,
            used,
        })
    }
}

/// The registers and the stack that have been given out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Used {
    integer: u8,
    /// How many general registers Clang still takes to be free, though they are not.
    uncounted: u8,
    sse: u8,
    stack: Bytes,
    stack_align: Align,
}

impl Used {
    fn result(&mut self, mode: &Mode) -> Transfer {
        match mode {
            Mode::Address | Mode::Memory => Transfer::Indirect(self.address()),
            Mode::X87(scalars) | Mode::Registers([Class::X87, _], scalars) => {
                pieces(scalars, |offset| Home::X87((offset > Bytes::ZERO).into()))
            }
            Mode::Registers(classes, scalars) => Self::default().registers(*classes, scalars),
        }
    }

    fn argument(&mut self, argument: &Classification) -> Transfer {
        match &argument.mode {
            Mode::Address => Transfer::Indirect(self.address()),
            Mode::Memory | Mode::X87(_) => {
                Transfer::Memory(self.stack(argument.size, argument.align))
            }
            Mode::Registers(classes, scalars) if self.has_room(*classes) => {
                self.registers(*classes, scalars)
            }
            Mode::Registers(classes, scalars) if self.seems_to_have_room(*classes) => {
                self.split(*classes, scalars, argument)
            }
            Mode::Registers(_, scalars) => {
                let start = self.stack(argument.size, argument.align);
                pieces(scalars, |offset| Home::Stack(start + offset))
            }
        }
    }

    fn wide(&mut self, scalar: Scalar) -> Transfer {
        let home = Home::whole(take(&mut self.sse), scalar);
        let offset = Bytes::ZERO;
        Transfer::Pieces(vec![Piece {
            offset,
            scalar,
            home,
        }])
    }

    fn uncounted_argument(&mut self, argument: &Classification) -> Transfer {
        let (before, uncounted) = (self.integer, std::mem::take(&mut self.uncounted));
        let transfer = self.argument(argument);
        self.uncounted = uncounted + self.integer - before;
        transfer
    }

    fn has_room(&self, classes: Classes) -> bool {
        let count = |wanted| classes.iter().filter(|&&class| class == wanted).count() as u8;
        classes[0] != Class::X87
            && self.integer + count(Class::Integer) <= INTEGER_REGISTERS
            && self.sse + count(Class::Sse) <= SSE_REGISTERS
    }

    fn seems_to_have_room(&self, classes: Classes) -> bool {
        let integer = self.integer - self.uncounted;
        Self { integer, ..*self }.has_room(classes)
    }

    /// Gives each eightbyte a register while one is left, and then a place on the stack.
    fn split(&mut self, classes: Classes, scalars: &Scalars, whole: &Classification) -> Transfer {
        if let [(_, Scalar::I128)] = scalars[..] {
            self.uncounted = self.uncounted.saturating_sub(2);
            let start = self.stack(whole.size, Align::SIXTEEN);
            return pieces(scalars, |_| Home::Stack(start));
        }
        let starts = classes.map(|class| match class {
            Class::Integer => {
                self.uncounted -= u8::from(self.integer == INTEGER_REGISTERS);
                self.address()
            }
            _ => Home::Sse {
                register: if class == Class::Sse {
                    take(&mut self.sse)
                } else {
                    0
                },
                byte: 0,
            },
        });
        pieces(scalars, |offset| {
            let byte = (offset.get() % EIGHTBYTE) as u8;
            match starts[(offset.get() / EIGHTBYTE) as usize] {
                Home::Integer { register, .. } => Home::Integer { register, byte },
                Home::Sse { register, .. } => Home::Sse { register, byte },
                Home::Stack(start) => Home::Stack(start + Bytes::new(byte.into())),
                other => other,
            }
        })
    }

    fn registers(&mut self, classes: Classes, scalars: &Scalars) -> Transfer {
        let registers = classes.map(|class| match class {
            Class::Integer => take(&mut self.integer),
            Class::Sse => take(&mut self.sse),
            _ => 0,
        });
        pieces(scalars, |offset| {
            let eightbyte = (offset.get() / EIGHTBYTE) as usize;
            let (register, byte) = (registers[eightbyte], (offset.get() % EIGHTBYTE) as u8);
            match classes[eightbyte] {
                Class::Integer => Home::Integer { register, byte },
                _ => Home::Sse { register, byte },
            }
        })
    }

    fn address(&mut self) -> Home {
        if self.integer == INTEGER_REGISTERS {
            return Home::Stack(self.stack(POINTER, Align::EIGHT));
        }
        let register = take(&mut self.integer);
        Home::Integer { register, byte: 0 }
    }

    fn stack(&mut self, size: Bytes, align: Align) -> Bytes {
        let start = self.stack.align_to(align);
        self.stack = (start + size).align_to(Align::EIGHT);
        self.stack_align = self.stack_align.max(align);
        start
    }
}

fn take(next: &mut u8) -> u8 {
    *next += 1;
    *next - 1
}

fn pieces(scalars: &Scalars, home: impl Fn(Bytes) -> Home) -> Transfer {
    if scalars.is_empty() {
        return Transfer::Nothing;
    }
    let piece = |&(offset, scalar)| Piece {
        offset,
        scalar,
        home: home(offset),
    };
    Transfer::Pieces(scalars.iter().map(piece).collect())
}
