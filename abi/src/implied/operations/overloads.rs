//! Which special members a class has, declared or implicit, and which of them overload resolution
//! chooses ([class.default.ctor], [class.copy.ctor], [class.copy.assign], [over.match.best]).

use super::{Answer, Chosen, Effect, Lack, Means, Operation, Request};
use crate::{
    ClassId, FunctionId, FunctionKind, Implementation, Model, Qualifiers, RefQualifier, Scope,
    Type, Unqualified,
};

/// A function that could do an operation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    origin: Origin,
    /// An assignment that takes its source by value counts as a copy assignment.
    pub operation: Operation,
    /// The qualifiers of what its parameter refers to.
    pub source: Qualifiers,
    /// The qualifiers of `*this`, unless it takes only rvalues.
    target: Option<Qualifiers>,
    is_by_value: bool,
    /// A template's specialisation is no special member, but may be chosen to do the job.
    is_template: bool,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    Declared(FunctionId),
    Stated(Means),
    Implicit,
    /// An implicit copy operation of a class that declares a move operation.
    Displaced,
}

impl Candidate {
    fn new(origin: Origin, operation: Operation, source: Qualifiers) -> Self {
        Self {
            origin,
            operation,
            source,
            target: Some(Qualifiers::NONE),
            is_by_value: false,
            is_template: false,
        }
    }

    fn is(&self, operation: Operation) -> bool {
        self.operation == operation && !self.is_template
    }

    fn accepts_constant(&self) -> bool {
        self.is_by_value || self.source.contains(Qualifiers::CONST)
    }

    fn is_viable(&self, request: Request) -> bool {
        let takes_source = match self.operation == request.operation {
            _ if self.operation.as_copy() != request.operation.as_copy() => false,
            _ if self.is_by_value => true,
            true => self.source.contains(request.source),
            // Of the lvalue references, only one to `const` binds to an rvalue.
            false => {
                request.operation.is_move()
                    && self.source == Qualifiers::CONST
                    && self.source.contains(request.source)
            }
        };
        takes_source && self.target.is_some_and(|it| it.contains(request.target))
    }

    /// Whether no argument fits `other` better than this, and one fits it worse.
    fn beats(&self, other: &Self) -> bool {
        let fits = |one: &Self, another: &Self| {
            let source = match (one.operation.is_move(), another.operation.is_move()) {
                _ if one.is_by_value || another.is_by_value => true,
                (ours, theirs) if ours != theirs => ours,
                _ => another.source.contains(one.source),
            };
            let [ours, theirs] = [one, another].map(|it| it.target.unwrap_or_default());
            source && theirs.contains(ours)
        };
        fits(self, other) && (!fits(other, self) || !self.is_template && other.is_template)
    }
}

impl Model {
    /// A member as a candidate, if it takes nothing but an object of its own class.
    pub(super) fn as_candidate(&self, id: FunctionId) -> Option<Candidate> {
        let (function, ty) = (&self[id], self.signature_of(id));
        let (name, origin) = (function.name(), Origin::Declared(id));
        let Scope::Class(class) = name.scope() else {
            return None;
        };
        let (copy, moved) = match name.unqualified() {
            _ if function.inherited_constructor().is_some() => return None,
            Unqualified::Constructor => (Operation::CopyConstruct, Operation::MoveConstruct),
            Unqualified::Operator("=") => (Operation::CopyAssign, Operation::MoveAssign),
            _ => return None,
        };
        let (object, parameters) =
            (ty.parameters()).split_at_checked(usize::from(name.has_explicit_object()))?;
        let (operation, source) = match *parameters {
            [] if !copy.is_assignment() => (Operation::DefaultConstruct, class.ty()),
            [parameter] => match self[parameter] {
                Type::LValueReference(referent) => (copy, referent),
                Type::RValueReference(referent) => (moved, referent),
                _ => (copy, parameter),
            },
            _ => return None,
        };
        let target = match object.first().map(|&object| &self[object]) {
            Some(&Type::LValueReference(referent)) => Some(self.qualifiers(referent).cv()),
            None if ty.ref_qualifier() != RefQualifier::RValue => Some(ty.qualifiers().cv()),
            _ => None,
        };
        (self.as_class(source) == Some(class)).then(|| Candidate {
            target,
            is_by_value: parameters == [class.ty()],
            is_template: name.arguments().is_some(),
            ..Candidate::new(origin, operation, self.qualifiers(source).cv())
        })
    }

