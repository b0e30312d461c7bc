//! What functions, variables and types have in common for the linker.

use cxxlift_abi::{Error, Linkage, Result, Symbol, Visibility};
use cxxlift_clang_bridge::{self as bridge, Decl, SymbolFacts};

use super::Importer;

impl<'a> Importer<'a> {
    /// The facts about the symbol of a function or variable, unless we cannot honour them.
    pub(super) fn symbol_facts(&self, decl: Decl<'a>) -> Result<SymbolFacts<'a>> {
        let facts = decl.symbol(self.unit);
        match facts.special_attribute {
            "" => Ok(facts),
            "register" => Err(Error::new("a global register variable is not supported")),
            "target" => Err(Error::new("function multiversioning is not supported")),
            other => Err(Error::new(format!(
                "the attribute '{other}' is not supported"
            ))),
        }
    }

    /// The symbol of a function or variable, if it is not mangled.
    pub(super) fn plain_symbol(
        &self,
        decl: Decl<'a>,
        facts: &SymbolFacts<'a>,
    ) -> Result<Option<Symbol>> {
        let label = if facts.is_weak_reference {
            facts.alias
        } else {
            facts.label
        };
        let identifier = decl.identifier();
        let c_name = || match identifier.strip_prefix("__builtin_") {
            Some(name) if decl.callee(self.unit).has_library_version => Some(name.to_owned()),
            _ => self.mangler.has_c_name(decl).then(|| identifier.to_owned()),
        };
        Ok(text(label)?.or_else(c_name).map(Symbol::Plain))
    }
}

pub(super) fn is_supplied(symbol: &Symbol) -> bool {
    matches!(symbol, Symbol::Supplied(_) | Symbol::SuppliedVariants(_))
}

pub(super) fn linkage(facts: &SymbolFacts<'_>) -> Linkage {
    match facts.linkage {
        _ if facts.is_weak_reference => Linkage::Weak,
        bridge::Linkage::Internal => Linkage::Internal,
        _ if facts.is_weak => Linkage::Weak,
        bridge::Linkage::Discardable => Linkage::Vague,
        bridge::Linkage::Instantiated => Linkage::Instantiated,
        bridge::Linkage::AvailableExternally => Linkage::AvailableExternally,
        _ => Linkage::External,
    }
}

pub(super) fn visibility(facts: &SymbolFacts<'_>) -> Visibility {
    match facts.visibility {
        bridge::Visibility::Hidden => Visibility::Hidden,
        bridge::Visibility::Protected => Visibility::Protected,
        _ => Visibility::Default,
    }
}

/// The name of a symbol or a section, if the source gives one.
pub(super) fn text(bytes: &[u8]) -> Result<Option<String>> {
    match str::from_utf8(bytes) {
        Ok("") => Ok(None),
        Ok(text) if !text.contains('\0') => Ok(Some(text.to_owned())),
        _ => Err(Error::new(format!(
            "the name \"{}\" is not UTF-8 text without zero bytes",
            bytes.escape_ascii()
        ))),
    }
}
