//! The place of a bit-field under the attribute `ms_struct`, which the specification does not know.
//!
//! A bit-field takes a whole unit of its type. It shares that only with the bit-fields right after
//! it whose types have the same size, for as long as they fit.

use cxxlift_abi::{Align, Bits, Bytes, ClassDefinition, Target};

use super::bit_field::BitField;
use super::packing::capped;
use crate::dialect::layout::{MS_STRUCT_OBEYS_PACKING, MS_UNION_IS_ALIGNED};

/// The unit of the last member, which ends at dsize.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    size: Bytes,
    free: Bits,
}

/// What a bit-field does to its class.
pub(super) struct Placement {
    pub(super) offset: Bits,
    pub(super) end: Bytes,
    pub(super) align: Align,
    pub(super) unit: Option<Unit>,
}

impl BitField<'_> {
    /// Whether g++ and Clang have rules for it under `ms_struct` that we know.
    pub(super) fn suits_microsoft(&self) -> bool {
        self.field.align().is_none()
            && self.unit == self.unit_align.bytes()
            && self.width <= self.unit.bits()
    }

    pub(super) fn place_in_microsoft_struct(
        &self,
        target: Target,
        class: &ClassDefinition,
        dsize: Bytes,
        last: Option<Unit>,
    ) -> Placement {
        let obeys_packing = MS_STRUCT_OBEYS_PACKING.holds(target);
        let (size, align) = (self.unit, self.microsoft_align(target, class));
        let continued = last.filter(|unit| unit.size == size);
        if self.width == Bits::ZERO {
            // It only closes a unit, so it does nothing after any other member.
            let (end, align) = match (last, continued) {
                (None, _) => (dsize, Align::ONE),
                (_, Some(_)) if obeys_packing => (dsize, capped(class, self.unit_align)),
                _ if obeys_packing => (dsize.align_to(align), capped(class, self.unit_align)),
                _ => {
                    let used = dsize.bits() - continued.map_or(Bits::ZERO, |unit| unit.free);
                    (used.ceil().align_to(self.unit_align), self.unit_align)
                }
            };
            let (offset, unit) = (end.bits(), None);
            return Placement {
                offset,
                end,
                align,
                unit,
            };
        }
        let (end, free) = match continued {
            Some(unit) if self.width <= unit.free => (dsize, unit.free),
            Some(_) if obeys_packing => (dsize + size, size.bits()),
            _ => (dsize.align_to(align) + size, size.bits()),
        };
        let (offset, free) = (end.bits() - free, free - self.width);
        let unit = Some(Unit { size, free });
        Placement {
            offset,
            end,
            align,
            unit,
        }
    }

    pub(super) fn place_in_microsoft_union(
        &self,
        target: Target,
        class: &ClassDefinition,
    ) -> Placement {
        let (end, align) = match (MS_UNION_IS_ALIGNED.holds(target), self.width) {
            (true, Bits::ZERO) => (Bytes::ZERO, Align::ONE),
            (true, width) => (width.ceil(), self.microsoft_align(target, class)),
            (false, Bits::ZERO) => (Bytes::new(1), Align::ONE),
            (false, _) => (self.unit, Align::ONE),
        };
        let (offset, unit) = (Bits::ZERO, None);
        Placement {
            offset,
            end,
            align,
            unit,
        }
    }

    fn microsoft_align(&self, target: Target, class: &ClassDefinition) -> Align {
        match self.is_packed && MS_STRUCT_OBEYS_PACKING.holds(target) {
            true => Align::ONE,
            false => capped(class, self.unit_align),
        }
    }
}
