//! The machine code of one function, with what the linker and the unwinder must know of it.

use cranelift_codegen::isa::unwind::UnwindInst;
use cxxlift_abi::Align;
use cxxlift_ir::SymbolId;
use gimli::X86_64;
use gimli::write::CallFrameInstruction as Rule;

use super::{Handlers, Stub, Trace};

/// `push %rbp; mov %rsp,%rbp`, with which every function that has a frame starts.
pub(super) const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];
/// `mov %rbp,%rsp; pop %rbp; ret`, with which it returns.
pub(super) const EPILOGUE: [u8; 5] = [0x48, 0x89, 0xec, 0x5d, 0xc3];

/// How the unwinder finds the caller's registers, from each offset on. It is empty for code that
/// never moves the stack pointer.
pub(crate) type Unwind = Vec<(u32, Rule)>;

pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub align: Align,
    pub relocations: Vec<CodeRelocation>,
    pub unwind: Unwind,
    /// `None` if the personality routine has nothing to do in this function.
    pub handlers: Option<Box<Handlers>>,
    /// `None` without debug information, and for a stub or a thunk.
    pub trace: Option<Box<Trace>>,
}

/// A 32-bit field that the linker fills in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CodeRelocation {
    pub position: u32,
    pub fixup: Fixup,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Symbol(SymbolId),
    /// A function of libc, libgcc or the C++ runtime.
    Runtime(&'static str),
    Stub(Stub),
}

/// What an instruction's displacement leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fixup {
    /// A function or its PLT entry.
    Call,
    /// The symbol itself, which must be in the same executable or library.
    Direct,
    /// The symbol's GOT entry.
    Got,
    /// The GOT entry with a thread-local variable's distance from the thread pointer.
    ThreadOffset,
    /// The argument of `__tls_get_addr`.
    ThreadIndex,
}

/// The calls whose last byte is in `start..end`, and where an exception from them lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CallSite {
    pub start: u32,
    pub end: u32,
    /// 0 if unwinding goes on to the caller.
    pub landing_pad: u32,
    /// As [`Handlers::action`] gave it.
    pub action: u32,
}

/// The rules for code that keeps its frame in `%rbp`, given Cranelift's list of saved registers.
///
/// Cranelift's own rules describe no epilogue, and turn to `%rbp` only after the stack probes have
/// moved `%rsp`. Saved registers need no rule in an epilogue, as their slots stay in the red zone.
pub(super) fn frame_rules(bytes: &[u8], prologue: &[(u32, UnwindInst)]) -> Unwind {
    // In the order of the instruction encoding, which is not DWARF's.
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
    // A match within some other instruction is harmless: no instruction starts at its last byte.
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
