//! Scalar promotion: keeps in a register what a loop reads and writes at one address.
//!
//! ```text
//! Before                            After
//! b0: Jump b1                       b0: v4 = Load [v0]
//!                                       Jump b1(v4)
//! b1: v2 = Load [v0]                b1(v2): v3 = Add v2, v1
//!     v3 = Add v2, v1                   Branch v3, b1(v3), b3
//!     Store [v0], v3                b3: Store [v0], v3
//!     Branch v3, b1, b2                 Jump b2
//! ```
//!
//! The loop gets a new slot that mirrors the memory, and `sroa` then makes values of that. The loads read
//! the slot. Where something else in a few iterations may change the memory, the slot is loaded again.
//!
//! The stores go to the exits only if nothing in the loop can see the difference, and if every way to
//! an exit has stored. So no other thread meets a store that the source does not make. Otherwise they
//! stay where they are, and write the slot too.

use std::mem;
use std::rc::Rc;

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{
    Access, Arrays, BlockId, Edge, EntityRef, Exit, Level, Op, Scalar, ScopeId, Site, Slot, SlotId,
    Tag, Value,
};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::alias::{Base, Effect, Footprint, Overlap};
use crate::analysis::loops::{Loops, closes_cycle, has_cycle};
use crate::analysis::objects::{Object, Objects, displaced};
use crate::analysis::speculation::{Certainties, Certainty, is_in_each_iteration};
use crate::editor::{Cursor, Editor, is_pure};
use crate::reset;
use crate::transform::cloner::definitions;
use crate::transform::debug_bindings;

/// How many sums are followed back from an address to its source.
const DISPLACEMENTS: usize = 8;
/// The deepest nest of loops that is taken as a whole.
const DEPTH: usize = 4;
/// The most addresses that are considered in one loop, and the most that are promoted.
const CANDIDATES: usize = 24;
const PER_LOOP: usize = 8;
/// The most exits that get a store, and the most instructions that are followed by a load.
const EXITS: usize = 8;
const RELOADS: usize = 4;

/// An edge, by its block and its index there.
type EdgeId = (BlockId, usize);

/// The accesses of one type at one address, which is the same in each iteration.
struct Candidate {
    address: Value,
    offset: i32,
    ty: Scalar,
    memory: Footprint,
    accesses: Vec<Value>,
    /// How many of them are not cold.
    weight: usize,
    has_stores: bool,
    is_loaded_in_each_iteration: bool,
    is_sure: bool,
    /// The other instructions that may change the memory.
    clobbers: Vec<Value>,
    /// Whether the stores move to the exits.
    sinks: bool,
}

struct Plan {
    entry: EdgeId,
    blocks: Vec<BlockId>,
    exits: Vec<EdgeId>,
    promoted: Vec<Candidate>,
}

/// One loop, with the analyses of its function.
struct Nest<'a> {
    editor: &'a Editor<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    own: &'a ScalarPromotion,
    header: BlockId,
    /// Its blocks and those of the loops within it, in reverse postorder.
    blocks: &'a [BlockId],
}

#[derive(Default)]
pub(crate) struct ScalarPromotion {
    objects: Rc<Objects>,
    certainties: Certainties,
    /// The rank of the block that defines each value, or 0 if it floats.
    ranks: Vec<usize>,
    /// For each header, the blocks of its nest.
    nests: Vec<Vec<BlockId>>,
    /// The headers whose nests are too deep, or have a loop that this run changes.
    is_barred: Vec<bool>,
}

