//! Clang's part in the header cache: a job's options, and an instance of Clang whose memory can be
//! saved and mapped back. `cpp/cache/cache.h` is the way into the C++ half.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{io, ptr, slice};

pub use ffi::{Obstacle, Progress};

/// The unit in which the engine's memory is saved and mapped.
pub const PAGE_SIZE: usize = 4096;

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// Why the engine could not be sure of the result of a compilation without it.
    #[derive(Debug)]
    enum Obstacle {
        /// There is no such reason.
        None,
        /// The job reads a pipe, or does something else that the engine cannot.
        Unsuitable,
        /// The source has an error.
        Error,
        /// A warning shows a place in a shared header.
        Warning,
        /// The leading directives matter as text of the source.
        Prefix,
        /// A header of the library has changed.
        Changed,
        /// Macros make a header read otherwise than it did.
        Macros,
        /// A header is included in a scope or under a pragma.
        Surroundings,
        /// Headers are included in an order that changes which overloads they see.
        Order,
        /// The source declares something that a header or its instantiations would have found.
        Declaration,
        /// The source depends on something that it has not included.
        NotIncluded,
        /// It needs an instantiation to be made in its own turn.
        Instantiation,
        /// A header cannot join the library.
        Unshareable,
        /// The engine used a bad address.
        Fault,
    }

    /// What became of some leading directives.
    #[derive(Clone, Copy, Debug, Default)]
    struct Progress {
        /// How many tokens the parser got.
        tokens: u32,
        /// Whether there are warnings so far, which name the source.
        has_messages: bool,
    }

    extern "Rust" {
        type Watcher<'a>;
        fn will_look_at(watcher: &mut Watcher, path: &[u8]);
        fn has_parsed(watcher: &mut Watcher, header: &[u8], tokens: u32);
        fn has_instantiated(watcher: &mut Watcher, wishes: &[u32], count: usize);
    }

    unsafe extern "C++" {
        include!("cache/cache.h");

        type Job = crate::session::ffi::Job;
        fn job_source(job: &Job) -> &[u8];
        fn job_options(job: &Job) -> Vec<u8>;
        fn job_language(job: &Job) -> Vec<u8>;
        fn job_switches(job: &Job) -> Vec<u8>;
        fn job_directories(job: &Job, of_system: bool) -> Vec<u8>;
        fn job_forced_includes(job: &Job) -> Vec<u8>;
        fn job_message_style(job: &Job) -> u32;
        fn job_can_be_divided(job: &Job) -> bool;
        fn compile_plainly(job: &Job, watcher: &mut Watcher) -> bool;

        fn arena_is_possible() -> bool;
        fn arena_claim() -> bool;
        fn arena_address() -> usize;
        fn arena_seal() -> usize;
        fn arena_continue_from(size: usize);
        fn arena_map(file: i32, file_offset: u64, offset: usize, length: usize) -> bool;

        fn grow_library(
            job: &Job,
            kept_switches: &[u8],
            names: &[u8],
            watcher: &mut Watcher,
            added: &mut usize,
            has_grown: &mut bool,
        ) -> Obstacle;
        fn grant_wishes(job: &Job, lists: &[u32], watcher: &mut Watcher) -> Obstacle;
        fn library_mentions(name: &[u8]) -> bool;
        fn begin_compilation(job: &Job, only_standard: bool, watcher: &mut Watcher) -> Obstacle;
        fn parse_directives(
            job: &Job,
            lines: &[u32],
            text: &[u8],
            watcher: &mut Watcher,
            progress: &mut Progress,
        ) -> Obstacle;
        fn finish_compilation(
            job: &Job,
            lines: &[u32],
            skipped: &[u8],
            watcher: &mut Watcher,
        ) -> Obstacle;
        fn has_used_other_libraries() -> bool;
    }
}

/// Hears of what Clang does with files.
pub trait Listener {
    /// Clang is about to open a path, or to ask whether it exists.
    fn will_look_at(&mut self, path: &Path);
    /// Clang has parsed the text of a system header that the user's code includes by this name.
    fn has_parsed(&mut self, header: &[u8], tokens: u32);
    /// It has instantiated so many functions and classes that involve only system headers. [`Engine::grant`] takes
    /// the list.
    fn has_instantiated(&mut self, wishes: &[u32], count: usize);
}

struct Watcher<'a>(&'a mut dyn Listener);

