//! Throwing and rethrowing (sections 2.4 and 2.5.4).
//!
//! The unwinder spends far longer on a frame than the runtime does on anything, and visits each
//! twice. So an entry point calls it directly, from a frame that has saved few registers.

use core::ptr::NonNull;

use super::catch::Globals;
use super::header::{Destructor, Flight, Header, Primary, Thrown};
use super::memory;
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

#[unsafe(export_name = "__cxa_throw")]
pub unsafe extern "C-unwind" fn throw(thrown: Thrown, ty: Type, destructor: Destructor) -> ! {
    // SAFETY: the caller has built an object of this type in newly allocated memory.
    unsafe { raise(prepare_throw(thrown, ty, destructor)) }
}

#[inline(never)]
unsafe fn prepare_throw(thrown: Thrown, ty: Type, destructor: Destructor) -> NonNull<Exception> {
    // SAFETY: the memory is newly allocated.
    unsafe { thrown.initialise(ty, destructor) };
    take_off(thrown.retain().flight())
}

/// Throws an object that already exists, and that others may be throwing or handling.
#[inline(always)]
pub fn throw_shared(thrown: Thrown) -> ! {
    // SAFETY: the flight is new.
    unsafe { raise(prepare_shared(thrown)) }
}

#[inline(never)]
fn prepare_shared(thrown: Thrown) -> NonNull<Exception> {
    take_off(Flight::dependent(thrown))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_rethrow() -> ! {
    // SAFETY: the exception is marked as being in flight again.
    unsafe { resume(prepare_rethrow()) }
}

#[inline(never)]
fn prepare_rethrow() -> NonNull<Exception> {
    let Some(flight) = Globals::get().caught.get() else {
        terminate();
    };
    let handlers = flight.handlers.get();
    if handlers > 0 {
        flight.handlers.set(-handlers);
        return take_off(flight);
    }
    // A destructor rethrows the exception that is unwinding it, whose header is still in use.
    prepare_shared(flight.thrown().unwrap_or_else(|| terminate()))
}

/// Counts an exception as uncaught.
fn take_off(flight: Flight) -> NonNull<Exception> {
    if flight.thrown().is_some() {
        Globals::get()
            .uncaught
            .update(|count| count.wrapping_add(1));
    }
    flight.raised()
}

#[inline(always)]
unsafe fn raise(exception: NonNull<Exception>) -> ! {
    // SAFETY: the caller passes an exception that is ready to be thrown.
    unsafe {
        unwind::raise(exception);
        terminate_for(Some(exception))
    }
}

/// Sends an exception that was stopped on its way.
#[inline(always)]
pub unsafe fn resume(exception: NonNull<Exception>) -> ! {
    // SAFETY: the caller passes an exception in flight.
    unsafe {
        unwind::raise_again(exception);
        terminate_for(Some(exception))
    }
}
