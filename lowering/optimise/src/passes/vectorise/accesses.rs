//! The loads and stores of a loop, and the conditions under which each can run for several iterations
//! before the next one runs for any.

use std::ops::RangeInclusive;

use cxxlift_ir::{Access as Kind, Binary, BlockId, Compare, Op, Scalar, ScopeId, Value};

use crate::analysis::evolution::Evolution;
use crate::analysis::objects::{Object, Objects};
use crate::analysis::sums::{Affine, Sum};
use crate::editor::{Editor, is_pure};
use crate::transform::fold::evaluate::is_word;
use crate::transform::strip_mining::StripMining;

/// The most accesses of a loop, and the most tests of their addresses.
const ACCESSES: usize = 48;
const TESTS: usize = 12;
/// The greatest step or constant distance that is reasoned about.
const REACH: u64 = 1 << 30;

pub(super) struct Access {
    pub inst: Value,
    pub address: Affine,
    pub ty: Scalar,
    pub is_store: bool,
    /// Its place among the accesses of an iteration, as the loop was written.
    position: usize,
    object: Object,
    /// Whether it is a store that is made together with the next, which is of its neighbours.
    pub is_paired: bool,
}

impl Access {
    pub fn size(&self) -> u32 {
        self.ty.size().get() as u32
    }

    /// If two accesses take turns at the elements of an array, whether this one has the later.
    pub fn follows(&self, other: &Self) -> Option<bool> {
        let (size, distance) = (i64::from(self.size()), self.address.beyond(&other.address)?);
        (self.ty == other.ty
            && self.step() == Some(2 * size)
            && distance.unsigned_abs() == size as u64)
            .then_some(distance > 0)
    }

    pub fn step(&self) -> Option<i64> {
        (self.address.step.as_number()).filter(|it| it.unsigned_abs() < REACH)
    }
}

/// In the order in which they are to be made.
pub(super) struct Accesses(pub Vec<Access>);

/// A test at run time, of two groups of accesses whose addresses have these terms.
enum Test {
    /// They move together, and the second must not be ahead of the first by any of these distances.
    Distance([Sum; 2], RangeInclusive<i64>),
    /// Over the whole loop they must not meet. Each has its step, and the bytes of its first iteration.
    Extents([(Sum, i64, RangeInclusive<i64>); 2]),
}

/// Whether every iteration runs the block at this position, since no edge leads past it.
fn always_runs(editor: &Editor, blocks: &[BlockId], position: usize) -> bool {
    let mut edges = blocks[..position]
        .iter()
        .flat_map(|&id| &editor.body.blocks[id].edges);
    edges.all(|edge| blocks[..=position].contains(&edge.to))
}

/// Moves a store of every other element down to that of the elements between.
fn pair_stores(all: &mut [Access]) {
    for second in 0..all.len() {
        let is_free = |it: usize| {
            all[it].is_store && !all[it].is_paired && !(it > 0 && all[it - 1].is_paired)
        };
        if is_free(second)
            && let Some(first) =
                (0..second).find(|&it| is_free(it) && all[it].follows(&all[second]).is_some())
        {
            all[first].is_paired = true;
            all[first..second].rotate_left(1);
        }
    }
}

