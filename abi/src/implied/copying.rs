//! A class's copy and move constructors ([class.copy.ctor]), and whether it is trivial for the
//! purposes of calls (Itanium ABI 1.1).

use super::{Destruction, Subject, Triviality};
use crate::{
    ClassDefinition, ClassId, ClassKey, DeclaredCopying, Dialect, Function, FunctionKind,
    Implementation, Model, Passing, Qualifiers, Scope, Type, Unqualified,
};

/// An object of a class, as a constructor or an assignment operator takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    qualifiers: Qualifiers,
    pub is_rvalue: bool,
}

impl Source {
    const CONSTANT: Self = Self::lvalue(Qualifiers::CONST);
    const EXPIRING: Self = Self {
        qualifiers: Qualifiers::NONE,
        is_rvalue: true,
    };

    const fn lvalue(qualifiers: Qualifiers) -> Self {
        Self {
            qualifiers,
            is_rvalue: false,
        }
    }

    /// Whether a parameter of this kind binds to an argument.
    fn binds(self, argument: Self) -> bool {
        self.qualifiers.contains(argument.qualifiers)
            && (self.is_rvalue == argument.is_rvalue || self == Self::CONSTANT)
    }
}

/// A constructor that takes an object of its own class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Copier {
    source: Source,
    /// A template's specialisation is no copy or move constructor, but may be chosen to do the job.
    is_template: bool,
    triviality: Triviality,
}

impl Copier {
    fn new(source: Source, triviality: Triviality) -> Self {
        Self {
            source,
            is_template: false,
            triviality,
        }
    }
}

/// How a class is copied. What a stated [`Passing`] calls trivial counts as trivial here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Copying {
    pub passing: Passing,
    /// There is none if the passing was stated.
    pub declared: Option<DeclaredCopying>,
    copiers: Vec<Copier>,
    destructor: Triviality,
}

impl Copying {
    /// What overload resolution finds to initialise an object from an argument.
    fn select(&self, argument: Source) -> Triviality {
        let rank = |copier: &Copier| {
            let Source {
                qualifiers,
                is_rvalue,
            } = copier.source;
            let added = qualifiers.bits().count_ones();
            (is_rvalue != argument.is_rvalue, added, copier.is_template)
        };
        let viable = || self.copiers.iter().filter(|it| it.source.binds(argument));
        let Some(best) = viable().min_by_key(|copier| rank(copier)) else {
            return Triviality::Deleted;
        };
        let is_ambiguous = viable().filter(|it| rank(it) == rank(best)).count() > 1;
        match is_ambiguous {
            true => Triviality::Deleted,
            false => best.triviality,
        }
    }

    /// The copy and move constructors.
    fn proper(&self) -> impl Iterator<Item = &Copier> {
        self.copiers.iter().filter(|copier| !copier.is_template)
    }

    fn has(&self, triviality: Triviality) -> bool {
        self.proper().any(|copier| copier.triviality == triviality)
    }

    fn is_trivial(&self) -> bool {
        self.has(Triviality::Trivial)
            && !self.has(Triviality::NonTrivial)
            && self.destructor != Triviality::NonTrivial
    }

    /// Makes the constructors agree with what the front end states, for the classes that hold this.
    fn follow(&mut self, stated: Passing) {
        self.passing = stated;
        let triviality = match (stated, self.is_trivial()) {
            (Passing::Indirect, true) => Triviality::NonTrivial,
            (Passing::Trivial | Passing::CalleeDestroys, false) => Triviality::Trivial,
            _ => return,
        };
        self.copiers = vec![Copier::new(Source::CONSTANT, triviality)];
        if self.destructor == Triviality::NonTrivial {
            self.destructor = triviality;
        }
    }
}

impl Model {
    /// How a member takes an object of its own class, if that is all that it takes.
    pub(crate) fn source_of(&self, function: &Function) -> Option<Source> {
        let Scope::Class(class) = function.name().scope() else {
            return None;
        };
        let skipped = usize::from(function.name().has_explicit_object());
        match *self.type_of(function).parameters().get(skipped..)? {
            [parameter] => self.as_source(&self[parameter], class),
            _ => None,
        }
    }

