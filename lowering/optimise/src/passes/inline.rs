//! Inlining: replaces calls by copies of their callees. `analysis::inline_cost` chooses the calls.
//!
//! ```text
//! Before                            After
//! v1 = Call @twice(v0)              v2 = Add v0, v0
//! Return v1                         Return v2
//! ```
//!
//! The copy's scopes nest in the scope of the call. What the copy throws goes where the call's
//! exceptions went: the copy's own landing pads come first, the clauses of the call are added to
//! theirs, and a `Resume` becomes a jump to the landing pad of the call. Calls within the copy are left
//! for a later run.

use std::mem;

use cxxlift_ir::{
    Arrays, Block, BlockId, Body, Call, Catches, Clause, Edge, Exit, Inst, Op, Parameter, Scalar,
    Scope, ScopeId, Site, Slot, SlotId, SymbolId, Throws, Value, Values,
};
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::inline_cost::{self, Candidates, Choice, Surroundings};
use crate::editor::{Cursor, Editor, Tables};
use crate::transform::cloner::{Cloner, Original};
use crate::transform::compact::{Compact, Unused};
use crate::transform::debug_bindings;

/// Where the exceptions of a call go.
enum Unwinding {
    Plain(Throws),
    Pad(Catches, Edge),
}

#[derive(Default)]
pub(crate) struct Inline {
    pub candidates: Candidates,
    choices: Vec<Choice>,
    cloner: Cloner,
}

impl Inline {
    /// Inlines the calls that are worth it. Tells whether there were any.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        if editor.body.calls.is_empty() {
            return false;
        }
        let (cfg, cold, loops) = analyses.frequencies(editor);
        let around = Some(Surroundings { cold, loops });
        inline_cost::choose(editor, cfg, self.candidates, around, &mut self.choices);
        self.inline_chosen(editor, None)
    }

    /// Inlines a small function's calls of itself, one level deep. Tells whether there were any.
    pub fn run_recursive(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        inline_cost::choose_recursive(editor, analyses, &mut self.choices);
        if self.choices.is_empty() {
            return false;
        }
        let (mut own, mut tables) = (editor.body.clone(), Tables::default());
        let mut copy = Editor::new(&mut own, editor.function, editor.info, &mut tables);
        debug_bindings::resolve(editor);
        copy.body.bindings.clone_from(&editor.body.bindings);
        Compact::default().run(&mut copy, analyses.cfg(), Unused::Drop);
        self.inline_chosen(editor, Some(&own))
    }

    /// Inlines only the calls of `always_inline` functions, which a program may rely on.
    pub fn run_forced(&mut self, editor: &mut Editor, analyses: &Analyses) -> bool {
        inline_cost::choose(
            editor,
            analyses.cfg(),
            Candidates::Forced,
            None,
            &mut self.choices,
        );
        self.inline_chosen(editor, None)
    }

    /// Inlines the calls in `choices`, where those of one block are adjacent and in the block's order.
    /// If they are calls of the function itself, `own` is a compact copy of it.
    fn inline_chosen(&mut self, editor: &mut Editor, own: Option<&Body>) -> bool {
        let choices = mem::take(&mut self.choices);
        for choices in choices.chunk_by(|a, b| a.block == b.block) {
            self.block(editor, choices, own);
        }
        self.choices = choices;
        !self.choices.is_empty()
    }

    fn block(&mut self, editor: &mut Editor, choices: &[Choice], own: Option<&Body>) {
        let mut current = choices[0].block;
        let invoked = editor.invoked(current);
        let block = &mut editor.body.blocks[current];
        let insts = mem::take(&mut block.insts);
        let mut exit = mem::replace(&mut block.exit, Exit::Unreachable);
        let (mut edges, exit_site) = (mem::take(&mut block.edges), block.exit_site);
        let mut choices = choices.iter().peekable();
        for value in insts {
            let choice = choices.next_if(|choice| choice.call == value);
            let (Some(choice), Some(call)) = (choice, editor.call(value)) else {
                editor.body.blocks[current].insts.push(value);
                continue;
            };
            let call = call.clone();
            let mut unwinding = Unwinding::Plain(call.throws);
            if invoked == Some(value)
                && let Exit::Invoke(catches) = mem::replace(&mut exit, Exit::Jump)
            {
                unwinding = Unwinding::Pad(*catches, edges.remove(1));
            }
            let site = editor.body.values[value].site;
            let at = Cursor {
                block: current,
                site,
            };
            let body = own.or(editor.info.body(choice.callee));
            let callee = (choice.callee, body.expect("a chosen callee has a body"));
            current = self.splice(editor, at, &call, callee, unwinding);
        }
        let block = &mut editor.body.blocks[current];
        (block.exit, block.edges, block.exit_site) = (exit, edges, exit_site);
    }

    /// Appends the callee to a block, and gives the block in which the caller goes on.
    fn splice(
        &mut self,
        editor: &mut Editor,
        at: Cursor,
        call: &Call,
        (symbol, callee): (SymbolId, &Body),
        unwinding: Unwinding,
    ) -> BlockId {
        editor.body.has_unaligned_words |= callee.has_unaligned_words;
        editor.body.has_lost_allocation |= callee.has_lost_allocation;
        editor.body.forbids_unrolling |= callee.forbids_unrolling;
        editor.body.forbids_vectors |= callee.forbids_vectors;
        editor.body.forbids_idioms |= callee.forbids_idioms;
        editor.body.accesses_float_environment |= callee.accesses_float_environment;
        let mut splice = Splice {
            first_scope: editor.body.scopes.len() as u32,
            first_block: editor.body.blocks.len() as u32,
            entry: at.block,
            is_tail: call.is_tail,
            cloner: &mut self.cloner,
            editor,
            callee,
            unwinding,
        };
        splice.copy_scopes(symbol, at.site);
        splice.copy_values(call, at);
        splice.copy_blocks(call)
    }
}

