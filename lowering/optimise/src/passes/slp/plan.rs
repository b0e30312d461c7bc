//! Finds the vectors that a seed's values can be computed from. The body does not change meanwhile.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Binary, BlockId, Compare, Convert, EntityRef, Lane, Op, Packed, Unary, Value, Values,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Seed, lane_of};
use crate::analysis::loops::Loops;
use crate::analysis::neighbours::{Touch, can_delay_with};
use crate::analysis::objects::Objects;
use crate::editor::Editor;

/// The most vectors for one seed, and the longest chain of them.
const NODES: usize = 96;
const DEPTH: u32 = 24;
/// The most edges into a block whose parameters become a vector.
const EDGES: usize = 4;
/// How much more often a loop's body is taken to run than what is around it, for so many levels.
const TRIPS: i64 = 8;
const LEVELS: usize = 4;

/// A block, and a position in it. Parameters are at 0, the first instruction is at 1, and the exit is at
/// `EXIT`.
pub(super) type Point = (BlockId, usize);
pub(super) const EXIT: usize = usize::MAX;

/// How a vector is computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load(Touch),
    /// Its operands are what each edge passes, in the order of the block's predecessors.
    Parameter,
    Unary(Unary),
    Binary(Binary),
    /// Every lane is shifted by this constant.
    Shift(Binary, Value),
    Packed(Packed),
    SignedToFloat,
}

/// A vector that takes the place of the instructions of its lanes.
pub(super) struct Node {
    pub lanes: Values,
    pub kind: Kind,
    /// An operand that is not a node itself is put together from its lanes.
    pub operands: SmallVec<[Values; 2]>,
    /// Where the last lane is computed. The vector follows it.
    pub point: Point,
}

/// An instruction that uses a value, or an edge that passes it to a parameter, or an exit.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub point: Point,
    pub user: Option<Value>,
}

pub(super) struct Plan<'a> {
    pub cfg: &'a Cfg,
    loops: Option<&'a Loops>,
    objects: Objects,
    points: Vec<Option<Point>>,
    /// Every use, in the order of the values.
    uses: Vec<(Value, Use)>,
    pub nodes: Vec<Node>,
    /// The node that each value is a lane of.
    pub owners: FxHashMap<Value, usize>,
    pub seeds: Vec<Seed>,
}

impl<'a> Plan<'a> {
    pub fn new(editor: &Editor, cfg: &'a Cfg, loops: Option<&'a Loops>) -> Self {
        let body = &*editor.body;
        let (mut points, mut uses) = (vec![None; body.values.len()], Vec::new());
        for &id in cfg.order() {
            let block = &body.blocks[id];
            (block.parameters.iter()).for_each(|it| points[it.index()] = Some((id, 0)));
            for (position, &value) in (1..).zip(&block.insts) {
                let (point, user) = ((id, position), Some(value));
                points[value.index()] = Some(point);
                body.operands(value, |operand| uses.push((operand, Use { point, user })));
            }
            let point = (id, EXIT);
            (block.exit).operands(|operand| uses.push((operand, Use { point, user: None })));
            for edge in &block.edges {
                for (&argument, &to) in edge.arguments.iter().zip(&body.blocks[edge.to].parameters)
                {
                    uses.push((
                        argument,
                        Use {
                            point,
                            user: Some(to),
                        },
                    ));
                }
            }
        }
        uses.sort_by_key(|entry| entry.0);
        let (nodes, owners, seeds) = Default::default();
        Self {
            cfg,
            loops,
            objects: Objects::new(editor, cfg),
            points,
            uses,
            nodes,
            owners,
            seeds,
        }
    }

