//! Declarations of functions. Their bodies belong to `cxxlift-lowering`.

use crate::linkage::Chosen;
use crate::redeclaration::either;
use crate::{
    Align, Checks, ClassId, FunctionId, InstructionSet, Linkage, Location, Name, Scope, Symbol,
    TypeId, Unqualified, Visibility,
};

/// Whether a function has a `this`, and what it does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionKind {
    /// No `this`: a free function, a static member, or one with an explicit object parameter.
    Free,
    /// A non-static member function.
    Method(ClassId),
    /// A constructor.
    Constructor(ClassId),
    /// A destructor.
    Destructor(ClassId),
}

impl FunctionKind {
    /// The class that `this` points to.
    pub fn class(self) -> Option<ClassId> {
        match self {
            Self::Free => None,
            Self::Method(class) | Self::Constructor(class) | Self::Destructor(class) => Some(class),
        }
    }

    /// Whether the function has more than one [`Variant`], as constructors and destructors do.
    pub fn has_variants(self) -> bool {
        matches!(self, Self::Constructor(_) | Self::Destructor(_))
    }
}

/// One of the entry points of a constructor or destructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Variant {
    /// For a complete object, with its virtual bases. Other functions have only this variant.
    Complete,
    /// For a base subobject, without its virtual bases.
    Base,
    /// For a complete object, whose storage it then frees. Only virtual destructors have it.
    Deleting,
}

/// What the source says about inlining a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inlining {
    /// Nothing.
    #[default]
    Default,
    /// It is declared `inline`, or defined in its class.
    Hint,
    /// `always_inline`, which holds at every level of optimisation.
    Always,
    /// `noinline`.
    Never,
}

/// What the source says about giving a function a stack canary, where stack protection is on at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Canary {
    /// Nothing, so its variables decide.
    #[default]
    Default,
    /// `stack_protect`.
    Always,
    /// `no_stack_protector`.
    Never,
}

/// What a function is declared to do to memory. The optimiser may merge, move and drop calls of one that
/// changes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effects {
    /// Anything.
    #[default]
    Any,
    /// `pure`: it reads memory, and returns.
    Reads,
    /// `const`: its result depends on the values of its arguments alone.
    None,
}

/// What is reported for each call of a function that is still there after optimisation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Complaint {
    /// An error with this message. There is no object.
    Error(String),
    /// A warning with this message.
    Warning(String),
}

/// Who gives a function its meaning, as its first declaration says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Implementation {
    /// The program does.
    #[default]
    UserProvided,
    /// `= default`, or implicitly declared. A module defines such a constructor, assignment or
    /// destructor when it is needed, unless the front end does. The front end defines a comparison
    /// or an inheriting constructor.
    Defaulted,
    /// `= delete`. Nothing may define it or refer to it.
    Deleted,
}

/// The declaration of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    name: Name,
    pub(crate) ty: TypeId,
    /// Whether it is a destructor whose exception specification is left to the model.
    pub(crate) has_implicit_noexcept: bool,
    kind: FunctionKind,
    implementation: Implementation,
    symbol: Symbol,
    section: Option<String>,
    pub(crate) linkage: Chosen,
    visibility: Visibility,
    inlining: Inlining,
    never_throws: bool,
    never_returns: bool,
    returns_twice: bool,
    is_explicit: bool,
    is_implicit: bool,
    is_cold: bool,
    is_used: bool,
    is_retained: bool,
    is_unoptimised: bool,
    realigns_stack: bool,
    keeps_frame: bool,
    keeps_callers_frame: bool,
    canary: Canary,
    effects: Effects,
    allocates: bool,
    is_untracked: bool,
    size_parameters: Option<(u8, Option<u8>)>,
    may_differ_elsewhere: bool,
    complaint: Option<Complaint>,
    is_from_system_header: bool,
    inherited_constructor: Option<FunctionId>,
    instruction_set: Option<InstructionSet>,
    unchecked: Checks,
    align: Option<Align>,
    location: Option<Location>,
}

