//! What values are, and where they travel, in the terms of the x86-64 psABI (section 3.2.3).

use cxxlift_abi::Bytes;

/// A value as the machine sees it. Pointers are `I64`, and `bool` is an `I8` that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 128-bit integer.
    I128,
    /// `_Float16`. A `__bf16` travels as one too.
    F16,
    /// `float`.
    F32,
    /// `double`.
    F64,
    /// `long double`. Only its first ten bytes have meaning.
    F80,
    /// `__float128`.
    F128,
    /// A 16-byte vector.
    Vector(Lane),
    /// A 32-byte vector, with any lanes. It needs AVX.
    Vector256,
    /// A 64-byte vector, with any lanes. It needs AVX-512.
    Vector512,
}

/// The type of a vector's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lane {
    /// Sixteen 8-bit integers.
    I8,
    /// Eight 16-bit integers.
    I16,
    /// Four 32-bit integers.
    I32,
    /// Two 64-bit integers.
    I64,
    /// Four `float`s.
    F32,
    /// Two `double`s.
    F64,
}

impl Scalar {
    /// The integer of that size, if there is one.
    pub fn integer(size: Bytes) -> Option<Self> {
        let integers = [Self::I8, Self::I16, Self::I32, Self::I64, Self::I128];
        integers.into_iter().find(|integer| integer.size() == size)
    }

    /// The bytes that it takes in memory.
    pub fn size(self) -> Bytes {
        Bytes::new(match self {
            Self::I8 => 1,
            Self::I16 | Self::F16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
            Self::I128 | Self::F80 | Self::F128 | Self::Vector(_) => 16,
            Self::Vector256 => 32,
            Self::Vector512 => 64,
        })
    }

    /// The wide vector of that size, if there is one.
    pub fn wide(size: Bytes) -> Option<Self> {
        [Self::Vector256, Self::Vector512]
            .into_iter()
            .find(|wide| wide.size() == size)
    }

    /// Whether it is a vector of more than 16 bytes.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Vector256 | Self::Vector512)
    }

    /// What each half of it is taken for, if it has at least 16 bytes.
    pub fn half(self) -> Option<Self> {
        match self.size().get() {
            16 => Some(Self::I64),
            32 => Some(Self::Vector(Lane::I64)),
            64 => Some(Self::Vector256),
            _ => None,
        }
    }

    /// Whether it is one integer.
    pub fn is_integer(self) -> bool {
        matches!(
            self,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128
        )
    }

    /// Whether it is one floating-point number.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::F16 | Self::F32 | Self::F64 | Self::F80 | Self::F128
        )
    }
}

impl Lane {
    /// One lane on its own.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::I8 => Scalar::I8,
            Self::I16 => Scalar::I16,
            Self::I32 => Scalar::I32,
            Self::I64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }
}

/// Where a scalar is when a call starts or returns. Several small ones may share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Home {
    /// A general register. An `I128` takes the next one too.
    Integer {
        /// Counted in rdi, rsi, rdx, rcx, r8, r9 for arguments, and in rax, rdx for results.
        register: u8,
        /// The byte of the register at which the scalar starts.
        byte: u8,
    },
    /// A vector register.
    Sse {
        /// Counted from xmm0.
        register: u8,
        /// The byte of the register at which the scalar starts.
        byte: u8,
    },
    /// The whole of a 32-byte register, counted from ymm0. Its low half is that number's `Sse`.
    Ymm(u8),
    /// The whole of a 64-byte register, counted from zmm0.
    Zmm(u8),
    /// A result in st(0) or st(1).
    X87(u8),
    /// The argument area on the stack, at this distance from its start.
    Stack(Bytes),
}

impl Home {
    /// The home of a scalar that has a vector register to itself.
    pub(crate) fn whole(register: u8, scalar: Scalar) -> Self {
        match scalar {
            Scalar::Vector256 => Self::Ymm(register),
            Scalar::Vector512 => Self::Zmm(register),
            _ => Self::Sse { register, byte: 0 },
        }
    }

    /// The name of the register that holds an argument with this home, such as `rdi`.
    pub fn argument_register(self) -> Option<&'static str> {
        self.register(&["rdi", "rsi", "rdx", "rcx", "r8", "r9"])
    }

    /// The name of the register that holds a result with this home, such as `rax`.
    pub fn result_register(self) -> Option<&'static str> {
        self.register(&["rax", "rdx"])
    }

    fn register(self, general: &[&'static str]) -> Option<&'static str> {
        macro_rules! numbered {
            ($prefix:literal: $($number:literal)*) => { &[$(concat!($prefix, $number)),*][..] };
        }
        let (names, register) = match self {
            Self::Integer { register, .. } => (general, register),
            Self::Sse { register, .. } => (numbered!("xmm": 0 1 2 3 4 5 6 7), register),
            Self::Ymm(register) => (numbered!("ymm": 0 1 2 3 4 5 6 7), register),
            Self::Zmm(register) => (numbered!("zmm": 0 1 2 3 4 5 6 7), register),
            Self::X87(register) => (numbered!("st": 0 1), register),
            Self::Stack(_) => return None,
        };
        names.get(usize::from(register)).copied()
    }
}
