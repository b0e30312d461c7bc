//! The inliner's cost model, which decides which calls are worth inlining.
//!
//! Every inlined instruction costs time in Cranelift, where the back end spends most of its time. So
//! the limits are low, except in loops and where inlining lets the callee's own definition be dropped.
//! Sizes are in the units of `analysis::size`.

use std::cell::OnceCell;

use cxxlift_abi::{Bytes, Inlining, Linkage};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Call, Cold, EntityRef, Exit, Level, Op, Parameter, SymbolId, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Analyses;
use crate::analysis::loops::Loops;
use crate::analysis::program_info::Users;
use crate::analysis::size::{CALLER_SIZE, block_size, inst_size};
use crate::analysis::summary::{Summary, summarise};
use crate::editor::Editor;
use crate::instrument::checks_on_memory;

/// The limits that depend on the level. A callee's *growth* is how much larger than the call it is.
struct Limits {
    /// The growth that is allowed even on a cold path or in a huge caller.
    free: u32,
    /// The growth that is allowed on a hot path.
    hot: u32,
    /// What is added to `hot` for a function that is declared `inline`.
    hint: u32,
    /// What is added to `hot` for a call in a loop.
    in_loop: u32,
    /// What is added to `hot` for each of up to four arguments that are constants or known addresses.
    argument: u32,
}

impl Limits {
    fn of(level: Level) -> Self {
        let [free, hot, hint, in_loop, argument] = match level {
            Level::O2 => [3, 40, 25, 60, 8],
            Level::Os => [3, 6, 0, 0, 4],
            _ => [3, 30, 15, 60, 8],
        };
        Self {
            free,
            hot,
            hint,
            in_loop,
            argument,
        }
    }
}

/// The growth that is allowed on a cold path, if inlining lets a slot be promoted.
const FREEING_GROWTH: u32 = 16;
/// The most calls on cold paths that are inlined so that one slot can be promoted.
const FREEING_CALLS: u32 = 3;
/// The largest function that is inlined into its only caller.
const SOLE_CALLEE_SIZE: u32 = 300;
/// The largest part of a coroutine that is inlined where that may keep its frame in registers.
const COROUTINE_SIZE: u32 = 300;
/// The largest function for whose sake the others of its cycle are looked at again.
const SMALL_SIZE: u32 = 50;
/// The largest that a function becomes by being inlined into itself.
const RECURSIVE_SIZE: u32 = 120;
/// The largest frame of such a function, which each copy adds to every level of the recursion.
const RECURSIVE_FRAME: u64 = 64;
/// The largest frame that a callee may add to its caller's. It is limited because the caller may
/// recurse.
const CALLEE_FRAME: Bytes = Bytes::new(1024);
/// The most catch clauses that a call of a throwing callee may have, since each call in the inlined
/// copy inherits them.
const CLAUSES: usize = 32;

/// A call that is to be inlined.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub block: BlockId,
    pub call: Value,
    /// The function that is called. Its body has been compacted.
    pub callee: SymbolId,
}

/// Which calls may be inlined.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Candidates {
    /// Only the calls of `always_inline` functions.
    Forced,
    /// Any call, in the first round of inlining.
    #[default]
    Recorded,
    /// Any call, in a body that may hold calls which earlier inlining brought in.
    Exposed,
}

/// Which of a caller's blocks are cold, and which are in loops.
pub(crate) struct Surroundings<'a> {
    pub cold: &'a Cold,
    pub loops: Option<&'a Loops>,
}

/// Whether a function is optimised at all.
pub(crate) fn is_optimised(editor: &Editor, function: SymbolId) -> bool {
    let traits = editor.info.symbol(function).traits;
    match editor.info.options.level {
        _ if traits.is_unoptimised => false,
        Level::O0 => false,
        Level::Og => traits.is_from_system_header,
        _ => true,
    }
}

