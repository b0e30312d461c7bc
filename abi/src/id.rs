//! Handles on what a [`Model`](crate::Model) holds.
//!
//! Each handle remembers its model, so that one from another model is an error and not a wrong
//! answer.

use std::fmt;
use std::hash::{Hash, Hasher};

/// Marks the ids that mean the same in every model.
pub(crate) const ANY_MODEL: u32 = 0;

/// What every handle can do.
pub trait Id: Copy + fmt::Debug + sealed::Owned {
    /// The handle's position among those of its kind. Positions count up from zero without gaps,
    /// so they can index a side table.
    fn index(self) -> usize;
}

pub(crate) mod sealed {
    pub trait Owned {
        fn owner(self) -> u32;
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $(with $ty:ident)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name {
            index: u32,
            owner: u32,
            $($ty: u32,)?
        }

        impl $name {
            pub(crate) const fn new(index: usize, owner: u32 $(, $ty: TypeId)?) -> Self {
                Self { index: index as u32, owner $(, $ty: $ty.index)? }
            }

            $(
                /// The type that it declares.
                pub fn $ty(self) -> TypeId {
                    TypeId { index: self.$ty, owner: self.owner }
                }
            )?
        }

        impl Id for $name {
            fn index(self) -> usize {
                self.index as usize
            }
        }

        impl sealed::Owned for $name {
            fn owner(self) -> u32 {
                self.owner
            }
        }

        // The owner differs from run to run, and must not reach the order of a hash table.
        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                state.write_u32(self.index);
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}({})", stringify!($name), self.index)
            }
        }
    )*};
}

ids! {
    /// A type. Equal types have equal ids. The fundamental ones are constants, such as
    /// [`TypeId::INT`].
    TypeId;
    /// A class, struct or union.
    ClassId with ty;
    /// An enumeration.
    EnumId with ty;
    /// A function.
    FunctionId;
    /// A variable with static or thread storage duration.
    VariableId;
    /// A namespace.
    NamespaceId;
    /// An expression in a name. Equal expressions have equal ids.
    ExpressionId;
    /// A source file.
    FileId;
    /// A type as the source writes it.
    SpellingId;
}

/// A non-static data member of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldId {
    class: ClassId,
    index: u32,
}

impl FieldId {
    /// The class that declares the member.
    pub fn class(self) -> ClassId {
        self.class
    }

    /// The member's position among the fields of its class.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

impl ClassId {
    /// The field at `index`, in declaration order. Unnamed bit-fields count.
    pub fn field(self, index: u32) -> FieldId {
        FieldId { class: self, index }
    }
}
