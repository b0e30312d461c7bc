//! Numbers the values in registers and spill slots, and removes what computes one that is there already.
//!
//! ```text
//! Before                                      After
//! mov 48(%rsp),%rdi; ...; mov 48(%rsp),%r8    mov 48(%rsp),%rdi; ...; mov %rdi,%r8
//! mov %rdi,%r8; mov (%r8),%rax                mov %rdi,%r8; mov (%rdi),%rax
//! movzbl (%rdi),%eax; movzbl %al,%eax         movzbl (%rdi),%eax
//! cmp %esi,%eax; cmovb ...; cmp %esi,%eax     cmp %esi,%eax; cmovb ...
//! movabs $bits,%rax; movq %rax,%xmm0          movabs $bits,%rax; movsd constant(%rip),%xmm0
//! ```
//!
//! What is known at the end of a block carries over to later blocks, as far as it holds on every way there.
//! `combine` removes the instructions that are dead afterwards.

use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpKind, Register};
use smallvec::SmallVec;

use super::graph::{Exit, Graph};
use super::inst::{
    Inst, Registers, Workshop, address_registers, like, move_between, moves_vector, number,
    register, renamed, set_address, spill_position, with_address_renamed, with_registers,
};

/// The most spill slots whose contents are remembered.
const SLOTS: usize = 20;
/// No instruction writes more bytes.
const WIDEST_STORE: i32 = 64;

/// An index into [`Numbering::facts`]. Nothing is known of a register that has the number 0.
type Value = u32;

#[derive(Clone, Copy)]
struct Fact {
    /// The bits above these are zero.
    width: u32,
    constant: Option<u64>,
    /// The register that has held it for the longest time, if it still does.
    home: usize,
}

/// A comparison: its code, and the value or the immediate of each operand.
type Comparison = (Code, [u64; 2]);

#[derive(Clone, Default)]
struct Known {
    registers: [Value; Registers::COUNT],
    /// The position of each slot, with its size and what it holds.
    slots: SmallVec<[(i32, i32, Value); SLOTS]>,
    /// What has set the flags.
    flags: Option<Comparison>,
}

struct Numbering<'a> {
    graph: &'a mut Graph,
    shop: &'a mut Workshop,
    facts: Vec<Fact>,
    known: Known,
}

pub(super) fn run(graph: &mut Graph, shop: &mut Workshop) {
    let mut awaited = graph.entries();
    let mut inherited: Vec<Option<Box<Known>>> = vec![None; graph.blocks.len()];
    let mut this = Numbering {
        graph,
        shop,
        facts: Vec::new(),
        known: Known::default(),
    };
    this.fresh(0, 64, None);
    for rank in 0..this.graph.order.len() {
        let id = this.graph.order[rank];
        let known = inherited[id].take().filter(|_| awaited[id] == 0);
        this.known = known.map_or_else(Known::default, |it| *it);
        let mut insts = std::mem::take(&mut this.graph.blocks[id].insts);
        insts.retain_mut(|inst| this.visit(inst));
        this.graph.blocks[id].insts = insts;
        let targets = match this.graph.blocks[id].exit {
            Exit::Jump(to) => [Some(to), None],
            Exit::Branch(_, yes, no) => [Some(yes), Some(no)],
            Exit::Table(_) | Exit::Stop => [None; 2],
        };
        for to in targets.into_iter().flatten() {
            awaited[to] -= 1;
            match &mut inherited[to] {
                Some(known) => this.meet(known),
                none => *none = Some(Box::new(this.known.clone())),
            }
        }
    }
}

