//! Builds a fixture in a scratch directory, and runs tools on what results.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const CXXLIFT: &str = env!("CARGO_BIN_EXE_cxxlift");
pub const LEVELS: [&str; 3] = ["-O0", "-Og", "-O1"];

const SEPARATOR: &str = "--- next command ---";

pub struct Session(TempDir);

/// The path of a file in `fixtures/`.
pub fn fixture(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The file in `fixtures/debugging` that holds a program, in C or else in C++.
pub fn source(name: &str) -> String {
    match Path::new(&fixture(&format!("debugging/{name}.c"))).exists() {
        true => format!("{name}.c"),
        false => format!("{name}.cpp"),
    }
}

impl Session {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One in which the [`source`] of that name has been built as `a.out`.
    pub fn of(name: &str, flags: &[&str]) -> Self {
        let session = Self::new();
        let source = fixture(&format!("debugging/{}", source(name)));
        let language = if source.ends_with(".c") {
            "-xc"
        } else {
            "-std=c++20"
        };
        session.run(CXXLIFT, &[&[language, "-w", &source], flags].concat());
        session
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a program that must succeed, and gives all that it prints.
    #[track_caller]
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let log = self.path("log");
        let file = std::fs::File::create(&log).unwrap();
        let status = Command::new(program)
            .args(arguments)
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .status()
            .unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        let printed = String::from_utf8_lossy(&std::fs::read(log).unwrap()).into_owned();
        assert!(status.success(), "{program} {arguments:?}\n{printed}");
        printed
    }

    /// Debugs `a.out`, and gives what each command prints.
    #[track_caller]
    pub fn gdb(&self, commands: &[impl AsRef<str>]) -> Vec<String> {
        let separate = format!("echo {SEPARATOR}\\n");
        let mut arguments = vec![
            "-nx",
            "-batch",
            "-iex",
            "set debuginfod enabled off",
            "a.out",
        ];
        for command in commands {
            arguments.extend(["-ex", command.as_ref(), "-ex", &separate]);
        }
        let printed = self.run("gdb", &arguments);
        printed
            .split(SEPARATOR)
            .take(commands.len())
            .map(str::to_owned)
            .collect()
    }

    /// Runs one of the Python scripts in this folder within gdb.
    #[track_caller]
    pub fn script(&self, name: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/debugger");
        self.gdb(&[format!("source {folder}/{name}")]).remove(0)
    }
}