impl Function {
    /// A function of any kind. `ty` is a function type.
    pub fn new(kind: FunctionKind, name: impl Into<Name>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            has_implicit_noexcept: false,
            kind,
            implementation: Implementation::UserProvided,
            symbol: Symbol::Mangled,
            section: None,
            linkage: Chosen::default(),
            visibility: Visibility::Default,
            inlining: Inlining::Default,
            never_throws: false,
            never_returns: false,
            returns_twice: false,
            is_explicit: false,
            is_implicit: false,
            is_cold: false,
            is_used: false,
            is_retained: false,
            is_unoptimised: false,
            realigns_stack: false,
            keeps_frame: false,
            keeps_callers_frame: false,
            canary: Canary::Default,
            effects: Effects::Any,
            allocates: false,
            is_untracked: false,
            size_parameters: None,
            may_differ_elsewhere: false,
            complaint: None,
            is_from_system_header: false,
            inherited_constructor: None,
            instruction_set: None,
            unchecked: Checks::NONE,
            align: None,
            location: None,
        }
    }

    /// A function without `this`.
    pub fn free(name: impl Into<Name>, ty: TypeId) -> Self {
        Self::new(FunctionKind::Free, name, ty)
    }

    /// An `extern "C"` function, or `main`.
    pub fn extern_c(name: &str, ty: TypeId) -> Self {
        Self::free(name, ty).with_symbol(Symbol::Plain(name.to_owned()))
    }

    /// A non-static member function.
    pub fn method(class: ClassId, name: impl Into<Unqualified>, ty: TypeId) -> Self {
        let name = Name::new(Scope::Class(class), name);
        Self::new(FunctionKind::Method(class), name, ty)
    }

    /// A constructor. Its type returns `void`.
    pub fn constructor(class: ClassId, ty: TypeId) -> Self {
        let name = Name::new(Scope::Class(class), Unqualified::Constructor);
        Self::new(FunctionKind::Constructor(class), name, ty)
    }

    /// A destructor. With `None` for its type it has no exception specification, so it is `noexcept`
    /// unless the destructor of a base or a member is not. The type `void()` means `noexcept(false)`,
    /// but a destructor that overrides a `noexcept` one is always `noexcept` itself.
    pub fn destructor(class: ClassId, ty: impl Into<Option<TypeId>>) -> Self {
        let (name, ty) = (
            Name::new(Scope::Class(class), Unqualified::Destructor),
            ty.into(),
        );
        Self {
            has_implicit_noexcept: ty.is_none(),
            ..Self::new(
                FunctionKind::Destructor(class),
                name,
                ty.unwrap_or(TypeId::VOID),
            )
        }
    }

    /// The function's name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The function's type.
    pub fn ty(&self) -> TypeId {
        self.ty
    }

    /// Whether it has a `this`.
    pub fn kind(&self) -> FunctionKind {
        self.kind
    }

    /// Where its symbol's name comes from.
    pub fn symbol(&self) -> &Symbol {
        &self.symbol
    }

    /// Sets [`Self::name`].
    #[must_use]
    pub fn with_name(mut self, name: impl Into<Name>) -> Self {
        self.name = name.into();
        self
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

    /// What a call of it draws: the attributes `error` and `warning`.
    pub fn complaint(&self) -> Option<&Complaint> {
        self.complaint.as_ref()
    }

    /// Sets [`Self::complaint`].
    #[must_use]
    pub fn with_complaint(mut self, complaint: impl Into<Option<Complaint>>) -> Self {
        self.complaint = complaint.into();
        self
    }

    linkage_property!();

    properties! {
        /// Whether it is defaulted or deleted.
        implementation, with_implementation: Implementation;
        /// Whether other shared objects see it.
        visibility, with_visibility: Visibility;
        /// What the source says about inlining it.
        inlining, with_inlining: Inlining;
        /// Whether callers may assume that it throws nothing, although its type does not say so.
        never_throws, with_never_throws: bool;
        /// `[[noreturn]]`.
        never_returns, with_never_returns: bool;
        /// Whether it can return more than once, as `setjmp` does.
        returns_twice, with_returns_twice: bool;
        /// Whether it is seldom called.
        is_cold, with_cold: bool;
        /// `explicit`. On a defaulted or deleted constructor it bears on the layout of the class.
        is_explicit, with_explicit: bool;
        /// Whether C++ declares it, and not the source. From C++20 on, g++ lays a class out
        /// differently if a defaulted or deleted constructor is not implicit.
        is_implicit, with_implicit: bool;
        /// Whether it is kept even when nothing refers to it.
        is_used, with_used: bool;
        /// Whether the linker keeps it too, even under `--gc-sections`.
        is_retained, with_retained: bool;
        /// Whether it is compiled without optimisation at every level.
        is_unoptimised, with_unoptimised: bool;
        /// Whether it aligns the stack itself, for callers that do not keep the psABI's alignment.
        realigns_stack, with_realigns_stack: bool;
        /// Whether its frame stays even during a call that is the last thing it does:
        /// `disable_tail_calls`.
        keeps_frame, with_keeps_frame: bool;
        /// Whether the frame of whatever calls it by name stays likewise: `not_tail_called`.
        keeps_callers_frame, with_keeps_callers_frame: bool;
        /// What the source says about its stack canary.
        canary, with_canary: Canary;
        /// What it is declared to do to memory.
        effects, with_effects: Effects;
        /// Whether the pointer that it returns is null or the only one to a new object: `malloc`.
        allocates, with_allocates: bool;
        /// Whether it is no valid target of a tracked indirect branch: `nocf_check`.
        is_untracked, with_untracked: bool;
        /// `alloc_size`: the parameter, or the two whose product, is the size of the object that it
        /// returns a pointer to. They count from 0, without `this`.
        size_parameters, with_size_parameters: Option<(u8, Option<u8>)>;
        /// Whether the definition that another object has may behave unlike the one given here, as
        /// with `gnu_inline`. A call that is not inlined then assumes nothing from this one.
        may_differ_elsewhere, with_may_differ_elsewhere: bool;
        /// Whether it is library code, which a user does not expect to step through.
        is_from_system_header, with_from_system_header: bool;
        /// For an inheriting constructor, the constructor that it inherits, as first declared.
        inherited_constructor, with_inherited_constructor: Option<FunctionId>;
        /// The extensions that its code may use, in the place of the target's: the attribute `target`.
        /// It is inlined only into a function that has them all.
        instruction_set, with_instruction_set: Option<InstructionSet>;
        /// The least alignment of its code.
        align, with_align: Option<Align>;
        /// The checks that it does without, whatever the options ask, as by `no_sanitize`.
        unchecked, with_unchecked: Checks;
        /// Where it is defined.
        location, with_location: Option<Location>;
    }
}

