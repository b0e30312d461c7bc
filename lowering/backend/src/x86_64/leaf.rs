//! Takes the frame out of a function that makes no use of it. Cranelift always sets one up, and in a
//! getter or a comparator that is most of the instructions.

use std::ops::Range;

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::{CompiledCode, Context};

use super::PADDING;
use super::frame::{EPILOGUE, PROLOGUE, TEARDOWN, epilogues};
use crate::code::Code;

/// `nopl 0(%rax)`, which has the length of a prologue.
pub(super) const LONG_NOP: [u8; 4] = [0x0f, 0x1f, 0x40, 0x00];
/// `ret`, and `int3` up to the length of an epilogue.
const BARE_RETURN: [u8; 5] = [0xc3, 0xcc, 0xcc, 0xcc, 0xcc];

/// Whether a function that has just been compiled can do without a frame. Its tail calls need none.
pub(crate) fn is_leaf(context: &Context, compiled: &CompiledCode, tail_calls: usize) -> bool {
    let (buffer, function) = (&compiled.buffer, &context.func);
    let has_empty_frame = (buffer.frame_layout()).is_some_and(|it| it.frame_to_fp_offset == 0);
    let blocks = context.domtree.cfg_rpo();
    let mut insts = blocks.flat_map(|&block| function.layout.block_insts(block));
    // `tls_value` becomes a call, though Cranelift does not list it among the call sites.
    let needs_frame = |opcode: Opcode| {
        matches!(
            opcode,
            Opcode::GetFramePointer | Opcode::GetReturnAddress | Opcode::TlsValue
        )
    };
    has_empty_frame
        && buffer.call_sites().nth(tail_calls).is_none()
        && !insts.any(|inst| needs_frame(function.dfg.insts[inst].opcode()))
}

/// Removes the frame of a leaf that has passed `check_frame`, and whose constants need the given
/// alignment. The frame stays if the bytes of an epilogue also occur in some instruction or constant,
/// because the real epilogues cannot then be told from the rest.
pub(crate) fn remove_frame(
    code: &mut Code,
    returns: usize,
    jumps: &[Range<usize>],
    constant_alignment: u32,
) {
    let starts: Vec<_> = epilogues(&code.bytes).collect();
    if starts.len() != returns {
        return;
    }
    for jump in jumps {
        code.bytes.copy_within(jump.clone(), jump.start - TEARDOWN);
        code.bytes[jump.end - TEARDOWN..jump.end].fill(PADDING);
        if jump.end == code.bytes.len() {
            code.bytes.truncate(jump.end - TEARDOWN);
        }
    }
    for relocation in &mut code.relocations {
        let opcode = relocation.position as usize - 1;
        if jumps
            .binary_search_by_key(&opcode, |jump| jump.start)
            .is_ok()
        {
            relocation.position -= TEARDOWN as u32;
        }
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
