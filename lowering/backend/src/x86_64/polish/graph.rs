//! A function's machine code as blocks of instructions. Jumps are the exits of blocks, and become
//! instructions again only when the blocks have their final order.

use cxxlift_abi::Result;
use iced_x86::{FlowControl, Instruction, Mnemonic};
use rustc_hash::FxHashMap;

use super::inst::{Encoding, Inst, Landing, Link, Registers, Workshop, register};
use super::unwind::{StateId, States};
use super::{Outline, Passing, Plan};
use crate::code::Code;
use crate::x86_64::rewrite::layout::{Decoded, Item, Reference};
use crate::x86_64::unexpected;

/// An index into [`Graph::blocks`]. The entry is 0, and no edge leads to it.
pub(super) type BlockId = usize;

/// No constant needs a stricter alignment.
pub(super) const DATA_ALIGNMENT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Exit {
    Jump(BlockId),
    /// The code of a condition, the block that follows if it holds, and the one if it does not.
    Branch(u8, BlockId, BlockId),
    /// The last instruction jumps through the table with this index.
    Table(usize),
    /// The last instruction leaves the function, or traps.
    Stop,
}

#[derive(Clone)]
pub(super) struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// The position of the exit in Cranelift's code.
    pub exit_origin: u32,
    /// The state of the frame at its start.
    pub frame: StateId,
    pub is_cold: bool,
}

pub(super) struct Graph {
    pub blocks: Vec<Block>,
    /// The blocks that are written, in order.
    pub order: Vec<BlockId>,
    pub tables: Vec<Vec<BlockId>>,
    pub states: States,
    /// The constants. They keep their distance from a multiple of [`DATA_ALIGNMENT`], which is
    /// `data_start`.
    pub data: Vec<u8>,
    pub data_start: usize,
    /// The positions of the numbers that have been added to the constants.
    literals: FxHashMap<u64, u32>,
    /// The registers that are taken to be always in use, and whose contents are never known. The vector
    /// registers are among them if any instruction uses more than their low 16 bytes.
    pub untouchable: Registers,
    /// See [`Plan::spills`].
    pub spills: Option<i32>,
}

impl Graph {
    pub fn of(code: &Code, outline: &Outline, plan: &Plan, shop: &mut Workshop) -> Result<Self> {
        let decoded = Decoded::of(code, &outline.blocks)?;
        let reader = Reader::new(code, outline, plan, &decoded);
        let states = States::of(&code.unwind)?;
        // The entry is a block of its own, because a loop may start at the first instruction.
        let new_block = |position: u32| Block {
            insts: Vec::new(),
            exit: Exit::Stop,
            exit_origin: position,
            frame: states.at(position),
            is_cold: outline.cold.is_some_and(|cold| position >= cold),
        };
        let starts = std::iter::once(0).chain(reader.starts.iter().copied());
        let mut blocks: Vec<_> = starts.map(new_block).collect();
        (blocks[0].exit, blocks[0].is_cold) = (Exit::Jump(1), false);
        let mut tables = vec![Vec::new(); reader.tables.len()];
        let (mut id, mut untouchable) = (0, Registers::FRAME);
        for item in &decoded.items {
            let (start, end) = (item.range().start as u32, item.range().end as u32);
            if let Reference::Entry { table, target } = item.reference {
                let table = reader.tables.partition_point(|&it| it < table);
                tables[table].push(reader.block(target)?);
                blocks[id].exit = Exit::Table(table);
                continue;
            }
            id += usize::from(reader.starts.get(id) == Some(&start));
            let (block, op) = (&mut blocks[id], item.instruction().expect("it is no entry"));
            block.exit_origin = start;
            block.exit = match item.reference {
                Reference::Jump { condition, target } => match condition {
                    Some(code) => Exit::Branch(code, reader.block(target)?, reader.block(end)?),
                    None => Exit::Jump(reader.block(target)?),
                },
                _ if ends_block(op) || id == reader.starts.len() => Exit::Stop,
                _ => Exit::Jump(id + 1),
            };
            if op.mnemonic() == Mnemonic::Nop || matches!(item.reference, Reference::Jump { .. }) {
                continue;
            }
            let is_wide = |at| register(op, at).is_some_and(|it| it.is_ymm() || it.is_zmm());
            if is_wide(0) || is_wide(1) {
                untouchable |= Registers::VECTORS;
            }
            let mut inst = reader.inst(item, op, states.at(start))?;
            shop.analyse(&mut inst);
            block.insts.push(inst);
        }
        Ok(Self {
            order: (0..blocks.len()).collect(),
            blocks,
            tables,
            states,
            data: code.bytes[decoded.data..].to_vec(),
            data_start: match decoded.data == code.bytes.len() {
                true => 0,
                false => decoded.data % DATA_ALIGNMENT,
            },
            literals: FxHashMap::default(),
            untouchable,
            spills: plan.spills,
        })
    }

