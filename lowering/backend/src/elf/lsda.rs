//! Writes a function's language-specific data area (LSDA): the tables from which `__gxx_personality_v0`
//! learns where an exception lands and which clauses catch it.
//!
//! ```text
//! header           the encodings, and the distance to the end of the type table
//! call sites       start, length, landing pad, action
//! actions          selector, distance to the next action
//! type table       selector n, ..., selector 1
//! specifications
//! ```

use cxxlift_abi::{Align, Result};
use gimli::write::{EndianVec, Writer as _};
use gimli::{DW_EH_PE_omit, DW_EH_PE_uleb128, LittleEndian};
use object::elf;

use super::Writer;
use super::eh_frame::{INDIRECT, internal};
use super::placement::Contents;
use super::tables::{GroupIndex, Position, Relocation, SymbolIndex};
use crate::codegen::Handlers;

pub(crate) const TYPE_ENTRY_SIZE: usize = 4;
/// ld.bfd relocates `.eh_frame` before it drops the entries of unused functions, and takes a distance
/// that is 0 at that moment for "no area". The field that holds the distance is at an odd address, so
/// an area at an even address is safe.
const AREA_ALIGN: Align = Align::new(2).unwrap();

/// The bytes of the area, and the position of the end of its type table.
pub(crate) fn encode(handlers: &Handlers) -> gimli::write::Result<(Vec<u8>, usize)> {
    let mut sites = EndianVec::new(LittleEndian);
    for site in &handlers.call_sites {
        for field in [
            site.start,
            site.end - site.start,
            site.landing_pad,
            site.action,
        ] {
            sites.write_uleb128(field.into())?;
        }
    }
    let mut tables = EndianVec::new(LittleEndian);
    tables.write_u8(DW_EH_PE_uleb128.0)?;
    tables.write_uleb128(sites.len() as u64)?;
    tables.write(sites.slice())?;
    tables.write(&handlers.actions)?;
    // x86-64 can read unaligned entries, so the type table needs no padding before it.
    tables.write(&vec![0; handlers.types.len() * TYPE_ENTRY_SIZE])?;

    let mut area = EndianVec::new(LittleEndian);
    // The base of the landing pads is omitted, so they count from the start of the function.
    area.write_u8(DW_EH_PE_omit.0)?;
    if handlers.actions.is_empty() && handlers.types.is_empty() {
        area.write_u8(DW_EH_PE_omit.0)?;
    } else {
        area.write_u8(INDIRECT.0)?;
        area.write_uleb128(tables.len() as u64)?;
    }
    area.write(tables.slice())?;
    let types_end = area.len();
    area.write(&handlers.specifications)?;
    Ok((area.into_vec(), types_end))
}

impl Writer<'_> {
    pub(super) fn add_lsda(
        &mut self,
        handlers: &Handlers,
        function: SymbolIndex,
        group: Option<GroupIndex>,
    ) -> Result<Position> {
        let (bytes, types_end) = encode(handlers).map_err(internal)?;
        let name = || self.object.symbols[function.0].name.clone();
        let suffix = (self.options.function_sections || group.is_some()).then(name);
        let section = self.standard_section(Contents::ExceptionTable, suffix.as_deref(), group);
        let start = self.object.append(section, &bytes, AREA_ALIGN)?;
        for (selector, info) in (1..).zip(&handlers.types) {
            if let Some(info) = *info {
                let info = self.refer(info);
                let relocation = Relocation::new(elf::R_X86_64_PC32, self.cell(info)?, 0);
                let entry = start.plus((types_end - selector * TYPE_ENTRY_SIZE) as u64);
                self.object.relocate(entry, relocation);
            }
        }
        Ok(start)
    }
}
