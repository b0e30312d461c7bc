//! The builtins behind the headers of x86 intrinsics, such as `<immintrin.h>`.
//!
//! Nearly all are rows of the table behind `Builder::intrinsic`. Those here are plain arithmetic, or
//! moves of a lane, which the optimiser can see through.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::Expr;
use cxxlift_lowering::{BinaryOp, Comparison, UnaryOp, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};
use crate::verdicts::builtins::intrinsic_name;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn x86_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        if matches!(
            builtin.name,
            "prefetch" | "_mm_prefetch" | "_m_prefetch" | "_m_prefetchw"
        ) {
            return self.prefetch(builtin).map(Some);
        }
        let Some(name) = intrinsic_name(builtin.function.identifier()) else {
            return Ok(None);
        };
        let operands = builtin.arguments.iter().map(|&it| self.folded_value(it));
        let operands: Vec<Value> = operands.collect::<Result<_>>()?;
        let ty = self.ty(builtin.result)?;
        let last = builtin
            .arguments
            .last()
            .and_then(|it| it.evaluate_number(self.unit));
        let stem = name.split('_').next().unwrap_or(name);
        Ok(Some(match (stem, &operands[..]) {
            ("undef128" | "undef256" | "undef512", []) => {
                self.builder.constant(ty, &Constant::Zero)?
            }
            // Nothing here ever uses an MMX register.
            ("emms", []) => self.builder.void(),
            ("vec", &[vector, _]) => {
                let index = last.unwrap_or(0) as u32 % self.lane_count(vector.ty());
                self.builder.part(vector, index)?
            }
            ("vec", &[vector, lane, _]) => {
                let index = last.unwrap_or(0) as u32 % self.lane_count(ty);
                let lane = self.builder.convert(lane, self.lane_type(ty))?;
                self.builder.with_part(vector, index, lane)?
            }
            ("lzcnt", &[a]) => self.builder.unary(UnaryOp::LeadingZeros, a)?,
            ("tzcnt", &[a]) => self.builder.unary(UnaryOp::TrailingZeros, a)?,
            ("addcarryx" | "subborrow", &[carry, a, b, result]) => {
                let op = if stem == "subborrow" {
                    BinaryOp::Sub
                } else {
                    BinaryOp::Add
                };
                let carry = self.builder.convert(carry, TypeId::BOOL)?;
                let carry = self.builder.convert(carry, a.ty())?;
                let (value, carry) = self.with_carry(op, a, b, carry)?;
                self.store_at(result, value).map(|()| carry)?
            }
            ("reduce", &[.., vector]) => {
                let operation = name.split('_').nth(1).unwrap_or_default();
                let value = self.reduce_floats(operation, vector)?;
                match operands[..] {
                    [first, _] => self.combine_floats(operation, first, value)?,
                    _ => value,
                }
            }
            _ => self.builder.intrinsic(name, &operands, ty)?,
        }))
    }

    /// The value of an argument, as a constant if it is one.
    fn folded_value(&mut self, argument: Expr<'a>) -> Result<Value> {
        let ty = self.ty(argument.ty())?;
        let is_integer = matches!(self.shape(ty), Type::Integer(_));
        match is_integer
            .then(|| argument.evaluate_number(self.unit))
            .flatten()
        {
            Some(bits) => self.number(argument, bits),
            None => self.value(argument),
        }
    }

    fn reduce_floats(&mut self, operation: &str, vector: Value) -> Result<Value> {
        self.fold_lanes(vector, |this, a, b| this.combine_floats(operation, a, b))
    }

    /// These reductions may assume that there is no NaN, and may take the lanes in any order.
    fn combine_floats(&mut self, operation: &str, a: Value, b: Value) -> Result<Value> {
        match operation {
            "fadd" => self.builder.binary(BinaryOp::Add, a, b),
            "fmul" => self.builder.binary(BinaryOp::Mul, a, b),
            "fmin" => self.choose_by(Comparison::Lt, a, b),
            "fmax" => self.choose_by(Comparison::Gt, a, b),
            _ => Err(unsupported(format_args!("the reduction '{operation}'"))),
        }
    }

    /// An unoptimised function does without the hint. One to prepare for writing is taken as one to read.
    fn prefetch(&mut self, builtin: Builtin<'a>) -> Result<Value> {
        const NEAREST: u128 = 3;
        let (&address, hints) =
            (builtin.arguments.split_first()).ok_or_else(|| unsupported("this hint"))?;
        let address = self.value(address)?;
        hints.iter().try_for_each(|&hint| self.discard(hint))?;
        if !self.builder.module().options().level().is_full() {
            return Ok(address);
        }
        let locality = hints.get(usize::from(builtin.name == "prefetch"));
        let locality = locality
            .and_then(|it| it.evaluate_number(self.unit))
            .unwrap_or(NEAREST);
        let locality = self
            .builder
            .integer(TypeId::INT, (locality & NEAREST) as i128)?;
        self.builder
            .intrinsic("prefetch", &[address, locality], TypeId::VOID)
    }
}
