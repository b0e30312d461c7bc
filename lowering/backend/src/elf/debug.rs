//! Adds the `.debug_*` sections that `dwarf` writes, and resolves the addresses in them.

use cxxlift_abi::{Align, Model, Result};
use cxxlift_ir::{Definition, EntityRef, SymbolId, SymbolKind};
use gimli::SectionId;
use gimli::write::RelocationTarget;
use object::elf;
use rustc_hash::FxHashMap;

use super::Writer;
use super::tables::Relocation;
use crate::DebugInfo;
use crate::code::Code;
use crate::dwarf::{self, Function, Subject};

impl Writer<'_> {
    /// Keeps what is known of a function's code for [`Self::add_debug_info`].
    pub(super) fn keep_trace(&mut self, symbol: SymbolId, code: &mut Code) {
        if let (Some(trace), Definition::Body(body)) =
            (code.trace.take(), &self.program.symbols[symbol].definition)
        {
            let size = code.bytes.len() as u32;
            self.traced.push(Function {
                symbol,
                body,
                size,
                trace,
            });
        }
    }

    pub(super) fn add_debug_info(&mut self, model: &Model) -> Result<()> {
        if self.options.debug_info == DebugInfo::None {
            return Ok(());
        }
        let ids = (0..self.symbols.len()).map(SymbolId::new);
        let is_placed: Vec<_> = ids.map(|id| self.owned(id).is_some()).collect();
        let mut written = dwarf::describe(Subject {
            program: self.program,
            model,
            options: self.options,
            names: self.names,
            is_placed: &is_placed,
            functions: &self.traced,
        })?;

        let mut sections = FxHashMap::default();
        written.for_each(|id, output| {
            let flags = match id {
                SectionId::DebugStr | SectionId::DebugLineStr => elf::SHF_MERGE | elf::SHF_STRINGS,
                _ => 0,
            };
            if !output.bytes.slice().is_empty() {
                let section = self
                    .object
                    .section(id.name().into(), elf::SHT_PROGBITS, flags, None);
                sections.insert(id, section);
            }
            Result::<()>::Ok(())
        })?;
        written.for_each_mut(|id, output| {
            let Some(&section) = sections.get(&id) else {
                return Ok(());
            };
            let mut bytes = output.bytes.take();
            let mut relocations = Vec::with_capacity(output.relocations.len());
            for field in &output.relocations {
                let relocation = match field.target {
                    RelocationTarget::Section(target) => {
                        let start = self.object.section_symbol(sections[&target]);
                        Relocation::new(elf::R_X86_64_32, start, field.addend)
                    }
                    RelocationTarget::Symbol(symbol) => {
                        self.debug_address(SymbolId::new(symbol), field.addend)
                    }
                };
                // A thread-local variable needs `DW_OP_const8u`, but gimli can relocate only the
                // operand of `DW_OP_addr`. The operands are equally wide, so we swap the opcode.
                if relocation.kind == elf::R_X86_64_DTPOFF64 {
                    bytes[field.offset - 1] = gimli::DW_OP_const8u.0;
                }
                relocations.push((field.offset as u64, relocation));
            }
            let start = self.object.append(section, &bytes, Align::ONE)?;
            for (offset, relocation) in relocations {
                self.object.relocate(start.plus(offset), relocation);
            }
            Ok(())
        })
    }

    /// The relocation for an address in the debug information. Code is addressed through its section,
    /// since the linker may bind the symbol to another object's copy, whose code differs. A variable is
    /// the same wherever it is kept, so it is addressed through its symbol.
    fn debug_address(&mut self, id: SymbolId, addend: i64) -> Relocation {
        let symbol = self.refer(id);
        match (
            self.program.symbols[id].kind,
            self.object.definition(symbol),
        ) {
            (SymbolKind::Function, Some((position, _))) => {
                let start = self.object.section_symbol(position.section);
                Relocation::new(
                    elf::R_X86_64_64,
                    start,
                    position.offset.offset().get() + addend,
                )
            }
            (SymbolKind::ThreadLocal, _) => Relocation::new(elf::R_X86_64_DTPOFF64, symbol, addend),
            _ => Relocation::new(elf::R_X86_64_64, symbol, addend),
        }
    }
}
