//! The optimiser: it inlines, turns stack slots into values, and drops what nothing needs.
//!
//! Unoptimised C++ spends its time in tiny calls and in temporaries. Cranelift's own optimiser removes
//! neither, and is not used. Instead each function is simplified once, callees first, and is inlined in
//! that form. The functions that are still referred to afterwards then get the passes that only machine
//! code gains from.
//!
//! | Module | Its job |
//! |---|---|
//! | `schedule` | The order of the functions |
//! | `pipeline` | The order of the passes over one function |
//! | `passes` | One pass in each file, and the table of them |
//! | `analysis` | What the passes ask about a function or the program |
//! | `transform` | Changes that several passes make, and the steps that are never left out |
//! | `splitting` | Taking early exits out of finished functions, so that they need no frame |
//! | `instrument` | AddressSanitizer and ThreadSanitizer, which come last |
//! | `monitor` | Disabling, dumping, counting and timing passes |
//!
//! This crate is an internal part of `cxxlift-lowering`, and any release may change any of it.

mod analysis;
mod editor;
mod instrument;
mod monitor;
mod passes;
mod pipeline;
mod schedule;
mod splitting;
#[cfg(test)]
mod tests;
mod transform;

use std::mem;

use cxxlift_abi::{Error, Model, Result};
use cxxlift_ir::verify::verify;
use cxxlift_ir::{
    Assumptions, Definition, Level, Placement, Program, Sanitizers, SymbolId, Workers,
};

use crate::analysis::call_graph::CallGraph;
use crate::analysis::program_info::ProgramInfo;
use crate::analysis::summary::Summary;
use crate::instrument::Instrumenter;
use crate::monitor::Monitor;
pub use crate::monitor::{Controls, Report};
pub use crate::passes::Pass;
use crate::passes::switch_tables;
use crate::pipeline::{Pipeline, Session};
use crate::transform::declarations::MemoryRoutines;
use crate::transform::prune;

/// What the optimiser must know of how a program is compiled.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How much the optimiser does.
    pub level: Level,
    /// What it may assume, beyond the promises of instructions.
    pub assumptions: Assumptions,
    /// Whether another definition may take the place of one of ours.
    pub placement: Placement,
    /// Whether instructions keep their source locations.
    pub keeps_locations: bool,
    /// Whether variables start with a fill, of which later stores make parts needless.
    pub has_filled_variables: bool,
    /// Whether even a function's last call must leave its frame for a backtrace.
    pub keeps_frames: bool,
    /// Whether code that is compiled later may use any function or variable that is left, even an internal one.
    pub has_later_parts: bool,
    /// Which passes run, and what is reported of them.
    pub controls: Controls,
    /// The checks that are to be made on memory.
    pub sanitizers: Sanitizers,
    /// The name by which those call the unit.
    pub source_name: String,
}

/// Optimises a program in core form, and removes the definitions that need not be written.
pub fn run(
    program: &mut Program,
    model: &Model,
    options: &Options,
    workers: Workers,
) -> Result<Report> {
    let monitor = Monitor::new(&options.controls, program, model);
    let workers = match options.controls.need_one_thread() {
        true => Workers::ONE,
        false => workers,
    };
    let routines = (options.level == Level::O2).then(|| MemoryRoutines::declare(program, model));
    let mut graph = CallGraph::new(program);
    let waves = schedule::waves(program, &graph, options.level);
    let mut info = ProgramInfo::new(program, model, options, &graph);
    let is_thorough = matches!(options.level, Level::O2 | Level::Os);
    if is_thorough {
        info.find_constant_arguments(&graph);
    }
    info.memory_routines = routines.flatten();
    summarise(&mut info, &monitor, workers, &waves, |it| it.simplify())?;
    if !waves.is_empty() {
        graph = CallGraph::new(info.program);
    }
    if is_thorough {
        let mut again = info.find_constant_arguments(&graph);
        if options.level == Level::O2 {
            again.extend(schedule::second_chances(&info, &graph, &waves));
        }
        again.sort_unstable();
        again.dedup();
        if !again.is_empty() {
            summarise(&mut info, &monitor, workers, &[again], |it| it.revisit())?;
            graph = CallGraph::new(info.program);
        }
    }
    prune::run(info.program, &graph);
    if options.level != Level::O0 {
        let mut survivors = waves.concat();
        survivors.retain(|&function| info.body(function).is_some());
        each(&mut info, &monitor, workers, &survivors, |it| it.finish())?;
        let known = info.program.symbols.len();
        if options.level == Level::O2 {
            splitting::run(info, model, &monitor, &survivors);
        }
        survivors.extend(program.symbols.keys().skip(known));
        if matches!(options.level, Level::O2 | Level::Os) {
            tabulate(program, model, options, (&monitor, workers), &survivors)?;
        }
    }
    Ok(monitor.report())
}