impl Numbering<'_> {
    fn fresh(&mut self, home: usize, width: u32, constant: Option<u64>) -> Value {
        self.facts.push(Fact {
            width,
            constant,
            home,
        });
        self.facts.len() as Value - 1
    }

    /// Leaves in `other` what also holds here. Two places still have one number if they do on both ways.
    fn meet(&mut self, other: &mut Known) {
        let mut joined = SmallVec::<[([Value; 2], Value); 32]>::new();
        let mut join = |this: &mut Self, pair: [Value; 2], home: usize| match pair {
            [0, _] | [_, 0] => 0,
            [a, b] if a == b => a,
            _ if let Some(known) = joined.iter().find(|it| it.0 == pair) => known.1,
            _ => {
                let [a, b] = pair.map(|it| this.facts[it as usize]);
                let constant = a.constant.filter(|_| a.constant == b.constant);
                joined.push((pair, this.fresh(home, a.width.max(b.width), constant)));
                joined[joined.len() - 1].1
            }
        };
        for (number, value) in other.registers.iter_mut().enumerate() {
            *value = join(self, [*value, self.known.registers[number]], number);
        }
        other.slots.retain(|slot| {
            slot.2 = join(
                self,
                [slot.2, self.content((slot.0, slot.1)).unwrap_or(0)],
                0,
            );
            slot.2 != 0
        });
        other.flags = other.flags.filter(|_| other.flags == self.known.flags);
    }

    /// The number of an operand's register, unless it is no register or an untouchable one.
    fn tracked(&self, op: &Instruction, at: u32) -> Option<usize> {
        let register = register(op, at)?;
        number(register).filter(|_| !self.graph.untouchable.meets(Registers::of(register)))
    }

    fn value(&mut self, number: usize) -> Value {
        if self.known.registers[number] == 0 {
            self.known.registers[number] = self.fresh(number, 64, None);
        }
        self.known.registers[number]
    }

    fn fact(&self, number: usize) -> Fact {
        self.facts[self.known.registers[number] as usize]
    }

    /// A register that holds a value.
    fn holder(&self, value: Value) -> Option<usize> {
        let (home, registers) = (self.facts[value as usize].home, &self.known.registers);
        match registers[home] == value {
            true => Some(home),
            false => registers.iter().position(|&it| it == value),
        }
    }

    /// The position and the size of the spill slot that an instruction moves a whole register to or from.
    fn slot(&self, op: &Instruction) -> Option<(i32, i32)> {
        let size = match op.code() {
            Code::Mov_r64_rm64 | Code::Mov_rm64_r64 => 8,
            _ => moves_vector(op).then_some(16)?,
        };
        Some((spill_position(self.graph.spills, op)?, size))
    }

    fn content(&self, slot: (i32, i32)) -> Option<Value> {
        let mut slots = self.known.slots.iter();
        slots.find(|it| (it.0, it.1) == slot).map(|it| it.2)
    }

    fn remember(&mut self, (position, size): (i32, i32), value: Value) {
        if self.known.slots.len() == SLOTS {
            self.known.slots.remove(0);
        }
        self.known.slots.push((position, size, value));
    }

    /// Improves an instruction and notes its effect. Tells whether it is needed.
    fn visit(&mut self, inst: &mut Inst) -> bool {
        if inst.is_adaptable() {
            self.read_originals(inst);
            self.simplify(inst);
        }
        let op = inst.op;
        let (first, second) = (self.tracked(&op, 0), self.tracked(&op, 1));
        if let (Some(_), Some(to), Some(from)) = (inst.copy(), first, second) {
            let value = self.value(from);
            return std::mem::replace(&mut self.known.registers[to], value) != value;
        }
        let comparison = self.comparison(inst);
        if comparison.is_some() && comparison == self.known.flags {
            return false;
        }
        let slot = self.slot(&op);
        if let (Some(slot), Some(from)) = (slot, second)
            && self.content(slot) == Some(self.value(from))
        {
            return false;
        }
        let constant = first.and(constant_of(&op));
        // Zeros are made by `xor`, which may be there for the flags, or to end a chain of dependencies.
        if let Some(to) = first.filter(|_| constant.is_some() && op.mnemonic() != Mnemonic::Xor)
            && self.fact(to).constant == constant
        {
            return false;
        }
        let width = self.width_of(inst);
        self.forget(inst);
        if comparison.is_some() {
            self.known.flags = comparison;
        }
        match (first, second, slot) {
            (_, Some(from), Some(slot)) => self.remember(slot, self.known.registers[from]),
            (Some(to), _, Some(slot)) => match self.content(slot) {
                Some(value) => self.known.registers[to] = value,
                None => {
                    let value = self.value(to);
                    self.remember(slot, value);
                }
            },
            (Some(to), ..) if width < 64 || constant.is_some() => {
                self.known.registers[to] = self.fresh(to, width, constant);
            }
            _ => {}
        }
        true
    }

    /// Forgets what an instruction may change.
    fn forget(&mut self, inst: &Inst) {
        for number in inst.writes.numbers() {
            self.known.registers[number] = 0;
        }
        if inst.writes.meets(Registers::FLAGS) {
            self.known.flags = None;
        }
        if inst.writes.meets(Registers::FRAME) && !inst.is_call() {
            self.known.slots.clear();
        } else if let Some(start) = spill_position(self.graph.spills, &inst.op)
            && inst.op.op0_kind() == OpKind::Memory
        {
            let size = self.slot(&inst.op).map_or(WIDEST_STORE, |slot| slot.1);
            (self.known.slots).retain(|it| it.0 + it.1 <= start || start + size <= it.0);
        }
    }

    /// Has an instruction read the registers that others are copies of.
    fn read_originals(&mut self, inst: &mut Inst) {
        for from in (inst.reads - self.graph.untouchable).numbers() {
            let value = self.known.registers[from];
            let Some(to) = self.holder(value).filter(|&to| value != 0 && to != from) else {
                continue;
            };
            let mut op = renamed(&inst.op, from, to);
            if inst.writes.numbers().any(|written| written == from) {
                op = with_address_renamed(&inst.op, from, to);
                let is_extension = matches!(
                    op.mnemonic(),
                    Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd
                );
                if is_extension && self.tracked(&op, 1) == Some(from) {
                    op.set_op1_register(like(op.op1_register(), to));
                }
            }
            // The count of a shift can only be in `%cl`, and the encoder refuses any other register.
            if op != inst.op && register(&inst.op, 1) != Some(Register::CL) {
                self.shop.change(inst, op);
            }
        }
    }

    /// Turns a needless extension or reload into a copy, and a constant for a vector register into a load.
    fn simplify(&mut self, inst: &mut Inst) {
        let op = inst.op;
        let Some(to) = self.tracked(&op, 0) else {
            return;
        };
        let has_vex = op.encoding() == EncodingKind::VEX;
        if let Some(value) = self.slot(&op).and_then(|slot| self.content(slot))
            && let Some(from) = self.holder(value).filter(|from| from / 16 == to / 16)
        {
            let to = op.op0_register();
            self.shop
                .change(inst, move_between(to, like(to, from), has_vex));
            return;
        }
        let Some(from) = self.tracked(&op, 1) else {
            return;
        };
        let (fact, read) = (self.fact(from), 8 * op.op1_register().size() as u32);
        let load = match op.code() {
            Code::Mov_r32_rm32 | Code::Mov_rm32_r32 => {
                inst.moves_whole |= fact.width <= 32;
                return;
            }
            Code::Movzx_r32_rm8 | Code::Movzx_r32_rm16 if fact.width <= read => None,
            Code::Movsxd_r64_rm32 | Code::Movsx_r32_rm8 | Code::Movsx_r32_rm16
                if fact.width < read =>
            {
                None
            }
            // This keeps the upper half of its destination, where `movq` clears it.
            Code::Movsd_xmm_xmmm64 if self.fact(to).constant == Some(0) => {
                let registers = [op.op0_register(), op.op1_register()];
                (self.shop).change(inst, with_registers(Code::Movq_xmm_xmmm64, &registers));
                return;
            }
            Code::Movq_xmm_rm64 => Some(Code::Movsd_xmm_xmmm64),
            Code::Movd_xmm_rm32 => Some(Code::Movss_xmm_xmmm32),
            Code::VEX_Vmovq_xmm_rm64 => Some(Code::VEX_Vmovsd_xmm_m64),
            Code::VEX_Vmovd_xmm_rm32 => Some(Code::VEX_Vmovss_xmm_m32),
            _ => return,
        };
        match (load, fact.constant) {
            (None, _) => {
                let [to, from] = [to, from].map(|it| like(Register::EAX, it));
                inst.moves_whole = self.shop.change(inst, move_between(to, from, false));
            }
            (Some(code), Some(bits)) => {
                let mut load = op;
                load.set_code(code);
                load.set_op1_register(Register::None);
                load.set_op1_kind(OpKind::Memory);
                set_address(&mut load, Register::RIP, (Register::None, 1), 0);
                if self.shop.change(inst, load) {
                    inst.link = self.graph.literal(bits);
                }
            }
            _ => {}
        }
    }

    /// What an instruction compares, if it does nothing else and reads no memory.
    fn comparison(&mut self, inst: &Inst) -> Option<Comparison> {
        use Mnemonic::{Cmp, Test, Ucomisd, Ucomiss, Vucomisd, Vucomiss};
        let op = &inst.op;
        if !matches!(
            op.mnemonic(),
            Cmp | Test | Ucomisd | Ucomiss | Vucomisd | Vucomiss
        ) || !inst.is_adaptable()
            || address_registers(op) != Registers::NONE
        {
            return None;
        }
        let first = self.tracked(op, 0)?;
        let second = match self.tracked(op, 1) {
            Some(second) => u64::from(self.value(second)) | 1 << 62,
            None => (op.op1_kind() != OpKind::Memory && op.op1_kind() != OpKind::Register)
                .then(|| op.immediate(1))?,
        };
        Some((op.code(), [self.value(first).into(), second]))
    }

    /// How many low bits of its first operand's register an instruction may leave other than zero.
    fn width_of(&self, inst: &Inst) -> u32 {
        use Mnemonic::*;
        let op = &inst.op;
        let Some(to) = register(op, 0).filter(|it| it.is_gpr32() || it.is_gpr64()) else {
            return 64;
        };
        let own = 8 * to.size() as u32;
        let bits = |number: u64| 64 - number.leading_zeros();
        let operand = |at: u32| match (op.op_kind(at), self.tracked(op, at)) {
            (_, Some(number)) => self.fact(number).width,
            (OpKind::Memory | OpKind::Register, _) => 64,
            _ => bits(op.immediate(at)),
        };
        if let Some(constant) = constant_of(op) {
            return bits(constant);
        }
        own.min(match op.mnemonic() {
            Movzx => match register(op, 1) {
                Some(from) => 8 * from.size() as u32,
                None => 8 * op.memory_size().size() as u32,
            },
            Mov => operand(1),
            And => operand(0).min(operand(1)),
            Or | Xor => operand(0).max(operand(1)),
            Shr if op.op1_kind() == OpKind::Immediate8 && u32::from(op.immediate8()) < own => {
                (operand(0).min(own)).saturating_sub(op.immediate8().into())
            }
            Add | Sub | Lea | Shl | Shr | Sar | Rol | Ror | Neg | Not | Movsx | Movd | Bswap => own,
            Imul if op.op_count() > 1 => own,
            Popcnt | Lzcnt | Tzcnt => 7,
            _ if conditional_move(op).is_some() => operand(0).max(operand(1)),
            _ => return 64,
        })
    }
}

