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
            // gcc and Clang call no library for these, so a program in C may be linked without `-lm`.
            (
                name @ ("creal" | "crealf" | "creall" | "cimag" | "cimagf" | "cimagl"),
                &[operand],
            ) => {
                let operand = self.value(operand)?;
                self.builder
                    .part(operand, name.starts_with("cimag").into())?
            }
            ("conj" | "conjf" | "conjl", &[operand]) => {
                let operand = self.value(operand)?;
                self.builder.unary(UnaryOp::Not, operand)?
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
            ("sincosf16", &[angle, sine, cosine]) => {
                let [angle, sine, cosine] = self.values([angle, sine, cosine])?;
                for (name, result) in [("sin", sine), ("cos", cosine)] {
                    let value = self.half_function(name, &[angle])?;
                    self.store_at(result, value)?;
                }
                self.builder.void()
            }
            (name, arguments)
                if let Some(name) = name.strip_suffix("f16")
                    && !name.starts_with("ia32_") =>
            {
                let arguments = arguments.iter().map(|&argument| self.value(argument));
                let arguments: Vec<Value> = arguments.collect::<Result<_>>()?;
                self.half_function(name, &arguments)?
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

    /// A mathematical function of `_Float16`, which the C library lacks, by that of a wider type.
    /// Only a `long double` holds every product and sum that `fma` must round once.
    fn half_function(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let (wide, suffix) = match name {
            "fma" => (TypeId::LONG_DOUBLE, 'l'),
            _ => (TypeId::FLOAT, 'f'),
        };
        let widened = arguments.iter().map(|&argument| match argument.ty() {
            TypeId::FLOAT16 | TypeId::FP16 => self.builder.convert(argument, wide),
            _ => Ok(argument),
        });
        let widened: Vec<Value> = widened.collect::<Result<_>>()?;
        let result = self.call_external(&format!("{name}{suffix}"), wide, &widened)?;
        self.builder.convert(result, TypeId::FLOAT16)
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
