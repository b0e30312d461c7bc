//! What the passes share that give an inner loop other versions: a limit on growth, and the repair of the
//! values that leave it.

use cxxlift_ir::{BlockId, EntityRef, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Analyses;
use crate::analysis::evolution::Evolution;
use crate::analysis::inner_loops::InnerLoop;
use crate::analysis::size::room_to_grow;
use crate::editor::Editor;
use crate::transform::cloner::{Cloner, Original};
use crate::transform::debug_bindings;
use crate::transform::demotion::Demotion;
use crate::transform::loop_entries::hot_inner_loops;

/// How much a pass may add even to a function that is as large as inlining makes one.
const SPARE_ROOM: u32 = 1500;

#[derive(Default)]
pub(crate) struct Versioning {
    /// The headers of the function's loops that are fast versions, or run only what those leave.
    pub settled: FxHashSet<BlockId>,
    demotion: Demotion,
}

impl Versioning {
    /// Offers each hot inner loop of up to some size to a pass, which gives the size of the code that it
    /// has added, if any. Tells whether anything changed.
    pub fn each_loop(
        &mut self,
        editor: &mut Editor,
        analyses: &mut Analyses,
        largest: u32,
        mut transform: impl FnMut(&mut Editor, &mut Self, Evolution) -> Option<u32>,
    ) -> bool {
        let Some(found) = hot_inner_loops(editor, analyses) else {
            return false;
        };
        let mut room = room_to_grow(editor, analyses.cfg()) + SPARE_ROOM;
        let mut changed: Vec<&InnerLoop> = Vec::new();
        for each in found.all.iter().filter(|it| it.size <= largest) {
            if room > 0
                && !self.settled.contains(&each.header())
                && let Some(size) = transform(editor, self, Evolution::new(&found, each))
            {
                room = room.saturating_sub(size);
                changed.push(each);
            }
        }
        if !changed.is_empty() {
            debug_bindings::forget_blocks(
                editor,
                changed.iter().flat_map(|it| &it.blocks).copied(),
            );
            analyses.invalidate(editor.body);
            self.demotion.finish(editor, analyses.cfg());
        }
        !changed.is_empty()
    }

    /// Adds a copy of a loop that leaves by the same edges, and gives the copy of each block.
    pub fn copy_loop<'a>(
        &mut self,
        editor: &mut Editor,
        cloner: &mut Cloner,
        evolution: &Evolution<'a>,
    ) -> impl Fn(BlockId) -> BlockId + use<'a> {
        let each = evolution.each;
        // The copy gets the stores too.
        for &value in &each.exported {
            self.demote(editor, evolution, value);
        }
        let first = editor.body.blocks.len();
        let copy_of = move |id: BlockId| {
            (each.blocks.iter().position(|&it| it == id)).map_or(id, |at| BlockId::new(first + at))
        };
        cloner.clear();
        (each.blocks.iter()).for_each(|&id| cloner.copy_definitions(editor.body, id));
        for &id in &each.blocks {
            let copy = cloner.copy_block(editor.body, Original::Own(id), copy_of);
            editor.body.blocks.push(copy);
        }
        copy_of
    }

    /// Lets code that bypasses a loop define one of its values too, by a store at the address that this
    /// gives.
    pub fn demote(&mut self, editor: &mut Editor, evolution: &Evolution, value: Value) -> Value {
        let home = evolution.loops.home(evolution.each, value);
        (self.demotion).demote(editor, value, home.expect("the loop defines it"))
    }
}
