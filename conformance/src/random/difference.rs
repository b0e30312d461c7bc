//! Says which side differs and in what, from what random programs print.
//!
//! Each line that they print is `subject: value`. A subject may end in the halves that it concerns,
//! such as `when a.cpp calls b.cpp`, and a value that the standard rules out holds [`WRONG`].

use crate::fault::{Stage, first_difference, quote_line, shorten};
use crate::{Build, Fault};

const WRONG: &str = "(wrong: ";
const HALVES: [&str; 4] = [
    " in a.cpp",
    " in b.cpp",
    " when a.cpp calls b.cpp",
    " when b.cpp calls a.cpp",
];
/// The most words of a value that are shown before the first that differs, and from it on.
const CONTEXT: usize = 4;

/// What is wrong with one build of a random program.
#[derive(Clone)]
pub struct Difference {
    pub fault: Fault,
    pub summary: String,
    /// The subject that was being printed, if the program got that far.
    pub subject: Option<String>,
    /// Whether one compiler fails with no other to compare it with, or to mix it with.
    pub is_own: bool,
}

fn split(line: &str) -> (&str, &str) {
    let line = line.trim_end();
    line.split_once(": ")
        .unwrap_or((line.trim_end_matches(':'), ""))
}

/// A subject with the compilers of a mixture in place of its halves, or else without them.
fn attribute(subject: &str, build: Build) -> String {
    let Some(halves) = HALVES.iter().find(|halves| subject.ends_with(*halves)) else {
        return subject.into();
    };
    let word = |word: &str| match word {
        "a.cpp" => build.halves[0].to_string(),
        "b.cpp" => build.halves[1].to_string(),
        _ => word.into(),
    };
    let words: Vec<_> = halves
        .split(' ')
        .filter(|_| build.is_mixed())
        .map(word)
        .collect();
    subject.replace(halves, &words.join(" "))
}

/// Two values, cut down to the words around their first difference.
fn contrast(values: [&str; 2]) -> [String; 2] {
    let [a, b] = values.map(|value| value.split(' ').collect::<Vec<_>>());
    let same = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let start = same.saturating_sub(CONTEXT);
    [a, b].map(|words| {
        let end = words.len().min(same + CONTEXT);
        let before = if start > 0 { "... " } else { "" };
        let after = if end < words.len() { " ..." } else { "" };
        match words[start..end].join(" ") {
            shown if shown.is_empty() => "nothing".into(),
            shown => shorten(&format!("{before}{shown}{after}")),
        }
    })
}

impl Difference {
    /// What a build printed if that is right, as far as it can be told. `reference` is another
    /// build and its output.
    pub fn find(
        build: Build,
        result: Result<String, Fault>,
        reference: Option<(Build, &str)>,
    ) -> Result<String, Box<Self>> {
        let printed = match &result {
            Ok(printed) => printed,
            Err(fault) => &fault.printed,
        };
        // A crash is often the late effect of a difference that the program has already printed.
        let whole_lines = match result {
            Ok(_) => printed,
            Err(_) => &printed[..printed.rfind('\n').map_or(0, |end| end + 1)],
        };
        let wrong = whole_lines.lines().position(|line| line.contains(WRONG));
        let unlike = reference.and_then(|(other, expected)| {
            let (number, lines) = first_difference(expected, whole_lines)?;
            (result.is_ok() || lines[1].is_some()).then_some((number - 1, other, lines))
        });
        Err(Box::new(match (wrong, unlike, &result) {
            (Some(index), unlike, _) if unlike.is_none_or(|(first, ..)| index <= first) => {
                Self::wrong(build, whole_lines.lines().nth(index).unwrap_or_default())
            }
            (_, Some((_, other, lines)), _) => Self::unlike([other, build], lines),
            (_, _, Err(fault)) => Self::failed(build, fault),
            _ => return Ok(printed.clone()),
        }))
    }

    fn of_output(summary: String, subject: &str, is_own: bool) -> Self {
        Self {
            fault: Fault::new(Stage::Output, String::new()),
            summary,
            subject: Some(subject.into()),
            is_own,
        }
    }

    fn wrong(build: Build, line: &str) -> Self {
        let (subject, value) = split(line);
        let complaint = value.split_once(WRONG).map_or(value, |(_, rest)| rest);
        let value = shorten(complaint.split(')').next().unwrap_or_default());
        let named = attribute(subject, build);
        let summary = match build.is_mixed() {
            true => format!("{named}: {value} ({build})"),
            false => format!("{build} contradicts the standard: {named}: {value}"),
        };
        Self::of_output(summary, subject, !build.is_mixed())
    }

    fn unlike([reference, build]: [Build; 2], lines: [Option<&str>; 2]) -> Self {
        let [(subject, expected), (other, found)] = lines.map(|it| split(it.unwrap_or_default()));
        let (named, [expected, found]) = (attribute(subject, build), contrast([expected, found]));
        let [a, b] = [reference, build].map(|build| build.halves[0]);
        let summary = if subject != other {
            let [expected, found] = lines.map(quote_line);
            format!("{build} prints {found} where {reference} prints {expected}")
        } else if build.is_mixed() {
            format!("{named}: {found} from {build}, but {expected} from each compiler alone")
        } else if a == b {
            format!("{named}: {expected} from {reference}, but {found} from {build}")
        } else {
            format!("{named}: {a} {expected}, {b} {found}")
        };
        Self::of_output(summary, subject, a == b && !build.is_mixed())
    }

    fn failed(build: Build, fault: &Fault) -> Self {
        let last = fault
            .printed
            .lines()
            .next_back()
            .filter(|_| fault.stage == Stage::Run);
        let subject = last.map(|line| split(line).0.to_owned());
        let place = subject
            .as_ref()
            .map(|it| format!(" at: {}", attribute(it, build)));
        Self {
            summary: format!("{build} {}{}", fault.what, place.unwrap_or_default()),
            fault: fault.clone(),
            subject,
            is_own: !build.is_mixed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Compiler, Level};

    fn summary(halves: [&Compiler; 2], expected: &str, found: &str) -> String {
        let (gcc, levels) = (Compiler::gcc(), [Level::O0; 2]);
        let reference = Some((Build::alone(&gcc, Level::O0), expected));
        let difference = Difference::find(Build { halves, levels }, Ok(found.into()), reference);
        difference.err().unwrap().summary
    }

    #[test]
    fn each_side_has_its_value() {
        let lines = [
            "offset of C3::m2 in b.cpp: 8\n",
            "offset of C3::m2 in b.cpp: 12\n",
        ];
        assert_eq!(
            summary([&Compiler::clang(); 2], lines[0], lines[1]),
            "offset of C3::m2: g++ 8, clang++-22 12"
        );
    }

    #[test]
    fn a_mixture_says_who_calls_whom() {
        let subject = "argument 3 of f2 when b.cpp calls a.cpp";
        let lines = [
            format!("{subject}: 7\n"),
            format!("{subject}: (wrong: lost)\n"),
        ];
        let summary = summary([&Compiler::gcc(), &Compiler::clang()], &lines[0], &lines[1]);
        assert!(summary.starts_with("argument 3 of f2 when clang++-22 calls g++: lost ("));
    }

    #[test]
    fn a_long_value_is_cut_to_where_it_differs() {
        let values = contrast(["a b c d e f g h i j k", "a b c d e f X h"]);
        assert_eq!(values, ["... c d e f g h i j ...", "... c d e f X h"]);
    }
}