/// The copying of one callee into its caller.
struct Splice<'a, 'b> {
    editor: &'a mut Editor<'b>,
    callee: &'a Body,
    unwinding: Unwinding,
    /// Whether the call is a tail call, so that the callee's tail calls stay such. Otherwise the caller's
    /// frame would have stayed anyway.
    is_tail: bool,
    cloner: &'a mut Cloner,
    first_scope: u32,
    /// The number of the copy of the callee's second block. The callee's first block is appended to
    /// `entry`.
    first_block: u32,
    entry: BlockId,
}

impl Splice<'_, '_> {
    fn scope(&self, scope: ScopeId) -> ScopeId {
        ScopeId(self.first_scope + scope.0)
    }

    fn site(&self, site: Site) -> Site {
        let scope = self.scope(site.scope);
        Site { scope, ..site }
    }

    fn copy_scopes(&mut self, symbol: SymbolId, call: Site) {
        self.editor.body.scopes.push(Scope {
            parent: call.scope,
            inlined: Some((symbol, call.location)),
        });
        for &scope in self.callee.scopes.values().skip(1) {
            let parent = self.scope(scope.parent);
            self.editor.body.scopes.push(Scope { parent, ..scope });
        }
    }

    /// Copies slots and values. The operands of the copies are still the callee's.
    fn copy_values(&mut self, call: &Call, at: Cursor) {
        let first_slot = self.editor.body.slots.len() as u32;
        for &slot in self.callee.slots.values() {
            let scope = self.scope(slot.scope);
            self.editor.body.slots.push(Slot { scope, ..slot });
        }
        self.cloner.clear();
        // A compact body's first values are its parameters.
        let signature = &self.editor.info.program.signatures[self.callee.signature];
        let passed = signature.parameters.iter().zip(&call.arguments);
        for (original, (&parameter, &argument)) in self.callee.values.keys().zip(passed) {
            let value = self.pass(parameter, argument, at);
            self.cloner.set(original, value);
        }
        for (original, &inst) in self.callee.values.iter().skip(signature.parameters.len()) {
            let copy = match (inst.op, inst.ty) {
                (Op::Slot(slot, offset), Some(ty)) => {
                    let slot = SlotId(first_slot + slot.0);
                    self.editor.floating(Op::Slot(slot, offset), ty)
                }
                (op, Some(ty)) if op.floats() => self.editor.floating(op, ty),
                _ => {
                    let site = self.site(inst.site);
                    self.editor.body.values.push(Inst { site, ..inst })
                }
            };
            self.cloner.set(original, copy);
        }
        let (first_slot, first_scope) = (SlotId(first_slot), ScopeId(self.first_scope));
        debug_bindings::inline(
            self.editor.body,
            self.callee,
            self.cloner,
            first_slot,
            first_scope,
        );
    }

    /// The value that the callee gets for an argument.
    fn pass(&mut self, parameter: Parameter, argument: Value, at: Cursor) -> Value {
        let Parameter::Memory { size, align, .. } = parameter else {
            return self.editor.resolve(argument);
        };
        let slot = Slot {
            size,
            align,
            scope: self.scope(ScopeId::ROOT),
            local: None,
            arrays: Arrays::None,
        };
        let slot = self.editor.body.slots.push(slot);
        let to = self.editor.floating(Op::Slot(slot, 0), Scalar::I64);
        let (from, size) = (argument, size.get() as u32);
        self.editor.emit_effect(at, Op::Copy { to, from, size });
        to
    }

