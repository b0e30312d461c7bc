//! Vectorising: runs the iterations of a counted inner loop side by side, in the lanes of 16-byte vectors.
//!
//! ```text
//! Before                            After
//! for (i = 0; i < n; i++)           if (p and q do not overlap harmfully)
//!     p[i] = q[i] * 3, sum += q[i];     for (; i + 4 <= n; i += 4)
//!                                           p[i..i+4] = q[i..i+4] * 3, sums += q[i..i+4];
//!                                   add up the sums, and finish with the loop as it was
//! ```
//!
//! | Module | Its job |
//! |---|---|
//! | `accesses` | The loop's loads and stores, and whether they may be reordered |
//! | `graph`, `choices` | What an iteration computes, as numbers with known ranges |
//! | `reading` | Makes that graph from the IR, with branches as selections |
//! | `reductions` | Sums, minima and their like, which may be taken in any order |
//! | `widths`, `emission` | The narrowest lanes that each number needs, and the instructions |
//! | `cost` | Whether those are faster |
//!
//! As many iterations run at once as the narrowest element has lanes. A wider value takes several vectors,
//! its *parts*.

mod accesses;
mod choices;
mod cost;
mod emission;
mod graph;
mod reading;
mod reductions;
mod widths;

use cxxlift_ir::Values;

use self::accesses::Accesses;
use self::emission::Emitter;
use self::graph::{Graph, Id};
use self::reading::Reader;
use self::reductions::Reduction;
use crate::analysis::Analyses;
use crate::analysis::evolution::Evolution;
use crate::analysis::objects::Objects;
use crate::editor::Editor;
use crate::transform::strip_mining::StripMining;
use crate::transform::versioning::Versioning;

/// The bytes of a vector.
const VECTOR: u32 = 16;
/// The largest loop, and its most blocks and carried values.
const SIZE: u32 = 300;
const BLOCKS: usize = 24;
const REDUCTIONS: usize = 6;
/// Vector code of up to this cost is repeated within its loop, so that the tests cost less and the
/// chains of its reductions overlap.
const REPEATED_COST: u32 = 32;
/// What the repeated loop leaves gets a loop of its own, if that has this many lanes.
const LANES_FOR_LEFTOVERS: u32 = 4;

/// What a loop does, ready to be written with vectors.
struct Plan {
    graph: Graph,
    accesses: Accesses,
    stores: Vec<Store>,
    reductions: Vec<Reduction>,
}

struct Store {
    /// Its index among the accesses, and those of the loads that must come before it.
    index: usize,
    loads: Vec<usize>,
    value: Id,
}

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    versioning: &mut Versioning,
) -> bool {
    let objects = analyses.objects(editor);
    versioning.each_loop(editor, analyses, SIZE, |editor, versioning, evolution| {
        vectorise(editor, &objects, versioning, evolution)
    })
}

fn vectorise(
    editor: &mut Editor,
    objects: &Objects,
    versioning: &mut Versioning,
    mut evolution: Evolution,
) -> Option<u32> {
    (evolution.each.blocks.len() <= BLOCKS).then_some(())?;
    evolution.assumptions = Some(Vec::new());
    let accesses = Accesses::find(editor, objects, &mut evolution)?;
    let parameters = editor.body.blocks[evolution.each.header()]
        .parameters
        .clone();
    let carried: Values = (parameters
        .into_iter()
        .filter(|&it| evolution.of(editor, it).is_none()))
    .collect();
    let sizes = carried.iter().map(|&it| editor.size(it));
    let floor = sizes
        .chain(accesses.moving_sizes())
        .min()
        .filter(|&it| it < VECTOR && carried.len() <= REDUCTIONS)?;
    let lanes = VECTOR / floor;

    let mut reader = Reader::new(editor, &mut evolution, &accesses, floor);
    let stores = reader.stores(objects)?;
    let reductions = carried.iter().map(|&it| Reduction::find(&mut reader, it));
    let reductions: Vec<Reduction> = reductions.collect::<Option<_>>()?;
    let (graph, scalar_cost) = reader.finish();
    let roots = stores
        .iter()
        .map(|it| it.value)
        .chain(reductions.iter().map(|it| it.contribution));
    if roots.clone().next().is_none() || roots.into_iter().any(|it| graph[it].is_carried) {
        return None;
    }
    let plan = Plan {
        graph,
        accesses,
        stores,
        reductions,
    };

    let mut mining = StripMining::new(editor, evolution, lanes.into())?;
    plan.accesses
        .require_independence(editor, objects, &mut mining, lanes)?;
    // A strip that is never closed is never reached.
    let mut trial = mining.open(editor, lanes.into());
    Emitter::new(editor, &mut mining, &mut trial, &plan).run(1)?;
    let cost = cost::of_block(editor, trial.body.block);
    cost::is_worthwhile(cost, scalar_cost, lanes).then_some(())?;

    let trips = mining.trips.estimate();
    let repeats = cost <= REPEATED_COST && trips.is_none_or(|it| it >= u64::from(2 * lanes));
    let has_leftovers = lanes >= LANES_FOR_LEFTOVERS
        && trips.is_none_or(|it| it % u64::from(2 * lanes) >= lanes.into());
    let mut size = StripMining::SIZE;
    for (copies, _) in [(2, repeats), (1, !repeats || has_leftovers)]
        .into_iter()
        .filter(|it| it.1)
    {
        let mut strip = mining.open(editor, (copies * lanes).into());
        let carried = Emitter::new(editor, &mut mining, &mut strip, &plan).run(copies)?;
        mining.close(editor, strip, carried);
        size += copies * cost;
    }
    mining.finish(editor, versioning);
    Some(size)
}
