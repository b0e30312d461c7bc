//! One machine instruction, with the registers and flags that it reads and writes.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use iced_x86::{
    Code, Encoder, FlowControl, Instruction, InstructionInfoFactory, InstructionInfoOptions,
    Mnemonic, OpAccess, OpKind, Register, RflagsBits,
};

use super::Passing;
use super::graph::BlockId;
use super::unwind::StateId;
use crate::code::{Fixup, Target};
use crate::x86_64::snippet::Physical;

/// A set of general registers, vector registers and status flags, in that order from the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Registers(u64);

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0xffff_ffff);
    pub(super) const COUNT: usize = 32;
    pub(super) const VECTORS: Self = Self(0xffff_0000);
    pub(super) const FLAGS: Self = Self::flags(u32::MAX);
    /// `%rsp` and `%rbp`.
    pub(super) const FRAME: Self = Self(0x30);
    /// Those, and `%rbx` and `%r12` to `%r15`.
    pub(super) const PRESERVED: Self = Self(0xf038);

    /// The registers of a System V call with this many arguments of each class.
    pub fn arguments(integers: usize, vectors: usize) -> Self {
        Self::first(&[7, 6, 2, 1, 8, 9], integers, vectors)
    }

    /// The registers of this many results. Cranelift's convention for tail calls puts `%rcx` among them.
    pub fn results(integers: usize, vectors: usize) -> Self {
        Self::first(&[0, 2, 1], if integers > 1 { 3 } else { integers }, vectors)
    }

    fn first(general: &[u8], integers: usize, vectors: usize) -> Self {
        let general = general.iter().take(integers).map(|number| 1 << number);
        Self(general.sum::<u64>() | ((1 << vectors.min(16)) - 1) << 16)
    }

    /// The status flags among some of `iced-x86`'s `RflagsBits`.
    pub(super) const fn flags(bits: u32) -> Self {
        use RflagsBits as F;
        Self(((bits & (F::OF | F::SF | F::ZF | F::AF | F::CF | F::PF)) as u64) << 32)
    }

    /// The register that this is a part of, if it is one that Cranelift could hand out.
    pub(super) fn of(register: Register) -> Self {
        Self(number(register).map_or(0, |number| 1 << number))
    }

    /// Whether it has the register that DWARF gives this number.
    pub fn has_dwarf(self, register: gimli::Register) -> bool {
        let number = match register.0 {
            low @ 0..8 => [0, 2, 1, 3, 6, 7, 5, 4][usize::from(low)],
            high @ 8..=15 => high,
            vector @ 17..33 => vector - 1,
            _ => return false,
        };
        self.0 >> number & 1 == 1
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The numbers of its registers, without the flags.
    pub(super) fn numbers(self) -> impl Iterator<Item = usize> {
        let rests = std::iter::successors(Some(self.0 as u32), |it| Some(it & it.wrapping_sub(1)));
        (rests.take_while(|&rest| rest != 0)).map(|rest| rest.trailing_zeros() as usize)
    }
}

impl BitOr for Registers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Registers {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Registers {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The position in [`Registers`] of the register that this is a part of.
pub(super) fn number(register: Register) -> Option<usize> {
    let number = register.full_register().number();
    match register.is_gpr() {
        true => Some(number),
        false => (register.is_vector_register() && number < 16).then_some(16 + number),
    }
}

/// The part of the register with this number that is as wide as `model`.
pub(super) fn like(model: Register, number: usize) -> Register {
    let width = Physical::of(model).map(|it| it.1);
    width.map_or(model, |it| Physical::General(number as u8 % 16).at(it))
}

/// What the 32-bit field of an instruction leads to, counting from the instruction's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Link {
    None,
    /// A position among the function's constants.
    Data(u32),
    /// The jump table with this index.
    Table(u32),
    Symbol(Fixup, Target, i64),
}

/// Where an exception from a call goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Landing {
    /// The instruction has no row in the table of call sites.
    Nowhere,
    Caller,
    /// A pad, and an action.
    Pad(BlockId, u32),
}

