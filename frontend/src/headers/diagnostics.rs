//! Clang's diagnostics as error values.

use cxxlift_abi::Error;
use cxxlift_clang_bridge::{Diagnostic, Severity};

/// The most errors that one value shows.
const MOST_ERRORS: usize = 20;

/// Whose text has drawn some diagnostics.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A header or other source, so the error stands where Clang puts it.
    Source,
    /// A request, so the error stands where the front end is, and Clang's place is a note.
    Request,
}

/// The first error, followed by its notes, and by a source's other errors.
pub(super) fn error(all: &[Diagnostic], origin: Origin) -> Option<Error> {
    let groups = all.chunk_by(|_, next| next.severity == Severity::Note);
    let mut errors = groups.filter(|group| group[0].severity == Severity::Error);
    let (first, notes) = errors.next()?.split_first()?;
    let position = (!first.position.is_empty()).then(|| first.position.clone());
    let mut error = Error::new(&first.text);
    error = match (origin, position) {
        (Origin::Request, Some(position)) => {
            error.followed_by(&format!("\n{position}: note: the error is here"))
        }
        (_, position) => error.at(position),
    };
    // A request asks one thing, so its later errors only follow from the first.
    let count = match origin {
        Origin::Source => MOST_ERRORS - 1,
        Origin::Request => 0,
    };
    let others = errors.take(count).flatten();
    // What stands in a request's own text has no position, and says nothing that its maker lacks.
    let shown = notes
        .iter()
        .chain(others)
        .filter(|it| !it.position.is_empty());
    Some(shown.fold(error, |error, it| {
        error.followed_by(&format!("\n{}", line(it)))
    }))
}

/// Each warning, with its notes on further lines.
pub(super) fn warnings(all: &[Diagnostic]) -> impl Iterator<Item = String> {
    let groups = all.chunk_by(|_, next| next.severity == Severity::Note);
    let warnings = groups.filter(|group| group[0].severity == Severity::Warning);
    warnings.map(|group| group.iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn line(diagnostic: &Diagnostic) -> String {
    let kind = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    };
    match diagnostic.position.as_str() {
        "" => format!("{kind}: {}", diagnostic.text),
        position => format!("{position}: {kind}: {}", diagnostic.text),
    }
}
