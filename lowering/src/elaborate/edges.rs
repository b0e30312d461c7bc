//! Edges, and the cleanups that run on them.

use std::cmp::Reverse;

use cxxlift_abi::Result;
use cxxlift_ir::{BlockId, Edge, EntityRef, Exit};

use super::recording::When;
use super::states::{Link, Links, State};
use super::{Action, Elaborator, Region, Visit};

/// The loose end of a path through the new body.
#[derive(Clone, Copy)]
pub(super) enum Tail {
    /// A block that has no exit yet.
    Open(BlockId),
    /// An edge of a block's exit.
    Edge(BlockId, usize),
}

/// An edge of the new body, and the state that it brings.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub block: BlockId,
    pub edge: usize,
    pub state: State,
}

/// Where a path is going.
#[derive(Clone, Copy)]
struct Goal {
    /// The entries that are not in force at this time are left.
    time: u32,
    floor: State,
    spared: Option<u32>,
    /// The recorded block, if other paths lead there too.
    shared: Option<BlockId>,
}

impl Elaborator<'_> {
    /// A block to put code in at the end of a path.
    pub(super) fn open(&mut self, tail: Tail) -> BlockId {
        match tail {
            Tail::Open(block) => block,
            Tail::Edge(..) => self.continue_in_new_block(tail),
        }
    }

    fn continue_in_new_block(&mut self, tail: Tail) -> BlockId {
        let block = self.body.add_block();
        self.connect(tail, block.into());
        block
    }

    /// Ends a path with an edge, and says where that edge is.
    pub(super) fn connect(&mut self, tail: Tail, edge: Edge) -> (BlockId, usize) {
        match tail {
            Tail::Open(block) => {
                self.body.set_exit(block, Exit::Jump, [edge]);
                (block, 0)
            }
            Tail::Edge(block, index) => {
                self.body.blocks[block].edges[index] = edge;
                (block, index)
            }
        }
    }

    /// Leads a path along an edge whose target is a recorded block.
    pub(super) fn follow(&mut self, tail: Tail, state: State, edge: Edge) -> Result<()> {
        let (target, placement) = (edge.to, self.recording.placement(edge.to));
        let depth = self
            .copies
            .iter()
            .rposition(|copy| copy.region.0 == placement.region);
        let depth = depth.expect("an edge stays within its region");
        let (floor, serial) = (self.copies[depth].floor, self.copies[depth].serial);
        let is_only_edge = self.predecessors[target.index()] == 1;
        let goal = Goal {
            time: placement.start,
            floor,
            spared: placement.exit.flatten(),
            shared: (!is_only_edge && edge.arguments.is_empty()).then_some(target),
        };
        let Some((tail, state)) = self.leave(tail, state, goal)? else {
            return Ok(());
        };
        let state = if placement.exit.is_some() {
            floor
        } else {
            state
        };

        let recorded = &self.recorded[target];
        let known = self.visits[target.index()]
            .take()
            .filter(|visit| visit.copy == serial);
        let is_plain = recorded.parameters.is_empty() && !recorded.is_cold && !recorded.is_unlikely;
        let mut visit = known.unwrap_or_else(|| {
            self.copies[depth]
                .pending
                .push(Reverse((placement.start, target)));
            let block = match tail {
                Tail::Open(block) if is_only_edge && is_plain => block,
                _ => self.add_block_like(target, depth),
            };
            let (copy, arrivals) = (serial, Default::default());
            Visit {
                copy,
                block,
                arrivals,
                state: None,
            }
        });
        if matches!(tail, Tail::Open(block) if block == visit.block && visit.state.is_none()) {
            visit.state = Some(state);
        } else {
            let (to, arguments) = (visit.block, edge.arguments);
            let (block, edge) = self.connect(tail, Edge { to, arguments });
            let arrival = Arrival { block, edge, state };
            match visit.state {
                Some(settled) => self.conform(arrival, settled)?,
                None => visit.arrivals.push(arrival),
            }
        }
        self.visits[target.index()] = Some(visit);
        Ok(())
    }

    fn add_block_like(&mut self, recorded: BlockId, depth: usize) -> BlockId {
        let (block, recorded) = (self.body.add_block(), &self.recorded[recorded]);
        self.body.blocks[block].is_cold = recorded.is_cold;
        self.body.blocks[block].is_unlikely = recorded.is_unlikely;
        for &parameter in &recorded.parameters {
            let parameter = if depth == 0 {
                parameter
            } else {
                self.duplicate(parameter)
            };
            self.body.blocks[block].parameters.push(parameter);
        }
        block
    }

    /// Runs every cleanup before a return. Gives the block to return from, if they all end.
    pub(super) fn leave_everything(
        &mut self,
        block: BlockId,
        state: State,
    ) -> Result<Option<BlockId>> {
        let goal = Goal {
            time: u32::MAX - 1,
            floor: self.copies[0].floor,
            spared: None,
            shared: None,
        };
        let end = self.leave(Tail::Open(block), state, goal)?;
        Ok(end.map(|(tail, _)| self.open(tail)))
    }

    /// Runs the cleanups that are not in force at the goal. Gives nothing if the path has joined
    /// another to the same goal, or a cleanup never ends.
    fn leave(
        &mut self,
        mut tail: Tail,
        mut rest: State,
        goal: Goal,
    ) -> Result<Option<(Tail, State)>> {
        let mut kept = Links::new();
        while rest != goal.floor && !self.states.is_all_in_force(rest, goal.time) {
            let Some((link, below)) = self.states.pop(rest) else {
                break;
            };
            if link.span.contains(goal.time)
                || goal.spared == Some(self.armings[link.arming()].entry)
            {
                kept.push(link);
            } else if let Action::Cleanup(When::Always | When::Normal, region) =
                &self.entry_of(link).action
            {
                if let Some(target) = goal.shared {
                    let key = (self.states.push_all(rest, &kept), target);
                    if let Some(&chain) = self.chains.get(&key) {
                        self.connect(tail, chain.into());
                        return Ok(None);
                    }
                    let chain = self.continue_in_new_block(tail);
                    self.chains.insert(key, chain);
                    tail = Tail::Open(chain);
                }
                let (block, around) = (self.open(tail), self.states.push_all(below, &kept));
                match self.run_cleanup(link, region, block, around)? {
                    Some(end) => tail = Tail::Open(end),
                    None => return Ok(None),
                }
            }
            rest = below;
        }
        Ok(Some((tail, self.states.push_all(rest, &kept))))
    }

    /// Puts a cleanup's code at the end of a block, and gives the block that follows it.
    pub(super) fn run_cleanup(
        &mut self,
        link: Link,
        region: &Region,
        block: BlockId,
        around: State,
    ) -> Result<Option<BlockId>> {
        if link.is_uncertain {
            self.run_if_flagged(link, region, block, around).map(Some)
        } else {
            self.copy_region(region.entry, region.exit, block, around)
        }
    }
}
