//! The passes, one in each file, and the table that lists them.
//!
//! Any run of any pass may be left out, and the program stays right. `pipeline` gives their order.

mod access_merging;
mod address_offsets;
mod block_placement;
mod caller_saves;
mod check_elimination;
mod code_hoisting;
mod combine;
mod constant_arguments;
mod constant_copies;
mod coroutine_elision;
mod counter_ranges;
mod dce;
mod dead_objects;
mod division_by_constant;
mod dse;
mod guessed_devirtualisation;
mod gvn;
mod hot_cold_splitting;
mod if_conversion;
mod induction;
mod inline;
mod jump_threading;
mod late_steps;
mod licm;
mod live_range_splitting;
mod load_pre;
mod loop_deletion;
mod loop_idioms;
mod loop_rotation;
mod loop_unrolling;
mod object_size;
mod parameter_merging;
mod partial_inlining;
mod partial_unrolling;
mod range_tests;
mod scalar_promotion;
mod simplify;
mod simplify_cfg;
mod sinking;
mod slp;
mod sroa;
mod state_propagation;
pub(crate) mod switch_tables;
mod tail_recursion;
mod unswitching;
mod value_ranges;
mod vectorise;

use std::fmt;

use crate::analysis::Analyses;
use crate::analysis::ranges::Ranges;
use crate::editor::Editor;
use crate::transform::cloner::Cloner;
use crate::transform::tail_duplication::TailDuplication;
use crate::transform::versioning::Versioning;

/// One of the optimiser's passes. Which there are, and their names, may change in any release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pass(u8);

/// A pass's row of the table.
pub(crate) struct Row {
    name: &'static str,
    summary: &'static str,
    pub follow_up: FollowUp,
    /// Runs the pass, and tells whether its follow-up is needed.
    pub run: fn(&mut Editor, &mut Analyses, &mut Buffers) -> bool,
}

/// What makes a body ready for the next pass, when one has changed it.
#[derive(Clone, Copy)]
pub(crate) enum FollowUp {
    /// `simplify` runs, which also rewrites the uses of replaced values, and then `dce`.
    Tidy,
    /// Only `dce` runs.
    DeadCode,
    /// The analyses are dropped, and the body stays as it is.
    Reanalyse,
    Nothing,
}

/// What the passes keep from one function to the next, to spare allocations.
#[derive(Default)]
pub(crate) struct Buffers {
    pub inline: inline::Inline,
    pub sroa: sroa::Sroa,
    simplify: simplify::Simplify,
    ranges: Ranges,
    dce: dce::Dce,
    gvn: gvn::Gvn,
    dse: dse::Dse,
    load_pre: load_pre::LoadPre,
    simplify_cfg: simplify_cfg::SimplifyCfg,
    licm: licm::Licm,
    promotion: scalar_promotion::ScalarPromotion,
    parameters: parameter_merging::ParameterMerging,
    dead_objects: dead_objects::DeadObjects,
    checks: check_elimination::CheckElimination,
    coroutines: coroutine_elision::CoroutineElision,
    copier: TailDuplication,
    cloner: Cloner,
    pub versioning: Versioning,
}

/// Defines `TABLE`, and a constant of [`Pass`] for each of its rows.
macro_rules! table {
    ($($id:ident $name:literal $summary:literal, $follow_up:ident, $run:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($id,)* }

        impl Pass {
            $(pub(crate) const $id: Self = Self(Position::$id as u8);)*
        }

        const TABLE: &[Row] = &[$(Row {
            name: $name,
            summary: $summary,
            follow_up: FollowUp::$follow_up,
            run: $run,
        },)*];
    };
}

