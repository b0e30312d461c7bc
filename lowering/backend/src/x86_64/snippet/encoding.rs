//! Finds an instruction in the tables of `iced-x86`, by its mnemonic and its operands.

use std::sync::LazyLock;

use cxxlift_abi::InstructionSet;
use iced_x86::{
    Code, CpuidFeature, EncodingKind, Instruction, Mnemonic, OpCodeOperandKind as Kind, OpKind,
    Register, RoundingControl,
};
use rustc_hash::FxHashMap;

use super::{Decoration, Memory, Operand, View, Width};

/// The encodings of each mnemonic, by its name in lower case.
static CODES: LazyLock<FxHashMap<String, Vec<Code>>> = LazyLock::new(|| {
    let mut codes = vec![Vec::new(); Mnemonic::values().len()];
    Code::values().for_each(|code| codes[code.mnemonic() as usize].push(code));
    let names = Mnemonic::values().map(|mnemonic| format!("{mnemonic:?}").to_ascii_lowercase());
    names.zip(codes).collect()
});

/// The name of the extension that each feature of `cpuid` stands for. It is `None` for one that the
/// baseline has, or that no flag is needed for.
static EXTENSIONS: LazyLock<Vec<Option<String>>> = LazyLock::new(|| {
    let name = |feature: CpuidFeature| {
        let name = match feature {
            CpuidFeature::AESKLE => "kl",
            CpuidFeature::BMI1 => "bmi",
            CpuidFeature::CET_SS => "shstk",
            CpuidFeature::CMPXCHG16B => "cx16",
            CpuidFeature::MONITOR => "sse3",
            CpuidFeature::MONITORX => "mwaitx",
            CpuidFeature::PCLMULQDQ => "pclmul",
            CpuidFeature::PREFETCHITI => "prefetchi",
            CpuidFeature::RDRAND => "rdrnd",
            _ => &format!("{feature:?}").to_ascii_lowercase(),
        };
        let mut spellings = ["", ".", "-"].into_iter().map(|it| name.replace('_', it));
        spellings.find(|name| InstructionSet::default().with(name).is_ok())
    };
    CpuidFeature::values().map(name).collect()
});

/// The first extension that an instruction needs and the set lacks.
fn missing(code: Code, set: InstructionSet) -> Option<&'static str> {
    if code.mnemonic() == Mnemonic::Crc32 {
        return (!set.has("crc32") && !set.has("sse4.2")).then_some("crc32");
    }
    let features = code.cpuid_features().iter();
    let mut needed = features.filter_map(|&feature| EXTENSIONS[feature as usize].as_deref());
    needed.find(|name| !set.has(name))
}

/// The width of the register that an operand of this kind may be.
fn register_width(kind: Kind) -> Option<Width> {
    use Kind::*;
    Some(match kind {
        r8_or_mem | r8_reg | r8_opcode => Width::Byte,
        r16_or_mem | r16_reg | r16_rm | r16_opcode => Width::Word,
        r32_or_mem | r32_reg | r32_rm | r32_opcode | r32_vvvv => Width::Dword,
        r64_or_mem | r64_reg | r64_reg_mem | r64_rm | r64_opcode | r64_vvvv => Width::Qword,
        xmm_or_mem | xmm_reg | xmm_rm | xmm_vvvv | xmm_is4 | xmm_is5 => Width::Xmm,
        ymm_or_mem | ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_is5 => Width::Ymm,
        zmm_or_mem | zmm_reg | zmm_rm | zmm_vvvv => Width::Zmm,
        _ => return Option::None,
    })
}

/// How an operand of this kind holds a number, if it can.
fn immediate_kind(kind: Kind, number: i64) -> Option<OpKind> {
    let is_small = i8::try_from(number).is_ok();
    let is_signed_dword = i32::try_from(number).is_ok();
    Some(match kind {
        Kind::imm4_m2z | Kind::imm8 => OpKind::Immediate8,
        Kind::imm8sex16 if is_small => OpKind::Immediate8to16,
        Kind::imm8sex32 if is_small => OpKind::Immediate8to32,
        Kind::imm8sex64 if is_small => OpKind::Immediate8to64,
        Kind::imm16 => OpKind::Immediate16,
        Kind::imm32 => OpKind::Immediate32,
        Kind::imm32sex64 if is_signed_dword => OpKind::Immediate32to64,
        Kind::imm64 => OpKind::Immediate64,
        _ => return None,
    })
}

fn accepts(kind: Kind, operand: &Operand) -> bool {
    use Kind::*;
    match *operand {
        Operand::Register(view) => register_width(kind) == Some(view.width),
        Operand::Special(register) if register.is_k() => {
            matches!(kind, k_or_mem | k_reg | kp1_reg | k_rm | k_vvvv)
        }
        Operand::Special(_) => matches!(kind, tmm_reg | tmm_rm | tmm_vvvv),
        Operand::Immediate(number) => immediate_kind(kind, number).is_some(),
        Operand::Memory(Memory::Address {
            index: Some((View { width, .. }, _)),
            ..
        }) if width.is_vector() => match kind {
            mem_vsib32x | mem_vsib64x => width == Width::Xmm,
            mem_vsib32y | mem_vsib64y => width == Width::Ymm,
            mem_vsib32z | mem_vsib64z => width == Width::Zmm,
            _ => false,
        },
        Operand::Memory(_) => {
            matches!(
                kind,
                mem | sibmem | k_or_mem | xmm_or_mem | ymm_or_mem | zmm_or_mem
            ) || matches!(kind, r8_or_mem | r16_or_mem | r32_or_mem | r64_or_mem)
        }
    }
}