    pub(super) fn as_source(&self, parameter: &Type, class: ClassId) -> Option<Source> {
        let (referent, is_rvalue) = match *parameter {
            Type::LValueReference(referent) => (referent, false),
            Type::RValueReference(referent) => (referent, true),
            Type::Class(taken) => (taken.ty(), false),
            _ => return None,
        };
        (self.as_class(referent) == Some(class)).then(|| Source {
            qualifiers: self.qualifiers(referent).cv(),
            is_rvalue,
        })
    }

    /// The same for a copy or move assignment operator, and `None` for any other function.
    pub(super) fn assigns_from(&self, function: &Function) -> Option<Source> {
        let name = function.name();
        let is_assignment = *name.unqualified() == Unqualified::Operator("=");
        (is_assignment && name.arguments().is_none()).then(|| self.source_of(function))?
    }

    /// The same for a copy or move constructor.
    fn constructs_from(&self, function: &Function) -> Option<Source> {
        let is_own = function.inherited_constructor().is_none();
        let is_constructor = matches!(function.kind(), FunctionKind::Constructor(_));
        (is_constructor && is_own).then(|| self.source_of(function))?
    }

    /// Whether a class declares none of what keeps C++ from declaring its move operations.
    pub(super) fn has_implicit_moves(&self, class: ClassId) -> bool {
        !self
            .members(class)
            .iter()
            .map(|&id| &self[id])
            .any(|function| {
                matches!(function.kind(), FunctionKind::Destructor(_))
                    || self.assigns_from(function).is_some()
                    || (self.constructs_from(function).is_some()
                        && function.name().arguments().is_none())
            })
    }

    /// That of a trusted class, as far as it bears on how a class that holds it is passed.
    pub(super) fn stated_copying(
        definition: &ClassDefinition,
        destruction: &Destruction,
    ) -> Copying {
        let passing = definition.passing().unwrap_or(Passing::Indirect);
        let declared = definition.declared_copying();
        let (copier, destructor) = match (passing, declared) {
            (Passing::Indirect, None | Some(DeclaredCopying::NonTrivial)) => {
                (Triviality::NonTrivial, destruction.triviality)
            }
            (Passing::Indirect, _) => (Triviality::Deleted, destruction.triviality),
            _ => (Triviality::Trivial, Triviality::Trivial),
        };
        Copying {
            passing,
            declared,
            copiers: vec![Copier::new(Source::CONSTANT, copier)],
            destructor,
        }
    }

    pub(super) fn derive_copying(&self, class: Subject) -> Copying {
        let mut copying = Copying {
            passing: Passing::Indirect,
            declared: None,
            copiers: self.copiers(class),
            destructor: match class.destruction.triviality {
                Triviality::NonTrivial if class.destruction.is_memberwise() => {
                    let parts = self.parts(class.definition);
                    let destructors = parts.map(|part| self.copying(part).destructor);
                    destructors.max().unwrap_or(Triviality::Trivial)
                }
                own => own,
            },
        };
        let is_destroyed_by_callee = |part| self.copying(part).passing == Passing::CalleeDestroys;
        // This is the rule `IGNORED_ATTRIBUTES`, for `trivial_abi`.
        let is_heeded = |&it: &Passing| {
            it != Passing::CalleeDestroys || self.target().dialect() != Dialect::Gcc
        };
        let stated = class.stated.passing.filter(is_heeded);
        copying.declared = stated
            .is_none()
            .then(|| self.declared_copying(class, &copying));
        match stated {
            Some(stated) => copying.follow(stated),
            None if class.is_dynamic() || !copying.is_trivial() => {}
            None if self.parts(class.definition).any(is_destroyed_by_callee) => {
                copying.passing = Passing::CalleeDestroys;
            }
            None => copying.passing = Passing::Trivial,
        }
        copying
    }

