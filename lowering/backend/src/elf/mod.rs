//! Writes a compiled program as a relocatable x86-64 ELF object.
//!
//! `symbols` decides which of the program's symbols are one ELF symbol. `placement` gives each
//! definition a section, `eh_frame` and `lsda` describe the functions to the unwinder, and `file`
//! turns the resulting [`Object`] into bytes, or `listing` into text. `assembler` brings in inline assembly, and `debug` the
//! debug information. Definitions are written in the order of the program's symbols.

mod assembler;
mod debug;
pub(crate) mod eh_frame;
mod file;
mod listing;
pub(crate) mod lsda;
mod placement;
mod properties;
mod symbols;
mod tables;

use cxxlift_abi::{Align, Bytes, Error, Model, Result};
use cxxlift_ir::{Data, Definition, EntityRef, Program, SymbolId, Workers};
use cxxlift_itanium::ReferenceKind;
use eh_frame::Frames;
use object::elf;
use placement::Contents;
use rustc_hash::FxHashMap;
use tables::{GroupIndex, Object, Position, Relocation, SectionIndex, SymbolIndex, Unplaced};

use crate::Options;
use crate::code::{Code, Fixup, Target};
use crate::codegen::{Compiled, blame};
use crate::x86_64::Stub;

/// How an object is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As ELF.
    Binary,
    /// As text for the assembler.
    Text,
}

/// Gives the object's bytes, and adds to `warnings` whatever the assembler has said.
pub fn write(
    program: &Program,
    compiled: Compiled,
    model: &Model,
    options: &Options,
    workers: Workers,
    form: Form,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let names = symbols::names(program, &compiled, model, workers)?;
    let mut writer = Writer {
        program,
        options,
        names: &names,
        personality: symbols::personality(model),
        object: Object::default(),
        symbols: vec![None; program.symbols.len()],
        owners: FxHashMap::default(),
        globals: FxHashMap::default(),
        settled: FxHashMap::default(),
        aliases: Vec::new(),
        stubs: FxHashMap::default(),
        cells: FxHashMap::default(),
        frames: Frames::default(),
        traced: Vec::new(),
    };
    let blame = |id: SymbolId| move |error| blame(error, &program.symbols[id], model);
    let ids = || program.symbols.keys();

    for id in ids() {
        writer.declare(id, model).map_err(blame(id))?;
    }
    writer.declare_assembly_names();
    let assembled = writer.assemble(&compiled, warnings)?;
    if let Some(assembled) = &assembled {
        writer.merge(assembled)?;
    }
    for (stub, code) in compiled.stubs {
        writer.add_stub(stub, code)?;
    }
    for (id, code) in ids().zip(compiled.functions) {
        writer.define(id, code).map_err(blame(id))?;
    }
    for id in ids() {
        writer.define_alias(id).map_err(blame(id))?;
    }
    writer.place_assembly_aliases();
    writer.add_hooks()?;
    writer.add_libraries()?;
    writer.add_properties()?;
    writer.add_eh_frame()?;
    writer.add_debug_info(model)?;
    // Without this section, linkers make the stack executable.
    (writer.object).section(".note.GNU-stack".into(), elf::SHT_PROGBITS, 0, None);
    match form {
        Form::Binary => file::write(&writer.object, &options.source_name),
        Form::Text => Ok(listing::write(&writer.object, &options.source_name)),
    }
}

struct Writer<'a> {
    program: &'a Program,
    options: &'a Options,
    /// The name of each of the program's symbols. A name is empty if the object does not mention the
    /// symbol.
    names: &'a [String],
    personality: &'static str,
    object: Object<'a>,
    /// The ELF symbol for each of the program's symbols, once that is defined or referred to.
    symbols: Vec<Option<SymbolIndex>>,
    /// For each ELF symbol that we define, the program's symbol whose definition it has.
    owners: FxHashMap<SymbolIndex, SymbolId>,
    /// The ELF symbol that a reference by name leads to.
    globals: FxHashMap<&'a str, SymbolIndex>,
    /// The symbols whose binding the assembler has decided, and whether it has defined them.
    settled: FxHashMap<SymbolIndex, bool>,
    aliases: Vec<assembler::Alias>,
    stubs: FxHashMap<Stub, SymbolIndex>,
    /// For a symbol, the nearby cell in which its address is stored.
    cells: FxHashMap<SymbolIndex, SymbolIndex>,
    frames: Frames,
    traced: Vec<crate::dwarf::Function<'a>>,
}

