//! The ways in which g++'s ABI and Clang's differ.
//!
//! Each difference is one [`Rule`], which says what one compiler does and the other does not. No
//! other code asks which dialect it is in. `docs/conformance.md` explains each rule by its name.

#![allow(dead_code, unused_macros)]

use cxxlift_abi::{Dialect, Standard, Target};

/// Defines the rules of one part of the ABI, and `ALL`, which lists them.
macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident = $rule:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: super::Rule = $rule;)*

        #[cfg(test)]
        pub(super) const ALL: &[&str] = &[$(stringify!($name)),*];
    };
}

pub(crate) mod layout;

/// The targets on which something is done.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    dialect: Dialect,
    first_version: u32,
    last_version: u32,
    first_standard: Standard,
    last_standard: Standard,
}

/// Every version of g++, in every edition of C++.
const GCC: Rule = Rule {
    dialect: Dialect::Gcc,
    first_version: 0,
    last_version: u32::MAX,
    first_standard: Standard::Cxx98,
    last_standard: Standard::Cxx26,
};

/// Clang 22, in every edition of C++.
const CLANG: Rule = Rule {
    dialect: Dialect::Clang,
    ..GCC
};

impl Rule {
    /// Narrows it to this `-fabi-version` and the later ones.
    const fn since(mut self, version: u32) -> Self {
        self.first_version = version;
        self
    }

    /// Narrows it to this `-fabi-version` and the earlier ones.
    const fn until(mut self, version: u32) -> Self {
        self.last_version = version;
        self
    }

    /// Narrows it to these editions of C++ and those between them.
    const fn in_standards(mut self, first: Standard, last: Standard) -> Self {
        (self.first_standard, self.last_standard) = (first, last);
        self
    }

    pub(crate) fn holds(self, target: Target) -> bool {
        target.dialect() == self.dialect
            && (self.first_version..=self.last_version).contains(&target.abi_version())
            && (self.first_standard..=self.last_standard).contains(&target.standard())
    }
}
