//! The place of a bit-field (section 2.4, step II-1, and the psABI's section 3.1.2).

use cxxlift_abi::{Align, Bits, Bytes, ClassDefinition, Field};

/// A bit-field, and the size and alignment of its declared type.
pub(super) struct BitField<'a> {
    pub(super) field: &'a Field,
    pub(super) width: Bits,
    pub(super) unit: Bytes,
    pub(super) unit_align: Align,
}

impl BitField<'_> {
    /// Its offset, given the first free bit, and the alignment that it asks of its class.
    pub(super) fn place(&self, class: &ClassDefinition, free: Bits) -> (Bits, Align) {
        if self.width > self.unit.bits() {
            return self.place_oversized(free);
        }
        let requested = self.field.align();
        let natural = self.unit_align.max(requested.unwrap_or_default());
        if self.width == Bits::ZERO {
            return (align_up(free, natural), Align::ONE);
        }
        let is_packed = class.is_packed() || self.field.is_packed();
        // `None` is an alignment of one bit.
        let align = match class.max_field_align() {
            Some(limit) => Some(natural.min(limit)),
            None if is_packed => requested,
            None => Some(natural),
        };
        let boundary = match (class.max_field_align(), align) {
            // Under `#pragma pack` a bit-field may straddle units.
            (Some(limit), _) => requested.filter(|&requested| requested <= limit),
            (None, Some(align)) if self.straddles(free, align) => Some(align),
            (None, _) => requested,
        };
        let offset = boundary.map_or(free, |boundary| align_up(free, boundary));
        let align = align.filter(|_| !self.field.is_padding());
        (offset, align.unwrap_or_default())
    }

    fn straddles(&self, offset: Bits, align: Align) -> bool {
        Bits::new(offset.get() % align.bytes().bits().get()) + self.width > self.unit.bits()
    }

    /// One wider than its type is aligned as the largest standard integer that it could hold.
    fn place_oversized(&self, free: Bits) -> (Bits, Align) {
        let bytes = self.width.floor().get().min(Align::EIGHT.get());
        let align = Align::new(1 << bytes.ilog2()).unwrap_or_default();
        (align_up(free, align), align)
    }
}

fn align_up(offset: Bits, align: Align) -> Bits {
    offset.ceil().align_to(align).bits()
}
