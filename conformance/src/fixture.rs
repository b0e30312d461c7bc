//! Finds the cases in `fixtures/` and checks each against what is recorded beside it.
//!
//! `fixtures/README.md` describes the layout and the header lines.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{self, PATIENCE};
use crate::program::{compile_command, is_c};
use crate::{Build, Compiler, Dialect, Family, Fault, Level, Program, Workbench};

/// What a fixture expects of cxxlift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It runs and prints the recorded output.
    Program,
    /// It is refused with the recorded errors.
    Refusal,
}

/// One case in `fixtures/`.
#[derive(Clone, Debug)]
pub struct Fixture {
    /// Its path under `fixtures/`, without an extension.
    pub name: String,
    /// What it expects.
    pub kind: Kind,
    /// What to build.
    pub program: Program,
    /// Whether its output depends on the absolute format of virtual tables.
    pub needs_absolute_vtables: bool,
    /// Whether any compiler can be held to it, and not only cxxlift.
    pub(crate) is_abi: bool,
    record: PathBuf,
    pub(crate) dispute: Option<String>,
    /// Why it means nothing outside g++'s dialect, if it does not.
    pub(crate) gcc_only: Option<String>,
    gcc_differs: Option<String>,
    clang_differs: Option<String>,
}

impl Fixture {
    /// Every fixture under `folder`, in order of name.
    pub fn all(folder: impl AsRef<Path>) -> Result<Vec<Self>> {
        let (root, mut found) = (std::path::absolute(folder)?, Vec::new());
        collect(&root, &root, &mut found)?;
        found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }

    /// The fixture with this name under `folder`.
    pub fn named(folder: impl AsRef<Path>, name: &str) -> Result<Self> {
        let root = std::path::absolute(folder)?;
        match root.join(name) {
            path if path.is_dir() => Self::load(&root, &path),
            path => Self::load(&root, &source_at(&path)),
        }
    }

    fn load(root: &Path, path: &Path) -> Result<Self> {
        let name = path.strip_prefix(root)?.with_extension("");
        let kind = if name.starts_with("refused") {
            Kind::Refusal
        } else {
            Kind::Program
        };
        let (sources, record) = match kind {
            _ if path.is_dir() => (
                vec![source_at(&path.join("a")), source_at(&path.join("b"))],
                path.join("expected.stdout"),
            ),
            Kind::Program => (vec![path.to_owned()], path.with_extension("stdout")),
            Kind::Refusal => (vec![path.to_owned()], path.with_extension("stderr")),
        };
        let texts = sources
            .iter()
            .map(|source| read(source))
            .collect::<Result<Vec<_>>>()?;
        let flags = texts
            .iter()
            .map(|text| header_words(text, "flags"))
            .collect();
        Ok(Self {
            name: name.display().to_string(),
            kind,
            program: Program {
                sources,
                flags,
                link_flags: header_words(&texts[0], "link"),
            },
            needs_absolute_vtables: header(&texts[0], "absolute vtables").is_some(),
            is_abi: header(&texts[0], "not ABI").is_none(),
            record,
            dispute: header(&texts[0], "disputed").map(String::from),
            gcc_only: header(&texts[0], "g++'s dialect only").map(String::from),
            gcc_differs: header(&texts[0], "g++ differs").map(String::from),
            clang_differs: header(&texts[0], "clang differs").map(String::from),
        })
    }

    /// The recorded output, or the recorded errors of a refusal.
    pub fn expected(&self) -> Result<String> {
        read(&self.record).context("the case has no expected output")
    }

    /// What the compilers of one dialect print.
    pub fn expected_in(&self, dialect: Dialect) -> Result<String> {
        let own = self.clang_record();
        match dialect {
            Dialect::Clang if self.is_disputed() && own.exists() => read(&own),
            _ => self.expected(),
        }
    }

    fn clang_record(&self) -> PathBuf {
        self.record.with_extension("clang.stdout")
    }

    /// The name and text of each of its source files.
    pub(crate) fn files(&self) -> Result<Vec<(String, String)>> {
        let mut paths = self.program.sources.clone();
        if let (2, Some(folder)) = (paths.len(), self.record.parent()) {
            let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
            paths = entries.collect::<Result<_>>()?;
            paths.retain(|path| is_source(path) || path.extension().is_some_and(|it| it == "h"));
            paths.sort();
        }
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        (paths.iter().map(|path| Ok((name(path), read(path)?)))).collect()
    }

    /// Whether g++ and Clang each have an ABI of their own for it.
    pub fn is_disputed(&self) -> bool {
        self.dispute.is_some()
    }

    /// The stated reason why this build may fail. Mixing cxxlift with g++ is never excused.
    pub fn excuse(&self, build: Build) -> Option<&str> {
        let gcc = build.uses(Family::Gcc) && !build.uses(Family::Cxxlift);
        let clang = self
            .clang_differs
            .as_deref()
            .filter(|_| build.uses(Family::Clang));
        clang.or(self.gcc_differs.as_deref().filter(|_| gcc))
    }

