//! Writes the blocks as code again, followed by the jump tables and the constants, and renews the
//! relocations, the unwind rules, the call sites and the trace.
//!
//! Every jump starts out short, and grows if its target is too far. A small inner loop gets padding before
//! it if it then spans fewer lines of the processor's cache.

use cxxlift_abi::Align;

use super::Goal;
use super::graph::{BlockId, DATA_ALIGNMENT, Exit, Graph};
use super::inst::{Inst, Landing, Link};
use super::liveness::Liveness;
use super::unwind::StateId;
use crate::code::{CallSite, Code, CodeRelocation};
use crate::codegen::Moved;
use crate::x86_64::PADDING;
use crate::x86_64::rewrite::layout::{SHORT_JUMP, distance, write_jump};

const LINE: usize = 64;
/// The largest loop that is aligned, and the most padding that it gets.
const ALIGNED_LOOP: usize = 3 * LINE;
const MOST_PADDING: usize = 40;
/// If jumps still grow after this many rounds, all become long.
const ROUNDS: usize = 12;
/// A pointer to a member function tells by its lowest bit whether the function is virtual.
const LEAST_ALIGNMENT: u64 = 2;

/// The instructions that do nothing, by length.
const NOPS: [&[u8]; 10] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

#[derive(Clone, Copy)]
struct Jump {
    condition: Option<u8>,
    to: BlockId,
    size: usize,
}

/// A block in its place.
struct Placed {
    id: BlockId,
    /// The size of its instructions.
    body: usize,
    jumps: [Option<Jump>; 2],
    /// The rank of the last block of the inner loop that starts here.
    latch: Option<usize>,
}

impl Placed {
    fn size(&self) -> usize {
        self.body + self.jumps.iter().flatten().map(|it| it.size).sum::<usize>()
    }
}

struct Layout {
    placed: Vec<Placed>,
    /// Where each block starts, after its padding.
    starts: Vec<usize>,
    end: usize,
    has_aligned_loop: bool,
}

impl Layout {
    fn of(graph: &Graph, goal: Goal) -> Self {
        let ranks = graph.ranks();
        let place = |(rank, &id): (usize, &BlockId)| {
            let (next, size) = (graph.order.get(rank + 1).copied(), SHORT_JUMP);
            let jump = |condition, to| {
                (Some(to) != next).then_some(Jump {
                    condition,
                    to,
                    size,
                })
            };
            let jumps = match graph.blocks[id].exit {
                Exit::Jump(to) => [jump(None, to), None],
                // The jump that closes a loop comes first, so that it is the only one.
                Exit::Branch(condition, yes, no)
                    if Some(yes) == next || ranks[no] <= rank && ranks[yes] > rank =>
                {
                    [jump(Some(condition ^ 1), no), jump(None, yes)]
                }
                Exit::Branch(condition, yes, no) => [jump(Some(condition), yes), jump(None, no)],
                Exit::Table(_) | Exit::Stop => [None; 2],
            };
            Placed {
                id,
                body: graph.blocks[id].size(),
                jumps,
                latch: None,
            }
        };
        let mut layout = Self {
            placed: graph.order.iter().enumerate().map(place).collect(),
            starts: vec![0; graph.blocks.len()],
            end: 0,
            has_aligned_loop: false,
        };
        if goal == Goal::Speed {
            layout.find_inner_loops(graph, &ranks);
        }
        for round in 0.. {
            layout.assign_positions();
            if !layout.grow_jumps(round >= ROUNDS) {
                break;
            }
        }
        layout
    }

    /// Finds the hot loops that hold no other loop and no call.
    fn find_inner_loops(&mut self, graph: &Graph, ranks: &[usize]) {
        // No loop that starts before this rank is such a one, unless it starts at `current`.
        let (mut first, mut current) = (0, None);
        for rank in 0..self.placed.len() {
            let block = &graph.blocks[self.placed[rank].id];
            if block.is_cold || block.insts.iter().any(Inst::is_call) {
                (first, current) = (rank + 1, None);
            }
            for jump in self.placed[rank].jumps.into_iter().flatten() {
                let head = ranks[jump.to];
                if (first..=rank).contains(&head) || current == Some(head) {
                    self.placed[head].latch = Some(rank);
                    (first, current) = (rank + 1, Some(head));
                }
            }
        }
    }

    fn assign_positions(&mut self) {
        (self.end, self.has_aligned_loop) = (0, false);
        for (rank, placed) in self.placed.iter().enumerate() {
            if let Some(latch) = placed.latch {
                let size: usize = self.placed[rank..=latch].iter().map(Placed::size).sum();
                let within = self.end % LINE;
                self.has_aligned_loop |= size <= ALIGNED_LOOP;
                if size <= ALIGNED_LOOP
                    && (within + size).div_ceil(LINE) > size.div_ceil(LINE)
                    && LINE - within <= MOST_PADDING
                {
                    self.end += LINE - within;
                }
            }
            self.starts[placed.id] = self.end;
            self.end += placed.size();
        }
    }

    /// Tells whether any jump has grown.
    fn grow_jumps(&mut self, is_forced: bool) -> bool {
        let mut has_grown = false;
        for placed in &mut self.placed {
            let mut next = self.starts[placed.id] + placed.body;
            for jump in placed.jumps.iter_mut().flatten() {
                next += jump.size;
                let is_near =
                    i8::try_from(distance(next as u32, self.starts[jump.to] as u32)).is_ok();
                if jump.size == SHORT_JUMP && (is_forced || !is_near) {
                    jump.size = if jump.condition.is_some() { 6 } else { 5 };
                    has_grown = true;
                }
            }
        }
        has_grown
    }
}