/// Lists the calls to inline. Without `surroundings`, only those of `always_inline` functions are
/// chosen.
pub(crate) fn choose(
    editor: &Editor,
    cfg: &Cfg,
    candidates: Candidates,
    surroundings: Option<Surroundings>,
    choices: &mut Vec<Choice>,
) {
    choices.clear();
    let mut size = cfg
        .order()
        .iter()
        .map(|&block| block_size(editor, block))
        .sum::<u32>();
    let level = editor.info.options.level;
    let limits = Limits::of(level);
    // A small function with several callers is better inlined into them than made large.
    let stays_small = editor.info.users(editor.function) == Users::Callers
        && size <= limits.hot + limits.hint + limits.in_loop;
    let pinned = OnceCell::new();
    for &block in cfg.order() {
        for &value in &editor.body.blocks[block].insts {
            let Some(call) = editor.call(value) else {
                continue;
            };
            let Some((callee, summary)) = inlinable(editor, call) else {
                continue;
            };
            let growth = summary.size.saturating_sub(inst_size(editor, value));
            let traits = editor.info.symbol(callee).traits;
            let has_frame_in_slot = || matches!(editor.op(call.arguments[0]), Op::Slot(..));
            let is_chosen = match (traits.inlining, &surroundings) {
                // An `always_inline` wrapper that calls its own name means the library's function, so
                // the call that inlining it exposes must stay.
                (Inlining::Always, _) => !summary.is_recursive || candidates != Candidates::Exposed,
                (_, None) => false,
                _ if !is_suitable(editor, block, callee, summary) => false,
                // `coroutine-elision` must see where a frame on the heap is destroyed.
                _ if traits.destroys_coroutine && level == Level::O2 && !has_frame_in_slot() => {
                    false
                }
                _ if growth <= limits.free => true,
                _ if size > CALLER_SIZE => false,
                _ if (traits.resumes_coroutine || traits.destroys_coroutine)
                    && has_frame_in_slot() =>
                {
                    summary.size <= COROUTINE_SIZE
                }
                _ if level == Level::Os && !stays_small && is_only_use(editor, callee) => {
                    summary.size <= SOLE_CALLEE_SIZE
                }
                (_, Some(around)) if around.cold.is_cold(block) => {
                    let frees = |&argument| match editor.op(argument) {
                        Op::Slot(slot, _) => !pinned
                            .get_or_init(|| pinned_slots(editor, cfg, around.cold))[slot.index()],
                        _ => false,
                    };
                    candidates == Candidates::Exposed
                        && growth <= FREEING_GROWTH
                        && call.arguments.iter().any(frees)
                }
                _ if !stays_small && is_only_use(editor, callee) => {
                    summary.size <= SOLE_CALLEE_SIZE
                }
                (_, Some(around)) => {
                    let is_in_loop = around.loops.is_some_and(|l| l.innermost(block).is_some());
                    let cold_size = match level {
                        Level::Os => 0,
                        _ => summary.size - summary.hot_size,
                    };
                    growth.saturating_sub(cold_size / 2)
                        <= allowance(editor, &limits, call, callee, is_in_loop)
                }
            };
            if is_chosen {
                size = size.saturating_add(growth);
                let call = value;
                choices.push(Choice {
                    block,
                    call,
                    callee,
                });
            }
        }
    }
}

/// Lists the calls by which a small function is inlined into itself.
pub(crate) fn choose_recursive(
    editor: &Editor,
    analyses: &mut Analyses,
    choices: &mut Vec<Choice>,
) {
    choices.clear();
    let is_wanted = |call: &Call| !call.is_tail && is_inlinable_self_call(editor, call);
    if !editor.body.calls.values().any(is_wanted) {
        return;
    }
    let (cfg, cold) = analyses.cold(editor);
    let (summary, callee) = (summarise(editor, cfg, cold), editor.function);
    let mut slots = FxHashSet::default();
    let mut note = |operand| {
        if let Op::Slot(slot, _) = editor.op(operand) {
            slots.insert(slot);
        }
    };
    for &block in cfg.order() {
        editor.body.blocks[block].exit_operands(&mut note);
        for &call in &editor.body.blocks[block].insts {
            editor.body.operands(call, &mut note);
            if !cold.is_cold(block) && editor.call(call).is_some_and(is_wanted) {
                choices.push(Choice {
                    block,
                    call,
                    callee,
                });
            }
        }
    }
    let sizes = slots.iter().map(|&it| editor.body.slots[it].size.get());
    let signature = &editor.info.program.signatures[editor.body.signature];
    let frame = sizes.fold(signature.stack_size.get(), u64::saturating_add);
    let size = summary.size.saturating_mul(1 + choices.len() as u32);
    if summary.needs_frame || size > RECURSIVE_SIZE || frame > RECURSIVE_FRAME {
        choices.clear();
    }
}

