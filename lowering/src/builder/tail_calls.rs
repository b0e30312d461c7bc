//! Calls that are sure to take the place of their caller's frame: `musttail`.
//!
//! ```text
//! [[clang::musttail]] return f(x);        results = tail call f([our result's address,] x); return results
//! ```

use cxxlift_abi::{Convention, Result};
use cxxlift_ir::{Exit, Throws, Values};
use cxxlift_itanium::Transfer;

use super::{Argument, Builder, Callee, Purpose};
use crate::Exceptions;

/// # Tail calls
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int n) { [[clang::musttail]] return next(n); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let next = model.add_function(Function::free("next", ty))?;
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let n = builder.argument(0)?;
/// builder.tail_call(next, &[n.into()])?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Returns what a call gives, and leaves the stack as if the callee had been called instead of
    /// this function. That holds at every level of optimisation. The function's locals end before
    /// the callee starts.
    ///
    /// The callee must have this function's result, and may take no more of the stack for its
    /// arguments. No cleanup or try block may be in force.
    pub fn tail_call(&mut self, callee: impl Into<Callee>, arguments: &[Argument]) -> Result<()> {
        let (callee, arguments) = self.resolve(callee.into(), arguments)?;
        let (plan, result, types) = self.plan_call(&callee, arguments)?;
        (self.require_type(result, self.frame.result_type))
            .map_err(|error| self.blame_result(error, &callee))?;
        let [own, theirs] =
            [self.frame.signature(), plan.signature].map(|it| &self.module.program.signatures[it]);
        let passed = || {
            types
                .iter()
                .zip(plan.layout.arguments())
                .skip(callee.hidden.len())
        };
        let may_throw =
            callee.ending.may_throw && self.module.options.exceptions == Exceptions::Enabled;
        let obstacles = [
            (
                !matches!(self.purpose, Purpose::Function(_)),
                "it is not in an ordinary function",
            ),
            (
                own.convention != Convention::SystemV || theirs.convention != own.convention,
                "of the attribute 'ms_abi'",
            ),
            (theirs.is_variadic, "the callee has variable arguments"),
            (
                !self.has_registers_for(&plan) || own.results != theirs.results,
                "the callee's instruction set passes vectors in other registers",
            ),
            (
                theirs.stack_size > own.stack_size || theirs.stack_align > own.stack_align,
                "the callee takes more of the stack for its arguments",
            ),
            (
                passed().any(|(_, it)| matches!(it, Transfer::Indirect(_))),
                "an argument is passed by its address in the caller's frame",
            ),
            (
                may_throw && self.recording.outside == Throws::Terminates,
                "the callee may throw, and the caller is noexcept",
            ),
            (
                self.scopes.is_in_cleanup() || self.has_cleanup_in_force(),
                "a cleanup or a handler is in force",
            ),
        ];
        if let Some((_, reason)) = obstacles.iter().find(|(holds, _)| *holds) {
            return self.fail(format!("the tail call cannot be made, because {reason}"));
        }
        let mut values = Values::new();
        values.extend(plan.has_result_address().then(|| self.incoming(0)));
        values.extend_from_slice(&callee.hidden);
        for (index, (&argument, (&ty, transfer))) in arguments.iter().zip(passed()).enumerate() {
            (self.pass(argument, ty, transfer, &mut values))
                .map_err(|error| self.blame_argument(error, &callee, index))?;
        }
        let results = self.raw_call(callee.address, plan.signature, values, callee.ending);
        if let Some(call) = self.recording.body.calls.values_mut().next_back() {
            (call.is_tail, call.is_opaque) = (true, true);
        }
        self.end_block(Exit::Return(results), []);
        Ok(())
    }
}
