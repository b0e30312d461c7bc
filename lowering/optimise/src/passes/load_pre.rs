//! Partial redundancy elimination of loads: moves a load through a block's parameter to the block's
//! predecessors.
//!
//! ```text
//! Before                            After
//! b1: Jump b3(slot0)                b1: v3 = Load [slot0]
//!                                       Jump b3(v3)
//! b2: Jump b3(slot1)                b2: v4 = Load [slot1]
//!                                       Jump b3(v4)
//! b3(v1): v2 = Load [v1]            b3(v2): Return v2
//!     Return v2
//! ```
//!
//! `std::min(a, b)` returns a reference, so once it is inlined the addresses of both arguments meet in
//! a parameter, and neither slot can be promoted. After this pass their values meet instead. Arguments
//! that are not in slots gain too: the comparison has just loaded them, so `gvn` removes the new loads.

use std::mem;

use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{Access, BlockId, Edge, EntityRef, Exit, Op, Scalar, Value};

use crate::analysis::Analyses;
use crate::analysis::alias::{Effect, Place};
use crate::analysis::loops::closes_cycle;
use crate::analysis::size::BLOCK_PARAMETERS;
use crate::editor::{Cursor, Editor};
use crate::reset;

/// The most edges that a load is copied to.
const PREDECESSORS: usize = 4;
/// The most loads that are moved out of one block at a time.
const LOADS: usize = 8;
/// How many instructions are searched for an earlier load.
const RECENT: usize = 12;

/// A load that is to become a parameter of `join`.
#[derive(Clone, Copy)]
struct Move {
    join: BlockId,
    /// The position of the parameter of `join` that is the load's address.
    position: usize,
    offset: i32,
    ty: Scalar,
    load: Value,
}

#[derive(Default)]
pub(crate) struct LoadPre {
    /// For each block, the join that leads to it, if nothing is written or called from the start of
    /// that join to the end of the block.
    quiet_since: Vec<Option<BlockId>>,
    moves: Vec<Move>,
}

impl LoadPre {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &Analyses) -> bool {
        let cfg = analyses.cfg();
        reset(&mut self.quiet_since, editor.body.blocks.len(), None);
        self.moves.clear();
        for &block in cfg.order() {
            let join = match cfg.sole_predecessor(block) {
                Some(only) => self.quiet_since[only.from.index()],
                None => Some(block).filter(|_| is_small_join(editor, cfg, block)),
            };
            self.quiet_since[block.index()] =
                join.filter(|&join| self.scan(editor, cfg, join, block));
        }
        self.moves.sort_by_key(|chosen| chosen.join);
        for moves in self.moves.chunk_by(|a, b| a.join == b.join) {
            apply(editor, cfg, &moves[..moves.len().min(LOADS)]);
        }
        !self.moves.is_empty()
    }

    /// Chooses among the loads before the block's first write or call. Tells whether the block has
    /// neither.
    fn scan(&mut self, editor: &Editor, cfg: &Cfg, join: BlockId, block: BlockId) -> bool {
        for &load in &editor.body.blocks[block].insts {
            // A load that may fault must not overtake the check of its address.
            let is_barrier = matches!(editor.op(load), Op::Call(_) | Op::Check(..));
            if is_barrier || !matches!(editor.effect(load), Effect::None) {
                return false;
            }
            let Op::Load {
                address,
                offset,
                access: Access::Plain,
            } = editor.op(load)
            else {
                continue;
            };
            let mut parameters = editor.body.blocks[join].parameters.iter();
            let Some(position) = parameters.position(|&parameter| parameter == address) else {
                continue;
            };
            let passed = || incoming(editor, cfg, join).map(|edge| edge.arguments[position]);
            let ty = editor.ty(load);
            let is_in_slot =
                |address| editor.is_in_slot(editor.place(address, offset, editor.size(load)));
            let was_loaded = |(edge, address): (&Incoming, Value)| {
                is_at_hand(
                    editor,
                    cfg,
                    edge.from,
                    editor.place(address, offset, editor.size(load)),
                )
            };
            let is_harmless = passed().all(is_in_slot);
            let pays = passed().any(is_in_slot)
                || cfg.predecessors(join).iter().zip(passed()).all(was_loaded);
            // A load in a block after the join might never have run, so it moves only if it cannot
            // fault.
            if is_harmless || block == join && pays {
                self.moves.push(Move {
                    join,
                    position,
                    offset,
                    ty,
                    load,
                });
            }
        }
        true
    }
}

fn incoming<'a>(editor: &'a Editor, cfg: &'a Cfg, join: BlockId) -> impl Iterator<Item = &'a Edge> {
    let edges = cfg.predecessors(join).iter();
    edges.map(|edge| &editor.body.blocks[edge.from].edges[edge.edge as usize])
}

/// Whether a place was loaded just before the end of a block, or of its only predecessor.
fn is_at_hand(editor: &Editor, cfg: &Cfg, block: BlockId, place: Place) -> bool {
    let earlier = cfg.sole_predecessor(block).map(|only| only.from);
    let blocks = [block].into_iter().chain(earlier);
    let insts = blocks.flat_map(|block| editor.body.blocks[block].insts.iter().rev());
    let mut quiet = insts
        .take(RECENT)
        .take_while(|&&value| matches!(editor.effect(value), Effect::None));
    quiet.any(|&value| match editor.op(value) {
        Op::Load {
            address, offset, ..
        } => editor.place(address, offset, editor.size(value)) == place,
        _ => false,
    })
}

fn is_small_join(editor: &Editor, cfg: &Cfg, join: BlockId) -> bool {
    let predecessors = cfg.predecessors(join);
    (2..=PREDECESSORS).contains(&predecessors.len())
        && (1..=BLOCK_PARAMETERS).contains(&editor.body.blocks[join].parameters.len())
        && predecessors
            .iter()
            .all(|edge| editor.invoked(edge.from).is_none())
        && !closes_cycle(cfg, join)
}

/// Puts a block with the loads on each edge to the join. The old loads are left unused.
fn apply(editor: &mut Editor, cfg: &Cfg, moves: &[Move]) {
    let join = moves[0].join;
    for incoming in cfg.predecessors(join) {
        let block = editor.body.add_block();
        let edge = &mut editor.body.blocks[incoming.from].edges[incoming.edge as usize];
        let mut edge = mem::replace(edge, block.into());
        for chosen in moves {
            let site = editor.body.values[chosen.load].site;
            let address = edge.arguments[chosen.position];
            let loaded =
                editor.emit_load(Cursor { block, site }, address, chosen.offset, chosen.ty);
            editor.body.values[loaded].promises = editor.body.values[chosen.load].promises;
            edge.arguments.push(loaded);
        }
        editor.body.set_exit(block, Exit::Jump, [edge]);
    }
    for chosen in moves {
        let parameter = editor.body.add_parameter(join, chosen.ty);
        editor.replace(chosen.load, parameter);
    }
}