/// Whether a call is sure to reach the body that it is in, and passes just what that takes.
pub(crate) fn is_self_call(editor: &Editor, call: &Call) -> bool {
    let (info, own) = (editor.info, editor.function);
    // A function that is defined here only to be inlined means the library's by its own name. One that
    // may be interposed means itself, as it does with g++ and Clang.
    info.callee(editor.body, call) == Some(own)
        && call.signature == editor.body.signature
        && !matches!(
            info.symbol(own).linkage,
            Linkage::Weak | Linkage::AvailableExternally
        )
        && info.symbol(own).traits.inlining != Inlining::Always
}

pub(crate) fn is_inlinable_self_call(editor: &Editor, call: &Call) -> bool {
    is_self_call(editor, call)
        && editor.info.symbol(editor.function).traits.inlining != Inlining::Never
}

/// The callee, if some of its instructions may be copied to a call.
pub(crate) fn may_inline_part(editor: &Editor, call: &Call) -> Option<SymbolId> {
    let (callee, _) = inlinable(editor, call)?;
    let is_alike = editor.info.body(callee)?.signature == call.signature;
    (is_alike && is_optimised(editor, callee) && has_same_checks(editor, callee)).then_some(callee)
}

/// The size of a function, if only that could keep it from being inlined once a call names it.
pub(crate) fn size_if_inlined(
    editor: &Editor,
    block: BlockId,
    call: &Call,
    callee: SymbolId,
) -> Option<u32> {
    let summary = inlinable_as(editor, call, callee)?;
    is_suitable(editor, block, callee, summary).then_some(summary.size)
}

/// Whether a function is likely to be inlined on any hot path.
pub(crate) fn is_small(summary: &Summary) -> bool {
    summary.size <= SMALL_SIZE && !summary.is_recursive && !summary.needs_frame
}

/// Which slots stay in memory even if the small calls on cold paths are inlined. Such a call is most
/// often to a destructor, in a cleanup.
fn pinned_slots(editor: &Editor, cfg: &Cfg, cold: &Cold) -> Vec<bool> {
    let mut uses = vec![0; editor.body.slots.len()];
    let mut count = |operand: Value, weight: u32| {
        if let Op::Slot(slot, _) = editor.op(operand) {
            uses[slot.index()] = weight.saturating_add(uses[slot.index()]);
        }
    };
    for &block in cfg.order() {
        editor.body.blocks[block].exit_operands(|operand| count(operand, u32::MAX));
        for &value in &editor.body.blocks[block].insts {
            let callee = editor.call(value).and_then(|call| inlinable(editor, call));
            let is_small = |size| size <= FREEING_GROWTH + inst_size(editor, value);
            let weight = match (editor.op(value), callee) {
                (Op::Load { .. } | Op::Copy { .. } | Op::Fill { .. }, _) => continue,
                (Op::Store { value, .. }, _) => {
                    count(value, u32::MAX);
                    continue;
                }
                (_, Some((_, summary))) if cold.is_cold(block) && is_small(summary.size) => 1,
                _ => u32::MAX,
            };
            editor
                .body
                .operands(value, |operand| count(operand, weight));
        }
    }
    uses.into_iter().map(|uses| uses > FREEING_CALLS).collect()
}

