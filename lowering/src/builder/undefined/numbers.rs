//! The checks of arithmetic, of conversions, and of values that have been loaded.
//!
//! A `_BitInt` of more than 128 bits is not checked, since the runtime cannot print one.

use std::ops::RangeInclusive;

use cxxlift_abi::{Checks, Constant, Result, TypeId};
use cxxlift_ir::{self as ir, Binary, Compare, Scalar, Test};

use super::{Describe, Detail, Handler, Response, handler};
use crate::builder::kinds::{Kind, Sign};
use crate::builder::{BinaryOp, Builder, Purpose, Value};

const SIGNED: Kind = Kind::Integer(Sign::Signed);
const DIVISION: Handler = handler!("divrem_overflow");
const SHIFT: Handler = handler!("shift_out_of_bounds");

impl Builder<'_> {
    pub(super) fn check_arithmetic(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        say: Describe,
    ) -> Result<()> {
        let (test, handler) = match (op, self.kind(a.ty), self.kind(b.ty).sign()) {
            (BinaryOp::Shl | BinaryOp::Shr, Kind::Integer(_), Some(_)) => {
                return self.check_shift_count(a, b, say);
            }
            _ if a.ty != b.ty => return Ok(()),
            (BinaryOp::Div | BinaryOp::Rem, Kind::Integer(_), _) => {
                return self.check_division(a, b, say);
            }
            (BinaryOp::Div, Kind::Float, _) => return self.check_real_division(a, b, say),
            (BinaryOp::Add, Kind::Integer(_), _) => (Test::Sum, handler!("add_overflow")),
            (BinaryOp::Sub, Kind::Integer(_), _) => (Test::Difference, handler!("sub_overflow")),
            (BinaryOp::Mul, Kind::Integer(_), _) => (Test::Product, handler!("mul_overflow")),
            _ => return Ok(()),
        };
        let Some(response) = self.response_to_overflow(a.ty) else {
            return Ok(());
        };
        let record = (handler, &[Detail::Type(0, a.ty)][..]);
        if self.kind(a.ty) == SIGNED
            && self.padding(a.ty) == 0
            && self.scalar_of(a.raw) != Scalar::I128
        {
            return self.record_check(response, (test, &[a.raw, b.raw]), record, say);
        }
        let (_, overflows) = self.checked(op, a, b, a.ty)?;
        self.fail_if(response, (overflows.raw, &[a, b]), record, say)
    }

    fn response_to_overflow(&self, ty: TypeId) -> Option<Response> {
        if self.kind(ty) != SIGNED {
            return self.response(Checks::UNSIGNED_INTEGER_OVERFLOW);
        }
        let traps = self.module.options.sanitizers.traps_on_overflow
            && !matches!(self.purpose, Purpose::Fragment(_));
        (self.response(Checks::SIGNED_INTEGER_OVERFLOW)).or(traps.then_some(Response::Trap))
    }

    /// Whether a signed integer is the least of its type.
    fn is_least(&mut self, value: Value) -> Result<ir::Value> {
        let least = u128::MAX << (self.width_of(value.ty)? - 1);
        Ok(self.cmp_with(Compare::Eq, value.raw, least))
    }

    pub(super) fn check_negation(&mut self, value: Value, say: Describe) -> Result<()> {
        let (Kind::Integer(sign), Some(response)) =
            (self.kind(value.ty), self.response_to_overflow(value.ty))
        else {
            return Ok(());
        };
        let record = (
            handler!("negate_overflow"),
            &[Detail::Type(0, value.ty)][..],
        );
        let overflows = match sign {
            Sign::Signed => self.is_least(value)?,
            Sign::Unsigned => self.cmp_with(Compare::Ne, value.raw, 0),
        };
        self.fail_if(response, (overflows, &[value]), record, say)
    }

    fn check_division(&mut self, a: Value, b: Value, say: Describe) -> Result<()> {
        let record = (DIVISION, &[Detail::Type(0, a.ty)][..]);
        if let Some(response) = self.response(Checks::INTEGER_DIVIDE_BY_ZERO) {
            let is_zero = self.cmp_with(Compare::Eq, b.raw, 0);
            self.fail_if(response, (is_zero, &[a, b]), record, say)?;
        }
        if let Some(response) = self.response(Checks::SIGNED_INTEGER_OVERFLOW)
            && self.kind(a.ty) == SIGNED
        {
            let halves = [
                self.is_least(a)?,
                self.cmp_with(Compare::Eq, b.raw, u128::MAX),
            ];
            if halves.iter().all(|&it| self.known(it) != Some(0)) {
                let overflows = self.bin(Binary::And, halves[0], halves[1]);
                self.fail_if(response, (overflows, &[a, b]), record, say)?;
            }
        }
        Ok(())
    }

    fn check_real_division(&mut self, a: Value, b: Value, say: Describe) -> Result<()> {
        let Some(response) = self.response(Checks::FLOAT_DIVIDE_BY_ZERO) else {
            return Ok(());
        };
        let zero = self.constant(b.ty, &Constant::Zero)?;
        let (is_zero, shown) = (
            self.cmp(Compare::FEq, b.raw, zero.raw),
            self.printable(a.ty)?,
        );
        let values = [self.plain_convert(a, shown)?, self.plain_convert(b, shown)?];
        self.fail_if(
            response,
            (is_zero, &values),
            (DIVISION, &[Detail::Type(0, shown)]),
            say,
        )
    }

    /// The nearest of the three standard floating-point types, which are all that the runtime prints.
    fn printable(&mut self, ty: TypeId) -> Result<TypeId> {
        Ok(match self.size_of(ty)?.get() {
            2 => TypeId::FLOAT,
            16 => TypeId::LONG_DOUBLE,
            _ => ty,
        })
    }

    /// Whether an integer, taken as unsigned, is more than a number that its type holds.
    fn exceeds(&mut self, value: ir::Value, most: u64) -> ir::Value {
        match self.known(value) {
            Some(bits) => self.boolean(bits > most).raw,
            None => {
                let most = self.bits(self.scalar_of(value), most.into());
                self.cmp(Compare::ULt, most, value)
            }
        }
    }

    fn check_shift_count(&mut self, a: Value, b: Value, say: Describe) -> Result<()> {
        let Some(response) = self.response(Checks::SHIFT_EXPONENT) else {
            return Ok(());
        };
        let width = self.width_of(a.ty)?;
        let is_wrong = self.exceeds(b.raw, width - 1);
        let details = [Detail::Type(0, a.ty), Detail::Type(1, b.ty)];
        self.fail_if(response, (is_wrong, &[a, b]), (SHIFT, &details), say)
    }

    pub(super) fn check_shifted_value(&mut self, a: Value, b: Value, say: Describe) -> Result<()> {
        let is_signed = self.kind(a.ty) == SIGNED;
        let check = if is_signed {
            Checks::SHIFT_BASE
        } else {
            Checks::UNSIGNED_SHIFT_BASE
        };
        let (Kind::Integer(_), Some(_), Some(response)) = (
            self.kind(a.ty),
            self.kind(b.ty).sign(),
            self.response(check),
        ) else {
            return Ok(());
        };
        let (width, is_c) = (
            self.width_of(a.ty)?,
            is_signed && self.model().target().is_c(),
        );
        // In C++ a bit may arrive in the sign, so the count is as good as one less.
        if let (Some(value), Some(count)) = (self.prover().constant(a.raw), self.known(b.raw))
            && value >= 0
            && u64::from(64 - value.leading_zeros()).saturating_add(count)
                <= width - u64::from(is_c)
        {
            return Ok(());
        }
        let is_too_far = self.exceeds(b.raw, width - 1);
        let (last, count) = (self.word(width as i64 - 1), self.index_operand(b)?);
        let room = self.bin(Binary::Sub, last, count);
        let bits = match self.padding(a.ty) {
            0 => a.raw,
            spare => self.extend_over(a.raw, Sign::Unsigned, spare),
        };
        let lost = self.bin(Binary::UShr, bits, room);
        let mut is_wrong = self.exceeds(lost, u64::from(!is_c));
        if self.known(is_too_far) != Some(0) {
            let is_in_range = self.bin_with(Binary::Xor, is_too_far, 1);
            is_wrong = self.bin(Binary::And, is_wrong, is_in_range);
        }
        let details = [Detail::Type(0, a.ty), Detail::Type(1, b.ty)];
        self.fail_if(response, (is_wrong, &[a, b]), (SHIFT, &details), say)
    }

    pub(super) fn check_conversion(
        &mut self,
        value: Value,
        to: TypeId,
        say: Describe,
    ) -> Result<()> {
        let to = self.checked_type(to)?;
        let (Kind::Float | Kind::BrainFloat, Kind::Integer(sign), Some(response)) = (
            self.kind(value.ty),
            self.kind(to),
            self.response(Checks::FLOAT_CAST_OVERFLOW),
        ) else {
            return Ok(());
        };
        let shown = self.printable(value.ty)?;
        let value = match shown {
            TypeId::FLOAT => self.plain_convert(value, shown)?,
            _ => value,
        };
        let precision = match self.scalar_of(value.raw) {
            Scalar::F32 => 24,
            Scalar::F64 => 53,
            Scalar::F80 => 64,
            _ => 113,
        };
        let width = self.width_of(to)? as i32;
        let end = 2f64.powi(width - i32::from(sign == Sign::Signed));
        // A fraction is cut off, so what lies less than 1 below the least integer fits, if there is any.
        let (relation, start) = match sign {
            Sign::Unsigned => (Compare::FLt, self.real(value.ty, -1.0)?),
            _ if width > precision => (Compare::FLe, self.real(value.ty, -end)?),
            _ if width <= 53 => (Compare::FLt, self.real(value.ty, -end - 1.0)?),
            _ => {
                let (least, one) = (self.real(value.ty, -end)?, self.real(value.ty, 1.0)?);
                (Compare::FLt, self.bin(Binary::FSub, least, one))
            }
        };
        let end = self.real(value.ty, end)?;
        let is_above = self.cmp(relation, start, value.raw);
        let is_below = self.cmp(Compare::FLt, value.raw, end);
        let fits = self.bin(Binary::And, is_above, is_below);
        let is_wrong = self.cmp_with(Compare::Eq, fits, 0);
        let value = self.plain_convert(value, shown)?;
        let details = [Detail::Type(0, shown), Detail::Type(1, to)];
        self.fail_if(
            response,
            (is_wrong, &[value]),
            (handler!("float_cast_overflow"), &details),
            say,
        )
    }

    fn real(&mut self, ty: TypeId, number: f64) -> Result<ir::Value> {
        if ty == TypeId::FLOAT {
            return Ok(self.bits(Scalar::F32, (number as f32).to_bits().into()));
        }
        let double = self.constant(TypeId::DOUBLE, &Constant::double(number))?;
        Ok(self.plain_convert(double, ty)?.raw)
    }

    pub(super) fn check_range(
        &mut self,
        check: Checks,
        value: Value,
        range: RangeInclusive<i64>,
        say: Describe,
    ) -> Result<()> {
        let (Some(_), Some(response)) = (self.kind(value.ty).sign(), self.response(check)) else {
            return Ok(());
        };
        let distance = match *range.start() {
            0 => value.raw,
            least => self.bin_with(Binary::Sub, value.raw, i128::from(least) as u128),
        };
        let is_wrong = self.exceeds(distance, range.end().wrapping_sub(*range.start()) as u64);
        let record = (
            handler!("load_invalid_value"),
            &[Detail::Type(0, value.ty)][..],
        );
        self.fail_if(response, (is_wrong, &[value]), record, say)
    }

    pub(super) fn check_length(&mut self, length: Value, say: Describe) -> Result<()> {
        let (Some(sign), Some(response)) = (
            self.kind(length.ty).sign(),
            self.response(Checks::VLA_BOUND),
        ) else {
            return Ok(());
        };
        let relation = if sign == Sign::Signed {
            Compare::SLe
        } else {
            Compare::Eq
        };
        let is_wrong = self.cmp_with(relation, length.raw, 0);
        let record = (
            handler!("vla_bound_not_positive"),
            &[Detail::Type(0, length.ty)][..],
        );
        self.fail_if(response, (is_wrong, &[length]), record, say)
    }

    pub(super) fn check_index(
        &mut self,
        array: TypeId,
        [index, length]: [Value; 2],
        may_be_end: bool,
        say: Describe,
    ) -> Result<()> {
        let (Some(_), Some(response)) = (
            self.kind(index.ty).sign(),
            self.response(Checks::ARRAY_BOUNDS),
        ) else {
            return Ok(());
        };
        let (position, length) = (self.index_operand(index)?, self.index_operand(length)?);
        let is_wrong = match (self.known(length), may_be_end) {
            (Some(length), true) => self.exceeds(position, length),
            (Some(length @ 1..), false) => self.exceeds(position, length - 1),
            (_, true) => self.cmp(Compare::ULt, length, position),
            (_, false) => self.cmp(Compare::ULe, length, position),
        };
        let details = [Detail::Type(0, array), Detail::Type(1, index.ty)];
        self.fail_if(
            response,
            (is_wrong, &[index]),
            (handler!("out_of_bounds"), &details),
            say,
        )
    }
}
