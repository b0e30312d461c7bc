//! Partial inlining: copies the cheap early exits of a function that is not inlined to its callers.
//!
//! ```text
//! Before                            After
//! v1 = Call @height(v0)             b0: Branch v0, b1, b2(0)
//!                                   b1: v2 = Call @height(v0)
//!                                       Jump b2(v2)
//!                                   b2(v1):
//! ```
//!
//! So the base cases of a recursion, and the fast path of a function with a slow one, cost neither a call
//! nor a frame. `splitting` does the same for the callers that cannot be seen.

use crate::analysis::Analyses;
use crate::analysis::inline_cost::{is_inlinable_self_call, may_inline_part};
use crate::analysis::size::room_to_grow;
use crate::editor::Editor;
use crate::transform::call_sites::isolate;
use crate::transform::early_exits::{COPIED, Front, Setting};

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    if editor.body.calls.is_empty() {
        return false;
    }
    let info = editor.info;
    let (cfg, cold, loops) = analyses.frequencies(editor);
    let (mut room, mut chosen) = (room_to_grow(editor, cfg) as usize, Vec::new());
    for &block in cfg.order().iter().filter(|&&block| !cold.is_cold(block)) {
        let is_in_loop = loops.is_some_and(|loops| loops.innermost(block).is_some());
        for (index, &inst) in editor.body.blocks[block].insts.iter().enumerate() {
            let Some(call) = editor.call(inst).filter(|call| !call.is_tail) else {
                continue;
            };
            let foreign = match is_inlinable_self_call(editor, call) {
                true => None,
                false if is_in_loop => match may_inline_part(editor, call) {
                    Some(callee) => info.body(callee),
                    None => continue,
                },
                false => continue,
            };
            let callee = foreign.unwrap_or(editor.body);
            if room >= COPIED
                && let Some((front, size)) = Front::of(callee, info.program)
            {
                room -= size;
                chosen.push((block, index, front, foreign));
            }
        }
    }
    let is_recursive = chosen.iter().any(|choice| choice.3.is_none());
    let own = is_recursive.then(|| editor.body.clone());
    for (block, index, front, foreign) in chosen.iter().rev() {
        let callee = foreign.or(own.as_ref()).expect("it is one or the other");
        let inst = editor.body.blocks[*block].insts[*index];
        let arguments = editor.call(inst).map(|call| call.arguments.clone());
        let setting = Setting::Caller(isolate(editor, *block, *index));
        front.copy(
            editor,
            callee,
            (*block, arguments.unwrap_or_default()),
            setting,
        );
    }
    !chosen.is_empty()
}
