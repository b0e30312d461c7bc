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
//! virtual calls: the load of a vtable pointer becomes a constant, and so does the load through it. A
//! call that only computes is replaced by an equal one, unless what it reads has changed since.
//!
//! From `-O2` on, a load whose value is known on each edge to a join becomes a parameter there. If one
//! edge lacks the value, the load moves to that edge.

use std::mem;
use std::ops::Range;
use std::rc::Rc;

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{
    Access, BlockId, Call, Convert, EntityRef, Exit, Kinds, Op, Scalar, Tag, Throws, Value, Values,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::alias::{Base, Footprint, LoopWrites, Place};
use crate::analysis::conditions::{Question, consequences};
use crate::analysis::facts::{self, Content, Fact, Join};
use crate::analysis::library::Routine;
use crate::analysis::loops::closes_cycle;
use crate::analysis::objects::{Object, Objects};
use crate::analysis::{Analyses, Shape};
use crate::editor::{Editor, clear, is_pure};
use crate::reset;
use crate::transform::fold::evaluate::{is_word, mask};

/// The most facts about memory that are kept at one time. The oldest go first.
const FACTS: usize = 32;
/// The most edges to a block that gets parameters for loads.
const JOINED_EDGES: usize = 4;
/// The longest `memmove` that becomes a copy.
const MOVED_BYTES: u64 = 128;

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
    /// The parameters that stand for places.
    joined: FxHashMap<(BlockId, Place, Scalar), Value>,
    objects: Rc<Objects>,
    loop_writes: LoopWrites,
    /// The branches whose outcome is known. They become jumps after the walk, which needs the edges as
    /// they were.
    decided: Vec<(BlockId, usize)>,
    /// Whether `facts` may have a join that is partial.
    has_partial_joins: bool,
    is_changed: bool,
}

impl Gvn {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        self.objects = analyses.objects(editor);
        let shape = analyses.shape(editor.body);
        clear(&mut self.computed);
        clear(&mut self.answers);
        clear(&mut self.joined);
        self.saved.clear();
        reset(&mut self.at_end, editor.body.blocks.len(), 0..0);
        if let Some(loops) = shape.loops {
            self.loop_writes
                .compute(editor, &self.objects, shape.cfg, loops);
        }
        self.is_changed = false;
        for &block in shape.dominators.preorder() {
            self.enter(editor, shape, block);
            let invoked = editor.invoked(block);
            let mut insts = mem::take(&mut editor.body.blocks[block].insts);
            let count = insts.len();
            insts.retain(|&value| {
                if self.has_partial_joins && !editor.goes_on(value) {
                    self.forget_partial_joins();
                }
                self.inst(editor, shape, block, value)
                    && (invoked == Some(value) || self.call(editor, value))
            });
            self.forget_partial_joins();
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
        ends.for_each(|end| self.facts.retain_mut(|fact| fact.meet(end)));
        if closes_cycle(shape.cfg, block) {
            let is_loop = shape.loops.is_some_and(|loops| loops.is_header(block));
            let lasts = |fact: &mut Fact| {
                let mut writes = self.loop_writes.of(block).iter();
                writes.all(|write| fact.outlives(editor, &self.objects, write))
            };
            self.facts.retain_mut(|fact| is_loop && lasts(fact));
        } else if self.objects.is_known() && (2..=JOINED_EDGES).contains(&predecessors.len()) {
            let end = |from: BlockId| {
                let can_load = editor.body.blocks[from].exit == Exit::Jump;
                (&self.saved[self.at_end[from.index()].clone()], can_load)
            };
            let ends: SmallVec<[_; JOINED_EDGES]> =
                predecessors.iter().map(|it| end(it.from)).collect();
            self.has_partial_joins = true;
            for seed in ends[0].0.iter().rev().chain(ends[1].0.iter().rev()) {
                if self.facts.len() < FACTS
                    && self
                        .facts
                        .iter()
                        .all(|it| it.memory.place != seed.memory.place)
                {
                    self.facts
                        .splice(..0, facts::join(editor, block, seed, &ends));
                }
            }
        }
    }

    /// A load can move to an edge only if it is sure to run once that edge is taken.
    fn forget_partial_joins(&mut self) {
        if mem::take(&mut self.has_partial_joins) {
            (self.facts)
                .retain(|fact| !matches!(fact.content, Content::Joined(join) if join.is_partial));
        }
    }

