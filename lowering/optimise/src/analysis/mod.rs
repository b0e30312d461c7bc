//! The analyses, which find out facts about a function or a program and never change it.
//!
//! [`Analyses`] holds the analyses of a function that several passes use. It is the only place that
//! computes them, and they last until [`Analyses::invalidate`] or [`Analyses::forget_objects`]. The
//! algorithms for the control-flow graph, for dominators and for cold blocks are in `cxxlift_ir`,
//! because the verifier or the back end needs them too.

pub(crate) mod alias;
pub(crate) mod arcs;
pub(crate) mod arguments;
pub(crate) mod bounds;
pub(crate) mod call_graph;
pub(crate) mod conditions;
pub(crate) mod effects;
pub(crate) mod evolution;
pub(crate) mod facts;
pub(crate) mod hidden_variables;
pub(crate) mod inline_cost;
pub(crate) mod inner_loops;
pub(crate) mod library;
pub(crate) mod liveness;
pub(crate) mod loops;
pub(crate) mod neighbours;
pub(crate) mod objects;
pub(crate) mod origins;
pub(crate) mod phi_placement;
pub(crate) mod program_info;
pub(crate) mod ranges;
pub(crate) mod recurrences;
pub(crate) mod size;
pub(crate) mod slot_pieces;
pub(crate) mod speculation;
pub(crate) mod summary;
pub(crate) mod sums;
pub(crate) mod trips;
pub(crate) mod use_counts;

use std::rc::Rc;

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Body, Call, Cold};

use self::liveness::LiveOut;
use self::loops::{Loops, has_cycle};
use self::objects::Objects;
use crate::editor::Editor;

/// The analyses of the function that is being optimised. Their buffers are reused for the next
/// function.
#[derive(Default)]
pub(crate) struct Analyses {
    cfg: Cfg,
    dominators: Dominators,
    has_dominators: bool,
    loops: Loops,
    has_loops: bool,
    cold: Cold,
    live_out: LiveOut,
    objects: Option<Rc<Objects>>,
}

/// A function's control flow.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    /// `None` if the function has no cycle.
    pub loops: Option<&'a Loops>,
}

impl Analyses {
    /// Must be called when the body's blocks or edges have changed. Every pass needs the control-flow
    /// graph, so it is recomputed at once. The other analyses wait until they are asked for.
    pub fn invalidate(&mut self, body: &Body) {
        self.cfg.compute(body);
        (self.has_dominators, self.has_loops) = (false, false);
        self.forget_objects();
    }

    /// Must be called when instructions have been added or moved.
    pub fn forget_objects(&mut self) {
        self.objects = None;
    }

    /// What each address points into. Most passes change nothing, so the next can use it too.
    pub fn objects(&mut self, editor: &Editor) -> Rc<Objects> {
        let compute = || Rc::new(Objects::new(editor, &self.cfg));
        Rc::clone(self.objects.get_or_insert_with(compute))
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    pub fn dominators(&mut self) -> (&Cfg, &Dominators) {
        if !std::mem::replace(&mut self.has_dominators, true) {
            self.dominators.compute(&self.cfg);
        }
        (&self.cfg, &self.dominators)
    }

    pub fn shape(&mut self, body: &Body) -> Shape<'_> {
        self.dominators();
        let has_loops = self.find_loops(body);
        let (cfg, dominators) = (&self.cfg, &self.dominators);
        let loops = has_loops.then_some(&self.loops);
        Shape {
            cfg,
            dominators,
            loops,
        }
    }

    /// The loops and the analyses that they rest on, or `None` if the function has no cycle.
    pub fn loops(&mut self, body: &Body) -> Option<(&Cfg, &Dominators, &Loops)> {
        (self.find_loops(body)).then_some((&self.cfg, &self.dominators, &self.loops))
    }

    /// Brings `loops` up to date if the function has a cycle, and tells whether it has one.
    fn find_loops(&mut self, body: &Body) -> bool {
        if !self.has_loops && has_cycle(&self.cfg) {
            self.dominators();
            (self.loops).compute(body.blocks.len(), &self.cfg, &self.dominators);
            self.has_loops = true;
        }
        self.has_loops
    }

    /// The cold blocks. They depend on instructions too, so they are found anew each time.
    pub fn cold(&mut self, editor: &Editor) -> (&Cfg, &Cold) {
        let is_cold_call = |call: &Call| editor.info.traits(editor.body, call).is_cold;
        self.cold.compute(editor.body, &self.cfg, is_cold_call);
        (&self.cfg, &self.cold)
    }

    /// How often blocks run: the cold ones, and the loops if there is a cycle.
    pub fn frequencies(&mut self, editor: &Editor) -> (&Cfg, &Cold, Option<&Loops>) {
        let has_loops = self.find_loops(editor.body);
        self.cold(editor);
        (&self.cfg, &self.cold, has_loops.then_some(&self.loops))
    }

    /// The values that are used outside their own block. They are found anew each time.
    pub fn live_out(&mut self, body: &Body) -> (&Cfg, &LiveOut) {
        self.live_out.compute(body, &self.cfg);
        (&self.cfg, &self.live_out)
    }
}
