//! Replaces calls by copies of their callees.
//!
//! The copy's scopes nest in the scope of the call. What it throws goes where the call's exceptions
//! went: its own pads come first, the clauses of the call are added to theirs, and resuming becomes
//! a jump to the pad of the call. Calls within the copy are not looked at.

use std::mem;

use cxxlift_ir::{
    Block, BlockId, Body, Call, Catches, Clause, Edge, EntityRef, Exit, Inst, Op, Parameter,
    Scalar, Scope, ScopeId, Site, Slot, SlotId, SymbolId, Throws, Value, Values,
};
use smallvec::SmallVec;

use crate::editor::{Cursor, Editor};
use crate::transform::debug_bindings;

/// A call that is to be inlined.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub block: BlockId,
    pub call: Value,
    /// Its body is compact.
    pub callee: SymbolId,
}

/// Where the exceptions of a call go.
enum Unwinding {
    Plain(Throws),
    Pad(Catches, Edge),
}

#[derive(Default)]
pub(crate) struct Inline {
    /// The copy of each of the callee's values.
    values: Vec<Value>,
}

impl Inline {
    /// The choices for one block are adjacent, and in the order of its instructions.
    pub fn run(&mut self, editor: &mut Editor, choices: &[Choice]) {
        for choices in choices.chunk_by(|a, b| a.block == b.block) {
            self.block(editor, choices);
        }
    }

    fn block(&mut self, editor: &mut Editor, choices: &[Choice]) {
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
            current = self.splice(editor, at, &call, choice.callee, unwinding);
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
        symbol: SymbolId,
        unwinding: Unwinding,
    ) -> BlockId {
        let callee = editor
            .info
            .body(symbol)
            .expect("a chosen callee has a body");
        let mut splice = Splice {
            first_scope: editor.body.scopes.len() as u32,
            first_block: editor.body.blocks.len() as u32,
            entry: at.block,
            values: &mut self.values,
            editor,
            callee,
            unwinding,
        };
        splice.copy_scopes(symbol, at.site);
        splice.copy_values(call, at);
        splice.copy_blocks(call)
    }
}

struct Splice<'a, 'b> {
    editor: &'a mut Editor<'b>,
    callee: &'a Body,
    unwinding: Unwinding,
    values: &'a mut Vec<Value>,
    first_scope: u32,
    /// The copy of the callee's second block. That of its first is `entry`.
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

    fn block(&self, block: BlockId) -> BlockId {
        match block.0.checked_sub(1) {
            Some(index) => BlockId(self.first_block + index),
            None => self.entry,
        }
    }

    fn all(&self, values: &[Value]) -> Values {
        values
            .iter()
            .map(|value| self.values[value.index()])
            .collect()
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
        self.values.clear();
        // A compact body's first values are its parameters.
        let signature = &self.editor.info.program.signatures[self.callee.signature];
        for (&parameter, &argument) in signature.parameters.iter().zip(&call.arguments) {
            let value = self.pass(parameter, argument, at);
            self.values.push(value);
        }
        for &inst in self.callee.values.values().skip(signature.parameters.len()) {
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
            self.values.push(copy);
        }
        let (first_slot, first_scope) = (SlotId(first_slot), ScopeId(self.first_scope));
        debug_bindings::inline(
            self.editor.body,
            self.callee,
            self.values,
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
        };
        let slot = self.editor.body.slots.push(slot);
        let to = self.editor.floating(Op::Slot(slot, 0), Scalar::I64);
        let (from, size) = (argument, size.get() as u32);
        self.editor.emit_effect(at, Op::Copy { to, from, size });
        to
    }

    fn copy_blocks(&mut self, call: &Call) -> BlockId {
        let callee = self.callee;
        for block in callee.blocks.values().skip(1) {
            let copy = Block {
                parameters: self.all(&block.parameters),
                insts: Vec::with_capacity(block.insts.len()),
                is_cold: block.is_cold,
                ..Block::default()
            };
            self.editor.body.blocks.push(copy);
        }
        let mut returns = SmallVec::<[(BlockId, Values); 2]>::new();
        for (id, block) in callee.blocks.iter() {
            let last = self.copy_insts(self.block(id), block);
            self.editor.body.blocks[last].exit_site = self.site(block.exit_site);
            match &block.exit {
                Exit::Return(values) => returns.push((last, self.all(values))),
                _ => self.copy_exit(last, block),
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

    /// Gives the block that the copy ends in, since a call that gains an unwind edge ends one.
    fn copy_insts(&mut self, mut current: BlockId, block: &Block) -> BlockId {
        let invoked = block.insts.last().filter(|_| self.keeps_pad(block));
        for original in &block.insts {
            let copy = self.values[original.index()];
            self.editor.body.blocks[current].insts.push(copy);
            let op = &mut self.editor.body.values[copy].op;
            let Op::Call(id) = *op else {
                op.operands_mut(|operand| *operand = self.values[operand.index()]);
                continue;
            };
            let call = &self.callee.calls[id];
            let mut call = Call {
                callee: self.values[call.callee.index()],
                arguments: self.all(&call.arguments),
                results: self.all(&call.results),
                ..*call
            };
            let site = self.editor.body.values[copy].site;
            let body = &mut *self.editor.body;
            match &self.unwinding {
                _ if call.throws != Throws::Propagates || invoked == Some(original) => {}
                Unwinding::Plain(throws) => call.throws = *throws,
                Unwinding::Pad(catches, pad) => {
                    let (next, exit) = (body.add_block(), Exit::Invoke(Box::new(catches.clone())));
                    body.set_exit(current, exit, [next.into(), pad.clone()]);
                    body.blocks[current].exit_site = site;
                    current = next;
                }
            }
            body.values[copy].op = Op::Call(body.calls.push(call));
        }
        current
    }

    /// Whether a block of the callee has an unwind edge that its copy needs too.
    fn keeps_pad(&self, block: &Block) -> bool {
        let cannot_leave = matches!(self.unwinding, Unwinding::Plain(Throws::Never));
        matches!(&block.exit, Exit::Invoke(catches) if !(cannot_leave && catches.clauses.is_empty()))
    }

    fn copy_exit(&mut self, current: BlockId, block: &Block) {
        let mut exit = block.exit.clone();
        exit.operands_mut(|operand| *operand = self.values[operand.index()]);
        let copy_edge = |edge: &Edge| Edge {
            to: self.block(edge.to),
            arguments: self.all(&edge.arguments),
        };
        let mut edges: SmallVec<[Edge; 2]> = block.edges.iter().map(copy_edge).collect();
        match (&mut exit, &self.unwinding) {
            (Exit::Invoke(_), _) if !self.keeps_pad(block) => {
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

/// Makes a pad also take what the pad around it does.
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
