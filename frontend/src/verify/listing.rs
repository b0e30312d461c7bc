//! Our answers as text, in the form in which the bridge lists Clang's.

use cxxlift_abi::{
    Base, Bytes, ClassId, FunctionId, Inheritance, Model, Result, Storage, VariableId, Variant,
};
use cxxlift_itanium::{Abi, Entity, PrimaryBase, VTableEntry, mangle_in};

pub(super) type Lines = Vec<String>;

pub(super) struct Lister<'m> {
    pub(super) abi: &'m mut Abi,
    pub(super) model: &'m Model,
}

impl Lister<'_> {
    pub(super) fn layout(&mut self, class: ClassId) -> Result<Lines> {
        let layout = self.abi.layout(self.model, class)?;
        let mut lines = vec![
            format!("dsize {}", layout.dsize()),
            format!("nvsize {}", layout.nvsize()),
            format!("nvalign {}", layout.nvalign().get()),
        ];
        if let Some(primary) = layout.primary_base() {
            let name = self.type_info(primary.class())?;
            lines.push(match primary {
                PrimaryBase::NonVirtual(_) => format!("primary base {name}"),
                PrimaryBase::Virtual(_) => format!("virtual primary base {name}"),
            });
        }
        for &(base, _) in layout.virtual_bases() {
            let position = self.abi.vbase_offset_offset(self.model, class, base)?;
            let name = self.type_info(base)?;
            lines.push(format!("virtual base {name} from {position}"));
        }
        Ok(lines)
    }

    /// A class's virtual table group, its VTT and its construction virtual tables.
    pub(super) fn tables(&mut self, class: ClassId) -> Result<Vec<Lines>> {
        let layout = self.abi.layout(self.model, class)?;
        let mut tables = Vec::new();
        if layout.is_dynamic() {
            tables.push(self.group(&Entity::VTable(class))?);
        }
        if !layout.virtual_bases().is_empty() {
            tables.push(self.vtt(class)?);
        }
        for entity in self.abi.construction_vtables(self.model, class)? {
            tables.push(self.group(&entity)?);
        }
        Ok(tables)
    }

    fn group(&mut self, entity: &Entity) -> Result<Lines> {
        let model = self.model;
        let group = self.abi.vtable_group(model, entity)?;
        let mut lines = vec![clang_name(model, entity)?];
        for &entry in group.entries() {
            lines.push(match entry {
                VTableEntry::VCallOffset(offset) => format!("vcall offset {offset}"),
                VTableEntry::VBaseOffset(offset) => format!("vbase offset {offset}"),
                VTableEntry::OffsetToTop(offset) => format!("offset to top {offset}"),
                VTableEntry::TypeInfo(class) => self.type_info(class)?,
                VTableEntry::Function(id, variant) => {
                    clang_name(model, &Entity::Function(id, variant))?
                }
                VTableEntry::Thunk(thunk) => clang_name(model, &Entity::Thunk(Box::new(thunk)))?,
                VTableEntry::Pure(..) => "pure".to_owned(),
                VTableEntry::Deleted(..) => "deleted".to_owned(),
                VTableEntry::Unused(..) => "unused".to_owned(),
                other => format!("{other:?}"),
            });
        }
        for table in group.tables() {
            let (offset, index) = (table.offset(), self.index(table.address_point()));
            lines.push(format!("offset {offset} points to entry {index}"));
        }
        Ok(lines)
    }

    fn vtt(&mut self, class: ClassId) -> Result<Lines> {
        let model = self.model;
        let layout = self.abi.layout(model, class)?;
        let mut lines = vec![clang_name(model, &Entity::Vtt(class))?];
        for (group, address_point) in self.abi.vtt(model, class)?.iter() {
            let (symbol, index) = (clang_name(model, group)?, self.index(*address_point));
            lines.push(format!("{symbol} entry {index}"));
        }
        for pointer in self.abi.vtable_pointers(model, class)?.iter() {
            let base = (pointer.virtual_base()).and_then(|base| layout.virtual_base_offset(base));
            let offset = base.unwrap_or_default() + pointer.offset();
            let index = pointer.vtt_index();
            lines.extend(index.map(|index| format!("offset {offset} reads entry {index}")));
        }
        let direct = model.definition(class)?.bases().iter().copied();
        let shared = layout.virtual_bases().iter();
        let shared = shared.map(|&(base, _)| Base::new(base, Inheritance::Virtual));
        for base in direct.filter(|base| !base.is_virtual()).chain(shared) {
            let index = self.abi.sub_vtt_index(model, class, base)?;
            lines.extend(index.map(|index| format!("sub-VTT at entry {index}")));
        }
        Ok(lines)
    }

    /// A virtual function's slot, and then its thunks.
    pub(super) fn entry_points(&mut self, function: FunctionId, variant: Variant) -> Result<Lines> {
        let slot = self.abi.slot_offset(self.model, function, variant)?;
        let slot = self.index(Bytes::new(slot.get().unsigned_abs()));
        let mut lines = vec![format!("slot {slot}")];
        for thunk in self.abi.thunks(self.model, function, variant)? {
            lines.push(clang_name(self.model, &Entity::Thunk(Box::new(thunk)))?);
        }
        Ok(lines)
    }

    /// The symbols of a variable's guard and thread-local functions.
    pub(super) fn companions(&self, id: VariableId) -> Result<Lines> {
        let mut entities = vec![Entity::Guard(id)];
        if self.model[id].storage() != Storage::Static {
            entities.extend([Entity::ThreadWrapper(id), Entity::ThreadInitialiser(id)]);
        }
        let symbols = entities.iter().map(|entity| clang_name(self.model, entity));
        symbols.collect()
    }

    fn type_info(&self, class: ClassId) -> Result<String> {
        clang_name(self.model, &Entity::TypeInfo(class.ty()))
    }

    fn index(&self, position: Bytes) -> u64 {
        position.get() / self.abi.vtable_entry_size(self.model).get()
    }
}

/// The name that Clang's listings have for an entity.
pub(super) fn clang_name(model: &Model, entity: &Entity) -> Result<String> {
    mangle_in(model, entity, cxxlift_abi::Dialect::Clang)
}
