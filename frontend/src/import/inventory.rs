//! What has been imported, and the ways to import more that only `debug` uses. Those declare and
//! never define, and give nothing for what the model cannot describe. In an open unit they add no
//! function or variable, whose linkage may still depend on its being used.

use std::hash::Hash;

use cxxlift_abi::{EnumId, FunctionId, Model, Name, NamespaceId, Type, VariableId};
use cxxlift_clang_bridge::{Decl, Enclosing, TypeKind};
use cxxlift_lowering::Module;

use super::{Imported, Importer};

fn in_order<'a, I: Copy + Ord + Hash>(
    pairs: impl Iterator<Item = (I, Decl<'a>)>,
) -> Vec<(I, Decl<'a>)> {
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable_by_key(|pair| pair.0);
    pairs
}

impl<'a, I: Copy + Ord + Hash> Imported<'a, I> {
    fn take_fresh(&mut self) -> Vec<(I, Decl<'a>)> {
        let fresh = std::mem::take(&mut self.fresh).into_iter();
        in_order(fresh.filter_map(|id| Some((id, self.decl(id)?))))
    }
}

impl<'a> Importer<'a> {
    /// The functions that have been imported since this was last asked, in order.
    pub(crate) fn take_fresh_functions(&mut self) -> Vec<(FunctionId, Decl<'a>)> {
        self.functions.take_fresh()
    }

    /// The same for the variables.
    pub(crate) fn take_fresh_variables(&mut self) -> Vec<(VariableId, Decl<'a>)> {
        self.variables.take_fresh()
    }

    /// Every function that was imported from a declaration, in order.
    pub(crate) fn all_functions(&self) -> Vec<(FunctionId, Decl<'a>)> {
        in_order(self.functions.decls.iter().map(|(&id, &decl)| (id, decl)))
    }

    /// Every variable that was imported from a declaration, in order.
    pub(crate) fn all_variables(&self) -> Vec<(VariableId, Decl<'a>)> {
        in_order(self.variables.decls.iter().map(|(&id, &decl)| (id, decl)))
    }

    pub(crate) fn all_enums(&self, model: &Model) -> Vec<(EnumId, Decl<'a>)> {
        in_order(self.types.iter().filter_map(|(&ty, &id)| match model[id] {
            Type::Enum(id)
                if ty == ty.canonical()
                    && let TypeKind::Enum(decl) = ty.kind(self.unit) =>
            {
                Some((id, decl))
            }
            _ => None,
        }))
    }

    /// In no particular order.
    pub(crate) fn inline_namespaces(&self) -> Vec<NamespaceId> {
        let inline = self
            .namespaces
            .iter()
            .filter(|(decl, _)| decl.details().is_inline_namespace);
        inline.map(|(_, &id)| id).collect()
    }

    pub(crate) fn declared_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Option<FunctionId> {
        match self.is_open() {
            true => self.functions.id(decl),
            false => self.declare_function(module, decl).ok(),
        }
    }

    pub(crate) fn declared_variable(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Option<VariableId> {
        match self.is_open() {
            true => self.variables.id(decl),
            false => self.declare_variable(module, decl).ok(),
        }
    }

    pub(crate) fn declared_namespace(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Option<NamespaceId> {
        self.namespace(module, decl.canonical()).ok()
    }

    pub(crate) fn alias_name(&mut self, module: &mut Module, alias: Decl<'a>) -> Option<Name> {
        let parent = alias.parent().map(Decl::canonical);
        let scope = self.scope(
            module,
            parent.map_or(Enclosing::Global, Enclosing::Declared),
        );
        Some(Name::new(scope.ok()?, alias.identifier()))
    }
}
