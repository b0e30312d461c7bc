//! A table from names to verdicts, written as a row for each reason.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Verdict;

/// Each row lists patterns, apart by white space. As in a shell, `a{b,c}` stands for `ab` and `ac`.
/// A pattern that ends in `*` covers the names that start with it and have no entry of their own.
/// Only a refusal may have one, so a new name is never accepted unseen.
pub(super) struct Table {
    pub rows: &'static [(Verdict, &'static str)],
    names: OnceLock<FxHashMap<String, Verdict>>,
}

fn expand(pattern: &str, found: &mut impl FnMut(String)) {
    let Some((before, rest)) = pattern.split_once('{') else {
        return found(pattern.to_owned());
    };
    let (choices, after) = rest.split_once('}').expect("a pattern's braces are closed");
    for choice in choices.split(',') {
        expand(&[before, choice, after].concat(), found);
    }
}

/// Whether a pattern stands for a name, without spelling out all that it stands for.
fn covers(pattern: &str, name: &str) -> bool {
    let Some((before, rest)) = pattern.split_once('{') else {
        return (pattern.strip_suffix('*'))
            .map_or(pattern == name, |start| name.starts_with(start));
    };
    let Some(name) = name.strip_prefix(before) else {
        return false;
    };
    let (choices, after) = rest.split_once('}').expect("a pattern's braces are closed");
    choices.split(',').any(|choice| match after {
        "" => covers(choice, name),
        _ => (name.strip_prefix(choice)).is_some_and(|rest| covers(after, rest)),
    })
}

impl Table {
    pub const fn new(rows: &'static [(Verdict, &'static str)]) -> Self {
        Self {
            rows,
            names: OnceLock::new(),
        }
    }

    /// Visits each name or prefix that the rows list.
    pub fn for_each(&self, mut visit: impl FnMut(String, Verdict)) {
        for &(verdict, patterns) in self.rows {
            for pattern in patterns.split_ascii_whitespace() {
                expand(pattern, &mut |name| visit(name, verdict));
            }
        }
    }

    pub fn verdict(&self, name: &str) -> Option<Verdict> {
        let names = self.names.get_or_init(|| {
            let mut names = FxHashMap::default();
            self.for_each(|name, verdict| {
                names.insert(name, verdict);
            });
            names
        });
        let mut prefixes = (1..=name.len())
            .rev()
            .filter_map(|length| name.get(..length));
        let family = || prefixes.find_map(|prefix| names.get(&format!("{prefix}*")));
        names.get(name).or_else(family).copied()
    }

    /// Whether a row of refusals covers a name, which another row may still accept. Nearly every unit
    /// has feature tests, so this spares them the building of the index.
    pub fn may_refuse(&self, name: &str) -> bool {
        let mut rows = self.rows.iter();
        rows.any(|(verdict, patterns)| {
            matches!(verdict, Verdict::Refused(_))
                && (patterns.split_ascii_whitespace()).any(|pattern| covers(pattern, name))
        })
    }

    /// Whether the table lists a name, and refuses it.
    pub fn refuses(&self, name: &str) -> bool {
        self.may_refuse(name) && matches!(self.verdict(name), Some(Verdict::Refused(_)))
    }

    /// The error for a use of `name`, which the message calls `what`, unless it is accepted.
    pub fn refusal(&self, name: &str, what: impl std::fmt::Display) -> Option<String> {
        match self.verdict(name) {
            Some(Verdict::Honoured | Verdict::Harmless(_)) => None,
            Some(Verdict::Refused(reason)) => Some(format!("{what} is not supported: {reason}")),
            None => Some(format!("{what} is not supported")),
        }
    }
}
