//! Virtual table groups (sections 2.5.2 and 2.5.3), for complete objects and for bases under
//! construction (section 2.6.4).
//!
//! A construction group has the shape and the functions of the base's own group, with the offsets
//! that the base's subobjects have in the complete object.

use cxxlift_abi::{Bytes, ClassId, FunctionId, Model, Offset, Result, Variant, VirtualKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::offsets::{Distance, TableOf};
use super::slots::Slot;
use super::subobjects::{SubobjectId, Subobjects, TOP};
use crate::dialect::tables::CONSTRUCTION_VCALL_OFFSETS;
use crate::{Abi, ClassLayout, Thunk, class_error};

/// A class's primary virtual table, and the secondary ones that follow it.
#[derive(Debug, Default)]
pub struct VTableGroup {
    entries: Vec<VTableEntry>,
    tables: Vec<VTable>,
    address_points: FxHashMap<Bytes, Bytes>,
}

/// One table of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VTable {
    class: ClassId,
    offset: Bytes,
    address_point: Bytes,
}

/// An entry of a virtual table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VTableEntry {
    /// The distance from a virtual base to the class of a function's final overrider.
    VCallOffset(Offset),
    /// The distance to a virtual base.
    VBaseOffset(Offset),
    /// The distance to the top of the object.
    OffsetToTop(Offset),
    /// The type information of a class. The address point follows it.
    TypeInfo(ClassId),
    /// A function that needs no adjustment.
    Function(FunctionId, Variant),
    /// A function that needs one.
    Thunk(Thunk),
    /// A pure virtual function.
    Pure(FunctionId, Variant),
    /// A deleted function.
    Deleted(FunctionId, Variant),
    /// A slot that no call reads: it belongs to a virtual primary base that lies elsewhere, or to a
    /// `consteval` function.
    Unused(FunctionId, Variant),
}

impl VTableGroup {
    /// The entries of all the tables, in memory order.
    pub fn entries(&self) -> &[VTableEntry] {
        &self.entries
    }

    /// The tables, in memory order.
    pub fn tables(&self) -> &[VTable] {
        &self.tables
    }

    /// The address point for the virtual table pointer at that offset in the complete object.
    pub(crate) fn address_point(&self, offset: Bytes) -> Bytes {
        self.address_points[&offset]
    }
}

impl VTable {
    /// The most derived of the classes that share the table.
    pub fn class(&self) -> ClassId {
        self.class
    }

    /// The offset of its virtual table pointer in the complete object.
    pub fn offset(&self) -> Bytes {
        self.offset
    }

    /// Where that pointer points, from the start of the group.
    pub fn address_point(&self) -> Bytes {
        self.address_point
    }
}

/// Builds the group of the `class` at `offset` in an object of class `complete`.
pub(super) fn build(
    abi: &mut Abi,
    model: &Model,
    complete: ClassId,
    class: ClassId,
    offset: Bytes,
) -> Result<VTableGroup> {
    if !abi.layout_ref(model, class)?.is_dynamic() {
        return Err(class_error(model, class, "has no virtual table"));
    }
    let whole = abi.layout(model, complete)?;
    let subobjects = abi.subobjects_in(model, complete, class, offset)?;
    let mut owners = table_owners(&subobjects);
    if class != complete {
        owners.retain(|&id| subobjects.varies_with_complete_class(id));
    }
    let mut builder = Builder {
        abi,
        model,
        whole: &whole,
        subobjects: &subobjects,
        group: VTableGroup::default(),
    };
    for owner in owners {
        builder.table(owner)?;
    }
    Ok(builder.group)
}

/// The subobjects that have a table of their own, in the order of the tables.
fn table_owners(subobjects: &Subobjects) -> Vec<SubobjectId> {
    let mut sharers = FxHashSet::default();
    for id in subobjects.ids() {
        let offset = subobjects[id].offset;
        let primary = subobjects[id].primary;
        sharers.extend(primary.filter(|&primary| subobjects[primary].offset == offset));
    }
    let mut owners: Vec<_> = (subobjects.ids().filter(|id| !sharers.contains(id))).collect();
    owners.sort_by_key(|&id| subobjects[id].anchor);
    owners
}

