//! The procedure of section 2.4: allocate the primary base or a virtual table pointer, then the
//! other non-virtual bases, the members and the virtual bases, and round the size up.

use cxxlift_abi::{
    Align, Bits, Bytes, ClassDefinition, ClassId, ClassKey, Field, Inheritance, Model, Qualifiers,
    Result, Type,
};

use super::bit_field::BitField;
use super::empty::{EmptySubobjects, Part, Role};
use super::microsoft::Unit;
use super::packing::{capped, packs};
use super::pod::is_pod;
use super::primary::{Component, Primaries};
use super::survey::{is_nearly_empty, overlapping, survey};
use super::{ClassLayout, PrimaryBase};
use crate::dialect::{Rule, layout as rules};
use crate::size::{POINTER, flatten, zero_initialised_fields};
use crate::{Abi, class_error};

/// Lays out a class whose bases and members have been laid out.
pub(super) fn lay_out(abi: &mut Abi, model: &Model, class: ClassId) -> Result<ClassLayout> {
    let definition = model.definition(class)?;
    let mut layout = survey(model, &abi.layouts, definition);
    let primaries = Primaries::choose(model, &abi.layouts, definition, &layout.graph_order)?;
    layout.primary_base = primaries.own;
    layout.is_zero_filled = is_zero_filled(abi, model, class)?;
    let mut allocator = Allocator {
        abi,
        model,
        class,
        definition,
        layout,
        primaries,
        empties: EmptySubobjects::default(),
        spare_bits: Bits::ZERO,
        microsoft_unit: None,
        members_end: Bytes::ZERO,
        parts_end: Bytes::ZERO,
    };
    allocator.non_virtual_bases()?;
    let mut fields = Vec::from_iter(definition.fields().iter().enumerate());
    fields.sort_by_key(|(_, field)| field.rank());
    for (index, field) in fields {
        allocator.layout.field_offsets[index] = allocator.field(field)?;
    }
    allocator.virtual_bases()?;
    allocator.finalise()
}

fn is_zero_filled(abi: &mut Abi, model: &Model, class: ClassId) -> Result<bool> {
    for (_, field) in zero_initialised_fields(model, class)? {
        if !abi.is_zero_filled(model, field.ty())? {
            return Ok(false);
        }
    }
    let mut bases = model.definition(class)?.bases().iter();
    Ok(bases.all(|base| abi.layouts[&base.class()].is_zero_filled))
}

struct Allocator<'a> {
    abi: &'a mut Abi,
    model: &'a Model,
    class: ClassId,
    definition: &'a ClassDefinition,
    layout: ClassLayout,
    primaries: Primaries,
    empties: EmptySubobjects,
    /// What the last member, if it is a bit-field, has left of the byte before dsize.
    spare_bits: Bits,
    /// Under `ms_struct`, the unit of the last member if it is a bit-field.
    microsoft_unit: Option<Unit>,
    /// Where the members end, with the tail padding of those that overlap.
    members_end: Bytes,
    /// Where the parts end, as [`rules::OVERLAPPING_ENDS_WITH_PARTS`] has it.
    parts_end: Bytes,
}

