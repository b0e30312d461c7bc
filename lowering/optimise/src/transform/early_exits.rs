//! Finds a function's cheap early exits, and copies them in front of a call of it.
//!
//! If no early exit is taken, the call is made as before and repeats the tests. So nothing on the way to
//! the call may have an effect.

use cxxlift_ir::{
    Access, BlockId, Body, Edge, Exit, Inst, Op, Parameter, Program, ScopeId, Site, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::editor::{Editor, is_pure};
use crate::transform::call_sites::Isolated;

/// The most instructions and exits that are copied for one call.
pub(crate) const COPIED: usize = 24;
/// The most of those that may run in vain, before the call is made after all.
const REPEATED: usize = 12;
/// The most blocks of a callee that are looked at for one call.
const VISITS: u32 = 24;

/// A block of the callee that is copied. A block that several copied paths reach is copied for each.
pub(crate) struct Front {
    block: BlockId,
    /// What follows on each edge. `None` stands for making the call.
    next: Vec<Option<Front>>,
}

impl Front {
    /// The early exits of a function, and their size.
    pub fn of(callee: &Body, program: &Program) -> Option<(Self, usize)> {
        let mut parameters = program.signatures[callee.signature].parameters.iter();
        if callee.accesses_float_environment
            || !parameters.all(|it| matches!(it, Parameter::Piece(_)))
        {
            return None;
        }
        let mut search = Search::new(callee);
        let front = search.front(BlockId::ENTRY, 0, true)?;
        Some((front, search.size))
    }

    /// Adds the callee's blocks at which the copy gives up and makes the call.
    pub fn list_ends(&self, callee: &Body, ends: &mut Vec<BlockId>) {
        for (edge, next) in callee.blocks[self.block].edges.iter().zip(&self.next) {
            match next {
                Some(next) => next.list_ends(callee, ends),
                None => ends.push(edge.to),
            }
        }
    }

    /// Appends a copy to the block `into`.
    pub fn copy(
        &self,
        editor: &mut Editor,
        callee: &Body,
        (into, arguments): (BlockId, Values),
        setting: Setting,
    ) {
        editor.body.has_unaligned_words |= callee.has_unaligned_words;
        editor.body.has_lost_allocation |= callee.has_lost_allocation;
        let mut copier = Copier {
            editor,
            callee,
            setting,
            copies: FxHashMap::default(),
        };
        copier.copy(self, into, arguments);
    }
}

/// Where a copy goes.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    /// Into a caller. A debugger sees all of the copy as a part of the call.
    Caller(Isolated),
    /// Into a function that stands for the callee, and makes the call in this block.
    Entry(BlockId),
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
    setting: Setting,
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

    /// The site of the copy of what is at this site of the callee.
    fn site(&self, mut site: Site) -> Site {
        if let Setting::Caller(around) = self.setting {
            return around.site;
        }
        while site.scope != ScopeId::ROOT {
            let scope = self.callee.scopes[site.scope];
            site.location = scope.inlined.map_or(site.location, |(_, call)| call);
            site.scope = scope.parent;
        }
        site
    }

    fn copy(&mut self, front: &Front, into: BlockId, arguments: Values) {
        let block = &self.callee.blocks[front.block];
        let parameters = block.parameters.iter().copied();
        self.copies.extend(parameters.zip(arguments));
        for &inst in &block.insts {
            let Inst {
                mut op, ty, site, ..
            } = self.callee.values[inst];
            let site = self.site(site);
            op.operands_mut(|operand| *operand = self.get(*operand));
            let copy = self.editor.body.append(into, Inst::new(op, ty, site));
            self.copies.insert(inst, copy);
        }
        self.editor.body.blocks[into].exit_site = self.site(block.exit_site);
        let mut exit = block.exit.clone();
        exit.operands_mut(|operand| *operand = self.get(*operand));
        if let (Exit::Return(results), Setting::Caller(around)) = (&exit, self.setting) {
            let (to, arguments) = (around.after, results.clone());
            return self.editor.jump(into, Edge { to, arguments });
        }
        let mut edges = Vec::new();
        for (edge, next) in block.edges.iter().zip(&front.next) {
            let (Setting::Caller(Isolated { call: mut to, .. }) | Setting::Entry(mut to)) =
                self.setting;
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
