//! What an exception consists of (section 2.2.1), laid out as libstdc++ has it so that either
//! runtime can catch the other's.
//!
//! ```text
//! primary      count of references | header | the thrown object
//! dependent    header, which refers to a primary exception's object
//! stand-in     header, which refers to an exception of another language
//! ```
//!
//! A header holds the state of one flight and its handlers. An object that several threads throw at
//! once, through `std::exception_ptr`, therefore has a dependent exception for each.

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_int;
use core::mem::offset_of;
use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicI32;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::{memory, unexpected, with_cleanup};
use crate::rtti::Type;
use crate::terminate::{self, Handler};
use crate::unwind::{Exception, Reason};

const PRIMARY: u64 = u64::from_be_bytes(*b"GNUCC++\0");
const DEPENDENT: u64 = u64::from_be_bytes(*b"GNUCC++\x01");
/// Never raised: a stand-in only keeps a foreign exception's place among the caught ones.
const STAND_IN: u64 = 0;

pub type Destructor = Option<unsafe extern "C-unwind" fn(*mut u8)>;

/// The first member of a header, which its class tells apart.
#[repr(C)]
union Subject {
    primary: Type,
    dependent: Thrown,
    stand_in: NonNull<Exception>,
}

/// `__cxa_exception`.
#[repr(C)]
pub struct Header {
    subject: Subject,
    destructor: Destructor,
    pub unexpected_handler: Handler,
    pub terminate_handler: Handler,
    /// The exception that was being handled when this one was caught.
    pub next: Cell<Option<Flight>>,
    /// How many handlers are active. It is negated while the exception is being rethrown.
    pub handlers: Cell<c_int>,
    // What the search found, for the second phase and the handler.
    pub selector: Cell<c_int>,
    action: *const u8,
    pub lsda: Cell<*const u8>,
    /// Zero if the handler is `std::terminate`.
    pub landing_pad: Cell<usize>,
    pub operand: Cell<*const u8>,
    exception: UnsafeCell<Exception>,
}

/// `__cxa_refcounted_exception`.
#[repr(C)]
pub struct Primary {
    references: AtomicI32,
    header: Header,
}

const _: () = assert!(size_of::<Header>() == 112 && size_of::<Primary>() == 128);

impl Header {
    fn new(
        class: u64,
        subject: Subject,
        destructor: Destructor,
        cleanup: Option<unsafe extern "C-unwind" fn(Reason, NonNull<Exception>)>,
    ) -> Self {
        Self {
            subject,
            destructor,
            unexpected_handler: unexpected::get_unexpected(),
            terminate_handler: terminate::get_terminate(),
            next: Cell::new(None),
            handlers: Cell::new(0),
            selector: Cell::new(0),
            action: ptr::null(),
            lsda: Cell::new(ptr::null()),
            landing_pad: Cell::new(0),
            operand: Cell::new(ptr::null()),
            exception: UnsafeCell::new(Exception {
                class,
                cleanup,
                stop_function: 0,
                handler_frame: 0,
            }),
        }
    }
}

/// The address of a thrown object, which is all that a `std::exception_ptr` holds.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Thrown(NonNull<u8>);

impl Thrown {
    /// Room for an object. It must be initialised before anything else is asked of it.
    pub fn allocate(size: usize) -> Self {
        let memory = memory::allocate(size.saturating_add(size_of::<Primary>()));
        // SAFETY: the memory has room for both.
        Self(unsafe { memory.add(size_of::<Primary>()) })
    }

    /// Gives the object its header, and no references.
    pub unsafe fn initialise(self, ty: Type, destructor: Destructor) -> NonNull<Primary> {
        let subject = Subject { primary: ty };
        let primary = Primary {
            references: AtomicI32::new(0),
            header: Header::new(PRIMARY, subject, destructor, Some(end_flight)),
        };
        // SAFETY: nothing else uses the exception yet.
        unsafe { self.primary().write(primary) };
        self.primary()
    }

    /// Frees the memory without destroying the object.
    pub unsafe fn free(self) {
        // SAFETY: the allocation starts there.
        unsafe { memory::free(self.primary().cast()) }
    }

    fn primary(self) -> NonNull<Primary> {
        // SAFETY: it comes just before the object.
        unsafe { self.0.cast::<Primary>().sub(1) }
    }

