//! What one iteration computes, as a graph of numbers that have ranges and no types.
//!
//! An integer of the IR stands for any node that has the same low bits. So a truncation is nothing, sums
//! and products can be taken in lanes of any width, and only [`Kind::Wrap`] recalls a type, where the high
//! bits come to matter. A mask is the number -1 or 0. Equal nodes are one.

use std::ops::Index;

use cxxlift_ir::{Binary, Compare, Op, Packed, Scalar, Unary, Value};
use rustc_hash::FxHashMap;

use crate::analysis::evolution::Sign;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Id(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Number(i64),
    /// These are read as signed: an invariant value, a parameter of the header that is affine or is not,
    /// and one of the accesses.
    Uniform(Value),
    Counter(Value),
    Carried(Value),
    Load(usize),
    /// `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor`, or arithmetic on floats.
    Binary(Binary, Id, Id),
    Unary(Unary, Id),
    /// Division by a power of two, rounded down.
    Halved(Id, u32),
    /// A shift of lanes of so many bytes, by an invariant count.
    Shift(Binary, Id, Value, u32),
    /// The low bytes, read with a sign.
    Wrap(Id, u32, Sign),
    /// `Eq` or `SLt` of two numbers, `ULt` of their low 64 bits, or a comparison of floats.
    Compare(Compare, Id, Id),
    Select(Id, Id, Id),
    /// `Min` or `Max` of two numbers or floats, or `UMin` or `UMax` of their low 64 bits.
    Extreme(Packed, Id, Id),
    /// The nearest number that fits so many bytes, to one that fits twice as many.
    Saturate(Id, u32, Sign),
    Abs(Id),
    /// The mean, rounded up, of two unsigned numbers of so many bytes.
    Mean(Id, Id, u32),
    /// The bits of a float as a number, or the reverse.
    Bits(Id),
    /// An instruction of the loop that has one operand, of which vectors may have no form.
    Convert(Value, Id),
}

/// The least and the greatest value. Every range is within that of an `i64`, to which a number wraps.
pub(super) type Range = (i128, i128);
pub(super) const ANY: Range = (i64::MIN as i128, i64::MAX as i128);
pub(super) const MASK: Range = (-1, 0);

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    pub range: Range,
    /// Its type, if it is no integer.
    pub float: Option<Scalar>,
    /// Whether it depends on a carried value.
    pub is_carried: bool,
    /// A node that it equals, wherever that is within this one's range. Beyond, it is the nearest.
    pub clamps: Option<Id>,
}

pub(super) struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<(Kind, Option<Scalar>), Id>,
    /// The bytes of the narrowest lane.
    pub floor: u32,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}

pub(super) fn limits(bytes: u32, sign: Sign) -> Range {
    sign.limits(8 * bytes)
}

pub(super) fn is_within(inner: Range, outer: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

impl Kind {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let all = match self {
            Self::Number(_)
            | Self::Uniform(_)
            | Self::Counter(_)
            | Self::Carried(_)
            | Self::Load(_) => [None; 3],
            Self::Unary(_, a)
            | Self::Halved(a, _)
            | Self::Shift(_, a, ..)
            | Self::Wrap(a, ..)
            | Self::Saturate(a, ..)
            | Self::Abs(a)
            | Self::Bits(a)
            | Self::Convert(_, a) => [Some(a), None, None],
            Self::Binary(_, a, b)
            | Self::Mean(a, b, _)
            | Self::Compare(_, a, b)
            | Self::Extreme(_, a, b) => [Some(a), Some(b), None],
            Self::Select(a, b, c) => [a, b, c].map(Some),
        };
        all.into_iter().flatten()
    }
}

impl Graph {
    pub fn new(floor: u32) -> Self {
        Self {
            nodes: Vec::new(),
            known: FxHashMap::default(),
            floor,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.nodes.len()).map(Id)
    }

    fn intern(&mut self, kind: Kind, range: Range, float: Option<Scalar>) -> Id {
        let is_carried =
            matches!(kind, Kind::Carried(_)) || kind.operands().any(|it| self[it].is_carried);
        *self.known.entry((kind, float)).or_insert_with(|| {
            self.nodes.push(Node {
                kind,
                range,
                float,
                is_carried,
                clamps: None,
            });
            Id(self.nodes.len() - 1)
        })
    }

    pub fn integer(&mut self, kind: Kind, range: Range) -> Id {
        match range {
            _ if !is_within(range, ANY) => self.intern(kind, ANY, None),
            (low, high) if low == high => self.intern(Kind::Number(low as i64), range, None),
            _ => self.intern(kind, range, None),
        }
    }

    /// A node that may be any value of a type.
    pub fn typed(&mut self, kind: Kind, ty: Scalar) -> Id {
        let range = limits(ty.size().get() as u32, Sign::Signed);
        self.intern(kind, range, ty.is_float().then_some(ty))
    }

