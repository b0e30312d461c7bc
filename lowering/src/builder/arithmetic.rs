//! Operators on values.
//!
//! Nothing is promoted: both operands have one type, and so has the result. Signed arithmetic
//! wraps.

use cxxlift_abi::{Checks, Result, TypeId};
use cxxlift_ir::{self as ir, Binary, Compare, Op, Scalar, Unary};

use super::kinds::{Kind, Sign};
use super::{Builder, Precondition, Value};

/// An operator with two operands. On vectors it works lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `+`.
    Add,
    /// `-`.
    Sub,
    /// `*`.
    Mul,
    /// `/`.
    Div,
    /// `%`.
    Rem,
    /// `&`.
    And,
    /// `|`.
    Or,
    /// `^`.
    Xor,
    /// `<<`. The count of a shift or a rotation may have any integer type.
    Shl,
    /// `>>`.
    Shr,
    /// `std::rotl`.
    RotateLeft,
    /// `std::rotr`.
    RotateRight,
}

/// An operator with one operand. On vectors it works lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnaryOp {
    /// `-`.
    Negate,
    /// `~` on an integer, `!` on a `bool`, and the conjugate of a complex number.
    Not,
    /// The magnitude of a floating-point number or a signed integer.
    Abs,
    /// The square root of a `float` or `double`, without `errno`.
    Sqrt,
    /// The number of set bits.
    PopCount,
    /// The number of zeros above the highest set bit: for 0, the width.
    LeadingZeros,
    /// The number of zeros below the lowest set bit: for 0, the width.
    TrailingZeros,
    /// The bytes in reverse order.
    SwapBytes,
}

/// A relation between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// `==`.
    Eq,
    /// `!=`.
    Ne,
    /// `<`.
    Lt,
    /// `<=`.
    Le,
    /// `>`.
    Gt,
    /// `>=`.
    Ge,
    /// Whether either is a NaN.
    Unordered,
}

impl BinaryOp {
    fn is_shift(self) -> bool {
        matches!(
            self,
            Self::Shl | Self::Shr | Self::RotateLeft | Self::RotateRight
        )
    }

    /// The instruction for operands, or lanes, of this kind.
    pub(super) fn instruction(self, kind: Kind) -> Option<Binary> {
        use Sign::{Signed, Unsigned};
        Some(match (self, kind) {
            (Self::And, Kind::Integer(_) | Kind::Bool) => Binary::And,
            (Self::Or, Kind::Integer(_) | Kind::Bool) => Binary::Or,
            (Self::Xor, Kind::Integer(_) | Kind::Bool) => Binary::Xor,
            (Self::Add, Kind::Integer(_)) => Binary::Add,
            (Self::Sub, Kind::Integer(_)) => Binary::Sub,
            (Self::Mul, Kind::Integer(_)) => Binary::Mul,
            (Self::Div, Kind::Integer(Signed)) => Binary::SDiv,
            (Self::Div, Kind::Integer(Unsigned)) => Binary::UDiv,
            (Self::Rem, Kind::Integer(Signed)) => Binary::SRem,
            (Self::Rem, Kind::Integer(Unsigned)) => Binary::URem,
            (Self::Shl, Kind::Integer(_)) => Binary::Shl,
            (Self::Shr, Kind::Integer(Signed)) => Binary::SShr,
            (Self::Shr, Kind::Integer(Unsigned)) => Binary::UShr,
            (Self::RotateLeft, Kind::Integer(_)) => Binary::RotateLeft,
            (Self::RotateRight, Kind::Integer(_)) => Binary::RotateRight,
            (Self::Add, Kind::Float) => Binary::FAdd,
            (Self::Sub, Kind::Float) => Binary::FSub,
            (Self::Mul, Kind::Float) => Binary::FMul,
            (Self::Div, Kind::Float) => Binary::FDiv,
            _ => return None,
        })
    }
}

impl Comparison {
    /// The instruction for operands, or lanes, of this kind, in the order that `order` gives.
    pub(super) fn instruction(self, kind: Kind) -> Option<Compare> {
        use Comparison::{Eq, Ge, Gt, Le, Lt, Ne, Unordered};
        let sign = match kind {
            Kind::Pointer(_) | Kind::NullPtr => Some(Sign::Unsigned),
            _ => kind.sign(),
        };
        Some(match (self, kind, sign) {
            (Eq, Kind::Float, _) => Compare::FEq,
            (Ne, Kind::Float, _) => Compare::FNe,
            (Lt | Gt, Kind::Float, _) => Compare::FLt,
            (Le | Ge, Kind::Float, _) => Compare::FLe,
            (Unordered, Kind::Float, _) => Compare::FUnordered,
            (Eq, Kind::DataMember, _) | (Eq, _, Some(_)) => Compare::Eq,
            (Ne, Kind::DataMember, _) | (Ne, _, Some(_)) => Compare::Ne,
            (Lt | Gt, _, Some(Sign::Signed)) => Compare::SLt,
            (Le | Ge, _, Some(Sign::Signed)) => Compare::SLe,
            (Lt | Gt, _, Some(Sign::Unsigned)) => Compare::ULt,
            (Le | Ge, _, Some(Sign::Unsigned)) => Compare::ULe,
            _ => return None,
        })
    }

