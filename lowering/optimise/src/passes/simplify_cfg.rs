//! Control-flow simplification: takes edges past blocks that do nothing.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2             b0: Branch v0, b3(5), b2
//! b1: Jump b3(5)
//! ```
//!
//! An edge to an empty block that only jumps is led straight to that jump's target. A call loses an
//! unwind edge that only resumes or terminates, and a branch loses an edge to an empty `Unreachable`
//! block. A branch that only takes the lesser or the greater of two floats becomes a `Select` here
//! already, before jump threading can spoil it.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Case, Clause, Compare, Edge, Exit, Op, Scalar, Throws};

use crate::analysis::Analyses;
use crate::analysis::inline_cost::is_optimised;
use crate::analysis::liveness::LiveOut;
use crate::editor::{Cursor, Editor};
use crate::transform::debug_bindings;

/// The most arguments that an edge is given by skipping a block.
const ARGUMENTS: usize = 32;
/// A switch with this many cases keeps an unreachable default, so that its table needs no test.
const TABLE_CASES: usize = 5;

#[derive(Default)]
pub(crate) struct SimplifyCfg {
    skipped: Vec<BlockId>,
}

impl SimplifyCfg {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let (cfg, live_out) = analyses.live_out(editor.body);
        let mut is_changed = false;
        // Successors come first, so one step skips a whole chain of empty blocks.
        for &block in cfg.order().iter().rev() {
            for index in 0..editor.body.blocks[block].edges.len() {
                if let Some(edge) = Self::skip(
                    editor,
                    cfg,
                    live_out,
                    &editor.body.blocks[block].edges[index],
                ) {
                    self.skipped.push(editor.body.blocks[block].edges[index].to);
                    editor.body.blocks[block].edges[index] = edge;
                    is_changed = true;
                }
            }
            is_changed |= drop_idle_edge(editor, block)
                || trim_switch(editor, block)
                || take_extreme(editor, block);
        }
        debug_bindings::forget_blocks(editor, self.skipped.drain(..));
        is_changed
    }

    fn skip(editor: &Editor, cfg: &Cfg, live_out: &LiveOut, edge: &Edge) -> Option<Edge> {
        let block = &editor.body.blocks[edge.to];
        let (Exit::Jump, [], [next]) = (&block.exit, &block.insts[..], &block.edges[..]) else {
            return None;
        };
        let next_block = &editor.body.blocks[next.to];
        // Skipping from one idle block to another would go round an empty loop for ever.
        let is_idle = next_block.exit == Exit::Jump && next_block.insts.is_empty();
        let can_skip = !(is_idle && cfg.leads_back(edge.to, next.to))
            && (!block.is_cold || next_block.is_cold)
            && (!block.is_unlikely || next_block.is_cold)
            && next.arguments.len().max(block.parameters.len()) <= ARGUMENTS
            && !block
                .parameters
                .iter()
                .any(|&parameter| live_out.contains(parameter));
        let pass = |&argument| {
            let index = block
                .parameters
                .iter()
                .position(|&parameter| parameter == argument);
            index.map_or(argument, |index| edge.arguments[index])
        };
        can_skip.then(|| Edge {
            to: next.to,
            arguments: next.arguments.iter().map(pass).collect(),
        })
    }
}

/// Replaces a branch whose edges differ only in passing the minimum or the maximum of two floats.
fn take_extreme(editor: &mut Editor, id: BlockId) -> bool {
    let block = &editor.body.blocks[id];
    let (&Exit::Branch(test), [taken, other]) = (&block.exit, &block.edges[..]) else {
        return false;
    };
    let Op::Compare(Compare::FLt, x, y) = editor.op(test) else {
        return false;
    };
    let pairs = taken
        .arguments
        .iter()
        .copied()
        .zip(other.arguments.iter().copied());
    let mut choices = pairs.enumerate().filter(|(_, (a, b))| a != b);
    let (Some((position, (a, b))), None) = (choices.next(), choices.next()) else {
        return false;
    };
    let is_extreme = taken.to == other.to
        && [(x, y), (y, x)].contains(&(a, b))
        && matches!(editor.ty(a), Scalar::F32 | Scalar::F64)
        && is_optimised(editor, editor.function);
    if is_extreme {
        let at = Cursor {
            block: id,
            site: block.exit_site,
        };
        let chosen = editor.emit(at, Op::Select(test, a, b), editor.ty(a));
        editor.keep_edge(id, 0);
        editor.body.blocks[id].edges[0].arguments[position] = chosen;
    }
    is_extreme
}

/// Removes a switch's edges to empty `Unreachable` blocks, and the edges that equal its default.
fn trim_switch(editor: &mut Editor, id: BlockId) -> bool {
    let block = &editor.body.blocks[id];
    let Exit::Switch(test, cases) = &block.exit else {
        return false;
    };
    let is_defined = |edge: &Edge| {
        let target = &editor.body.blocks[edge.to];
        !target.insts.is_empty() || target.exit != Exit::Unreachable
    };
    let last = block.edges.iter().rfind(|edge| is_defined(edge));
    let first = (block.edges.first()).filter(|edge| is_defined(edge) || cases.len() >= TABLE_CASES);
    let Some(default) = first.or(last) else {
        return false;
    };
    let mut edges = vec![default.clone()];
    let mut indices = vec![None; block.edges.len()];
    let mut renumber = |case: &Case| {
        let edge = &block.edges[case.edge as usize];
        let index = &mut indices[case.edge as usize];
        if index.is_none() && edge != default && is_defined(edge) {
            *index = Some(edges.len() as u32);
            edges.push(edge.clone());
        }
        Some(Case {
            edge: (*index)?,
            ..*case
        })
    };
    let cases = cases.iter().filter_map(&mut renumber).collect();
    let is_changed = edges.len() < block.edges.len();
    if is_changed {
        editor.body.set_exit(id, Exit::Switch(*test, cases), edges);
    }
    is_changed
}

/// Removes a branch's edge to an empty `Unreachable` block, or an unwind edge that only resumes or
/// terminates. Tells whether it did.
fn drop_idle_edge(editor: &mut Editor, id: BlockId) -> bool {
    let block = &editor.body.blocks[id];
    let idle_exit = |index: usize| {
        let target = &editor.body.blocks[block.edges[index].to];
        target.insts.is_empty().then_some(&target.exit)
    };
    let kept = match &block.exit {
        Exit::Branch(_) if idle_exit(0) == Some(&Exit::Unreachable) => 1,
        Exit::Branch(_) if idle_exit(1) == Some(&Exit::Unreachable) => 0,
        Exit::Invoke(catches) => {
            let throws = match idle_exit(1) {
                Some(Exit::Resume(exception, _)) if catches.clauses.is_empty() => {
                    let pad = &block.edges[1];
                    let parameters = editor.body.blocks[pad.to].parameters.iter();
                    let mut passed = parameters.zip(&pad.arguments);
                    if !passed.any(|(p, &a)| p == exception && editor.op(a) == Op::Exception) {
                        return false;
                    }
                    Throws::Propagates
                }
                Some(Exit::Terminate(_)) if catches.clauses.last() == Some(&Clause::Any) => {
                    Throws::Terminates
                }
                _ => return false,
            };
            if let Some(Op::Call(call)) = editor.invoked(id).map(|call| editor.op(call)) {
                editor.body.calls[call].throws = throws;
            }
            0
        }
        _ => return false,
    };
    editor.keep_edge(id, kept);
    true
}