impl ScalarPromotion {
    /// Tells whether anything changed. Of loops that are within each other, one run changes only one.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        if has_cycle(analyses.cfg()) {
            self.objects = analyses.objects(editor);
        }
        let found = analyses.loops(editor.body);
        let Some((cfg, dominators, loops)) = found.filter(|_| !editor.are_accesses_checked())
        else {
            return false;
        };
        self.certainties.compute(editor, cfg, dominators, loops);
        reset(&mut self.ranks, editor.body.values.len(), 0);
        reset(&mut self.nests, editor.body.blocks.len(), Vec::new());
        reset(&mut self.is_barred, editor.body.blocks.len(), false);
        let around =
            |block| std::iter::successors(loops.innermost(block), |&it| loops.enclosing(it));
        for (rank, &block) in cfg.order().iter().enumerate() {
            definitions(editor.body, block).for_each(|value| self.ranks[value.index()] = rank);
            let mut headers = around(block);
            (headers.by_ref().take(DEPTH)).for_each(|it| self.nests[it.index()].push(block));
            headers
                .take(1)
                .for_each(|it| self.is_barred[it.index()] = true);
        }
        let mut plans = Vec::new();
        for &header in cfg.order().iter().rev().filter(|&&it| loops.is_header(it)) {
            if !self.is_barred[header.index()] {
                let (own, blocks) = (&*self, &self.nests[header.index()][..]);
                let plan = Nest {
                    editor,
                    cfg,
                    dominators,
                    loops,
                    own,
                    header,
                    blocks,
                }
                .plan();
                self.is_barred[header.index()] = plan.is_some();
                plans.extend(plan);
            }
            if let Some(outer) = loops.enclosing(header) {
                self.is_barred[outer.index()] |= self.is_barred[header.index()];
            }
        }
        // One loop's exit can be the next one's entry. A new block goes at the start of its edge, so the
        // later loop must come first, as it does in `plans`.
        for plan in &plans {
            apply(editor, plan);
        }
        !plans.is_empty()
    }
}

