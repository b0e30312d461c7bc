//! Decides whether the vectors for a seed are cheaper than the scalars. The unit is roughly one machine
//! instruction, times how often its block is taken to run.

use cxxlift_ir::{Binary, BlockId, Lane, Op, Scalar, Unary, Value};
use rustc_hash::FxHashSet;

use super::plan::{EXIT, Kind, Node, Plan, Point};
use super::{Seed, lane_of};
use crate::analysis::neighbours::Touch;
use crate::editor::Editor;

/// The least gain that is believed.
const MARGIN: i64 = 2;
/// What it costs to load a vector from bytes that narrower stores have just written: the load must wait
/// until they have reached the cache.
const STALL: i64 = 10;
/// How many instructions before a load are searched for such stores.
const RECENT: usize = 48;
/// A lane with more uses than this is not examined, and its seed is refused.
const USES: usize = 64;

fn scalar_cost(kind: Kind) -> i64 {
    match kind {
        Kind::Parameter => 0,
        Kind::Binary(Binary::FDiv) | Kind::Unary(Unary::Sqrt) => 5,
        _ => 1,
    }
}

fn vector_cost(editor: &Editor, plan: &Plan, node: &Node) -> i64 {
    match node.kind {
        // SSE2 multiplies only every other lane.
        Kind::Binary(Binary::Mul) => 7,
        Kind::Load(own) => {
            let first = plan.point(own.value).map_or(0, |point| point.1);
            let before = &editor.body.blocks[node.point.0].insts[..first];
            let stores = (before.iter().rev().take(RECENT))
                .filter(|&&inst| matches!(editor.op(inst), Op::Store { .. }));
            let is_fresh = stores
                .filter_map(|&inst| Touch::of(editor, inst))
                .any(|store| {
                    store.anchor == own.anchor && (own.start..own.start + 16).contains(&store.start)
                });
            if is_fresh { STALL } else { 1 }
        }
        kind => scalar_cost(kind),
    }
}

/// What it costs to take one lane out of a vector.
fn extraction_cost(ty: Scalar, index: usize) -> i64 {
    i64::from(ty.is_integer()) + i64::from(index > 0)
}

/// What it costs to put a vector together.
fn gathering_cost(editor: &Editor, lanes: &[Value]) -> i64 {
    let ty = editor.ty(lanes[0]);
    let first = 1 + i64::from(ty.is_integer());
    let each = match lane_of(ty) {
        Some(Lane::F64) => 1,
        Some(Lane::I32) => 4,
        _ => 3,
    };
    match lanes.iter().all(|&lane| editor.bits(lane).is_some()) {
        true => ty.is_integer().into(),
        false => first + each * lanes.iter().filter(|&&lane| lane != lanes[0]).count() as i64,
    }
}

impl Plan<'_> {
    /// Whether the nodes from `first` on, and the seed's store, are worth having.
    pub(super) fn pays(&self, editor: &Editor, seed: &Seed, first: usize) -> bool {
        let weight = self.weight(seed.block);
        let mut gain = weight * seed.stores.len().saturating_sub(1) as i64;
        let stored = (&seed.lanes, (seed.block, seed.last() + 1));
        let mut operands = Vec::from_iter((!seed.stores.is_empty()).then_some(stored));
        // The scalars that are still needed, and where.
        let mut needs: Vec<(Value, Point)> = Vec::new();
        let insts = &editor.body.blocks[seed.block].insts;
        let is_replaced = |user: Value| {
            self.owners.contains_key(&user) || seed.stores.iter().any(|it| insts[it.0] == user)
        };
        for node in &self.nodes[first..] {
            let saved = scalar_cost(node.kind) * node.lanes.len() as i64;
            gain += self.weight(node.point.0) * (saved - vector_cost(editor, self, node));
            let edges = self.cfg.predecessors(node.point.0);
            for (index, operand) in node.operands.iter().enumerate() {
                operands.push(match node.kind {
                    Kind::Parameter => (operand, (edges[index].from, EXIT)),
                    _ => (operand, node.point),
                });
            }
            for &lane in &node.lanes {
                if self.uses(lane).nth(USES).is_some() {
                    return false;
                }
                let is_own_test = |user| self.is_test_of_lane(editor, user);
                let others = self.uses(lane).filter(|it| {
                    !it.user
                        .is_some_and(|user| is_replaced(user) || is_own_test(user))
                });
                needs.extend(others.map(|it| (lane, it.point)));
            }
        }
        let mut gathered = FxHashSet::default();
        for (lanes, point) in operands {
            if self.node(lanes).is_none() && gathered.insert(lanes) {
                gain -= self.gathering_weight(lanes, point.0) * gathering_cost(editor, lanes);
                needs.extend(lanes.iter().map(|&lane| (lane, point)));
            }
        }
        let only_copies = matches!(
            self.nodes[first..],
            [Node {
                kind: Kind::Load(_),
                ..
            }]
        );
        gain - self.cost_of_needs(editor, needs, first)
            >= weight * (MARGIN + i64::from(only_copies))
    }

    /// Whether an instruction is a comparison that only a lane of a minimum or maximum uses.
    fn is_test_of_lane(&self, editor: &Editor, value: Value) -> bool {
        let mut users = self.uses(value).map(|it| it.user);
        matches!(editor.op(value), Op::Compare(..))
            && users
                .next()
                .flatten()
                .is_some_and(|user| self.owners.contains_key(&user))
            && users.next().is_none()
    }

    /// How often a vector is put together, once `licm` has moved that as far out as it can go.
    fn gathering_weight(&self, lanes: &[Value], user: BlockId) -> i64 {
        let homes = lanes.iter().filter_map(|&lane| self.point(lane));
        let inmost = homes.map(|home| self.weight(home.0)).max();
        inmost.unwrap_or(i64::MAX).min(self.weight(user))
    }

    /// A lane that is needed after its vector is taken out of it. One that is needed sooner stays, and
    /// then needs its own operands.
    fn cost_of_needs(&self, editor: &Editor, mut needs: Vec<(Value, Point)>, first: usize) -> i64 {
        let (mut cost, mut paid) = (0, FxHashSet::default());
        while let Some((value, (block, position))) = needs.pop() {
            let Some(&owner) = self.owners.get(&value).filter(|&&owner| owner >= first) else {
                continue;
            };
            let node = &self.nodes[owner];
            let stays = block == node.point.0 && position <= node.point.1;
            // `sinking` takes an extraction to the code after a loop, if that alone needs it.
            let weight = self.weight(node.point.0).min(self.weight(block));
            if !paid.insert((value, stays, weight)) {
                continue;
            }
            let index = node.lanes.iter().take_while(|&&lane| lane != value).count();
            let own = match self.point(value).filter(|_| stays) {
                Some(point) => {
                    (editor.body).operands(value, |operand| needs.push((operand, point)));
                    scalar_cost(node.kind)
                }
                None => extraction_cost(editor.ty(value), index),
            };
            cost += own * weight;
        }
        cost
    }
}
