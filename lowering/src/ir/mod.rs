//! The intermediate representation: functions in SSA form over machine scalars.
//!
//! The builder expands each C++ operation into these instructions as it records it. Only cleanups
//! and the variants of constructors stay symbolic, and `elaborate` removes both, so the optimiser
//! and the back end see the *core* form alone. Everything is flat vectors with `u32` ids.

/// Declares ids that index a `Vec` of the given type.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident => $item:ty, $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Appends an item to its table, and gives its id.
            pub fn push(table: &mut Vec<$item>, item: $item) -> Self {
                table.push(item);
                Self::new(table.len() - 1)
            }
        }

        impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;
            fn index(&self, id: $name) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$item> {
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
pub(crate) mod cfg;
mod op;
mod packed;
pub(crate) mod print;
mod program;
mod signature;
mod variables;
pub(crate) mod verify;

pub(crate) use body::*;
pub(crate) use cxxlift_itanium::{Home, Lane, Scalar};
pub(crate) use op::*;
pub(crate) use packed::Packed;
pub use program::Moment;
pub(crate) use program::*;
pub(crate) use signature::*;
pub(crate) use variables::*;
