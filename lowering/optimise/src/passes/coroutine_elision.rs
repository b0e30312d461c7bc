//! Coroutine elision: calls a coroutine directly where its ramp has been inlined, and puts its frame on
//! the stack if the function always destroys it.
//!
//! ```text
//! Before                            After
//! v1 = Call @new(48)                slot0: 48 bytes
//! Store [v1+8], @destroy            Store [slot0+8], @destroy
//! v2 = IsOnHeap v1
//! Store [v1+28], v2                 Store [slot0+28], 0
//! v3 = Load [v1+8]
//! Call v3(v1)                       Call @destroy(slot0)
//! ```
//!
//! `IsOnHeap` marks a new frame, and the coroutine frees its frame only if the answer is not 0. It does
//! not matter who else learns the frame's address, since nobody may use it once it is destroyed. A frame
//! starts with the addresses of its `resume` and `destroy`. Only the first ever changes, to null, and then
//! the coroutine must not be resumed.

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Arrays, BlockId, Clause, EntityRef, Exit, Op, Scalar, ScopeId, Slot, SymbolId, Throws,
    Unary, Value,
};

use crate::analysis::Analyses;
use crate::analysis::alias::Base;
use crate::analysis::conditions::Question;
use crate::analysis::library::Routine;
use crate::editor::Editor;

/// The most frames that are looked at in one run, and that one function puts on its stack.
const FRAMES: usize = 16;
/// The largest frame that goes on the stack. It is limited because the function may recurse.
const FRAME_SIZE: u64 = 1024;

/// A frame whose coroutine is known.
#[derive(Clone, Copy)]
struct Frame {
    address: Value,
    resume: Option<Value>,
    destroy: Value,
    /// Where in the frame the answer of `IsOnHeap` is kept.
    flag: Option<i32>,
}

/// The call of `operator new` that gives a frame.
#[derive(Clone, Copy)]
struct Allocation {
    block: BlockId,
    call: Value,
    size: u64,
}

#[derive(Default)]
pub(crate) struct CoroutineElision {
    /// The frames that earlier runs over `function` have put on the stack. Later inlining can bring in
    /// more calls through them.
    placed: Vec<Frame>,
    function: Option<SymbolId>,
}

impl CoroutineElision {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        if self.function.replace(editor.function) != Some(editor.function) {
            self.placed.clear();
        }
        let cfg = analyses.cfg();
        let mut questions = Vec::new();
        for &block in cfg.order() {
            for &inst in &editor.body.blocks[block].insts {
                if let Op::Unary(Unary::IsOnHeap, address) = editor.op(inst) {
                    questions.push((block, inst, address));
                }
            }
        }
        let mut found: Vec<(Frame, Allocation)> = Vec::new();
        for &(block, _, address) in questions.iter().take(4 * FRAMES) {
            if found.len() < FRAMES && found.iter().all(|it| it.0.address != address) {
                let allocation = allocation(editor, cfg, block, address);
                found.extend(header(editor, block, address).zip(allocation));
            }
        }
        let frames = self.placed.iter().chain(found.iter().map(|it| &it.0));
        let mut is_changed = false;
        for frame in frames {
            is_changed |= call_directly(editor, cfg, frame);
        }
        for frame in &self.placed {
            is_changed |= clear_flag(editor, cfg, frame);
        }
        // A question about a value that might be any of several frames could not be answered.
        if questions.iter().any(|it| editor.op(it.2) != Op::Result) {
            return is_changed;
        }
        found.retain(|(frame, allocation)| {
            allocation.size <= FRAME_SIZE && is_always_destroyed(editor, frame, allocation)
        });
        found.truncate(FRAMES - self.placed.len());
        for &(frame, allocation) in &found {
            let no = editor.constant(0, Scalar::I64);
            for &(block, question, _) in questions.iter().filter(|it| it.2 == frame.address) {
                editor.body.blocks[block].insts.retain(|it| *it != question);
                editor.replace(question, no);
            }
            let address = put_on_stack(editor, &frame, &allocation);
            editor.body.has_lost_allocation = true;
            self.placed.push(Frame { address, ..frame });
        }
        is_changed || !found.is_empty()
    }
}

/// What a block stores in a new frame.
fn header(editor: &Editor, block: BlockId, frame: Value) -> Option<Frame> {
    let insts = editor.body.blocks[block].insts.iter();
    let stores = insts.filter_map(|&inst| match editor.op(inst) {
        Op::Store {
            address,
            offset,
            value,
            ..
        } if address == frame => Some((offset, value)),
        _ => None,
    });
    let function = |at: i32| {
        let (_, value) = stores.clone().find(|store| store.0 == at)?;
        matches!(editor.op(value), Op::Symbol(_, 0)).then_some(value)
    };
    let flag = stores.clone().find(|it| asks_about(editor, it.1, frame));
    Some(Frame {
        address: frame,
        resume: function(0),
        destroy: function(8)?,
        flag: flag.map(|store| store.0),
    })
}

/// Where in a frame a value is loaded from, if it is.
fn loaded_from(editor: &Editor, value: Value, frame: &Frame) -> Option<i32> {
    let Op::Load {
        address,
        offset,
        access: Access::Plain,
    } = editor.op(value)
    else {
        return None;
    };
    match (editor.op(address), editor.op(frame.address)) {
        (Op::Slot(slot, within), Op::Slot(own, _)) if slot == own => within.checked_add(offset),
        _ => (address == frame.address).then_some(offset),
    }
}

