//! Parameter merging: finds the parameters of a block that always have the same value, and keeps one.
//!
//! ```text
//! Before                            After
//! b0: Jump b1(v0, v0)               b0: Jump b1(v0)
//! b1(v1, v2): v3 = Add v1, v2       b1(v1): v3 = Add v1, v1
//!     Branch v3, b1(v2, v1), b2         Branch v3, b1(v1), b2
//! ```
//!
//! Such pairs arise where two passes have each put the same memory in a register. The pass starts by
//! taking all parameters of one block and type as equal, and splits those groups until every edge passes
//! equal values to each group.

use cxxlift_ir::{BlockId, EntityRef, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::editor::{Editor, clear};

/// The most walks over a function. If the groups have not settled by then, nothing is merged.
const WALKS: usize = 8;

#[derive(Default)]
pub(crate) struct ParameterMerging {
    /// For each value, the first of its group.
    leaders: Vec<Value>,
    /// The new leader for each old leader and the leader of what one edge passes.
    splits: FxHashMap<(Value, Value), Value>,
    next: Vec<Value>,
}

impl ParameterMerging {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &Analyses) -> bool {
        let cfg = analyses.cfg();
        let has_several = |block: &BlockId| editor.body.blocks[*block].parameters.len() > 1;
        let joins: Vec<BlockId> = cfg.order()[1..]
            .iter()
            .copied()
            .filter(has_several)
            .collect();
        if joins.is_empty() {
            return false;
        }
        self.leaders.clear();
        self.leaders.extend(editor.body.values.keys());
        for &join in &joins {
            let mut firsts = FxHashMap::default();
            for &parameter in &editor.body.blocks[join].parameters {
                self.leaders[parameter.index()] =
                    *firsts.entry(editor.ty(parameter)).or_insert(parameter);
            }
        }
        let mut walk = || {
            let mut is_split = false;
            for &join in &joins {
                let parameters = &editor.body.blocks[join].parameters;
                for edge in cfg.predecessors(join) {
                    let edge = &editor.body.blocks[edge.from].edges[edge.edge as usize];
                    is_split |= self.split(parameters, &edge.arguments);
                }
            }
            is_split
        };
        if (0..WALKS).all(|_| walk()) {
            return false;
        }
        let mut is_changed = false;
        for join in joins {
            for parameter in editor.body.blocks[join].parameters.clone() {
                editor.replace(parameter, self.leaders[parameter.index()]);
                is_changed |= editor.is_replaced(parameter);
            }
        }
        is_changed
    }

    /// Splits the groups of a block's parameters by what one edge passes. Tells whether any was split.
    fn split(&mut self, parameters: &[Value], arguments: &[Value]) -> bool {
        clear(&mut self.splits);
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            let key = (
                self.leaders[parameter.index()],
                self.leaders[argument.index()],
            );
            self.next.push(*self.splits.entry(key).or_insert(parameter));
        }
        let mut is_split = false;
        for (parameter, leader) in parameters.iter().zip(self.next.drain(..)) {
            is_split |= std::mem::replace(&mut self.leaders[parameter.index()], leader) != leader;
        }
        is_split
    }
}
