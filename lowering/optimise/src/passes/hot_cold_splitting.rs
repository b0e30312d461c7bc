//! Hot/cold splitting: marks the blocks that `cxxlift_ir::Cold` finds, which the back end then places
//! after the rest of the function.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2             b0: Branch v0, b1, b2
//! b1: Call @abort()                 b1 cold: Call @abort()
//!     Unreachable                       Unreachable
//! ```

use crate::analysis::Analyses;
use crate::editor::Editor;

pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) {
    let (cfg, cold) = analyses.cold(editor);
    for &block in cfg.order() {
        editor.body.blocks[block].is_cold = cold.is_cold(block);
    }
}
