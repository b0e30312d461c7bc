//! Random programs in the shapes that the passes on arithmetic, ranges and neighbouring accesses look for.

use cxxlift_abi::Inlining;
use cxxlift_ir::Binary::{
    Add, And, FAdd, FDiv, FMul, FSub, Mul, Or, SDiv, SRem, SShr, Shl, Sub, UDiv, URem, UShr, Xor,
};
use cxxlift_ir::Compare::{Eq, FEq, FLe, FLt, FNe, FUnordered, Ne, SLe, SLt, ULe, ULt};
use cxxlift_ir::Scalar::{F32, F64, I8, I16, I32, I64, I128};
use cxxlift_ir::{Binary, BlockId, Compare, Convert, Edge, Exit, Level, Op, Scalar, Unary, Value};

use super::generate::{Random, Writer};
use super::{at, compare, optimise, program, text};
use crate::Pass;

const RELATIONS: [Compare; 6] = [Eq, Ne, SLt, SLe, ULt, ULe];

/// Compares programs before and after `-O2`. The pass must make a difference to one in `rarity`.
fn check(pass: Pass, seeds: u64, rarity: u64, write: fn(&mut Writer) -> Value) {
    let build = |random: &mut Random| {
        let mut writer = Writer::new(random);
        let second = writer.load((writer.argument(), 8), I64);
        writer.known.push(second);
        let result = write(&mut writer);
        let result = writer.fit(result, I64);
        writer.ret(result);
        program([(writer.body, Inlining::Default)])
    };
    let (mut compared, mut changed) = (0, 0);
    for seed in 0..seeds {
        let random = &mut Random(seed);
        let mut with = build(random);
        compared += compare(&mut with, &at(Level::O2), random) as u64;
        if seed % 4 == 0 {
            let (mut without, mut options) = (build(&mut Random(seed)), at(Level::O2));
            options.controls.disabled = [pass].into_iter().collect();
            optimise(&mut without, &options, 1);
            changed += 4 * u64::from(text(&with) != text(&without));
        }
    }
    assert!(compared > 3 * seeds, "only {compared} runs were compared");
    assert!(changed * rarity > seeds, "only {changed} programs changed");
}

