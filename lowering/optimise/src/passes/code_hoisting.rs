//! Code hoisting: moves the instructions that all successors of a block start with into that block.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2             b0: v2 = Load [v1]
//!                                       Branch v0, b1, b2
//! b1: v2 = Load [v1]                b1: Return v2
//!     Return v2
//! b2: v3 = Load [v1]                b2: Jump b3(v2)
//!     Jump b3(v3)
//! ```
//!
//! A `std::visit` whose visitor does the same thing for every alternative thus loses its switch.

use cxxlift_ir::{BlockId, Exit, Value};

use crate::analysis::Analyses;
use crate::editor::Editor;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let mut is_changed = false;
    for &id in cfg.order() {
        let block = &editor.body.blocks[id];
        let is_own = |to| cfg.sole_predecessor(to).is_some();
        let is_choice = matches!(block.exit, Exit::Branch(_) | Exit::Switch(..));
        if !is_choice || !block.edges.iter().all(|edge| is_own(edge.to)) {
            continue;
        }
        let mut count = 0;
        while let Some(shared) = shared_inst(editor, id, count) {
            for edge in 1..editor.body.blocks[id].edges.len() {
                let twin = editor.body.blocks[successor(editor, id, edge)].insts[count];
                let [own, twins] = [shared, twin].map(|it| editor.body.values[it].promises);
                editor.body.values[shared].promises = own.common(twins);
                editor.replace(twin, shared);
            }
            editor.body.values[shared].site = editor.body.blocks[id].exit_site;
            editor.body.blocks[id].insts.push(shared);
            count += 1;
        }
        for edge in 0..editor.body.blocks[id].edges.len() {
            let to = successor(editor, id, edge);
            editor.body.blocks[to].insts.drain(..count);
        }
        is_changed |= count > 0;
    }
    is_changed
}

fn successor(editor: &Editor, block: BlockId, edge: usize) -> BlockId {
    editor.body.blocks[block].edges[edge].to
}

/// The first successor's instruction at a position, if the others have an equal one there. No two
/// calls are equal.
fn shared_inst(editor: &Editor, block: BlockId, position: usize) -> Option<Value> {
    let inst = |to: BlockId| editor.body.blocks[to].insts.get(position).copied();
    let meaning = |value: Value| {
        let mut inst = editor.body.values[value];
        inst.op
            .operands_mut(|operand| *operand = editor.resolve(*operand));
        (inst.op, inst.ty)
    };
    let (first, others) = editor.body.blocks[block].edges.split_first()?;
    let shared = inst(first.to)?;
    let is_twin = |to| inst(to).is_some_and(|value| meaning(value) == meaning(shared));
    (!others.is_empty() && others.iter().all(|edge| is_twin(edge.to))).then_some(shared)
}
