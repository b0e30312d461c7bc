//! Names, with as much structure as mangling needs.
//!
//! A name can describe everything but an expression that depends on a template parameter. Such a
//! part is `Opaque`, and the front end supplies each symbol that would spell it.

use crate::{ClassId, FunctionId, NamespaceId, TypeId, VariableId};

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
    /// An identifier. A class that has only a typedef name goes by that, and an anonymous union
    /// variable by the name of its first member.
    Identifier(String),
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
            Unqualified::Identifier(identifier) => Some(identifier),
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
    /// occurrence are of one entity.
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

/// An argument of a template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TemplateArgument {
    /// A type.
    Type(TypeId),
    /// A template: a name without arguments.
    Template(Box<Name>),
    /// A value of an integer or enumeration type, or of `bool`.
    Integer(TypeId, i128),
    /// A value of a floating-point type, as the bits of that type's format.
    Float(TypeId, u128),
    /// The null value of a pointer, a pointer to member or `std::nullptr_t`.
    Null(TypeId),
    /// A value of a class or array type: its bases and fields or its elements, up to the last that
    /// is not zero.
    Braced(TypeId, Box<[TemplateArgument]>),
    /// A pointer, or a pointer to a member.
    Address(Designated),
    /// A reference.
    Reference(Designated),
    /// The arguments of a parameter pack.
    Pack(Box<[TemplateArgument]>),
    /// The value of the enclosing template's parameter at this position.
    Parameter(u32),
    /// The values of the enclosing template's parameter pack at this position: `N...`.
    ParameterExpansion(u32),
    /// An argument of a function template with the declaration of its parameter, where the
    /// argument does not imply that declaration: the parameter's type is dependent or `auto`, or it
    /// is an empty pack of values.
    Declared(TemplateParameter, Box<TemplateArgument>),
    /// Something that the model cannot describe.
    Opaque,
}

impl From<TypeId> for TemplateArgument {
    fn from(ty: TypeId) -> Self {
        Self::Type(ty)
    }
}

/// What a template argument points or refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Designated {
    /// A function or member function.
    Function(FunctionId),
    /// A variable.
    Variable(VariableId),
    /// A non-static data member, whose class may still be incomplete.
    Field(Box<Name>),
}

/// The declaration of a template's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TemplateParameter {
    /// `typename T`.
    Type,
    /// `typename... T`.
    TypePack,
    /// A value of this type.
    Value(TypeId),
    /// Any number of values of this type.
    ValuePack(TypeId),
}

/// A type that depends on a template parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dependent {
    /// The template's parameter at this position.
    Parameter(u32),
    /// The template's parameter pack at this position.
    ParameterPack(u32),
    /// `Pattern...`.
    Expansion(TypeId),
    /// A name whose scope or arguments are dependent: `std::vector<T>`, `typename T::value_type`.
    Named(Box<Name>),
    /// An array: the element type, and the position of the parameter that is its length.
    Array(TypeId, u32),
    /// `auto`.
    Auto,
    /// `decltype(auto)`.
    DecltypeAuto,
    /// Something that the model cannot describe, such as `decltype` of a dependent expression.
    Opaque,
}

/// An id that a name holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mention {
    /// A type.
    Type(TypeId),
    /// A class, as a scope.
    Class(ClassId),
    /// A namespace, or the name of an initialised variable or member.
    Namespace(NamespaceId),
    /// A function.
    Function(FunctionId),
    /// A variable.
    Variable(VariableId),
    /// No id, but a part that the model cannot describe.
    Opaque,
}

impl Name {
    /// Calls `visit` with each id that the name holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        match self.scope {
            Scope::Global => {}
            Scope::Namespace(id) | Scope::Initialiser(id) => visit(Mention::Namespace(id)),
            Scope::Class(id) => visit(Mention::Class(id)),
            Scope::Function(id) | Scope::DefaultArgument(id, _) => visit(Mention::Function(id)),
            Scope::Dependent(ty) => visit(Mention::Type(ty)),
        }
        if let Unqualified::Closure(parameters, _) = &self.unqualified {
            for parameter in parameters {
                parameter.for_each_mention(visit);
            }
        }
        if let Unqualified::Conversion(ty) | Unqualified::Closure(_, ty) = self.unqualified {
            visit(Mention::Type(ty));
        }
        if let Some(ty) = self.written_type {
            visit(Mention::Type(ty));
        }
        for argument in self.arguments().unwrap_or_default() {
            argument.for_each_mention(visit);
        }
    }
}

impl TemplateArgument {
    fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        match self {
            &Self::Type(ty) | &Self::Integer(ty, _) | &Self::Float(ty, _) | &Self::Null(ty) => {
                visit(Mention::Type(ty));
            }
            Self::Template(name) => name.for_each_mention(visit),
            Self::Braced(ty, parts) => {
                visit(Mention::Type(*ty));
                parts.iter().for_each(|part| part.for_each_mention(visit));
            }
            Self::Address(target) | Self::Reference(target) => match target {
                &Designated::Function(id) => visit(Mention::Function(id)),
                &Designated::Variable(id) => visit(Mention::Variable(id)),
                Designated::Field(name) => name.for_each_mention(visit),
            },
            Self::Pack(parts) => parts.iter().for_each(|part| part.for_each_mention(visit)),
            Self::Parameter(_) | Self::ParameterExpansion(_) => {}
            Self::Declared(parameter, argument) => {
                parameter.for_each_mention(visit);
                argument.for_each_mention(visit);
            }
            Self::Opaque => visit(Mention::Opaque),
        }
    }
}

impl TemplateParameter {
    fn for_each_mention(self, visit: &mut impl FnMut(Mention)) {
        if let Self::Value(ty) | Self::ValuePack(ty) = self {
            visit(Mention::Type(ty));
        }
    }
}

impl Dependent {
    /// Calls `visit` with each id that the type holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        match self {
            &Self::Expansion(ty) | &Self::Array(ty, _) => visit(Mention::Type(ty)),
            Self::Named(name) => name.for_each_mention(visit),
            Self::Opaque => visit(Mention::Opaque),
            Self::Parameter(_) | Self::ParameterPack(_) | Self::Auto | Self::DecltypeAuto => {}
        }
    }
}
