//! What a front end says about coverage and about the hooks of calls.

use cxxlift_ir::{Op, Scalar, Unary};

use super::{Builder, Purpose};
use crate::probes::{Probes, Subject};

impl Purpose {
    /// Only code that stands for some source is watched.
    pub(super) fn probes(self) -> Probes {
        let counted_as = match self {
            Purpose::Function(_) => Some(Subject::Function),
            Purpose::Actor(coroutine) => Some(Subject::Coroutine(coroutine.function())),
            Purpose::Initialiser(_, variable) => Some(Subject::Initialiser(variable)),
            Purpose::Helper(_) | Purpose::Fragment(_) => None,
        };
        Probes {
            counted_as,
            has_call_hooks: counted_as.is_some(),
        }
    }
}

/// # Coverage
///
/// A line is counted if code has been recorded at a location on it.
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// let coverage = Coverage::for_gcc(12, 2)?.with_counts_file("/build/f.gcda");
/// let mut module = Module::new(Options::new().with_coverage(coverage));
/// // void f() {
/// //     pass;
/// // }
/// let model = module.model_mut();
/// let (file, ty) = (model.add_file("f.src"), model.function_type(TypeId::VOID, [])?);
/// let f = model.add_function(Function::free("f", ty).with_location(Location::new(file, 1, 6)))?;
/// let mut builder = module.define_function(f)?;
/// builder.set_location(Some(Location::new(file, 2, 5)));
/// builder.count_line();
/// builder.finish()?;
/// let object = module.emit(Output::Object)?;
/// assert!(object.coverage_notes().is_some_and(|notes| notes.starts_with(b"oncg")));
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Under coverage, counts the current line here even if it has no code, or only a jump.
    pub fn count_line(&mut self) {
        if self.module.options.coverage.is_some() && self.is_reachable() {
            // Nothing uses this instruction, so it becomes no machine code.
            let zero = self.bits(Scalar::I8, 0);
            self.append(Op::Unary(Unary::Not, zero), Some(Scalar::I8));
        }
    }

    /// Leaves the function out of coverage, as for one that the user has not written.
    pub fn omit_coverage(&mut self) {
        self.recording.probes.counted_as = None;
    }

    /// Keeps the function from calling the [`CallHooks`](crate::CallHooks).
    pub fn omit_call_hooks(&mut self) {
        self.recording.probes.has_call_hooks = false;
    }
}
