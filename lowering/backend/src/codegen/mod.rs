//! Turns the core IR into machine code, one function at a time.
//!
//! `survey` looks a body over and `frame` places its slots. `translate` turns it into Cranelift IR,
//! `machine` has Cranelift compile that, and `crate::x86_64` supplies what Cranelift cannot express.
//! [`Code`] refers to symbols by id, and `elf` names them later, with the help of `names`.

mod canary;
pub mod fragment;
mod frame;
mod handlers;
pub mod host;
mod isa;
mod lending;
mod machine;
mod names;
mod outline;
mod survey;
mod tail_calls;
#[cfg(test)]
mod tests;
mod trace;
mod translate;

use std::collections::BTreeSet;

use cxxlift_abi::{Model, Result};
use cxxlift_ir::{Body, Definition, EntityRef, Program, SymbolId, Workers};
pub(crate) use handlers::Handlers;
use machine::Compiler;
pub use names::blame;
pub(crate) use names::name_of;
pub(crate) use trace::{Moved, Trace, ValueHome};

use crate::Options;
use crate::code::{Code, Target};
use crate::x86_64::{Stub, stubs};

/// The machine code of a whole program.
pub struct Compiled {
    /// The code of each body, thunk and trampoline, indexed by symbol.
    pub(crate) functions: Vec<Option<Box<Code>>>,
    /// The stubs that those functions call. No stub calls another.
    pub(crate) stubs: Vec<(Stub, Code)>,
}

impl Compiled {
    pub(crate) fn all_code(&self) -> impl Iterator<Item = &Code> {
        let functions = self.functions.iter().flatten().map(|code| &**code);
        functions.chain(self.stubs.iter().map(|(_, code)| code))
    }
}

/// Makes the machine code of a program in core form.
pub fn compile(
    program: &Program,
    model: &Model,
    options: &Options,
    workers: Workers,
) -> Result<Compiled> {
    let bodies: Vec<_> = bodies(program).collect();
    let new_compiler = || Compiler::new(program, options);
    let results = workers.map(bodies, new_compiler, |compiler, (id, body)| {
        (id, compiler.compile(id, body).map(Box::new))
    });

    let mut functions: Vec<_> = (program.symbols.values())
        .map(|symbol| match symbol.definition {
            Definition::Thunk {
                target,
                register,
                adjustment,
            } => {
                let format = model.target().vtable_format();
                Some(Box::new(stubs::thunk(target, register, adjustment, format)))
            }
            Definition::Trampoline(actor) => Some(Box::new(stubs::trampoline(actor))),
            _ => None,
        })
        .collect();
    if options.control_flow_protection.tracks_branches() {
        (functions.iter_mut().flatten()).for_each(|code| code.mark_entry());
    }
    let mut needed = BTreeSet::new();
    for (id, code) in results {
        let code = code.map_err(|error| blame(error, &program.symbols[id], model))?;
        for relocation in &code.relocations {
            if let Target::Stub(stub) = relocation.target {
                needed.insert(stub);
            }
        }
        functions[id.index()] = Some(code);
    }
    let stubs = needed.into_iter().map(|stub| (stub, stub.code())).collect();
    Ok(Compiled { functions, stubs })
}

/// The Cranelift IR of every function, as it is handed to Cranelift.
pub fn print_clif(program: &Program, model: &Model, options: &Options) -> Result<String> {
    let mut compiler = Compiler::new(program, options);
    let print = |(id, body)| {
        let text = compiler.print(id, body, |target| names::describe(target, program, model));
        text.map_err(|error| blame(error, &program.symbols[id], model))
    };
    let functions: Vec<_> = bodies(program).map(print).collect::<Result<_>>()?;
    Ok(functions.join("\n"))
}

fn bodies(program: &Program) -> impl Iterator<Item = (SymbolId, &Body)> {
    let symbols = program.symbols.iter();
    symbols.filter_map(|(id, symbol)| match &symbol.definition {
        Definition::Body(body) => Some((id, &**body)),
        _ => None,
    })
}
