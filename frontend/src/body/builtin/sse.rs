//! The builtins behind `<mmintrin.h>`, `<xmmintrin.h>` and `<emmintrin.h>`.
//!
//! Most become operations on vectors. The rest name one instruction that Cranelift lacks, and become
//! inline assembly.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_lowering::{Assembly, BinaryOp, Comparison, LaneOp, UnaryOp, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};

/// The predicates of `cmpps` by number: a name, a relation, and whether it must hold.
const PREDICATES: [(&str, Comparison, bool); 8] = [
    ("eq", Comparison::Eq, true),
    ("lt", Comparison::Lt, true),
    ("le", Comparison::Le, true),
    ("unord", Comparison::Unordered, true),
    ("neq", Comparison::Ne, true),
    ("nlt", Comparison::Lt, false),
    ("nle", Comparison::Le, false),
    ("ord", Comparison::Unordered, false),
];

const RELATIONS: [(&str, Comparison); 6] = [
    ("eq", Comparison::Eq),
    ("neq", Comparison::Ne),
    ("lt", Comparison::Lt),
    ("le", Comparison::Le),
    ("gt", Comparison::Gt),
    ("ge", Comparison::Ge),
];

/// A builtin that is a [`LaneOp`], with the lanes of its operands and of its result.
fn lane_operation(name: &str) -> Option<(LaneOp, TypeId, TypeId)> {
    use TypeId as T;
    Some(match name {
        "packsswb128" => (LaneOp::Narrow, T::SHORT, T::SIGNED_CHAR),
        "packuswb128" => (LaneOp::Narrow, T::SHORT, T::UNSIGNED_CHAR),
        "packssdw128" => (LaneOp::Narrow, T::INT, T::SHORT),
        "pavgb128" => (LaneOp::Average, T::UNSIGNED_CHAR, T::UNSIGNED_CHAR),
        "pavgw128" => (LaneOp::Average, T::UNSIGNED_SHORT, T::UNSIGNED_SHORT),
        "pmaddwd128" => (LaneOp::MultiplyPairs, T::SHORT, T::INT),
        "minps" | "minss" => (LaneOp::Min, T::FLOAT, T::FLOAT),
        "maxps" | "maxss" => (LaneOp::Max, T::FLOAT, T::FLOAT),
        "minpd" | "minsd" => (LaneOp::Min, T::DOUBLE, T::DOUBLE),
        "maxpd" | "maxsd" => (LaneOp::Max, T::DOUBLE, T::DOUBLE),
        _ => return None,
    })
}