    pub fn number(&mut self, number: i64) -> Id {
        self.integer(Kind::Number(number), (number.into(), number.into()))
    }

    pub fn as_number(&self, id: Id) -> Option<i64> {
        match self[id].kind {
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn note_clamp(&mut self, id: Id, of: Id) {
        self.nodes[id.0].clamps.get_or_insert(of);
    }

    pub fn fits(&self, id: Id, bytes: u32, sign: Sign) -> bool {
        is_within(self[id].range, limits(bytes, sign))
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::{Add, And, Mul, Or, Sub, Xor};
        let (kind, (x, y)) = (Kind::Binary(op, a, b), (self[a].range, self[b].range));
        match (op, self.as_number(a), self.as_number(b)) {
            _ if let Some(ty) = self[a].float => return self.typed(kind, ty),
            (Add | Mul | And | Or | Xor, Some(_), None) => return self.binary(op, b, a),
            (Add | Sub | Or | Xor, _, Some(0)) | (Mul, _, Some(1)) | (And, _, Some(-1)) => {
                return a;
            }
            (And, _, Some(bits))
                if bits >= 0
                    && (bits as u64 + 1).is_power_of_two()
                    && is_within(x, (0, bits.into())) =>
            {
                return a;
            }
            (Xor, _, Some(-1))
                if let Kind::Binary(Xor, inner, last) = self[a].kind
                    && last == b =>
            {
                return inner;
            }
            _ => {}
        }
        // Every number of either range has only copies of its sign above these bits.
        let bits = [x.0, x.1, y.0, y.1]
            .map(|it| 128 - it.max(!it).leading_zeros())
            .into_iter()
            .fold(0, u32::max);
        let range = match op {
            Add => (x.0 + y.0, x.1 + y.1),
            Sub => (x.0 - y.1, x.1 - y.0),
            Mul => [x.0 * y.1, x.1 * y.0, x.1 * y.1]
                .into_iter()
                .fold((x.0 * y.0, x.0 * y.0), |all, it| {
                    (all.0.min(it), all.1.max(it))
                }),
            And if x.0 >= 0 || y.0 >= 0 => (
                0,
                [x, y]
                    .into_iter()
                    .filter(|it| it.0 >= 0)
                    .fold(ANY.1, |most, it| most.min(it.1)),
            ),
            _ => (
                if x.0 >= 0 && y.0 >= 0 { 0 } else { -1 << bits },
                (1 << bits) - 1,
            ),
        };
        self.integer(kind, range)
    }

    pub fn with(&mut self, op: Binary, a: Id, number: i64) -> Id {
        let number = self.number(number);
        self.binary(op, a, number)
    }

    pub fn halved(&mut self, a: Id, count: u32) -> Id {
        let (low, high) = self[a].range;
        match count {
            0 => a,
            1 if let Some(mean) = self.mean(a) => self.integer(mean, (low >> 1, high >> 1)),
            _ => self.integer(Kind::Halved(a, count), (low >> count, high >> count)),
        }
    }

    /// What half of a sum is, if that is `x + y + 1` and the machine can average those.
    fn mean(&self, sum: Id) -> Option<Kind> {
        let Kind::Binary(Binary::Add, both, one) = self[sum].kind else {
            return None;
        };
        let Kind::Binary(Binary::Add, x, y) = self[both].kind else {
            return None;
        };
        let holds = |&bytes: &u32| {
            bytes >= self.floor
                && [x, y]
                    .iter()
                    .all(|&it| self.fits(it, bytes, Sign::Unsigned))
        };
        let bytes = [1, 2]
            .into_iter()
            .find(holds)
            .filter(|_| self.as_number(one) == Some(1))?;
        Some(Kind::Mean(x, y, bytes))
    }

    /// Eight bytes are always read as signed.
    pub fn wrap(&mut self, a: Id, bytes: u32, sign: Sign) -> Id {
        if bytes == 8 || self[a].float.is_some() || self.fits(a, bytes, sign) {
            return a;
        }
        let a = self.core(a, bytes);
        let unused = 64 - 8 * bytes;
        match (self.as_number(a), sign) {
            _ if self.fits(a, bytes, sign) => a,
            (Some(number), Sign::Signed) => self.number(number << unused >> unused),
            (Some(number), Sign::Unsigned) => {
                self.number(((number << unused) as u64 >> unused) as i64)
            }
            _ => self.integer(Kind::Wrap(a, bytes, sign), limits(bytes, sign)),
        }
    }

    /// The plainest node with the same low bytes.
    pub fn core(&self, id: Id, bytes: u32) -> Id {
        match self[id].kind {
            Kind::Wrap(inner, kept, _) if kept >= bytes => self.core(inner, bytes),
            _ => id,
        }
    }
}

/// The operation that an instruction of [`Kind::Convert`] has, for another operand.
pub(super) fn applied(mut op: Op, operand: Value) -> Op {
    op.operands_mut(|it| *it = operand);
    op
}
