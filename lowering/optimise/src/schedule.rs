//! The order in which functions are simplified: in waves, callees first.
//!
//! A function sees the results of earlier waves, and nothing of its own wave. So the functions of a
//! wave are simplified in parallel, and the outcome does not depend on the number of threads.

use cxxlift_abi::Inlining;
use cxxlift_ir::{Definition, EntityRef, Level, Program, SymbolId};

use crate::analysis::call_graph::{CallGraph, Reference};
use crate::analysis::inline_cost::is_small;
use crate::analysis::program_info::{ProgramInfo, resolve_alias};

/// Sorts into waves the functions that the roots reach and that `level` may change.
pub(crate) fn waves(program: &Program, graph: &CallGraph, level: Level) -> Vec<Vec<SymbolId>> {
    let has_body =
        |symbol: SymbolId| matches!(program.symbols[symbol].definition, Definition::Body(_));
    let is_forced = |symbol| {
        let symbol = resolve_alias(program, symbol);
        program.symbols[symbol].traits.inlining == Inlining::Always && has_body(symbol)
    };
    let forces = |to, kind| matches!(kind, Reference::Call | Reference::Alias) && is_forced(to);
    let is_work = |symbol| {
        let mut references = graph.references(symbol).iter();
        level != Level::O0 || is_forced(symbol) || references.any(|&(to, kind)| forces(to, kind))
    };
    // A cycle has to be cut somewhere. Each search follows fewer references than the one before and
    // overrules it, so calls of `always_inline` functions matter most. Addresses matter least: they
    // only turn into calls when, for example, a virtual call is resolved.
    let mut order = graph.postorder(graph.roots(), |_, _, _| true);
    if level != Level::O0 {
        order = graph.postorder(&order, |_, _, kind| kind != Reference::Address);
        if level == Level::O2 {
            let is_sure = |kind| matches!(kind, Reference::Call | Reference::Alias);
            order = graph.postorder(&order, |_, _, kind| is_sure(kind));
        }
    }
    order = graph.postorder(&order, |_, to, kind| forces(to, kind));

    // For each symbol, the first wave in which it and what it refers to have been simplified.
    let mut known_in = vec![0; program.symbols.len()];
    let mut waves: Vec<Vec<SymbolId>> = Vec::new();
    for symbol in order {
        let references = graph.references(symbol).iter();
        let known =
            |to: SymbolId| known_in[to.index()].max(known_in[resolve_alias(program, to).index()]);
        let mut wave = references.map(|&(to, _)| known(to)).max().unwrap_or(0);
        if has_body(symbol) && is_work(symbol) {
            if wave == waves.len() {
                waves.push(Vec::new());
            }
            waves[wave].push(symbol);
            wave += 1;
        }
        known_in[symbol.index()] = wave;
    }
    waves
}

/// The functions that call a small one which, because of a cycle, was not simplified before them.
pub(crate) fn second_chances(
    info: &ProgramInfo,
    graph: &CallGraph,
    waves: &[Vec<SymbolId>],
) -> Vec<SymbolId> {
    let mut wave_of = vec![0; info.program.symbols.len()];
    for (index, wave) in waves.iter().enumerate() {
        wave.iter().for_each(|it| wave_of[it.index()] = index);
    }
    let is_inlinable = |function| info.summary(function).is_some_and(is_small);
    let has_missed = |&caller: &SymbolId| {
        let mut references = graph.references(caller).iter();
        // A small function must stay in the program meanwhile, to be inlined.
        !is_inlinable(caller)
            && references.any(|&(to, kind)| {
                let callee = resolve_alias(info.program, to);
                kind == Reference::Call
                    && wave_of[callee.index()] >= wave_of[caller.index()]
                    && is_inlinable(callee)
            })
    };
    waves.iter().flatten().copied().filter(has_missed).collect()
}
