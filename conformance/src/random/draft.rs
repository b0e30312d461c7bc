//! A random program as lines of C++, grouped into parts that shrinking can take away.
//!
//! Shrinking knows nothing of C++. A generator marks what is optional and what needs what; whatever
//! it leaves unsaid is caught when the reference compiler rejects the smaller program.

use std::fmt::{self, Display};
use std::path::Path;
use std::{fs, io};

use anyhow::Result;
use fastrand::Rng;

use super::disputes::Dispute;
use crate::Program;

/// Ends a piece of a line, so that the next piece that is present continues it.
pub const JOIN: char = '\\';

/// One of a program's files. `main` is in `A`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum File {
    Header,
    A,
    B,
    /// What every program of a generator starts with.
    Prelude,
}

impl Display for File {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Header => "shared.h",
            Self::A => "a.cpp",
            Self::B => "b.cpp",
            Self::Prelude => "prelude.h",
        })
    }
}

/// Lines, in any of the files, that stay or go together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part(usize);

impl Part {
    /// What is never taken away.
    pub const FIXED: Self = Self(0);
}

#[derive(Clone, Default)]
struct Entry {
    /// The earlier parts without which it goes too.
    needs: Vec<Part>,
    is_removed: bool,
    disputes: Vec<Dispute>,
    /// For a part that only observes, some text of every subject that it prints.
    prints: Option<String>,
}

#[derive(Clone)]
struct Line {
    part: Part,
    /// The part that it stands in for, and so appears only without.
    replaces: Option<Part>,
    file: File,
    text: String,
}

/// A program being written or shrunk, and the random choices that write it.
#[derive(Clone)]
pub struct Draft {
    pub rng: Rng,
    /// The edition of C++, as in `-std=c++20`.
    pub standard: u32,
    lines: Vec<Line>,
    parts: Vec<Entry>,
}

impl Draft {
    pub fn new(seed: u64, generate: impl FnOnce(&mut Self)) -> Self {
        let mut draft = Self {
            rng: Rng::with_seed(seed),
            standard: 20,
            lines: Vec::new(),
            parts: vec![Entry::default()],
        };
        draft.write(Part::FIXED, File::Prelude, include_str!("facts.h"));
        generate(&mut draft);
        draft
    }

    /// A new optional part.
    pub fn part(&mut self, needs: &[Part]) -> Part {
        self.parts.push(Entry {
            needs: needs.to_vec(),
            ..Entry::default()
        });
        Part(self.parts.len() - 1)
    }

    /// A new optional part that only observes, and prints subjects with `text` in them.
    pub fn probe(&mut self, needs: &[Part], text: impl Display) -> Part {
        let part = self.part(needs);
        self.parts[part.0].prints = Some(text.to_string());
        part
    }

    /// Says that a part uses disputed features. The program must stay valid without every part
    /// that uses one of them.
    pub fn mark(&mut self, part: Part, disputes: impl IntoIterator<Item = Dispute>) {
        self.parts[part.0].disputes.extend(disputes);
    }

    /// Appends lines to a file. Braces at the ends of lines decide the indentation.
    pub fn write(&mut self, part: Part, file: File, text: impl Display) {
        self.lines.extend(text.to_string().lines().map(|line| Line {
            part,
            replaces: None,
            file,
            text: line.into(),
        }));
    }

    /// Appends the first text as a line of `part`, and the second as one that `whole` has without it.
    pub fn write_either(
        &mut self,
        part: Part,
        whole: Part,
        file: File,
        [text, other]: [String; 2],
    ) {
        self.write(part, file, text);
        self.lines.push(Line {
            part: whole,
            replaces: Some(part),
            file,
            text: other,
        });
    }

