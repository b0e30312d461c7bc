//! Accessors for the model's records, whose fields are private so that records can grow.

/// A getter and a `with_` setter for each `Copy` field. An optional one is set with or without `Some`.
macro_rules! properties {
    ($($(#[$doc:meta])* $field:ident, $setter:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub fn $field(&self) -> $ty {
            self.$field
        }

        #[doc = concat!("Sets [`Self::", stringify!($field), "`].")]
        #[must_use]
        pub fn $setter(mut self, value: impl Into<$ty>) -> Self {
            self.$field = value.into();
            self
        }
    )*};
}

/// The same for the linkage of a function or variable, which remembers whether it was stated.
macro_rules! linkage_property {
    () => {
        /// Who defines it. See [`Linkage`] for the default.
        pub fn linkage(&self) -> Linkage {
            self.linkage.effective
        }

        /// Sets [`Self::linkage`].
        #[must_use]
        pub fn with_linkage(mut self, linkage: impl Into<Linkage>) -> Self {
            self.linkage = Chosen::stated(linkage.into());
            self
        }
    };
}
