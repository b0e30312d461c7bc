//! How many times each value is used.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Body, EntityRef, Value};

pub(crate) struct UseCounts(Vec<u32>);

impl UseCounts {
    pub fn of(body: &Body, cfg: &Cfg) -> Self {
        let mut counts = vec![0; body.values.len()];
        let mut note = |value: Value| counts[value.index()] += 1;
        for &id in cfg.order() {
            for &value in &body.blocks[id].insts {
                body.operands(value, &mut note);
            }
            body.blocks[id].exit_operands(&mut note);
        }
        Self(counts)
    }

    /// A value that was made after the count is taken to have one use.
    pub fn get(&self, value: Value) -> u32 {
        self.0.get(value.index()).copied().unwrap_or(1)
    }

    /// Notes that `new` takes the place of `old`, and of one use by which `old` may have reached it.
    pub fn transfer(&mut self, old: Value, new: Value) {
        let count = (self.get(new) + self.get(old)).saturating_sub(1);
        if self.0.len() <= new.index() {
            self.0.resize(new.index() + 1, 1);
        }
        self.0[new.index()] = count;
    }
}
