//! What the runtime uses of libc and Linux.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr;
use core::sync::atomic::AtomicU32;

const SYS_GETTID: c_long = 186;
const SYS_FUTEX: c_long = 202;
const FUTEX_WAIT: c_int = 0;
const FUTEX_WAKE: c_int = 1;

unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn malloc(size: usize) -> *mut u8;
    pub fn posix_memalign(memory: &mut *mut u8, alignment: usize, size: usize) -> c_int;
    pub fn free(memory: *mut u8);
    pub fn strcmp(a: *const c_char, b: *const c_char) -> c_int;
    fn strlen(text: *const c_char) -> usize;
    fn fwrite(bytes: *const u8, size: usize, count: usize, file: *mut c_void) -> usize;
    fn syscall(number: c_long, ...) -> c_long;
    static stderr: *mut c_void;
}

/// The bytes of a C string, which must outlive them.
pub unsafe fn c_string<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: the caller passes a C string.
    unsafe { core::slice::from_raw_parts(text.cast(), strlen(text)) }
}

/// Writes to standard error.
pub fn print(text: &[u8]) {
    // SAFETY: the slice is readable, and libc keeps the stream.
    unsafe { fwrite(text.as_ptr(), 1, text.len(), stderr) };
}

/// A number that no other live thread has. It is never zero.
pub fn thread_id() -> u32 {
    // SAFETY: the call takes no arguments and cannot fail.
    unsafe { syscall(SYS_GETTID) as u32 }
}

/// Sleeps while `word` holds `value`. It may wake early.
pub fn wait(word: &AtomicU32, value: u32) {
    let forever = ptr::null::<c_void>();
    // SAFETY: the kernel only reads the word.
    unsafe { syscall(SYS_FUTEX, word, FUTEX_WAIT, value, forever) };
}

/// Wakes every thread that sleeps on `word`.
pub fn wake_all(word: &AtomicU32) {
    // SAFETY: the kernel uses only the word's address.
    unsafe { syscall(SYS_FUTEX, word, FUTEX_WAKE, c_int::MAX) };
}
