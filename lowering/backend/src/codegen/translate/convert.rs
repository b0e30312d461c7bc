//! Translates conversions between scalars, with libgcc or an x87 stub where Cranelift has no
//! instruction.

use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, Type, types};
use cxxlift_ir::{Convert, Extension, Lane, Scalar};

use super::float::x87;
use super::{Translator, clif_type};
use crate::code::Target;
use crate::x86_64::X87;

/// Picks by signedness, which [`Extension::Sign`] and [`Extension::Zero`] stand for here.
fn pick<T>(sign: Extension, signed: T, unsigned: T) -> T {
    if sign == Extension::Sign {
        signed
    } else {
        unsigned
    }
}

impl Translator<'_, '_> {
    pub(super) fn convert(
        &mut self,
        op: Convert,
        from: Scalar,
        to: Scalar,
        x: clif::Value,
    ) -> clif::Value {
        let ty = clif_type(to);
        match (op, from, to) {
            (Convert::Bits, ..) => self.reinterpret(ty, x),
            (Convert::SignedToFloat, Scalar::Vector(Lane::I32), Scalar::Vector(Lane::F32)) => {
                self.ins().fcvt_from_sint(ty, x)
            }
            (Convert::UnsignedToFloat, Scalar::Vector(Lane::I32), Scalar::Vector(Lane::F32)) => {
                self.ins().fcvt_from_uint(ty, x)
            }
            (Convert::FloatToSigned, Scalar::Vector(Lane::F32), Scalar::Vector(Lane::I32)) => {
                self.ins().x86_cvtt2dq(ty, x)
            }
            (_, Scalar::Vector(from), Scalar::Vector(lane)) => self.by_lanes(to, |this, index| {
                let x = this.lane(x, index);
                this.convert(op, from.scalar(), lane.scalar(), x)
            }),
            (Convert::ZeroExtend | Convert::Truncate, ..) => self.fit(Extension::Zero, ty, x),
            (Convert::SignExtend, ..) => self.fit(Extension::Sign, ty, x),
            (Convert::FloatResize, ..) => self.resize(from, to, x),
            (Convert::SignedToFloat, ..) => self.integer_to_float(Extension::Sign, to, x),
            (Convert::UnsignedToFloat, ..) => self.integer_to_float(Extension::Zero, to, x),
            (Convert::FloatToSigned, ..) => self.float_to_integer(Extension::Sign, from, to, x),
            (Convert::FloatToUnsigned, ..) => self.float_to_integer(Extension::Zero, from, to, x),
        }
    }

    /// Extends or truncates an integer.
    pub(super) fn fit(&mut self, sign: Extension, ty: Type, x: clif::Value) -> clif::Value {
        match (self.type_of(x).bits().cmp(&ty.bits()), sign) {
            (std::cmp::Ordering::Equal, _) => x,
            (std::cmp::Ordering::Greater, _) => self.ins().ireduce(ty, x),
            (_, Extension::Sign) => self.ins().sextend(ty, x),
            _ => self.ins().uextend(ty, x),
        }
    }

    /// The same bits as another type of the same size.
    pub(super) fn reinterpret(&mut self, ty: Type, x: clif::Value) -> clif::Value {
        if self.type_of(x) == ty {
            return x;
        }
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        self.ins().bitcast(ty, flags, x)
    }

    /// The same low bits as another type, with zeros above them. A vector keeps its size.
    pub(super) fn reinterpret_low(&mut self, ty: Type, x: clif::Value) -> clif::Value {
        let from = self.type_of(x);
        if from.bits() == ty.bits() {
            return self.reinterpret(ty, x);
        }
        let bits = self.reinterpret(from.as_int(), x);
        let bits = self.fit(Extension::Zero, ty.as_int(), bits);
        self.reinterpret(ty, bits)
    }

