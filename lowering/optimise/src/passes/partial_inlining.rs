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
//! nor a frame. If no early exit is taken, the call is made as before and repeats the tests, so nothing
//! on the way to it may have an effect.

use cxxlift_ir::{Access, BlockId, Body, Edge, Exit, Inst, Op, Parameter, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::inline_cost::{is_inlinable_self_call, may_inline_part};
use crate::analysis::size::room_to_grow;
use crate::editor::{Editor, is_pure};
use crate::transform::call_sites::{Isolated, isolate};

/// The most instructions and exits that are copied for one call.
const COPIED: usize = 24;
/// The most of those that may run in vain, before the call is made after all.
const REPEATED: usize = 12;
/// The most blocks of a callee that are looked at for one call.
const VISITS: u32 = 24;

/// A block of the callee that is copied. A block that several copied paths reach is copied for each.
struct Front {
    block: BlockId,
    /// What follows on each edge. `None` stands for making the call.
    next: Vec<Option<Front>>,
}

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
            let mut parameters = info.program.signatures[callee.signature].parameters.iter();
            if room >= COPIED && parameters.all(|it| matches!(it, Parameter::Piece(_))) {
                let mut search = Search::new(callee);
                if let Some(front) = search.front(BlockId::ENTRY, 0, true) {
                    room -= search.size;
                    chosen.push((block, index, front, foreign));
                }
            }
        }
    }
    let is_recursive = chosen.iter().any(|choice| choice.3.is_none());
    let own = is_recursive.then(|| editor.body.clone());
    for (block, index, front, foreign) in chosen.iter().rev() {
        let callee = foreign.or(own.as_ref()).expect("it is one or the other");
        let inst = editor.body.blocks[*block].insts[*index];
        let arguments = editor.call(inst).map(|call| call.arguments.clone());
        editor.body.has_unaligned_words |= callee.has_unaligned_words;
        let mut copier = Copier {
            around: isolate(editor, *block, *index),
            copies: FxHashMap::default(),
            editor,
            callee,
        };
        copier.copy(front, *block, arguments.unwrap_or_default());
    }
    !chosen.is_empty()
}

/// The search for a callee's early exits.
struct Search<'a> {
    callee: &'a Body,
    path: Vec<BlockId>,
    /// The size of what has been accepted, and of the path.
    size: usize,
    visits: u32,
}

impl<'a> Search<'a> {
    fn new(callee: &'a Body) -> Self {
        Self {
            callee,
            path: Vec::new(),
            size: 0,
            visits: VISITS,
        }
    }

    /// What to copy from a block on, if a return is cheaply reached. `spent` is the size of the path to
    /// it, and `can_restart` says that the path has had no effect.
    fn front(&mut self, id: BlockId, spent: usize, mut can_restart: bool) -> Option<Front> {
        self.visits = self.visits.checked_sub(1)?;
        let (callee, before) = (self.callee, self.size);
        let block = &callee.blocks[id];
        let size = block.insts.len() + usize::from(block.exit != Exit::Jump);
        if before + size > COPIED
            || block.is_cold
            || self.path.contains(&id)
            || !matches!(block.exit, Exit::Jump | Exit::Branch(_) | Exit::Return(_))
        {
            return None;
        }
        let mut uses_frame = false;
        let mut note = |operand| uses_frame |= matches!(callee.op(operand), Op::Slot(..));
        block.exit_operands(&mut note);
        for &inst in &block.insts {
            callee.operands(inst, &mut note);
            match callee.op(inst) {
                op if is_pure(op) => {}
                Op::Load {
                    access: Access::Plain,
                    ..
                } => {}
                Op::Store {
                    access: Access::Plain,
                    ..
                } => can_restart = false,
                _ => return None,
            }
        }
        if uses_frame {
            return None;
        }
        self.size += size;
        self.path.push(id);
        let follow = |edge: &Edge| self.front(edge.to, spent + size, can_restart);
        let next: Vec<_> = block.edges.iter().map(follow).collect();
        self.path.pop();
        let may_call = can_restart && spent + size <= REPEATED;
        if next.iter().all(Option::is_some) || may_call && next.iter().any(Option::is_some) {
            return Some(Front { block: id, next });
        }
        self.size = before;
        None
    }
}

/// The copying of a callee's early exits to one call.
struct Copier<'a, 'b> {
    editor: &'a mut Editor<'b>,
    callee: &'a Body,
    around: Isolated,
    /// The latest copy of each of the callee's values. No path holds a block twice, so the latest is
    /// the one on the current path.
    copies: FxHashMap<Value, Value>,
}

impl Copier<'_, '_> {
    fn get(&mut self, value: Value) -> Value {
        match self.callee.op(value) {
            op if op.floats() => self.editor.floating(op, self.callee.ty(value)),
            _ => self.copies[&value],
        }
    }

    fn all(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Appends a copy to the block `into`. A debugger sees all of it as a part of the call.
    fn copy(&mut self, front: &Front, into: BlockId, arguments: Values) {
        let (block, site) = (&self.callee.blocks[front.block], self.around.site);
        let parameters = block.parameters.iter().copied();
        self.copies.extend(parameters.zip(arguments));
        for &inst in &block.insts {
            let Inst { mut op, ty, .. } = self.callee.values[inst];
            op.operands_mut(|operand| *operand = self.get(*operand));
            let copy = self.editor.body.append(into, Inst::new(op, ty, site));
            self.copies.insert(inst, copy);
        }
        self.editor.body.blocks[into].exit_site = site;
        let mut exit = block.exit.clone();
        exit.operands_mut(|operand| *operand = self.get(*operand));
        if let Exit::Return(arguments) = exit {
            let to = self.around.after;
            return self.editor.jump(into, Edge { to, arguments });
        }
        let mut edges = Vec::new();
        for (edge, next) in block.edges.iter().zip(&front.next) {
            let mut to = self.around.call;
            if let Some(next) = next {
                to = self.editor.body.add_block();
                let arguments = self.all(&edge.arguments);
                self.copy(next, to, arguments);
            }
            edges.push(to.into());
        }
        self.editor.body.set_exit(into, exit, edges);
    }
}
