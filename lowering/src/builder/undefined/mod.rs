//! The checks of UndefinedBehaviorSanitizer.
//!
//! ```text
//! a + b        check Sum(a, b), else call __ubsan_handle_add_overflow(record, a, b); add a, b
//! ```
//!
//! A check that cannot fail is left out here if its operands show that, and otherwise by the optimiser.

mod calls;
mod narrowing;
mod numbers;
mod pointers;

use std::ops::RangeInclusive;

use cxxlift_abi::{Align, Bytes, Checks, Linkage, Location, Result, Type, TypeId};
use cxxlift_ir::{self as ir, Op, Prover, Report, ReportField, Scalar, SymbolId, Test};
use cxxlift_itanium::Entity;

use super::kinds::{Kind, Sign};
use super::{BinaryOp, Builder, Place, Value};
use crate::module::{Descriptor, Spelling};
use crate::{Module, TypeName};

/// Something that must hold for a program's behaviour to be defined. See [`Builder::require`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Precondition {
    /// `a op b` neither overflows, nor divides by zero, nor shifts by too much.
    Arithmetic(BinaryOp, Value, Value),
    /// In `a << b`, `a` is not negative and loses no bit. In C a signed one does not reach the sign either.
    ShiftedValue(Value, Value),
    /// `-a` does not overflow.
    Negation(Value),
    /// A floating-point value fits the integer type that it is converted to.
    Conversion(Value, TypeId),
    /// An implicit conversion of the first integer has given the second, which is the same number.
    SameNumber(Value, Value),
    /// An integer fits the bit-field that it is stored in.
    BitField(Value, Place),
    /// A `bool` that has been loaded is true or false.
    Boolean(Value),
    /// An enumeration that has been loaded has one of these values.
    Enumeration(Value, RangeInclusive<i64>),
    /// The length of a variable-length array is positive.
    Length(Value),
    /// An index is less than an array's length. The report names the array's type, then the index's.
    Index {
        /// The index.
        index: Value,
        /// The number of elements.
        length: Value,
        /// Whether it may also equal the length, because the element is not used.
        may_be_end: bool,
    },
    /// `pointer + count` has not wrapped round, nor led from or to null.
    Offset {
        /// The pointer.
        pointer: Value,
        /// The number of elements.
        count: Value,
        /// The sum.
        result: Value,
    },
    /// An object's address is not null, is aligned, and has room behind it.
    Object {
        /// The object.
        object: Place,
        /// What is about to be done with it.
        usage: Use,
        /// The least size that it has, which may be 0.
        size: Bytes,
        /// The least alignment that it has.
        align: Align,
    },
    /// An object with a virtual table is of its class, unless its address is null.
    DynamicType(Place, Use),
    /// A pointer to a function has that function's type.
    Callee(Value),
    /// An argument, with its number from 1, is not null. The wording says where that is declared.
    Argument(Value, u32),
    /// A function's result is not null. The wording says where that is declared.
    Result(Value),
    /// The operand of a builtin is not zero or false.
    Operand(Builtin, Value),
    /// A pointer less an offset is a multiple of an alignment, as the program assumes.
    AssumedAlignment {
        /// The pointer.
        pointer: Value,
        /// A power of two.
        align: Value,
        /// The offset in bytes.
        offset: Value,
    },
    /// Control does not get here, since the program says that it cannot.
    Unreachable,
    /// Control does not get here, since this is the end of a function that has a result.
    Return,
}

/// What is done with an object, as a report tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// It is read.
    Load,
    /// It is written.
    Store,
    /// A reference is bound to it.
    Binding,
    /// One of its data members is named.
    MemberAccess,
    /// One of its member functions is called.
    MemberCall,
    /// It is constructed.
    Construction,
    /// It is deleted. Here, and for what follows, its address may be null.
    Deletion,
    /// A pointer to a base is cast to it.
    PointerDowncast,
    /// A reference to a base is cast to it.
    ReferenceDowncast,
    /// It is converted to a virtual base.
    VirtualUpcast,
    /// It is the operand of `typeid` or `dynamic_cast`.
    DynamicOperation,
}

