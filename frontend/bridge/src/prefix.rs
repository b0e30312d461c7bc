//! Precompiling the headers that a source file starts with, and compiling the rest after them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    extern "Rust" {
        type Watcher<'a>;
        fn will_look_at(watcher: &mut Watcher, path: &[u8]);
        fn precompiled(watcher: &mut Watcher, image: &[u8], dependencies: &[u8]);
    }

    unsafe extern "C++" {
        include!("prefix.h");

        type Job = crate::session::ffi::Job;
        fn job_source(job: &Job) -> &[u8];
        fn job_options(job: &Job) -> Vec<u8>;
        fn precompile_prefix(job: &Job, path: &[u8], text: &[u8], watcher: &mut Watcher);
        fn compile_after_prefix(job: &Job, image: &[u8], dependencies: &[u8], skipped: usize);
    }
}

struct Watcher<'a> {
    looking_at: &'a mut dyn FnMut(&Path),
    result: Option<Precompiled<Vec<u8>>>,
}

fn will_look_at(watcher: &mut Watcher<'_>, path: &[u8]) {
    (watcher.looking_at)(Path::new(OsStr::from_bytes(path)));
}

fn precompiled(watcher: &mut Watcher<'_>, image: &[u8], dependencies: &[u8]) {
    watcher.result = Some(Precompiled {
        image: image.to_vec(),
        dependencies: dependencies.to_vec(),
    });
}

/// Headers that have been parsed, as bytes that mean something only to this build of Clang.
#[derive(Clone, Copy, Debug)]
pub struct Precompiled<Bytes> {
    /// Their declarations and macros.
    pub image: Bytes,
    /// What they add to a dependency file.
    pub dependencies: Bytes,
}

/// A compilation whose arguments have been read, and which has not yet run.
#[derive(Clone, Copy)]
pub struct Job<'a>(pub(crate) &'a ffi::Job);

impl<'a> Job<'a> {
    /// The source file, unless the options ask for something that precompiling would change.
    pub fn source(self) -> Option<&'a Path> {
        let path = ffi::job_source(self.0);
        (!path.is_empty()).then(|| Path::new(OsStr::from_bytes(path)))
    }

    /// Every option that can change what a header means, including those that Clang's driver takes
    /// from the environment and the system. The names of the input and the outputs are left out.
    pub fn options(self) -> Vec<u8> {
        ffi::job_options(self.0)
    }

    /// Precompiles `text` as if a file at `path` held it. `looking_at` hears of each path before
    /// Clang opens it or asks whether it exists. Nothing is printed.
    ///
    /// There is no result if the headers draw a diagnostic, or would not mean the same later.
    pub fn precompile(
        self,
        path: &Path,
        text: &[u8],
        mut looking_at: impl FnMut(&Path),
    ) -> Option<Precompiled<Vec<u8>>> {
        let mut watcher = Watcher {
            looking_at: &mut looking_at,
            result: None,
        };
        ffi::precompile_prefix(self.0, path.as_os_str().as_bytes(), text, &mut watcher);
        watcher.result
    }

    /// Runs the job with `headers` in place of the first `skipped` bytes of the source, which end
    /// a line. If its diagnostics might differ from those of a plain run, it stops before it has
    /// any effect, and the job has still not run.
    pub fn compile_after(self, headers: Precompiled<&[u8]>, skipped: usize) {
        ffi::compile_after_prefix(self.0, headers.image, headers.dependencies, skipped);
    }
}
