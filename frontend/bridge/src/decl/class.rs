//! Facts about classes and their members. Alignments are in bytes.

use super::raw::ffi::{self, RawVTableOwner};
use super::{DeclKind, given};
use crate::handle::{Decl, Unit};

/// Who may use a base or a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberAccess {
    /// `public`.
    Public,
    /// `protected`.
    Protected,
    /// `private`.
    Private,
}

/// Facts about a complete class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassFacts<'a> {
    /// It is a union.
    pub is_union: bool,
    /// It is empty, as `std::is_empty` has it.
    pub is_empty: bool,
    /// Nothing can derive from it.
    pub is_final: bool,
    /// It has a virtual function or a virtual base.
    pub is_dynamic: bool,
    /// It is a POD by the rules of C++03.
    pub is_pod: bool,
    /// `packed`.
    pub is_packed: bool,
    /// It is trivial for the purposes of calls.
    pub is_passed_in_registers: bool,
    /// `trivial_abi` applies to it.
    pub is_destroyed_by_callee: bool,
    /// The alignment that its attributes ask for.
    pub align: Option<u64>,
    /// The limit from `#pragma pack` or `-fpack-struct`.
    pub max_field_align: Option<u64>,
    /// Its destructor, unless that is trivial or deleted, or implicit and never used.
    pub destructor: Option<Decl<'a>>,
    /// The `operator delete` of a virtual destructor that is defined here.
    pub deallocator: Option<Decl<'a>>,
    /// Its direct bases.
    pub bases: Vec<BaseFacts<'a>>,
    /// Its non-static data members.
    pub fields: Vec<Decl<'a>>,
    /// The virtual functions that it declares and that exist at run time, the implicit ones last.
    pub virtual_functions: Vec<Decl<'a>>,
}

/// A direct base.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BaseFacts<'a> {
    /// The base class.
    pub class: Decl<'a>,
    /// It is virtual.
    pub is_virtual: bool,
    /// Who may convert to it.
    pub access: MemberAccess,
}

/// Facts about a non-static data member.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldFacts {
    /// Its position among the fields of its class.
    pub index: u32,
    /// The width of a bit-field.
    pub width: Option<u64>,
    /// The alignment that its attributes ask for.
    pub align: Option<u64>,
    /// The alignment that an attribute on an alias or an enumeration gives its type.
    pub type_align: Option<u64>,
    /// `packed`.
    pub is_packed: bool,
    /// `no_unique_address`.
    pub no_unique_address: bool,
    /// Who may use it.
    pub access: MemberAccess,
}

/// Clang's layout of a class, with which Sema has folded `sizeof` and `offsetof`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout<'a> {
    /// The size in bytes.
    pub size: u64,
    /// The alignment.
    pub align: u64,
    /// The offset of each field, in bits.
    pub field_bits: Vec<u64>,
    /// The offset of each direct base that is not virtual, in bytes.
    pub bases: Vec<u64>,
    /// Each virtual base, direct or not, and its offset in bytes.
    pub virtual_bases: Vec<(Decl<'a>, u64)>,
}

/// Which translation unit defines a class's virtual table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VTableOwner {
    /// Each that needs it.
    EachUser,
    /// This one: it defines the key function, or instantiates the class explicitly.
    ThisUnit,
    /// Another.
    AnotherUnit,
}

impl<'a> Decl<'a> {
    /// Whether this class is declared with `union`.
    pub fn is_union(self) -> bool {
        ffi::is_union(self.0)
    }

    /// Whether this class is declared with `struct`.
    pub fn is_struct(self) -> bool {
        ffi::is_struct(self.0)
    }

    /// Facts about this class, if it is complete.
    pub fn class(self, unit: Unit<'a>) -> Option<ClassFacts<'a>> {
        let raw = ffi::class_facts(unit.0, self.class_definition()?.0);
        let bases = raw.bases.iter().filter_map(|base| {
            Some(BaseFacts {
                class: Self::from_pointer(base.record)?,
                is_virtual: base.is_virtual,
                access: access(base.is_protected, base.is_private),
            })
        });
        Some(ClassFacts {
            is_union: raw.is_union,
            is_empty: raw.is_empty,
            is_final: raw.is_final,
            is_dynamic: raw.is_dynamic,
            is_pod: raw.is_pod,
            is_packed: raw.is_packed,
            is_passed_in_registers: raw.is_passed_in_registers,
            is_destroyed_by_callee: raw.is_destroyed_by_callee,
            align: given(raw.align),
            max_field_align: given(raw.max_field_align),
            destructor: Self::from_pointer(raw.destructor),
            deallocator: Self::from_pointer(raw.deallocator),
            bases: bases.collect(),
            fields: Self::list(&raw.fields),
            virtual_functions: Self::list(&raw.virtual_functions),
        })
    }

    /// Clang's layout of this class, if it is complete.
    pub fn layout(self, unit: Unit<'a>) -> Option<Layout<'a>> {
        let raw = ffi::class_layout(unit.0, self.class_definition()?.0);
        let virtual_bases = Self::list(&raw.virtual_bases).into_iter();
        Some(Layout {
            size: raw.size,
            align: raw.align,
            field_bits: raw.field_bits,
            bases: raw.bases,
            virtual_bases: virtual_bases.zip(raw.virtual_base_offsets).collect(),
        })
    }

    /// Which translation unit defines this class's virtual table.
    pub fn vtable_owner(self, unit: Unit<'a>) -> VTableOwner {
        match ffi::vtable_owner(unit.0, self.0) {
            RawVTableOwner::ThisUnit => VTableOwner::ThisUnit,
            RawVTableOwner::AnotherUnit => VTableOwner::AnotherUnit,
            _ => VTableOwner::EachUser,
        }
    }

    /// Facts about this field. For anything else none holds.
    pub fn field(self, unit: Unit<'a>) -> FieldFacts {
        let raw = ffi::field_facts(unit.0, self.0);
        FieldFacts {
            index: raw.index,
            width: raw.is_bit_field.then_some(raw.width),
            align: given(raw.align),
            type_align: given(raw.type_align),
            is_packed: raw.is_packed,
            no_unique_address: raw.no_unique_address,
            access: access(raw.is_protected, raw.is_private),
        }
    }

    fn class_definition(self) -> Option<Self> {
        self.definition()
            .filter(|decl| decl.kind() == DeclKind::Class)
    }
}

fn access(is_protected: bool, is_private: bool) -> MemberAccess {
    match (is_protected, is_private) {
        (true, _) => MemberAccess::Protected,
        (_, true) => MemberAccess::Private,
        _ => MemberAccess::Public,
    }
}
