//! Coverage in GCC's formats, which `gcov` reads.
//!
//! Each function becomes a `graph` whose nodes have lines, and some of whose arcs get a counter. The
//! graphs are written as `notes`. The `registration` tells GCC's libgcov where the counters are, and
//! libgcov adds them to a file when the program exits.
//!
//! The counters of an inline function belong to the object, as all others do. Each object thus counts
//! the copies that it has inlined or that the linker has kept, and the sum over the objects is right.

mod graph;
mod lines;
mod notes;
mod registration;

use std::ffi::OsString;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use cxxlift_abi::{
    Error, FileId, FunctionId, Linkage, Location, Result, Symbol, VariableId, Variant,
};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Body, Op, Scalar, SymbolId, SymbolName};
use cxxlift_itanium::{Entity, mangle};
use rustc_hash::FxHashMap;

use self::graph::{Graph, Spot};
use super::Probes;
use super::insertions::Insertions;
use crate::Module;

/// The releases of GCC whose formats are known.
const RELEASES: RangeInclusive<u32> = 11..=16;

/// libgcov's stand-ins, which keep a child from counting its parent's work again, and write the counts
/// before the program is replaced.
const STAND_INS: [&str; 7] = [
    "__gcov_fork",
    "__gcov_execl",
    "__gcov_execle",
    "__gcov_execlp",
    "__gcov_execv",
    "__gcov_execve",
    "__gcov_execvp",
];

/// How a counter is incremented.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CounterUpdate {
    /// Quickly. Threads that run the same code at once may lose counts.
    #[default]
    Plain,
    /// Atomically.
    Atomic,
}

type FileNames = dyn Fn(&str) -> Option<String> + Send + Sync;

/// How a module counts its lines, branches and calls for `gcov`.
///
/// Only code that has a location is reported. The notes, which say what the counters mean, are
/// [`Artifact::coverage_notes`](crate::Artifact::coverage_notes).
#[derive(Clone)]
pub struct Coverage {
    major: u32,
    minor: u32,
    counts_file: Option<OsString>,
    directory: OsString,
    update: CounterUpdate,
    file_names: Arc<FileNames>,
}

impl Coverage {
    /// Notes without counters, for a release of GCC from 11 to 16. Its `gcov` and its libgcov take
    /// the files of no other release, even a minor one.
    pub fn for_gcc(major: u32, minor: u32) -> Result<Self> {
        if !RELEASES.contains(&major) || minor > 9 {
            let (first, last) = RELEASES.into_inner();
            return Err(Error::new(format!(
                "coverage for GCC {major}.{minor} is not supported: the releases are {first} to {last}"
            )));
        }
        Ok(Self {
            major,
            minor,
            counts_file: None,
            directory: ".".into(),
            update: CounterUpdate::Plain,
            file_names: Arc::new(|path| Some(path.to_owned())),
        })
    }

    /// Adds counters, which each run of the program adds to this `.gcda` file. The program must be
    /// linked with `-lgcov`.
    #[must_use]
    pub fn with_counts_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.counts_file = Some(path.into().into());
        self
    }

    /// The directory that the relative paths of source files start from.
    #[must_use]
    pub fn with_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = directory.into().into();
        self
    }

    /// How the counters are incremented.
    #[must_use]
    pub fn with_update(mut self, update: CounterUpdate) -> Self {
        self.update = update;
        self
    }

    /// Gives the name that the notes have for a source file, or `None` to leave its code out.
    #[must_use]
    pub fn with_file_names(
        mut self,
        name: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.file_names = Arc::new(name);
        self
    }

    /// The four characters by which the files name the release, such as `B22*` for 12.2.
    fn version(&self) -> u32 {
        let [tens, units, minor] =
            [self.major / 10, self.major % 10, self.minor].map(|it| it as u8);
        u32::from_be_bytes([b'A' + tens, b'0' + units, b'0' + minor, b'*'])
    }
}

impl fmt::Debug for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (out.debug_struct("Coverage"))
            .field("release", &(self.major, self.minor))
            .field("counts_file", &self.counts_file)
            .field("directory", &self.directory)
            .field("update", &self.update)
            .finish_non_exhaustive()
    }
}

/// What a body is reported as.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    /// The function that it defines.
    Function,
    /// The coroutine whose actor it is. The ramp is not counted, so a call counts once.
    Coroutine(FunctionId),
    Initialiser(VariableId),
}

/// The functions that have been counted so far.
#[derive(Default)]
pub(crate) struct Counted {
    functions: Vec<Function>,
    /// The answers of [`Coverage::with_file_names`].
    files: FxHashMap<FileId, Option<String>>,
}