impl<'a> Translator<'_, 'a> {
    pub(super) fn sse_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let prefixes = ["ia32_", "_mm_", "elementwise_"];
        let stripped = prefixes
            .iter()
            .find_map(|prefix| builtin.name.strip_prefix(prefix));
        let Some(name) = stripped.or((builtin.name == "__rdtsc").then_some("rdtsc")) else {
            return Ok(None);
        };
        let mut operands = Vec::new();
        for &argument in builtin.arguments {
            operands.push(self.value(argument)?);
        }
        let last = builtin.arguments.last();
        let immediate = last.and_then(|last| last.evaluate_number(self.unit));
        let ty = self.ty(builtin.result)?;
        let value = if builtin.name.starts_with("elementwise_") {
            self.elementwise(name, &operands)?
        } else if let Some(value) = self.on_vectors(name, &operands, immediate, ty)? {
            Some(value)
        } else {
            self.single_instruction(name, &operands, ty)?
        };
        match value {
            Some(value) if self.lane_count(ty) > 0 => self.builder.bit_cast(value, ty).map(Some),
            _ => Ok(value),
        }
    }

    fn lane_count(&self, ty: TypeId) -> u32 {
        match *self.shape(ty) {
            Type::Vector(_, lanes) => lanes,
            _ => 0,
        }
    }

    /// The 16-byte vector with lanes of this type.
    fn vector_of(&mut self, lane: TypeId) -> Result<TypeId> {
        let lanes = 16 / self.size_of(lane)?.get() as u32;
        self.builder.model_mut().intern(Type::Vector(lane, lanes))
    }

    fn as_lanes(&mut self, value: Value, lane: TypeId) -> Result<Value> {
        let ty = self.vector_of(lane)?;
        self.builder.bit_cast(value, ty)
    }

    /// The vector `a` with one lane replaced.
    fn with_lane(&mut self, a: Value, index: u32, lane: Value) -> Result<Value> {
        let parts = (0..self.lane_count(a.ty())).map(|at| self.builder.part(a, at));
        let mut parts: Vec<Value> = parts.collect::<Result<_>>()?;
        let replaced = &mut parts[index as usize];
        *replaced = self.builder.convert(lane, replaced.ty())?;
        self.builder.from_parts(a.ty(), &parts)
    }

    /// An instruction that ends in `ss` or `sd` changes only the lowest lane of its first operand.
    fn lowest_or_all(&mut self, name: &str, first: Value, result: Value) -> Result<Value> {
        if !(name.ends_with("ss") || name.ends_with("sd")) {
            return Ok(result);
        }
        let (lanes, result) = (
            self.lane_count(first.ty()),
            self.builder.bit_cast(result, first.ty())?,
        );
        let indices: Vec<u32> = std::iter::once(lanes).chain(1..lanes).collect();
        self.builder.shuffle(first.ty(), [first, result], &indices)
    }

    fn elementwise(&mut self, name: &str, operands: &[Value]) -> Result<Option<Value>> {
        let (op, a, b) = match (name, operands) {
            ("sqrt", &[a]) => return self.builder.unary(UnaryOp::Sqrt, a).map(Some),
            ("add_sat", &[a, b]) => (LaneOp::SaturatingAdd, a, b),
            ("sub_sat", &[a, b]) => (LaneOp::SaturatingSub, a, b),
            ("min", &[a, b]) => (LaneOp::Min, a, b),
            ("max", &[a, b]) => (LaneOp::Max, a, b),
            _ => return Ok(None),
        };
        // On floating-point lanes these builtins pass over a NaN, which the instructions do not.
        let lane = match *self.shape(a.ty()) {
            Type::Vector(lane, _) if matches!(self.shape(lane), Type::Integer(_)) => lane,
            _ => return Ok(None),
        };
        if self.size_of(a.ty())?.get() != 8 {
            return self.builder.combine_lanes(op, a, b, a.ty()).map(Some);
        }
        let (ty, lanes) = (self.vector_of(lane)?, self.lane_count(a.ty()));
        let pair = self.vector_of(TypeId::LONG)?;
        let mut widen = |half| {
            let half = self.builder.bit_cast(half, TypeId::LONG)?;
            let whole = self.builder.from_parts(pair, &[half, half])?;
            self.builder.bit_cast(whole, ty)
        };
        let (x, y) = (widen(a)?, widen(b)?);
        let whole = self.builder.combine_lanes(op, x, y, ty)?;
        let indices: Vec<u32> = (0..lanes).collect();
        self.builder
            .shuffle(a.ty(), [whole, whole], &indices)
            .map(Some)
    }

    fn on_vectors(
        &mut self,
        name: &str,
        operands: &[Value],
        immediate: Option<u128>,
        ty: TypeId,
    ) -> Result<Option<Value>> {
        let bits = immediate.unwrap_or(0) as u32;
        let field = |index: u32| bits >> (2 * index) & 3;
        let mut shuffle = |sources, indices: &[u32]| self.builder.shuffle(ty, sources, indices);
        Ok(Some(match (name, operands) {
            ("pshufd", &[a, _]) => shuffle([a, a], &[0, 1, 2, 3].map(field))?,
            ("shufps", &[a, b, _]) => {
                shuffle([a, b], &[0, 1, 2, 3].map(|at| field(at) + at / 2 * 4))?
            }
            ("shufpd", &[a, b, _]) => shuffle([a, b], &[bits & 1, 2 + (bits >> 1 & 1)])?,
            ("pshuflw" | "pshufhw", &[a, _]) => {
                let half = u32::from(name == "pshufhw");
                let index = |at| {
                    if at / 4 == half {
                        4 * half + field(at % 4)
                    } else {
                        at
                    }
                };
                shuffle([a, a], &(0..8).map(index).collect::<Vec<_>>())?
            }
            ("pslldqi128_byteshift" | "psrldqi128_byteshift", &[a, _]) => {
                self.shift_bytes(name, a, bits & 0xff)?
            }
            ("undef128", []) => self.builder.constant(ty, &Constant::Zero)?,
            ("pmovmskb128" | "movmskps" | "movmskpd", &[a]) => self.builder.sign_mask(a)?,
            ("vec_ext_v4hi" | "vec_ext_v8hi", &[a, _]) => {
                self.builder.part(a, bits % self.lane_count(a.ty()))?
            }
            ("vec_set_v4hi" | "vec_set_v8hi", &[a, lane, _]) => {
                self.with_lane(a, bits % self.lane_count(a.ty()), lane)?
            }
            ("pmuludq128", &[a, b]) => {
                let mut low_halves = |vector| {
                    let vector = self.as_lanes(vector, TypeId::UNSIGNED_LONG)?;
                    let mask = self
                        .builder
                        .integer(TypeId::UNSIGNED_LONG, u32::MAX.into())?;
                    let mask = self.builder.from_parts(vector.ty(), &[mask, mask])?;
                    self.builder.binary(BinaryOp::And, vector, mask)
                };
                let (a, b) = (low_halves(a)?, low_halves(b)?);
                self.builder.binary(BinaryOp::Mul, a, b)?
            }
            // Whether a store goes through the cache changes only how fast it is.
            ("movnti" | "movnti64", &[pointer, value]) => {
                self.store_at(pointer, value)?;
                self.builder.void()
            }
            // Nothing here ever uses an MMX register.
            ("emms" | "prefetch", _) => self.builder.void(),
            (_, &[a, count]) if matches!(name.get(..4), Some("psll" | "psrl" | "psra")) => {
                self.shift_lanes(name, a, count)?
            }
            (_, &[a, b, ..]) => return self.on_two_vectors(name, a, b, immediate),
            _ => return Ok(None),
        }))
    }

    fn on_two_vectors(
        &mut self,
        name: &str,
        a: Value,
        b: Value,
        immediate: Option<u128>,
    ) -> Result<Option<Value>> {
        if let Some((op, from, to)) = lane_operation(name) {
            let (x, y, to) = (
                self.as_lanes(a, from)?,
                self.as_lanes(b, from)?,
                self.vector_of(to)?,
            );
            let result = self.builder.combine_lanes(op, x, y, to)?;
            return self.lowest_or_all(name, a, result).map(Some);
        }
        if let Some(rest) = name.trim_start_matches('u').strip_prefix("comi")
            && let Some((_, relation)) = RELATIONS
                .into_iter()
                .find(|(name, _)| *name == rest.trim_start_matches("sd"))
        {
            let (x, y) = (self.builder.part(a, 0)?, self.builder.part(b, 0)?);
            return self.builder.compare(relation, x, y).map(Some);
        }
        let predicate = name
            .strip_prefix("cmp")
            .and_then(|rest| rest.get(..rest.len().checked_sub(2)?));
        let found = match predicate {
            None => return Ok(None),
            Some("") => immediate.and_then(|number| PREDICATES.get(number as usize)),
            Some(predicate) => PREDICATES.iter().find(|(name, ..)| *name == predicate),
        };
        let &(_, relation, must_hold) =
            found.ok_or_else(|| unsupported("this predicate of AVX"))?;
        let mask = self.vector_of(if name.ends_with('s') {
            TypeId::INT
        } else {
            TypeId::LONG
        })?;
        let mut result = self.builder.compare_lanes(relation, a, b, mask)?;
        if !must_hold {
            result = self.builder.unary(UnaryOp::Not, result)?;
        }
        self.lowest_or_all(name, a, result).map(Some)
    }

    /// A count that reaches the width of a lane shifts every bit out.
    fn shift_lanes(&mut self, name: &str, a: Value, count: Value) -> Result<Value> {
        let is_signed = name.starts_with("psra");
        let (width, lane) = match (name.as_bytes().get(4), is_signed) {
            (Some(b'w'), true) => (16, TypeId::SHORT),
            (Some(b'w'), false) => (16, TypeId::UNSIGNED_SHORT),
            (Some(b'd'), true) => (32, TypeId::INT),
            (Some(b'd'), false) => (32, TypeId::UNSIGNED_INT),
            (Some(b'q'), false) => (64, TypeId::UNSIGNED_LONG),
            _ => return Err(unsupported(format_args!("the instruction '{name}'"))),
        };
        let count = if self.lane_count(count.ty()) == 0 {
            self.builder.convert(count, TypeId::UNSIGNED_INT)?
        } else {
            let count = self.as_lanes(count, TypeId::UNSIGNED_LONG)?;
            self.builder.part(count, 0)?
        };
        let most = self.builder.integer(count.ty(), width - 1)?;
        let is_within = self.builder.compare(Comparison::Le, count, most)?;
        let count = self.builder.select(is_within, count, most)?;
        let op = if name.starts_with("psll") {
            BinaryOp::Shl
        } else {
            BinaryOp::Shr
        };
        let a = self.as_lanes(a, lane)?;
        let shifted = self.builder.binary(op, a, count)?;
        if is_signed {
            return Ok(shifted);
        }
        let zero = self.builder.constant(a.ty(), &Constant::Zero)?;
        self.builder.select(is_within, shifted, zero)
    }

    /// Shifts each half, and adds the bytes that cross from the other.
    fn shift_bytes(&mut self, name: &str, a: Value, count: u32) -> Result<Value> {
        let (along, back, across) = match name.starts_with("psll") {
            true => (BinaryOp::Shl, BinaryOp::Shr, [2, 0]),
            false => (BinaryOp::Shr, BinaryOp::Shl, [1, 2]),
        };
        let a = self.as_lanes(a, TypeId::UNSIGNED_LONG)?;
        let zero = self.builder.constant(a.ty(), &Constant::Zero)?;
        let crossing = self.builder.shuffle(a.ty(), [a, zero], &across)?;
        let mut shift = |op, value, bytes: u32| {
            let count = self.builder.integer(TypeId::INT, (8 * bytes).into())?;
            self.builder.binary(op, value, count)
        };
        match count {
            0 => Ok(a),
            1..8 => {
                let (stays, crosses) = (shift(along, a, count)?, shift(back, crossing, 8 - count)?);
                self.builder.binary(BinaryOp::Or, stays, crosses)
            }
            8..16 => shift(along, crossing, count - 8),
            _ => Ok(zero),
        }
    }

    fn single_instruction(
        &mut self,
        name: &str,
        operands: &[Value],
        ty: TypeId,
    ) -> Result<Option<Value>> {
        let mnemonic = name.trim_end_matches("128").trim_end_matches("64");
        // The text after the mnemonic, and the constraints of the result and of each operand.
        let (text, output, inputs): (_, _, &[_]) = match mnemonic {
            "rcpps" | "rcpss" | "rsqrtps" | "rsqrtss" | "cvtps2dq" | "cvttps2dq" | "cvtpd2dq"
            | "cvttpd2dq" | "cvtpd2ps" => ("%0,%0", Some("=x"), &["0"]),
            "pmulhw" | "pmulhuw" | "psadbw" | "cvtsd2ss" => ("%2,%0", Some("=x"), &["0", "x"]),
            "cvtss2si" | "cvttss2si" | "cvtsd2si" | "cvttsd2si" => ("%1,%0", Some("=r"), &["x"]),
            "maskmovdqu" => ("%1,%0", None, &["x", "x", "D"]),
            "clflush" => ("(%0)", None, &["r"]),
            "sfence" | "lfence" | "pause" => ("", None, &[]),
            "getcsr" | "stmxcsr" => ("%0", Some("=m"), &[]),
            "setcsr" | "ldmxcsr" => ("%0", None, &["m"]),
            "rdtsc" => ("; shl $32,%%rdx; or %%rdx,%%rax", Some("=a"), &[]),
            _ => return Ok(None),
        };
        let mnemonic = mnemonic
            .replace("getcsr", "stmxcsr")
            .replace("setcsr", "ldmxcsr");
        let mut assembly = Assembly::new(format!("{mnemonic} {text}")).with_clobber("rdx");
        let result = output.map(|_| self.builder.local(ty)).transpose()?;
        if let Some((constraint, place)) = output.zip(result) {
            assembly = assembly.with_output(constraint, place);
        }
        for (&constraint, &operand) in inputs.iter().zip(operands) {
            assembly = assembly.with_input(constraint, operand);
        }
        self.builder.assembly(&assembly)?;
        match result {
            Some(place) => self.builder.load(place).map(Some),
            None => Ok(Some(self.builder.void())),
        }
    }
}
