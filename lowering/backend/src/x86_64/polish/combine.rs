//! Walks each block backwards, knowing what is live. It removes the instructions that nothing needs, and
//! merges an instruction with earlier ones whose result only it reads.
//!
//! ```text
//! Before                                          After
//! lea 1(%rsi),%rax; mov %rax,%rsi                 lea 1(%rsi),%rsi
//! cmovb %rsi,%rax; mov %rax,%rsi                  cmovae %rax,%rsi
//! lea x(%rip),%rax; mov 8(%rax),%ecx              mov x+8(%rip),%ecx
//! mov (%rdi),%eax; test %eax,%eax                 cmpl $0,(%rdi)
//! mov (%rdi),%eax; add $1,%eax; mov %eax,(%rdi)   addl $1,(%rdi)
//! and $3,%eax; test %eax,%eax                     and $3,%eax
//! ```
//!
//! No access to memory is dropped, passes another or changes its size, so each may be volatile. Only a
//! reload of a spill may go, or become narrower.

use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register, RflagsBits};

use super::graph::{Exit, Graph};
use super::idioms::{family, set_immediate};
use super::inst::{
    Inst, Link, Registers, Workshop, address_registers, displacement, has_memory_operand, index_of,
    like, moves_vector, number, register, renamed, set_address, spill_position, take_memory,
};
use super::liveness::Liveness;
use super::values::conditional_move;
use crate::code::Fixup;

/// How many instructions are searched for the one that sets a register.
const WINDOW: usize = 10;
/// The farthest from a symbol that an address may lead.
const SYMBOL_OFFSET: i32 = 1 << 24;

/// The part of a block that has not been visited.
struct Combiner<'a> {
    earlier: Vec<Inst>,
    /// What is live after the instruction that is being visited.
    live: Registers,
    spills: Option<i32>,
    shop: &'a mut Workshop,
}

pub(super) fn run(graph: &mut Graph, shop: &mut Workshop) {
    let liveness = Liveness::of(graph);
    let mut this = Combiner {
        earlier: Vec::new(),
        live: Registers::NONE,
        spills: graph.spills,
        shop,
    };
    for &id in &graph.order {
        this.live = liveness.at_exit(graph, id);
        let insts = &mut graph.blocks[id].insts;
        this.earlier.append(insts);
        while let Some(inst) = this.earlier.pop() {
            if this.absorbs(&inst) {
                continue;
            }
            match this.merged(&inst) {
                Some(merged) => this.earlier.push(merged),
                None => {
                    this.live = liveness.before(&inst, this.live);
                    insts.push(inst);
                }
            }
        }
        insts.reverse();
    }
}

/// Moves a comparison past the moves that follow it, since the processor runs it as one with its branch.
pub(super) fn fuse_comparisons(graph: &mut Graph) {
    for block in &mut graph.blocks {
        let is_neutral = |it: &&Inst| it.is_pure() && !it.mentions().meets(Registers::FLAGS);
        let count = block.insts.iter().rev().take_while(is_neutral).count();
        if let Exit::Branch(..) = block.exit
            && let Some(at) = block.insts.len().checked_sub(count + 1)
            && let [test, moves @ ..] = &block.insts[at..]
            && matches!(test.op.mnemonic(), Mnemonic::Cmp | Mnemonic::Test)
            && moves.iter().all(|it| !it.writes.meets(test.reads))
        {
            block.insts[at..].rotate_left(1);
        }
    }
}

fn set_of(number: usize) -> Registers {
    Registers::of(like(
        if number < 16 {
            Register::RAX
        } else {
            Register::XMM0
        },
        number,
    ))
}

