//! What went wrong with one build, in a line and in full.

use std::path::Path;
use std::process::Command;
use std::{fmt, io, iter};

use crate::process::{End, Finished};

/// The most lines of a command's messages that a report shows.
const LOG_LINES: usize = 20;
/// The most characters of one line that a report shows.
const LINE_WIDTH: usize = 400;

/// What a compiler says when it crashes. Its driver survives, and may exit as for any error.
const CRASHES: [&str; 3] = [
    "internal compiler error",
    "PLEASE submit a bug report",
    "panicked at",
];
/// What marks the line that says why a command failed, the most telling first.
const CAUSES: [&str; 7] = [
    "internal compiler error",
    "sorry, unimplemented",
    "undefined reference",
    "undefined symbol",
    "multiple definition",
    "discarded section",
    "error",
];

/// How far a build got before it went wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Compile,
    Link,
    /// The program did not exit with status 0.
    Run,
    /// The program printed something else.
    Output,
}

/// What went wrong with a build.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) stage: Stage,
    /// What the build does, as words that can follow its name.
    pub(crate) what: String,
    pub(crate) timed_out: bool,
    command: String,
    /// All that the command wrote to standard error.
    pub(crate) messages: String,
    /// All that it wrote to standard output.
    pub(crate) printed: String,
}

impl Fault {
    /// The failure of `command`. The name of `scratch` differs in each run, so it is left out.
    pub(crate) fn of_command(
        stage: Stage,
        command: &Command,
        done: io::Result<Finished>,
        scratch: &Path,
    ) -> Self {
        let tidy = |text: &str| text.replace(&format!("{}/", scratch.display()), "");
        let words = iter::once(command.get_program()).chain(command.get_args());
        let words: Vec<_> = words
            .map(|word| quote(&tidy(&word.to_string_lossy())))
            .collect();
        let mut fault = Self::new(stage, String::new());
        fault.command = words.join(" ");
        match done {
            Ok(done) => {
                (fault.messages, fault.printed) = (tidy(&done.stderr), done.stdout);
                fault.timed_out = matches!(done.end, End::TimedOut(_));
                fault.what = describe(stage, done.end, &fault.messages);
            }
            Err(error) => fault.what = format!("cannot be run: {error}"),
        }
        fault
    }

    pub(crate) fn new(stage: Stage, what: String) -> Self {
        Self {
            stage,
            what,
            timed_out: false,
            command: String::new(),
            messages: String::new(),
            printed: String::new(),
        }
    }

    /// Fails with the first line that differs.
    pub(crate) fn unless_equal(expected: &str, actual: &str) -> Result<(), Self> {
        let Some((number, lines)) = first_difference(expected, actual) else {
            return Ok(());
        };
        let [expected, actual] = lines.map(quote_line);
        let what = format!("prints {actual} in line {number}, where {expected} is expected");
        Err(Self::new(Stage::Output, what))
    }

    /// The command that failed, and the start of its messages.
    pub(crate) fn log(&self) -> String {
        let last = (self.printed.lines().next_back()).map(|line| format!("last printed: {line}"));
        let lines = (self.messages.lines().take(LOG_LINES)).chain(last.as_deref());
        lines.fold(self.command.clone(), |log, line| {
            log + "\n" + &shorten(line)
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.what)?;
        (self.log().lines()).try_for_each(|line| write!(out, "\n  {line}"))
    }
}

impl std::error::Error for Fault {}

fn describe(stage: Stage, end: End, messages: &str) -> String {
    let cause = match cause(messages.lines()) {
        Some(line) => format!(": {line}"),
        None => format!(" ({end})"),
    };
    let crashed = end.code().is_none() || CRASHES.iter().any(|mark| messages.contains(mark));
    match (stage, end) {
        (Stage::Compile, End::TimedOut(_)) => format!("hangs while compiling ({end})"),
        (Stage::Compile, _) if crashed => format!("crashes while compiling{cause}"),
        (Stage::Compile, _) => format!("rejects the program{cause}"),
        (Stage::Link, _) => format!("does not link{cause}"),
        (_, End::TimedOut(_)) => format!("gives a program that hangs ({end})"),
        _ if crashed => format!("gives a program that crashes ({end})"),
        _ => format!("gives a program that fails ({end})"),
    }
}

/// The one of a command's lines of messages that best says why it failed.
pub(crate) fn cause<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Option<String> {
    CAUSES.iter().find_map(|mark| {
        let line = lines.clone().find(|line| line.contains(mark))?;
        // A linker starts the line with an offset in a temporary object, which helps nobody.
        let start = line.find("): ").filter(|&at| Some(at) < line.find(mark));
        Some(shorten(&line[start.map_or(0, |at| at + 3)..]))
    })
}

/// The number of the first line in which two texts differ, and that line of each.
pub(crate) fn first_difference<'a>(
    a: &'a str,
    b: &'a str,
) -> Option<(usize, [Option<&'a str>; 2])> {
    let pairs = a.split_inclusive('\n').zip(b.split_inclusive('\n'));
    let same = pairs.take_while(|(a, b)| a == b).count();
    (a != b).then(|| {
        (
            same + 1,
            [a, b].map(|text| text.split_inclusive('\n').nth(same)),
        )
    })
}

pub(crate) fn quote_line(line: Option<&str>) -> String {
    line.map_or("nothing".into(), |line| format!("{:?}", shorten(line)))
}

pub(crate) fn shorten(line: &str) -> String {
    match line.char_indices().nth(LINE_WIDTH) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.into(),
    }
}

/// A word as a shell would need it. `shlex` alone would also quote the `=` of an ordinary flag.
fn quote(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "+,-./:=_".contains(c));
    match shlex::try_quote(word) {
        Ok(quoted) if !is_plain => quoted.into(),
        _ => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_names_its_line() {
        assert!(Fault::unless_equal("a\nb\n", "a\nb\n").is_ok());
        let fault = Fault::unless_equal("a\nb\n", "a\n").unwrap_err();
        assert_eq!(
            fault.what,
            r#"prints nothing in line 2, where "b\n" is expected"#
        );
        assert!(Fault::unless_equal("a\n", "a").is_err());
    }
}