impl Nest<'_> {
    fn insts(&self) -> impl Iterator<Item = (BlockId, Value)> {
        let of = |&block: &BlockId| {
            self.editor.body.blocks[block]
                .insts
                .iter()
                .map(move |&it| (block, it))
        };
        self.blocks.iter().flat_map(of)
    }

    /// A block's position in `blocks`.
    fn position(&self, block: BlockId) -> Option<usize> {
        let rank = |&block: &BlockId| self.cfg.rank(block);
        self.blocks.binary_search_by_key(&rank(&block), rank).ok()
    }

    fn is_regular(&self, block: BlockId) -> bool {
        is_in_each_iteration(self.cfg, self.dominators, self.header, block)
    }

    fn plan(&self) -> Option<Plan> {
        let &[entry] = self.cfg.entries(self.header) else {
            return None;
        };
        let mut promoted = self.candidates();
        if promoted.is_empty() {
            return None;
        }
        let mut exits = Vec::new();
        for &block in self.blocks {
            let edges = self.editor.body.blocks[block].edges.iter().enumerate();
            let leaving = edges.filter(|(_, edge)| self.position(edge.to).is_none());
            exits.extend(leaving.map(|(index, _)| (block, index)));
        }
        promoted.retain_mut(|it| {
            let place = it.memory.place.expect("an access has a place");
            (it.is_sure
                || self
                    .own
                    .certainties
                    .is_readable_after(self.editor, self.cfg, entry.from, place))
                && self.find_clobbers(it)
                && self.settle_stores(it, &exits)
        });
        promoted.sort_by_key(|it| std::cmp::Reverse(it.weight));
        promoted.truncate(PER_LOOP);
        (!promoted.is_empty()).then(|| Plan {
            entry: (entry.from, entry.edge as usize),
            blocks: self.blocks.to_vec(),
            exits,
            promoted,
        })
    }

    fn candidates(&self) -> Vec<Candidate> {
        let (editor, mut found) = (self.editor, Vec::<Candidate>::new());
        for (block, inst) in self.insts() {
            let (address, offset, ty, is_store) = match editor.op(inst) {
                Op::Load {
                    address,
                    offset,
                    access: Access::Plain,
                } => (address, offset, editor.ty(inst), false),
                Op::Store {
                    address,
                    offset,
                    value,
                    access: Access::Plain,
                } => (address, offset, editor.ty(value), true),
                _ => continue,
            };
            let fits_register = ty.size().get() <= 8 || matches!(ty, Scalar::Vector(_));
            if self.own.ranks[address.index()] >= self.cfg.rank(self.header) || !fits_register {
                continue;
            }
            let memory = self.own.objects.footprint(editor, inst);
            let known = found
                .iter()
                .position(|it| it.memory.place == memory.place && it.ty == ty);
            if known.is_none() && found.len() < CANDIDATES {
                found.push(Candidate {
                    address,
                    offset,
                    ty,
                    memory,
                    accesses: Vec::new(),
                    weight: 0,
                    has_stores: false,
                    is_loaded_in_each_iteration: false,
                    is_sure: false,
                    clobbers: Vec::new(),
                    sinks: false,
                });
            } else if known.is_none() {
                continue;
            }
            let last = found.len() - 1;
            let it = &mut found[known.unwrap_or(last)];
            it.memory.tag = it.memory.tag.common(memory.tag);
            it.accesses.push(inst);
            it.weight += usize::from(!editor.body.blocks[block].is_cold);
            it.has_stores |= is_store;
            it.is_loaded_in_each_iteration |= !is_store && self.is_regular(block);
            it.is_sure |= self.loops.innermost(block) == Some(self.header)
                && self.own.certainties.of(inst) >= Certainty::Runs;
        }
        found.retain(|it| it.weight > 0);
        found
    }

    /// The instructions that are not among a candidate's accesses, each with its block.
    fn others(&self, it: &Candidate) -> impl Iterator<Item = (BlockId, Value)> {
        let mut own = it.accesses.iter().peekable();
        self.insts().filter(move |&(_, inst)| {
            own.next_if_eq(&&inst).is_none() && !is_pure(self.editor.op(inst))
        })
    }

    fn overlap_of_writes(&self, inst: Value, memory: &Footprint) -> Overlap {
        let (editor, objects, mut most) = (self.editor, &self.own.objects, Overlap::Never);
        objects.writes(editor, inst, |write| {
            most = most.max(objects.overlap(editor, &write, memory))
        });
        most
    }

    /// Finds what else may change a candidate's memory. Tells whether it is safe and worth while to load
    /// it again after each.
    fn find_clobbers(&self, it: &mut Candidate) -> bool {
        let mut clobbers = Vec::new();
        for (block, inst) in self.others(it) {
            if self.overlap_of_writes(inst, &it.memory) != Overlap::Maybe {
                continue;
            }
            let is_rare = self.editor.body.blocks[block].is_cold
                || it.is_loaded_in_each_iteration
                    && self.cfg.latches(self.header).len() == 1
                    && self.loops.innermost(block) == Some(self.header)
                    && !self.is_regular(block);
            if !is_rare || clobbers.len() == RELOADS || !self.is_there_after(block, inst, it) {
                return false;
            }
            clobbers.push(inst);
        }
        it.clobbers = clobbers;
        // What nothing changes is left to `licm`.
        it.has_stores || !it.clobbers.is_empty()
    }

    /// Whether an instruction cannot free a candidate's memory.
    fn is_there_after(&self, block: BlockId, inst: Value, it: &Candidate) -> bool {
        let (editor, place) = (self.editor, it.memory.place.expect("an access has a place"));
        match (editor.effect(inst), editor.call(inst), place.base) {
            (Effect::Writes(_), ..) => true,
            (_, Some(_), Base::Slot(_) | Base::Symbol(_)) => editor.is_always_readable(place),
            (_, Some(call), Base::Argument(base)) => {
                let effects = editor.effects(call);
                let mut arguments = call.arguments.iter().enumerate();
                let is_spared = arguments.any(|(position, &it)| {
                    effects.spares.has(position)
                        && editor.place(it, 0, 1).base == Base::Argument(base)
                });
                let mut others = editor.body.blocks[block].edges.iter().skip(1);
                let is_caught_here = editor.invoked(block) == Some(inst)
                    && others.any(|edge| self.position(edge.to).is_some());
                editor.is_always_readable(place)
                    && (!effects.may_free() || is_spared && !is_caught_here)
            }
            _ => false,
        }
    }

    /// Decides whether a candidate's stores move. Tells whether promotion then saves anything.
    fn settle_stores(&self, it: &mut Candidate, exits: &[EdgeId]) -> bool {
        let most = if self.editor.info.options.level == Level::Os {
            1
        } else {
            EXITS
        };
        if it.has_stores
            && it.clobbers.is_empty()
            && (1..=most).contains(&exits.len())
            && !self.is_observed(it)
        {
            let states = self.states(it);
            let at_exits = || {
                exits
                    .iter()
                    .filter_map(|&(block, _)| Some(states[self.position(block)?]))
            };
            let last = self
                .insts()
                .last()
                .map_or(Object::ANY, |it| self.own.objects.shared_at(it.1));
            let is_private = matches!(it.memory.object, Object::Slot(_))
                && !self
                    .own
                    .objects
                    .may_meet(self.editor, it.memory.object, last);
            let is_stored = at_exits().all(|state| state.is_stored);
            it.sinks = (is_stored || is_private) && at_exits().all(|state| state.has_own_type);
            if it.sinks && !is_stored {
                // What is stored may be what was there before the loop, of any type.
                it.memory.tag = Tag::ANY;
            }
        }
        it.sinks
            || (it.accesses.iter()).any(|&inst| matches!(self.editor.op(inst), Op::Load { .. }))
    }

    /// Whether anything but its own loads may read a candidate's memory before the loop is left by an edge.
    fn is_observed(&self, it: &Candidate) -> bool {
        let (editor, objects) = (self.editor, &self.own.objects);
        let is_slot = matches!(it.memory.object, Object::Slot(_));
        // A choice between slots may point to one whose scope has ended at an exit.
        let bases = std::iter::successors(Some(it.address), |&it| displaced(editor.body, it));
        let is_loaded = bases
            .take(DISPLACEMENTS)
            .any(|it| matches!(editor.op(it), Op::Load { .. }));
        let may_be_out_of_scope = !is_slot
            && matches!(it.memory.place, Some(place) if matches!(place.base, Base::Slot(_) | Base::Pointer(_)))
            && (!objects.is_known() || !is_loaded && objects.may_be_scoped(it.memory.object));
        may_be_out_of_scope
            || self.others(it).any(|(_, inst)| {
                let mut is_read = !is_slot && !editor.goes_on(inst);
                objects.reads(editor, inst, |read| {
                    is_read |= objects.overlap(editor, &read, &it.memory) == Overlap::Maybe;
                });
                is_read
            })
    }

    /// What holds of a candidate's memory at the end of each block.
    fn states(&self, it: &Candidate) -> Vec<State> {
        let retypes = |inst| self.overlap_of_writes(inst, &it.memory) == Overlap::Retyped;
        let is_ever_retyped = self.others(it).any(|(_, inst)| retypes(inst));
        let (mut states, mut own) = (Vec::<State>::new(), it.accesses.iter().peekable());
        for &block in self.blocks {
            let mut state = State {
                is_stored: block != self.header,
                has_own_type: !(is_ever_retyped && closes_cycle(self.cfg, block)),
            };
            for edge in self
                .cfg
                .predecessors(block)
                .iter()
                .filter(|_| block != self.header)
            {
                match self
                    .position(edge.from)
                    .and_then(|position| states.get(position))
                {
                    Some(before) => {
                        state.is_stored &= before.is_stored;
                        state.has_own_type &= before.has_own_type;
                    }
                    // The back edge of a natural loop adds stores, but that of another cycle may lack them.
                    None => state.is_stored &= self.loops.is_header(block),
                }
            }
            for inst in &self.editor.body.blocks[block].insts {
                if own.next_if_eq(&inst).is_some() {
                    state.is_stored |= matches!(self.editor.op(*inst), Op::Store { .. });
                    state.has_own_type = true;
                } else if is_ever_retyped && retypes(*inst) {
                    state.has_own_type = false;
                }
            }
            states.push(state);
        }
        states
    }
}

