//! Interprocedural constant propagation: replaces the parameters that `analysis::arguments` has found to
//! be constant. The callers still pass them.
//!
//! ```text
//! Before                            After
//! b0(v0, v1):                       b0(v0, v1):
//!     v2 = Call v0(v1)                  v2 = Call @square(v1)
//! ```

use cxxlift_ir::BlockId;

use crate::editor::Editor;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor) -> bool {
    let Some(constants) = editor.info.constant_arguments.get(&editor.function) else {
        return false;
    };
    for &(position, op) in constants {
        let parameter = editor.body.blocks[BlockId::ENTRY].parameters[position];
        let constant = editor.floating(op, editor.ty(parameter));
        editor.replace(parameter, constant);
    }
    true
}
