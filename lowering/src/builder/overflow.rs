//! Arithmetic that reports overflow, as `__builtin_add_overflow` and its kin.
//!
//! The operands and the result may all differ in type. The answer is always that of unbounded
//! integers.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, Binary, Compare, Op, Overflow, Scalar, Unary};

use super::kinds::{Kind, Sign};
use super::{BinaryOp, Builder, Comparison, Value};

/// An integer and how to read it.
type Operand = (ir::Value, Sign);

/// A result wrapped to its type, and whether it overflowed.
type Outcome = (ir::Value, ir::Value);

/// # Checked arithmetic
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // bool f(int a, int b) { int sum; return __builtin_add_overflow(a, b, &sum); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::BOOL, [TypeId::INT; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.argument(0)?, builder.argument(1)?);
/// let (_sum, has_wrapped) = builder.checked(BinaryOp::Add, a, b, TypeId::INT)?;
/// builder.ret(has_wrapped)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Adds, subtracts or multiplies two integers. Gives the result wrapped to the integer type
    /// `ty`, and a `bool` that says whether wrapping changed it.
    pub fn checked(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        ty: TypeId,
    ) -> Result<(Value, Value)> {
        self.own(a.builder)?;
        self.own(b.builder)?;
        let ty = self.checked_type(ty)?;
        let is_wide = |ty| matches!(self.kind(ty), Kind::WideInteger(_));
        if is_wide(a.ty) || is_wide(b.ty) || is_wide(ty) || self.padding(ty) > 0 {
            return self.checked_exactly(op, a, b, ty);
        }
        let (Some(a_sign), Some(b_sign)) = (self.kind(a.ty).sign(), self.kind(b.ty).sign()) else {
            let [a, b] = [a, b].map(|it| self.model().describe_type(it.ty));
            return self.fail(format!(
                "checked arithmetic needs two integers, not '{a}' and '{b}'"
            ));
        };
        let Kind::Integer(sign) = self.kind(ty) else {
            return self.expected("an integer type for the result", ty);
        };
        let (binary, signed, unsigned) = match op {
            BinaryOp::Add => (Binary::Add, Overflow::SAdd, Overflow::UAdd),
            BinaryOp::Sub => (Binary::Sub, Overflow::SSub, Overflow::USub),
            BinaryOp::Mul => (Binary::Mul, Overflow::SMul, Overflow::UMul),
            _ => return self.fail(format!("the operation {op:?} has no checked form")),
        };
        let scalar = self.required_scalar(ty)?;
        let (a, b) = ((a.raw, a_sign), (b.raw, b_sign));
        let shapes = [a, b].map(|(raw, sign)| (self.scalar_of(raw), sign));
        let (raw, overflows) = if shapes.iter().any(|shape| shape.0 == Scalar::I128) {
            self.checked_by_magnitude(binary, a, b, (scalar, sign))
        } else if shapes == [(scalar, sign); 2] {
            let test = if sign == Sign::Signed {
                signed
            } else {
                unsigned
            };
            let overflows = self.inst(Op::Overflows(test, a.0, b.0), Scalar::I8);
            (self.bin(binary, a.0, b.0), overflows)
        } else {
            self.checked_by_widening(binary, a, b, (scalar, sign))
        };
        Ok((self.value(raw, ty), self.value(overflows, TypeId::BOOL)))
    }

    /// Computes in a signed `_BitInt` that holds the exact result, and every value of `ty`.
    fn checked_exactly(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        ty: TypeId,
    ) -> Result<(Value, Value)> {
        let is_integer = |ty| {
            matches!(
                self.kind(ty),
                Kind::Bool | Kind::Integer(_) | Kind::WideInteger(_)
            )
        };
        if let Some(other) = [a.ty, b.ty, ty].into_iter().find(|&ty| !is_integer(ty)) {
            return self.expected("an integer", other);
        }
        let (first, second) = (self.width_of(a.ty)?, self.width_of(b.ty)?);
        let width = match op {
            BinaryOp::Add | BinaryOp::Sub => first.max(second) + 1,
            BinaryOp::Mul => first + second,
            _ => return self.fail(format!("the operation {op:?} has no checked form")),
        };
        let width = width.max(self.width_of(ty)?) + 1;
        let wide = self.bit_int(Sign::Signed, width)?;
        let (a, b) = (self.plain_convert(a, wide)?, self.plain_convert(b, wide)?);
        let exact = self.plain_binary(op, a, b)?;
        let result = self.plain_convert(exact, ty)?;
        let restored = self.plain_convert(result, wide)?;
        Ok((result, self.compare(Comparison::Ne, restored, exact)?))
    }

    /// Computes the exact result in an integer twice as wide as the operands.
    fn checked_by_widening(
        &mut self,
        op: Binary,
        a: Operand,
        b: Operand,
        to: (Scalar, Sign),
    ) -> Outcome {
        let is_narrow = |raw: ir::Value| self.scalar_of(raw).size().get() <= 4;
        let fits_word = is_narrow(a.0) && is_narrow(b.0) && to.0 != Scalar::I128;
        let wide = if fits_word { Scalar::I64 } else { Scalar::I128 };
        let is_unsigned = op == Binary::Mul && (a.1, b.1) == (Sign::Unsigned, Sign::Unsigned);
        let exact_sign = if is_unsigned {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        let [a, b] = [a, b].map(|(raw, sign)| self.resize(raw, sign, wide));
        let exact = self.bin(op, a, b);
        let result = self.resize(exact, exact_sign, to.0);
        let restored = self.resize(result, to.1, wide);
        let mut overflows = self.cmp(Compare::Ne, restored, exact);
        if exact_sign != to.1 {
            // With the top bit set, equal bits are still different numbers.
            let has_top_bit = self.cmp_with(Compare::SLt, exact, 0);
            overflows = self.bin(Binary::Or, overflows, has_top_bit);
        }
        (result, overflows)
    }

    /// Computes with signs and 128-bit magnitudes, since no wider integer is left.
    fn checked_by_magnitude(
        &mut self,
        op: Binary,
        a: Operand,
        b: Operand,
        to: (Scalar, Sign),
    ) -> Outcome {
        let ((a_negative, a), (mut b_negative, b)) = (self.magnitude(a), self.magnitude(b));
        if op == Binary::Sub {
            b_negative = self.bin_with(Binary::Xor, b_negative, 1);
        }
        let signs_differ = self.bin(Binary::Xor, a_negative, b_negative);
        let (negative, magnitude, carry) = if op == Binary::Mul {
            let product = self.bin(Binary::Mul, a, b);
            let (is_factor, one) = (self.cmp_with(Compare::Ne, a, 0), self.bits(Scalar::I128, 1));
            let divisor = self.pick(is_factor, a, one);
            let quotient = self.bin(Binary::UDiv, product, divisor);
            let differs = self.cmp(Compare::Ne, quotient, b);
            (
                signs_differ,
                product,
                self.bin(Binary::And, is_factor, differs),
            )
        } else {
            let b_is_larger = self.cmp(Compare::ULt, a, b);
            let (larger, smaller) = (self.pick(b_is_larger, b, a), self.pick(b_is_larger, a, b));
            let (sum, difference) = (
                self.bin(Binary::Add, a, b),
                self.bin(Binary::Sub, larger, smaller),
            );
            let magnitude = self.pick(signs_differ, difference, sum);
            let (wrapped, never) = (self.cmp(Compare::ULt, sum, a), self.bits(Scalar::I8, 0));
            let negative = self.pick(b_is_larger, b_negative, a_negative);
            (negative, magnitude, self.pick(signs_differ, never, wrapped))
        };
        let max = u128::MAX >> (128 - to.0.size().bits().get());
        let limits = if to.1 == Sign::Signed {
            [max / 2 + 1, max / 2]
        } else {
            [0, max]
        };
        let [below, above] = limits.map(|limit| self.bits(Scalar::I128, limit));
        let limit = self.pick(negative, below, above);
        let is_too_large = self.cmp(Compare::ULt, limit, magnitude);
        let result = self.negate_if(negative, magnitude);
        (
            self.resize(result, to.1, to.0),
            self.bin(Binary::Or, carry, is_too_large),
        )
    }

    /// Whether an integer is negative, and its magnitude.
    fn magnitude(&mut self, (raw, sign): Operand) -> (ir::Value, ir::Value) {
        let wide = self.resize(raw, sign, Scalar::I128);
        let negative = match sign {
            Sign::Signed => self.cmp_with(Compare::SLt, raw, 0),
            Sign::Unsigned => self.bits(Scalar::I8, 0),
        };
        (negative, self.negate_if(negative, wide))
    }

    fn negate_if(&mut self, condition: ir::Value, value: ir::Value) -> ir::Value {
        let negated = self.inst(Op::Unary(Unary::Neg, value), Scalar::I128);
        self.pick(condition, negated, value)
    }
}