    fn copy_blocks(&mut self, call: &Call) -> BlockId {
        let callee = self.callee;
        for _ in 1..callee.blocks.len() {
            self.editor.body.add_block();
        }
        let mut returns = SmallVec::<[(BlockId, Values); 2]>::new();
        let (entry, first_block) = (self.entry, self.first_block);
        let target = |block: BlockId| match block.0.checked_sub(1) {
            Some(index) => BlockId(first_block + index),
            None => entry,
        };
        for id in callee.blocks.keys() {
            let original = Original::Foreign(callee, id);
            let mut copy = self.cloner.copy_block(self.editor.body, original, target);
            if id != BlockId::ENTRY {
                let start = &mut self.editor.body.blocks[target(id)];
                (start.parameters, start.is_cold) = (mem::take(&mut copy.parameters), copy.is_cold);
            }
            let last = self.place_insts(target(id), &copy);
            self.editor.body.blocks[last].exit_site = self.site(copy.exit_site);
            match copy.exit {
                Exit::Return(values) => returns.push((last, values)),
                _ => self.place_exit(last, copy),
            }
        }
        let body = &mut *self.editor.body;
        let (next, results) = match &mut returns[..] {
            [(last, results)] if !body.blocks[*last].is_cold => (*last, mem::take(results)),
            _ => {
                let to = body.add_block();
                for (last, arguments) in returns {
                    body.set_exit(last, Exit::Jump, [Edge { to, arguments }]);
                }
                let add = |&result| body.add_parameter(to, body.ty(result));
                (to, call.results.iter().map(add).collect())
            }
        };
        for (&old, new) in call.results.iter().zip(results) {
            self.editor.replace(old, new);
        }
        next
    }

    /// Appends the instructions of a copied block to `current`. Gives the block that they end in,
    /// since a call that gains an unwind edge ends one.
    fn place_insts(&mut self, mut current: BlockId, block: &Block) -> BlockId {
        let invoked = block.insts.last().filter(|_| self.keeps_pad(block));
        for &copy in &block.insts {
            self.editor.body.blocks[current].insts.push(copy);
            let Op::Call(call) = self.editor.op(copy) else {
                continue;
            };
            let site = self.editor.body.values[copy].site;
            let body = &mut *self.editor.body;
            body.calls[call].is_tail &= self.is_tail;
            match &self.unwinding {
                _ if body.calls[call].throws != Throws::Propagates || invoked == Some(&copy) => {}
                Unwinding::Plain(throws) => body.calls[call].throws = *throws,
                Unwinding::Pad(catches, pad) => {
                    let (next, exit) = (body.add_block(), Exit::Invoke(Box::new(catches.clone())));
                    body.set_exit(current, exit, [next.into(), pad.clone()]);
                    body.blocks[current].exit_site = site;
                    current = next;
                }
            }
        }
        current
    }

    /// Whether a block of the callee has an unwind edge that its copy needs too.
    fn keeps_pad(&self, block: &Block) -> bool {
        let cannot_leave = matches!(self.unwinding, Unwinding::Plain(Throws::Never));
        matches!(&block.exit, Exit::Invoke(catches) if !(cannot_leave && catches.clauses.is_empty()))
    }

    /// Gives `current` the exit of a copied block, but sends its exceptions where the call's went.
    fn place_exit(&mut self, current: BlockId, block: Block) {
        let keeps_pad = self.keeps_pad(&block);
        let Block {
            mut exit,
            mut edges,
            ..
        } = block;
        match (&mut exit, &self.unwinding) {
            (Exit::Invoke(_), _) if !keeps_pad => {
                exit = Exit::Jump;
                edges.truncate(1);
            }
            (Exit::Invoke(inner), Unwinding::Pad(outer, _)) => {
                nest(inner, &outer.clauses, outer.has_cleanup);
            }
            (Exit::Invoke(inner), Unwinding::Plain(Throws::Terminates)) => {
                nest(inner, &[Clause::Any], false);
            }
            (Exit::Resume(exception, selector), Unwinding::Pad(_, pad)) => {
                let pass = |&argument| match self.editor.op(argument) {
                    Op::Exception => *exception,
                    Op::Selector => *selector,
                    _ => argument,
                };
                let arguments = pad.arguments.iter().map(pass).collect();
                edges.push(Edge { arguments, ..*pad });
                exit = Exit::Jump;
            }
            (Exit::Resume(exception, _), Unwinding::Plain(Throws::Terminates)) => {
                exit = Exit::Terminate(*exception);
            }
            (Exit::Resume(..), Unwinding::Plain(Throws::Never)) => exit = Exit::Unreachable,
            _ => {}
        }
        self.editor.body.set_exit(current, exit, edges);
    }
}

/// Makes an inner landing pad also receive the exceptions that the pad around it receives.
fn nest(inner: &mut Catches, outer: &[Clause], has_cleanup: bool) {
    if inner.clauses.last() != Some(&Clause::Any) {
        let own = inner.clauses.len();
        for &clause in outer {
            if !inner.clauses[..own].contains(&clause) {
                inner.clauses.push(clause);
            }
        }
        inner.has_cleanup |= has_cleanup;
    }
}