#[derive(Clone, Copy)]
struct State {
    /// Every way here from the start of the loop has stored.
    is_stored: bool,
    /// No store of another type can have taken the memory over since it was last accessed.
    has_own_type: bool,
}

/// A candidate, and the slot that stands for its memory.
#[derive(Clone, Copy)]
struct Mirror<'a> {
    of: &'a Candidate,
    slot: Value,
}

impl Mirror<'_> {
    fn fill(self, editor: &mut Editor, at: Cursor) {
        let loaded = editor.emit_load(at, self.of.address, self.of.offset, self.of.ty);
        editor.body.values[loaded].promises.tag = self.of.memory.tag;
        editor.emit_store(at, self.slot, 0, loaded);
    }

    fn write_back(self, editor: &mut Editor, at: Cursor) {
        let value = editor.emit_load(at, self.slot, 0, self.of.ty);
        let store = editor.body.values.next_key();
        editor.emit_store(at, self.of.address, self.of.offset, value);
        editor.body.values[store].promises.tag = self.of.memory.tag;
    }
}

fn apply(editor: &mut Editor, plan: &Plan) {
    let mut stale = Vec::<SlotId>::new();
    let mut mirrors = Vec::new();
    for of in &plan.promoted {
        let size: Bytes = of.ty.size();
        let slot = editor.body.slots.push(Slot {
            size,
            align: Align::new(size.get()).unwrap_or(Align::EIGHT),
            scope: ScopeId::ROOT,
            local: None,
            arrays: Arrays::None,
        });
        let slot = editor.floating(Op::Slot(slot, 0), Scalar::I64);
        mirrors.push(Mirror { of, slot });
        if let (true, Object::Slot(slot)) = (of.sinks, of.memory.object) {
            // It is now written at exits that may be outside its scope, where it must have its own memory.
            editor.body.slots[slot].scope = ScopeId::ROOT;
            stale.push(slot);
        }
    }
    debug_bindings::doubt_slots(editor, &mut stale);
    let at = split(editor, plan.entry);
    mirrors.iter().for_each(|mirror| mirror.fill(editor, at));
    let accesses = mirrors
        .iter()
        .flat_map(|it| it.of.accesses.iter().map(move |&inst| (inst, *it)));
    let accesses: FxHashMap<Value, Mirror> = accesses.collect();
    for &block in &plan.blocks {
        rewrite(editor, block, &accesses, &mirrors);
    }
    if mirrors.iter().any(|mirror| mirror.of.sinks) {
        for &exit in &plan.exits {
            let at = split(editor, exit);
            let sinking = mirrors.iter().filter(|mirror| mirror.of.sinks);
            sinking.for_each(|mirror| mirror.write_back(editor, at));
        }
    }
}

