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

    /// The error for a use of `name`, which the message calls `what`, unless it is accepted.
    pub fn refusal(&self, name: &str, what: impl std::fmt::Display) -> Option<String> {
        match self.verdict(name) {
            Some(Verdict::Honoured | Verdict::Harmless(_)) => None,
            Some(Verdict::Refused(reason)) => Some(format!("{what} is not supported: {reason}")),
            None => Some(format!("{what} is not supported")),
        }
    }
}
