//! Guesses which system headers a source includes, from its text and that of the user's headers.
//!
//! The guess decides only what joins the library before the source is compiled.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cxxlift_clang_bridge::Job;
use rustc_hash::FxHashSet;

/// Clang follows includes no deeper.
const DEEPEST: usize = 200;

/// An `#include` of something that is not among the user's headers.
pub(super) struct Inclusion {
    pub(super) name: Vec<u8>,
    /// It is under an `#if` that is not a header's guard.
    pub(super) is_conditional: bool,
}

struct Scan {
    directories: Vec<Vec<u8>>,
    names: FxHashSet<Vec<u8>>,
    files: FxHashSet<(u64, u64)>,
    found: Vec<Inclusion>,
}

pub(super) fn system_headers(job: Job<'_>, source: &Path, text: &[u8]) -> Vec<Inclusion> {
    // A directory that is named as both is the system's.
    let identify = |it: &Vec<u8>| {
        fs::metadata(OsStr::from_bytes(it))
            .ok()
            .map(|it| (it.dev(), it.ino()))
    };
    let of_system: Vec<_> = job.system_directories().iter().map(identify).collect();
    let mut directories = job.user_directories();
    directories.retain(|it| !of_system.contains(&identify(it)));
    let mut scan = Scan {
        directories,
        names: FxHashSet::default(),
        files: FxHashSet::default(),
        found: Vec::new(),
    };
    for name in job.forced_includes() {
        scan.include(&name, Some(Path::new("")), false, 0);
    }
    scan.text(source, text, false, 0);
    scan.found
}

impl Scan {
    fn text(&mut self, path: &Path, text: &[u8], is_conditional: bool, depth: usize) {
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
        let lines = text.split(|&byte| byte == b'\n');
        let directives = lines.filter_map(|line| line.trim_ascii_start().strip_prefix(b"#"));
        let mut conditions = 0;
        for (index, directive) in directives.map(<[u8]>::trim_ascii_start).enumerate() {
            let is_guard = index == 0 && depth > 0 && directive.starts_with(b"ifndef");
            conditions += i32::from(directive.starts_with(b"if") && !is_guard);
            conditions -= i32::from(directive.starts_with(b"endif"));
            if let Some([opening @ (b'<' | b'"'), rest @ ..]) = directive
                .strip_prefix(b"include")
                .map(<[u8]>::trim_ascii_start)
                && let Some(length) = rest.iter().position(|byte| b">\"\0".contains(byte))
            {
                let beside = path.parent().filter(|_| *opening == b'"');
                self.include(
                    &rest[..length],
                    beside,
                    is_conditional || conditions > 0,
                    depth,
                );
            }
        }
    }

    fn include(&mut self, name: &[u8], beside: Option<&Path>, is_conditional: bool, depth: usize) {
        let look_in = |directory: &Path| {
            let path = directory.join(OsStr::from_bytes(name));
            let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
            Some((path, (file.dev(), file.ino())))
        };
        let mut found = beside.and_then(look_in);
        if found.is_none() {
            if !self.names.insert(name.to_vec()) {
                if let Some(earlier) = self.found.iter_mut().find(|it| it.name == name) {
                    earlier.is_conditional &= is_conditional;
                }
                return;
            }
            let mut directories = self.directories.iter();
            found = directories.find_map(|it| look_in(Path::new(OsStr::from_bytes(it))));
        }
        match found {
            Some((path, file)) if depth < DEEPEST && self.files.insert(file) => {
                let text = fs::read(&path).unwrap_or_default();
                self.text(&path, &text, is_conditional, depth + 1);
            }
            Some(_) => {}
            None => self.found.push(Inclusion {
                name: name.to_vec(),
                is_conditional,
            }),
        }
    }
}