impl Writer<'_> {
    fn fit(&mut self, value: Value, ty: Scalar) -> Value {
        let extend = self
            .random
            .pick(&[Convert::ZeroExtend, Convert::SignExtend]);
        match self.body.ty(value).size().cmp(&ty.size()) {
            std::cmp::Ordering::Less => self.emit(Op::Convert(extend, value), ty),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Convert(Convert::Truncate, value), ty),
        }
    }

    fn apply(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op, a, b), self.body.ty(a))
    }

    fn apply_to(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let ty = self.body.ty(a);
        let b = self.constant(
            bits,
            if matches!(op, Shl | UShr | SShr) {
                I8
            } else {
                ty
            },
        );
        self.apply(op, a, b)
    }

    /// A constant near zero, or else one that is special for folding.
    fn near_zero(&mut self, ty: Scalar) -> Value {
        let (small, any) = (
            u64::from(self.random.below(13)).wrapping_sub(4),
            self.random.number(),
        );
        let bits = self.random.pick(&[0, small, small, small, any]);
        self.constant(bits, ty)
    }

    fn relation(&mut self, ops: &[Compare], a: Value, b: Value) -> Value {
        let (op, (a, b)) = (self.random.pick(ops), self.random.pick(&[(a, b), (b, a)]));
        self.emit(Op::Compare(op, a, b), I8)
    }

    /// A tree over few leaves, so that they recur in it.
    fn tree(&mut self, leaves: &[Value], depth: u32) -> Value {
        let ty = self.body.ty(leaves[0]);
        if depth == 0 || self.random.below(6) == 0 {
            return self.random.pick(leaves);
        }
        let a = self.tree(leaves, depth - 1);
        let (op, b) = match self.random.below(12) {
            0 => {
                let op = self
                    .random
                    .pick(&[Unary::Neg, Unary::Neg, Unary::Not, Unary::SwapBytes]);
                return self.emit(Op::Unary(op, a), ty);
            }
            1 => {
                let other = self.random.pick(&[I8, I16, I32, I64]);
                let a = self.fit(a, other);
                return self.fit(a, ty);
            }
            2 => {
                let (b, c) = (self.tree(leaves, depth - 1), self.near_zero(ty));
                let (test, other) = (self.relation(&RELATIONS, a, b), self.near_zero(ty));
                let (x, y) = self.random.pick(&[(a, b), (b, a), (c, other), (a, c)]);
                return self.emit(Op::Select(test, x, y), ty);
            }
            3 => {
                let divisor = self.random.pick(&[2, 3, 4, 6, 7, 10, 100, u64::MAX - 2]);
                (
                    self.random.pick(&[SDiv, SRem, SRem, UDiv, URem]),
                    self.constant(divisor, ty),
                )
            }
            4..8 => (
                self.random
                    .pick(&[Add, Add, Mul, And, Xor, Shl, UShr, SShr]),
                self.near_zero(ty),
            ),
            _ => (
                self.random
                    .pick(&[Add, Sub, Sub, Mul, And, Or, Xor, Shl, UShr]),
                self.tree(leaves, depth - 1),
            ),
        };
        let value = self.apply(op, a, b);
        self.body.values[value].promises.is_exact =
            self.makes_promises && matches!(op, Add | Sub | Mul | Shl | SShr);
        value
    }

    fn leaves(&mut self) -> [Value; 2] {
        let ty = self.random.pick(&[I8, I16, I32, I32, I64, I64]);
        [0, 1].map(|index| self.fit(self.known[index], ty))
    }

    fn test_of(&mut self, leaves: &[Value], depth: u32) -> Value {
        let a = self.tree(leaves, depth);
        let b = match self.random.below(3) {
            0 => self.tree(leaves, depth),
            _ => self.near_zero(self.body.ty(a)),
        };
        self.relation(&RELATIONS, a, b)
    }

    /// Stores some trees and tests, and gives another.
    fn computations(&mut self, leaves: &[Value]) -> Value {
        for offset in [16, 24, 32, 40] {
            let value = match offset < 32 {
                true => self.tree(leaves, 3),
                false => self.test_of(leaves, 2),
            };
            self.store((self.argument(), offset), value);
        }
        self.tree(leaves, 2)
    }

    /// Goes on in a new block, or else along an edge.
    fn leave_if(&mut self, test: Value, edge: Edge) {
        let next = self.body.add_block();
        let mut edges = [edge, next.into()];
        edges.rotate_left(self.random.below(2) as usize);
        self.body.set_exit(self.block, Exit::Branch(test), edges);
        self.block = next;
    }

    fn go_to(&mut self, edge: Edge) {
        let to = edge.to;
        self.body.set_exit(self.block, Exit::Jump, [edge]);
        self.block = to;
    }

    fn join(&mut self, ty: Scalar) -> (BlockId, Value) {
        let block = self.body.add_block();
        (block, self.body.add_parameter(block, ty))
    }
}

fn edge(to: BlockId, arguments: &[Value]) -> Edge {
    let arguments = arguments.into();
    Edge { to, arguments }
}

#[test]
fn combined_expressions_keep_their_values() {
    check(Pass::COMBINE, 1500, 3, |w| {
        let leaves = w.leaves();
        w.computations(&leaves)
    });
}

#[test]
fn combined_conditions_keep_their_outcomes() {
    check(Pass::COMBINE, 1500, 2, |w| {
        let [x, y] = w.leaves();
        let ty = w.body.ty(x);
        let flags = [1, 4, 6].map(|bits| w.apply_to(And, x, bits));
        let count = w
            .random
            .pick(&[Unary::PopCount, Unary::LeadingZeros, Unary::TrailingZeros]);
        let count = w.emit(Op::Unary(count, x), ty);
        for offset in 16..24 {
            let ops = [w.random.pick(&RELATIONS), w.random.pick(&RELATIONS)];
            let zero = w.constant(0, ty);
            let [a, b, c] = [(); 3].map(|()| {
                let (word, near) = (
                    w.random
                        .pick(&[x, x, y, flags[0], flags[1], flags[2], count]),
                    w.near_zero(ty),
                );
                let other = w.random.pick(&[near, near, zero, y]);
                w.relation(&ops, word, other)
            });
            let (op, bits) = (w.random.pick(&[And, Or]), w.random.below(2));
            let constant = w.constant(bits.into(), I8);
            let op = w.random.pick(&[
                Op::Binary(op, a, b),
                Op::Select(a, b, constant),
                Op::Select(a, constant, b),
                Op::Select(a, b, c),
            ]);
            let outcome = w.emit(op, I8);
            w.store((w.argument(), offset), outcome);
        }
        let special = w.random.pick(&[0, 32, 64]);
        let special = w.constant(special, ty);
        let counted = w.emit(Op::Select(x, count, special), ty);
        w.store((w.argument(), 24), counted);
        let (ops, divisor) = (
            w.random.pick(&[[SDiv, SRem], [URem, UDiv]]),
            w.apply_to(Or, y, 2),
        );
        let [first, second] = ops.map(|op| w.apply(op, x, divisor));
        w.apply(Xor, first, second)
    });
}

