//! Sinking: moves a computation past a branch, to the side that alone needs it.
//!
//! ```text
//! Before                            After
//! b0: v2 = Mul v1, v1               b0: Branch v0, b1, b2
//!     Branch v0, b1, b2             b1: v2 = Mul v1, v1
//! b1: Return v2                         Return v2
//! ```
//!
//! Nothing moves into a loop or past a call, since that would keep the operands alive for longer.

use std::mem;

use cxxlift_ir::{Access, BlockId, EntityRef, Exit, Op, Value};

use crate::analysis::{Analyses, Shape};
use crate::editor::{Editor, is_pure};

/// The most steps up the dominator tree for one use.
const STEPS: usize = 24;

/// Where a value is used.
#[derive(Clone, Copy, PartialEq)]
enum Uses {
    Nowhere,
    /// This block dominates every use.
    Below(BlockId),
    Anywhere,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let shape = analyses.shape(editor.body);
    let mut uses = vec![Uses::Nowhere; editor.body.values.len()];
    // For each block, what it gets, last first.
    let mut arrivals: Vec<Vec<Value>> = vec![Vec::new(); editor.body.blocks.len()];

    for &block in shape.cfg.order().iter().rev() {
        editor.body.blocks[block].exit_operands(|it| note(shape, &mut uses[it.index()], block));
        let mut insts = mem::take(&mut editor.body.blocks[block].insts);
        let is_choice = matches!(
            editor.body.blocks[block].exit,
            Exit::Branch(_) | Exit::Switch(..)
        );
        let (mut has_effect, mut has_call) = (false, false);
        insts.reverse();
        insts.retain(|&value| {
            let op = editor.op(value);
            let is_load = matches!(
                op,
                Op::Load {
                    access: Access::Plain,
                    ..
                }
            );
            let can_move = is_choice && !has_call && (is_pure(op) || is_load && !has_effect);
            has_effect |= !is_pure(op) && !is_load;
            has_call |= matches!(op, Op::Call(_));
            let home = match uses[value.index()] {
                Uses::Below(user) if can_move => side_towards(shape, block, user),
                _ => None,
            };
            let user = home.unwrap_or(block);
            (editor.body).operands(value, |it| note(shape, &mut uses[it.index()], user));
            home.inspect(|home| arrivals[home.index()].push(value))
                .is_none()
        });
        insts.reverse();
        editor.body.blocks[block].insts = insts;
    }
    let mut is_changed = false;
    for (block, arrived) in editor.body.blocks.values_mut().zip(arrivals) {
        is_changed |= !arrived.is_empty();
        block.insts.splice(..0, arrived.into_iter().rev());
    }
    is_changed
}

/// A block and those that dominate it, nearest first.
fn ancestors(shape: Shape<'_>, block: BlockId) -> impl Iterator<Item = BlockId> {
    let parent =
        move |&it: &BlockId| (it != BlockId::ENTRY).then(|| shape.dominators.immediate(it));
    std::iter::successors(Some(block), parent).take(STEPS)
}

fn note(shape: Shape, uses: &mut Uses, user: BlockId) {
    *uses = match *uses {
        Uses::Nowhere => Uses::Below(user),
        Uses::Below(others) => {
            let common = ancestors(shape, user).find(|&it| shape.dominators.dominates(it, others));
            common.map_or(Uses::Anywhere, Uses::Below)
        }
        Uses::Anywhere => Uses::Anywhere,
    };
}

/// The successor of a block that dominates `user`, if no other edge enters it.
fn side_towards(shape: Shape, block: BlockId, user: BlockId) -> Option<BlockId> {
    let mut below = ancestors(shape, user).take_while(|&it| it != block);
    below.find(|&it| (shape.cfg.sole_predecessor(it)).is_some_and(|edge| edge.from == block))
}