    pub fn point(&self, value: Value) -> Option<Point> {
        self.points[value.index()]
    }

    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        let rest = &self.uses[self.uses.partition_point(|entry| entry.0 < value)..];
        (rest.iter().take_while(move |entry| entry.0 == value)).map(|entry| entry.1)
    }

    /// How often a block is taken to run.
    pub fn weight(&self, block: BlockId) -> i64 {
        let Some(loops) = self.loops else { return 1 };
        let around = std::iter::successors(loops.innermost(block), |&it| loops.enclosing(it));
        TRIPS.pow(around.take(LEVELS).count() as u32)
    }

    /// The node with exactly these lanes.
    pub fn node(&self, lanes: &[Value]) -> Option<usize> {
        let node = *self.owners.get(&lanes[0])?;
        (self.nodes[node].lanes[..] == *lanes).then_some(node)
    }

    /// Adds a seed and its nodes, if they pay. Tells whether they do. If a long chain does not, its
    /// upper part still may.
    pub fn try_seed(&mut self, editor: &Editor, seed: Seed) -> bool {
        let first = self.nodes.len();
        let insts = &editor.body.blocks[seed.block].insts;
        let mut spans = seed.stores.iter().map(|store| (store.0, seed.last()));
        if !spans.all(|span| can_delay_with(editor, &self.objects, insts, span, |_| false)) {
            return false;
        }
        for depth in [DEPTH, 3, 2] {
            self.grow(editor, &seed, &seed.lanes, depth, first + NODES);
            if self.pays(editor, &seed, first) {
                self.seeds.push(seed);
                return true;
            }
            for lane in self.nodes.drain(first..).flat_map(|node| node.lanes) {
                self.owners.remove(&lane);
            }
        }
        false
    }

    fn grow(&mut self, editor: &Editor, seed: &Seed, lanes: &Values, depth: u32, limit: usize) {
        let is_free =
            |at: usize| !self.owners.contains_key(&lanes[at]) && !lanes[..at].contains(&lanes[at]);
        if depth == 0 || self.nodes.len() >= limit || !(0..lanes.len()).all(is_free) {
            return;
        }
        let Some(node) = self.node_of(editor, seed, lanes) else {
            return;
        };
        let operands = node.operands.clone();
        self.owners
            .extend(lanes.iter().map(|&lane| (lane, self.nodes.len())));
        self.nodes.push(node);
        for operand in &operands {
            self.grow(editor, seed, operand, depth - 1, limit);
        }
    }

    fn node_of(&self, editor: &Editor, seed: &Seed, lanes: &Values) -> Option<Node> {
        let points: SmallVec<[Point; 4]> = lanes
            .iter()
            .map(|&it| self.point(it))
            .collect::<Option<_>>()?;
        let point @ (block, last) = *points.iter().max()?;
        if points.iter().any(|point| point.0 != block) {
            return None;
        }
        let (kind, operands) = match editor.op(lanes[0]) {
            Op::Parameter if last == 0 => (Kind::Parameter, self.passed(editor, block, lanes)?),
            Op::Load { .. } => {
                let loads: SmallVec<[Touch; 4]> = lanes
                    .iter()
                    .map(|&it| Touch::of(editor, it))
                    .collect::<Option<_>>()?;
                let insts = &editor.body.blocks[block].insts;
                // The seed's own stores wait for longer than the loads do.
                let waits = |at| {
                    block == seed.block
                        && last <= seed.last()
                        && seed.stores.iter().any(|it| it.0 == at)
                };
                let are_joined = loads.windows(2).all(|pair| pair[0].precedes(pair[1]))
                    && points.iter().all(|point| {
                        can_delay_with(editor, &self.objects, insts, (point.1 - 1, last - 1), waits)
                    });
                (are_joined.then_some(Kind::Load(loads[0]))?, SmallVec::new())
            }
            _ => operation(editor, lanes)?,
        };
        Some(Node {
            lanes: lanes.clone(),
            kind,
            operands,
            point,
        })
    }

    /// What each edge passes to some parameters.
    fn passed(
        &self,
        editor: &Editor,
        block: BlockId,
        lanes: &Values,
    ) -> Option<SmallVec<[Values; 2]>> {
        let (blocks, edges) = (&editor.body.blocks, self.cfg.predecessors(block));
        // Nothing can be computed between a call and its edges.
        if !(1..=EDGES).contains(&edges.len())
            || edges.iter().any(|it| editor.invoked(it.from).is_some())
        {
            return None;
        }
        let position = |lane| blocks[block].parameters.iter().position(|it| it == lane);
        let positions: SmallVec<[usize; 4]> = lanes.iter().map(position).collect::<Option<_>>()?;
        let edges = edges
            .iter()
            .map(|it| &blocks[it.from].edges[it.edge as usize]);
        Some(
            edges
                .map(|edge| positions.iter().map(|&at| edge.arguments[at]).collect())
                .collect(),
        )
    }
}

