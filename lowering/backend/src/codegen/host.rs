//! Landing pads and unwind tables for someone else's Cranelift function, the host.
//!
//! The host's exception edges are tagged with actions, as those of our own functions are, so the same
//! code makes the call sites, the language-specific data area (LSDA) and the entries of `.eh_frame`.
//! Only the way to other symbols differs, since the host's module decides where everything lies.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{self as clif, BlockArg, ExceptionTableItem, ExceptionTag};
use cxxlift_abi::Result;
use cxxlift_ir::{Catches, Clause};
use gimli::write::{Address, EhFrame, FrameDescriptionEntry, FrameTable, RelocationTarget};

use super::Handlers;
use super::fragment::{Image, Origin, Referent};
use super::machine::add_call_sites;
use crate::code::{Target, Unwind};
use crate::dwarf::Output;
use crate::elf::{eh_frame, lsda};
use crate::x86_64::{check_frame, frame_rules};

const ADDRESS_SIZE: usize = 8;

/// A block of the host that takes an exception and its selector, with the exceptions that land there.
#[derive(Clone)]
pub struct Pad {
    /// The block.
    pub block: clif::Block,
    catches: Catches,
}

/// The clause for a `std::type_info`, or for `...` if there is none.
fn clause(info: Option<Referent>) -> Clause {
    match info {
        Some(Referent(Target::Symbol(info))) => Clause::Type(info),
        Some(_) => unreachable!("type information is a symbol of the program"),
        None => Clause::Any,
    }
}

impl Pad {
    /// The pad of a try block, which hands what it does not catch to `outer`. Each handler is given by
    /// its `std::type_info`, or by nothing for `...`.
    pub fn catching(
        block: clif::Block,
        handlers: &[Option<Referent>],
        outer: Option<&Pad>,
    ) -> Self {
        let clauses = handlers.iter().copied().map(clause).collect();
        let has_cleanup = false;
        Self::new(
            block,
            Catches {
                clauses,
                has_cleanup,
            },
            outer,
        )
    }

    /// The pad of a cleanup, which then hands the exception to `outer`.
    pub fn cleaning(block: clif::Block, outer: Option<&Pad>) -> Self {
        let (clauses, has_cleanup) = (Default::default(), true);
        Self::new(
            block,
            Catches {
                clauses,
                has_cleanup,
            },
            outer,
        )
    }

    fn new(block: clif::Block, own: Catches, outer: Option<&Pad>) -> Self {
        let catches = outer.map(|outer| outer.around(&own)).unwrap_or(own);
        Self { block, catches }
    }

    /// What lands at a pad that has these clauses of its own, and hands the rest to this one.
    pub(super) fn around(&self, inner: &Catches) -> Catches {
        let mut all = inner.clone();
        if all.clauses.last() != Some(&Clause::Any) {
            all.clauses.extend_from_slice(&self.catches.clauses);
            all.has_cleanup |= self.catches.has_cleanup;
        }
        all
    }

    /// The exception edge of a call that unwinds to this pad.
    pub(super) fn edge(
        &self,
        function: &mut clif::Function,
        handlers: &mut Handlers,
        program: &cxxlift_ir::Program,
    ) -> ExceptionTableItem {
        let action = ExceptionTag::from_u32(handlers.action(&self.catches, program));
        let payload = [BlockArg::TryCallExn(0), BlockArg::TryCallExn(1)];
        ExceptionTableItem::Tag(action, function.dfg.block_call(self.block, &payload))
    }
}

/// The clauses and actions of one host function, while it is being built.
#[derive(Default)]
pub struct Actions(pub(super) Option<Box<Handlers>>);

impl Actions {
    /// The selector with which an exception lands if the handler for this `std::type_info` catches it.
    pub fn selector(&mut self, info: Referent, module: Origin) -> i64 {
        (self.0.get_or_insert_default()).selector(clause(Some(info)), module.program)
    }

    /// The exception edge for a call of the host's own.
    pub fn edge(
        &mut self,
        pad: &Pad,
        function: &mut clif::Function,
        module: Origin,
    ) -> ExceptionTableItem {
        pad.edge(function, self.0.get_or_insert_default(), module.program)
    }