impl Combiner<'_> {
    /// Whether an instruction can go, perhaps after a change to earlier ones.
    fn absorbs(&mut self, inst: &Inst) -> bool {
        let is_reload = is_load(&inst.op) && spill_position(self.spills, &inst.op).is_some();
        (inst.is_pure() || is_reload) && !inst.writes.meets(self.live)
            || self.coalesce(inst).is_some()
            || self.repeats_flags(inst)
    }

    /// An instruction that does the work of this one and of earlier ones, which are then removed.
    fn merged(&mut self, inst: &Inst) -> Option<Inst> {
        if inst.op.segment_prefix() != Register::None {
            return None;
        }
        if inst.link != Link::None {
            return self.update_in_place(inst);
        }
        match has_memory_operand(&inst.op) {
            true => self
                .update_in_place(inst)
                .or_else(|| self.fold_address(inst)),
            false => self.fold_load(inst),
        }
    }

    /// Has the instructions that compute the source of a copy compute its destination instead.
    fn coalesce(&mut self, copy: &Inst) -> Option<()> {
        let (to, from) = copy.copy()?;
        let (target, source) = (set_of(to), set_of(from));
        if to == from && !copy.op.op0_register().is_xmm() {
            return Some(());
        }
        if self.live.meets(source) || target.meets(Registers::FRAME) {
            return None;
        }
        let mut changes = Vec::new();
        for (at, inst) in self.earlier.iter().enumerate().rev().take(WINDOW) {
            if inst.passing.is_some() || inst.frame != copy.frame {
                return None;
            }
            if !inst.mentions().meets(source | target) {
                continue;
            }
            let is_first = |op: &Instruction| register(op, 0).and_then(number) == Some(from);
            let sets_source = is_first(&inst.op) && inst.kills.meets(source);
            let only_sets = sets_source && !inst.reads.meets(source);
            let is_separate = sets_source && has_separate_result(&inst.op);
            let mut op = renamed(&inst.op, from, to);
            let mut is_start = true;
            if !inst.is_adaptable() || inst.writes.meets(target) {
                return None;
            } else if is_separate {
                op = inst.op;
                op.set_op0_register(like(op.op0_register(), to));
            } else if inst.reads.meets(target) && !only_sets {
                op = commuted(&inst.op).filter(|op| {
                    is_first(&inst.op) && register(op, 0).and_then(number) == Some(to)
                })?;
            } else {
                is_start = only_sets;
            }
            let new = self.shop.remake(inst, op)?;
            // A register that the instruction does not name cannot be exchanged.
            if new.writes.meets(source) || !is_start && new.reads.meets(source) {
                return None;
            }
            changes.push((at, new));
            if is_start {
                changes
                    .into_iter()
                    .for_each(|(at, new)| self.earlier[at] = new);
                return Some(());
            }
        }
        None
    }

    /// Whether an instruction tests a register whose computation has set the flags that matter.
    fn repeats_flags(&self, inst: &Inst) -> bool {
        use Mnemonic::{Add, And, Neg, Or, Sub, Test, Xor};
        let tested = register(&inst.op, 0);
        if inst.op.mnemonic() != Test || tested.is_none() || tested != register(&inst.op, 1) {
            return false;
        }
        let mut earlier = self.earlier.iter().rev().take(WINDOW);
        let setter = earlier.find(|it| it.writes.meets(Registers::FLAGS | inst.reads));
        let of_carry = Registers::flags(RflagsBits::CF | RflagsBits::OF);
        setter.is_some_and(|it| {
            register(&it.op, 0) == tested
                && match it.op.mnemonic() {
                    And | Or | Xor => true,
                    Add | Sub | Neg => !self.live.meets(of_carry),
                    _ => false,
                }
        })
    }

    /// The position of the instruction that sets one of some registers for `user` alone, if it could as
    /// well come right before it.
    fn feeder(&self, user: &Inst, candidates: Registers) -> Option<usize> {
        let dying = candidates - (self.live - user.kills);
        let (mut mentioned, mut written, mut passes_memory) =
            (Registers::NONE, Registers::NONE, false);
        for (at, inst) in self.earlier.iter().enumerate().rev().take(WINDOW / 2) {
            if inst.passing.is_some() || inst.writes.meets(Registers::FRAME) {
                return None;
            }
            let is_address = inst.op.mnemonic() == Mnemonic::Lea;
            if inst.kills.meets(dying - mentioned)
                && !inst.reads.meets(written)
                && (is_address || !passes_memory && has_memory_operand(&inst.op))
            {
                let is_plain = inst.op.segment_prefix() == Register::None;
                return (is_plain && inst.is_adaptable()).then_some(at);
            }
            mentioned |= inst.mentions();
            written |= inst.writes;
            passes_memory |= !inst.is_pure();
        }
        None
    }

    /// Puts the address that a `lea` has computed into the instruction that uses it.
    fn fold_address(&mut self, inst: &Inst) -> Option<Inst> {
        let base = inst.op.memory_base();
        let at = self.feeder(inst, Registers::of(base))?;
        let lea = &self.earlier[at];
        let is_named = |at| register(&inst.op, at).and_then(number) == number(base);
        let is_only_set = has_separate_result(&inst.op) && inst.kills.meets(Registers::of(base));
        if lea.op.code() != Code::Lea_r64_m
            || !inst.is_adaptable()
            || !base.is_gpr64()
            || inst.op.memory_index() == base
            || (u32::from(is_only_set)..inst.op.op_count()).any(is_named)
        {
            return None;
        }
        let (offset, none) = (displacement(&inst.op), Register::None);
        let (index, link) = match (lea.link, index_of(&lea.op), index_of(&inst.op)) {
            (Link::None, index, other) if other.0 == none => (index, Link::None),
            (Link::None, other, index) if other.0 == none => (index, Link::None),
            (Link::Symbol(Fixup::Direct, target, addend), _, index)
                if index.0 == none && (0..SYMBOL_OFFSET).contains(&offset) =>
            {
                let addend = addend + i64::from(offset);
                (index, Link::Symbol(Fixup::Direct, target, addend))
            }
            _ => return None,
        };
        let (mut op, sum) = (inst.op, offset.checked_add(displacement(&lea.op))?);
        set_address(&mut op, lea.op.memory_base(), index, sum);
        // An instruction may also read the register without naming it.
        let mut probe = op;
        set_address(&mut probe, Register::RSP, (none, 1), 0);
        if self
            .shop
            .remake(inst, probe)?
            .reads
            .meets(Registers::of(base))
        {
            return None;
        }
        let new = self.shop.remake(inst, op)?;
        self.earlier.remove(at);
        Some(Inst { link, ..new })
    }

    /// Has an instruction read memory in the place of a register that was loaded for it.
    fn fold_load(&mut self, inst: &Inst) -> Option<Inst> {
        let last = inst.op.op_count().checked_sub(1)?;
        [last, 0].into_iter().find_map(|operand| {
            let read = register(&inst.op, operand)?;
            let op = with_memory_at(&inst.op, operand)?;
            let at = self.feeder(inst, Registers::of(read))?;
            let load = &self.earlier[at];
            // A callee or a landing pad may read the register too.
            let is_argument = inst.passing.is_some_and(|it| {
                !it.is_standard || (it.arguments | Registers::PRESERVED).meets(load.writes)
            });
            let is_of_got = matches!(load.link, Link::Symbol(Fixup::Got, ..));
            if !is_load(&load.op)
                || is_argument
                || is_of_got
                || !inst.is_adaptable() && !inst.is_call()
            {
                return None;
            }
            let (mut probe, mut op) = (op, op);
            take_memory(&mut op, operand, &load.op);
            take_memory(&mut probe, operand, &load.op);
            set_address(&mut probe, Register::RSP, (Register::None, 1), 0);
            let (wanted, loaded) = (op.memory_size().size(), load.op.memory_size().size());
            let is_spilled = spill_position(self.spills, &load.op).is_some();
            if wanted > loaded
                || wanted < loaded && !is_spilled
                || (self.shop.remake(inst, probe)?.reads).meets(Registers::of(read))
            {
                return None;
            }
            let (new, link) = (self.shop.remake(inst, op)?, load.link);
            self.earlier.remove(at);
            Some(Inst {
                link,
                moves_whole: false,
                ..new
            })
        })
    }

    /// Makes one instruction of a load, arithmetic, and a store to the same place.
    fn update_in_place(&mut self, store: &Inst) -> Option<Inst> {
        use Mnemonic::{Add, And, Mov, Or, Sub, Xor};
        let [.., first, change] = &self.earlier[..] else {
            return None;
        };
        let value = register(&store.op, 1).filter(|_| store.op.mnemonic() == Mov)?;
        let is_same_place = |it: &Inst| {
            let place = |op| {
                (
                    index_of(op),
                    displacement(op),
                    op.memory_base(),
                    op.memory_size().size(),
                )
            };
            has_memory_operand(&it.op)
                && it.op.segment_prefix() == Register::None
                && (place(&it.op), it.link) == (place(&store.op), store.link)
        };
        if !matches!(change.op.mnemonic(), Add | Sub | And | Or | Xor)
            || register(&change.op, 0) != Some(value)
            || ![store, first, change].iter().all(|it| it.is_adaptable())
            || (self.live | address_registers(&store.op)).meets(Registers::of(value))
        {
            return None;
        }
        let (mut op, family) = (change.op, family(change.op.code()));
        let other = match is_same_place(change) && op.mnemonic() != Sub {
            // The arithmetic itself loads, and the register holds its other operand.
            true => Some(value),
            false => {
                let is_loaded = is_load(&first.op)
                    && is_same_place(first)
                    && first.kills.meets(Registers::of(value))
                    && !has_memory_operand(&op)
                    && register(&op, 1) != Some(value);
                is_loaded.then(|| register(&op, 1))?
            }
        };
        if let Some(other) = other {
            op.set_code(family?.to_memory);
            op.set_op1_kind(OpKind::Register);
            op.set_op1_register(other);
        }
        take_memory(&mut op, 0, &store.op);
        let new = self.shop.remake(store, op)?;
        let merged = if other == Some(value) { 1 } else { 2 };
        self.earlier.truncate(self.earlier.len() - merged);
        Some(new)
    }
}