impl Accesses {
    /// There are none if the loop has any other effect, or an access that cannot be followed.
    pub fn find(editor: &mut Editor, objects: &Objects, evolution: &mut Evolution) -> Option<Self> {
        let (blocks, mut all) = (&evolution.each.blocks, Vec::<Access>::new());
        let mut doubtful = Vec::new();
        for (position, &id) in blocks.iter().enumerate() {
            let is_sure = always_runs(editor, blocks, position);
            for inst in editor.body.blocks[id].insts.clone() {
                let (ty, is_store, pointer) = match editor.op(inst) {
                    Op::Load {
                        address,
                        access: Kind::Plain | Kind::Invariant,
                        ..
                    } => (editor.ty(inst), false, address),
                    Op::Store {
                        address,
                        access: Kind::Plain,
                        value,
                        ..
                    } if is_sure => (editor.ty(value), true, address),
                    op if is_pure(op) => continue,
                    _ => return None,
                };
                let address = evolution.address(editor, inst)?;
                let is_steady = address.step.is_zero();
                let is_element = is_word(ty) || matches!(ty, Scalar::F32 | Scalar::F64);
                (is_element && all.len() < ACCESSES && !(is_store && is_steady)).then_some(())?;
                // Such a load is made before the loop, and tested afterwards. So it must not lead to
                // another, if a store of the first iteration could be what makes its value valid.
                if is_steady {
                    let is_early = !all.iter().any(|it| it.is_store);
                    let is_direct = address
                        .start
                        .terms
                        .iter()
                        .all(|it| !evolution.is_inside(it.0));
                    (is_sure && (is_early || is_direct && evolution.steady_loads.is_empty()))
                        .then_some(())?;
                    evolution.steady_loads.insert(inst);
                }
                doubtful.push(!is_sure);
                all.push(Access {
                    position: all.len(),
                    object: objects.of(editor, pointer),
                    is_paired: false,
                    inst,
                    address,
                    ty,
                    is_store,
                });
            }
        }
        // A load that an iteration may skip is safe only if the same bytes are accessed anyway.
        let sure = || all.iter().zip(&doubtful).filter(|it| !it.1).map(|it| it.0);
        let is_safe = |load: &Access| {
            sure().any(|it| it.address.beyond(&load.address) == Some(0) && it.size() >= load.size())
        };
        all.iter().all(is_safe).then_some(())?;
        pair_stores(&mut all);
        Some(Self(all))
    }

    /// For an access of every other element, whether another access is of those before them or after
    /// them. So both can be read at once.
    pub fn follows_neighbour(&self, access: &Access) -> Option<bool> {
        self.0.iter().find_map(|other| access.follows(other))
    }

    /// The loads that must be made before a store.
    pub fn loads_before<'a>(
        &'a self,
        editor: &'a Editor,
        objects: &'a Objects,
        store: usize,
    ) -> impl Iterator<Item = usize> {
        let is_at_risk = move |load: &Access| {
            !load.is_store
                && !load.address.step.is_zero()
                && objects.may_meet(editor, load.object, self.0[store].object)
        };
        (0..store).filter(move |&it| is_at_risk(&self.0[it]))
    }

    /// The sizes of the elements that differ from one iteration to the next.
    pub fn moving_sizes(&self) -> impl Iterator<Item = u32> {
        (self.0.iter().filter(|it| !it.address.step.is_zero())).map(Access::size)
    }

    /// Adds the conditions for running so many iterations at once, unless they are too many or cannot hold.
    pub fn require_independence(
        &self,
        editor: &mut Editor,
        objects: &Objects,
        mining: &mut StripMining,
        lanes: u32,
    ) -> Option<()> {
        let mut tests: Vec<Test> = Vec::new();
        for (position, second) in self.0.iter().enumerate() {
            // The lanes of one store are written in order, or do not overlap.
            for first in self.0[..position]
                .iter()
                .filter(|it| it.is_store || second.is_store)
            {
                // The iterations will overlap, and with them the lives of their variables.
                if let Some(slot) = objects.sharing_frame(editor, first.object, second.object) {
                    editor.body.slots[slot].scope = ScopeId::ROOT;
                }
                // Types say only that a load does not read what a store has written.
                let is_read_first =
                    !first.is_store || !second.is_store && second.address.step.is_zero();
                if objects.may_meet(editor, first.object, second.object)
                    && !(is_read_first && objects.are_apart(editor, first.inst, second.inst))
                    && let Some(test) = Test::of([first, second], lanes)?
                    && !tests.iter_mut().any(|known| known.absorb(&test))
                {
                    (tests.len() < TESTS).then(|| tests.push(test))?;
                }
            }
        }
        tests.iter().for_each(|test| test.require(editor, mining));
        Some(())
    }
}

