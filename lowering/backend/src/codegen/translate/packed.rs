//! Translates [`Packed`] operations into the forms that Cranelift turns into one SSE2 instruction.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cxxlift_ir::Packed;

use super::Translator;

impl Translator<'_, '_> {
    pub(super) fn packed(&mut self, op: Packed, x: clif::Value, y: clif::Value) -> clif::Value {
        let ty = self.type_of(x);
        let lanes = ty.lane_count() as u8;
        let field = |bits: u8, at: u8| bits >> (2 * (at % 4)) & 3;
        match op {
            Packed::Min | Packed::Max if ty.lane_type().is_float() => {
                let (less, more) = if op == Packed::Min { (x, y) } else { (y, x) };
                let mask = self.ins().fcmp(FloatCC::LessThan, less, more);
                let mask = self.reinterpret(ty, mask);
                self.ins().bitselect(mask, x, y)
            }
            Packed::Min => self.ins().smin(x, y),
            Packed::Max => self.ins().smax(x, y),
            Packed::UMin => self.ins().umin(x, y),
            Packed::UMax => self.ins().umax(x, y),
            Packed::SAddSaturating => self.ins().sadd_sat(x, y),
            Packed::UAddSaturating => self.ins().uadd_sat(x, y),
            Packed::SSubSaturating => self.ins().ssub_sat(x, y),
            Packed::USubSaturating => self.ins().usub_sat(x, y),
            Packed::UAverage => self.ins().avg_round(x, y),
            Packed::SNarrow => self.ins().snarrow(x, y),
            Packed::UNarrow => self.ins().unarrow(x, y),
            Packed::MultiplyPairs => {
                let [a, b] = [x, y].map(|operand| self.ins().swiden_low(operand));
                let [c, d] = [x, y].map(|operand| self.ins().swiden_high(operand));
                let (low, high) = (self.ins().imul(a, b), self.ins().imul(c, d));
                self.ins().iadd_pairwise(low, high)
            }
            Packed::MultiplyLow => {
                let [x, y] = [x, y].map(|operand| self.ins().uwiden_low(operand));
                self.ins().imul(x, y)
            }
            Packed::LowToDoubles if ty == types::F32X4 => self.ins().fvpromote_low(x),
            Packed::LowToDoubles => {
                let wide = self.ins().swiden_low(x);
                self.ins().fcvt_from_sint(types::F64X2, wide)
            }
            Packed::DoublesToFloats => {
                let [x, y] = [x, y].map(|operand| self.ins().fvdemote(operand));
                self.shuffle(x, y, |at| at / 2 * 4 + at % 2)
            }
            Packed::SignMask => self.ins().vhigh_bits(types::I32, x),
            Packed::InterleaveLow => self.shuffle(x, y, |at| at % 2 * lanes + at / 2),
            Packed::InterleaveHigh => self.shuffle(x, y, |at| at % 2 * lanes + (lanes + at) / 2),
            Packed::Quads(bits) => self.shuffle(x, y, |at| at / 2 * 4 + field(bits, at)),
            Packed::LowWords(bits) => {
                self.shuffle(x, x, |at| if at < 4 { field(bits, at) } else { at })
            }
            Packed::HighWords(bits) => {
                self.shuffle(x, x, |at| if at < 4 { at } else { 4 + field(bits, at) })
            }
        }
    }

    /// Builds a vector whose lane `n` is lane `lane(n)` of `x` followed by `y`. Any pattern but the
    /// ones that [`Self::packed`] asks for would need SSSE3.
    pub(super) fn shuffle(
        &mut self,
        x: clif::Value,
        y: clif::Value,
        lane: impl Fn(u8) -> u8,
    ) -> clif::Value {
        let ty = self.type_of(x);
        let width = ty.lane_type().bytes() as u8;
        let bytes = (0..16).map(|byte| lane(byte / width) * width + byte % width);
        let mask = self.builder.func.dfg.immediates.push(bytes.collect());
        let [x, y] = [x, y].map(|operand| self.reinterpret(types::I8X16, operand));
        let shuffled = self.ins().shuffle(x, y, mask);
        self.reinterpret(ty, shuffled)
    }
}
