//! Makes Cranelift's own instructions fit for a function that holds wide vectors.
//!
//! ```text
//! Before                          After
//! movdqa %xmm1,%xmm0              vmovups %ymm1,%ymm0
//! movdqu %xmm0,spill(%rsp)        vmovups %ymm0,cell(%rsp)
//! ucomisd %xmm1,%xmm0             vucomisd %xmm1,%xmm0
//! call f                          vzeroupper; call f
//! ```
//!
//! It is not known which registers hold a wide value, so every move and every spill is made wide. The
//! last two rules are for speed: an instruction in the encoding of SSE is slow while the upper half of any
//! register is in use. No vector register survives a call, so `vzeroupper` destroys nothing.

use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpKind};
use smallvec::SmallVec;

use super::layout::{Decoded, Item};
use super::{MARKERS, Rewriter, frame_operand, is_vector_move, register_operand};
use crate::x86_64::snippet::encoding::{Placed, assemble, candidates};
use crate::x86_64::snippet::expansion::Host;
use crate::x86_64::snippet::{Decoration, Memory, Name, Operand, Physical, View, Width};

/// The call of `__tls_get_addr` starts with this prefix. Linkers need it right after its `lea`.
const TLS_PREFIX: u8 = 0x66;

impl Rewriter<'_> {
    /// Gives a cell to each slot in which Cranelift spills a vector register.
    pub(super) fn place_spills(&mut self, decoded: &Decoded) {
        if self.plan.width == Width::Xmm {
            return;
        }
        let instructions = decoded.items.iter().filter_map(Item::instruction);
        let moves = instructions.filter(|instruction| is_vector_move(instruction));
        for slot in moves.filter_map(frame_operand) {
            if (self.plan.spills..MARKERS).contains(&slot) {
                let cell = self.cell_at(self.spill_cells.len() as u32);
                self.spill_cells.entry(slot).or_insert(cell);
            }
        }
    }

    /// Appends what takes the place of an instruction, or what goes before it. Tells whether it has been
    /// replaced.
    pub(super) fn widen(&mut self, item: &Item, previous: &Instruction, bytes: &[u8]) -> bool {
        let (width, Some(instruction)) = (self.plan.width, item.instruction()) else {
            return false;
        };
        if width == Width::Xmm {
            return false;
        }
        let keeps_upper_halves = match instruction.mnemonic() {
            Mnemonic::Ret => self.plan.has_wide_result,
            Mnemonic::Call if bytes[0] == TLS_PREFIX => true,
            Mnemonic::Call => std::mem::take(&mut self.passes_wide),
            // A tail call.
            Mnemonic::Jmp if previous.mnemonic() == Mnemonic::Pop => {
                std::mem::take(&mut self.passes_wide)
            }
            _ => true,
        };
        if !keeps_upper_halves {
            self.emit(Instruction::with(Code::VEX_Vzeroupper), None);
        }
        let wide = |at: u32| match register_operand(instruction, at) {
            Some(register) => Some(Placed::Register(register.at(width))),
            None => Some(Placed::in_frame(
                *self.spill_cells.get(&frame_operand(instruction)?)?,
            )),
        };
        if is_vector_move(instruction)
            && let (Some(to), Some(from)) = (wide(0), wide(1))
        {
            self.transfer(width, to, from);
            return true;
        }
        let newer = with_vex(instruction).filter(|_| item.is_free_standing());
        newer.map(|newer| self.emit(newer, None)).is_some()
    }
}

/// An instruction of SSE in the encoding of AVX.
fn with_vex(instruction: &Instruction) -> Option<Instruction> {
    let is_vector = |at| matches!(register_operand(instruction, at), Some(Physical::Vector(_)));
    if instruction.encoding() != EncodingKind::Legacy || !(0..instruction.op_count()).any(is_vector)
    {
        return None;
    }
    let (mut shapes, mut operands) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
    for at in 0..instruction.op_count() {
        let (shape, operand) = match instruction.op_kind(at) {
            OpKind::Register => {
                let (register, width) = Physical::of(instruction.op_register(at))?;
                let name = Name::Fixed(register);
                let shape = Operand::Register(View { name, width });
                (shape, Placed::Register(instruction.op_register(at)))
            }
            OpKind::Memory => {
                let operand = Placed::Memory {
                    base: instruction.memory_base(),
                    index: Some((instruction.memory_index(), instruction.memory_index_scale())),
                    displacement: instruction.memory_displacement64() as i32,
                };
                (Operand::Memory(Memory::Cell), operand)
            }
            _ => {
                let number = instruction.try_immediate(at).ok()? as i64;
                (Operand::Immediate(number), Placed::Immediate(number))
            }
        };
        shapes.push(shape);
        operands.push(operand);
    }
    let mnemonic = format!("v{:?}", instruction.mnemonic()).to_ascii_lowercase();
    let find = |shapes: &[Operand]| {
        candidates(&mnemonic, shapes, Decoration::default()).find(|code| {
            code.encoding() == EncodingKind::VEX
                && code.op_code().memory_size().size() == instruction.memory_size().size()
        })
    };
    // Most have gained an operand: their destination is also their first source.
    let code = find(&shapes).or_else(|| {
        shapes.insert(0, shapes[0].clone());
        operands.insert(0, operands[0]);
        find(&shapes)
    })?;
    Some(assemble(code, &operands, Decoration::default()))
}
