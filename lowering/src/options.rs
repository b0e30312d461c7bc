//! What a module is compiled for.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use cxxlift_abi::{Checks, Target, ThreadModel};

use crate::{
    AddressChecks, Assumptions, CallHooks, ControlFlowProtection, Coverage, DebugInfo, Fill, Level,
    Pass, Placement, SourcePaths, StackGuard, StackProtector,
};

/// Whether exceptions can pass through the module's functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exceptions {
    /// They can.
    #[default]
    Enabled,
    /// No call is expected to throw, so nothing is destroyed by unwinding.
    Disabled,
}

/// The options of a [`Module`](crate::Module).
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) target: Target,
    pub(crate) exceptions: Exceptions,
    assumptions: Assumptions,
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) thread_safe_statics: bool,
    pub(crate) thread_model: ThreadModel,
    pub(crate) verify: bool,
    pub(crate) coverage: Option<Coverage>,
    pub(crate) call_hooks: Option<CallHooks>,
    pub(crate) least_buffer: u64,
    pub(crate) fill: Fill,
    pub(crate) largest_filled: Option<u64>,
    pub(crate) most_filled: Option<u64>,
    pub(crate) sanitizers: cxxlift_ir::Sanitizers,
    passes: cxxlift_optimise::Controls,
    pub(crate) code: cxxlift_backend::Options,
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $setter:ident, $($field:ident).+: $ty:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $setter(mut self, value: impl Into<$ty>) -> Self {
            self.$($field).+ = value.into();
            self
        }
    )*};
}

impl Options {
    /// No optimisation, on every core, with all of C++ enabled.
    pub fn new() -> Self {
        Self {
            target: Target::default(),
            exceptions: Exceptions::Enabled,
            assumptions: Assumptions::new(),
            jobs: None,
            thread_safe_statics: true,
            thread_model: ThreadModel::Dynamic,
            verify: true,
            coverage: None,
            call_hooks: None,
            least_buffer: 8,
            fill: Fill::None,
            largest_filled: None,
            most_filled: None,
            sanitizers: cxxlift_ir::Sanitizers::default(),
            passes: cxxlift_optimise::Controls::default(),
            code: cxxlift_backend::Options::default(),
        }
    }

    /// The most threads to compile on, or 0 for one on each core. The output does not depend on it.
    #[must_use]
    pub fn with_jobs(mut self, jobs: usize) -> Self {
        self.jobs = NonZeroUsize::new(jobs);
        self
    }

    /// Adds arguments for the system's assembler, which assembles the module's assembly. `-I` says
    /// where `.incbin` and `.include` search.
    #[must_use]
    pub fn with_assembler_flags(
        mut self,
        flags: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        (self.code.assembler_flags).extend(flags.into_iter().map(Into::into));
        self
    }

    /// Leaves out a pass of the optimiser. The program means the same without any of them.
    #[must_use]
    pub fn without_pass(mut self, pass: Pass) -> Self {
        self.passes.disabled.push(pass);
        self
    }

    /// Has each function written to [`Artifact::pass_log`](crate::Artifact::pass_log) after each run of
    /// a pass.
    #[must_use]
    pub fn with_dump_after(mut self, pass: Pass) -> Self {
        self.passes.dumped.push(pass);
        self
    }

    /// The target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The level of optimisation.
    pub fn level(&self) -> Level {
        self.code.level
    }

    /// What the optimiser may assume.
    pub fn assumptions(&self) -> Assumptions {
        self.assumptions
    }

    /// How much debug information is written.
    pub fn debug_info(&self) -> DebugInfo {
        self.code.debug_info
    }

    /// The sanitizers' checks.
    pub fn checks(&self) -> Checks {
        self.sanitizers.checks
    }

