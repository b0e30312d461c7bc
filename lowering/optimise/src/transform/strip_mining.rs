//! Puts faster loops before a counted one, which then runs only the iterations that they leave.
//!
//! ```text
//! count the iterations; if they are too few, or a condition fails, go to the loop as it was
//! for each strip:  while `width` iterations are left, run them all at once
//! if any are left, go to the loop as it was, with its parameters as they would be by then
//! leave as that loop would have
//! ```
//!
//! A parameter of the header is *carried* if it is not affine, so that a strip must compute it. None of
//! the new blocks is reached before [`StripMining::finish`], so a pass may still change its mind.

use cxxlift_ir::{Binary, BlockId, Compare, Convert, Edge, Exit, Op, Scalar, Site, Value, Values};

use crate::analysis::evolution::Evolution;
use crate::analysis::inner_loops::{edge_mut, edge_of};
use crate::analysis::sums::Affine;
use crate::analysis::trips::Trips;
use crate::editor::{Cursor, Editor};
use crate::transform::versioning::Versioning;

/// The most iterations for which an assumption can be checked without overflow.
const MOST_CHECKED: u64 = 1 << 32;

/// How a value is found once all the iterations have run.
enum Final {
    Affine(Affine),
    Invariant,
    /// It is what this carried parameter would get next.
    Carried(usize),
}

pub(crate) struct StripMining<'a> {
    pub evolution: Evolution<'a>,
    pub trips: Trips,
    /// The header's parameters, and how the affine ones change.
    pub parameters: Vec<(Value, Option<Affine>)>,
    /// What code after the loop needs. If some of that cannot be found, the last iteration is left over.
    finals: Option<Vec<(Value, Final)>>,
    /// Where invariant values are computed, and conditions tested.
    pub before: Cursor,
    /// The first of the new blocks, the first after the conditions, and where a condition fails.
    first: BlockId,
    start: BlockId,
    refusal: BlockId,
    conditions: Vec<Value>,
    /// The number of all iterations, and of those that strips may run.
    pub count: Value,
    available: Value,
    has_modest_count: bool,
    /// Where the next strip starts, with the number of iterations that have run and the carried values.
    pub next: Cursor,
    pub done: Value,
    pub carried: Values,
    headers: Vec<BlockId>,
}

/// A loop that is being written.
pub(crate) struct Strip {
    pub setup: Cursor,
    pub body: Cursor,
    pub after: Cursor,
    /// The number of the first iteration that this trip stands for.
    pub index: Value,
    width: u64,
    end: Value,
    /// What each parameter gets first, and next.
    arguments: Vec<[Value; 2]>,
}

impl Strip {
    /// Adds a parameter to the loop.
    pub fn add_parameter(&mut self, editor: &mut Editor, first: Value) -> Value {
        let parameter = editor.body.add_parameter(self.body.block, editor.ty(first));
        self.arguments.push([first, parameter]);
        parameter
    }

    /// Says what such a parameter gets next.
    pub fn pass(&mut self, editor: &Editor, parameter: Value, next: Value) {
        let parameters = &editor.body.blocks[self.body.block].parameters;
        let position = parameters.iter().position(|&it| it == parameter);
        self.arguments[position.expect("it has been added")][1] = next;
    }
}

fn new_block(editor: &mut Editor, site: Site) -> Cursor {
    let block = editor.body.add_block();
    editor.body.blocks[block].exit_site = site;
    Cursor { block, site }
}

fn edge(to: BlockId, arguments: impl IntoIterator<Item = Value>) -> Edge {
    let arguments = arguments.into_iter().collect();
    Edge { to, arguments }
}

impl<'a> StripMining<'a> {
    /// About how much code it adds, besides the strips.
    pub const SIZE: u32 = 24;

    /// Starts on a loop with one way out, if it can be counted and may run at least `least` times.
    pub fn new(editor: &mut Editor, evolution: Evolution<'a>, least: u64) -> Option<Self> {
        Self::with_other_exits(editor, evolution, least).filter(|it| !it.trips.has_other_exits)
    }

