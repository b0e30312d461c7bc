//! Classes and enumerations.
//!
//! A class is declared first and defined later, so that its members can mention it. Its bases and
//! the types of its fields must be defined before it is, which rules out cycles.

use crate::{
    Align, ClassId, Deallocator, Field, FunctionId, Linkage, Location, Name, PodObstacles, TypeId,
    Visibility,
};

/// The keyword that introduces a class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassKey {
    /// `struct`.
    #[default]
    Struct,
    /// `class`.
    Class,
    /// `union`.
    Union,
}

/// The declaration of a class, struct or union.
#[derive(Clone, Debug)]
pub struct Class {
    name: Name,
    key: ClassKey,
    linkage: Linkage,
    visibility: Visibility,
    location: Option<Location>,
}

impl Class {
    /// A struct that other objects can name.
    pub fn new(name: impl Into<Name>) -> Self {
        Self {
            name: name.into(),
            key: ClassKey::Struct,
            linkage: Linkage::Vague,
            visibility: Visibility::Default,
            location: None,
        }
    }

    /// The class's name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    properties! {
        /// Whether it is a struct, a class or a union.
        key, with_key: ClassKey;
        /// [`Linkage::Internal`] if no other translation unit can name the class.
        linkage, with_linkage: Linkage;
        /// The visibility of its virtual tables and type information.
        visibility, with_visibility: Visibility;
        /// Where it is defined.
        location, with_location: Option<Location>;
    }
}

impl From<&str> for Class {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl From<Name> for Class {
    fn from(name: Name) -> Self {
        Self::new(name)
    }
}

/// How a class is passed to functions and returned from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// As a C struct: it is trivial for the purposes of calls.
    Trivial,
    /// As a C struct, and the callee destroys the parameter: `[[clang::trivial_abi]]`. In g++'s
    /// dialect the model ignores this, as g++ does, and derives the answer.
    CalleeDestroys,
    /// By the address of a temporary, which the caller destroys.
    Indirect,
}

/// What a class's own declarations say of copying it.
///
/// g++ passes a class by address if this is [`Self::Deleted`], or if it is [`Self::NonTrivial`] for
/// the class or any part of it. That is nearly always what [`Passing`] says. Where it is not, the
/// object is copied as bytes on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeclaredCopying {
    /// Neither of the others.
    Trivial,
    /// It declares a copy constructor, a move constructor or a destructor that is neither trivial
    /// nor deleted. The model also says this of a class with such a part, or with a virtual table.
    NonTrivial,
    /// It declares a copy constructor or a move operation, and no copy or move constructor that is
    /// not deleted.
    Deleted,
}

/// Which object holds a dynamic class's virtual tables and type information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VTableHome {
    /// Each that needs them, and in any case the one that defines the key function: the class's
    /// first virtual function that is not pure, and is [`Linkage::External`] or [`Linkage::Weak`].
    #[default]
    WithKeyFunction,
    /// Each that needs them: the class has no key function.
    WhereNeeded,
    /// This one, needed or not: it defines the key function, or instantiates the class explicitly.
    Here,
    /// Another one.
    Elsewhere,
}

/// The bases and members of a class.
///
/// Its member functions are those that have been added to the model. Whatever is left unsaid here
/// is derived from them, and [`Model::definition`](crate::Model::definition) has it filled in.
#[derive(Clone, Debug, Default)]
pub struct ClassDefinition {
    bases: Vec<Base>,
    fields: Vec<Field>,
    pub(crate) virtual_functions: Vec<VirtualFunction>,
    pub(crate) pod_for_layout: Option<bool>,
    pub(crate) pod_obstacles: Option<PodObstacles>,
    pub(crate) passing: Option<Passing>,
    pub(crate) declared_copying: Option<DeclaredCopying>,
    /// The outer `None` means that nothing is said.
    pub(crate) destructor: Option<Option<FunctionId>>,
    pub(crate) deallocator: Option<Deallocator>,
    vtable_home: VTableHome,
    is_final: bool,
    is_packed: bool,
    has_microsoft_bit_fields: bool,
    align: Option<Align>,
    max_field_align: Option<Align>,
}

