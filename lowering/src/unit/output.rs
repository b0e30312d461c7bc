//! The end of a module, or of a part of one: optimising it, and writing an object or a dump.

use std::time::{Duration, Instant};

use cxxlift_abi::{Checks, Error, Model, Result};
use cxxlift_backend as backend;
use cxxlift_ir::text::{Names, print};
use cxxlift_ir::{Placement, Program, Symbol, SymbolName, Workers};
use cxxlift_itanium::mangle;

use crate::Pass;
use crate::module::{Module, complaints};

/// What to make of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A relocatable ELF object.
    Object,
    /// The optimised IR, as text for people to read. Its form may change.
    Ir,
    /// Cranelift's IR, likewise.
    Clif,
    /// Text of which GNU `as` makes an equivalent of [`Self::Object`].
    Assembly,
}

/// What a module became.
#[derive(Clone, Debug)]
pub struct Artifact {
    bytes: Vec<u8>,
    coverage_notes: Option<Vec<u8>>,
    warnings: Vec<String>,
    timings: Vec<(&'static str, Duration)>,
    passes: cxxlift_optimise::Report,
}

impl Artifact {
    /// The contents of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents of the `.gcno` file, if the options ask for [`Coverage`](crate::Coverage). `gcov`
    /// looks for it beside the `.gcda` file.
    pub fn coverage_notes(&self) -> Option<&[u8]> {
        self.coverage_notes.as_deref()
    }

    /// What the user should be told: each [`Complaint::Warning`](cxxlift_abi::Complaint::Warning)
    /// with its position, and whatever the assembler said.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The time that each phase took, in order.
    pub fn timings(&self) -> &[(&'static str, Duration)] {
        &self.timings
    }

    /// The time in each pass of the optimiser, summed over its threads, if
    /// [`Options::with_pass_timings`](crate::Options::with_pass_timings) asked for it.
    pub fn pass_timings(&self) -> &[(Pass, Duration)] {
        &self.passes.times
    }

    /// The dumps that the options asked for, and where the limit on passes was reached.
    pub fn pass_log(&self) -> &str {
        &self.passes.log
    }
}

/// The object that [`Module::emit_part`] has made of a module's latest definitions.
pub struct ModulePart<'a> {
    object: &'a [u8],
    program: &'a Program,
    model: &'a Model,
}

impl ModulePart<'_> {
    /// The relocatable ELF object.
    pub fn object(&self) -> &[u8] {
        self.object
    }

    /// Where the entity with this symbol is declared, as `file:line:column`, for a loader's errors.
    pub fn position_of(&self, symbol: &str) -> Option<String> {
        let position = |candidate: &Symbol| match &candidate.name {
            SymbolName::Entity(entity) if mangle(self.model, entity).ok()? == symbol => {
                self.model.position(candidate.location)
            }
            _ => None,
        };
        self.program.symbols.values().find_map(position)
    }
}

/// An artifact in the making, and when its current phase started.
struct Progress {
    artifact: Artifact,
    start: Instant,
}

impl Progress {
    fn lap(&mut self, phase: &'static str) {
        let start = std::mem::replace(&mut self.start, Instant::now());
        self.artifact.timings.push((phase, start.elapsed()));
    }
}

impl Module {
    /// Compiles the module. Whatever it refers to and does not define is imported.
    pub fn emit(mut self, output: Output) -> Result<Artifact> {
        let start = Instant::now();
        self.complete()?;
        let progress = self.optimise(self.options.for_optimiser(), start)?;
        self.write(output, &self.options.code, progress)
    }

