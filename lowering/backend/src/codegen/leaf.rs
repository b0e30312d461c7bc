//! Takes the frame out of a function that makes no use of it. Cranelift always sets one up, and in a
//! getter or a comparator that is most of the instructions.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::{CompiledCode, Context};

use super::Code;
use super::code::{EPILOGUE, PROLOGUE, epilogues};
use super::stubs::{BARE_RETURN, LONG_NOP};

/// The number of returns in a function that has just been compiled, if it can do without a frame.
pub(super) fn returns_of_leaf(context: &Context, compiled: &CompiledCode) -> Option<usize> {
    let buffer = &compiled.buffer;
    if buffer.frame_layout()?.frame_to_fp_offset != 0 || buffer.call_sites().next().is_some() {
        return None;
    }
    let function = &context.func;
    let mut returns = 0;
    for &block in context.domtree.cfg_rpo() {
        for inst in function.layout.block_insts(block) {
            match function.dfg.insts[inst].opcode() {
                Opcode::Return => returns += 1,
                // `tls_value` is a call, though not a call site.
                Opcode::GetFramePointer | Opcode::GetReturnAddress | Opcode::TlsValue => {
                    return None;
                }
                _ => {}
            }
        }
    }
    Some(returns)
}

/// Does nothing if the bytes of an epilogue also occur in some instruction or constant. The code's
/// constants need the given alignment.
pub(super) fn remove_frame(code: &mut Code, returns: usize, constant_alignment: u32) {
    let starts: Vec<_> = epilogues(&code.bytes).collect();
    if starts.len() != returns || !code.bytes.starts_with(&PROLOGUE) {
        return;
    }
    for start in starts {
        code.bytes[start..start + EPILOGUE.len()].copy_from_slice(&BARE_RETURN);
        if start + EPILOGUE.len() == code.bytes.len() {
            code.bytes.truncate(start + 1);
        }
    }
    code.unwind.clear();
    let (length, before) = (PROLOGUE.len() as u32, code.bytes.len());
    if constant_alignment > length {
        code.bytes[..PROLOGUE.len()].copy_from_slice(&LONG_NOP);
    } else {
        code.bytes.drain(..PROLOGUE.len());
        (code.relocations.iter_mut()).for_each(|relocation| relocation.position -= length);
    }
    if let Some(trace) = &mut code.trace {
        trace.shorten((before - code.bytes.len()) as u32, code.bytes.len() as u32);
    }
}
