//! Builtins on floating-point numbers that need no library, or are too common to call one for.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, FloatEnvironment, UnaryOp, Value};

use super::Builtin;
use crate::body::Translator;

impl<'a> Translator<'_, 'a> {
    pub(super) fn float_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        Ok(Some(match (builtin.name, builtin.arguments) {
            ("fabs" | "fabsf" | "fabsl" | "fabsf16" | "fabsf128", &[operand]) => {
                let operand = self.value(operand)?;
                self.builder.unary(UnaryOp::Abs, operand)?
            }
            ("sqrt" | "sqrtf", &[operand]) => {
                let operand = self.value(operand)?;
                self.square_root(builtin, operand)?
            }
            ("powi" | "powif" | "powil", &[base, exponent]) => {
                let arguments @ [base, _] = self.values([base, exponent])?;
                let name = match base.ty() {
                    TypeId::FLOAT => "__powisf2",
                    TypeId::DOUBLE => "__powidf2",
                    _ => "__powixf2",
                };
                self.call_external(name, base.ty(), &arguments)?
            }
            ("complex", &[real, imaginary]) => {
                let parts @ [real, _] = self.values([real, imaginary])?;
                let ty = self.builder.model_mut().intern(Type::Complex(real.ty()))?;
                self.builder.from_parts(ty, &parts)?
            }
            (name, &[a, b]) => {
                let relations: &[Comparison] = match name {
                    "isgreater" => &[Comparison::Gt],
                    "isgreaterequal" => &[Comparison::Ge],
                    "isless" => &[Comparison::Lt],
                    "islessequal" => &[Comparison::Le],
                    "islessgreater" => &[Comparison::Lt, Comparison::Gt],
                    "isunordered" => &[Comparison::Unordered],
                    _ => return Ok(None),
                };
                let [a, b] = self.values([a, b])?;
                self.quietly(|this| {
                    let mut holds = this.builder.compare(relations[0], a, b)?;
                    for &relation in &relations[1..] {
                        let other = this.builder.compare(relation, a, b)?;
                        holds = this.builder.binary(BinaryOp::Or, holds, other)?;
                    }
                    Ok(holds)
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// Records comparisons that raise no exception for a quiet NaN.
    fn quietly(&mut self, record: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let environment = self
            .builder
            .set_float_environment(FloatEnvironment::Ignored);
        let result = record(self);
        self.builder.set_float_environment(environment);
        result
    }

    /// The instruction gives the result. The library is called only to set `errno`.
    fn square_root(&mut self, builtin: Builtin<'a>, operand: Value) -> Result<Value> {
        let zero = self.builder.constant(operand.ty(), &Constant::Zero)?;
        let is_negative =
            self.quietly(|this| this.builder.compare(Comparison::Lt, operand, zero))?;
        let [report, after] = [(); 2].map(|()| self.builder.new_block());
        self.builder.mark_cold(report)?;
        self.builder.branch(is_negative, report, after)?;
        self.builder.start_block(report)?;
        let function = self.function_id(builtin.function)?;
        self.builder.call(function, &[operand.into()])?;
        self.builder.start_block(after)?;
        self.builder.unary(UnaryOp::Sqrt, operand)
    }
}
