//! Check elimination: removes the checks for undefined behaviour that earlier ones, or branches, imply.
//!
//! ```text
//! Before                            After
//! Check Object report0(v0, 8, 16)   Check Object report0(v0, 8, 16)
//! v1 = Add v0, 8                    v1 = Add v0, 8
//! Check Object report1(v1, 4, 4)
//! ```
//!
//! A program that goes on after a report is thus told of a bad value once, and not at each use. The pass
//! also makes a check fail for certain if it finds the object too small.

use std::mem;

use cxxlift_ir::cfg::Dominators;
use cxxlift_ir::{Binary, BlockId, Compare, Fact, Inputs, Inst, Op, Prover, Scalar, Test, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::conditions::Question;
use crate::analysis::library::Routine;
use crate::editor::{Editor, clear};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Known {
    Fact(Fact),
    /// A branch has shown that the value is not zero. After a check the program may go on regardless.
    Tested(Value),
    Passed(Test, Inputs),
}

#[derive(Default)]
pub(crate) struct CheckElimination {
    /// Each entry is valid only in the blocks that its own block dominates.
    known: FxHashMap<Known, BlockId>,
    /// The sizes of the blocks that the function allocates.
    allocated: FxHashMap<Value, u64>,
}

impl CheckElimination {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let is_check = |inst: &Inst| matches!(inst.op, Op::Check(..));
        if editor.info.program.reports.is_empty() || !editor.body.values.values().any(is_check) {
            return false;
        }
        let (cfg, tree) = analyses.dominators();
        clear(&mut self.known);
        clear(&mut self.allocated);
        let mut is_changed = false;
        for &block in tree.preorder() {
            if let Some(only) = cfg.sole_predecessor(block) {
                let facts = match editor.statement_on_edge(only.from, only.edge) {
                    Some((Question::IsZero(value), false)) => {
                        self.learn(tree, block, Known::Tested(value));
                        [Some(Fact::NotNull(value)), None]
                    }
                    Some((Question::Holds(Compare::SLt, a, b), true)) => {
                        [Fact::NotGreatest(a), Fact::NotLeast(b)].map(Some)
                    }
                    // `a` is at least `b`.
                    Some((Question::Holds(Compare::SLt, a, b), false)) => {
                        let top = 1 << (8 * editor.size(a).min(8) - 1);
                        let is_not = |value, bits| editor.bits(value).is_some_and(|it| it != bits);
                        [
                            is_not(b, top).then_some(Fact::NotLeast(a)),
                            is_not(a, top - 1).then_some(Fact::NotGreatest(b)),
                        ]
                    }
                    _ => [None; 2],
                };
                for fact in facts.into_iter().flatten() {
                    self.learn(tree, block, Known::Fact(fact));
                }
            }
            let mut insts = mem::take(&mut editor.body.blocks[block].insts);
            let count = insts.len();
            insts.retain(|&value| self.is_needed(editor, tree, block, value));
            is_changed |= insts.len() != count;
            editor.body.blocks[block].insts = insts;
        }
        is_changed
    }

    /// Notes something, and tells whether it is news.
    fn learn(&mut self, tree: &Dominators, block: BlockId, known: Known) -> bool {
        let is_new = !self.holds(tree, block, known);
        if is_new {
            self.known.insert(known, block);
        }
        is_new
    }

    fn holds(&self, tree: &Dominators, block: BlockId, known: Known) -> bool {
        (self.known.get(&known)).is_some_and(|&since| tree.dominates(since, block))
    }

    fn is_needed(
        &mut self,
        editor: &mut Editor,
        tree: &Dominators,
        block: BlockId,
        value: Value,
    ) -> bool {
        editor.resolve_inst(value);
        // The check of a dynamic type reads through such a choice.
        if let Op::Select(test, chosen, _) = editor.op(value)
            && test == chosen
            && self.holds(tree, block, Known::Tested(test))
        {
            editor.replace(value, chosen);
            return false;
        }
        let Op::Check(test, report, inputs) = editor.op(value) else {
            if let Some(call) = editor.call(value)
                && let (Some(routine), &[result]) =
                    (editor.info.routine(editor.body, call), &call.results[..])
                && matches!(routine, Routine::Allocate | Routine::New)
            {
                let mut factors = call
                    .arguments
                    .iter()
                    .map(|&it| editor.bits(editor.resolve(it)));
                let size = factors.try_fold(1u64, |size, factor| size.checked_mul(factor?));
                self.allocated.extend(size.map(|size| (result, size)));
                if routine == Routine::New {
                    let facts = (1..=3).map(|zeros| Fact::Aligned(result, zeros));
                    for fact in facts.chain([Fact::NotNull(result)]) {
                        self.learn(tree, block, Known::Fact(fact));
                    }
                    self.learn(tree, block, Known::Tested(result));
                }
            }
            return true;
        };
        let operands = inputs.as_slice();
        let prover = Prover {
            body: editor.body,
            program: editor.info.program,
            holds: &|fact| self.holds(tree, block, Known::Fact(fact)),
        };
        if let (Test::Object | Test::ObjectOrNull, &[address, _, size]) = (test, operands) {
            let room = prover.room(address).map(|room| room.get());
            let room = room.or_else(|| self.room_in_block(editor, address));
            if room.is_some_and(|room| Some(room) < editor.bits(size)) {
                // An allocation may have failed.
                let is_wrong = match test {
                    Test::Object => editor.constant(1, Scalar::I8),
                    _ => address,
                };
                let inputs = [is_wrong, address][..].into();
                editor.body.values[value].op = Op::Check(Test::Fault, report, inputs);
                return true;
            }
        }
        let is_known_type = matches!((test, operands), (Test::DynamicType, &[_, table, _, class]) if is_table_of(editor, table, class));
        if is_known_type || prover.passes(test, operands) {
            return false;
        }
        let mut learn = |fact| _ = self.learn(tree, block, Known::Fact(fact));
        let question = match (test, operands) {
            (Test::Object | Test::ObjectOrNull, &[address, align, _]) => {
                let zeros = editor.bits(align).map_or(0, u64::trailing_zeros);
                (1..=zeros).for_each(|zeros| learn(Fact::Aligned(address, zeros)));
                if test == Test::Object {
                    learn(Fact::NotNull(address));
                }
                operands
            }
            (Test::Offset | Test::UnsignedOffset, &[base, _, index, _]) => {
                if editor.bits(index).is_some() {
                    learn(Fact::NotNull(base));
                }
                operands
            }
            // Mistakes that are certain have nothing in common but that.
            (Test::Fault, &[condition, ..]) if editor.op(condition).floats() => return true,
            (Test::Fault, _) => &operands[..1],
            _ => operands,
        };
        self.learn(tree, block, Known::Passed(test, question.into()))
    }

    fn room_in_block(&self, editor: &Editor, address: Value) -> Option<u64> {
        let (start, offset) = match editor.op(address) {
            Op::Binary(Binary::Add, start, step) => (start, editor.bits(step)?),
            _ => (address, 0),
        };
        Some(self.allocated.get(&start)?.saturating_sub(offset))
    }
}

/// Whether a virtual table is the primary one of a class with this type information, or of one that
/// derives from it alone.
fn is_table_of(editor: &Editor, table: Value, type_info: Value) -> bool {
    /// The size of a `__si_class_type_info`, whose last word leads to its base.
    const SINGLE: u64 = 24;
    let (Op::Symbol(table, point), info) = (editor.op(table), editor.info) else {
        return false;
    };
    let base = |class: &Op| match *class {
        Op::Symbol(class, 0) if info.constant_data(class)?.size.get() == SINGLE => {
            info.load(class, SINGLE as i64 - 8, Scalar::I64)
        }
        _ => None,
    };
    info.load(table, point - 16, Scalar::I64) == Some(Op::Const(0))
        && std::iter::successors(info.load(table, point - 8, Scalar::I64), base)
            .any(|class| class == editor.op(type_info))
}
