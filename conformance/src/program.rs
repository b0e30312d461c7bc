//! Compiles, links and runs one program, in any mixture of compilers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

use tempfile::TempDir;

use crate::fault::{Fault, Stage};
use crate::process::{self, PATIENCE};
use crate::{Compiler, Family};

/// The sources of a program, and the flags that it needs.
#[derive(Clone, Debug)]
pub struct Program {
    /// One file, or two halves that different compilers may build. The paths are absolute. A file
    /// whose name ends in `.c` is compiled as C.
    pub sources: Vec<PathBuf>,
    /// For each source, the flags to compile it with.
    pub flags: Vec<Vec<String>>,
    /// Flags that follow the objects on the link command.
    pub link_flags: Vec<String>,
}

/// An optimisation level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Level {
    /// `-O0`.
    O0,
    /// `-O1`.
    O1,
    /// `-O2`, which is used only where it is asked for by name.
    O2,
}

impl Level {
    /// The levels that every program is tested at.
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
    /// The level of each half.
    pub levels: [Level; 2],
}

impl<'a> Build<'a> {
    /// The whole program by one compiler.
    pub fn alone(compiler: &'a Compiler, level: Level) -> Self {
        Self {
            halves: [compiler; 2],
            levels: [level; 2],
        }
    }

    /// Each build in which `subject` compiles some of `program` and `peer` the rest, at each level.
    pub fn all(program: &Program, subject: &'a Compiler, peer: &'a Compiler) -> Vec<Self> {
        let pairings = [[subject, subject], [subject, peer], [peer, subject]];
        let pairings = &pairings[..if program.sources.len() == 1 { 1 } else { 3 }];
        let at_level = |level| {
            pairings.iter().map(move |&halves| Self {
                halves,
                levels: [level; 2],
            })
        };
        Level::ALL.into_iter().flat_map(at_level).collect()
    }

    pub(crate) fn uses(&self, family: Family) -> bool {
        self.halves
            .iter()
            .any(|compiler| compiler.family() == family)
    }

    pub(crate) fn is_mixed(&self) -> bool {
        self.halves[0] != self.halves[1]
    }
}

impl fmt::Display for Build<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ([a, b], [first, second]) = (self.halves, self.levels);
        match self.is_mixed() {
            true => write!(out, "a.cpp by {a} {first} with b.cpp by {b} {second}"),
            false => write!(out, "{a} {first}"),
        }
    }
}

/// Who compiles which source, and at what level.
type Compilation = (Compiler, Level, usize);

/// A scratch directory in which one program is built, each object only once.
pub struct Workbench {
    program: Program,
    directory: TempDir,
    patience: Duration,
    objects: Vec<(Compilation, Result<PathBuf, Fault>)>,
}

impl Workbench {
    /// An empty directory for `program`, which goes when the workbench does.
    pub fn new(program: &Program) -> io::Result<Self> {
        Self::with_patience(program, PATIENCE)
    }

    pub(crate) fn with_patience(program: &Program, patience: Duration) -> io::Result<Self> {
        Ok(Self {
            program: program.clone(),
            directory: tempfile::tempdir()?,
            patience,
            objects: Vec::new(),
        })
    }

    /// Compiles the source at `index` and gives its object.
    pub fn compile(&mut self, by: &Compiler, level: Level, index: usize) -> Result<PathBuf, Fault> {
        let key = (by.clone(), level, index);
        if let Some((_, object)) = self.objects.iter().find(|made| made.0 == key) {
            return object.clone();
        }
        let name = format!("{}.o", self.objects.len());
        let object = self.directory.path().join(name);
        let mut command = compile_command(&self.program, by, level, index, &object);
        let object = self.finish(&mut command, Stage::Compile).map(|_| object);
        self.objects.push((key, object.clone()));
        object
    }

    /// Builds and runs the program, and gives what it printed.
    pub fn run(&mut self, build: Build) -> Result<String, Fault> {
        // A program in C must link without the libraries of C++.
        let mut link = match self.program.sources.iter().all(|source| is_c(source)) {
            true => Command::new("cc"),
            false => build.halves[0].command(),
        };
        for index in 0..self.program.sources.len() {
            let object = self.compile(build.halves[index], build.levels[index], index)?;
            link.args(object.file_name());
        }
        let folder = self.directory.path();
        link.args(&self.program.link_flags).args(["-o", "program"]);
        self.finish(link.current_dir(folder), Stage::Link)?;
        self.finish(Command::new("./program").current_dir(folder), Stage::Run)
    }

    /// Builds and runs the program, which must print `expected`.
    pub fn check(&mut self, build: Build, expected: &str) -> Result<(), Fault> {
        Fault::unless_equal(expected, &self.run(build)?)
    }

    fn finish(&self, command: &mut Command, stage: Stage) -> Result<String, Fault> {
        // A compiler that is stopped leaves its temporary files, so they must be ours to remove.
        command.env("TMPDIR", self.directory.path());
        // Messages are searched for the words that compilers and linkers use in English.
        command.env("LC_ALL", "C");
        match process::run(command, self.patience) {
            Ok(done) if done.end.code() == Some(0) => Ok(done.stdout),
            done => Err(Fault::of_command(
                stage,
                command,
                done,
                self.directory.path(),
            )),
        }
    }
}

pub(crate) fn is_c(source: &Path) -> bool {
    source.extension().is_some_and(|it| it == "c")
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
    let mut command = compiler.command();
    command.current_dir(source.parent().unwrap_or(source));
    command.arg(level.to_string()).args(match is_c(source) {
        true => &["-xc", "-std=gnu17", "-w"][..],
        false => &["-std=c++20", "-w"],
    });
    command.args(&program.flags[index]);
    command.arg("-c").args(source.file_name());
    command.arg("-o").arg(object);
    command
}
