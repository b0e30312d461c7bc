//! The intermediate representation: functions in SSA form over machine scalars.
//!
//! The builder expands each C++ operation into these instructions as it records it. Only cleanups
//! and the variants of constructors stay symbolic, and `elaborate` removes both, so the optimiser
//! and the back end see the *core* form alone. Everything is flat vectors with `u32` ids.
//!
//! This crate is an internal part of `cxxlift-lowering`, and any release may change any of it.

#![allow(
    missing_docs,
    reason = "an internal item has a comment only where its name does not say enough"
)]

/// Declares ids that index a `Vec` of the given type.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident => $item:ty, $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Appends an item to its table, and gives its id.
            #[inline]
            pub fn push(table: &mut Vec<$item>, item: $item) -> Self {
                table.push(item);
                Self::new(table.len() - 1)
            }
        }

        impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;
            #[inline]
            fn index(&self, id: $name) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$item> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self[id.index()]
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "{}{}", $prefix, self.0)
            }
        }
    )*};
}

mod body;
pub mod cfg;
mod goals;
mod op;
mod packed;
pub mod print;
mod program;
mod signature;
mod variables;
pub mod verify;
mod workers;

pub use body::*;
pub use cxxlift_itanium::{Home, Lane, Scalar};
pub use goals::{Level, Placement};
pub use op::*;
pub use packed::Packed;
pub use program::*;
pub use signature::*;
pub use variables::*;
pub use workers::Workers;
