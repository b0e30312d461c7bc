//! If-conversion: a branch that only chooses between a few cheap values becomes a `Select`.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2(v2)         b0: v3 = Add v1, 1
//! b1: v3 = Add v1, 1                    v4 = Select v0, v3, v2
//!     Jump b2(v3)                       Jump b2(v4)
//! ```
//!
//! Such a branch often depends on data and cannot be predicted, as in a binary search or a heap.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, BlockId, Compare, Convert, Edge, Exit, Op, Scalar, Value};

use crate::analysis::Analyses;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::is_word;

/// The most instructions that are made unconditional for one branch.
const INSTS: usize = 4;
/// The most `Select`s that one branch becomes.
const CHOICES: usize = 2;

/// One of the two paths from a branch to the block where they meet.
struct Side<'a> {
    /// The block on the way, which nothing else enters.
    arm: Option<BlockId>,
    insts: &'a [Value],
    edge: &'a Edge,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let mut is_changed = false;
    for &block in cfg.order() {
        let Exit::Branch(test) = editor.body.blocks[block].exit else {
            continue;
        };
        let [taken, other] =
            [0, 1].map(|index| side(editor, cfg, &editor.body.blocks[block].edges[index]));
        let pairs = taken.edge.arguments.iter().zip(&other.edge.arguments);
        let mut choices = pairs.filter(|(a, b)| a != b);
        let is_worthwhile = taken.edge.to == other.edge.to
            && taken.insts.len() + other.insts.len() <= INSTS
            && choices.clone().count() <= CHOICES
            && choices.all(|(&a, &b)| can_choose(editor, test, a, b));
        if !is_worthwhile {
            continue;
        }
        let (mut edge, others) = (taken.edge.clone(), other.edge.arguments.clone());
        for arm in [taken.arm, other.arm].into_iter().flatten() {
            let insts = mem::take(&mut editor.body.blocks[arm].insts);
            editor.body.blocks[block].insts.extend(insts);
        }
        let site = editor.body.blocks[block].exit_site;
        for (a, b) in edge
            .arguments
            .iter_mut()
            .zip(others)
            .filter(|(a, b)| *a != b)
        {
            *a = editor.emit(
                Cursor { block, site },
                Op::Select(test, *a, b),
                editor.ty(b),
            );
        }
        editor.jump(block, edge);
        is_changed = true;
    }
    is_changed
}

fn side<'a>(editor: &'a Editor, cfg: &Cfg, edge: &'a Edge) -> Side<'a> {
    let block = &editor.body.blocks[edge.to];
    let is_arm = cfg.sole_predecessor(edge.to).is_some()
        && block.exit == Exit::Jump
        && block.parameters.is_empty()
        && !block.is_cold
        && block.insts.len() <= INSTS
        && block.insts.iter().all(|&value| is_cheap(editor, value));
    match is_arm {
        true => Side {
            arm: Some(edge.to),
            insts: &block.insts,
            edge: &block.edges[0],
        },
        false => Side {
            arm: None,
            insts: &[],
            edge,
        },
    }
}

/// Whether an instruction takes about a cycle and cannot trap.
fn is_cheap(editor: &Editor, value: Value) -> bool {
    use Binary::{Add, And, Or, SShr, Shl, Sub, UShr, Xor};
    let is_simple = match editor.op(value) {
        Op::Binary(op, ..) => matches!(op, Add | Sub | And | Or | Xor | Shl | UShr | SShr),
        Op::Convert(op, _) => matches!(
            op,
            Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate
        ),
        Op::Compare(_, a, _) => is_word(editor.ty(a)),
        Op::Unary(..) | Op::Select(..) => true,
        _ => false,
    };
    is_simple && is_word(editor.ty(value))
}

/// Whether choosing between `a` and `b` needs no branch. For floats, the machine can only do that by
/// taking their minimum or maximum.
fn can_choose(editor: &Editor, test: Value, a: Value, b: Value) -> bool {
    match (editor.ty(a), editor.op(test)) {
        (Scalar::F32 | Scalar::F64, Op::Compare(Compare::FLt, x, y)) => {
            [(x, y), (y, x)].contains(&(a, b))
        }
        (ty, _) => is_word(ty) && is_word(editor.ty(test)),
    }
}
