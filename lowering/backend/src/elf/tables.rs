//! An object in the making: its sections, symbols and COMDAT groups, in ELF's own terms.

use std::borrow::Cow;

use cxxlift_abi::{Align, Bytes, Error, Result};
use object::elf;
use rustc_hash::FxHashMap;

/// The largest size of a section, since code reaches data through 32-bit displacements. Zero-filled
/// sections take no room in the file, and are left for the linker to judge.
const SECTION_LIMIT: Bytes = Bytes::new(1 << 31);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SectionIndex(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolIndex(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct GroupIndex(pub usize);

#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub section: SectionIndex,
    pub offset: Bytes,
}

impl Position {
    pub fn plus(self, distance: u64) -> Self {
        // Assembly can put a symbol before its section, at a distance that has wrapped around.
        let offset = Bytes::new(self.offset.get().wrapping_add(distance));
        Self { offset, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    pub kind: u32,
    pub target: SymbolIndex,
    pub addend: i64,
}

impl Relocation {
    pub fn new(kind: u32, target: SymbolIndex, addend: i64) -> Self {
        Self {
            kind,
            target,
            addend,
        }
    }
}

pub(super) struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: u32,
    pub flags: u32,
    pub group: Option<GroupIndex>,
    pub align: Align,
    pub size: Bytes,
    /// The contents, which are empty for `SHT_NOBITS`.
    pub bytes: Vec<u8>,
    pub relocations: Vec<(Bytes, Relocation)>,
    symbol: Option<SymbolIndex>,
}

pub(super) struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub kind: u8,
    pub binding: u8,
    pub visibility: u8,
    /// The symbol's position and size, once it is defined in a section.
    pub definition: Option<(Position, Bytes)>,
    pub unplaced: Option<Unplaced>,
}

/// A definition that is in no section: a number, or a common block that the linker places.
#[derive(Clone, Copy)]
pub(super) struct Unplaced {
    /// `SHN_ABS` or `SHN_COMMON`.
    pub section: u16,
    /// The number, or the block's alignment.
    pub value: u64,
    pub size: Bytes,
}

pub(super) struct Group<'a> {
    pub name: Cow<'a, str>,
    /// The symbol in the group that has the group's name, if there is one.
    pub signature: Option<SymbolIndex>,
    pub sections: Vec<SectionIndex>,
}

#[derive(Default)]
pub(super) struct Object<'a> {
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub groups: Vec<Group<'a>>,
    /// The key is the name, the group and the `SHF_GNU_RETAIN` flag. The flag is part of it so that a
    /// retained definition does not keep its neighbours alive.
    sections_by_name: FxHashMap<(Cow<'a, str>, Option<GroupIndex>, u32), SectionIndex>,
    groups_by_name: FxHashMap<Cow<'a, str>, GroupIndex>,
}

impl<'a> Object<'a> {
    /// Finds or adds a section. A section that is asked for with different flags gets them all.
    pub fn section(
        &mut self,
        name: Cow<'a, str>,
        kind: u32,
        flags: u32,
        group: Option<GroupIndex>,
    ) -> SectionIndex {
        let next = SectionIndex(self.sections.len());
        let index = *self
            .sections_by_name
            .entry((name.clone(), group, flags & elf::SHF_GNU_RETAIN))
            .or_insert(next);
        if index == next {
            self.sections.push(Section {
                name,
                kind,
                flags,
                group,
                align: Align::ONE,
                size: Bytes::ZERO,
                bytes: Vec::new(),
                relocations: Vec::new(),
                symbol: None,
            });
            if let Some(group) = group {
                self.groups[group.0].sections.push(index);
            }
        }
        self.sections[index.0].flags |= flags;
        index
    }

    pub fn group(&mut self, name: Cow<'a, str>) -> GroupIndex {
        *self.groups_by_name.entry(name).or_insert_with_key(|name| {
            self.groups.push(Group {
                name: name.clone(),
                signature: None,
                sections: Vec::new(),
            });
            GroupIndex(self.groups.len() - 1)
        })
    }

    pub fn append(&mut self, index: SectionIndex, bytes: &[u8], align: Align) -> Result<Position> {
        self.append_padded(index, bytes, Bytes::new(bytes.len() as u64), align)
    }

    /// Appends bytes, and zeros up to the given size.
    pub fn append_padded(
        &mut self,
        index: SectionIndex,
        bytes: &[u8],
        size: Bytes,
        align: Align,
    ) -> Result<Position> {
        let section = &mut self.sections[index.0];
        let offset = section.size.align_to(align);
        section.size = offset + size;
        section.align = section.align.max(align);
        let has_bytes = section.kind != elf::SHT_NOBITS;
        let limit = if has_bytes {
            SECTION_LIMIT
        } else {
            Bytes::LIMIT
        };
        if section.size > limit {
            let name = &section.name;
            return Err(Error::new(format!(
                "section '{name}' is too large: the limit is {limit} bytes"
            )));
        }
        if has_bytes {
            let padding = if section.flags & elf::SHF_EXECINSTR == 0 {
                0
            } else {
                crate::x86_64::PADDING
            };
            section.bytes.resize(offset.get() as usize, padding);
            section.bytes.extend_from_slice(bytes);
            section.bytes.resize(section.size.get() as usize, 0);
        }
        Ok(Position {
            section: index,
            offset,
        })
    }

    pub fn relocate(&mut self, field: Position, relocation: Relocation) {
        (self.sections[field.section.0].relocations).push((field.offset, relocation));
    }

    /// Adds a symbol that is yet to be defined.
    pub fn add_symbol(&mut self, name: Cow<'a, str>, kind: u8, binding: u8) -> SymbolIndex {
        self.symbols.push(Symbol {
            name,
            kind,
            binding,
            visibility: elf::STV_DEFAULT,
            definition: None,
            unplaced: None,
        });
        SymbolIndex(self.symbols.len() - 1)
    }

    pub fn add_local(&mut self, name: &'a str, kind: u8) -> SymbolIndex {
        self.add_symbol(name.into(), kind, elf::STB_LOCAL)
    }

    pub fn define(&mut self, symbol: SymbolIndex, position: Position, size: Bytes) {
        self.symbols[symbol.0].definition = Some((position, size));
    }

    pub fn definition(&self, symbol: SymbolIndex) -> Option<(Position, Bytes)> {
        self.symbols[symbol.0].definition
    }

    /// The symbol for the start of this very section, which no other definition can replace.
    pub fn section_symbol(&mut self, section: SectionIndex) -> SymbolIndex {
        self.sections[section.0].symbol.unwrap_or_else(|| {
            let symbol = self.add_local("", elf::STT_SECTION);
            let offset = Bytes::ZERO;
            self.define(symbol, Position { section, offset }, Bytes::ZERO);
            *self.sections[section.0].symbol.insert(symbol)
        })
    }
}
