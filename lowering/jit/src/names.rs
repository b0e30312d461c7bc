//! The global names that a JIT knows, and the order in which they are searched.

use std::ffi::c_void;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::libraries::Libraries;
use crate::lifetime::Resident;
use crate::lowering::model::{Error, Result};
use crate::static_archives;
use crate::thread_locals::{self, Index};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Definition {
    Address(usize),
    ThreadLocal(Index),
}

impl Definition {
    /// Where it is for this thread.
    pub fn address(self) -> *mut c_void {
        match self {
            Self::Address(address) => address as *mut c_void,
            // SAFETY: an index comes from a library, which is never closed, or from the JIT that is asked.
            Self::ThreadLocal(index) => unsafe { thread_locals::address(&index) },
        }
    }
}

/// What a load or the host has defined.
#[derive(Clone, Copy)]
pub struct Export {
    pub definition: Definition,
    /// Whether it would have given way to a strong definition, had that come first.
    pub is_weak: bool,
}

pub struct Names {
    pub exports: FxHashMap<Box<str>, Export>,
    stand_ins: FxHashMap<&'static str, usize>,
    pub libraries: Libraries,
}

impl Names {
    pub fn new(resident: &Arc<Resident>) -> Result<Self> {
        Ok(Self {
            exports: FxHashMap::default(),
            libraries: Libraries::new()?,
            stand_ins: static_archives::functions(resident)?,
        })
    }

    pub fn define(&mut self, symbol: &str, address: usize) -> Result<()> {
        if self.exports.contains_key(symbol) {
            return Err(self.defined_twice(symbol));
        }
        let export = Export {
            definition: Definition::Address(address),
            is_weak: false,
        };
        self.exports.insert(symbol.into(), export);
        Ok(())
    }

    pub fn find(&self, symbol: &str) -> Option<Definition> {
        if let Some(export) = self.exports.get(symbol) {
            return Some(export.definition);
        }
        let address =
            (self.stand_ins.get(symbol).copied()).or_else(|| self.libraries.find(symbol))?;
        Some(Definition::Address(address))
    }

    /// The same for a thread-local variable, which code finds anew in each thread.
    pub fn find_thread_local(&self, symbol: &str) -> Option<Definition> {
        if let Some(export) = self.exports.get(symbol) {
            return Some(export.definition);
        }
        let address = self.libraries.find(symbol)?;
        Some(
            Index::in_library(address)
                .map_or(Definition::Address(address), Definition::ThreadLocal),
        )
    }

    /// Finds an export by its name in C++, with or without the parameters. It takes time in proportion
    /// to the number of exports.
    pub fn find_spelled(&self, name: &str) -> Result<Definition> {
        let mut found: Vec<(String, &str, Definition)> = Vec::new();
        for (symbol, export) in &self.exports {
            let spelled = self.libraries.spell(symbol);
            let is_parameter_list = |rest: &str| {
                rest.starts_with('(') && !rest[rest.rfind(')').unwrap_or(0)..].contains("::")
            };
            let untagged = spelled.replace("[abi:cxx11]", "");
            if spelled == name
                || (untagged.strip_prefix(name))
                    .is_some_and(|it| it.is_empty() || is_parameter_list(it))
            {
                found.push((spelled, symbol, export.definition));
            }
        }
        if found.iter().any(|(spelled, ..)| spelled == name) {
            found.retain(|(spelled, ..)| spelled == name);
        }
        let Some(&(.., first)) = found.first() else {
            return Err(self.undefined(name));
        };
        if found.iter().all(|&(.., definition)| definition == first) {
            return Ok(first);
        }
        let describe = |(spelled, symbol, _): &(String, &str, _)| format!("'{spelled}' ({symbol})");
        let mut choices: Vec<String> = found.iter().map(describe).collect();
        choices.sort();
        let choices = choices.join(" or ");
        Err(Error::new(format!(
            "'{name}' is ambiguous: it could be {choices}"
        )))
    }

    pub fn undefined(&self, symbol: &str) -> Error {
        let name = self.libraries.spell(symbol);
        Error::new(format!(
            "'{name}' is not defined by anything loaded, the process or a library"
        ))
    }

    pub fn defined_twice(&self, symbol: &str) -> Error {
        let name = self.libraries.spell(symbol);
        Error::new(match self.exports.get(symbol) {
            Some(earlier) if earlier.is_weak => {
                format!(
                    "'{name}' is defined twice: its weak or inline definition is in use already"
                )
            }
            _ => format!("'{name}' is defined twice"),
        })
    }
}