#[test]
fn narrowed_floats_are_rounded_as_before() {
    check(Pass::COMBINE, 400, 3, |w| {
        let [a, b] = [0, 1].map(|index| {
            let narrow = w.emit(Op::Convert(Convert::SignedToFloat, w.known[index]), F32);
            w.emit(Op::Convert(Convert::FloatResize, narrow), F64)
        });
        let number: f64 = w.random.pick(&[1.0, 0.1, 0.25, -8.0, 3.0, 0.0]);
        let constant = w.constant(number.to_bits(), F64);
        let (op, b) = (
            w.random.pick(&[FAdd, FSub, FMul, FDiv]),
            w.random.pick(&[b, constant]),
        );
        let holds = w.relation(&[FEq, FLt, FLe], a, b);
        let wide = w.apply(op, a, b);
        let result = w.emit(Op::Convert(Convert::FloatResize, wide), F32);
        w.store((w.argument(), 16), result);
        holds
    });
}

#[test]
fn deleted_loops_gave_nothing() {
    check(Pass::LOOP_DELETION, 300, 8, |w| {
        let ((header, counter), (exit, result)) = (w.join(I8), w.join(I8));
        let [start, limit] = [0, 1].map(|index| w.fit(w.known[index], I8));
        w.go_to(edge(header, &[start]));
        let step = w.random.pick(&[1, 3, u64::MAX]);
        let next = w.apply_to(Add, counter, step);
        disturb(w);
        let (op, given) = (
            w.random.pick(&[Ne, SLt, ULt]),
            w.random.pick(&[start, start, counter]),
        );
        let goes_on = w.emit(Op::Compare(op, next, limit), I8);
        let edges = [edge(header, &[next]), edge(exit, &[given])];
        w.body.set_exit(header, Exit::Branch(goes_on), edges);
        w.block = exit;
        result
    });
}

#[test]
fn rotations_and_wide_shifts_keep_their_values() {
    check(Pass::COMBINE, 400, 2, |w| {
        let [x, count] = w.leaves();
        let whole = w.random.pick(&[0, 8, 16, 32, 64]);
        let whole = w.constant(whole, w.body.ty(x));
        let (rest, mask) = (w.apply(Sub, whole, count), w.random.pick(&[7, 31, 63]));
        let rest = w.apply_to(And, rest, mask);
        let (left, right) = w.random.pick(&[(count, rest), (rest, count)]);
        let (left, right) = (w.apply(Shl, x, left), w.apply(UShr, x, right));
        let rotated = w.apply(Or, left, right);
        let [a, b] = [0, 1].map(|index| w.fit(w.known[index], I128));
        let op = w.random.pick(&[Mul, Xor]);
        let wide = w.apply(op, a, b);
        let (op, count) = (w.random.pick(&[Shl, UShr, SShr]), w.random.below(9));
        let count = w.random.pick(&[count * 16, count * 15]);
        let shifted = w.apply_to(op, wide, count.into());
        w.store((w.argument(), 16), shifted);
        rotated
    });
}

#[test]
fn tests_of_orderings_keep_their_outcomes() {
    check(Pass::COMBINE, 1000, 2, |w| {
        let (join, ordering) = w.join(I8);
        for is_last in [false, true] {
            let (ops, [a, b]): (&[Compare], _) = match w.random.below(4) {
                0 => (
                    &[FEq, FNe, FLt, FLe, FUnordered],
                    [0, 8].map(|at| w.load((w.argument(), at), F64)),
                ),
                1 => (&RELATIONS, w.leaves()),
                2 => (&[SLt, SLe, Eq], w.leaves()),
                _ => (&[ULt, ULe, Ne], w.leaves()),
            };
            let mut value = w.near_zero(I8);
            for _ in 0..2 {
                let select = Op::Select(w.relation(ops, a, b), w.near_zero(I8), value);
                value = w.emit(select, I8);
            }
            match is_last {
                true => w.go_to(edge(join, &[value])),
                false => w.leave_if(value, edge(join, &[value])),
            }
        }
        let (wide, constant) = (w.fit(ordering, I32), w.near_zero(I32));
        w.relation(&RELATIONS, wide, constant)
    });
}

