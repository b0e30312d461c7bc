//! Block placement: keeps the blocks of each loop together.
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

use cxxlift_ir::{Compare, Exit, Op, Scalar};

use crate::analysis::Analyses;
use crate::editor::{Cursor, Editor};

/// Tells whether anything may have changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let Some((cfg, _, loops)) = analyses.loops(editor.body) else {
        return false;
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
