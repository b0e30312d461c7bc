//! The differences from Clang that are intended, because g++ differs from it too.

use cxxlift_abi::{ClassId, Model, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether we may define a thunk that Clang does not: g++ names some covariant ones differently.
pub(super) fn may_be_extra(thunk: &str) -> bool {
    thunk.starts_with("_ZTc")
}

/// Whether a virtual base of a class has virtual functions that differ only in their
/// ref-qualifiers. Clang gives those one vcall offset, and g++ one each, which moves the rest.
pub(super) fn has_disputed_vcall_offsets(model: &Model, class: ClassId) -> Result<bool> {
    let mut ref_qualifiers = FxHashMap::default();
    let (mut has_overloads, mut has_virtual_base) = (false, false);
    let mut seen = FxHashSet::default();
    let mut pending = vec![class];
    while let Some(class) = pending.pop() {
        let definition = model.definition(class)?;
        for entry in definition.virtual_functions() {
            let name = model[entry.function()].name().unqualified();
            let ty = model.signature(entry.function());
            let key = (name, ty.parameters(), ty.qualifiers());
            let earlier = ref_qualifiers.insert(key, ty.ref_qualifier());
            has_overloads |= earlier.is_some_and(|earlier| earlier != ty.ref_qualifier());
        }
        for base in definition.bases() {
            has_virtual_base |= base.is_virtual();
            pending.extend(seen.insert(base.class()).then(|| base.class()));
        }
    }
    Ok(has_overloads && has_virtual_base)
}
