//! Live-range splitting: gives a loop without calls its own copies of the values that cross its borders.
//!
//! ```text
//! Before                            After
//! b0: Call @f()                     b0: Call @f()
//!     Jump b1(v0)                       v5 = Move v0
//!                                       v6 = Move v1
//!                                       Jump b1(v5)
//! b1(v2): v3 = FAdd v2, v1          b1(v2): v3 = FAdd v2, v6
//!     Branch v4, b1(v3), b2             Branch v4, b1(v3), b2
//! b2: Call @f()                     b2: v7 = Move v3
//!     Return v3                         Call @f()
//!                                       Return v7
//! ```
//!
//! Few registers survive a call. Cranelift's allocator cuts the life of a value that crosses calls in a
//! few places, and then gives up and reloads the value at each use, even in a loop that has registers to
//! spare. A copy that lives only in the loop keeps its register. This pass comes last, since any other
//! would see through the copies.

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{BlockId, Body, EntityRef, Op, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::loops::Loops;
use crate::editor::Editor;
use crate::transform::cloner::definitions;
use crate::transform::moves::{add_move, is_movable, makes_call, rename, split_edge, unwinds};

/// The most copies before one loop. More would not fit in the registers.
const COPIES: usize = 28;
/// The most exits of one loop at which its values are copied.
const EXITS: usize = 6;

/// What is known of a function before it is changed.
struct Survey<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    /// For each block, the header of the outermost loop without calls that holds it.
    regions: Vec<Option<BlockId>>,
    /// For each rank, how many blocks before it make a call.
    calls_before: Vec<u32>,
    /// The block that defines each value, and the rank of the last one that uses it.
    lives: Vec<Option<(BlockId, usize)>>,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let Some((cfg, dominators, loops)) = analyses.loops(editor.body) else {
        return false;
    };
    let Some(mut survey) = Survey::of(editor.body, cfg, dominators, loops) else {
        return false;
    };
    let before = editor.body.values.len();
    survey.copy_at_exits(editor.body);
    survey.copy_at_entries(editor.body);
    editor.body.values.len() > before
}

impl<'a> Survey<'a> {
    /// Gives `None` if there is nothing to do.
    fn of(body: &Body, cfg: &'a Cfg, dominators: &'a Dominators, loops: &'a Loops) -> Option<Self> {
        let (mut has_call, mut calls_before) = (vec![false; body.blocks.len()], vec![0]);
        for &id in cfg.order() {
            let is_calling = makes_call(body, id);
            calls_before.push(calls_before[calls_before.len() - 1] + u32::from(is_calling));
            let mut around = loops.innermost(id).filter(|_| is_calling);
            while let Some(header) = around.filter(|it| !has_call[it.index()]) {
                has_call[header.index()] = true;
                around = loops.enclosing(header);
            }
        }
        let mut regions = vec![None; body.blocks.len()];
        for &id in cfg.order() {
            let is_start = loops.is_header(id) && !has_call[id.index()] && !body.blocks[id].is_cold;
            let outer = loops
                .enclosing(id)
                .and_then(|header| regions[header.index()]);
            regions[id.index()] = outer.or(is_start.then_some(id));
        }
        if calls_before.last() == Some(&0) || regions.iter().all(Option::is_none) {
            return None;
        }
        let mut lives = vec![None; body.values.len()];
        for (rank, &id) in cfg.order().iter().enumerate() {
            definitions(body, id).for_each(|value| lives[value.index()] = Some((id, rank)));
            let mut note =
                |value: Value| lives[value.index()].iter_mut().for_each(|it| it.1 = rank);
            (body.blocks[id].insts.iter()).for_each(|&value| body.operands(value, &mut note));
            body.blocks[id].exit_operands(note);
        }
        Some(Self {
            cfg,
            dominators,
            loops,
            regions,
            calls_before,
            lives,
        })
    }

