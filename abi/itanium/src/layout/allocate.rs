//! The procedure of section 2.4: allocate the primary base or a virtual table pointer, then the
//! other non-virtual bases, the members and the virtual bases, and round the size up.

use cxxlift_abi::{
    Align, Bits, Bytes, ClassDefinition, ClassId, ClassKey, Field, Inheritance, Model, Result,
};
use rustc_hash::FxHashSet;

use super::bit_field::BitField;
use super::empty::{EmptySubobjects, Part, Role};
use super::primary::{Component, Primaries};
use super::{ClassLayout, Layouts, PrimaryBase};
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
        members_end: Bytes::ZERO,
    };
    allocator.non_virtual_bases()?;
    for field in definition.fields() {
        allocator.field(field)?;
    }
    allocator.virtual_bases()?;
    allocator.finalise()
}

/// What is known of a class before anything is allocated.
fn survey(model: &Model, layouts: &Layouts, definition: &ClassDefinition) -> ClassLayout {
    let is_dynamic = !definition.virtual_functions().is_empty();
    let mut layout = ClassLayout {
        align: definition.align().unwrap_or_default(),
        is_dynamic,
        is_empty: !is_dynamic,
        ..ClassLayout::default()
    };
    let (mut entered, mut constructed) = (FxHashSet::default(), FxHashSet::default());
    for base in definition.bases() {
        let inner = &layouts[&base.class()];
        layout.is_dynamic |= inner.is_dynamic || base.is_virtual();
        layout.is_empty &= inner.is_empty && !base.is_virtual();
        layout.largest_empty = layout.largest_empty.max(inner.empty_extent());

        let itself = base.is_virtual().then(|| base.class());
        let preorder = itself.into_iter().chain(inner.graph_order.iter().copied());
        (layout.graph_order).extend(preorder.filter(|&base| entered.insert(base)));
        let postorder = inner.virtual_bases.iter().map(|&(base, _)| base);
        let fresh = (postorder.chain(itself)).filter(|&base| constructed.insert(base));
        (layout.virtual_bases).extend(fresh.map(|base| (base, Bytes::ZERO)));
    }
    for field in definition.fields() {
        layout.is_empty &= field.width() == Some(Bits::ZERO)
            || overlapping(model, layouts, field).is_some_and(|inner| inner.is_empty);
        if let Some(class) = model.as_class(model.innermost_element(field.ty())) {
            layout.largest_empty = layout.largest_empty.max(layouts[&class].empty_extent());
        }
    }
    layout
}

/// The layout of a potentially-overlapping member.
fn overlapping<'a>(model: &Model, layouts: &'a Layouts, field: &Field) -> Option<&'a ClassLayout> {
    let class = model.as_class(field.ty())?;
    field.no_unique_address().then(|| &*layouts[&class])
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
    /// Where the members end, with the tail padding of those that overlap.
    members_end: Bytes,
}

