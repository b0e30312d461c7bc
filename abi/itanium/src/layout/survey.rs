//! What kind of class it is (section 1.1): dynamic, empty or nearly empty.

use cxxlift_abi::{Bits, Bytes, ClassDefinition, Field, Model};
use rustc_hash::FxHashSet;

use super::{ClassLayout, Layouts, packing};
use crate::dialect::layout::NEARLY_EMPTY_BY_PARTS;
use crate::size::POINTER;

/// What is known of a class before anything is allocated.
pub(super) fn survey(
    model: &Model,
    layouts: &Layouts,
    definition: &ClassDefinition,
) -> ClassLayout {
    let is_dynamic = !definition.virtual_functions().is_empty();
    let mut layout = ClassLayout {
        align: definition.align().unwrap_or_default(),
        field_offsets: vec![Bits::ZERO; definition.fields().len()],
        has_stated_align: definition.align().is_some(),
        is_packed: packing::is_packed(model, layouts, definition),
        is_dynamic,
        // C has no empty classes: a struct without members simply has no size.
        is_empty: !is_dynamic && !model.target().is_c(),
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
        layout.is_empty &= takes_no_room(model, layouts, field);
        if let Some(class) = model.as_class(model.innermost_element(field.ty())) {
            layout.largest_empty = layout.largest_empty.max(layouts[&class].empty_extent());
        }
    }
    layout
}

/// The layout of a potentially-overlapping member.
pub(super) fn overlapping<'a>(
    model: &Model,
    layouts: &'a Layouts,
    field: &Field,
) -> Option<&'a ClassLayout> {
    let class = model.as_class(field.ty())?;
    field.no_unique_address().then(|| &*layouts[&class])
}

fn takes_no_room(model: &Model, layouts: &Layouts, field: &Field) -> bool {
    field.width() == Some(Bits::ZERO)
        || overlapping(model, layouts, field).is_some_and(|inner| inner.is_empty)
}

/// Whether a class, whose non-virtual parts have been allocated, can be a primary virtual base.
pub(super) fn is_nearly_empty(
    model: &Model,
    layouts: &Layouts,
    definition: &ClassDefinition,
    layout: &ClassLayout,
) -> bool {
    if !layout.is_dynamic || !NEARLY_EMPTY_BY_PARTS.holds(model.target()) {
        return layout.is_dynamic && layout.nvsize == POINTER;
    }
    let is_at_start = |(base, &offset): (_, &Bytes)| {
        let inner = &layouts[base];
        let is_bare = inner.is_empty && !inner.has_displaced_empty;
        offset == Bytes::ZERO && (is_bare || inner.is_nearly_empty)
    };
    let mut fields = definition.fields().iter();
    layout.base_offsets.iter().all(is_at_start)
        && fields.all(|field| takes_no_room(model, layouts, field))
}
