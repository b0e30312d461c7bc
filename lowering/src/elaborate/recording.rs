//! What the builder hands to elaboration: a body, and when each thing in it was recorded.
//!
//! A clock ticks as the body is recorded. An entry is in force at a block if the block was started
//! after the entry and before the entry's scope closed. So comparing times replaces any walk of the
//! scope tree.

use std::ops::Range;

use cxxlift_abi::{Error, Result};
use cxxlift_ir::{BlockId, Body, Clause, EntityRef, Scope, ScopeId, SignatureId, Throws, Value};

use super::advance::Branching;
use super::states::Span;
use crate::probes::Probes;

/// On which ways out of its scope a cleanup runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// On all of them.
    Always,
    /// Only when an exception passes.
    Unwinding,
    /// On all but an exception.
    Normal,
}

#[derive(Clone)]
pub(crate) struct Recording {
    pub body: Body,
    pub entries: Vec<Entry>,
    /// What becomes of an exception that nothing in the function catches.
    pub outside: Throws,
    /// What becomes of one that leaves a cleanup while another is on its way.
    pub second_exception: Throws,
    /// Whether the body branches on which variant of a constructor or destructor it is.
    pub has_variants: bool,
    pub probes: Probes,
    /// The blocks in the order of their starting.
    pub started: Vec<BlockId>,
    pub branchings: Vec<Branching>,
    placements: Vec<Option<Placement>>,
    is_jumped_to: Vec<bool>,
    /// When each scope was opened and closed.
    scopes: Vec<Range<u32>>,
    clock: u32,
}

/// Something that is in force for a while.
#[derive(Clone)]
pub(crate) struct Entry {
    pub action: Action,
    /// The scope that ends it. Without one it lasts until the function has returned.
    pub owner: Option<ScopeId>,
    /// The first block of the function, or of the cleanup whose code it is in.
    pub region: BlockId,
    pub start: u32,
}

#[derive(Clone)]
pub(crate) enum Action {
    Cleanup(When, Region),
    /// Each handler's block takes the exception as its parameter.
    Try(Vec<(Clause, BlockId)>),
    Terminate,
}

/// The code of a cleanup.
#[derive(Clone)]
pub(crate) struct Region {
    pub entry: BlockId,
    /// The block that it ends in, if it ends.
    pub exit: Option<BlockId>,
    /// Its part of [`Recording::started`].
    pub blocks: Range<usize>,
    /// Values before this one come from outside it.
    pub first_value: Value,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    pub start: u32,
    pub end: u32,
    /// The innermost open scope that owns an entry. No edge may come from outside it.
    owner: Option<ScopeId>,
    pub region: u32,
    /// Whether the block only returns, and the cleanup that edges to it spare.
    pub exit: Option<Option<u32>>,
}

impl Recording {
    pub fn new(signature: SignatureId) -> Self {
        Self::around(Body::new(signature))
    }

    /// A recording that goes on from a core body.
    pub fn around(body: Body) -> Self {
        Self {
            entries: Vec::new(),
            outside: Throws::Propagates,
            second_exception: Throws::Terminates,
            has_variants: false,
            probes: Probes::default(),
            started: Vec::new(),
            branchings: Vec::new(),
            is_jumped_to: vec![false; body.blocks.len()],
            placements: vec![Some(Placement::default()); body.blocks.len()],
            scopes: vec![0..u32::MAX; body.scopes.len()],
            clock: 0,
            body,
        }
    }

    pub fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub fn add_block(&mut self) -> BlockId {
        self.placements.push(None);
        self.is_jumped_to.push(false);
        self.body.add_block()
    }

    pub fn is_started(&self, block: BlockId) -> bool {
        self.placements[block.index()].is_some()
    }

    pub fn is_jumped_to(&self, block: BlockId) -> bool {
        self.is_jumped_to[block.index()]
    }

    pub fn start_block(&mut self, block: BlockId, owner: ScopeId, region: BlockId) {
        self.started.push(block);
        self.placements[block.index()] = Some(Placement {
            start: self.tick(),
            owner: Some(owner).filter(|&owner| owner != ScopeId::ROOT),
            region: region.0,
            ..Placement::default()
        });
    }

    pub fn end_block(&mut self, block: BlockId) {
        let now = self.tick();
        self.placements[block.index()].get_or_insert_default().end = now;
        for edge in &self.body.blocks[block].edges {
            self.is_jumped_to[edge.to.index()] = true;
        }
    }

    pub fn mark_exit(&mut self, block: BlockId, spared: Option<u32>) {
        self.placements[block.index()].get_or_insert_default().exit = Some(spared);
    }

    pub fn open_scope(&mut self, parent: ScopeId) -> ScopeId {
        let now = self.tick();
        self.scopes.push(now..u32::MAX);
        let inlined = None;
        self.body.scopes.push(Scope { parent, inlined })
    }

    pub fn close_scope(&mut self, scope: ScopeId) {
        self.scopes[scope.index()].end = self.tick();
    }

    pub(super) fn placement(&self, block: BlockId) -> Placement {
        self.placements[block.index()].unwrap_or_default()
    }

    /// When a block was started and ended.
    pub fn times(&self, block: BlockId) -> Range<u32> {
        let Placement { start, end, .. } = self.placement(block);
        start..end
    }

    /// When a scope is open.
    pub fn extent(&self, scope: ScopeId) -> &Range<u32> {
        &self.scopes[scope.index()]
    }

    /// When an entry is in force.
    pub(super) fn span(&self, entry: u32) -> Span {
        let Entry { owner, start, .. } = self.entries[entry as usize];
        let end = owner.map_or(u32::MAX, |owner| self.scopes[owner.index()].end);
        Span { start, end }
    }

    /// Whether control can get to a block, supposing that every handler can be entered.
    pub fn reaches(&self, goal: BlockId) -> bool {
        let mut seen = vec![false; self.body.blocks.len()];
        let mut stack = vec![BlockId::ENTRY];
        for entry in &self.entries {
            if let Action::Try(handlers) = &entry.action {
                stack.extend(handlers.iter().map(|&(_, block)| block));
            }
        }
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut seen[block.index()], true) {
                stack.extend(self.body.blocks[block].edges.iter().map(|edge| edge.to));
            }
        }
        seen[goal.index()]
    }

    pub(super) fn check_edges(&self) -> Result<()> {
        for (block, source) in self.body.blocks.values().zip(&self.placements) {
            let source = source.unwrap_or_default();
            for edge in &block.edges {
                let comes_from = |scope: ScopeId| self.scopes[scope.index()].contains(&source.end);
                let fault = match self.placements[edge.to.index()] {
                    None => "a block is jumped to but never started",
                    Some(target) if target.region != source.region => {
                        "a jump enters or leaves the code of a cleanup"
                    }
                    Some(target) if !target.owner.is_none_or(comes_from) => {
                        "a jump enters a try block, a handler, or a scope that has a cleanup"
                    }
                    Some(_) => continue,
                };
                return Err(Error::new(fault));
            }
        }
        Ok(())
    }
}
