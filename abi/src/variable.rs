//! Declarations of variables with static or thread storage duration.

use crate::linkage::Chosen;
use crate::redeclaration::either;
use crate::{Align, Checks, Linkage, Location, Name, Symbol, TypeId, VariableId, Visibility};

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

/// How code finds its thread's instance of a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThreadModel {
    /// In a way that works in any library: `global-dynamic` and `local-dynamic`.
    #[default]
    Dynamic,
    /// At a fixed distance from the thread pointer, with no call: `initial-exec` and `local-exec`.
    /// `dlopen` has only a little room for such variables.
    Static,
}

/// What a variable's initial value asks of its section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DataKind {
    /// It is writable and starts as zero, as in `.bss`.
    Zeros,
    /// It is writable, as in `.data`.
    Writable,
    /// It is constant, as in `.rodata`.
    ReadOnly,
    /// It is constant once the loader has filled in addresses, as in `.data.rel.ro`.
    Relocated,
}

/// The declaration of a global, a static data member or a local static.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    name: Name,
    pub(crate) ty: TypeId,
    symbol: Symbol,
    section: Option<String>,
    sections_by_kind: Vec<(DataKind, String)>,
    pub(crate) linkage: Chosen,
    visibility: Visibility,
    storage: Storage,
    is_read_only: bool,
    is_used: bool,
    is_retained: bool,
    is_common: bool,
    thread_model: Option<ThreadModel>,
    extended_by: Option<(VariableId, u32)>,
    unchecked: Checks,
    align: Option<Align>,
    location: Option<Location>,
}

impl Variable {
    /// A writable variable. In a namespace it is as if declared `extern`, even if it is `const`.
    pub fn new(name: impl Into<Name>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            symbol: Symbol::Mangled,
            section: None,
            sections_by_kind: Vec::new(),
            linkage: Chosen::default(),
            visibility: Visibility::Default,
            storage: Storage::Static,
            is_read_only: false,
            is_used: false,
            is_retained: false,
            is_common: false,
            thread_model: None,
            extended_by: None,
            unchecked: Checks::NONE,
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

    /// Where it goes if it has no [`Self::section`], by the kind of its initial value.
    pub fn sections_by_kind(&self) -> &[(DataKind, String)] {
        &self.sections_by_kind
    }

    /// Adds to [`Self::sections_by_kind`].
    #[must_use]
    pub fn with_section_for(mut self, kind: DataKind, section: impl Into<String>) -> Self {
        self.sections_by_kind.push((kind, section.into()));
        self
    }

    linkage_property!();

    properties! {
        /// Whether other shared objects see it.
        visibility, with_visibility: Visibility;
        /// How many instances it has.
        storage, with_storage: Storage;
        /// Whether nothing writes to it: not a constructor, a destructor or a `mutable` member.
        is_read_only, with_read_only: bool;
        /// Whether it is kept even when nothing refers to it.
        is_used, with_used: bool;
        /// Whether the linker keeps it too, even under `--gc-sections`.
        is_retained, with_retained: bool;
        /// Whether the linker merges it with the other variables of its name, as under C's `-fcommon`.
        /// That holds only if it is external, writable, in no named section, and starts as zero.
        is_common, with_common: bool;
        /// How a thread finds its instance, if not as the module's options say.
        thread_model, with_thread_model: Option<ThreadModel>;
        /// For a temporary whose lifetime a variable extends: that variable, and the temporary's
        /// position among those it extends, from 0. They stand in for its name.
        extended_by, with_extended_by: Option<(VariableId, u32)>;
        /// Its alignment, if not that of its type.
        align, with_align: Option<Align>;
        /// The checks that it does without, whatever the options ask, as by `no_sanitize`.
        unchecked, with_unchecked: Checks;
        /// Where it is defined.
        location, with_location: Option<Location>;
    }
}

impl Variable {
    /// The variable as both of its declarations describe it, or the property in which they differ.
    pub(crate) fn redeclared(self, later: Self) -> Result<Self, &'static str> {
        if self.storage != later.storage {
            return Err("storage duration");
        }
        Ok(Self {
            section: either(self.section, later.section).ok_or("section")?,
            linkage: self.linkage.redeclared(later.linkage).ok_or("linkage")?,
            visibility: either(self.visibility, later.visibility).ok_or("visibility")?,
            sections_by_kind: either(self.sections_by_kind, later.sections_by_kind)
                .ok_or("section")?,
            thread_model: either(self.thread_model, later.thread_model).ok_or("thread model")?,
            is_read_only: self.is_read_only || later.is_read_only,
            is_used: self.is_used || later.is_used,
            is_retained: self.is_retained || later.is_retained,
            is_common: self.is_common || later.is_common,
            unchecked: self.unchecked | later.unchecked,
            align: self.align.max(later.align),
            location: later.location.or(self.location),
            ..self
        })
    }
}
