//! Removes the definitions that the object does not need.
//!
//! Those definitions are the ones that no root of the call graph reaches, and the ones that were given
//! only for inlining.

use cxxlift_abi::Linkage;
use cxxlift_ir::{Definition, EntityRef, Program, SymbolId};

use crate::analysis::call_graph::{CallGraph, Reference};

pub(crate) fn run(program: &mut Program, graph: &CallGraph) {
    let is_ours =
        |symbol: SymbolId| program.symbols[symbol].linkage != Linkage::AvailableExternally;
    let needs = |from, _, kind| is_ours(from) && kind != Reference::Guess;
    let mut is_kept = vec![false; program.symbols.len()];
    for symbol in graph.postorder(graph.roots(), needs) {
        is_kept[symbol.index()] = is_ours(symbol);
    }
    for (symbol, is_kept) in program.symbols.values_mut().zip(is_kept) {
        if !is_kept {
            symbol.definition = Definition::None;
        }
    }
}
