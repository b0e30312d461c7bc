//! What becomes of each thing that Clang's parser accepts and leaves to a back end.
//!
//! Each table covers one of Clang's own lists, and a test walks that list. An entry without a
//! verdict is refused, so whatever a later Clang adds cannot be dropped in silence.

pub(crate) mod attributes;
pub(crate) mod builtins;
pub(crate) mod features;
pub(crate) mod options;
pub(crate) mod pragmas;
mod table;
#[cfg(test)]
mod tests;

/// What cxxlift does with an attribute, a pragma, a builtin or an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The object does what it asks, through Sema or through us.
    Honoured,
    /// It has no effect, and the object is right all the same, for this reason.
    Harmless(&'static str),
    /// It is an error, for this reason.
    Refused(&'static str),
}

/// Makes every run of Clang follow the tables of pragmas and features.
pub(crate) fn install() {
    cxxlift_clang_bridge::judge_pragmas(pragmas::refusal);
    cxxlift_clang_bridge::judge_feature_tests(features::is_refused);
}
