//! Block placement: keeps the blocks of each loop together, and moves unlikely blocks out of line.
//!
//! ```text
//! Before                            After
//! b1: Branch v0, b3, b2             b1: v1 = Eq v0, 0
//!                                       Branch v1, b2, b3
//! b3: Return                        b2: Jump b1
//! b2: Jump b1                       b3: Return
//! ```
//!
//! Blocks are laid out in reverse postorder, with edge 0 of a branch before edge 1. So this pass makes
//! the edge that stays in a loop edge 0. If the edge that leaves shares its target with other edges, it
//! gets a block of its own, or else the moves that it needs would be placed within the loop. This pass
//! comes last, since `simplify` would undo its work.

use std::mem;

use cxxlift_ir::cfg::Incoming;
use cxxlift_ir::{BlockId, Compare, Exit, Op, Scalar};

use crate::analysis::{Analyses, Shape};
use crate::editor::{Cursor, Editor};

/// Makes the unlikely blocks cold, and tells whether there were any. The way out of a loop is an exception:
/// it is taken in the end, and all that follows would be cold too.
fn follow_hints(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    if !editor.body.blocks.values().any(|block| block.is_unlikely) {
        return false;
    }
    let Shape { cfg, loops, .. } = analyses.shape(editor.body);
    for &id in cfg.order() {
        let is_chosen = |edge: &Incoming| {
            let around = loops.and_then(|it| Some((it, it.innermost(edge.from)?)));
            editor.body.blocks[edge.from].edges.len() > 1
                && around.is_none_or(|(loops, header)| loops.continues(header, id))
        };
        let is_cold = editor.body.blocks[id].is_unlikely
            && id != BlockId::ENTRY
            && cfg.entries(id).iter().all(is_chosen);
        editor.body.blocks[id].is_cold |= is_cold;
    }
    true
}

/// Tells whether anything may have changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let has_hints = follow_hints(editor, analyses);
    let Some((cfg, _, loops)) = analyses.loops(editor.body) else {
        return has_hints;
    };
    for &id in cfg.order() {
        let block = &editor.body.blocks[id];
        let (Some(header), &Exit::Branch(test)) = (loops.innermost(id), &block.exit) else {
            continue;
        };
        let [first, second] = [0, 1].map(|index| loops.continues(header, block.edges[index].to));
        let (out, site) = (block.edges[usize::from(first)].to, block.exit_site);
        if first == second || editor.body.blocks[out].is_cold {
            continue;
        }
        if second {
            let zero = editor.constant(0, editor.ty(test));
            let fails = Op::Compare(Compare::Eq, test, zero);
            let fails = editor.emit(Cursor { block: id, site }, fails, Scalar::I8);
            editor.body.blocks[id].exit = Exit::Branch(fails);
            editor.body.blocks[id].edges.swap(0, 1);
        }
        if cfg.predecessors(out).len() > 1 {
            let way = editor.body.add_block();
            let edge = mem::replace(&mut editor.body.blocks[id].edges[1], way.into());
            editor.jump(way, edge);
        }
    }
    true
}
