//! The names of symbols, for the object file, for dumps and for errors.

use cxxlift_abi::{Error, Model, Result};
use cxxlift_ir::{Program, Symbol, SymbolKind, SymbolName};
use cxxlift_itanium::{Entity, mangle};

use crate::code::Target;

/// The name in the symbol table. Linkers and `strip` drop local symbols that start with `.L`.
pub(crate) fn name_of(symbol: &Symbol, model: &Model) -> Result<String> {
    match &symbol.name {
        SymbolName::Entity(entity) => mangle(model, entity),
        SymbolName::Part(entity, suffix) => Ok(mangle(model, entity)? + suffix),
        SymbolName::Label(label) => Ok((*label).to_owned()),
        SymbolName::Parsed(name) => Ok(name.to_string()),
        SymbolName::Anonymous => Ok(".Lanonymous".to_owned()),
    }
}

/// Adds to an error the source position of the symbol that it is about and, for a function, its name.
pub fn blame(error: Error, symbol: &Symbol, model: &Model) -> Error {
    let error = error.at(model.position(symbol.location));
    match (&symbol.name, symbol.kind) {
        (
            SymbolName::Entity(Entity::Function(function, _))
            | SymbolName::Part(Entity::Function(function, _), _),
            _,
        ) => error.in_function(model.describe_name(model[*function].name())),
        (_, SymbolKind::Function) => error.in_function(name_of(symbol, model).unwrap_or_default()),
        _ => error,
    }
}

/// A target's name for dumps. A label or an anonymous symbol gets its id, since several may have one
/// name.
pub(super) fn describe(target: Target, program: &Program, model: &Model) -> Result<String> {
    match target {
        Target::Symbol(id) => match &program.symbols[id].name {
            SymbolName::Entity(_) | SymbolName::Part(..) | SymbolName::Parsed(_) => {
                name_of(&program.symbols[id], model)
            }
            SymbolName::Label(label) => Ok(format!("{label}_{id:?}")),
            SymbolName::Anonymous => Ok(format!("{id:?}")),
        },
        Target::Runtime(name) => Ok(name.to_owned()),
        Target::Stub(stub) => Ok(match stub.callee() {
            Some(callee) => {
                let callee = describe(Target::Symbol(callee), program, model)?;
                format!("{}_{callee}", stub.label())
            }
            None => stub.label().to_owned(),
        }),
    }
}
