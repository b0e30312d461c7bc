//! Unswitching: takes a test that never changes out of an inner loop, which gets a copy for each answer.
//!
//! ```text
//! Before                            After
//! b1: Branch v0, b2, b3             b0: Branch v0, b1, b4
//! b2: Store [v1], 1                 b1: Store [v1], 1
//!     Jump b3                           Branch (Call @g()), b1, b5
//! b3: Branch (Call @g()), b1, b5    b4: Branch (Call @g()), b4, b5
//! ```

use std::mem;

use cxxlift_ir::{BlockId, Edge, Exit, Site, Value};

use crate::analysis::Analyses;
use crate::analysis::evolution::Evolution;
use crate::analysis::inner_loops::edge_mut;
use crate::editor::{Cursor, Editor};
use crate::transform::cloner::Cloner;
use crate::transform::versioning::Versioning;

/// The largest loop that is copied. A loop that makes calls gains less.
const SIZE: u32 = 120;
const SIZE_WITH_CALLS: u32 = 40;

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    versioning: &mut Versioning,
    cloner: &mut Cloner,
) -> bool {
    versioning.each_loop(
        editor,
        analyses,
        SIZE,
        |editor, versioning, mut evolution| {
            let (block, test) = choose(editor, &mut evolution)?;
            unswitch(editor, versioning, cloner, &mut evolution, block, test);
            Some(evolution.each.size)
        },
    )
}

/// The first branch that is worth taking out.
fn choose(editor: &Editor, evolution: &mut Evolution) -> Option<(BlockId, Value)> {
    let each = evolution.each;
    let blocks = || each.blocks.iter().map(|&id| (id, &editor.body.blocks[id]));
    if each.size > SIZE_WITH_CALLS && each.has_hot_call(editor) || !each.can_be_copied(editor) {
        return None;
    }
    blocks().find_map(|(id, block)| match block.exit {
        Exit::Branch(test) if !block.is_cold && evolution.is_invariant(editor, test) => {
            Some((id, test))
        }
        _ => None,
    })
}

fn unswitch(
    editor: &mut Editor,
    versioning: &mut Versioning,
    cloner: &mut Cloner,
    evolution: &mut Evolution,
    branch: BlockId,
    test: Value,
) {
    let each = evolution.each;
    let copy_of = versioning.copy_loop(editor, cloner, evolution);
    // Each keeps its edges for now, so that the values of its other blocks stay defined.
    for (id, answer) in [(branch, 1), (copy_of(branch), 0)] {
        editor.body.blocks[id].exit = Exit::Branch(editor.constant(answer, editor.ty(test)));
    }
    let (block, site) = (editor.body.add_block(), Site::NONE);
    let test = evolution.place(editor, Cursor { block, site }, test);
    editor.make_definite(test);
    let original = mem::replace(edge_mut(editor.body, each.entry), block.into());
    let copy = Edge {
        to: copy_of(original.to),
        ..original.clone()
    };
    editor
        .body
        .set_exit(block, Exit::Branch(test), [original, copy]);
}