#[test]
fn ranges_from_branches_and_loops_hold() {
    check(Pass::VALUE_RANGES, 1500, 3, |w| {
        let [first, second] = w.leaves();
        let ty = w.body.ty(first);
        let ((exit, result), (header, carried)) = (w.join(ty), w.join(ty));
        let (counter, zero) = (w.body.add_parameter(header, I32), w.constant(0, I32));
        let start = w.tree(&[first], 1);
        w.go_to(edge(header, &[start, zero]));
        let leaves = [carried, second, w.fit(counter, ty)];
        for _ in 0..w.random.below(3) {
            let test = w.test_of(&leaves[..2], 1);
            let value = w.tree(&leaves, 1);
            w.leave_if(test, edge(exit, &[value]));
        }
        let (next, step) = (w.computations(&leaves), w.apply_to(Add, counter, 1));
        w.body.values[step].promises.is_exact = true;
        let limit = w.constant(11, I32);
        let goes_on = w.emit(Op::Compare(SLt, step, limit), I8);
        let edges = [edge(header, &[next, step]), edge(exit, &[next])];
        w.body.set_exit(w.block, Exit::Branch(goes_on), edges);
        w.block = exit;
        w.tree(&[result], 2)
    });
}

#[test]
fn division_of_a_small_number_is_exact() {
    check(Pass::DIVISION_BY_CONSTANT, 1000, 3, |w| {
        let ty = w.random.pick(&[I32, I64]);
        let unused = if ty == I32 { 32 } else { 0 };
        let [greatest, divisor] =
            [(); 2].map(|()| w.random.bits() >> unused >> w.random.below(64 - unused) | 3);
        let any = w.fit(w.known[0], ty);
        // An imprecise reciprocal shows first just below the greatest multiple of the divisor.
        let below = w.constant((greatest / divisor * divisor).saturating_sub(1), ty);
        let is_small = w.emit(Op::Compare(ULt, any, below), I8);
        let dividend = w.emit(Op::Select(is_small, any, below), ty);
        w.apply_to(UDiv, dividend, divisor)
    });
}

#[test]
fn merged_tests_take_the_same_edges() {
    check(Pass::RANGE_TESTS, 1500, 8, |w| {
        let ([word, _], (exit, result)) = (w.leaves(), w.join(I64));
        let (ty, shared) = (w.body.ty(word), w.constant(7, I64));
        let ops = w.random.pick(&[&RELATIONS[..], &[Eq]]);
        for _ in 0..2 + w.random.below(3) {
            let constant = w.near_zero(ty);
            let test = w.relation(ops, word, constant);
            let block = w.block;
            w.leave_if(test, edge(exit, &[shared]));
            if ops.len() == 1 {
                w.body.blocks[block].edges.sort_by_key(|it| it.to != exit);
            }
        }
        w.store((w.argument(), 16), word);
        w.go_to(edge(exit, &[w.known[1]]));
        result
    });
}

#[test]
fn clamped_floats_keep_their_values() {
    check(Pass::RANGE_TESTS, 400, 8, |w| {
        let ((exit, result), x) = (w.join(F64), w.load((w.argument(), 0), F64));
        let is_mirrored = w.random.below(2) == 0;
        for pair in [[0, 1], [1, 0]] {
            let limit: f64 = w.random.pick(&[-1.0, -0.0, 0.0, 1e-310, 1.0]);
            let limit = w.constant(limit.to_bits(), F64);
            let [a, b] = pair.map(|at| [x, limit][at ^ usize::from(is_mirrored)]);
            let (test, next) = (w.emit(Op::Compare(FLt, a, b), I8), w.body.add_block());
            w.body.set_exit(
                w.block,
                Exit::Branch(test),
                [edge(exit, &[limit]), next.into()],
            );
            w.block = next;
        }
        w.go_to(edge(exit, &[x]));
        w.emit(Op::Convert(Convert::Bits, result), I64)
    });
}

