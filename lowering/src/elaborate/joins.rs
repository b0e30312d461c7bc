//! Where edges meet. A cleanup that is in force on only some of them gets a flag.
//!
//! ```text
//! c ? f(T()) : 0      then: construct t; flag = 1; ...       else: flag = 0
//!                     afterwards: if flag: destroy t
//! ```
//!
//! The values that such a cleanup uses may not dominate it, so they are saved beside the flag.

use cxxlift_abi::{Align, Error, Result};
use cxxlift_ir::{
    Access, Arrays, BlockId, EntityRef, Exit, Inst, Op, Scalar, ScopeId, Site, Slot, Value,
};
use smallvec::SmallVec;

use super::edges::{Arrival, Tail};
use super::states::{Link, State};
use super::{Action, Elaborator, Region};

#[derive(Clone)]
pub(super) struct Flag {
    address: Value,
    access: Access,
    saved: SmallVec<[Saved; 2]>,
}

#[derive(Clone, Copy)]
struct Saved {
    recorded: Value,
    /// What the recorded value is where the cleanup comes into force.
    value: Value,
    address: Value,
}

impl Elaborator<'_> {
    /// Fixes the state at the start of a pending block. Gives the block, its copy and the state.
    pub(super) fn settle(&mut self, recorded: BlockId) -> Result<(BlockId, BlockId, State)> {
        let mut visit = self.visits[recorded.index()]
            .take()
            .expect("a pending block was visited");
        let arrivals = std::mem::take(&mut visit.arrivals);
        let states = visit
            .state
            .into_iter()
            .chain(arrivals.iter().map(|arrival| arrival.state));
        let state = states
            .reduce(|a, b| self.join(a, b))
            .expect("an edge reached the block");
        for arrival in arrivals {
            self.conform(arrival, state)?;
        }
        let block = visit.block;
        visit.state = Some(state);
        self.visits[recorded.index()] = Some(visit);
        Ok((recorded, block, state))
    }

    fn join(&mut self, a: State, b: State) -> State {
        let (mut links, others, tail) = self.states.split(a, b);
        links.extend(others);
        links.sort_by_key(|link| std::cmp::Reverse((link.span.start, link.arming())));
        let joined = links.chunk_by(|a, b| a.arming() == b.arming()).map(|both| {
            let mut link = both[0];
            link.is_uncertain = both.len() == 1 || both.iter().any(|link| link.is_uncertain);
            link
        });
        self.states.push_all(tail, &joined.collect::<Vec<Link>>())
    }

    /// Makes an edge bring the state that its target has, by clearing flags on the way.
    pub(super) fn conform(&mut self, arrival: Arrival, state: State) -> Result<()> {
        let (brought, expected, _) = self.states.split(arrival.state, state);
        let mut brought = brought.into_iter().peekable();
        let mut tail = Tail::Edge(arrival.block, arrival.edge);
        let edge = self.body.blocks[arrival.block].edges[arrival.edge].clone();
        let mut agrees = true;
        for link in expected {
            match brought.next_if(|ours| ours.arming() == link.arming()) {
                Some(ours) => agrees &= link.is_uncertain || !ours.is_uncertain,
                None => {
                    agrees &= link.is_uncertain;
                    let block = self.open(tail);
                    self.clear_flag(link, block);
                    tail = Tail::Open(block);
                }
            }
        }
        self.connect(tail, edge);
        if agrees && brought.next().is_none() {
            Ok(())
        } else {
            Err(Error::new(
                "a cleanup is cancelled, or its start skipped, on only one way round a loop",
            ))
        }
    }

    fn flag(&mut self, link: Link) -> Flag {
        match &self.armings[link.arming()].flag {
            Some(flag) => flag.clone(),
            None => self.add_flag(link, Access::Plain),
        }
    }

    pub(super) fn add_flag(&mut self, link: Link, access: Access) -> Flag {
        let captures = match &self.entry_of(link).action {
            Action::Cleanup(_, region) => self.captures(region),
            Action::Try(_) | Action::Terminate => Vec::new(),
        };
        let saved = captures.into_iter().map(|recorded| Saved {
            recorded,
            value: self.renamed[recorded.index()],
            address: self.cell(self.body.ty(recorded)),
        });
        let flag = Flag {
            saved: saved.collect(),
            address: self.cell(Scalar::I8),
            access,
        };
        self.armings[link.arming()].flag.insert(flag).clone()
    }

    /// The values from outside a region that it uses.
    fn captures(&self, region: &Region) -> Vec<Value> {
        let mut used: Vec<Value> = Vec::new();
        for &block in &self.recording.started[region.blocks.clone()] {
            let block = &self.recorded[block];
            for &inst in &block.insts {
                self.body.operands(inst, |value| used.push(value));
            }
            block.exit.operands(|value| used.push(value));
            used.extend(block.edges.iter().flat_map(|edge| &edge.arguments));
        }
        used.retain(|&value| value < region.first_value && !self.body.op(value).floats());
        used.sort_unstable();
        used.dedup();
        used
    }

    fn cell(&mut self, ty: Scalar) -> Value {
        let slot = Slot {
            size: ty.size(),
            align: Align::new(ty.size().get()).unwrap_or_default(),
            scope: ScopeId::ROOT,
            local: None,
            arrays: Arrays::None,
        };
        let slot = self.body.slots.push(slot);
        self.body.add_value(Op::Slot(slot, 0), Scalar::I64)
    }

    /// A store that is in no block yet.
    fn store(&mut self, address: Value, value: Value, access: Access) -> Value {
        let offset = 0;
        let op = Op::Store {
            address,
            offset,
            value,
            access,
        };
        self.body.values.push(Inst::new(op, None, Site::NONE))
    }

    fn store_flag(&mut self, flag: &Flag, state: u64) -> Value {
        let state = self.body.add_value(Op::Const(state), Scalar::I8);
        self.store(flag.address, state, flag.access)
    }

    /// The stores that set a flag and save its values.
    fn setting(&mut self, flag: &Flag) -> Vec<Value> {
        let mut stores = vec![self.store_flag(flag, 1)];
        let saved = flag.saved.iter();
        stores.extend(saved.map(|saved| self.store(saved.address, saved.value, flag.access)));
        stores
    }

    pub(super) fn set_flag(&mut self, link: Link, block: BlockId) {
        let flag = self.flag(link);
        let stores = self.setting(&flag);
        self.body.blocks[block].insts.extend(stores);
    }

    pub(super) fn clear_flag(&mut self, link: Link, block: BlockId) {
        let flag = self.flag(link);
        let clear = self.store_flag(&flag, 0);
        self.body.blocks[block].insts.push(clear);
    }

    fn load(&mut self, block: BlockId, address: Value, ty: Scalar, access: Access) -> Value {
        let offset = 0;
        let value = self.body.add_value(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        );
        self.body.blocks[block].insts.push(value);
        value
    }

    pub(super) fn run_if_flagged(
        &mut self,
        link: Link,
        region: &Region,
        block: BlockId,
        around: State,
    ) -> Result<BlockId> {
        let flag = self.flag(link);
        let is_set = self.load(block, flag.address, Scalar::I8, flag.access);
        let (run, after) = (self.body.add_block(), self.body.add_block());
        self.body
            .set_exit(block, Exit::Branch(is_set), [run.into(), after.into()]);
        let mut before: SmallVec<[Value; 2]> = SmallVec::new();
        for saved in &flag.saved {
            let value = self.load(
                run,
                saved.address,
                self.body.ty(saved.recorded),
                flag.access,
            );
            before.push(std::mem::replace(
                &mut self.renamed[saved.recorded.index()],
                value,
            ));
        }
        if let Some(end) = self.copy_region(region.entry, region.exit, run, around)? {
            self.connect(Tail::Open(end), after.into());
        }
        for (saved, value) in flag.saved.iter().zip(before) {
            self.renamed[saved.recorded.index()] = value;
        }
        Ok(after)
    }

    /// Sets each flag, and saves its values, where its cleanup comes into force.
    pub(super) fn set_flags_when_armed(&mut self) {
        // Later positions come first, so that earlier ones stay right.
        for arming in std::mem::take(&mut self.armings).into_iter().rev() {
            if let (Some(flag), Some((block, position))) = (arming.flag, arming.place) {
                let stores = self.setting(&flag);
                let insts = &mut self.body.blocks[block].insts;
                insts.splice(position..position, stores);
            }
        }
    }
}
