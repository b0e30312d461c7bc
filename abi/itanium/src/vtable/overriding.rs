//! What overrides what, in a form that is quick to ask.
//!
//! A function's *roots* are the functions that it overrides, directly or not, which themselves
//! override nothing; a new function is its own root. A function overrides one in a base exactly
//! when it has that one's roots, so one lookup by root finds the overrider in any class.

use std::sync::Arc;

use cxxlift_abi::{
    ClassId, FunctionId, FunctionKind, FunctionType, Model, Result, TypeId, Unqualified,
    VirtualFunction,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bases::bases_first;
use crate::class_error;
use crate::dialect::tables::NAMESAKES_SHARE_VCALL_OFFSET;

/// The virtual functions that a class declares, by each of their roots.
pub(super) type Declared = FxHashMap<FunctionId, FunctionId>;

/// Stands for a name with its parameters and qualifiers. Unrelated functions may have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature(usize);

#[derive(Debug)]
struct Lineage {
    roots: SmallVec<[FunctionId; 1]>,
    signature: Signature,
}

#[derive(Debug, Default)]
pub(super) struct Overriding {
    classes: FxHashMap<ClassId, Arc<Declared>>,
    functions: FxHashMap<FunctionId, Lineage>,
    /// Destructors have the key `None`.
    signatures: FxHashMap<Option<(Unqualified, FunctionType)>, Signature>,
}

impl Overriding {
    /// What a class declares. Its functions and those of its bases are known from then on.
    pub(super) fn declared(&mut self, model: &Model, class: ClassId) -> Result<Arc<Declared>> {
        for class in bases_first(model, class, |class| !self.classes.contains_key(&class))? {
            let mut declared = Declared::default();
            for entry in model.definition(class)?.virtual_functions() {
                let lineage = self.trace(model, class, entry)?;
                for &root in &lineage.roots {
                    if declared.insert(root, entry.function()).is_some() {
                        return Err(class_error(model, class, "overrides a function twice"));
                    }
                }
                self.functions.insert(entry.function(), lineage);
            }
            self.classes.insert(class, Arc::new(declared));
        }
        Ok(self.classes[&class].clone())
    }

    fn trace(&mut self, model: &Model, class: ClassId, entry: &VirtualFunction) -> Result<Lineage> {
        let mut roots = SmallVec::new();
        for overridden in entry.overrides() {
            let Some(inherited) = self.functions.get(overridden) else {
                let what = "overrides a function that is not in its bases";
                return Err(class_error(model, class, what));
            };
            roots.extend_from_slice(&inherited.roots);
        }
        roots.sort_unstable();
        roots.dedup();
        let signature = match roots.first() {
            Some(&root) => self.signature(root),
            None => {
                roots.push(entry.function());
                self.intern_signature(model, entry.function())
            }
        };
        Ok(Lineage { roots, signature })
    }

    fn intern_signature(&mut self, model: &Model, function: FunctionId) -> Signature {
        let is_destructor = matches!(model[function].kind(), FunctionKind::Destructor(_));
        let key = (!is_destructor).then(|| {
            let ty = model.signature_of(function);
            let parameters = FunctionType::new(TypeId::VOID, ty.parameters().iter().copied())
                .with_qualifiers(ty.qualifiers());
            let parameters = match NAMESAKES_SHARE_VCALL_OFFSET.holds(model.target()) {
                true => parameters,
                false => parameters
                    .with_variadic(ty.is_variadic())
                    .with_ref_qualifier(ty.ref_qualifier()),
            };
            (model[function].name().unqualified().clone(), parameters)
        });
        let fresh = Signature(self.signatures.len());
        *self.signatures.entry(key).or_insert(fresh)
    }

    pub(super) fn roots(&self, function: FunctionId) -> &[FunctionId] {
        &self.functions[&function].roots
    }

    /// A root that every overrider of the function has.
    pub(super) fn root(&self, function: FunctionId) -> FunctionId {
        self.roots(function)[0]
    }

    pub(super) fn signature(&self, function: FunctionId) -> Signature {
        self.functions[&function].signature
    }
}