/// Replaces the loads of the flag of a frame on the stack. The code that would free the frame is then
/// dead, and no longer keeps it in memory. Tells whether there were any.
fn clear_flag(editor: &mut Editor, cfg: &Cfg, frame: &Frame) -> bool {
    let mut is_changed = false;
    for &block in cfg.order().iter().filter(|_| frame.flag.is_some()) {
        let mut insts = std::mem::take(&mut editor.body.blocks[block].insts);
        insts.retain(|&inst| {
            if loaded_from(editor, inst, frame) != frame.flag || editor.ty(inst) != Scalar::I8 {
                return true;
            }
            let no = editor.constant(0, Scalar::I8);
            editor.replace(inst, no);
            is_changed = true;
            false
        });
        editor.body.blocks[block].insts = insts;
    }
    is_changed
}

/// The allocation of a frame, if the block that makes it a frame is sure to follow.
fn allocation(editor: &Editor, cfg: &Cfg, block: BlockId, frame: Value) -> Option<Allocation> {
    let allocates = |block: BlockId, inst: Value| {
        let call = editor.call(inst).filter(|it| it.results[..] == [frame])?;
        let is_new = editor.info.routine(editor.body, call) == Some(Routine::New);
        let size = editor.bits(*call.arguments.first()?).filter(|_| is_new)?;
        let call = inst;
        Some(Allocation { block, call, size })
    };
    let mut insts = editor.body.blocks[block].insts.iter();
    insts.find_map(|&inst| allocates(block, inst)).or_else(|| {
        let from = cfg.sole_predecessor(block)?.from;
        allocates(from, editor.invoked(from)?)
    })
}

/// Makes the calls through a frame's first two words direct. Tells whether there were any.
fn call_directly(editor: &mut Editor, cfg: &Cfg, frame: &Frame) -> bool {
    let mut is_changed = false;
    for &block in cfg.order() {
        for index in 0..editor.body.blocks[block].insts.len() {
            let Op::Call(id) = editor.op(editor.body.blocks[block].insts[index]) else {
                continue;
            };
            let call = &editor.body.calls[id];
            let callee = match loaded_from(editor, call.callee, frame) {
                Some(0) => frame.resume,
                Some(8) => Some(frame.destroy),
                _ => None,
            };
            if let Some(callee) = callee.filter(|_| call.arguments[..] == [frame.address]) {
                editor.body.calls[id].callee = callee;
                is_changed = true;
            }
        }
    }
    is_changed
}

/// Whether some path destroys the frame, and none leaves the function or allocates again before it has.
fn is_always_destroyed(editor: &Editor, frame: &Frame, allocation: &Allocation) -> bool {
    let blocks = &editor.body.blocks;
    let first = &blocks[allocation.block];
    let position = first.insts.iter().position(|&it| it == allocation.call);
    let mut pending = vec![match editor.invoked(allocation.block) {
        Some(call) if call == allocation.call => (first.edges[0].to, 0),
        _ => (allocation.block, position.map_or(0, |it| it + 1)),
    }];
    let (mut is_seen, mut is_destroyed) = (vec![false; blocks.len()], false);
    'paths: while let Some((id, start)) = pending.pop() {
        let block = &blocks[id];
        for &inst in &block.insts[start..] {
            // Any call may leave by `longjmp`, and a handle that has been published can be used after that.
            if let Op::Store { address, value, .. } = editor.op(inst)
                && value == frame.address
                && matches!(
                    editor.place(address, 0, 1).base,
                    Base::Symbol(_) | Base::Argument(_)
                )
            {
                return false;
            }
            let Some(call) = editor.call(inst) else {
                continue;
            };
            if call.callee == frame.destroy && call.arguments[..] == [frame.address] {
                is_destroyed = true;
                continue 'paths;
            }
            let is_caught = editor.invoked(id) == Some(inst)
                && matches!(&block.exit, Exit::Invoke(it) if it.has_cleanup || it.clauses.contains(&Clause::Any));
            if inst == allocation.call || call.throws == Throws::Propagates && !is_caught {
                return false;
            }
        }
        let edges = match block.exit {
            Exit::Return(_) | Exit::Resume(..) => return false,
            // A call that neither returns nor throws may be a `longjmp`, after which the frame lives on.
            Exit::Unreachable
                if block
                    .insts
                    .last()
                    .is_some_and(|&it| editor.call(it).is_some()) =>
            {
                return false;
            }
            // A ramp that fails asks whether it must free the frame.
            Exit::Branch(test) if asks_about(editor, test, frame.address) => continue,
            Exit::Branch(test) => match editor.statement(test) {
                (Question::IsZero(it), expected) if it == frame.address => {
                    std::slice::from_ref(&block.edges[usize::from(expected)])
                }
                _ => &block.edges,
            },
            _ => &block.edges,
        };
        for edge in edges {
            if !std::mem::replace(&mut is_seen[edge.to.index()], true) {
                pending.push((edge.to, 0));
            }
        }
    }
    is_destroyed
}

fn asks_about(editor: &Editor, test: Value, frame: Value) -> bool {
    let question = match editor.op(test) {
        Op::Convert(_, wide) => wide,
        _ => test,
    };
    editor.op(question) == Op::Unary(Unary::IsOnHeap, frame)
}

/// Replaces the allocation by a slot, and gives its address.
fn put_on_stack(editor: &mut Editor, frame: &Frame, allocation: &Allocation) -> Value {
    let slot = editor.body.slots.push(Slot {
        size: Bytes::new(allocation.size),
        align: Align::SIXTEEN,
        scope: ScopeId::ROOT,
        local: None,
        arrays: Arrays::None,
    });
    let address = editor.floating(Op::Slot(slot, 0), Scalar::I64);
    if editor.invoked(allocation.block) == Some(allocation.call) {
        editor.keep_edge(allocation.block, 0);
    }
    let insts = &mut editor.body.blocks[allocation.block].insts;
    insts.retain(|&inst| inst != allocation.call);
    editor.replace(frame.address, address);
    address
}
