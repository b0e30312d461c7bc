//! Writes the reductions: a result for each lane within the strip, and their combination after it.

use cxxlift_ir::{Binary, Lane, Op, Packed, Scalar, Value};

use super::super::graph::{Id, is_within, limits};
use super::super::reductions::{Combination, Reduction};
use super::{Emitter, lane_of};
use crate::analysis::evolution::Sign;

impl Emitter<'_, '_, '_> {
    pub(super) fn combine(&mut self, combination: Combination, a: Value, b: Value) -> Value {
        match combination {
            Combination::Binary(op) => self.binary(op, a, b),
            Combination::Extreme(op, sign) => self.extreme(op, sign, a, b),
        }
    }

    /// Gives this copy its own results of a reduction, and gives their next value.
    pub(super) fn accumulate(&mut self, reduction: &Reduction) -> Option<Value> {
        let width = reduction.ty.size().get() as u32;
        let mut all = match reduction.combination {
            Combination::Binary(Binary::Add) => self.addends(reduction.contribution, width)?,
            _ => (0..self.count(width))
                .map(|it| self.part(reduction.contribution, width, it))
                .collect::<Option<_>>()?,
        };
        let first = self.part(reduction.identity, width, 0)?;
        let results = self.strip.add_parameter(self.editor, first);
        all.push(results);
        let next = all
            .into_iter()
            .reduce(|a, b| self.combine(reduction.combination, b, a))?;
        self.strip.pass(self.editor, results, next);
        Some(next)
    }

    /// Vectors of some width whose lanes add up to those of a node. They are added while they are narrow,
    /// as far as their range allows.
    pub(super) fn addends(&mut self, id: Id, wanted: u32) -> Option<Vec<Value>> {
        let (mut width, mut range) = (self.widths.whole(id).min(wanted), self.graph[id].range);
        let mut all = Vec::new();
        match self
            .short_factors(id)
            .filter(|_| self.graph.floor <= 2 && wanted >= 4)
        {
            Some([a, b])
                if wanted == 4
                    || is_within((2 * range.0, 2 * range.1), limits(4, Sign::Signed)) =>
            {
                for part in 0..self.count(2) {
                    let (a, b) = (self.part(a, 2, part)?, self.part(b, 2, part)?);
                    all.push(self.packed(Packed::MultiplyPairs, a, b));
                }
                (width, range) = (4, (2 * range.0, 2 * range.1));
            }
            _ => (0..self.count(width))
                .try_for_each(|part| self.part(id, width, part).map(|it| all.push(it)))?,
        }
        while width < wanted {
            let sign = if range.0 >= 0 {
                Sign::Unsigned
            } else {
                Sign::Signed
            };
            let doubled = (2 * range.0, 2 * range.1);
            if all.len() > 1 && is_within(doubled, limits(width, sign)) {
                all = all
                    .chunks(2)
                    .map(|it| self.binary(Binary::Add, it[0], it[1]))
                    .collect();
                range = doubled;
            } else if width == 2 && is_within(range, limits(2, Sign::Signed)) {
                let ones = self.constant(1, Lane::I16);
                all = all
                    .into_iter()
                    .map(|it| self.packed(Packed::MultiplyPairs, it, ones))
                    .collect();
                (width, range) = (4, doubled);
            } else {
                all = all
                    .into_iter()
                    .flat_map(|it| [0, 1].map(|half| self.extend(it, half, sign)))
                    .collect();
                width *= 2;
            }
        }
        Some(all)
    }

    /// Combines all the lanes of a reduction's results, and its value before the strip.
    pub(super) fn conclude(
        &mut self,
        reduction: &Reduction,
        totals: Vec<Value>,
        before: Value,
    ) -> Option<Value> {
        let (how, lane) = (reduction.combination, lane_of(reduction.ty));
        let mut all = totals.into_iter().reduce(|a, b| self.combine(how, a, b))?;
        // The first lane gets the result of twice as many at each step.
        for bytes in [8, 4, 2, 1]
            .into_iter()
            .filter(|&it| it >= reduction.ty.size().get())
        {
            let others = match bytes {
                8 => self.quads(0b11_10_11_10, all, all, lane),
                4 => self.quads(0b01_01_01_01, all, all, lane),
                _ => {
                    let words = self.cast(all, Lane::I32);
                    self.with(Binary::UShr, words, 8 * bytes as i64)
                }
            };
            let others = self.cast(others, lane);
            all = self.combine(how, all, others);
        }
        let (ty, total) = (reduction.ty, self.extract(all, 0));
        let op = match how {
            Combination::Binary(op) => Op::Binary(op, before, total),
            Combination::Extreme(op, sign) => {
                let (low, high) = if op == Packed::Min {
                    (total, before)
                } else {
                    (before, total)
                };
                let wins =
                    (self.editor).emit(self.at, Op::Compare(sign.less(), low, high), Scalar::I8);
                Op::Select(wins, total, before)
            }
        };
        Some(self.editor.emit(self.at, op, ty))
    }
}
