//! The `operator delete` that a virtual destructor finds in its class ([class.free], [expr.delete]).

use super::{Subject, Triviality};
use crate::{
    ClassDefinition, ClassId, Deallocator, FunctionId, Model, Name, Result, Scope, Type, TypeId,
    Unqualified,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Deallocation {
    /// The classes in which a lookup of `operator delete` ends.
    scopes: Vec<ClassId>,
    pub chosen: Option<Deallocator>,
}

impl Model {
    /// Where a lookup ends, and the function that the definition names.
    pub(super) fn stated_deallocation(
        &self,
        class: ClassId,
        definition: &ClassDefinition,
    ) -> Deallocation {
        let mut scopes = vec![class];
        if self.operators_delete(class).next().is_none() {
            let bases = definition.bases().iter();
            let inherited =
                bases.flat_map(|base| &self.facts(base.class()).conclusions.deallocation.scopes);
            let mut found: Vec<ClassId> = inherited.copied().collect();
            found.sort_unstable();
            found.dedup();
            let is_hidden = |&scope: &ClassId| found.iter().any(|&it| self.derives_from(it, scope));
            scopes = found.iter().copied().filter(|it| !is_hidden(it)).collect();
        }
        let chosen = definition.deallocator();
        Deallocation { scopes, chosen }
    }

    pub(super) fn derive_deallocation(&self, class: Subject) -> Result<Deallocation> {
        let scopes = self.stated_deallocation(class.id, class.definition).scopes;
        let has_deleting_variant =
            class.destruction.is_virtual && class.destruction.triviality != Triviality::Deleted;
        let chosen = match (class.stated.deallocator, scopes.as_slice()) {
            (None, &[scope]) if has_deleting_variant => Some(self.choose(class.id, scope)?),
            (None, [_, _, ..]) if has_deleting_variant => {
                return self.refuse_class(class.id, "inherits more than one 'operator delete'");
            }
            (stated, _) => stated,
        };
        Ok(Deallocation { scopes, chosen })
    }

    fn operators_delete(&self, class: ClassId) -> impl Iterator<Item = FunctionId> {
        let members = self.members(class).iter().copied();
        members.filter(|&id| *self[id].name().unqualified() == Unqualified::Operator("delete"))
    }

    /// A destroying one is preferred, and then one that takes no size.
    fn choose(&self, class: ClassId, scope: ClassId) -> Result<Deallocator> {
        let mut usual: Vec<_> = (self
            .operators_delete(scope)
            .filter_map(|id| self.as_usual(id)))
        .collect();
        if usual.iter().any(Deallocator::is_destroying) {
            usual.retain(Deallocator::is_destroying);
        }
        let Some(&best) = usual.iter().min_by_key(|it| it.takes_size()) else {
            return self.refuse_class(
                class,
                "has a virtual destructor, and no usual 'operator delete'",
            );
        };
        // The choice then depends on the class's alignment, which only its layout gives.
        if (usual.iter()).any(|it| it.takes_alignment() != best.takes_alignment()) {
            let fault = "has an 'operator delete' with an alignment and one without, so its \
                definition must state the deallocator";
            return self.refuse_class(class, fault);
        }
        Ok(best)
    }

    /// What a function takes after the pointer, unless it is a placement form.
    fn as_usual(&self, id: FunctionId) -> Option<Deallocator> {
        let ty = self.signature_of(id);
        let mut rest = ty.parameters().iter().copied().skip(1).peekable();
        let mut takes = |is_it: &dyn Fn(TypeId) -> bool| rest.next_if(|&ty| is_it(ty)).is_some();
        let deallocator = Deallocator::new(id)
            .with_destroying(takes(&|ty| self.is_from_std(ty, "destroying_delete_t")))
            .with_size(takes(&|ty| ty == TypeId::UNSIGNED_LONG))
            .with_alignment(takes(&|ty| self.is_from_std(ty, "align_val_t")));
        let is_usual =
            rest.next().is_none() && !ty.is_variadic() && self[id].name().arguments().is_none();
        is_usual.then_some(deallocator)
    }

    fn is_from_std(&self, ty: TypeId, identifier: &str) -> bool {
        let name = match self[ty] {
            Type::Class(id) => self[id].name(),
            Type::Enum(id) => self[id].name(),
            _ => return false,
        };
        name.identifier() == Some(identifier)
            && matches!(name.scope(), Scope::Namespace(id) if self[id] == Name::from("std"))
    }
}
