//! Linear expressions, in which addresses and counters can be compared and rearranged.

use cxxlift_ir::{Scalar, Value};
use smallvec::SmallVec;

use crate::transform::fold::evaluate::signed;

/// A constant plus multiples of values of one integer type, in whose arithmetic it is computed.
///
/// The terms stay in the order in which they were added, so an address starts with its pointer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sum {
    pub terms: SmallVec<[(Value, i64); 3]>,
    pub constant: i64,
}

/// What an integer is in each iteration of a loop: `start + step * iteration`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Affine {
    pub start: Sum,
    pub step: Sum,
}

impl Sum {
    pub fn of(value: Value) -> Self {
        let terms = [(value, 1)].into_iter().collect();
        Self { terms, constant: 0 }
    }

    pub fn number(constant: i64) -> Self {
        let terms = SmallVec::new();
        Self { terms, constant }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_number() == Some(0)
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Self, factor: i64) -> Self {
        self.constant = (self.constant).wrapping_add(other.constant.wrapping_mul(factor));
        for &(value, multiple) in &other.terms {
            let multiple = multiple.wrapping_mul(factor);
            match self.terms.iter_mut().find(|it| it.0 == value) {
                Some(known) => known.1 = known.1.wrapping_add(multiple),
                None => self.terms.push((value, multiple)),
            }
        }
        self.terms.retain(|it| it.1 != 0);
        self
    }

    /// `self - other`, if that is a constant.
    pub fn beyond(&self, other: &Self) -> Option<i64> {
        self.clone().plus(other, -1).as_number()
    }

    pub fn without_constant(&self) -> Self {
        let terms = self.terms.clone();
        Self { terms, constant: 0 }
    }

    /// The same in a type, with each number as near to zero as that allows.
    pub fn within(mut self, ty: Scalar) -> Self {
        self.constant = signed(self.constant as u64, ty);
        (self.terms.iter_mut()).for_each(|it| it.1 = signed(it.1 as u64, ty));
        self.terms.retain(|it| it.1 != 0);
        self
    }
}

impl From<Sum> for Affine {
    fn from(start: Sum) -> Self {
        let step = Sum::default();
        Self { start, step }
    }
}

impl Affine {
    /// `self + other * factor`.
    pub fn plus(self, other: &Self, factor: i64) -> Self {
        Self {
            start: self.start.plus(&other.start, factor),
            step: self.step.plus(&other.step, factor),
        }
    }

    pub fn times(&self, factor: i64) -> Self {
        Self::default().plus(self, factor)
    }

    pub fn map(&self, mut change: impl FnMut(&Sum) -> Sum) -> Self {
        Self {
            start: change(&self.start),
            step: change(&self.step),
        }
    }

    /// `self - other`, if that is one constant in every iteration.
    pub fn beyond(&self, other: &Self) -> Option<i64> {
        (self.step.beyond(&other.step)? == 0).then(|| self.start.beyond(&other.start))?
    }
}