fn will_look_at(watcher: &mut Watcher<'_>, path: &[u8]) {
    watcher.0.will_look_at(Path::new(OsStr::from_bytes(path)));
}

fn has_parsed(watcher: &mut Watcher<'_>, header: &[u8], tokens: u32) {
    watcher.0.has_parsed(header, tokens);
}

fn has_instantiated(watcher: &mut Watcher<'_>, wishes: &[u32], count: usize) {
    watcher.0.has_instantiated(wishes, count);
}

fn items(terminated: &[u8]) -> Vec<Vec<u8>> {
    let each = terminated.split_inclusive(|&byte| byte == 0);
    each.map(|item| item[..item.len() - 1].to_vec()).collect()
}

fn terminated(items: &[Vec<u8>]) -> Vec<u8> {
    let each = items.iter().flat_map(|item| item.iter().chain(&[0]));
    each.copied().collect()
}

/// A compilation whose arguments have been read, and which has not yet run.
#[derive(Clone, Copy)]
pub struct Job<'a>(pub(crate) &'a ffi::Job);

impl<'a> Job<'a> {
    /// The source file, unless the options ask for something that an [`Engine`] would change.
    pub fn source(self) -> Option<&'a Path> {
        let path = ffi::job_source(self.0);
        (!path.is_empty()).then(|| Path::new(OsStr::from_bytes(path)))
    }

    /// Every option that can change what a header means, including those that Clang's driver takes
    /// from the environment and the system. The names of the input and the outputs are left out.
    pub fn options(self) -> Vec<u8> {
        ffi::job_options(self.0)
    }

    /// The options that jobs must have in common to share a library, unless it can use none.
    pub fn language(self) -> Option<Vec<u8>> {
        Some(ffi::job_language(self.0)).filter(|options| !options.is_empty())
    }

    /// The text of each `-D` and `-U`, which starts with the macro's name. A level of optimisation
    /// below that of a library counts as one for `__OPTIMIZE__`.
    pub fn switches(self) -> Vec<Vec<u8>> {
        items(&ffi::job_switches(self.0))
    }

    /// Where the user's headers are searched for.
    pub fn user_directories(self) -> Vec<Vec<u8>> {
        items(&ffi::job_directories(self.0, false))
    }

    /// Where system headers are searched for.
    pub fn system_directories(self) -> Vec<Vec<u8>> {
        items(&ffi::job_directories(self.0, true))
    }

    /// The names after `-include`.
    pub fn forced_includes(self) -> Vec<Vec<u8>> {
        items(&ffi::job_forced_includes(self.0))
    }

    /// A number that changes with the width and the colours of diagnostics.
    pub fn message_style(self) -> u32 {
        ffi::job_message_style(self.0)
    }

    /// Whether the source's leading directives may be parsed apart from the rest.
    pub fn can_be_divided(self) -> bool {
        ffi::job_can_be_divided(self.0)
    }

    /// Runs the job in the usual way, and gives whether Clang found no error.
    pub fn compile_plainly(self, listener: &mut dyn Listener) -> bool {
        ffi::compile_plainly(self.0, &mut Watcher(listener))
    }
}

/// An instance of Clang for one job, all in one stretch of memory at a fixed address.
///
/// It starts empty, or as what is mapped. Then the library may grow, and then the compilation begins,
/// unless the mapped memory has one under way. After an obstacle the job has had no effect, and the
/// engine can only be asked questions.
pub struct Engine<'a> {
    job: Job<'a>,
    /// How much of the memory was mapped or sealed last.
    size: usize,
}

fn outcome(obstacle: Obstacle) -> Result<(), Obstacle> {
    match obstacle {
        Obstacle::None => Ok(()),
        other => Err(other),
    }
}

impl<'a> Engine<'a> {
    /// Whether this program was linked with the arguments that `build.rs` publishes.
    pub fn is_possible() -> bool {
        ffi::arena_is_possible()
    }

    /// There is one for the first job of a process that asks.
    pub fn new(job: Job<'a>) -> Option<Self> {
        (Self::is_possible() && ffi::arena_claim()).then_some(Self { job, size: 0 })
    }

    /// Maps ranges of the memory from a file, which has them one after another from its start.
    ///
    /// They must be what [`Self::seal`] gave in this very program, and what they leave out must be as
    /// it was then. The file is trusted as the program's own is.
    pub fn map(&mut self, file: &File, ranges: &[Range<usize>]) -> io::Result<()> {
        let mut position = 0;
        for range in ranges {
            if !ffi::arena_map(file.as_raw_fd(), position, range.start, range.len()) {
                return Err(io::Error::last_os_error());
            }
            position += range.len() as u64;
            self.size = self.size.max(range.end);
        }
        ffi::arena_continue_from(self.size);
        Ok(())
    }