impl ClassDefinition {
    /// A class with no bases and no members.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a base. A [`ClassId`] stands for a public, non-virtual one.
    #[must_use]
    pub fn with_base(mut self, base: impl Into<Base>) -> Self {
        self.bases.push(base.into());
        self
    }

    /// Adds a non-static data member.
    #[must_use]
    pub fn with_field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    /// Adds a virtual function. The order is that of declaration, with implicitly declared functions
    /// last.
    ///
    /// A method or destructor that overrides one of a base need not be added. It then takes its
    /// place among the others by the order in which the model was given them.
    #[must_use]
    pub fn with_virtual(mut self, function: impl Into<VirtualFunction>) -> Self {
        self.virtual_functions.push(function.into());
        self
    }

    /// The direct bases, in declaration order.
    pub fn bases(&self) -> &[Base] {
        &self.bases
    }

    /// The non-static data members, in declaration order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The same without those at the end that [are unused](Field::is_unused).
    pub fn used_fields(&self) -> &[Field] {
        let last = self.fields.iter().rposition(|field| !field.is_unused());
        &self.fields[..last.map_or(0, |last| last + 1)]
    }

    /// The virtual functions that the class itself declares.
    pub fn virtual_functions(&self) -> &[VirtualFunction] {
        &self.virtual_functions
    }

    /// The destructor, unless it is trivial or deleted. The default is the one that the class
    /// declares, or else the implicit one, which a module defines when it is needed.
    pub fn destructor(&self) -> Option<FunctionId> {
        self.destructor.flatten()
    }

    /// Sets [`Self::destructor`]. With `None`, and no virtual destructor, destroying an object does
    /// nothing, whatever its members are.
    #[must_use]
    pub fn with_destructor(mut self, destructor: impl Into<Option<FunctionId>>) -> Self {
        self.destructor = Some(destructor.into());
        self
    }

    properties! {
        /// Whether it is a POD for the purpose of layout, whose tail padding is never reused. See
        /// [`Model::is_pod_for_layout`](crate::Model::is_pod_for_layout) for the default.
        pod_for_layout, with_pod_for_layout: Option<bool>;
        /// What may keep it from being a POD, unless [`Self::pod_for_layout`] settles that. State
        /// those of member functions that the model is not given, and it adds the ones that it sees.
        pod_obstacles, with_pod_obstacles: Option<PodObstacles>;
        /// How it is passed. See [`Model::passing`](crate::Model::passing) for the default.
        passing, with_passing: Option<Passing>;
        /// What g++ goes by to pass it. The model derives this along with [`Self::passing`], so only
        /// a trusted front end states it. Without it, [`Self::passing`] decides in every dialect.
        declared_copying, with_declared_copying: Option<DeclaredCopying>;
        /// What a virtual destructor's deleting variant calls. The default is the `operator delete`
        /// that the class declares or inherits, or else the global one that takes no size.
        deallocator, with_deallocator: Option<Deallocator>;
        /// Which object holds its virtual tables.
        vtable_home, with_vtable_home: VTableHome;
        /// Whether nothing can derive from it.
        is_final, with_final: bool;
        /// `__attribute__((packed))`.
        is_packed, with_packed: bool;
        /// Whether its bit-fields are laid out as on Windows: the attribute `ms_struct`.
        has_microsoft_bit_fields, with_microsoft_bit_fields: bool;
        /// The least alignment, from `alignas`.
        align, with_align: Option<Align>;
        /// The most that a member is aligned, from `#pragma pack`.
        max_field_align, with_max_field_align: Option<Align>;
    }
}

/// Who may use a base or a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// `public`.
    #[default]
    Public,
    /// `protected`.
    Protected,
    /// `private`.
    Private,
}

