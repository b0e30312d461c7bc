//! Writes `.eh_frame`, with an entry for every function, thunk and stub, so that unwinding works
//! everywhere.

use cxxlift_abi::{Align, Error, Result};
use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry,
    FrameTable, RelocationTarget,
};
use gimli::{DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe, Encoding, Format, X86_64};
use object::elf;

use super::Writer;
use super::tables::{Position, Relocation, SymbolIndex};
use crate::code::Unwind;
use crate::dwarf::Output;

/// The encoding of a pointer as a 32-bit distance.
pub(crate) const RELATIVE: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);
/// The encoding of a pointer as a 32-bit distance to a cell that holds the address.
pub(super) const INDIRECT: DwEhPe = DwEhPe(RELATIVE.0 | DW_EH_PE_indirect.0);

#[derive(Default)]
pub(super) struct Frames {
    table: FrameTable,
    plain: Option<CieId>,
    with_personality: Option<CieId>,
}

pub(crate) fn internal(cause: gimli::write::Error) -> Error {
    Error::new(format!("internal error in the unwind tables: {cause}"))
}

/// A common information entry (CIE), which gives the state at a function's first instruction.
/// `personality` is a cell that holds the routine's address.
pub(crate) fn common_entry(
    pointers: DwEhPe,
    personality: Option<Address>,
) -> CommonInformationEntry {
    let encoding = Encoding {
        address_size: 8,
        format: Format::Dwarf32,
        version: 1,
    };
    let mut entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    entry.fde_address_encoding = pointers;
    if let Some(cell) = personality {
        entry.personality = Some((DwEhPe(pointers.0 | DW_EH_PE_indirect.0), cell));
        entry.lsda_encoding = Some(pointers);
    }
    entry
}

impl Writer<'_> {
    pub(super) fn add_frame(
        &mut self,
        code: Position,
        size: u32,
        rules: Unwind,
        lsda: Option<Position>,
    ) -> Result<()> {
        let mut entry = FrameDescriptionEntry::new(self.address(code), size);
        for (offset, rule) in rules {
            entry.add_instruction(offset, rule);
        }
        entry.lsda = lsda.map(|lsda| self.address(lsda));
        let (common, personality) = if lsda.is_some() {
            let routine = self.refer_by_name(self.personality);
            let SymbolIndex(symbol) = self.cell(routine)?;
            let cell = Address::Symbol { symbol, addend: 0 };
            (&mut self.frames.with_personality, Some(cell))
        } else {
            (&mut self.frames.plain, None)
        };
        let table = &mut self.frames.table;
        let common =
            *common.get_or_insert_with(|| table.add_cie(common_entry(RELATIVE, personality)));
        table.add_fde(common, entry);
        Ok(())
    }

    /// A position as an offset from its section's symbol. That lets a linker drop a function's entry
    /// when it drops the function.
    fn address(&mut self, position: Position) -> Address {
        Address::Symbol {
            symbol: self.object.section_symbol(position.section).0,
            addend: position.offset.offset().get(),
        }
    }

    pub(super) fn add_eh_frame(&mut self) -> Result<()> {
        if self.frames.table.fde_count() == 0 {
            return Ok(());
        }
        let mut output = EhFrame(Output::default());
        self.frames
            .table
            .write_eh_frame(&mut output)
            .map_err(internal)?;
        let Output { bytes, relocations } = output.0;
        let section =
            (self.object).section(".eh_frame".into(), elf::SHT_PROGBITS, elf::SHF_ALLOC, None);
        let start = self.object.append(section, bytes.slice(), Align::EIGHT)?;
        for field in relocations {
            if let RelocationTarget::Symbol(target) = field.target {
                let relocation =
                    Relocation::new(elf::R_X86_64_PC32, SymbolIndex(target), field.addend);
                self.object
                    .relocate(start.plus(field.offset as u64), relocation);
            }
        }
        Ok(())
    }
}
