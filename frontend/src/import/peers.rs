//! The functions that g++ and Clang name differently.
//!
//! That stops a link only when one unit defines the function for the others. Such a definition gets
//! both names, and a reference uses the peer's.
//!
//! g++ shows less in a name than Clang does, so it may have one name for two overloads, and then
//! cannot compile a unit that uses both. Such namesakes get Clang's names.

use std::ffi::OsString;

use cxxlift_abi::{
    Dialect, Function, FunctionId, Linkage, Model, Name, Referent, Result, Scope, Symbol,
    TemplateArgument, Unqualified,
};
use cxxlift_clang_bridge::Decl;
use cxxlift_itanium::{mangle, mangle_in};
use cxxlift_lowering::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Importer;

/// Whose name a reference uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Peer {
    /// That of the target's dialect.
    Target,
    Clang,
}

impl Peer {
    pub(crate) fn of(arguments: &[OsString]) -> Self {
        let names_clang = |it: &OsString| it.as_encoded_bytes().starts_with(b"-fclang-abi-compat=");
        match arguments.iter().any(names_clang) {
            true => Self::Clang,
            false => Self::Target,
        }
    }
}

/// The functions that are to have Clang's names because g++ has one name for several.
pub(crate) type Namesakes<'a> = FxHashSet<Decl<'a>>;

impl<'a> Importer<'a> {
    /// The name of a template's specialisation that another unit may define.
    pub(super) fn name_for_peer(&self, decl: Decl<'a>, name: Name) -> Name {
        let is_reference = self.peer == Peer::Clang
            && (name.arguments().is_some() || name.constraint().is_some())
            && self.mangler.is_shared_function(decl)
            && !self.is_defined_here(decl);
        match is_reference {
            true => name.with_dialect(Dialect::Clang),
            false => name,
        }
    }

    fn is_defined_here(&self, decl: Decl<'a>) -> bool {
        decl.definition().is_some()
            && super::symbols::linkage(&decl.symbol(self.unit)) != Linkage::AvailableExternally
    }

    /// Adds a function to the model, and notes whether its definition is to have a second name.
    pub(super) fn add_with_second_name(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        function: Function,
    ) -> Result<FunctionId> {
        let is_shared = *function.symbol() == Symbol::Mangled
            && function.name().dialect().is_none()
            && self.mangler.is_shared_function(decl)
            && self.is_defined_here(decl);
        let id = module.model_mut().add_function(function)?;
        let model = module.model();
        let name_in = |dialect| mangle_in(model, &id.into(), dialect).ok();
        if !is_shared
            || name_in(Dialect::Gcc)
                .zip(name_in(Dialect::Clang))
                .is_none_or(|(a, b)| a == b)
        {
            return Ok(id);
        }
        let id = match model[id].linkage() {
            // A COMDAT group could give way to another unit's, which lacks the second name.
            Linkage::Vague | Linkage::Instantiated => {
                let function = model[id].clone().with_linkage(Linkage::Weak);
                module.model_mut().add_function(function)?
            }
            _ => id,
        };
        self.twice_named.insert(id);
        Ok(id)
    }

    /// Gives each function that needs one its second name, unless that is the name of another too.
    pub(crate) fn define_second_names(
        &self,
        module: &mut Module,
        defined: &[FunctionId],
    ) -> Result<()> {
        let model = module.model();
        let other = match model.target().dialect() {
            Dialect::Gcc => Dialect::Clang,
            _ => Dialect::Gcc,
        };
        if self.twice_named.is_empty() {
            return Ok(());
        }
        let ambiguous = self.alike(model, |id| mangle_in(model, &id.into(), other));
        let needs_alias =
            |id: &&FunctionId| self.twice_named.contains(id) && !ambiguous.contains(id);
        for &id in defined.iter().filter(needs_alias) {
            let function = module.model()[id].clone();
            let name = function.name().clone().with_dialect(other);
            let alias = function.with_name(name).with_linkage(Linkage::Weak);
            let alias = module.model_mut().add_function(alias)?;
            module.define_alias(Referent::Function(alias), Referent::Function(id))?;
        }
        Ok(())
    }

    /// The namesakes that this import was told of, and those that it has found, if it found any.
    pub(crate) fn more_namesakes(&self, model: &Model) -> Option<Namesakes<'a>> {
        let found = self.alike(model, |id| mangle(model, &id.into()));
        let mut namesakes = self.namesakes.clone();
        namesakes.extend(found.into_iter().filter_map(|id| self.functions.decl(id)));
        (model.target().dialect() == Dialect::Gcc && namesakes.len() > self.namesakes.len())
            .then_some(namesakes)
    }

    /// The functions that have the symbol of another. Only overloaded templates with the same
    /// arguments, and constrained functions, are mangled to find out.
    fn alike(
        &self,
        model: &Model,
        symbol: impl Fn(FunctionId) -> Result<String>,
    ) -> FxHashSet<FunctionId> {
        type Overloads<'m> = (Scope, &'m Unqualified, Vec<&'m TemplateArgument>);
        let mut overloads: FxHashMap<Overloads<'_>, Vec<FunctionId>> = FxHashMap::default();
        let constrained: FxHashSet<_> = (self.functions.decls.keys().map(|&id| model[id].name()))
            .filter(|name| name.constraint().is_some())
            .map(|name| (name.scope(), name.unqualified()))
            .collect();
        for &id in self.functions.decls.keys() {
            let name = model[id].name();
            if name.arguments().is_some()
                || constrained.contains(&(name.scope(), name.unqualified()))
            {
                let arguments = name
                    .arguments()
                    .unwrap_or_default()
                    .iter()
                    .map(TemplateArgument::undeclared);
                let key = (name.scope(), name.unqualified(), arguments.collect());
                overloads.entry(key).or_default().push(id);
            }
        }
        let mut by_symbol: FxHashMap<String, Vec<FunctionId>> = FxHashMap::default();
        for id in overloads
            .into_values()
            .filter(|set| set.len() > 1)
            .flatten()
        {
            if let Ok(symbol) = symbol(id) {
                by_symbol.entry(symbol).or_default().push(id);
            }
        }
        by_symbol
            .into_values()
            .filter(|set| set.len() > 1)
            .flatten()
            .collect()
    }
}
