//! Turns an [`Object`] into the bytes of a file.
//!
//! The `object` crate's low-level writer wants everything reserved, and then written in the same order.
//! The crate's high-level writer would leave relocations out of their section's group, which the gABI
//! forbids.

use cxxlift_abi::{Error, Result};
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};

use super::symbols::checked;
use super::tables::{Group, Object, Section};

const RELA_PREFIX: &str = ".rela";

/// Where a section, or the table of its relocations, goes.
#[derive(Clone, Copy)]
struct Header {
    index: SectionIndex,
    name: StringId,
    offset: usize,
}

struct Layout {
    groups: Vec<(Header, SymbolIndex)>,
    /// Each section, and its relocations if it has any.
    sections: Vec<(Header, Option<Header>)>,
    /// The symbol table, after its null entry.
    entries: Vec<Sym>,
    locals: u32,
    /// For each of the object's symbols, its place in the table.
    symbols: Vec<SymbolIndex>,
}

pub(super) fn write(object: &Object, source_name: &str) -> Result<Vec<u8>> {
    let rela_name = |section: &Section| [RELA_PREFIX, &section.name].concat();
    let rela_names: Vec<_> = object.sections.iter().map(rela_name).collect();
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    let mut layout = Layout::reserve_sections(&mut writer, object, &rela_names);
    layout.reserve_symbols(&mut writer, object, checked(source_name, "source file")?);
    layout.reserve_tables(&mut writer);

    let header = FileHeader {
        os_abi: if has_gnu_extensions(object) {
            elf::ELFOSABI_GNU
        } else {
            elf::ELFOSABI_SYSV
        },
        abi_version: 0,
        e_type: elf::ET_REL,
        e_machine: elf::EM_X86_64,
        e_entry: 0,
        e_flags: 0,
    };
    let failed = |cause| Error::new(format!("cannot make the object file: {cause}"));
    writer.write_file_header(&header).map_err(failed)?;
    layout.write_contents(&mut writer, object);
    layout.write_headers(&mut writer, object);
    Ok(bytes)
}

/// Whether the object uses a binding, symbol type or section flag that only GNU defines. Linkers give
/// such values their GNU meanings only in a file whose header names the GNU ABI.
fn has_gnu_extensions(object: &Object) -> bool {
    let (mut symbols, mut sections) = (object.symbols.iter(), object.sections.iter());
    symbols.any(|it| it.binding == elf::STB_GNU_UNIQUE || it.kind == elf::STT_GNU_IFUNC)
        || sections.any(|section| section.flags & elf::SHF_GNU_RETAIN != 0)
}

/// The number of sections in a group, with their relocations.
fn member_count(group: &Group, object: &Object) -> usize {
    let sections = group.sections.iter().map(|index| &object.sections[index.0]);
    sections
        .map(|section| 1 + usize::from(!section.relocations.is_empty()))
        .sum()
}

/// A section's alignment within the file. Linkers read the file into memory and do not map it, so more
/// than 16 bytes would only waste space.
fn file_alignment(section: &Section) -> usize {
    section.align.get().min(16) as usize
}