/// Whether an instruction's first operand is only written, even if a later one names the same register.
fn has_separate_result(op: &Instruction) -> bool {
    use Mnemonic::*;
    match op.mnemonic() {
        Mov | Movzx | Movsx | Movsxd | Lea | Pshufd => true,
        Imul => op.op_count() == 3,
        Vaddps | Vaddpd | Vaddss | Vaddsd | Vmulps | Vmulpd | Vmulss | Vmulsd | Vpaddd | Vpaddq => {
            true
        }
        _ => false,
    }
}

/// The instruction on two registers that leaves the same result in the other one.
fn commuted(op: &Instruction) -> Option<Instruction> {
    use Mnemonic::*;
    let mut new = *op;
    match op.mnemonic() {
        Add | And | Or | Xor | Imul if op.op0_register().size() >= 4 && op.op_count() == 2 => {}
        Paddb | Paddw | Paddd | Paddq | Pand | Por | Pxor | Pmullw | Pmulld => {}
        Addps | Addpd | Mulps | Mulpd => {}
        _ => new.set_code(conditional_move(op)?),
    }
    new.set_op0_register(register(op, 1)?);
    new.set_op1_register(register(op, 0)?);
    Some(new)
}

/// Whether an instruction puts its operand in memory into the low bytes of a register.
fn is_load(op: &Instruction) -> bool {
    use Mnemonic::{Mov, Movsd, Movss, Movzx, Vmovsd, Vmovss};
    (matches!(op.mnemonic(), Mov | Movzx | Movss | Movsd | Vmovss | Vmovsd) || moves_vector(op))
        && op.op_count() == 2
        && op.op0_kind() == OpKind::Register
        && op.op1_kind() == OpKind::Memory
}