#[test]
fn addresses_keep_their_targets() {
    check(Pass::ADDRESS_OFFSETS, 300, 2, |w| {
        let ty = w.random.pick(&[I32, I64]);
        let index = w.fit(w.known[0], ty);
        let (index, mut value) = (w.apply_to(And, index, 3), w.known[1]);
        for _ in 0..3 {
            let step = w.random.below(7);
            let sum = w.apply_to(Add, index, u64::from(step).wrapping_sub(3));
            w.body.values[sum].promises.is_exact = w.random.below(4) > 0;
            let wide = if ty == I32 {
                w.emit(Op::Convert(Convert::SignExtend, sum), I64)
            } else {
                sum
            };
            let (op, factor) = w.random.pick(&[(Shl, 2), (Mul, 3), (Mul, u64::MAX - 2)]);
            let (distance, middle) = (
                w.apply_to(op, wide, factor),
                w.apply_to(Add, w.argument(), 28),
            );
            let op = w.random.pick(&[Add, Sub]);
            let address = w.apply(op, middle, distance);
            let old = w.load((address, 0), I64);
            w.store((address, 1), value);
            value = old;
        }
        value
    });
}

/// A place in the heap. Some are reached by a pointer that may be any other, for all that is known.
fn somewhere(w: &mut Writer, offset: i32) -> (Value, i32) {
    if w.random.below(2) == 0 {
        return (w.argument(), offset);
    }
    let distance = w.apply_to(And, w.known[1], 12);
    (w.apply(Add, w.argument(), distance), offset)
}

/// Sometimes reads or writes a byte, to get in the way.
fn disturb(w: &mut Writer) {
    if w.random.below(12) == 0 {
        let offset = w.random.below(32) as i32;
        let (place, byte) = (somewhere(w, offset), w.near_zero(I8));
        let old = w.load(place, I8);
        w.store((w.argument(), 63), old);
        if w.random.below(2) == 0 {
            w.store(place, byte);
        }
    }
}

#[test]
fn merged_accesses_move_the_same_bytes() {
    check(Pass::ACCESS_MERGING, 800, 2, |w| {
        let (count, part) =
            w.random
                .pick(&[(2, I8), (4, I8), (8, I8), (3, I8), (2, I16), (2, I32)]);
        let size = part.size().get() as i32;
        let ty = if count * size <= 4 {
            w.random.pick(&[I32, I64])
        } else {
            I64
        };
        let positions = |w: &mut Writer| {
            let mut all: Vec<i32> = (0..count).map(|at| at * size).collect();
            match w.random.below(5) {
                0 | 1 => all.reverse(),
                2 => all.swap(0, 1),
                _ => {}
            }
            (0..).step_by(size as usize).zip(all).collect::<Vec<_>>()
        };
        let (from, to, source) = (somewhere(w, 16), somewhere(w, 18), w.fit(w.known[0], ty));
        let (mut whole, is_loaded) = (w.constant(0, ty), w.random.below(3) > 0);
        for (offset, position) in positions(w) {
            let piece = match is_loaded {
                true => w.load((from.0, from.1 + offset), part),
                false => {
                    let shifted = w.apply_to(UShr, source, 8 * offset as u64);
                    w.fit(shifted, part)
                }
            };
            let piece = w.emit(Op::Convert(Convert::ZeroExtend, piece), ty);
            let piece = w.apply_to(Shl, piece, 8 * position as u64);
            whole = w.apply(Or, whole, piece);
            disturb(w);
        }
        let constant = w.near_zero(ty);
        let (source, op) = (
            w.random.pick(&[source, whole, constant]),
            w.random.pick(&[UShr, SShr]),
        );
        for (offset, position) in positions(w) {
            let piece = w.apply_to(op, source, 8 * position as u64);
            let piece = w.fit(piece, part);
            w.store((to.0, to.1 + offset), piece);
            disturb(w);
        }
        whole
    });
}

