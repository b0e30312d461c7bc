//! The source that g++ and Clang read differently, before there is a class to describe.

use cxxlift_abi::Target;

use crate::dialect::layout::{
    CAPTURES_AS_MENTIONED, DEPENDENT_MEMBER_IS_UNPACKED, ENUM_ALIGNMENT_ONLY_RISES,
    LAST_ALIGNMENT_WINS, NOEXCEPT_CAPTURES_CONSTANTS, PACKS_AT_CLOSING_BRACE,
};

/// A way to read source that bears on layout, and that only one compiler has. A front end that
/// parses C++ asks about these, and describes its classes accordingly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// Of several `alignas` or `aligned` on a class the last counts, rather than the greatest.
    LastAlignmentWins,
    /// `aligned` on an enumeration does not lower its alignment.
    EnumAlignmentOnlyRises,
    /// `packed` on a member is ignored if its alignment depends on a template parameter.
    DependentMemberIsUnpacked,
    /// A class obeys the `#pragma pack` that holds at its closing brace, rather than its opening one.
    PacksAtClosingBrace,
    /// A lambda captures each variable where it first names it, even in a discarded statement, and
    /// packs last.
    CapturesAsMentioned,
    /// A `noexcept` lambda also captures the constants of which it uses only the value.
    NoexceptCapturesConstants,
}

impl Reading {
    /// Whether the target's compiler reads source this way.
    pub fn holds(self, target: Target) -> bool {
        let rule = match self {
            Self::LastAlignmentWins => LAST_ALIGNMENT_WINS,
            Self::EnumAlignmentOnlyRises => ENUM_ALIGNMENT_ONLY_RISES,
            Self::DependentMemberIsUnpacked => DEPENDENT_MEMBER_IS_UNPACKED,
            Self::PacksAtClosingBrace => PACKS_AT_CLOSING_BRACE,
            Self::CapturesAsMentioned => CAPTURES_AS_MENTIONED,
            Self::NoexceptCapturesConstants => NOEXCEPT_CAPTURES_CONSTANTS,
        };
        rule.holds(target)
    }
}