    /// All of the memory, in whole pages.
    pub fn seal(&mut self) -> &[u8] {
        self.size = ffi::arena_seal();
        // SAFETY: the arena is mapped up to its size, and only this engine's methods write to it.
        unsafe {
            slice::from_raw_parts(
                ptr::with_exposed_provenance(ffi::arena_address()),
                self.size,
            )
        }
    }

    /// Whether each of the first pages of the memory has been written to since it was mapped.
    pub fn changed_pages(&self, count: usize) -> io::Result<Vec<bool>> {
        // The kernel's `pagemap.rst` describes these.
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_FILE: u64 = 1 << 61;
        let mut entries = vec![0; count * 8];
        let first = (ffi::arena_address() / PAGE_SIZE * 8) as u64;
        File::open("/proc/self/pagemap")?.read_exact_at(&mut entries, first)?;
        let entries = entries
            .as_chunks()
            .0
            .iter()
            .map(|&it| u64::from_ne_bytes(it));
        Ok(entries
            .map(|entry| entry & (PRESENT | SWAPPED) != 0 && entry & OF_FILE == 0)
            .collect())
    }

    /// Adds the system headers of these names to the library, and gives whether any file was new. A
    /// new library heeds only the [`Job::switches`] with the kept names.
    ///
    /// An obstacle comes with the number of headers that had been added.
    pub fn grow(
        &mut self,
        kept_switches: &[Vec<u8>],
        names: &[Vec<u8>],
        listener: &mut dyn Listener,
    ) -> Result<bool, (Obstacle, usize)> {
        let (mut added, mut has_grown) = (0, false);
        let obstacle = ffi::grow_library(
            self.job.0,
            &terminated(kept_switches),
            &terminated(names),
            &mut Watcher(listener),
            &mut added,
            &mut has_grown,
        );
        outcome(obstacle).map_err(|obstacle| (obstacle, added))?;
        Ok(has_grown)
    }

    /// Has the library make the instantiations that earlier compilations listed.
    pub fn grant(
        &mut self,
        lists: &[Vec<u32>],
        listener: &mut dyn Listener,
    ) -> Result<(), Obstacle> {
        let counted = lists
            .iter()
            .map(|list| [&[list.len() as u32], &list[..]].concat());
        let words = Vec::from_iter(counted.flatten());
        outcome(ffi::grant_wishes(
            self.job.0,
            &words,
            &mut Watcher(listener),
        ))
    }

    /// Whether an identifier occurs in the library.
    pub fn library_mentions(&self, name: &[u8]) -> bool {
        ffi::library_mentions(name)
    }

    /// Begins the compilation, which may take only the standard library's headers from the library.
    pub fn begin(
        &mut self,
        only_standard: bool,
        listener: &mut dyn Listener,
    ) -> Result<(), Obstacle> {
        let watcher = &mut Watcher(listener);
        outcome(ffi::begin_compilation(self.job.0, only_standard, watcher))
    }

    /// Parses more of the leading directives, which are one to a line. `lines` says where each of
    /// the source's stands, from the first.
    pub fn parse_directives(
        &mut self,
        text: &[u8],
        lines: &[u32],
        listener: &mut dyn Listener,
    ) -> Result<Progress, Obstacle> {
        let (watcher, mut progress) = (&mut Watcher(listener), Progress::default());
        outcome(ffi::parse_directives(
            self.job.0,
            lines,
            text,
            watcher,
            &mut progress,
        ))?;
        Ok(progress)
    }

    /// Parses the source after its `skipped` first bytes, which hold the directives so far, and runs
    /// the rest of the job.
    pub fn finish(
        &mut self,
        skipped: &[u8],
        lines: &[u32],
        listener: &mut dyn Listener,
    ) -> Result<(), Obstacle> {
        let watcher = &mut Watcher(listener);
        outcome(ffi::finish_compilation(self.job.0, lines, skipped, watcher))
    }

    /// Whether the compilation has taken more from the library than the standard library's headers.
    pub fn has_used_other_libraries(&self) -> bool {
        ffi::has_used_other_libraries()
    }
}