/// The code of the opposite conditional move, if an instruction is one of 32 or 64 bits.
pub(super) fn conditional_move(op: &Instruction) -> Option<Code> {
    use Code::*;
    const PAIRS: [[Code; 2]; 12] = [
        [Cmovb_r32_rm32, Cmovae_r32_rm32],
        [Cmovb_r64_rm64, Cmovae_r64_rm64],
        [Cmove_r32_rm32, Cmovne_r32_rm32],
        [Cmove_r64_rm64, Cmovne_r64_rm64],
        [Cmovbe_r32_rm32, Cmova_r32_rm32],
        [Cmovbe_r64_rm64, Cmova_r64_rm64],
        [Cmovs_r32_rm32, Cmovns_r32_rm32],
        [Cmovs_r64_rm64, Cmovns_r64_rm64],
        [Cmovl_r32_rm32, Cmovge_r32_rm32],
        [Cmovl_r64_rm64, Cmovge_r64_rm64],
        [Cmovle_r32_rm32, Cmovg_r32_rm32],
        [Cmovle_r64_rm64, Cmovg_r64_rm64],
    ];
    PAIRS.iter().find_map(|&[one, other]| match op.code() {
        code if code == one => Some(other),
        code => (code == other).then_some(one),
    })
}

/// The constant that an instruction gives a whole register. For a vector register that can only be zero.
fn constant_of(op: &Instruction) -> Option<u64> {
    let is_same = |a, b| register(op, a).is_some() && register(op, a) == register(op, b);
    match op.code() {
        Code::Mov_r32_imm32 | Code::Mov_rm32_imm32 => Some(op.immediate32().into()),
        Code::Mov_r64_imm64 | Code::Mov_rm64_imm32 => Some(op.immediate(1)),
        Code::Xor_r32_rm32 | Code::Xor_rm32_r32 if is_same(0, 1) => Some(0),
        Code::Pxor_xmm_xmmm128 | Code::Xorps_xmm_xmmm128 | Code::Xorpd_xmm_xmmm128
            if is_same(0, 1) =>
        {
            Some(0)
        }
        Code::VEX_Vpxor_xmm_xmm_xmmm128 if is_same(1, 2) => Some(0),
        _ => None,
    }
}
