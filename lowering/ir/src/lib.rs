//! The intermediate representation: functions in SSA form over machine scalars.
//!
//! The builder expands each C++ operation into these instructions as it records it. Only cleanups
//! and the variants of constructors stay symbolic, and `elaborate` removes both, so the optimiser
//! and the back end see the *core* form alone. Everything is kept in flat tables, and referred to by id.
//!
//! This crate is an internal part of `cxxlift-lowering`, and any release may change any of it.

#![allow(
    missing_docs,
    reason = "an internal item has a comment only where its name does not say enough"
)]

/// Declares ids, each with the prefix that it has in text.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident, $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

/// Declares an enum whose variants are written in text by their names.
macro_rules! named {
    ($(#[$outer:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($variant) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

mod body;
pub mod cfg;
mod check;
mod cold;
mod goals;
pub mod interpret;
mod op;
mod packed;
mod program;
mod sanitizers;
mod signature;
mod tag;
pub mod text;
mod variables;
pub mod verify;
mod workers;

pub use body::*;
pub use check::{Fact, Prover, Report, ReportField, ReportId, Test};
pub use cold::Cold;
pub use cranelift_entity::{EntityRef, PrimaryMap};
pub use cxxlift_itanium::{Home, Lane, Scalar};
pub use goals::{Assumptions, Level, Placement};
pub use op::*;
pub use packed::Packed;
pub use program::*;
pub use sanitizers::{AddressChecks, Sanitizers, UseAfterReturn};
pub use signature::*;
pub use tag::{Kinds, Member, Tag};
pub use variables::*;
pub use workers::Workers;

/// Every type of a value that is not a vector.
pub const SCALARS: [Scalar; 10] = {
    use Scalar::{F16, F32, F64, F80, F128, I8, I16, I32, I64, I128};
    [I8, I16, I32, I64, I128, F16, F32, F64, F80, F128]
};

/// Every type of a vector's lanes.
pub const LANES: [Lane; 6] = [
    Lane::I8,
    Lane::I16,
    Lane::I32,
    Lane::I64,
    Lane::F32,
    Lane::F64,
];
