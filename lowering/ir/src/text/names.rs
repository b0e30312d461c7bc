//! The names that symbols have in text, and the words for their properties.

use std::collections::HashSet;

use cxxlift_itanium::Entity;

use super::quoted;
use super::scanner::is_in_word;
use crate::{PrimaryMap, Program, Symbol, SymbolId, SymbolName};

/// A different name for each symbol of a program.
pub struct Names(PrimaryMap<SymbolId, String>);

impl Names {
    /// Names every symbol. One that has no name, or whose entity `mangle` cannot name, is called by its
    /// id.
    pub fn new(program: &Program, mangle: impl Fn(&Entity) -> Option<String>) -> Self {
        let mut taken = HashSet::new();
        let name = |(id, symbol): (SymbolId, &Symbol)| {
            let name = match &symbol.name {
                SymbolName::Entity(entity) => mangle(entity),
                SymbolName::Part(entity, suffix) => mangle(entity).map(|name| name + suffix),
                SymbolName::Label(label) => Some(format!("{label}.{}", id.0)),
                SymbolName::Parsed(name) => Some(name.to_string()),
                SymbolName::Anonymous => None,
            };
            let mut name = name.unwrap_or_else(|| id.to_string());
            while !taken.insert(name.clone()) {
                name = format!("{name}.{}", id.0);
            }
            match !name.is_empty() && name.chars().all(is_in_word) {
                true => format!("@{name}"),
                false => format!("@{}", quoted(name)),
            }
        };
        Self(program.symbols.iter().map(name).collect())
    }

    /// The name, with its `@`. A symbol that has been added since is called by its id.
    pub fn of(&self, symbol: SymbolId) -> String {
        let name = self.0.get(symbol).cloned();
        name.unwrap_or_else(|| format!("@{symbol}"))
    }
}

/// The flags of a symbol, each with the word that stands for it in text.
pub(super) fn marks(symbol: &mut Symbol) -> [(&'static str, &mut bool); 24] {
    let traits = &mut symbol.traits;
    [
        ("never_throws", &mut traits.never_throws),
        ("never_returns", &mut traits.never_returns),
        ("cold", &mut traits.is_cold),
        ("returns_twice", &mut traits.returns_twice),
        ("may_return_twice", &mut traits.may_return_twice),
        ("unoptimised", &mut traits.is_unoptimised),
        ("realigns_stack", &mut traits.realigns_stack),
        ("keeps_frame", &mut traits.keeps_frame),
        ("keeps_callers_frame", &mut traits.keeps_callers_frame),
        ("wants_canary", &mut traits.wants_canary),
        ("shuns_canary", &mut traits.shuns_canary),
        ("untracked", &mut traits.is_untracked),
        ("returns_indirectly", &mut traits.returns_indirectly),
        ("preserves_nothing", &mut traits.preserves_nothing),
        ("may_differ_elsewhere", &mut traits.may_differ_elsewhere),
        ("resumes_coroutine", &mut traits.resumes_coroutine),
        ("destroys_coroutine", &mut traits.destroys_coroutine),
        ("only_reads", &mut traits.only_reads),
        ("ignores_memory", &mut traits.ignores_memory),
        ("allocates", &mut traits.allocates),
        ("system", &mut traits.is_from_system_header),
        ("used", &mut symbol.is_used),
        ("retained", &mut symbol.is_retained),
        ("common", &mut symbol.is_common),
    ]
}
