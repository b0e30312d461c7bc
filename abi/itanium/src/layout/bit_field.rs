//! The place of a bit-field (section 2.4, step II-1, and the psABI's section 3.1.2).

use cxxlift_abi::{Align, Bits, Bytes, ClassDefinition, Field, Target};

use super::packing::capped;
use crate::dialect::layout::{
    BIT_FIELD_ALIGNS_IN_STEPS, OVERLAPPING_CUTS_BIT_FIELD, WIDE_BIT_FIELD_IS_INTEGER,
};

/// A bit-field, and the size and alignment of its declared type.
pub(super) struct BitField<'a> {
    pub(super) field: &'a Field,
    pub(super) width: Bits,
    pub(super) unit: Bytes,
    pub(super) unit_align: Align,
    pub(super) is_packed: bool,
    /// Whether its type is a `_BitInt` of several words, which only Clang has rules for.
    pub(super) is_wide_bit_int: bool,
}

impl BitField<'_> {
    /// Its offset, given the first free bit, and the alignment that it asks of its class.
    pub(super) fn place(
        &self,
        target: Target,
        class: &ClassDefinition,
        free: Bits,
    ) -> (Bits, Align) {
        if self.width == Bits::ZERO {
            return (align_up(free, self.natural_align()), Align::ONE);
        }
        if self.is_oversized() {
            return self.place_oversized(target, class, free);
        }
        let (offset, align) = match BIT_FIELD_ALIGNS_IN_STEPS.holds(target) && !self.is_wide_bit_int
        {
            true => self.place_in_steps(class, free, self.width, self.field.align()),
            false => self.place_at_once(class, free),
        };
        (
            offset,
            if self.field.is_padding() {
                Align::ONE
            } else {
                align
            },
        )
    }

    /// Where its value ends. The excess of an oversized one is padding.
    pub(super) fn value_end(&self, offset: Bits) -> Bytes {
        (offset + self.width.min(self.unit.bits())).ceil()
    }

    /// Where it is taken to end, when its class is that of a `[[no_unique_address]]` member.
    pub(super) fn part_end(&self, target: Target, offset: Bits) -> Bytes {
        match (
            OVERLAPPING_CUTS_BIT_FIELD.holds(target),
            self.is_oversized(),
        ) {
            (true, true) => offset.floor() + self.largest_integer(Align::SIXTEEN).bytes(),
            (true, false) => offset.floor() + self.width.ceil(),
            (false, _) => self.value_end(offset),
        }
    }

    fn is_oversized(&self) -> bool {
        self.width > self.unit.bits()
    }

    /// The largest integer that it could hold, up to a limit.
    fn largest_integer(&self, limit: Align) -> Align {
        let bytes = self.width.floor().get().min(limit.get());
        Align::new(1 << bytes.ilog2()).unwrap_or_default()
    }

    fn natural_align(&self) -> Align {
        self.unit_align.max(self.field.align().unwrap_or_default())
    }

    /// The greater of its own alignment and its type's says where its units lie.
    fn place_at_once(&self, class: &ClassDefinition, free: Bits) -> (Bits, Align) {
        let requested = self.field.align();
        // `None` is an alignment of one bit.
        let align = match class.max_field_align() {
            Some(limit) => Some(self.natural_align().min(limit)),
            None if self.is_packed => requested,
            None => Some(self.natural_align()),
        };
        let straddles = |align| within(free, align) + self.width > self.unit.bits();
        let boundary = match (class.max_field_align(), align) {
            // Under `#pragma pack` a bit-field may straddle units.
            (Some(limit), _) => requested.filter(|&requested| requested <= limit),
            (None, Some(align)) if straddles(align) => Some(align),
            (None, _) => requested,
        };
        let offset = boundary.map_or(free, |boundary| align_up(free, boundary));
        (offset, align.unwrap_or_default())
    }

    /// It first gets the alignment that it requests, and then moves on if it would touch more of its
    /// type's units of alignment than that type fills. One that is a whole integer, and already
    /// aligned as that, stays where it is.
    fn place_in_steps(
        &self,
        class: &ClassDefinition,
        free: Bits,
        width: Bits,
        requested: Option<Align>,
    ) -> (Bits, Align) {
        let as_integer = Align::new(width.floor().get()).filter(|&align| {
            align.bytes().bits() == width && within(free, align) == Bits::ZERO && !self.is_packed
        });
        let own = requested.max(as_integer).map(|it| capped(class, it));
        let mut offset = own.map_or(free, |own| align_up(free, own));

        let is_unconfined = self.is_packed || class.max_field_align().is_some();
        let step = self.unit_align.bytes().bits().get();
        let touched = (within(offset, self.unit_align) + width)
            .get()
            .div_ceil(step);
        if !is_unconfined && as_integer.is_none() && touched > self.unit.bits().get() / step {
            offset = align_up(offset, self.unit_align);
        }
        let of_type = match class.max_field_align() {
            None if self.is_packed => Align::ONE,
            _ => capped(class, self.unit_align),
        };
        (offset, of_type.max(own.unwrap_or_default()))
    }

    /// One wider than its type is aligned as the largest integer that it could hold.
    fn place_oversized(
        &self,
        target: Target,
        class: &ClassDefinition,
        free: Bits,
    ) -> (Bits, Align) {
        if !WIDE_BIT_FIELD_IS_INTEGER.holds(target) || self.is_wide_bit_int {
            let align = self.largest_integer(Align::EIGHT);
            return (align_up(free, align), align);
        }
        let align = self.largest_integer(Align::SIXTEEN);
        let requested = if self.is_packed { Align::ONE } else { align };
        self.place_in_steps(class, free, align.bytes().bits(), Some(requested))
    }
}

/// How far an offset is past the last one that has an alignment.
fn within(offset: Bits, align: Align) -> Bits {
    Bits::new(offset.get() % align.bytes().bits().get())
}

fn align_up(offset: Bits, align: Align) -> Bits {
    offset.ceil().align_to(align).bits()
}