/// Whether a snippet leaves out an operand of this kind: the memory at `%rdi`, or the address at which
/// an aborted transaction goes on, which is the next instruction's.
fn is_implied(kind: Kind) -> bool {
    matches!(kind, Kind::seg_rDI | Kind::xbegin_4)
}

fn suits(code: Code, operands: &[Operand], decoration: Decoration) -> bool {
    let info = code.op_code();
    let written = || info.op_kinds().iter().filter(|&&kind| !is_implied(kind));
    let can_round = info.can_use_rounding_control()
        || info.can_suppress_all_exceptions()
        || info.ignores_rounding_control();
    info.mode64()
        && matches!(info.address_size(), 0 | 64)
        && info.encoding() != EncodingKind::MVEX
        && written().count() == operands.len()
        && (written().zip(operands)).all(|(&kind, operand)| accepts(kind, operand))
        && (decoration.mask.is_none() || info.can_use_op_mask_register())
        && (decoration.rounding.is_none() || can_round)
}

/// The encodings of a mnemonic that take these operands.
pub(in crate::x86_64) fn candidates(
    mnemonic: &str,
    operands: &[Operand],
    decoration: Decoration,
) -> impl Iterator<Item = Code> {
    let codes = CODES.get(mnemonic).into_iter().flatten().copied();
    codes.filter(move |&code| suits(code, operands, decoration))
}

/// The shortest encoding in an instruction set. The error names an extension that would have one.
pub(in crate::x86_64) fn choose(
    mnemonic: &str,
    operands: &[Operand],
    decoration: Decoration,
    set: InstructionSet,
) -> Result<Code, Option<&'static str>> {
    let all = || candidates(mnemonic, operands, decoration);
    let available = all().filter(|&code| missing(code, set).is_none());
    let shortest = available.min_by_key(|code| code.encoding() == EncodingKind::EVEX);
    shortest.ok_or_else(|| all().find_map(|code| missing(code, set)))
}

/// An operand whose registers are known.
#[derive(Clone, Copy)]
pub(in crate::x86_64) enum Placed {
    Register(Register),
    Immediate(i64),
    Memory {
        base: Register,
        index: Option<(Register, u32)>,
        displacement: i32,
    },
}

impl Placed {
    /// The memory at this distance from `%rsp`.
    pub fn in_frame(displacement: i32) -> Self {
        Self::Memory {
            base: Register::RSP,
            index: None,
            displacement,
        }
    }
}

/// An instruction that is to be encoded at address 0. The operands are such as [`choose`] was given.
pub(in crate::x86_64) fn assemble(
    code: Code,
    operands: &[Placed],
    decoration: Decoration,
) -> Instruction {
    const XBEGIN_LENGTH: u64 = 6;
    let (mut instruction, info) = (Instruction::default(), code.op_code());
    instruction.set_code(code);
    let mut operands = operands.iter();
    for (at, &kind) in (0..).zip(info.op_kinds()) {
        let operand = if is_implied(kind) {
            None
        } else {
            operands.next()
        };
        match operand {
            None if kind == Kind::seg_rDI => instruction.set_op_kind(at, OpKind::MemorySegRDI),
            None => {
                instruction.set_op_kind(at, OpKind::NearBranch64);
                instruction.set_near_branch64(XBEGIN_LENGTH);
            }
            Some(&Placed::Register(register)) => instruction.set_op_register(at, register),
            Some(&Placed::Immediate(number)) => {
                let is_second = at > 0 && instruction.op_kind(at - 1) == OpKind::Immediate8;
                let own = immediate_kind(kind, number).filter(|_| !is_second);
                instruction.set_op_kind(at, own.unwrap_or(OpKind::Immediate8_2nd));
                let mask = if kind == Kind::imm4_m2z { 15 } else { -1 };
                instruction.set_immediate_i64(at, number & mask);
            }
            Some(&Placed::Memory {
                base,
                index,
                displacement,
            }) => {
                let (index, scale) = index.unwrap_or((Register::None, 1));
                instruction.set_op_kind(at, OpKind::Memory);
                instruction.set_memory_base(base);
                instruction.set_memory_index(index);
                instruction.set_memory_index_scale(scale);
                instruction.set_memory_displacement64(i64::from(displacement) as u64);
                instruction.set_memory_displ_size(u32::from(displacement != 0));
            }
        }
    }
    instruction.set_op_mask(decoration.mask.unwrap_or_default());
    instruction.set_has_lock_prefix(decoration.is_locked);
    instruction.set_zeroing_masking(decoration.is_zeroing);
    if let Some(number) = decoration.rounding {
        use RoundingControl::{RoundDown, RoundToNearest, RoundTowardZero, RoundUp};
        let mode = [RoundToNearest, RoundDown, RoundUp, RoundTowardZero][usize::from(number & 3)];
        if info.can_use_rounding_control() {
            instruction.set_rounding_control(mode);
        } else {
            instruction.set_suppress_all_exceptions(info.can_suppress_all_exceptions());
        }
    }
    instruction
}
