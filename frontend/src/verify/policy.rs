//! The differences from Clang that are intended, because g++ differs from it too.

use cxxlift_abi::{ClassId, FunctionId, Model, Result};
use cxxlift_itanium::Abi;
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether we may define a thunk that Clang does not: g++ names some covariant ones differently.
pub(super) fn may_be_extra(thunk: &str) -> bool {
    thunk.starts_with("_ZTc")
}

/// Whether g++ and Clang give a class different virtual tables.
pub(super) fn is_disputed(abi: &mut Abi, model: &Model, class: ClassId) -> Result<bool> {
    let mut namesakes: FxHashMap<_, Vec<FunctionId>> = FxHashMap::default();
    let mut has_virtual_base = false;
    let mut seen = FxHashSet::default();
    let mut pending = vec![class];
    while let Some(class) = pending.pop() {
        let definition = model.definition(class)?;
        for function in definition.virtual_functions().iter().map(|f| f.function()) {
            let (name, ty) = (model[function].name(), model.signature_of(function));
            let key = (name.unqualified(), ty.parameters(), ty.qualifiers());
            namesakes.entry(key).or_default().push(function);
        }
        for base in definition.bases() {
            has_virtual_base |= base.is_virtual();
            pending.extend(seen.insert(base.class()).then(|| base.class()));
        }
    }
    for functions in namesakes.values() {
        if (has_virtual_base && differ_in_ref_qualifier(model, functions))
            || return_an_ambiguous_base(abi, model, functions)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Clang gives such functions one vcall offset, and g++ one each, which moves the other offsets.
fn differ_in_ref_qualifier(model: &Model, namesakes: &[FunctionId]) -> bool {
    let qualifier = |function| model.signature_of(function).ref_qualifier();
    (namesakes.windows(2)).any(|pair| qualifier(pair[0]) != qualifier(pair[1]))
}

/// Clang's covariant thunk then returns the first subobject of that class, which need not be the
/// one that callers of an overrider in between expect.
fn return_an_ambiguous_base(
    abi: &mut Abi,
    model: &Model,
    namesakes: &[FunctionId],
) -> Result<bool> {
    let returned = |&f: &FunctionId| model.as_class(model.pointee(model.signature_of(f).result())?);
    let classes = namesakes.iter().filter_map(returned);
    let classes: FxHashSet<_> = classes.filter(|&class| model.is_defined(class)).collect();
    for &derived in &classes {
        for &base in &classes {
            if abi.is_ambiguous_base(model, derived, base)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
