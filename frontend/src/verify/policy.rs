//! The differences from Clang's virtual tables that are intended.
//!
//! Each is the work of a rule of g++'s dialect, but for one where Clang returns the wrong object.

use cxxlift_abi::{ClassId, FunctionId, Model, Result, VirtualKind};
use cxxlift_itanium::{Abi, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which of a class's answers is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// Its own tables, its slots and thunks, and where its offsets are.
    Own,
    /// Its VTT and its construction tables.
    Construction,
}

/// Whether we may define a thunk that Clang does not. g++ names some covariant ones differently, and
/// both names are defined in either dialect.
pub(super) fn may_be_extra(thunk: &str) -> bool {
    thunk.starts_with("_ZTc")
}

/// Whether there is a reason for that part of a class to differ from Clang's.
pub(super) fn is_disputed(
    abi: &mut Abi,
    model: &Model,
    class: ClassId,
    part: Part,
) -> Result<bool> {
    let target = model.target();
    let mut namesakes: FxHashMap<_, Vec<FunctionId>> = FxHashMap::default();
    let mut has_virtual_base = false;
    let mut seen = FxHashSet::default();
    let mut pending = vec![class];
    while let Some(class) = pending.pop() {
        let definition = model.definition(class)?;
        for entry in definition.virtual_functions() {
            if (entry.kind() == VirtualKind::Consteval && Rule::CONSTEVAL_SLOTS.holds(target))
                || (entry.is_implicit() && Rule::IMPLICIT_OPERATORS_FIRST.holds(target))
            {
                return Ok(true);
            }
            let function = entry.function();
            let (name, ty) = (model[function].name(), model.signature_of(function));
            let key = (name.unqualified(), ty.parameters(), ty.qualifiers());
            namesakes.entry(key).or_default().push(function);
        }
        for base in definition.bases() {
            if base.is_virtual()
                && part == Part::Construction
                && !Rule::CONSTRUCTION_VCALL_OFFSETS.holds(target)
                && !abi.layout(model, base.class())?.virtual_bases().is_empty()
            {
                return Ok(true);
            }
            has_virtual_base |= base.is_virtual();
            pending.extend(seen.insert(base.class()).then(|| base.class()));
        }
    }
    let has_own_offsets = has_virtual_base && !Rule::NAMESAKES_SHARE_VCALL_OFFSET.holds(target);
    for functions in namesakes.values() {
        if (has_own_offsets && differ_in_suffix(model, functions))
            || return_an_ambiguous_base(abi, model, functions)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Clang gives such functions one vcall offset, and g++ one each, which moves the other offsets.
fn differ_in_suffix(model: &Model, namesakes: &[FunctionId]) -> bool {
    let suffix = |function| {
        let ty = model.signature_of(function);
        (ty.is_variadic(), ty.ref_qualifier())
    };
    (namesakes.windows(2)).any(|pair| suffix(pair[0]) != suffix(pair[1]))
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
