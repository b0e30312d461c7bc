//! The order of the passes over one function.
//!
//! Every pass expects a tidy body: no replacement is pending, and `cfg` is up to date. So `tidy`
//! follows each one that changes something. All repetition is bounded.

use cxxlift_abi::Bytes;
use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Body, EntityRef, Level, Op, Slot, SlotId, SymbolId, Unary, Value};

use crate::analysis::cold::Cold;
use crate::analysis::inline_cost::{self, Candidates, Surroundings};
use crate::analysis::loops::{Loops, has_cycle};
use crate::analysis::program_info::{ProgramInfo, Summary};
use crate::editor::{Editor, Tables};
use crate::passes::dce::Dce;
use crate::passes::dse::Dse;
use crate::passes::gvn::{Gvn, Shape};
use crate::passes::inline::{Choice, Inline};
use crate::passes::licm::Licm;
use crate::passes::load_pre::LoadPre;
use crate::passes::simplify::Simplify;
use crate::passes::simplify_cfg::SimplifyCfg;
use crate::passes::sroa::Sroa;
use crate::passes::{
    block_placement, code_hoisting, division_by_constant, if_conversion, jump_threading,
    loop_rotation, loop_unrolling,
};
use crate::transform::compact::{Compact, Unused};
use crate::transform::tail_duplication::{Request, TailDuplication};

/// Inlining is repeated for the calls that have become direct, or worth it.
const INLINING_ROUNDS: usize = 4;
/// Promotion is repeated because each round uncovers the slots that promoted ones pointed to.
const PROMOTION_ROUNDS: usize = 8;
const CLEANING_ROUNDS: usize = 5;
/// Each round of unrolling takes one level of nested loops.
const UNROLLING_ROUNDS: usize = 3;
/// Each round of if-conversion takes one level of nested branches.
const SELECT_ROUNDS: usize = 3;
/// Each round of hoisting takes one level of nested loops.
const HOISTING_ROUNDS: usize = 2;

/// How much is done to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Only `always_inline` functions are inlined.
    Minimal,
    /// Library functions are inlined and temporaries promoted, but variables stay as they are.
    Debuggable,
    Full,
}

/// The passes, whose buffers serve one function after another.
#[derive(Default)]
pub(crate) struct Pipeline {
    tables: Tables,
    passes: Passes,
}

#[derive(Default)]
struct Passes {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    cold: Cold,
    choices: Vec<Choice>,
    requests: Vec<Request>,
    /// How many slots at the start of the table stay in memory if they hold variables.
    pinned: usize,

    compact: Compact,
    dead_code: Dce,
    dead_stores: Dse,
    duplicate: TailDuplication,
    forward: Gvn,
    hoist: Licm,
    inline: Inline,
    promote: Sroa,
    shortcut: SimplifyCfg,
    simplify: Simplify,
    unmerge: LoadPre,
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
    /// Brings a recorded body to the form in which it is inlined.
    pub fn simplify(&mut self, info: &ProgramInfo, function: SymbolId, body: &mut Body) -> Summary {
        let mut editor = Editor::new(body, function, info, &mut self.tables);
        let passes = &mut self.passes;
        let effort = effort(&editor);
        passes.pinned = if effort == Effort::Full {
            0
        } else {
            editor.body.slots.len()
        };
        match effort {
            Effort::Minimal => passes.inline_forced(&mut editor),
            _ => passes.optimise(&mut editor, effort),
        }
        passes.cold.compute(&editor, &passes.cfg);
        let mut summary = inline_cost::summarise(&editor, &passes.cfg, &passes.cold);
        let unused = if effort == Effort::Full {
            Unused::Drop
        } else {
            Unused::KeepVariables
        };
        passes.compact.run(editor, &passes.cfg, unused);
        let sizes = body.slots.values().map(|slot| slot.size.get());
        summary.frame_size = Bytes::new(sizes.fold(0, u64::saturating_add));
        summary
    }

