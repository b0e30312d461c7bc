//! What `packed` and `#pragma pack` apply to. The specification knows neither.

use cxxlift_abi::{Align, ClassDefinition, Field, Model, Type};

use super::Layouts;
use super::pod::is_pod;
use crate::dialect::layout::{PACKS_ONLY_PODS, UNPACKED_MEMBER_UNPACKS_CLASS};

/// Whether a class counts as packed, for its virtual table pointer and for the classes that hold it.
pub(super) fn is_packed(model: &Model, layouts: &Layouts, class: &ClassDefinition) -> bool {
    let mut fields = class.fields().iter();
    class.is_packed()
        && (!UNPACKED_MEMBER_UNPACKS_CLASS.holds(model.target())
            || fields.all(|field| can_be_packed(model, layouts, field)))
}

/// Whether a member is packed, by its own attribute or by that of its class.
pub(super) fn packs(
    model: &Model,
    layouts: &Layouts,
    class: &ClassDefinition,
    field: &Field,
) -> bool {
    field.is_packed() || (class.is_packed() && can_be_packed(model, layouts, field))
}

/// A packed class does not pack a member that is neither a POD nor packed itself.
fn can_be_packed(model: &Model, layouts: &Layouts, field: &Field) -> bool {
    let is_strict = PACKS_ONLY_PODS.holds(model.target());
    let ty = match is_strict {
        true => model.innermost_element(field.ty()),
        false => model.unqualified(field.ty()),
    };
    match model[ty] {
        Type::Class(class) => layouts[&class].is_packed || is_pod(model, class),
        Type::LValueReference(_) | Type::RValueReference(_) => !is_strict,
        _ => true,
    }
}

/// An alignment as `#pragma pack` limits it.
pub(super) fn capped(class: &ClassDefinition, align: Align) -> Align {
    let limit = class.max_field_align();
    limit.map_or(align, |limit| align.min(limit))
}
