//! Runs the system's assembler on a module's assembly, and merges what it makes into our object.
//!
//! The two then behave as one assembly file: each side can name the other's local symbols.

use std::fmt::Write as _;
use std::process::Command;

use cxxlift_abi::{Align, Bytes, Error, Result};
use object::read::elf::{ElfFile64, SectionHeader as _, Sym as _};
use object::{LittleEndian as LE, elf};

use super::Writer;
use super::tables::{Position, Relocation, SymbolIndex};
use crate::ir::{Definition, Program};

/// The assembler's object, if the program has anything for it.
pub(super) fn assemble(program: &Program, names: &[String]) -> Result<Option<Vec<u8>>> {
    let mut text = program.assembly.clone();
    for (symbol, name) in program.symbols.iter().zip(names) {
        if let Definition::Assembly(body) = &symbol.definition {
            let start =
                format!(".text; .p2align 4; .type {name},@function; {name}: .cfi_startproc");
            let _ = writeln!(text, "{start}\n{body}\n.cfi_endproc; .size {name},.-{name}");
        }
    }
    if text.is_empty() {
        return Ok(None);
    }
    let failed = |cause| Error::new(format!("cannot run 'as' for inline assembly: {cause}"));
    let folder = tempfile::tempdir().map_err(failed)?;
    let [source, object] = ["inline.s", "inline.o"].map(|name| folder.path().join(name));
    std::fs::write(&source, text).map_err(failed)?;
    let mut command = Command::new("as");
    let output = command
        .arg("--64")
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .output()
        .map_err(failed)?;
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!(
            "the assembler refuses inline assembly:\n{}",
            messages.trim_end()
        )));
    }
    std::fs::read(object).map(Some).map_err(failed)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot read the assembler's object: {cause}"))
}

fn text(name: object::read::Result<&[u8]>) -> Result<&str> {
    str::from_utf8(name.map_err(unreadable)?).map_err(unreadable)
}

impl<'a> Writer<'a> {
    /// To be called once our definitions are declared, and before they refer to anything.
    pub(super) fn merge(&mut self, bytes: &'a [u8]) -> Result<()> {
        let file = ElfFile64::<LE>::parse(bytes).map_err(unreadable)?;
        let starts = self.merge_sections(&file)?;
        let table = file.elf_symbol_table();
        let mut symbols = Vec::new();
        for (index, symbol) in table.enumerate() {
            let section = table
                .symbol_section(LE, symbol, index)
                .map_err(unreadable)?;
            let start = section.and_then(|section| *starts.get(section.0)?);
            symbols.push(self.merge_symbol(text(table.symbol_name(LE, symbol))?, symbol, start)?);
        }
        for header in file.elf_section_table().iter() {
            let Some((entries, _)) = header.rela(LE, bytes).map_err(unreadable)? else {
                continue;
            };
            let Some(&Some(start)) = starts.get(header.sh_info(LE) as usize) else {
                continue;
            };
            for entry in entries {
                let target = symbols
                    .get(entry.r_sym(LE, false) as usize)
                    .copied()
                    .flatten();
                let target = target.ok_or_else(|| unreadable("a relocation has no symbol"))?;
                let relocation =
                    Relocation::new(entry.r_type(LE, false), target, entry.r_addend.get(LE));
                self.object
                    .relocate(start.plus(entry.r_offset.get(LE)), relocation);
            }
        }
        Ok(())
    }

    /// Gives where each section now starts. Ours are still empty, so its symbol can stand for that.
    fn merge_sections(&mut self, file: &ElfFile64<'a, LE>) -> Result<Vec<Option<Position>>> {
        let (sections, symbols, bytes) = (
            file.elf_section_table(),
            file.elf_symbol_table(),
            file.data(),
        );
        let mut groups = vec![None; sections.len()];
        let mut starts = vec![None; sections.len()];
        for (index, header) in sections.enumerate() {
            if let Some((_, members)) = header.group(LE, bytes).map_err(unreadable)? {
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
                elf::SHT_NULL | elf::SHT_GROUP | elf::SHT_RELA | elf::SHT_SYMTAB | elf::SHT_STRTAB
            ) {
                continue;
            }
            let name = text(sections.section_name(LE, header))?;
            // Merging is only an economy, and so is dropping a section along with another.
            let dropped = elf::SHF_MERGE | elf::SHF_STRINGS | elf::SHF_LINK_ORDER | elf::SHF_GROUP;
            let flags = header.sh_flags(LE) as u32 & !dropped;
            let section = self
                .object
                .section(name.into(), kind, flags, groups[index.0]);
            let (contents, size) = (
                header.data(LE, bytes).map_err(unreadable)?,
                header.sh_size(LE),
            );
            let align = Align::new(header.sh_addralign(LE)).unwrap_or_default();
            let start = self
                .object
                .append_padded(section, contents, Bytes::new(size), align)?;
            if start.offset != Bytes::ZERO {
                return Err(Error::new(format!(
                    "assembly with two sections '{name}' is not supported"
                )));
            }
            starts[index.0] = Some(start);
        }
        Ok(starts)
    }

    fn merge_symbol(
        &mut self,
        name: &'a str,
        symbol: &elf::Sym64<LE>,
        start: Option<Position>,
    ) -> Result<Option<SymbolIndex>> {
        let (kind, binding) = (symbol.st_type(), symbol.st_bind());
        let index = match start {
            Some(start) if kind == elf::STT_SECTION => self.object.section_symbol(start.section),
            Some(start) => {
                if self.globals.contains_key(name) {
                    return Err(Error::new(format!("symbol '{name}' is defined twice")));
                }
                let index = self.object.add_symbol(name.into(), kind, binding);
                let size = Bytes::new(symbol.st_size(LE));
                self.object
                    .define(index, start.plus(symbol.st_value(LE)), size);
                self.globals.insert(name, index);
                index
            }
            None if binding == elf::STB_LOCAL => return Ok(None),
            None if symbol.is_undefined(LE) => self.import(name, binding),
            None => {
                let message =
                    format!("'{name}' in assembly is common or absolute, which is not supported");
                return Err(Error::new(message));
            }
        };
        let entry = &mut self.object.symbols[index.0];
        if kind == elf::STT_TLS {
            entry.kind = kind;
        }
        if symbol.st_visibility() != elf::STV_DEFAULT {
            entry.visibility = symbol.st_visibility();
        }
        Ok(Some(index))
    }
}
