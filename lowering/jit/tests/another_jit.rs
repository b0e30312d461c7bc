//! A program that defines gdb's interface itself, as one does that has LLVM or wasmtime linked in.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cxxlift_jit::Jit;

/// The version with the action, the entry that the action is about, and the first entry.
#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: [AtomicU64; 3] = [AtomicU64::new(1), AtomicU64::new(0), AtomicU64::new(0)];
static CALLS: AtomicU64 = AtomicU64::new(0);

#[unsafe(no_mangle)]
extern "C" fn __jit_debug_register_code() {
    CALLS.fetch_add(1, Relaxed);
}

#[test]
fn its_list_is_shared() {
    let state = || (CALLS.load(Relaxed), DESCRIPTOR[2].load(Relaxed) != 0);
    let jit = Jit::new().unwrap();
    assert_eq!(state(), (1, true));
    // SAFETY: nothing of it is in use.
    unsafe { jit.unload() };
    assert_eq!(state(), (2, false));
}
