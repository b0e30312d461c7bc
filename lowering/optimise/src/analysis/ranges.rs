//! Finds the [`Bounds`] of every word at every point of a function, from the instructions that compute
//! it and the branches that lead there.
//!
//! A walk down the dominator tree narrows the bounds on entering a block, and widens them again on
//! leaving it. A function with a cycle is walked twice: the first walk assumes nothing of what the back
//! edges pass, and the second uses what the first has found.

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Binary, BlockId, Compare, Convert, EntityRef, Exit, Op, Scalar, Value};

use crate::analysis::bounds::{Bounds, opposite};
use crate::analysis::loops::has_cycle;
use crate::editor::Editor;
use crate::reset;
use crate::transform::fold::evaluate::is_word;

/// How far a fact about a value is passed on to its operands.
const DEPTH: u32 = 3;
/// A switch with more cases than this says nothing of its operand.
const CASES: usize = 32;

#[derive(Default)]
pub(crate) struct Ranges {
    known: Vec<Option<Bounds>>,
    /// For each parameter, what the forward edges pass.
    entering: Vec<Option<Bounds>>,
    /// For each parameter, what the back edges pass in this walk, and what they passed in the last.
    returning: Vec<Option<Bounds>>,
    returned: Vec<Option<Bounds>>,
    /// The values that some branch has told of.
    narrowed: Vec<bool>,
    undo: Vec<(Value, Option<Bounds>)>,
    ancestors: Vec<(BlockId, usize)>,
}

impl Ranges {
    /// Calls `visit` for each block in turn. The bounds are those that hold within that block. The
    /// visitor may change an instruction to another that gives the same value.
    pub fn walk(
        &mut self,
        editor: &mut Editor,
        (cfg, tree): (&Cfg, &Dominators),
        mut visit: impl FnMut(&mut Editor, &Self, BlockId),
    ) {
        let count = editor.body.values.len();
        reset(&mut self.returning, count, None);
        reset(&mut self.narrowed, count, false);
        for is_last in [false, true] {
            if !is_last && !has_cycle(cfg) {
                continue;
            }
            std::mem::swap(&mut self.returned, &mut self.returning);
            for table in [&mut self.known, &mut self.entering, &mut self.returning] {
                reset(table, count, None);
            }
            self.undo.clear();
            self.ancestors.clear();
            for &block in tree.preorder() {
                while let Some((_, mark)) = self.ancestors.pop_if(|a| !tree.dominates(a.0, block)) {
                    self.restore(mark);
                }
                self.ancestors.push((block, self.undo.len()));
                self.enter(editor, cfg, block);
                self.leave(editor, cfg, block);
                if is_last {
                    visit(editor, self, block);
                }
            }
        }
    }

    /// The bounds of a word in the block that is being visited.
    pub fn get(&self, editor: &Editor, value: Value) -> Bounds {
        let recorded = self.recorded(editor, value);
        match editor.op(value) {
            // More may have been learnt of the operand since this was computed.
            Op::Convert(_, a) | Op::Binary(Binary::Add, a, _) if self.is_narrowed(a) => {
                recorded.and(Bounds::of(editor, value, |it| self.recorded(editor, it)))
            }
            _ => recorded,
        }
    }

    fn is_narrowed(&self, value: Value) -> bool {
        self.narrowed.get(value.index()) == Some(&true)
    }

    fn recorded(&self, editor: &Editor, value: Value) -> Bounds {
        match (editor.op(value), self.known.get(value.index())) {
            (Op::Const(bits), _) => Bounds::exactly(bits, editor.ty(value)),
            (_, Some(&Some(bounds))) => bounds,
            _ => Bounds::any(editor.ty(value)),
        }
    }

    fn restore(&mut self, mark: usize) {
        for (value, bounds) in self.undo.drain(mark..).rev() {
            self.known[value.index()] = bounds;
        }
    }

    fn enter(&mut self, editor: &Editor, cfg: &Cfg, id: BlockId) {
        if let Some(only) = cfg.sole_predecessor(id) {
            self.take_edge(editor, only.from, only.edge);
        }
        let block = &editor.body.blocks[id];
        for (position, &parameter) in block.parameters.iter().enumerate() {
            self.known[parameter.index()] = self.parameter(editor, cfg, id, position);
        }
        for &value in &block.insts {
            if editor.body.values[value].ty.is_some_and(is_word) {
                let bounds = Bounds::of(editor, value, |operand| self.get(editor, operand));
                self.known[value.index()] = Some(bounds);
            }
        }
    }

