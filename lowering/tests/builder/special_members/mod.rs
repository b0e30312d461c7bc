//! The constructors and assignments that the library defines.

mod classes;
mod constructors;
mod defaulted;
mod random;
mod stated;
