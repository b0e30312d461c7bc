//! Declarations: what they are, how they relate, and which of them a translation unit must define.

mod class;
mod entity;
mod raw;
mod value;

pub use class::{
    BaseFacts, Capture, ClassFacts, FieldFacts, FieldShape, Layout, MemberAccess, SpecialMembers,
    VTableOwner,
};
pub use entity::{DeallocatorFacts, Duration, FunctionFacts, Role, VariableFacts};
pub use raw::ffi::{Linkage, Settings, SymbolFacts, Visibility};
pub use value::{AddressBase, StaticObject, Value};

use crate::handle::{self, Decl, Location, QualType, Unit};
use raw::ffi::{self, RawDeclKind};

/// The version of the Clang that is linked in, such as `22.1.8`.
pub fn clang_version() -> &'static str {
    ffi::clang_version()
}

/// What a declaration declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeclKind {
    /// A function or member function.
    Function,
    /// A variable, a parameter or a static data member.
    Variable,
    /// One name of a structured binding.
    Binding,
    /// A non-static data member.
    Field,
    /// A member of an anonymous struct or union, as seen from outside it.
    IndirectField,
    /// A class, struct or union.
    Class,
    /// An enumeration.
    Enum,
    /// An enumerator.
    Enumerator,
    /// An object that the compiler makes to hold a template argument or a source location.
    ConstantObject,
    /// A `typedef` or an alias.
    Alias,
    /// A namespace.
    Namespace,
    /// Assembly outside any function.
    Assembly,
    /// An `import` or an `export`.
    Module,
    /// Anything else.
    Other,
}

impl<'a> Unit<'a> {
    /// The options that bear on the unit's code.
    pub fn settings(self) -> Settings<'a> {
        ffi::settings(self.0)
    }

    /// What must be compiled even if nothing refers to it, and every used variable that is
    /// initialised by running code. Each occurs once, and variables in the order of initialisation.
    pub fn required_definitions(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::required_definitions(self.0))
    }

    /// The main file's functions that are not inline, and that are needed only if the unit uses them.
    pub fn private_functions(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::private_functions(self.0))
    }

    /// Every function and variable that the unit defines outside functions.
    pub fn all_definitions(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::all_definitions(self.0))
    }

    /// Every complete class that is no closure or anonymous member, and every alias of one, in the
    /// order of the source. A template's instances take the template's place.
    pub fn class_declarations(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::class_declarations(self.0))
    }
}

impl<'a> Decl<'a> {
    /// Wraps what an accessor returned for a declaration.
    pub(crate) fn from_pointer(pointer: *const ffi::Decl) -> Option<Self> {
        // SAFETY: the accessors return null or a declaration of the unit that they were asked about.
        unsafe { pointer.as_ref() }.map(Decl)
    }

    /// Wraps what an accessor returned for a list of declarations.
    pub(crate) fn list(addresses: &[usize]) -> Vec<Self> {
        // SAFETY: the accessors list live declarations.
        unsafe { handle::slice(addresses) }.to_vec()
    }

    /// What is declared.
    pub fn kind(self) -> DeclKind {
        match ffi::decl_kind(self.0) {
            RawDeclKind::Function => DeclKind::Function,
            RawDeclKind::Variable => DeclKind::Variable,
            RawDeclKind::Binding => DeclKind::Binding,
            RawDeclKind::Field => DeclKind::Field,
            RawDeclKind::IndirectField => DeclKind::IndirectField,
            RawDeclKind::Class => DeclKind::Class,
            RawDeclKind::Enum => DeclKind::Enum,
            RawDeclKind::Enumerator => DeclKind::Enumerator,
            RawDeclKind::ConstantObject => DeclKind::ConstantObject,
            RawDeclKind::Alias => DeclKind::Alias,
            RawDeclKind::Namespace => DeclKind::Namespace,
            RawDeclKind::Assembly => DeclKind::Assembly,
            RawDeclKind::Module => DeclKind::Module,
            _ => DeclKind::Other,
        }
    }

    /// Clang's name for the kind, for messages.
    pub fn kind_name(self) -> &'a str {
        ffi::decl_kind_name(self.0)
    }

    /// The one declaration that stands for all of the entity's.
    pub fn canonical(self) -> Self {
        Self(ffi::canonical_decl(self.0))
    }

    /// The declaration that says most about the entity: its definition, the one that makes it an
    /// alias, or else the last.
    pub fn fullest(self) -> Self {
        self.definition().unwrap_or_else(|| self.last())
    }

    /// The declaration that makes the entity an alias, or else the last, even if that is no definition.
    pub fn last(self) -> Self {
        Self(ffi::fullest_declaration(self.0))
    }

    /// The definition of a function, variable or class, if the unit has it.
    pub fn definition(self) -> Option<Self> {
        Self::from_pointer(ffi::decl_definition(self.0))
    }

    /// The name, if it is an identifier. Otherwise it is empty.
    pub fn identifier(self) -> &'a str {
        ffi::decl_identifier(self.0)
    }

    /// The ways to write the name with its scopes and template arguments.
    pub fn qualified_names(self, unit: Unit<'a>) -> Vec<String> {
        ffi::qualified_names(unit.0, self.0)
    }

    /// The class that one of [`Unit::class_declarations`] names.
    pub fn named_class(self) -> Option<Self> {
        Self::from_pointer(ffi::named_class(self.0))
    }

    /// Whether it is in the file that was named for compiling, and not in a header.
    pub fn is_in_main_file(self, unit: Unit<'a>) -> bool {
        ffi::is_in_main_file(unit.0, self.0)
    }

    /// Where the name is written.
    pub fn location(self) -> Location<'a> {
        Location::from_raw(ffi::decl_location(self.0))
    }

    /// The type of a function, variable, member or other value.
    pub fn ty(self) -> Option<QualType<'a>> {
        QualType::from_word(ffi::value_type(self.0))
    }

    /// The type that a class, enumeration or alias declares, or a parameter's before it decays.
    pub fn declared_type(self, unit: Unit<'a>) -> Option<QualType<'a>> {
        QualType::from_word(ffi::declared_type(unit.0, self.0))
    }

    /// The underlying type of an enumeration.
    pub fn underlying_type(self) -> Option<QualType<'a>> {
        QualType::from_word(ffi::underlying_type(self.0))
    }

    /// The namespace, class or function that the entity belongs to.
    pub fn parent(self) -> Option<Self> {
        Self::from_pointer(ffi::decl_parent(self.0))
    }

    /// The parameters of this declaration of a function.
    pub fn parameters(self) -> &'a [Self] {
        // SAFETY: the list holds `ParmVarDecl` pointers, whose `Decl` is at their start.
        unsafe { handle::slice(ffi::decl_parameters(self.0)) }
    }

    /// The anonymous members that lead to an indirect field, and then the field.
    pub fn chain(self) -> &'a [Self] {
        // SAFETY: the list holds `NamedDecl` pointers, whose `Decl` is at their start.
        unsafe { handle::slice(ffi::field_chain(self.0)) }
    }

    /// The functions that a virtual function overrides directly.
    pub fn overridden(self) -> Vec<Self> {
        Self::list(ffi::overridden_functions(self.0))
    }

    /// How a function, variable or type is to appear to the linker.
    pub fn symbol(self, unit: Unit<'a>) -> SymbolFacts<'a> {
        ffi::symbol_facts(unit.0, self.fullest().0)
    }
}

fn given(bytes: u64) -> Option<u64> {
    (bytes != 0).then_some(bytes)
}