impl Allocator<'_> {
    fn non_virtual_bases(&mut self) -> Result<()> {
        let primary = self.primaries.own;
        match primary {
            Some(PrimaryBase::NonVirtual(base)) => self.base((base, Inheritance::NonVirtual))?,
            Some(PrimaryBase::Virtual(base)) => self.base((base, Inheritance::Virtual))?,
            None if self.layout.is_dynamic => {
                self.layout.dsize = POINTER;
                let is_packed = self.definition.is_packed();
                let align = if is_packed { Align::ONE } else { Align::EIGHT };
                self.grow(POINTER, self.capped(align))?;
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
        self.layout.nvsize = self.layout.size;
        self.layout.nvalign = self.layout.align;
        for base in self.layout.graph_order.clone() {
            if !self.primaries.is_shared(base) {
                self.base((base, Inheritance::Virtual))?;
            }
        }
        for (base, offset) in &mut self.layout.virtual_bases {
            *offset = self.layout.virtual_base_offsets[base];
        }
        Ok(())
    }

    fn base(&mut self, component: Component) -> Result<()> {
        let (class, inheritance) = component;
        let inner = self.abi.layouts[&class].clone();
        let guests = self.primaries.guests_of(component);
        let own = Part::base(class, Bytes::ZERO);
        let mut parts = vec![own];
        parts.extend(guests.iter().map(|&(guest, at)| Part::base(guest, at)));

        let (offset, align) = if inner.is_empty && !self.conflict(&parts, Bytes::ZERO) {
            (Bytes::ZERO, inner.nvalign)
        } else {
            let align = self.capped(inner.nvalign);
            (self.first_fit(&parts, align), align)
        };
        if inner.is_empty {
            self.grow(offset + inner.size, align)?;
            self.record_past_dsize(&parts, offset);
        } else {
            self.layout.dsize = offset + inner.nvsize;
            self.grow(self.layout.dsize, align)?;
        }
        self.record_near_start(&parts, offset);

        let guests = guests.into_iter().map(|(guest, at)| (guest, offset + at));
        self.layout.virtual_base_offsets.extend(guests);
        if inheritance == Inheritance::Virtual {
            self.layout.virtual_base_offsets.insert(class, offset);
        } else {
            self.layout.base_offsets.insert(class, offset);
            self.keep_if_holder(own.moved(offset));
        }
        Ok(())
    }

    fn field(&mut self, field: &Field) -> Result<()> {
        let (size, align) = self.abi.size_and_align(self.model, field.ty())?;
        let align = field.type_align().unwrap_or(align);
        let offset = match field.width() {
            Some(width) => self.bit_field(&BitField {
                field,
                width,
                unit: size,
                unit_align: align,
            })?,
            None => self.member(field, size, align)?.bits(),
        };
        self.layout.field_offsets.push(offset);
        Ok(())
    }

    fn bit_field(&mut self, bit_field: &BitField) -> Result<Bits> {
        self.check_size(bit_field.width.ceil())?;
        let free = if self.is_union() {
            Bits::ZERO
        } else {
            self.layout.dsize.bits() - self.spare_bits
        };
        let (offset, align) = bit_field.place(self.definition, free);
        let end = offset + bit_field.width;
        self.layout.dsize = self.layout.dsize.max(end.ceil());
        self.spare_bits = end.ceil().bits() - end;
        self.grow(self.layout.dsize, align)?;
        Ok(offset)
    }

    fn member(&mut self, field: &Field, size: Bytes, type_align: Align) -> Result<Bytes> {
        self.spare_bits = Bits::ZERO;
        let align = self.member_align(field, type_align)?;
        let inner = overlapping(self.model, &self.abi.layouts, field);
        let is_empty = inner.is_some_and(|inner| inner.is_empty);
        let data_size = inner.map_or(size, |inner| inner.nvsize.max(inner.dsize));
        let (element, count) = flatten(self.model, field.ty());
        let part = self.model.as_class(element).map(|class| Part {
            class,
            offset: Bytes::ZERO,
            role: Role::Members(count),
        });
        let parts = part.as_slice();

        let offset = if self.is_union() || (is_empty && !self.conflict(parts, Bytes::ZERO)) {
            Bytes::ZERO
        } else {
            self.first_fit(parts, align)
        };
        if is_empty {
            self.grow(offset + size, align)?;
        } else {
            self.layout.dsize = self.layout.dsize.max(offset + data_size);
            self.members_end = self.members_end.max(offset + size);
            self.grow(self.layout.dsize, align)?;
        }
        self.record_near_start(parts, offset);
        if field.no_unique_address() {
            self.record_past_dsize(parts, offset);
        }
        if let Some(part) = part {
            self.keep_if_holder(part.moved(offset));
        }
        Ok(offset)
    }

    fn member_align(&self, field: &Field, type_align: Align) -> Result<Align> {
        // A packed class does not pack a member that is neither a POD nor packed itself.
        let is_packed = match self.model.as_class(field.ty()) {
            _ if field.is_packed() => true,
            _ if !self.definition.is_packed() => false,
            Some(class) => {
                self.model.definition(class)?.is_packed() || self.model.is_pod_for_layout(class)
            }
            None => true,
        };
        let natural = if is_packed { Align::ONE } else { type_align };
        Ok(self.capped(natural.max(field.align().unwrap_or_default())))
    }

    fn finalise(mut self) -> Result<ClassLayout> {
        let least = Bytes::new(self.layout.is_empty.into());
        let size = self.layout.size.max(self.members_end).max(least);
        self.layout.size = size.align_to(self.layout.align);
        self.check_size(self.layout.size)?;
        // To ask the model binds it to its answer, so it is asked only when that matters.
        let has_tail_padding = [self.layout.dsize, self.layout.nvsize] != [self.layout.size; 2];
        if has_tail_padding && self.model.is_pod_for_layout(self.class) {
            self.layout.dsize = self.layout.size;
            self.layout.nvsize = self.layout.size;
        }
        Ok(self.layout)
    }

    fn is_union(&self) -> bool {
        self.model[self.class].key() == ClassKey::Union
    }

    /// An alignment as `#pragma pack` limits it.
    fn capped(&self, align: Align) -> Align {
        let limit = self.definition.max_field_align();
        limit.map_or(align, |limit| align.min(limit))
    }

    fn grow(&mut self, end: Bytes, align: Align) -> Result<()> {
        self.layout.size = self.layout.size.max(end);
        self.layout.align = self.layout.align.max(align);
        self.check_size(end)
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

    /// The first offset from dsize on that has no component type conflict.
    fn first_fit(&self, parts: &[Part], align: Align) -> Bytes {
        let mut offset = self.layout.dsize.align_to(align);
        while self.conflict(parts, offset) {
            offset += align.bytes();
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
        if self.abi.layouts[&part.class].empty_extent() != Bytes::ZERO {
            self.layout.empty_holders.push(part);
        }
    }
}
