//! Decides what each symbol of the objects stands for.
//!
//! | The objects' definition is | It gives way to |
//! |---|---|
//! | Strong | Nothing. It is an error if the JIT has the name already |
//! | Weak or common | What the JIT has |
//! | In a COMDAT group: inline, a virtual table, type information | That, and what a library has |
//!
//! A definition that gives way is still loaded, but nothing refers to it.

use std::collections::hash_map::Entry;

use object::read::elf::Sym;
use object::{LittleEndian as LE, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::Locate;
use super::input::{Input, has_flag, malformed};
use super::layout::{Area, Layout, Place};
use crate::lowering::model::{Error, Result};
use crate::names::{Definition, Names};
use crate::static_archives;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Own(Place),
    Outside(Definition),
}

/// Among the objects of one load, the greatest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    /// The size.
    Common(u64),
    Strong,
}

/// A symbol of one of the objects.
type Id = (usize, SymbolIndex);

pub struct Symbols<'s, 'a> {
    inputs: &'s [Input<'a>],
    names: &'s Names,
    locate: Locate<'s>,
    /// The strongest definition of each global name in the objects.
    chosen: FxHashMap<&'a str, (Id, Strength)>,
    /// What each global name that has been asked for stands for.
    globals: FxHashMap<&'a str, Target>,
    /// The jump that stands for each indirect function, by its resolver.
    indirect: FxHashMap<Place, Place>,
}

/// Whether a program may replace this function for all its libraries. Those of this process are bound
/// already, and would free the replacement's memory with the original.
fn is_allocator(symbol: &str) -> bool {
    const SHAPES: [&str; 4] = [
        "",
        "St11align_val_t",
        "RKSt9nothrow_t",
        "St11align_val_tRKSt9nothrow_t",
    ];
    let starts = ["_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"];
    let replaces = |start| {
        symbol
            .strip_prefix(start)
            .is_some_and(|rest| SHAPES.contains(&rest))
    };
    starts.into_iter().any(replaces) || ["malloc", "calloc", "realloc", "free"].contains(&symbol)
}

