//! Tidies the edges between blocks.
//!
//! The register allocator gives an edge that needs moves a block of its own, right after the branch. A
//! loop then takes two jumps for each trip:
//!
//! ```text
//! Before                      After `hoist_moves`       Or, after `place_moves`
//! head: ...                   head: ...                       jmp head
//!       jae done                    mov %rcx,%r9        back: mov %rcx,%r9
//!       mov %rcx,%r9                jb head             head: ...
//!       jmp head                                              jb back
//! ```

use iced_x86::Mnemonic;

use super::graph::{Block, BlockId, Exit, Graph};
use super::inst::{Inst, Registers};
use super::liveness::Liveness;

/// The most moves that go before a branch, from an edge that closes a loop and from any other.
const HOISTED_IN_LOOP: usize = 4;
const HOISTED: usize = 1;
/// The most instructions in a block that is put in another place.
const MOVED: usize = 12;
/// This many edges to one block are taken for a chain of tests.
const MANY_EDGES: u32 = 4;

/// Leads edges past the blocks that only jump, and drops the blocks that nothing reaches.
pub(super) fn skip_empty_blocks(graph: &mut Graph) {
    // Each block leads to the end of its chain. A block that would close a cycle stays.
    let mut ends: Vec<BlockId> = (0..graph.blocks.len()).collect();
    let end = |ends: &mut [BlockId], mut id: BlockId| {
        while ends[id] != id {
            ends[id] = ends[ends[id]];
            id = ends[id];
        }
        id
    };
    for &id in &graph.order[1..] {
        if let (Exit::Jump(to), []) = (graph.blocks[id].exit, &graph.blocks[id].insts[..]) {
            ends[id] = end(&mut ends, to);
        }
    }
    for id in 0..ends.len() {
        ends[id] = end(&mut ends, id);
    }
    for &id in &graph.order {
        graph.blocks[id].redirect(|to| ends[to]);
    }
    (graph.tables.iter_mut().flatten()).for_each(|to| *to = ends[*to]);

    let (mut is_reached, mut pending) = (vec![false; graph.blocks.len()], vec![0]);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            graph.successors(id, |to| pending.push(to));
        }
    }
    graph.order.retain(|&id| is_reached[id]);
    join_blocks(graph);
}

/// Makes one block of two that follow each other, if nothing else leads to the second.
fn join_blocks(graph: &mut Graph) {
    let (entries, mut order) = (graph.entries(), Vec::<BlockId>::new());
    for &id in &graph.order {
        match order.last() {
            Some(&last) if graph.blocks[last].exit == Exit::Jump(id) && entries[id] == 1 => {
                let [first, second] = (graph.blocks.get_disjoint_mut([last, id])).expect("two");
                first.insts.append(&mut second.insts);
                (first.exit, first.exit_origin) = (second.exit, second.exit_origin);
            }
            _ => order.push(id),
        }
    }
    graph.order = order;
}

/// A small block on one edge of the branch that comes right before it.
struct Detour {
    from: BlockId,
    id: BlockId,
    to: BlockId,
    /// Where the other edge leads.
    other: BlockId,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    ClosesLoop,
    LeavesLoop,
    Other,
}

/// For each rank, the last rank of the innermost loop around it, or else the last of all. A loop is taken
/// to be the blocks from the target of a jump back to that jump.
fn loop_ends(graph: &Graph, ranks: &[usize]) -> Vec<usize> {
    let mut latches = vec![None; graph.order.len()];
    for (rank, &id) in graph.order.iter().enumerate() {
        graph.targets(id, |to| {
            if ranks[to] <= rank && !graph.blocks[id].is_cold {
                latches[ranks[to]] = Some(rank);
            }
        });
    }
    let mut open = vec![graph.order.len()];
    let end = |(rank, latch): (usize, Option<usize>)| {
        while open[open.len() - 1] < rank {
            open.pop();
        }
        open.extend(latch);
        open[open.len() - 1]
    };
    latches.into_iter().enumerate().map(end).collect()
}