    /// Visits the blocks that a block's exit leads to.
    pub fn targets(&self, id: BlockId, mut visit: impl FnMut(BlockId)) {
        match self.blocks[id].exit {
            Exit::Jump(to) => visit(to),
            Exit::Branch(_, yes, no) => [yes, no].into_iter().for_each(visit),
            Exit::Table(table) => self.tables[table].iter().copied().for_each(visit),
            Exit::Stop => {}
        }
    }

    /// Visits those, and the landing pads of the block's calls.
    pub fn successors(&self, id: BlockId, mut visit: impl FnMut(BlockId)) {
        self.targets(id, &mut visit);
        for inst in &self.blocks[id].insts {
            if let Landing::Pad(pad, _) = inst.landing {
                visit(pad);
            }
        }
    }

    /// How many edges lead to each block.
    pub fn entries(&self) -> Vec<u32> {
        let mut counts = vec![0; self.blocks.len()];
        for &id in &self.order {
            self.successors(id, |to| counts[to] += 1);
        }
        counts
    }

    /// The index of each block in the order.
    pub fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![usize::MAX; self.blocks.len()];
        for (rank, &id) in self.order.iter().enumerate() {
            ranks[id] = rank;
        }
        ranks
    }

    /// A constant in memory with these bits.
    pub fn literal(&mut self, bits: u64) -> Link {
        Link::Data(*self.literals.entry(bits).or_insert_with(|| {
            let position =
                (self.data_start + self.data.len()).next_multiple_of(8) - self.data_start;
            self.data.resize(position, 0);
            self.data.extend(bits.to_le_bytes());
            position as u32
        }))
    }
}

impl Block {
    /// Leads each edge, and each call's exceptions, to the block that `new` gives for the old one.
    pub fn redirect(&mut self, new: impl Fn(BlockId) -> BlockId) {
        self.exit = match self.exit {
            Exit::Jump(to) => Exit::Jump(new(to)),
            Exit::Branch(_, yes, no) if new(yes) == new(no) => Exit::Jump(new(no)),
            Exit::Branch(condition, yes, no) => Exit::Branch(condition, new(yes), new(no)),
            exit => exit,
        };
        for inst in &mut self.insts {
            if let Landing::Pad(pad, _) = &mut inst.landing {
                *pad = new(*pad);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.insts.iter().map(Inst::size).sum()
    }
}

/// Whether the next instruction may not be the one that runs next, calls apart.
fn ends_block(op: &Instruction) -> bool {
    use FlowControl::*;
    matches!(
        op.flow_control(),
        UnconditionalBranch | IndirectBranch | ConditionalBranch | Return | Exception
    )
}

/// What turns positions in Cranelift's code into blocks, tables and links.
struct Reader<'a> {
    code: &'a Code,
    outline: &'a Outline,
    plan: &'a Plan,
    data: u32,
    /// Where each block but the entry starts.
    starts: Vec<u32>,
    tables: Vec<u32>,
    /// The index of each relocation, by the position of its field.
    fields: Vec<(u32, usize)>,
}

impl<'a> Reader<'a> {
    fn new(code: &'a Code, outline: &'a Outline, plan: &'a Plan, decoded: &Decoded) -> Self {
        let sites = code.handlers.iter().flat_map(|it| &it.call_sites);
        let mut labels: Vec<_> = sites.map(|site| site.landing_pad).collect();
        let mut tables = Vec::new();
        for item in &decoded.items {
            match item.reference {
                Reference::Jump { target, .. } => labels.push(target),
                Reference::Entry { table, target } => {
                    labels.push(target);
                    tables.push(table);
                }
                _ => {}
            }
        }
        labels.sort_unstable();
        tables.dedup();
        let (mut starts, mut is_first) = (Vec::new(), true);
        for item in &decoded.items {
            let (Some(op), start) = (item.instruction(), item.range().start as u32) else {
                continue;
            };
            if std::mem::replace(&mut is_first, ends_block(op))
                || labels.binary_search(&start).is_ok()
            {
                starts.push(start);
            }
        }
        let positions = code.relocations.iter().map(|it| it.position);
        let mut fields: Vec<_> = positions.zip(0..).collect();
        fields.sort_unstable();
        Self {
            code,
            outline,
            plan,
            data: decoded.data as u32,
            starts,
            tables,
            fields,
        }
    }