    /// The parameter of a join that has a load's value. It is added if it is new.
    fn parameter(&mut self, editor: &mut Editor, cfg: &Cfg, join: Join, load: Value) -> Value {
        let (place, inst) = (
            editor.accessed(load).expect("a load has a place"),
            editor.body.values[load],
        );
        if let Some(&parameter) = self.joined.get(&(join.block, place, join.ty)) {
            return parameter;
        }
        let (edges, mut arguments) = (cfg.predecessors(join.block), Values::new());
        for edge in edges {
            let end = &self.saved[self.at_end[edge.from.index()].clone()];
            let argument = match facts::value_at(editor, end, place, join.ty).map(|it| it.content) {
                Some(Content::Value(known)) => {
                    share_tag(editor, known, place, inst.promises.tag);
                    known
                }
                Some(Content::Joined(earlier)) => self.parameter(editor, cfg, earlier, load),
                _ => editor.body.append(edge.from, inst),
            };
            arguments.push(argument);
        }
        let blocks = &editor.body.blocks;
        let is_passed = |&position: &usize| {
            let passed = edges
                .iter()
                .map(|it| blocks[it.from].edges[it.edge as usize].arguments[position]);
            passed.eq(arguments.iter().copied())
        };
        let parameters = &blocks[join.block].parameters;
        let parameter = match (0..parameters.len().min(FACTS)).find(is_passed) {
            Some(position) => parameters[position],
            None => {
                for (edge, argument) in edges.iter().zip(arguments) {
                    editor.body.blocks[edge.from].edges[edge.edge as usize]
                        .arguments
                        .push(argument);
                }
                editor.body.add_parameter(join.block, join.ty)
            }
        };
        self.joined.insert((join.block, place, join.ty), parameter);
        parameter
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
    fn inst(&mut self, editor: &mut Editor, shape: Shape, block: BlockId, value: Value) -> bool {
        let tree = shape.dominators;
        editor.resolve_inst(value);
        self.turn_move_into_copy(editor, value);
        if !editor.fold(value) {
            return false;
        }
        let inst = editor.body.values[value];
        let equal = match (inst.op, inst.ty) {
            (
                Op::Load {
                    access: Access::Plain,
                    ..
                },
                _,
            ) => self.load(editor, shape.cfg, value),
            (op, Some(ty)) if is_pure(op) => {
                let is_condition = matches!(op, Op::Compare(..)) && ty == Scalar::I8;
                let answer = is_condition.then(|| self.answer(editor, tree, block, value));
                if let Some(Some(holds)) = answer {
                    editor.constant(holds.into(), ty)
                } else {
                    let earlier = self.computed.entry((op, ty)).or_insert((block, value));
                    // `objects` rests on that promise, so it cannot be dropped during the walk.
                    let would_leave = editor.body.values[earlier.1].promises.stays_inside
                        && !inst.promises.stays_inside;
                    if would_leave || !tree.dominates(earlier.0, block) {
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

    /// Makes a short `memmove` between different objects an instruction.
    fn turn_move_into_copy(&mut self, editor: &mut Editor, value: Value) {
        if let Some(call) = editor.call(value).filter(|_| self.objects.is_known())
            && editor.info.routine(editor.body, call) == Some(Routine::Move)
            && let (&[to, from, size], &[result]) = (&call.arguments[..], &call.results[..])
            && let Some(size) = editor.bits(size).filter(|&size| size <= MOVED_BYTES)
            && call.throws == Throws::Never
            && [to, from, result]
                .iter()
                .all(|&it| editor.ty(it) == Scalar::I64)
            && let [a, b] = [to, from].map(|it| self.objects.of(editor, it))
            && !self.objects.may_meet(editor, a, b)
        {
            let size = size as u32;
            editor.body.values[value].op = Op::Copy { to, from, size };
            editor.body.has_unaligned_words = true;
            editor.replace(result, to);
            self.is_changed = true;
        }
    }

    /// The value that a load gives. The load itself may become a conversion.
    fn load(&mut self, editor: &mut Editor, cfg: &Cfg, load: Value) -> Value {
        let (ty, read) = (editor.ty(load), self.objects.footprint(editor, load));
        let place = read.place.expect("a load has a place");
        for fact in self.facts.iter().rev() {
            let Some(whole) = fact.place_for(read.tag).filter(|it| it.contains(place)) else {
                continue;
            };
            let skipped = 8 * (place.offset - whole.offset);
            if let Content::Value(known) = fact.content {
                share_tag(editor, known, whole, read.tag);
            }
            let known = match fact.content {
                Content::Joined(join)
                    if whole == place && join.ty == ty && has_bare_address(editor, load, place) =>
                {
                    let parameter = self.parameter(editor, cfg, join, load);
                    if join.is_partial {
                        self.learn(Fact::new(read, Content::Value(parameter)));
                    }
                    return parameter;
                }
                Content::ReadBy(_) | Content::Joined(_) => continue,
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
                Some(bits) if whole.size <= 8 => {
                    return editor.constant(bits >> skipped & mask(ty), ty);
                }
                _ if whole.size == place.size => Convert::Bits,
                _ if skipped == 0 && is_word(ty) && is_word(editor.ty(known)) => Convert::Truncate,
                _ => continue,
            };
            let inst = &mut editor.body.values[load];
            (inst.op, inst.promises.tag) = (Op::Convert(conversion, known), Tag::ANY);
            self.is_changed = true;
            return load;
        }
        self.learn(Fact::new(read, Content::Value(load)));
        load
    }

    /// Replaces the results of a call that has no unwind edge by those of an equal one. Tells whether the
    /// instruction is still needed, as any other kind is.
    fn call(&mut self, editor: &mut Editor, value: Value) -> bool {
        let is_pure = |call: &&Call| self.objects.is_known() && editor.effects(call).is_pure();
        let Some(call) = editor.call(value).filter(is_pure) else {
            return true;
        };
        let key = |it: &Call| (it.callee, it.signature, it.arguments.clone());
        let earlier = self.facts.iter().find_map(|fact| match fact.content {
            Content::ReadBy(earlier) => editor.call(earlier).filter(|&it| key(it) == key(call)),
            _ => None,
        });
        if let Some(earlier) = earlier {
            for (old, new) in call
                .results
                .clone()
                .into_iter()
                .zip(earlier.results.clone())
            {
                editor.replace(old, new);
            }
            return false;
        }
        let mut memory = Footprint::within(Object::Null, Kinds::NONE);
        self.objects.reads(editor, value, |read| {
            let is_first = memory.object == Object::Null;
            let object = if is_first { read.object } else { Object::ANY };
            memory = Footprint::within(object, memory.tag.kinds | read.tag.kinds);
        });
        self.learn(Fact::new(memory, Content::ReadBy(value)));
        true
    }

    fn learn(&mut self, fact: Fact) {
        if self.facts.len() == FACTS {
            self.facts.remove(0);
        }
        self.facts.push(fact);
    }

    /// Updates the facts for an instruction's effect.
    fn apply(&mut self, editor: &mut Editor, value: Value) {
        if self.facts.is_empty() && !matches!(editor.op(value), Op::Store { .. } | Op::Fill { .. })
        {
            return;
        }
        let mut learnt = SmallVec::<[Fact; 8]>::new();
        let written = || self.objects.footprint(editor, value);
        match editor.op(value) {
            Op::Store {
                value,
                access: Access::Plain,
                ..
            } => learnt.push(Fact::new(written(), Content::Value(value))),
            Op::Fill { byte, .. } => learnt.push(Fact::new(written(), Content::Bytes(byte))),
            Op::Copy { to, from, size } => {
                let (source, target) = (editor.place(from, 0, size), editor.place(to, 0, size));
                let written = written();
                for fact in self
                    .facts
                    .iter()
                    .filter(|it| !matches!(it.content, Content::Joined(_)))
                {
                    if let Some(part) = fact
                        .place_for(written.tag)
                        .filter(|&it| source.contains(it))
                    {
                        if let Content::Value(known) = fact.content {
                            share_tag(editor, known, part, written.tag);
                        }
                        let (offset, size) =
                            (target.offset + (part.offset - source.offset), part.size);
                        let place = Some(Place {
                            offset,
                            size,
                            ..target
                        });
                        learnt.push(Fact::new(Footprint { place, ..written }, fact.content));
                    }
                }
            }
            _ => {}
        }
        self.objects.writes(editor, value, |write| {
            (self.facts).retain_mut(|fact| fact.outlives(editor, &self.objects, &write));
        });
        for fact in learnt {
            self.learn(fact);
        }
    }
}

/// Lets an earlier load of a place stand for one with a tag. It may have been moved to where the memory
/// does not have its own type.
fn share_tag(editor: &mut Editor, known: Value, place: Place, tag: Tag) {
    if editor.accessed(known) == Some(place) {
        let own = &mut editor.body.values[known].promises.tag;
        *own = own.common(tag);
    }
}

/// Whether a load's address is the base of its place, and so is at hand wherever a fact about that holds.
fn has_bare_address(editor: &Editor, load: Value, place: Place) -> bool {
    match (editor.op(load), place.base) {
        (Op::Load { address, .. }, Base::Argument(base) | Base::Pointer(base)) => address == base,
        _ => true,
    }
}
