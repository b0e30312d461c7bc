//! Virtual tables (section 2.5).

mod encode;
mod group;
mod offsets;
mod overriding;
mod slots;
mod subobjects;
mod thunks;

use std::sync::Arc;

use cxxlift_abi::{Bytes, ClassId, Error, Model, Result, VTableFormat, VirtualKind};
use rustc_hash::FxHashMap;

pub(crate) use encode::encode;
pub use group::{VTable, VTableEntry, VTableGroup};
pub(crate) use subobjects::TOP;

use crate::{Abi, Entity, class_error};

/// What has been worked out about virtual tables so far.
#[derive(Debug, Default)]
pub(crate) struct VTables {
    overriding: overriding::Overriding,
    slots: FxHashMap<ClassId, Arc<slots::Slots>>,
    positions: FxHashMap<ClassId, offsets::Positions>,
    thunks: FxHashMap<ClassId, thunks::ClassThunks>,
    groups: FxHashMap<(ClassId, ClassId, Bytes), Arc<VTableGroup>>,
    is_abstract: FxHashMap<ClassId, bool>,
}

/// The size of that many entries.
pub(crate) fn entries(model: &Model, count: usize) -> Bytes {
    let size = match model.target().vtable_format() {
        VTableFormat::Relative => 4,
        _ => 8,
    };
    Bytes::new(size * count as u64)
}

/// The address point of a group whose class has no virtual base.
pub(crate) fn simple_address_point(model: &Model) -> Bytes {
    entries(model, offsets::FIXED_ENTRIES)
}

impl Abi {
    /// The size of each entry of a virtual table.
    pub fn vtable_entry_size(&self, model: &Model) -> Bytes {
        entries(model, 1)
    }

    /// The tables of an [`Entity::VTable`] or an [`Entity::ConstructionVTable`].
    pub fn vtable_group(&mut self, model: &Model, entity: &Entity) -> Result<Arc<VTableGroup>> {
        match *entity {
            Entity::VTable(class) => self.group_in(model, class, class, Bytes::ZERO),
            Entity::ConstructionVTable(complete, base, offset) => {
                // Building the VTT builds every construction group that the class has.
                self.vtt(model, complete)?;
                let group = self.vtables.groups.get(&(complete, base, offset));
                let what = "has no such construction virtual table";
                (group.cloned()).ok_or_else(|| class_error(model, complete, what))
            }
            _ => Err(Error::new(format!("{entity:?} is not a virtual table"))),
        }
    }

    /// The group of the `class` at `offset` in an object of class `complete`, where one must be.
    pub(crate) fn group_in(
        &mut self,
        model: &Model,
        complete: ClassId,
        class: ClassId,
        offset: Bytes,
    ) -> Result<Arc<VTableGroup>> {
        model.check(complete)?;
        let key = (complete, class, offset);
        if !self.vtables.groups.contains_key(&key) {
            let group = group::build(self, model, complete, class, offset)?;
            self.vtables.groups.insert(key, Arc::new(group));
        }
        Ok(self.vtables.groups[&key].clone())
    }

    /// Whether some final overrider in a class is pure.
    pub fn is_abstract(&mut self, model: &Model, class: ClassId) -> Result<bool> {
        if !self.layout_ref(model, class)?.is_dynamic() {
            return Ok(false);
        }
        if let Some(&known) = self.vtables.is_abstract.get(&class) {
            return Ok(known);
        }
        let is_pure = |function| {
            (model.virtual_function(function)).is_some_and(|f| f.kind() == VirtualKind::Pure)
        };
        let subobjects = self.subobjects(model, class)?;
        let mut is_abstract = false;
        for id in subobjects.ids() {
            let functions = model.definition(subobjects[id].class)?.virtual_functions();
            for pure in functions.iter().filter(|f| f.kind() == VirtualKind::Pure) {
                let root = self.vtables.overriding.root(pure.function());
                is_abstract |= is_pure(subobjects.final_overrider(model, id, root)?.function);
            }
        }
        self.vtables.is_abstract.insert(class, is_abstract);
        Ok(is_abstract)
    }
}
