//! The flow graph of a function as `gcov` is to see it, and which of its arcs are counted.
//!
//! A node is a run of instructions on one line, and ends at a call, since a call need not return. Such a
//! node has a *fake* arc to the exit, which takes whatever does not come back.
//!
//! Each arc out of a fork or a call has a counter, and so has each arc that leads back. All other real
//! arcs follow by addition. Fewer counters would do if `gcov` were left to subtract, but then a
//! count that one thread loses to another would make others negative.

use std::ops::Range;

use cxxlift_abi::{FileId, Location};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    BlockId, Body, EntityRef, Exit, Inst, LocationId, Op, Program, Recorded, Site, SymbolName,
    Throws, Value,
};
use cxxlift_itanium::Entity;
use smallvec::{SmallVec, smallvec};

use super::lines;
use crate::probes::insertions::Point;

/// The numbers that the format gives to these two nodes.
const ENTRY: usize = 0;
const EXIT: usize = 1;

pub(super) type Line = (FileId, u32);

pub(super) struct Graph {
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Node {
    pub line: Option<Line>,
    /// The index in its block of the call that ends it.
    call: Option<usize>,
    /// Whether it ends in a decision that the source makes.
    pub is_fork: bool,
    pub arcs: SmallVec<[Arc; 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub to: usize,
    pub kind: Kind,
    pub counter: Option<Spot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    FallsThrough,
    /// Out of a call, this is the arc of an exception.
    Jumps,
    Fake,
}

/// Where a counter is incremented.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    At(Point),
    Edge(BlockId, usize),
}

impl Node {
    fn lead(&mut self, to: usize, kind: Kind, counter: Option<Spot>) {
        self.arcs.push(Arc { to, kind, counter });
    }
}

impl Graph {
    pub fn new(
        program: &Program,
        body: &Body,
        cfg: &Cfg,
        start: Location,
        is_reported: &mut impl FnMut(FileId) -> bool,
    ) -> Self {
        let mut line_of = |site: Site| {
            let at = program.locations[site.location]?;
            (at.line() > 0 && is_reported(at.file())).then_some((at.file(), at.line()))
        };
        let first_line = (start.file(), start.line());
        // The code of an actor up to its first suspension runs again at each resumption.
        let prelude = (cfg.order().iter()).position(|&it| suspension(body, it) == Some(0));
        let blocks = &cfg.order()[prelude.map_or(0, |last| last + 1)..];
        let starts: SmallVec<[(BlockId, Spot); 2]> = match prelude.map(|last| cfg.order()[last]) {
            None => smallvec![(BlockId::ENTRY, Spot::At(Point::ENTRY))],
            Some(block) => (body.blocks[block].edges.iter().enumerate())
                .map(|(index, edge)| (edge.to, Spot::Edge(block, index)))
                .collect(),
        };
        let mut graph = Self { nodes: Vec::new() };
        (graph.nodes).resize_with(EXIT + 1 + starts.len(), Node::default);
        let mut parts: Vec<Range<usize>> = vec![0..0; body.blocks.len()];
        for &block in blocks {
            let first = graph.nodes.len();
            graph.nodes.push(Node::default());
            graph.add_nodes(program, body, block, &mut line_of);
            parts[block.index()] = first..graph.nodes.len();
        }
        // Each way in has a node of its own, on the function's first line.
        for (number, (block, spot)) in (EXIT + 1..).zip(starts) {
            graph.nodes[ENTRY].lead(number, Kind::FallsThrough, Some(spot));
            graph.nodes[number].line = Some(first_line);
            graph.nodes[number].lead(parts[block.index()].start, Kind::FallsThrough, None);
        }
        for &block in blocks {
            graph.add_arcs(body, cfg, block, &parts);
        }
        // `gcov` ignores the branches of the last node, so that is one through which all returns pass.
        let mut last = Node::default();
        last.lead(EXIT, Kind::FallsThrough, None);
        graph.nodes.push(last);
        lines::settle(&mut graph.nodes, cfg, &parts, first_line);
        graph
    }

    /// The counters, in the order that the format gives them.
    pub fn spots(&self) -> impl Iterator<Item = Spot> {
        let arcs = self.nodes.iter().flat_map(|node| &node.arcs);
        arcs.filter_map(|arc| arc.counter)
    }