/// Does the same to each lane, though now and then not quite.
fn by_lanes(w: &mut Writer, known: &[Vec<Value>], depth: u32) -> Vec<Value> {
    let (ty, count) = (w.body.ty(known[0][0]), known[0].len());
    if depth == 0 {
        let lanes = &known[w.random.below(known.len() as u32) as usize];
        return match w.random.below(8) {
            0 => vec![w.random.pick(lanes); count],
            1 => (0..count).map(|_| w.random.pick(lanes)).collect(),
            _ => lanes.clone(),
        };
    }
    let ops: &[Binary] = if ty.is_float() {
        &[FAdd, FSub, FMul, FDiv]
    } else {
        &[Add, Sub, Mul, And, Xor, SShr]
    };
    let (op, chooses) = (w.random.pick(ops), ty.is_float() && w.random.below(4) == 0);
    let (other, order) = (w.random.below(depth), w.random.below(2));
    let (left, right) = (by_lanes(w, known, depth - 1), by_lanes(w, known, other));
    let lane = |(a, b)| {
        let (a, b) = if w.random.below(12) == 0 {
            (b, a)
        } else {
            (a, b)
        };
        disturb(w);
        if chooses {
            let (x, y) = if order == 0 { (a, b) } else { (b, a) };
            let test = w.emit(Op::Compare(FLt, x, y), I8);
            return w.emit(Op::Select(test, a, b), ty);
        }
        if op == SShr {
            w.apply_to(op, a, 3)
        } else {
            w.apply(op, a, b)
        }
    };
    left.into_iter().zip(right).map(lane).collect()
}

#[test]
fn vectors_compute_what_their_lanes_did() {
    check(Pass::SLP, 800, 5, |w| {
        let ty = w.random.pick(&[I32, I64, F32, F64]);
        let offsets = (0..16).step_by(ty.size().get() as usize);
        let mut known: Vec<Vec<Value>> = Vec::new();
        for start in [0, 16] {
            let (address, _) = somewhere(w, 0);
            known.push(
                offsets
                    .clone()
                    .map(|at| w.load((address, start + at), ty))
                    .collect(),
            );
        }
        let mut lanes = by_lanes(w, &known, 2);
        if w.random.below(2) == 0 {
            let (header, exit) = (w.body.add_block(), w.body.add_block());
            known.push(
                lanes
                    .iter()
                    .map(|_| w.body.add_parameter(header, ty))
                    .collect(),
            );
            let counter = w.body.add_parameter(header, I64);
            lanes.push(w.apply_to(And, w.known[0], 3));
            w.go_to(edge(header, &lanes));
            lanes = by_lanes(w, &known[1..], 2);
            let passed = [&lanes[..], &[w.apply_to(Sub, counter, 1)]].concat();
            w.body.set_exit(
                header,
                Exit::Branch(counter),
                [edge(header, &passed), exit.into()],
            );
            w.block = exit;
        }
        for start in [8, 32] {
            let (address, _) = somewhere(w, 0);
            for (at, &lane) in offsets.clone().zip(&lanes) {
                w.store((address, start + at), lane);
                disturb(w);
            }
            known.push(lanes);
            lanes = by_lanes(w, &known, 1);
        }
        // Each lane is stored before the next is loaded, as in `a += b`.
        let (from, to) = (somewhere(w, 0).0, somewhere(w, 0).0);
        let shift = w.random.pick(&[0, 0, 4, -4]);
        for at in offsets {
            let (old, other) = (w.load((to, 20 + at + shift), ty), w.load((from, at), ty));
            let new = w.apply(if ty.is_float() { FAdd } else { Add }, old, other);
            w.store((to, 20 + at), new);
        }
        let integer = Scalar::integer(ty.size()).unwrap();
        w.emit(Op::Convert(Convert::Bits, lanes[1]), integer)
    });
}

#[test]
fn sunk_code_gives_the_same_values() {
    check(Pass::SINKING, 500, 2, |w| {
        let leaves = w.leaves();
        let ty = w.body.ty(leaves[0]);
        let ((exit, result), place) = (w.join(ty), somewhere(w, 8));
        let mut early = vec![w.load(place, ty), w.tree(&leaves, 2), w.tree(&leaves, 2)];
        for _ in 0..3 {
            disturb(w);
            let (test, other) = (w.test_of(&leaves, 1), w.random.pick(&leaves));
            w.leave_if(test, edge(exit, &[other]));
            let value = early.swap_remove(w.random.below(early.len() as u32) as usize);
            w.store((w.argument(), 8 + 4 * early.len() as i32), value);
        }
        w.go_to(edge(exit, &leaves[..1]));
        result
    });
}
