//! Which classes are passed by address (sections 3.1.2.3 and 3.1.3.1).

use cxxlift_abi::{ClassId, DeclaredCopying, Model, Passing, Result};

use crate::dialect::calls::COPYING_BY_DECLARATION;
use crate::size::flatten;
use crate::{Abi, deeper};

impl Abi {
    pub(crate) fn is_passed_by_address(&mut self, model: &Model, class: ClassId) -> Result<bool> {
        // Asking for the standard's answer also keeps a later declaration from changing either.
        let is_indirect = model.passing(class) == Passing::Indirect;
        Ok(match model.definition(class)?.declared_copying() {
            Some(declared) if COPYING_BY_DECLARATION.holds(model.target()) => {
                declared == DeclaredCopying::Deleted || self.holds_non_trivial(model, class)?
            }
            _ => is_indirect || self.layout_ref(model, class)?.is_dynamic(),
        })
    }

    /// Whether a class or any part of it is dynamic, or is [`DeclaredCopying::NonTrivial`].
    fn holds_non_trivial(&mut self, model: &Model, class: ClassId) -> Result<bool> {
        if let Some(&known) = self.calls.non_trivial.get(&class) {
            return Ok(known);
        }
        let definition = model.definition(class)?;
        let is_indirect = model.passing(class) == Passing::Indirect;
        let mut holds = self.layout_ref(model, class)?.is_dynamic();
        match definition.declared_copying() {
            None => holds |= is_indirect,
            Some(DeclaredCopying::NonTrivial) => holds = true,
            Some(_) => {
                let bases = definition.bases().iter().map(|base| base.class());
                let fields = definition.fields().iter();
                let members =
                    fields.filter_map(|field| model.as_class(flatten(model, field.ty()).0));
                for part in bases.chain(members) {
                    holds = holds || deeper(|| self.holds_non_trivial(model, part))?;
                }
            }
        }
        self.calls.non_trivial.insert(class, holds);
        Ok(holds)
    }
}
