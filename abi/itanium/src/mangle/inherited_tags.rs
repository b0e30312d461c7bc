//! How g++ finds the ABI tags that an entity inherits (section 5.1.2).
//!
//! It compares two sets. One has the tags of every class in a variable's type or a function's
//! result. The other has those of the entity's scopes, template arguments and parameters. A class
//! has the tags of its scopes and of its type arguments as well as its own.

use cxxlift_abi::{
    FunctionId, Linkage, Mention, Model, Name, Scope, TemplateArgument, Type, TypeId, Unqualified,
    VariableId,
};
use rustc_hash::FxHashSet;

use super::Mangler;
use super::encoding::Role;
use crate::deeper;
use crate::dialect::names::NAMED_BEFORE_DEDUCTION;

impl<'m> Mangler<'m> {
    pub(super) fn tags_inherited_by_function(&self, id: FunctionId, role: Role) -> Vec<&'m str> {
        let (model, function) = (self.model, &self.model[id]);
        let result = self.inheriting_result(id, role);
        let Some(result) = result.filter(|_| function.linkage() != Linkage::Internal) else {
            return Vec::new();
        };
        self.tags_not_shown(result, function.name(), model.signature_of(id).parameters())
    }

    pub(super) fn tags_inherited_by_variable(&self, id: VariableId) -> Vec<&'m str> {
        match &self.model[id] {
            variable if variable.linkage() == Linkage::Internal => Vec::new(),
            variable => self.tags_not_shown(variable.ty(), variable.name(), &[]),
        }
    }

    /// The result of a function, unless its name shows that already.
    fn inheriting_result(&self, id: FunctionId, role: Role) -> Option<TypeId> {
        let is_conversion = matches!(
            self.model[id].name().unqualified(),
            Unqualified::Conversion(_)
        );
        let result = self.model.deduced_result(id);
        let is_too_late = self.model[id].name().has_guard_before_deduction()
            && self.follows(NAMED_BEFORE_DEDUCTION)
            && !matches!(role, Role::Operand);
        (!is_conversion && !is_too_late && !self.shows_result(id))
            .then(|| result.unwrap_or(self.model.signature_of(id).result()))
    }

    fn tags_not_shown(&self, ty: TypeId, name: &'m Name, parameters: &[TypeId]) -> Vec<&'m str> {
        let mut inherited = Collector::new(self);
        inherited.ty(ty);
        if !inherited.tags.is_empty() {
            let mut shown = Collector::new(self);
            shown.name(name);
            shown.arguments(name.arguments().unwrap_or_default());
            parameters.iter().for_each(|&ty| shown.ty(ty));
            inherited.tags.retain(|tag| !shown.tags.contains(tag));
        }
        inherited.tags
    }
}

/// Gathers the tags of types and names.
struct Collector<'a, 'm> {
    mangler: &'a Mangler<'m>,
    model: &'m Model,
    tags: Vec<&'m str>,
    seen: FxHashSet<Mention>,
}

impl<'a, 'm> Collector<'a, 'm> {
    fn new(mangler: &'a Mangler<'m>) -> Self {
        Self {
            mangler,
            model: mangler.model,
            tags: Vec::new(),
            seen: FxHashSet::default(),
        }
    }

    fn ty(&mut self, ty: TypeId) {
        let model = self.model;
        match &model[ty] {
            Type::Void
            | Type::Bool
            | Type::Integer(_)
            | Type::BitInt { .. }
            | Type::Float(_)
            | Type::Dependent(_) => {}
            _ if !self.seen.insert(Mention::Type(ty)) => {}
            &Type::Class(id) => deeper(|| {
                self.name(model[id].name());
                self.arguments(model[id].name().arguments().unwrap_or_default());
            }),
            &Type::Enum(id) => self.name(model[id].name()),
            compound => compound.for_each_mention(&mut |part| {
                if let Mention::Type(part) = part {
                    deeper(|| self.ty(part));
                }
            }),
        }
    }

    fn arguments(&mut self, arguments: &[TemplateArgument]) {
        for argument in arguments {
            match argument {
                &TemplateArgument::Type(ty) => self.ty(ty),
                TemplateArgument::Pack(elements) => self.arguments(elements),
                TemplateArgument::Declared(_, inner) => self.arguments(std::slice::from_ref(inner)),
                _ => {}
            }
        }
    }

    /// The tags of a name's declaration and of its scopes.
    fn name(&mut self, name: &'m Name) {
        for tag in name.tags() {
            if !self.tags.contains(&tag.as_str()) {
                self.tags.push(tag);
            }
        }
        self.scope(name.scope());
    }

    fn scope(&mut self, scope: Scope) {
        let model = self.model;
        match scope {
            Scope::Namespace(id) => deeper(|| self.name(&model[id])),
            Scope::Initialiser(owner) => self.scope(model[owner].scope()),
            Scope::DefaultArgument(function, _) => self.scope(model[function].name().scope()),
            Scope::Class(id) => self.ty(id.ty()),
            Scope::Function(id) if self.seen.insert(Mention::Function(id)) => {
                deeper(|| self.name(model[id].name()));
                self.inherited_by_scope(id);
            }
            _ => {}
        }
    }

    /// What a function inherits is among its own tags by the time that its locals are named.
    fn inherited_by_scope(&mut self, id: FunctionId) {
        let Some(result) = self.mangler.inheriting_result(id, Role::Scope) else {
            return;
        };
        let mut of_result = Self::new(self.mangler);
        of_result.seen.clone_from(&self.seen);
        of_result
            .seen
            .retain(|part| matches!(part, Mention::Function(_)));
        of_result.ty(result);
        if !of_result.tags.is_empty() {
            let mut shown = Self::new(self.mangler);
            let parameters = self.model.signature_of(id).parameters();
            parameters.iter().for_each(|&ty| shown.ty(ty));
            self.tags.extend(
                of_result
                    .tags
                    .iter()
                    .filter(|tag| !shown.tags.contains(tag)),
            );
        }
    }
}
