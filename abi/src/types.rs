//! Types. They are canonical: there are no aliases.

use std::ops::BitOr;

use crate::id::ANY_MODEL;
use crate::{Bytes, ClassId, Dependent, EnumId, TypeId};

/// The structure of a type. [`Model::intern`](crate::Model::intern) gives it an id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `void`.
    Void,
    /// `bool`.
    Bool,
    /// An integer or character type.
    Integer(Integer),
    /// `_BitInt(width)`, or `unsigned _BitInt(width)`.
    BitInt {
        /// Whether it has negative values.
        is_signed: bool,
        /// The number of bits, with the sign.
        width: u32,
    },
    /// A floating-point type.
    Float(Float),
    /// `std::nullptr_t`.
    NullPtr,
    /// `_Complex` of an integer or floating-point type.
    Complex(TypeId),
    /// A GNU vector: the type of a lane, and how many lanes there are.
    Vector(TypeId, u32),
    /// A pointer.
    Pointer(TypeId),
    /// `T&`.
    LValueReference(TypeId),
    /// `T&&`.
    RValueReference(TypeId),
    /// An array: the element type, and the length if it is known.
    Array(TypeId, Option<u64>),
    /// A function.
    Function(FunctionType),
    /// A pointer to a member: the class's type, and the member's.
    MemberPointer(TypeId, TypeId),
    /// A class, struct or union.
    Class(ClassId),
    /// An enumeration.
    Enum(EnumId),
    /// `_Atomic(T)`.
    Atomic(TypeId),
    /// A qualified type. The inner type is never itself qualified, nor an array: an array's
    /// qualifiers sit on its elements.
    Qualified(Qualifiers, TypeId),
    /// A type that occurs only in names, such as one that depends on a template parameter.
    Dependent(Dependent),
}

impl Type {
    /// Visits the types that it is made from. A class's members are not among them.
    pub(crate) fn for_each_part(&self, mut visit: impl FnMut(TypeId)) {
        match *self {
            Self::Complex(part)
            | Self::Vector(part, _)
            | Self::Pointer(part)
            | Self::LValueReference(part)
            | Self::RValueReference(part)
            | Self::Array(part, _)
            | Self::Atomic(part)
            | Self::Qualified(_, part)
            | Self::Dependent(Dependent::Expansion(part) | Dependent::Array(part, _)) => {
                visit(part)
            }
            Self::MemberPointer(class, member) => [class, member].into_iter().for_each(visit),
            Self::Function(ref function) => {
                visit(function.result);
                function.parameters.iter().copied().for_each(visit);
            }
            _ => {}
        }
    }
}

impl From<FunctionType> for Type {
    fn from(function: FunctionType) -> Self {
        Self::Function(function)
    }
}

/// The integer and character types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Integer {
    /// `char`, which is signed.
    Char,
    /// `signed char`.
    SignedChar,
    /// `unsigned char`.
    UnsignedChar,
    /// `char8_t`.
    Char8,
    /// `char16_t`.
    Char16,
    /// `char32_t`.
    Char32,
    /// `wchar_t`.
    WideChar,
    /// `short`.
    Short,
    /// `unsigned short`.
    UnsignedShort,
    /// `int`.
    Int,
    /// `unsigned int`.
    UnsignedInt,
    /// `long`.
    Long,
    /// `unsigned long`.
    UnsignedLong,
    /// `long long`.
    LongLong,
    /// `unsigned long long`.
    UnsignedLongLong,
    /// `__int128`.
    Int128,
    /// `unsigned __int128`.
    UnsignedInt128,
    /// `char` on a target where it is unsigned. A model takes either kind for its target's.
    CharWithoutSign,
    /// `wchar_t` on a target where it is unsigned and has 16 bits. A model takes either kind for its
    /// target's.
    ShortWideChar,
}

impl Integer {
    /// The size, which is also the alignment.
    pub fn size(self) -> Bytes {
        Bytes::new(match self {
            Self::Char | Self::CharWithoutSign => 1,
            Self::SignedChar | Self::UnsignedChar | Self::Char8 => 1,
            Self::Char16 | Self::ShortWideChar | Self::Short | Self::UnsignedShort => 2,
            Self::Char32 | Self::WideChar | Self::Int | Self::UnsignedInt => 4,
            Self::Long | Self::UnsignedLong | Self::LongLong | Self::UnsignedLongLong => 8,
            Self::Int128 | Self::UnsignedInt128 => 16,
        })
    }

    /// Whether the type has negative values.
    pub fn is_signed(self) -> bool {
        use Integer::{Char, Int, Int128, Long, LongLong, Short, SignedChar, WideChar};
        matches!(
            self,
            Char | SignedChar | WideChar | Short | Int | Long | LongLong | Int128
        )
    }
}

/// The floating-point types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Float {
    /// `_Float16`.
    Half,
    /// `float`.
    Single,
    /// `double`.
    Double,
    /// `long double`: the x87's 80 bits, padded to 16 bytes.
    Extended,
    /// `__float128`.
    Quad,
    /// `__bf16`: the upper half of a `float`.
    Brain,
    /// Clang's `__fp16`, which has the format of `_Float16` and is only for storage.
    StoredHalf,
}

impl Float {
    /// The size, which is also the alignment.
    pub fn size(self) -> Bytes {
        Bytes::new(match self {
            Self::Half | Self::Brain | Self::StoredHalf => 2,
            Self::Single => 4,
            Self::Double => 8,
            Self::Extended | Self::Quad => 16,
        })
    }

