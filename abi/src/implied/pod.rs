//! Which classes are PODs for the purpose of layout (Itanium ABI 1.1).
//!
//! The ABI refers to C++03, and compilers differ over what has been added to the language since. So
//! the model only finds the obstacles that a class has, and the ABI decides which of them count.

use std::ops::{BitAnd, BitOr};

use super::Subject;
use crate::{
    Access, ClassDefinition, ClassId, Field, FunctionId, FunctionKind, Implementation, Model, Type,
    Unqualified,
};

/// A set of things that keep a class from being a POD for the purpose of layout, for some compiler.
/// A class also has those of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodObstacles(pub(super) u16);

impl PodObstacles {
    /// No obstacle.
    pub const NONE: Self = Self(0);
    /// One that every compiler heeds: a base or a virtual function; a member that is not public, or
    /// is a reference or an atomic; a user-provided constructor, copy assignment operator or
    /// destructor.
    pub const UNDISPUTED: Self = Self(1);
    /// A default member initialiser.
    pub const INITIALISER: Self = Self(1 << 1);
    /// A constructor that is declared as defaulted or deleted.
    pub const DECLARED_CONSTRUCTOR: Self = Self(1 << 2);
    /// Such a constructor in a class that is instantiated from a template.
    pub const INSTANTIATED_CONSTRUCTOR: Self = Self(1 << 3);
    /// Such a constructor that is `explicit`.
    pub const EXPLICIT_CONSTRUCTOR: Self = Self(1 << 4);
    /// A `[[no_unique_address]]` member.
    pub const OVERLAPPING_MEMBER: Self = Self(1 << 5);
    /// An unnamed bit-field that is not public.
    pub const PRIVATE_PADDING: Self = Self(1 << 6);
    /// Being the class of a lambda.
    pub const CLOSURE: Self = Self(1 << 7);
    /// A user-provided copy assignment operator or destructor that loses to another by their
    /// constraints.
    pub const INELIGIBLE_MEMBER: Self = Self(1 << 8);
    /// A user-provided copy assignment operator where none has its constraints satisfied.
    pub const UNSATISFIED_ASSIGNMENT: Self = Self(1 << 9);

    /// This set if `condition` holds, and else the empty one.
    #[must_use]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Those that [`Model::is_pod_for_layout`] heeds.
    pub(super) const PLAIN: Self = Self(Self::UNDISPUTED.0 | Self::INITIALISER.0);
}

impl BitOr for PodObstacles {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for PodObstacles {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Model {
    pub(super) fn derive_pod(&self, class: Subject) -> PodObstacles {
        if let Some(is_pod) = class.stated.is_pod {
            return PodObstacles::UNDISPUTED.when(!is_pod);
        }
        let is_ruled_out = class.is_dynamic() || class.destruction.is_user_provided;
        let functions = self.members(class.id).iter();
        functions.fold(
            PodObstacles::UNDISPUTED.when(is_ruled_out)
                | class.stated.pod_obstacles
                | self.obstacles_in_parts(class.id, class.definition),
            |found, &id| found | self.obstacles_in_function(class.id, id),
        )
    }

    /// Adds what a trusted front end's definition shows to the obstacles that it states.
    pub(crate) fn with_evident_obstacles(
        &self,
        id: ClassId,
        mut definition: ClassDefinition,
    ) -> ClassDefinition {
        let found = match (definition.pod_for_layout, definition.pod_obstacles) {
            (None, Some(stated)) => stated | self.obstacles_in_parts(id, &definition),
            (is_pod, _) => PodObstacles::UNDISPUTED.when(is_pod != Some(true)),
        };
        definition.pod_obstacles = Some(found);
        definition
    }

    pub(super) fn obstacles_of(&self, class: ClassId) -> PodObstacles {
        let definition = self.known_definition(class);
        (definition.and_then(ClassDefinition::pod_obstacles)).unwrap_or(PodObstacles::UNDISPUTED)
    }

    fn obstacles_in_parts(&self, id: ClassId, definition: &ClassDefinition) -> PodObstacles {
        let is_plain = definition.bases().is_empty() && definition.virtual_functions().is_empty();
        let is_closure = matches!(self[id].name().unqualified(), Unqualified::Closure(..));
        definition.fields().iter().fold(
            PodObstacles::UNDISPUTED.when(!is_plain) | PodObstacles::CLOSURE.when(is_closure),
            |found, field| found | self.obstacles_in_field(field),
        )
    }

    fn obstacles_in_field(&self, field: &Field) -> PodObstacles {
        let in_type = match self[self.innermost_element(field.ty())] {
            Type::Class(class) => self.obstacles_of(class),
            Type::LValueReference(_) | Type::RValueReference(_) | Type::Atomic(_) => {
                PodObstacles::UNDISPUTED
            }
            _ => PodObstacles::NONE,
        };
        let if_hidden = match field.is_padding() {
            true => PodObstacles::PRIVATE_PADDING,
            false => PodObstacles::UNDISPUTED,
        };
        in_type
            | if_hidden.when(field.access() != Access::Public)
            | PodObstacles::INITIALISER.when(field.has_initialiser())
            | PodObstacles::OVERLAPPING_MEMBER.when(field.no_unique_address())
    }

    fn obstacles_in_function(&self, class: ClassId, id: FunctionId) -> PodObstacles {
        let function = &self[id];
        let is_constructor = matches!(function.kind(), FunctionKind::Constructor(_));
        if function.implementation() == Implementation::UserProvided {
            let copies = (self.assigns_from(function)).is_some_and(|source| !source.is_rvalue);
            return PodObstacles::UNDISPUTED.when(is_constructor || copies);
        }
        let mut scopes = std::iter::successors(Some(self[class].name()), |it| self.enclosing(it));
        let is_instantiated = scopes.any(|name| name.arguments().is_some());
        (PodObstacles::DECLARED_CONSTRUCTOR
            | PodObstacles::INSTANTIATED_CONSTRUCTOR.when(is_instantiated)
            | PodObstacles::EXPLICIT_CONSTRUCTOR.when(function.is_explicit()))
        .when(is_constructor && !function.is_implicit())
    }
}