impl<'s, 'a> Symbols<'s, 'a> {
    pub fn new(inputs: &'s [Input<'a>], names: &'s Names, locate: Locate<'s>) -> Result<Self> {
        let mut chosen: FxHashMap<&str, (Id, Strength)> = FxHashMap::default();
        for (object, input) in inputs.iter().enumerate() {
            for (index, symbol) in input.symbols.enumerate() {
                let strength = match symbol.st_bind() {
                    _ if symbol.is_local() || symbol.is_undefined(LE) => continue,
                    _ if symbol.is_common(LE) => Strength::Common(symbol.st_size(LE)),
                    elf::STB_GLOBAL => Strength::Strong,
                    _ => Strength::Weak,
                };
                let name = input.symbol_name(symbol)?;
                if is_allocator(name) {
                    let spelled = names.libraries.spell(name);
                    let message = format!("'{spelled}' cannot be replaced in a running process");
                    return Err(Error::new(message).at(locate(name)));
                }
                let rival = chosen.get(name).map(|&(_, rival)| rival);
                if strength == Strength::Strong
                    && (rival == Some(strength) || names.exports.contains_key(name))
                {
                    return Err(names.defined_twice(name).at(locate(name)));
                }
                if rival < Some(strength) {
                    chosen.insert(name, ((object, index), strength));
                }
            }
        }
        Ok(Self {
            inputs,
            names,
            locate,
            chosen,
            globals: FxHashMap::default(),
            indirect: FxHashMap::default(),
        })
    }

    /// What a relocation's symbol stands for.
    pub fn target(&mut self, (object, index): Id, layout: &mut Layout<'a>) -> Result<Target> {
        if index.0 == 0 {
            return Ok(Target::Outside(Definition::Address(0)));
        }
        let input = &self.inputs[object];
        let symbol = input.symbol(index)?;
        if symbol.is_local() {
            return self.own((object, index), layout);
        }
        let (name, is_thread_local) =
            (input.symbol_name(symbol)?, symbol.st_type() == elf::STT_TLS);
        match self.global(name, is_thread_local, layout)? {
            Some(target) => Ok(target),
            None if symbol.is_weak() => Ok(Target::Outside(Definition::Address(0))),
            None => Err(self.names.undefined(name).at((self.locate)(name))),
        }
    }

    fn global(
        &mut self,
        name: &'a str,
        is_thread_local: bool,
        layout: &mut Layout<'a>,
    ) -> Result<Option<Target>> {
        if let Some(&target) = self.globals.get(name) {
            return Ok(Some(target));
        }
        let outside = || match is_thread_local {
            true => self.names.find_thread_local(name),
            false => self.names.find(name),
        };
        let bounds = |prefix| {
            layout
                .bounds
                .get(name.strip_prefix(prefix)?.as_bytes())
                .copied()
        };
        let target = if let Some(&(id, strength)) = self.chosen.get(name) {
            let earlier = match strength {
                // A cell for the unwinder must be near, and its address does not matter.
                _ if name.starts_with("DW.ref.") => None,
                Strength::Weak if self.is_shared_with_libraries(name, id)? => outside(),
                _ => self.names.exports.get(name).map(|it| it.definition),
            };
            match earlier {
                Some(definition) => Target::Outside(definition),
                None => self.own(id, layout)?,
            }
        } else if let Some((start, _)) = bounds("__start_") {
            Target::Own(start)
        } else if let Some((_, end)) = bounds("__stop_") {
            Target::Own(end)
        } else if let Some(bytes) = static_archives::variable(name) {
            Target::Own(layout.add(Area::ReadOnly, bytes)?)
        } else if let Some(definition) = outside() {
            Target::Outside(definition)
        } else {
            return Ok(None);
        };
        self.globals.insert(name, target);
        Ok(Some(target))
    }

    fn is_shared_with_libraries(&self, name: &str, (object, index): Id) -> Result<bool> {
        // A global `inline int index` has a plain name, and nothing to do with the C library's function.
        if !name.starts_with("_Z") && self.names.libraries.is_in_runtime(name) {
            return Ok(false);
        }
        let input = &self.inputs[object];
        let section = input
            .section_of(index)?
            .and_then(|it| input.sections.section(it).ok());
        Ok(input.symbol(index)?.st_visibility() == elf::STV_DEFAULT
            && section.is_some_and(|section| has_flag(section, elf::SHF_GROUP)))
    }

    /// The definition that this very symbol has.
    fn own(&mut self, (object, index): Id, layout: &mut Layout<'a>) -> Result<Target> {
        let input = &self.inputs[object];
        let symbol = input.symbol(index)?;
        let value = symbol.st_value(LE);
        if symbol.is_absolute(LE) {
            return Ok(Target::Outside(Definition::Address(value as usize)));
        }
        if symbol.is_common(LE) {
            return (layout.reserve(Area::Writable, symbol.st_size(LE), value)).map(Target::Own);
        }
        let section = input
            .section_of(index)?
            .and_then(|it| layout.place(object, it));
        let place = section
            .ok_or_else(|| malformed("a symbol's section is not loaded"))?
            .plus(value);
        if symbol.st_type() != elf::STT_GNU_IFUNC {
            return Ok(Target::Own(place));
        }
        // The resolver can run only when the code is no longer writable, so the function's address is
        // that of a jump through a cell.
        Ok(Target::Own(match self.indirect.entry(place) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let cell = layout.reserve(Area::ReadOnly, 8, 8)?;
                layout.indirect_functions.push((place, cell));
                *new.insert(layout.add_jump(cell)?)
            }
        }))
    }

    /// The names that are new to the JIT: what each stands for, and whether it is weak.
    pub fn exports(&mut self, layout: &mut Layout<'a>) -> Result<Vec<(&'a str, Target, bool)>> {
        let is_new =
            |name: &str| !self.names.exports.contains_key(name) && !name.starts_with("DW.ref.");
        let new = self.chosen.iter().filter(|(name, _)| is_new(name));
        let mut new: Vec<_> = new
            .map(|(&name, &(id, strength))| (id, name, strength))
            .collect();
        new.sort_unstable_by_key(|&((object, index), ..)| (object, index.0));
        let export = |(id, name, strength)| {
            Ok((name, self.target(id, layout)?, strength != Strength::Strong))
        };
        new.into_iter().map(export).collect()
    }
}