    fn stated_candidate(&self, class: ClassId, operation: Operation) -> Option<Candidate> {
        let means = self.stated_operation(class, operation)?;
        let mut candidate = Candidate::new(Origin::Stated(means), operation, Qualifiers::NONE);
        if matches!(operation, Operation::CopyConstruct | Operation::CopyAssign) {
            let referent = match means {
                Means::Function(id) => self.pointee(*self.signature_of(id).parameters().last()?),
                _ => None,
            };
            candidate.source = referent.map_or(Qualifiers::CONST, |it| self.qualifiers(it).cv());
        }
        Some(candidate)
    }

    /// What a class declares or states. A statement takes the place of the declarations.
    fn declared_candidates(&self, class: ClassId) -> Vec<Candidate> {
        let members = self.members(class).iter();
        let declared = (members.filter_map(|&id| self.as_candidate(id)))
            .filter(|it| self.stated_operation(class, it.operation).is_none());
        let stated = Operation::ALL.map(|operation| self.stated_candidate(class, operation));
        declared.chain(stated.into_iter().flatten()).collect()
    }

    /// The answer to a request, if those that it depends on are known.
    pub(super) fn answer(&self, request: Request) -> Result<Answer, Lack> {
        let Request {
            class, operation, ..
        } = request;
        self.definition(class)?;
        if !self.derives_operations(class) {
            // A `const` object cannot be moved from.
            let operation = match request.source == Qualifiers::NONE {
                true => operation,
                false => operation.as_copy(),
            };
            let stated = self.stated_candidate(class, operation);
            return self.choose_among(&[stated.ok_or(Lack::Statement(operation))?], request);
        }
        let mut all = self.declared_candidates(class);
        let is_written = |id: FunctionId| !self[id].is_implicit();
        let written: Vec<Operation> = (all.iter())
            .filter(|it| {
                !it.is_template && !matches!(it.origin, Origin::Declared(id) if !is_written(id))
            })
            .map(|it| it.operation)
            .collect();
        let declares = |kind: FunctionKind| {
            let mut members = self.members(class).iter().filter(|&&id| is_written(id));
            members.any(|&id| self[id].kind() == kind && self[id].inherited_constructor().is_none())
        };
        let implicit = |source| Candidate::new(Origin::Implicit, operation, source);
        let is_missing = !all.iter().any(|it| it.is(operation));

        if operation == Operation::DefaultConstruct {
            let has_constructor = declares(FunctionKind::Constructor(class))
                || written.iter().any(|it| !it.is_assignment());
            all.extend((is_missing && !has_constructor).then(|| implicit(Qualifiers::NONE)));
            return self.choose_among(&all, request);
        }
        if operation.is_move() {
            let is_prevented = declares(FunctionKind::Destructor(class))
                || written.iter().any(|&it| it != Operation::DefaultConstruct);
            all.extend((is_missing && !is_prevented).then(|| implicit(Qualifiers::NONE)));
            self.drop_deleted_moves(&mut all, request)?;
            // The implicit copy operation would lose to this, so nothing need be known about it.
            if (all.iter()).any(|it| it.operation == operation && it.is_viable(request)) {
                return self.choose_among(&all, request);
            }
        }
        let copy = operation.as_copy();
        if !all.iter().any(|it| it.is(copy)) {
            all.push(match written.iter().any(|it| it.is_move()) {
                true => Candidate::new(Origin::Displaced, copy, Qualifiers::CONST),
                false => Candidate::new(Origin::Implicit, copy, self.implicit_source(class, copy)?),
            });
        }
        self.choose_among(&all, request)
    }

    /// A defaulted move operation that would be deleted leaves the job to the copy operation.
    fn drop_deleted_moves(&self, all: &mut Vec<Candidate>, request: Request) -> Result<(), Lack> {
        for index in (0..all.len()).rev() {
            let candidate = all[index];
            let is_defaulted = match candidate.origin {
                Origin::Declared(id) => self[id].implementation() == Implementation::Defaulted,
                origin => matches!(origin, Origin::Implicit),
            };
            if is_defaulted
                && candidate.operation.is_move()
                && candidate.is_viable(request)
                && self.outcome(&candidate, request)?.effect == Effect::Unavailable
            {
                all.remove(index);
            }
        }
        Ok(())
    }

