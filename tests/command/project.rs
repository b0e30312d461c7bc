//! A scratch directory of sources, and shell commands that run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A program that prints `hello` and needs no header.
pub const HELLO: &str = "extern \"C\" int puts(const char*);\nint main() { puts(\"hello\"); }\n";

pub struct Project(TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::within(std::env::temp_dir(), files)
    }

    /// In a chosen folder, for one that is never dropped and so never removed.
    pub fn within(folder: impl AsRef<Path>, files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir_in(folder).unwrap());
        for (name, text) in files {
            let path = project.path(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        project
    }

    /// Just `hello.cpp`.
    pub fn hello() -> Self {
        Self::new(&[("hello.cpp", HELLO)])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a script that must succeed in silence on standard error, and gives its standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let (stdout, stderr) = self.expect_status(script, 0);
        assert_eq!(stderr, "", "{script}");
        stdout
    }

    /// Runs a script that must succeed, and gives its standard error.
    #[track_caller]
    pub fn messages(&self, script: &str) -> String {
        self.expect_status(script, 0).1
    }

    /// Runs a script that must exit with status 1, say `cause`, and leave no new file.
    #[track_caller]
    pub fn refuses(&self, script: &str, cause: &str) {
        let before = self.files();
        let (_, stderr) = self.expect_status(script, 1);
        assert!(
            stderr.contains(cause),
            "{script}: expected '{cause}' in:\n{stderr}"
        );
        let after = self.files();
        assert!(
            after.iter().all(|file| before.contains(file)),
            "{script} left {after:?}"
        );
    }

    fn files(&self) -> Vec<PathBuf> {
        self.0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    #[track_caller]
    fn expect_status(&self, script: &str, expected: i32) -> (String, String) {
        let folder = Path::new(env!("CARGO_BIN_EXE_cxxlift")).parent().unwrap();
        let Output {
            status,
            stdout,
            stderr,
        } = Command::new("sh")
            .args(["-ec", script])
            .env(
                "PATH",
                format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
            )
            // So that a temporary file that is left behind is noticed.
            .env("TMPDIR", self.0.path())
            .env_remove("MAKEFLAGS")
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(
            status.code(),
            Some(expected),
            "{script}\n{stdout}\n{stderr}"
        );
        (stdout, stderr)
    }
}
