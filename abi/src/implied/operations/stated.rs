//! What a front end states because the model cannot know it: the operations of a class whose
//! declarations it does not have, and the values of default member initialisers.

use rustc_hash::FxHashSet;

use super::{Means, Operation};
use crate::model::Provenance;
use crate::{
    Base, ClassDefinition, ClassId, Constant, Error, FieldId, FunctionId, FunctionKind, Id, Model,
    Passing, Result, Type, TypeId,
};

/// What a default member initialiser gives its member.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemberInitialiser {
    /// A constant.
    Constant(Constant),
    /// The result of a function without parameters: a free one, or a method of the member's class.
    Function(FunctionId),
}

impl From<Constant> for MemberInitialiser {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

impl From<FunctionId> for MemberInitialiser {
    fn from(function: FunctionId) -> Self {
        Self::Function(function)
    }
}

impl Model {
    /// Says how an operation is done to a class that has been defined.
    ///
    /// An [opaque](Self::define_opaque_class) class, and one that was defined while the model
    /// [trusted its front end](Self::trust_front_end), has only the operations that are stated. So a
    /// move that the copy constructor does is stated too. In any other class a statement counts as
    /// the declaration of that special member, and C++'s rules give the others.
    ///
    /// It is an error if it changes an answer that has been given.
    pub fn state_operation(
        &mut self,
        class: ClassId,
        operation: Operation,
        means: Means,
    ) -> Result<()> {
        self.check_statement(class, operation, means)?;
        let key = (class, operation);
        let earlier = self.implied.operations.stated.insert(key, means);
        let review = match self.implied.sealed.contains(&class) && earlier != Some(means) {
            true => Err(crate::implied::late::SEALED.to_owned()),
            false => self.review_operations(class),
        };
        review.or_else(|reason| {
            let stated = &mut self.implied.operations.stated;
            stated.remove(&key);
            stated.extend(earlier.map(|earlier| (key, earlier)));
            let done = operation.participle();
            self.refuse_class(class, format!("states too late how it is {done}: {reason}"))
        })
    }

    /// What [`Self::state_operation`] was given.
    pub fn stated_operation(&self, class: ClassId, operation: Operation) -> Option<Means> {
        let stated = &self.implied.operations.stated;
        stated.get(&(class, operation)).copied()
    }

    /// Gives the value of a member that is declared [with an initialiser](crate::Field::with_initialiser),
    /// after its class is defined. The default constructor needs it.
    pub fn state_initialiser(
        &mut self,
        field: FieldId,
        initialiser: impl Into<MemberInitialiser>,
    ) -> Result<()> {
        let (declaration, initialiser) = (self.field(field)?, initialiser.into());
        let refuse = |fault: &str| {
            let name = self.describe_field(field);
            Err(Error::new(format!("the member '{name}' {fault}")))
        };
        let earlier = self.implied.operations.initialisers.get(&field);
        if !declaration.has_initialiser() {
            return refuse("is not declared `with_initialiser`, which bears on its class's layout");
        } else if earlier.is_some_and(|earlier| *earlier != initialiser) {
            return refuse("has two initialisers");
        }
        if let MemberInitialiser::Function(id) = initialiser {
            let (ty, wanted) = (self.signature(id)?, self.unqualified(declaration.ty()));
            let kinds = [FunctionKind::Free, FunctionKind::Method(field.class())];
            if !kinds.contains(&self[id].kind())
                || !ty.parameters().is_empty()
                || self.unqualified(ty.result()) != wanted
            {
                let [wanted, result] = [wanted, ty.result()].map(|it| self.describe_type(it));
                return refuse(&format!(
                    "needs a free function or a method of its class that takes nothing and returns \
                    '{wanted}', not '{}', which returns '{result}'",
                    self.describe_function(id)
                ));
            }
        }
        (self.implied.operations.initialisers).insert(field, initialiser);
        Ok(())
    }

    /// What [`Self::state_initialiser`] was given, or an error if it was given nothing.
    pub fn member_initialiser(&self, field: FieldId) -> Result<&MemberInitialiser> {
        self.field(field)?;
        let stated = self.implied.operations.initialisers.get(&field);
        stated.ok_or_else(|| {
            Error::new(format!(
                "the initialiser of '{}' is unknown: give it with `state_initialiser`",
                self.describe_field(field)
            ))
        })
    }

    /// Whether the model has all the declarations of a class.
    pub(super) fn derives_operations(&self, class: ClassId) -> bool {
        self.is_defined(class) && self.classes[class.index()].provenance == Provenance::Described
    }

    /// Whether something holds of the definition of a class or of any of its bases.
    pub(super) fn any_in_hierarchy(
        &self,
        class: ClassId,
        holds: impl Fn(&ClassDefinition) -> bool,
    ) -> bool {
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(definition) = pending.pop().and_then(|it| self.known_definition(it)) {
            if holds(definition) {
                return true;
            }
            let bases = definition.bases().iter().map(Base::class);
            pending.extend(bases.filter(|&base| seen.insert(base)));
        }
        false
    }

    fn check_statement(&self, class: ClassId, operation: Operation, means: Means) -> Result<()> {
        let (definition, done) = (self.definition(class)?, operation.participle());
        let is_dynamic = |it: &ClassDefinition| {
            !it.virtual_functions().is_empty() || it.bases().iter().any(Base::is_virtual)
        };
        let id = match means {
            Means::Trivial if self.any_in_hierarchy(class, is_dynamic) => {
                let fault = format!("has a virtual table, so it cannot be {done} trivially");
                return self.refuse_class(class, fault);
            }
            Means::Function(id) => id,
            _ => return Ok(()),
        };
        let (parameters, kind) = (self.signature(id)?.parameters(), self[id].kind());
        let is_object = |ty: TypeId| self.as_class(ty) == Some(class);
        let is_reference = |&ty: &TypeId| match self[ty] {
            Type::LValueReference(referent) | Type::RValueReference(referent) => {
                is_object(referent)
            }
            _ => false,
        };
        let (own, what) = match operation.is_assignment() {
            true => (FunctionKind::Method(class), "a method"),
            false => (FunctionKind::Constructor(class), "a constructor"),
        };
        let sources = usize::from(operation != Operation::DefaultConstruct);
        let fits = match parameters {
            &[only] if kind == own && operation.is_assignment() && is_object(only) => true,
            _ => {
                (kind == own || kind == FunctionKind::Free)
                    && parameters.len() == sources + usize::from(kind != own)
                    && parameters.iter().all(is_reference)
            }
        };
        let function = || self.describe_function(id);
        if !fits {
            let name = self.describe_type(class.ty());
            let (own, free) = match sources {
                0 => ("nothing", "a reference"),
                _ => ("a reference to its class", "two references"),
            };
            let fault = format!(
                "cannot be {done} by '{}': that needs {what} of its own that takes {own}, or a free \
                function that takes {free} to '{name}'",
                function()
            );
            return self.refuse_class(class, fault);
        }
        if matches!(operation.as_copy(), Operation::CopyConstruct)
            && self.derives_operations(class)
            && self.facts(class).stated.passing.is_none()
            && definition.passing() != Some(Passing::Indirect)
            && self[id].name().arguments().is_none()
        {
            let fault = format!(
                "would be passed as a C struct, so to be {done} by '{}' it must state its passing",
                function()
            );
            return self.refuse_class(class, fault);
        }
        Ok(())
    }
}
