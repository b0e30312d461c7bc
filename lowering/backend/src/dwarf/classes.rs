//! Describes classes with their bases and members (DWARF 5, section 5.7).
//!
//! Referring to a class only makes its entry. Members are added from a queue, so a long chain of
//! classes that point to one another takes no stack.

use cxxlift_abi::{
    Base, ClassDefinition, ClassId, ClassKey, ClassNotes, Field, FieldNotes, Passing, TypeId,
    VTableFormat,
};
use cxxlift_itanium::ClassLayout;
use gimli::write::{AttributeValue, Expression};

use super::types::Written;
use super::{Describer, Entry};

impl Describer<'_> {
    pub(super) fn class(&mut self, id: ClassId) -> Option<Entry> {
        let (class, ty) = (&self.model[id], id.ty());
        let tag = match class.key() {
            ClassKey::Struct => gimli::DW_TAG_structure_type,
            ClassKey::Class => gimli::DW_TAG_class_type,
            ClassKey::Union => gimli::DW_TAG_union_type,
        };
        self.named(ty.into(), class.name(), tag, |this, entry| {
            this.hollow.push_back((id, entry))
        })
    }

    /// Describes all classes that the model defines, even if no variable has their type. Such a class
    /// may be the dynamic type of an object, or the node that a pretty-printer looks up by name.
    pub(super) fn classes(&mut self) {
        for &id in self.model.defined_classes() {
            self.ty(id.ty().into());
        }
        for &ty in self.model.noted_types() {
            self.ty(ty.into());
        }
        self.fill_classes();
    }

    /// Adds the members of the classes that have been referred to.
    pub(super) fn fill_classes(&mut self) {
        while let Some((id, entry)) = self.hollow.pop_front() {
            match (self.model.definition(id), self.abi.layout(self.model, id)) {
                (Ok(definition), Ok(layout)) => self.members(id, entry, definition, &layout),
                _ => self.set_flag(entry, gimli::DW_AT_declaration),
            }
        }
    }

    fn members(
        &mut self,
        id: ClassId,
        entry: Entry,
        definition: &ClassDefinition,
        layout: &ClassLayout,
    ) {
        let (model, blank) = (self.model, ClassNotes::new());
        let notes = model.class_notes(id).unwrap_or(&blank);
        self.set_number(entry, gimli::DW_AT_byte_size, layout.size().get());
        self.set_declared_at(entry, model[id].location());
        let convention = match model.passing(id) {
            Passing::Indirect => gimli::DW_CC_pass_by_reference,
            _ => gimli::DW_CC_pass_by_value,
        };
        if !self.is_c() {
            let convention = AttributeValue::CallingConvention(convention);
            self.set(entry, gimli::DW_AT_calling_convention, convention);
        }
        if let Some(align) = definition.align() {
            self.set_number(entry, gimli::DW_AT_alignment, align.get());
        }
        self.template_parameters(entry, model[id].name(), notes.template_parameters());

        for &base in definition.bases() {
            self.base_class(id, entry, base, layout);
        }
        if layout.is_dynamic() {
            self.vtable_pointer(id, entry);
        }
        for (index, field) in definition.used_fields().iter().enumerate() {
            if !field.is_padding() {
                let position = layout.field_offset(index).unwrap_or_default();
                self.field(entry, field, position, notes.fields().get(index));
            }
        }
        for &variable in notes.variables() {
            self.static_member(variable);
        }
        let virtuals = definition
            .virtual_functions()
            .iter()
            .map(|it| it.function());
        for function in notes.functions().iter().copied().chain(virtuals) {
            self.method(function);
        }
        for &ty in notes.types() {
            self.ty(ty.into());
        }
    }

    fn base_class(&mut self, class: ClassId, parent: Entry, base: Base, layout: &ClassLayout) {
        let entry = self.add(parent, gimli::DW_TAG_inheritance);
        self.set_type(entry, base.class().ty());
        self.set_access(entry, base.access());
        if !base.is_virtual() {
            let offset = layout.base_offset(base.class()).unwrap_or_default();
            return self.set_number(entry, gimli::DW_AT_data_member_location, offset.get());
        }
        let virtuality = AttributeValue::Virtuality(gimli::DW_VIRTUALITY_virtual);
        self.set(entry, gimli::DW_AT_virtuality, virtuality);
        let Ok(slot) = self
            .abi
            .vbase_offset_offset(self.model, class, base.class())
        else {
            return;
        };
        // The base is at `object + *(*object + slot)`, written in the very form that gdb expects.
        let mut address = Expression::new();
        address.op(gimli::DW_OP_dup);
        address.op_deref();
        address.op_constu(slot.get().unsigned_abs());
        address.op(gimli::DW_OP_minus);
        if self.model.target().vtable_format() == VTableFormat::Relative {
            address.op_deref_size(4);
            for shift in [gimli::DW_OP_shl, gimli::DW_OP_shra] {
                address.op_constu(32);
                address.op(shift);
            }
        } else {
            address.op_deref();
        }
        address.op(gimli::DW_OP_plus);
        self.set(
            entry,
            gimli::DW_AT_data_member_location,
            AttributeValue::Exprloc(address),
        );
    }

    /// Says which class holds the pointer to the virtual table, and adds the pointer as a member if
    /// that is `class` itself.
    fn vtable_pointer(&mut self, class: ClassId, parent: Entry) {
        let mut holder = class;
        while let Ok(layout) = self.abi.layout(self.model, holder)
            && let Some(primary) = layout.primary_base()
            && layout.base_offset(primary.class()).is_some()
        {
            holder = primary.class();
        }
        let holder_entry = self.ty(holder.ty().into());
        self.refer(parent, gimli::DW_AT_containing_type, holder_entry);
        if holder != class {
            return;
        }
        let (entry, ty) = (
            self.add(parent, gimli::DW_TAG_member),
            self.vtable_pointer_type(),
        );
        let name = self.model[class].name().identifier().unwrap_or_default();
        self.set_text(entry, gimli::DW_AT_name, &format!("_vptr.{name}"));
        self.refer(entry, gimli::DW_AT_type, ty);
        self.set_number(entry, gimli::DW_AT_data_member_location, 0u64);
        self.set_flag(entry, gimli::DW_AT_artificial);
    }

    /// The type of a pointer to a virtual table: `int (**)(...)`, with the name by which gdb knows a
    /// slot.
    fn vtable_pointer_type(&mut self) -> Entry {
        if let Some(entry) = self.vtable_pointer {
            return entry;
        }
        let result = self.ty(TypeId::INT.into());
        let function = self.modifier(gimli::DW_TAG_subroutine_type, result);
        self.add(function, gimli::DW_TAG_unspecified_parameters);
        let slot = self.modifier(gimli::DW_TAG_pointer_type, Some(function));
        self.set_text(slot, gimli::DW_AT_name, "__vtbl_ptr_type");
        let entry = self.modifier(gimli::DW_TAG_pointer_type, Some(slot));
        *self.vtable_pointer.insert(entry)
    }

    fn field(
        &mut self,
        parent: Entry,
        field: &Field,
        position: cxxlift_abi::Bits,
        notes: Option<&FieldNotes>,
    ) {
        let entry = self.add(parent, gimli::DW_TAG_member);
        let name = notes.and_then(FieldNotes::name).unwrap_or(field.name());
        self.set_text(entry, gimli::DW_AT_name, name);
        self.set_type(entry, Written::new(field.ty(), notes.map(FieldNotes::ty)));
        self.set_declared_at(entry, notes.and_then(FieldNotes::location));
        self.set_access(entry, field.access());
        let Some(width) = field.width() else {
            return self.set_number(
                entry,
                gimli::DW_AT_data_member_location,
                position.floor().get(),
            );
        };
        // Bits beyond the width of the type are padding.
        let most = self.size_of(field.ty()).map_or(u64::MAX, |size| 8 * size);
        self.set_number(entry, gimli::DW_AT_bit_size, width.get().min(most));
        self.set_number(entry, gimli::DW_AT_data_bit_offset, position.get());
    }
}
