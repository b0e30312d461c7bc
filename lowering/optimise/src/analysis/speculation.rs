//! Tells which accesses of a loop can be made before it, without a fault that the program would not
//! have had.

use cxxlift_abi::{Checks, Linkage};
use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Access, BlockId, Definition, EntityRef, Op, Value};

use crate::analysis::alias::{Base, Effect, Place};
use crate::analysis::loops::{Loops, closes_cycle};
use crate::editor::Editor;
use crate::reset;

/// A loop with more back edges than this is sure to run only its header.
const LATCHES: usize = 8;
/// How many instructions before a loop are searched for accesses.
const RECENT: usize = 48;

/// How certain it is that an instruction runs, once its innermost loop has been entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    None,
    Runs,
    /// It runs, and before anything that has an effect.
    RunsFirst,
}

#[derive(Default)]
pub(crate) struct Certainties {
    of_values: Vec<Certainty>,
    /// For each header, the certainty at the point that the walk has reached in its loop.
    so_far: Vec<Certainty>,
    /// The blocks by whose end the object of a parameter may have been freed.
    is_after_free: Vec<bool>,
}

/// Whether each iteration of a loop runs a block, unless it leaves the loop.
pub(crate) fn is_in_each_iteration(
    cfg: &Cfg,
    tree: &Dominators,
    header: BlockId,
    block: BlockId,
) -> bool {
    let latches = cfg.latches(header);
    block == header
        || latches.len() <= LATCHES && latches.iter().all(|edge| tree.dominates(block, edge.from))
}

impl Certainties {
    pub fn compute(&mut self, editor: &Editor, cfg: &Cfg, tree: &Dominators, loops: &Loops) {
        self.find_frees(editor, cfg);
        reset(
            &mut self.of_values,
            editor.body.values.len(),
            Certainty::None,
        );
        reset(
            &mut self.so_far,
            editor.body.blocks.len(),
            Certainty::RunsFirst,
        );
        for &id in cfg.order() {
            // A cycle within a loop might never end.
            if let Some(outer) = loops.enclosing(id).filter(|_| closes_cycle(cfg, id)) {
                self.so_far[outer.index()] = Certainty::None;
            }
            let Some(header) = loops.innermost(id) else {
                continue;
            };
            let (block, now) = (&editor.body.blocks[id], &mut self.so_far[header.index()]);
            let is_on_the_way =
                *now != Certainty::None && is_in_each_iteration(cfg, tree, header, id);
            for &value in &block.insts {
                if *now == Certainty::None {
                    break;
                }
                if is_on_the_way {
                    self.of_values[value.index()] = *now;
                }
                if !editor.goes_on(value) {
                    *now = Certainty::None;
                } else if !matches!(editor.effect(value), Effect::None) {
                    *now = Certainty::Runs;
                }
            }
            if !block
                .edges
                .iter()
                .all(|edge| loops.continues(header, edge.to))
            {
                *now = Certainty::None;
            }
        }
    }

    pub fn of(&self, inst: Value) -> Certainty {
        self.of_values[inst.index()]
    }

    fn find_frees(&mut self, editor: &Editor, cfg: &Cfg) {
        let blocks = &editor.body.blocks;
        reset(&mut self.is_after_free, blocks.len(), false);
        let may_free = |&inst: &Value| match editor.call(inst) {
            Some(call) => editor.effects(call).may_free(),
            None => matches!(editor.effect(inst), Effect::Anything),
        };
        let mut pending = cfg.order().to_vec();
        pending.retain(|&id| {
            !editor.body.pointees.is_empty() && blocks[id].insts.iter().any(may_free)
        });
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.is_after_free[id.index()], true) {
                pending.extend(blocks[id].edges.iter().map(|edge| edge.to));
            }
        }
    }

    /// Whether a place can be read at the end of a block. Bytes between two that have just been
    /// accessed from one base are in the same object as those.
    pub fn is_readable_after(
        &self,
        editor: &Editor,
        cfg: &Cfg,
        block: BlockId,
        place: Place,
    ) -> bool {
        let is_gone = matches!(place.base, Base::Argument(_)) && self.is_after_free[block.index()];
        if editor.is_always_readable(place) && !is_gone {
            return true;
        }
        let earlier = |&block: &BlockId| cfg.sole_predecessor(block).map(|edge| edge.from);
        let blocks = std::iter::successors(Some(block), earlier).take(RECENT);
        let insts = blocks.flat_map(|block| editor.body.blocks[block].insts.iter().rev());
        let (mut has_start, mut has_end) = (false, false);
        for &value in insts.take(RECENT) {
            match (
                editor.op(value),
                editor.effect(value),
                editor.accessed(value),
            ) {
                (_, Effect::Anything, _) => break,
                (
                    Op::Load {
                        access: Access::Plain,
                        ..
                    }
                    | Op::Store { .. },
                    _,
                    Some(seen),
                ) if seen.base == place.base && (place.offset - seen.offset).abs() < 4096 => {
                    has_start |= seen.offset <= place.offset;
                    has_end |= seen.end() >= place.end();
                }
                _ => {}
            }
        }
        has_start && has_end && !editor.are_accesses_checked()
    }
}

impl Editor<'_> {
    /// Whether a sanitizer would report an access that the source does not make.
    pub fn are_accesses_checked(&self) -> bool {
        (self.info.options.sanitizers.checks)
            .has(Checks::ADDRESS | Checks::THREAD | Checks::UNDEFINED)
    }

    /// Whether a place can be read anywhere in the function, until something frees it.
    pub fn is_always_readable(&self, place: Place) -> bool {
        let size = match place.base {
            Base::Slot(slot) => self.body.slots[slot].size.get(),
            _ if self.are_accesses_checked() => 0,
            Base::Symbol(id) => match self.info.symbol(id) {
                symbol if symbol.linkage == Linkage::Weak => 0,
                symbol if let Definition::Data(data) = &symbol.definition => data.size.get(),
                _ => 0,
            },
            Base::Argument(value) => {
                let parameters = self.body.blocks[BlockId::ENTRY].parameters.iter();
                let mut pointees = parameters.zip(&self.body.pointees);
                pointees
                    .find(|it| *it.0 == value)
                    .map_or(0, |it| it.1.readable.into())
            }
            Base::Pointer(_) | Base::Errno => 0,
        };
        place.offset >= 0 && place.end() as u64 <= size
    }
}