    fn block(&self, position: u32) -> Result<BlockId> {
        let index = self.starts.binary_search(&position);
        Ok(1 + index.map_err(|_| unexpected("a label at an instruction", &[]))?)
    }

    fn inst(&self, item: &Item, op: &Instruction, frame: StateId) -> Result<Inst> {
        let (start, end) = (item.range().start as u32, item.range().end as u32);
        let bytes = &self.code.bytes[item.range()];
        let (link, field) = match item.reference {
            Reference::Relative { field, target } => match self.tables.binary_search(&target) {
                Ok(table) => (Link::Table(table as u32), field),
                _ if target >= self.data => (Link::Data(target - self.data), field),
                _ => return Err(unexpected("the address of a table or a constant", bytes)),
            },
            _ if item.is_free_standing() => (Link::None, 0),
            _ => {
                let (position, index) = self.fields[self.fields.partition_point(|it| it.0 < start)];
                let it = self.code.relocations[index];
                let addend = it.addend + i64::from(end - position);
                let link = Link::Symbol(it.fixup, it.target, addend);
                (link, (position - start) as u8)
            }
        };
        let is_call = op.mnemonic() == Mnemonic::Call;
        Ok(Inst {
            op: *op,
            encoding: Encoding::new(bytes, field),
            link,
            landing: match is_call {
                true => self.landing(end - 1)?,
                false => Landing::Nowhere,
            },
            passing: self.passing(op, start, end),
            origin: start,
            frame,
            reads: Registers::NONE,
            writes: Registers::NONE,
            kills: Registers::NONE,
            moves_whole: false,
        })
    }

    fn landing(&self, position: u32) -> Result<Landing> {
        let sites = (self.code.handlers.as_ref()).map_or(&[][..], |it| &it.call_sites);
        let site = sites.get(sites.partition_point(|site| site.end <= position));
        Ok(match site.filter(|site| site.start <= position) {
            None => Landing::Nowhere,
            Some(site) if site.landing_pad == 0 => Landing::Caller,
            Some(site) => Landing::Pad(self.block(site.landing_pad)?, site.action),
        })
    }

    fn passing(&self, op: &Instruction, start: u32, end: u32) -> Option<Passing> {
        let reading = |arguments| Passing {
            arguments,
            is_standard: false,
        };
        let listed = || {
            let calls = &self.outline.calls;
            let call = calls.get(calls.partition_point(|call| call.0.end <= start));
            let call = call.filter(|call| call.0.start <= start);
            call.map_or(reading(Registers::ALL), |call| call.1)
        };
        match op.flow_control() {
            FlowControl::Next | FlowControl::Exception => None,
            FlowControl::Return => Some(reading(self.plan.results | Registers::PRESERVED)),
            FlowControl::IndirectBranch if self.tables.binary_search(&end).is_ok() => None,
            _ if op.mnemonic() == Mnemonic::Jmp => {
                Some(reading(listed().arguments | Registers::PRESERVED))
            }
            _ if op.mnemonic() == Mnemonic::Call => Some(listed()),
            _ => Some(reading(Registers::ALL)),
        }
    }
}