impl Allocator<'_> {
    fn non_virtual_bases(&mut self) -> Result<()> {
        let primary = self.primaries.own;
        match primary {
            Some(PrimaryBase::NonVirtual(base)) => self.base((base, Inheritance::NonVirtual))?,
            Some(PrimaryBase::Virtual(base)) => self.base((base, Inheritance::Virtual))?,
            None if self.layout.is_dynamic => {
                (self.layout.dsize, self.parts_end) = (POINTER, POINTER);
                let is_packed = self.layout.is_packed;
                let align = if is_packed { Align::ONE } else { Align::EIGHT };
                self.grow(POINTER, capped(self.definition, align))?;
            }
            None => {}
        }
        for base in self.definition.bases() {
            if !base.is_virtual() && primary != Some(PrimaryBase::NonVirtual(base.class())) {
                self.base((base.class(), Inheritance::NonVirtual))?;
            }
        }
        Ok(())
    }

    fn virtual_bases(&mut self) -> Result<()> {
        self.spare_bits = Bits::ZERO;
        let layout = &mut self.layout;
        (layout.nvsize, layout.unpadded_nvsize) = (layout.size, layout.size);
        (layout.nvalign, layout.has_stated_nvalign) = (layout.align, layout.has_stated_align);
        layout.guests = Vec::from_iter(layout.virtual_base_offsets.clone());
        layout.is_nearly_empty =
            is_nearly_empty(self.model, &self.abi.layouts, self.definition, layout);
        for base in self.layout.graph_order.clone() {
            if !self.primaries.is_shared(base) {
                self.base((base, Inheritance::Virtual))?;
            }
        }
        for (base, offset) in &mut self.layout.virtual_bases {
            *offset = self.layout.virtual_base_offsets[base];
            let inner = &self.abi.layouts[base];
            let size = match inner.is_empty {
                true => inner.unpadded_nvsize,
                false => inner.nvsize,
            };
            self.parts_end = self.parts_end.max(*offset + size);
        }
        Ok(())
    }

    fn base(&mut self, component: Component) -> Result<()> {
        let (class, inheritance) = component;
        let inner = self.abi.layouts[&class].clone();
        let guests = self.primaries.guests_of(component);
        let own = Part::base(class, Bytes::ZERO);
        let with = |guests: &[(ClassId, Bytes)]| -> Vec<Part> {
            let guests = guests.iter().map(|&(guest, at)| Part::base(guest, at));
            std::iter::once(own).chain(guests).collect()
        };
        let parts = with(&guests);

        let (offset, align) = if inner.is_empty && !self.conflict(&parts, Bytes::ZERO) {
            (Bytes::ZERO, inner.nvalign)
        } else {
            let align = match inner.is_empty && self.holds(rules::EMPTY_IGNORES_PACKING) {
                true => inner.nvalign,
                false => capped(self.definition, inner.nvalign),
            };
            (self.first_fit(&parts, align, inner.nvalign), align)
        };
        let end = if inner.is_empty {
            self.record_past_dsize(&parts, offset);
            offset + inner.size
        } else {
            self.layout.dsize = offset + inner.nvsize;
            self.layout.dsize
        };
        self.grow(end, align)?;
        self.note_bit_fields(offset, inner.bit_fields_end);
        self.layout.has_stated_align |= inner.has_stated_nvalign;
        if self.holds(rules::LOST_PRIMARY_KEEPS_PLACE) {
            self.record_near_start(&with(&inner.guests), offset);
        } else {
            self.record_near_start(&parts, offset);
        }

        let guests = guests.into_iter().map(|(guest, at)| (guest, offset + at));
        self.layout.virtual_base_offsets.extend(guests);
        if inheritance == Inheritance::Virtual {
            self.layout.virtual_base_offsets.insert(class, offset);
        } else {
            self.layout.base_offsets.insert(class, offset);
            self.parts_end = self.parts_end.max(end);
            self.keep_if_holder(own.moved(offset));
        }
        Ok(())
    }

    fn field(&mut self, field: &Field) -> Result<Bits> {
        let (size, own_align) = self.abi.size_and_align(self.model, field.ty())?;
        let ignores_alias = matches!(self.model[field.ty()], Type::Array(_, None))
            && self.holds(rules::FLEXIBLE_ARRAY_IGNORES_ALIAS);
        let alias_align = field.type_align().filter(|_| !ignores_alias);
        let align = alias_align.unwrap_or(own_align);
        let is_packed = packs(self.model, &self.abi.layouts, self.definition, field);
        let inner = overlapping(self.model, &self.abi.layouts, field);
        let is_empty = inner.is_some_and(|inner| inner.is_empty);

        // An attribute on the member has no say if its type asks for more.
        let element = self
            .model
            .as_class(self.model.innermost_element(field.ty()));
        let is_free_of_type = is_packed || is_empty || field.width().is_some();
        self.layout.has_stated_align |= (field.align())
            .is_some_and(|requested| is_free_of_type || requested >= align)
            || (alias_align.is_some() && !is_empty)
            || element.is_some_and(|class| self.abi.layouts[&class].has_stated_align);

        Ok(match field.width() {
            Some(width) => self.bit_field(&BitField {
                field,
                width,
                unit: size,
                unit_align: align,
                is_packed,
                is_wide_bit_int: matches!(
                    self.model[self.model.unqualified(field.ty())],
                    Type::BitInt { width: 65.., .. }
                ),
            })?,
            None => {
                self.microsoft_unit = None;
                let natural = if is_packed { Align::ONE } else { align };
                let wanted = natural.max(field.align().unwrap_or_default());
                let wanted = capped(self.definition, wanted);
                match is_empty {
                    true => self.empty_member(field, size, wanted, own_align)?.bits(),
                    false => self.member(field, size, wanted, align)?.bits(),
                }
            }
        })
    }

    fn bit_field(&mut self, bit_field: &BitField) -> Result<Bits> {
        self.check_size(bit_field.width.ceil())?;
        if self.definition.has_microsoft_bit_fields() {
            return self.microsoft_bit_field(bit_field);
        }
        let free = if self.is_union() {
            Bits::ZERO
        } else {
            self.free_bit()
        };
        let (offset, align) = bit_field.place(self.model.target(), self.definition, free);
        let end = offset + bit_field.width;
        self.layout.dsize = self.layout.dsize.max(end.ceil());
        self.spare_bits = end.ceil().bits() - end;
        self.grow(self.layout.dsize, align)?;
        self.note_bit_fields(Bytes::ZERO, bit_field.value_end(offset));
        let part_end = bit_field.part_end(self.model.target(), offset);
        self.parts_end = self.parts_end.max(part_end);
        Ok(offset)
    }

    fn microsoft_bit_field(&mut self, bit_field: &BitField) -> Result<Bits> {
        if !bit_field.suits_microsoft() {
            let fault = "has 'ms_struct' and a bit-field that is wider than its type or has another alignment than its size, which is not supported";
            return Err(class_error(self.model, self.class, fault));
        }
        let (target, class, dsize) = (self.model.target(), self.definition, self.layout.dsize);
        let placed = match self.is_union() {
            true => bit_field.place_in_microsoft_union(target, class),
            false => bit_field.place_in_microsoft_struct(target, class, dsize, self.microsoft_unit),
        };
        self.microsoft_unit = placed.unit;
        self.layout.dsize = if self.is_union() {
            dsize.max(placed.end)
        } else {
            placed.end
        };
        self.grow(placed.end, placed.align)?;
        self.note_bit_fields(Bytes::ZERO, bit_field.value_end(placed.offset));
        self.parts_end = self.parts_end.max(placed.end);
        Ok(placed.offset)
    }

    fn member(
        &mut self,
        field: &Field,
        size: Bytes,
        align: Align,
        type_align: Align,
    ) -> Result<Bytes> {
        self.spare_bits = Bits::ZERO;
        let inner = overlapping(self.model, &self.abi.layouts, field);
        let data_size = inner.map_or(size, |inner| inner.overlapping_size);
        let bit_fields_end = inner.map_or(Bytes::ZERO, |inner| inner.bit_fields_end);
        let part = self.part(field);
        let offset = match self.is_union() {
            true => Bytes::ZERO,
            false => self.first_fit(part.as_slice(), align, type_align),
        };
        self.layout.dsize = self.layout.dsize.max(offset + data_size);
        self.note_bit_fields(offset, bit_fields_end);
        self.grow(self.layout.dsize, align)?;
        if !self.holds(rules::OVERLAPPING_PADDING_IS_DROPPED) {
            self.members_end = self.members_end.max(offset + size);
        }
        if !matches!(self.model[field.ty()], Type::Array(_, None)) {
            self.parts_end = self.parts_end.max(offset + data_size);
        }
        if let Some(part) = part {
            self.record_near_start(&[part], offset);
            if field.no_unique_address() && !self.holds(rules::OVERLAPPING_PADDING_IS_FREE) {
                self.record_past_dsize(&[part], offset);
            }
            self.keep_if_holder(part.moved(offset));
        }
        Ok(offset)
    }

    /// A `[[no_unique_address]]` member of an empty class.
    fn empty_member(
        &mut self,
        field: &Field,
        size: Bytes,
        mut align: Align,
        class_align: Align,
    ) -> Result<Bytes> {
        if !self.holds(rules::BIT_FIELDS_SPAN_EMPTY_MEMBER) {
            self.spare_bits = Bits::ZERO;
        }
        let part = self.part(field);
        let parts = part.as_slice();
        let mut next = self.free_bit().floor().align_to(align);
        if self.holds(rules::EMPTY_IGNORES_PACKING) {
            next = self.free_bit().floor().align_to(class_align);
            align = field.align().unwrap_or(class_align);
        }
        let mut offset = Bytes::ZERO;
        while !self.is_union() && self.conflict(parts, offset) {
            (offset, next) = (next, next + align.bytes());
        }
        self.grow(offset + size, align)?;
        self.parts_end = self.parts_end.max(offset + size);
        // It may lie before dsize, in the byte where the next empty member is tried.
        let everywhere = Bytes::ZERO..Bytes::new(u64::MAX);
        (self.empties).record(&self.abi.layouts, parts, offset, everywhere);
        if let Some(part) = part {
            self.keep_if_holder(part.moved(offset));
        }
        Ok(offset)
    }

    /// The objects of a member, if they are of a class.
    fn part(&self, field: &Field) -> Option<Part> {
        let (element, count) = flatten(self.model, field.ty());
        Some(Part {
            class: self.model.as_class(element)?,
            qualifiers: match self.holds(rules::QUALIFIED_EMPTY_IS_DISTINCT) {
                true => self.model.qualifiers(field.ty()),
                false => Qualifiers::NONE,
            },
            offset: Bytes::ZERO,
            role: Role::Members(count),
        })
    }

    fn finalise(mut self) -> Result<ClassLayout> {
        let least = Bytes::new(self.layout.is_empty.into());
        let size = self.layout.size.max(self.members_end).max(least);
        let size = size.align_to(self.layout.align);
        self.check_size(size)?;
        let overlapping_size = if self.holds(rules::OVERLAPPING_ENDS_WITH_PARTS) {
            self.parts_end
        } else if self.holds(rules::OVERLAPPING_KEEPS_EMPTY_BASES) {
            self.layout.size
        } else {
            self.layout.dsize.max(self.layout.nvsize)
        };
        let may_have_full_align = self.holds(rules::FULL_BASE_HAS_FULL_ALIGN);
        let layout = &mut self.layout;
        (layout.size, layout.overlapping_size) = (size, overlapping_size);
        layout.bit_fields_end = layout.bit_fields_end.min(size);
        let has_tail_padding = [layout.dsize, layout.nvsize, layout.overlapping_size] != [size; 3];
        if has_tail_padding && is_pod(self.model, self.class) {
            (layout.dsize, layout.nvsize, layout.overlapping_size) = (size, size, size);
        }
        if may_have_full_align && layout.nvsize == size && layout.has_stated_nvalign {
            layout.nvalign = layout.align;
        }
        Ok(self.layout)
    }

    fn holds(&self, rule: Rule) -> bool {
        rule.holds(self.model.target())
    }

    fn is_union(&self) -> bool {
        self.model[self.class].key() == ClassKey::Union
    }

    fn free_bit(&self) -> Bits {
        self.layout.dsize.bits() - self.spare_bits
    }

    fn grow(&mut self, end: Bytes, align: Align) -> Result<()> {
        self.layout.size = self.layout.size.max(end);
        self.layout.align = self.layout.align.max(align);
        self.check_size(end)
    }

    fn note_bit_fields(&mut self, offset: Bytes, end: Bytes) {
        if end != Bytes::ZERO {
            self.layout.bit_fields_end = self.layout.bit_fields_end.max(offset + end);
        }
    }

    fn check_size(&self, size: Bytes) -> Result<()> {
        if size > Bytes::LIMIT {
            return Err(class_error(self.model, self.class, "is too large"));
        }
        Ok(())
    }

    fn conflict(&self, parts: &[Part], offset: Bytes) -> bool {
        self.empties.conflict(&self.abi.layouts, parts, offset)
    }

    /// The first offset from dsize on that has no component type conflict. `type_align` is the
    /// alignment that the component would have without packing.
    fn first_fit(&self, parts: &[Part], align: Align, type_align: Align) -> Bytes {
        let step = match self.holds(rules::CONFLICT_IGNORES_PACKING) {
            true => align.max(type_align),
            false => align,
        };
        let mut offset = self.layout.dsize.align_to(align);
        while self.conflict(parts, offset) {
            offset += step.bytes();
        }
        offset
    }

    /// Notes what an empty component could meet when it is tried at offset zero.
    fn record_near_start(&mut self, parts: &[Part], offset: Bytes) {
        let window = Bytes::ZERO..self.layout.largest_empty;
        if offset < window.end {
            (self.empties).record(&self.abi.layouts, parts, offset, window);
        }
    }

    /// Notes what a component could meet when it is tried at dsize.
    fn record_past_dsize(&mut self, parts: &[Part], offset: Bytes) {
        let window = self.layout.dsize..Bytes::new(u64::MAX);
        (self.empties).record(&self.abi.layouts, parts, offset, window);
    }

    fn keep_if_holder(&mut self, part: Part) {
        let inner = &self.abi.layouts[&part.class];
        self.layout.has_displaced_empty |= part.offset != Bytes::ZERO || inner.has_displaced_empty;
        if inner.empty_extent() != Bytes::ZERO {
            self.layout.empty_holders.push(part);
        }
    }
}