/// The callee, if inlining it would keep the meaning of the call.
fn inlinable<'a>(editor: &Editor<'a>, call: &Call) -> Option<(SymbolId, &'a Summary)> {
    let callee = editor.info.callee(editor.body, call)?;
    Some((callee, inlinable_as(editor, call, callee)?))
}

/// The summary of a function, if inlining it would keep the meaning of a call that reaches it.
fn inlinable_as<'a>(editor: &Editor<'a>, call: &Call, callee: SymbolId) -> Option<&'a Summary> {
    let info = editor.info;
    let (summary, body) = (info.summary(callee)?, info.body(callee)?);
    if !editor.body.instruction_set.includes(body.instruction_set) {
        return None;
    }
    let symbol = info.symbol(callee);
    let is_binding = match symbol.traits.inlining {
        Inlining::Always => symbol.linkage != Linkage::Weak,
        Inlining::Never => false,
        _ => !info.is_replaceable(callee),
    };
    let signature = &info.program.signatures[call.signature];
    let is_copyable = |parameter: &Parameter| match parameter {
        Parameter::Memory { size, .. } => u32::try_from(size.get()).is_ok(),
        Parameter::Piece(_) => true,
    };
    let defined = &info.program.signatures[body.signature];
    let passes_more = defined.is_variadic
        && signature.parameters.starts_with(&defined.parameters)
        && signature.results == defined.results
        && signature.has_result_address == defined.has_result_address;
    let can_inline = is_binding
        && (call.signature == body.signature || passes_more)
        && !summary.needs_frame
        && signature.parameters.iter().all(is_copyable);
    can_inline.then_some(summary)
}

/// Whether a call that could be inlined passes the checks that do not depend on the callee's size.
fn is_suitable(editor: &Editor, block: BlockId, callee: SymbolId, summary: &Summary) -> bool {
    let has_many_clauses = matches!(
        &editor.body.blocks[block].exit,
        Exit::Invoke(catches) if catches.clauses.len() > CLAUSES && summary.may_throw
    );
    let symbol = editor.info.symbol(callee);
    // What the source says of a function's canary holds for that function's variables alone.
    let [own, theirs] = [editor.function, callee].map(|it| editor.info.symbol(it).traits);
    let keeps_protection = match (theirs.wants_canary, theirs.shuns_canary) {
        (true, _) => own.wants_canary,
        (_, true) => own.shuns_canary,
        _ => !own.shuns_canary || summary.frame_size == Bytes::ZERO,
    };
    is_optimised(editor, callee)
        && keeps_protection
        && !summary.is_recursive
        && !has_many_clauses
        && has_same_checks(editor, callee)
        && summary.frame_size <= CALLEE_FRAME
        && (symbol.section.is_none()
            || symbol.section == editor.info.symbol(editor.function).section)
}

/// Whether the sanitizers treat a callee's accesses as they do the caller's.
fn has_same_checks(editor: &Editor, callee: SymbolId) -> bool {
    let unchecked = |id: SymbolId| editor.info.symbol(id).traits.unchecked & checks_on_memory();
    unchecked(callee) == unchecked(editor.function)
}

/// Whether this call is the callee's only use, so that inlining moves its code instead of copying it.
fn is_only_use(editor: &Editor, callee: SymbolId) -> bool {
    editor.info.users(callee) == Users::Sole(editor.function)
        && editor.info.symbol(callee).linkage != Linkage::AvailableExternally
}

/// How much inlining a call on a hot path may add to the caller's size.
fn allowance(
    editor: &Editor,
    limits: &Limits,
    call: &Call,
    callee: SymbolId,
    is_in_loop: bool,
) -> u32 {
    let is_hinted = editor.info.symbol(callee).traits.inlining == Inlining::Hint;
    let known = call
        .arguments
        .iter()
        .filter(|&&argument| editor.op(argument).floats());
    limits.hot
        + u32::from(is_hinted) * limits.hint
        + u32::from(is_in_loop) * limits.in_loop
        + known.count().min(4) as u32 * limits.argument
}