fn detours(graph: &Graph) -> Vec<Detour> {
    let (entries, ranks) = (graph.entries(), graph.ranks());
    let ends = loop_ends(graph, &ranks);
    let detour = |pair: &[BlockId]| {
        let (from, id, block) = (pair[0], pair[1], &graph.blocks[pair[1]]);
        let (Exit::Branch(_, yes, no), Exit::Jump(to)) = (graph.blocks[from].exit, block.exit)
        else {
            return None;
        };
        let other = if yes == id { no } else { yes };
        let kind = match ranks[to] {
            rank if rank <= ranks[from] => Kind::ClosesLoop,
            rank if rank > ends[ranks[from]] => Kind::LeavesLoop,
            _ => Kind::Other,
        };
        // The branch must be one that jumps over the block.
        let is_detour = [yes, no].contains(&id)
            && (ranks[other] == ranks[id] + 1 || kind == Kind::ClosesLoop)
            && entries[id] == 1
            && !block.is_cold
            && block.insts.len() <= MOVED
            && !block.insts.iter().any(Inst::is_call);
        is_detour.then_some(Detour {
            from,
            id,
            to,
            other,
            kind,
        })
    };
    graph.order.windows(2).filter_map(detour).collect()
}

/// Puts the moves of an edge before its branch, if the other edge needs nothing that they overwrite.
/// Tells whether it has moved any.
pub(super) fn hoist_moves(graph: &mut Graph) -> bool {
    let can_hoist = |block: &Block, kind| {
        let most = match kind {
            Kind::ClosesLoop => HOISTED_IN_LOOP,
            Kind::LeavesLoop => 0,
            Kind::Other => HOISTED,
        };
        let is_neutral = |it: &Inst| it.is_pure() && !it.mentions().meets(Registers::FLAGS);
        block.insts.len() <= most && block.insts.iter().all(is_neutral)
    };
    let mut detours = detours(graph);
    detours.retain(|it| can_hoist(&graph.blocks[it.id], it.kind));
    if detours.is_empty() {
        return false;
    }
    let (mut liveness, mut is_changed) = (Liveness::of(graph), false);
    for detour in detours {
        let (block, needed) = (&graph.blocks[detour.id], liveness.at_start(detour.other));
        if block.frame == graph.blocks[detour.other].frame
            && block.insts.iter().all(|it| !it.writes.meets(needed))
        {
            let moves = std::mem::take(&mut graph.blocks[detour.id].insts);
            graph.blocks[detour.from].insts.extend(moves);
            liveness.add(detour.id, liveness.at_start(detour.to));
            is_changed = true;
        }
    }
    is_changed
}

/// Puts the moves that close a loop before its first block, and those that leave one after the hot code.
/// So go the moves of a chain of tests that all lead to one block, since most of its tests must pass.
pub(super) fn place_moves(graph: &mut Graph) {
    let (ranks, entries) = (graph.ranks(), graph.entries());
    let hot = graph.order.partition_point(|&id| !graph.blocks[id].is_cold);
    // A block with the key `2 * rank` comes right before the block of that rank.
    let mut keys: Vec<_> = (ranks.iter().map(|rank| rank.saturating_mul(2) | 1)).collect();
    let is_one_of_many = |detour: &Detour| {
        let mut insts = graph.blocks[detour.id].insts.iter();
        entries[detour.to] >= MANY_EDGES && insts.all(|it| it.op.mnemonic() == Mnemonic::Mov)
    };
    for detour in detours(graph) {
        keys[detour.id] = match detour.kind {
            Kind::ClosesLoop if entries[detour.to] == 2 => 2 * ranks[detour.to],
            Kind::LeavesLoop => 2 * hot,
            Kind::Other if is_one_of_many(&detour) => 2 * hot,
            _ => continue,
        };
    }
    graph.order.sort_by_key(|&id| keys[id]);
}
