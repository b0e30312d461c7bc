//! Facts that only debug information needs: aliases in types, and members that take no storage.

use crate::handle::{Decl, Location, QualType, Unit};
use crate::{MemberAccess, TypeQualifiers};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    enum RawSugarKind {
        Plain,
        Alias,
        Qualified,
        Pointer,
        LValueReference,
        RValueReference,
        Array,
        UnboundedArray,
    }

    struct RawSugar {
        kind: RawSugarKind,
        inner: usize,
        alias: *const Decl,
        length: u64,
        is_const: bool,
        is_volatile: bool,
        is_restrict: bool,
    }

    struct RawDetails {
        is_protected: bool,
        is_private: bool,
        is_implicit: bool,
        is_inline_namespace: bool,
        is_scoped_enum: bool,
        is_instantiated_elsewhere: bool,
        result_type: usize,
        used_namespace: *const Decl,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("debug_facts.h");

        type Unit = crate::session::ffi::Unit;

        fn outermost_sugar(unit: &Unit, ty: usize) -> RawSugar;
        fn decl_details(decl: &Decl) -> RawDetails;
        fn described_members(decl: &Decl) -> Vec<usize>;
        fn template_parameter_names(decl: &Decl) -> Vec<String>;
        fn capture_names(decl: &Decl) -> Vec<String>;
        fn is_library_instance(unit: &Unit, decl: &Decl) -> bool;
        fn complete_in_silence(unit: &Unit, decl: &Decl) -> bool;
        fn definition_location(unit: &Unit, decl: &Decl) -> u32;
        fn is_initialised_with_its_class(decl: &Decl) -> bool;
        fn user_declarations(unit: &Unit) -> Vec<usize>;
    }
}

/// The outermost part of a type as it is written.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Sugar<'a> {
    /// Anything that is not looked into for aliases.
    Plain,
    /// The name of a `typedef` or an alias, and what it stands for.
    Alias(Decl<'a>, QualType<'a>),
    /// A qualified type.
    Qualified(TypeQualifiers, QualType<'a>),
    /// `T*`.
    Pointer(QualType<'a>),
    /// `T&`.
    LValueReference(QualType<'a>),
    /// `T&&`.
    RValueReference(QualType<'a>),
    /// An array, and its length if that is a constant.
    Array(QualType<'a>, Option<u64>),
}

/// What a declaration says that has no bearing on code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Details<'a> {
    /// Who may use a member.
    pub access: MemberAccess,
    /// The compiler declared it.
    pub is_implicit: bool,
    /// It is an inline namespace.
    pub is_inline_namespace: bool,
    /// It is an `enum class`.
    pub is_scoped_enum: bool,
    /// It is a class named by `extern template`.
    pub is_instantiated_elsewhere: bool,
    /// The return type of a function, as it is written.
    pub result_type: Option<QualType<'a>>,
    /// What a `using namespace` names.
    pub used_namespace: Option<Decl<'a>>,
}

impl<'a> QualType<'a> {
    /// The outermost part of the type as it is written.
    pub fn sugar(self, unit: Unit<'a>) -> Sugar<'a> {
        use ffi::RawSugarKind as Raw;
        let raw = ffi::outermost_sugar(unit.0, self.word());
        let Some(inner) = Self::from_word(raw.inner) else {
            return Sugar::Plain;
        };
        let qualifiers = TypeQualifiers {
            is_const: raw.is_const,
            is_volatile: raw.is_volatile,
            is_restrict: raw.is_restrict,
        };
        match (raw.kind, Decl::from_pointer(raw.alias)) {
            (Raw::Alias, Some(alias)) => Sugar::Alias(alias, inner),
            (Raw::Qualified, _) => Sugar::Qualified(qualifiers, inner),
            (Raw::Pointer, _) => Sugar::Pointer(inner),
            (Raw::LValueReference, _) => Sugar::LValueReference(inner),
            (Raw::RValueReference, _) => Sugar::RValueReference(inner),
            (Raw::Array, _) => Sugar::Array(inner, Some(raw.length)),
            (Raw::UnboundedArray, _) => Sugar::Array(inner, None),
            _ => Sugar::Plain,
        }
    }
}

impl<'a> Decl<'a> {
    /// What the declaration says that has no bearing on code.
    pub fn details(self) -> Details<'a> {
        let raw = ffi::decl_details(self.0);
        Details {
            access: match (raw.is_private, raw.is_protected) {
                (true, _) => MemberAccess::Private,
                (_, true) => MemberAccess::Protected,
                _ => MemberAccess::Public,
            },
            is_implicit: raw.is_implicit,
            is_inline_namespace: raw.is_inline_namespace,
            is_scoped_enum: raw.is_scoped_enum,
            is_instantiated_elsewhere: raw.is_instantiated_elsewhere,
            result_type: QualType::from_word(raw.result_type),
            used_namespace: Self::from_pointer(raw.used_namespace),
        }
    }

    /// The enumerators of an enumeration, or the names of a structured binding. For a class, its
    /// static data members, member types and callable functions, without templates.
    pub fn members(self) -> Vec<Self> {
        Self::list(&ffi::described_members(self.0))
    }

    /// The names of the parameters of the template that a class or function specialises.
    pub fn template_parameter_names(self) -> Vec<String> {
        ffi::template_parameter_names(self.0)
    }

    /// What each field of a closure type captures. The list is empty for any other class.
    pub fn capture_names(self) -> Vec<String> {
        ffi::capture_names(self.0)
    }

    /// Where this is defined, or else nowhere. An instance of a system header's template counts as
    /// defined where the template is.
    pub fn definition_location(self, unit: Unit<'a>) -> Location<'a> {
        Location::from_raw(ffi::definition_location(unit.0, self.0))
    }

    /// Whether this is a static data member that has its value as soon as its class is instantiated.
    pub fn is_initialised_with_its_class(self) -> bool {
        ffi::is_initialised_with_its_class(self.0)
    }

    /// Whether this is a class that a system header's template makes from nothing of the user's. The
    /// header cache may have instantiated such a class, or its constants, although the unit has not.
    pub fn is_library_instance(self, unit: Unit<'a>) -> bool {
        ffi::is_library_instance(unit.0, self.0)
    }

    /// Instantiates such a class if it and the classes among its arguments can be, and says nothing.
    pub fn complete_library_instance(self, unit: Unit<'a>) -> bool {
        self.is_library_instance(unit) && ffi::complete_in_silence(unit.0, self.0)
    }
}

impl<'a> Unit<'a> {
    /// The variables, enumerations, aliases and `using namespace` directives that are declared in
    /// namespaces and outside system headers, and the static data members there that the source
    /// names.
    pub fn user_declarations(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::user_declarations(self.0))
    }
}
