//! Makes the nodes that compare and choose, and finds among them the minima, maxima and magnitudes that the
//! machine has instructions for.

use cxxlift_ir::{Binary, Compare, Packed};

use super::graph::{ANY, Graph, Id, Kind, MASK, is_within, limits};
use crate::analysis::evolution::Sign;

impl Graph {
    pub fn compare(&mut self, op: Compare, a: Id, b: Id) -> Id {
        let (x, y) = (self[a].range, self[b].range);
        match op {
            Compare::ULt if x.0 >= 0 && y.0 >= 0 => self.compare(Compare::SLt, a, b),
            Compare::SLt if x.1 < y.0 => self.number(-1),
            Compare::SLt if x.0 >= y.1 => self.number(0),
            // A condition is made of a mask by this `And`.
            Compare::Eq
                if y == (0, 0)
                    && let Some(mask) = self.mask_of(a) =>
            {
                self.not(mask)
            }
            _ => self.integer(Kind::Compare(op, a, b), MASK),
        }
    }

    pub fn not(&mut self, mask: Id) -> Id {
        self.with(Binary::Xor, mask, -1)
    }

    /// The mask of which a number is the low bit, if it is made so.
    pub fn mask_of(&mut self, id: Id) -> Option<Id> {
        match self[id].kind {
            Kind::Number(bit @ (0 | 1)) => Some(self.number(-bit)),
            Kind::Binary(Binary::And, mask, one)
                if self[mask].range == MASK && self.as_number(one) == Some(1) =>
            {
                Some(mask)
            }
            _ => None,
        }
    }

    /// `mask ? a : b`, of which only so many low bytes matter.
    pub fn select(&mut self, mask: Id, a: Id, b: Id, bytes: u32) -> Id {
        let kind = self[mask].kind;
        match kind {
            _ if a == b => return a,
            Kind::Number(bits) => return if bits != 0 { a } else { b },
            Kind::Binary(Binary::Xor, opposite, ones) if self.as_number(ones) == Some(-1) => {
                return self.select(opposite, b, a, bytes);
            }
            Kind::Compare(op, x, y)
                if let Some(found) = self.recognise(op, [x, y], [a, b], bytes) =>
            {
                return found;
            }
            _ => {}
        }
        if let Some(ty) = self[a].float {
            return self.typed(Kind::Select(mask, a, b), ty);
        } else if let (Some(then), Some(otherwise)) = (self.mask_of(a), self.mask_of(b)) {
            let chosen = self.plain_select(mask, then, otherwise);
            return self.with(Binary::And, chosen, 1);
        }
        // A flag that may be set.
        for (one, flag, is_opposite) in [(a, b, false), (b, a, true)] {
            if self.as_number(one) == Some(1) && self[flag].range == (0, 1) {
                let mask = if is_opposite { self.not(mask) } else { mask };
                let bit = self.with(Binary::And, mask, 1);
                return self.binary(Binary::Or, flag, bit);
            }
        }
        self.plain_select(mask, a, b)
    }

    fn plain_select(&mut self, mask: Id, a: Id, b: Id) -> Id {
        let (x, y) = (self[a].range, self[b].range);
        match (x, y) {
            (_, (0, 0)) => self.binary(Binary::And, mask, a),
            ((-1, -1), _) => self.binary(Binary::Or, mask, b),
            ((0, 0), _) => {
                let opposite = self.not(mask);
                self.binary(Binary::And, opposite, b)
            }
            _ => self.integer(Kind::Select(mask, a, b), (x.0.min(y.0), x.1.max(y.1))),
        }
    }

