//! Facts about classes and their members. Alignments are in bytes.

pub use super::raw::ffi::SpecialMembers;
use super::raw::ffi::{self, RawVTableOwner};
use super::{DeclKind, given};
use crate::TypeQualifiers;
use crate::handle::{Decl, QualType, Unit};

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
    /// It is the class of a lambda.
    pub is_closure: bool,
    /// Its constructors, copy assignment operators and destructors.
    pub special_members: SpecialMembers,
    /// `packed`.
    pub is_packed: bool,
    /// `ms_struct` applies to it, by an attribute, a pragma or `-mms-bitfields`.
    pub is_ms_struct: bool,
    /// It is trivial for the purposes of calls.
    pub is_passed_in_registers: bool,
    /// `trivial_abi` applies to it.
    pub is_destroyed_by_callee: bool,
    /// The alignment that its attributes ask for.
    pub align: Option<u64>,
    /// The alignment that the last of them asks for.
    pub last_align: Option<u64>,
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
    /// That is an enumeration's, and less than its size.
    pub is_lowered_enum: bool,
    /// An alias lowers the alignment of its fundamental type, and its class is an `ms_struct`.
    pub is_lowered_in_ms_struct: bool,
    /// `packed`.
    pub is_packed: bool,
    /// It is `packed`, and in its template the alignment of its type depends on a parameter.
    pub was_dependent: bool,
    /// It has a default member initialiser.
    pub has_initialiser: bool,
    /// `no_unique_address`.
    pub no_unique_address: bool,
    /// Who may use it. A capture counts as public.
    pub access: MemberAccess,
}

/// As much of a field's type as bears on layout. All but `length` is about an element of an array.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FieldShape<'a> {
    /// The class, if it is one.
    pub class: Option<Decl<'a>>,
    /// The size, without `_Atomic`.
    pub size: u64,
    /// The alignment, without `_Atomic` or an attribute of an alias or an enumeration.
    pub align: u64,
    /// For an array, the number of elements in all its dimensions, if that is known.
    pub length: Option<Option<u64>>,
    /// `const` and `volatile`.
    pub qualifiers: TypeQualifiers,
    /// It is a reference.
    pub is_reference: bool,
    /// `_Atomic`.
    pub is_atomic: bool,
}

/// Something that a lambda captures, or names without needing it.
#[derive(Clone, Copy, Debug)]
pub enum Capture<'a> {
    /// The closure's field at this position.
    Field(usize),
    /// A variable, or `this`, that has no field: it is named in a discarded statement, or is a
    /// constant that a generic lambda passes on. A field for it would have this type.
    Unneeded(QualType<'a>),
    /// The same for a constant of which a `noexcept` lambda uses only the value.
    ConstantInNoexcept(QualType<'a>),
}

/// The layout of a class with which Sema folds `sizeof` and `offsetof`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout<'a> {
    /// The size in bytes.
    pub size: u64,
    /// The alignment.
    pub align: u64,
    /// The size without tail padding that may be reused.
    pub dsize: u64,
    /// The size without virtual bases.
    pub nvsize: u64,
    /// The alignment without virtual bases.
    pub nvalign: u64,
    /// The base with which it shares its virtual table pointer.
    pub primary_base: Option<Decl<'a>>,
    /// Whether that base is virtual.
    pub is_primary_virtual: bool,
    /// The offset of each field, in bits.
    pub field_bits: Vec<u64>,
    /// Each direct base that is not virtual, and its offset in bytes.
    pub bases: Vec<(Decl<'a>, u64)>,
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
            is_closure: raw.is_closure,
            special_members: raw.special_members,
            is_packed: raw.is_packed,
            is_ms_struct: raw.is_ms_struct,
            is_passed_in_registers: raw.is_passed_in_registers,
            is_destroyed_by_callee: raw.is_destroyed_by_callee,
            align: given(raw.align),
            last_align: given(raw.last_align),
            max_field_align: given(raw.max_field_align),
            destructor: Self::from_pointer(raw.destructor),
            deallocator: Self::from_pointer(raw.deallocator),
            bases: bases.collect(),
            fields: Self::list(&raw.fields),
            virtual_functions: Self::list(&raw.virtual_functions),
        })
    }

    /// Sema's layout of this class, if it is complete.
    pub fn layout(self, unit: Unit<'a>) -> Option<Layout<'a>> {
        let raw = ffi::class_layout(unit.0, self.class_definition()?.0);
        let virtual_bases = Self::list(&raw.virtual_bases).into_iter();
        Some(Layout {
            size: raw.size,
            align: raw.align,
            dsize: raw.dsize,
            nvsize: raw.nvsize,
            nvalign: raw.nvalign,
            primary_base: Self::from_pointer(raw.primary_base),
            is_primary_virtual: raw.is_primary_virtual,
            field_bits: raw.field_bits,
            bases: (Self::list(&raw.bases).into_iter().zip(raw.base_offsets)).collect(),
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
            is_lowered_enum: raw.is_lowered_enum,
            is_lowered_in_ms_struct: raw.is_lowered_in_ms_struct,
            is_packed: raw.is_packed,
            was_dependent: raw.was_dependent,
            has_initialiser: raw.has_initialiser,
            no_unique_address: raw.no_unique_address,
            access: access(raw.is_protected, raw.is_private),
        }
    }

    /// What this closure's lambda captures: first explicitly, then in the order in which its body
    /// names the variables, and last the packs. It is empty if there is no default capture.
    pub fn captures_as_mentioned(self, unit: Unit<'a>) -> Vec<Capture<'a>> {
        let mentions = ffi::capture_mentions(unit.0, self.0).into_iter();
        let capture = |raw: ffi::RawMention| match QualType::from_word(raw.ty) {
            None => Capture::Field(raw.field as usize),
            Some(ty) if raw.is_folded => Capture::ConstantInNoexcept(ty),
            Some(ty) => Capture::Unneeded(ty),
        };
        mentions.map(capture).collect()
    }

    fn class_definition(self) -> Option<Self> {
        self.definition()
            .filter(|decl| decl.kind() == DeclKind::Class)
    }
}

impl<'a> QualType<'a> {
    /// The shape of this type, which is that of a member of a complete class.
    pub fn shape(self, unit: Unit<'a>) -> FieldShape<'a> {
        let raw = ffi::member_shape(unit.0, self.word());
        FieldShape {
            class: Decl::from_pointer(raw.record),
            size: raw.size,
            align: raw.align,
            length: (raw.is_array).then_some((!raw.is_flexible).then_some(raw.length)),
            qualifiers: TypeQualifiers {
                is_const: raw.is_const,
                is_volatile: raw.is_volatile,
                is_restrict: false,
            },
            is_reference: raw.is_reference,
            is_atomic: raw.is_atomic,
        }
    }
}

fn access(is_protected: bool, is_private: bool) -> MemberAccess {
    match (is_protected, is_private) {
        (true, _) => MemberAccess::Protected,
        (_, true) => MemberAccess::Private,
        _ => MemberAccess::Public,
    }
}
