//! Declarations of variables with static or thread storage duration.

use crate::{Align, Linkage, Location, Name, Symbol, TypeId, VariableId, Visibility};

/// How many instances a variable has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// One.
    #[default]
    Static,
    /// One for each thread, ready without running any code: `__thread`, a local `thread_local`, or
    /// one known to have a constant initialiser and no destructor.
    Thread,
    /// One for each thread, which may have to be initialised on first use. Any other
    /// `thread_local` outside a function is of this kind, and is reached through its wrapper.
    DynamicThread,
}

/// The declaration of a global, a static data member or a local static.
#[derive(Clone, Debug)]
pub struct Variable {
    name: Name,
    ty: TypeId,
    symbol: Symbol,
    section: Option<String>,
    linkage: Linkage,
    visibility: Visibility,
    storage: Storage,
    is_read_only: bool,
    is_used: bool,
    extended_by: Option<(VariableId, u32)>,
    align: Option<Align>,
    location: Option<Location>,
}

impl Variable {
    /// A writable variable with external linkage.
    pub fn new(name: impl Into<Name>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            symbol: Symbol::Mangled,
            section: None,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            storage: Storage::Static,
            is_read_only: false,
            is_used: false,
            extended_by: None,
            align: None,
            location: None,
        }
    }

    /// A variable that only this object uses, and whose name does not matter.
    pub fn anonymous(ty: TypeId) -> Self {
        Self::new("", ty)
            .with_symbol(Symbol::Anonymous)
            .with_linkage(Linkage::Internal)
    }

    /// The variable's name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The variable's type.
    pub fn ty(&self) -> TypeId {
        self.ty
    }

    /// Where its symbol's name comes from.
    pub fn symbol(&self) -> &Symbol {
        &self.symbol
    }

    /// Sets [`Self::symbol`].
    #[must_use]
    pub fn with_symbol(mut self, symbol: Symbol) -> Self {
        self.symbol = symbol;
        self
    }

    /// The section that the source asks for.
    pub fn section(&self) -> Option<&str> {
        self.section.as_deref()
    }

    /// Sets [`Self::section`].
    #[must_use]
    pub fn with_section(mut self, section: impl Into<Option<String>>) -> Self {
        self.section = section.into();
        self
    }

    properties! {
        /// Who defines it.
        linkage, with_linkage: Linkage;
        /// Whether other shared objects see it.
        visibility, with_visibility: Visibility;
        /// How many instances it has.
        storage, with_storage: Storage;
        /// Whether nothing writes to it: not a constructor, a destructor or a `mutable` member.
        is_read_only, with_read_only: bool;
        /// Whether it is kept even when nothing refers to it.
        is_used, with_used: bool;
        /// For a temporary whose lifetime a variable extends: that variable, and the temporary's
        /// position among those it extends, from 0. They stand in for its name.
        extended_by, with_extended_by: Option<(VariableId, u32)>;
        /// Its alignment, if not that of its type.
        align, with_align: Option<Align>;
        /// Where it is defined.
        location, with_location: Option<Location>;
    }
}
