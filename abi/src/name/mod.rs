//! Names, with as much structure as mangling needs.
//!
//! A name holds what either compiler shows of an entity, so one description serves both dialects.

mod argument;
mod dependent;
mod expression;
mod id_expression;
mod mention;
mod particulars;

pub use argument::{Designated, TemplateArgument, TemplateParameter};
pub use dependent::{Dependent, Keyword};
pub use expression::{
    Cast, Designator, Expression, Fold, Initialiser, Query, Requirement, SubobjectStep,
};
pub use id_expression::{IdExpression, Qualifier, QualifierPart};
pub use mention::Mention;
pub use particulars::ObjectSize;

use crate::{ClassId, FunctionId, NamespaceId, TypeId};
use particulars::Particulars;

/// What encloses a name: the `geometry` of `geometry::Shape`.
///
/// It is not the builder's `cxxlift_lowering::Scope`, which is a block of code with its cleanups.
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
    /// The default argument of a function's parameter, counted back from the last, which is 0.
    DefaultArgument(FunctionId, u32),
    /// The initialiser of a data member or of a variable outside any function. A closure may be
    /// part of that variable's own type, so the variable is known only by its name, which
    /// [`Model::namespace`](crate::Model::namespace) turns into an id.
    Initialiser(NamespaceId),
    /// A dependent type: the `T` of `typename T::value_type`.
    Dependent(TypeId),
}

/// The last part of a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unqualified {
    /// An identifier. A class that has only a typedef name goes by that.
    Identifier(String),
    /// The variable of an anonymous union, by the name of its first member.
    AnonymousUnion(String),
    /// A constructor.
    Constructor,
    /// A destructor.
    Destructor,
    /// An operator function, by its tokens without spaces: `+=`, `()`, `new[]`, `co_await`.
    Operator(&'static str),
    /// A function that converts to this type. A template gives the type as written.
    Conversion(TypeId),
    /// A literal operator, by its suffix.
    LiteralOperator(String),
    /// The unnamed namespace.
    AnonymousNamespace,
    /// A class or enumeration with no name. [`Name::occurrence`] tells it from the others.
    UnnamedType,
    /// The closure type of a lambda: its explicit template parameters, and a function type that has
    /// its parameters. [`Name::occurrence`] tells it from the others that are alike in both.
    Closure(Box<[TemplateParameter]>, TypeId),
    /// The variable behind a structured binding, by the names that it introduces.
    Bindings(Box<[String]>),
    /// The template template parameter at this position. Its scope is [`Scope::Global`].
    TemplateParameter(u32),
    /// The same at a depth and a position. See [`Dependent::InnerParameter`].
    InnerTemplateParameter(u32, u32),
    /// The object that stands for a template argument of class type, by its value.
    ParameterObject(Box<TemplateArgument>),
}

impl From<&str> for Unqualified {
    fn from(identifier: &str) -> Self {
        Self::Identifier(identifier.to_owned())
    }
}

/// The name of a namespace, class, enumeration, function, variable or template. A `&str` stands
/// for an identifier in the global namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    scope: Scope,
    unqualified: Unqualified,
    arguments: Option<Box<[TemplateArgument]>>,
    tags: Box<[String]>,
    written_type: Option<TypeId>,
    occurrence: u32,
    is_static: bool,
    has_explicit_object: bool,
    /// It is `None` if they all have their defaults, so that equal names compare equal.
    particulars: Option<Box<Particulars>>,
}

impl Name {
    /// A name in a scope.
    pub fn new(scope: Scope, unqualified: impl Into<Unqualified>) -> Self {
        Self {
            scope,
            unqualified: unqualified.into(),
            arguments: None,
            tags: Box::default(),
            written_type: None,
            occurrence: 0,
            is_static: false,
            has_explicit_object: false,
            particulars: None,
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

    /// The last part of the name, if it is an identifier.
    pub fn identifier(&self) -> Option<&str> {
        match &self.unqualified {
            Unqualified::Identifier(identifier) | Unqualified::AnonymousUnion(identifier) => {
                Some(identifier)
            }
            _ => None,
        }
    }

    /// The arguments of a template's specialisation, defaulted ones included.
    pub fn arguments(&self) -> Option<&[TemplateArgument]> {
        self.arguments.as_deref()
    }

    /// Sets [`Self::arguments`]. A [`TypeId`] stands for a type argument.
    #[must_use]
    pub fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<TemplateArgument>>,
    ) -> Self {
        self.arguments = Some(arguments.into_iter().map(Into::into).collect());
        self
    }

    /// The tags of the declaration's own `abi_tag` attribute. Those that it takes from its type
    /// are worked out when it is mangled.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Sets [`Self::tags`].
    #[must_use]
    pub fn with_tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags = tags.into_iter().map(Into::into).collect();
        self
    }

    /// How many entities of the same name come before this one in the same function, or for a
    /// closure or unnamed type in the same scope of any kind. Declarations with the same name and
    /// occurrence are of one entity. A closure also needs its [`Self::ordinal`].
    pub fn occurrence(&self) -> u32 {
        self.occurrence
    }

    /// Sets [`Self::occurrence`].
    #[must_use]
    pub fn with_occurrence(mut self, occurrence: u32) -> Self {
        self.occurrence = occurrence;
        self
    }

    properties! {
        /// For a specialisation of a function template, the type of the template as written, in
        /// terms of [`Dependent`] types. The default is the specialisation's own type.
        written_type, with_written_type: Option<TypeId>;
        /// Whether it is a function or variable of a named or the global namespace that has
        /// internal linkage, by `static` or `const`.
        is_static, with_static: bool;
        /// Whether it is a member function whose first parameter is declared with `this`.
        has_explicit_object, with_explicit_object: bool;
    }
}

impl Name {
    /// The name without what a redeclaration may leave out.
    pub(crate) fn essence(&self) -> Self {
        Self {
            tags: Box::default(),
            is_static: false,
            ..self.clone()
        }
    }
}

impl From<&str> for Name {
    fn from(identifier: &str) -> Self {
        Self::new(Scope::Global, identifier)
    }
}
