//! Types and names, with the structure that mangling needs, and Clang's own mangler.

mod parts;
pub(crate) mod raw;
mod types;

pub use parts::{Part, Parts};
pub use raw::ffi::{Form, TypeQualifiers, View};
pub use types::{Prototype, TypeKind};

use crate::handle::{Decl, QualType, Unit};
use raw::ffi::{self, RawNameKind, RawScopeKind, RawVariant};

/// Clang's mangler. It numbers the types and local entities that only this unit can name, as it
/// meets them, so names agree only if they come from the same one.
#[derive(Clone, Copy)]
pub struct Mangler<'a>(pub(crate) &'a ffi::Mangler);

/// Which symbol of a constructor or destructor is meant. Other entities have only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// That for a complete object.
    Complete,
    /// That for a base subobject.
    Base,
    /// The destructor that also frees the object.
    Deleting,
}

impl Entry {
    fn raw(self) -> RawVariant {
        match self {
            Self::Complete => RawVariant::Complete,
            Self::Base => RawVariant::Base,
            Self::Deleting => RawVariant::Deleting,
        }
    }
}

/// The parts of an entity's name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Naming<'a> {
    /// What encloses it.
    pub scope: Enclosing<'a>,
    /// Its last part.
    pub last: LastName<'a>,
    /// The list of a specialisation's arguments.
    pub arguments: Option<Parts<'a>>,
    /// The type of the function template that it is a specialisation of.
    pub written_type: Option<QualType<'a>>,
    /// That type, or a closure's, has been through the instantiation of a template around it.
    pub is_instantiated: bool,
    /// The tags of its `abi_tag` attribute.
    pub tags: Vec<String>,
    /// How many entities that are otherwise named alike come before it.
    pub occurrence: u32,
    /// g++'s count of the same.
    pub ordinal: u32,
    /// Clang's number for an unnamed or closure type that no other unit can name.
    pub private_number: Option<u32>,
    /// It has internal linkage, and not by being in an unnamed namespace.
    pub is_static: bool,
    /// It is a member function with an explicit object parameter.
    pub has_explicit_object: bool,
    /// Its constraints, the attributes that take part in overloading, and the class it is a friend of.
    pub particulars: Parts<'a>,
}

