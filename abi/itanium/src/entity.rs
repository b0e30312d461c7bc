//! Everything that the ABI gives a symbol (section 5.1.4 and the sections it points to).

use cxxlift_abi::{Bytes, ClassId, FunctionId, Offset, TypeId, VariableId, Variant};

/// Something with a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Entity {
    /// A function. Only constructors and destructors have variants other than `Complete`.
    Function(FunctionId, Variant),
    /// An entry point of a virtual function for callers that know it through a base.
    Thunk(Box<Thunk>),
    /// A variable.
    Variable(VariableId),
    /// The guard of a variable's initialisation.
    Guard(VariableId),
    /// The function that initialises a `thread_local` and returns its address.
    ThreadWrapper(VariableId),
    /// The function that initialises a `thread_local`.
    ThreadInitialiser(VariableId),
    /// The virtual table group of a class.
    VTable(ClassId),
    /// The VTT of a class with virtual bases.
    Vtt(ClassId),
    /// The virtual table group used while a base is constructed: the complete class, the base,
    /// and the base's offset.
    ConstructionVTable(ClassId, ClassId, Bytes),
    /// The `std::type_info` of a type.
    TypeInfo(TypeId),
    /// The string that `std::type_info::name` returns.
    TypeName(TypeId),
    /// A function of the runtime, by its symbol.
    RuntimeFunction(&'static str),
    /// An object of the runtime, by its symbol.
    RuntimeObject(&'static str),
}

impl From<FunctionId> for Entity {
    fn from(function: FunctionId) -> Self {
        Self::Function(function, Variant::Complete)
    }
}

impl From<VariableId> for Entity {
    fn from(variable: VariableId) -> Self {
        Self::Variable(variable)
    }
}

/// A function that adjusts `this`, calls a virtual function and adjusts the pointer it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thunk {
    pub(crate) function: FunctionId,
    pub(crate) variant: Variant,
    pub(crate) this: Adjustment,
    pub(crate) result: Adjustment,
}

impl Thunk {
    /// The function that it calls.
    pub fn function(&self) -> FunctionId {
        self.function
    }

    /// The variant of that function.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// What it does to `this`: the fixed part first, then the vcall offset.
    pub fn this(&self) -> Adjustment {
        self.this
    }

    /// What it does to a result that is not null: the vbase offset first, then the fixed part.
    pub fn result(&self) -> Adjustment {
        self.result
    }
}

/// A change to a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Adjustment {
    pub(crate) fixed: Offset,
    pub(crate) from_vtable: Option<Offset>,
}

impl Adjustment {
    /// An adjustment with these two parts.
    pub fn new(fixed: Offset, from_vtable: Option<Offset>) -> Self {
        Self { fixed, from_vtable }
    }

    /// The part that is known statically.
    pub fn fixed(self) -> Offset {
        self.fixed
    }

    /// Where the rest is found, counted from the address point of the object's virtual table.
    pub fn from_vtable(self) -> Option<Offset> {
        self.from_vtable
    }

    /// Whether it changes nothing.
    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}
