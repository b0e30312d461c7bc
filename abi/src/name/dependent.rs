//! The types that occur only in names.

use crate::{ExpressionId, Name, TemplateParameter, TypeId};

/// A type that depends on a template parameter, or that can be named and have no objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dependent {
    /// The template's parameter at this position.
    Parameter(u32),
    /// The template's parameter pack at this position.
    ParameterPack(u32),
    /// A parameter of a template within a template. It is needed in the head of a template template
    /// parameter, and in a member's constraints, which keep the parameters of their class.
    InnerParameter {
        /// How many templates lie around its own, which is at least 1.
        depth: u32,
        /// Its position in its template's head.
        position: u32,
        /// Whether it is a pack.
        is_pack: bool,
    },
    /// The pack at this position of the class template around a member template. Its arguments are
    /// known, but it is expanded together with a pack of the member's, so it stays in the signature.
    ClassPack(u32),
    /// `Pattern...`.
    Expansion(TypeId),
    /// `Pack...[index]`.
    PackElement(TypeId, ExpressionId),
    /// A name whose scope or arguments are dependent: `std::vector<T>`, `typename T::value_type`.
    Named(Box<Name>),
    /// Such a name after a keyword other than `typename`: `struct T::node`.
    Elaborated(Keyword, TypeId),
    /// A class template as its own constraints name it. The arguments are its parameters.
    CurrentInstantiation(Box<Name>),
    /// An array: the element type, and the position of the parameter that is its length.
    Array(TypeId, u32),
    /// An array whose length is any other expression.
    ComputedArray(TypeId, ExpressionId),
    /// A vector whose length or size is an expression.
    ComputedVector(TypeId, ExpressionId),
    /// A function type with `noexcept(expression)`.
    ComputedNoexcept(TypeId, ExpressionId),
    /// `decltype(expression)`.
    Decltype(ExpressionId),
    /// A type that is known although it is written with parameters, such as `void_t<T>*`.
    Known {
        /// The same type, made from parts as they are written.
        written: TypeId,
        /// What it means.
        meaning: TypeId,
        /// Tells apart the ways to write it, which Clang does not substitute for each other.
        spelling: u32,
    },
    /// A parameter or the result in a [written type](Name::written_type), where the compilers have
    /// resolved different parts of it before they mangle it.
    Either {
        /// The type that Clang mangles.
        clang: TypeId,
        /// The type that g++ mangles.
        gcc: TypeId,
    },
    /// An alias template as the scope of a dependent name: its own name, and what it stands for.
    Alias(Box<Name>, TypeId),
    /// `auto`.
    Auto,
    /// `decltype(auto)`.
    DecltypeAuto,
    /// One of those two after a concept, given as for [`TemplateParameter::Constrained`].
    Constrained(TypeId, ExpressionId),
    /// A class template that stands for a type whose arguments will be deduced.
    Deduced(Box<Name>),
    /// What a template template parameter accepts: its own parameters, and its `requires` clause.
    TemplateHead(Box<[TemplateParameter]>, Option<ExpressionId>),
    /// A type that the compiler provides, by its keyword: `typeof`, or with an operand a trait such
    /// as `__underlying_type`.
    Builtin(String, Option<TypeId>),
    /// `_BitInt(width)`, with a dependent width.
    BitInt {
        /// Whether it has negative values.
        is_signed: bool,
        /// The number of bits.
        width: ExpressionId,
    },
    /// A type with a compiler's own qualifier, such as `ms_abi`.
    VendorQualified(String, TypeId),
    /// Something that has no spelling. A symbol that would show it must be
    /// [supplied](crate::Symbol::Supplied).
    Opaque,
}

/// The keyword of an elaborated type specifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Keyword {
    /// `struct` or `class`.
    Struct,
    /// `union`.
    Union,
    /// `enum`.
    Enum,
}
