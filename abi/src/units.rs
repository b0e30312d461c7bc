//! Sizes, offsets and alignments, as types that cannot be mistaken for one another.

use std::fmt;
use std::ops::{Add, AddAssign, Neg, Sub};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($number);

        impl $name {
            /// None at all.
            pub const ZERO: Self = Self(0);

            /// Wraps a number.
            pub const fn new(count: $number) -> Self {
                Self(count)
            }

            /// The bare number.
            pub const fn get(self) -> $number {
                self.0
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }
    };
}

quantity! {
    /// A size, or a distance from the start of an object, in bytes.
    Bytes(u64)
}
quantity! {
    /// A width, or a distance from the start of an object, in bits.
    Bits(u64)
}
quantity! {
    /// A signed distance in bytes.
    Offset(i64)
}

impl Bytes {
    /// The size of the largest object. Sums of a few such sizes, even in bits, cannot overflow.
    pub const LIMIT: Self = Self(1 << 56);

    /// The same distance in bits.
    pub const fn bits(self) -> Bits {
        Bits(self.0 * 8)
    }

    /// The same distance, signed.
    pub const fn offset(self) -> Offset {
        Offset(self.0 as i64)
    }

    /// The next multiple of `align`.
    pub const fn align_to(self, align: Align) -> Self {
        Self(self.0.next_multiple_of(align.get()))
    }

    /// The size of `count` such objects, unless that is above [`Self::LIMIT`].
    pub fn times(self, count: u64) -> Option<Self> {
        let total = self.0.checked_mul(count).map(Self);
        total.filter(|&total| total <= Self::LIMIT)
    }
}

impl Bits {
    /// The whole bytes in this distance.
    pub const fn floor(self) -> Bytes {
        Bytes(self.0 / 8)
    }

    /// The bytes that this distance touches.
    pub const fn ceil(self) -> Bytes {
        Bytes(self.0.div_ceil(8))
    }
}

impl Neg for Offset {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align {
    log2: u8,
}

impl Align {
    /// No constraint.
    pub const ONE: Self = Self { log2: 0 };
    /// The alignment of a pointer.
    pub const EIGHT: Self = Self { log2: 3 };
    /// The alignment of the stack, and of what `operator new` returns.
    pub const SIXTEEN: Self = Self { log2: 4 };

    /// The alignment of that many bytes, which must be a power of two up to 2³².
    pub const fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 {
            let log2 = bytes.trailing_zeros() as u8;
            Some(Self { log2 })
        } else {
            None
        }
    }

    /// The alignment in bytes.
    pub const fn get(self) -> u64 {
        1 << self.log2
    }

    /// The alignment as a size.
    pub const fn bytes(self) -> Bytes {
        Bytes(self.get())
    }
}
