//! The checks of implicit conversions between integers, which may change a number without a word.

use cxxlift_abi::{Checks, Result};
use cxxlift_ir::{self as ir, Binary, Compare, ReportField};

use super::{Describe, Detail, Response, handler};
use crate::builder::handles::Role;
use crate::builder::kinds::{Kind, Sign};
use crate::builder::{Builder, Place, Value};

/// The runtime's numbers for the ways in which a conversion goes wrong.
#[derive(Clone, Copy)]
enum Loss {
    UnsignedTruncation = 1,
    SignedTruncation = 2,
    SignChange = 3,
    SignedTruncationOrSignChange = 4,
}

impl Builder<'_> {
    pub(super) fn check_same_number(
        &mut self,
        from: Value,
        to: Value,
        say: Describe,
    ) -> Result<()> {
        let (Kind::Integer(_), Kind::Integer(_)) = (self.kind(from.ty), self.kind(to.ty)) else {
            return Ok(());
        };
        let is_signed = [from, to]
            .iter()
            .any(|it| self.sign_of(*it) == Sign::Signed);
        let truncation = match is_signed {
            true => Checks::IMPLICIT_SIGNED_INTEGER_TRUNCATION,
            false => Checks::IMPLICIT_UNSIGNED_INTEGER_TRUNCATION,
        };
        let responses =
            [truncation, Checks::IMPLICIT_INTEGER_SIGN_CHANGE].map(|it| self.response(it));
        self.check_narrowing([from, to], None, responses, say)
    }

    pub(super) fn check_bit_field(
        &mut self,
        value: Value,
        field: Place,
        say: Describe,
    ) -> Result<()> {
        self.own(field.builder)?;
        let (
            Kind::Integer(_),
            Kind::Integer(sign),
            Role::BitField { width, .. },
            response @ Some(_),
        ) = (
            self.kind(value.ty),
            self.kind(field.ty),
            field.role,
            self.response(Checks::IMPLICIT_BITFIELD_CONVERSION),
        )
        else {
            return Ok(());
        };
        let converted = self.plain_convert(value, field.ty)?;
        let spare = self.size_of(converted.ty)?.bits().get() - u64::from(width);
        let kept = self.extend_over(converted.raw, sign, spare);
        self.check_narrowing(
            [value, self.value(kept, converted.ty)],
            Some(width),
            [response; 2],
            say,
        )
    }

    fn sign_of(&self, integer: Value) -> Sign {
        self.kind(integer.ty).sign().unwrap_or(Sign::Unsigned)
    }

    fn is_negative(&mut self, integer: Value) -> ir::Value {
        match (self.sign_of(integer), self.prover().constant(integer.raw)) {
            (Sign::Unsigned, _) => self.boolean(false).raw,
            (_, Some(number)) => self.boolean(number < 0).raw,
            (_, None) => self.cmp_with(Compare::SLt, integer.raw, 0),
        }
    }

    fn check_narrowing(
        &mut self,
        [from, to]: [Value; 2],
        bit_field: Option<u32>,
        [truncation, sign_change]: [Option<Response>; 2],
        say: Describe,
    ) -> Result<()> {
        use Sign::{Signed, Unsigned};
        let signs = (self.sign_of(from), self.sign_of(to));
        let before = self.width_of(from.ty)?;
        let after = bit_field.map_or_else(|| self.width_of(to.ty), |width| Ok(width.into()))?;
        let keeps_sign = match signs {
            (Unsigned, Unsigned) => true,
            (Signed, Signed) => after >= before,
            (Unsigned, Signed) => after > before,
            (Signed, Unsigned) => false,
        };
        let truncation = truncation.filter(|_| after < before);
        let (response, loss) = match (truncation, sign_change.filter(|_| !keeps_sign), signs) {
            (None, None, _) => return Ok(()),
            (Some(response), _, (Unsigned, Unsigned)) => (response, Loss::UnsignedTruncation),
            (Some(response), Some(_), (Unsigned, Signed)) => {
                (response, Loss::SignedTruncationOrSignChange)
            }
            (Some(response), ..) => (response, Loss::SignedTruncation),
            (None, Some(response), _) => (response, Loss::SignChange),
        };
        let mut is_wrong = None;
        if truncation.is_some() {
            let restored = self.plain_convert(to, from.ty)?;
            is_wrong = Some(self.cmp(Compare::Ne, restored.raw, from.raw));
        }
        if matches!(loss, Loss::SignChange | Loss::SignedTruncationOrSignChange) {
            let [was_negative, is_negative] = [from, to].map(|it| self.is_negative(it));
            let differs = self.cmp(Compare::Ne, was_negative, is_negative);
            is_wrong = Some(is_wrong.map_or(differs, |lost| self.bin(Binary::Or, lost, differs)));
        }
        let details = [
            Detail::Type(0, from.ty),
            Detail::Type(1, to.ty),
            Detail::Plain(ReportField::Byte(loss as u8)),
            Detail::Plain(ReportField::Int(bit_field.unwrap_or(0))),
        ];
        let record = (handler!("implicit_conversion"), &details[..]);
        is_wrong.map_or(Ok(()), |it| {
            self.fail_if(response, (it, &[from, to]), record, say)
        })
    }
}