    /// `x op y ? a : b`, if it is one operation.
    fn recognise(
        &mut self,
        op: Compare,
        [x, y]: [Id; 2],
        [a, b]: [Id; 2],
        bytes: u32,
    ) -> Option<Id> {
        let (min, max) = match op {
            Compare::SLt | Compare::FLt => (Packed::Min, Packed::Max),
            Compare::ULt => (Packed::UMin, Packed::UMax),
            _ => return None,
        };
        let same = |graph: &Self, p: Id, q: Id| match (graph.as_number(p), graph.as_number(q)) {
            (Some(p), Some(q)) => (p ^ q) << (64 - 8 * bytes) == 0,
            _ => graph.core(p, bytes) == graph.core(q, bytes),
        };
        // With a constant, `x < y` is also `x <= y - 1` or `x + 1 <= y`.
        let mut pairs = vec![[x, y]];
        if op == Compare::SLt {
            pairs.extend(
                (self.as_number(y).and_then(|it| it.checked_sub(1))).map(|it| [x, self.number(it)]),
            );
            pairs.extend(
                (self.as_number(x).and_then(|it| it.checked_add(1))).map(|it| [self.number(it), y]),
            );
        }
        for [x, y] in pairs {
            if same(self, a, x) && same(self, b, y) {
                return Some(self.extreme(min, x, y));
            } else if same(self, a, y) && same(self, b, x) {
                return Some(self.extreme(max, y, x));
            } else if op != Compare::SLt {
                break;
            }
            // One arm may be the bound, and the other the number clamped from its other side.
            for (op, number, bound, [at_bound, elsewhere]) in [
                (max, x, y, [a, b]),
                (min, x, y, [b, a]),
                (min, y, x, [a, b]),
                (max, y, x, [b, a]),
            ] {
                let (inner, range) = (self.core(elsewhere, bytes), self[number].range);
                let Some(limit) = self
                    .as_number(bound)
                    .filter(|_| same(self, at_bound, bound))
                    .map(i128::from)
                else {
                    continue;
                };
                let (low, high) = self[inner].range;
                let is_clear = if op == max {
                    low <= range.0 && limit <= high
                } else {
                    high >= range.1 && limit >= low
                };
                if self[inner].clamps == Some(number) && is_clear {
                    return Some(self.extreme(op, inner, bound));
                }
            }
            let negates = |graph: &Self, id: Id, number: Id| matches!(graph[graph.core(id, bytes)].kind, Kind::Binary(Binary::Sub, zero, it) if graph.as_number(zero) == Some(0) && same(graph, it, number));
            for (number, zero, [negative, positive]) in [(x, y, [a, b]), (y, x, [b, a])] {
                if self.as_number(zero) == Some(0)
                    && negates(self, negative, number)
                    && same(self, positive, number)
                {
                    let (low, high) = self[number].range;
                    return Some(self.integer(Kind::Abs(number), (0, high.max(-low))));
                }
            }
        }
        None
    }

    pub fn extreme(&mut self, op: Packed, a: Id, b: Id) -> Id {
        let (x, y) = (self[a].range, self[b].range);
        let range = match op {
            _ if let Some(ty) = self[a].float => return self.typed(Kind::Extreme(op, a, b), ty),
            Packed::UMin | Packed::UMax => return self.integer(Kind::Extreme(op, a, b), ANY),
            Packed::Min if x.1 <= y.0 => return a,
            Packed::Min if y.1 <= x.0 => return b,
            Packed::Min => (x.0.min(y.0), x.1.min(y.1)),
            _ if x.0 >= y.1 => return a,
            _ if y.0 >= x.1 => return b,
            _ => (x.0.max(y.0), x.1.max(y.1)),
        };
        if self.as_number(a).is_some() {
            return self.extreme(op, b, a);
        } else if self.as_number(b).is_none() || self[a].is_carried {
            return self.integer(Kind::Extreme(op, a, b), range);
        }
        // Narrowing saturates for free, and narrower lanes are fewer vectors.
        let whole = self[a].clamps.unwrap_or(a);
        let mut clamped = whole;
        for (bytes, sign) in [(2, Sign::Signed), (1, Sign::Unsigned), (1, Sign::Signed)] {
            let ((low, high), (least, most)) = (self[clamped].range, limits(bytes, sign));
            if self.floor <= bytes
                && is_within(range, (least, most))
                && !is_within((low, high), (least, most))
                && self.fits(clamped, 2 * bytes, Sign::Signed)
                && (bytes == 2 || range.0 == least.max(low) && range.1 == most.min(high))
            {
                clamped = self.integer(
                    Kind::Saturate(clamped, bytes, sign),
                    (low.max(least), high.min(most)),
                );
            }
        }
        for (op, bound) in [(Packed::Max, range.0), (Packed::Min, range.1)] {
            let (low, high) = self[clamped].range;
            let narrower = if op == Packed::Max {
                (bound, high)
            } else {
                (low, bound)
            };
            if narrower != (low, high) {
                let bound = self.number(bound as i64);
                clamped = self.integer(Kind::Extreme(op, clamped, bound), narrower);
            }
        }
        self.note_clamp(clamped, whole);
        clamped
    }
}