fn hull(a: &RangeInclusive<i64>, b: &RangeInclusive<i64>) -> RangeInclusive<i64> {
    *a.start().min(b.start())..=*a.end().max(b.end())
}

impl Test {
    /// The test that two accesses need, if any. There is no answer if they surely conflict, or cannot be
    /// tested.
    fn of(pair @ [first, second]: [&Access; 2], lanes: u32) -> Option<Option<Self>> {
        let (steps, starts) = (
            [first.step()?, second.step()?],
            pair.map(|it| &it.address.start),
        );
        (starts.iter().all(|it| it.constant.unsigned_abs() < REACH)).then_some(())?;
        let sizes = pair.map(|it| i64::from(it.size()));
        if steps[0] != steps[1] {
            let extent = |side: usize| {
                let first = starts[side].constant;
                (
                    starts[side].without_constant(),
                    steps[side],
                    first..=first + sizes[side] - 1,
                )
            };
            return Some(Some(Self::Extents([0, 1].map(extent))));
        }
        // The first access of a later iteration will run before the second of an earlier one, and
        // before that of its own if they have changed places.
        let nearest = i64::from(first.position < second.position);
        let meets = |later: i64| later * steps[0] - sizes[1] + 1..=later * steps[0] + sizes[0] - 1;
        if let Some(distance) = starts[1].beyond(starts[0]) {
            return (nearest..lanes.into())
                .all(|later| !meets(later).contains(&distance))
                .then_some(None);
        }
        let (all, known) = (
            hull(&meets(nearest), &meets(i64::from(lanes) - 1)),
            starts[1].constant - starts[0].constant,
        );
        Some(Some(Self::Distance(
            starts.map(Sum::without_constant),
            all.start() - known..=all.end() - known,
        )))
    }

    /// Makes this test cover another of the same groups, and tells whether it is one.
    fn absorb(&mut self, other: &Self) -> bool {
        let same = |a: &Sum, b: &Sum| a.beyond(b).is_some();
        match (self, other) {
            (Self::Distance([a, b], own), Self::Distance([x, y], theirs))
                if same(a, x) && same(b, y) =>
            {
                *own = hull(own, theirs);
                true
            }
            (Self::Extents(own), Self::Extents([x, y])) => {
                [[x, y], [y, x]].into_iter().any(|theirs| {
                    let is_alike = own
                        .iter()
                        .zip(theirs)
                        .all(|(a, b)| same(&a.0, &b.0) && a.1 == b.1);
                    if is_alike {
                        own.iter_mut()
                            .zip(theirs)
                            .for_each(|(a, b)| a.2 = hull(&a.2, &b.2));
                    }
                    is_alike
                })
            }
            _ => false,
        }
    }

    fn require(&self, editor: &mut Editor, mining: &mut StripMining) {
        let at = mining.before;
        let (lead, span) = match self {
            Self::Distance([first, second], bad) => {
                let lead = second
                    .clone()
                    .plus(first, -1)
                    .plus(&Sum::number(*bad.start()), -1);
                (lead, Sum::number(bad.end() - bad.start()))
            }
            // The distance from the lowest byte of one to the highest of the other lies within the sum of
            // their lengths, just if they meet.
            Self::Extents(both) => {
                mining.require_modest_count(editor);
                let last = Sum::of(editor.emit_with(at, Binary::Add, mining.count, -1));
                let [(low, high), (other_low, other_high)] =
                    both.clone().map(|(terms, step, bytes)| {
                        let end = |byte: i64, step: i64| {
                            terms.clone().plus(&Sum::number(byte), 1).plus(&last, step)
                        };
                        (
                            end(*bytes.start(), step.min(0)),
                            end(*bytes.end(), step.max(0)),
                        )
                    });
                let lead = other_high.plus(&low, -1);
                (lead.clone(), lead.plus(&high, 1).plus(&other_low, -1))
            }
        };
        let [lead, span] =
            [lead, span].map(|it| mining.evolution.place_sum(editor, at, &it, Scalar::I64));
        mining.require(editor, Compare::ULt, span, lead);
    }
}
