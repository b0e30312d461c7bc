//! The Itanium C++ ABI for x86-64, as queries on a [`Model`](cxxlift_abi::Model).

mod data;
mod entity;
mod machine;
mod mangle;

pub use data::{Data, Reference, ReferenceKind};
pub use entity::{Adjustment, Entity, Thunk};
pub use machine::{Home, Lane, Scalar};
pub use mangle::{mangle, mangle_type};