    fn choose_among(&self, all: &[Candidate], request: Request) -> Result<Answer, Lack> {
        let viable: Vec<&Candidate> = all.iter().filter(|it| it.is_viable(request)).collect();
        let beats_all = |&&one: &&&Candidate| {
            (viable.iter()).all(|&other| std::ptr::eq(one, other) || one.beats(other))
        };
        let mut answer = match viable.iter().find(beats_all) {
            Some(best) => self.outcome(best, request)?,
            None => Answer::unavailable(self.describe_lack(request, viable.len()), None),
        };
        answer.accepts_constant = request.operation == Operation::DefaultConstruct
            || request.operation.is_move()
            || (all.iter()).any(|it| it.is(request.operation) && it.accepts_constant());
        Ok(answer)
    }

    fn describe_lack(&self, request: Request, viable: usize) -> String {
        let name = self.describe_type(request.class.ty());
        let count = match viable {
            0 => "no",
            _ => "more than one",
        };
        let spell = |qualifiers| format!("{name}{}", crate::describe::spell(qualifiers));
        let sign = match request.operation.is_move() {
            true => "&&",
            false => "&",
        };
        let (target, source) = (spell(request.target), spell(request.source));
        match request.operation {
            Operation::DefaultConstruct => format!("'{name}' has {count} default constructor"),
            Operation::CopyConstruct | Operation::MoveConstruct => {
                format!("'{name}' has {count} constructor that takes '{source}{sign}'")
            }
            _ => format!("'{target}' has {count} 'operator=' that takes '{source}{sign}'"),
        }
    }

    /// What comes of choosing a candidate.
    fn outcome(&self, candidate: &Candidate, request: Request) -> Result<Answer, Lack> {
        let (class, operation, source) = (request.class, candidate.operation, candidate.source);
        let refuse = |fault: &str| {
            let cause = format!("'{}' {fault}", self.describe_type(class.ty()));
            Ok(Answer::unavailable(cause, None))
        };
        match candidate.origin {
            Origin::Displaced => refuse("declares a move operation, which deletes the copy"),
            Origin::Stated(Means::Unavailable) => refuse("is stated not to allow it"),
            Origin::Stated(Means::Trivial) => Ok(Answer {
                initialises_all: !self.any_in_hierarchy(class, |it| !it.fields().is_empty()),
                ..Answer::TRIVIAL
            }),
            Origin::Stated(Means::Function(id)) => self.outcome_of_call(id, request),
            Origin::Implicit => Ok(Answer {
                chosen: Some(Chosen::Implicit(operation, source)),
                ..self.do_memberwise(class, operation, source)?
            }),
            Origin::Declared(id) => match self[id].implementation() {
                Implementation::UserProvided => self.outcome_of_call(id, request),
                Implementation::Deleted => {
                    let cause = format!("'{}' is deleted", self.describe_function(id));
                    Ok(Answer::unavailable(cause, None))
                }
                Implementation::Defaulted => {
                    let memberwise = self.do_memberwise(class, operation, source)?;
                    Ok(Answer {
                        chosen: Some(Chosen::Declared(id)),
                        is_noexcept: memberwise.is_noexcept || self.signature_of(id).is_noexcept(),
                        ..memberwise
                    })
                }
            },
        }
    }

    fn outcome_of_call(&self, id: FunctionId, request: Request) -> Result<Answer, Lack> {
        let ty = self.signature_of(id);
        let last = ty.parameters().last();
        if request.operation.is_assignment() && last.is_some_and(|&it| self.pointee(it).is_none()) {
            let construction = Request {
                operation: request.operation.as_construction(),
                target: Qualifiers::NONE,
                ..request
            };
            let Some(parameter) = self.known_answer(construction) else {
                return Err(Lack::Answers(vec![construction]));
            };
            if parameter.effect == Effect::Unavailable {
                let cause = format!("'{}' takes a value", self.describe_function(id));
                return Ok(Answer::unavailable(cause, Some(construction)));
            }
        }
        Ok(Answer {
            effect: Effect::Call(id),
            chosen: Some(Chosen::Declared(id)),
            // As in g++ and Clang, the making of a parameter does not count.
            is_noexcept: ty.is_noexcept(),
            initialises_all: true,
            ..Answer::TRIVIAL
        })
    }
}
