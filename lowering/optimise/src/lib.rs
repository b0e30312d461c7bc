//! The optimiser: it inlines, turns slots into values, and drops what nothing needs.
//!
//! Unoptimised C++ spends its time in tiny calls and in temporaries. Cranelift's own optimiser removes
//! neither, and is not used.
//! So functions are simplified bottom-up (`schedule`), each once, and then inlined in that form.
//! What is still referenced afterwards (`prune`) gets the passes that only machine code gains from.
//! `pipeline` gives the order of the passes, each of which has a file of its own.
//!
//! This crate is an internal part of `cxxlift-lowering`, and any release may change any of it.

mod analysis;
mod editor;
mod passes;
mod pipeline;
mod schedule;
#[cfg(test)]
mod tests;
mod transform;

use std::mem;

use cxxlift_abi::{Error, Model, Result};
use cxxlift_ir::verify::verify;
use cxxlift_ir::{Body, Definition, Level, Placement, Program, SymbolId, Workers};

use crate::analysis::call_graph::CallGraph;
use crate::analysis::program_info::ProgramInfo;
use crate::pipeline::Pipeline;
use crate::transform::prune;

/// What the optimiser must know of how a program is compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// How much it does.
    pub level: Level,
    /// Whether another definition may take the place of one of ours.
    pub placement: Placement,
    /// Whether instructions keep their source locations.
    pub keeps_locations: bool,
}

/// Optimises a program in core form, and removes the definitions that need not be written.
pub fn run(
    program: &mut Program,
    model: &Model,
    options: &Options,
    workers: Workers,
) -> Result<()> {
    let mut graph = CallGraph::new(program);
    let waves = schedule::waves(program, &graph, options.level);
    let mut info = ProgramInfo::new(program, model, options, &graph);
    for wave in &waves {
        for (function, summary) in each(&mut info, workers, wave, Pipeline::simplify)? {
            info.learn(function, summary);
        }
    }
    if !waves.is_empty() {
        graph = CallGraph::new(info.program);
    }
    prune::run(info.program, &graph);
    if options.level != Level::O0 {
        let mut survivors = waves.concat();
        survivors.retain(|&function| info.body(function).is_some());
        each(&mut info, workers, &survivors, Pipeline::finish)?;
    }
    Ok(())
}

/// Transforms the bodies of functions in parallel. Meanwhile none of them can be seen by another.
fn each<Output: Send>(
    info: &mut ProgramInfo,
    workers: Workers,
    functions: &[SymbolId],
    transform: fn(&mut Pipeline, &ProgramInfo, SymbolId, &mut Body) -> Output,
) -> Result<Vec<(SymbolId, Output)>> {
    let symbols = &mut info.program.symbols;
    let take = |&function: &SymbolId| (function, mem::take(&mut symbols[function].definition));
    let jobs = functions.iter().map(take).collect();
    let done = workers.map(jobs, Pipeline::default, |pipeline, mut job| {
        let (function, Definition::Body(body)) = &mut job else {
            unreachable!("only bodies are scheduled")
        };
        let output = transform(pipeline, info, *function, body);
        let verdict = match cfg!(debug_assertions) {
            true => verify(body, &info.program.signatures),
            false => Ok(()),
        };
        (job, verdict.map(|()| output))
    });
    let mut outputs = Vec::with_capacity(done.len());
    for ((function, definition), output) in done {
        let symbol = &mut info.program.symbols[function];
        symbol.definition = definition;
        let name = &symbol.name;
        let report = |fault| Error::new(format!("the optimiser broke {name:?}: {fault}"));
        outputs.push((function, output.map_err(report)?));
    }
    Ok(outputs)
}

/// Makes a scratch table hold `count` copies of `initial`.
fn reset<T: Clone>(table: &mut Vec<T>, count: usize, initial: T) {
    table.clear();
    table.resize(count, initial);
}
