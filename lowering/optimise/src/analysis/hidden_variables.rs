//! Finds the variables that no pointer can reach: the internal ones that are only ever accessed by name.

use cxxlift_abi::Linkage;
use cxxlift_ir::{Access, Body, Definition, EntityRef, Op, Program, SymbolId, Value};

use crate::analysis::call_graph::CallGraph;
use crate::analysis::objects::displaced;

/// The most sums that an address is followed through.
const SUMS: usize = 8;

/// Tells for each symbol whether it is such a variable.
pub(crate) fn find(program: &Program, graph: &CallGraph) -> Vec<bool> {
    let symbols = program.symbols.values();
    let mut is_hidden: Vec<bool> = symbols
        .map(|it| it.linkage == Linkage::Internal && matches!(it.definition, Definition::Data(_)))
        .collect();
    if !is_hidden.contains(&true) {
        return is_hidden;
    }
    let mut expose = |symbol: SymbolId| is_hidden[symbol.index()] = false;
    graph.roots().iter().copied().for_each(&mut expose);
    program
        .assembly_names
        .iter()
        .for_each(|name| expose(name.1));
    for (id, symbol) in &program.symbols {
        match &symbol.definition {
            Definition::Body(body) => scan(body, &mut expose),
            _ => graph.references(id).iter().for_each(|it| expose(it.0)),
        }
    }
    is_hidden
}

/// The symbol that an address is plainly within.
fn symbol_of(body: &Body, address: Value) -> Option<SymbolId> {
    let bases = std::iter::successors(Some(address), |&it| displaced(body, it));
    match body.op(bases.take(SUMS).last()?) {
        Op::Symbol(symbol, _) | Op::ThreadLocal(symbol) => Some(symbol),
        _ => None,
    }
}

/// Visits the symbols whose addresses a body does more with than to access them.
fn scan(body: &Body, mut expose: impl FnMut(SymbolId)) {
    let mut take = |address| symbol_of(body, address).into_iter().for_each(&mut expose);
    for block in body.blocks.values() {
        block.exit_operands(&mut take);
        for &inst in &block.insts {
            match body.op(inst) {
                Op::Load {
                    access: Access::Plain | Access::Invariant,
                    ..
                }
                | Op::Copy { .. }
                | Op::Fill { .. } => {}
                Op::Store {
                    value,
                    access: Access::Plain,
                    ..
                } => take(value),
                Op::Binary(_, _, distance) if symbol_of(body, inst).is_some() => take(distance),
                _ => body.operands(inst, &mut take),
            }
        }
    }
}
