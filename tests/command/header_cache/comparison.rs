//! Compiles a file without the cache and several times with it, and demands the same bytes of each.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::project::Project;

/// What the cache did with a file the first time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cache {
    Used,
    StepsAside,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    status: Option<i32>,
    messages: String,
    dependencies: Option<String>,
}

/// Gives what an empty cache did, and the diagnostics.
#[track_caller]
pub fn compare(directory: &Path, arguments: &[&str]) -> (Cache, String) {
    compare_with(tempfile::tempdir().unwrap().path(), directory, arguments)
}

/// The same with a cache that may hold something. One that steps aside tries in another way next time.
#[track_caller]
pub fn compare_with(cache: &Path, directory: &Path, arguments: &[&str]) -> (Cache, String) {
    let scratch = tempfile::tempdir().unwrap();
    let [object, dependencies] = ["o.o", "o.d"].map(|name| scratch.path().join(name));
    let compile = |cache: &Path| {
        let done = Command::new(env!("CARGO_BIN_EXE_cxxlift"))
            .arg(format!("--header-cache={}", cache.display()))
            .args(["-ftime-report", "-c", "-MD"])
            .args(arguments)
            .arg("-o")
            .arg(&object)
            .current_dir(directory)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&done.stderr);
        let (messages, times) = stderr.split_once("phase   ").unwrap_or((&stderr, ""));
        let take = |file: &Path| {
            std::fs::read(file).and_then(|bytes| std::fs::remove_file(file).and(Ok(bytes)))
        };
        let outcome = Outcome {
            status: done.status.code(),
            messages: messages.to_owned(),
            dependencies: take(&dependencies)
                .ok()
                .map(|text| String::from_utf8(text).unwrap()),
        };
        (outcome, take(&object).ok(), times.to_owned())
    };

    let (expected, expected_object, _) = compile(Path::new(""));
    let mut first = None;
    for run in 1..=4 {
        let (outcome, object, times) = compile(cache);
        let context = format!("{arguments:?}, run {run}, in {}", directory.display());
        assert_eq!(outcome, expected, "{context}");
        assert!(object == expected_object, "the object differs: {context}");
        first.get_or_insert(match times.contains("(cache ") {
            true => Cache::Used,
            false => Cache::StepsAside,
        });
        if times.contains("(cache hit)") || (run == 2 && expected.status != Some(0)) {
            break;
        }
    }
    (first.unwrap(), expected.messages)
}

/// A source that includes one header, as `<a.h>`, and goes on with `rest`.
pub struct Case<'a> {
    header: &'a str,
    rest: &'a str,
    flags: Vec<&'a str>,
    more_files: Vec<(&'a str, &'a str)>,
}

impl<'a> Case<'a> {
    /// The header is the user's own.
    pub fn own(header: &'a str, rest: &'a str) -> Self {
        Self {
            header,
            rest,
            flags: vec!["-std=c++20", "-g", "-Iinclude"],
            more_files: Vec::new(),
        }
    }

    /// The header is a system header.
    pub fn system(header: &'a str, rest: &'a str) -> Self {
        Self::own(header, rest).with_flags("-isystem include")
    }

    pub fn with_flags(mut self, flags: &'a str) -> Self {
        self.flags.extend(flags.split(' '));
        self
    }

    pub fn with_file(mut self, name: &'a str, text: &'a str) -> Self {
        self.more_files.push((name, text));
        self
    }

    /// The cache changes nothing, and the program exits with `status`.
    #[track_caller]
    pub fn exits_with(&self, status: u8, cache: Cache) {
        let (project, messages) = self.compare(cache);
        assert_eq!(messages, "");
        let flags = self.flags.join(" ");
        let script = format!("cxxlift --header-cache=cache {flags} main.cpp; ./a.out || echo $?");
        assert_eq!(project.run(&script), format!("{status}\n"));
    }

    /// The cache changes nothing, and the compiler says `message`, or nothing if that is empty.
    #[track_caller]
    pub fn says(&self, message: &str, cache: Cache) {
        let (_, messages) = self.compare(cache);
        assert!(messages.contains(message), "{messages}");
        assert_eq!(messages.is_empty(), message.is_empty(), "{messages}");
    }

    #[track_caller]
    fn compare(&self, expected: Cache) -> (Project, String) {
        let source = format!("// The first line.\n#include <a.h>\n{}\n", self.rest);
        let header = format!("{}\n", self.header);
        let files = [("include/a.h", &header[..]), ("main.cpp", &source)];
        let project = Project::new(&[&files, &self.more_files[..]].concat());
        let (cache, messages) = compare(
            &project.path(""),
            &[&self.flags[..], &["main.cpp"]].concat(),
        );
        assert_eq!(cache, expected, "{messages}");
        (project, messages)
    }
}