impl Layout {
    fn reserve_sections<'a>(
        writer: &mut Writer<'a>,
        object: &'a Object,
        rela_names: &'a [String],
    ) -> Self {
        fn header<'a>(writer: &mut Writer<'a>, name: &'a str, offset: usize) -> Header {
            Header {
                index: writer.reserve_section_index(),
                name: writer.add_section_name(name.as_bytes()),
                offset,
            }
        }
        writer.reserve_file_header();
        writer.reserve_null_section_index();
        // A group's header must come before those of its members.
        let group = |group| {
            let offset = writer.reserve_comdat(member_count(group, object));
            (header(writer, ".group", offset), SymbolIndex(0))
        };
        let groups = object.groups.iter().map(group).collect();
        let section = |(section, rela_name): (&'a Section, &'a String)| {
            let offset = writer.reserve(section.bytes.len(), file_alignment(section));
            let contents = header(writer, &section.name, offset);
            let relocations = (!section.relocations.is_empty()).then(|| {
                let offset = writer.reserve_relocations(section.relocations.len(), true);
                header(writer, rela_name, offset)
            });
            (contents, relocations)
        };
        Self {
            groups,
            sections: object
                .sections
                .iter()
                .zip(rela_names)
                .map(section)
                .collect(),
            entries: Vec::with_capacity(object.symbols.len() + 1),
            locals: 0,
            symbols: vec![SymbolIndex(0); object.symbols.len()],
        }
    }

    /// Reserves the entries of the symbol table, in which local symbols must come before the others.
    fn reserve_symbols<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        object: &'a Object,
        source: &'a str,
    ) {
        writer.reserve_null_symbol_index();
        let blank = Sym {
            name: None,
            section: None,
            st_info: 0,
            st_other: 0,
            st_shndx: elf::SHN_UNDEF,
            st_value: 0,
            st_size: 0,
        };
        let mut add = |writer: &mut Writer<'a>, name: &'a str, entry: Sym| {
            let name = (!name.is_empty()).then(|| writer.add_string(name.as_bytes()));
            self.entries.push(Sym { name, ..entry });
            writer.reserve_symbol_index(entry.section)
        };
        if !source.is_empty() {
            let (st_info, st_shndx) = (elf::STT_FILE, elf::SHN_ABS);
            add(
                writer,
                source,
                Sym {
                    st_info,
                    st_shndx,
                    ..blank
                },
            );
        }
        // A group that is named after none of its members gets a symbol just to carry the name.
        for (group, (header, signature)) in object.groups.iter().zip(&mut self.groups) {
            if group.signature.is_none() {
                let section = Some(header.index);
                *signature = add(writer, &group.name, Sym { section, ..blank });
            }
        }
        for wants_local in [true, false] {
            self.locals = writer.symbol_count();
            for (symbol, index) in object.symbols.iter().zip(&mut self.symbols) {
                if (symbol.binding == elf::STB_LOCAL) != wants_local {
                    continue;
                }
                let mut entry = Sym {
                    st_info: symbol.binding << 4 | symbol.kind,
                    st_other: symbol.visibility,
                    ..blank
                };
                if let Some((position, size)) = symbol.definition {
                    entry.section = Some(self.sections[position.section.0].0.index);
                    (entry.st_value, entry.st_size) = (position.offset.get(), size.get());
                } else if let Some(unplaced) = symbol.unplaced {
                    entry.st_shndx = unplaced.section;
                    (entry.st_value, entry.st_size) = (unplaced.value, unplaced.size.get());
                }
                *index = add(writer, &symbol.name, entry);
            }
        }
        for (group, (_, signature)) in object.groups.iter().zip(&mut self.groups) {
            *signature = group
                .signature
                .map_or(*signature, |symbol| self.symbols[symbol.0]);
        }
    }

    fn reserve_tables(&self, writer: &mut Writer) {
        writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
    }

    fn write_contents(&self, writer: &mut Writer, object: &Object) {
        for group in &object.groups {
            writer.write_comdat_header();
            for member in &group.sections {
                let (contents, relocations) = self.sections[member.0];
                for header in std::iter::once(contents).chain(relocations) {
                    writer.write_comdat_entry(header.index);
                }
            }
        }
        for (section, (contents, relocations)) in object.sections.iter().zip(&self.sections) {
            writer.pad_until(contents.offset);
            writer.write(&section.bytes);
            if let Some(relocations) = relocations {
                writer.pad_until(relocations.offset);
            }
            for (offset, relocation) in &section.relocations {
                let entry = Rel {
                    r_offset: offset.get(),
                    r_sym: self.symbols[relocation.target.0].0,
                    r_type: relocation.kind,
                    r_addend: relocation.addend,
                };
                writer.write_relocation(true, &entry);
            }
        }
        writer.write_null_symbol();
        self.entries
            .iter()
            .for_each(|entry| writer.write_symbol(entry));
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();
    }

    fn write_headers(&self, writer: &mut Writer, object: &Object) {
        let symtab = writer.symtab_index();
        writer.write_null_section_header();
        for (group, &(header, signature)) in object.groups.iter().zip(&self.groups) {
            let count = member_count(group, object);
            writer.write_comdat_section_header(
                header.name,
                symtab,
                signature,
                header.offset,
                count,
            );
        }
        for (section, (contents, relocations)) in object.sections.iter().zip(&self.sections) {
            let in_group = section.group.map_or(0, |_| elf::SHF_GROUP);
            let header = SectionHeader {
                name: Some(contents.name),
                sh_type: section.kind,
                sh_flags: (section.flags | in_group).into(),
                sh_addr: 0,
                sh_offset: contents.offset as u64,
                sh_size: section.size.get(),
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.align.get(),
                sh_entsize: match section.kind {
                    elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY => 8,
                    _ => u64::from(section.flags & elf::SHF_STRINGS != 0),
                },
            };
            writer.write_section_header(&header);
            if let Some(relocations) = relocations {
                let entry_size = size_of::<elf::Rela64<Endianness>>() as u64;
                writer.write_section_header(&SectionHeader {
                    name: Some(relocations.name),
                    sh_type: elf::SHT_RELA,
                    sh_flags: (elf::SHF_INFO_LINK | in_group).into(),
                    sh_offset: relocations.offset as u64,
                    sh_size: section.relocations.len() as u64 * entry_size,
                    sh_link: symtab.0,
                    sh_info: contents.index.0,
                    sh_addralign: 8,
                    sh_entsize: entry_size,
                    ..header
                });
            }
        }
        writer.write_symtab_section_header(self.locals);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