    fn region_of(&self, value: Value) -> Option<BlockId> {
        self.regions[self.lives.get(value.index()).copied()??.0.index()]
    }

    /// Whether a value that crosses the border of a region may cross a call too, and can be copied.
    fn is_endangered(&self, body: &Body, value: Value, region: BlockId) -> bool {
        let Some(&Some((home, last))) = self.lives.get(value.index()) else {
            return false;
        };
        // A parameter shares its register with the arguments, which may have crossed calls.
        let first = match body.op(value) {
            Op::Parameter if self.regions[home.index()].is_none() => 0,
            _ => self.cfg.rank(home),
        };
        is_movable(body, value)
            && (self.loops.enclosing(region).is_some()
                || self.calls_before[last + 1] > self.calls_before[first])
    }

    /// Copies a region's values at the start of each block that only an exit leads to, for the blocks that
    /// it dominates.
    fn copy_at_exits(&mut self, body: &mut Body) {
        let mut exits: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for &id in self.cfg.order() {
            if let Some(edge) = self.cfg.sole_predecessor(id)
                && let Some(region) = self.regions[edge.from.index()]
                && self.regions[id.index()].is_none()
            {
                let exits = exits.entry(region).or_default();
                exits.extend((exits.len() < EXITS).then_some(id));
            }
        }
        let (mut copies, mut placed) = (FxHashMap::default(), Vec::new());
        for &id in self.cfg.order() {
            rename(body, id, |body, value| {
                let region = self.region_of(value).filter(|&region| {
                    self.regions[id.index()] != Some(region)
                        && self.is_endangered(body, value, region)
                });
                let mut exits = region.and_then(|it| exits.get(&it)).into_iter().flatten();
                let Some(&exit) = exits.find(|&&it| self.dominators.dominates(it, id)) else {
                    return value;
                };
                *copies.entry((exit, value)).or_insert_with(|| {
                    placed.push((exit, add_move(body, value), value));
                    placed[placed.len() - 1].1
                })
            });
        }
        self.lives.resize(body.values.len(), None);
        placed.sort_unstable();
        for group in placed.chunk_by(|a, b| a.0 == b.0) {
            (body.blocks[group[0].0].insts).splice(0..0, group.iter().map(|it| it.1));
        }
        for (exit, copy, value) in placed {
            self.lives[copy.index()] = self.lives[value.index()].map(|it| (exit, it.1));
        }
    }

    /// Copies what a region uses from outside, on the edge by which it is entered.
    fn copy_at_entries(&self, body: &mut Body) {
        let entry = |body: &Body, region: BlockId| match *self.cfg.entries(region) {
            [only] if !unwinds(body, only) => Some(only),
            _ => None,
        };
        let mut copies: FxHashMap<BlockId, Vec<(Value, Value)>> = FxHashMap::default();
        for &id in self.cfg.order() {
            let Some(region) = self.regions[id.index()].filter(|&it| entry(body, it).is_some())
            else {
                continue;
            };
            let copies = copies.entry(region).or_default();
            rename(body, id, |body, value| {
                match copies.iter().find(|it| it.0 == value) {
                    Some(&(_, copy)) => copy,
                    None if copies.len() < COPIES
                        && self.region_of(value) != Some(region)
                        && self.is_endangered(body, value, region) =>
                    {
                        copies.push((value, add_move(body, value)));
                        copies[copies.len() - 1].1
                    }
                    None => value,
                }
            });
        }
        for &header in self.cfg.order() {
            if let (Some(copies), Some(edge)) = (copies.get(&header), entry(body, header)) {
                let is_moved = |body: &Body, value| self.is_endangered(body, value, header);
                let passed = &body.blocks[edge.from].edges[edge.edge as usize].arguments;
                if !copies.is_empty() || passed.iter().any(|&it| is_moved(body, it)) {
                    let way = split_edge(body, edge, is_moved);
                    body.blocks[way].insts.extend(copies.iter().map(|it| it.1));
                }
            }
        }
    }
}
