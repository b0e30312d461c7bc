//! Finds the object that each value points into, and when the address of each object escapes.
//!
//! A function has some objects to itself: its slots, what it allocates, its result, the parameters that
//! it gets in memory, and what its `restrict` parameters point to. Until the address of such an object
//! is stored, passed on or used in a way that is not understood, nothing else can reach it.
//!
//! Time is counted in *moments*, which number the instructions in reverse postorder. An escape within a
//! cycle counts from the start of the outermost cycle around it.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Body, EntityRef, Exit, Op, Parameter, ScopeId, SlotId, SymbolId, Value,
};
use rustc_hash::FxHashSet;

use crate::editor::Editor;

/// The most walks over a function. Each follows addresses round one more back edge.
const WALKS: usize = 8;

pub(crate) type Moment = u32;

/// The moment after all others, at which an object escapes if it never does.
const END: Moment = Moment::MAX;

/// What an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    /// Nothing, since the address is null or undefined.
    Null,
    Slot(SlotId),
    /// Another object that the function has to itself, by the parameter or result that gives it.
    Own(Value),
    Symbol(SymbolId),
    /// Whatever an ordinary parameter points into.
    Argument(Value),
    /// Any object that a pointer can reach, but for those of the function's own that have not escaped by
    /// this moment.
    Unknown(Moment),
    /// The same, or a variable that only its name can reach. No value points into this.
    Shared(Moment),
}

impl Object {
    pub const ANY: Self = Self::Unknown(END);

    pub fn is_own(self) -> bool {
        matches!(self, Self::Slot(_) | Self::Own(_))
    }

