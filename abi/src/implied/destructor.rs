//! A class's destructor, declared or implicit: whether it is trivial, virtual, deleted or
//! `noexcept` ([class.dtor], [except.spec]).

use super::Triviality;
use super::overriding::Virtuals;
use crate::{
    ClassDefinition, ClassId, ClassKey, Function, FunctionId, FunctionKind, FunctionType, Id,
    Implementation, Inlining, Model, Result, TypeId, VirtualFunction, VirtualKind,
};

#[derive(Debug)]
pub(super) struct Destruction {
    /// The declared destructor. Once the class is defined, an implicit one is here if it has a slot
    /// or runs any code.
    pub function: Option<FunctionId>,
    pub triviality: Triviality,
    pub is_user_provided: bool,
    pub is_virtual: bool,
    /// Whether the front end has said that destroying an object does nothing.
    pub is_waived: bool,
    is_noexcept: bool,
    /// The virtual destructors of the direct bases.
    overrides: Vec<FunctionId>,
}

impl Destruction {
    /// Whether it does no more than destroy the bases and members.
    pub fn is_memberwise(&self) -> bool {
        !self.is_user_provided && !self.is_virtual
    }
}

impl Model {
    /// `void()`, with or without `noexcept`.
    pub(crate) fn destructor_type(&mut self, is_noexcept: bool) -> Result<TypeId> {
        self.intern(FunctionType::new(TypeId::VOID, []).with_noexcept(is_noexcept))
    }

    /// Whether a class is defined, and its destructor overrides one that is `noexcept`.
    pub(crate) fn inherits_noexcept_destructor(&self, class: ClassId) -> bool {
        let facts = self.implied.classes.get(&class);
        facts.is_some_and(|facts| self.any_is_noexcept(&facts.destruction.overrides))
    }

    fn any_is_noexcept(&self, functions: &[FunctionId]) -> bool {
        (functions.iter()).any(|&id| self.signature_of(id).is_noexcept())
    }

    /// The virtual destructors of a class's direct bases.
    pub(super) fn inherited_destructors(&self, definition: &ClassDefinition) -> Vec<FunctionId> {
        let bases = definition.bases().iter();
        let all = bases.map(|base| &self.facts(base.class()).destruction);
        (all.filter(|it| it.is_virtual).filter_map(|it| it.function)).collect()
    }

    /// The destructor that a definition names, or else the one that its class declares.
    pub(super) fn declared_destructor(
        &self,
        class: ClassId,
        definition: &ClassDefinition,
    ) -> Option<FunctionId> {
        let listed = definition
            .virtual_functions()
            .iter()
            .map(VirtualFunction::function);
        let mut all = listed
            .chain(definition.destructor())
            .chain(self.members(class).iter().copied());
        all.find(|&id| self[id].kind() == FunctionKind::Destructor(class))
    }