    /// Prepares a simplified body for the back end.
    pub fn finish(&mut self, info: &ProgramInfo, function: SymbolId, body: &mut Body) {
        let mut editor = Editor::new(body, function, info, &mut self.tables);
        self.passes.give_up_on_constants(&mut editor);
        if effort(&editor) == Effort::Full {
            self.passes.finish(&mut editor);
            self.passes
                .compact
                .run(editor, &self.passes.cfg, Unused::Drop);
        }
        for inst in body
            .values
            .values_mut()
            .filter(|inst| inst.op == Op::Undefined)
        {
            inst.op = Op::Const(0);
        }
    }
}

impl Passes {
    /// What has not turned out to be constant by now is not, and the code for that case is dead.
    fn give_up_on_constants(&mut self, editor: &mut Editor) {
        let is_question = |op| matches!(op, Op::Unary(Unary::IsConstant, _));
        let values = editor.body.values.iter();
        let questions: Vec<Value> = values
            .filter(|(_, it)| is_question(it.op))
            .map(|(value, _)| value)
            .collect();
        for &question in &questions {
            let no = editor.constant(0, editor.ty(question));
            editor.replace(question, no);
        }
        if !questions.is_empty() {
            self.tidy(editor);
        }
    }

    fn inline_forced(&mut self, editor: &mut Editor) {
        self.cfg.compute(editor.body);
        inline_cost::choose(
            editor,
            &self.cfg,
            Candidates::Forced,
            None,
            &mut self.choices,
        );
        self.inline.run(editor, &self.choices);
        self.cfg.compute(editor.body);
    }

    fn optimise(&mut self, editor: &mut Editor, effort: Effort) {
        self.tidy(editor);
        self.inline(editor, Candidates::Recorded);
        self.clean(editor, effort);
        for _ in 1..INLINING_ROUNDS {
            if !self.inline(editor, Candidates::Exposed) {
                break;
            }
            self.clean(editor, effort);
        }
        for _ in 0..UNROLLING_ROUNDS {
            if effort != Effort::Full || !self.unroll(editor) {
                break;
            }
            self.clean(editor, effort);
        }
    }

    fn unroll(&mut self, editor: &mut Editor) -> bool {
        let is_changed = has_cycle(&self.cfg)
            && self.find_loops(editor)
            && loop_unrolling::run(editor, &self.cfg, &self.dominators, &self.loops);
        if is_changed {
            self.tidy(editor);
        }
        is_changed
    }

    fn finish(&mut self, editor: &mut Editor) {
        self.pinned = 0;
        self.cfg.compute(editor.body);
        self.mark_cold(editor);
        for _ in 0..SELECT_ROUNDS {
            if !if_conversion::run(editor, &self.cfg) {
                break;
            }
            self.tidy(editor);
        }
        if has_cycle(&self.cfg) {
            self.find_loops(editor);
            if loop_rotation::join_entries(editor, &self.cfg, &self.loops) {
                self.cfg.compute(editor.body);
                self.find_loops(editor);
            }
            loop_rotation::find(editor, &self.cfg, &self.loops, &mut self.requests);
            if self.duplicate(editor) {
                self.promote(editor);
                self.forward(editor);
            }
        }
        self.mark_cold(editor);
        if division_by_constant::run(editor, &self.cfg) {
            self.tidy(editor);
            self.forward(editor);
        }
        for _ in 0..HOISTING_ROUNDS {
            if !has_cycle(&self.cfg) || !self.hoist(editor) {
                break;
            }
            self.tidy(editor);
        }
        if has_cycle(&self.cfg) {
            self.find_loops(editor);
            block_placement::run(editor, &self.cfg, &self.loops);
            self.cfg.compute(editor.body);
        }
    }

    fn hoist(&mut self, editor: &mut Editor) -> bool {
        self.find_loops(editor);
        self.hoist
            .run(editor, &self.cfg, &self.dominators, &self.loops)
    }

