//! Compiles, links and runs one program, in any mixture of compilers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Compiler, Family};

/// Seconds after which a compiler or a program is taken to hang.
const PATIENCE: &str = "300";

/// The sources of a program, and the flags that it needs.
#[derive(Clone, Debug)]
pub struct Program {
    /// One file, or two halves that different compilers may build. The paths are absolute.
    pub sources: Vec<PathBuf>,
    /// For each source, the flags to compile it with.
    pub flags: Vec<Vec<String>>,
    /// Flags that follow the objects on the link command.
    pub link_flags: Vec<String>,
}

/// An optimisation level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// `-O0`.
    O0,
    /// `-O1`.
    O1,
}

impl Level {
    /// Every level that programs are tested at.
    pub const ALL: [Self; 2] = [Self::O0, Self::O1];
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "-{self:?}")
    }
}

/// One way to build a program. The first half's compiler links.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    /// Who compiles each half.
    pub halves: [&'a Compiler; 2],
    /// For both halves.
    pub level: Level,
}

impl<'a> Build<'a> {
    /// The whole program by one compiler.
    pub fn alone(compiler: &'a Compiler, level: Level) -> Self {
        Self {
            halves: [compiler; 2],
            level,
        }
    }

    /// Each build in which `subject` compiles some of `program` and `peer` the rest, at each level.
    pub fn all(program: &Program, subject: &'a Compiler, peer: &'a Compiler) -> Vec<Self> {
        let pairings = [[subject, subject], [subject, peer], [peer, subject]];
        let pairings = &pairings[..if program.sources.len() == 1 { 1 } else { 3 }];
        let at_level = |level| pairings.iter().map(move |&halves| Self { halves, level });
        Level::ALL.into_iter().flat_map(at_level).collect()
    }

    /// Whether a compiler of this family takes part.
    pub fn uses(&self, family: Family) -> bool {
        self.halves
            .iter()
            .any(|compiler| compiler.family() == family)
    }
}

impl fmt::Display for Build<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.halves {
            [a, b] if a == b => write!(out, "{a} at {}", self.level),
            [a, b] => write!(out, "a.cpp by {a} and b.cpp by {b} at {}", self.level),
        }
    }
}

/// How far a build got before it went wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// A compiler failed.
    Compile,
    /// The linker failed.
    Link,
    /// The program did not exit with status 0.
    Run,
    /// The program printed something else.
    Output,
}

/// What went wrong with a build.
#[derive(Clone, Debug)]
pub struct Fault {
    /// When.
    pub stage: Stage,
    /// The command and its messages, or the first line that differs.
    pub detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.detail)
    }
}

impl std::error::Error for Fault {}

/// A scratch directory in which one program is built, each object only once.
pub struct Workbench {
    program: Program,
    directory: TempDir,
    objects: Vec<(Compiler, Level, usize)>,
}

impl Workbench {
    /// An empty directory for `program`, which goes when the workbench does.
    pub fn new(program: &Program) -> std::io::Result<Self> {
        Ok(Self {
            program: program.clone(),
            directory: tempfile::tempdir()?,
            objects: Vec::new(),
        })
    }

    /// Compiles the source at `index` and gives its object.
    pub fn compile(&mut self, by: &Compiler, level: Level, index: usize) -> Result<PathBuf, Fault> {
        let key = (by.clone(), level, index);
        let known = self.objects.iter().position(|made| *made == key);
        let number = known.unwrap_or(self.objects.len());
        let object = self.directory.path().join(format!("{number}.o"));
        if known.is_none() {
            let mut command = compile_command(&self.program, by, level, index, &object);
            finish(&mut command, Stage::Compile)?;
            self.objects.push(key);
        }
        Ok(object)
    }

    /// Builds and runs the program, and gives what it printed.
    pub fn run(&mut self, build: Build) -> Result<String, Fault> {
        let mut link = patient(self.directory.path());
        link.args(build.halves[0].words());
        for index in 0..self.program.sources.len() {
            link.arg(self.compile(build.halves[index], build.level, index)?);
        }
        finish(
            link.args(&self.program.link_flags).args(["-o", "program"]),
            Stage::Link,
        )?;
        finish(patient(self.directory.path()).arg("./program"), Stage::Run)
    }

    /// Builds and runs the program, which must print `expected`.
    pub fn check(&mut self, build: Build, expected: &str) -> Result<(), Fault> {
        compare(expected, &self.run(build)?)
    }
}

/// Runs beside the source, so that messages and `__FILE__` do not depend on where the project is.
pub(crate) fn compile_command(
    program: &Program,
    compiler: &Compiler,
    level: Level,
    index: usize,
    object: &Path,
) -> Command {
    let source = &program.sources[index];
    let mut command = patient(source.parent().unwrap_or(source));
    command
        .args(compiler.words())
        .arg(level.to_string())
        .args(["-std=c++20", "-w"]);
    command
        .args(&program.flags[index])
        .arg("-c")
        .args(source.file_name())
        .arg("-o")
        .arg(object);
    command
}

/// A command that runs its arguments in `directory`, and stops them if they hang.
fn patient(directory: &Path) -> Command {
    let mut command = Command::new("timeout");
    command
        .args(["--foreground", PATIENCE])
        .current_dir(directory)
        .stdin(Stdio::null());
    command
}

fn finish(command: &mut Command, stage: Stage) -> Result<String, Fault> {
    let problem = match command.output() {
        Ok(done) if done.status.success() => {
            return Ok(String::from_utf8_lossy(&done.stdout).into());
        }
        Ok(done) => {
            let (stdout, stderr) = (&done.stdout, &done.stderr);
            let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes));
            let last = stdout
                .lines()
                .next_back()
                .map(|line| format!("last printed: {line:.300}"));
            let lines = stderr.lines().take(20).chain(last.as_deref());
            lines.fold(done.status.to_string(), |text, line| text + "\n  " + line)
        }
        Err(error) => error.to_string(),
    };
    let words: Vec<_> = command
        .get_args()
        .skip(2)
        .map(|word| word.to_string_lossy())
        .collect();
    Err(Fault {
        stage,
        detail: format!("`{}`: {problem}", words.join(" ")),
    })
}

/// Fails with the first line that differs.
pub(crate) fn compare(expected: &str, actual: &str) -> Result<(), Fault> {
    if expected == actual {
        return Ok(());
    }
    let pairs = expected
        .split_inclusive('\n')
        .zip(actual.split_inclusive('\n'));
    let same = pairs.take_while(|(a, b)| a == b).count();
    let [expected, actual] = [expected, actual].map(|text| {
        text.split_inclusive('\n')
            .nth(same)
            .map_or("the end".into(), |line| format!("{line:?}"))
    });
    let detail = format!(
        "line {}\n  expected {expected}\n  found    {actual}",
        same + 1
    );
    Err(Fault {
        stage: Stage::Output,
        detail,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_names_its_line() {
        assert!(compare("a\nb\n", "a\nb\n").is_ok());
        let fault = compare("a\nb\n", "a\n").unwrap_err();
        assert_eq!(
            fault.detail,
            "line 2\n  expected \"b\\n\"\n  found    the end"
        );
        assert!(compare("a\n", "a").is_err());
    }
}
