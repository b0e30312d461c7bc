//! The [`Editor`], through which the passes read and change the body of a function.
//!
//! There are no use lists. A pass that replaces a value only notes the fact, and `simplify` or
//! `compact` later rewrites the uses. Floating values (constants and the other values that are in no
//! block) are interned, so that equal ones have one id.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Body, Call, Edge, EntityRef, Exit, Inst, Op, Purity, Scalar, Site,
    SymbolId, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::program_info::ProgramInfo;
use crate::transform::fold::evaluate::mask;

/// The buffers of an [`Editor`].
#[derive(Default)]
pub(crate) struct Tables {
    replacements: Vec<Option<Value>>,
    floating: FxHashMap<(Op, Scalar), Value>,
}

/// A hash table that grew beyond this is dropped, since clearing takes as long as its capacity.
const KEPT_CAPACITY: usize = 2048;

pub(crate) fn clear<Key, Item>(map: &mut FxHashMap<Key, Item>) {
    match map.capacity() > KEPT_CAPACITY {
        true => *map = FxHashMap::default(),
        false => map.clear(),
    }
}

pub(crate) struct Editor<'a> {
    pub body: &'a mut Body,
    pub function: SymbolId,
    pub info: &'a ProgramInfo<'a>,
    tables: &'a mut Tables,
}

impl<'a> Editor<'a> {
    pub fn new(
        body: &'a mut Body,
        function: SymbolId,
        info: &'a ProgramInfo<'a>,
        tables: &'a mut Tables,
    ) -> Self {
        clear(&mut tables.floating);
        tables.replacements.clear();
        for (value, inst) in body.values.iter() {
            let ty = inst.ty.filter(|_| inst.op.floats());
            let first = ty.map(|ty| *tables.floating.entry((inst.op, ty)).or_insert(value));
            tables
                .replacements
                .push(first.filter(|&first| first != value));
        }
        Self {
            body,
            function,
            info,
            tables,
        }
    }

    pub fn op(&self, value: Value) -> Op {
        self.body.op(value)
    }

    pub fn ty(&self, value: Value) -> Scalar {
        self.body.ty(value)
    }

    /// The one floating value with this operation and type, which is added if it is new.
    pub fn floating(&mut self, op: Op, ty: Scalar) -> Value {
        let entry = self.tables.floating.entry((op, ty));
        *entry.or_insert_with(|| self.body.add_value(op, ty))
    }

    pub fn constant(&mut self, bits: u64, ty: Scalar) -> Value {
        self.floating(Op::Const(bits), ty)
    }

    /// The bits of a value that is constant, or may be taken to be.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            Op::Undefined => Some(0),
            _ => None,
        }
    }

    /// Notes that every use of `old` is to become a use of `new`, which must dominate them all.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        let replacements = &mut self.tables.replacements;
        if replacements.len() <= old.index() {
            replacements.resize(self.body.values.len(), None);
        }
        replacements[old.index()] = Some(new).filter(|&new| new != old);
    }

    /// Makes the tables fit a body that has been compacted. Floating values are interned afresh.
    pub fn forget_replacements(&mut self) {
        clear(&mut self.tables.floating);
        self.tables.replacements.clear();
    }

    /// The value that now stands for this one.
    pub fn resolve(&self, value: Value) -> Value {
        self.tables.resolve(value)
    }

    pub fn is_replaced(&self, value: Value) -> bool {
        self.resolve(value) != value
    }

    /// Brings an instruction's operands up to date.
    pub fn resolve_inst(&mut self, value: Value) {
        let tables = &*self.tables;
        operands_mut(self.body, value, |operand| {
            *operand = tables.resolve(*operand)
        });
    }

    /// Brings the operands of a block's exit and edges up to date.
    pub fn resolve_exit(&mut self, block: BlockId) {
        let tables = &*self.tables;
        exit_operands_mut(self.body, block, |operand| {
            *operand = tables.resolve(*operand)
        });
    }

    /// Brings every operand in the reachable blocks up to date.
    pub fn resolve_all(&mut self, cfg: &Cfg) {
        for &id in cfg.order() {
            for index in 0..self.body.blocks[id].insts.len() {
                self.resolve_inst(self.body.blocks[id].insts[index]);
            }
            self.resolve_exit(id);
        }
    }

    /// Appends an instruction that gives a value.
    pub fn emit(&mut self, at: Cursor, op: Op, ty: Scalar) -> Value {
        let (ty, site) = (Some(ty), at.site);
        self.body.append(at.block, Inst::new(op, ty, site))
    }

    /// Appends an operation on an integer and a constant, unless that would change nothing.
    pub fn emit_with(&mut self, at: Cursor, op: Binary, value: Value, number: i64) -> Value {
        if let (Binary::Add, 0) | (Binary::Mul | Binary::UDiv, 1) = (op, number) {
            return value;
        }
        let ty = self.ty(value);
        let number = self.constant(number as u64 & mask(ty), ty);
        self.emit(at, Op::Binary(op, value, number), ty)
    }

    /// Appends an instruction that gives no value.
    pub fn emit_effect(&mut self, at: Cursor, op: Op) {
        let (ty, site) = (None, at.site);
        self.body.append(at.block, Inst::new(op, ty, site));
    }

    pub fn emit_load(&mut self, at: Cursor, address: Value, offset: i32, ty: Scalar) -> Value {
        let access = Access::Plain;
        let load = Op::Load {
            address,
            offset,
            access,
        };
        self.emit(at, load, ty)
    }

    pub fn emit_store(&mut self, at: Cursor, address: Value, offset: i32, value: Value) {
        let access = Access::Plain;
        let store = Op::Store {
            address,
            offset,
            value,
            access,
        };
        self.emit_effect(at, store);
    }

    /// The call that an instruction makes.
    pub fn call(&self, value: Value) -> Option<&Call> {
        match self.op(value) {
            Op::Call(call) => Some(&self.body.calls[call]),
            _ => None,
        }
    }

    /// The call that a block ends in, if it has an unwind edge.
    pub fn invoked(&self, block: BlockId) -> Option<Value> {
        let block = &self.body.blocks[block];
        let last = block.insts.last().copied();
        last.filter(|_| matches!(block.exit, Exit::Invoke(_)))
    }

    /// Drops the promises of exactness that a value rests on, so that a branch can test it where the
    /// program did not. An operand that was computed early may have overflowed, and a branch on that
    /// would teach later passes what is false.
    pub fn make_definite(&mut self, value: Value) {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if is_pure(self.op(value)) && seen.insert(value) {
                self.body.values[value].promises.is_exact = false;
                self.body
                    .operands(value, |it| pending.push(self.resolve(it)));
            }
        }
    }

    /// Replaces a block's exit by a jump along one of its edges, and drops the others.
    pub fn keep_edge(&mut self, block: BlockId, index: usize) {
        let block = &mut self.body.blocks[block];
        block.edges.swap(0, index);
        block.edges.truncate(1);
        block.exit = Exit::Jump;
    }

    pub fn jump(&mut self, block: BlockId, edge: Edge) {
        self.body.set_exit(block, Exit::Jump, [edge]);
    }
}