    /// Holds `cxxlift` to the record of its dialect at each level, alone and with the compiler
    /// whose dialect that is building either half.
    pub fn check(&self, cxxlift: &Compiler) -> Result<()> {
        let dialect = cxxlift.dialect().unwrap_or(Dialect::Gcc);
        let expected = self.expected_in(dialect)?;
        if self.kind == Kind::Refusal {
            return Level::ALL.into_iter().try_for_each(|level| {
                Fault::unless_equal(&expected, &self.refusal(cxxlift, level)?).context(level)
            });
        }
        let (mut bench, (peer, _)) = (Workbench::new(&self.program)?, self.reference(dialect));
        Build::all(&self.program, cxxlift, &peer)
            .into_iter()
            .try_for_each(|build| {
                bench
                    .check(build, &expected)
                    .with_context(|| build.to_string())
            })
    }

    /// The compiler that defines a dialect, and the stated reason why it gets this case wrong.
    pub(crate) fn reference(&self, dialect: Dialect) -> (Compiler, Option<&str>) {
        match dialect {
            Dialect::Gcc => (Compiler::gcc(), self.gcc_differs.as_deref()),
            Dialect::Clang => (Compiler::clang(), self.clang_differs.as_deref()),
        }
    }

    /// Confirms that a dialect's own compiler prints its record, or still does not if the fixture
    /// says so.
    pub fn confirm(&self, dialect: Dialect) -> Result<()> {
        let (compiler, differs) = self.reference(dialect);
        let build = Build::alone(&compiler, Level::O0);
        let outcome = Workbench::new(&self.program)?.check(build, &self.expected_in(dialect)?);
        match differs {
            None => outcome?,
            Some(reason) => ensure!(
                outcome.is_err(),
                "{compiler} agrees, but is said to differ: {reason}"
            ),
        }
        Ok(())
    }

    /// Records g++'s output, and Clang's where a dispute makes it another, or for a refusal the
    /// errors of `cxxlift`. It says whether that changed a record. Where a compiler is said to
    /// differ, its record is written by hand and is left alone.
    pub fn bless(&self, cxxlift: impl FnOnce() -> Result<Compiler>) -> Result<bool> {
        let records = || [&self.record, &self.clang_record()].map(|path| fs::read(path).ok());
        let before = records();
        let output = |compiler| -> Result<String> {
            Ok(Workbench::new(&self.program)?.run(Build::alone(&compiler, Level::O0))?)
        };
        if self.kind == Kind::Refusal {
            fs::write(&self.record, self.refusal(&cxxlift()?, Level::O0)?)?;
        } else if self.gcc_differs.is_none() {
            fs::write(&self.record, output(Compiler::gcc())?)?;
        }
        if self.is_disputed() && self.clang_differs.is_none() {
            let text = output(Compiler::clang())?;
            if text != self.expected()? {
                fs::write(self.clang_record(), text)?;
            } else if before[1].is_some() {
                fs::remove_file(self.clang_record())?;
            }
        }
        Ok(records() != before)
    }

    /// The error lines of a compilation that must exit with status 1 and leave no file.
    fn refusal(&self, cxxlift: &Compiler, level: Level) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        let object = scratch.path().join("refused.o");
        let mut command = compile_command(&self.program, cxxlift, level, 0, &object);
        let done = process::run(&mut command, PATIENCE)?;
        let messages = done.stderr;
        ensure!(
            done.end.code() == Some(1),
            "expected exit status 1, not {}\n{messages}",
            done.end
        );
        ensure!(
            scratch.path().read_dir()?.next().is_none(),
            "a refused source left a file behind"
        );
        let errors: String = messages
            .split_inclusive('\n')
            .filter(|l| l.contains("error: "))
            .collect();
        let file = self.program.sources[0]
            .file_name()
            .unwrap_or_default()
            .display();
        ensure!(
            errors.starts_with(&format!("{file}:")),
            "the error has no location\n{messages}"
        );
        Ok(errors)
    }
}

fn is_source(path: &Path) -> bool {
    is_c(path) || path.extension().is_some_and(|it| it == "cpp")
}

/// The source with this name, which is C++ unless there is one in C.
fn source_at(stem: &Path) -> PathBuf {
    let c = stem.with_extension("c");
    match c.exists() {
        true => c,
        false => stem.with_extension("cpp"),
    }
}

fn collect(root: &Path, folder: &Path, found: &mut Vec<Fixture>) -> Result<()> {
    for entry in folder
        .read_dir()
        .with_context(|| format!("cannot list {}", folder.display()))?
    {
        let path = entry?.path();
        if source_at(&path.join("a")).exists() || is_source(&path) {
            found.push(Fixture::load(root, &path)?);
        } else if path.is_dir() {
            collect(root, &path, found)?;
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // An editor may have added a byte-order mark, or carriage returns.
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// The rest of a line `// name: ...`.
fn header<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        line.strip_prefix("// ")?
            .strip_prefix(name)?
            .strip_prefix(": ")
    })
}

fn header_words(text: &str, name: &str) -> Vec<String> {
    header(text, name)
        .unwrap_or_default()
        .split_whitespace()
        .map(String::from)
        .collect()
}