    pub(super) fn order<T>(self, a: T, b: T) -> (T, T) {
        if matches!(self, Self::Gt | Self::Ge) {
            (b, a)
        } else {
            (a, b)
        }
    }
}

/// # Operators
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int a, int b) { return a < b ? b - a : -a; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.argument(0)?, builder.argument(1)?);
/// let is_less = builder.compare(Comparison::Lt, a, b)?;
/// let difference = builder.binary(BinaryOp::Sub, b, a)?;
/// let negated = builder.unary(UnaryOp::Negate, a)?;
/// let chosen = builder.select(is_less, difference, negated)?;
/// builder.ret(chosen)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `a op b`, on integers, floating-point and complex numbers, and vectors.
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        self.check_operation(Precondition::Arithmetic(op, a, b))?;
        // C++ lets any signed number be shifted left.
        if op == BinaryOp::Shl
            && self.checks_operations
            && self.own(a.builder).is_ok()
            && (self.model().target().is_c() || self.kind(a.ty) == Kind::Integer(Sign::Unsigned))
        {
            self.check_operation(Precondition::ShiftedValue(a, b))?;
        }
        self.plain_binary(op, a, b)
    }

    /// [`Self::binary`] for a language in which signed arithmetic must not overflow. With
    /// [`Assumptions::with_no_overflow`](crate::Assumptions::with_no_overflow), the optimiser relies on
    /// that in sums, differences and products of 32 and 64 bits.
    pub fn exact_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let result = self.binary(op, a, b)?;
        let options = &self.module.options;
        // A program may go on after the report of an overflow.
        if options.assumptions().no_overflow()
            && !options.checks().has(Checks::SIGNED_INTEGER_OVERFLOW)
            && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)
            && self.kind(a.ty) == Kind::Integer(Sign::Signed)
            && self.padding(a.ty) == 0
            && matches!(self.scalar_of(result.raw), Scalar::I32 | Scalar::I64)
        {
            self.recording.body.values[result.raw].promises.is_exact = true;
        }
        Ok(result)
    }

    /// The library's own arithmetic, which is never checked.
    pub(super) fn plain_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        self.own(a.builder)?;
        self.own(b.builder)?;
        let kind = self.kind(a.ty);
        if !op.is_shift() {
            self.typed_as(b, a.ty, format_args!("the second operand of {op:?}"))?;
        }
        let instruction = match kind {
            Kind::Complex(_) => return self.complex_binary(op, a, b),
            Kind::Vector(..) => return self.vector_binary(op, a, b),
            Kind::WideInteger(_) => return self.wide_binary(op, a, b),
            Kind::BrainFloat => {
                let [x, y] = [a, b].map(|it| self.brain_to_float(it));
                let result = self.plain_binary(op, x, y)?;
                return self.plain_convert(result, a.ty);
            }
            _ if matches!(op, BinaryOp::RotateLeft | BinaryOp::RotateRight)
                && self.padding(a.ty) > 0 =>
            {
                None
            }
            _ => op.instruction(kind),
        };
        let Some(instruction) = instruction else {
            return self.undefined_operator(op, a.ty);
        };
        let second = if op.is_shift() {
            self.shift_count(b)?
        } else {
            b.raw
        };
        let raw = self.bin(instruction, a.raw, second);
        Ok(self.extended(raw, a.ty))
    }

    pub(super) fn shift_count(&mut self, count: Value) -> Result<ir::Value> {
        match self.kind(count.ty).sign() {
            Some(_) if self.scalar_of(count.raw) != Scalar::I128 => Ok(count.raw),
            _ => self.index_operand(count),
        }
    }

    /// `op value`. The result has the operand's type.
    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        if matches!(op, UnaryOp::Negate | UnaryOp::Abs) {
            self.check_operation(Precondition::Negation(value))?;
        }
        self.plain_unary(op, value)
    }

    pub(super) fn plain_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        self.own(value.builder)?;
        let kind = self.kind(value.ty);
        let raw = match (op, kind) {
            (UnaryOp::Not, Kind::Bool) => self.cmp_with(Compare::Eq, value.raw, 0),
            (UnaryOp::Abs, Kind::Integer(Sign::Signed)) => {
                let is_negative = self.cmp_with(Compare::SLt, value.raw, 0);
                let negated = self.plain_unary(UnaryOp::Negate, value)?;
                self.pick(is_negative, negated.raw, value.raw)
            }
            (_, Kind::Complex(_)) => return self.complex_unary(op, value),
            (_, Kind::Vector(..)) => return self.vector_unary(op, value),
            (_, Kind::WideInteger(_)) => return self.wide_unary(op, value),
            (_, Kind::BrainFloat) => return self.brain_unary(op, value),
            _ if self.padding(value.ty) > 0 => return self.padded_unary(op, value),
            _ => {
                let scalar = self.scalar_of(value.raw);
                match (unary_instruction(op, kind, scalar), self.known(value.raw)) {
                    (None, _) => return self.undefined_operator(op, value.ty),
                    (Some(Unary::SwapBytes), _) if scalar == Scalar::I8 => value.raw,
                    (Some(Unary::Neg), Some(bits)) => {
                        self.bits(scalar, u128::from(bits).wrapping_neg())
                    }
                    (Some(unary), _) => self.inst(Op::Unary(unary, value.raw), scalar),
                }
            }
        };
        Ok(self.value(raw, value.ty))
    }

    /// `a op b` as a `bool`. Complex numbers and pointers to members have only `==` and `!=`.
    pub fn compare(&mut self, op: Comparison, a: Value, b: Value) -> Result<Value> {
        self.own(a.builder)?;
        self.typed_as(b, a.ty, format_args!("the second operand of {op:?}"))?;
        let kind = self.kind(a.ty);
        let raw = match (op.instruction(kind), op, kind) {
            (Some(compare), ..) => {
                let (a, b) = op.order(a.raw, b.raw);
                self.cmp(compare, a, b)
            }
            (None, _, Kind::WideInteger(_)) => return self.wide_compare(op, a, b),
            (None, _, Kind::BrainFloat) => {
                let [a, b] = [a, b].map(|it| self.brain_to_float(it));
                return self.compare(op, a, b);
            }
            (None, Comparison::Eq, Kind::Complex(_)) => self.complex_equal(a, b)?,
            (None, Comparison::Eq, Kind::FunctionMember) => self.same_member_function(a, b),
            (None, Comparison::Ne, Kind::Complex(_) | Kind::FunctionMember) => {
                let equal = self.compare(Comparison::Eq, a, b)?;
                return self.plain_unary(UnaryOp::Not, equal);
            }
            _ => return self.undefined_operator(op, a.ty),
        };
        Ok(self.value(raw, TypeId::BOOL))
    }

    /// `condition ? then : otherwise`, with both already computed.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Result<Value> {
        let condition = self.typed_as(condition, TypeId::BOOL, "the condition")?;
        self.own(then.builder)?;
        let otherwise = self.typed_as(otherwise, then.ty, "the second choice")?;
        let raw = self.pick(condition, then.raw, otherwise);
        Ok(self.value(raw, then.ty))
    }

    #[cold]
    pub(super) fn undefined_operator<T>(&self, op: impl std::fmt::Debug, ty: TypeId) -> Result<T> {
        let ty = self.model().describe_type(ty);
        self.fail(format!("the operation {op:?} is not defined on '{ty}'"))
    }
}

pub(super) fn unary_instruction(op: UnaryOp, kind: Kind, scalar: Scalar) -> Option<Unary> {
    Some(match (op, kind) {
        (UnaryOp::Negate, Kind::Integer(_)) => Unary::Neg,
        (UnaryOp::Not, Kind::Integer(_)) => Unary::Not,
        (UnaryOp::PopCount, Kind::Integer(_)) => Unary::PopCount,
        (UnaryOp::LeadingZeros, Kind::Integer(_)) => Unary::LeadingZeros,
        (UnaryOp::TrailingZeros, Kind::Integer(_)) => Unary::TrailingZeros,
        (UnaryOp::SwapBytes, Kind::Integer(_)) => Unary::SwapBytes,
        (UnaryOp::Negate, Kind::Float) => Unary::FNeg,
        (UnaryOp::Abs, Kind::Float) => Unary::FAbs,
        (UnaryOp::Sqrt, Kind::Float) if matches!(scalar, Scalar::F32 | Scalar::F64) => Unary::Sqrt,
        _ => return None,
    })
}