impl Tables {
    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.replacements.get(value.index()) {
            value = next;
        }
        value
    }
}

/// The end of a block, and the site to give to what is appended there.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub block: BlockId,
    pub site: Site,
}

/// Visits an instruction's operands, those of a call included.
pub(crate) fn operands_mut(body: &mut Body, value: Value, mut visit: impl FnMut(&mut Value)) {
    match &mut body.values[value].op {
        Op::Call(call) => {
            let call = &mut body.calls[*call];
            visit(&mut call.callee);
            call.arguments.iter_mut().for_each(visit);
        }
        op => op.operands_mut(visit),
    }
}

/// Visits the operands of a block's exit, and the arguments of its edges.
pub(crate) fn exit_operands_mut(
    body: &mut Body,
    block: BlockId,
    mut visit: impl FnMut(&mut Value),
) {
    let block = &mut body.blocks[block];
    block.exit.operands_mut(&mut visit);
    for edge in &mut block.edges {
        edge.arguments.iter_mut().for_each(&mut visit);
    }
}

/// Whether an instruction's value depends on its operands alone, and it has no effect.
pub(crate) fn is_pure(op: Op) -> bool {
    matches!(
        op,
        Op::Unary(..)
            | Op::Binary(..)
            | Op::Compare(..)
            | Op::Overflows(..)
            | Op::Convert(..)
            | Op::Select(..)
            | Op::Join(..)
            | Op::Half(..)
            | Op::Splat(_)
            | Op::Packed(..)
            | Op::Snippet(_, _, Purity::Pure)
            | Op::ExtractLane(..)
            | Op::InsertLane(..)
            | Op::ThreadLocal(_)
            | Op::ThreadPointer
            | Op::Load {
                access: Access::Invariant,
                ..
            }
    )
}

/// Removes the parameters that `is_kept` rejects, with their arguments, from the marked blocks.
pub(crate) fn retain_parameters(
    editor: &mut Editor,
    cfg: &Cfg,
    is_marked: &[bool],
    is_kept: impl Fn(&Editor, Value) -> bool,
) {
    for &from in cfg.order() {
        for index in 0..editor.body.blocks[from].edges.len() {
            let edge = &mut editor.body.blocks[from].edges[index];
            if is_marked[edge.to.index()] {
                let (to, mut arguments) = (edge.to, std::mem::take(&mut edge.arguments));
                let mut parameters = editor.body.blocks[to].parameters.iter();
                arguments.retain(|_| parameters.next().is_some_and(|&p| is_kept(editor, p)));
                editor.body.blocks[from].edges[index].arguments = arguments;
            }
        }
    }
    for &block in cfg.order().iter().filter(|block| is_marked[block.index()]) {
        let mut parameters = std::mem::take(&mut editor.body.blocks[block].parameters);
        parameters.retain(|parameter| is_kept(editor, *parameter));
        editor.body.blocks[block].parameters = parameters;
    }
}
