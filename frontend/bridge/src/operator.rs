//! Operators and kinds of cast, recognised by the names that Clang prints for them.

/// An operator that computes a number from two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Remainder,
    /// `<<`
    ShiftLeft,
    /// `>>`
    ShiftRight,
    /// `&`
    And,
    /// `|`
    Or,
    /// `^`
    Xor,
}

impl Arithmetic {
    fn spelled(spelling: &str) -> Option<Self> {
        Some(match spelling {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "%" => Self::Remainder,
            "<<" => Self::ShiftLeft,
            ">>" => Self::ShiftRight,
            "&" => Self::And,
            "|" => Self::Or,
            "^" => Self::Xor,
            _ => return None,
        })
    }
}

/// An operator that compares two values and gives a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// A built-in operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    /// `+` and the like.
    Arithmetic(Arithmetic),
    /// `<` and the like.
    Compare(Relation),
    /// `<=>`
    ThreeWay,
    /// `&&`
    LogicalAnd,
    /// `||`
    LogicalOr,
    /// `=`
    Assign,
    /// `,`
    Comma,
    /// `.*`
    MemberOfObject,
    /// `->*`
    MemberOfPointee,
}

impl BinaryOperator {
    /// A compound assignment is recognised as the operator that it applies.
    pub(crate) fn spelled(spelling: &str) -> Option<Self> {
        Some(match spelling {
            "==" => Self::Compare(Relation::Equal),
            "!=" => Self::Compare(Relation::NotEqual),
            "<" => Self::Compare(Relation::Less),
            "<=" => Self::Compare(Relation::LessOrEqual),
            ">" => Self::Compare(Relation::Greater),
            ">=" => Self::Compare(Relation::GreaterOrEqual),
            "<=>" => Self::ThreeWay,
            "&&" => Self::LogicalAnd,
            "||" => Self::LogicalOr,
            "=" => Self::Assign,
            "," => Self::Comma,
            ".*" => Self::MemberOfObject,
            "->*" => Self::MemberOfPointee,
            _ => Self::Arithmetic(Arithmetic::spelled(spelling.trim_end_matches('='))?),
        })
    }
}

/// A built-in operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    /// `++x` or `--x`, which adds or subtracts.
    Prefix(Arithmetic),
    /// `x++` or `x--`, which adds or subtracts.
    Postfix(Arithmetic),
    /// `&`
    AddressOf,
    /// `*`
    Dereference,
    /// `+`
    Plus,
    /// `-`
    Negate,
    /// `~`
    Complement,
    /// `!`
    Not,
    /// `__real__`
    Real,
    /// `__imag__`
    Imaginary,
}

impl UnaryOperator {
    /// Recognises an operator that precedes its operand.
    pub(crate) fn spelled(spelling: &str) -> Option<Self> {
        Some(match spelling {
            "++" => Self::Prefix(Arithmetic::Add),
            "--" => Self::Prefix(Arithmetic::Subtract),
            "&" => Self::AddressOf,
            "*" => Self::Dereference,
            "+" => Self::Plus,
            "-" => Self::Negate,
            "~" => Self::Complement,
            "!" => Self::Not,
            "__real" => Self::Real,
            "__imag" => Self::Imaginary,
            _ => return None,
        })
    }
}

/// What a cast does. Clang's kinds that differ only in the types involved are one kind here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastKind {
    /// Changes at most qualifiers, or wraps a call of a constructor or conversion function.
    NoOp,
    /// Reads a glvalue.
    Load,
    /// Takes the address of an array's first element, or of a function.
    Decay,
    /// Converts between arithmetic, enumeration, pointer, complex and vector types, or to `bool`.
    Scalar,
    /// Makes a null pointer or a null member pointer.
    Null,
    /// Discards the operand.
    ToVoid,
    /// Makes a union from the value of a member, in GNU C.
    ToUnion,
    /// Views a glvalue as another type.
    ReinterpretPlace,
    /// Keeps the bits of a pointer, member pointer or vector, and changes its type.
    ReinterpretValue,
    /// `std::bit_cast` of a glvalue.
    BitCast,
    /// Converts a pointer or glvalue to a base class. A pointer may be null.
    ToBase,
    /// The same, where the operand cannot be null.
    ToBaseOfObject,
    /// `static_cast` to a derived class.
    ToDerived,
    /// `dynamic_cast` that needs a check at run time.
    Dynamic,
    /// Converts a pointer to a member of a derived class into one to a member of its base.
    MemberToBase,
    /// Converts a pointer to a member of a base into one to a member of a derived class.
    MemberToDerived,
}

impl CastKind {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "NoOp"
            | "UserDefinedConversion"
            | "ConstructorConversion"
            | "AtomicToNonAtomic"
            | "NonAtomicToAtomic" => Self::NoOp,
            "LValueToRValue" => Self::Load,
            "ArrayToPointerDecay" | "FunctionToPointerDecay" | "BuiltinFnToFnPtr" => Self::Decay,
            "IntegralCast"
            | "IntegralToBoolean"
            | "IntegralToFloating"
            | "IntegralToPointer"
            | "VectorSplat"
            | "ConvertVector"
            | "PointerToIntegral"
            | "PointerToBoolean"
            | "MemberPointerToBoolean"
            | "FloatingCast"
            | "FloatingToIntegral"
            | "FloatingToBoolean"
            | "FloatingRealToComplex"
            | "FloatingComplexToReal"
            | "FloatingComplexToBoolean"
            | "FloatingComplexCast"
            | "FloatingComplexToIntegralComplex"
            | "IntegralRealToComplex"
            | "IntegralComplexToReal"
            | "IntegralComplexToBoolean"
            | "IntegralComplexCast"
            | "IntegralComplexToFloatingComplex" => Self::Scalar,
            "NullToPointer" | "NullToMemberPointer" => Self::Null,
            "ToVoid" => Self::ToVoid,
            "ToUnion" => Self::ToUnion,
            "LValueBitCast" => Self::ReinterpretPlace,
            "BitCast" | "ReinterpretMemberPointer" => Self::ReinterpretValue,
            "LValueToRValueBitCast" => Self::BitCast,
            "DerivedToBase" => Self::ToBase,
            "UncheckedDerivedToBase" => Self::ToBaseOfObject,
            "BaseToDerived" => Self::ToDerived,
            "Dynamic" => Self::Dynamic,
            "DerivedToBaseMemberPointer" => Self::MemberToBase,
            "BaseToDerivedMemberPointer" => Self::MemberToDerived,
            _ => return None,
        })
    }
}
