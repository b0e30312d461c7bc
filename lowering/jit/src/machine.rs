//! The little machine code that the loader writes itself, and calls of code by its address.

use std::arch::naked_asm;
use std::ffi::c_void;

use crate::thread_locals::{self, Index};

/// Jumps to the address in a cell. The cell's displacement from the end of the jump goes at
/// [`JUMP_FIELD`].
pub const JUMP: [u8; 8] = [
    0xff, 0x25, 0, 0, 0, 0, // jmp *cell(%rip)
    0xcc, 0xcc, //             int3; int3
];
pub const JUMP_FIELD: usize = 2;

/// Jumps to a function with `context` as its fourth argument.
pub fn jump_with_context(function: usize, context: usize) -> Vec<u8> {
    let parts: [&[u8]; 5] = [
        &[0x48, 0xb9], // movabs $context, %rcx
        &context.to_le_bytes(),
        &[0x49, 0xbb], // movabs $function, %r11
        &function.to_le_bytes(),
        &[0x41, 0xff, 0xe3], // jmp *%r11
    ];
    parts.concat()
}

/// The loaded code's `__tls_get_addr`. Compilers have been known to call that with a misaligned stack,
/// which glibc's tolerates.
#[unsafe(naked)]
pub unsafe extern "C" fn thread_local_address(index: *const Index) -> *mut c_void {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "and rsp, -16",
        "call {find}",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        find = sym thread_locals::address,
    )
}

/// Calls a function without parameters.
///
/// # Safety
///
/// There must be such a function at the address, and it must be sound to call.
pub unsafe fn call<T>(address: usize) -> T {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute::<usize, unsafe extern "C-unwind" fn() -> T>(address)() }
}
