//! Which classes are PODs for the purpose of layout (Itanium ABI 1.1), by the rules of C++03.
//!
//! That standard has no defaulted or deleted functions. They leave a class a POD here, as they do in
//! Clang, and in g++ before C++20.

use super::Subject;
use crate::{Access, Field, FunctionId, FunctionKind, Implementation, Model, Type};

impl Model {
    pub(super) fn derive_pod(&self, class: Subject) -> bool {
        class.definition.bases().is_empty()
            && !class.is_dynamic()
            && !class.destruction.is_user_provided
            && class
                .definition
                .fields()
                .iter()
                .all(|field| self.is_plain_field(field))
            && !self
                .members(class.id)
                .iter()
                .any(|&id| self.rules_out_pod(id))
    }

    fn is_plain_field(&self, field: &Field) -> bool {
        let has_plain_type = match self[self.innermost_element(field.ty())] {
            Type::Class(class) => self.facts(class).conclusions.is_pod,
            Type::LValueReference(_) | Type::RValueReference(_) | Type::Atomic(_) => false,
            _ => true,
        };
        let is_public = field.access() == Access::Public || field.is_padding();
        has_plain_type && is_public && !field.has_initialiser()
    }

    fn rules_out_pod(&self, id: FunctionId) -> bool {
        let function = &self[id];
        function.implementation() == Implementation::UserProvided
            && (matches!(function.kind(), FunctionKind::Constructor(_))
                || self
                    .assigns_from(function)
                    .is_some_and(|source| !source.is_rvalue))
    }
}
