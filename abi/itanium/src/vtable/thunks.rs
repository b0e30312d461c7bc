//! The entry points of a virtual function (section 3.2.3).
//!
//! A function has a thunk for each function that it overrides in each base subobject, unless
//! nothing needs adjusting. They are emitted with the function, since the tables of classes derived
//! elsewhere use them too.

use cxxlift_abi::{ClassId, Error, FunctionId, Model, Result, Variant, VirtualKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slots::virtual_variants;
use super::subobjects::{Overrider, SubobjectId, Subobjects, TOP};
use crate::bases::not_a_base;
use crate::{Abi, Adjustment, BasePath, Thunk};

/// The thunks of the functions that a class declares, for their complete variants.
pub(super) type ClassThunks = FxHashMap<FunctionId, Vec<Thunk>>;

impl Abi {
    /// The thunks to emit with a function's definition. Where g++ and Clang choose different ones
    /// for a slot, both are here.
    pub fn thunks(
        &mut self,
        model: &Model,
        function: FunctionId,
        variant: Variant,
    ) -> Result<Vec<Thunk>> {
        model.check(function)?;
        let overrides = model.virtual_function(function).is_some_and(|entry| {
            entry.kind() == VirtualKind::Ordinary && !entry.overrides().is_empty()
        });
        let class = model[function].kind().class();
        let has_slot = virtual_variants(model, function).contains(&variant);
        let Some(class) = class.filter(|_| overrides && has_slot) else {
            return Ok(Vec::new());
        };
        if !self.vtables.thunks.contains_key(&class) {
            let thunks = self.class_thunks(model, class)?;
            self.vtables.thunks.insert(class, thunks);
        }
        let thunks = self.vtables.thunks[&class].get(&function).into_iter();
        let with_variant = |&thunk| Thunk { variant, ..thunk };
        Ok(thunks.flatten().map(with_variant).collect())
    }

    fn class_thunks(&mut self, model: &Model, class: ClassId) -> Result<ClassThunks> {
        let subobjects = self.subobjects(model, class)?;
        let mut all = Vec::new();
        for id in subobjects.ids().skip(1) {
            for entry in model.definition(subobjects[id].class)?.virtual_functions() {
                all.extend(self.thunk_to_top(model, &subobjects, id, entry.function())?);
            }
            // In a covariant thunk, g++ may adjust `this` from a class that only inherits the slot
            // from its virtual primary base. Clang adjusts it from that base.
            let primary = subobjects[id].primary;
            if let Some(primary) = primary.filter(|&primary| subobjects.is_virtual(primary)) {
                for slot in &self.slots(model, subobjects[primary].class)?.all {
                    let thunk = self.thunk_to_top(model, &subobjects, id, slot.function)?;
                    all.extend(thunk.filter(|thunk| !thunk.result.is_none()));
                }
            }
        }
        let mut thunks = ClassThunks::default();
        let mut seen = FxHashSet::default();
        for thunk in all {
            if !(thunk.this.is_none() && thunk.result.is_none()) && seen.insert(thunk) {
                thunks.entry(thunk.function).or_default().push(thunk);
            }
        }
        Ok(thunks)
    }

    /// The thunk for callers of `overridden` in subobject `from`, if the top class overrides it.
    fn thunk_to_top(
        &mut self,
        model: &Model,
        subobjects: &Subobjects,
        from: SubobjectId,
        overridden: FunctionId,
    ) -> Result<Option<Thunk>> {
        let root = self.vtables.overriding.root(overridden);
        let Some(&function) = subobjects[TOP].declared.get(&root) else {
            return Ok(None);
        };
        let overrider = Overrider {
            subobject: TOP,
            function,
        };
        self.thunk(model, subobjects, from, overridden, overrider)
    }

    /// The thunk for callers of `overridden` in subobject `from`. It may adjust nothing. There is
    /// none if it would need a vcall offset that does not exist, which cannot happen when `from`
    /// declares the function.
    pub(super) fn thunk(
        &mut self,
        model: &Model,
        subobjects: &Subobjects,
        from: SubobjectId,
        overridden: FunctionId,
        overrider: Overrider,
    ) -> Result<Option<Thunk>> {
        let (from, to) = (&subobjects[from], &subobjects[overrider.subobject]);
        let mut this = Adjustment::default();
        if from.anchor == to.anchor {
            this.fixed = to.offset.offset() - from.offset.offset();
        } else {
            let base = &subobjects[from.anchor];
            this.fixed = base.offset.offset() - from.offset.offset();
            this.from_vtable = self.vcall_offset_offset(model, base.class, overridden)?;
            if this.from_vtable.is_none() {
                return Ok(None);
            }
        }
        let mut result = Adjustment::default();
        if let Some((class, path)) = self.result_path(model, overrider.function, overridden)? {
            result.fixed = path.offset.offset();
            if let Some(base) = path.virtual_base {
                result.from_vtable = Some(self.vbase_offset_offset(model, class, base)?);
            }
        }
        Ok(Some(Thunk {
            function: overrider.function,
            variant: Variant::Complete,
            this,
            result,
        }))
    }

    /// The class that a covariant overrider returns, and the way from it to the class that the
    /// overridden function returns. `None` if the result needs no adjustment.
    ///
    /// For a slot, `overridden` must be the last function to take it: the class that an earlier one
    /// returns may be an ambiguous base, and callers of the last expect their own subobject.
    pub(super) fn result_path(
        &mut self,
        model: &Model,
        overrider: FunctionId,
        overridden: FunctionId,
    ) -> Result<Option<(ClassId, BasePath)>> {
        let results = [overrider, overridden].map(|function| model.signature_of(function).result());
        if results[0] == results[1] {
            return Ok(None);
        }
        let [Some(derived), Some(base)] = results.map(|ty| model.as_class(model.pointee(ty)?))
        else {
            let name = model.describe_name(model[overrider].name());
            let message = format!("'{name}' has a return type that is not covariant");
            return Err(Error::new(message).at(model.position(model[overrider].location())));
        };
        if derived == base {
            return Ok(None);
        }
        let bases = self.occurrences(model, derived, |_| true)?;
        let found = (bases.get(&base)).ok_or_else(|| not_a_base(model, derived, base))?;
        Ok((found.path != BasePath::default()).then_some((derived, found.path)))
    }
}
