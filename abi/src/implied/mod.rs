//! What C++ says follows from declarations.
//!
//! A class's facts come from its own members and from the facts of its direct bases and members, so
//! each class is looked at once, when it is defined. Whatever the front end states wins.

mod bases;
mod copying;
mod deallocator;
mod destructor;
mod late;
mod linkage;
mod operations;
mod overriding;
mod pod;
mod trusted;

use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};

use rustc_hash::FxHashMap;

use self::copying::Copying;
use self::deallocator::Deallocation;
use self::destructor::Destruction;
use self::linkage::Reach;
use self::operations::Operations;
pub use self::operations::{Means, MemberInitialiser, Operation};
use self::overriding::{Signatures, Virtuals};
pub use self::pod::PodObstacles;
use crate::redeclaration::Meaning;
use crate::{
    Base, ClassDefinition, ClassId, Deallocator, FunctionId, Model, Name, NamespaceId, Passing,
    Result, Scope, TypeId,
};

/// What the model has derived. It stays empty if all declarations are trusted.
#[derive(Debug, Default)]
pub(crate) struct Implied {
    types: FxHashMap<TypeId, Reach>,
    namespaces: FxHashMap<NamespaceId, Reach>,
    expressions: FxHashMap<crate::ExpressionId, Reach>,
    /// The member functions of each class, static or not, in the order of their ids.
    members: FxHashMap<ClassId, Vec<FunctionId>>,
    classes: FxHashMap<ClassId, Facts>,
    /// The classes that have been given to [`Model::seal_class`].
    sealed: rustc_hash::FxHashSet<ClassId>,
    signatures: Signatures,
    operations: Operations,
}

/// What is known of a defined class.
#[derive(Debug)]
pub(crate) struct Facts {
    /// How many classes were defined before it.
    position: usize,
    stated: Stated,
    pub virtuals: Virtuals,
    destruction: Destruction,
    conclusions: Conclusions,
    /// The classes that have it as a direct base or a member.
    holders: Vec<ClassId>,
    /// The obstacles that it has been said not to have.
    denied_obstacles: AtomicU16,
    has_answered_passing: AtomicBool,
}

#[derive(Clone, Copy, Debug)]
struct Stated {
    is_pod: Option<bool>,
    pod_obstacles: PodObstacles,
    passing: Option<Passing>,
    deallocator: Option<Deallocator>,
}

/// The facts that a member which is declared late can change.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Conclusions {
    pod_obstacles: PodObstacles,
    copying: Copying,
    deallocation: Deallocation,
}

impl Conclusions {
    fn fill_in(&self, definition: &mut ClassDefinition) {
        let is_pod = self.pod_obstacles & PodObstacles::PLAIN == PodObstacles::NONE;
        definition.pod_for_layout = Some(is_pod);
        definition.pod_obstacles = Some(self.pod_obstacles);
        definition.passing = Some(self.copying.passing);
        definition.declared_copying = self.copying.declared;
        definition.deallocator = self.deallocation.chosen;
    }
}

/// What a special member function has to do. A class's is the greatest of those of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Triviality {
    Trivial,
    NonTrivial,
    Deleted,
}

/// A class that is being looked at, with what is settled about it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    id: ClassId,
    definition: &'a ClassDefinition,
    stated: Stated,
    virtuals: &'a Virtuals,
    destruction: &'a Destruction,
}

impl Subject<'_> {
    /// Whether it has a virtual table pointer of its own or from a base.
    fn is_dynamic(&self) -> bool {
        self.virtuals.is_dynamic() || self.destruction.is_virtual
    }
}

impl Model {
    /// Whether a class is a POD for the purpose of layout. Unless its definition says, it is one if
    /// it has none of these:
    ///
    /// - a base or a virtual function;
    /// - a member that is not public, has an initialiser, or is a reference, an atomic or no POD;
    /// - a user-provided constructor, copy assignment operator or destructor.
    ///
    /// Each compiler departs a little from these rules, and a layout follows the target's. It asks
    /// [`Self::has_pod_obstacle`] instead.
    pub fn is_pod_for_layout(&self, class: ClassId) -> bool {
        !self.has_pod_obstacle(class, PodObstacles::PLAIN)
    }

