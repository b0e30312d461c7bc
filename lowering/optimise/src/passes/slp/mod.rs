//! Superword-level parallelism: computes in one vector what neighbouring stores write.
//!
//! ```text
//! Before                            After
//! v2 = Load [v0]                    v2 = Load [v0]
//! v3 = Load [v0+8]                  v3 = Splat v1
//! v4 = FDiv v2, v1                  v4 = FDiv v2, v3
//! v5 = FDiv v3, v1                  Store [v0], v4
//! Store [v0], v4
//! Store [v0+8], v5
//! ```
//!
//! Stores that fill 16 bytes are the seed. `plan` follows their values back, through block parameters
//! too, for as long as all lanes do the same, and `cost` decides whether that pays. Each lane computes
//! what it did before, in the same order. The scalar instructions stay, and `dce` takes those that
//! nothing needs any more. See Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with
//! Multimedia Instruction Sets" (2000).

mod cost;
mod emit;
mod plan;

use cxxlift_ir::{BlockId, Convert, Lane, Op, Scalar, Value, Values};

use self::plan::Plan;
use crate::analysis::Analyses;
use crate::analysis::neighbours::{Touch, sorted_stores};
use crate::editor::Editor;

/// The types that are worth it: narrower lanes are too dear to fill one by one.
const LANES: [Lane; 4] = [Lane::I32, Lane::I64, Lane::F32, Lane::F64];
/// The most seeds that are tried in one function.
const SEEDS: usize = 512;

/// The values of neighbouring stores, which fill a vector.
struct Seed {
    block: BlockId,
    lanes: Values,
    /// The stores, with their positions. There are none if the lanes are converted one by one first.
    stores: Vec<(usize, Touch)>,
}

impl Seed {
    /// The position of the store that the vector's takes the place of.
    fn last(&self) -> usize {
        self.stores.iter().fold(0, |last, store| last.max(store.0))
    }
}

fn lane_of(ty: Scalar) -> Option<Lane> {
    LANES.into_iter().find(|lane| lane.scalar() == ty)
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let (cfg, cold, loops) = analyses.frequencies(editor);
    let (mut plan, mut tries) = (None, 0);
    for &block in cfg.order().iter().filter(|&&block| !cold.is_cold(block)) {
        let stores = sorted_stores(editor, &editor.body.blocks[block].insts);
        let mut rest = &stores[..];
        while !rest.is_empty() && tries < SEEDS {
            let mut taken = 1;
            if let Some(seed) = seed(editor, block, rest) {
                let plan = plan.get_or_insert_with(|| Plan::new(editor, cfg, loops));
                let count = seed.lanes.len();
                tries += 1;
                if plan.try_seed(editor, seed) {
                    taken = count;
                }
            }
            rest = &rest[taken..];
        }
    }
    match plan.filter(|plan| !plan.seeds.is_empty()) {
        Some(plan) => emit::emit(editor, &plan),
        None => return false,
    }
    true
}

/// The seed that some stores start with.
fn seed(editor: &Editor, block: BlockId, stores: &[(usize, Touch)]) -> Option<Seed> {
    let source =
        |store: &(usize, Touch)| converted_float(editor, store.1.value).unwrap_or(store.1.value);
    let ty = lane_of(editor.ty(source(&stores[0])))?.scalar();
    let stores = stores.get(..16 / ty.size().get() as usize)?;
    let lanes: Values = stores.iter().map(source).collect();
    let are_neighbours = stores.windows(2).all(|pair| pair[0].1.precedes(pair[1].1));
    let are_stored = stores
        .iter()
        .zip(&lanes)
        .all(|(store, &lane)| store.1.value == lane);
    (are_neighbours && lanes.iter().all(|&lane| editor.ty(lane) == ty)).then(|| Seed {
        block,
        lanes,
        stores: if are_stored {
            stores.to_vec()
        } else {
            Vec::new()
        },
    })
}

/// The float that an integer is converted from, as the channels of a pixel are.
fn converted_float(editor: &Editor, value: Value) -> Option<Value> {
    match editor.op(value) {
        Op::Convert(Convert::FloatToSigned | Convert::FloatToUnsigned, float) => Some(float),
        Op::Convert(Convert::Truncate, wide)
            if !matches!(editor.op(wide), Op::Convert(Convert::Truncate, _)) =>
        {
            converted_float(editor, wide)
        }
        _ => None,
    }
}