#[derive(Clone, Copy)]
pub(super) struct Inst {
    pub op: Instruction,
    pub encoding: Encoding,
    pub link: Link,
    pub landing: Landing,
    /// How it uses registers that it does not name, if it is a call or leaves the function.
    pub passing: Option<Passing>,
    /// Its position in Cranelift's code.
    pub origin: u32,
    /// The state of the frame before it.
    pub frame: StateId,
    pub reads: Registers,
    /// What it may change.
    pub writes: Registers,
    /// What it is sure to overwrite entirely.
    pub kills: Registers,
    /// Whether it is a 32-bit move from a register whose upper half is known to be zero.
    pub moves_whole: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Encoding {
    bytes: [u8; 15],
    length: u8,
    /// Where the field of the link is.
    pub field: u8,
}

impl Encoding {
    pub fn new(bytes: &[u8], field: u8) -> Self {
        let (mut all, length) = ([0; 15], bytes.len() as u8);
        all[..bytes.len()].copy_from_slice(bytes);
        Self {
            bytes: all,
            length,
            field,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

/// The register that is an instruction's operand at some position.
pub(super) fn register(op: &Instruction, at: u32) -> Option<Register> {
    (at < op.op_count() && op.op_kind(at) == OpKind::Register).then(|| op.op_register(at))
}

pub(super) fn has_memory_operand(op: &Instruction) -> bool {
    (0..op.op_count()).any(|at| op.op_kind(at) == OpKind::Memory)
}

/// The registers from which an instruction computes an address.
pub(super) fn address_registers(op: &Instruction) -> Registers {
    Registers::of(op.memory_base()) | Registers::of(op.memory_index())
}

/// Whether an instruction moves all 16 bytes of a vector register.
pub(super) fn moves_vector(op: &Instruction) -> bool {
    let is_whole = |at| register(op, at).is_none_or(Register::is_xmm);
    crate::x86_64::rewrite::is_vector_move(op)
        && op.op_mask() == Register::None
        && is_whole(0)
        && is_whole(1)
}

/// An instruction with each mention of one register turned into another.
pub(super) fn renamed(op: &Instruction, from: usize, to: usize) -> Instruction {
    let mut op = with_address_renamed(op, from, to);
    for at in 0..op.op_count() {
        if let Some(old) = register(&op, at).filter(|&it| number(it) == Some(from)) {
            op.set_op_register(at, like(old, to));
        }
    }
    op
}

/// The same, but only within its address.
pub(super) fn with_address_renamed(op: &Instruction, from: usize, to: usize) -> Instruction {
    let mut op = *op;
    if number(op.memory_base()) == Some(from) {
        op.set_memory_base(like(op.memory_base(), to));
    }
    if number(op.memory_index()) == Some(from) {
        op.set_memory_index(like(op.memory_index(), to));
    }
    op
}

impl Inst {
    pub fn size(&self) -> usize {
        self.encoding.length.into()
    }

    pub fn mentions(&self) -> Registers {
        self.reads | self.writes
    }

    pub fn is_call(&self) -> bool {
        self.op.mnemonic() == Mnemonic::Call
    }

    /// The destination and the source, if it copies a whole register to another.
    pub fn copy(&self) -> Option<(usize, usize)> {
        let (to, from) = (register(&self.op, 0)?, register(&self.op, 1)?);
        let is_copy = match self.op.mnemonic() {
            Mnemonic::Mov => to.is_gpr64() || self.moves_whole,
            _ => moves_vector(&self.op),
        };
        is_copy.then_some((number(to)?, number(from)?))
    }

    /// Whether other registers may take the places of those that it names. Linkers expect the sequences
    /// for thread-local variables as they are, and some instructions need distinct registers.
    pub fn is_adaptable(&self) -> bool {
        use Register::{AH, BH, CH, DH};
        let is_high = |at| matches!(register(&self.op, at), Some(AH | BH | CH | DH));
        let is_free = match self.link {
            Link::Symbol(fixup, ..) => matches!(fixup, Fixup::Direct | Fixup::Got),
            _ => true,
        };
        is_free
            && self.op.flow_control() == FlowControl::Next
            && self.op.encoding() != iced_x86::EncodingKind::EVEX
            && !self.op.is_vsib()
            && !is_high(0)
            && !is_high(1)
    }

    /// Whether it does nothing but compute registers and flags from registers and constants.
    pub fn is_pure(&self) -> bool {
        use Mnemonic::*;
        let is_simple = matches!(
            self.op.mnemonic(),
            Mov | Movzx | Movsx | Movsxd | Lea | Cmp | Test | Add | Sub | And | Or | Xor
        ) || matches!(
            self.op.mnemonic(),
            Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd | Movss | Movsd | Vmovss | Vmovsd
        ) || moves_vector(&self.op);
        let is_constant = matches!(self.link, Link::Data(_) | Link::Symbol(Fixup::Got, ..));
        is_simple
            && !self.op.is_string_instruction()
            && self.is_adaptable()
            && !self.writes.meets(Registers::FRAME)
            && (self.op.mnemonic() == Lea || is_constant || !has_memory_operand(&self.op))
    }
}

/// What analyses and encodes instructions.
pub(super) struct Workshop {
    factory: InstructionInfoFactory,
    encoder: Encoder,
}

impl Workshop {
    pub fn new() -> Self {
        Self {
            factory: InstructionInfoFactory::new(),
            encoder: Encoder::new(64),
        }
    }

    /// Finds what an instruction reads and writes.
    pub fn analyse(&mut self, inst: &mut Inst) {
        let [mut reads, mut writes, mut kills] = [Registers::NONE; 3];
        let info = (self.factory).info_options(&inst.op, InstructionInfoOptions::NO_MEMORY_USAGE);
        for used in info.used_registers() {
            let register = Registers::of(used.register());
            match used.access() {
                OpAccess::None | OpAccess::NoMemAccess => {}
                OpAccess::Read | OpAccess::CondRead => reads |= register,
                OpAccess::Write if used.register().size() >= 4 => kills |= register,
                _ => (reads, writes) = (reads | register, writes | register),
            }
        }
        reads |= Registers::flags(inst.op.rflags_read());
        kills |= Registers::flags(inst.op.rflags_modified());
        if let Some(passing) = inst.passing {
            reads |= passing.arguments;
            kills |= Registers::FLAGS;
            match passing.is_standard {
                true => kills |= Registers::ALL - Registers::PRESERVED,
                false => writes |= Registers::ALL,
            }
        }
        (inst.reads, inst.writes, inst.kills) = (reads, writes | kills, kills);
    }

    /// Another instruction in the place of one, if the processor has it.
    pub fn remake(&mut self, old: &Inst, mut op: Instruction) -> Option<Inst> {
        if op.is_ip_rel_memory_operand() {
            op.set_memory_displacement64(0);
        }
        let is_encoded = self.encoder.encode(&op, 0).is_ok();
        let field = self.encoder.get_constant_offsets().displacement_offset() as u8;
        let mut buffer = self.encoder.take_buffer();
        let encoding = is_encoded.then(|| Encoding::new(&buffer, field));
        buffer.clear();
        self.encoder.set_buffer(buffer);
        let mut new = Inst {
            op,
            encoding: encoding?,
            ..*old
        };
        if !op.is_ip_rel_memory_operand() {
            new.link = Link::None;
        }
        self.analyse(&mut new);
        Some(new)
    }

    /// Changes an instruction, if the processor has the new one. Tells whether it has.
    pub fn change(&mut self, inst: &mut Inst, op: Instruction) -> bool {
        self.remake(inst, op).map(|new| *inst = new).is_some()
    }
}

/// A move from one register to another of the same size, which is 4, 8 or 16 bytes.
pub(super) fn move_between(to: Register, from: Register, has_vex: bool) -> Instruction {
    let code = match to.size() {
        4 => Code::Mov_r32_rm32,
        8 => Code::Mov_r64_rm64,
        _ if has_vex => Code::VEX_Vmovaps_xmm_xmmm128,
        _ => Code::Movaps_xmm_xmmm128,
    };
    with_registers(code, &[to, from])
}

pub(super) fn with_registers(code: Code, registers: &[Register]) -> Instruction {
    let mut op = Instruction::default();
    op.set_code(code);
    for (at, &register) in (0..).zip(registers) {
        op.set_op_kind(at, OpKind::Register);
        op.set_op_register(at, register);
    }
    op
}

/// Gives an instruction's operand in memory this address.
pub(super) fn set_address(
    op: &mut Instruction,
    base: Register,
    (index, scale): (Register, u32),
    displacement: i32,
) {
    op.set_memory_base(base);
    op.set_memory_index(index);
    op.set_memory_index_scale(scale);
    op.set_memory_displacement64(i64::from(displacement) as u64);
    // Given a size of 1, the encoder takes four bytes if one is too few.
    op.set_memory_displ_size(match base {
        Register::None | Register::RIP => 8,
        _ => u32::from(displacement != 0),
    });
}

pub(super) fn index_of(op: &Instruction) -> (Register, u32) {
    (op.memory_index(), op.memory_index_scale())
}

/// The displacement of an address that does not count from `%rip`, and else 0.
pub(super) fn displacement(op: &Instruction) -> i32 {
    match op.is_ip_rel_memory_operand() {
        true => 0,
        false => op.memory_displacement64() as i32,
    }
}

/// Where an instruction's operand is from `%rsp`, if it is among the spill slots, which start at `spills`.
pub(super) fn spill_position(spills: Option<i32>, op: &Instruction) -> Option<i32> {
    let is_in_frame = op.memory_base() == Register::RSP && op.memory_index() == Register::None;
    Some(displacement(op)).filter(|&it| is_in_frame && spills.is_some_and(|start| it >= start))
}

/// Makes an operand the one in memory that another instruction has.
pub(super) fn take_memory(op: &mut Instruction, at: u32, from: &Instruction) {
    op.set_op_register(at, Register::None);
    op.set_op_kind(at, OpKind::Memory);
    set_address(op, from.memory_base(), index_of(from), displacement(from));
}
