//! Takes the sections, symbols and relocations of the assembler's object into ours.

use cxxlift_abi::{Align, Bytes, Error, Result};
use object::read::elf::{ElfFile64, SectionHeader as _, Sym as _};
use object::{LittleEndian as LE, elf};

use super::Assembled;
use super::source::{REFERENCES, STAND_IN, Source, declared_binding};
use crate::elf::Writer;
use crate::elf::tables::{Position, Relocation, SymbolIndex, Unplaced};

/// What one of the assembler's sections has become.
#[derive(Clone, Copy)]
enum Merged {
    /// The section is one of the file's own tables, and is not copied.
    Nothing,
    Contents(Position),
    /// The section stands for this definition of ours.
    StandIn(SymbolIndex),
    References,
}

/// A symbol that the assembly puts within one of our definitions, which has no position yet.
pub(in crate::elf) struct Alias {
    symbol: SymbolIndex,
    within: SymbolIndex,
    offset: u64,
    size: Bytes,
}

impl Alias {
    pub(super) fn new(symbol: SymbolIndex, within: SymbolIndex) -> Self {
        Self {
            symbol,
            within,
            offset: 0,
            size: Bytes::ZERO,
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot read the assembler's object: {cause}"))
}

fn text(name: object::read::Result<&[u8]>) -> Result<&str> {
    str::from_utf8(name.map_err(unreadable)?).map_err(unreadable)
}

impl<'a> Writer<'a> {
    /// Takes the assembler's object into ours. This must come before our definitions refer to anything.
    pub(in crate::elf) fn merge(&mut self, assembled: &'a Assembled) -> Result<()> {
        let Assembled { bytes, source } = assembled;
        let file = ElfFile64::<LE>::parse(&**bytes).map_err(unreadable)?;
        let sections = self.merge_sections(&file, source)?;
        let merged = |index: usize| sections.get(index).copied().unwrap_or(Merged::Nothing);

        // A definition that is missing from the assembler's table has been renamed by `.symver`.
        let mut is_renamed = vec![true; self.object.symbols.len()];
        let table = file.elf_symbol_table();
        let mut symbols = Vec::new();
        for (index, symbol) in table.enumerate() {
            let section = table.symbol_section(LE, symbol, index);
            let section = merged(section.map_err(unreadable)?.map_or(0, |it| it.0));
            let ours = self.merge_symbol(text(table.symbol_name(LE, symbol))?, symbol, section)?;
            if let Some(is_renamed) = ours.and_then(|it| is_renamed.get_mut(it.0)) {
                *is_renamed = false;
            }
            symbols.push(ours);
        }
        for defined in source.defined.iter().filter(|it| is_renamed[it.0]) {
            self.object.symbols[defined.0].binding = elf::STB_LOCAL;
        }

        for header in file.elf_section_table().iter() {
            let Some((entries, _)) = header.rela(LE, &**bytes).map_err(unreadable)? else {
                continue;
            };
            for entry in entries {
                let target = symbols.get(entry.r_sym(LE, false) as usize).copied();
                let target = target
                    .flatten()
                    .ok_or_else(|| unreadable("a relocation has no symbol"))?;
                let (offset, addend) = (entry.r_offset.get(LE), entry.r_addend.get(LE));
                match merged(header.sh_info(LE) as usize) {
                    Merged::Contents(start) => {
                        let relocation = Relocation::new(entry.r_type(LE, false), target, addend);
                        self.object.relocate(start.plus(offset), relocation);
                    }
                    Merged::References => {
                        let name = source.imported.get(offset as usize / 8);
                        let name = name.ok_or_else(|| unreadable("a reference is not ours"))?;
                        self.redirect(name, target, addend)?;
                    }
                    Merged::Nothing | Merged::StandIn(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Makes our references to `name` lead to `target`, as the assembler has made its own reference do.
    fn redirect(&mut self, name: &'a str, target: SymbolIndex, addend: i64) -> Result<()> {
        if self
            .globals
            .get(name)
            .is_some_and(|&own| self.is_defined(own))
        {
            return Ok(());
        }
        if addend != 0 {
            return Err(Error::new(format!(
                "assembly that puts '{name}' at a distance from an imported symbol is not supported"
            )));
        }
        self.globals.insert(name, target);
        Ok(())
    }

    fn merge_sections(&mut self, file: &ElfFile64<'a, LE>, source: &Source) -> Result<Vec<Merged>> {
        let (sections, symbols, bytes) = (
            file.elf_section_table(),
            file.elf_symbol_table(),
            file.data(),
        );
        let mut groups = vec![None; sections.len()];
        let mut merged = vec![Merged::Nothing; sections.len()];
        for (index, header) in sections.enumerate() {
            if let Some((elf::GRP_COMDAT, members)) = header.group(LE, bytes).map_err(unreadable)? {
                let signature = symbols.symbol(object::SymbolIndex(header.sh_info(LE) as usize));
                let name = text(signature.and_then(|symbol| symbols.symbol_name(LE, symbol)))?;
                let group = self.object.group(name.into());
                members
                    .iter()
                    .for_each(|member| groups[member.get(LE) as usize] = Some(group));
            }
            let kind = header.sh_type(LE);
            if matches!(
                kind,
                elf::SHT_NULL
                    | elf::SHT_GROUP
                    | elf::SHT_RELA
                    | elf::SHT_SYMTAB
                    | elf::SHT_SYMTAB_SHNDX
                    | elf::SHT_STRTAB
            ) {
                continue;
            }
            let name = text(sections.section_name(LE, header))?;
            let number = name.strip_prefix(STAND_IN).and_then(|it| it.parse().ok());
            merged[index.0] = match number.and_then(|number: usize| source.defined.get(number)) {
                Some(&definition) => Merged::StandIn(definition),
                None if name == REFERENCES => Merged::References,
                None => {
                    // Merging constants and dropping a section along with another only save space, so
                    // their flags can go. The group's flag is set again when the file is written.
                    let dropped =
                        elf::SHF_MERGE | elf::SHF_STRINGS | elf::SHF_LINK_ORDER | elf::SHF_GROUP;
                    let flags = header.sh_flags(LE) as u32 & !dropped;
                    let section = (self.object).section(name.into(), kind, flags, groups[index.0]);
                    if self.object.sections[section.0].kind != kind {
                        return Err(Error::new(format!(
                            "assembly with two types of section '{name}' is not supported"
                        )));
                    }
                    let contents = header.data(LE, bytes).map_err(unreadable)?;
                    let size = Bytes::new(header.sh_size(LE));
                    let align = Align::new(header.sh_addralign(LE)).unwrap_or_default();
                    Merged::Contents(self.object.append_padded(section, contents, size, align)?)
                }
            };
        }
        Ok(merged)
    }

    fn merge_symbol(
        &mut self,
        name: &'a str,
        symbol: &elf::Sym64<LE>,
        section: Merged,
    ) -> Result<Option<SymbolIndex>> {
        let (kind, binding) = (symbol.st_type(), symbol.st_bind());
        let (offset, size) = (symbol.st_value(LE), Bytes::new(symbol.st_size(LE)));
        let index = match section {
            Merged::Contents(start) if kind == elf::STT_SECTION && start.offset == Bytes::ZERO => {
                return Ok(Some(self.object.section_symbol(start.section)));
            }
            Merged::Contents(start) => {
                let index = self.add_merged(name, kind, binding)?;
                self.object.define(index, start.plus(offset), size);
                index
            }
            Merged::StandIn(within) => {
                let ours = &mut self.object.symbols[within.0];
                let symbol = if ours.name == name {
                    ours.kind = kind;
                    if binding != declared_binding(ours) {
                        ours.binding = binding;
                    }
                    within
                } else {
                    self.add_merged(name, kind, binding)?
                };
                self.aliases.push(Alias {
                    symbol,
                    within,
                    offset,
                    size,
                });
                symbol
            }
            _ if kind == elf::STT_FILE || name.is_empty() => return Ok(None),
            _ if symbol.is_undefined(LE) => self.import(name, binding),
            // Such a symbol only carries the name of a group.
            _ if !symbol.is_absolute(LE) && !symbol.is_common(LE) => return Ok(None),
            _ => {
                let index = self.add_merged(name, kind, binding)?;
                self.object.symbols[index.0].unplaced = Some(Unplaced {
                    section: symbol.st_shndx(LE),
                    value: offset,
                    size,
                });
                index
            }
        };
        self.settled.insert(index, !symbol.is_undefined(LE));
        let entry = &mut self.object.symbols[index.0];
        if kind == elf::STT_TLS {
            entry.kind = kind;
        }
        if symbol.st_visibility() != elf::STV_DEFAULT {
            entry.visibility = symbol.st_visibility();
        }
        Ok(Some(index))
    }

    /// Adds a symbol that the assembly defines. A section symbol gets here only if its section does not
    /// start one of ours, and becomes a local label.
    fn add_merged(&mut self, name: &'a str, kind: u8, binding: u8) -> Result<SymbolIndex> {
        if kind == elf::STT_SECTION {
            return Ok(self.object.add_local(".Lsection", elf::STT_NOTYPE));
        }
        let index = self.object.add_symbol(name.into(), kind, binding);
        match self.globals.insert(name, index) {
            Some(_) => Err(Error::new(format!("symbol '{name}' is defined twice"))),
            None => Ok(index),
        }
    }

    /// Defines the symbols that lie within our definitions, which must all have their positions by now.
    pub(in crate::elf) fn place_assembly_aliases(&mut self) {
        for alias in std::mem::take(&mut self.aliases) {
            if let Some((start, whole)) = self.object.definition(alias.within) {
                let has_own_size = alias.size != Bytes::ZERO || alias.offset != 0;
                let size = if has_own_size { alias.size } else { whole };
                self.object
                    .define(alias.symbol, start.plus(alias.offset), size);
            }
        }
    }
}
