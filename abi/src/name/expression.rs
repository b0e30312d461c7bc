//! Expressions in the signatures of templates. They are spelled, and never evaluated.

use crate::{Designated, ExpressionId, FunctionId, IdExpression, Offset, TemplateArgument, TypeId};

/// An expression as the source writes it, without implicit conversions.
/// [`Model::expression`](crate::Model::expression) gives it an id. An operator is given by its
/// tokens, as in [`Unqualified::Operator`](crate::Unqualified::Operator).
///
/// ```
/// use cxxlift_abi::{Dependent, Expression, Model, TemplateArgument, Type, TypeId};
///
/// // The result of `template <class T> auto next(T x) -> decltype(x + 1)`.
/// let mut model = Model::default();
/// let ty = model.intern(Type::Dependent(Dependent::Parameter(0)))?;
/// let x = model.expression(Expression::Parameter { depth: 0, position: 0, ty })?;
/// let one = model.expression(TemplateArgument::Integer(TypeId::INT, 1))?;
/// let sum = model.expression(Expression::Binary("+", x, one))?;
/// let result = model.intern(Type::Dependent(Dependent::Decltype(sum)))?;
/// assert_eq!(model.describe_type(result), "decltype({parm#1} + 1)");
/// # Ok::<(), cxxlift_abi::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Expression {
    /// What could be a template's argument by itself: a number, an enumerator, an address, or a
    /// parameter of the template.
    Value(TemplateArgument),
    /// `nullptr`.
    Nullptr,
    /// A character literal.
    Character(TypeId, i128),
    /// A string literal: its array type, and its bytes in memory.
    String(TypeId, Box<[u8]>),
    /// An imaginary literal: its complex type, and the number before the suffix.
    Imaginary(TypeId, ExpressionId),
    /// A lambda, by its closure type.
    Lambda(TypeId),
    /// A part of an argument that holds no value, such as a union with no active member.
    NoValue(TypeId),
    /// The value of a parameter at a depth and a position. See
    /// [`Dependent::InnerParameter`](crate::Dependent::InnerParameter).
    InnerTemplateParameter(u32, u32),
    /// A pack of values like [`Dependent::ClassPack`](crate::Dependent::ClassPack).
    ClassPack(u32),
    /// A parameter of a function or of a `requires` expression.
    Parameter {
        /// How many other lists of parameters lie around its own.
        depth: u32,
        /// Its position in its list.
        position: u32,
        /// Its type.
        ty: TypeId,
    },
    /// `this`.
    This,
    /// The name of a variable, a function, a set of overloads or a concept.
    Name(Box<IdExpression>),
    /// `object.member`.
    Member(ExpressionId, Box<IdExpression>),
    /// `pointer->member`.
    Arrow(ExpressionId, Box<IdExpression>),
    /// A non-static member function that is named without `this->`, and has not been chosen from
    /// its overloads.
    OwnMember(Box<IdExpression>),
    /// `(operand)`.
    Parenthesised(ExpressionId),
    /// An operator before its operand.
    Prefix(&'static str, ExpressionId),
    /// `++` or `--` after its operand.
    Postfix(&'static str, ExpressionId),
    /// An operator with two operands, which may be `[]`, `.*` or `,`.
    Binary(&'static str, ExpressionId, ExpressionId),
    /// `condition ? then : otherwise`.
    Conditional(ExpressionId, ExpressionId, ExpressionId),
    /// An operator for which lookup found functions: the one that was chosen unless an operand is
    /// dependent, and the operands as such a function takes them. A postfix operator has a 0 there.
    Overloaded(&'static str, Option<FunctionId>, Box<[ExpressionId]>),
    /// A call in which the type of the function or of an argument is dependent.
    Call(ExpressionId, Box<[ExpressionId]>),
    /// A call in which none is, so that its function has been chosen.
    ResolvedCall(ExpressionId, Box<[ExpressionId]>),
    /// A default argument, where a resolved call or construction leaves one out.
    DefaultArgument(ExpressionId),
    /// A cast.
    Cast(Cast, TypeId, ExpressionId),
    /// `Type(arguments)`.
    Construct(TypeId, Box<[ExpressionId]>),
    /// `Type{elements}`, or `{elements}`.
    Braced(Option<TypeId>, Box<[ExpressionId]>),
    /// `Type{arguments}`, where no type is dependent and it calls a constructor.
    BracedConstruct(TypeId, Box<[ExpressionId]>),
    /// An element of a braced list after its designator.
    Designated(Designator, ExpressionId),
    /// A new-expression.
    New {
        /// Whether it is `::new`.
        is_global: bool,
        /// The placement arguments.
        placement: Box<[ExpressionId]>,
        /// The type of the object, or of an array's elements.
        ty: TypeId,
        /// For an array, its type with the length as written.
        array: Option<TypeId>,
        /// What follows the type.
        initialiser: Initialiser,
    },
    /// A delete-expression.
    Delete {
        /// Whether it is `::delete`.
        is_global: bool,
        /// Whether it is `delete[]`.
        is_array: bool,
        /// The pointer.
        operand: ExpressionId,
    },
    /// `throw`, with or without an operand.
    Throw(Option<ExpressionId>),
    /// A question about a type or an expression.
    Query(Query, TemplateArgument),
    /// An expression as it is written, and as Clang has worked it out. For a `sizeof` or `alignof`
    /// whose operand is not dependent, that is the literal of its value.
    Evaluated(ExpressionId, ExpressionId),
    /// A trait that the compiler provides, such as `__is_same`, and its operands.
    Trait(String, Box<[TemplateArgument]>),
    /// `pattern...`.
    Expansion(ExpressionId),
    /// `pack...[index]`.
    PackElement(ExpressionId, ExpressionId),
    /// A fold over an operator: its pattern, and its initial value if it has one.
    Fold(Fold, &'static str, ExpressionId, Option<ExpressionId>),
    /// `requires (parameters) { requirements }`, with or without the parameters.
    Requires(Option<Box<[TypeId]>>, Box<[Requirement]>),
    /// An argument of a class template, for a parameter whose type is dependent.
    Unconverted(ExpressionId),
    /// An argument that points or refers to a part of an object, or just past one.
    Subobject {
        /// The pointer or reference type, whose target is the part's type even for `void*`.
        ty: TypeId,
        /// The whole object.
        whole: ExpressionId,
        /// The way from it to the part.
        path: Box<[SubobjectStep]>,
        /// The part's offset in it.
        offset: Offset,
        /// Whether it points past the end of the part or of its array.
        is_past_end: bool,
    },
    /// An argument that points to a member of another class than its type's.
    ConvertedMember {
        /// Its type.
        ty: TypeId,
        /// The member.
        member: Designated,
        /// The offset of the member's class in that of the type.
        adjustment: Offset,
        /// The offset of a data member in the class of the type.
        offset: Option<Offset>,
    },
    /// An argument of a function template or of an `auto` parameter that is an address or a
    /// reference, and has been converted to another type.
    Converted(TypeId, ExpressionId),
}

impl From<TemplateArgument> for Expression {
    fn from(value: TemplateArgument) -> Self {
        Self::Value(value)
    }
}

impl From<IdExpression> for Expression {
    fn from(name: IdExpression) -> Self {
        Self::Name(Box::new(name))
    }
}

/// The kinds of cast. A functional one is an [`Expression::Construct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cast {
    /// `(Type) operand`.
    CStyle,
    /// `static_cast`.
    Static,
    /// `dynamic_cast`.
    Dynamic,
    /// `const_cast`.
    Const,
    /// `reinterpret_cast`.
    Reinterpret,
}

/// The operators that do not evaluate their operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Query {
    /// `sizeof`.
    SizeOf,
    /// `sizeof...`. Its operand is a [`TemplateArgument::Pack`] if an alias has given it arguments.
    SizeOfPack,
    /// `alignof`.
    AlignOf,
    /// `__alignof__`.
    PreferredAlignOf,
    /// `typeid`.
    TypeId,
    /// `noexcept`.
    Noexcept,
}

/// Which way a fold groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// `(... + pack)`.
    Left,
    /// `(pack + ...)`.
    Right,
}

/// What an element of a braced list initialises.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Designator {
    /// `.field =`.
    Field(String),
    /// The member of a union that a template argument holds.
    ActiveMember(String),
    /// `[index] =`.
    Index(ExpressionId),
    /// `[first ... last] =`.
    Range(ExpressionId, ExpressionId),
}

/// The initialiser of a new-expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Initialiser {
    /// There is none.
    None,
    /// `(arguments)`.
    Parenthesised(Box<[ExpressionId]>),
    /// `{elements}`.
    Braced(Box<[ExpressionId]>),
}

/// One line of a `requires` expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Requirement {
    /// `expression;` or `{ expression } noexcept -> Concept;`.
    Expression {
        /// What must be valid.
        expression: ExpressionId,
        /// Whether it must not throw.
        is_noexcept: bool,
        /// What its type must satisfy, given as for
        /// [`TemplateParameter::Constrained`](crate::TemplateParameter::Constrained).
        result: Option<ExpressionId>,
    },
    /// `typename Type;`.
    Type(TypeId),
    /// `requires condition;`.
    Nested(ExpressionId),
}

/// A step from an object to a part of it. A base is no step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SubobjectStep {
    /// A field of a struct.
    Field(String),
    /// A member of a union, and its position there.
    UnionMember(String, u32),
    /// An element of an array.
    Element(u64),
}
