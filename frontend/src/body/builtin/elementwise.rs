//! Clang's `__builtin_elementwise_*`, on numbers or on each lane of vectors, and its `__builtin_reduce_*`.
//!
//! Most are written with the operators on whole vectors. The mathematical functions are calls of the C
//! library for each lane.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, LaneOp, UnaryOp, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};

/// The C library's function for a builtin on floating-point numbers, if it has another name.
fn library_name(name: &str) -> &str {
    match name {
        "min" | "minnum" => "fmin",
        "max" | "maxnum" => "fmax",
        "minimum" => "fminimum",
        "maximum" => "fmaximum",
        "minimumnum" => "fminimum_num",
        "maximumnum" => "fmaximum_num",
        _ => name,
    }
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn elementwise_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let Some((family @ ("elementwise" | "reduce"), name)) = builtin.name.split_once('_') else {
            return Ok(None);
        };
        let operands = builtin
            .arguments
            .iter()
            .map(|&argument| self.value(argument));
        let operands: Vec<Value> = operands.collect::<Result<_>>()?;
        match (family, &operands[..]) {
            ("reduce", &[vector]) => {
                self.fold_lanes(vector, |this, a, b| this.elementwise(name, &[a, b]))
            }
            _ => self.elementwise(name, &operands),
        }
        .map(Some)
    }

    fn elementwise(&mut self, name: &str, operands: &[Value]) -> Result<Value> {
        let lane = self.lane_type(operands[0].ty());
        let op = match name {
            "add" => Some(BinaryOp::Add),
            "mul" => Some(BinaryOp::Mul),
            "and" => Some(BinaryOp::And),
            "or" => Some(BinaryOp::Or),
            "xor" => Some(BinaryOp::Xor),
            _ => None,
        };
        match (op, operands, self.shape(lane)) {
            (Some(op), &[a, b], _) => self.builder.binary(op, a, b),
            (_, _, Type::Float(_)) => self.on_floats(name, operands),
            (_, _, &Type::Integer(integer)) => {
                self.on_integers(name, operands, integer.is_signed())
            }
            _ => Err(unsupported(format_args!("'{name}' on this type"))),
        }
    }

    fn on_floats(&mut self, name: &str, operands: &[Value]) -> Result<Value> {
        let (first, lane) = (operands[0], self.lane_type(operands[0].ty()));
        match (name, operands) {
            ("abs", _) => return self.builder.unary(UnaryOp::Abs, first),
            ("sqrt", _) if matches!(lane, TypeId::FLOAT | TypeId::DOUBLE) => {
                return self.builder.unary(UnaryOp::Sqrt, first);
            }
            ("canonicalize", _) => {
                let one = self.builder.integer(TypeId::INT, 1)?;
                let one = self.builder.convert(one, first.ty())?;
                return self.builder.binary(BinaryOp::Mul, first, one);
            }
            ("fma", &[a, b, c])
                if let Some(value) = self.builder.fused_multiply_add(a, b, c)? =>
            {
                return Ok(value);
            }
            _ => {}
        }
        // A `double` holds the exact product of two smaller numbers, and more than twice their digits.
        let (suffix, computed) = match lane {
            TypeId::FLOAT => ("f", lane),
            TypeId::LONG_DOUBLE => ("l", lane),
            TypeId::FLOAT128 => ("f128", lane),
            _ => ("", TypeId::DOUBLE),
        };
        let function = format!("{}{suffix}", library_name(name));
        self.on_each_lane(operands, |this, lanes| {
            let widen = |&lane: &Value| match this.shape(lane.ty()) {
                Type::Float(_) => this.builder.convert(lane, computed),
                _ => this.builder.convert(lane, TypeId::INT),
            };
            let arguments: Vec<Value> = lanes.iter().map(widen).collect::<Result<_>>()?;
            let result = this.call_external(&function, computed, &arguments)?;
            this.builder.convert(result, lane)
        })
    }

    fn on_integers(&mut self, name: &str, operands: &[Value], is_signed: bool) -> Result<Value> {
        let ty = operands[0].ty();
        let (size, lane_size) = (
            self.size_of(ty)?.get(),
            self.size_of(self.lane_type(ty))?.get(),
        );
        let fills_register = |largest: u64| size >= 16 && lane_size <= largest;
        match (name, operands) {
            ("abs", &[a]) if is_signed => self.builder.unary(UnaryOp::Abs, a),
            ("abs", &[a]) => Ok(a),
            ("popcount", &[a]) => self.builder.unary(UnaryOp::PopCount, a),
            ("bitreverse", _) => self.on_each_lane(operands, |this, lanes| {
                let swapped = this.builder.unary(UnaryOp::SwapBytes, lanes[0])?;
                this.reverse_each_byte(swapped)
            }),
            ("clzg" | "ctzg", &[a, ref fallback @ ..]) => {
                let op = if name == "clzg" {
                    UnaryOp::LeadingZeros
                } else {
                    UnaryOp::TrailingZeros
                };
                let (count, zero) = (
                    self.builder.unary(op, a)?,
                    self.builder.constant(ty, &Constant::Zero)?,
                );
                match *fallback {
                    [fallback] => self.choose(Comparison::Eq, [a, zero], fallback, count),
                    _ => Ok(count),
                }
            }
            ("min", &[a, b]) if fills_register(8) => {
                self.builder.combine_lanes(LaneOp::Min, a, b, ty)
            }
            ("max", &[a, b]) if fills_register(8) => {
                self.builder.combine_lanes(LaneOp::Max, a, b, ty)
            }
            ("min", &[a, b]) => self.choose_by(Comparison::Lt, a, b),
            ("max", &[a, b]) => self.choose_by(Comparison::Gt, a, b),
            ("add_sat", &[a, b]) if fills_register(2) => {
                self.builder.combine_lanes(LaneOp::SaturatingAdd, a, b, ty)
            }
            ("sub_sat", &[a, b]) if fills_register(2) => {
                self.builder.combine_lanes(LaneOp::SaturatingSub, a, b, ty)
            }
            ("add_sat" | "sub_sat", _) => self.on_each_lane(operands, |this, lanes| {
                let op = if name == "add_sat" {
                    BinaryOp::Add
                } else {
                    BinaryOp::Sub
                };
                this.saturating(op, lanes[0], lanes[1], is_signed)
            }),
            ("fshl" | "fshr", &[a, b, count]) => self.funnel_shift(name, [a, b, count], lane_size),
            _ => Err(unsupported(format_args!("'{name}' on integers"))),
        }
    }

    fn saturating(&mut self, op: BinaryOp, a: Value, b: Value, is_signed: bool) -> Result<Value> {
        let (ty, width) = (a.ty(), self.size_of(a.ty())?.bits().get());
        let (wrapped, overflowed) = self.builder.checked(op, a, b, ty)?;
        let limit = match (is_signed, op) {
            // The true result has the sign of `a`.
            (true, _) => {
                let sign = self.with_number(BinaryOp::Shr, a, (width - 1).into())?;
                self.with_number(BinaryOp::Xor, sign, i128::MAX >> (128 - width))?
            }
            (false, BinaryOp::Add) => self.builder.integer(ty, -1)?,
            (false, _) => self.builder.integer(ty, 0)?,
        };
        self.builder.select(overflowed, limit, wrapped)
    }

    /// The high or the low half of `a` and `b` together, after a shift by `count` modulo their width.
    fn funnel_shift(&mut self, name: &str, operands: [Value; 3], lane_size: u64) -> Result<Value> {
        let own = operands[0].ty();
        let lane = match lane_size {
            1 => TypeId::UNSIGNED_CHAR,
            2 => TypeId::UNSIGNED_SHORT,
            4 => TypeId::UNSIGNED_INT,
            8 => TypeId::UNSIGNED_LONG,
            _ => TypeId::UNSIGNED_INT128,
        };
        let ty = self.with_lanes(own, lane)?;
        let [a, b, count] = operands.map(|operand| self.builder.bit_cast(operand, ty));
        let mut number = |number: u64| {
            let number = self.builder.integer(lane, number.into())?;
            self.builder.convert(number, ty)
        };
        let (one, last) = (number(1)?, number(8 * lane_size - 1)?);
        let count = self.builder.binary(BinaryOp::And, count?, last)?;
        let rest = self.builder.binary(BinaryOp::Xor, count, last)?;
        let ((along, kept), (back, entering)) = match name {
            "fshl" => ((BinaryOp::Shl, a?), (BinaryOp::Shr, b?)),
            _ => ((BinaryOp::Shr, b?), (BinaryOp::Shl, a?)),
        };
        // In two steps, since a shift by the whole width is undefined.
        let entering = self.builder.binary(back, entering, one)?;
        let entering = self.builder.binary(back, entering, rest)?;
        let kept = self.builder.binary(along, kept, count)?;
        let merged = self.builder.binary(BinaryOp::Or, kept, entering)?;
        self.builder.bit_cast(merged, own)
    }

    /// `a op b ? a : b`, on numbers or on each lane.
    pub(super) fn choose_by(&mut self, op: Comparison, a: Value, b: Value) -> Result<Value> {
        self.choose(op, [a, b], a, b)
    }

    fn choose(
        &mut self,
        op: Comparison,
        [a, b]: [Value; 2],
        then: Value,
        otherwise: Value,
    ) -> Result<Value> {
        if self.lane_count(a.ty()) == 0 {
            let holds = self.builder.compare(op, a, b)?;
            return self.builder.select(holds, then, otherwise);
        }
        let lane = match self.size_of(self.lane_type(a.ty()))?.get() {
            1 => TypeId::SIGNED_CHAR,
            2 => TypeId::SHORT,
            4 => TypeId::INT,
            8 => TypeId::LONG,
            _ => TypeId::INT128,
        };
        let ty = self.with_lanes(a.ty(), lane)?;
        let mask = self.builder.compare_lanes(op, a, b, ty)?;
        self.blend(mask, then, otherwise)
    }

    /// Applies a function of numbers to numbers, or to each lane of vectors.
    fn on_each_lane(
        &mut self,
        operands: &[Value],
        mut apply: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let ty = operands[0].ty();
        let mut parts = Vec::new();
        for index in 0..self.lane_count(ty) {
            let lanes = operands
                .iter()
                .map(|&vector| self.builder.part(vector, index));
            let lanes: Vec<Value> = lanes.collect::<Result<_>>()?;
            parts.push(apply(self, &lanes)?);
        }
        match parts[..] {
            [] => apply(self, operands),
            _ => self.builder.from_parts(ty, &parts),
        }
    }

    /// Combines the lanes of a vector into one number: first its two halves, then those of the result.
    pub(super) fn fold_lanes(
        &mut self,
        mut vector: Value,
        mut combine: impl FnMut(&mut Self, Value, Value) -> Result<Value>,
    ) -> Result<Value> {
        let (lane, mut count) = (self.lane_type(vector.ty()), self.lane_count(vector.ty()));
        while count > 1 {
            count /= 2;
            // A vector of 16 bytes stays whole, and its upper lanes come to hold nothing of use.
            let (ty, lanes) = match self.size_of(vector.ty())?.get() {
                ..=16 => (vector.ty(), self.lane_count(vector.ty())),
                _ => (
                    self.builder.model_mut().intern(Type::Vector(lane, count))?,
                    count,
                ),
            };
            let [low, high] = [0, count].map(|first| {
                let own = |at: u32| if first == 0 { at } else { first + at % count };
                self.builder
                    .shuffle(ty, [vector; 2], &(0..lanes).map(own).collect::<Vec<u32>>())
            });
            vector = combine(self, low?, high?)?;
        }
        self.builder.part(vector, 0)
    }
}
