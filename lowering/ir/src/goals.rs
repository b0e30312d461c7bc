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
    /// Everything is optimised, in ways that make little more code.
    O1,
    /// Loops and calls get the passes that trade size for speed too.
    O2,
    /// As `O1`, but size counts for more than speed.
    Os,
}

impl Level {
    /// Whether every function is optimised, as from `O1` on.
    pub fn is_full(self) -> bool {
        !matches!(self, Self::O0 | Self::Og)
    }
}

/// What the optimiser may assume that a program never does. By default that is nothing, at any
/// [`Level`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assumptions {
    no_overflow: bool,
    any_float_order: bool,
    type_rules: bool,
    distinct_objects: bool,
    valid_references: bool,
}

impl Assumptions {
    /// Nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What g++ and Clang assume at `-O2`.
    pub fn of_cxx() -> Self {
        Self::new()
            .with_no_overflow(true)
            .with_type_rules(true)
            .with_distinct_objects(true)
            .with_valid_references(true)
    }

    /// Whether the signed arithmetic of `Builder::exact_binary` never overflows, and the pointers of
    /// `Builder::pointer_difference` are a whole number of elements apart.
    #[must_use]
    pub fn with_no_overflow(mut self, holds: bool) -> Self {
        self.no_overflow = holds;
        self
    }

    /// Whether floating-point sums and products may be taken in any order, as with `-ffast-math`.
    #[must_use]
    pub fn with_any_float_order(mut self, holds: bool) -> Self {
        self.any_float_order = holds;
        self
    }

    /// Whether an object from `Place::with_type_rules` is read only as the type that it was written as,
    /// or as one that C++ lets alias it. This is `-fstrict-aliasing`.
    #[must_use]
    pub fn with_type_rules(mut self, holds: bool) -> Self {
        self.type_rules = holds;
        self
    }

    /// Whether arithmetic on a pointer never leaves its object, and what is declared of memory is true:
    /// `restrict`, a function's `Effects`, and that an allocation or a result is a new object.
    #[must_use]
    pub fn with_distinct_objects(mut self, holds: bool) -> Self {
        self.distinct_objects = holds;
        self
    }

    /// Whether `this` and reference parameters always refer to objects, so that those can be read early.
    #[must_use]
    pub fn with_valid_references(mut self, holds: bool) -> Self {
        self.valid_references = holds;
        self
    }

    /// See [`Self::with_type_rules`].
    pub fn type_rules(self) -> bool {
        self.type_rules
    }

    /// See [`Self::with_distinct_objects`].
    pub fn distinct_objects(self) -> bool {
        self.distinct_objects
    }

    /// See [`Self::with_valid_references`].
    pub fn valid_references(self) -> bool {
        self.valid_references
    }

    /// See [`Self::with_no_overflow`].
    pub fn no_overflow(self) -> bool {
        self.no_overflow
    }

    /// See [`Self::with_any_float_order`].
    pub fn any_float_order(self) -> bool {
        self.any_float_order
    }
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