    /// The same for any loop, which can then have no strips, and can only be [diverted](Self::divert).
    pub fn with_other_exits(
        editor: &mut Editor,
        mut evolution: Evolution<'a>,
        least: u64,
    ) -> Option<Self> {
        let trips = Trips::find(editor, &mut evolution)
            .filter(|it| it.estimate().is_none_or(|it| it >= least))?;
        let each = evolution.each;
        let parameters = editor.body.blocks[each.header()].parameters.clone();
        let parameters: Vec<_> = (parameters
            .into_iter()
            .map(|it| (it, evolution.of(editor, it))))
        .collect();
        let carried = parameters.iter().filter(|it| it.1.is_none());
        let (carried, nexts): (Values, Values) = carried
            .filter_map(|it| evolution.incoming(editor, it.0))
            .unzip();
        let needed = each.exported.iter().chain(&trips.exit.arguments);
        let finals = needed.map(|&value| {
            let kind = match nexts.iter().position(|&it| it == value) {
                _ if evolution.is_invariant(editor, value) => Final::Invariant,
                Some(position) => Final::Carried(position),
                None => Final::Affine(evolution.of(editor, value)?),
            };
            Some((value, kind))
        });
        let finals: Option<Vec<_>> = finals.collect();

        let site = Site {
            location: Site::NONE.location,
            ..editor.body.blocks[each.latch?.from].exit_site
        };
        let [first, before, next, refusal] = [(); 4].map(|()| new_block(editor, site));
        let mut conditions = Vec::new();
        let count = trips.place(editor, &mut evolution, first, &mut conditions);
        let available = editor.emit_with(first, Binary::Add, count, -i64::from(finals.is_none()));
        let least = editor.constant(least + u64::from(finals.is_none()), Scalar::I64);
        conditions.push(editor.emit(first, Op::Compare(Compare::ULe, least, count), Scalar::I8));
        let mut mining = Self {
            evolution,
            trips,
            parameters,
            finals,
            before: first,
            first: first.block,
            start: next.block,
            refusal: refusal.block,
            conditions,
            count,
            available,
            has_modest_count: false,
            next,
            done: editor.constant(0, Scalar::I64),
            carried,
            headers: vec![each.header()],
        };
        mining.test_conditions(editor, before.block);
        mining.before = before;
        Some(mining)
    }

    /// Whether the strips may run the last iteration.
    pub fn may_run_all(&self) -> bool {
        self.finals.is_some()
    }

    /// Has the strips run only if a comparison of two values holds.
    pub fn require(&mut self, editor: &mut Editor, op: Compare, a: Value, b: Value) {
        (self.conditions).push(editor.emit(self.before, Op::Compare(op, a, b), Scalar::I8));
    }

    /// A test of a last value needs this, or that value may have wrapped. The count can be huge if the
    /// loop has another exit, or changes its own limit.
    pub fn require_modest_count(&mut self, editor: &mut Editor) {
        if !std::mem::replace(&mut self.has_modest_count, true) {
            let most = editor.constant(MOST_CHECKED, Scalar::I64);
            self.require(editor, Compare::ULe, self.count, most);
        }
    }

    /// Ends `before`. A branch for each condition takes fewer instructions than combining them.
    fn test_conditions(&mut self, editor: &mut Editor, then: BlockId) {
        let (otherwise, mut block) = (Edge::from(self.refusal), self.before.block);
        for condition in self.conditions.drain(..) {
            if self.trips.has_other_exits {
                editor.make_definite(condition);
            }
            let next = new_block(editor, self.before.site).block;
            (editor.body).set_exit(
                block,
                Exit::Branch(condition),
                [next.into(), otherwise.clone()],
            );
            block = next;
        }
        editor.jump(block, then.into());
    }

    /// Computes what an affine value of a type is in an iteration.
    pub fn value_in(
        &mut self,
        editor: &mut Editor,
        at: Cursor,
        value: &Affine,
        ty: Scalar,
        mut iteration: Value,
    ) -> Value {
        let [start, step] = [&value.start, &value.step]
            .map(|it| self.evolution.place_sum(editor, self.before, it, ty));
        if ty != Scalar::I64 {
            iteration = editor.emit(at, Op::Convert(Convert::Truncate, iteration), ty);
        }
        let change = editor.emit(at, Op::Binary(Binary::Mul, iteration, step), ty);
        editor.emit(at, Op::Binary(Binary::Add, start, change), ty)
    }

    /// The same for the last iteration.
    pub fn last_value(
        &mut self,
        editor: &mut Editor,
        at: Cursor,
        value: &Affine,
        ty: Scalar,
    ) -> Value {
        let last = editor.emit_with(at, Binary::Add, self.count, -1);
        self.value_in(editor, at, value, ty, last)
    }

    /// Starts a loop that runs a power of two of iterations at once.
    pub fn open(&mut self, editor: &mut Editor, width: u64) -> Strip {
        let [setup, body, after] = [(); 3].map(|()| new_block(editor, self.next.site));
        // An earlier strip is wider, so what it has run is a multiple of this width too.
        let end = editor.emit_with(self.next, Binary::And, self.available, -(width as i64));
        let index = editor.body.add_parameter(body.block, Scalar::I64);
        let arguments = vec![[self.done, index]];
        Strip {
            setup,
            body,
            after,
            index,
            width,
            end,
            arguments,
        }
    }

