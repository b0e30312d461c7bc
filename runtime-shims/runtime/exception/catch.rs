//! Entering and leaving handlers (section 2.5.3), and each thread's stack of caught exceptions
//! (section 2.2.2).

use core::cell::Cell;
use core::ffi::{c_int, c_uint};
use core::ptr::{self, NonNull};

use super::header::{Flight, Thrown};
use crate::rtti::Type;
use crate::unwind::{self, Exception};

/// `__cxa_eh_globals`.
#[repr(C)]
pub struct Globals {
    /// The exception of the innermost active handler.
    pub caught: Cell<Option<Flight>>,
    pub uncaught: Cell<c_uint>,
}

impl Globals {
    /// This thread's. The reference cannot leave the thread, since cells are not `Sync`.
    #[unsafe(export_name = "__cxa_get_globals_fast")]
    pub extern "C-unwind" fn get() -> &'static Self {
        __cxa_get_globals()
    }
}

/// Stable Rust has no thread-local variables without `std`. This is the psABI's general dynamic
/// sequence, which works in a shared library and which linkers shorten in a program.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __cxa_get_globals() -> &'static Globals {
    core::arch::naked_asm!(
        ".pushsection .tbss.exception_globals,\"awT\",@nobits",
        ".balign 8",
        "exception_globals: .zero {size}",
        ".popsection",
        ".cfi_startproc",
        "endbr64",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        ".byte 0x66",
        "lea rdi, [rip + exception_globals@TLSGD]",
        ".byte 0x66, 0x66, 0x48",
        "call __tls_get_addr@PLT",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        size = const size_of::<Globals>(),
    )
}

/// What the handler that was found is given, before it begins.
#[unsafe(export_name = "__cxa_get_exception_ptr")]
unsafe extern "C-unwind" fn operand(exception: NonNull<Exception>) -> *const u8 {
    // SAFETY: the exception is in flight.
    unsafe { Flight::of(exception) }.map_or(ptr::null(), |flight| flight.operand.get())
}

#[unsafe(export_name = "__cxa_begin_catch")]
pub unsafe extern "C-unwind" fn begin_catch(exception: NonNull<Exception>) -> *const u8 {
    let globals = Globals::get();
    // SAFETY: the exception is in flight.
    let native = unsafe { Flight::of(exception) };
    if native.is_some() {
        // One that another module's runtime threw was never counted here.
        globals.uncaught.update(|count| count.saturating_sub(1));
    }
    let flight = match globals.caught.get() {
        // It was rethrown, and is caught again within its handler.
        Some(flight) if flight.raised() == exception => flight,
        outer => {
            let flight = native.unwrap_or_else(|| Flight::stand_in(exception));
            flight.next.set(outer);
            globals.caught.set(Some(flight));
            flight
        }
    };
    flight.handlers.update(|count| count.wrapping_abs() + 1);
    flight.operand.get()
}

#[unsafe(export_name = "__cxa_end_catch")]
pub unsafe extern "C-unwind" fn end_catch() {
    let globals = Globals::get();
    let Some(flight) = globals.caught.get() else {
        return;
    };
    let handlers = flight.handlers.get();
    flight.handlers.set(handlers - handlers.signum());
    if flight.handlers.get() != 0 {
        return;
    }
    globals.caught.set(flight.next.get());
    let (exception, is_rethrown) = (flight.raised(), handlers < 0);
    // SAFETY: no handler is left to use the stand-in or, unless it flies on, the exception.
    unsafe {
        if flight.thrown().is_none() {
            flight.free();
        }
        if !is_rethrown {
            unwind::delete(exception);
        }
    }
}

/// Whether a handler is active, for an exception of any language.
pub fn is_handling() -> bool {
    Globals::get().caught.get().is_some()
}

/// The object that is being handled, unless it is foreign.
pub fn current() -> Option<Thrown> {
    Globals::get().caught.get()?.thrown()
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_current_exception_type() -> Option<Type> {
    current().map(Thrown::ty)
}

#[unsafe(export_name = "_ZSt19uncaught_exceptionsv")]
extern "C-unwind" fn uncaught_exceptions() -> c_int {
    Globals::get().uncaught.get() as c_int
}

#[unsafe(export_name = "_ZSt18uncaught_exceptionv")]
extern "C-unwind" fn uncaught_exception() -> bool {
    uncaught_exceptions() != 0
}
