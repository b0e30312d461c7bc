//! The instructions that set up a function's frame and take it down, and the unwind rules for them.

use std::ops::Range;

use cranelift_codegen::RegClass;
use cranelift_codegen::isa::unwind::UnwindInst;
use cxxlift_abi::Result;
use gimli::X86_64;
use gimli::write::CallFrameInstruction as Rule;
use smallvec::SmallVec;

use super::unexpected;
use crate::code::Unwind;

/// `push %rbp; mov %rsp,%rbp`, with which every function that has a frame starts.
pub(super) const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
/// `mov %rbp,%rsp; pop %rbp; ret`, with which every function that has a frame returns.
pub(super) const EPILOGUE: [u8; 5] = [0x48, 0x89, 0xec, 0x5d, 0xc3];
/// The length of an epilogue without its `ret`.
pub(super) const TEARDOWN: usize = EPILOGUE.len() - 1;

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

/// Finds the `count` jumps of tail calls, given where each call ends. Each follows an epilogue in the
/// place of its `ret`.
pub(crate) fn tail_jumps(
    bytes: &[u8],
    ends: impl Iterator<Item = u32>,
    count: usize,
) -> Result<Vec<Range<usize>>> {
    const JUMPS: [&[u8]; 2] = [&[0xe9, 0, 0, 0, 0], &[0x41, 0xff, 0xe2]]; // jmp symbol; jmp *%r10
    let jump_before = |end: u32| {
        let start = JUMPS
            .iter()
            .find_map(|jump| bytes[..end as usize].strip_suffix(*jump))?;
        start
            .ends_with(&EPILOGUE[..TEARDOWN])
            .then_some(start.len()..end as usize)
    };
    let jumps: Vec<_> = ends.filter_map(jump_before).collect();
    match jumps.len() == count {
        true => Ok(jumps),
        false => Err(unexpected(
            "an epilogue and a jump for each tail call",
            bytes,
        )),
    }
}

/// The rules for code that keeps its frame in `%rbp`, given Cranelift's list of saved registers and
/// the jumps of tail calls.
///
/// Cranelift's own rules describe no epilogue, and turn to `%rbp` only after the stack probes have
/// moved `%rsp`. Saved registers need no rule in an epilogue, as their slots stay in the red zone.
pub(crate) fn frame_rules(
    bytes: &[u8],
    prologue: &[(u32, UnwindInst)],
    jumps: &[Range<usize>],
) -> Unwind {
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
            // No unwinder restores a vector register, which only `ms_abi` preserves.
            UnwindInst::SaveReg {
                clobber_offset,
                reg,
            } if reg.class() == RegClass::Int => {
                let register = gimli::Register(REGISTERS[usize::from(reg.hw_enc())]);
                let slot = save_area + clobber_offset as i32;
                rules.push((*offset, Rule::Offset(register, slot)));
            }
            _ => {}
        }
    }
    // An epilogue's bytes may also occur within some other instruction. The rules for such a match are
    // harmless, because no instruction starts at its last byte.
    let returns = epilogues(bytes).map(|start| start + TEARDOWN..start + EPILOGUE.len());
    let mut exits: SmallVec<[_; 4]> = returns.chain(jumps.iter().cloned()).collect();
    exits.sort_unstable_by_key(|exit| exit.start);
    for exit in exits {
        let (ret, is_last) = (exit.start as u32, exit.end == bytes.len());
        if !is_last {
            rules.push((ret, Rule::RememberState));
        }
        rules.push((ret, Rule::Cfa(X86_64::RSP, 8)));
        if !is_last {
            rules.push((exit.end as u32, Rule::RestoreState));
        }
    }
    rules
}

/// Where the bytes of [`EPILOGUE`] occur.
pub(super) fn epilogues(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let windows = bytes.windows(EPILOGUE.len()).enumerate();
    windows.filter_map(|(start, window)| (window == EPILOGUE).then_some(start))
}
