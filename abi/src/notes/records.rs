//! The notes on each kind of entity.

use crate::{Access, FunctionId, Location, SpellingId, VariableId};

/// A getter and a `with_` setter for each list.
macro_rules! lists {
    ($($(#[$doc:meta])* $field:ident, $setter:ident: $item:ty;)*) => {$(
        $(#[$doc])*
        pub fn $field(&self) -> &[$item] {
            &self.$field
        }

        #[doc = concat!("Sets [`Self::", stringify!($field), "`].")]
        #[must_use]
        pub fn $setter(mut self, items: impl IntoIterator<Item = impl Into<$item>>) -> Self {
            self.$field = items.into_iter().map(Into::into).collect();
            self
        }
    )*};
}

/// Notes on a class.
#[derive(Clone, Debug, Default)]
pub struct ClassNotes {
    template_parameters: Vec<String>,
    fields: Vec<FieldNotes>,
    functions: Vec<FunctionId>,
    variables: Vec<VariableId>,
    types: Vec<SpellingId>,
}

impl ClassNotes {
    /// Notes that say nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    lists! {
        /// The names of the template's parameters, one for each argument of the class's name.
        template_parameters, with_template_parameters: String;
        /// Notes on all of the fields in order, or on none.
        fields, with_fields: FieldNotes;
        /// Member functions, static or not. Those that are virtual or that the object defines
        /// need not be listed.
        functions, with_functions: FunctionId;
        /// Static data members. Those that the object defines need not be listed.
        variables, with_variables: VariableId;
        /// Member types and aliases. Those that something else mentions need not be listed.
        types, with_types: SpellingId;
    }
}

/// Notes on a non-static data member.
#[derive(Clone, Debug)]
pub struct FieldNotes {
    ty: SpellingId,
    name: Option<String>,
    location: Option<Location>,
}

impl FieldNotes {
    /// Notes on a field whose type is written in this way.
    pub fn new(ty: SpellingId) -> Self {
        let (name, location) = (None, None);
        Self { ty, name, location }
    }

    /// How the field's type is written.
    pub fn ty(&self) -> SpellingId {
        self.ty
    }

    /// The name to show for a field that has none, such as a capture.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Sets [`Self::name`].
    #[must_use]
    pub fn with_name(mut self, name: impl Into<Option<String>>) -> Self {
        self.name = name.into();
        self
    }

    properties! {
        /// Where it is declared.
        location, with_location: Option<Location>;
    }
}

/// Notes on an enumeration.
#[derive(Clone, Debug, Default)]
pub struct EnumNotes {
    enumerators: Vec<(String, i128)>,
    is_scoped: bool,
    location: Option<Location>,
}

impl EnumNotes {
    /// Notes on an unscoped enumeration without enumerators.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an enumerator. Its value is truncated to the underlying type.
    #[must_use]
    pub fn with_enumerator(mut self, name: impl Into<String>, value: i128) -> Self {
        self.enumerators.push((name.into(), value));
        self
    }

    /// The enumerators and their values, in declaration order.
    pub fn enumerators(&self) -> &[(String, i128)] {
        &self.enumerators
    }

    properties! {
        /// Whether it is an `enum class`.
        is_scoped, with_scoped: bool;
        /// Where it is defined.
        location, with_location: Option<Location>;
    }
}

/// Notes on a function.
#[derive(Clone, Debug, Default)]
pub struct FunctionNotes {
    template_parameters: Vec<String>,
    parameters: Vec<SpellingId>,
    result: Option<SpellingId>,
    access: Access,
    is_implicit: bool,
}

impl FunctionNotes {
    /// Notes that say nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    lists! {
        /// The names of the template's parameters, one for each argument of the function's name.
        template_parameters, with_template_parameters: String;
        /// How the types of all parameters are written, or of none.
        parameters, with_parameters: SpellingId;
    }

    properties! {
        /// How the return type is written.
        result, with_result: Option<SpellingId>;
        /// Who may use it, if it is a member.
        access, with_access: Access;
        /// Whether the compiler declared it.
        is_implicit, with_implicit: bool;
    }
}

/// Notes on a variable with static or thread storage duration.
#[derive(Clone, Debug, Default)]
pub struct VariableNotes {
    ty: Option<SpellingId>,
    access: Access,
    value: Option<u128>,
}

impl VariableNotes {
    /// Notes that say nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    properties! {
        /// How its type is written.
        ty, with_ty: Option<SpellingId>;
        /// Who may use it, if it is a member.
        access, with_access: Access;
        /// The bits of a constant of arithmetic or enumeration type. A debugger then shows it even
        /// if the object has no storage for it.
        value, with_value: Option<u128>;
    }
}
