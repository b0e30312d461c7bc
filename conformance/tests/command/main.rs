//! The command, run as a user runs it: in an empty folder, on real compilers and on mock ones.

mod findings;
mod reports;
mod usage;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// Linking is most of the cost of a small program, and gold is the quicker linker.
const GCC: &str = "g++ -fuse-ld=gold";
const CLANG: &str = "clang++-22 -fuse-ld=gold";

/// A folder to run in, with a temporary folder of its own.
struct Desk {
    folder: TempDir,
    temporary: TempDir,
}

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        let [folder, temporary] =
            ["café desk ", "tmp é "].map(|it| TempDir::with_prefix(it).unwrap());
        Self { folder, temporary }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A compiler that runs `script` and then g++, as a command with a relative and quoted path.
    fn mock(&self, script: &str) -> &'static str {
        self.write("my mock.sh", &format!("{script}\nexec {GCC} \"$@\"\n"));
        "sh 'my mock.sh'"
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cxxlift-conform"));
        command.args(arguments).current_dir(&self.folder);
        command.env("TMPDIR", self.temporary.path());
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let done = self.command(arguments).output().unwrap();
        self.assert_tidy();
        Run {
            status: done.status.code(),
            stdout: String::from_utf8(done.stdout).unwrap(),
            stderr: String::from_utf8(done.stderr).unwrap(),
        }
    }

    fn compare(&self, [a, b]: [&str; 2], more: &[&str]) -> Run {
        self.run(&[&["--cxx", a, "--cxx", b], more].concat())
    }

    fn assert_tidy(&self) {
        let left: Vec<_> = self.temporary.path().read_dir().unwrap().collect();
        assert!(left.is_empty(), "left behind: {left:?}");
    }
}

impl Run {
    /// Demands this exit status, and a line of output that has these pieces in order.
    #[track_caller]
    fn assert(&self, status: i32, pieces: &[&str]) {
        let matches = |line: &str| {
            let after = |rest: &'_ str, piece: &&str| Some(rest.split_once(piece)?.1.to_owned());
            (pieces.iter())
                .try_fold(line.to_owned(), |rest, piece| after(&rest, piece))
                .is_some()
        };
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.lines().any(matches), "no line has {pieces:?}:\n{all}");
        assert_eq!(self.status, Some(status), "{all}");
    }
}
