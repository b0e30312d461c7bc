//! A random program as lines of C++, grouped into parts that shrinking can take away.
//!
//! Shrinking knows nothing of C++. A generator marks what is optional and what needs what; whatever
//! it leaves unsaid is caught when the reference compiler rejects the smaller program.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use fastrand::Rng;

use crate::Program;

/// The most programs that one shrinking builds.
const SHRINK_ATTEMPTS: usize = 300;

/// One of a program's three files. `main` is in `A`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum File {
    Header,
    A,
    B,
}

const FILE_NAMES: [&str; 3] = ["shared.h", "a.cpp", "b.cpp"];

/// Lines, in any of the files, that stay or go together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part(usize);

impl Part {
    /// What is never taken away.
    pub const FIXED: Self = Self(0);
}

/// A program being written or shrunk, and the random choices that write it.
pub struct Draft {
    pub rng: Rng,
    lines: Vec<(Part, File, String)>,
    /// For each part, the earlier parts without which it goes too.
    needs: Vec<Vec<Part>>,
    removed: Vec<bool>,
}

impl Draft {
    pub fn new(seed: u64) -> Self {
        let mut draft = Self {
            rng: Rng::with_seed(seed),
            lines: vec![],
            needs: vec![],
            removed: vec![],
        };
        let fixed = draft.part(&[]);
        for half in [File::A, File::B] {
            draft.write(fixed, half, "#include \"shared.h\"");
        }
        draft
    }

    /// A new optional part.
    pub fn part(&mut self, needs: &[Part]) -> Part {
        self.needs.push(needs.to_vec());
        self.removed.push(false);
        Part(self.needs.len() - 1)
    }

    /// Appends lines to a file. Braces at the ends of lines decide the indentation.
    pub fn write(&mut self, part: Part, file: File, text: impl Display) {
        self.lines.extend(
            text.to_string()
                .lines()
                .map(|line| (part, file, line.to_owned())),
        );
    }

    /// Appends lines that are an optional part of their own.
    pub fn write_optional(&mut self, needs: &[Part], file: File, text: impl Display) {
        let part = self.part(needs);
        self.write(part, file, text);
    }

    /// Appends a `main` that makes each call, printing line by line so that a crash shows where.
    pub fn write_main(&mut self, calls: &[(Part, String)]) {
        self.write(
            Part::FIXED,
            File::A,
            "int main() {\nsetvbuf(stdout, nullptr, _IOLBF, 0);",
        );
        for (part, call) in calls {
            self.write(*part, File::A, call);
        }
        self.write(Part::FIXED, File::A, "}");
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

    fn present(&self) -> Vec<bool> {
        let mut present: Vec<bool> = Vec::new();
        for (needs, removed) in self.needs.iter().zip(&self.removed) {
            present.push(!removed && needs.iter().all(|need| present[need.0]));
        }
        present
    }

    /// The text of each file.
    pub fn render(&self) -> [String; 3] {
        let present = self.present();
        [File::Header, File::A, File::B].map(|wanted| {
            let (mut text, mut depth) = (String::new(), 0_usize);
            for (_, _, line) in self
                .lines
                .iter()
                .filter(|l| present[l.0.0] && l.1 == wanted)
            {
                let line = line.trim_start();
                // Each parameter has a line of its own, and any of them may have become the last.
                if line.starts_with(')') && text.ends_with(",\n") {
                    text.replace_range(text.len() - 2.., "\n");
                }
                depth -= usize::from(line.starts_with(['}', ')']));
                text += &format!("{}{line}\n", "  ".repeat(depth));
                depth += usize::from(line.ends_with(['{', '(']));
            }
            text
        })
    }

    /// Writes the files into `folder`.
    pub fn save(&self, folder: &Path) -> io::Result<Program> {
        fs::create_dir_all(folder)?;
        for (name, text) in FILE_NAMES.iter().zip(self.render()) {
            fs::write(folder.join(name), text)?;
        }
        let sources = FILE_NAMES[1..]
            .iter()
            .map(|name| folder.join(name))
            .collect();
        Ok(Program {
            sources,
            flags: vec![vec![]; 2],
            link_flags: vec![],
        })
    }

    /// Takes away ever smaller runs of parts for as long as `still_fails`. It works from the end,
    /// because later parts use earlier ones.
    pub fn shrink(
        &mut self,
        mut still_fails: impl FnMut(&Self) -> io::Result<bool>,
    ) -> io::Result<()> {
        let mut attempts = 0;
        let mut run = self.needs.len();
        while run > 1 {
            let present = self.present();
            let parts: Vec<usize> = (1..present.len()).filter(|&part| present[part]).collect();
            run = run.min(parts.len()).div_ceil(2).max(1);
            for chunk in parts.rchunks(run) {
                if attempts == SHRINK_ATTEMPTS {
                    return Ok(());
                }
                attempts += 1;
                chunk.iter().for_each(|&part| self.removed[part] = true);
                if !still_fails(self)? {
                    chunk.iter().for_each(|&part| self.removed[part] = false);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_the_culprit_and_what_it_needs() {
        let mut draft = Draft::new(0);
        let parts: Vec<_> = (0..40).map(|_| draft.part(&[])).collect();
        for (number, &part) in parts.iter().enumerate() {
            draft.write(part, File::Header, format_args!("int v{number};"));
        }
        draft.write_optional(&[parts[17]], File::Header, "culprit");
        draft
            .shrink(|smaller| Ok(smaller.render()[0].contains("culprit")))
            .unwrap();
        assert_eq!(draft.render()[0], "int v17;\nculprit\n");
    }

    #[test]
    fn the_last_parameter_loses_its_comma() {
        let mut draft = Draft::new(0);
        draft.write(Part::FIXED, File::Header, "void f(\nint a,\nint b,\n);");
        assert_eq!(draft.render()[0], "void f(\n  int a,\n  int b\n);\n");
    }
}
