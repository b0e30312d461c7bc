//! `-finstrument-functions`: a call when a function is entered, and one when it is left.
//!
//! ```text
//! __cyg_profile_func_enter(f, return address); body; __cyg_profile_func_exit(f, return address)
//! ```
//!
//! As with g++, an exception that leaves the function makes the second call too.

use cxxlift_abi::{Inlining, Linkage, Result, TypeId};
use cxxlift_ir::{
    BlockId, Body, Catches, Edge, Exit, Op, Scalar, SymbolId, SymbolName, Throws, Value,
};
use cxxlift_itanium::Entity;

use super::Probes;
use super::insertions::{Insertions, Point};
use crate::Module;

/// Which functions call `__cyg_profile_func_enter` and `__cyg_profile_func_exit`. The default is all.
#[derive(Clone, Debug, Default)]
pub struct CallHooks {
    excluded_files: Vec<String>,
    excluded_functions: Vec<String>,
}

impl CallHooks {
    /// Leaves out the functions of each file whose path contains this text.
    #[must_use]
    pub fn without_files(mut self, text: impl Into<String>) -> Self {
        self.excluded_files.push(text.into());
        self
    }

    /// Leaves out each function whose qualified name contains this text.
    #[must_use]
    pub fn without_functions(mut self, text: impl Into<String>) -> Self {
        self.excluded_functions.push(text.into());
        self
    }
}

impl Module {
    pub(crate) fn add_call_hooks(
        &mut self,
        function: SymbolId,
        probes: Probes,
        body: &mut Body,
    ) -> Result<()> {
        if !probes.has_call_hooks || !self.has_call_hooks(function) {
            return Ok(());
        }
        let parameters = [TypeId::VOID_POINTER; 2];
        let enter = self.routine("__cyg_profile_func_enter", &parameters)?;
        let exit = self.routine("__cyg_profile_func_exit", &parameters)?;
        catch_every_exception(body);
        let ends: Vec<Point> = (body.blocks.keys())
            .filter_map(|block| way_out(body, block))
            .collect();
        let mut code = Insertions::new(body);
        let ends = ends.into_iter().map(|point| (point, exit));
        for (point, routine) in std::iter::once((Point::ENTRY, enter)).chain(ends) {
            let caller = code.add(point, Op::ReturnAddress, Some(Scalar::I64));
            let own = code.address(function);
            code.call(point, routine, &[own, caller]);
        }
        code.finish();
        Ok(())
    }

    fn has_call_hooks(&self, function: SymbolId) -> bool {
        let (Some(hooks), symbol) = (&self.options.call_hooks, &self.program.symbols[function])
        else {
            return false;
        };
        let has_any = |text: &str, parts: &[String]| parts.iter().any(|it| text.contains(it));
        let is_named = match symbol.name {
            _ if hooks.excluded_functions.is_empty() => false,
            SymbolName::Entity(Entity::Function(id, _))
            | SymbolName::Part(Entity::Function(id, _), _) => has_any(
                &self.model.describe_name(self.model[id].name()),
                &hooks.excluded_functions,
            ),
            _ => false,
        };
        let is_in_file = (symbol.location)
            .is_some_and(|at| has_any(&self.model[at.file()], &hooks.excluded_files));
        // These may exist only to be inlined, as intrinsics do, and then have no address to report.
        let may_lack_address = symbol.linkage == Linkage::AvailableExternally
            || (symbol.traits.inlining == Inlining::Always && symbol.traits.is_from_system_header);
        !(is_named || is_in_file || may_lack_address)
    }
}

/// Where the function is left, if it is in this block. A tail call leaves it first.
fn way_out(body: &Body, block: BlockId) -> Option<Point> {
    let insts = &body.blocks[block].insts;
    let is_tail = |&it: &Value| matches!(body.op(it), Op::Call(call) if body.calls[call].is_tail);
    let index = match body.blocks[block].exit {
        Exit::Return(_) | Exit::Resume(..) => insts.iter().position(is_tail),
        _ => return None,
    };
    let index = index.unwrap_or(insts.len());
    Some(Point { block, index })
}

/// Makes each exception that leaves the function pass through an `Exit::Resume`.
fn catch_every_exception(body: &mut Body) {
    let mut pad = None;
    for first in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body.blocks[first].insts);
        let mut invoked = None;
        if let Exit::Invoke(catches) = &mut body.blocks[first].exit {
            catches.has_cleanup = true;
            invoked = insts.pop();
        }
        let mut block = first;
        for inst in insts {
            body.blocks[block].insts.push(inst);
            if let Op::Call(call) = body.op(inst)
                && body.calls[call].throws == Throws::Propagates
                && !body.calls[call].is_tail
            {
                let pad = *pad.get_or_insert_with(|| add_pad(body));
                block = unwind_to(body, block, pad);
            }
        }
        body.blocks[block].insts.extend(invoked);
    }
}

fn add_pad(body: &mut Body) -> BlockId {
    let pad = body.add_block();
    let [exception, selector] = [(); 2].map(|()| body.add_parameter(pad, Scalar::I64));
    body.set_exit(pad, Exit::Resume(exception, selector), []);
    pad
}

/// Gives the call at the end of a block an unwind edge. Gives the block that takes over its exit.
fn unwind_to(body: &mut Body, block: BlockId, pad: BlockId) -> BlockId {
    let after = body.add_block();
    let arguments = [Op::Exception, Op::Selector].map(|op| body.add_value(op, Scalar::I64));
    let unwinding = Edge {
        to: pad,
        arguments: arguments.into_iter().collect(),
    };
    let catches = Catches {
        has_cleanup: true,
        ..Catches::default()
    };
    let old = &mut body.blocks[block];
    let exit = std::mem::replace(&mut old.exit, Exit::Invoke(Box::new(catches)));
    let edges = std::mem::replace(&mut old.edges, [after.into(), unwinding].into());
    body.blocks[after].exit_site = body.blocks[block].exit_site;
    body.set_exit(after, exit, edges);
    after
}
