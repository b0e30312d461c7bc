//! What a defaulted constructor or assignment comes to: whether it is deleted, trivial or `noexcept`
//! follows from the same operation on each base and member.

use super::{Answer, Effect, Lack, MemberInitialiser, Operation};
use crate::{ClassId, ClassKey, Field, FieldId, Model, Qualifiers, Result, TypeId};

/// A base, or a member with its id.
#[derive(Clone, Copy)]
struct Part<'a> {
    ty: TypeId,
    field: Option<(FieldId, &'a Field)>,
}

impl Model {
    /// The parts that an operation is done to. An assignment goes through the direct bases. A
    /// constructor sees to every virtual base, unless its class is abstract.
    fn operands(&self, class: ClassId, operation: Operation) -> Result<Vec<Part<'_>>> {
        let (definition, virtuals) = (self.definition(class)?, &self.facts(class).virtuals);
        let is_assignment = operation.is_assignment();
        let shared = (virtuals.bases.iter()).filter(|_| !is_assignment && !virtuals.is_abstract);
        let direct = (definition.bases().iter()).filter(|it| is_assignment || !it.is_virtual());
        let bases = shared.copied().chain(direct.map(|base| base.class()));
        let bases = bases.map(|base| Part {
            ty: base.ty(),
            field: None,
        });
        let fields = (0..).zip(definition.fields());
        let fields = (fields.filter(|(_, it)| !it.is_padding())).map(|(index, field)| Part {
            ty: field.ty(),
            field: Some((class.field(index), field)),
        });
        Ok(bases.chain(fields).collect())
    }

    /// Fails unless the answers about these types are known, each with its source's qualifiers.
    fn require_answers(
        &self,
        operation: Operation,
        parts: impl Iterator<Item = (TypeId, Qualifiers)>,
    ) -> Result<(), Lack> {
        let requests = parts.filter_map(|(ty, source)| self.request(ty, operation, source));
        let unknown = Vec::from_iter(requests.filter(|&it| self.known_answer(it).is_none()));
        match unknown.is_empty() {
            true => Ok(()),
            false => Err(Lack::Answers(unknown)),
        }
    }

    /// The implicit copy constructor or assignment takes a `const` source if those of all parts do.
    pub(super) fn implicit_source(
        &self,
        class: ClassId,
        copy: Operation,
    ) -> Result<Qualifiers, Lack> {
        let parts = self.operands(class, copy)?;
        let types = parts.iter().map(|part| self.innermost_element(part.ty));
        self.require_answers(copy, types.clone().map(|ty| (ty, Qualifiers::CONST)))?;
        let mut answers = types.map(|ty| self.answer_for_type(ty, copy, Qualifiers::CONST));
        Ok(match answers.all(|it| it.accepts_constant) {
            true => Qualifiers::CONST,
            false => Qualifiers::NONE,
        })
    }

    pub(super) fn do_memberwise(
        &self,
        class: ClassId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Answer, Lack> {
        let all = self.operands(class, operation)?;
        let is_union = self[class].key() == ClassKey::Union;
        let is_default = operation == Operation::DefaultConstruct;
        let refuse = |part: &Part, fault: &str| {
            let (class, ty) = (self.describe_type(class.ty()), self.describe_type(part.ty));
            match part.field.map(|(_, field)| field.name()) {
                None => format!("'{class}' has the base '{ty}'{fault}"),
                Some("") => format!("'{class}' has a member of type '{ty}'{fault}"),
                Some(name) => format!("'{class}' has the member '{name}' of type '{ty}'{fault}"),
            }
        };
        if let Some(part) = all.iter().find(|it| self.is_indestructible(it))
            && !operation.is_assignment()
        {
            let cause = refuse(part, ", whose destructor is deleted");
            return Ok(Answer::unavailable(cause, None));
        }

        let facts = self.facts(class);
        let mut is_trivial = !facts.virtuals.is_dynamic() && !facts.destruction.is_virtual;
        let is_active = |part: &Part| part.field.is_some_and(|it| self.holds_initialiser(it.1));
        let has_active = is_default && is_union && all.iter().any(is_active);
        let mut answer = Answer {
            initialises_all: is_default,
            ..Answer::TRIVIAL
        };
        let mut parts = Vec::new();
        for part in all.iter().filter(|it| !has_active || is_active(it)) {
            match part.field {
                Some((id, field)) if is_default && field.has_initialiser() => {
                    is_trivial = false;
                    if let &MemberInitialiser::Function(it) = self.member_initialiser(id)? {
                        answer.is_noexcept &= self.signature_of(it).is_noexcept();
                    }
                }
                // A union gives none of its members a value, so one of them may well be `const`.
                _ if is_default && is_union => parts.push((part, self.innermost_element(part.ty))),
                _ => parts.push((part, part.ty)),
            }
        }
        let source_of = |ty: TypeId| source | self.qualifiers(ty);
        self.require_answers(operation, parts.iter().map(|it| (it.1, source_of(it.1))))?;
        for (part, ty) in parts {
            let inner = self.answer_for_type(ty, operation, source_of(ty));
            if let Some((cause, rest)) = inner.cause {
                let request = self.request(ty, operation, source_of(ty));
                let known = request.and_then(|it| self.known_answer(it));
                return Ok(match known.is_some_and(|it| it.cause.is_some()) {
                    true => Answer::unavailable(refuse(part, ""), request),
                    false => Answer::unavailable(refuse(part, &format!("; {cause}")), rest),
                });
            }
            if is_union && !has_active && inner.effect != Effect::Trivial {
                let fault = format!(", which is not {} trivially", operation.participle());
                let cause = format!("the union {}", refuse(part, &fault));
                return Ok(Answer::unavailable(cause, None));
            }
            is_trivial &= inner.effect == Effect::Trivial;
            answer.is_noexcept &= inner.is_noexcept;
            answer.initialises_all &= inner.initialises_all;
        }
        let is_constant = |it: &Part| self.qualifiers(it.ty).contains(Qualifiers::CONST);
        if is_default && is_union && !has_active && !all.is_empty() && all.iter().all(is_constant) {
            let name = self.describe_type(class.ty());
            let cause = format!("the union '{name}' has only const members");
            return Ok(Answer::unavailable(cause, None));
        }
        if !is_trivial {
            answer.effect = Effect::Memberwise(operation, source);
        }
        Ok(answer)
    }

    /// An anonymous union is never destroyed as a whole, so its own destructor does not matter.
    fn is_indestructible(&self, part: &Part) -> bool {
        let class = self.as_class(self.innermost_element(part.ty));
        class.is_some_and(|class| self.has_deleted_destructor(class))
            && (part.field).is_none_or(|(_, field)| self.anonymous_class(field).is_none())
    }
}