    /// The LSDA of the compiled function, if it needs one. The cells through which its type table
    /// leads to the type information come at its end, so it refers to nothing else by distance.
    pub fn into_area(self, compiled: &CompiledCode) -> Result<Option<Image>> {
        let Some(mut handlers) = self.0 else {
            return Ok(None);
        };
        add_call_sites(compiled, &mut handlers);
        let (mut bytes, types_end) = lsda::encode(&handlers).map_err(eh_frame::internal)?;
        bytes.resize(bytes.len().next_multiple_of(ADDRESS_SIZE), 0);
        let mut addresses = Vec::new();
        for (selector, info) in (1..).zip(&handlers.types) {
            let Some(info) = *info else { continue };
            let (entry, cell) = (types_end - selector * lsda::TYPE_ENTRY_SIZE, bytes.len());
            let distance = ((cell - entry) as u32).to_le_bytes();
            bytes[entry..][..lsda::TYPE_ENTRY_SIZE].copy_from_slice(&distance);
            bytes.extend([0; ADDRESS_SIZE]);
            addresses.push((cell as u32, Referent(Target::Symbol(info)), 0));
        }
        Ok(Some(Image {
            bytes,
            align: ADDRESS_SIZE as u64,
            is_writable: false,
            addresses,
        }))
    }
}

/// How the unwinder gets from a function of the host's module to its caller.
pub struct FrameRules {
    size: u32,
    rules: Unwind,
}

impl FrameRules {
    /// The rules for a function that Cranelift has compiled with `unwind_info` on.
    pub fn of_function(compiled: &CompiledCode) -> Result<Self> {
        let bytes = compiled.buffer.data();
        check_frame(bytes, 0)?;
        Ok(Self {
            size: bytes.len() as u32,
            rules: frame_rules(bytes, &compiled.buffer.unwind_info, &[]),
        })
    }

    /// The rules for one of our stubs, if it has a frame. No exception passes through any other.
    pub fn of_stub(bytes: &[u8]) -> Option<Self> {
        check_frame(bytes, 1).is_ok().then(|| Self {
            size: bytes.len() as u32,
            rules: frame_rules(bytes, &[], &[]),
        })
    }

    /// The size of the function's code.
    pub fn size(&self) -> usize {
        self.size as usize
    }
}

/// How `.eh_frame` holds an address.
#[derive(Clone, Copy)]
pub enum Pointers {
    /// As a 32-bit distance from the field, for an object file.
    Relative,
    /// In 64 bits, for memory that may be far from the code.
    Absolute,
}

/// One function in `.eh_frame`. A `T` is the host's name for a symbol.
pub struct Described<T> {
    /// The function.
    pub code: T,
    /// Its rules.
    pub rules: FrameRules,
    /// Its LSDA, and the cell that holds the address of the personality routine.
    pub handling: Option<(T, T)>,
}

/// The contents of `.eh_frame`, without the mark of its end.
pub struct FrameSection<T> {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// The position of each address that is to be filled in, and its symbol.
    pub addresses: Vec<(usize, T)>,
}

/// Describes functions to the unwinder. All of them have the same personality routine, or none.
pub fn describe_frames<T: Copy>(
    functions: &[Described<T>],
    pointers: Pointers,
) -> Result<FrameSection<T>> {
    let encoding = match pointers {
        Pointers::Relative => eh_frame::RELATIVE,
        Pointers::Absolute => gimli::DW_EH_PE_absptr,
    };
    let mut symbols: Vec<T> = Vec::new();
    let mut address = |it: T| {
        let symbol = symbols.len();
        symbols.push(it);
        Address::Symbol { symbol, addend: 0 }
    };
    let (mut table, mut commons) = (FrameTable::default(), [None; 2]);
    for function in functions {
        let mut entry = FrameDescriptionEntry::new(address(function.code), function.rules.size);
        for (offset, rule) in &function.rules.rules {
            entry.add_instruction(*offset, rule.clone());
        }
        entry.lsda = function.handling.map(|(area, _)| address(area));
        let common = commons[usize::from(entry.lsda.is_some())].get_or_insert_with(|| {
            let personality = function.handling.map(|(_, cell)| address(cell));
            table.add_cie(eh_frame::common_entry(encoding, personality))
        });
        table.add_fde(*common, entry);
    }
    let mut output = EhFrame(Output::default());
    (table.write_eh_frame(&mut output)).map_err(eh_frame::internal)?;
    let Output { bytes, relocations } = output.0;
    let addresses = relocations.iter().filter_map(|field| match field.target {
        RelocationTarget::Symbol(index) => Some((field.offset, symbols[index])),
        RelocationTarget::Section(_) => None,
    });
    Ok(FrameSection {
        bytes: bytes.into_vec(),
        addresses: addresses.collect(),
    })
}
