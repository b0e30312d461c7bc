//! Global value numbering: reuses what is known already, in one walk down the dominator tree.
//!
//! ```text
//! Before                            After
//! v2 = Mul v1, v1                   v2 = Mul v1, v1
//! Store [v0], v2                    Store [v0], v2
//! v3 = Mul v1, v1
//! v4 = Load [v0]
//! Return v3, v4                     Return v2, v2
//! ```
//!
//! A pure instruction is replaced by an equal one that dominates it, a test by the outcome of an
//! earlier one, and a load by what was stored or loaded at its address. Replacing loads also resolves
//! virtual calls: the load of a vtable pointer becomes a constant, and so does the load through it.

use std::mem;
use std::ops::Range;

use cxxlift_ir::cfg::Dominators;
use cxxlift_ir::{Access, BlockId, Convert, EntityRef, Exit, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::analysis::alias::{Effect, LoopWrites, Place};
use crate::analysis::conditions::{Question, consequences};
use crate::analysis::loops::closes_cycle;
use crate::analysis::{Analyses, Shape};
use crate::editor::{Editor, clear, is_pure};
use crate::reset;
use crate::transform::fold::evaluate::{is_word, mask};

/// The most facts about memory that are kept at one time. The oldest go first.
const FACTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(Value),
    /// Every byte of the place has this value.
    Bytes(u8),
}

/// What a place in memory is known to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    place: Place,
    content: Content,
}

#[derive(Default)]
pub(crate) struct Gvn {
    /// The pure instructions met so far. An entry here or in `answers` is valid only in the blocks that
    /// its own block dominates.
    computed: FxHashMap<(Op, Scalar), (BlockId, Value)>,
    answers: FxHashMap<Question, (BlockId, bool)>,
    facts: Vec<Fact>,
    /// What holds at the end of each block, as a range of `saved`.
    at_end: Vec<Range<usize>>,
    saved: Vec<Fact>,
    loop_writes: LoopWrites,
    /// The branches whose outcome is known. They become jumps after the walk, which needs the edges as
    /// they were.
    decided: Vec<(BlockId, usize)>,
    is_changed: bool,
}