    /// Cranelift's own sequence waits for whatever was last in its register, which chains the iterations of
    /// a loop. A large number is halved, and keeps its lowest bit so that it is rounded alike.
    fn unsigned_word_to_float(&mut self, ty: Type, x: clif::Value) -> clif::Value {
        let top = self.ins().ushr_imm_u(x, 63);
        let (halved, lowest) = (self.ins().ushr(x, top), self.ins().band(x, top));
        let reduced = self.ins().bor(halved, lowest);
        let float = self.ins().fcvt_from_sint(ty, reduced);
        // Adding to the exponent doubles it.
        let top = self.fit(Extension::Zero, ty.as_int(), top);
        let doubling = self
            .ins()
            .ishl_imm_u(top, if ty == types::F32 { 23 } else { 52 });
        let bits = self.reinterpret(ty.as_int(), float);
        let bits = self.ins().iadd(bits, doubling);
        self.reinterpret(ty, bits)
    }

    fn integer_to_float(&mut self, sign: Extension, to: Scalar, x: clif::Value) -> clif::Value {
        let (from, ty) = (self.type_of(x), clif_type(to));
        let libgcc = |signed, unsigned| Target::Runtime(pick(sign, signed, unsigned));
        let callee = match (from, to) {
            // Going through `F32` does not round twice: an integer that `F32` must round is beyond the
            // range of `F16`.
            (_, Scalar::F16) => {
                let wide = self.integer_to_float(sign, Scalar::F32, x);
                return self.resize(Scalar::F32, to, wide);
            }
            (types::I128, Scalar::F32) => libgcc("__floattisf", "__floatuntisf"),
            (types::I128, Scalar::F64) => libgcc("__floattidf", "__floatuntidf"),
            (types::I128, Scalar::F128) => libgcc("__floattitf", "__floatuntitf"),
            (types::I128, _) => {
                return self.call_for_f80(pick(sign, "__floattixf", "__floatuntixf"), x);
            }
            (_, Scalar::F80) => x87(pick(sign, X87::FromSigned, X87::FromUnsigned)),
            (_, Scalar::F128) => libgcc("__floatditf", "__floatunditf"),
            _ if sign == Extension::Sign => return self.ins().fcvt_from_sint(ty, x),
            (types::I64, _) => return self.unsigned_word_to_float(ty, x),
            _ => return self.ins().fcvt_from_uint(ty, x),
        };
        let x = match from {
            types::I128 => x,
            _ => self.fit(sign, types::I64, x),
        };
        self.call_function(callee, &[x], ty)
    }

    /// Cranelift's plain conversions trap on a value out of range, so we use the saturating ones.
    /// Polishing cuts the signed one down to a single instruction.
    fn float_to_integer(
        &mut self,
        sign: Extension,
        from: Scalar,
        to: Scalar,
        x: clif::Value,
    ) -> clif::Value {
        let ty = clif_type(to);
        let libgcc = |signed, unsigned| Target::Runtime(pick(sign, signed, unsigned));
        let callee = match (from, to) {
            (Scalar::F16, _) => {
                let wide = self.resize(from, Scalar::F32, x);
                return self.float_to_integer(sign, Scalar::F32, to, wide);
            }
            (Scalar::F32, Scalar::I128) => libgcc("__fixsfti", "__fixunssfti"),
            (Scalar::F64, Scalar::I128) => libgcc("__fixdfti", "__fixunsdfti"),
            (Scalar::F128, Scalar::I128) => libgcc("__fixtfti", "__fixunstfti"),
            (_, Scalar::I128) => {
                return self.call_with_f80(pick(sign, "__fixxfti", "__fixunsxfti"), x, ty, to);
            }
            (Scalar::F128, Scalar::I64) => libgcc("__fixtfdi", "__fixunstfdi"),
            (Scalar::F80, Scalar::I64) if sign == Extension::Sign => x87(X87::ToSigned),
            (Scalar::F80, Scalar::I64) => return self.call_with_f80("__fixunsxfdi", x, ty, to),
            (Scalar::F32 | Scalar::F64, Scalar::I32 | Scalar::I64) if sign == Extension::Sign => {
                return self.ins().fcvt_to_sint_sat(ty, x);
            }
            (_, Scalar::I64) => return self.ins().fcvt_to_uint_sat(ty, x),
            _ => {
                let wide = self.float_to_integer(Extension::Sign, from, Scalar::I64, x);
                return self.ins().ireduce(ty, wide);
            }
        };
        self.call_function(callee, &[x], ty)
    }
}
