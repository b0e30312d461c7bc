//! Range tests: merges a chain of branches that compare one word with constants, and share a target.
//!
//! ```text
//! Before                            After
//! b0: v1 = SLe 48, v0               b0: v1 = Add v0, -48
//!     Branch v1, b1, b3                 v2 = ULe v1, 9
//! b1: v2 = SLe v0, 57                   Branch v2, b2, b3
//!     Branch v2, b2, b3
//! ```
//!
//! Three or more tests of values that lie within 64 of each other become the test of one bit of a mask.
//! A float that is clamped between two constants needs no branch at all, but a minimum and a maximum.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, BlockId, Compare, Convert, Edge, EntityRef, Exit, Op, Scalar, Value};

use crate::analysis::Analyses;
use crate::analysis::arcs::Arc;
use crate::analysis::use_counts::UseCounts;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::{float, mask};

/// The most branches that become one.
const CHAIN: usize = 16;
/// The fewest branches that are worth a mask.
const FEWEST_FOR_MASK: usize = 3;

/// The values that lead to the shared target.
#[derive(Clone, Copy)]
enum Members {
    Arc(Arc),
    /// Those of an arc whose bits are set, counting from its first.
    Mask(Arc, u64),
}

/// Branches that can become one.
struct Chain {
    word: Value,
    members: Members,
    /// The blocks after the first.
    blocks: Vec<BlockId>,
    edges: [Edge; 2],
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let uses = UseCounts::of(editor.body, cfg);
    let mut is_merged = vec![false; editor.body.blocks.len()];
    for &block in cfg.order() {
        if let Some(arm) = clamp(editor, cfg, block) {
            is_merged[arm.index()] = true;
        } else if !is_merged[block.index()]
            && let Some(chain) = (0..2).find_map(|shared| chain(editor, cfg, &uses, block, shared))
        {
            (chain.blocks.iter()).for_each(|block| is_merged[block.index()] = true);
            merge(editor, block, chain);
        }
    }
    is_merged.contains(&true)
}

/// Rewrites `x < low ? low : min(x, high)` or its mirror image. Gives the block that it has emptied.
fn clamp(editor: &mut Editor, cfg: &Cfg, block: BlockId) -> Option<BlockId> {
    let blocks = &editor.body.blocks;
    let (&Exit::Branch(test), [short, long]) = (&blocks[block].exit, &blocks[block].edges[..])
    else {
        return None;
    };
    let (arm, Op::Compare(Compare::FLt, a, b)) = (long.to, editor.op(test)) else {
        return None;
    };
    let (&[inner_test, inner], Exit::Jump) = (&blocks[arm].insts[..], &blocks[arm].exit) else {
        return None;
    };
    let is_low = editor.bits(b).is_some();
    let (x, limit) = if is_low { (a, b) } else { (b, a) };
    let Op::Select(_, other, _) = editor.op(inner) else {
        return None;
    };
    let less = |a, b| {
        if is_low {
            Op::Compare(Compare::FLt, a, b)
        } else {
            Op::Compare(Compare::FLt, b, a)
        }
    };
    let number = |value| float(editor.bits(value)?, editor.ty(value));
    let (low, high) = if is_low {
        (limit, other)
    } else {
        (other, limit)
    };
    let mut edge = blocks[arm].edges[0].clone();
    let position = edge.arguments.iter().position(|&it| it == inner)?;
    edge.arguments[position] = limit;
    let is_clamp = editor.op(inner) == Op::Select(inner_test, other, x)
        && editor.op(inner_test) == less(other, x)
        && number(low)? < number(high)?
        && edge == *short
        && blocks[arm].parameters.is_empty()
        && cfg.sole_predecessor(arm).is_some();
    if !is_clamp {
        return None;
    }
    let at = Cursor {
        block,
        site: blocks[block].exit_site,
    };
    let insts = std::mem::take(&mut editor.body.blocks[arm].insts);
    editor.body.blocks[block].insts.extend(insts);
    let test = editor.emit(at, less(inner, limit), Scalar::I8);
    edge.arguments[position] = editor.emit(at, Op::Select(test, limit, inner), editor.ty(x));
    editor.jump(block, edge);
    Some(arm)
}

