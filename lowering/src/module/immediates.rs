//! The immediate operands of inline assembly that are addresses, or are constant only after inlining.
//!
//! Until the optimiser has run, they are further arguments of the call of the statement's stub. Then
//! each call that is left gets a stub with those values in its text.

use cxxlift_abi::{Bytes, Error, Result};
use cxxlift_backend::assembly::{Allocation, Location, Operand, stub};
use cxxlift_backend::blame;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Binary, Body, Definition, EntityRef, Op, Scalar, SignatureId, SymbolId, SymbolName, Value,
};
use cxxlift_itanium::mangle;
use rustc_hash::FxHashMap;

use super::Module;

/// A number, or a distance from a symbol.
type Immediate = (Option<SymbolId>, i64);

/// A statement that waits for some of its operands.
pub(crate) struct Unfinished {
    template: String,
    /// Each operand's name, constraint, size, and whether it is an output.
    operands: Vec<(String, String, Bytes, bool)>,
    /// The operands that it waits for, in the order of the call's arguments.
    late: Vec<usize>,
    allocation: Allocation,
    origin: String,
    /// The signature of a finished stub.
    signature: SignatureId,
}

impl Unfinished {
    pub fn new(
        template: &str,
        operands: &[Operand],
        late: Vec<usize>,
        allocation: Allocation,
        origin: String,
        signature: SignatureId,
    ) -> Self {
        let own = |it: &Operand| {
            (
                it.name.to_owned(),
                it.constraint.to_owned(),
                it.size,
                it.is_output,
            )
        };
        Self {
            template: template.to_owned(),
            operands: operands.iter().map(own).collect(),
            late,
            allocation,
            origin,
            signature,
        }
    }

    fn text(&self, values: &[(Option<String>, i64)], serial: usize) -> Result<String> {
        let operands = self
            .operands
            .iter()
            .map(|(name, constraint, size, is_output)| Operand {
                name,
                constraint,
                is_output: *is_output,
                size: *size,
                constant: None,
                symbol: None,
            });
        let (mut operands, mut allocation) =
            (operands.collect::<Vec<_>>(), self.allocation.clone());
        for (&index, (symbol, number)) in self.late.iter().zip(values) {
            operands[index].symbol = symbol.as_deref();
            allocation.places[index].0 = Location::Immediate(*number);
        }
        stub(&self.template, &operands, &allocation, serial, &self.origin)
    }
}

/// The value of a word, if the linker can know it. Unoptimised code may still add to an address.
pub(crate) fn constant_address(body: &Body, value: Value) -> Option<Immediate> {
    let known = |value| match body.op(value) {
        Op::Const(bits) => Some((None, bits as i64)),
        Op::Symbol(symbol, offset) => Some((Some(symbol), offset)),
        _ => None,
    };
    match body.op(value) {
        Op::Binary(op, a, b) => match (op, known(a)?, known(b)?) {
            (Binary::Add, (symbol, a), (None, b)) | (Binary::Add, (None, a), (symbol, b)) => {
                Some((symbol, a.wrapping_add(b)))
            }
            (Binary::Sub, (symbol, a), (None, b)) => Some((symbol, a.wrapping_sub(b))),
            _ => None,
        },
        _ => known(value),
    }
}

impl Module {
    /// A name by which assembly can refer to a symbol.
    pub(crate) fn name_in_assembly(&mut self, symbol: SymbolId) -> Result<String> {
        if let SymbolName::Entity(entity) = &self.program.symbols[symbol].name {
            return mangle(&self.model, entity);
        }
        let name = format!("asm.operand.{}", symbol.index());
        self.program.assembly_names.push((name.clone(), symbol));
        Ok(name)
    }

    /// Gives each call of an unfinished statement a stub of its own. Calls with the same values share one.
    pub(crate) fn finish_assembly(&mut self) -> Result<()> {
        let unfinished = std::mem::take(&mut self.unfinished_assembly);
        if unfinished.is_empty() {
            return Ok(());
        }
        let (mut cfg, mut stubs) = (Cfg::default(), FxHashMap::default());
        for caller in self.program.symbols.keys() {
            let definition = &mut self.program.symbols[caller].definition;
            let mut body = match std::mem::take(definition) {
                Definition::Body(body) => body,
                other => {
                    *definition = other;
                    continue;
                }
            };
            cfg.compute(&body);
            let insts = cfg
                .order()
                .iter()
                .flat_map(|&block| &body.blocks[block].insts);
            for inst in insts.copied().collect::<Vec<_>>() {
                if let Op::Call(call) = body.op(inst)
                    && let Op::Symbol(generic, _) = body.op(body.calls[call].callee)
                    && let Some(statement) = unfinished.get(&generic)
                {
                    let values = body.calls[call].arguments[1..]
                        .iter()
                        .map(|&it| constant_address(&body, it));
                    let Some(values) = values.collect::<Option<Vec<_>>>() else {
                        let position = self.model.position(self.program.symbols[generic].location);
                        let error =
                            Error::new("an immediate operand of the assembly is not a constant");
                        return Err(blame(
                            error.at(position),
                            &self.program.symbols[caller],
                            &self.model,
                        ));
                    };
                    let key = (generic, values);
                    let stub = match stubs.get(&key) {
                        Some(&stub) => stub,
                        None => self.finished_stub(generic, statement, &key.1)?,
                    };
                    stubs.insert(key, stub);
                    let callee = body.add_value(Op::Symbol(stub, 0), Scalar::I64);
                    let call = &mut body.calls[call];
                    (call.callee, call.signature) = (callee, statement.signature);
                    call.arguments.truncate(1);
                }
            }
            self.program.symbols[caller].definition = Definition::Body(body);
        }
        for &generic in unfinished.keys() {
            self.program.symbols[generic].definition = Definition::None;
        }
        Ok(())
    }

    fn finished_stub(
        &mut self,
        generic: SymbolId,
        statement: &Unfinished,
        values: &[Immediate],
    ) -> Result<SymbolId> {
        let spell = |&(symbol, number): &Immediate| {
            Ok((
                symbol.map(|it| self.name_in_assembly(it)).transpose()?,
                number,
            ))
        };
        let values: Vec<_> = values.iter().map(spell).collect::<Result<_>>()?;
        let mut symbol = self.program.symbols[generic].clone();
        let text = statement.text(&values, self.program.symbols.len());
        let text = text.map_err(|error| error.at(self.model.position(symbol.location)))?;
        symbol.definition = Definition::Assembly(text.into());
        Ok(self.program.symbols.push(symbol))
    }
}
