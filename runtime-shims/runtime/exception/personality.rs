//! The personality routine (section 2.5.2), which tells the unwinder what each C++ frame does about
//! an exception.
//!
//! The first phase looks for a handler and leaves what it found in the exception's header. The second
//! enters each landing pad on the way there, and matches no types. A foreign exception has no header,
//! so its handler is found twice; forced unwinding has only the second phase.
//!
//! [`search_directly`] is the first phase without the unwinder, for a stack of ordinary frames.

use core::ffi::c_int;
use core::ptr::{self, NonNull};

use super::frames::Registers;
use super::header::{Flight, Thrown};
use super::lsda::Lsda;
use crate::rtti::{Type, type_of};
use crate::terminate::terminate_for;
use crate::unwind::{Actions, Exception, Frame, Reason, Site};

/// What the clauses of a landing pad are matched against.
#[derive(Clone, Copy)]
enum Subject {
    Native(Thrown),
    /// Something without an object, which only a handler for this type or for anything catches.
    Opaque(Type),
    /// The first phase has shown that nothing here catches it.
    Passing,
}

/// What a frame does.
enum Response {
    Pass,
    Cleanup {
        pad: usize,
    },
    Handle {
        pad: usize,
        selector: c_int,
        operand: *const u8,
    },
    Terminate,
}

impl Response {
    fn ends_search(&self) -> bool {
        matches!(self, Self::Handle { .. } | Self::Terminate)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __gxx_personality_v0(
    version: c_int,
    actions: Actions,
    _class: u64,
    exception: NonNull<Exception>,
    frame: Frame,
) -> Reason {
    if version != 1 {
        return Reason::FATAL_PHASE1_ERROR;
    }
    // SAFETY: the unwinder passes a live exception.
    let flight = unsafe { Flight::of(exception) }.filter(|_| !actions.is_forced());
    let response = match flight {
        Some(flight) if actions.is_handler_frame() => recall(flight),
        _ => respond(frame.site(), subject(actions, flight)),
    };
    if actions.is_search() {
        if !response.ends_search() {
            return Reason::CONTINUE_UNWIND;
        }
        if let Some(flight) = flight {
            remember(flight, frame.site(), &response);
        }
        return Reason::HANDLER_FOUND;
    }
    match response {
        Response::Pass => Reason::CONTINUE_UNWIND,
        Response::Cleanup { pad } => frame.land(pad, exception, 0),
        Response::Handle { pad, selector, .. } => frame.land(pad, exception, selector),
        // SAFETY: the exception is in flight.
        Response::Terminate => unsafe { terminate_for(Some(exception)) },
    }
}

/// Looks for a handler from a frame outwards, and leaves the exception as the unwinder's first phase
/// would. Gives up, having changed nothing, at a frame of another language or of an unusual shape,
/// and at the end of the stack.
pub fn search_directly(flight: Flight, mut frame: Registers) -> Option<()> {
    let subject = Subject::Native(flight.thrown()?);
    loop {
        let description = frame.describe()?;
        if let Some(personality) = description.personality {
            if personality != __gxx_personality_v0 as *const () as usize {
                return None;
            }
            let response = respond(description.site, subject);
            if response.ends_search() {
                remember(flight, description.site, &response);
                // SAFETY: the exception is live, and the unwinder does not have it yet.
                unsafe { flight.raised().as_mut().handler_frame = frame.stack_pointer() };
                return Some(());
            }
        }
        frame = frame.caller(&description)?;
    }
}

fn subject(actions: Actions, flight: Option<Flight>) -> Subject {
    if actions.is_forced() {
        return Subject::Opaque(type_of!(("10__cxxabiv1" "15__forced_unwind")));
    }
    if !actions.is_search() && !actions.is_handler_frame() {
        return Subject::Passing;
    }
    match flight.and_then(Flight::thrown) {
        Some(thrown) => Subject::Native(thrown),
        None => Subject::Opaque(type_of!(("10__cxxabiv1" "19__foreign_exception"))),
    }
}

fn respond(site: Site, subject: Subject) -> Response {
    if site.lsda.is_null() {
        return Response::Pass;
    }
    // SAFETY: a frame with this personality has an area in this format.
    let lsda = unsafe { Lsda::at(site.lsda) };
    let Some(call) = lsda.call_site(site.function, site.instruction) else {
        return Response::Terminate;
    };
    let Some(pad) = call.landing_pad else {
        return Response::Pass;
    };
    let mut response = Response::Pass;
    for selector in call.selectors() {
        if selector == 0 {
            response = Response::Cleanup { pad };
        } else if let Some(operand) = subject.stopped_by(&lsda, selector) {
            return Response::Handle {
                pad,
                selector,
                operand,
            };
        }
    }
    response
}

impl Subject {
    /// What the clause is given, if it is a handler that matches or a specification that does not.
    fn stopped_by(self, lsda: &Lsda, selector: c_int) -> Option<*const u8> {
        let is_stopped = match (self, usize::try_from(selector)) {
            (Self::Passing, _) => false,
            (Self::Native(thrown), Ok(handler)) => {
                return match lsda.handler_type(handler) {
                    Some(ty) => thrown.catch_as(ty),
                    None => Some(thrown.address()),
                };
            }
            (Self::Native(thrown), Err(_)) => !allows(lsda, selector, thrown),
            (Self::Opaque(own), Ok(handler)) => {
                lsda.handler_type(handler).is_none_or(|ty| ty == own)
            }
            // Nothing can be said of its type, so only `throw()` stops it.
            (Self::Opaque(_), Err(_)) => lsda.specification(selector).next().is_none(),
        };
        is_stopped.then_some(ptr::null())
    }
}

/// Whether the exception specification with this selector lets the object pass.
pub fn allows(lsda: &Lsda, selector: c_int, thrown: Thrown) -> bool {
    (lsda.specification(selector)).any(|ty| thrown.catch_as(ty).is_some())
}

fn remember(flight: Flight, site: Site, response: &Response) {
    let &Response::Handle {
        pad,
        selector,
        operand,
    } = response
    else {
        return flight.landing_pad.set(0);
    };
    flight.landing_pad.set(pad);
    flight.selector.set(selector);
    flight.operand.set(operand);
    flight.lsda.set(site.lsda);
}

fn recall(flight: Flight) -> Response {
    match flight.landing_pad.get() {
        0 => Response::Terminate,
        pad => Response::Handle {
            pad,
            selector: flight.selector.get(),
            operand: flight.operand.get(),
        },
    }
}