struct Function {
    entity: Entity,
    start: Location,
    graph: Graph,
    counters: Option<(SymbolId, u32)>,
}

impl Module {
    /// The body of a coroutine's actor is counted before it is split, so a suspension is like a call.
    pub(crate) fn add_counters(
        &mut self,
        symbol: SymbolId,
        probes: Probes,
        body: &mut Body,
    ) -> Result<()> {
        let Some(coverage) = self.options.coverage.clone() else {
            return Ok(());
        };
        if let Some(subject) = probes.counted_as {
            self.count(&coverage, symbol, subject, body);
        }
        match coverage.counts_file {
            Some(_) => self.call_stand_ins(body),
            None => Ok(()),
        }
    }

    fn count(&mut self, coverage: &Coverage, symbol: SymbolId, subject: Subject, body: &mut Body) {
        let Some((entity, start)) = self.identify(symbol, subject) else {
            return;
        };
        let (model, files) = (&self.model, &mut self.counted.files);
        let mut is_reported = |file: FileId| {
            let name = || (coverage.file_names)(&model[file]);
            files.entry(file).or_insert_with(name).is_some()
        };
        if !is_reported(start.file()) {
            return;
        }
        let mut cfg = Cfg::default();
        cfg.compute(body);
        let graph = Graph::new(&self.program, body, &cfg, start, &mut is_reported);
        let counters = coverage.counts_file.as_ref().map(|_| {
            let count = graph.spots().count();
            let array = self.add_probe_data("__gcov_counters", super::zeros(8 * count));
            let mut code = Insertions::new(body);
            for (index, spot) in graph.spots().enumerate() {
                let point = match spot {
                    Spot::At(point) => point,
                    Spot::Edge(block, edge) => code.on_edge(&cfg, block, edge),
                };
                code.increment(point, (array, index), Scalar::I64, coverage.update);
            }
            code.finish();
            (array, count as u32)
        });
        self.counted.functions.push(Function {
            entity,
            start,
            graph,
            counters,
        });
    }

    fn identify(&self, symbol: SymbolId, subject: Subject) -> Option<(Entity, Location)> {
        let symbol = &self.program.symbols[symbol];
        // The library that has the real definition is not counted, so only some calls would be.
        if symbol.linkage == Linkage::AvailableExternally && symbol.traits.is_from_system_header {
            return None;
        }
        let (entity, location) = match (subject, &symbol.name) {
            (Subject::Function, SymbolName::Entity(entity @ Entity::Function(id, _))) => {
                (entity.clone(), self.model[*id].location())
            }
            (Subject::Function, _) => return None,
            (Subject::Coroutine(id), _) => (
                Entity::Function(id, Variant::Complete),
                self.model[id].location(),
            ),
            (Subject::Initialiser(id), _) => (Entity::Variable(id), self.model[id].location()),
        };
        Some((entity, location.filter(|it| it.line() > 0)?))
    }

    /// Sends a body's calls of `fork` and the `exec` family to libgcov, whether it is counted or not.
    fn call_stand_ins(&mut self, body: &mut Body) -> Result<()> {
        for call in body.calls.keys() {
            if let Op::Symbol(callee, 0) = body.op(body.calls[call].callee)
                && let SymbolName::Entity(Entity::Function(id, _)) =
                    self.program.symbols[callee].name
                && self.model[id].linkage() == Linkage::External
                && self.model[id].is_from_system_header()
                && let Symbol::Plain(name) = self.model[id].symbol()
                && let Some(stand_in) =
                    (STAND_INS.iter()).find(|it| it.strip_prefix("__gcov_") == Some(name))
            {
                let stand_in = self.symbol(Entity::RuntimeFunction(stand_in))?;
                body.calls[call].callee = body.add_value(Op::Symbol(stand_in, 0), Scalar::I64);
            }
        }
        Ok(())
    }

    /// Registers the counters, once every function is defined. Gives the notes.
    pub(crate) fn finish_coverage(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(coverage) = self.options.coverage.clone() else {
            return Ok(None);
        };
        let counted = std::mem::take(&mut self.counted);
        let names = counted.functions.iter().map(|function| {
            let name = mangle(&self.model, &function.entity)?;
            Ok(match function.entity {
                // A demangler reads this as "global constructors keyed to" the variable.
                Entity::Variable(_) => format!("_GLOBAL__I_{name}"),
                _ => name,
            })
        });
        let notes = notes::write(&coverage, &counted, &names.collect::<Result<Vec<_>>>()?);
        if let Some(path) = &coverage.counts_file
            && !counted.functions.is_empty()
        {
            self.register_counters(&coverage, path, &counted, &notes)?;
        }
        Ok(Some(notes.bytes))
    }
}
