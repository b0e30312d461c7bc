//! Describes a compiled program in DWARF 5, as one compilation unit.
//!
//! The description starts from the functions and variables that the object defines and from the classes
//! that the model defines. Any other entry is added when something refers to it. `entries` has the
//! helpers that all files share, and each other file writes one kind of entry. Addresses are given as
//! the program's symbols, for `elf` to resolve.

mod blocks;
mod classes;
mod entries;
mod functions;
mod lines;
mod locations;
mod options;
mod scopes;
mod types;
mod variables;

use std::collections::VecDeque;

use cxxlift_abi::{ClassId, Error, FileId, FunctionId, Model, Result, VariableId};
use cxxlift_ir::{Body, EntityRef, Program, SymbolId};
use cxxlift_itanium::Abi;
use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, EndianVec, Range, RangeList, RelocateWriter,
    Relocation, Sections, UnitEntryId as Entry,
};
use gimli::{Encoding, Format, LittleEndian};
use rustc_hash::FxHashMap;

use self::functions::{Abstract, Original};
pub use self::options::{DebugInfo, SourcePaths};
use self::types::Written;
use crate::Options;
use crate::codegen::Trace;

const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: Format::Dwarf32,
    version: 5,
};

/// The program to describe, and what the object holds of it.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub program: &'a Program,
    pub model: &'a Model,
    pub options: &'a Options,
    /// The name of each of the program's symbols. A name is empty if the object does not mention the
    /// symbol.
    pub names: &'a [String],
    /// Indexed by symbol: whether the object holds its definition.
    pub is_placed: &'a [bool],
    pub functions: &'a [Function<'a>],
}

/// A function whose code is in the object.
pub(crate) struct Function<'a> {
    pub symbol: SymbolId,
    pub body: &'a Body,
    pub size: u32,
    pub trace: Box<Trace>,
}

/// The contents of a section that gimli writes. A symbol in a relocation is whatever number the
/// [`Address`] had.
#[derive(Clone)]
pub(crate) struct Output {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl Default for Output {
    fn default() -> Self {
        Self {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

struct Describer<'a> {
    subject: Subject<'a>,
    model: &'a Model,
    abi: Abi,
    dwarf: DwarfUnit,
    files: FxHashMap<FileId, write::FileId>,
    namespaces: FxHashMap<cxxlift_abi::NamespaceId, Entry>,
    /// The entry for each type that has been described, which is `None` for `void`.
    types: FxHashMap<Written, Option<Entry>>,
    /// The type of every pointer to a virtual table.
    vtable_pointer: Option<Entry>,
    /// The classes whose members are yet to be described.
    hollow: VecDeque<(ClassId, Entry)>,
    /// The declarations of member functions within their classes.
    methods: FxHashMap<FunctionId, Entry>,
    static_members: FxHashMap<VariableId, Entry>,
    /// The entries for a function's code, one for each variant.
    definitions: FxHashMap<FunctionId, Vec<Entry>>,
    /// For each function, the entry that holds its local types.
    local_scopes: FxHashMap<FunctionId, Entry>,
    abstracts: FxHashMap<Original, Abstract>,
}

/// Gives the `.debug_*` sections. Their relocations refer to the program's symbols.
pub(crate) fn describe(subject: Subject) -> Result<Sections<Output>> {
    // gimli recurses as deep as scopes nest, so it gets a large stack. Pages that are never touched
    // cost nothing.
    const STACK_SIZE: usize = 256 << 20;
    stacker::maybe_grow(STACK_SIZE, STACK_SIZE, || write_sections(subject))
}

fn write_sections(subject: Subject) -> Result<Sections<Output>> {
    let mut describer = Describer {
        subject,
        model: subject.model,
        abi: Abi::default(),
        dwarf: DwarfUnit::new(ENCODING),
        files: FxHashMap::default(),
        namespaces: FxHashMap::default(),
        types: FxHashMap::default(),
        vtable_pointer: None,
        hollow: VecDeque::new(),
        methods: FxHashMap::default(),
        static_members: FxHashMap::default(),
        definitions: FxHashMap::default(),
        local_scopes: FxHashMap::default(),
        abstracts: FxHashMap::default(),
    };
    describer.unit();
    describer.functions();
    if describer.is_full() {
        if subject.options.describes_unused_types {
            describer.classes();
        }
        describer.variables();
        describer.using_directives();
        describer.fill_classes();
    }
    let mut sections = Sections::new(Output::default());
    let failed = |cause| Error::new(format!("cannot write the debug information: {cause}"));
    describer.dwarf.write(&mut sections).map_err(failed)?;
    Ok(sections)
}

fn address(symbol: SymbolId, offset: impl Into<i64>) -> Address {
    Address::Symbol {
        symbol: symbol.index(),
        addend: offset.into(),
    }
}

impl Describer<'_> {
    fn is_full(&self) -> bool {
        self.subject.options.debug_info == DebugInfo::Full
    }

    fn is_c(&self) -> bool {
        self.model.target().is_c()
    }

    fn unit(&mut self) {
        let root = self.root();
        let producer = self.string(concat!("cxxlift ", env!("CARGO_PKG_VERSION")));
        self.set(root, gimli::DW_AT_producer, producer);
        let language = AttributeValue::Language(match self.is_c() {
            true => gimli::DW_LANG_C11,
            false => gimli::DW_LANG_C_plus_plus_14,
        });
        self.set(root, gimli::DW_AT_language, language);
        self.start_lines();
        if self.subject.functions.is_empty() {
            return;
        }
        let range = |function: &Function| Range::StartEnd {
            begin: address(function.symbol, 0),
            end: address(function.symbol, function.size),
        };
        let ranges = RangeList(self.subject.functions.iter().map(range).collect());
        let ranges = self.dwarf.unit.ranges.add(ranges);
        self.set(
            root,
            gimli::DW_AT_low_pc,
            AttributeValue::Address(Address::Constant(0)),
        );
        self.set(
            root,
            gimli::DW_AT_ranges,
            AttributeValue::RangeListRef(ranges),
        );
    }
}