struct Builder<'a> {
    abi: &'a mut Abi,
    model: &'a Model,
    /// The layout of the complete object.
    whole: &'a ClassLayout,
    subobjects: &'a Subobjects,
    group: VTableGroup,
}

impl Builder<'_> {
    fn table(&mut self, owner: SubobjectId) -> Result<()> {
        let subobjects = self.subobjects;
        let (class, offset) = (subobjects[owner].class, subobjects[owner].offset);
        self.offsets(owner)?;
        let address_point = super::entries(self.model, self.group.entries.len());
        self.group.address_points.insert(offset, address_point);
        self.group.tables.push(VTable {
            class,
            offset,
            address_point,
        });

        let chain = subobjects.primary_chain(owner);
        let chain: FxHashMap<_, _> = chain.map(|id| (subobjects[id].class, id)).collect();
        let slots = self.abi.slots(self.model, class)?;
        for &slot in &slots.all {
            // A call goes through the table of a class that declares the function, so a slot is
            // dead if all those classes are behind a virtual primary base that lies elsewhere.
            let root = self.abi.vtables.overriding.root(slot.function);
            let nearest = chain[&slots.all[slots.by_root[&root]].class];
            let is_used = subobjects[nearest].offset == offset;
            let entry = self.function(chain[&slot.class], slot)?;
            self.group.entries.push(match entry {
                (_, entry) if is_used => entry,
                (overrider, _) => VTableEntry::Unused(overrider, slot.variant),
            });
        }
        Ok(())
    }

    /// The entries before the address point.
    fn offsets(&mut self, owner: SubobjectId) -> Result<()> {
        let (model, subobjects) = (self.model, self.subobjects);
        let (class, offset) = (subobjects[owner].class, subobjects[owner].offset);
        let to = |target: Bytes| target.offset() - offset.offset();
        let table = if self.whole.virtual_base_offset(class) == Some(offset)
            && (owner != TOP || CONSTRUCTION_VCALL_OFFSETS.holds(model.target()))
        {
            TableOf::VirtualBase
        } else {
            TableOf::Other
        };
        let distances = self.abi.distances(model, subobjects, owner, table)?;
        for distance in distances.into_iter().rev() {
            self.group.entries.push(match distance {
                Distance::VirtualBase(base) => {
                    let base = self.whole.virtual_base_offset(base).unwrap_or_default();
                    VTableEntry::VBaseOffset(to(base))
                }
                Distance::Overrider(id, function) => {
                    let root = self.abi.vtables.overriding.root(function);
                    let overrider = subobjects.final_overrider(model, id, root)?;
                    VTableEntry::VCallOffset(to(subobjects[overrider.subobject].offset))
                }
            });
        }
        self.group.entries.extend([
            VTableEntry::OffsetToTop(to(subobjects[TOP].offset)),
            VTableEntry::TypeInfo(subobjects[TOP].class),
        ]);
        Ok(())
    }

    /// The final overrider for a slot whose function subobject `from` declares, and its entry.
    fn function(&mut self, from: SubobjectId, slot: Slot) -> Result<(FunctionId, VTableEntry)> {
        let (model, subobjects, variant) = (self.model, self.subobjects, slot.variant);
        let root = self.abi.vtables.overriding.root(slot.function);
        let overrider = subobjects.final_overrider(model, from, root)?;
        let function = overrider.function;
        let entry = match model.virtual_function(function).map(|entry| entry.kind()) {
            Some(VirtualKind::Pure) => VTableEntry::Pure(function, variant),
            Some(VirtualKind::Consteval) => VTableEntry::Unused(function, variant),
            Some(VirtualKind::Deleted) => VTableEntry::Deleted(function, variant),
            _ => {
                let moves = subobjects[from].offset != subobjects[overrider.subobject].offset;
                let thunk = (self.abi).thunk(model, subobjects, from, slot.function, overrider)?;
                match thunk.filter(|thunk| moves || !thunk.result.is_none()) {
                    Some(thunk) => VTableEntry::Thunk(Thunk { variant, ..thunk }),
                    None => VTableEntry::Function(function, variant),
                }
            }
        };
        Ok((function, entry))
    }
}
