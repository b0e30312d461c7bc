//! What callers need to know of a function that has been simplified.

use cxxlift_abi::{Bytes, Inlining, Linkage};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Clause, Cold, Exit, Op, SignatureId, Throws};

use crate::analysis::alias::{Base, Effect};
use crate::analysis::effects::Effects;
use crate::analysis::size::block_size;
use crate::editor::Editor;

/// What simplifying a function has shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// Roughly, the function's number of machine instructions.
    pub size: u32,
    /// The part of `size` that is not cold.
    pub hot_size: u32,
    pub frame_size: Bytes,
    /// Whether the function does something that needs a frame of its own, so that it cannot be inlined.
    pub needs_frame: bool,
    pub is_recursive: bool,
    pub may_throw: bool,
    pub may_return: bool,
    /// Whether the function may change memory outside its frame, or synchronise with another thread.
    pub may_write: bool,
    /// What a call does that passes its values as the function expects.
    pub effects: Option<(SignatureId, Effects)>,
}

/// Fills in all of a summary but `frame_size`, which is known only once unused slots have been dropped.
/// Leaves `frame_size` and `effects` to the caller.
pub(crate) fn summarise(editor: &Editor, cfg: &Cfg, cold: &Cold) -> Summary {
    let (body, info) = (&*editor.body, editor.info);
    let mut summary = Summary::default();
    let is_forced = info.symbol(editor.function).traits.inlining == Inlining::Always;
    // If a function is defined here only to be inlined, a call of its own name reaches the library's
    // definition, which may throw.
    let is_ours = info.symbol(editor.function).linkage != Linkage::AvailableExternally;
    summary.may_throw = body.has_lost_allocation && info.has_other_copies(editor.function);
    for &id in cfg.order() {
        let block = &body.blocks[id];
        let size = block_size(editor, id);
        summary.size = summary.size.saturating_add(size);
        summary.hot_size = summary
            .hot_size
            .saturating_add(if cold.is_cold(id) { 0 } else { size });
        summary.may_return |= matches!(block.exit, Exit::Return(_));
        summary.may_throw |= matches!(block.exit, Exit::Resume(..));
        let is_all_caught =
            matches!(&block.exit, Exit::Invoke(c) if c.clauses.contains(&Clause::Any));
        for &value in &block.insts {
            summary.may_write |= match editor.effect(value) {
                Effect::None => false,
                Effect::Writes(place) => !matches!(place.base, Base::Slot(_)),
                Effect::Anything => true,
            };
            let asks_for_frame = matches!(editor.op(value), Op::FrameAddress | Op::ReturnAddress);
            // Inlining an `Allocate` would make the caller pay for a frame that moves, even on paths
            // without the call.
            let moves_frame = matches!(editor.op(value), Op::Allocate(..));
            summary.needs_frame |= (asks_for_frame || moves_frame) && !is_forced
                || matches!(editor.op(value), Op::VaStart(_));
            if let Some(call) = editor.call(value) {
                let is_recursive = info.callee(body, call) == Some(editor.function);
                let is_caught = is_all_caught && editor.invoked(id) == Some(value);
                summary.is_recursive |= is_recursive;
                summary.needs_frame |= info.traits(body, call).returns_twice;
                summary.may_throw |=
                    call.throws == Throws::Propagates && !is_caught && !(is_recursive && is_ours);
            }
        }
    }
    summary
}
