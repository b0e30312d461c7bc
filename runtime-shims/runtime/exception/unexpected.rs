//! What happens when an exception breaks a dynamic exception specification, before C++17
//! ([except.unexpected]).

use core::ptr::NonNull;

use super::catch::{begin_catch, end_catch};
use super::header::Flight;
use super::lsda::Lsda;
use super::{discard, personality, standard, throw};
use crate::rtti::type_of;
use crate::terminate::{Handler, HandlerSlot, terminate, terminate_with};
use crate::unwind::{self, Exception};

static UNEXPECTED_HANDLER: HandlerSlot = HandlerSlot::empty();

extern "C-unwind" fn default_handler() {
    terminate()
}

#[unsafe(export_name = "_ZSt14set_unexpectedPFvvE")]
extern "C-unwind" fn set_unexpected(handler: Option<Handler>) -> Handler {
    (UNEXPECTED_HANDLER.replace(handler)).unwrap_or(default_handler)
}

#[unsafe(export_name = "_ZSt14get_unexpectedv")]
pub extern "C-unwind" fn get_unexpected() -> Handler {
    UNEXPECTED_HANDLER.get().unwrap_or(default_handler)
}

#[unsafe(export_name = "_ZSt10unexpectedv")]
extern "C-unwind" fn unexpected() -> ! {
    get_unexpected()();
    terminate()
}

/// Calls the handler, which may throw something that the specification allows. Anything else
/// becomes `std::bad_exception` if that is allowed.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_call_unexpected(exception: NonNull<Exception>) -> ! {
    // SAFETY: the exception is in flight.
    let flight = unsafe {
        begin_catch(exception);
        Flight::of(exception)
    };
    let Some(flight) = flight else {
        unwind::catching(|| get_unexpected()());
        terminate();
    };
    // A rethrow by the handler overwrites what the search found.
    // SAFETY: the personality routine left the area of the function with the specification.
    let (lsda, selector) = (
        unsafe { Lsda::at(flight.lsda.get()) },
        flight.selector.get(),
    );
    let Some(replacement) = unwind::catching(|| (flight.unexpected_handler)()) else {
        terminate_with(flight.terminate_handler);
    };
    // The types of the handlers that `std::bad_exception` matches.
    let bad_exception = [
        type_of!((std "13bad_exception")),
        type_of!((std "9exception")),
    ];
    // SAFETY: the replacement is in flight, and the handler that ends is the one begun above.
    unsafe {
        let thrown = Flight::of(replacement).and_then(Flight::thrown);
        if thrown.is_none_or(|thrown| personality::allows(&lsda, selector, thrown)) {
            end_catch();
            throw::raise(replacement);
        }
        if (lsda.specification(selector)).any(|ty| bad_exception.contains(&ty)) {
            discard(replacement);
            end_catch();
            standard::throw_bad_exception();
        }
        begin_catch(replacement);
    }
    terminate_with(flight.terminate_handler)
}
