//! The arguments and the parameters of templates.

use crate::{ExpressionId, FunctionId, IdExpression, Name, TypeId, VariableId};

/// An argument of a template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TemplateArgument {
    /// A type.
    Type(TypeId),
    /// A template: a name without arguments.
    Template(Box<Name>),
    /// A member template of a dependent type, `T::template X`, as the source qualifies it.
    MemberTemplate(Box<IdExpression>),
    /// The templates of a pack: `Templates...`.
    TemplateExpansion(Box<TemplateArgument>),
    /// A value of an integer or enumeration type, or of `bool`.
    Integer(TypeId, i128),
    /// A value of a `_BitInt` that `Integer` cannot hold, in decimal, with `-` if it is negative.
    WideInteger(TypeId, Box<str>),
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
    /// Any other expression.
    Expression(ExpressionId),
    /// An argument of a function template with the declaration of its parameter, where the
    /// argument does not imply that declaration: the parameter is constrained, its type is
    /// dependent or `auto`, it is an empty pack of values or templates, or it is a template whose
    /// own parameters are not the argument's.
    Declared(TemplateParameter, Box<TemplateArgument>),
    /// The same for a template whose own parameters are those of its parameter, where one of them
    /// is a value whose type is dependent or `auto`.
    Matching(TemplateParameter, Box<TemplateArgument>),
    /// Something that has no spelling. A symbol that would show it must be
    /// [supplied](crate::Symbol::Supplied).
    Opaque,
}

impl TemplateArgument {
    /// The argument without the declaration of its parameter.
    pub fn undeclared(&self) -> &Self {
        match self {
            Self::Declared(_, inner) | Self::Matching(_, inner) => inner.undeclared(),
            _ => self,
        }
    }
}

impl From<TypeId> for TemplateArgument {
    fn from(ty: TypeId) -> Self {
        Self::Type(ty)
    }
}

impl From<ExpressionId> for TemplateArgument {
    fn from(expression: ExpressionId) -> Self {
        Self::Expression(expression)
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
    /// `Concept<Arguments> T`. The expression is the concept's
    /// [name](crate::Expression::Name), without `T` among its arguments.
    Constrained(ExpressionId),
    /// `Concept<Arguments>... T`.
    ConstrainedPack(ExpressionId),
    /// A template, with its [head](crate::Dependent::TemplateHead).
    Template(TypeId),
    /// Any number of such templates.
    TemplatePack(TypeId),
}
