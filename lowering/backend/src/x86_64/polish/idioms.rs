//! Replaces single instructions by shorter ones, and cuts down three of Cranelift's sequences.
//!
//! ```text
//! Before                                          After
//! add $1,%rax   (with four bytes for the 1)       add $1,%rax   (with one)
//! imul $1,%rsi,%rax                               mov %rsi,%rax
//! cmovb %edx,%ecx; lea table(%rip),%rax; ...      mov %edx,%ecx; lea table(%rip),%rax; ...
//! cvttsd2si %xmm0,%eax; cmp $1,%eax; jno done     cvttsd2si %xmm0,%eax; jmp done
//! cltd; cmp $-1,%esi; jne over; ...; idiv %esi    cltd; idiv %esi
//! ```
//!
//! Cranelift clamps the index of a jump table, which the translation of a switch has tested already. And
//! it saturates a conversion whose result may be anything if it is out of range. It tests a divisor for
//! 0 and -1, where the processor traps by itself. A product with 1 and a shuffle
//! that changes nothing are how translation asks for a copy.

use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpKind, Register};

use super::graph::{Block, Exit, Graph};
use super::inst::{Link, Registers, Workshop, move_between, number, register, take_memory};

/// The code of the condition of `jno`.
const NO_OVERFLOW: u8 = 1;
/// The operand with which `pshufd` leaves each lane in its place.
const SAME_LANES: u8 = 0b11_10_01_00;

/// The forms of an arithmetic instruction at one size.
#[derive(Clone, Copy)]
pub(super) struct Family {
    pub to_memory: Code,
    pub from_memory: Code,
    pub short: Code,
    pub long: Code,
    accumulator: Code,
    pub size: usize,
}

macro_rules! families {
    ($($size:literal [$($code:ident)*])*) => {
        pub(super) fn family(code: Code) -> Option<Family> {
            let (size, [to_memory, from_memory, short, long, accumulator]) = match code {
                $($(Code::$code)|* => ($size, [$(Code::$code),*]),)*
                _ => return None,
            };
            Some(Family { to_memory, from_memory, short, long, accumulator, size })
        }
    };
}

families! {
    4 [Add_rm32_r32 Add_r32_rm32 Add_rm32_imm8 Add_rm32_imm32 Add_EAX_imm32]
    8 [Add_rm64_r64 Add_r64_rm64 Add_rm64_imm8 Add_rm64_imm32 Add_RAX_imm32]
    4 [Sub_rm32_r32 Sub_r32_rm32 Sub_rm32_imm8 Sub_rm32_imm32 Sub_EAX_imm32]
    8 [Sub_rm64_r64 Sub_r64_rm64 Sub_rm64_imm8 Sub_rm64_imm32 Sub_RAX_imm32]
    4 [And_rm32_r32 And_r32_rm32 And_rm32_imm8 And_rm32_imm32 And_EAX_imm32]
    8 [And_rm64_r64 And_r64_rm64 And_rm64_imm8 And_rm64_imm32 And_RAX_imm32]
    4 [Or_rm32_r32 Or_r32_rm32 Or_rm32_imm8 Or_rm32_imm32 Or_EAX_imm32]
    8 [Or_rm64_r64 Or_r64_rm64 Or_rm64_imm8 Or_rm64_imm32 Or_RAX_imm32]
    4 [Xor_rm32_r32 Xor_r32_rm32 Xor_rm32_imm8 Xor_rm32_imm32 Xor_EAX_imm32]
    8 [Xor_rm64_r64 Xor_r64_rm64 Xor_rm64_imm8 Xor_rm64_imm32 Xor_RAX_imm32]
    4 [Cmp_rm32_r32 Cmp_r32_rm32 Cmp_rm32_imm8 Cmp_rm32_imm32 Cmp_EAX_imm32]
    8 [Cmp_rm64_r64 Cmp_r64_rm64 Cmp_rm64_imm8 Cmp_rm64_imm32 Cmp_RAX_imm32]
}

pub(super) fn run(graph: &mut Graph, shop: &mut Workshop) {
    (0..graph.blocks.len()).for_each(|id| drop_division_test(graph, id));
    for block in &mut graph.blocks {
        drop_clamp(block, shop);
        drop_saturation(block);
        // Cranelift reads flags only in the block that sets them, or in a chain of branches after it.
        let mut needs_flags = matches!(block.exit, Exit::Branch(..));
        for inst in block.insts.iter_mut().rev() {
            let is_kept = matches!(inst.link, Link::Symbol(..))
                || needs_flags && inst.op.mnemonic() == Mnemonic::Imul;
            if !is_kept && let Some(op) = shorter(&inst.op) {
                shop.change(inst, op);
            }
            needs_flags &= !inst.kills.meets(Registers::FLAGS);
            needs_flags |= inst.reads.meets(Registers::FLAGS);
        }
    }
}