/// A builtin whose operand must not be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// `__builtin_ctz`.
    TrailingZeros,
    /// `__builtin_clz`.
    LeadingZeros,
    /// `__builtin_assume`.
    Assume,
}

/// What a report says of the source. By default that is the builder's location, and the model's names
/// of the types.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wording {
    location: Option<Location>,
    declaration: Option<Location>,
    types: [Option<TypeName>; 2],
}

impl Wording {
    /// A report of this location.
    pub fn at(location: Option<Location>) -> Self {
        Self {
            location,
            ..Self::default()
        }
    }

    /// Says where the promise is made that has been broken.
    #[must_use]
    pub fn with_declaration(mut self, location: Option<Location>) -> Self {
        self.declaration = location;
        self
    }

    /// Names the next of the one or two types that the report mentions, in the order of the operands.
    #[must_use]
    pub fn with_type(mut self, name: TypeName) -> Self {
        self.types[usize::from(self.types[0].is_some())] = Some(name);
        self
    }
}

/// Gives the wording, which is wanted only once a check has proved necessary.
type Describe<'a> = &'a mut dyn FnMut(&mut Module) -> Wording;

/// A function of the runtime, and its twin that ends the program.
type Handler = [&'static str; 2];

macro_rules! handler {
    ($name:literal) => {
        [
            concat!("__ubsan_handle_", $name),
            concat!("__ubsan_handle_", $name, "_abort"),
        ]
    };
}
use handler;

/// A field of a handler's record, after the location that each starts with.
#[derive(Clone, Copy)]
enum Detail {
    /// The first or the second type of the wording, with what the model has for it.
    Type(usize, TypeId),
    Declaration,
    Plain(ReportField),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Response {
    Recover,
    Abort,
    Trap,
}

/// # Checks for undefined behaviour
///
/// With [`Options::with_checks`](crate::Options::with_checks), operations check what they can:
/// [`Self::binary`], [`Self::unary`], [`Self::convert`], [`Self::element`], [`Self::offset_pointer`],
/// casts to a derived class, calls through a pointer, and each use of what [`Self::deref`] has made of a
/// pointer. A front end states the rest with [`Self::require`].
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// let mut module = Module::new(Options::new().with_checks(Checks::UNDEFINED));
/// // int f(int n) { __builtin_assume(n); return n + n; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let n = builder.argument(0)?;
/// builder.require(Precondition::Operand(Builtin::Assume, n), |_| Wording::default())?;
/// let sum = builder.binary(BinaryOp::Add, n, n)?;
/// builder.ret(sum)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Checks that something holds, if [`Self::checks`] asks for that and the types are such that it
    /// might not. `wording` is called only if a check is made.
    pub fn require(
        &mut self,
        precondition: Precondition,
        mut wording: impl FnMut(&mut Module) -> Wording,
    ) -> Result<()> {
        match self.is_reachable() {
            true => self.check_precondition(precondition, &mut wording),
            false => Ok(()),
        }
    }

    /// Runs `record` with operations that make no checks of their own. It is for a front end's own
    /// arithmetic, which may wrap, and for one that states everything with [`Self::require`].
    pub fn without_implicit_checks<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.checks_operations, false);
        let result = record(self);
        self.checks_operations = before;
        result
    }

    #[inline]
    pub(super) fn check_operation(&mut self, precondition: Precondition) -> Result<()> {
        match self.checks_operations {
            true => self.require(precondition, |_| Wording::default()),
            false => Ok(()),
        }
    }

    fn check_precondition(&mut self, precondition: Precondition, say: Describe) -> Result<()> {
        use Precondition as P;
        let operands: &[Value] = match precondition {
            P::Arithmetic(_, a, b) | P::ShiftedValue(a, b) | P::SameNumber(a, b) => &[a, b],
            P::Index { index, length, .. } => &[index, length],
            P::Offset {
                pointer,
                count,
                result,
            } => &[pointer, count, result],
            P::AssumedAlignment {
                pointer,
                align,
                offset,
            } => &[pointer, align, offset],
            P::Negation(a)
            | P::Conversion(a, _)
            | P::BitField(a, _)
            | P::Boolean(a)
            | P::Enumeration(a, _)
            | P::Length(a)
            | P::Callee(a)
            | P::Argument(a, _)
            | P::Result(a)
            | P::Operand(_, a) => &[a],
            P::Object { .. } | P::DynamicType(..) | P::Unreachable | P::Return => &[],
        };
        operands.iter().try_for_each(|it| self.own(it.builder))?;
        match precondition {
            P::Arithmetic(op, a, b) => self.check_arithmetic(op, a, b, say),
            P::ShiftedValue(a, b) => self.check_shifted_value(a, b, say),
            P::Negation(a) => self.check_negation(a, say),
            P::Conversion(value, to) => self.check_conversion(value, to, say),
            P::SameNumber(from, to) => self.check_same_number(from, to, say),
            P::BitField(value, field) => self.check_bit_field(value, field, say),
            P::Boolean(value) if self.kind(value.ty) != Kind::Bool => Ok(()),
            P::Boolean(value) => self.check_range(Checks::BOOL, value, 0..=1, say),
            P::Enumeration(value, range) => self.check_range(Checks::ENUM, value, range, say),
            P::Length(length) => self.check_length(length, say),
            P::Index {
                index,
                length,
                may_be_end,
            } => self.check_index(TypeId::VOID, [index, length], may_be_end, say),
            P::Offset {
                pointer,
                count,
                result,
            } => self.check_offset(pointer, count, result, say),
            P::Object {
                object,
                usage,
                size,
                align,
            } => self.check_object(object, usage, (size, align), say),
            P::DynamicType(object, usage) => self.check_dynamic_type(object, usage, say),
            P::Callee(pointer) => self.check_callee(pointer, say),
            P::Argument(pointer, number) => self.check_argument(pointer, number, say),
            P::Result(pointer) => self.check_result(pointer, say),
            P::Operand(builtin, operand) => self.check_operand(builtin, operand, say),
            P::AssumedAlignment {
                pointer,
                align,
                offset,
            } => self.check_assumed_alignment(pointer, align, offset, say),
            P::Unreachable => self.report_arrival(
                Checks::UNREACHABLE,
                "__ubsan_handle_builtin_unreachable",
                say,
            ),
            P::Return => self.report_arrival(Checks::RETURN, "__ubsan_handle_missing_return", say),
        }
    }

    /// What the failure of a check does, if the check is made.
    fn response(&self, check: Checks) -> Option<Response> {
        let options = &self.module.options.sanitizers;
        if !self.checks().has(check) {
            None
        } else if options.traps.has(check) {
            Some(Response::Trap)
        } else if options.recovery.has(check) {
            Some(Response::Recover)
        } else {
            Some(Response::Abort)
        }
    }

    fn prover(&self) -> Prover<'_> {
        Prover {
            body: &self.recording.body,
            program: &self.module.program,
            holds: &|_| false,
        }
    }

    fn record_check(
        &mut self,
        response: Response,
        (test, operands): (Test, &[ir::Value]),
        (handler, details): (Handler, &[Detail]),
        say: Describe,
    ) -> Result<()> {
        if self.prover().passes(test, operands) {
            return Ok(());
        }
        let mut report = Report::default();
        if response != Response::Trap {
            let wording = self.wording(say)?;
            report.handler = Some(self.handler(response, handler)?);
            // Even the handler that ends the program returns if the cache has merely missed.
            report.returns = response == Response::Recover || test == Test::DynamicType;
            report.fields.push(ReportField::Location(wording.location));
            for &detail in details {
                report.fields.push(match detail {
                    Detail::Type(index, ty) => self.report_type(ty, wording.types[index])?,
                    Detail::Declaration => ReportField::Location(wording.declaration),
                    Detail::Plain(field) => field,
                });
            }
        }
        let report = self.module.program.reports.push(report);
        self.effect(Op::Check(test, report, operands.into()));
        Ok(())
    }

    fn wording(&mut self, say: Describe) -> Result<Wording> {
        let mut wording = say(self.module);
        wording.location = wording.location.or(self.location);
        for location in wording.location.into_iter().chain(wording.declaration) {
            self.check(location.file())?;
        }
        Ok(wording)
    }

    fn handler(&mut self, response: Response, handler: Handler) -> Result<SymbolId> {
        let name = handler[usize::from(response != Response::Recover)];
        let symbol = self.with_module(|module| module.symbol(Entity::RuntimeFunction(name)))?;
        // GCC's runtime lacks this one, and the check then finds nothing.
        if handler == calls::FUNCTION_MISMATCH {
            self.module.program.symbols[symbol].linkage = Linkage::Weak;
        }
        Ok(symbol)
    }

    /// Reports if a condition holds, and hands the handler these values.
    fn fail_if(
        &mut self,
        response: Response,
        (condition, values): (ir::Value, &[Value]),
        record: (Handler, &[Detail]),
        say: Describe,
    ) -> Result<()> {
        let mut operands = ir::Values::from_slice(&[condition]);
        if response != Response::Trap && self.known(condition) != Some(0) {
            for &value in values {
                operands.push(self.for_handler(value)?);
            }
        }
        self.record_check(response, (Test::Fault, &operands), record, say)
    }

    /// A number as the runtime takes it: its bits if they fit a word, and else its address.
    fn for_handler(&mut self, value: Value) -> Result<ir::Value> {
        Ok(match self.scalar(value.ty)? {
            Some(Scalar::F32) => self.reinterpret(value.raw, Scalar::I32),
            Some(Scalar::F64) => self.reinterpret(value.raw, Scalar::I64),
            Some(scalar) if scalar.size().get() <= 8 => value.raw,
            _ => self.spill(value)?.address.base,
        })
    }

    fn report_type(&mut self, ty: TypeId, name: Option<TypeName>) -> Result<ReportField> {
        const INTEGER: u16 = 0;
        const FLOAT: u16 = 1;
        const SIGNED_BIT_INT: u16 = 2;
        let (mut kind, mut shape, mut width) = (u16::MAX, 0, None);
        if let Some(sign) = self.kind(ty).sign() {
            let bits = self.size_of(ty)?.bits().get();
            (kind, shape) = (
                INTEGER,
                2 * bits.ilog2() as u16 + u16::from(sign == Sign::Signed),
            );
            if let Type::BitInt {
                is_signed: true,
                width: own,
            } = self.model()[self.value_type(ty)]
            {
                (kind, width) = (SIGNED_BIT_INT, Some(own));
            }
        } else if self.kind(ty) == Kind::Float {
            (kind, shape) = (FLOAT, self.size_of(ty)?.bits().get() as u16);
        }
        let spelling = name.map_or(Spelling::Model(ty), Spelling::Given);
        Ok(self.module.report_type(Descriptor {
            spelling,
            kind,
            shape,
            width,
        }))
    }

    /// A handler of this kind never returns.
    fn report_arrival(&mut self, check: Checks, name: &'static str, say: Describe) -> Result<()> {
        let response = match self.response(check) {
            None => return Ok(()),
            Some(Response::Trap) => Response::Trap,
            Some(_) => Response::Abort,
        };
        let always = self.boolean(true).raw;
        self.fail_if(response, (always, &[]), ([name; 2], &[]), say)
    }
}
