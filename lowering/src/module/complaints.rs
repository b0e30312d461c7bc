//! Reports the calls that remain of functions with the attribute `error` or `warning`.
//!
//! Such a function is called on a path that should be dead, so this runs after the optimiser.

use cxxlift_abi::{Complaint, Error, FunctionId, Location, Model, Result};
use cxxlift_backend::blame;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Definition, Op, Program, Symbol, SymbolName};
use cxxlift_itanium::Entity;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Module;

/// What the calls of a function at one location draw, in place of the function's own complaint.
pub(crate) type Overrides = FxHashMap<(Location, FunctionId), Option<Complaint>>;

impl Module {
    /// Changes or silences a function's complaint for the calls at one location, as a pragma does.
    pub fn complain_at(
        &mut self,
        location: Location,
        callee: FunctionId,
        complaint: Option<Complaint>,
    ) {
        self.complaints.insert((location, callee), complaint);
    }
}

/// Gives the warnings, or the first error.
pub(crate) fn report(
    program: &Program,
    model: &Model,
    overrides: &Overrides,
) -> Result<Vec<String>> {
    let complaint = |symbol: &Symbol, at: Option<Location>| match symbol.name {
        SymbolName::Entity(Entity::Function(id, _)) => {
            let special = at.and_then(|at| overrides.get(&(at, id)));
            special.map_or(model[id].complaint(), Option::as_ref)
        }
        _ => None,
    };
    let mut warnings = Vec::new();
    if !program
        .symbols
        .values()
        .any(|it| complaint(it, None).is_some())
    {
        return Ok(warnings);
    }
    let (mut cfg, mut seen) = (Cfg::default(), FxHashSet::default());
    for caller in program.symbols.values() {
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
            let location = program.locations[inst.site.location];
            let position = || model.position(location.or(caller.location));
            match complaint(&program.symbols[callee], location) {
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