fn rewrite(
    editor: &mut Editor,
    block: BlockId,
    accesses: &FxHashMap<Value, Mirror>,
    mirrors: &[Mirror],
) {
    let invoked = editor.invoked(block);
    for inst in mem::take(&mut editor.body.blocks[block].insts) {
        let at = Cursor {
            block,
            site: editor.body.values[inst].site,
        };
        match (accesses.get(&inst), editor.op(inst)) {
            (Some(mirror), Op::Store { value, .. }) => {
                editor.emit_store(at, mirror.slot, 0, value);
                if mirror.of.sinks {
                    continue;
                }
            }
            (Some(mirror), _) => {
                let loaded = editor.emit_load(at, mirror.slot, 0, mirror.of.ty);
                editor.replace(inst, loaded);
                continue;
            }
            _ => {}
        }
        editor.body.blocks[block].insts.push(inst);
        let changed = mirrors.iter().filter(|it| it.of.clobbers.contains(&inst));
        if invoked != Some(inst) {
            changed.for_each(|mirror| mirror.fill(editor, at));
        } else if changed.clone().next().is_some() {
            for edge in 0..2 {
                let at = split(editor, (block, edge));
                changed.clone().for_each(|mirror| mirror.fill(editor, at));
            }
        }
    }
}

/// Puts an empty block at the start of an edge. It takes the edge's arguments as parameters, since some of
/// those of an unwind edge can be nowhere else.
fn split(editor: &mut Editor, (from, index): EdgeId) -> Cursor {
    let body = &mut *editor.body;
    let block = body.add_block();
    let to = mem::replace(&mut body.blocks[from].edges[index].to, block);
    let passed = body.blocks[from].edges[index].arguments.clone();
    let arguments = passed
        .into_iter()
        .map(|it| body.add_parameter(block, body.ty(it)))
        .collect();
    body.set_exit(block, Exit::Jump, [Edge { to, arguments }]);
    body.blocks[block].is_cold = body.blocks[from].is_cold || body.blocks[to].is_cold;
    let site = Site::NONE;
    Cursor { block, site }
}