/// The form of an instruction that can have the operand at a position in memory, and that reads as many
/// bytes there as it does of the register.
fn with_memory_at(old: &Instruction, at: u32) -> Option<Instruction> {
    use Mnemonic::*;
    let mut op = *old;
    let is_last = at + 1 == old.op_count();
    match (old.mnemonic(), family(old.code())) {
        (Cmp, Some(family)) if at == 0 && register(old, 1).is_some() => {
            op.set_code(family.to_memory);
        }
        (_, Some(family)) if is_last => op.set_code(family.from_memory),
        (Cmp, _) if at == 0 && register(old, 1).is_none() => {}
        (Test, _) if at == 0 && register(old, 1) == register(old, 0) => {
            let code = match old.op0_register().size() {
                1 => Code::Cmp_rm8_imm8,
                4 => Code::Cmp_rm32_imm8,
                8 => Code::Cmp_rm64_imm8,
                _ => return None,
            };
            op.set_code(code);
            op.set_op1_register(Register::None);
            op.set_op1_kind(OpKind::Immediate8);
            op.set_immediate8(0);
            if let Some(family) = family(code) {
                set_immediate(&mut op, family, 0);
            }
        }
        (Call, _) => {}
        (Movzx | Movsx | Movsxd, _) if is_last => {}
        (Imul, _) if at == 1 => {}
        (Addsd | Subsd | Mulsd | Divsd | Minsd | Maxsd | Ucomisd, _) if is_last => {}
        (Addss | Subss | Mulss | Divss | Minss | Maxss | Ucomiss, _) if is_last => {}
        (Vaddsd | Vsubsd | Vmulsd | Vdivsd | Vminsd | Vmaxsd | Vucomisd, _) if is_last => {}
        (Vaddss | Vsubss | Vmulss | Vdivss | Vminss | Vmaxss | Vucomiss, _) if is_last => {}
        _ => return None,
    }
    Some(op)
}
