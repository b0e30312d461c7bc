//! Throwing and rethrowing (sections 2.4 and 2.5.4).
//!
//! The unwinder spends far longer on a frame than the runtime does on anything, and would visit each
//! twice. So the runtime makes the first visit itself where it can. An entry point then jumps to the
//! unwinder, and leaves no frame of its own to be unwound.

use core::ptr::NonNull;

use super::catch::Globals;
use super::frames::{FrameRecord, Registers};
use super::header::{Destructor, Flight, Header, Primary, Thrown};
use super::{memory, personality};
use crate::rtti::Type;
use crate::terminate::{terminate, terminate_for};
use crate::unwind::{self, Exception};

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_allocate_exception(size: usize) -> Thrown {
    Thrown::allocate(size)
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_free_exception(thrown: Thrown) {
    // SAFETY: the caller owns the memory.
    unsafe { thrown.free() }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_allocate_dependent_exception() -> NonNull<Header> {
    let header = memory::allocate(size_of::<Header>()).cast::<Header>();
    // SAFETY: the memory is new, and large enough.
    unsafe { header.write_bytes(0, 1) };
    header
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_free_dependent_exception(header: NonNull<Header>) {
    // SAFETY: the caller owns the memory.
    unsafe { memory::free(header.cast()) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_init_primary_exception(
    thrown: Thrown,
    ty: Type,
    destructor: Destructor,
) -> NonNull<Primary> {
    // SAFETY: the memory is newly allocated.
    unsafe { thrown.initialise(ty, destructor) }
}

/// An exception that is ready to be thrown, and the function that throws it.
#[repr(C)]
struct Launch {
    exception: NonNull<Exception>,
    by: unsafe extern "C-unwind" fn(NonNull<Exception>) -> !,
}

/// The body of an entry point. It calls `$prepare` with its own arguments and then a
/// [`FrameRecord`], which goes in `$register`, and jumps as the [`Launch`] says.
macro_rules! entry_point {
    ($prepare:ident, $register:literal) => {
        core::arch::naked_asm!(
            ".hidden {prepare}",
            ".cfi_startproc",
            "endbr64",
            "push rbp",
            ".cfi_adjust_cfa_offset 8",
            concat!("mov ", $register, ", rsp"),
            "call {prepare}",
            "pop rbp",
            ".cfi_adjust_cfa_offset -8",
            "mov rdi, rax",
            "jmp rdx",
            ".cfi_endproc",
            prepare = sym $prepare,
        )
    };
}

#[unsafe(naked)]
#[unsafe(export_name = "__cxa_throw")]
pub unsafe extern "C-unwind" fn throw(thrown: Thrown, ty: Type, destructor: Destructor) -> ! {
    entry_point!(prepare_throw, "rcx")
}

unsafe extern "C-unwind" fn prepare_throw(
    thrown: Thrown,
    ty: Type,
    destructor: Destructor,
    caller: &FrameRecord,
) -> Launch {
    // SAFETY: the caller has built an object of this type in newly allocated memory.
    unsafe { thrown.initialise(ty, destructor) };
    launch(thrown.retain().flight(), caller)
}

/// `std::rethrow_exception`. Others may be throwing or handling the same object.
#[unsafe(naked)]
#[unsafe(export_name = "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE")]
extern "C-unwind" fn throw_shared(pointer: &Option<Thrown>) -> ! {
    entry_point!(prepare_shared, "rsi")
}

extern "C-unwind" fn prepare_shared(pointer: &Option<Thrown>, caller: &FrameRecord) -> Launch {
    let thrown = pointer.unwrap_or_else(|| terminate());
    launch(Flight::dependent(thrown), caller)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_rethrow() -> ! {
    entry_point!(prepare_rethrow, "rdi")
}

extern "C-unwind" fn prepare_rethrow(caller: &FrameRecord) -> Launch {
    let Some(flight) = Globals::get().caught.get() else {
        terminate();
    };
    let handlers = flight.handlers.get();
    if handlers < 0 {
        // A destructor rethrows the exception that is unwinding it, whose header is still in use.
        return prepare_shared(&flight.thrown(), caller);
    }
    flight.handlers.set(-handlers);
    launch(flight, caller)
}

fn launch(flight: Flight, caller: &FrameRecord) -> Launch {
    if flight.thrown().is_some() {
        let uncaught = &Globals::get().uncaught;
        uncaught.update(|count| count.wrapping_add(1));
    }
    Launch {
        by: match personality::search_directly(flight, Registers::above(caller)) {
            Some(()) => unwind::resume,
            None => raise,
        },
        exception: flight.raised(),
    }
}

/// Leaves both phases to the unwinder.
pub unsafe extern "C-unwind" fn raise(exception: NonNull<Exception>) -> ! {
    // SAFETY: the caller passes an exception that is ready to be thrown.
    unsafe {
        unwind::raise(exception);
        terminate_for(Some(exception))
    }
}
