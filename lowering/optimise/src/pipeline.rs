//! The order of the passes over one function.
//!
//! Every pass expects a tidy body: no replacement of a value is pending, and the analyses are up to
//! date. `Session::run` restores that state after each pass. Every repetition has a fixed limit.

use cxxlift_abi::{Bytes, Checks};
use cxxlift_ir::{Body, Level, Op, SymbolId, Unary, Value};

use crate::analysis::Analyses;
use crate::analysis::effects::infer;
use crate::analysis::inline_cost::{self, Candidates};
use crate::analysis::loops::has_cycle;
use crate::analysis::program_info::ProgramInfo;
use crate::analysis::summary::{Summary, summarise};
use crate::editor::{Editor, Tables};
use crate::instrument::Instrumenter;
use crate::monitor::Monitor;
use crate::passes::{Buffers, FollowUp, Pass};
use crate::transform::compact::{Compact, Unused};

/// Inlining is repeated for the calls that have since become direct, or worth inlining.
const INLINING_ROUNDS: usize = 4;
/// Inlining a coroutine can uncover the frame of one that it owns, which earns another round.
const ELISION_ROUNDS: usize = 12;
/// Taking apart one switch of a coroutine can decide that of another.
const STATE_ROUNDS: usize = 6;
/// `sroa` is repeated because each round uncovers the slots that promoted ones pointed to.
const PROMOTION_ROUNDS: usize = 8;
const CLEANING_ROUNDS: usize = 5;
/// The second round of `refine` takes what the branches that the first has removed were hiding.
const REFINING_ROUNDS: usize = 2;
/// Each round of sinking takes a value past one more branch.
const SINKING_ROUNDS: usize = 3;
/// Each round of unrolling takes one level of nested loops.
const UNROLLING_ROUNDS: usize = 3;
/// Each round of if-conversion takes one level of nested branches.
const SELECT_ROUNDS: usize = 3;
/// Each round of unswitching takes one test out of a loop, and doubles the loop.
const UNSWITCHING_ROUNDS: usize = 2;
/// Each round of `licm` takes one level of nested loops.
const HOISTING_ROUNDS: usize = 2;
const EAGER_HOISTING_ROUNDS: usize = 4;

/// How much is done to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Only `always_inline` functions are inlined.
    Minimal,
    /// Library functions are inlined and temporaries promoted, but variables stay as they are.
    Debuggable,
    Full,
}

/// One thread's buffers, which serve one function after another.
#[derive(Default)]
pub(crate) struct Pipeline {
    tables: Tables,
    analyses: Analyses,
    buffers: Buffers,
    compact: Compact,
}

/// The optimisation of one function.
pub(crate) struct Session<'a> {
    editor: Editor<'a>,
    analyses: &'a mut Analyses,
    buffers: &'a mut Buffers,
    compact: &'a mut Compact,
    monitor: &'a Monitor<'a>,
    /// The passes that have found nothing in the body as it now is.
    is_idle: [bool; Pass::COUNT],
}

fn effort(editor: &Editor) -> Effort {
    let (body, info) = (&*editor.body, editor.info);
    let mut calls = body.calls.values();
    if info.options.level == Level::O0
        || info.symbol(editor.function).traits.is_unoptimised
        || calls.any(|c| info.traits(body, c).returns_twice)
    {
        Effort::Minimal
    } else if inline_cost::is_optimised(editor, editor.function) {
        Effort::Full
    } else {
        Effort::Debuggable
    }
}

impl Pipeline {
    pub fn start<'a>(
        &'a mut self,
        info: &'a ProgramInfo,
        monitor: &'a Monitor,
        function: SymbolId,
        body: &'a mut Body,
    ) -> Session<'a> {
        Session {
            editor: Editor::new(body, function, info, &mut self.tables),
            analyses: &mut self.analyses,
            buffers: &mut self.buffers,
            compact: &mut self.compact,
            monitor,
            is_idle: [false; Pass::COUNT],
        }
    }
}