    /// Ends such a loop, given the carried values that follow it.
    pub fn close(&mut self, editor: &mut Editor, mut strip: Strip, carried: Values) {
        let (body, end) = (strip.body, strip.end);
        let index = editor.emit_with(body, Binary::Add, strip.index, strip.width as i64);
        strip.arguments[0][1] = index;
        let [entry, back] =
            [0, 1].map(|side| edge(body.block, strip.arguments.iter().map(|it| it[side])));
        let goes_on = editor.emit(body, Op::Compare(Compare::Ne, index, end), Scalar::I8);
        editor.jump(strip.setup.block, entry);
        (editor.body).set_exit(
            body.block,
            Exit::Branch(goes_on),
            [back, strip.after.block.into()],
        );
        let latch = self
            .evolution
            .each
            .latch
            .map(|it| editor.body.blocks[it.from].exit_site);
        editor.body.blocks[body.block].exit_site = latch.unwrap_or(body.site);

        let join = new_block(editor, self.next.site);
        let skip = edge(join.block, self.carried.iter().copied());
        let has_work = editor.emit(
            self.next,
            Op::Compare(Compare::Ne, end, self.done),
            Scalar::I8,
        );
        (editor.body).set_exit(
            self.next.block,
            Exit::Branch(has_work),
            [strip.setup.block.into(), skip],
        );
        editor.jump(strip.after.block, edge(join.block, carried));
        for value in &mut self.carried {
            *value = editor.body.add_parameter(join.block, editor.ty(*value));
        }
        (self.next, self.done) = (join, end);
        self.headers.push(body.block);
    }

    /// Puts the new blocks before the loop.
    pub fn finish(mut self, editor: &mut Editor, versioning: &mut Versioning) {
        self.require_assumptions(editor);
        let (each, site) = (self.evolution.each, self.next.site);
        let [resuming, leaving, fallback] = [(); 3].map(|()| new_block(editor, site));
        let is_left = editor.emit(
            self.next,
            Op::Compare(Compare::Ne, self.done, self.count),
            Scalar::I8,
        );
        match self.finals.take() {
            Some(finals) => {
                let edges = [resuming.block.into(), leaving.block.into()];
                editor
                    .body
                    .set_exit(self.next.block, Exit::Branch(is_left), edges);
                self.leave(editor, versioning, leaving, finals);
            }
            None => editor.jump(self.next.block, resuming.block.into()),
        }
        let (mut arguments, mut carried) = (Values::new(), self.carried.clone().into_iter());
        let mut received = Values::new();
        for (parameter, change) in std::mem::take(&mut self.parameters) {
            let ty = editor.ty(parameter);
            let value = change.map(|it| self.value_in(editor, resuming, &it, ty, self.done));
            arguments.extend(value.or_else(|| carried.next()));
            received.push(editor.body.add_parameter(fallback.block, ty));
        }
        editor.jump(resuming.block, edge(fallback.block, arguments));
        editor.jump(fallback.block, edge(each.header(), received));
        let arguments = edge_of(editor.body, each.entry).arguments.clone();
        editor.jump(self.refusal, edge(fallback.block, arguments));
        self.test_conditions(editor, self.start);
        *edge_mut(editor.body, each.entry) = self.first.into();
        versioning.settled.extend(self.headers);
    }

    /// Instead of strips, has a copy of the loop run every iteration if the conditions hold.
    pub fn divert(mut self, editor: &mut Editor, versioning: &mut Versioning, copy: BlockId) {
        self.require_assumptions(editor);
        let entry = std::mem::replace(
            edge_mut(editor.body, self.evolution.each.entry),
            self.first.into(),
        );
        editor.jump(self.start, edge(copy, entry.arguments.iter().copied()));
        editor.jump(self.refusal, entry);
        self.test_conditions(editor, self.start);
        versioning.settled.extend(self.headers);
    }

    /// Does what the last iteration does for the code after the loop.
    fn leave(
        &mut self,
        editor: &mut Editor,
        versioning: &mut Versioning,
        at: Cursor,
        finals: Vec<(Value, Final)>,
    ) {
        let mut values = Values::new();
        for (value, kind) in finals {
            values.push(match kind {
                Final::Affine(change) => self.last_value(editor, at, &change, editor.ty(value)),
                Final::Invariant => self.evolution.place(editor, self.before, value),
                Final::Carried(position) => self.carried[position],
            });
        }
        let exported = &self.evolution.each.exported;
        for (&original, value) in exported.iter().zip(values.drain(..exported.len())) {
            let address = versioning.demote(editor, &self.evolution, original);
            editor.emit_store(at, address, 0, value);
        }
        editor.jump(at.block, edge(self.trips.exit.to, values));
    }

    fn require_assumptions(&mut self, editor: &mut Editor) {
        let assumptions = self.evolution.assumptions.take().unwrap_or_default();
        if !assumptions.is_empty() {
            self.require_modest_count(editor);
        }
        for assumption in assumptions {
            let (at, (least, most)) = (self.before, assumption.limits);
            let first =
                (self.evolution).place_sum(editor, at, &assumption.value.start, Scalar::I64);
            for value in [
                first,
                self.last_value(editor, at, &assumption.value, Scalar::I64),
            ] {
                let above = editor.emit_with(at, Binary::Add, value, -least as i64);
                let span = editor.constant((most - least) as u64, Scalar::I64);
                self.require(editor, Compare::ULe, above, span);
            }
        }
    }
}