    fn references(&self) -> &AtomicI32 {
        // SAFETY: the exception is alive.
        unsafe { &(*self.primary().as_ptr()).references }
    }

    /// The exception's own header.
    pub fn flight(self) -> Flight {
        // SAFETY: it comes just before the object.
        Flight(unsafe { self.0.cast::<Header>().sub(1) })
    }

    pub fn address(self) -> *mut u8 {
        self.0.as_ptr()
    }

    pub fn ty(self) -> Type {
        // SAFETY: an object's own header is a primary one.
        unsafe { self.flight().subject.primary }
    }

    /// What a handler for the type `handler` is given, if it matches.
    pub fn catch_as(self, handler: Type) -> Option<*const u8> {
        // SAFETY: the object has the type that it was thrown with.
        unsafe { handler.catch(self.ty(), self.address()) }
    }

    pub fn retain(self) -> Self {
        self.references().fetch_add(1, Relaxed);
        self
    }

    /// Gives up a reference that the caller holds. The last one destroys the object.
    pub unsafe fn release(self) {
        if self.references().fetch_sub(1, AcqRel) != 1 {
            return;
        }
        // SAFETY: nothing else refers to the exception.
        unsafe {
            if let Some(destructor) = self.flight().destructor {
                with_cleanup(|| destructor(self.address()), || self.free());
            }
            self.free();
        }
    }
}

/// A pointer to a live [`Header`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Flight(NonNull<Header>);

impl Flight {
    /// The header of a live exception, unless it is foreign.
    pub unsafe fn of(exception: NonNull<Exception>) -> Option<Self> {
        // SAFETY: an exception of either class ends a header.
        unsafe {
            matches!(exception.as_ref().class, PRIMARY | DEPENDENT)
                .then(|| Self(exception.byte_sub(offset_of!(Header, exception)).cast()))
        }
    }

    /// A new header for an object, which holds a reference to it.
    pub fn dependent(thrown: Thrown) -> Self {
        let dependent = thrown.retain();
        Self::boxed(Header::new(
            DEPENDENT,
            Subject { dependent },
            None,
            Some(end_flight),
        ))
    }

    /// A new header for a foreign exception.
    pub fn stand_in(stand_in: NonNull<Exception>) -> Self {
        Self::boxed(Header::new(STAND_IN, Subject { stand_in }, None, None))
    }

    fn boxed(header: Header) -> Self {
        let memory = memory::allocate(size_of::<Header>()).cast();
        // SAFETY: the memory is new, and large enough.
        unsafe { memory.write(header) };
        Self(memory)
    }

    /// Frees a header that is not a primary one.
    pub unsafe fn free(self) {
        // SAFETY: such a header is an allocation of its own.
        unsafe { memory::free(self.0.cast()) }
    }

    fn class(self) -> u64 {
        // SAFETY: the class never changes.
        unsafe { (*self.exception.get()).class }
    }

    /// What the unwinder carries.
    pub fn raised(self) -> NonNull<Exception> {
        // SAFETY: the class says which member the subject is.
        unsafe {
            match self.class() {
                PRIMARY | DEPENDENT => self.0.byte_add(offset_of!(Header, exception)).cast(),
                _ => self.subject.stand_in,
            }
        }
    }

    /// The object, unless the exception is foreign.
    pub fn thrown(self) -> Option<Thrown> {
        // SAFETY: the class says what follows the header, and which member the subject is.
        unsafe {
            match self.class() {
                PRIMARY => Some(Thrown(self.0.add(1).cast())),
                DEPENDENT => Some(self.subject.dependent),
                _ => None,
            }
        }
    }
}

impl core::ops::Deref for Flight {
    type Target = Header;

    fn deref(&self) -> &Header {
        // SAFETY: the header is alive.
        unsafe { self.0.as_ref() }
    }
}

/// Called when the last handler of any language is done with an exception.
unsafe extern "C-unwind" fn end_flight(_: Reason, exception: NonNull<Exception>) {
    // SAFETY: the flight is over, and it held a reference.
    unsafe {
        if let Some(flight) = Flight::of(exception)
            && let Some(thrown) = flight.thrown()
        {
            if flight != thrown.flight() {
                flight.free();
            }
            thrown.release();
        }
    }
}
