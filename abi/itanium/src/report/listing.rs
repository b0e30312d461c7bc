//! What a report is to show.

use cxxlift_abi::{Access, ClassId, FunctionId, Implementation, Linkage, Location};

/// The classes and functions of a report, for [`Abi::report_on`](crate::Abi::report_on).
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Each class, with its member functions unless they are the model's.
    pub(super) classes: Vec<(ClassId, Option<Vec<ListedFunction>>)>,
    pub(super) functions: Vec<ListedFunction>,
}

impl Listing {
    /// A listing of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a complete class, with all the member functions that the model has for it.
    #[must_use]
    pub fn with_class(mut self, class: ClassId) -> Self {
        self.classes.push((class, None));
        self
    }

    /// Adds a complete class, with just these member functions.
    #[must_use]
    pub fn with_members(mut self, class: ClassId, members: Vec<ListedFunction>) -> Self {
        self.classes.push((class, Some(members)));
        self
    }

    /// Adds a function that is shown apart from any class.
    #[must_use]
    pub fn with_function(mut self, function: impl Into<ListedFunction>) -> Self {
        self.functions.push(function.into());
        self
    }
}

/// A function in a report. It is made from a [`FunctionId`], and can be given what the model does not
/// know. What it is given wins over what the model says.
#[derive(Clone, Debug)]
pub struct ListedFunction {
    pub(super) subject: Subject,
    pub(super) parameter_names: Vec<String>,
    pub(super) location: Option<Location>,
    pub(super) access: Option<Access>,
    pub(super) linkage: Option<Linkage>,
    pub(super) implementation: Option<Implementation>,
    pub(super) is_inline: Option<bool>,
    pub(super) is_static: Option<bool>,
    pub(super) is_noexcept: Option<bool>,
    pub(super) is_implicit: Option<bool>,
    pub(super) is_trivial: Option<bool>,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Declared(FunctionId),
    Undescribed { signature: String, reason: String },
}

impl From<FunctionId> for ListedFunction {
    fn from(function: FunctionId) -> Self {
        Self::of(Subject::Declared(function))
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $setter:ident sets $field:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $setter(mut self, value: impl Into<Option<$ty>>) -> Self {
            self.$field = value.into();
            self
        }
    )*};
}

impl ListedFunction {
    fn of(subject: Subject) -> Self {
        Self {
            subject,
            parameter_names: Vec::new(),
            location: None,
            access: None,
            linkage: None,
            implementation: None,
            is_inline: None,
            is_static: None,
            is_noexcept: None,
            is_implicit: None,
            is_trivial: None,
        }
    }

    /// A function that is not in the model, such as a template. The report gives only its signature,
    /// its location and the reason.
    pub fn undescribed(signature: impl Into<String>, reason: impl Into<String>) -> Self {
        let (signature, reason) = (signature.into(), reason.into());
        Self::of(Subject::Undescribed { signature, reason })
    }

    /// Names its parameters, in order. An empty name is none.
    #[must_use]
    pub fn with_parameter_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.parameter_names = names.into_iter().map(Into::into).collect();
        self
    }

    setters! {
        /// Says where it is declared.
        with_location sets location: Location;
        /// Says who may call a member.
        with_access sets access: Access;
        /// Says who defines it.
        with_linkage sets linkage: Linkage;
        /// Says whether it is defaulted or deleted.
        with_implementation sets implementation: Implementation;
        /// Says whether each user defines it, so that no library need export it.
        with_inline sets is_inline: bool;
        /// Says whether it is a static member, which one with an explicit object parameter is not.
        with_static sets is_static: bool;
        /// Says whether it is `noexcept`.
        with_noexcept sets is_noexcept: bool;
        /// Says whether C++ declares it, and not the source.
        with_implicit sets is_implicit: bool;
        /// Says whether it is a trivial special member, which has no code.
        with_trivial sets is_trivial: bool;
    }
}
