//! Instruction combining: replaces a few instructions by fewer or cheaper ones.
//!
//! ```text
//! Before                            After
//! v2 = SRem v0, 16                  v2 = And v0, 15
//! v3 = Eq v2, 0                     v3 = Eq v2, 0
//! ```
//!
//! Unlike the rules of `transform::fold`, these may add instructions, and may ask whether an operand has
//! other uses. Each rule gives the value that takes the instruction's place. The answer about uses may
//! be out of date, so only the gain of a rule depends on it, and never its meaning.

mod arithmetic;
mod comparisons;
mod conditions;
mod floats;
mod library;
mod orderings;
mod wide;

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, BlockId, Compare, Convert, Exit, Inst, Op, Scalar, Unary, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Analyses;
use crate::analysis::use_counts::UseCounts;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::{is_word, mask};

/// The most new instructions that are themselves combined, for each one that was there before.
const FUEL: u32 = 48;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let (block, site) = (BlockId::ENTRY, editor.body.blocks[BlockId::ENTRY].exit_site);
    let mut combiner = Combiner {
        uses: UseCounts::of(editor.body, cfg),
        editor,
        cfg,
        at: Cursor { block, site },
        divisions: FxHashSet::default(),
        fuel: 0,
        is_changed: false,
    };
    cfg.order().iter().for_each(|&block| combiner.block(block));
    combiner.is_changed
}

struct Combiner<'a, 'b> {
    editor: &'a mut Editor<'b>,
    cfg: &'a Cfg,
    uses: UseCounts,
    /// The divisions in the block at hand.
    divisions: FxHashSet<Op>,
    at: Cursor,
    fuel: u32,
    is_changed: bool,
}

impl Combiner<'_, '_> {
    fn block(&mut self, block: BlockId) {
        let invoked = self.editor.invoked(block);
        let count = self.editor.body.blocks[block].insts.len();
        let ops = self.editor.body.blocks[block]
            .insts
            .iter()
            .map(|&it| self.op(it));
        self.divisions = ops
            .filter(|op| matches!(op, Op::Binary(Binary::SDiv | Binary::UDiv, ..)))
            .collect();
        let insts = &mut self.editor.body.blocks[block].insts;
        for value in mem::replace(insts, Vec::with_capacity(count)) {
            let site = self.editor.body.values[value].site;
            (self.at, self.fuel) = (Cursor { block, site }, FUEL);
            self.editor.resolve_inst(value);
            if invoked == Some(value) {
                self.editor.body.blocks[block].insts.push(value);
            } else {
                self.is_changed |= self.place(value) != Some(value);
            }
        }
        self.editor.resolve_exit(block);
        let site = self.editor.body.blocks[block].exit_site;
        (self.at, self.fuel) = (Cursor { block, site }, FUEL);
        if let Exit::Branch(test) = self.editor.body.blocks[block].exit
            && let Some(test) = self.test(test)
        {
            self.editor.body.blocks[block].exit = Exit::Branch(test);
            self.is_changed = true;
        }
    }

    /// Appends an instruction, or what it is combined to. Gives the value that then stands for it, unless
    /// it was a call or an effect, and has gone.
    fn place(&mut self, value: Value) -> Option<Value> {
        let inst = self.editor.body.values[value];
        if let Op::Call(call) = inst.op {
            if self.call(call).is_some() {
                return None;
            }
        } else if !self.editor.fold(value) {
            return inst.ty.map(|_| self.editor.resolve(value));
        } else if let Some(ty) = inst.ty
            && self.fuel > 0
            && let Some(better) = self.rule(value, ty)
        {
            self.uses.transfer(value, better);
            self.editor.replace(value, better);
            return Some(better);
        }
        self.editor.body.blocks[self.at.block].insts.push(value);
        Some(value)
    }

    fn rule(&mut self, value: Value, ty: Scalar) -> Option<Value> {
        match self.op(value) {
            Op::Compare(op, a, b) if is_word(self.ty(a)) => self.comparison(op, a, b),
            Op::Compare(op, a, b) if self.ty(a).is_float() => self.float_comparison(op, a, b),
            Op::Binary(op, a, b) if is_word(ty) => self.arithmetic(value, op, a, b),
            Op::Binary(op, a, b) if ty == Scalar::I128 => self.wide_shift(op, a, b),
            Op::Binary(op, a, b) => self.float_arithmetic(op, a, b),
            Op::Unary(Unary::Neg, a) if is_word(ty) => self.negation(a),
            Op::Select(test, a, b) => self.choice(test, a, b),
            Op::Convert(Convert::Truncate, a) => self.truncation(a, ty),
            Op::Convert(Convert::FloatResize, a) if ty == Scalar::F32 => self.rounding(a),
            Op::Convert(Convert::Bits, a) if ty == Scalar::F64 => self.float_half(a),
            Op::Half(half, a) if self.ty(a) == Scalar::I128 => self.wide_half(half, a),
            Op::Join(low, high) if matches!(ty, Scalar::Vector(_)) => {
                self.float_pair(low, high, ty)
            }
            _ => None,
        }
    }

    fn op(&self, value: Value) -> Op {
        self.editor.op(value)
    }

    fn ty(&self, value: Value) -> Scalar {
        self.editor.ty(value)
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.editor.bits(value)
    }

    fn is_exact(&self, value: Value) -> bool {
        self.editor.body.values[value].promises.is_exact
    }

    fn is_single(&self, value: Value) -> bool {
        self.uses.get(value) <= 1
    }

    /// The operation of a `Binary` whose second operand is a constant, and both operands.
    fn with_constant(&self, value: Value) -> Option<(Binary, Value, u64)> {
        match self.op(value) {
            Op::Binary(op, a, b) => Some((op, a, self.bits(b)?)),
            _ => None,
        }
    }

    fn constant(&mut self, bits: u64, ty: Scalar) -> Value {
        self.editor.constant(bits & mask(ty), ty)
    }

    fn emit(&mut self, op: Op, ty: Scalar) -> Value {
        self.fuel = self.fuel.saturating_sub(1);
        let inst = Inst::new(op, Some(ty), self.at.site);
        let value = self.editor.body.values.push(inst);
        self.place(value).unwrap_or(value)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op, a, b), self.ty(a))
    }

    /// Emits a binary operation whose second operand is a constant.
    fn with(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(bits, self.ty(a));
        self.binary(op, a, b)
    }

    fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op, a), self.ty(a))
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(op, a, b), Scalar::I8)
    }

    fn compare_with(&mut self, op: Compare, a: Value, bits: u64) -> Value {
        let b = self.constant(bits, self.ty(a));
        self.compare(op, a, b)
    }

    fn select(&mut self, test: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select(test, a, b), self.ty(a))
    }

    /// An integer as another type: truncated, or else extended in the given way.
    fn resize(&mut self, extend: Convert, a: Value, ty: Scalar) -> Value {
        match self.ty(a).size().cmp(&ty.size()) {
            std::cmp::Ordering::Less => self.emit(Op::Convert(extend, a), ty),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.emit(Op::Convert(Convert::Truncate, a), ty),
        }
    }
}
