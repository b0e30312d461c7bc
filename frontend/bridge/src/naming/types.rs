//! Types.

use super::raw::ffi::{self, RawTypeKind, TypeQualifiers, View};
use crate::handle::{Decl, QualType, Unit};

/// The structure of a canonical type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TypeKind<'a> {
    /// A fundamental type, as Clang spells it: `unsigned long`.
    Builtin(&'a str),
    /// `_BitInt`, and its width.
    SignedBitInt(u32),
    /// `unsigned _BitInt`, and its width.
    UnsignedBitInt(u32),
    /// A qualified type. An array is never one: its elements are.
    Qualified(TypeQualifiers, QualType<'a>),
    /// `_Complex T`.
    Complex(QualType<'a>),
    /// A GNU vector, and the number of its lanes.
    Vector(QualType<'a>, u32),
    /// `T*`.
    Pointer(QualType<'a>),
    /// `T&`.
    LValueReference(QualType<'a>),
    /// `T&&`.
    RValueReference(QualType<'a>),
    /// An array, and its length if that is a constant.
    Array(QualType<'a>, Option<u64>),
    /// A function with the target's usual calling convention, or Microsoft's.
    Function(Prototype<'a>),
    /// A pointer to a member: the class, and the member's type.
    MemberPointer(QualType<'a>, QualType<'a>),
    /// A class, struct or union.
    Class(Decl<'a>),
    /// An enumeration.
    Enum(Decl<'a>),
    /// `_Atomic(T)`.
    Atomic(QualType<'a>),
    /// Any other type.
    Other,
}

/// The parts of a function type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prototype<'a> {
    /// The return type.
    pub result: QualType<'a>,
    /// The parameter types, as adjusted.
    pub parameters: Vec<QualType<'a>>,
    /// The parameters end in `...`.
    pub is_variadic: bool,
    /// It is C's `T()`, which says nothing of the parameters.
    pub is_unprototyped: bool,
    /// The type includes `noexcept`, as it can from C++17.
    pub is_noexcept: bool,
    /// It has the attribute `ms_abi`.
    pub is_microsoft: bool,
    /// The qualifiers of `*this`.
    pub qualifiers: TypeQualifiers,
    /// It has the ref-qualifier `&`.
    pub is_for_lvalues: bool,
    /// It has the ref-qualifier `&&`.
    pub is_for_rvalues: bool,
}

impl<'a> QualType<'a> {
    /// The structure of the canonical type.
    pub fn kind(self, unit: Unit<'a>) -> TypeKind<'a> {
        self.canonical().kind_as_written(unit)
    }

    /// The same for a type that [`Self::in_name`] gave, whose parts may not be canonical.
    pub fn kind_as_written(self, unit: Unit<'a>) -> TypeKind<'a> {
        read(&ffi::describe_type(unit.0, self.word())).unwrap_or(TypeKind::Other)
    }

    /// The type that a compiler mangles for this one. Clang's is canonical unless it is known and
    /// yet is written with template parameters, as `void_t<T>*` is.
    pub fn in_name(self, unit: Unit<'a>, view: View) -> Self {
        Self::from_word(ffi::type_in_name(unit.0, self.word(), view)).unwrap_or(self)
    }

    /// The alias template that the type is written as a specialisation of.
    pub fn alias_template(self) -> Option<Decl<'a>> {
        Decl::from_pointer(ffi::alias_template(self.word()))
    }

    /// Whether it is an array or a function type whose length or `noexcept` Clang has evaluated,
    /// and this compiler has not.
    pub fn has_unresolved_operand(self, unit: Unit<'a>, view: View) -> bool {
        ffi::has_unresolved_operand(unit.0, self.word(), view)
    }

    /// Whether the type is written with a template parameter, or with an `auto` yet to be deduced.
    pub fn is_dependent(self) -> bool {
        ffi::is_dependent_type(self.word())
    }

    /// The type without aliases. Two types are the same if these are equal.
    pub fn canonical(self) -> Self {
        Self::from_word(ffi::canonical_type(self.word())).unwrap_or(self)
    }

    /// The type without its top-level qualifiers.
    pub fn unqualified(self) -> Self {
        Self::from_word(ffi::unqualified_type(self.word())).unwrap_or(self)
    }

    /// Whether the type is `const`.
    pub fn is_const(self) -> bool {
        ffi::type_qualifiers(self.word()).is_const
    }

    /// Whether the type is `volatile`.
    pub fn is_volatile(self) -> bool {
        ffi::type_qualifiers(self.word()).is_volatile
    }

    /// Whether the type is `__restrict`.
    pub fn is_restrict(self) -> bool {
        ffi::type_qualifiers(self.word()).is_restrict
    }

    /// Whether the type is a reference.
    pub fn is_reference(self) -> bool {
        ffi::is_reference_type(self.word())
    }

    /// What a pointer, a reference or a pointer to a member refers to.
    pub fn pointee(self) -> Option<Self> {
        Self::from_word(ffi::pointee_type(self.word()))
    }

    /// The element type of an array, with the array's qualifiers.
    pub fn element(self, unit: Unit<'a>) -> Option<Self> {
        Self::from_word(ffi::element_type(unit.0, self.word()))
    }

    /// The class that the type is, qualified or not.
    pub fn as_class(self) -> Option<Decl<'a>> {
        Decl::from_pointer(ffi::class_of_type(self.word()))
    }

    /// Whether the type is a vector with a bit for each lane, which [`Self::kind`] does not describe.
    pub fn is_vector_of_bool(self) -> bool {
        ffi::is_vector_of_bool(self.word())
    }

    /// Whether the type is a class with a destructor that is not trivial, or an array of such.
    pub fn needs_destruction(self) -> bool {
        ffi::type_needs_destruction(self.word())
    }

    /// The type as Clang prints it, for messages.
    pub fn spelling(self, unit: Unit<'a>) -> String {
        ffi::spell_type(unit.0, self.word())
    }
}

fn read<'a>(raw: &ffi::RawType<'a>) -> Option<TypeKind<'a>> {
    let (inner, owner) = (
        QualType::from_word(raw.inner),
        QualType::from_word(raw.owner),
    );
    let decl = Decl::from_pointer(raw.decl);
    let small = u32::try_from(raw.number).ok();
    Some(match raw.kind {
        RawTypeKind::Builtin => TypeKind::Builtin(raw.name),
        RawTypeKind::SignedBitInt => TypeKind::SignedBitInt(small?),
        RawTypeKind::UnsignedBitInt => TypeKind::UnsignedBitInt(small?),
        RawTypeKind::Qualified => TypeKind::Qualified(raw.qualifiers, inner?),
        RawTypeKind::Complex => TypeKind::Complex(inner?),
        RawTypeKind::Vector => TypeKind::Vector(inner?, small?),
        RawTypeKind::Pointer => TypeKind::Pointer(inner?),
        RawTypeKind::LValueReference => TypeKind::LValueReference(inner?),
        RawTypeKind::RValueReference => TypeKind::RValueReference(inner?),
        RawTypeKind::Array => TypeKind::Array(inner?, Some(raw.number)),
        RawTypeKind::UnboundedArray => TypeKind::Array(inner?, None),
        RawTypeKind::Function => {
            let parameters = raw.parameters.iter().map(|&word| QualType::from_word(word));
            TypeKind::Function(Prototype {
                result: inner?,
                parameters: parameters.collect::<Option<_>>()?,
                is_variadic: raw.is_variadic,
                is_unprototyped: raw.is_unprototyped,
                is_noexcept: raw.is_noexcept,
                is_microsoft: raw.is_microsoft,
                qualifiers: raw.qualifiers,
                is_for_lvalues: raw.is_for_lvalues,
                is_for_rvalues: raw.is_for_rvalues,
            })
        }
        RawTypeKind::MemberPointer => TypeKind::MemberPointer(owner?, inner?),
        RawTypeKind::Class => TypeKind::Class(decl?),
        RawTypeKind::Enum => TypeKind::Enum(decl?),
        RawTypeKind::Atomic => TypeKind::Atomic(inner?),
        _ => return None,
    })
}
