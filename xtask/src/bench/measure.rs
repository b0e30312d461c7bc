//! One compiler on one program.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cxxlift_conform::{Compiler, Fixture};
use wait4::Wait4;

use crate::succeed;

/// How a compiler gets through the headers.
#[derive(Clone, Copy, PartialEq)]
pub enum Headers {
    Parsed,
    /// From a precompiled header with the source's `#include` lines, made beforehand.
    Precompiled,
    /// From the default header cache, which has seen the source twice.
    Cached,
}

pub struct Contender {
    pub compiler: Compiler,
    pub headers: Headers,
}

impl Contender {
    pub fn title(&self) -> String {
        let how = match self.headers {
            Headers::Parsed => "",
            Headers::Precompiled => ", precompiled header",
            Headers::Cached => ", header cache",
        };
        format!("`{}`{how}", self.compiler)
    }
}

pub struct Program {
    pub name: String,
    pub source: PathBuf,
    pub flags: Vec<String>,
    /// What it prints. Without that it is only compiled.
    pub expected: Option<String>,
}

impl Program {
    pub fn from_fixture(fixture: &Fixture) -> Result<Self> {
        Ok(Self {
            name: fixture.name.rsplit('/').next().unwrap_or_default().into(),
            source: fixture.program.sources[0].clone(),
            flags: fixture.program.flags[0].clone(),
            expected: Some(fixture.expected()?),
        })
    }

    fn command(&self, compiler: &Compiler) -> Command {
        let mut command = compiler.command();
        command.args(["-std=c++20", "-w"]).args(&self.flags);
        command.env("CXXLIFT_HEADER_CACHE", "");
        command
    }
}

/// CPU seconds, KiB and MiB.
#[derive(Clone, Copy)]
pub struct Figures {
    pub compile: f64,
    pub run: f64,
    pub code: f64,
    pub memory: f64,
}

impl Figures {
    pub fn least(self, other: Self) -> Self {
        Self {
            compile: self.compile.min(other.compile),
            run: self.run.min(other.run),
            code: self.code.min(other.code),
            memory: self.memory.min(other.memory),
        }
    }
}

/// `folder` keeps the contender's headers for this program from one round to the next.
pub fn measure(contender: &Contender, program: &Program, folder: &Path) -> Result<Figures> {
    let [object, executable, output] = ["a.o", "a.out", "stdout"].map(|name| folder.join(name));
    let mut compile = program.command(&contender.compiler);
    compile
        .arg("-c")
        .arg(&program.source)
        .arg("-o")
        .arg(&object);
    prepare_headers(contender, program, folder, &mut compile)?;
    let (compile, memory) = cost(&mut compile)?;
    let mut figures = Figures {
        compile,
        memory,
        run: f64::NAN,
        code: code_size(&object)?,
    };
    if let Some(expected) = &program.expected {
        let mut link = contender.compiler.command();
        succeed(link.arg(&object).arg("-o").arg(&executable))?;
        figures.run = cost(Command::new(&executable).stdout(File::create(&output)?))?.0;
        let is_right = fs::read_to_string(output)? == *expected;
        ensure!(is_right, "the program's output is wrong");
    }
    Ok(figures)
}

fn prepare_headers(
    contender: &Contender,
    program: &Program,
    folder: &Path,
    compile: &mut Command,
) -> Result<()> {
    let (header, cache) = (folder.join("prefix.h"), folder.join("cache"));
    if contender.headers == Headers::Precompiled {
        if !header.exists() {
            let source = fs::read_to_string(&program.source)?;
            let lines = source.split_inclusive('\n');
            let includes = lines.filter(|line| line.starts_with("#include"));
            fs::write(&header, includes.collect::<String>())?;
            let mut precompile = program.command(&contender.compiler);
            if contender.compiler.family() == cxxlift_conform::Family::Clang {
                precompile.arg("-fpch-instantiate-templates");
            }
            succeed(precompile.args(["-x", "c++-header"]).arg(&header))?;
        }
        compile.arg("-include").arg(header);
    } else if contender.headers == Headers::Cached {
        compile.env_remove("CXXLIFT_HEADER_CACHE");
        compile.env("XDG_CACHE_HOME", &cache);
        if !cache.exists() {
            succeed(compile)?;
            succeed(compile)?;
        }
    }
    Ok(())
}

/// The CPU seconds and peak MiB of a command and its children.
pub fn cost(command: &mut Command) -> Result<(f64, f64)> {
    let done = command.spawn()?.wait4()?;
    let name = command.get_program().display();
    ensure!(done.status.success(), "{name} failed ({})", done.status);
    let seconds = (done.rusage.utime + done.rusage.stime).as_secs_f64();
    Ok((seconds, done.rusage.maxrss as f64 / (1024.0 * 1024.0)))
}

/// The KiB in all of an object's `.text` sections.
fn code_size(object: &Path) -> Result<f64> {
    let listing = String::from_utf8(Command::new("size").arg("-A").arg(object).output()?.stdout)?;
    let mut total: f64 = 0.0;
    for line in listing.lines().filter(|line| line.starts_with(".text")) {
        let size = line.split_whitespace().nth(1);
        total += size.context("`size` shows no size")?.parse::<f64>()?;
    }
    Ok(total / 1024.0)
}

/// Each phase of cxxlift on one thread, with its share in percent.
pub fn phases(cxxlift: &Compiler, program: &Program) -> Result<Vec<(String, String)>> {
    let mut command = program.command(cxxlift);
    command.args(["--jobs=1", "-ftime-report", "-c", "-o", "/dev/null"]);
    let report = String::from_utf8(command.arg(&program.source).output()?.stderr)?;
    let phase = |line: &str| {
        let (rest, share) = line.rsplit_once(' ')?;
        let (name, _) = rest.trim_end().rsplit_once(' ')?;
        (name.trim() != "total").then(|| (name.trim().to_owned(), share.to_owned()))
    };
    // The indented rows are passes, within a phase.
    let rows = report.lines().skip(1).filter(|row| !row.starts_with(' '));
    Ok(rows.filter_map(phase).collect())
}