impl Writer<'_> {
    fn define(&mut self, id: SymbolId, code: Option<Box<Code>>) -> Result<()> {
        let Some(index) = self.owned(id) else {
            return Ok(());
        };
        let symbol = &self.program.symbols[id];
        let group = self.group(id);
        match (&symbol.definition, code) {
            (Definition::Data(data), _) => self.add_data(id, index, data, group),
            (_, Some(mut code)) => {
                self.keep_trace(id, &mut code);
                let section = self.section_for(id, Contents::Code, group)?;
                let align = code.align.max(symbol.align);
                if let Some(prefix) = symbol.prefix {
                    let mut bytes = vec![0; align.max(Align::EIGHT).get() as usize - 8];
                    bytes.extend(prefix.to_le_bytes());
                    self.object.append(section, &bytes, align)?;
                }
                let position = self.object.append(section, &code.bytes, align)?;
                self.add_code(index, position, *code, group)
            }
            _ => Ok(()),
        }
    }

    fn add_stub(&mut self, stub: Stub, code: Code) -> Result<()> {
        let index = self.object.add_local(stub.label(), elf::STT_FUNC);
        self.stubs.insert(stub, index);
        // A section of its own lets the linker drop an unused stub, and with it the stub's reference to
        // its callee.
        let suffix = self
            .options
            .function_sections
            .then(|| format!("stub{}", self.stubs.len()));
        let section = self.standard_section(Contents::Code, suffix.as_deref(), None);
        let position = self.object.append(section, &code.bytes, code.align)?;
        self.add_code(index, position, code, None)
    }

    /// Adds the symbol's definition, the relocations and the unwind tables for code whose bytes are
    /// already in their section.
    fn add_code(
        &mut self,
        index: SymbolIndex,
        position: Position,
        code: Code,
        group: Option<GroupIndex>,
    ) -> Result<()> {
        let size = code.bytes.len() as u32;
        self.object.define(index, position, Bytes::new(size.into()));
        for relocation in &code.relocations {
            let kind = match relocation.fixup {
                Fixup::Call => elf::R_X86_64_PLT32,
                Fixup::Direct => elf::R_X86_64_PC32,
                Fixup::Got => elf::R_X86_64_REX_GOTPCRELX,
                Fixup::ThreadOffset => elf::R_X86_64_GOTTPOFF,
                Fixup::ThreadIndex => elf::R_X86_64_TLSGD,
            };
            let target = match relocation.target {
                Target::Symbol(id) => self.refer(id),
                Target::Runtime(name) => self.refer_by_name(name),
                Target::Stub(stub) => self.stubs[&stub],
            };
            let field = position.plus(relocation.position.into());
            (self.object).relocate(field, Relocation::new(kind, target, relocation.addend));
        }
        let lsda = match &code.handlers {
            Some(handlers) => Some(self.add_lsda(handlers, index, group)?),
            None => None,
        };
        self.add_frame(position, size, code.unwind, lsda)
    }

    fn add_data(
        &mut self,
        id: SymbolId,
        index: SymbolIndex,
        data: &Data,
        group: Option<GroupIndex>,
    ) -> Result<()> {
        let symbol = &self.program.symbols[id];
        let contents = Contents::of(symbol, data);
        if symbol.is_common
            && contents == Contents::Zeros
            && symbol.section.is_none()
            && self.object.symbols[index.0].binding == elf::STB_GLOBAL
        {
            self.object.symbols[index.0].unplaced = Some(Unplaced {
                section: elf::SHN_COMMON,
                value: symbol.align.get(),
                size: data.size,
            });
            return Ok(());
        }
        let section = self.section_for(id, contents, group)?;
        let position =
            (self.object).append_padded(section, &data.bytes, data.size, symbol.align)?;
        self.object.define(index, position, data.size);
        for relocation in &data.relocations {
            let target = self.refer(relocation.target);
            let (kind, target) = match relocation.kind {
                ReferenceKind::Absolute => (elf::R_X86_64_64, target),
                ReferenceKind::RelativeFunction => (elf::R_X86_64_PLT32, target),
                ReferenceKind::RelativeCell => (elf::R_X86_64_PC32, self.cell(target)?),
            };
            let field = position.plus(relocation.position.get());
            (self.object).relocate(
                field,
                Relocation::new(kind, target, relocation.addend.get()),
            );
        }
        Ok(())
    }

    fn define_alias(&mut self, id: SymbolId) -> Result<()> {
        let is_alias = symbols::placed_at(&self.program.symbols[id]).is_some();
        let Some(index) = self.owned(id).filter(|_| is_alias) else {
            return Ok(());
        };
        // A chain that is longer than the list of symbols is a cycle.
        let mut link = id;
        for _ in 0..self.program.symbols.len() {
            let Some(next) = symbols::placed_at(&self.program.symbols[link]) else {
                break;
            };
            let target = self.refer(next);
            if let Some((position, size)) = self.object.definition(target) {
                self.object.define(index, position, size);
                return Ok(());
            }
            link = self.owners.get(&target).copied().unwrap_or(next);
        }
        let name = &self.names[id.index()];
        Err(Error::new(format!(
            "'{name}' is an alias of something that is not defined here"
        )))
    }

    /// Appends a symbol's address to a section.
    fn add_pointer(&mut self, section: SectionIndex, to: SymbolIndex) -> Result<Position> {
        let position = self.object.append(section, &[0; 8], Align::EIGHT)?;
        (self.object).relocate(position, Relocation::new(elf::R_X86_64_64, to, 0));
        Ok(position)
    }
}
