//! Chooses the section for each definition, and fills `.init_array` and `.fini_array`.
//!
//! A COMDAT group's sections are named after their symbols, as in `.text._Z1fv`. The group alone would
//! tell them apart in a final link, but `mold -r` joins sections that have the same name.

use std::borrow::Cow;

use cxxlift_abi::{Align, DataKind, Error, Linkage, Result};
use cxxlift_ir::{
    Data, EntityRef, Moment, Mutability, Section, Symbol, SymbolId, SymbolKind, SymbolName,
};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_TLS, SHF_WRITE};

use super::Writer;
use super::symbols::checked;
use super::tables::{GroupIndex, SectionIndex};

/// The sections whose type follows from the start of their name.
const SPECIAL_SECTIONS: [(&str, u32); 6] = [
    (".bss", elf::SHT_NOBITS),
    (".tbss", elf::SHT_NOBITS),
    (".init_array", elf::SHT_INIT_ARRAY),
    (".fini_array", elf::SHT_FINI_ARRAY),
    (".preinit_array", elf::SHT_PREINIT_ARRAY),
    (".note", elf::SHT_NOTE),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Code,
    ExceptionTable,
    ReadOnly,
    Strings,
    /// Read-only once the dynamic linker has filled in its addresses.
    Relocated,
    Writable,
    Zeros,
    ThreadLocal,
    ThreadLocalZeros,
}

impl Contents {
    pub fn of(symbol: &Symbol, data: &Data) -> Self {
        let can_merge = data.mutability == Mutability::String
            && symbol.linkage == Linkage::Internal
            && symbol.align == Align::ONE
            && symbol.section.is_none();
        match symbol.kind {
            SymbolKind::ThreadLocal if data.is_zero() => Self::ThreadLocalZeros,
            SymbolKind::ThreadLocal => Self::ThreadLocal,
            _ if can_merge => Self::Strings,
            _ => match data.kind() {
                DataKind::Zeros => Self::Zeros,
                DataKind::Writable => Self::Writable,
                DataKind::Relocated => Self::Relocated,
                _ => Self::ReadOnly,
            },
        }
    }

    /// The name and flags of the usual section.
    fn section(self) -> (&'static str, u32) {
        let (name, flags) = match self {
            Self::Code => (".text", SHF_EXECINSTR),
            Self::ExceptionTable => (".gcc_except_table", 0),
            Self::ReadOnly => (".rodata", 0),
            Self::Strings => (".rodata.str1.1", SHF_MERGE | SHF_STRINGS),
            Self::Relocated => (".data.rel.ro", SHF_WRITE),
            Self::Writable => (".data", SHF_WRITE),
            Self::Zeros => (".bss", SHF_WRITE),
            Self::ThreadLocal => (".tdata", SHF_WRITE | SHF_TLS),
            Self::ThreadLocalZeros => (".tbss", SHF_WRITE | SHF_TLS),
        };
        (name, flags | SHF_ALLOC)
    }

    fn is_zeros(self) -> bool {
        matches!(self, Self::Zeros | Self::ThreadLocalZeros)
    }
}

fn section_type(name: &str) -> u32 {
    let is_named = |start: &str| {
        let rest = name.strip_prefix(start);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let special = SPECIAL_SECTIONS
        .into_iter()
        .find(|(start, _)| is_named(start));
    special.map_or(elf::SHT_PROGBITS, |(_, kind)| kind)
}

impl Writer<'_> {
    pub(super) fn section_for(
        &mut self,
        id: SymbolId,
        contents: Contents,
        group: Option<GroupIndex>,
    ) -> Result<SectionIndex> {
        let symbol = &self.program.symbols[id];
        let (usual_name, mut flags) = contents.section();
        if symbol.is_retained {
            flags |= elf::SHF_GNU_RETAIN;
        }
        if let Some(Section { name, is_for_zeros }) = &symbol.section {
            let kind = match is_for_zeros {
                true => elf::SHT_NOBITS,
                false => section_type(name),
            };
            let section = self
                .object
                .section(checked(name, "section")?.into(), kind, flags, group);
            if self.object.sections[section.0].kind == elf::SHT_NOBITS && !contents.is_zeros() {
                let message =
                    format!("section '{name}' can hold only variables that start as zero");
                return Err(Error::new(message));
            }
            return Ok(section);
        }
        let is_separate = group.is_some()
            || symbol.is_retained
            || match contents {
                Contents::Code => self.options.function_sections,
                Contents::Strings => false,
                _ => self.options.data_sections,
            };
        let own_name = &self.names[id.index()];
        let name = match symbol.name {
            _ if !is_separate => Cow::from(usual_name),
            SymbolName::Entity(_) => [usual_name, own_name].join(".").into(),
            _ => format!("{usual_name}.{own_name}.{}", id.index()).into(),
        };
        Ok(self
            .object
            .section(name, section_type(usual_name), flags, group))
    }

    pub(super) fn standard_section(
        &mut self,
        contents: Contents,
        suffix: Option<&str>,
        group: Option<GroupIndex>,
    ) -> SectionIndex {
        let (name, flags) = contents.section();
        let kind = section_type(name);
        let name = suffix.map_or(Cow::from(name), |suffix| format!("{name}.{suffix}").into());
        self.object.section(name, kind, flags, group)
    }

    /// Lists the libraries that lld adds to the link. Other linkers pass over the section.
    pub(super) fn add_libraries(&mut self) -> Result<()> {
        for name in &self.program.libraries {
            let (kind, flags) = (elf::SHT_LLVM_DEPENDENT_LIBRARIES, SHF_MERGE | SHF_STRINGS);
            let section = self.object.section(".deplibs".into(), kind, flags, None);
            let entry = format!("{}\0", checked(name, "library")?);
            self.object.append(section, entry.as_bytes(), Align::ONE)?;
        }
        Ok(())
    }

    pub(super) fn add_hooks(&mut self) -> Result<()> {
        for hook in &self.program.hooks {
            let array = match hook.moment {
                Moment::Start => ".init_array",
                _ => ".fini_array",
            };
            let name = match hook.priority {
                Some(priority) => format!("{array}.{priority:05}").into(),
                None => array.into(),
            };
            let flags = SHF_ALLOC | SHF_WRITE;
            let section = self.object.section(name, section_type(array), flags, None);
            let function = self.refer(hook.function);
            self.add_pointer(section, function)?;
        }
        Ok(())
    }
}
