//! The end of a module: optimising it, and writing an object or a dump.

use std::time::{Duration, Instant};

use cxxlift_abi::{Error, Result};
use cxxlift_backend as backend;
use cxxlift_ir::Workers;
use cxxlift_ir::text::{Names, print};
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
    warnings: Vec<String>,
    timings: Vec<(&'static str, Duration)>,
    passes: cxxlift_optimise::Report,
}

impl Artifact {
    /// The contents of the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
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

impl Module {
    /// Compiles the module. Whatever it refers to and does not define is imported.
    pub fn emit(mut self, output: Output) -> Result<Artifact> {
        if self.unfinished > 0 {
            return Err(Error::new(
                "the definition of a function was started and not finished",
            ));
        }
        let (mut timings, mut start) = (Vec::new(), Instant::now());
        let mut lap = |phase: &'static str| {
            timings.push((
                phase,
                std::mem::replace(&mut start, Instant::now()).elapsed(),
            ));
        };
        while self.next_needed()?.is_some() {}
        self.check_defaults()?;
        self.follow_redeclarations()?;
        self.follow_indirect_functions();
        self.check_initialised_variables()?;
        self.finish_startup()?;
        self.define_foreign_thunks()?;

        let workers = Workers::new(self.options.jobs);
        let passes = cxxlift_optimise::run(
            &mut self.program,
            &self.model,
            &self.options.for_optimiser(),
            workers,
        )?;
        self.finish_assembly()?;
        let Module {
            program,
            model,
            options,
            complaints,
            ..
        } = self;
        let mut warnings = complaints::report(&program, &model, &complaints)?;
        lap("optimise");
        let bytes = match output {
            Output::Ir => {
                let names = Names::new(&program, |entity| mangle(&model, entity).ok());
                print(&program, &names).into_bytes()
            }
            Output::Clif => backend::print_clif(&program, &model, &options.code)?.into_bytes(),
            Output::Object | Output::Assembly => {
                let form = match output {
                    Output::Assembly => backend::Form::Text,
                    _ => backend::Form::Binary,
                };
                let compiled = backend::compile(&program, &model, &options.code, workers)?;
                lap("generate code");
                backend::write(
                    &program,
                    compiled,
                    &model,
                    &options.code,
                    workers,
                    form,
                    &mut warnings,
                )?
            }
        };
        lap("write");
        Ok(Artifact {
            bytes,
            warnings,
            timings,
            passes,
        })
    }
}
