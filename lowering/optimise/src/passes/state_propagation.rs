//! State propagation: finds which small constants a state variable can hold, and takes apart the
//! switches on it. An inlined coroutine leaves such switches, in the loops that resume it.
//!
//! ```text
//! Before                            After
//! b0: Jump b1(1)                    b0: Jump b3
//! b1(v0): Switch v0, b2, b3, b4
//! b2: Jump b1(0)
//! b3: Jump b1(2)                    b3: Jump b4
//! b4: Jump b1(2)                    b4: Jump b4
//! ```
//!
//! The search is optimistic: an edge counts only once some state is known to take it. A run drops the
//! edges that no state takes. If there are none, it leads the edges to a switch past it, provided that
//! every one of them decides it.

use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{BlockId, EntityRef, Exit, Op, Value};

use crate::analysis::Analyses;
use crate::analysis::conditions::switch_edge;
use crate::analysis::size::is_copyable;
use crate::editor::Editor;
use crate::transform::tail_duplication::{Request, TailDuplication};

/// The most sweeps over a function. If the sets still grow then, nothing is changed.
const SWEEPS: usize = 24;
/// The most instructions before a switch that are copied for each edge to it.
const BLOCK_INSTS: usize = 6;

/// A set of the numbers below 63, or `ANY`.
type States = u64;
const ANY: States = u64::MAX;

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    copier: &mut TailDuplication,
) -> bool {
    let cfg = analyses.cfg();
    let state_of = |&block: &BlockId| match editor.body.blocks[block].exit {
        Exit::Switch(state, _) if editor.op(state) == Op::Parameter => Some((block, state)),
        _ => None,
    };
    let switches: Vec<_> = cfg.order().iter().filter_map(state_of).collect();
    if switches.is_empty() {
        return false;
    }
    let Some(sets) = propagate(editor, cfg) else {
        return false;
    };
    let mut is_changed = false;
    for &(block, state) in &switches {
        is_changed |= drop_untaken_edges(editor, block, sets[state.index()]);
    }
    if is_changed {
        return true;
    }
    let bypasses = |&(block, state): &(BlockId, Value)| bypass(editor, cfg, block, state);
    let requests: Vec<_> = switches.iter().filter_map(bypasses).flatten().collect();
    copier.run(editor, analyses, &requests)
}

/// The states that each block parameter can hold.
fn propagate(editor: &Editor, cfg: &Cfg) -> Option<Vec<States>> {
    let body = &*editor.body;
    let mut sets = vec![0; body.values.len()];
    let mut is_reached = vec![false; body.blocks.len()];
    is_reached[BlockId::ENTRY.index()] = true;
    for parameter in &body.blocks[BlockId::ENTRY].parameters {
        sets[parameter.index()] = ANY;
    }
    let states = |sets: &[States], value: Value| match editor.op(value) {
        Op::Const(number @ 0..63) => 1 << number,
        Op::Parameter => sets[value.index()],
        _ => ANY,
    };
    for _ in 0..SWEEPS {
        let mut has_grown = false;
        for &id in cfg.order() {
            if !is_reached[id.index()] {
                continue;
            }
            let block = &body.blocks[id];
            let taken = match block.exit {
                Exit::Switch(state, _) => taken_edges(&block.exit, states(&sets, state)),
                _ => None,
            };
            for (index, edge) in block.edges.iter().enumerate() {
                if taken.as_ref().is_some_and(|taken| !taken.contains(&index)) {
                    continue;
                }
                has_grown |= !std::mem::replace(&mut is_reached[edge.to.index()], true);
                let parameters = &body.blocks[edge.to].parameters;
                for (parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    let union = sets[parameter.index()] | states(&sets, argument);
                    has_grown |= std::mem::replace(&mut sets[parameter.index()], union) != union;
                }
            }
        }
        if !has_grown {
            return Some(sets);
        }
    }
    None
}

/// The edges by which a switch leaves in these states, unless it may be in any.
fn taken_edges(exit: &Exit, states: States) -> Option<Vec<usize>> {
    let Exit::Switch(_, cases) = exit else {
        return None;
    };
    let numbers = (0..63).filter(|number| states >> number & 1 != 0);
    (states != ANY).then(|| numbers.map(|it| switch_edge(cases, it)).collect())
}

/// Makes the edges that no state takes equal to one that some state does. Tells whether there were any.
fn drop_untaken_edges(editor: &mut Editor, block: BlockId, states: States) -> bool {
    let block = &mut editor.body.blocks[block];
    let taken = taken_edges(&block.exit, states).unwrap_or_default();
    let Some(kept) = taken.first().map(|&index| block.edges[index].clone()) else {
        return false;
    };
    let mut is_changed = false;
    for (index, edge) in block.edges.iter_mut().enumerate() {
        if !taken.contains(&index) && *edge != kept {
            (*edge, is_changed) = (kept.clone(), true);
        }
    }
    is_changed
}

/// What leads all edges past a block's switch, if each of them passes a constant state.
fn bypass(editor: &Editor, cfg: &Cfg, id: BlockId, state: Value) -> Option<Vec<Request>> {
    let block = &editor.body.blocks[id];
    let position = block.parameters.iter().position(|&it| it == state)?;
    let Exit::Switch(_, cases) = &block.exit else {
        return None;
    };
    let request = |&edge: &Incoming| {
        let arguments = &editor.body.blocks[edge.from].edges[edge.edge as usize].arguments;
        let leaves_by = Some(switch_edge(cases, editor.bits(arguments[position])?));
        Some(Request { edge, leaves_by })
    };
    let is_small = id != BlockId::ENTRY && is_copyable(editor, block, BLOCK_INSTS);
    is_small.then(|| cfg.predecessors(id).iter().map(request).collect())?
}
