//! `std::terminate`, its handlers, and the calls of pure and deleted virtual functions (sections
//! 3.2.6 and 3.2.7).

use core::mem::transmute;
use core::ptr::{self, NonNull};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicPtr};

use crate::exception::{self, Thrown, standard};
use crate::system::{self, print};
use crate::unwind::{self, Exception};

/// A terminate-handler, an unexpected-handler or a new-handler.
pub type Handler = extern "C-unwind" fn();

/// Where the program's choice of a handler is kept.
pub struct HandlerSlot(AtomicPtr<()>);

impl HandlerSlot {
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> Option<Handler> {
        // SAFETY: the slot holds a handler or null.
        unsafe { transmute(self.0.load(Acquire)) }
    }

    pub fn replace(&self, handler: Option<Handler>) -> Option<Handler> {
        let address = handler.map_or(ptr::null_mut(), |handler| handler as *mut ());
        // SAFETY: the slot holds a handler or null.
        unsafe { transmute(self.0.swap(address, AcqRel)) }
    }
}

static TERMINATE_HANDLER: HandlerSlot = HandlerSlot::empty();

#[unsafe(export_name = "_ZSt13set_terminatePFvvE")]
extern "C-unwind" fn set_terminate(handler: Option<Handler>) -> Handler {
    TERMINATE_HANDLER.replace(handler).unwrap_or(report)
}

#[unsafe(export_name = "_ZSt13get_terminatev")]
pub extern "C-unwind" fn get_terminate() -> Handler {
    TERMINATE_HANDLER.get().unwrap_or(report)
}

#[cold]
#[unsafe(export_name = "_ZSt9terminatev")]
pub extern "C-unwind" fn terminate() -> ! {
    terminate_with(get_terminate())
}

/// A handler must neither return nor throw.
#[cold]
pub fn terminate_with(handler: Handler) -> ! {
    unwind::catching(|| handler());
    system::abort()
}

/// Terminates because an exception in flight cannot go on. It counts as caught from here.
#[cold]
#[inline(never)]
#[unsafe(export_name = "__cxa_call_terminate")]
pub unsafe extern "C-unwind" fn terminate_for(exception: Option<NonNull<Exception>>) -> ! {
    if let Some(exception) = exception {
        // SAFETY: the exception is in flight.
        unsafe { exception::begin_catch(exception) };
    }
    terminate()
}

/// The default handler, which says what was thrown.
#[unsafe(export_name = "_ZN9__gnu_cxx27__verbose_terminate_handlerEv")]
extern "C-unwind" fn report() {
    static IS_REPORTING: AtomicBool = AtomicBool::new(false);
    if IS_REPORTING.swap(true, Relaxed) {
        print(b"terminate called recursively\n");
        system::abort();
    }
    match exception::current() {
        Some(thrown) => describe(thrown),
        None if exception::is_handling() => {
            print(b"terminate called after throwing an exception that is not from C++\n");
        }
        None => print(b"terminate called without an active exception\n"),
    }
    system::abort()
}

fn describe(thrown: Thrown) {
    print(b"terminate called after throwing an instance of '");
    thrown.ty().spell(print);
    print(b"'\n");
    if let Some(what) = standard::what(&thrown) {
        print(b"  what():  ");
        print(what);
        print(b"\n");
    }
}

/// Says why the program cannot go on, and terminates it.
#[cold]
pub fn fail(reason: &[u8]) -> ! {
    print(reason);
    print(b"\n");
    terminate()
}

// Programs that expect no runtime often define these themselves.
replaceable! {
    "__cxa_pure_virtual" fn pure_virtual() {
        fail(b"pure virtual method called")
    }
    "__cxa_deleted_virtual" fn deleted_virtual() {
        fail(b"deleted virtual method called")
    }
}
