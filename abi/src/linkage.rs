//! How a function or variable appears to the linker.

use crate::Variant;
use crate::redeclaration::either;

/// Who defines an entity, and what happens when several objects do.
///
/// A function or variable whose linkage is not stated gets the first of these that applies.
///
/// | It is | Linkage |
/// |---|---|
/// | `static`, in an unnamed namespace, or named after anything internal | `Internal` |
/// | Local to a function that several objects may define | `Vague` |
/// | Local to any other function | `Internal` |
/// | [Defaulted](crate::Implementation::Defaulted) | `Vague` |
/// | Declared [`inline`](crate::Inlining::Hint) | `Instantiated` |
/// | Anything else | `External` |
///
/// The first three hold for classes and enumerations too. What no other object can name is
/// `Internal` even if it is stated to be `Vague` or `Instantiated`.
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

/// The linkage of a function or variable, and what the front end has said of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Chosen {
    pub stated: Option<Linkage>,
    pub effective: Linkage,
}

impl Chosen {
    pub fn stated(linkage: Linkage) -> Self {
        Self {
            stated: Some(linkage),
            effective: linkage,
        }
    }

    /// What two declarations state together, unless they disagree.
    pub fn redeclared(self, later: Self) -> Option<Self> {
        let stated = match (self.stated, later.stated) {
            (Some(earlier), Some(later)) => Some(either(earlier, later)?),
            (earlier, later) => earlier.or(later),
        };
        Some(Self { stated, ..self })
    }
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// The entity's name, mangled.
    #[default]
    Mangled,
    /// This text as it stands: `extern "C"`, or an assembler label. Entities with the same text are
    /// the same symbol.
    Plain(String),
    /// A mangled name from the front end, for a name that is not C++'s.
    Supplied(String),
    /// The same for a constructor or destructor: one name for each variant.
    SuppliedVariants(Vec<(Variant, String)>),
    /// No name that matters: a string literal, or something else that only this object uses.
    Anonymous,
}
