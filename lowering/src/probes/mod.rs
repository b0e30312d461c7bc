//! Code that watches where control goes: counters for `gcov`, hooks around each function, and
//! feedback for libFuzzer.
//!
//! The first two go into a body as soon as its cleanups are elaborated. They therefore describe the source, and
//! say the same at every level of optimisation.

mod call_hooks;
mod coverage;
mod fuzzing;
mod insertions;

use cxxlift_abi::{Align, Bytes, Checks, Result, TypeId};
use cxxlift_ir::{
    BlockId, Body, Data, Definition, Exit, Hook, Moment, Mutability, Relocation, SymbolId,
    SymbolKind, SymbolName, Values,
};
use cxxlift_itanium::{Entity, ReferenceKind};

pub use self::call_hooks::CallHooks;
pub(crate) use self::coverage::{Counted, Subject};
pub use self::coverage::{CounterUpdate, Coverage};
use self::insertions::{Insertions, Point, Routine};
use crate::Module;

/// The probes that one body is to get, if the options ask for them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Probes {
    pub counted_as: Option<Subject>,
    pub has_call_hooks: bool,
}

/// A structure for a runtime library, laid out as C would.
#[derive(Default)]
struct Record {
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

impl Record {
    fn unsigned(&mut self, value: u32) {
        self.bytes.extend(value.to_le_bytes());
    }

    fn word(&mut self, value: u64) {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        self.bytes.extend(value.to_le_bytes());
    }

    fn address(&mut self, target: SymbolId, offset: usize) {
        self.word(0);
        self.relocations.push(Relocation {
            position: Bytes::new(self.bytes.len() as u64 - 8),
            kind: ReferenceKind::Absolute,
            target,
            addend: Bytes::new(offset as u64).offset(),
        });
    }

    fn into_data(self, mutability: Mutability) -> Data {
        Data {
            size: Bytes::new(self.bytes.len() as u64),
            bytes: self.bytes,
            relocations: self.relocations,
            mutability,
        }
    }
}

fn zeros(size: usize) -> Data {
    Data {
        size: Bytes::new(size as u64),
        bytes: Vec::new(),
        relocations: Vec::new(),
        mutability: Mutability::Writable,
    }
}

impl Module {
    fn declare_probe_data(&mut self, label: &'static str) -> SymbolId {
        let symbol = self.internal_symbol(SymbolName::Label(label), SymbolKind::Object);
        self.program.symbols[symbol].align = Align::EIGHT;
        // Threads may race on counters.
        self.program.symbols[symbol].traits.unchecked = Checks::ALL;
        symbol
    }

    fn define_probe_data(&mut self, symbol: SymbolId, data: Data) -> SymbolId {
        self.program.symbols[symbol].definition = Definition::Data(Box::new(data));
        symbol
    }

    fn add_probe_data(&mut self, label: &'static str, data: Data) -> SymbolId {
        let symbol = self.declare_probe_data(label);
        self.define_probe_data(symbol, data)
    }

    /// A function of a runtime library that returns nothing and never throws.
    fn routine(&mut self, name: &'static str, parameters: &[TypeId]) -> Result<Routine> {
        Ok(Routine {
            symbol: self.symbol(Entity::RuntimeFunction(name))?,
            signature: self.fixed_plan(TypeId::VOID, parameters)?.signature,
        })
    }

    /// Has functions of a runtime library called with these addresses, at start or at exit.
    fn notify_runtime(
        &mut self,
        label: &'static str,
        (moment, priority): (Moment, u16),
        calls: &[(&'static str, &[SymbolId])],
    ) -> Result<()> {
        let mut body = Body::new(self.fixed_plan(TypeId::VOID, &[])?.signature);
        body.set_exit(BlockId::ENTRY, Exit::Return(Values::new()), []);
        let mut code = Insertions::new(&mut body);
        for &(name, symbols) in calls {
            let routine = self.routine(name, &vec![TypeId::VOID_POINTER; symbols.len()])?;
            let arguments: Values = symbols.iter().map(|&it| code.address(it)).collect();
            code.call(Point::ENTRY, routine, &arguments);
        }
        code.finish();
        let function = self.internal_function(label);
        self.program.hooks.push(Hook {
            function,
            moment,
            priority: Some(priority),
        });
        self.define(function, Definition::Body(Box::new(body)))
    }
}