/// Whether a base is shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Inheritance {
    /// Each path has a subobject of its own.
    #[default]
    NonVirtual,
    /// All paths share one subobject.
    Virtual,
}

/// A direct base class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Base {
    class: ClassId,
    inheritance: Inheritance,
    access: Access,
}

impl Base {
    /// A public base.
    pub fn new(class: ClassId, inheritance: Inheritance) -> Self {
        Self {
            class,
            inheritance,
            access: Access::Public,
        }
    }

    /// The base class.
    pub fn class(&self) -> ClassId {
        self.class
    }

    /// Whether the base is shared.
    pub fn inheritance(&self) -> Inheritance {
        self.inheritance
    }

    /// Whether the base is virtual.
    pub fn is_virtual(&self) -> bool {
        self.inheritance == Inheritance::Virtual
    }

    properties! {
        /// Who may convert to the base.
        access, with_access: Access;
    }
}

impl From<ClassId> for Base {
    fn from(class: ClassId) -> Self {
        Self::new(class, Inheritance::NonVirtual)
    }
}

/// What a virtual function's slot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VirtualKind {
    /// The function.
    #[default]
    Ordinary,
    /// `__cxa_pure_virtual`.
    Pure,
    /// `__cxa_deleted_virtual`.
    Deleted,
    /// Nothing: the function is `consteval`. Clang gives it no slot.
    Consteval,
}

/// A virtual function, as its class declares it.
#[derive(Clone, Debug)]
pub struct VirtualFunction {
    function: FunctionId,
    pub(crate) overrides: Vec<FunctionId>,
    kind: VirtualKind,
    is_implicit: bool,
}

impl VirtualFunction {
    /// A virtual function. It overrides those of the bases that have its name and parameters.
    pub fn new(function: FunctionId) -> Self {
        Self {
            function,
            overrides: Vec::new(),
            kind: VirtualKind::Ordinary,
            is_implicit: false,
        }
    }

    /// Says that it overrides a base's function, which is an error if it does not, as with `override`.
    #[must_use]
    pub fn overriding(mut self, overridden: FunctionId) -> Self {
        self.overrides.push(overridden);
        self
    }

    /// The function.
    pub fn function(&self) -> FunctionId {
        self.function
    }

    /// The functions that it overrides directly.
    pub fn overrides(&self) -> &[FunctionId] {
        &self.overrides
    }

    properties! {
        /// Whether it is pure, deleted or `consteval`.
        kind, with_kind: VirtualKind;
        /// Whether it is an `operator=` or `operator==` that the source does not declare. List those
        /// last, with `operator==` after the assignments. g++ gives them the first new slots.
        is_implicit, with_implicit: bool;
    }
}

impl From<FunctionId> for VirtualFunction {
    fn from(function: FunctionId) -> Self {
        Self::new(function)
    }
}

/// An enumeration.
#[derive(Clone, Debug)]
pub struct Enum {
    name: Name,
    underlying: TypeId,
    stated_align: Option<Align>,
    linkage: Linkage,
    visibility: Visibility,
}

impl Enum {
    /// An enumeration over `bool` or an integer type.
    pub fn new(name: impl Into<Name>, underlying: TypeId) -> Self {
        Self {
            name: name.into(),
            underlying,
            stated_align: None,
            linkage: Linkage::Vague,
            visibility: Visibility::Default,
        }
    }

    /// The enumeration's name.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// The underlying type.
    pub fn underlying(&self) -> TypeId {
        self.underlying
    }

    properties! {
        /// The attribute `aligned` on the enumeration, by which Clang's dialect judges whether a member
        /// is aligned enough for a register. It moves no member: that takes [`Field::with_type_align`].
        stated_align, with_stated_align: Option<Align>;
        /// [`Linkage::Internal`] if no other translation unit can name the enumeration.
        linkage, with_linkage: Linkage;
        /// The visibility of its type information.
        visibility, with_visibility: Visibility;
    }
}