    /// What an address points into that is one of two others, which meet at a moment.
    fn or(self, other: Self, now: Moment) -> Self {
        let since = |object| match object {
            Self::Unknown(moment) => moment,
            Self::Slot(_) | Self::Own(_) => now,
            _ => 0,
        };
        match (self, other) {
            (Self::Null, only) | (only, Self::Null) => only,
            _ if self == other => self,
            _ => Self::Unknown(since(self).max(since(other))),
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    object: Object,
    /// When the value is computed.
    moment: Moment,
    /// When the object escapes that the value gives, if it is an `Own` or an `Argument`.
    escape: Moment,
}

/// What is known of the addresses in one function. It stays true while a pass replaces values by equal
/// ones, and knows nothing of values that are added.
#[derive(Default)]
pub(crate) struct Objects {
    /// It is empty if nothing is known.
    entries: Vec<Entry>,
    slot_escapes: Vec<Moment>,
    first_scoped_escape: Option<Moment>,
    /// The hidden variables whose addresses earlier passes have made hard to follow.
    lost_variables: FxHashSet<SymbolId>,
    /// For each block by its rank: its first moment, and the rank at which its outermost cycle starts.
    blocks: Vec<(Moment, usize)>,
}

impl Objects {
    pub fn new(editor: &Editor, cfg: &Cfg) -> Self {
        let mut objects = Self::default();
        if !editor.info.options.assumptions.distinct_objects()
            || !objects.number(editor, cfg)
            || (0..WALKS).all(|_| objects.follow(editor, cfg))
        {
            return Self::default();
        }
        objects.find_escapes(editor, cfg);
        let slots = editor.body.slots.values().zip(&objects.slot_escapes);
        let scoped = slots.filter(|&(slot, &escape)| slot.scope != ScopeId::ROOT && escape != END);
        objects.first_scoped_escape = scoped.map(|(_, &escape)| escape).min();
        objects
    }

    pub fn is_known(&self) -> bool {
        !self.entries.is_empty()
    }

    /// The object that a value points into, if it is an address.
    pub fn of(&self, editor: &Editor, value: Value) -> Object {
        let symbol = |id| match editor.info.symbol(id).section {
            // Programs walk from one variable of a section to the next.
            Some(_) => Object::Unknown(0),
            None => Object::Symbol(id),
        };
        match editor.op(value) {
            _ if !self.is_known() => Object::ANY,
            Op::Slot(slot, _) => Object::Slot(slot),
            Op::Symbol(id, _) | Op::ThreadLocal(id) => symbol(id),
            Op::Const(0) | Op::Undefined => Object::Null,
            Op::Const(_) => Object::Unknown(0),
            _ => (self.entries.get(value.index())).map_or(Object::ANY, |entry| entry.object),
        }
    }

    /// What an instruction can reach without being given its address.
    pub fn shared_at(&self, inst: Value) -> Object {
        (self.entries.get(inst.index())).map_or(Object::ANY, |entry| Object::Shared(entry.moment))
    }

    fn escape(&self, object: Object) -> Moment {
        let moment = match object {
            Object::Slot(slot) => self.slot_escapes.get(slot.index()).copied(),
            Object::Own(value) | Object::Argument(value) => {
                self.entries.get(value.index()).map(|entry| entry.escape)
            }
            _ => None,
        };
        moment.unwrap_or(0)
    }

    /// Whether an address in the object is ever kept where others could find it. Returning one does
    /// not count.
    pub fn escapes(&self, object: Object) -> bool {
        self.escape(object) != END
    }

    /// Whether two objects may be the same.
    pub fn may_meet(&self, editor: &Editor, a: Object, b: Object) -> bool {
        match (a, b) {
            (Object::Null, _) | (_, Object::Null) => true,
            _ if a == b || a == Object::ANY || b == Object::ANY => true,
            (Object::Symbol(id), Object::Unknown(_) | Object::Argument(_))
            | (Object::Unknown(_) | Object::Argument(_), Object::Symbol(id)) => {
                !editor.info.is_hidden(id) || self.lost_variables.contains(&id)
            }
            (Object::Unknown(moment) | Object::Shared(moment), other)
            | (other, Object::Unknown(moment) | Object::Shared(moment)) => {
                !other.is_own() || self.escape(other) <= moment
            }
            (Object::Symbol(a), Object::Symbol(b)) => editor.may_be_one_symbol(a, b),
            _ => !a.is_own() && !b.is_own(),
        }
    }

    /// A slot that is one of two objects, if the other may be a slot that is given the same memory at
    /// another time.
    pub fn sharing_frame(&self, editor: &Editor, a: Object, b: Object) -> Option<SlotId> {
        let scope = |slot: SlotId| editor.body.slots[slot].scope;
        match (a, b) {
            (Object::Slot(a), Object::Slot(b)) => {
                (scope(a) != scope(b) && scope(a).min(scope(b)) != ScopeId::ROOT).then_some(a)
            }
            (Object::Slot(slot), Object::Unknown(_)) | (Object::Unknown(_), Object::Slot(slot)) => {
                (scope(slot) != ScopeId::ROOT && self.is_known()).then_some(slot)
            }
            _ => None,
        }
    }

    /// Whether an object that is not known may be a slot of an inner scope.
    pub fn may_be_scoped(&self, object: Object) -> bool {
        matches!(object, Object::Unknown(now) if self.first_scoped_escape.is_some_and(|it| it <= now))
    }

    /// Gives each value its moment, and the parameters their objects. Fails if the function can reach
    /// its frame or run its code in ways that its body does not show.
    fn number(&mut self, editor: &Editor, cfg: &Cfg) -> bool {
        let body = &*editor.body;
        let (object, moment, escape) = (Object::ANY, END, END);
        let unknown = Entry {
            object,
            moment,
            escape,
        };
        self.entries = vec![unknown; body.values.len()];
        self.slot_escapes = vec![END; body.slots.len()];
        self.blocks.reserve(cfg.order().len());
        let mut now = 0;
        for (rank, &id) in cfg.order().iter().enumerate() {
            let block = &body.blocks[id];
            let targets = block.edges.iter().map(|edge| cfg.rank(edge.to));
            now += 1;
            self.blocks.push((now, targets.fold(rank, usize::min)));
            for parameter in &block.parameters {
                self.entries[parameter.index()] = Entry {
                    object: Object::Null,
                    moment: now,
                    escape,
                };
            }
            for &value in &block.insts {
                now += 1;
                self.entries[value.index()].moment = now;
                let traits = editor.call(value).map(|it| editor.info.traits(body, it));
                if traits.is_some_and(|it| it.returns_twice || it.may_return_twice)
                    || matches!(editor.op(value), Op::FrameAddress | Op::ReturnAddress)
                {
                    return false;
                }
            }
        }
        // First a block gets the earliest target of the edges at or after it, and then that target's.
        for rank in (1..self.blocks.len()).rev() {
            self.blocks[rank - 1].1 = self.blocks[rank - 1].1.min(self.blocks[rank].1);
        }
        for rank in 0..self.blocks.len() {
            self.blocks[rank].1 = self.blocks[self.blocks[rank].1].1;
        }
        let signature = &editor.info.program.signatures[body.signature];
        for (position, &value) in body.blocks[BlockId::ENTRY].parameters.iter().enumerate() {
            let is_own = position == 0 && signature.has_result_address
                || matches!(signature.parameters[position], Parameter::Memory { .. })
                || body
                    .pointees
                    .get(position)
                    .is_some_and(|it| it.is_restricted);
            self.entries[value.index()].object = match is_own {
                true => Object::Own(value),
                false => Object::Argument(value),
            };
        }
        true
    }

    /// Works out the objects in one walk. Tells whether another is needed.
    fn follow(&mut self, editor: &Editor, cfg: &Cfg) -> bool {
        let mut is_unsettled = false;
        for &id in cfg.order() {
            let block = &editor.body.blocks[id];
            for &value in &block.insts {
                let now = self.entries[value.index()].moment;
                let derived = |address| match self.of(editor, address) {
                    Object::Null => Object::Unknown(now),
                    object => object,
                };
                let Some(call) = editor.call(value) else {
                    let choose = |a, b| self.of(editor, a).or(self.of(editor, b), now);
                    self.entries[value.index()].object = match editor.op(value) {
                        Op::Select(_, a, b) => choose(a, b),
                        _ => displaced(editor.body, value).map_or(Object::Unknown(now), derived),
                    };
                    continue;
                };
                if call.results.is_empty() {
                    continue;
                }
                let effects = editor.effects(call);
                let object = match (&call.results[..], call.arguments.first()) {
                    (&[result], _) if effects.allocates => Object::Own(result),
                    (&[result], Some(&first))
                        if effects.returns_first && editor.size(result) == 8 =>
                    {
                        derived(first)
                    }
                    _ => Object::Unknown(now),
                };
                for result in &call.results {
                    self.entries[result.index()].object = object;
                }
            }
            for edge in &block.edges {
                let parameters = &editor.body.blocks[edge.to].parameters;
                for (parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    let passed = self.of(editor, argument);
                    let entry = &mut self.entries[parameter.index()];
                    let object = entry.object.or(passed, entry.moment);
                    is_unsettled |= object != entry.object && cfg.leads_back(id, edge.to);
                    entry.object = object;
                }
            }
        }
        is_unsettled
    }

    fn find_escapes(&mut self, editor: &Editor, cfg: &Cfg) {
        for (rank, &id) in cfg.order().iter().enumerate() {
            let block = &editor.body.blocks[id];
            let (start, cycle) = self.blocks[rank];
            let is_repeated = cycle < rank || !cfg.latches(id).is_empty();
            let latest = if is_repeated {
                self.blocks[cycle].0
            } else {
                END
            };
            for &value in &block.insts {
                let (now, result) = (self.entries[value.index()].moment, self.of(editor, value));
                let lose = |this: &mut Self, address| this.lose(editor, address, now.min(latest));
                match editor.op(value) {
                    Op::Load {
                        access: Access::Plain | Access::Invariant,
                        ..
                    }
                    | Op::Copy { .. }
                    | Op::Fill { .. }
                    | Op::Compare(..) => {}
                    Op::Store {
                        value,
                        access: Access::Plain,
                        ..
                    } => lose(self, value),
                    Op::Binary(Binary::Sub, ..)
                        if editor.body.values[value].promises.stays_inside => {}
                    Op::Binary(_, _, distance) if displaced(editor.body, value).is_some() => {
                        lose(self, distance)
                    }
                    Op::Select(_, a, b) => {
                        for choice in [a, b] {
                            if self.of(editor, choice) != result {
                                lose(self, choice);
                            }
                        }
                    }
                    Op::Call(call) => {
                        let call = &editor.body.calls[call];
                        let captures = editor.effects(call).captures;
                        lose(self, call.callee);
                        for (position, &argument) in call.arguments.iter().enumerate() {
                            if captures.has(position) {
                                lose(self, argument);
                            }
                        }
                    }
                    _ => editor.body.operands(value, |operand| lose(self, operand)),
                }
            }
            let end = (block.insts.last()).map_or(start, |last| self.entries[last.index()].moment);
            if let Exit::Resume(exception, _) | Exit::Terminate(exception) = block.exit {
                self.lose(editor, exception, end);
            }
            for edge in &block.edges {
                let parameters = &editor.body.blocks[edge.to].parameters;
                let (start, cycle) = self.blocks[cfg.rank(edge.to)];
                for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                    if self.of(editor, argument) != self.of(editor, parameter) {
                        self.lose(editor, argument, start.min(self.blocks[cycle].0));
                    }
                }
            }
        }
    }

    /// Notes that the object of an address has escaped by a moment.
    fn lose(&mut self, editor: &Editor, address: Value, moment: Moment) {
        let escape = match self.of(editor, address) {
            Object::Slot(slot) => &mut self.slot_escapes[slot.index()],
            Object::Own(value) | Object::Argument(value) => &mut self.entries[value.index()].escape,
            Object::Symbol(id) if editor.info.is_hidden(id) => {
                self.lost_variables.insert(id);
                return;
            }
            _ => return,
        };
        *escape = moment.min(*escape);
    }
}

/// The address that a sum is in the same object as.
pub(crate) fn displaced(body: &Body, sum: Value) -> Option<Value> {
    let Op::Binary(Binary::Add, base, distance) = body.op(sum) else {
        return None;
    };
    let is_inside = body.values[sum].promises.stays_inside;
    (is_inside || matches!(body.op(distance), Op::Const(_))).then_some(base)
}
