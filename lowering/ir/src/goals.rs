//! What a program is compiled for, as far as both the optimiser and the back end must know.

/// How much a module is optimised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Variables stay in memory, and only `always_inline` functions are inlined.
    #[default]
    O0,
    /// The user's functions keep their frames and variables. Library code is optimised.
    Og,
    /// Everything is optimised.
    O1,
}

/// Whether a definition in this object can be replaced when the program is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// The object may go into a shared library.
    #[default]
    Anywhere,
    /// The object goes into an executable.
    Executable,
}