impl Gvn {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let shape = analyses.shape(editor.body);
        clear(&mut self.computed);
        clear(&mut self.answers);
        self.saved.clear();
        reset(&mut self.at_end, editor.body.blocks.len(), 0..0);
        if let Some(loops) = shape.loops {
            self.loop_writes.compute(editor, shape.cfg, loops);
        }
        self.is_changed = false;
        for &block in shape.dominators.preorder() {
            self.enter(editor, shape, block);
            let mut insts = mem::take(&mut editor.body.blocks[block].insts);
            let count = insts.len();
            insts.retain(|&value| self.inst(editor, shape.dominators, block, value));
            self.is_changed |= insts.len() != count;
            editor.body.blocks[block].insts = insts;
            editor.resolve_exit(block);
            if let Exit::Branch(test) = editor.body.blocks[block].exit
                && let Some(holds) = self.answer(editor, shape.dominators, block, test)
            {
                self.decided.push((block, usize::from(!holds)));
            }
            let start = self.saved.len();
            self.saved.extend_from_slice(&self.facts);
            self.at_end[block.index()] = start..self.saved.len();
        }
        self.is_changed |= !self.decided.is_empty();
        for (block, edge) in self.decided.drain(..) {
            editor.keep_edge(block, edge);
        }
        self.is_changed
    }

    /// Works out what is known at the start of a block, from the edges that lead to it.
    fn enter(&mut self, editor: &Editor, shape: Shape, block: BlockId) {
        let predecessors = shape.cfg.predecessors(block);
        if let [only] = predecessors
            && let Some(statement) = editor.statement_on_edge(only.from, only.edge)
        {
            for (question, answer) in consequences(statement) {
                let known = self.answers.entry(question).or_insert((block, answer));
                if !shape.dominators.dominates(known.0, block) {
                    *known = (block, answer);
                }
            }
        }
        let mut ends = shape
            .cfg
            .entries(block)
            .iter()
            .map(|edge| &self.saved[self.at_end[edge.from.index()].clone()]);
        self.facts.clear();
        self.facts
            .extend_from_slice(ends.next().unwrap_or_default());
        ends.for_each(|end| self.facts.retain(|fact| end.contains(fact)));
        if closes_cycle(shape.cfg, block) {
            let is_loop = shape.loops.is_some_and(|loops| loops.is_header(block));
            let lasts = |fact: &Fact| !self.loop_writes.may_change(editor, block, fact.place);
            self.facts.retain(|fact| is_loop && lasts(fact));
        }
    }

    /// Whether `test` is other than zero in this block, if an earlier branch has decided that.
    fn answer(
        &self,
        editor: &Editor,
        tree: &Dominators,
        block: BlockId,
        test: Value,
    ) -> Option<bool> {
        let (question, expected) = editor.statement(test);
        let &(from, answer) = self.answers.get(&question)?;
        tree.dominates(from, block).then_some(answer == expected)
    }

    /// Folds an instruction or replaces it by a known value. Tells whether it is still needed.
    fn inst(
        &mut self,
        editor: &mut Editor,
        tree: &Dominators,
        block: BlockId,
        value: Value,
    ) -> bool {
        editor.resolve_inst(value);
        if !editor.fold(value) {
            return false;
        }
        let inst = editor.body.values[value];
        let equal = match (inst.op, inst.ty) {
            (
                Op::Load {
                    address,
                    offset,
                    access: Access::Plain,
                },
                _,
            ) => {
                let place = editor.place(address, offset, editor.size(value));
                self.load(editor, value, place)
            }
            (op, Some(ty)) if is_pure(op) => {
                let is_condition = matches!(op, Op::Compare(..)) && ty == Scalar::I8;
                let answer = is_condition.then(|| self.answer(editor, tree, block, value));
                if let Some(Some(holds)) = answer {
                    editor.constant(holds.into(), ty)
                } else {
                    let earlier = self.computed.entry((op, ty)).or_insert((block, value));
                    if !tree.dominates(earlier.0, block) {
                        *earlier = (block, value);
                    }
                    let promises = &mut editor.body.values[earlier.1].promises;
                    *promises = promises.common(inst.promises);
                    earlier.1
                }
            }
            _ => {
                self.apply(editor, value);
                value
            }
        };
        editor.replace(value, equal);
        equal == value
    }

    /// The value that a load gives. The load itself may become a conversion.
    fn load(&mut self, editor: &mut Editor, load: Value, place: Place) -> Value {
        let ty = editor.ty(load);
        for fact in self
            .facts
            .iter()
            .rev()
            .filter(|fact| fact.place.contains(place))
        {
            let skipped = 8 * (place.offset - fact.place.offset);
            let known = match fact.content {
                Content::Value(known) if editor.ty(known) == ty => return known,
                // The last six bytes of an `F80` need not be stored or loaded.
                Content::Value(known) if editor.ty(known) == Scalar::F80 => continue,
                Content::Value(known) => known,
                Content::Bytes(_) if place.size > 8 => continue,
                Content::Bytes(byte) => {
                    return editor.constant(u64::from_le_bytes([byte; 8]) & mask(ty), ty);
                }
            };
            let conversion = match editor.bits(known) {
                Some(bits) if fact.place.size <= 8 => {
                    return editor.constant(bits >> skipped & mask(ty), ty);
                }
                _ if fact.place.size == place.size => Convert::Bits,
                _ if skipped == 0 && is_word(ty) && is_word(editor.ty(known)) => Convert::Truncate,
                _ => continue,
            };
            editor.body.values[load].op = Op::Convert(conversion, known);
            self.is_changed = true;
            return load;
        }
        self.learn(place, Content::Value(load));
        load
    }

    fn learn(&mut self, place: Place, content: Content) {
        if self.facts.len() == FACTS {
            self.facts.remove(0);
        }
        self.facts.push(Fact { place, content });
    }

    /// Updates the facts for an instruction's effect.
    fn apply(&mut self, editor: &Editor, value: Value) {
        let written = match editor.effect(value) {
            Effect::None => return,
            Effect::Writes(place) => place,
            Effect::Anything => return self.facts.clear(),
        };
        let mut learnt = smallvec::SmallVec::<[Fact; 8]>::new();
        let mut note = |place, content| learnt.push(Fact { place, content });
        match editor.op(value) {
            Op::Store { value, .. } => note(written, Content::Value(value)),
            Op::Fill { byte, .. } => note(written, Content::Bytes(byte)),
            Op::Copy { from, size, .. } => {
                let source = editor.place(from, 0, size);
                for fact in self.facts.iter().filter(|fact| source.contains(fact.place)) {
                    let offset = written.offset + (fact.place.offset - source.offset);
                    let size = fact.place.size;
                    note(
                        Place {
                            offset,
                            size,
                            ..written
                        },
                        fact.content,
                    );
                }
            }
            _ => {}
        }
        self.facts
            .retain(|fact| !editor.may_overlap(fact.place, written));
        for fact in learnt {
            self.learn(fact.place, fact.content);
        }
    }
}
