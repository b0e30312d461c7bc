//! Declares functions that the optimiser adds calls of. Each takes and gives only integers and pointers.

use cxxlift_abi::Model;
use cxxlift_ir::{
    Definition, Extension, Home, Parameter, Piece, Program, Scalar, Signature, SignatureId, Symbol,
    SymbolId, SymbolKind, SymbolName,
};
use cxxlift_itanium::Entity;

/// `memset` and `memmove`.
#[derive(Clone, Copy)]
pub(crate) struct MemoryRoutines {
    pub fill: SymbolId,
    pub copy: SymbolId,
    pub signature: SignatureId,
}

impl MemoryRoutines {
    /// There are none for a program that defines any such function, whose loop would call itself.
    pub fn declare(program: &mut Program, model: &Model) -> Option<Self> {
        let is_one = |symbol: &Symbol| {
            let name = match &symbol.name {
                SymbolName::Parsed(name) => name,
                SymbolName::Entity(Entity::Function(id, _)) => match model[*id].symbol() {
                    cxxlift_abi::Symbol::Plain(name) => &name[..],
                    _ => return false,
                },
                _ => return false,
            };
            matches!(name, "memset" | "memmove" | "memcpy" | "bzero" | "bcopy")
        };
        let mut defined = (program.symbols.values()).filter(|it| {
            !matches!(it.definition, Definition::None)
                && it.linkage != cxxlift_abi::Linkage::AvailableExternally
        });
        if defined.any(is_one) {
            return None;
        }
        let [fill, copy] = ["memset", "memmove"].map(|name| {
            let mut symbol = Symbol::new(
                SymbolName::Entity(Entity::RuntimeFunction(name)),
                SymbolKind::Function,
            );
            symbol.traits.never_throws = true;
            program.symbols.push(symbol)
        });
        Some(Self {
            fill,
            copy,
            signature: signature(program, 3, 0),
        })
    }
}

pub(crate) fn signature(program: &mut Program, arguments: u8, results: u8) -> SignatureId {
    let word = |register: u8| Piece {
        ty: Scalar::I64,
        home: Home::Integer { register, byte: 0 },
        extension: Extension::None,
    };
    let wanted = Signature {
        parameters: (0..arguments).map(word).map(Parameter::Piece).collect(),
        results: (0..results).map(word).collect(),
        integer_registers: arguments,
        ..Signature::default()
    };
    let known = program.signatures.iter().find(|it| *it.1 == wanted);
    let known = known.map(|it| it.0);
    known.unwrap_or_else(|| program.signatures.push(wanted))
}