    /// Appends a `main` that makes each call.
    pub fn write_main(&mut self, calls: &[(Part, String)]) {
        self.write(Part::FIXED, File::A, "int main() {");
        for (part, call) in calls {
            self.write(*part, File::A, call);
        }
        self.write(Part::FIXED, File::A, "printf(\"\\n\");\n}");
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    /// One of `choices`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// At most `count` of `choices`, in random order.
    pub fn some<T>(&mut self, count: usize, choices: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        self.rng.shuffle(&mut choices);
        choices.truncate(count);
        choices
    }

    /// Both source files, in random order.
    pub fn halves(&mut self) -> [File; 2] {
        self.pick(&[[File::A, File::B], [File::B, File::A]])
    }

    fn presence(&self) -> Vec<bool> {
        let mut present: Vec<bool> = Vec::new();
        for part in &self.parts {
            present.push(!part.is_removed && part.needs.iter().all(|need| present[need.0]));
        }
        present
    }

    /// The optional parts that are present.
    fn optional_parts(&self) -> Vec<usize> {
        let present = self.presence();
        (1..present.len()).filter(|&part| present[part]).collect()
    }

    fn flag(&self) -> String {
        format!("-std=c++{}", self.standard)
    }

    /// The name and text of each file.
    pub fn files(&self) -> Vec<(String, String)> {
        [File::Header, File::A, File::B, File::Prelude]
            .map(|file| (file.to_string(), self.render(file)))
            .into()
    }

    fn render(&self, file: File) -> String {
        let mut text = match file {
            File::Prelude => String::new(),
            File::Header => format!("#include \"{}\"\n", File::Prelude),
            File::A | File::B => {
                let helpers = if file == File::B {
                    "#define DEFINE_HELPERS\n"
                } else {
                    ""
                };
                format!(
                    "// flags: {}\n{helpers}#include \"{}\"\n",
                    self.flag(),
                    File::Header
                )
            }
        };
        let (present, mut depth) = (self.presence(), 0_usize);
        let is_shown = |it: &&Line| {
            it.file == file
                && present[it.part.0]
                && !it.replaces.is_some_and(|part| present[part.0])
        };
        for Line { text: line, .. } in self.lines.iter().filter(is_shown) {
            let line = line.trim_start();
            // Any parameter or base may have become the last of its list, or a list may be empty.
            if line.starts_with([')', '{']) {
                let kept = text.strip_suffix(", ").or(text.strip_suffix(" : "));
                if let Some(length) = kept.map(str::len) {
                    text.replace_range(length.., if line.starts_with('{') { " " } else { "" });
                }
            }
            depth -= usize::from(line.starts_with('}'));
            if text.is_empty() || text.ends_with('\n') {
                text += &"  ".repeat(depth);
            }
            text += &line
                .strip_suffix(JOIN)
                .map_or_else(|| format!("{line}\n"), String::from);
            depth += usize::from(line.ends_with('{'));
        }
        text
    }

    /// Writes the files into `folder`.
    pub fn save(&self, folder: &Path) -> io::Result<Program> {
        for (name, text) in self.files() {
            fs::write(folder.join(name), text)?;
        }
        Ok(Program {
            sources: [File::A, File::B]
                .map(|it| folder.join(it.to_string()))
                .into(),
            flags: vec![vec![self.flag()]; 2],
            link_flags: Vec::new(),
        })
    }

    /// The disputed features that the program still uses.
    pub fn disputes(&self) -> Vec<Dispute> {
        let parts = self.optional_parts().into_iter();
        parts
            .flat_map(|part| self.parts[part].disputes.clone())
            .collect()
    }

    /// Takes away each use of a dispute that `applies`, and says whether there was one.
    pub fn remove_disputed(&mut self, applies: impl Fn(Dispute) -> bool) -> bool {
        let mut parts = self.optional_parts();
        parts.retain(|&part| self.parts[part].disputes.iter().any(|&it| applies(it)));
        self.set_removed(&parts, true);
        !parts.is_empty()
    }

    /// Takes away the probes that a shrunk copy has kept, or else its last part, so that what it
    /// shows does not happen again. It says whether there was any.
    pub fn remove_cause(&mut self, shrunk: &Self) -> bool {
        let kept = shrunk.optional_parts();
        let is_probe = |part: &usize| self.parts[*part].prints.is_some();
        let mut cause: Vec<_> = kept.iter().copied().filter(is_probe).collect();
        if cause.is_empty() {
            cause.extend(kept.last());
        }
        self.set_removed(&cause, true);
        !cause.is_empty()
    }

    fn set_removed(&mut self, parts: &[usize], is_removed: bool) {
        (parts.iter()).for_each(|&part| self.parts[part].is_removed = is_removed);
    }

    /// Takes away parts for as long as `still_fails`, which is asked at most `attempts` times.
    ///
    /// The probes that did not print `subject` go first, all at once. Then ever smaller runs of
    /// parts go, from the end, because later parts use earlier ones.
    pub fn shrink(
        &mut self,
        subject: Option<&str>,
        mut attempts: usize,
        mut still_fails: impl FnMut(&Self) -> Result<bool>,
    ) -> Result<()> {
        let mut try_without = |draft: &mut Self, parts: &[usize]| -> Result<bool> {
            let present = draft.presence();
            let parts: Vec<_> = parts
                .iter()
                .copied()
                .filter(|&part| present[part])
                .collect();
            if parts.is_empty() || attempts == 0 {
                return Ok(false);
            }
            attempts -= 1;
            draft.set_removed(&parts, true);
            let fails = still_fails(draft)?;
            draft.set_removed(&parts, fails);
            Ok(fails)
        };

        let mut bystanders = self.optional_parts();
        let is_silent = |text: &String| !subject.is_some_and(|subject| subject.contains(text));
        bystanders.retain(|&part| self.parts[part].prints.as_ref().is_some_and(is_silent));
        try_without(self, &bystanders)?;

        let mut run = self.parts.len();
        loop {
            let (parts, mut has_shrunk) = (self.optional_parts(), false);
            run = run.min(parts.len()).div_ceil(2).max(1);
            for chunk in parts.rchunks(run) {
                has_shrunk |= try_without(self, chunk)?;
            }
            if run == 1 && !has_shrunk {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_the_culprit_and_what_it_needs() {
        let mut draft = Draft::new(0, |draft| {
            let parts: Vec<_> = (0..40).map(|_| draft.part(&[])).collect();
            for (number, &part) in parts.iter().enumerate() {
                draft.write(part, File::Header, format_args!("int v{number};"));
            }
            let culprit = draft.part(&[parts[17]]);
            draft.write(culprit, File::Header, "culprit");
        });
        let fails = |smaller: &Draft| Ok(smaller.render(File::Header).contains("culprit"));
        draft.shrink(None, 100, fails).unwrap();
        assert!(
            draft
                .render(File::Header)
                .ends_with("\"\nint v17;\nculprit\n")
        );
    }

    #[test]
    fn a_list_loses_what_dangles() {
        let pieces = "void f(\\\nint a, \\\nint b, \\\n);\nstruct A : \\\n{\n};";
        let draft = Draft::new(0, |draft| draft.write(Part::FIXED, File::Header, pieces));
        assert!(
            draft
                .render(File::Header)
                .ends_with("void f(int a, int b);\nstruct A {\n};\n")
        );
    }
}