    /// Whether no bit is set beyond those of the format.
    pub(crate) fn has_room_for(self, bits: u128) -> bool {
        let width = match self {
            Self::Extended => 80,
            _ => self.size().bits().get() as u32,
        };
        u128::BITS - bits.leading_zeros() <= width
    }
}

/// A set of `const`, `volatile` and `__restrict`. Combine them with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers(u8);

impl Qualifiers {
    /// No qualifier.
    pub const NONE: Self = Self(0);
    /// `const`.
    pub const CONST: Self = Self(1);
    /// `volatile`.
    pub const VOLATILE: Self = Self(2);
    /// `__restrict`.
    pub const RESTRICT: Self = Self(4);

    /// Whether every qualifier of `other` is in this set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The `const` and `volatile` among them, which alone take part in overloading.
    pub(crate) fn cv(self) -> Self {
        Self(self.0 & !Self::RESTRICT.0)
    }

    pub(crate) fn bits(self) -> u8 {
        self.0
    }
}

impl BitOr for Qualifiers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The `&` or `&&` after a member function's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RefQualifier {
    /// Neither.
    #[default]
    None,
    /// `&`.
    LValue,
    /// `&&`.
    RValue,
}

/// How a function takes its arguments, and which registers it preserves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// That of the x86-64 psABI.
    #[default]
    SystemV,
    /// That of Windows and UEFI: the attribute `ms_abi`.
    Microsoft,
}

/// The type of a function. `this` is not among the parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    result: TypeId,
    pub(crate) parameters: Box<[TypeId]>,
    is_variadic: bool,
    is_unprototyped: bool,
    is_noexcept: bool,
    qualifiers: Qualifiers,
    ref_qualifier: RefQualifier,
    convention: Convention,
}

impl FunctionType {
    /// A function that may throw. A parameter cannot be an array or a function, and loses its
    /// top-level qualifiers when the type is given to a model.
    pub fn new(result: TypeId, parameters: impl IntoIterator<Item = TypeId>) -> Self {
        Self {
            result,
            parameters: parameters.into_iter().collect(),
            is_variadic: false,
            is_unprototyped: false,
            is_noexcept: false,
            qualifiers: Qualifiers::NONE,
            ref_qualifier: RefQualifier::None,
            convention: Convention::SystemV,
        }
    }

    /// The return type.
    pub fn result(&self) -> TypeId {
        self.result
    }

    /// The parameter types.
    pub fn parameters(&self) -> &[TypeId] {
        &self.parameters
    }

    properties! {
        /// Whether the parameters end in `...`.
        is_variadic, with_variadic: bool;
        /// Whether it has no prototype in C, which tells a debugger to promote the arguments of a call.
        is_unprototyped, with_unprototyped: bool;
        /// Whether an exception that would leave the function calls `std::terminate`.
        is_noexcept, with_noexcept: bool;
        /// The qualifiers of `*this`.
        qualifiers, with_qualifiers: Qualifiers;
        /// The ref-qualifier of a member function.
        ref_qualifier, with_ref_qualifier: RefQualifier;
        /// The calling convention.
        convention, with_convention: Convention;
    }
}

/// Gives each fundamental type the same id in every model: its position in this list.
macro_rules! fundamental {
    ($($name:ident $spelling:literal $ty:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name),* }

        impl TypeId {$(
            #[doc = concat!("`", $spelling, "`.")]
            pub const $name: Self = Self::new(Position::$name as usize, ANY_MODEL);
        )*}

        pub(crate) const FUNDAMENTAL: &[(&str, Type)] = &[$(($spelling, $ty)),*];
    };
}

fundamental! {
    VOID "void" Type::Void;
    BOOL "bool" Type::Bool;
    CHAR "char" Type::Integer(Integer::Char);
    SIGNED_CHAR "signed char" Type::Integer(Integer::SignedChar);
    UNSIGNED_CHAR "unsigned char" Type::Integer(Integer::UnsignedChar);
    CHAR8 "char8_t" Type::Integer(Integer::Char8);
    CHAR16 "char16_t" Type::Integer(Integer::Char16);
    CHAR32 "char32_t" Type::Integer(Integer::Char32);
    WIDE_CHAR "wchar_t" Type::Integer(Integer::WideChar);
    SHORT "short" Type::Integer(Integer::Short);
    UNSIGNED_SHORT "unsigned short" Type::Integer(Integer::UnsignedShort);
    INT "int" Type::Integer(Integer::Int);
    UNSIGNED_INT "unsigned int" Type::Integer(Integer::UnsignedInt);
    LONG "long" Type::Integer(Integer::Long);
    UNSIGNED_LONG "unsigned long" Type::Integer(Integer::UnsignedLong);
    LONG_LONG "long long" Type::Integer(Integer::LongLong);
    UNSIGNED_LONG_LONG "unsigned long long" Type::Integer(Integer::UnsignedLongLong);
    INT128 "__int128" Type::Integer(Integer::Int128);
    UNSIGNED_INT128 "unsigned __int128" Type::Integer(Integer::UnsignedInt128);
    FLOAT16 "_Float16" Type::Float(Float::Half);
    FLOAT "float" Type::Float(Float::Single);
    DOUBLE "double" Type::Float(Float::Double);
    LONG_DOUBLE "long double" Type::Float(Float::Extended);
    FLOAT128 "__float128" Type::Float(Float::Quad);
    NULLPTR "std::nullptr_t" Type::NullPtr;
    VOID_POINTER "void*" Type::Pointer(TypeId::VOID);
    BFLOAT16 "__bf16" Type::Float(Float::Brain);
    FP16 "__fp16" Type::Float(Float::StoredHalf);
}
