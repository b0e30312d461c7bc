//! Whether a handler's type matches an exception's ([except.handle]), and what the handler is given.
//!
//! A handler for a pointer is given the pointer itself. Any other is given an address.

use core::ptr;

use super::search::{Address, Position, Search};
use super::{Indirection, Kind, MemberPointer, Type};

// `__pbase_type_info::__flags`, which describe the pointee.
const CONST: u32 = 0x1;
/// `const`, `volatile` and `restrict`, which a conversion may add.
const QUALIFIERS: u32 = 0x7;

static NULL_DATA_MEMBER: isize = -1;
static NULL_MEMBER_FUNCTION: [usize; 2] = [0, 0];

/// How deep a type is in the handler's, which decides the conversions that it allows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// The handler's type itself.
    Top,
    /// Under pointers that all point to `const`.
    UnderConst,
}

impl Type {
    /// What a handler for this type is given, if it matches `object` of the type `thrown`.
    pub unsafe fn catch(self, thrown: Self, object: *const u8) -> Option<*const u8> {
        // SAFETY: the caller passes an object of that type.
        unsafe { self.convert(thrown, thrown.operand(object)) }
    }

    /// An exception object as a handler for its own type is given it.
    pub unsafe fn operand(self, object: *const u8) -> *const u8 {
        match self.kind() {
            // SAFETY: the object is a pointer.
            Kind::Pointer => unsafe { object.cast::<*const u8>().read() },
            _ => object,
        }
    }

    pub(super) unsafe fn convert(self, from: Self, operand: *const u8) -> Option<*const u8> {
        if self == from {
            return Some(operand);
        }
        let Some(to) = self.indirection() else {
            // SAFETY: the operand is the object's address.
            return unsafe { from.upcast(self, operand) };
        };
        if from.name() == b"Dn" {
            return Some(match (self.kind(), to.pointee.kind()) {
                (Kind::Pointer, _) => ptr::null(),
                (_, Kind::Function) => (&raw const NULL_MEMBER_FUNCTION).cast(),
                _ => (&raw const NULL_DATA_MEMBER).cast(),
            });
        }
        if self.differs_in_qualifiers(from, Depth::Top) {
            return Some(operand);
        }
        let (to, from) = (self.as_pointer()?, from.as_pointer()?);
        if !to.keeps_qualifiers_of(from) {
            return None;
        }
        if to.pointee.name() == b"v" {
            return (from.pointee.kind() != Kind::Function).then_some(operand);
        }
        // SAFETY: the operand is null or points to the pointee.
        unsafe { from.pointee.upcast(to.pointee, operand) }
    }

    /// Converts a pointer to this class, which may be null, to an unambiguous public base.
    pub(super) unsafe fn upcast(self, base: Self, object: *const u8) -> Option<*const u8> {
        if !self.is_class() || !base.is_class() {
            return None;
        }
        if object.is_null() {
            let search = Search::run(Position::default(), self, base, None);
            return search.public_base().map(|_| object);
        }
        let search = Search::run(Address(object), self, base, None);
        search.public_base().map(|address| address.0)
    }

    /// Whether a qualification conversion or a function pointer conversion leads from `from` to
    /// this other type.
    pub(super) fn differs_in_qualifiers(mut self, mut from: Self, mut depth: Depth) -> bool {
        loop {
            let (Some(wanted), Some(given)) = (self.indirection(), from.indirection()) else {
                return false;
            };
            if self.member_of() != from.member_of() || !wanted.keeps_qualifiers_of(given) {
                return false;
            }
            if wanted.pointee.kind() == Kind::Function {
                return depth == Depth::Top
                    && wanted.pointee == given.pointee
                    && drops_noexcept(from.name(), self.name());
            }
            if wanted.pointee == given.pointee {
                return true;
            }
            if wanted.flags & CONST == 0 {
                return false;
            }
            (self, from, depth) = (wanted.pointee, given.pointee, Depth::UnderConst);
        }
    }

    fn is_class(self) -> bool {
        use Kind::{MultipleInheritance, RootClass, SingleInheritance};
        matches!(
            self.kind(),
            RootClass | SingleInheritance | MultipleInheritance
        )
    }

    fn indirection(&self) -> Option<&Indirection> {
        // SAFETY: both kinds start with it.
        matches!(self.kind(), Kind::Pointer | Kind::MemberPointer).then(|| unsafe { self.view() })
    }

    fn as_pointer(&self) -> Option<&Indirection> {
        self.indirection().filter(|_| self.kind() == Kind::Pointer)
    }

    /// The class of a pointer to member.
    fn member_of(self) -> Option<Self> {
        // SAFETY: the kind is checked first.
        (self.kind() == Kind::MemberPointer).then(|| unsafe { self.view::<MemberPointer>().class })
    }
}

impl Indirection {
    fn keeps_qualifiers_of(&self, from: &Self) -> bool {
        from.flags & QUALIFIERS & !self.flags == 0
    }
}

/// Whether two mangled names differ only by a `noexcept` in the first. Only the name will do: g++
/// leaves a member function's `noexcept` out of the flags, and its qualifiers out of the pointee.
fn drops_noexcept(mut from: &[u8], mut to: &[u8]) -> bool {
    while let ([a, from_rest @ ..], [b, to_rest @ ..]) = (from, to)
        && a == b
    {
        (from, to) = (from_rest, to_rest);
    }
    from.strip_prefix(b"Do") == Some(to)
}
