//! Builtins on floating-point numbers that need no library, or are too common to call one for.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, FloatEnvironment, UnaryOp, Value};

use super::Builtin;
use crate::body::Translator;

/// The intrinsic of SSE4.1 that does the work of a function which rounds, and its immediate.
fn rounding(name: &str) -> Option<(&'static str, i128)> {
    let (stem, intrinsic) = name
        .strip_suffix('f')
        .map_or((name, "roundpd"), |it| (it, "roundps"));
    let mode = match stem {
        "roundeven" => 8,
        "floor" => 9,
        "ceil" => 10,
        "trunc" => 11,
        _ => return None,
    };
    Some((intrinsic, mode))
}

impl<'a> Translator<'_, '_, 'a> {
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
            ("fma" | "fmaf", &[a, b, c]) if self.builder.instruction_set().has("fma") => {
                let [a, b, c] = self.values([a, b, c])?;
                return self.builder.fused_multiply_add(a, b, c);
            }
            (name, &[operand])
                if let Some((intrinsic, mode)) = rounding(name)
                    && self.builder.instruction_set().has("sse4.1") =>
            {
                let operand = self.value(operand)?;
                let lanes = 16 / self.size_of(operand.ty())?.get() as u32;
                let ty = self
                    .builder
                    .model_mut()
                    .intern(Type::Vector(operand.ty(), lanes))?;
                let vector = self.builder.convert(operand, ty)?;
                let mode = self.builder.integer(TypeId::INT, mode)?;
                let rounded = self.builder.intrinsic(intrinsic, &[vector, mode], ty)?;
                self.builder.part(rounded, 0)?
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
