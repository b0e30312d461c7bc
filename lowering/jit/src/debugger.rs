//! Shows loaded objects to a debugger, through the interface in the chapter "JIT Compilation Interface" of
//! gdb's manual: a list of object files in memory, and a function that is called after each change.
//!
//! A program has one such list. Ours is defined weakly, so that of LLVM or wasmtime is shared if either is
//! linked in.

use std::arch::global_asm;
use std::ptr::null_mut;
use std::sync::Mutex;

use crate::lifetime::lock;

global_asm!(
    ".pushsection .data.__jit_debug_descriptor, \"aw\", @progbits",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, @object",
    ".balign 8",
    "__jit_debug_descriptor:",
    // The version, no action, and two null pointers.
    ".long 1, 0",
    ".quad 0, 0",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
    ".pushsection .text.__jit_debug_register_code, \"ax\", @progbits",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, @function",
    "__jit_debug_register_code:",
    "ret",
    ".size __jit_debug_register_code, 1",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    fn __jit_debug_register_code();
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    subject: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

/// Guards the descriptor and its entries.
static LIST: Mutex<()> = Mutex::new(());

/// An object that debuggers see until this is dropped.
pub struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is used only under the lock.
unsafe impl Send for Registration {}

impl Registration {
    /// `object` has the address of each section in that section's header.
    pub fn new(object: Vec<u8>) -> Self {
        let (_guard, list) = (lock(&LIST), &raw mut __jit_debug_descriptor);
        // SAFETY: we hold the lock, and each entry in the list is alive.
        unsafe {
            let entry = Box::into_raw(Box::new(Entry {
                next: (*list).first,
                previous: null_mut(),
                object: object.as_ptr(),
                size: object.len() as u64,
            }));
            if let Some(next) = (*list).first.as_mut() {
                next.previous = entry;
            }
            ((*list).first, (*list).subject, (*list).action) = (entry, entry, REGISTER);
            __jit_debug_register_code();
            Self {
                entry,
                _object: object,
            }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (_guard, list) = (lock(&LIST), &raw mut __jit_debug_descriptor);
        // SAFETY: we hold the lock, and each entry in the list is alive.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => (*list).first = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            ((*list).subject, (*list).action) = (self.entry, UNREGISTER);
            __jit_debug_register_code();
            (*list).subject = null_mut();
            drop(Box::from_raw(self.entry));
        }
    }
}
