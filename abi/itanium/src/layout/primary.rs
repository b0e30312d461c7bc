//! Primary bases (section 2.4, step I): which base a class shares its virtual table pointer with,
//! and which virtual bases are allocated as part of another base.

use cxxlift_abi::{Bytes, ClassDefinition, ClassId, Inheritance, Model, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Layouts, PrimaryBase};

/// A base that is allocated as a whole: a direct non-virtual one, or a virtual one.
pub(super) type Component = (ClassId, Inheritance);

/// A class's primary base, and the homes of its indirect primary bases.
#[derive(Default)]
pub(super) struct Primaries {
    pub(super) own: Option<PrimaryBase>,
    /// The virtual bases that are primary, for the class or for any of its bases.
    shared: FxHashSet<ClassId>,
    /// The indirect primary bases that lie directly within each component, and where.
    guests: FxHashMap<Component, Vec<(ClassId, Bytes)>>,
}

impl Primaries {
    pub(super) fn choose(
        model: &Model,
        layouts: &Layouts,
        definition: &ClassDefinition,
        graph_order: &[ClassId],
    ) -> Result<Self> {
        let mut primaries = Self::default();
        primaries.find_indirect(model, layouts, definition)?;

        let direct = definition.bases().iter().filter(|base| !base.is_virtual());
        let mut direct = direct.map(|base| base.class());
        if let Some(base) = direct.find(|base| layouts[base].is_dynamic) {
            primaries.own = Some(PrimaryBase::NonVirtual(base));
            return Ok(primaries);
        }
        let mut nearly_empty = graph_order
            .iter()
            .copied()
            .filter(|base| layouts[base].is_nearly_empty);
        let unclaimed = (nearly_empty.clone()).find(|base| !primaries.shared.contains(base));
        if let Some(base) = unclaimed.or_else(|| nearly_empty.next()) {
            primaries.own = Some(PrimaryBase::Virtual(base));
            primaries.shared.insert(base);
            for guests in primaries.guests.values_mut() {
                guests.retain(|&(guest, _)| guest != base);
            }
        }
        Ok(primaries)
    }

    /// Gives each indirect primary base to the first base, in inheritance graph order, whose
    /// primary it is. A second subobject of a class can claim nothing that the first has left.
    fn find_indirect(
        &mut self,
        model: &Model,
        layouts: &Layouts,
        definition: &ClassDefinition,
    ) -> Result<()> {
        let mut pending: Vec<(ClassId, Component, Bytes)> = Vec::new();
        for base in definition.bases().iter().rev() {
            let component = (base.class(), base.inheritance());
            pending.push((base.class(), component, Bytes::ZERO));
        }
        let mut seen = FxHashSet::default();
        while let Some((class, component, offset)) = pending.pop() {
            let layout = &layouts[&class];
            if !layout.has_virtual_bases() || !seen.insert(class) {
                continue;
            }
            if let Some(PrimaryBase::Virtual(primary)) = layout.primary_base
                && self.shared.insert(primary)
            {
                let guests = self.guests.entry(component).or_default();
                guests.push((primary, offset));
            }
            for base in model.definition(class)?.bases().iter().rev() {
                let base = base.class();
                pending.push(match layout.base_offset(base) {
                    Some(within) => (base, component, offset + within),
                    None => (base, (base, Inheritance::Virtual), Bytes::ZERO),
                });
            }
        }
        Ok(())
    }

    /// Whether a virtual base needs no place of its own.
    pub(super) fn is_shared(&self, base: ClassId) -> bool {
        self.shared.contains(&base)
    }

    /// All the virtual bases that are allocated with a component, and their offsets in it.
    pub(super) fn guests_of(&self, component: Component) -> Vec<(ClassId, Bytes)> {
        let mut all = self.guests.get(&component).cloned().unwrap_or_default();
        let mut next = 0;
        while let Some(&(host, offset)) = all.get(next) {
            let guests = self.guests.get(&(host, Inheritance::Virtual));
            let guests = guests.into_iter().flatten();
            all.extend(guests.map(|&(guest, within)| (guest, offset + within)));
            next += 1;
        }
        all
    }
}
