//! Simplification: tidies a body after any other pass, in one walk in reverse postorder.
//!
//! ```text
//! Before                            After
//! b0: v1 = Eq 42, 42                b0: Return v0
//!     Branch v1, b1, b2
//! b1: v2 = Add v0, 0
//!     Return v2
//! ```
//!
//! It rewrites the uses of replaced values, folds instructions and exits, removes the parameters
//! that always get one value, and merges each block into a sole predecessor that jumps to it. Calls
//! that cannot throw lose their unwind edge, and those that cannot return lose what follows them.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, BlockId, Compare, Convert, EntityRef, Exit, Op, Throws, Value};

use crate::analysis::Analyses;
use crate::analysis::conditions::switch_edge;
use crate::analysis::loops::closes_cycle;
use crate::editor::{Editor, retain_parameters};
use crate::reset;

/// The most walks in one run. A walk cannot use what it learns about a loop's back edge, so each level
/// of nesting takes another.
const WALKS: usize = 4;

/// The forward edges to a block, from the blocks walked so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entries {
    None,
    One(BlockId),
    Several,
}

/// What the forward edges walked so far pass to a block's parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passed {
    Nothing,
    /// Every edge passes this value. If the value floats, some edges may pass `Undefined` instead.
    Always(Value),
    Various,
}

#[derive(Default)]
pub(crate) struct Simplify {
    entries: Vec<Entries>,
    passed: Vec<Passed>,
    /// The blocks that lose a parameter.
    is_shrunk: Vec<bool>,
    is_reshaped: bool,
}

