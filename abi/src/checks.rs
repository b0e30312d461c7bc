//! The mistakes that a program can be made to look for as it runs.

use std::ops::{BitAnd, BitOr, Sub};

/// A set of sanitizers' checks. Each has the name that `-fsanitize=` gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks(u64);

macro_rules! checks {
    ($($(#[$doc:meta])* $constant:ident $name:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }

        impl Checks {
            $($(#[$doc])* pub const $constant: Self = Self(1 << Position::$constant as u32);)*

            const NAMES: &[(&str, Self)] = &[$(($name, Self::$constant)),*];
        }
    };
}

checks! {
    /// AddressSanitizer: an access outside an object, or outside its life.
    ADDRESS "address";
    /// For a variable, AddressSanitizer's check that it is not used before its initialiser has run.
    INITIALISATION_ORDER "";
    /// LeakSanitizer, which needs only its runtime.
    LEAK "leak";
    /// ThreadSanitizer: a data race.
    THREAD "thread";
    /// No check, but the feedback by which libFuzzer chooses its inputs.
    FUZZER "fuzzer-no-link";
    /// A pointer or reference that is not aligned for its type.
    ALIGNMENT "alignment";
    /// An index outside an array's known bound.
    ARRAY_BOUNDS "array-bounds";
    /// A `bool` that is neither `true` nor `false`.
    BOOL "bool";
    /// An argument that a builtin does not allow.
    BUILTIN "builtin";
    /// A value outside the range of its enumeration.
    ENUM "enum";
    /// A floating-point value that does not fit the integer that it is converted to.
    FLOAT_CAST_OVERFLOW "float-cast-overflow";
    /// A call through a pointer of another type than the function's.
    FUNCTION "function";
    /// A division of an integer by zero.
    INTEGER_DIVIDE_BY_ZERO "integer-divide-by-zero";
    /// A null argument for a parameter that is declared `nonnull`.
    NONNULL_ATTRIBUTE "nonnull-attribute";
    /// The use of a null pointer as an object.
    NULL "null";
    /// The use of storage that the optimiser finds too small for its type.
    OBJECT_SIZE "object-size";
    /// Arithmetic on a pointer that wraps round, or that starts or ends at null.
    POINTER_OVERFLOW "pointer-overflow";
    /// Reaching the end of a function that should return a value.
    RETURN "return";
    /// A null result of a function that is declared `returns_nonnull`.
    RETURNS_NONNULL_ATTRIBUTE "returns-nonnull-attribute";
    /// A left shift of a negative number, or one that overflows.
    SHIFT_BASE "shift-base";
    /// A shift by a negative count, or by the width or more.
    SHIFT_EXPONENT "shift-exponent";
    /// Signed arithmetic that overflows.
    SIGNED_INTEGER_OVERFLOW "signed-integer-overflow";
    /// Reaching what is declared unreachable.
    UNREACHABLE "unreachable";
    /// An array of variable length whose length is not positive.
    VLA_BOUND "vla-bound";
    /// The use of an object as a class that its virtual table says it is not.
    VPTR "vptr";
    /// A division of a floating-point number by zero.
    FLOAT_DIVIDE_BY_ZERO "float-divide-by-zero";
    /// An implicit conversion that changes a value to fit a bit-field.
    IMPLICIT_BITFIELD_CONVERSION "implicit-bitfield-conversion";
    /// An implicit conversion that changes the sign of an integer.
    IMPLICIT_INTEGER_SIGN_CHANGE "implicit-integer-sign-change";
    /// An implicit conversion that loses bits of an integer, from or to a signed type.
    IMPLICIT_SIGNED_INTEGER_TRUNCATION "implicit-signed-integer-truncation";
    /// The same between unsigned types.
    IMPLICIT_UNSIGNED_INTEGER_TRUNCATION "implicit-unsigned-integer-truncation";
    /// Unsigned arithmetic that wraps.
    UNSIGNED_INTEGER_OVERFLOW "unsigned-integer-overflow";
    /// A left shift that loses bits of an unsigned number.
    UNSIGNED_SHIFT_BASE "unsigned-shift-base";
}

impl Checks {
    /// No check.
    pub const NONE: Self = Self(0);
    /// Every check.
    pub const ALL: Self = Self((1 << Self::NAMES.len()) - 1);
    /// UndefinedBehaviorSanitizer's: those from [`Self::ALIGNMENT`] to [`Self::VPTR`].
    pub const UNDEFINED: Self = Self(Self::VPTR.0 * 2 - Self::ALIGNMENT.0);
    /// The same runtime's checks of what is defined but seldom meant: those from
    /// [`Self::FLOAT_DIVIDE_BY_ZERO`] to [`Self::UNSIGNED_SHIFT_BASE`].
    pub const SUSPICIOUS: Self =
        Self(Self::UNSIGNED_SHIFT_BASE.0 * 2 - Self::FLOAT_DIVIDE_BY_ZERO.0);

    /// The one check of this name. Groups, such as `undefined`, have constants instead.
    pub fn named(name: &str) -> Option<Self> {
        if name == "fuzzer" {
            return Some(Self::FUZZER);
        }
        let found = Self::NAMES.iter().find(|it| it.0 == name);
        found.filter(|_| !name.is_empty()).map(|it| it.1)
    }

    /// Whether the two sets have a check in common.
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// This set if `condition` holds, and else the empty one.
    #[must_use]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Checks {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Checks {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Checks {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