/// Gives an instruction of a family an immediate, in the shortest form that takes any register.
pub(super) fn set_immediate(op: &mut Instruction, family: Family, number: i32) {
    let (code, kind) = match (i8::try_from(number), family.size == 8) {
        (Ok(_), false) => (family.short, OpKind::Immediate8to32),
        (Ok(_), true) => (family.short, OpKind::Immediate8to64),
        (_, false) => (family.long, OpKind::Immediate32),
        (_, true) => (family.long, OpKind::Immediate32to64),
    };
    op.set_code(code);
    op.set_op1_register(Register::None);
    op.set_op1_kind(kind);
    op.set_immediate_i32(1, number);
}

fn shorter(old: &Instruction) -> Option<Instruction> {
    let mut op = *old;
    let (first, second) = (register(old, 0), register(old, 1));
    let low_half = first
        .filter(|it| it.is_gpr())
        .map(Register::full_register32);
    match old.code() {
        Code::Xor_r64_rm64 | Code::Xor_rm64_r64 if first == second => {
            op.set_code(Code::Xor_r32_rm32);
            op.set_op0_register(low_half?);
            op.set_op1_register(low_half?);
        }
        Code::Movzx_r64_rm8 | Code::Movzx_r64_rm16 => {
            op.set_code(match old.code() {
                Code::Movzx_r64_rm8 => Code::Movzx_r32_rm8,
                _ => Code::Movzx_r32_rm16,
            });
            op.set_op0_register(low_half?);
        }
        Code::Movdqu_xmm_xmmm128 | Code::Movupd_xmm_xmmm128 => {
            op.set_code(Code::Movups_xmm_xmmm128);
        }
        Code::Movdqu_xmmm128_xmm | Code::Movupd_xmmm128_xmm => {
            op.set_code(Code::Movups_xmmm128_xmm);
        }
        Code::Movdqa_xmm_xmmm128 | Code::Movapd_xmm_xmmm128 => {
            op.set_code(Code::Movaps_xmm_xmmm128);
        }
        Code::Cmp_AL_imm8 => op.set_code(Code::Cmp_rm8_imm8),
        Code::Imul_r32_rm32_imm8 | Code::Imul_r64_rm64_imm8 if old.immediate(2) == 1 => {
            op = move_between(first?, second.or(first)?, false);
            if second.is_none() {
                take_memory(&mut op, 1, old);
            }
        }
        Code::Pshufd_xmm_xmmm128_imm8 | Code::VEX_Vpshufd_xmm_xmmm128_imm8
            if old.immediate8() == SAME_LANES =>
        {
            op = move_between(first?, second?, old.encoding() == EncodingKind::VEX);
        }
        code => {
            let family = family(code).filter(|it| [it.long, it.accumulator].contains(&code))?;
            set_immediate(&mut op, family, old.immediate(1) as i32);
        }
    }
    Some(op)
}

fn drop_clamp(block: &mut Block, shop: &mut Workshop) {
    if let (Exit::Table(_), [.., clamp, table, entry, _, _]) = (block.exit, &mut block.insts[..])
        && clamp.op.code() == Code::Cmovb_r32_rm32
        && matches!(table.link, Link::Table(_))
        && let (Some(to), Some(from)) = (register(&clamp.op, 0), register(&clamp.op, 1))
        && number(to) == number(entry.op.memory_index())
    {
        shop.change(clamp, move_between(to, from, false));
    }
}

/// Only Cranelift's own tests come between the extension of a dividend and its division.
fn drop_division_test(graph: &mut Graph, id: usize) {
    let block = &graph.blocks[id];
    if let (Exit::Branch(_, yes, no), [.., extend, test]) = (block.exit, &block.insts[..])
        && matches!(extend.op.mnemonic(), Mnemonic::Cdq | Mnemonic::Cqo)
        && matches!(test.op.mnemonic(), Mnemonic::Cmp | Mnemonic::Test)
        && let Some(divisor) = register(&test.op, 0)
        && let Some(onward) = [yes, no].into_iter().find(|&to| {
            let first = graph.blocks[to].insts.first().map(|it| it.op);
            first.is_some_and(|op| {
                op.mnemonic() == Mnemonic::Idiv && register(&op, 0) == Some(divisor)
            })
        })
    {
        graph.blocks[id].exit = Exit::Jump(onward);
    }
}

fn drop_saturation(block: &mut Block) {
    use Mnemonic::{Cmp, Cvttsd2si, Cvttss2si, Vcvttsd2si, Vcvttss2si};
    if let (Exit::Branch(condition, yes, no), [.., convert, test]) = (block.exit, &block.insts[..])
        && condition | 1 == NO_OVERFLOW
        && matches!(
            convert.op.mnemonic(),
            Cvttsd2si | Cvttss2si | Vcvttsd2si | Vcvttss2si
        )
        && test.op.mnemonic() == Cmp
        && register(&test.op, 0) == register(&convert.op, 0)
        && test.op.try_immediate(1).is_ok_and(|it| it == 1)
    {
        block.exit = Exit::Jump(if condition == NO_OVERFLOW { yes } else { no });
    }
}
