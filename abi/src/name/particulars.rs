//! The parts that few names have.

use crate::{ClassId, Dialect, ExpressionId, Name, TypeId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Particulars {
    head_constraint: Option<ExpressionId>,
    constraint: Option<ExpressionId>,
    befriended_by: Option<ClassId>,
    ordinal: Option<u32>,
    private_number: Option<u32>,
    number_in_class: Option<u32>,
    unsubstituted_type: Option<TypeId>,
    dialect: Option<Dialect>,
    has_tags_on_declaration_only: bool,
    has_guard_before_deduction: bool,
    conditions: Box<[ExpressionId]>,
    object_sizes: Box<[ObjectSize]>,
}

/// Clang's `pass_object_size` on a parameter, which takes part in overloading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectSize {
    /// The parameter does not have it.
    None,
    /// `pass_object_size`, with its argument.
    Static(u8),
    /// `pass_dynamic_object_size`, with its argument.
    Dynamic(u8),
}

/// A getter and a `with_` setter for each optional field.
macro_rules! optional {
    ($($(#[$doc:meta])* $field:ident, $setter:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub fn $field(&self) -> Option<$ty> {
            self.particulars.as_ref()?.$field
        }

        #[doc = concat!("Sets [`Self::", stringify!($field), "`].")]
        #[must_use]
        pub fn $setter(self, value: impl Into<Option<$ty>>) -> Self {
            self.with_particulars(|particulars| particulars.$field = value.into())
        }
    )*};
}

impl Name {
    optional! {
        /// The `requires` clause after the parameters of a function template or a lambda's template.
        head_constraint, with_head_constraint: ExpressionId;
        /// The `requires` clause after a function's parameters.
        constraint, with_constraint: ExpressionId;
        /// The class that defines a friend which is its own alone: one that is constrained and no
        /// template, or whose constraints mention the parameters of the class.
        befriended_by, with_befriended_by: ClassId;
        /// For a closure, how many closures of any signature come before it in its scope. Older
        /// versions of g++ number them so. For anything else, g++'s count where it is not Clang's.
        /// The default is [`Self::occurrence`].
        ordinal, with_ordinal: u32;
        /// For a closure or an unnamed type that no other unit can name, the number that Clang
        /// calls it by, as in `$_0`.
        private_number, with_private_number: u32;
        /// For a closure in the initialiser of a member of a class template's specialisation, its
        /// occurrence in the class, where Clang puts it.
        number_in_class, with_number_in_class: u32;
        /// For a member template whose [written type](Self::written_type) has a
        /// [pack of its class](crate::Dependent::ClassPack), that type before the class was
        /// instantiated.
        unsubstituted_type, with_unsubstituted_type: TypeId;
        /// The dialect of a function's name, if it is not the target's. That reaches a function
        /// which the other compiler built, and tells apart overloads that g++ would name alike.
        dialect, with_dialect: Dialect;
    }

    /// Whether it is a member function of a class template whose [tags](Self::tags) are not repeated
    /// on its definition outside the class. Clang then loses them.
    pub fn has_tags_on_declaration_only(&self) -> bool {
        (self.particulars.as_ref()).is_some_and(|it| it.has_tags_on_declaration_only)
    }

    /// Sets [`Self::has_tags_on_declaration_only`].
    #[must_use]
    pub fn with_tags_on_declaration_only(self, value: bool) -> Self {
        self.with_particulars(|it| it.has_tags_on_declaration_only = value)
    }

    /// Whether it is a function whose result is deduced, after a local static that needs a guard.
    /// g++ then names the function before it knows what tags the result has.
    pub fn has_guard_before_deduction(&self) -> bool {
        (self.particulars.as_ref()).is_some_and(|it| it.has_guard_before_deduction)
    }

    /// Sets [`Self::has_guard_before_deduction`].
    #[must_use]
    pub fn with_guard_before_deduction(self, value: bool) -> Self {
        self.with_particulars(|it| it.has_guard_before_deduction = value)
    }

    /// The conditions of a function's `enable_if` attributes.
    pub fn conditions(&self) -> &[ExpressionId] {
        self.particulars.as_ref().map_or(&[], |it| &it.conditions)
    }

    /// Sets [`Self::conditions`].
    #[must_use]
    pub fn with_conditions(self, conditions: impl IntoIterator<Item = ExpressionId>) -> Self {
        self.with_particulars(|it| it.conditions = conditions.into_iter().collect())
    }

    /// The attribute of each parameter of a function, or nothing if none has one.
    pub fn object_sizes(&self) -> &[ObjectSize] {
        self.particulars.as_ref().map_or(&[], |it| &it.object_sizes)
    }

    /// Sets [`Self::object_sizes`].
    #[must_use]
    pub fn with_object_sizes(self, sizes: impl IntoIterator<Item = ObjectSize>) -> Self {
        self.with_particulars(|it| it.object_sizes = sizes.into_iter().collect())
    }

    fn with_particulars(mut self, change: impl FnOnce(&mut Particulars)) -> Self {
        let mut particulars = self.particulars.take().map(|it| *it).unwrap_or_default();
        change(&mut particulars);
        self.particulars = (particulars != Particulars::default()).then(|| Box::new(particulars));
        self
    }
}
