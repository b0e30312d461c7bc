//! What becomes of each of Clang's language, code generation and target options.
//!
//! The tables name the members of `LangOptions`, `CodeGenOptions` and `TargetOptions`. They are
//! checked against the options that the unit was really parsed with, so it makes no difference how a
//! flag got there. A verdict is on an option that has other than its usual value.
//!
//! An entry is `Member`, or `Member:-flag` where a flag tells the user more than the member's name.

mod code;
mod language;
#[cfg(test)]
mod tests;

use cxxlift_abi::{Checks, Error, Result};
use cxxlift_clang_bridge::Unit;
use rustc_hash::FxHashSet;

use super::Verdict;

/// Options that are not honoured, and without which the program behaves the same. As with the
/// command's flags, each draws a warning with this reason.
const UNKEPT: &[(&str, &str)] = &[
    (
        "debug information is 32-bit DWARF 5, and stays in the object",
        "SplitDwarfFile:-gsplit-dwarf Dwarf64:-gdwarf64 EmitCodeView:-gcodeview
         EmbedSource:-gembed-source",
    ),
    (
        "no such report is written",
        "StackUsageOutput:-fstack-usage StackSizeSection:-fstack-size-section TimeTrace:-ftime-trace
         TimeTracePath:-ftime-trace OptRecordFile:-fsave-optimization-record
         RecordCommandLine:-frecord-command-line",
    ),
];

/// What Clang sets for `-fsanitize=fuzzer`. With that flag they only guide a search, and all but the
/// depth of the stack are honoured. Without it, the program's own functions would wait for calls in vain.
const FOR_FUZZER: &str = "SanitizeCoverage SanitizeCoverageType SanitizeCoverageIndirectCalls
    SanitizeCoverageTraceCmp SanitizeCoverageInline8bitCounters SanitizeCoveragePCTable
    SanitizeCoverageStackDepth";

#[derive(Clone, Copy)]
struct Entry {
    member: &'static str,
    /// What a message calls it.
    name: &'static str,
}

fn entries(row: &'static str) -> impl Iterator<Item = Entry> {
    row.split_ascii_whitespace().map(|entry| {
        let (member, name) = entry.split_once(':').unwrap_or((entry, entry));
        Entry { member, name }
    })
}

fn verdicts() -> impl Iterator<Item = (&'static Verdict, Entry)> {
    let rows = language::ROWS.iter().chain(code::ROWS);
    rows.flat_map(|(verdict, row)| entries(row).map(move |entry| (verdict, entry)))
}

/// Fails if the unit was parsed with an option that is refused, or that has no verdict.
pub(crate) fn check(unit: Unit<'_>) -> Result<()> {
    let options = unit.options().into_iter();
    let mut unusual: FxHashSet<&str> = options
        .filter_map(|option| (!option.is_usual).then_some(option.name))
        .collect();
    if (unit.sanitizers().enabled.iter()).any(|it| Checks::named(it) == Some(Checks::FUZZER)) {
        entries(FOR_FUZZER).for_each(|entry| _ = unusual.remove(entry.member));
    }
    for (verdict, Entry { member, name }) in verdicts() {
        if unusual.remove(member)
            && let Verdict::Refused(reason) = verdict
        {
            return Err(Error::new(format!(
                "cannot honour Clang's option '{name}': {reason}"
            )));
        }
    }
    let mut warned = FxHashSet::default();
    for &(reason, row) in UNKEPT {
        for Entry { member, name } in entries(row) {
            if unusual.remove(member) && warned.insert(name) && unit.shows_warnings() {
                eprintln!("cxxlift: warning: Clang's option '{name}' is not honoured: {reason}");
            }
        }
    }
    match unusual.into_iter().min() {
        Some(member) => Err(Error::new(format!(
            "cannot honour Clang's option '{member}': cxxlift does not know it"
        ))),
        None => Ok(()),
    }
}