/// The vector operation that does what an instruction does, and the instruction's operands.
fn lane_operation(editor: &Editor, value: Value) -> Option<(Kind, Values)> {
    use Binary::{Add, And, FAdd, FDiv, FMul, FSub, Mul, Or, SShr, Shl, Sub, UShr, Xor};
    let lane = lane_of(editor.ty(value))?;
    let (kind, operands) = match editor.op(value) {
        Op::Unary(op @ (Unary::FNeg | Unary::FAbs | Unary::Sqrt | Unary::Neg | Unary::Not), a) => {
            (Kind::Unary(op), &[a][..])
        }
        Op::Binary(op @ (Add | Sub | And | Or | Xor | FAdd | FSub | FMul | FDiv), a, b) => {
            (Kind::Binary(op), &[a, b][..])
        }
        Op::Binary(Mul, a, b) if lane == Lane::I32 => (Kind::Binary(Mul), &[a, b][..]),
        Op::Binary(op @ (Shl | UShr | SShr), a, count) if op != SShr || lane == Lane::I32 => {
            editor.bits(count)?;
            (Kind::Shift(op, count), &[a][..])
        }
        Op::Convert(Convert::SignedToFloat, a)
            if lane == Lane::F32 && lane_of(editor.ty(a)) == Some(Lane::I32) =>
        {
            (Kind::SignedToFloat, &[a][..])
        }
        Op::Select(test, a, b) => match editor.op(test) {
            Op::Compare(Compare::FLt, x, y) if (x, y) == (a, b) => {
                (Kind::Packed(Packed::Min), &[a, b][..])
            }
            Op::Compare(Compare::FLt, x, y) if (y, x) == (a, b) => {
                (Kind::Packed(Packed::Max), &[a, b][..])
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((kind, Values::from_slice(operands)))
}

/// The operation that all lanes share, and its operands.
fn operation(editor: &Editor, lanes: &Values) -> Option<(Kind, SmallVec<[Values; 2]>)> {
    use Binary::{Add, And, FAdd, FMul, Mul, Or, Xor};
    let (kind, mut previous) = lane_operation(editor, lanes[0])?;
    let mut operands: SmallVec<[Values; 2]> = previous
        .iter()
        .map(|&it| Values::from_elem(it, 1))
        .collect();
    for &lane in &lanes[1..] {
        let (other, mut own) = lane_operation(editor, lane)?;
        if other != kind {
            return None;
        }
        let fit = |a, b| likeness(editor, previous[0], a) + likeness(editor, previous[1], b);
        if matches!(kind, Kind::Binary(Add | Mul | And | Or | Xor | FAdd | FMul))
            && fit(own[1], own[0]) > fit(own[0], own[1])
        {
            own.swap(0, 1);
        }
        operands
            .iter_mut()
            .zip(&own)
            .for_each(|(all, &it)| all.push(it));
        previous = own;
    }
    Some((kind, operands))
}

/// How well a value suits the lane after another.
fn likeness(editor: &Editor, before: Value, value: Value) -> u32 {
    let loads = Touch::of(editor, before).zip(Touch::of(editor, value));
    match (editor.op(before), editor.op(value)) {
        _ if before == value || loads.is_some_and(|(a, b)| a.precedes(b)) => 3,
        (Op::Binary(a, ..), Op::Binary(b, ..)) if a == b => 2,
        (a, b) => (std::mem::discriminant(&a) == std::mem::discriminant(&b)).into(),
    }
}
