//! The instructions that set up a function's frame and take it down, and the unwind rules for them.

use cranelift_codegen::isa::unwind::UnwindInst;
use cxxlift_abi::Result;
use gimli::X86_64;
use gimli::write::CallFrameInstruction as Rule;

use super::unexpected;
use crate::code::Unwind;

/// `push %rbp; mov %rsp,%rbp`, with which every function that has a frame starts.
pub(super) const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
/// `mov %rbp,%rsp; pop %rbp; ret`, with which every function that has a frame returns.
pub(super) const EPILOGUE: [u8; 5] = [0x48, 0x89, 0xec, 0x5d, 0xc3];

/// Checks that Cranelift's code for a function with this many returns has the prologue and the
/// epilogues that [`frame_rules`] describes and that `leaf` removes.
pub(crate) fn check_frame(bytes: &[u8], returns: usize) -> Result<()> {
    if !bytes.starts_with(&PROLOGUE) {
        return Err(unexpected("a prologue", bytes));
    }
    if epilogues(bytes).take(returns).count() < returns {
        let last = &bytes[bytes.len().saturating_sub(EPILOGUE.len())..];
        return Err(unexpected("an epilogue for each return", last));
    }
    Ok(())
}

/// The rules for code that keeps its frame in `%rbp`, given Cranelift's list of saved registers.
///
/// Cranelift's own rules describe no epilogue, and turn to `%rbp` only after the stack probes have
/// moved `%rsp`. Saved registers need no rule in an epilogue, as their slots stay in the red zone.
pub(crate) fn frame_rules(bytes: &[u8], prologue: &[(u32, UnwindInst)]) -> Unwind {
    // DWARF's number for each general register, indexed by its number in the instruction encoding.
    const REGISTERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

    let mut rules = Vec::with_capacity(prologue.len() + 4);
    rules.push((1, Rule::CfaOffset(16)));
    rules.push((1, Rule::Offset(X86_64::RBP, -16)));
    rules.push((PROLOGUE.len() as u32, Rule::CfaRegister(X86_64::RBP)));
    let mut save_area = 0;
    for (offset, inst) in prologue {
        match *inst {
            UnwindInst::DefineNewFrame {
                offset_upward_to_caller_sp,
                offset_downward_to_clobbers,
            } => save_area = -((offset_upward_to_caller_sp + offset_downward_to_clobbers) as i32),
            UnwindInst::SaveReg {
                clobber_offset,
                reg,
            } => {
                let register = gimli::Register(REGISTERS[usize::from(reg.hw_enc())]);
                let slot = save_area + clobber_offset as i32;
                rules.push((*offset, Rule::Offset(register, slot)));
            }
            _ => {}
        }
    }
    // An epilogue's bytes may also occur within some other instruction. The rules for such a match are
    // harmless, because no instruction starts at its last byte.
    for ret in epilogues(bytes).map(|start| (start + EPILOGUE.len() - 1) as u32) {
        let is_last = ret as usize + 1 == bytes.len();
        if !is_last {
            rules.push((ret, Rule::RememberState));
        }
        rules.push((ret, Rule::Cfa(X86_64::RSP, 8)));
        if !is_last {
            rules.push((ret + 1, Rule::RestoreState));
        }
    }
    rules
}

/// Where the bytes of [`EPILOGUE`] occur.
pub(super) fn epilogues(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let windows = bytes.windows(EPILOGUE.len()).enumerate();
    windows.filter_map(|(start, window)| (window == EPILOGUE).then_some(start))
}
