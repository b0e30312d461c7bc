//! The functions that g++ and Clang name differently.
//!
//! Clang's name for a specialisation shows its constraints, and the type of a parameter such as
//! `enable_if_t<..., int> = 0`; g++'s does not. That stops a link only when one unit defines the
//! function for the others. Such a definition gets both names, and a reference uses the peer's.
//! All other functions keep Clang's name alone, because g++'s can be the same for two overloads.

use std::ffi::OsString;

use cxxlift_abi::{Function, FunctionId, Linkage, Referent, Result, Symbol};
use cxxlift_clang_bridge::{Decl, Entry};
use cxxlift_lowering::Module;

use super::Importer;
use super::functions::supplied_symbol;

/// Whose name a reference uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Peer {
    Gcc,
    Clang,
}

impl Peer {
    /// g++ built the system's libraries, so it is the peer unless a flag rules it out.
    pub(crate) fn of(arguments: &[OsString]) -> Self {
        match arguments.iter().any(|it| it == "-fclang-abi-compat=latest") {
            true => Self::Clang,
            false => Self::Gcc,
        }
    }
}

impl<'a> Importer<'a> {
    /// Adapts the description of a function that has two names.
    pub(super) fn named_for_peers(&self, decl: Decl<'a>, function: Function) -> Function {
        let Some(gcc_symbol) = self.gcc_symbol(decl, &function) else {
            return function;
        };
        if !is_defined_here(decl, &function) {
            // g++ has no relative virtual tables.
            return match self.peer == Peer::Gcc && !self.unit.settings().relative_vtables {
                true => function.with_symbol(gcc_symbol),
                false => function,
            };
        }
        match function.linkage() {
            // A COMDAT group could give way to another unit's, which lacks the second name.
            Linkage::Vague | Linkage::Instantiated => function.with_linkage(Linkage::Weak),
            _ => function,
        }
    }

    /// Gives a function that has just been defined its second name, if it has one.
    pub(crate) fn define_gcc_name(
        &self,
        module: &mut Module,
        decl: Decl<'a>,
        id: FunctionId,
    ) -> Result<()> {
        let function = &module.model()[id];
        let symbol = self.gcc_symbol(decl, function);
        let Some(symbol) = symbol.filter(|_| is_defined_here(decl, function)) else {
            return Ok(());
        };
        let alias = function
            .clone()
            .with_symbol(symbol)
            .with_linkage(Linkage::Weak);
        let alias = module.model_mut().add_function(alias)?;
        module.define_alias(Referent::Function(alias), Referent::Function(id))
    }

    /// g++'s symbol, if it is not Clang's and other units depend on it.
    fn gcc_symbol(&self, decl: Decl<'a>, function: &Function) -> Option<Symbol> {
        let name = |entry: Entry| self.mangler.gcc_symbol(decl, entry);
        let differs = !matches!(function.symbol(), Symbol::Plain(_))
            && self.mangler.is_shared_specialisation(decl)
            && name(Entry::Complete) != self.mangler.symbol(decl, Entry::Complete);
        differs.then(|| supplied_symbol(&decl.function(self.unit), name))
    }
}

fn is_defined_here(decl: Decl<'_>, function: &Function) -> bool {
    function.linkage() != Linkage::AvailableExternally && decl.definition().is_some()
}
