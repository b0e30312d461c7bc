//! AddressSanitizer and ThreadSanitizer. They check the accesses that are left after optimisation,
//! so they run last, at every level, and cannot be left out as a pass can.
//!
//! | Module | Its job |
//! |---|---|
//! | `accesses` | Which memory an instruction touches, and which of it is surely valid |
//! | `address` | AddressSanitizer's checks of accesses |
//! | `frame`, `shadow` | Its red zones around local variables |
//! | `scopes` | When each of those is in scope |
//! | `globals` | Its red zones around other variables, and telling the runtime of them |
//! | `thread` | ThreadSanitizer |
//! | `runtime`, `splicer` | The runtimes' functions, and putting code into a body |
//!
//! What needs more of the source than the IR has is recorded by the builder: array cookies, `alloca`,
//! atomic operations and virtual table pointers. Only what the runtimes of both Clang and GCC have is
//! used.

mod accesses;
mod address;
mod frame;
mod globals;
mod runtime;
mod scopes;
mod shadow;
mod splicer;
mod thread;

use cxxlift_abi::{Checks, Model};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Definition, Program, Sanitizers, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::runtime::Runtime;
use crate::editor::Editor;

/// The checks that are made here.
pub(crate) fn checks_on_memory() -> Checks {
    Checks::ADDRESS | Checks::THREAD
}

/// The instrumentation of one program.
pub(crate) struct Instrumenter {
    sanitizers: Sanitizers,
    runtime: Runtime,
    /// For each function, the symbol that the description of its frame is to have.
    descriptions: FxHashMap<SymbolId, SymbolId>,
}

impl Instrumenter {
    /// Declares the runtime's functions, unless there is nothing to instrument.
    pub fn new(program: &mut Program, sanitizers: Sanitizers) -> Option<Self> {
        sanitizers.checks.has(checks_on_memory()).then(|| Self {
            runtime: Runtime::declare(program, sanitizers),
            sanitizers,
            descriptions: FxHashMap::default(),
        })
    }

    /// Lists the functions to instrument. Nothing can be added to the program while that is done in
    /// parallel, so each is given a symbol now.
    pub fn prepare(&mut self, program: &mut Program) -> Vec<SymbolId> {
        // A resolver runs while the program is loaded, before the runtime has started.
        let resolvers = program
            .symbols
            .values()
            .filter_map(|it| match it.definition {
                Definition::Indirect(resolver) => Some(resolver),
                _ => None,
            });
        let resolvers: FxHashSet<SymbolId> = resolvers.collect();
        let is_wanted = |id: &SymbolId| {
            matches!(program.symbols[*id].definition, Definition::Body(_))
                && !resolvers.contains(id)
        };
        let functions: Vec<SymbolId> = program.symbols.keys().filter(is_wanted).collect();
        if self.sanitizers.checks.has(Checks::ADDRESS) {
            let symbols = functions
                .iter()
                .map(|&id| (id, globals::anonymous(program)));
            self.descriptions = symbols.collect();
        }
        functions
    }

    /// Instruments a function. It gives the description of its frame, if that has red zones.
    pub fn function(&self, editor: &mut Editor, cfg: &Cfg) -> Option<String> {
        let checks = self.sanitizers.checks - editor.info.symbol(editor.function).traits.unchecked;
        if let Some(&description) = self.descriptions.get(&editor.function) {
            let sanitizers = Sanitizers {
                checks,
                ..self.sanitizers
            };
            return address::instrument(editor, cfg, &self.runtime, sanitizers, description);
        }
        thread::instrument(editor, cfg, &self.runtime, checks);
        None
    }

    /// Adds the descriptions of frames, the red zones of variables, and what starts the runtime.
    pub fn finish(
        &self,
        program: &mut Program,
        model: &Model,
        source_name: &str,
        frames: Vec<(SymbolId, Option<String>)>,
    ) {
        for (function, description) in frames {
            if let Some(text) = description {
                globals::define_text(program, self.descriptions[&function], &text);
            }
        }
        match self.sanitizers.checks.has(Checks::ADDRESS) {
            true => globals::register(program, model, &self.runtime, source_name),
            false => thread::start_runtime(program, &self.runtime),
        }
    }
}
