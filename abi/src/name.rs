//! Names, with as much structure as mangling needs.

use crate::{ClassId, FunctionId, NamespaceId};

/// What encloses a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The global namespace.
    Global,
    /// A namespace.
    Namespace(NamespaceId),
    /// A class.
    Class(ClassId),
    /// The body of a function.
    Function(FunctionId),
}

/// The last part of a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unqualified {
    /// An identifier.
    Identifier(String),
    /// A constructor.
    Constructor,
    /// A destructor.
    Destructor,
}

impl From<&str> for Unqualified {
    fn from(identifier: &str) -> Self {
        Self::Identifier(identifier.to_owned())
    }
}

/// The name of a namespace, class, enumeration, function or variable. A `&str` stands for an
/// identifier in the global namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    scope: Scope,
    unqualified: Unqualified,
}

impl Name {
    /// A name in a scope.
    pub fn new(scope: Scope, unqualified: impl Into<Unqualified>) -> Self {
        Self {
            scope,
            unqualified: unqualified.into(),
        }
    }

    /// What encloses the name.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The last part of the name.
    pub fn unqualified(&self) -> &Unqualified {
        &self.unqualified
    }
}

impl From<&str> for Name {
    fn from(identifier: &str) -> Self {
        Self::new(Scope::Global, identifier)
    }
}

/// A type that depends on a template parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dependent {
    /// The template's parameter at this position.
    Parameter(u32),
}