    fn parameter(&self, editor: &Editor, cfg: &Cfg, id: BlockId, at: usize) -> Option<Bounds> {
        let parameter = editor.body.blocks[id].parameters[at];
        let first = self.entering[parameter.index()]?;
        if cfg.latches(id).is_empty() {
            return Some(first);
        }
        let any = Bounds::any(editor.ty(parameter));
        let bounds = first.or(self.returned[parameter.index()].unwrap_or(any));
        // A counter that cannot overflow stays on one side of its first value.
        let mut steps = cfg.latches(id).iter().map(|back| {
            let next = editor.body.blocks[back.from].edges[back.edge as usize].arguments[at];
            let is_exact = editor.body.values[next].promises.is_exact;
            match editor.op(next) {
                Op::Binary(Binary::Add, base, step) if base == parameter && is_exact => {
                    Some(Bounds::exactly(editor.bits(step)?, editor.ty(step)).is_natural())
                }
                _ => None,
            }
        });
        let rises = steps.next().flatten();
        Some(match rises.filter(|_| steps.all(|step| step == rises)) {
            Some(true) => bounds.within((first.signed().0, any.signed().1)),
            Some(false) => bounds.within((any.signed().0, first.signed().1)),
            None => bounds,
        })
    }

    /// Notes what a block's edges pass.
    fn leave(&mut self, editor: &Editor, cfg: &Cfg, id: BlockId) {
        for (index, edge) in (0..).zip(&editor.body.blocks[id].edges) {
            if edge.arguments.is_empty() {
                continue;
            }
            let mark = self.undo.len();
            self.take_edge(editor, id, index);
            let parameters = editor.body.blocks[edge.to].parameters.iter();
            for (parameter, &argument) in parameters.zip(&edge.arguments) {
                if is_word(editor.ty(argument)) {
                    let bounds = self.get(editor, argument);
                    let passed = match cfg.leads_back(id, edge.to) {
                        true => &mut self.returning[parameter.index()],
                        false => &mut self.entering[parameter.index()],
                    };
                    *passed = Some(passed.map_or(bounds, |others| others.or(bounds)));
                }
            }
            self.restore(mark);
        }
    }

    fn take_edge(&mut self, editor: &Editor, from: BlockId, edge: u32) {
        match &editor.body.blocks[from].exit {
            &Exit::Branch(test) => self.assume(editor, test, edge == 0, DEPTH),
            Exit::Switch(test, cases) if edge != 0 && cases.len() <= CASES => {
                let mut own = cases.iter().filter(|case| case.edge == edge);
                if let Some(first) = own.next() {
                    let high = own.next_back().unwrap_or(first).high;
                    let bounds = Bounds::between((first.low.into(), high.into()), editor.ty(*test));
                    self.narrow(editor, *test, bounds, DEPTH);
                }
            }
            _ => {}
        }
    }

    /// Takes it that an integer is other than zero, or that it is zero.
    fn assume(&mut self, editor: &Editor, test: Value, holds: bool, depth: u32) {
        let ty = editor.ty(test);
        if !is_word(ty) {
            return;
        }
        match editor.op(test) {
            Op::Compare(op, a, b) if is_word(editor.ty(a)) => {
                let (op, a, b) = if holds {
                    (op, a, b)
                } else {
                    (opposite(op), b, a)
                };
                let (x, y) = Bounds::given(op, self.get(editor, a), self.get(editor, b));
                self.narrow(editor, a, x, DEPTH);
                self.narrow(editor, b, y, DEPTH);
                if ty == Scalar::I8 {
                    return self.narrow(editor, test, Bounds::exactly(holds.into(), ty), 0);
                }
            }
            Op::Binary(op @ (Binary::And | Binary::Or), a, b)
                if depth > 0 && holds == (op == Binary::And) =>
            {
                self.assume(editor, a, holds, depth - 1);
                self.assume(editor, b, holds, depth - 1);
            }
            _ => {}
        }
        let op = if holds { Compare::Ne } else { Compare::Eq };
        let (bounds, _) = Bounds::given(op, self.get(editor, test), Bounds::exactly(0, ty));
        self.narrow(editor, test, bounds, DEPTH);
    }

    fn narrow(&mut self, editor: &Editor, value: Value, bounds: Bounds, depth: u32) {
        if editor.op(value).floats() || value.index() >= self.known.len() {
            return;
        }
        let bounds = self.recorded(editor, value).and(bounds);
        let before = self.known[value.index()].replace(bounds);
        self.undo.push((value, before));
        self.narrowed[value.index()] = true;
        let (operand, interval) = match editor.op(value) {
            _ if depth == 0 => return,
            Op::Convert(Convert::ZeroExtend, a) => (a, bounds.unsigned()),
            Op::Convert(Convert::SignExtend, a) => (a, bounds.signed()),
            Op::Binary(Binary::Add, a, step) if let Op::Const(step) = editor.op(step) => {
                let ((low, high), step) = (bounds.unsigned(), i128::from(step));
                (a, (low - step, high - step))
            }
            _ => return,
        };
        let ty = editor.ty(operand);
        self.narrow(editor, operand, Bounds::between(interval, ty), depth - 1);
    }
}