    /// Whether a class has any of these obstacles. One whose definition says that it is a POD has
    /// none. One that is said not to be, or is incomplete, has [`PodObstacles::UNDISPUTED`].
    pub fn has_pod_obstacle(&self, class: ClassId, among: PodObstacles) -> bool {
        let has_one = self.obstacles_of(class) & among != PodObstacles::NONE;
        if !has_one && let Some(facts) = self.implied.classes.get(&class) {
            facts.denied_obstacles.fetch_or(among.0, Ordering::Relaxed);
        }
        has_one
    }

    /// How a class is passed. Unless its definition says, it is [`Passing::Indirect`] if a copy
    /// constructor, a move constructor or the destructor is not trivial, or if all of those
    /// constructors are deleted. The implicit ones count, so its bases and members do.
    ///
    /// The model takes every member function to be accessible and to have no default argument, and
    /// no member to be `mutable`. Where one of those decides, state the answer.
    pub fn passing(&self, class: ClassId) -> Passing {
        let Some(definition) = self.known_definition(class) else {
            return Passing::Indirect;
        };
        if let Some(facts) = self.implied.classes.get(&class) {
            facts.has_answered_passing.store(true, Ordering::Relaxed);
        }
        definition.passing().unwrap_or(Passing::Indirect)
    }

    /// Whether a class's destructor is deleted, explicitly or because a part cannot be destroyed.
    pub fn has_deleted_destructor(&self, class: ClassId) -> bool {
        let facts = self.implied.classes.get(&class);
        facts.is_some_and(|facts| facts.destruction.triviality == Triviality::Deleted)
    }

    pub(crate) fn facts(&self, class: ClassId) -> &Facts {
        &self.implied.classes[&class]
    }

    fn members(&self, class: ClassId) -> &[FunctionId] {
        self.implied.members.get(&class).map_or(&[], Vec::as_slice)
    }

    /// The classes of a class's direct bases, and of its members or their elements.
    fn parts<'a>(&'a self, definition: &'a ClassDefinition) -> impl Iterator<Item = ClassId> + 'a {
        let fields = definition.fields().iter();
        let members = fields.filter_map(|field| self.as_class(self.innermost_element(field.ty())));
        definition.bases().iter().map(Base::class).chain(members)
    }

    /// A definition with everything filled in. The model changes only if there is no error.
    pub(crate) fn complete_definition(
        &mut self,
        id: ClassId,
        mut definition: ClassDefinition,
    ) -> Result<ClassDefinition> {
        self.check_class_rules(id, &definition)?;
        let mut claims = Vec::new();
        for name in self.member_names(id, &definition) {
            claims.extend(self.claims(&Name::new(Scope::Class(id), name), Meaning::Field)?);
        }
        let stated = Stated {
            is_pod: definition.pod_for_layout(),
            pod_obstacles: definition.pod_obstacles().unwrap_or_default(),
            passing: definition.passing(),
            deallocator: definition.deallocator(),
        };
        let virtuals = self.derive_overriding(id, &mut definition)?;
        let mut destruction = self.derive_destruction(id, &definition, &virtuals)?;
        let conclusions = self.conclude(Subject {
            id,
            definition: &definition,
            stated,
            virtuals: &virtuals,
            destruction: &destruction,
        })?;

        self.settle_destructor(id, &mut definition, &mut destruction)?;
        conclusions.fill_in(&mut definition);
        self.grant(claims);
        for part in self.parts(&definition).collect::<Vec<_>>() {
            (self.implied.classes.entry(part)).and_modify(|facts| facts.holders.push(id));
        }
        let facts = Facts {
            position: self.defined_classes().len(),
            stated,
            virtuals,
            destruction,
            conclusions,
            holders: Vec::new(),
            denied_obstacles: AtomicU16::new(0),
            has_answered_passing: AtomicBool::new(false),
        };
        self.implied.classes.insert(id, facts);
        Ok(definition)
    }

    fn conclude(&self, class: Subject) -> Result<Conclusions> {
        Ok(Conclusions {
            pod_obstacles: self.derive_pod(class),
            copying: self.derive_copying(class),
            deallocation: self.derive_deallocation(class)?,
        })
    }
}
