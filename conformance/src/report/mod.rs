//! The outcome of every case, by section of the specification, as text, XML and a page.
//!
//! No report holds a time or a temporary path, so two runs that go alike give the same bytes.

mod junit;
mod page;
mod sections;

use std::fmt;

use crate::Compiler;
use crate::outcome::{Finding, Outcome, Verdict};
use sections::{GENERATORS, SPECIFICATION, group_of};

/// It displays as the findings and then the table.
pub struct Report<'a> {
    compilers: &'a [Compiler; 2],
    rows: Vec<Row>,
}

struct Row {
    group: String,
    number: &'static str,
    title: String,
    scope: &'static str,
    cases: Vec<(String, Outcome)>,
}

impl Row {
    fn new([group, number, title, scope]: [&'static str; 4]) -> Self {
        Self {
            group: group.into(),
            number,
            title: title.into(),
            scope,
            cases: Vec::new(),
        }
    }
}

/// How many cases of these rows have each verdict.
fn counts<'a>(rows: impl IntoIterator<Item = &'a Row>) -> [usize; 3] {
    let mut counts = [0; 3];
    for (_, outcome) in rows.into_iter().flat_map(|row| &row.cases) {
        counts[outcome.verdict() as usize] += 1;
    }
    counts
}

impl<'a> Report<'a> {
    pub fn new(
        compilers: &'a [Compiler; 2],
        cases: impl Iterator<Item = (String, Outcome)>,
    ) -> Self {
        let mut rows: Vec<_> = SPECIFICATION
            .into_iter()
            .chain(GENERATORS)
            .map(Row::new)
            .collect();
        for (name, outcome) in cases {
            let group = group_of(&name);
            let index = rows.iter().position(|row| row.group == group);
            let index = index.unwrap_or_else(|| {
                let other = Row {
                    group: group.into(),
                    title: group.into(),
                    ..Row::new(["", "other", "", ""])
                };
                let index = rows.len() - GENERATORS.len();
                rows.insert(index, other);
                index
            });
            rows[index].cases.push((name, outcome));
        }
        Self { compilers, rows }
    }

    /// The worst of any case.
    pub fn verdict(&self) -> Verdict {
        let cases = self.rows.iter().flat_map(|row| &row.cases);
        (cases.map(|(_, outcome)| outcome.verdict()).max()).unwrap_or(Verdict::Agreed)
    }

    pub fn junit(&self) -> impl fmt::Display {
        fmt::from_fn(|out| junit::write(self, out))
    }

    pub fn page(&self) -> impl fmt::Display {
        fmt::from_fn(|out| page::write(self, out))
    }

    fn title(&self) -> String {
        format!("{} against {}", self.compilers[0], self.compilers[1])
    }

    fn rows_that_ran(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.cases.is_empty())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Failures come last, where a terminal still shows them.
        for (word, is_known) in [("known", true), ("FAILED", false)] {
            for (name, outcome) in self.rows.iter().flat_map(|row| &row.cases) {
                for finding in outcome
                    .findings
                    .iter()
                    .filter(|it| it.known.is_some() == is_known)
                {
                    writeln!(out, "{}", printable(&format!("{word}: {name}: {finding}")))?;
                }
            }
        }
        let mut line = |title: &str, cells: [String; 3]| {
            let [agreed, known, failed] = cells;
            writeln!(
                out,
                "{:<42}{agreed:>7}{known:>7}{failed:>7}",
                printable(title)
            )
        };
        let heading = format!("\n{:<42}", "section");
        line(&heading, Verdict::ALL.map(|verdict| verdict.word().into()))?;
        for row in self.rows_that_ran() {
            let title = format!("{:<8} {}", row.number, row.title);
            line(&title, counts([row]).map(|count| count.to_string()))?;
        }
        line("total", counts(&self.rows).map(|count| count.to_string()))
    }
}

/// All but the program. The messages behind a known finding are left to the fuller reports.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.summary)?;
        match &self.known {
            Some(reason) => write!(out, "\n  {reason}")?,
            None => (self.log.lines()).try_for_each(|line| write!(out, "\n  {line}"))?,
        }
        match &self.saved {
            Some(folder) => write!(out, "\n  shrunk and saved in {}", folder.display()),
            None => Ok(()),
        }
    }
}

/// Spells out the characters that would command a terminal, or that XML cannot hold.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        let is_unfit = character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
        match character {
            '\n' | '\t' => shown.push(character),
            _ if is_unfit => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Text for an element or a quoted attribute, of either HTML or XML.
fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into()
}
