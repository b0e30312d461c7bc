//! How a function or variable appears to the linker.

use crate::Variant;

/// Who defines an entity, and what happens when several objects do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// One object of the program defines it.
    #[default]
    External,
    /// Only this object sees it. It is dropped when nothing refers to it.
    Internal,
    /// Every object that uses it defines it alike: inline entities and implicit instantiations.
    Vague,
    /// Like `Vague`, but kept even when unused: explicit instantiations.
    Instantiated,
    /// Another definition may replace it. Without any, its address is null.
    Weak,
    /// Another object defines it. A definition given here serves only the optimiser.
    AvailableExternally,
}

/// Whether other shared objects see a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// They see it, and may interpose their own.
    #[default]
    Default,
    /// They see it, but references from this one stay here.
    Protected,
    /// They do not see it.
    Hidden,
}

/// Where the name of an entity's symbol comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symbol {
    /// The entity's name, mangled.
    #[default]
    Mangled,
    /// This text as it stands: `extern "C"`, or an assembler label. Entities with the same text are
    /// the same symbol.
    Plain(String),
    /// A mangled name from the front end, for a name that holds a dependent expression.
    Supplied(String),
    /// The same for a constructor or destructor: one name for each variant.
    SuppliedVariants(Vec<(Variant, String)>),
    /// No name that matters: a string literal, or something else that only this object uses.
    Anonymous,
}
