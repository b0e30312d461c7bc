//! Virtual tables during construction (section 2.6): the VTT, and the virtual table pointers that
//! constructors and destructors set.
//!
//! A class's sub-VTT is its primary pointer, the sub-VTTs of its direct non-virtual bases, and its
//! secondary pointers. Its whole VTT adds the sub-VTTs of its virtual bases. Only classes with
//! virtual bases have either.

use std::sync::Arc;

use cxxlift_abi::{Align, Base, Bytes, ClassId, Inheritance, Model, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bases::{bases_first, not_a_base};
use crate::size::POINTER;
use crate::vtable::TOP;
use crate::{Abi, BasePath, Data, Entity, class_error};

/// How many entries a VTT may have.
const MAX_ENTRIES: u32 = 1 << 24;

/// A virtual table pointer that a class's constructors and destructors set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VTablePointer {
    path: BasePath,
    address_point: Bytes,
    vtt_index: Option<u32>,
}

impl VTablePointer {
    /// The virtual base that holds the pointer, if one does.
    pub fn virtual_base(&self) -> Option<ClassId> {
        self.path.virtual_base
    }

    /// Its offset in that base, or else in the class.
    pub fn offset(&self) -> Bytes {
        self.path.offset
    }

    /// Its value in a complete object, as an offset in the class's [`Entity::VTable`].
    pub fn address_point(&self) -> Bytes {
        self.address_point
    }

    /// Where its value is in the VTT, if it must be read from there when the object is a base.
    pub fn vtt_index(&self) -> Option<u32> {
        self.vtt_index
    }
}

/// An entry of a VTT: a virtual table group, and an address point in it.
pub type VttEntry = (Entity, Bytes);

/// What has been worked out about VTTs so far.
#[derive(Debug, Default)]
pub(crate) struct Vtts {
    shapes: FxHashMap<ClassId, Arc<Shape>>,
    pointers: FxHashMap<ClassId, Arc<[VTablePointer]>>,
    contents: FxHashMap<ClassId, Arc<[VttEntry]>>,
}

/// The indices in a class's VTT, which are the same whatever the most derived class.
#[derive(Debug, Default)]
struct Shape {
    sub_vtts: FxHashMap<(ClassId, Inheritance), u32>,
    /// The primary pointer and the secondary ones, with their indices.
    pointers: Vec<(BasePath, u32)>,
    sub_vtt_length: u32,
    length: u32,
}

impl Abi {
    /// The virtual table pointers that a class's constructors and destructors set. A virtual
    /// primary base has its own, since it may lie elsewhere in a more derived class.
    pub fn vtable_pointers(
        &mut self,
        model: &Model,
        class: ClassId,
    ) -> Result<Arc<[VTablePointer]>> {
        if !self.layout_ref(model, class)?.is_dynamic() {
            return Ok(Arc::default());
        }
        if let Some(known) = self.vtts.pointers.get(&class) {
            return Ok(known.clone());
        }
        let group = self.group_in(model, class, class, Bytes::ZERO)?;
        let shape = self.vtt_shape(model, class)?;
        let indices: FxHashMap<BasePath, u32> = shape.pointers.iter().copied().collect();
        let subobjects = self.subobjects(model, class)?;
        let owners = (subobjects.ids()).filter(|&id| !subobjects.is_non_virtual_primary(id));
        let pointers: Arc<[VTablePointer]> = owners
            .map(|id| VTablePointer {
                path: subobjects.path(id),
                address_point: group.address_point(subobjects[id].offset),
                vtt_index: indices.get(&subobjects.path(id)).copied(),
            })
            .collect();
        self.vtts.pointers.insert(class, pointers.clone());
        Ok(pointers)
    }

    /// Where the sub-VTT of a direct non-virtual base, or of any virtual base, starts in a class's
    /// VTT. `None` if the base has no virtual bases, and so takes no VTT.
    pub fn sub_vtt_index(
        &mut self,
        model: &Model,
        class: ClassId,
        base: Base,
    ) -> Result<Option<u32>> {
        model.check(base.class())?;
        let layout = self.layout_ref(model, class)?;
        let offset = match base.inheritance() {
            Inheritance::NonVirtual => layout.base_offset(base.class()),
            Inheritance::Virtual => layout.virtual_base_offset(base.class()),
        };
        offset.ok_or_else(|| not_a_base(model, class, base.class()))?;
        let key = (base.class(), base.inheritance());
        Ok(self.vtt_shape(model, class)?.sub_vtts.get(&key).copied())
    }