// A row gives a pass's constant, name, summary, follow-up and code. The rows are in the order in which
// the passes first do their work.
table! {
    CONSTANT_ARGUMENTS "constant-arguments" "Gives an internal function the constants that all its calls pass",
        Tidy, |editor, _, _| constant_arguments::run(editor);
    INLINE "inline" "Replaces calls by the bodies of their callees",
        Tidy, |editor, analyses, own| own.inline.run(editor, analyses);
    SIMPLIFY "simplify" "Folds constants and identities, and merges blocks",
        Nothing, |editor, analyses, own| { own.simplify.run(editor, analyses); false };
    DCE "dce" "Dead code elimination: removes what no effect depends on",
        Nothing, |editor, analyses, own| { own.dce.run(editor, analyses); false };
    SROA "sroa" "Scalar replacement of aggregates: turns stack slots into values",
        Tidy, |editor, analyses, own| own.sroa.run(editor, analyses);
    GVN "gvn" "Global value numbering: reuses values, tests and the contents of memory",
        Tidy, |editor, analyses, own| own.gvn.run(editor, analyses);
    DSE "dse" "Dead store elimination: removes writes that nothing reads",
        DeadCode, |editor, analyses, own| own.dse.run(editor, analyses);
    DEAD_OBJECTS "dead-objects" "Removes the slots and allocations that are written and never read",
        Tidy, |editor, analyses, own| own.dead_objects.run(editor, analyses);
    LOAD_PRE "load-pre" "Partial redundancy elimination of loads: loads before a join instead of after it",
        Tidy, |editor, analyses, own| own.load_pre.run(editor, analyses);
    SIMPLIFY_CFG "simplify-cfg" "Skips empty blocks, and drops edges that lead to nothing",
        Tidy, |editor, analyses, own| own.simplify_cfg.run(editor, analyses);
    CODE_HOISTING "code-hoisting" "Moves what all ways out of a branch start with to before it",
        Tidy, |editor, analyses, _| code_hoisting::run(editor, analyses);
    JUMP_THREADING "jump-threading" "Leads an edge past a test whose outcome it decides",
        Tidy, |editor, analyses, own| jump_threading::run(editor, analyses, &mut own.copier);
    CONSTANT_COPIES "constant-copies" "Reads a table from its constant data instead of from a local copy",
        Tidy, |editor, analyses, _| constant_copies::run(editor, analyses);
    COMBINE "combine" "Instruction combining: replaces a few instructions by fewer or cheaper ones",
        Tidy, |editor, analyses, _| combine::run(editor, analyses);
    VALUE_RANGES "value-ranges" "Simplifies what the ranges of integers decide",
        Tidy, |editor, analyses, own| value_ranges::run(editor, analyses, &mut own.ranges);
    COROUTINE_ELISION "coroutine-elision" "Calls a known coroutine directly, and puts its frame on the stack",
        Tidy, |editor, analyses, own| own.coroutines.run(editor, analyses);
    STATE_PROPAGATION "state-propagation" "Takes apart the switches on a state, such as an inlined coroutine has",
        Tidy, |editor, analyses, own| state_propagation::run(editor, analyses, &mut own.copier);
    GUESSED_DEVIRTUALISATION "guessed-devirtualisation" "Tests whether a virtual call reaches a known overrider",
        Tidy, |editor, analyses, own| guessed_devirtualisation::run(editor, analyses, &mut own.cloner);
    TAIL_RECURSION "tail-recursion" "Turns a function's last call of itself into a loop",
        Tidy, |editor, analyses, _| tail_recursion::run(editor, analyses);
    RECURSIVE_INLINING "recursive-inlining" "Inlines a small recursive function into itself",
        Tidy, |editor, analyses, own| own.inline.run_recursive(editor, analyses);
    PARTIAL_INLINING "partial-inlining" "Copies a function's cheap early exits to its callers",
        Tidy, |editor, analyses, _| partial_inlining::run(editor, analyses);
    CHECK_ELIMINATION "check-elimination" "Removes the checks for undefined behaviour that earlier ones imply",
        Tidy, |editor, analyses, own| own.checks.run(editor, analyses);
    OBJECT_SIZE "object-size" "Finds how much room a pointer has, for __builtin_object_size",
        Tidy, |editor, analyses, _| object_size::run(editor, analyses);
    LOOP_UNROLLING "loop-unrolling" "Replaces a small loop of a few trips by copies of its body",
        Tidy, |editor, analyses, own| loop_unrolling::run(editor, analyses, &mut own.cloner);
    HOT_COLD_SPLITTING "hot-cold-splitting" "Moves unwinding and throwing paths out of line",
        Nothing, |editor, analyses, _| { hot_cold_splitting::run(editor, analyses); false };
    RANGE_TESTS "range-tests" "Merges branches that compare one integer with constants",
        Tidy, |editor, analyses, _| range_tests::run(editor, analyses);
    IF_CONVERSION "if-conversion" "Turns small branches into conditional moves",
        Tidy, |editor, analyses, _| if_conversion::run(editor, analyses);
    LOOP_ROTATION "loop-rotation" "Moves a loop's test from its top to its bottom",
        Tidy, |editor, analyses, own| loop_rotation::run(editor, analyses, &mut own.copier);
    UNSWITCHING "unswitching" "Takes a test that never changes out of a loop, which is copied for each answer",
        Tidy, |editor, analyses, own| unswitching::run(editor, analyses, &mut own.versioning, &mut own.cloner);
    COUNTER_RANGES "counter-ranges" "Checks a loop's bounds once, for a copy of it that has no checks",
        Tidy, |editor, analyses, own| counter_ranges::run(editor, analyses, &mut own.versioning, &mut own.cloner);
    LOOP_IDIOMS "loop-idioms" "Calls memset or memmove instead of a loop that fills or copies",
        Tidy, |editor, analyses, own| loop_idioms::run(editor, analyses, &mut own.versioning);
    VECTORISE "vectorise" "Runs the iterations of a counted loop side by side, in vectors",
        Tidy, |editor, analyses, own| vectorise::run(editor, analyses, &mut own.versioning);
    INDUCTION "induction" "Widens a loop's counter, and forms its addresses from that or from pointers that advance",
        Tidy, |editor, analyses, _| induction::run(editor, analyses);
    PARTIAL_UNROLLING "partial-unrolling" "Runs several iterations of a small loop between its tests",
        Tidy, |editor, analyses, own| partial_unrolling::run(editor, analyses, &mut own.versioning, &mut own.cloner);
    LOOP_DELETION "loop-deletion" "Removes a counted loop that computes nothing",
        Tidy, |editor, analyses, _| loop_deletion::run(editor, analyses);
    ADDRESS_OFFSETS "address-offsets" "Moves the constants in an address to the offset of its access",
        Tidy, |editor, analyses, _| address_offsets::run(editor, analyses);
    SLP "slp" "Superword-level parallelism: computes in one vector what neighbouring stores write",
        Tidy, |editor, analyses, _| slp::run(editor, analyses);
    ACCESS_MERGING "access-merging" "Reads, swaps or writes a word at once instead of byte by byte",
        Tidy, |editor, analyses, _| access_merging::run(editor, analyses);
    DIVISION_BY_CONSTANT "division-by-constant" "Multiplies by a reciprocal instead of dividing",
        Tidy, |editor, analyses, own| division_by_constant::run(editor, analyses, &mut own.ranges);
    LICM "licm" "Loop-invariant code motion: computes before a loop what it does not change",
        Tidy, |editor, analyses, own| own.licm.run(editor, analyses);
    SCALAR_PROMOTION "scalar-promotion" "Keeps in a register what a loop reads and writes at one address",
        Tidy, |editor, analyses, own| own.promotion.run(editor, analyses);
    PARAMETER_MERGING "parameter-merging" "Keeps one of the parameters of a block that always have one value",
        Tidy, |editor, analyses, own| own.parameters.run(editor, analyses);
    SINKING "sinking" "Moves a computation past a branch, to the side that alone needs it",
        Nothing, |editor, analyses, _| sinking::run(editor, analyses);
    LATE_STEPS "late-steps" "Steps a counter or a pointer after the last use of its old value",
        Nothing, |editor, analyses, _| { late_steps::run(editor, analyses); false };
    CALLER_SAVES "caller-saves" "Saves a loop's values only on the trips that make a call",
        Tidy, |editor, analyses, _| caller_saves::run(editor, analyses);
    BLOCK_PLACEMENT "block-placement" "Keeps the blocks of each loop together",
        Reanalyse, |editor, analyses, _| block_placement::run(editor, analyses);
    LIVE_RANGE_SPLITTING "live-range-splitting" "Gives a loop without calls its own copies of values, to keep them in registers",
        Reanalyse, |editor, analyses, _| live_range_splitting::run(editor, analyses);
    SWITCH_TABLES "switch-tables" "Loads from a table the constants that a switch chooses",
        Reanalyse, |editor, analyses, _| switch_tables::run(editor, analyses);
}

impl Pass {
    pub(crate) const COUNT: usize = TABLE.len();

    /// Every pass.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..).map(Self).take(Self::COUNT)
    }

    /// The pass with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|pass| pass.name() == name)
    }

    /// A short name without spaces, such as `gvn`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// What the pass does, in one line.
    pub fn summary(self) -> &'static str {
        self.row().summary
    }

    /// Whether a pragma or an attribute in a body's source forbids the pass.
    pub(crate) fn is_forbidden_in(self, body: &cxxlift_ir::Body) -> bool {
        match self {
            Self::LOOP_UNROLLING | Self::PARTIAL_UNROLLING => body.forbids_unrolling,
            Self::VECTORISE => body.forbids_vectors,
            Self::LOOP_IDIOMS => body.forbids_idioms,
            _ => false,
        }
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn row(self) -> &'static Row {
        &TABLE[self.index()]
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
