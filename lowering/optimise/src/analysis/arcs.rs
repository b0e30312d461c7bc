//! The values of a word for which a comparison with a constant holds.

use cxxlift_ir::{Compare, Op, Value};

use crate::editor::Editor;
use crate::transform::fold::evaluate::{is_word, mask};

/// The words from `first` to `first + span`, which may wrap around. They are never all the words. Each
/// method is given `all`, the mask of their type.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub first: u64,
    pub span: u64,
}

impl Arc {
    /// The word that a test is about, and the values for which the test is other than zero, or is zero.
    pub fn of(editor: &Editor, test: Value, is_set: bool) -> Option<(Value, Self)> {
        let (op, word, bits, is_first) = match editor.op(test) {
            Op::Compare(op, a, b) if let Some(bits) = editor.bits(b) => (op, a, bits, true),
            Op::Compare(op, a, b) => (op, b, editor.bits(a)?, false),
            _ => (Compare::Ne, test, 0, true),
        };
        let all = mask(Some(editor.ty(word)).filter(|&ty| is_word(ty))?);
        let (first, span, holds) = match op {
            Compare::Eq | Compare::Ne => (bits, 0, op == Compare::Eq),
            _ => {
                let is_signed = matches!(op, Compare::SLt | Compare::SLe);
                let first = if is_signed { all / 2 + 1 } else { 0 };
                let stops_short = matches!(op, Compare::SLt | Compare::ULt) == is_first;
                let span = (bits ^ first).checked_sub(stops_short.into());
                (first, span.filter(|&span| span < all)?, is_first)
            }
        };
        let arc = Self { first, span };
        Some((
            word,
            if holds == is_set {
                arc
            } else {
                arc.complement(all)
            },
        ))
    }

    pub fn complement(self, all: u64) -> Self {
        Self {
            first: self.first.wrapping_add(self.span).wrapping_add(1) & all,
            span: all - self.span - 1,
        }
    }

    /// The arc that two make together, if they touch.
    pub fn union(self, other: Self, all: u64) -> Option<Self> {
        self.followed_by(other, all)
            .or(other.followed_by(self, all))
    }

    fn followed_by(self, other: Self, all: u64) -> Option<Self> {
        let distance = other.first.wrapping_sub(self.first) & all;
        let span = distance.checked_add(other.span)?.max(self.span);
        (distance <= self.span + 1 && span < all).then_some(Self { span, ..self })
    }
}
