//! Types and names, with the structure that mangling needs, and Clang's own mangler.

mod argument;
pub(crate) mod raw;
mod types;

pub use argument::{Argument, Parameter, Template};
pub use raw::ffi::TypeQualifiers;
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
    /// The arguments of a specialisation.
    pub arguments: Option<Vec<Argument<'a>>>,
    /// The type of the function template that it is a specialisation of.
    pub written_type: Option<QualType<'a>>,
    /// The tags of its `abi_tag` attribute.
    pub tags: Vec<String>,
    /// How many entities that are otherwise named alike come before it.
    pub occurrence: u32,
    /// It has internal linkage, and not by being in an unnamed namespace.
    pub is_static: bool,
    /// It is a member function with an explicit object parameter.
    pub has_explicit_object: bool,
    /// It has a part besides these: a constraint, or an attribute that takes part in overloading.
    pub has_expression: bool,
}

/// What encloses a name.
#[derive(Clone, Copy, Debug)]
pub enum Enclosing<'a> {
    /// The global namespace. It holds everything with C linkage.
    Global,
    /// A namespace, class or function.
    Declared(Decl<'a>),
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
    /// An unnamed type that other units can reach.
    Unnamed,
    /// An unnamed or closure type that they cannot, by its number.
    Private(u32),
    /// A closure type: its explicit template parameters, and a function type with its parameters.
    Closure(Vec<Parameter<'a>>, QualType<'a>),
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
            (RawNameKind::Private, _) => LastName::Private(raw.number),
            (RawNameKind::Closure, Some(signature)) => {
                let parameters = raw.closure_parameters.iter().map(Parameter::read);
                LastName::Closure(parameters.collect(), signature)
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
            (_, Some(parent)) => Enclosing::Declared(parent),
        };
        Naming {
            scope,
            last,
            arguments: (raw.is_specialisation).then(|| argument::read(&mut raw.arguments.iter())),
            written_type: QualType::from_word(raw.written_type),
            tags: raw.tags,
            occurrence: raw.occurrence,
            is_static: raw.is_static,
            has_explicit_object: raw.has_explicit_object,
            has_expression: raw.has_expression,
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

    /// The same without constraints and declarations of template parameters, as g++ has it.
    pub fn gcc_symbol(self, decl: Decl<'a>, entry: Entry) -> String {
        ffi::mangle_decl_as_gcc(self.0, decl.fullest().0, entry.raw())
    }

    /// Whether a function is a template's specialisation or is constrained, and one unit defines
    /// it for the others.
    pub fn is_shared_specialisation(self, decl: Decl<'a>) -> bool {
        ffi::is_shared_specialisation(self.0, decl.fullest().0)
    }

    /// Clang's encoding of a type.
    pub fn type_name(self, ty: QualType<'a>) -> String {
        ffi::mangle_type(self.0, ty.word())
    }
}