    /// The definition already lists a declared destructor that is virtual.
    pub(super) fn derive_destruction(
        &self,
        class: ClassId,
        definition: &ClassDefinition,
        virtuals: &Virtuals,
    ) -> Result<Destruction> {
        let function = self.declared_destructor(class, definition);
        let entry =
            (definition.virtual_functions().iter()).find(|it| Some(it.function()) == function);
        let overrides = self.inherited_destructors(definition);
        let is_virtual = entry.is_some() || !overrides.is_empty();
        let is_waived = definition.destructor == Some(None) && !is_virtual;

        let parts = || {
            self.parts(definition)
                .map(|part| &self.facts(part).destruction)
        };
        // The class itself destroys every virtual base, however far away, unless it is abstract.
        let shared = || {
            virtuals
                .bases
                .iter()
                .map(|&base| &self.facts(base).destruction)
        };
        let direct = definition.bases().iter().map(|base| base.is_virtual());
        let trivialities = parts().zip(direct.chain(std::iter::repeat(false)));
        let trivialities = trivialities.chain(shared().map(|base| (base, true)));
        let greatest =
            trivialities.map(
                |(part, is_shared)| match is_shared && virtuals.is_abstract {
                    true => part.triviality.min(Triviality::NonTrivial),
                    false => part.triviality,
                },
            );
        let memberwise = match greatest.max() {
            Some(Triviality::NonTrivial) if self[class].key() == ClassKey::Union => {
                Triviality::Deleted
            }
            None | Some(Triviality::Trivial) if is_virtual => Triviality::NonTrivial,
            greatest => greatest.unwrap_or(Triviality::Trivial),
        };
        let implementation = match (function, entry.map(VirtualFunction::kind)) {
            (_, Some(VirtualKind::Deleted)) => Implementation::Deleted,
            (Some(function), _) => self[function].implementation(),
            (None, _) => Implementation::Defaulted,
        };
        let triviality = match implementation {
            _ if is_waived => Triviality::Trivial,
            Implementation::UserProvided => Triviality::NonTrivial,
            Implementation::Defaulted => memberwise,
            Implementation::Deleted => Triviality::Deleted,
        };
        for &overridden in &overrides {
            let was_deleted = self.virtual_kind(overridden) == Some(VirtualKind::Deleted);
            if was_deleted != (triviality == Triviality::Deleted) {
                let name = self.describe_name(self[overridden].name());
                let fault = format!(
                    "has a destructor that overrides '{name}', and only one of them is deleted"
                );
                return self.refuse_class(class, fault);
            }
        }
        let is_noexcept = match function.filter(|&id| !self[id].has_implicit_noexcept) {
            _ if is_waived || self.any_is_noexcept(&overrides) => true,
            Some(stated) => self.signature_of(stated).is_noexcept(),
            None => parts().chain(shared()).all(|part| part.is_noexcept),
        };
        Ok(Destruction {
            function,
            triviality,
            is_user_provided: !is_waived && implementation == Implementation::UserProvided,
            is_virtual,
            is_waived,
            is_noexcept,
            overrides,
        })
    }

    /// That of a trusted class, whose definition names the destructor unless it does nothing.
    pub(super) fn stated_destruction(
        &self,
        class: ClassId,
        definition: &ClassDefinition,
    ) -> Destruction {
        let function = self.declared_destructor(class, definition);
        let entry =
            (definition.virtual_functions().iter()).find(|it| Some(it.function()) == function);
        Destruction {
            function,
            triviality: match (function, entry.map(VirtualFunction::kind)) {
                (_, Some(VirtualKind::Deleted)) => Triviality::Deleted,
                (Some(_), _) => Triviality::NonTrivial,
                (None, _) => Triviality::Trivial,
            },
            is_user_provided: function.is_some(),
            is_virtual: entry.is_some(),
            is_waived: false,
            is_noexcept: function.is_none_or(|id| self.signature_of(id).is_noexcept()),
            overrides: Vec::new(),
        }
    }

    /// Declares the implicit destructor if anything will refer to it, and fills in the definition.
    pub(super) fn settle_destructor(
        &mut self,
        class: ClassId,
        definition: &mut ClassDefinition,
        destruction: &mut Destruction,
    ) -> Result<()> {
        let runs_code = destruction.triviality == Triviality::NonTrivial;
        let is_deleted = destruction.triviality == Triviality::Deleted;
        let is_needed = destruction.function.is_some() || destruction.is_virtual || runs_code;
        if destruction.is_waived || !is_needed {
            return Ok(());
        }
        let ty = self.destructor_type(destruction.is_noexcept)?;
        let id = *destruction.function.get_or_insert_with(|| {
            let mut implicit = Function::destructor(class, ty)
                .with_implementation(Implementation::Defaulted)
                .with_implicit(true)
                .with_inlining(Inlining::Hint)
                .with_visibility(self[class].visibility())
                .with_location(self[class].location());
            implicit.linkage.effective = self.function_linkage(&implicit);
            let id = self.push_function(implicit);
            definition
                .virtual_functions
                .extend(destruction.is_virtual.then(|| id.into()));
            id
        });
        let function = &mut self.functions[id.index()];
        function.ty = ty;
        if is_deleted {
            *function = function
                .clone()
                .with_implementation(Implementation::Deleted);
        }
        if let Some(entry) =
            (definition.virtual_functions.iter_mut()).find(|it| it.function() == id)
        {
            entry.overrides.clone_from(&destruction.overrides);
            if is_deleted {
                *entry = entry.clone().with_kind(VirtualKind::Deleted);
            }
        }
        definition.destructor = Some(definition.destructor().or(runs_code.then_some(id)));
        Ok(())
    }
}