    fn mark_cold(&mut self, editor: &mut Editor) {
        self.cold.compute(editor, &self.cfg);
        for &block in self.cfg.order() {
            editor.body.blocks[block].is_cold = self.cold.is_cold(block);
        }
    }

    fn tidy(&mut self, editor: &mut Editor) {
        self.simplify.run(editor, &mut self.cfg);
        self.dead_code.run(editor, &self.cfg);
    }

    /// Finds the dominators, and the loops if there is a cycle. Tells whether there is.
    fn find_loops(&mut self, editor: &Editor) -> bool {
        self.dominators.compute(&self.cfg);
        let has_cycle = has_cycle(&self.cfg);
        if has_cycle {
            self.loops
                .compute(editor.body.blocks.len(), &self.cfg, &self.dominators);
        }
        has_cycle
    }

    fn inline(&mut self, editor: &mut Editor, candidates: Candidates) -> bool {
        if editor.body.calls.is_empty() {
            return false;
        }
        let has_loops = has_cycle(&self.cfg) && self.find_loops(editor);
        self.cold.compute(editor, &self.cfg);
        let surroundings = Surroundings {
            cold: &self.cold,
            loops: has_loops.then_some(&self.loops),
        };
        inline_cost::choose(
            editor,
            &self.cfg,
            candidates,
            Some(surroundings),
            &mut self.choices,
        );
        if self.choices.is_empty() {
            return false;
        }
        self.inline.run(editor, &self.choices);
        self.tidy(editor);
        true
    }

    fn clean(&mut self, editor: &mut Editor, effort: Effort) {
        self.promote(editor);
        for _ in 0..CLEANING_ROUNDS {
            let mut is_changed = effort == Effort::Full && self.forward(editor);
            if effort == Effort::Full && self.unmerge.run(editor, &self.cfg) {
                self.tidy(editor);
                self.promote(editor);
                is_changed = true;
            }
            is_changed |= self.cfg.order().len() > 1 && self.thread(editor);
            if !is_changed {
                break;
            }
            self.promote(editor);
        }
    }

    fn promote(&mut self, editor: &mut Editor) {
        let pinned = self.pinned;
        let is_eligible = |id: SlotId, slot: &Slot| id.index() >= pinned || slot.local.is_none();
        for _ in 0..PROMOTION_ROUNDS {
            let (cfg, dominators) = (&self.cfg, &mut self.dominators);
            if editor.body.slots.is_empty()
                || !self.promote.run(editor, cfg, dominators, is_eligible)
            {
                break;
            }
            self.tidy(editor);
        }
    }

    fn forward(&mut self, editor: &mut Editor) -> bool {
        let has_loops = self.find_loops(editor);
        let shape = Shape {
            cfg: &self.cfg,
            dominators: &self.dominators,
            loops: has_loops.then_some(&self.loops),
        };
        let mut is_changed = self.forward.run(editor, shape);
        if is_changed {
            self.tidy(editor);
        }
        if self.dead_stores.run(editor, &self.cfg) {
            self.dead_code.run(editor, &self.cfg);
            is_changed = true;
        }
        is_changed
    }

    fn thread(&mut self, editor: &mut Editor) -> bool {
        let is_shortened = self.shortcut.run(editor, &self.cfg);
        if is_shortened {
            self.tidy(editor);
        }
        // A breakpoint in one branch must not be hit on the way to another.
        let is_factored = inline_cost::is_optimised(editor, editor.function)
            && code_hoisting::run(editor, &self.cfg);
        if is_factored {
            self.tidy(editor);
        }
        jump_threading::find(editor, &self.cfg, &mut self.requests);
        self.duplicate(editor) || is_shortened || is_factored
    }

    fn duplicate(&mut self, editor: &mut Editor) -> bool {
        if self.requests.is_empty() {
            return false;
        }
        self.duplicate.run(editor, &self.cfg, &self.requests);
        self.tidy(editor);
        true
    }
}