    /// Compiles what has been defined since the last part, and hands the object to `load`. The module
    /// goes on afterwards, and all its ids stay valid. This is how `cxxlift-jit` serves a prompt.
    ///
    /// Later parts import what this one defines, even if it is internal, so a variable keeps its state.
    /// An inline function that this part does not keep is given again by [`Self::next_needed`] when a
    /// later part uses it. So is one that was defined on that request and that a later part could inline.
    ///
    /// If compiling or `load` fails, the part is dropped as by [`Self::discard_part`].
    pub fn emit_part(&mut self, load: impl FnOnce(&ModulePart) -> Result<()>) -> Result<Artifact> {
        let start = Instant::now();
        let compiled = self.complete().and_then(|()| {
            if self.options.coverage.is_some() || self.options.checks().has(Checks::FUZZER) {
                return Err(Error::new(
                    "coverage and fuzzing need a module that is emitted whole",
                ));
            }
            self.prepare_for_later_parts();
            // No definition is replaced once it is loaded, but an inline one may give way to an earlier
            // copy, wherever that is.
            let (mut passes, mut code) = (self.options.for_optimiser(), self.options.code.clone());
            (passes.placement, code.placement) = (Placement::Executable, Placement::Anywhere);
            code.describes_unused_types = false;
            passes.has_later_parts = true;
            let progress = self.optimise(passes, start)?;
            let exports = self.export_to_later_parts()?;
            Ok((self.write(Output::Object, &code, progress)?, exports))
        });
        let program = self.end_part();
        let loaded = compiled.and_then(|(artifact, exports)| {
            load(&ModulePart {
                object: &artifact.bytes,
                program: &program,
                model: &self.model,
            })?;
            self.keep_part(exports);
            Ok(artifact)
        });
        self.tell_supplier_of_part(loaded.is_ok());
        loaded
    }

    /// Adds what can be made only when the front end has given every definition.
    fn complete(&mut self) -> Result<()> {
        if self.unfinished > 0 {
            return Err(Error::new(
                "the definition of a function was started and not finished",
            ));
        }
        while self.next_needed()?.is_some() {}
        self.supplier().map_or(Ok(()), |it| it.finish(self))?;
        self.check_defaults()?;
        self.follow_redeclarations()?;
        self.follow_indirect_functions();
        self.keep_namesakes();
        self.check_initialised_variables()?;
        self.finish_startup()?;
        self.define_foreign_thunks()?;
        self.list_overriders();
        self.import_from_earlier_parts()
    }

    fn optimise(&mut self, options: cxxlift_optimise::Options, start: Instant) -> Result<Progress> {
        let workers = Workers::new(self.options.jobs);
        let coverage_notes = self.finish_coverage()?;
        let passes = cxxlift_optimise::run(&mut self.program, &self.model, &options, workers)?;
        // The fuzzer is to learn of the program's branches, and not of the sanitizers'.
        self.guide_fuzzer()?;
        cxxlift_optimise::instrument(&mut self.program, &self.model, &options, workers)?;
        self.finish_assembly()?;
        self.finish_checks()?;
        let artifact = Artifact {
            bytes: Vec::new(),
            coverage_notes,
            warnings: complaints::report(&self.program, &self.model, &self.complaints)?,
            timings: Vec::new(),
            passes,
        };
        let mut progress = Progress { artifact, start };
        progress.lap("optimise");
        Ok(progress)
    }

    fn write(
        &self,
        output: Output,
        options: &backend::Options,
        mut progress: Progress,
    ) -> Result<Artifact> {
        let (program, model) = (&self.program, &self.model);
        let workers = Workers::new(self.options.jobs);
        progress.artifact.bytes = match output {
            Output::Ir => {
                let names = Names::new(program, |entity| mangle(model, entity).ok());
                print(program, &names).into_bytes()
            }
            Output::Clif => backend::print_clif(program, model, options)?.into_bytes(),
            Output::Object | Output::Assembly => {
                let form = match output {
                    Output::Assembly => backend::Form::Text,
                    _ => backend::Form::Binary,
                };
                let compiled = backend::compile(program, model, options, workers)?;
                progress.lap("generate code");
                let warnings = &mut progress.artifact.warnings;
                backend::write(program, compiled, model, options, workers, form, warnings)?
            }
        };
        progress.lap("write");
        Ok(progress.artifact)
    }
}
