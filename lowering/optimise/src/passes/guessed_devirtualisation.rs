//! Guessed devirtualisation: tests whether a virtual call in a loop reaches one of the few overriders
//! that the unit knows, so that those can be inlined.
//!
//! ```text
//! Before                            After
//! v2 = Call v1(v0) guess(@area)     b0: v3 = Eq v1, @area
//!                                       Branch v3, b1, b2
//!                                   b1: Call @area(v0)
//!                                   b2: Call v1(v0)
//! ```
//!
//! The indirect call stays for every other target, so a wrong guess costs only its comparison.

use cxxlift_ir::{BlockId, Compare, Exit, Op, Scalar, SymbolId};
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::inline_cost::size_if_inlined;
use crate::analysis::size::room_to_grow;
use crate::editor::{Cursor, Editor};
use crate::transform::call_sites::isolate;
use crate::transform::cloner::{Cloner, Original};

/// The largest overrider that is guessed. A larger one gains little from being inlined.
const OVERRIDER_SIZE: u32 = 50;

type Guesses = SmallVec<[SymbolId; 4]>;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses, cloner: &mut Cloner) -> bool {
    if editor.body.calls.values().all(|it| it.method.is_none()) {
        return false;
    }
    let (cfg, cold, Some(loops)) = analyses.frequencies(editor) else {
        return false;
    };
    let (mut room, mut chosen) = (room_to_grow(editor, cfg), Vec::new());
    for &block in cfg.order() {
        if cold.is_cold(block) || loops.innermost(block).is_none() {
            continue;
        }
        for (index, &inst) in editor.body.blocks[block].insts.iter().enumerate() {
            let Some(call) = editor.call(inst) else {
                continue;
            };
            let is_open = !call.is_tail && !editor.op(call.callee).floats();
            let Some(method) = call.method.filter(|_| is_open) else {
                continue;
            };
            let mut guesses = Guesses::new();
            for &guess in &editor.info.program.methods[method].overriders {
                if let Some(size) = size_if_inlined(editor, block, call, guess)
                    && size <= OVERRIDER_SIZE.min(room)
                {
                    room -= size;
                    guesses.push(guess);
                }
            }
            if !guesses.is_empty() {
                chosen.push((block, index, guesses));
            }
        }
    }
    for (block, index, guesses) in chosen.iter().rev() {
        guess(editor, cloner, *block, *index, guesses);
    }
    !chosen.is_empty()
}

/// Puts a test and a direct call for each guess in front of the call at this index of a block.
fn guess(
    editor: &mut Editor,
    cloner: &mut Cloner,
    mut block: BlockId,
    index: usize,
    guesses: &Guesses,
) {
    let Op::Call(id) = editor.op(editor.body.blocks[block].insts[index]) else {
        unreachable!("only calls are chosen")
    };
    editor.body.calls[id].method = None;
    let target = editor.body.calls[id].callee;
    let indirect = isolate(editor, block, index);
    let site = indirect.site;
    for &guess in guesses {
        let address = editor.floating(Op::Symbol(guess, 0), Scalar::I64);
        cloner.clear();
        cloner.copy_definitions(editor.body, indirect.call);
        cloner.set(target, address);
        let direct = cloner.copy_block(editor.body, Original::Own(indirect.call), |to| to);
        let (direct, next) = (editor.body.blocks.push(direct), editor.body.add_block());
        let compare = Op::Compare(Compare::Eq, target, address);
        let is_right = editor.emit(Cursor { block, site }, compare, Scalar::I8);
        let edges = [direct.into(), next.into()];
        editor.body.set_exit(block, Exit::Branch(is_right), edges);
        editor.body.blocks[next].exit_site = site;
        block = next;
    }
    editor.jump(block, indirect.call.into());
}
