//! Replays the gdb session that is recorded beside a fixture. `docs/debugging.md` has the format.

use crate::session::{LEVELS, Session, fixture, source};

struct Exchange {
    command: String,
    patterns: Vec<String>,
}

/// Whether a line holds the parts of a pattern in order. A pattern that ends in a digit does not
/// match the start of a longer number.
pub fn matches(pattern: &str, line: &str) -> bool {
    let Some((part, rest)) = pattern.split_once('*') else {
        let ends_in_digit = pattern.ends_with(|last: char| last.is_ascii_digit());
        let goes_on =
            |at: usize| line[at + pattern.len()..].starts_with(|next: char| next.is_ascii_digit());
        return line
            .match_indices(pattern)
            .any(|(at, _)| !(ends_in_digit && goes_on(at)));
    };
    line.split_once(part)
        .is_some_and(|(_, after)| matches(rest, after))
}

/// Replaces each `@name` that stands for a line by its number.
fn resolve(text: &str, source: &str, file: &str) -> String {
    let Some((before, name)) = text
        .rsplit_once('@')
        .filter(|(before, _)| !before.ends_with("// "))
    else {
        return text.to_owned();
    };
    let marker = format!("// @{name}");
    match source.lines().position(|line| line.ends_with(&marker)) {
        Some(index) if before.ends_with(':') => format!("{before}{}", index + 1),
        Some(index) => format!("{before}{file}:{}", index + 1),
        None => text.to_owned(),
    }
}

fn exchanges(name: &str, level: &str) -> Vec<Exchange> {
    let read = |file: &str| std::fs::read_to_string(fixture(&format!("debugging/{file}"))).unwrap();
    let file = source(name);
    let source = read(&file);
    let (mut exchanges, mut applies) = (Vec::new(), false);
    for line in read(&format!("{name}.gdb")).lines() {
        let line = resolve(line, &source, &file);
        if let Some(levels) = line.strip_prefix("levels ") {
            applies = levels.split(' ').any(|name| level == format!("-O{name}"));
        } else if let (Some(command), true) = (line.strip_prefix("(gdb) "), applies) {
            let (command, patterns) = (command.to_owned(), Vec::new());
            exchanges.push(Exchange { command, patterns });
        } else if let (Some(exchange), true) = (exchanges.last_mut(), applies) {
            exchange.patterns.push(line);
        }
    }
    exchanges
}

pub fn check(name: &str) {
    let (mut faults, mut checked) = (String::new(), 0);
    for level in LEVELS {
        let exchanges = exchanges(name, level);
        if exchanges.is_empty() {
            continue;
        }
        let commands: Vec<_> = exchanges.iter().map(|it| &it.command).collect();
        let answers = Session::of(name, &[level, "-g"]).gdb(&commands);
        assert_eq!(answers.len(), commands.len(), "gdb stopped early");
        for (Exchange { command, patterns }, answer) in exchanges.iter().zip(answers) {
            let mut lines = answer.lines();
            if let Some(missing) = patterns
                .iter()
                .find(|it| !lines.any(|line| matches(it, line)))
            {
                faults += &format!("\n{level}: (gdb) {command}\nexpected: {missing}{answer}");
            }
            checked += patterns.len();
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(checked > 0, "the transcript expects nothing");
}