    /// The entries of a class's VTT. A class without virtual bases has none.
    pub fn vtt(&mut self, model: &Model, class: ClassId) -> Result<Arc<[VttEntry]>> {
        let whole = self.layout(model, class)?;
        if !whole.has_virtual_bases() {
            return Ok(Arc::default());
        }
        if let Some(known) = self.vtts.contents.get(&class) {
            return Ok(known.clone());
        }
        let shape = self.vtt_shape(model, class)?;
        let mut entries = vec![(Entity::VTable(class), Bytes::ZERO); shape.length as usize];
        let mut pending = vec![(class, Bytes::ZERO, 0)];
        for &(base, offset) in whole.virtual_bases() {
            let start = shape.sub_vtts.get(&(base, Inheritance::Virtual));
            pending.extend(start.map(|&start| (base, offset, start)));
        }
        while let Some((part, offset, start)) = pending.pop() {
            let entity = if part == class {
                Entity::VTable(class)
            } else {
                Entity::ConstructionVTable(class, part, offset)
            };
            let group = self.group_in(model, class, part, offset)?;
            let shape = self.vtt_shape(model, part)?;
            for &(path, index) in &shape.pointers {
                let anchor = (path.virtual_base).and_then(|base| whole.virtual_base_offset(base));
                let address_point = group.address_point(anchor.unwrap_or(offset) + path.offset);
                entries[(start + index) as usize] = (entity.clone(), address_point);
            }
            for base in model.definition(part)?.bases().iter().map(Base::class) {
                let index = shape.sub_vtts.get(&(base, Inheritance::NonVirtual));
                if let Some((index, within)) = index.zip(self.layouts[&part].base_offset(base)) {
                    pending.push((base, offset + within, start + index));
                }
            }
        }
        let entries: Arc<[VttEntry]> = entries.into();
        self.vtts.contents.insert(class, entries.clone());
        Ok(entries)
    }

    /// The construction virtual tables that a class's VTT points into, in order of first use.
    pub fn construction_vtables(&mut self, model: &Model, class: ClassId) -> Result<Vec<Entity>> {
        let vtt = self.vtt(model, class)?;
        let own = Entity::VTable(class);
        let mut seen = FxHashSet::from_iter([&own]);
        let groups = vtt.iter().map(|(group, _)| group);
        Ok(groups.filter(|group| seen.insert(group)).cloned().collect())
    }

    pub(crate) fn vtt_data(&mut self, model: &Model, class: ClassId) -> Result<Data> {
        let vtt = self.vtt(model, class)?;
        if vtt.is_empty() {
            return Err(class_error(model, class, "has no VTT"));
        }
        let mut data = Data::zeroed(Bytes::ZERO, Align::EIGHT);
        for (group, address_point) in vtt.iter() {
            data.write_address(data.size, group.clone(), address_point.offset());
            data.size += POINTER;
        }
        Ok(data)
    }

    fn vtt_shape(&mut self, model: &Model, class: ClassId) -> Result<Arc<Shape>> {
        let is_missing = |class| {
            self.layouts[&class].has_virtual_bases() && !self.vtts.shapes.contains_key(&class)
        };
        for class in bases_first(model, class, is_missing)? {
            let shape = self.shape_from_bases(model, class)?;
            self.vtts.shapes.insert(class, Arc::new(shape));
        }
        Ok(self.vtts.shapes.get(&class).cloned().unwrap_or_default())
    }

    fn shape_from_bases(&mut self, model: &Model, class: ClassId) -> Result<Shape> {
        let subobjects = self.subobjects(model, class)?;
        let add_sub_vtt = |shape: &mut Shape, base: ClassId, inheritance| {
            if let Some(inner) = self.vtts.shapes.get(&base) {
                shape.sub_vtts.insert((base, inheritance), shape.length);
                shape.length += inner.sub_vtt_length;
            }
            if shape.length > MAX_ENTRIES {
                let what = format!("has a VTT of more than {MAX_ENTRIES} entries");
                return Err(class_error(model, class, &what));
            }
            Ok(())
        };
        let add_pointer = |shape: &mut Shape, id| {
            shape.pointers.push((subobjects.path(id), shape.length));
            shape.length += 1;
        };
        let mut shape = Shape::default();
        add_pointer(&mut shape, TOP);
        for base in model.definition(class)?.bases() {
            if !base.is_virtual() {
                add_sub_vtt(&mut shape, base.class(), Inheritance::NonVirtual)?;
            }
        }
        for id in subobjects.ids().skip(1) {
            if subobjects.varies_with_complete_class(id) && !subobjects.is_non_virtual_primary(id) {
                add_pointer(&mut shape, id);
            }
        }
        shape.sub_vtt_length = shape.length;
        for &base in &subobjects[TOP].layout.graph_order {
            add_sub_vtt(&mut shape, base, Inheritance::Virtual)?;
        }
        Ok(shape)
    }
}
