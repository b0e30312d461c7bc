//! Puts a call in a block of its own, so that a pass can give it alternatives.
//!
//! ```text
//! Before                            After
//! b0: v1 = Add v0, 1                b0: v1 = Add v0, 1
//!     v2 = Call @f(v1)              b1: v3 = Call @f(v1)
//!     Return v2                         Jump b2(v3)
//!                                   b2(v2): Return v2
//! ```

use std::mem;

use cxxlift_ir::{BlockId, Edge, Exit, Op, Site, Values};

use crate::editor::Editor;

/// A call that has been cut out of its block. That block is left without an exit.
#[derive(Clone, Copy)]
pub(crate) struct Isolated {
    /// The block that makes the call, and to which no edge leads yet.
    pub call: BlockId,
    /// The block that goes on after the call. Its parameters are the results.
    pub after: BlockId,
    pub site: Site,
}

/// Isolates the call at this index of a block. The instructions before it keep their indices.
pub(crate) fn isolate(editor: &mut Editor, block: BlockId, index: usize) -> Isolated {
    let inst = editor.body.blocks[block].insts[index];
    let is_invoked = editor.invoked(block) == Some(inst);
    let body = &mut *editor.body;
    let Op::Call(id) = body.op(inst) else {
        unreachable!("only a call is isolated")
    };
    let (call, after, site) = (body.add_block(), body.add_block(), body.values[inst].site);
    let old_results = mem::take(&mut body.calls[id].results);
    let mut arguments = Values::new();
    for &result in &old_results {
        arguments.push(body.values.push(body.values[result]));
        body.values[result].op = Op::Parameter;
    }
    body.calls[id].results = arguments.clone();

    let first = &mut body.blocks[block];
    let rest = first.insts.split_off(index + 1);
    first.insts.pop();
    let exit = mem::replace(&mut first.exit, Exit::Unreachable);
    let mut edges = mem::take(&mut first.edges);
    let exit_site = mem::replace(&mut first.exit_site, site);
    let onward = Edge {
        to: after,
        arguments,
    };
    if is_invoked {
        body.set_exit(call, exit, [onward, edges.remove(1)]);
        body.set_exit(after, Exit::Jump, edges);
    } else {
        body.set_exit(call, Exit::Jump, [onward]);
        body.set_exit(after, exit, edges);
    }
    (body.blocks[call].insts, body.blocks[call].exit_site) = (vec![inst], site);
    let last = &mut body.blocks[after];
    (last.parameters, last.insts, last.exit_site) = (old_results, rest, exit_site);
    Isolated { call, after, site }
}
