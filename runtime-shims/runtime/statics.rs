//! One-time construction of static variables (section 3.3.3), and the destruction of thread-local
//! ones. `__cxa_atexit` is libc's.

use core::ffi::c_int;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::exception::standard;
use crate::system;

// The states of a guard. Compiled code tests the first byte. The others mean what they do to
// libstdc++, so modules with different runtimes can share an inline variable.
const UNSTARTED: u32 = 0;
const DONE: u32 = 1;
const RUNNING: u32 = 1 << 8;
const AWAITED: u32 = 1 << 16;

#[repr(C)]
struct Guard {
    state: AtomicU32,
    /// The thread that runs the initialiser, or zero. A thread only compares it with itself.
    owner: AtomicU32,
}

impl Guard {
    fn leave(&self, state: u32) {
        self.owner.store(0, Relaxed);
        if self.state.swap(state, Release) & AWAITED != 0 {
            system::wake_all(&self.state);
        }
    }
}

/// Gives 1 if the caller is to run the initialiser, and 0 once another has.
#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_guard_acquire(guard: &Guard) -> c_int {
    let change = |from, to| guard.state.compare_exchange(from, to, Acquire, Acquire);
    loop {
        let Err(state) = change(UNSTARTED, RUNNING) else {
            guard.owner.store(system::thread_id(), Relaxed);
            return 1;
        };
        if state & DONE != 0 {
            return 0;
        }
        if guard.owner.load(Relaxed) == system::thread_id() {
            standard::throw_recursive_init_error();
        }
        if change(state, state | AWAITED).is_ok() {
            system::wait(&guard.state, state | AWAITED);
        }
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_guard_release(guard: &Guard) {
    guard.leave(DONE);
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_guard_abort(guard: &Guard) {
    guard.leave(UNSTARTED);
}

type Destructor = unsafe extern "C-unwind" fn(*mut u8);

unsafe extern "C" {
    fn __cxa_thread_atexit_impl(destructor: Destructor, object: *mut u8, module: *mut u8) -> c_int;
}

/// glibc keeps the list, since only it can keep `module` loaded until the thread ends.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_thread_atexit(
    destructor: Destructor,
    object: *mut u8,
    module: *mut u8,
) -> c_int {
    // SAFETY: the two functions have one contract.
    unsafe { __cxa_thread_atexit_impl(destructor, object, module) }
}
