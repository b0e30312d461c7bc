//! The handles: pointers into Clang's memory that compare and hash by address.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroUsize;

use crate::session::ffi;

/// Keeps a handle inside the closure that was given the unit, and on its thread.
type Borrow<'a> = PhantomData<&'a ffi::Unit>;

macro_rules! pointer_handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<'a>(pub(crate) &'a $raw);

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $name<'_> {}

        impl Hash for $name<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:p})", stringify!($name), self.0)
            }
        }
    };
}

pointer_handle! {
    /// A translation unit that Sema has finished without errors.
    Unit(ffi::Unit)
}
pointer_handle! {
    /// A statement.
    Stmt(ffi::Stmt)
}
pointer_handle! {
    /// An expression. A default argument is shared by its uses, so one handle may be evaluated in
    /// several places.
    Expr(ffi::Stmt)
}
pointer_handle! {
    /// One declaration of an entity, which may have several.
    Decl(ffi::Decl)
}
pointer_handle! {
    /// A value that Clang's constant evaluator computed.
    Constant(ffi::APValue)
}

/// A type with its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QualType<'a>(NonZeroUsize, Borrow<'a>);

impl QualType<'_> {
    /// Wraps the word that an accessor returned for a `clang::QualType`.
    pub(crate) fn from_word(word: usize) -> Option<Self> {
        NonZeroUsize::new(word).map(|word| Self(word, PhantomData))
    }

    pub(crate) fn word(self) -> usize {
        self.0.get()
    }
}

/// A point in the source, which [`Unit::position`] turns into a file, line and column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location<'a>(pub(crate) u32, Borrow<'a>);

impl Location<'_> {
    pub(crate) fn from_raw(encoding: u32) -> Self {
        Self(encoding, PhantomData)
    }
}

/// Reads an array of Clang's pointers as handles.
///
/// # Safety
///
/// `T` is a pointer handle, and each word points to a live object of the class that `T` stands for.
/// `T` may also be an `Option` of one, and a word then null.
pub(crate) unsafe fn slice<T>(words: &[usize]) -> &[T] {
    const { assert!(size_of::<T>() == size_of::<usize>()) };
    // SAFETY: a pointer handle is a transparent wrapper of a reference.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
}
