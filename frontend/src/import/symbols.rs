//! What functions, variables and types have in common for the linker.

use cxxlift_abi::{Checks, Error, Linkage, Result, Symbol, Visibility};
use cxxlift_clang_bridge::{self as bridge, Decl, Entry, Requests, SymbolFacts};

use super::Importer;

/// The targets that forbid registers which any of our code may use.
const FEWER_REGISTERS: [&str; 6] = [
    "general-regs-only",
    "no-sse",
    "no-sse2",
    "no-x87",
    "no-80387",
    "soft-float",
];

impl<'a> Importer<'a> {
    /// The facts about the symbol of a function or variable, unless we cannot honour them.
    pub(super) fn symbol_facts(&self, decl: Decl<'a>) -> Result<SymbolFacts<'a>> {
        let facts = decl.symbol(self.unit);
        let target = String::from_utf8_lossy(facts.target);
        let mut features = target.split(',').map(str::trim);
        let restriction = features.find(|feature| FEWER_REGISTERS.contains(feature));
        let refused = match restriction {
            _ if facts.is_register => "a global register variable".to_owned(),
            Some(feature) => format!("the target '{feature}'"),
            None => return Ok(facts),
        };
        Err(Error::new(format!("{refused} is not supported")))
    }

    /// The checks that a function or variable does without. An ignore list has Clang's name for it.
    pub(super) fn unchecked(&self, decl: Decl<'a>, symbol: &Symbol) -> Checks {
        self.exemptions.unchecked(self.unit, decl, || match symbol {
            Symbol::Plain(name) => name.clone(),
            _ => self.mangler.symbol(decl, Entry::Base),
        })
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
        // Clang's way to ask that no prefix be added, and ELF adds none.
        let label = label.strip_prefix(b"\x01").unwrap_or(label);
        let identifier = decl.identifier();
        let c_name = || match identifier.strip_prefix("__builtin_") {
            Some(name) if decl.callee(self.unit).has_library_version => Some(name.to_owned()),
            _ => self.mangler.has_c_name(decl).then(|| identifier.to_owned()),
        };
        Ok(text(label)?.or_else(c_name).map(Symbol::Plain))
    }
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

/// The same for a function or variable, whose attributes may say that any definition will do.
pub(super) fn requested_linkage(
    decl: Decl<'_>,
    facts: &SymbolFacts<'_>,
    requests: &Requests<'_>,
) -> Linkage {
    match linkage(facts) {
        Linkage::External if requests.is_select_any && decl.definition().is_some() => {
            Linkage::Instantiated
        }
        linkage => linkage,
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