    /// How lines are counted, if they are.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.coverage.as_ref()
    }

    /// Which functions report their calls, if any do.
    pub fn call_hooks(&self) -> Option<&CallHooks> {
        self.call_hooks.as_ref()
    }

    /// Whether recorded instructions are given their locations.
    pub(crate) fn locates_code(&self) -> bool {
        self.code.keeps_locations() || self.coverage.is_some()
    }

    pub(crate) fn for_optimiser(&self) -> cxxlift_optimise::Options {
        let mut controls = self.passes.clone();
        // A fuzzer cannot see which way a conditional move has gone.
        (controls.disabled)
            .extend(Pass::named("if-conversion").filter(|_| self.checks().has(Checks::FUZZER)));
        (controls.disabled).extend(Pass::named("switch-tables").filter(|_| !self.code.jump_tables));
        cxxlift_optimise::Options {
            level: self.code.level,
            assumptions: self.assumptions,
            placement: self.code.placement,
            keeps_locations: self.code.keeps_locations(),
            controls,
            keeps_frames: !self.code.sibling_calls,
            has_later_parts: false,
            has_filled_variables: self.fill != Fill::None,
            sanitizers: self.sanitizers,
            source_name: self.code.source_name.clone(),
        }
    }

    setters! {
        /// The target.
        with_target, target: Target;
        /// How much to optimise.
        with_level, code.level: Level;
        /// What the optimiser may assume.
        with_assumptions, assumptions: Assumptions;
        /// Where the object may be linked.
        with_placement, code.placement: Placement;
        /// Whether exceptions can pass through the module's functions.
        with_exceptions, exceptions: Exceptions;
        /// Whether a local static may be first reached by two threads at once.
        with_thread_safe_statics, thread_safe_statics: bool;
        /// How a thread finds its instance of a variable that does not say. In an executable it is
        /// always [`ThreadModel::Static`].
        with_thread_model, thread_model: ThreadModel;
        /// Whether a process has one instance of each inline variable even among libraries opened
        /// with `RTLD_LOCAL`, as with g++. `dlclose` never unloads a library that has such a symbol.
        with_unique_symbols, code.unique_symbols: bool;
        /// Whether each function gets a section of its own.
        with_function_sections, code.function_sections: bool;
        /// Whether each variable gets a section of its own.
        with_data_sections, code.data_sections: bool;
        /// Whether an optimised function that calls nothing still sets up a frame pointer.
        with_leaf_frames, code.leaf_frames: bool;
        /// Whether a switch may jump through a table.
        with_jump_tables, code.jump_tables: bool;
        /// Whether, from [`Level::O1`] on, a call that is the last thing a function does may be a jump.
        with_sibling_calls, code.sibling_calls: bool;
        /// The sanitizers' checks, of which there are none by default. The object must then be linked
        /// with the sanitizers' runtime, as by `cxxlift`, `clang++` or `g++` with that `-fsanitize=`.
        with_checks, sanitizers.checks: Checks;
        /// The checks after whose report the program goes on. By default those are the ones of
        /// [`Checks::UNDEFINED`] that allow it.
        with_recovery, sanitizers.recovery: Checks;
        /// The checks of [`Checks::UNDEFINED`] that trap instead of reporting, and so need no runtime.
        with_traps, sanitizers.traps: Checks;
        /// Whether signed arithmetic traps on overflow wherever no sanitizer checks it, as with `-ftrapv`.
        with_trapping_overflow, sanitizers.traps_on_overflow: bool;
        /// How many leading components of a file's path the reports of undefined behaviour leave out.
        /// A negative number says how many of the last ones they keep.
        with_stripped_components, sanitizers.stripped_components: i32;
        /// What [`Checks::ADDRESS`] looks for.
        with_address_checks, sanitizers.address: AddressChecks;
        /// Counts lines, branches and calls for `gcov`.
        with_coverage, coverage: Option<Coverage>;
        /// Has functions report when they are entered and left, as `-finstrument-functions` does.
        with_call_hooks, call_hooks: Option<CallHooks>;
        /// Which functions have a stack canary. Embedded code has none, since its frame is not ours.
        with_stack_protector, code.stack_protector: StackProtector;
        /// How many characters make an array a buffer, for [`StackProtector::Buffers`]. The default is 8.
        with_least_buffer, least_buffer: u64;
        /// Where the word is that canaries are copies of.
        with_stack_guard, code.stack_guard: StackGuard;
        /// Which parts of the processor's control-flow enforcement the object is fit for.
        with_control_flow_protection, code.control_flow_protection: ControlFlowProtection;
        /// What locals and storage from `alloca` hold before they are initialised.
        with_fill, fill: Fill;
        /// The size in bytes above which a local of a fixed size is not filled.
        with_largest_filled, largest_filled: Option<u64>;
        /// How many locals are filled before the rest are left alone. A search over this number finds
        /// the one whose contents a program depends on.
        with_most_filled, most_filled: Option<u64>;
        /// How much debug information to write.
        with_debug_info, code.debug_info: DebugInfo;
        /// The paths in the debug information.
        with_source_paths, code.source_paths: SourcePaths;
        /// Whether each function is checked for values that are used where they may be undefined.
        /// A front end that is known to be right saves some time without it.
        with_verification, verify: bool;
        /// How many runs of passes the optimiser makes before it leaves out the rest. The last one is
        /// named in [`Artifact::pass_log`](crate::Artifact::pass_log), so a search over this number finds
        /// the run that breaks a program.
        with_pass_limit, passes.limit: Option<u64>;
        /// Whether [`Artifact::pass_timings`](crate::Artifact::pass_timings) is filled in.
        with_pass_timings, passes.is_timed: bool;
        /// The name of the main source file, for the object's symbol table.
        with_source_name, code.source_name: String;
    }
}
