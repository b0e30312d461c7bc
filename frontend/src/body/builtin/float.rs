//! Builtins on floating-point numbers that need no library, or are too common to call one for.

use cxxlift_abi::{Constant, Float, Result, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, UnaryOp, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};

impl<'a> Translator<'_, 'a> {
    pub(super) fn float_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        Ok(Some(match (builtin.name, builtin.arguments) {
            ("fabs" | "fabsf" | "fabsl" | "fabsf128", &[operand]) => {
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
            (
                "isnan" | "isinf" | "isfinite" | "isnormal" | "iszero" | "signbit" | "signbitf"
                | "signbitl" | "isinf_sign",
                &[operand],
            ) if builtin.function.callee(self.unit).is_intrinsic => {
                let operand = self.value(operand)?;
                self.classify(builtin.name, operand)?
            }
            ("fpclassify", &[nan, infinite, normal, subnormal, zero, operand]) => {
                let [nan, infinite, normal, mut class, zero, operand] =
                    self.values([nan, infinite, normal, subnormal, zero, operand])?;
                let tests = [
                    ("isnan", nan),
                    ("isinf", infinite),
                    ("isnormal", normal),
                    ("iszero", zero),
                ];
                for (test, answer) in tests {
                    let holds = self.classify(test, operand)?;
                    class = self.builder.select(holds, answer, class)?;
                }
                class
            }
            ("islessgreater", &[a, b]) => {
                let [a, b] = self.values([a, b])?;
                let less = self.builder.compare(Comparison::Lt, a, b)?;
                let greater = self.builder.compare(Comparison::Gt, a, b)?;
                self.builder.binary(BinaryOp::Or, less, greater)?
            }
            (name, &[a, b]) => {
                let relation = match name {
                    "isgreater" => Comparison::Gt,
                    "isgreaterequal" => Comparison::Ge,
                    "isless" => Comparison::Lt,
                    "islessequal" => Comparison::Le,
                    "isunordered" => Comparison::Unordered,
                    _ => return Ok(None),
                };
                let [a, b] = self.values([a, b])?;
                self.builder.compare(relation, a, b)?
            }
            _ => return Ok(None),
        }))
    }

    /// The instruction gives the result. The library is called only to set `errno`.
    fn square_root(&mut self, builtin: Builtin<'a>, operand: Value) -> Result<Value> {
        let zero = self.builder.constant(operand.ty(), &Constant::Zero)?;
        let is_negative = self.builder.compare(Comparison::Lt, operand, zero)?;
        let [report, after] = [(); 2].map(|()| self.builder.new_block());
        self.builder.mark_cold(report)?;
        self.builder.branch(is_negative, report, after)?;
        self.builder.start_block(report)?;
        let function = self.function_id(builtin.function)?;
        self.builder.call(function, &[operand.into()])?;
        self.builder.start_block(after)?;
        self.builder.unary(UnaryOp::Sqrt, operand)
    }

    fn classify(&mut self, test: &str, operand: Value) -> Result<Value> {
        let (smallest_normal, infinity) = self.limits(operand.ty())?;
        let mut magnitude = |relation, bits| {
            let magnitude = self.builder.unary(UnaryOp::Abs, operand)?;
            let bound = self
                .builder
                .constant(operand.ty(), &Constant::Float(bits))?;
            self.builder.compare(relation, magnitude, bound)
        };
        match test {
            "isinf" => magnitude(Comparison::Eq, infinity),
            "isfinite" => magnitude(Comparison::Lt, infinity),
            "iszero" => magnitude(Comparison::Eq, 0),
            "isnormal" => {
                let is_finite = magnitude(Comparison::Lt, infinity)?;
                let is_large = magnitude(Comparison::Ge, smallest_normal)?;
                self.builder.binary(BinaryOp::And, is_finite, is_large)
            }
            "isinf_sign" => {
                let is_infinite = magnitude(Comparison::Eq, infinity)?;
                let is_negative = self.sign_bit(operand)?;
                let one = self.builder.convert(is_infinite, TypeId::INT)?;
                let minus_one = self.builder.unary(UnaryOp::Negate, one)?;
                self.builder.select(is_negative, minus_one, one)
            }
            "isnan" => self
                .builder
                .compare(Comparison::Unordered, operand, operand),
            _ => self.sign_bit(operand),
        }
    }

    /// The bits of a type's smallest normal number, and of its infinity.
    fn limits(&self, ty: TypeId) -> Result<(u128, u128)> {
        Ok(match self.shape(ty) {
            Type::Float(Float::Half) => (1 << 10, 0x1f << 10),
            Type::Float(Float::Single) => (1 << 23, 0xff << 23),
            Type::Float(Float::Double) => (1 << 52, 0x7ff << 52),
            // The x87 stores the leading 1 of the significand.
            Type::Float(Float::Extended) => (3 << 63, 0xffff << 63),
            Type::Float(Float::Quad) => (1 << 112, 0x7fff << 112),
            _ => return Err(unsupported("classifying a value of this type")),
        })
    }

    /// Converting to `double` keeps the sign of every value, zeros and NaNs included.
    fn sign_bit(&mut self, operand: Value) -> Result<Value> {
        let double = self.builder.convert(operand, TypeId::DOUBLE)?;
        let bits = self.builder.bit_cast(double, TypeId::LONG)?;
        let zero = self.builder.integer(TypeId::LONG, 0)?;
        self.builder.compare(Comparison::Lt, bits, zero)
    }
}