/// Runs `switch-tables`, for which the program first gets new symbols.
fn tabulate(
    program: &mut Program,
    model: &Model,
    options: &Options,
    (monitor, workers): (&Monitor, Workers),
    functions: &[SymbolId],
) -> Result<()> {
    if options.controls.disabled.contains(&Pass::SWITCH_TABLES) {
        return Ok(());
    }
    let (tables, users) = switch_tables::declare(program, functions);
    if !users.is_empty() {
        let graph = CallGraph::new(program);
        let mut info = ProgramInfo::new(program, model, options, &graph);
        info.tables = tables;
        each(&mut info, monitor, workers, &users, |it| it.tabulate())?;
    }
    Ok(())
}

/// Adds the checks of AddressSanitizer or ThreadSanitizer to an optimised program, if they are wanted.
pub fn instrument(
    program: &mut Program,
    model: &Model,
    options: &Options,
    workers: Workers,
) -> Result<()> {
    let Some(mut instrumenter) = Instrumenter::new(program, options.sanitizers) else {
        return Ok(());
    };
    let functions = instrumenter.prepare(program);
    let monitor = Monitor::new(&options.controls, program, model);
    let graph = CallGraph::new(program);
    let mut info = ProgramInfo::new(program, model, options, &graph);
    let frames = each(&mut info, &monitor, workers, &functions, |it| {
        it.instrument(&instrumenter)
    })?;
    instrumenter.finish(info.program, model, &options.source_name, frames);
    Ok(())
}

/// Runs only these passes over each function, callees first, and removes no definition. This is how
/// a pass is tested.
pub fn run_passes(
    program: &mut Program,
    model: &Model,
    options: &Options,
    passes: &[Pass],
) -> Result<()> {
    let mut tabulated: Vec<_> = program.symbols.keys().collect();
    tabulated.retain(|_| passes.contains(&Pass::SWITCH_TABLES));
    let (tables, _) = switch_tables::declare(program, &tabulated);
    let monitor = Monitor::new(&options.controls, program, model);
    let routines = MemoryRoutines::declare(program, model);
    let graph = CallGraph::new(program);
    let waves = schedule::waves(program, &graph, options.level);
    let mut info = ProgramInfo::new(program, model, options, &graph);
    info.find_constant_arguments(&graph);
    info.tables = tables;
    info.memory_routines = routines;
    summarise(&mut info, &monitor, Workers::ONE, &waves, |it| {
        it.run_only(passes)
    })
}

/// Transforms one wave after another, so that each sees the summaries of those before it.
fn summarise(
    info: &mut ProgramInfo,
    monitor: &Monitor,
    workers: Workers,
    waves: &[Vec<SymbolId>],
    transform: impl Fn(Session) -> Summary + Sync,
) -> Result<()> {
    for wave in waves {
        for (function, summary) in each(info, monitor, workers, wave, &transform)? {
            info.learn(function, summary);
        }
    }
    Ok(())
}

/// Transforms the bodies of functions in parallel. The bodies are taken out of the program meanwhile,
/// so no job can see the body of another.
fn each<Output: Send>(
    info: &mut ProgramInfo,
    monitor: &Monitor,
    workers: Workers,
    functions: &[SymbolId],
    transform: impl Fn(Session) -> Output + Sync,
) -> Result<Vec<(SymbolId, Output)>> {
    let symbols = &mut info.program.symbols;
    let take = |&function: &SymbolId| (function, mem::take(&mut symbols[function].definition));
    let jobs = functions.iter().map(take).collect();
    let done = workers.map(jobs, Pipeline::default, |pipeline, mut job| {
        let (function, Definition::Body(body)) = &mut job else {
            unreachable!("only bodies are scheduled")
        };
        let output = transform(pipeline.start(info, monitor, *function, body));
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
