//! Estimates the size of code, in units of roughly one machine instruction.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Block, BlockId, Exit, Op, Value};

use crate::editor::Editor;

/// The size of a call without its arguments.
const CALL_SIZE: u32 = 4;
/// A caller beyond this size inlines only callees that are hardly larger than their calls, because
/// register allocation takes more than linear time.
pub(crate) const CALLER_SIZE: u32 = 2500;
/// The most parameters in a block that is copied, or whose edges each get code.
pub(crate) const BLOCK_PARAMETERS: usize = 24;

pub(crate) fn inst_size(editor: &Editor, value: Value) -> u32 {
    match editor.op(value) {
        Op::Call(call) => CALL_SIZE + editor.body.calls[call].arguments.len() as u32,
        Op::Copy { size, .. } | Op::Fill { size, .. } => 1 + (size / 16).min(CALL_SIZE),
        _ => 1,
    }
}

/// How much a function may still grow before it reaches `CALLER_SIZE`.
pub(crate) fn room_to_grow(editor: &Editor, cfg: &Cfg) -> u32 {
    let sizes = cfg.order().iter().map(|&block| block_size(editor, block));
    CALLER_SIZE.saturating_sub(sizes.fold(0, u32::saturating_add))
}

pub(crate) fn block_size(editor: &Editor, block: BlockId) -> u32 {
    let block = &editor.body.blocks[block];
    let insts = block.insts.iter().map(|&value| inst_size(editor, value));
    let exit = match block.exit {
        Exit::Resume(..) | Exit::Terminate(_) => CALL_SIZE,
        _ => block.edges.len() as u32,
    };
    insts.sum::<u32>() + exit
}

/// Whether a block can be copied, and cheaply.
pub(crate) fn is_copyable(editor: &Editor, block: &Block, most_insts: usize) -> bool {
    block.insts.len() <= most_insts
        && block.parameters.len() <= BLOCK_PARAMETERS
        && block
            .insts
            .iter()
            .all(|&value| editor.call(value).is_none())
}
