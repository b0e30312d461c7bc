//! Computes the C library's mathematical functions on constants. `<random>` depends on this for its
//! speed, because it takes two logarithms of constants for each real number that it draws.
//!
//! `astro-float` computes with far more bits than any format has, and the result is rounded once. So
//! the result is the same on every machine. Arguments must be normal numbers, and results normal or
//! zero, which leaves every call that could set `errno` to the C library.

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign};
use cxxlift_ir::{Op, Scalar, Value};
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, Round};

use super::long_double::resize;
use crate::editor::Editor;

/// The bits with which a function is computed.
const PRECISION: usize = 192;
/// An argument beyond this power of two, or below its reciprocal, could take long to reduce.
const LARGEST_EXPONENT: i32 = 128;
/// The largest binary exponent of an argument that is itself an exponent, as that of `exp` is. Beyond
/// it most results overflow anyway.
const LARGEST_EXPONENT_OF_EXPONENT: i32 = 14;

impl Editor<'_> {
    /// The constant that a function gives for arguments of type `ty`, if they are constants.
    pub(super) fn fold_mathematics(
        &mut self,
        function: &str,
        arguments: &[Value],
        ty: Scalar,
    ) -> Option<Op> {
        let number = |&argument: &Value| match (ty, self.op(argument)) {
            (Scalar::F32, Op::Const(bits)) => resize(Single::from_bits(bits.into())),
            (Scalar::F64, Op::Const(bits)) => resize(Double::from_bits(bits.into())),
            _ => self.extended(argument),
        };
        let arguments: Vec<Extended> = arguments.iter().map(number).collect::<Option<_>>()?;
        let result = compute(function, &arguments)?;
        match ty {
            Scalar::F32 => Some(Op::Const(round::<Single>(&result)?.to_bits() as u64)),
            Scalar::F64 => Some(Op::Const(round::<Double>(&result)?.to_bits() as u64)),
            _ => self.extended_constant(round(&result)?),
        }
    }
}

/// Converts a normal number exactly.
fn widen(number: Extended) -> BigFloat {
    let sign = if number.is_negative() {
        Sign::Neg
    } else {
        Sign::Pos
    };
    BigFloat::from_words(&[number.to_bits() as u64], sign, number.ilogb() + 1)
}

fn compute(function: &str, arguments: &[Extended]) -> Option<BigFloat> {
    let is_moderate = |it: &Extended| it.is_normal() && it.ilogb().abs() <= LARGEST_EXPONENT;
    let last = *arguments
        .last()
        .filter(|_| arguments.iter().all(is_moderate))?;
    let takes_exponent = matches!(function, "exp" | "exp2" | "pow" | "sinh" | "cosh" | "tanh");
    if takes_exponent && last.ilogb() > LARGEST_EXPONENT_OF_EXPONENT {
        return None;
    }
    let whole = |direction: Round| {
        let whole = last.round_to_integral(direction).value;
        whole.is_normal().then(|| widen(whole))
    };
    let (x, bits, mode) = (widen(arguments[0]), PRECISION, RoundingMode::None);
    let constants = &mut Consts::new().ok()?;
    Some(match (function, arguments.len()) {
        ("ceil", 1) => whole(Round::TowardPositive)?,
        ("floor", 1) => whole(Round::TowardNegative)?,
        ("trunc", 1) => whole(Round::TowardZero)?,
        ("round", 1) => whole(Round::NearestTiesToAway)?,
        ("sqrt", 1) => x.sqrt(bits, mode),
        ("cbrt", 1) => x.cbrt(bits, mode),
        ("log", 1) => x.ln(bits, mode, constants),
        ("log2", 1) => x.log2(bits, mode, constants),
        ("log10", 1) => x.log10(bits, mode, constants),
        ("exp", 1) => x.exp(bits, mode, constants),
        ("exp2", 1) => BigFloat::from_u8(2, bits).pow(&x, bits, mode, constants),
        ("pow", 2) if !arguments[0].is_negative() => x.pow(&widen(last), bits, mode, constants),
        ("sin", 1) => x.sin(bits, mode, constants),
        ("cos", 1) => x.cos(bits, mode, constants),
        ("tan", 1) => x.tan(bits, mode, constants),
        ("asin", 1) => x.asin(bits, mode, constants),
        ("acos", 1) => x.acos(bits, mode, constants),
        ("atan", 1) => x.atan(bits, mode, constants),
        ("sinh", 1) => x.sinh(bits, mode, constants),
        ("cosh", 1) => x.cosh(bits, mode, constants),
        ("tanh", 1) => x.tanh(bits, mode, constants),
        _ => return None,
    })
}

/// The nearest normal number of a format. There is none if `number` is so close to halfway between
/// two that the error in computing it could decide.
fn round<Format: Float>(number: &BigFloat) -> Option<Format> {
    /// How far the computed number may be from the true one, in units of its 127th bit.
    const DOUBT: u128 = 16;
    if number.is_zero() {
        return Some(Format::ZERO);
    }
    let (words, _, sign, exponent, _) = number.as_raw_parts()?;
    let mut top = words.iter().rev().map(|&word| u128::from(word));
    let fraction = (top.next()? << 64 | top.next().unwrap_or(0)) >> 1;
    let [below, above] =
        [fraction.checked_sub(DOUBT)?, fraction + DOUBT].map(|it| Format::from_u128(it).value);
    let magnitude = below.scalbn(exponent.checked_sub(127)?);
    // The least normal number is refused too, since it may be the rounding of a result that underflows.
    let is_sure =
        below == above && magnitude.is_normal() && magnitude > Format::smallest_normalized();
    is_sure.then_some(if sign == Sign::Neg {
        -magnitude
    } else {
        magnitude
    })
}