/// What encloses a name.
#[derive(Clone, Copy, Debug)]
pub enum Enclosing<'a> {
    /// The global namespace. It holds everything with C linkage.
    Global,
    /// A namespace, class or function.
    Declared(Decl<'a>),
    /// A template that has not been instantiated, or a class or function within one.
    Pattern(Decl<'a>),
    /// The default argument of a function's parameter, counted back from the last.
    DefaultArgument(Decl<'a>, u32),
    /// The initialiser of a variable or field.
    Initialiser(Decl<'a>),
}

/// The last part of a name.
#[derive(Clone, Debug)]
pub enum LastName<'a> {
    /// An identifier: the entity's own, or the one that it goes by for linkage.
    Identifier(&'a str),
    /// A constructor.
    Constructor,
    /// A destructor.
    Destructor,
    /// An operator, by its tokens.
    Operator(&'static str),
    /// A conversion function.
    Conversion(QualType<'a>),
    /// A literal operator, by its suffix.
    LiteralOperator(&'a str),
    /// An unnamed namespace.
    AnonymousNamespace,
    /// An unnamed type.
    Unnamed,
    /// The variable of an anonymous union, by its first member.
    AnonymousUnion(&'a str),
    /// The object of a template argument, by its value.
    ParameterObject(Parts<'a>),
    /// A closure type: its explicit template parameters, and a function type with its parameters.
    Closure(Parts<'a>, QualType<'a>),
    /// The variable behind a structured binding.
    Bindings(Vec<String>),
}

impl<'a> Unit<'a> {
    /// A mangler that has numbered nothing yet.
    pub fn new_mangler(self) -> Mangler<'a> {
        Mangler(ffi::new_mangler(self.0))
    }
}

impl<'a> Mangler<'a> {
    /// The parts of the name of a namespace, type, template, function, variable or field.
    pub fn naming(self, decl: Decl<'a>) -> Naming<'a> {
        let raw = ffi::describe_name(self.0, decl.0);
        let last = match (raw.kind, QualType::from_word(raw.ty)) {
            (RawNameKind::Constructor, _) => LastName::Constructor,
            (RawNameKind::Destructor, _) => LastName::Destructor,
            (RawNameKind::Operator, _) => LastName::Operator(ffi::operator_spelling(decl.0)),
            (RawNameKind::Conversion, Some(ty)) => LastName::Conversion(ty),
            (RawNameKind::LiteralOperator, _) => LastName::LiteralOperator(raw.identifier),
            (RawNameKind::AnonymousNamespace, _) => LastName::AnonymousNamespace,
            (RawNameKind::Unnamed, _) => LastName::Unnamed,
            (RawNameKind::AnonymousUnion, _) => LastName::AnonymousUnion(raw.identifier),
            (RawNameKind::ParameterObject, _) => {
                LastName::ParameterObject(Parts::new(raw.last_parts))
            }
            (RawNameKind::Closure, Some(signature)) => {
                LastName::Closure(Parts::new(raw.last_parts), signature)
            }
            (RawNameKind::Bindings, _) => LastName::Bindings(raw.bindings),
            _ => LastName::Identifier(raw.identifier),
        };
        let scope = match (raw.scope_kind, Decl::from_pointer(raw.scope)) {
            (_, None) => Enclosing::Global,
            (RawScopeKind::DefaultArgument, Some(function)) => {
                Enclosing::DefaultArgument(function, raw.from_last)
            }
            (RawScopeKind::Initialiser, Some(owner)) => Enclosing::Initialiser(owner),
            (RawScopeKind::Pattern, Some(parent)) => Enclosing::Pattern(parent),
            (_, Some(parent)) => Enclosing::Declared(parent),
        };
        Naming {
            scope,
            last,
            arguments: (raw.is_specialisation).then(|| Parts::new(raw.arguments)),
            written_type: QualType::from_word(raw.written_type),
            is_instantiated: raw.is_instantiated,
            tags: raw.tags,
            occurrence: raw.occurrence,
            is_static: raw.is_static,
            has_explicit_object: raw.has_explicit_object,
            ordinal: raw.ordinal,
            private_number: raw.is_private.then_some(raw.number),
            particulars: Parts::new(raw.particulars),
        }
    }

    /// Whether the symbol of a function or variable is its identifier because it has C linkage, or
    /// because it is `main`.
    pub fn has_c_name(self, decl: Decl<'a>) -> bool {
        ffi::has_c_name(self.0, decl.0)
    }

    /// The symbol that Clang gives a function, variable or constant object, or else nothing.
    pub fn symbol(self, decl: Decl<'a>, entry: Entry) -> String {
        ffi::mangle_decl(self.0, decl.fullest().0, entry.raw())
    }

    /// The type of a member template's specialisation as its class template wrote it.
    pub fn unsubstituted_type(self, decl: Decl<'a>) -> Option<QualType<'a>> {
        QualType::from_word(ffi::unsubstituted_type(self.0, decl.0))
    }

    /// Whether one unit defines a function for the others.
    pub fn is_shared_function(self, decl: Decl<'a>) -> bool {
        ffi::is_shared_function(self.0, decl.fullest().0)
    }

    /// Clang's encoding of a type.
    pub fn type_name(self, ty: QualType<'a>) -> String {
        ffi::mangle_type(self.0, ty.word())
    }
}

impl Decl<'_> {
    /// Whether another unit can name the entity. It may be part of a template.
    pub fn is_externally_visible(self) -> bool {
        ffi::is_externally_visible(self.0)
    }

    /// Whether it is a member function with an implicit object. It may be part of a template.
    pub fn takes_this(self) -> bool {
        ffi::takes_this(self.0)
    }
}