/// The new code, as far as it has been written.
struct Writer<'a> {
    graph: &'a Graph,
    layout: &'a Layout,
    code: &'a mut Code,
    /// Where each table starts, and where the constants do.
    tables: Vec<usize>,
    data: usize,
    frame: StateId,
    /// The end of the last call.
    called: u32,
}

pub(super) fn emit(graph: &Graph, goal: Goal, code: &mut Code) {
    let layout = Layout::of(graph, goal);
    let mut is_used = vec![false; graph.tables.len()];
    for &id in &graph.order {
        if let Exit::Table(table) = graph.blocks[id].exit {
            is_used[table] = true;
        }
    }
    let (mut end, mut tables) = (layout.end, Vec::new());
    let mut align = match goal {
        _ if layout.has_aligned_loop => LINE as u64,
        Goal::Speed => 16,
        Goal::Size => LEAST_ALIGNMENT,
    };
    for (table, &is_used) in graph.tables.iter().zip(&is_used) {
        tables.push(end.next_multiple_of(4));
        if is_used {
            end = end.next_multiple_of(4) + 4 * table.len();
            align = align.max(4);
        }
    }
    if !graph.data.is_empty() {
        let needed = (code.align.get() as usize).min(DATA_ALIGNMENT);
        end += graph.data_start.wrapping_sub(end) % needed;
        align = align.max(needed as u64);
    }
    code.align = Align::new(align).unwrap_or(code.align);
    code.bytes.clear();
    code.relocations.clear();
    code.unwind.clear();
    (code.handlers.iter_mut()).for_each(|handlers| handlers.call_sites.clear());
    let mut writer = Writer {
        graph,
        layout: &layout,
        code,
        tables,
        data: end,
        frame: 0,
        called: 0,
    };
    layout.placed.iter().for_each(|placed| writer.block(placed));
    for (index, table) in graph.tables.iter().enumerate().filter(|it| is_used[it.0]) {
        let (start, bytes) = (writer.tables[index], &mut writer.code.bytes);
        bytes.resize(start, PADDING);
        for &to in table {
            bytes.extend(distance(start as u32, layout.starts[to] as u32).to_le_bytes());
        }
    }
    code.bytes.resize(end, PADDING);
    code.bytes.extend(&graph.data);
    if let Some(trace) = &mut code.trace {
        trace.rearrange(moves(graph, &layout));
    }
}

/// Where each instruction and each exit has gone, in the new order.
fn moves(graph: &Graph, layout: &Layout) -> Vec<Moved> {
    let (liveness, mut all) = (Liveness::of(graph), Vec::new());
    for placed in &layout.placed {
        let (block, first) = (&graph.blocks[placed.id], all.len());
        let mut start = (layout.starts[placed.id] + placed.body) as u32;
        let mut live = liveness.at_exit(graph, placed.id);
        if placed.size() > placed.body {
            all.push(Moved {
                from: block.exit_origin,
                to: start..start + (placed.size() - placed.body) as u32,
                live,
                is_call: false,
            });
        }
        for inst in block.insts.iter().rev() {
            (live, start) = (liveness.before(inst, live), start - inst.size() as u32);
            all.push(Moved {
                from: inst.origin,
                to: start..start + inst.size() as u32,
                live,
                is_call: inst.is_call(),
            });
        }
        all[first..].reverse();
    }
    all
}

impl Writer<'_> {
    fn position(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    fn set_frame(&mut self, frame: StateId) {
        if frame != self.frame {
            let position = self.position();
            (self.graph.states).change(self.frame, frame, position, &mut self.code.unwind);
            self.frame = frame;
        }
    }

    fn block(&mut self, placed: &Placed) {
        let block = &self.graph.blocks[placed.id];
        self.set_frame(block.frame);
        while let missing @ 1.. = self.layout.starts[placed.id] - self.code.bytes.len() {
            self.code.bytes.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
        block.insts.iter().for_each(|inst| self.inst(inst));
        for jump in placed.jumps.iter().flatten() {
            self.set_frame(self.graph.blocks[jump.to].frame);
            let start = self.code.bytes.len();
            self.code.bytes.resize(start + jump.size, 0);
            let distance = distance(self.position(), self.layout.starts[jump.to] as u32);
            write_jump(&mut self.code.bytes[start..], jump.condition, distance);
        }
    }

    fn inst(&mut self, inst: &Inst) {
        self.set_frame(inst.frame);
        let field = self.position() + u32::from(inst.encoding.field);
        self.code.bytes.extend(inst.encoding.bytes());
        let end = self.position();
        let value = match inst.link {
            Link::None => None,
            Link::Data(within) => Some(distance(end, self.data as u32 + within)),
            Link::Table(table) => Some(distance(end, self.tables[table as usize] as u32)),
            Link::Symbol(fixup, target, addend) => {
                self.code.relocations.push(CodeRelocation {
                    position: field,
                    fixup,
                    target,
                    addend: addend - i64::from(end - field),
                });
                Some(0)
            }
        };
        if let Some(value) = value {
            self.code.bytes[field as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        if !inst.is_call() {
            return;
        }
        let start = std::mem::replace(&mut self.called, end);
        let (landing_pad, action) = match inst.landing {
            Landing::Nowhere => return,
            Landing::Caller => (0, 0),
            Landing::Pad(pad, action) => (self.layout.starts[pad] as u32, action),
        };
        if let Some(handlers) = &mut self.code.handlers {
            handlers.add_call_site(CallSite {
                start,
                end,
                landing_pad,
                action,
            });
        }
    }
}
