//! C++ exceptions (exception handling, level II), and the runtime's own ways to act on them.

mod catch;
mod frames;
mod header;
mod lsda;
mod memory;
mod personality;
mod pointer;
mod reader;
pub mod standard;
mod throw;
mod unexpected;

use core::ptr::NonNull;

pub use catch::{begin_catch, current, is_handling};
pub use header::Thrown;

use crate::terminate::terminate_for;
use crate::unwind::{self, Exception};

/// Ends an exception that is in flight, as `catch (...) {}` does.
pub unsafe fn discard(exception: NonNull<Exception>) {
    // SAFETY: the caller passes an exception in flight, and the handler ends as it begins.
    unsafe {
        begin_catch(exception);
        catch::end_catch();
    }
}

/// Runs `action` as if it were `noexcept`.
pub fn without_throwing(action: impl FnMut()) {
    if let Some(exception) = unwind::catching(action) {
        // SAFETY: the exception is in flight.
        unsafe { terminate_for(Some(exception)) }
    }
}

/// Runs `action`. If it throws, runs `cleanup` as a destructor would be run on the way out.
// Closures that are `Copy` have no destructors, which would need a Rust personality routine.
pub fn with_cleanup(action: impl Fn() + Copy, cleanup: impl Fn() + Copy) {
    unwind::on_unwinding(action, || without_throwing(cleanup));
}