impl Simplify {
    /// Accepts analyses that are stale, and leaves them up to date.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) {
        analyses.invalidate(editor.body);
        for _ in 0..WALKS {
            let may_find_more = self.walk(editor, analyses.cfg());
            if self.is_reshaped {
                analyses.invalidate(editor.body);
            }
            if !may_find_more {
                break;
            }
        }
    }

    /// Walks the body once. Tells whether another walk may find more.
    fn walk(&mut self, editor: &mut Editor, cfg: &Cfg) -> bool {
        reset(&mut self.entries, editor.body.blocks.len(), Entries::None);
        reset(&mut self.is_shrunk, editor.body.blocks.len(), false);
        reset(&mut self.passed, editor.body.values.len(), Passed::Nothing);
        self.entries[0] = Entries::Several;
        self.is_reshaped = false;
        let (mut has_loop, mut has_lost_parameter) = (false, false);
        for &block in cfg.order() {
            let is_header = closes_cycle(cfg, block);
            let entries = self.entries[block.index()];
            has_loop |= is_header;
            if entries == Entries::None && !is_header {
                continue;
            }
            has_lost_parameter |= self.parameters(editor, cfg, block) && has_loop;
            self.insts(editor, block);
            self.exit(editor, block);
            let host = match entries {
                Entries::One(from) if !is_header && editor.body.blocks[from].exit == Exit::Jump => {
                    self.merge(editor, from, block);
                    from
                }
                _ => block,
            };
            self.announce(editor, host);
        }
        self.remove_parameters(editor, cfg);
        has_lost_parameter || has_loop && self.is_reshaped
    }

    /// Replaces the parameters that always get one value. Tells whether there were any.
    fn parameters(&mut self, editor: &mut Editor, cfg: &Cfg, block: BlockId) -> bool {
        for index in 0..editor.body.blocks[block].parameters.len() {
            let parameter = editor.body.blocks[block].parameters[index];
            let Passed::Always(value) = self.passed[parameter.index()] else {
                continue;
            };
            let is_kept_round_loops = cfg.latches(block).iter().all(|back| {
                let edge = &editor.body.blocks[back.from].edges[back.edge as usize];
                [parameter, value].contains(&editor.resolve(edge.arguments[index]))
            });
            if is_kept_round_loops && !matches!(editor.op(value), Op::Exception | Op::Selector) {
                editor.replace(parameter, value);
                self.is_shrunk[block.index()] = true;
            }
        }
        self.is_shrunk[block.index()]
    }

    fn insts(&mut self, editor: &mut Editor, block: BlockId) {
        let invoked = editor.invoked(block);
        let mut insts = mem::take(&mut editor.body.blocks[block].insts);
        let mut is_reached = true;
        insts.retain(|&value| {
            if !is_reached {
                return false;
            }
            editor.resolve_inst(value);
            let Op::Call(id) = editor.op(value) else {
                return editor.fold(value);
            };
            let traits = editor.info.traits(editor.body, &editor.body.calls[id]);
            if traits.never_throws {
                editor.body.calls[id].throws = Throws::Never;
            }
            if invoked == Some(value) && !traits.never_throws {
                if traits.never_returns {
                    self.cut_normal_edge(editor, block);
                }
                return true;
            }
            if invoked == Some(value) {
                editor.keep_edge(block, 0);
                self.is_reshaped = true;
            }
            is_reached = !traits.never_returns;
            editor.fold_call(value, id)
        });
        if !is_reached {
            self.is_reshaped |= !editor.body.blocks[block].edges.is_empty();
            editor.body.set_exit(block, Exit::Unreachable, []);
        }
        editor.body.blocks[block].insts = insts;
    }

    /// Leads the normal edge of a call that never returns to an empty, unreachable block.
    fn cut_normal_edge(&mut self, editor: &mut Editor, block: BlockId) {
        let next = &editor.body.blocks[editor.body.blocks[block].edges[0].to];
        if !next.insts.is_empty() || next.exit != Exit::Unreachable {
            editor.body.blocks[block].edges[0] = editor.body.add_block().into();
            self.entries.push(Entries::None);
            self.is_shrunk.push(false);
            self.is_reshaped = true;
        }
    }

    fn exit(&mut self, editor: &mut Editor, block: BlockId) {
        editor.resolve_exit(block);
        let edges = &editor.body.blocks[block].edges;
        let taken = match &editor.body.blocks[block].exit {
            &Exit::Branch(test) => self.branch(editor, block, test),
            Exit::Switch(..) if edges.iter().all(|edge| *edge == edges[0]) => Some(0),
            Exit::Switch(test, cases) => editor.bits(*test).map(|bits| switch_edge(cases, bits)),
            _ => None,
        };
        if let Some(taken) = taken {
            editor.keep_edge(block, taken);
            self.is_reshaped = true;
        }
    }

    /// Makes a branch test the plainest value that it can, and gives its edge if that is known.
    fn branch(&mut self, editor: &mut Editor, block: BlockId, mut test: Value) -> Option<usize> {
        let is_condition = |editor: &Editor, value| matches!(editor.op(value), Op::Compare(..));
        loop {
            let (inner, is_negated) = match editor.op(test) {
                Op::Convert(Convert::ZeroExtend | Convert::SignExtend, a) => (a, false),
                Op::Compare(Compare::Ne, a, b) if editor.bits(b) == Some(0) => (a, false),
                Op::Compare(Compare::Eq, a, b) if editor.bits(b) == Some(0) => {
                    match is_condition(editor, a) {
                        true => (a, true),
                        false => break,
                    }
                }
                Op::Binary(Binary::Xor, a, b)
                    if is_condition(editor, a) && editor.bits(b) == Some(1) =>
                {
                    (a, true)
                }
                _ => break,
            };
            test = inner;
            if is_negated {
                editor.body.blocks[block].edges.swap(0, 1);
                self.is_reshaped = true;
            }
        }
        let block = &mut editor.body.blocks[block];
        block.exit = Exit::Branch(test);
        match block.edges[0] == block.edges[1] {
            true => Some(0),
            false => editor.truth(test).map(|holds| usize::from(!holds)),
        }
    }

    fn merge(&mut self, editor: &mut Editor, host: BlockId, guest: BlockId) {
        let pair = editor.body.blocks.get_disjoint_mut([host, guest]);
        let [host, guest] = pair.expect("a forward edge joins two blocks");
        host.insts.append(&mut guest.insts);
        host.exit = mem::replace(&mut guest.exit, Exit::Unreachable);
        host.edges = mem::take(&mut guest.edges);
        host.exit_site = guest.exit_site;
        host.is_cold |= guest.is_cold;
        host.is_unlikely |= guest.is_unlikely;
        self.is_reshaped = true;
    }

    /// Records a finished block's edges in `entries` and `passed`, for its successors.
    fn announce(&mut self, editor: &Editor, from: BlockId) {
        let covers = |a, b| a == b || editor.op(b) == Op::Undefined && editor.op(a).floats();
        for edge in &editor.body.blocks[from].edges {
            let entries = &mut self.entries[edge.to.index()];
            *entries = match *entries {
                Entries::None => Entries::One(from),
                _ => Entries::Several,
            };
            let parameters = &editor.body.blocks[edge.to].parameters;
            for (parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                let passed = &mut self.passed[parameter.index()];
                *passed = match *passed {
                    Passed::Nothing => Passed::Always(argument),
                    Passed::Always(value) if covers(value, argument) => Passed::Always(value),
                    Passed::Always(value) if covers(argument, value) => Passed::Always(argument),
                    _ => Passed::Various,
                };
            }
        }
    }

    fn remove_parameters(&mut self, editor: &mut Editor, cfg: &Cfg) {
        if self.is_shrunk.contains(&true) {
            let is_kept = |editor: &Editor, parameter| !editor.is_replaced(parameter);
            retain_parameters(editor, cfg, &self.is_shrunk, is_kept);
        }
    }
}
