//! The kinds of expression and their parts.

use crate::handle::{Decl, Expr, QualType, Stmt};
use crate::node::ffi;
use crate::operator::{Arithmetic, BinaryOperator, CastKind, UnaryOperator};

/// What an expression is. Parentheses and other wrappers with no meaning have been looked through.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// A literal, `sizeof` or a trait: the bits of a float, or an integer extended by its sign.
    Number(u128),
    /// A literal that is too large for that; see [`Expr::evaluate`].
    WideNumber,
    /// An imaginary literal, as its magnitude.
    Imaginary(Expr<'a>),
    /// A string literal's code units, without the zeros that fill the rest of its array.
    String(&'a [u8]),
    /// Bytes from `#embed`, each an `int`. Only an initialiser of an array has more than one.
    Embed(&'a [u8]),
    /// `nullptr`, or a value-initialised object that needs no constructor.
    Zero,
    /// An expression that Sema has evaluated; see [`Expr::stored_constant`].
    Constant(Expr<'a>),
    /// `__builtin_LINE()` and its kin; see [`Expr::evaluate_location`].
    SourceLocation,
    /// `sizeof` of a variable-length array, with the operand if it is an expression.
    SizeOfVariable(QualType<'a>, Option<Expr<'a>>),
    /// The same for C's `_Countof`, if the outermost length is variable.
    CountOfVariable(QualType<'a>, Option<Expr<'a>>),
    /// An `offsetof` in this type that is not constant. [`Expr::offset_steps`] has its designator.
    OffsetOf(QualType<'a>),
    /// A name.
    Name {
        /// What is named.
        decl: Decl<'a>,
        /// Only its constant value is used, so it may be neither defined nor captured.
        constant: bool,
    },
    /// `object.member` or `pointer->member`.
    Member(Access<'a>),
    /// `this`
    This,
    /// A built-in operator and its operand.
    Unary(UnaryOperator, Expr<'a>),
    /// A built-in operator and its operands.
    Binary(BinaryOperator, Expr<'a>, Expr<'a>),
    /// `+=` and the like.
    CompoundAssign {
        /// The operator applied.
        operator: Arithmetic,
        /// What is updated.
        target: Expr<'a>,
        /// The right operand.
        operand: Expr<'a>,
        /// The type to which the old value is converted first.
        computation: QualType<'a>,
    },
    /// `condition ? then : otherwise`
    Conditional {
        /// In GNU's `a ?: b`, the [`ExprKind::Opaque`] that stands for `a` in the next two parts.
        shared: Option<Expr<'a>>,
        /// What is tested.
        condition: Expr<'a>,
        /// The result if it holds.
        then: Expr<'a>,
        /// The result if it does not.
        otherwise: Expr<'a>,
    },
    /// `a[b]`, where either may be the pointer.
    Subscript(Expr<'a>, Expr<'a>),
    /// An implicit or explicit conversion.
    Cast(CastKind, Expr<'a>, BasePath<'a>),
    /// A call of a function or an overloaded operator.
    Call(Call<'a>),
    /// The callee in `object.~T()` where `T` is not a class, as the object or the pointer to it.
    PseudoDestructor(Expr<'a>),
    /// A call of a constructor, for one object or for each element of an array.
    Construct(Construct<'a>),
    /// Passes the parameters of an inheriting constructor on to a base's constructor.
    InheritedConstruct(Decl<'a>),
    /// The initialisers of an aggregate or a scalar, in braces or parentheses.
    InitList(InitList<'a>),
    /// Leaves a part as the first half of an [`ExprKind::Update`] made it.
    Uninitialised,
    /// An initialiser, then a list of designated initialisers that overwrite parts of it.
    Update(Expr<'a>, Expr<'a>),
    /// Copies an array.
    ArrayLoop {
        /// The [`ExprKind::Opaque`] that stands for the source in `element`.
        source: Expr<'a>,
        /// The initialiser of each element.
        element: Expr<'a>,
    },
    /// The index of the innermost [`ExprKind::ArrayLoop`].
    ArrayIndex,
    /// Stands for an expression that an enclosing one evaluates once.
    Opaque(Option<Expr<'a>>),
    /// A lambda, as the initialisers of its closure's fields. A [`Decl::captured_length`] has none.
    Lambda(&'a [Option<Expr<'a>>]),
    /// A `std::initializer_list` of the given array.
    InitializerList(Expr<'a>),
    /// `(T){ ... }`
    CompoundLiteral(Expr<'a>),
    /// A use of a default argument.
    DefaultArgument(Expr<'a>),
    /// A use of a default member initialiser, in which `this` is the object being initialised.
    DefaultInitialiser(Expr<'a>),
    /// A full-expression with temporaries.
    Full(Expr<'a>),
    /// Gives a prvalue a temporary object.
    Materialise(Expr<'a>, Storage),
    /// Marks a prvalue whose type has a destructor.
    BindTemporary(Expr<'a>),
    /// `new`
    New(New<'a>),
    /// `delete`
    Delete(Delete<'a>),
    /// `throw`, with no operand if it rethrows.
    Throw(Option<Expr<'a>>),
    /// `typeid` of a type, or of an operand that is not evaluated.
    StaticTypeid(QualType<'a>),
    /// `typeid` of a polymorphic glvalue.
    DynamicTypeid {
        /// The glvalue.
        object: Expr<'a>,
        /// It dereferences a pointer, which throws `std::bad_typeid` if null.
        may_be_null: bool,
    },
    /// `({ ... })`, whose value is that of the last statement.
    Statements(&'a [Stmt<'a>]),
    /// `&&label`
    LabelAddress(Decl<'a>),
    /// `va_arg`, with the pointer to the list.
    VaArg(Expr<'a>),
    /// A builtin of the `__atomic` or `__c11_atomic` family.
    Atomic(Atomic<'a>),
    /// `__builtin_shufflevector`: two vectors and constant indices, or a vector and a mask.
    Shuffle(&'a [Expr<'a>]),
    /// `v.xy` or `p->xy`.
    Swizzle {
        /// The vector, or the pointer to it.
        vector: Expr<'a>,
        /// The lanes that are named.
        lanes: &'a [u32],
    },
    /// `co_await` or `co_yield`.
    Await(Await<'a>),
    /// Anything else, under Clang's name for its class, operator or cast.
    Other(&'a str),
}

/// The selection of a member.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// The object, or with `arrow` a pointer to it.
    pub object: Expr<'a>,
    /// The member.
    pub member: Decl<'a>,
    /// The operator is `->`.
    pub arrow: bool,
    /// The name has a qualifier, which suppresses a virtual call.
    pub qualified: bool,
    /// Only the constant value of a static member is used.
    pub constant: bool,
}

/// The bases that a cast passes, from the most derived class, which is left out, to the last base.
#[derive(Clone, Copy, Debug)]
pub struct BasePath<'a> {
    pub(super) specifiers: &'a [usize],
    /// The first is a virtual base, which may be indirect. No other is virtual.
    pub starts_virtual: bool,
}

impl<'a> BasePath<'a> {
    /// The type of each base.
    pub fn types(self) -> impl Iterator<Item = QualType<'a>> {
        let words = self
            .specifiers
            .iter()
            .map(|&specifier| ffi::base_type(specifier));
        words.filter_map(QualType::from_word)
    }
}

/// A call.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// Where the object is, if there is one.
    pub form: CallForm,
    /// The expression that is called.
    pub callee: Expr<'a>,
    /// The function, if the callee names one.
    pub function: Option<Decl<'a>>,
    /// The arguments, converted, with the default ones filled in.
    pub arguments: &'a [Expr<'a>],
    /// The call is written as an assignment, whose right operand is evaluated first.
    pub assignment: bool,
}

/// Where a call has its implicit object argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallForm {
    /// It has none.
    Plain,
    /// In the callee, which selects a member or applies a member pointer.
    Member,
    /// First among the arguments, even if the operator is a static member.
    MemberOperator,
}

/// A call of a constructor.
#[derive(Clone, Copy, Debug)]
pub struct Construct<'a> {
    /// The constructor.
    pub constructor: Decl<'a>,
    /// The arguments, converted, with the default ones filled in.
    pub arguments: &'a [Expr<'a>],
    /// The object is zero-initialised first.
    pub zeroed: bool,
    /// Before C++17, the temporary that is copied and may be built in the object's place instead.
    pub elidable: Option<Expr<'a>>,
}

/// The initialisers of an aggregate's parts.
#[derive(Clone, Copy, Debug)]
pub struct InitList<'a> {
    /// One for each base and each field that is not an unnamed bit-field, or for the first elements.
    pub items: &'a [Expr<'a>],
    /// The initialiser of an array's remaining elements.
    pub filler: Option<Expr<'a>>,
    /// The member of a union that is initialised.
    pub union_member: Option<Decl<'a>>,
    /// A range such as `[0 ... 3]` has put an operand with side effects in several places, here or in
    /// a nested list.
    pub repeats_effects: bool,
}

/// How long a temporary lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// To the end of the full-expression.
    FullExpression,
    /// As long as the local variable that extends it.
    Automatic,
    /// As long as the static or thread-local variable that extends it.
    Static,
    /// The same, where that variable is never destroyed: `no_destroy`.
    Permanent,
}

/// A `new` expression.
#[derive(Clone, Copy, Debug)]
pub struct New<'a> {
    /// The type of the object, or of each element.
    pub allocated: QualType<'a>,
    /// The number of elements, in the array form.
    pub count: Option<Expr<'a>>,
    /// The `operator new`.
    pub allocator: Decl<'a>,
    /// The `operator delete` that is called if initialisation throws.
    pub deallocator: Option<Decl<'a>>,
    /// The placement arguments.
    pub placement: &'a [Expr<'a>],
    /// The initialiser.
    pub initialiser: Option<Expr<'a>>,
    /// The allocator takes the alignment after the size.
    pub passes_alignment: bool,
    /// The class's usual `operator delete[]` takes a size.
    pub array_delete_wants_size: bool,
    /// The allocator reports failure by returning null.
    pub may_return_null: bool,
}

/// A `delete` expression.
#[derive(Clone, Copy, Debug)]
pub struct Delete<'a> {
    /// The pointer.
    pub pointer: Expr<'a>,
    /// The static type of what it points to.
    pub destroyed: QualType<'a>,
    /// The `operator delete`.
    pub deallocator: Decl<'a>,
    /// It is `delete[]`.
    pub array: bool,
    /// It is `::delete`.
    pub global: bool,
    /// The class's usual `operator delete[]` takes a size.
    pub array_delete_wants_size: bool,
}

/// A suspension point, as the calls that it makes on its awaiter.
#[derive(Clone, Copy, Debug)]
pub struct Await<'a> {
    /// The [`ExprKind::Opaque`] that stands for the awaiter.
    pub awaiter: Expr<'a>,
    /// Whether to go on without suspending.
    pub ready: Expr<'a>,
    /// Gives nothing, a `bool`, or the address of the coroutine to run next.
    pub suspend: Expr<'a>,
    /// Gives the result.
    pub resume: Expr<'a>,
}

/// An atomic builtin. Whether an operand is a value or points to one depends on the name.
#[derive(Clone, Copy, Debug)]
pub struct Atomic<'a> {
    /// The builtin's name.
    pub name: &'a str,
    /// The address of the atomic object.
    pub pointer: Expr<'a>,
    /// The first operand after the address.
    pub first: Option<Expr<'a>>,
    /// The second operand after the address.
    pub second: Option<Expr<'a>>,
    /// Whether a comparison may fail spuriously.
    pub weak: Option<Expr<'a>>,
    /// The memory order.
    pub order: Option<Expr<'a>>,
    /// The memory order of a failed comparison.
    pub failure_order: Option<Expr<'a>>,
}

/// A step from an object to one of its parts, in the designator of an `offsetof`.
#[derive(Clone, Copy)]
pub enum OffsetStep<'a> {
    /// To a direct base that is not virtual.
    Base(QualType<'a>),
    /// To a member.
    Field(Decl<'a>),
    /// To the element with this index.
    Element(Expr<'a>),
}
