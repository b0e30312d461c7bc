//! The constructors and assignments that the library defines.

mod classes;
mod random;
