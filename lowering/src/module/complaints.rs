//! Reports the calls that remain of functions with the attribute `error` or `warning`.
//!
//! Such a function is called on a path that should be dead, so this runs after the optimiser.

use cxxlift_abi::{Complaint, Error, Model, Result};
use cxxlift_itanium::Entity;
use rustc_hash::FxHashSet;

use crate::codegen::blame;
use crate::ir::cfg::Cfg;
use crate::ir::{Definition, Op, Program, Symbol, SymbolName};

/// Gives the warnings, or the first error.
pub(super) fn report(program: &Program, model: &Model) -> Result<Vec<String>> {
    let complaint = |symbol: &Symbol| match symbol.name {
        SymbolName::Entity(Entity::Function(id, _)) => model[id].complaint(),
        _ => None,
    };
    let mut warnings = Vec::new();
    if !program.symbols.iter().any(|it| complaint(it).is_some()) {
        return Ok(warnings);
    }
    let (mut cfg, mut seen) = (Cfg::default(), FxHashSet::default());
    for caller in &program.symbols {
        let Definition::Body(body) = &caller.definition else {
            continue;
        };
        cfg.compute(body);
        let blocks = cfg.order().iter().map(|&block| &body.blocks[block]);
        for inst in blocks
            .flat_map(|block| &block.insts)
            .map(|&it| body.values[it])
        {
            let Op::Call(call) = inst.op else { continue };
            let Op::Symbol(callee, _) = body.op(body.calls[call].callee) else {
                continue;
            };
            let position =
                || model.position(program.locations[inst.site.location].or(caller.location));
            match complaint(&program.symbols[callee]) {
                Some(Complaint::Error(message)) => {
                    return Err(blame(Error::new(message).at(position()), caller, model));
                }
                Some(Complaint::Warning(message)) => {
                    let prefix = position().map_or(String::new(), |it| it + ": ");
                    let warning = format!("{prefix}warning: {message}");
                    // Inlining and unrolling copy a call.
                    if seen.insert(warning.clone()) {
                        warnings.push(warning);
                    }
                }
                _ => {}
            }
        }
    }
    Ok(warnings)
}