/// The word that a block's branch tests, and the values for which it takes this edge.
fn tested(editor: &Editor, block: BlockId, edge: usize) -> Option<(Value, Arc)> {
    let Exit::Branch(test) = editor.body.blocks[block].exit else {
        return None;
    };
    Arc::of(editor, test, edge == 0)
}

/// The longest chain from a block in which each branch has an edge like the one at `shared`.
fn chain(
    editor: &Editor,
    cfg: &Cfg,
    uses: &UseCounts,
    head: BlockId,
    shared: usize,
) -> Option<Chain> {
    let (word, arc) = tested(editor, head, shared)?;
    let (all, edges) = (mask(editor.ty(word)), &editor.body.blocks[head].edges);
    let (target, mut onward) = (&edges[shared], &edges[1 - shared]);
    let (mut arcs, mut blocks, mut best) = (vec![arc], Vec::new(), None);
    while blocks.len() < CHAIN {
        let block = &editor.body.blocks[onward.to];
        let only_tests = match block.insts[..] {
            [] => true,
            [test] => block.exit == Exit::Branch(test) && uses.get(test) == 1,
            _ => false,
        };
        let is_link = only_tests
            && block.parameters.is_empty()
            && !block.is_cold
            && cfg.sole_predecessor(onward.to).is_some();
        let index = is_link.then(|| block.edges.iter().position(|edge| edge == target));
        let Some(index) = index.flatten() else { break };
        let Some((_, arc)) = tested(editor, onward.to, index).filter(|it| it.0 == word) else {
            break;
        };
        blocks.push(onward.to);
        arcs.push(arc);
        onward = &block.edges[1 - index];
        if let Some(members) = members(&arcs, all) {
            let (blocks, edges) = (blocks.clone(), [target.clone(), onward.clone()]);
            best = Some(Chain {
                word,
                members,
                blocks,
                edges,
            });
        }
    }
    best
}

fn members(arcs: &[Arc], all: u64) -> Option<Members> {
    let unite = |a: Arc, &b: &Arc| a.union(b, all);
    if let Some(arc) = arcs[1..].iter().try_fold(arcs[0], unite) {
        return Some(Members::Arc(arc));
    }
    let first = arcs.iter().map(|arc| arc.first).min()?;
    let mut bits = 0u64;
    for arc in arcs {
        let last = (arc.first - first)
            .checked_add(arc.span)
            .filter(|&last| last < 64)?;
        bits |= u64::MAX >> (63 - arc.span) << (last - arc.span);
    }
    let span = bits.ilog2().into();
    (arcs.len() >= FEWEST_FOR_MASK).then_some(Members::Mask(Arc { first, span }, bits))
}

fn merge(editor: &mut Editor, block: BlockId, chain: Chain) {
    let (ty, site) = (editor.ty(chain.word), editor.body.blocks[block].exit_site);
    let (at, mut edges) = (Cursor { block, site }, chain.edges);
    let arc = match chain.members {
        Members::Arc(arc) if arc.span > mask(ty) / 2 => {
            edges.swap(0, 1);
            arc.complement(mask(ty))
        }
        Members::Arc(arc) | Members::Mask(arc, _) => arc,
    };
    let [step, span] =
        [arc.first.wrapping_neg(), arc.span].map(|it| editor.constant(it & mask(ty), ty));
    let index = editor.emit(at, Op::Binary(Binary::Add, chain.word, step), ty);
    let mut test = editor.emit(at, Op::Compare(Compare::ULe, index, span), Scalar::I8);
    if let Members::Mask(_, bits) = chain.members {
        let bits = editor.constant(bits, Scalar::I64);
        let shifted = editor.emit(at, Op::Binary(Binary::UShr, bits, index), Scalar::I64);
        let low = editor.emit(at, Op::Convert(Convert::Truncate, shifted), Scalar::I8);
        test = editor.emit(at, Op::Binary(Binary::And, test, low), Scalar::I8);
    }
    editor.body.set_exit(block, Exit::Branch(test), edges);
}
