//! The order of vcall and vbase offsets (section 2.5.3, categories 3 and 4).

use cxxlift_abi::{ClassId, FunctionId, Model, Offset, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::overriding::Signature;
use super::slots::tabled_functions;
use super::subobjects::{SubobjectId, Subobjects, TOP};
use crate::{Abi, class_error};

/// The offset to top and the typeinfo pointer, which lie between these and the address point.
pub(super) const FIXED_ENTRIES: usize = 2;

/// What an entry before the offset to top is the distance to.
#[derive(Clone, Copy)]
pub(super) enum Distance {
    VirtualBase(ClassId),
    /// The final overrider of a function of that subobject.
    Overrider(SubobjectId, FunctionId),
}

/// Whether a table is that of a virtual base, and so has vcall offsets of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TableOf {
    VirtualBase,
    Other,
}

/// Where a class's offsets are, from the address point.
#[derive(Debug, Default)]
pub(super) struct Positions {
    vbase: FxHashMap<ClassId, Offset>,
    /// These exist when the class is a virtual base.
    vcall: FxHashMap<Signature, Offset>,
}

impl Abi {
    /// Where the offset of a virtual base is, from the address point of a class's table.
    pub fn vbase_offset_offset(
        &mut self,
        model: &Model,
        class: ClassId,
        virtual_base: ClassId,
    ) -> Result<Offset> {
        model.check(virtual_base)?;
        let position = self.positions(model, class)?.vbase.get(&virtual_base);
        position.copied().ok_or_else(|| {
            let base = model.describe_name(model[virtual_base].name());
            class_error(model, class, &format!("has no virtual base '{base}'"))
        })
    }

    /// Where a virtual base's table has the vcall offset for a function, if it has one.
    pub(super) fn vcall_offset_offset(
        &mut self,
        model: &Model,
        virtual_base: ClassId,
        function: FunctionId,
    ) -> Result<Option<Offset>> {
        let signature = self.vtables.overriding.signature(function);
        let positions = self.positions(model, virtual_base)?;
        Ok(positions.vcall.get(&signature).copied())
    }

    fn positions(&mut self, model: &Model, class: ClassId) -> Result<&Positions> {
        model.check(class)?;
        if !self.vtables.positions.contains_key(&class) {
            let subobjects = self.subobjects(model, class)?;
            let distances = self.distances(model, &subobjects, TOP, TableOf::VirtualBase)?;
            let mut positions = Positions::default();
            for (index, distance) in (FIXED_ENTRIES + 1..).zip(distances) {
                let position = -super::entries(model, index).offset();
                match distance {
                    Distance::VirtualBase(base) => positions.vbase.insert(base, position),
                    Distance::Overrider(_, function) => {
                        let signature = self.vtables.overriding.signature(function);
                        positions.vcall.insert(signature, position)
                    }
                };
            }
            self.vtables.positions.insert(class, positions);
        }
        Ok(&self.vtables.positions[&class])
    }

    /// The offsets in a subobject's table, from the address point outwards. Those of a primary base
    /// come first, so that it finds them where its own table has them.
    pub(super) fn distances(
        &self,
        model: &Model,
        subobjects: &Subobjects,
        owner: SubobjectId,
        table: TableOf,
    ) -> Result<Vec<Distance>> {
        let mut distances = Vec::new();
        let (mut bases, mut signatures) = (FxHashSet::default(), FxHashSet::default());
        let chain: Vec<SubobjectId> = subobjects.primary_chain(owner).collect();
        for &link in chain.iter().rev() {
            let inherited = subobjects[link].layout.graph_order.iter().copied();
            let fresh = inherited.filter(|&base| bases.insert(base));
            distances.extend(fresh.map(Distance::VirtualBase));
            if !(subobjects.is_virtual(link) || (link == owner && table == TableOf::VirtualBase)) {
                continue;
            }
            for id in vcall_order(subobjects, link) {
                for function in tabled_functions(model, subobjects[id].class)? {
                    if signatures.insert(self.vtables.overriding.signature(function)) {
                        distances.push(Distance::Overrider(id, function));
                    }
                }
            }
        }
        Ok(distances)
    }
}

/// The non-virtual part of a subobject: each class after its primary base, and before its others.
fn vcall_order(subobjects: &Subobjects, start: SubobjectId) -> Vec<SubobjectId> {
    enum Step {
        Enter(SubobjectId),
        List(SubobjectId),
    }
    let mut order = Vec::new();
    let mut pending = vec![Step::Enter(start)];
    while let Some(step) = pending.pop() {
        match step {
            Step::List(id) => order.push(id),
            Step::Enter(id) => match subobjects[id].bases.split_first() {
                Some((&primary, others)) => {
                    pending.extend(others.iter().rev().map(|&base| Step::Enter(base)));
                    pending.extend([Step::List(id), Step::Enter(primary)]);
                }
                None => order.push(id),
            },
        }
    }
    order
}
