//! A relocatable object as the loader reads it, and the copy of it that a debugger gets.

use std::fmt::Display;
use std::mem::offset_of;

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex, elf};

use crate::lowering::model::{Error, Result};

type Header = elf::FileHeader64<LE>;
pub type Section = elf::SectionHeader64<LE>;
pub type Symbol = elf::Sym64<LE>;

pub struct Input<'a> {
    pub bytes: &'a [u8],
    header: &'a Header,
    pub sections: SectionTable<'a, Header>,
    pub symbols: SymbolTable<'a, Header>,
}

pub fn malformed(cause: impl Display) -> Error {
    Error::new(format!("the object is malformed: {cause}"))
}

pub fn has_flag(section: &Section, flag: u32) -> bool {
    section.sh_flags(LE) & u64::from(flag) != 0
}

impl<'a> Input<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let is_ours = |header: &&Header| {
            header.is_little_endian()
                && (header.e_type(LE), header.e_machine(LE)) == (elf::ET_REL, elf::EM_X86_64)
        };
        let header = Header::parse(bytes).ok().filter(is_ours);
        let header =
            header.ok_or_else(|| Error::new("this is not a relocatable x86-64 ELF object"))?;
        let sections = header.sections(LE, bytes).map_err(malformed)?;
        let symbols = (sections.symbols(LE, bytes, elf::SHT_SYMTAB)).map_err(malformed)?;
        Ok(Self {
            bytes,
            header,
            sections,
            symbols,
        })
    }

    pub fn section_name(&self, section: &Section) -> &'a [u8] {
        self.sections.section_name(LE, section).unwrap_or_default()
    }

    pub fn symbol(&self, index: SymbolIndex) -> Result<&'a Symbol> {
        self.symbols.symbol(index).map_err(malformed)
    }

    pub fn symbol_name(&self, symbol: &Symbol) -> Result<&'a str> {
        let name = self.symbols.symbol_name(LE, symbol).map_err(malformed)?;
        std::str::from_utf8(name).map_err(|_| malformed("a symbol's name is not UTF-8"))
    }

    /// The section that a symbol is defined in.
    pub fn section_of(&self, index: SymbolIndex) -> Result<Option<SectionIndex>> {
        (self.symbols.symbol_section(LE, self.symbol(index)?, index)).map_err(malformed)
    }

    /// The libraries that the object asks to be linked with.
    pub fn libraries(&self) -> Result<Vec<&'a [u8]>> {
        let mut names = Vec::new();
        for section in self.sections.iter() {
            if section.sh_type(LE) == elf::SHT_LLVM_DEPENDENT_LIBRARIES {
                let list = section.data(LE, self.bytes).map_err(malformed)?;
                names.extend(
                    list.split(|&byte| byte == 0)
                        .filter(|name| !name.is_empty()),
                );
            }
        }
        Ok(names)
    }

    /// A copy with the address of each loaded section, from which a debugger works out the rest. The
    /// aliases that join a module's parts are left out, or they would be shown in place of the real names.
    /// So are the thread-local variables.
    pub fn for_debugger(&self, address: impl Fn(SectionIndex) -> Option<usize>) -> Vec<u8> {
        let mut copy = self.bytes.to_vec();
        let headers = self.header.e_shoff(LE) as usize;
        for (index, _) in self.sections.enumerate() {
            if let Some(address) = address(index) {
                let field = headers + index.0 * size_of::<Section>() + offset_of!(Section, sh_addr);
                copy[field..field + 8].copy_from_slice(&address.to_le_bytes());
            }
        }
        for symbol in self.symbols.iter() {
            let is_alias = !symbol.is_local()
                && self
                    .symbol_name(symbol)
                    .is_ok_and(|it| it.starts_with(".L"));
            if is_alias || symbol.st_type() == elf::STT_TLS {
                let entry = std::ptr::from_ref(symbol).addr() - self.bytes.as_ptr().addr();
                copy[entry + offset_of!(Symbol, st_name)..][..4].fill(0);
            }
        }
        for table in self.sections.iter() {
            self.drop_thread_local_locations(table, &mut copy);
        }
        copy
    }

    /// A debugger would look for our thread-local variables among the executable's, and show wrong values.
    /// So the operation that follows each one's offset is made to give no location. `table` may be the
    /// relocations of any section.
    fn drop_thread_local_locations(&self, table: &Section, copy: &mut [u8]) -> Option<()> {
        const DW_OP_DROP: u8 = 0x13;
        const DW_OP_FORM_TLS_ADDRESS: u8 = 0x9b;
        const DW_OP_GNU_PUSH_TLS_ADDRESS: u8 = 0xe0;
        let (relocations, _) = table.rela(LE, self.bytes).ok()??;
        let section = self.sections.section(table.info_link(LE)).ok();
        let section = section.filter(|it| {
            self.section_name(it) == b".debug_info" && !has_flag(it, elf::SHF_COMPRESSED)
        })?;
        let contents = copy.get_mut(section.sh_offset(LE) as usize..)?;
        for relocation in relocations {
            if [elf::R_X86_64_DTPOFF32, elf::R_X86_64_DTPOFF64]
                .contains(&relocation.r_type(LE, false))
                && let Some(next) =
                    contents.get_mut((relocation.r_offset(LE) as usize).wrapping_add(8))
                && [DW_OP_FORM_TLS_ADDRESS, DW_OP_GNU_PUSH_TLS_ADDRESS].contains(next)
            {
                *next = DW_OP_DROP;
            }
        }
        Some(())
    }
}