    fn add_nodes(
        &mut self,
        program: &Program,
        body: &Body,
        id: BlockId,
        line_of: &mut impl FnMut(Site) -> Option<Line>,
    ) {
        let block = &body.blocks[id];
        let ends_in_call = match block.exit {
            Exit::Invoke(_) | Exit::Unreachable => true,
            _ => suspension(body, id).is_some(),
        };
        for (index, &inst) in block.insts.iter().enumerate() {
            self.move_to(line_of(body.values[inst].site));
            if may_not_return(program, body, inst) {
                let last = self.nodes.len() - 1;
                self.nodes[last].call = Some(index);
                if ends_in_call && index + 1 == block.insts.len() {
                    return;
                }
                self.nodes.push(Node::default());
            }
        }
        // A jump that is no statement of its own would make code of a closing brace or an `else`.
        if let Exit::Branch(_) | Exit::Switch(..) | Exit::Return(_) | Exit::Trap = block.exit {
            self.move_to(line_of(block.exit_site));
        }
    }

    /// Makes the last node one that is on this line.
    fn move_to(&mut self, line: Option<Line>) {
        match self.nodes.last_mut() {
            Some(node) if node.line.is_none() => node.line = line,
            Some(node) if line.is_none() || node.line == line => {}
            _ => self.nodes.push(Node {
                line,
                ..Node::default()
            }),
        }
    }

    fn add_arcs(&mut self, body: &Body, cfg: &Cfg, id: BlockId, parts: &[Range<usize>]) {
        let (block, returning) = (&body.blocks[id], self.nodes.len());
        let last = parts[id.index()].end - 1;
        for number in parts[id.index()].start..last {
            let node = &mut self.nodes[number];
            let after = node.call.map(|call| Point {
                block: id,
                index: call + 1,
            });
            node.lead(number + 1, Kind::FallsThrough, after.map(Spot::At));
            if after.is_some() {
                node.lead(EXIT, Kind::Fake, None);
            }
        }
        let node = &mut self.nodes[last];
        // Elaboration gives no location to its tests of flags and selectors.
        if let (Exit::Branch(value) | Exit::Switch(value, _), None) = (&block.exit, node.call) {
            let Inst { op, site, .. } = body.values[*value];
            node.is_fork =
                site.location != LocationId::NONE || matches!(op, Op::Result | Op::Parameter);
        }
        let usual = usize::from(suspension(body, id).is_some());
        for (index, edge) in block.edges.iter().enumerate() {
            let target = &body.blocks[edge.to];
            let is_dead_end = target.insts.is_empty() && target.exit == Exit::Unreachable;
            if node.call.is_some() && is_dead_end {
                continue;
            }
            let kind = match block.exit {
                Exit::Switch(..) => Kind::Jumps,
                _ if index == usual => Kind::FallsThrough,
                _ => Kind::Jumps,
            };
            let is_counted = block.edges.len() > 1 || cfg.leads_back(id, edge.to);
            let counter = is_counted.then_some(Spot::Edge(id, index));
            node.lead(parts[edge.to.index()].start, kind, counter);
        }
        match block.exit {
            Exit::Return(_) => node.lead(returning, Kind::FallsThrough, None),
            _ if node.call.is_some() || node.arcs.is_empty() => node.lead(EXIT, Kind::Fake, None),
            _ => {}
        }
    }
}

/// The number of the suspension that ends a block of an actor. Edge 0 destroys, and edge 1 resumes.
fn suspension(body: &Body, block: BlockId) -> Option<u32> {
    match body.op(*body.blocks[block].insts.last()?) {
        Op::Recorded(Recorded::Suspend { point, .. }) => Some(point),
        _ => None,
    }
}

/// Whether control may fail to get past an instruction, or get past it twice. No counter can follow a
/// tail call, and none is needed there.
fn may_not_return(program: &Program, body: &Body, inst: Value) -> bool {
    let call = match body.op(inst) {
        Op::Call(call) => &body.calls[call],
        op => return matches!(op, Op::Recorded(Recorded::Suspend { .. })),
    };
    let is_routine = matches!(body.op(call.callee), Op::Symbol(callee, _)
        if matches!(program.symbols[callee].name, SymbolName::Entity(Entity::RuntimeFunction(_)))
            && !program.symbols[callee].traits.returns_twice);
    !(call.is_tail || (is_routine && call.throws == Throws::Never))
}
