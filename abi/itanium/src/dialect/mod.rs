//! The ways in which g++'s ABI and Clang's differ.
//!
//! Each difference is one [`Rule`], which says what one compiler does and the other does not. No
//! other code asks which dialect it is in. `docs/conformance.md` explains each rule by its name.

use cxxlift_abi::{Dialect, Standard, Target};

/// Defines the rules of one part of the ABI, and `ALL`, which lists them.
macro_rules! rules {
    ($($(#[$doc:meta])* $name:ident = $rule:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: super::Rule = $rule;)*

        #[cfg(test)]
        pub(super) const ALL: &[&str] = &[$(stringify!($name)),*];
    };
}

pub(crate) mod calls;
pub(crate) mod layout;
pub(crate) mod names;
pub(crate) mod tables;

/// A difference between the dialects, as the targets on which something is done.
///
/// [`Abi`](crate::Abi) applies the rules itself. Those that are named here also concern a front
/// end or a code generator.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    dialect: Dialect,
    first_version: u32,
    last_version: u32,
    first_standard: Standard,
    last_standard: Standard,
    /// The last release of Clang that follows it although it is not one of Clang's rules, or 0.
    last_old_clang: u32,
}

/// Every version of GCC, in C and in every edition of C++.
const GCC: Rule = Rule {
    dialect: Dialect::Gcc,
    first_version: 0,
    last_version: u32::MAX,
    first_standard: Standard::C,
    last_standard: Standard::Cxx26,
    last_old_clang: 0,
};

/// Neither compiler, as it is now.
const NEITHER: Rule = GCC.until(0).since(1);

/// Clang 22, in C and in every edition of C++.
const CLANG: Rule = Rule {
    dialect: Dialect::Clang,
    ..GCC
};

impl Rule {
    /// `trivial_abi`, `type_visibility` and `exclude_from_explicit_instantiation` have no effect.
    pub const IGNORED_ATTRIBUTES: Self = calls::IGNORED_ATTRIBUTES;
    /// A `consteval` virtual function has a slot.
    pub const CONSTEVAL_SLOTS: Self = tables::CONSTEVAL_SLOTS;
    /// An implicit virtual `operator=` or `operator==` has its slot before the declared functions.
    pub const IMPLICIT_OPERATORS_FIRST: Self = tables::IMPLICIT_OPERATORS_FIRST;
    /// Virtual functions that differ only in `&`, `&&` or `...` share one vcall offset.
    pub const NAMESAKES_SHARE_VCALL_OFFSET: Self = tables::NAMESAKES_SHARE_VCALL_OFFSET;
    /// The construction table of a virtual base starts with that base's vcall offsets.
    pub const CONSTRUCTION_VCALL_OFFSETS: Self = tables::CONSTRUCTION_VCALL_OFFSETS;
    /// A class's VTT and construction tables are in the COMDAT group of its virtual table.
    pub const VTT_IN_VTABLE_GROUP: Self = tables::VTT_IN_VTABLE_GROUP;
    /// An array of a class with a trivial destructor has a cookie if the class has an
    /// `operator delete[](void*, size_t)` and no `operator delete[](void*)`, whichever is called.
    pub const COOKIE_BY_DECLARATION: Self = tables::COOKIE_BY_DECLARATION;
    /// Of several alignments that a class requests the last counts, rather than the greatest.
    pub const LAST_ALIGNMENT_WINS: Self = layout::LAST_ALIGNMENT_WINS;
    /// `aligned` on an enumeration does not lower the alignment of a member.
    pub const ENUM_ALIGNMENT_ONLY_RISES: Self = layout::ENUM_ALIGNMENT_ONLY_RISES;
    /// Under `ms_struct`, an alias does not lower the alignment of a member of a fundamental type.
    pub const MS_STRUCT_ALIGNS_NUMBERS: Self = layout::MS_STRUCT_ALIGNS_NUMBERS;
    /// In C, an `_Atomic` whose size is no power of two is not padded. [`Abi`](crate::Abi) pads it all the
    /// same, so a front end should refuse such a type.
    pub const ATOMICS_ARE_UNPADDED: Self = layout::ATOMICS_ARE_UNPADDED;
    /// `packed` on a member is ignored if its alignment depends on a template parameter.
    pub const DEPENDENT_MEMBER_IS_UNPACKED: Self = layout::DEPENDENT_MEMBER_IS_UNPACKED;
    /// A class obeys the `#pragma pack` that holds at its closing brace, rather than its opening one.
    pub const PACKS_AT_CLOSING_BRACE: Self = layout::PACKS_AT_CLOSING_BRACE;
    /// A lambda captures each variable where it first names it, even in a discarded statement, and
    /// packs last.
    pub const CAPTURES_AS_MENTIONED: Self = layout::CAPTURES_AS_MENTIONED;
    /// A `noexcept` lambda also captures the constants of which it uses only the value.
    pub const NOEXCEPT_CAPTURES_CONSTANTS: Self = layout::NOEXCEPT_CAPTURES_CONSTANTS;
    /// A variable template is not resolved in a signature even if its arguments are known, so
    /// whatever holds it is dependent.
    pub const VARIABLE_TEMPLATES_UNRESOLVED: Self = names::VARIABLE_TEMPLATES_UNRESOLVED;
    /// A version of a function lists its features in alphabetical order, a clone has no number, and
    /// the symbol that chooses among `target` versions is mangled twice instead of ending in `.ifunc`.
    pub const VERSIONS_UNNUMBERED: Self = names::VERSIONS_UNNUMBERED;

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

    /// Widens it to Clang under `-fclang-abi-compat`, with this release or an earlier one.
    const fn or_clang_until(mut self, release: u32) -> Self {
        self.last_old_clang = release;
        self
    }

    /// Narrows it to these editions of C++ and those between them.
    const fn in_standards(mut self, first: Standard, last: Standard) -> Self {
        (self.first_standard, self.last_standard) = (first, last);
        self
    }

    /// Whether a target follows the rule.
    pub fn holds(self, target: Target) -> bool {
        if target.clang_version() <= self.last_old_clang && target.dialect() == Dialect::Clang {
            return true;
        }
        target.dialect() == self.dialect
            && (self.first_version..=self.last_version).contains(&target.abi_version())
            && (self.first_standard..=self.last_standard).contains(&target.standard())
    }
}

#[cfg(test)]
mod tests;
