//! Loop deletion: removes a loop of one block that has no effect, gives nothing, and is sure to end.
//!
//! ```text
//! Before                            After
//! b1(v1): v2 = Add v1, 1            b1(v1): Jump b2
//!     v3 = SLt v2, v0
//!     Branch v3, b1(v2), b2
//! ```

use cxxlift_ir::{Binary, BlockId, Compare, Exit, Op, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Analyses;
use crate::analysis::bounds::opposite;
use crate::analysis::loops::has_cycle;
use crate::editor::{Editor, is_pure};
use crate::transform::fold::evaluate::{is_word, signed};

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    if !has_cycle(analyses.cfg()) {
        return false;
    }
    let (cfg, live_out) = analyses.live_out(editor.body);
    let mut is_changed = false;
    for &id in cfg.order() {
        let block = &editor.body.blocks[id];
        let (Exit::Branch(test), Some(stays)) =
            (&block.exit, block.edges.iter().position(|it| it.to == id))
        else {
            continue;
        };
        let exit = &block.edges[1 - stays];
        let values: FxHashSet<_> = block.parameters.iter().chain(&block.insts).collect();
        let is_own = |value: &Value| values.contains(value);
        if exit.to != id
            && block.insts.iter().all(|&value| is_pure(editor.op(value)))
            && !values.iter().any(|&&value| live_out.contains(value))
            && !exit.arguments.iter().any(is_own)
            && ends(editor, id, *test, stays, |value| !is_own(&value))
        {
            editor.keep_edge(id, 1 - stays);
            is_changed = true;
        }
    }
    is_changed
}

/// The constant that each trip adds to a value, and whether it is promised not to overflow.
fn step(editor: &Editor, id: BlockId, stays: usize, value: Value) -> Option<(i64, bool)> {
    let block = &editor.body.blocks[id];
    let mut counters = block.parameters.iter().zip(&block.edges[stays].arguments);
    counters.find_map(|(&counter, &next)| match editor.op(next) {
        Op::Binary(Binary::Add, base, step)
            if base == counter && [counter, next].contains(&value) =>
        {
            let step = signed(editor.bits(step)?, editor.ty(step));
            Some((step, editor.body.values[next].promises.is_exact))
        }
        _ => None,
    })
}

/// Whether the test compares a counter with a limit that it must reach.
fn ends(
    editor: &Editor,
    id: BlockId,
    test: Value,
    stays: usize,
    is_fixed: impl Fn(Value) -> bool,
) -> bool {
    let (op, a, b) = match editor.op(test) {
        Op::Compare(op, a, b) if stays == 0 => (op, a, b),
        Op::Compare(op, a, b) => (opposite(op), b, a),
        _ => return false,
    };
    let counter = if is_fixed(a) { b } else { a };
    if !is_word(editor.ty(a)) || !(is_fixed(a) || is_fixed(b)) {
        return false;
    }
    // With an odd step a counter takes every value, the limit among them.
    step(editor, id, stays, counter).is_some_and(|(step, is_exact)| {
        step % 2 != 0 && matches!(op, Compare::Ne | Compare::SLt | Compare::ULt)
            || step != 0 && is_exact
    })
}