    fn declared_copying(&self, class: Subject, copying: &Copying) -> DeclaredCopying {
        let mut proper = self
            .members(class.id)
            .iter()
            .map(|&id| &self[id])
            .filter(|function| {
                self.assigns_from(function).is_some_and(|it| it.is_rvalue)
                    || self.constructs_from(function).is_some()
                        && function.name().arguments().is_none()
            });
        // Any of these leaves the class no implicit constructor that is not deleted.
        let declares_any = proper.next().is_some();
        // Counting the parts changes no outcome, and lets an implicit constructor be declared late.
        let is_non_trivial = |part| match self.copying(part).declared {
            Some(declared) => declared == DeclaredCopying::NonTrivial,
            None => self.copying(part).passing == Passing::Indirect,
        };
        if class.is_dynamic()
            || self.parts(class.definition).any(is_non_trivial)
            || copying.destructor == Triviality::NonTrivial
            || declares_any && copying.has(Triviality::NonTrivial)
        {
            DeclaredCopying::NonTrivial
        } else if declares_any && !copying.has(Triviality::Trivial) {
            DeclaredCopying::Deleted
        } else {
            DeclaredCopying::Trivial
        }
    }

    fn copying(&self, class: ClassId) -> &Copying {
        &self.facts(class).conclusions.copying
    }

    /// The constructors that take part in overload resolution, declared or implicit.
    fn copiers(&self, class: Subject) -> Vec<Copier> {
        // A defaulted move constructor that would be deleted leaves the job to the copy constructor.
        let defaulted = |source: Source| {
            let triviality = self.memberwise(class, source);
            (triviality != Triviality::Deleted || !source.is_rvalue).then_some(triviality)
        };
        let (mut copiers, mut declares_copy, mut declares_move) = (Vec::new(), false, false);
        for function in self.members(class.id).iter().map(|&id| &self[id]) {
            declares_move |= self.assigns_from(function).is_some_and(|it| it.is_rvalue);
            let Some(source) = self.constructs_from(function) else {
                continue;
            };
            let is_template = function.name().arguments().is_some();
            declares_copy |= !is_template && !source.is_rvalue;
            declares_move |= !is_template && source.is_rvalue;
            let triviality = match function.implementation() {
                Implementation::UserProvided => Some(Triviality::NonTrivial),
                Implementation::Deleted => Some(Triviality::Deleted),
                Implementation::Defaulted => defaulted(source),
            };
            copiers.extend(triviality.map(|triviality| Copier {
                source,
                is_template,
                triviality,
            }));
        }
        if !declares_copy {
            let copies_constant = |part| {
                let mut sources = self.copying(part).proper().map(|copier| copier.source);
                sources.any(|source| source.binds(Source::CONSTANT))
            };
            let source = match self.parts(class.definition).all(copies_constant) {
                true => Source::CONSTANT,
                false => Source::lvalue(Qualifiers::NONE),
            };
            let triviality = defaulted(source).filter(|_| !declares_move);
            copiers.push(Copier::new(
                source,
                triviality.unwrap_or(Triviality::Deleted),
            ));
        }
        if self.has_implicit_moves(class.id) {
            let triviality = defaulted(Source::EXPIRING);
            copiers.extend(triviality.map(|it| Copier::new(Source::EXPIRING, it)));
        }
        copiers
    }

    /// What it takes to initialise each base and member from its like in `source`.
    fn memberwise(&self, class: Subject, source: Source) -> Triviality {
        let of_part = |part: ClassId, qualifiers: Qualifiers| {
            let (copying, qualifiers) = (self.copying(part), source.qualifiers | qualifiers.cv());
            match copying.destructor {
                Triviality::Deleted => Triviality::Deleted,
                _ => copying.select(Source {
                    qualifiers,
                    ..source
                }),
            }
        };
        let is_union = self[class.id].key() == ClassKey::Union;
        let bases = class.definition.bases().iter();
        let bases = bases.map(|base| of_part(base.class(), Qualifiers::NONE));
        let fields = class.definition.fields().iter().map(|field| {
            match self[self.innermost_element(field.ty())] {
                Type::RValueReference(_) if !source.is_rvalue => Triviality::Deleted,
                Type::Class(part) => match of_part(part, self.qualifiers(field.ty())) {
                    Triviality::NonTrivial if is_union => Triviality::Deleted,
                    triviality => triviality,
                },
                _ => Triviality::Trivial,
            }
        });
        let least = match class.is_dynamic() {
            true => Triviality::NonTrivial,
            false => Triviality::Trivial,
        };
        bases.chain(fields).fold(least, Triviality::max)
    }
}