impl Session<'_> {
    /// The first stage: brings a recorded body to the form in which it is inlined.
    pub fn simplify(mut self) -> Summary {
        let effort = self.pin_variables();
        if effort == Effort::Minimal {
            self.reanalyse();
            self.buffers
                .inline
                .run_forced(&mut self.editor, self.analyses);
            self.reanalyse();
        } else {
            self.optimise(effort);
        }
        self.summarise(effort)
    }

    /// Gives a simplified body what has been learnt since: the constants that its callers pass, and the
    /// functions of its cycle that came after it.
    pub fn revisit(mut self) -> Summary {
        let effort = self.pin_variables();
        self.reanalyse();
        if effort == Effort::Full {
            if self.run(Pass::CONSTANT_ARGUMENTS) {
                self.clean(effort);
            }
            self.inline_exposed(effort);
            if self.run(Pass::TAIL_RECURSION) {
                self.clean(effort);
            }
        }
        self.summarise(effort)
    }

    /// The second stage: prepares a simplified body for the back end.
    pub fn finish(mut self) {
        self.give_up_on_questions();
        if self.pin_variables() == Effort::Full {
            self.tune();
            self.compact
                .run(&mut self.editor, self.analyses.cfg(), Unused::Drop);
        }
        for inst in self.editor.body.values.values_mut() {
            if inst.op == Op::Undefined {
                inst.op = Op::Const(0);
            }
        }
    }

    /// The stage after that, for a function whose switches have been given tables.
    pub fn tabulate(mut self) {
        self.reanalyse();
        self.editor.resolve_all(self.analyses.cfg());
        if effort(&self.editor) == Effort::Full && self.run(Pass::SWITCH_TABLES) {
            self.compact
                .run(&mut self.editor, self.analyses.cfg(), Unused::Drop);
        }
    }

    /// The last stage, under a sanitizer. It gives what [`Instrumenter::function`] does.
    pub fn instrument(mut self, instrumenter: &Instrumenter) -> Option<String> {
        self.reanalyse();
        self.compact
            .run(&mut self.editor, self.analyses.cfg(), Unused::KeepVariables);
        self.editor.forget_replacements();
        self.reanalyse();
        let description = instrumenter.function(&mut self.editor, self.analyses.cfg());
        self.reanalyse();
        self.compact
            .run(&mut self.editor, self.analyses.cfg(), Unused::KeepVariables);
        description
    }

    /// In place of both stages: runs these passes once each, for a test.
    pub fn run_only(mut self, passes: &[Pass]) -> Summary {
        let effort = self.pin_variables();
        self.reanalyse();
        self.editor.resolve_all(self.analyses.cfg());
        for &pass in passes {
            self.run(pass);
        }
        self.summarise(effort)
    }

    /// Keeps the function's own variables in memory, unless it is fully optimised.
    fn pin_variables(&mut self) -> Effort {
        let effort = effort(&self.editor);
        self.buffers.sroa.pinned = match effort {
            Effort::Full => 0,
            _ => self.editor.body.slots.len(),
        };
        effort
    }

    /// Compacts the body, and says what its callers need to know.
    fn summarise(mut self, effort: Effort) -> Summary {
        let objects = self.analyses.objects(&self.editor);
        let (cfg, cold) = self.analyses.cold(&self.editor);
        let mut summary = summarise(&self.editor, cfg, cold);
        let effects = infer(&self.editor, cfg, &objects);
        summary.effects = effects.map(|it| (self.editor.body.signature, it));
        let unused = match effort {
            Effort::Full => Unused::Drop,
            _ => Unused::KeepVariables,
        };
        self.compact.run(&mut self.editor, cfg, unused);
        let sizes = self.editor.body.slots.values().map(|slot| slot.size.get());
        summary.frame_size = Bytes::new(sizes.fold(0, u64::saturating_add));
        summary
    }

    fn optimise(&mut self, effort: Effort) {
        self.tidy();
        if self.is_thorough() {
            self.run(Pass::CONSTANT_ARGUMENTS);
        }
        self.buffers.inline.candidates = Candidates::Recorded;
        if self.try_run(Pass::INLINE).is_none()
            && self
                .buffers
                .inline
                .run_forced(&mut self.editor, self.analyses)
        {
            self.tidy();
        }
        self.clean(effort);
        self.measure(effort);
        self.inline_exposed(effort);
        if effort == Effort::Full {
            self.refine();
            self.reshape_calls();
        }
        self.run(Pass::CHECK_ELIMINATION);
        for _ in 0..UNROLLING_ROUNDS {
            if effort != Effort::Full || !self.run(Pass::LOOP_UNROLLING) {
                break;
            }
            self.clean(effort);
        }
        self.measure(effort);
        if effort == Effort::Full {
            self.use_own_objects();
        }
    }

    /// Acts on what only this function knows of its objects, before it is inlined.
    fn use_own_objects(&mut self) {
        if self.run(Pass::DEAD_OBJECTS) {
            self.clean(Effort::Full);
        }
        // What `restrict` promises does not hold in a caller.
        if self.editor.body.pointees.iter().any(|it| it.is_restricted) {
            if self.run(Pass::LOOP_ROTATION) {
                self.repeat(Pass::SROA, PROMOTION_ROUNDS);
            }
            self.hoist();
        }
    }

    /// Inlines the calls that have become direct, or worth inlining, since the first round.
    fn inline_exposed(&mut self, effort: Effort) {
        self.buffers.inline.candidates = Candidates::Exposed;
        let elides = effort == Effort::Full && self.editor.info.options.level == Level::O2;
        let (mut round, mut elisions) = (1, 0);
        while round < INLINING_ROUNDS + elisions {
            let is_elided =
                elides && elisions < ELISION_ROUNDS && self.run(Pass::COROUTINE_ELISION);
            elisions += usize::from(is_elided);
            if !(self.run(Pass::INLINE) || is_elided) {
                break;
            }
            self.clean(effort);
            round += 1;
        }
        for _ in 0..STATE_ROUNDS {
            if !elides || !self.run(Pass::STATE_PROPAGATION) {
                break;
            }
            self.clean(effort);
        }
    }

    /// Whether the level is one of those that spend time on single instructions.
    fn is_thorough(&self) -> bool {
        matches!(self.editor.info.options.level, Level::O2 | Level::Os)
    }

    /// Whether the level is thorough, and no sanitizer is to see each access as the source has it.
    fn may_rearrange_accesses(&self) -> bool {
        self.is_thorough() && self.editor.info.options.sanitizers.checks == Checks::NONE
    }

    /// Simplifies arithmetic and tests further than folding does.
    fn refine(&mut self) {
        if self.may_rearrange_accesses() {
            self.run(Pass::CONSTANT_COPIES);
        }
        let mut goes_on = self.is_thorough();
        for _ in 0..REFINING_ROUNDS {
            if goes_on {
                let is_combined = self.run(Pass::COMBINE);
                goes_on = self.run(Pass::VALUE_RANGES);
                if is_combined || goes_on {
                    self.clean(Effort::Full);
                }
            }
        }
    }

    /// Makes neighbouring accesses one.
    fn merge_accesses(&mut self) {
        if !self.may_rearrange_accesses() {
            return;
        }
        if self.run(Pass::ADDRESS_OFFSETS) {
            self.remove_redundancy();
        }
        if self.editor.info.options.level == Level::O2 && self.run(Pass::SLP) {
            self.run(Pass::GVN);
        }
        self.run(Pass::ACCESS_MERGING);
    }

    /// Makes the calls that inlining has left cheaper, or fewer.
    fn reshape_calls(&mut self) {
        let level = self.editor.info.options.level;
        if level == Level::O2 && self.run(Pass::GUESSED_DEVIRTUALISATION) {
            self.run(Pass::INLINE);
            self.clean(Effort::Full);
        }
        let passes: &[Pass] = match level {
            Level::O2 => &[
                Pass::TAIL_RECURSION,
                Pass::RECURSIVE_INLINING,
                Pass::PARTIAL_INLINING,
            ],
            Level::Os => &[Pass::TAIL_RECURSION],
            _ => &[],
        };
        for &pass in passes {
            if self.run(pass) {
                self.clean(Effort::Full);
            }
        }
    }

    /// Answers questions about the sizes of objects. The bounds that this removes hinder other passes.
    fn measure(&mut self, effort: Effort) {
        if self.run(Pass::OBJECT_SIZE) {
            self.clean(effort);
        }
    }

    /// Repeats the passes that uncover work for one another, until they find none or the rounds run
    /// out.
    fn clean(&mut self, effort: Effort) {
        let is_full = effort == Effort::Full;
        self.repeat(Pass::SROA, PROMOTION_ROUNDS);
        for _ in 0..CLEANING_ROUNDS {
            let mut is_changed = is_full && self.remove_redundancy();
            if is_full && self.run(Pass::LOAD_PRE) {
                self.repeat(Pass::SROA, PROMOTION_ROUNDS);
                is_changed = true;
            }
            if self.analyses.cfg().order().len() > 1 {
                is_changed |= self.run(Pass::SIMPLIFY_CFG);
                // A breakpoint in one branch must not be hit on the way to another.
                is_changed |= inline_cost::is_optimised(&self.editor, self.editor.function)
                    && self.run(Pass::CODE_HOISTING);
                is_changed |= self.run(Pass::JUMP_THREADING);
            }
            if !is_changed {
                break;
            }
            self.repeat(Pass::SROA, PROMOTION_ROUNDS);
        }
    }

    fn remove_redundancy(&mut self) -> bool {
        self.run(Pass::GVN) | self.run(Pass::DSE)
    }

    /// Runs the passes that only machine code gains from, and that would hinder the others.
    fn tune(&mut self) {
        self.reanalyse();
        if self.run(Pass::CHECK_ELIMINATION) {
            self.remove_redundancy();
        }
        self.run(Pass::HOT_COLD_SPLITTING);
        if self.is_thorough() {
            self.run(Pass::RANGE_TESTS);
        }
        self.repeat(Pass::IF_CONVERSION, SELECT_ROUNDS);
        if self.is_thorough() && self.run(Pass::COMBINE) {
            self.run(Pass::GVN);
        }
        if self.run(Pass::LOOP_ROTATION) {
            self.repeat(Pass::SROA, PROMOTION_ROUNDS);
            self.remove_redundancy();
            // Rotation can join a switch to the block that receives its state.
            if self.editor.info.options.level == Level::O2 && self.run(Pass::STATE_PROPAGATION) {
                self.repeat(Pass::SROA, PROMOTION_ROUNDS);
            }
        }
        self.run(Pass::HOT_COLD_SPLITTING);
        let works_on_loops =
            self.editor.info.options.level == Level::O2 && has_cycle(self.analyses.cfg());
        if works_on_loops {
            self.version_loops();
        }
        if self.is_thorough() && self.run(Pass::LOOP_DELETION) {
            self.run(Pass::SIMPLIFY_CFG);
        }
        self.merge_accesses();
        if works_on_loops {
            self.count_loops();
        }
        if self.run(Pass::DIVISION_BY_CONSTANT) {
            if self.is_thorough() {
                self.run(Pass::COMBINE);
            }
            self.remove_redundancy();
        }
        self.hoist();
        if self.may_rearrange_accesses() {
            self.repeat(Pass::SINKING, SINKING_ROUNDS);
        }
        if self.is_thorough() {
            self.run(Pass::LATE_STEPS);
        }
        let splits_lives = self.editor.info.options.level == Level::O2;
        if splits_lives && self.run(Pass::CALLER_SAVES) {
            self.run(Pass::SROA);
        }
        self.run(Pass::BLOCK_PLACEMENT);
        if splits_lives {
            self.run(Pass::LIVE_RANGE_SPLITTING);
        }
    }

    /// Takes out of loops what need not be in them: invariants, and from `-O2` on accesses to memory.
    fn hoist(&mut self) {
        if !self.is_thorough() {
            return self.repeat(Pass::LICM, HOISTING_ROUNDS);
        }
        for _ in 0..EAGER_HOISTING_ROUNDS {
            let is_hoisted = self.run(Pass::LICM);
            let is_promoted = self.run(Pass::SCALAR_PROMOTION) && self.run(Pass::SROA);
            if !(self.run(Pass::PARAMETER_MERGING) || is_promoted || is_hoisted) {
                break;
            }
            self.run(Pass::GVN);
        }
    }

    /// Gives inner loops faster versions.
    fn version_loops(&mut self) {
        self.buffers.versioning.settled.clear();
        self.hoist();
        for _ in 0..UNSWITCHING_ROUNDS {
            if !self.run_and_restore(Pass::UNSWITCHING) {
                break;
            }
            self.hoist();
        }
        if self.run_and_restore(Pass::COUNTER_RANGES) {
            self.hoist();
        }
        self.run_and_restore(Pass::LOOP_IDIOMS);
        self.run_and_restore(Pass::VECTORISE);
    }

    /// Gives inner loops better counters, and fewer tests.
    fn count_loops(&mut self) {
        self.run_and_restore(Pass::INDUCTION);
        if self.run_and_restore(Pass::PARTIAL_UNROLLING) {
            self.run_and_restore(Pass::INDUCTION);
        }
    }

    /// Runs a pass that may demote values and repeat computations, and undoes both.
    fn run_and_restore(&mut self, pass: Pass) -> bool {
        let is_changed = self.run(pass);
        if is_changed {
            self.run(Pass::SROA);
            self.run(Pass::GVN);
        }
        is_changed
    }

    /// Answers each question that is left. The operand of an `IsConstant` has not turned out to be
    /// constant, a frame is on the heap, and the size of an object is unknown. The code for the other cases is then dead.
    fn give_up_on_questions(&mut self) {
        let editor = &mut self.editor;
        let last_answer = |value: Value| match editor.op(value) {
            Op::Unary(Unary::IsConstant, _) => Some((value, 0)),
            Op::Unary(Unary::IsOnHeap, _) => Some((value, 1)),
            Op::Unary(question, _) => Some((value, question.unknown_size()?)),
            _ => None,
        };
        let questions: Vec<_> = editor.body.values.keys().filter_map(last_answer).collect();
        for &(question, answer) in &questions {
            let answer = editor.constant(answer, editor.ty(question));
            editor.replace(question, answer);
        }
        if !questions.is_empty() {
            self.tidy();
        }
    }

    /// Runs a pass until it finds nothing more, or at most `rounds` times.
    fn repeat(&mut self, pass: Pass, rounds: usize) {
        for _ in 0..rounds {
            if !self.run(pass) {
                break;
            }
        }
    }

    /// Runs a pass and its follow-up. Tells whether the pass reported a change.
    fn run(&mut self, pass: Pass) -> bool {
        self.try_run(pass) == Some(true)
    }

    /// Runs a pass and its follow-up as `run` does, but gives `None` if the monitor leaves this run
    /// out.
    fn try_run(&mut self, pass: Pass) -> Option<bool> {
        if pass.is_forbidden_in(self.editor.body) {
            return None;
        }
        // What `inline` does also depends on which candidates it is given.
        if self.is_idle[pass.index()] && pass != Pass::INLINE {
            return Some(false);
        }
        let (row, function) = (pass.row(), self.editor.function);
        let run = || (row.run)(&mut self.editor, self.analyses, self.buffers);
        let is_changed = self.monitor.run(pass, function, run)?;
        // A pass that needs no follow-up does not always report its changes.
        if is_changed || matches!(row.follow_up, FollowUp::Nothing) {
            self.note_change();
        } else {
            self.is_idle[pass.index()] = true;
        }
        match row.follow_up {
            FollowUp::Tidy if is_changed => self.tidy(),
            FollowUp::DeadCode if is_changed => _ = self.run(Pass::DCE),
            FollowUp::Reanalyse if is_changed => self.reanalyse(),
            _ => {}
        }
        self.monitor.after(pass, &self.editor);
        Some(is_changed)
    }

    /// Makes the body tidy again, even if the monitor leaves `simplify` out.
    fn tidy(&mut self) {
        if self.try_run(Pass::SIMPLIFY).is_none() {
            self.reanalyse();
            self.editor.resolve_all(self.analyses.cfg());
        }
        self.run(Pass::DCE);
    }

    fn reanalyse(&mut self) {
        self.analyses.invalidate(self.editor.body);
        self.note_change();
    }

    fn note_change(&mut self) {
        self.analyses.forget_objects();
        self.is_idle.fill(false);
    }
}