impl Function {
    /// The function as both of its declarations describe it, or the property in which they differ.
    pub(crate) fn redeclared(self, later: Self) -> Result<Self, &'static str> {
        if ![self.implementation, Implementation::UserProvided].contains(&later.implementation) {
            return Err("`= default` or `= delete`");
        }
        Ok(Self {
            section: either(self.section, later.section).ok_or("section")?,
            linkage: self.linkage.redeclared(later.linkage).ok_or("linkage")?,
            visibility: either(self.visibility, later.visibility).ok_or("visibility")?,
            inlining: match (self.inlining, later.inlining) {
                (Inlining::Hint, stronger @ (Inlining::Always | Inlining::Never))
                | (stronger @ (Inlining::Always | Inlining::Never), Inlining::Hint) => stronger,
                (earlier, later) => either(earlier, later).ok_or("inlining")?,
            },
            never_throws: self.never_throws || later.never_throws,
            never_returns: self.never_returns || later.never_returns,
            returns_twice: self.returns_twice || later.returns_twice,
            is_explicit: self.is_explicit || later.is_explicit,
            is_cold: self.is_cold || later.is_cold,
            is_used: self.is_used || later.is_used,
            is_from_system_header: self.is_from_system_header || later.is_from_system_header,
            is_retained: self.is_retained || later.is_retained,
            is_unoptimised: self.is_unoptimised || later.is_unoptimised,
            realigns_stack: self.realigns_stack || later.realigns_stack,
            keeps_frame: self.keeps_frame || later.keeps_frame,
            keeps_callers_frame: self.keeps_callers_frame || later.keeps_callers_frame,
            canary: either(self.canary, later.canary).ok_or("stack canary")?,
            effects: self.effects.max(later.effects),
            allocates: self.allocates || later.allocates,
            is_untracked: self.is_untracked || later.is_untracked,
            size_parameters: either(self.size_parameters, later.size_parameters)
                .ok_or("size parameters")?,
            may_differ_elsewhere: self.may_differ_elsewhere || later.may_differ_elsewhere,
            complaint: later.complaint.or(self.complaint),
            instruction_set: either(self.instruction_set, later.instruction_set)
                .ok_or("instruction set")?,
            unchecked: self.unchecked | later.unchecked,
            align: self.align.max(later.align),
            location: later.location.or(self.location),
            ..self
        })
    }
}

/// An `operator delete` or `operator delete[]`, and what it takes after the pointer. A type-aware
/// one takes a `std::type_identity` before the pointer, which its signature shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deallocator {
    function: FunctionId,
    is_destroying: bool,
    takes_size: bool,
    takes_alignment: bool,
    storage_align: Option<Align>,
}

impl Deallocator {
    /// A function that takes only the pointer.
    pub fn new(function: FunctionId) -> Self {
        Self {
            function,
            is_destroying: false,
            takes_size: false,
            takes_alignment: false,
            storage_align: None,
        }
    }

    /// The function.
    pub fn function(&self) -> FunctionId {
        self.function
    }

    properties! {
        /// Whether it takes `std::destroying_delete_t`, and runs the destructor itself.
        is_destroying, with_destroying: bool;
        /// Whether it takes the size.
        takes_size, with_size: bool;
        /// Whether it takes a `std::align_val_t`.
        takes_alignment, with_alignment: bool;
        /// The alignment of the storage that it frees, if that is stricter than the type's.
        storage_align, with_storage_align: Option<Align>;
    }
}
