//! Arithmetic in code that changes the rounding mode or reads the exception flags (C, Annex F.8).
//!
//! ```text
//! a / b        x = volatile a; y = volatile b; volatile result = x / y
//! a < b        the same, and 0 / 0 if they are unordered
//! ```
//!
//! Volatile operands keep an operation from being folded, shared or done earlier, and a volatile
//! result keeps it from being dropped or done later. No pass needs to know of the environment.

use cxxlift_abi::Align;
use cxxlift_ir::{Access, Binary, Compare, Convert, Lane, Op, Scalar, Unary, Value};

use super::Builder;

/// Whether floating-point operations depend on the rounding mode and report through the flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatEnvironment {
    /// They round to nearest and nobody reads the flags, so they may be folded, moved or dropped.
    #[default]
    Ignored,
    /// Each is done at run time, in its place: `#pragma STDC FENV_ACCESS ON`.
    Accessed,
}

/// # The floating-point environment
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // double f(double a, double b) {
/// //   #pragma STDC FENV_ACCESS ON
/// //   return a / b;
/// // }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::DOUBLE, [TypeId::DOUBLE; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.argument(0)?, builder.argument(1)?);
/// let before = builder.set_float_environment(FloatEnvironment::Accessed);
/// let quotient = builder.binary(BinaryOp::Div, a, b)?;
/// builder.set_float_environment(before);
/// builder.ret(quotient)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Sets the environment of the operations that are recorded next, and gives the one before.
    pub fn set_float_environment(&mut self, environment: FloatEnvironment) -> FloatEnvironment {
        self.recording.body.accesses_float_environment |= environment == FloatEnvironment::Accessed;
        std::mem::replace(&mut self.float_environment, environment)
    }

    pub(super) fn inst_in_order(&mut self, mut op: Op, ty: Scalar) -> Value {
        if !self.touches_environment(op) {
            return self.append(op, Some(ty));
        }
        op.operands_mut(|operand| *operand = self.through_memory(*operand));
        match op {
            _ if matches!(ty, Scalar::Vector(_)) => {}
            Op::Compare(Compare::FLt | Compare::FLe, a, b) => self.signal_if_unordered(a, b),
            Op::Convert(Convert::FloatToUnsigned, a) => self.signal_if_unordered(a, a),
            _ => {}
        }
        let result = self.append(op, Some(ty));
        self.through_memory(result)
    }

    fn touches_environment(&self, op: Op) -> bool {
        use Binary::{FAdd, FDiv, FMul, FSub};
        use Compare::{FEq, FLe, FLt, FNe, FUnordered};
        use Convert::{Bits, SignExtend, Truncate, ZeroExtend};
        match op {
            Op::Unary(op, _) => op == Unary::Sqrt,
            Op::Binary(op, ..) => matches!(op, FAdd | FSub | FMul | FDiv),
            Op::Compare(op, ..) => matches!(op, FEq | FNe | FLt | FLe | FUnordered),
            Op::Convert(op, _) => !matches!(op, ZeroExtend | SignExtend | Truncate | Bits),
            Op::Packed(_, a, _) => {
                matches!(self.scalar_of(a), Scalar::Vector(Lane::F32 | Lane::F64))
            }
            _ => false,
        }
    }

    fn through_memory(&mut self, value: Value) -> Value {
        let ty = self.scalar_of(value);
        let cell = self.slot(ty.size(), Align::EIGHT, self.site.scope);
        self.write(cell, value, Access::Volatile);
        self.read(ty, cell, Access::Volatile)
    }

    /// Ordering a NaN or converting it raises "invalid", but Cranelift tests for one quietly.
    fn signal_if_unordered(&mut self, a: Value, b: Value) {
        let is_unordered = self.append(Op::Compare(Compare::FUnordered, a, b), Some(Scalar::I8));
        let [zero, one] = [0f32, 1f32].map(|it| self.bits(Scalar::F32, it.to_bits().into()));
        let number = self.pick(is_unordered, zero, one);
        self.bin(Binary::FDiv, number, number);
    }
}
