//! Translates arithmetic and comparisons on integers, `float` and `double`. The other floating-point
//! types are passed on to `float`, and vectors that have no instruction are done lane by lane.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, types};
use cxxlift_ir::{Binary, Compare, Lane, Op, Overflow, Scalar, Unary, Value};

use super::Translator;
use super::float::is_emulated;
use super::vector::has_instruction;
use crate::code::Target;

impl Translator<'_, '_> {
    pub(super) fn unary(&mut self, op: Unary, ty: Scalar, x: clif::Value) -> clif::Value {
        match (op, ty) {
            (Unary::FNeg | Unary::FAbs, _) if is_emulated(ty) => self.change_sign(op, ty, x),
            (
                Unary::ObjectSize
                | Unary::MemberSize
                | Unary::DynamicObjectSize
                | Unary::DynamicMemberSize,
                _,
            ) => self.constant(types::I64, u64::MAX),
            (Unary::LeastObjectSize, _) => self.constant(types::I64, 0),
            (Unary::IsConstant, _) => self.constant(self.type_of(x), 0),
            (Unary::IsOnHeap, _) => self.constant(types::I64, 1),
            (Unary::Move, _) => self.renewed(x),
            (Unary::Neg, _) => self.ins().ineg(x),
            (Unary::Not, _) => self.ins().bnot(x),
            (Unary::FNeg, _) => self.ins().fneg(x),
            (Unary::FAbs, _) => self.ins().fabs(x),
            (Unary::Sqrt, _) => self.ins().sqrt(x),
            (_, Scalar::Vector(lane)) => self.by_lanes(ty, |this, index| {
                let x = this.ins().extractlane(x, index);
                this.unary(op, lane.scalar(), x)
            }),
            (Unary::PopCount, _) => self.ins().popcnt(x),
            (Unary::LeadingZeros, _) => self.ins().clz(x),
            (Unary::TrailingZeros, _) => self.ins().ctz(x),
            (Unary::SwapBytes, Scalar::I8) => x,
            (Unary::SwapBytes, _) => self.ins().bswap(x),
        }
    }

    /// A value again, from an instruction that Cranelift cannot see through, and whose result need not
    /// share its operand's register. Polishing makes a plain move of most.
    fn renewed(&mut self, x: clif::Value) -> clif::Value {
        let ty = self.type_of(x);
        if ty.is_int() {
            let one = self.constant(ty, 1);
            self.ins().imul(x, one)
        } else if ty.is_vector() {
            self.shuffle(x, x, |lane| lane)
        } else {
            let whole = if ty == types::F32 {
                types::F32X4
            } else {
                types::F64X2
            };
            let vector = self.ins().scalar_to_vector(whole, x);
            self.ins().extractlane(vector, 0)
        }
    }

    /// Cranelift would choose between floats with a branch, unless it takes their minimum or maximum. So
    /// they go through general registers.
    pub(super) fn select(&mut self, test: Value, a: Value, b: Value) -> clif::Value {
        if let (Op::Compare(Compare::SLt, x, zero), Op::Unary(Unary::Neg, y)) =
            (self.body.op(test), self.body.op(a))
            && (x, y, self.body.op(zero)) == (b, b, Op::Const(0))
            && matches!(self.body.ty(b), Scalar::I32 | Scalar::I64)
        {
            let x = self.value(b);
            return self.ins().iabs(x);
        }
        let [condition, x, y] = [test, a, b].map(|operand| self.value(operand));
        let is_extreme = matches!(self.body.op(test),
            Op::Compare(Compare::FLt, c, d) if [(c, d), (d, c)].contains(&(a, b)));
        let ty = self.type_of(x);
        if !matches!(ty, types::F32 | types::F64) || !self.options.level.is_full() {
            return self.ins().select(condition, x, y);
        }
        if is_extreme {
            // A constant is made afresh at each use, and Cranelift must see the same one twice.
            let is_least = self.body.op(test) == Op::Compare(Compare::FLt, a, b);
            let (less, more) = if is_least { (x, y) } else { (y, x) };
            let condition = self.ins().fcmp(FloatCC::LessThan, less, more);
            return self.ins().select(condition, x, y);
        }
        let [x, y] = [(a, x), (b, y)].map(|(own, translated)| match self.body.op(own) {
            Op::Const(bits) => self.constant(ty.as_int(), bits),
            _ => self.reinterpret(ty.as_int(), translated),
        });
        let bits = self.ins().select(condition, x, y);
        self.reinterpret(ty, bits)
    }

    pub(super) fn binary(
        &mut self,
        op: Binary,
        ty: Scalar,
        x: clif::Value,
        y: clif::Value,
    ) -> clif::Value {
        if is_emulated(ty)
            && let Some(result) = self.emulated_binary(op, ty, x, y)
        {
            return result;
        }
        if (op, ty) == (Binary::Mul, Scalar::Vector(Lane::I8)) {
            return self.multiply_bytes(x, y);
        }
        if let Scalar::Vector(lane) = ty
            && !has_instruction(op, self.type_of(y))
        {
            return self.by_lanes(ty, |this, index| {
                let (x, y) = (this.lane(x, index), this.lane(y, index));
                this.binary(op, lane.scalar(), x, y)
            });
        }
        let mut libgcc = |name| self.call_function(Target::Runtime(name), &[x, y], types::I128);
        match (op, ty) {
            (Binary::SDiv, Scalar::I128) => libgcc("__divti3"),
            (Binary::UDiv, Scalar::I128) => libgcc("__udivti3"),
            (Binary::SRem, Scalar::I128) => libgcc("__modti3"),
            (Binary::URem, Scalar::I128) => libgcc("__umodti3"),
            (Binary::Add, _) => self.ins().iadd(x, y),
            (Binary::Sub, _) => self.ins().isub(x, y),
            (Binary::Mul, _) => self.ins().imul(x, y),
            (Binary::SMulHigh, _) => self.ins().smulhi(x, y),
            (Binary::UMulHigh, _) => self.ins().umulhi(x, y),
            (Binary::SDiv, _) => self.ins().sdiv(x, y),
            (Binary::UDiv, _) => self.ins().udiv(x, y),
            (Binary::SRem, _) => self.ins().srem(x, y),
            (Binary::URem, _) => self.ins().urem(x, y),
            (Binary::And, _) => self.ins().band(x, y),
            (Binary::Or, _) => self.ins().bor(x, y),
            (Binary::Xor, _) => self.ins().bxor(x, y),
            (Binary::Shl, _) => self.ins().ishl(x, y),
            (Binary::UShr, _) => self.ins().ushr(x, y),
            (Binary::SShr, _) => self.ins().sshr(x, y),
            (Binary::RotateLeft, _) => self.ins().rotl(x, y),
            (Binary::RotateRight, _) => self.ins().rotr(x, y),
            (Binary::ObjectBound | Binary::MemberBound, _) => x,
            (Binary::FAdd, _) => self.ins().fadd(x, y),
            (Binary::FSub, _) => self.ins().fsub(x, y),
            (Binary::FMul, _) => self.ins().fmul(x, y),
            (Binary::FDiv, _) => self.ins().fdiv(x, y),
        }
    }

    pub(super) fn compare(
        &mut self,
        op: Compare,
        ty: Scalar,
        x: clif::Value,
        y: clif::Value,
    ) -> clif::Value {
        if is_emulated(ty) {
            return self.emulated_compare(op, ty, x, y);
        }
        match op {
            Compare::Eq => self.ins().icmp(IntCC::Equal, x, y),
            Compare::Ne => self.ins().icmp(IntCC::NotEqual, x, y),
            Compare::SLt => self.ins().icmp(IntCC::SignedLessThan, x, y),
            Compare::SLe => self.ins().icmp(IntCC::SignedLessThanOrEqual, x, y),
            Compare::ULt => self.ins().icmp(IntCC::UnsignedLessThan, x, y),
            Compare::ULe => self.ins().icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Compare::FEq => self.ins().fcmp(FloatCC::Equal, x, y),
            Compare::FNe => self.ins().fcmp(FloatCC::NotEqual, x, y),
            Compare::FLt => self.ins().fcmp(FloatCC::LessThan, x, y),
            Compare::FLe => self.ins().fcmp(FloatCC::LessThanOrEqual, x, y),
            Compare::FUnordered => self.ins().fcmp(FloatCC::Unordered, x, y),
        }
    }

    /// The integer `a`, if `test` is `a == 0` and no value of the body is demoted.
    fn negated(&self, test: Value) -> Option<Value> {
        let Op::Compare(Compare::Eq, a, zero) = self.body.op(test) else {
            return None;
        };
        let is_at_hand = self.survey.demoted.is_empty();
        (is_at_hand && self.body.op(zero) == Op::Const(0)).then_some(a)
    }

    /// An integer that is zero exactly when `test` is zero.
    pub(super) fn affirmation(&mut self, test: Value) -> clif::Value {
        match self.negated(test) {
            Some(inner) => self.negation(inner),
            None => self.value(test),
        }
    }

    /// A condition that holds when `test` is zero. A comparison is made afresh, so that Cranelift fuses
    /// it with the branch.
    pub(super) fn negation(&mut self, test: Value) -> clif::Value {
        if let Some(inner) = self.negated(test) {
            return self.value(inner);
        }
        let test = self.value(test);
        self.opposite(test)
    }

    /// The same for a value of Cranelift's.
    pub(super) fn opposite(&mut self, test: clif::Value) -> clif::Value {
        let dfg = &self.builder.func.dfg;
        match dfg.value_def(test).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args, .. }) => {
                self.ins().icmp(cond.complement(), args[0], args[1])
            }
            Some(InstructionData::FloatCompare { cond, args, .. }) => {
                self.ins().fcmp(cond.complement(), args[0], args[1])
            }
            _ => {
                let zero = self.constant(self.type_of(test), 0);
                self.ins().icmp(IntCC::Equal, test, zero)
            }
        }
    }

    pub(super) fn overflows(
        &mut self,
        op: Overflow,
        x: clif::Value,
        y: clif::Value,
    ) -> clif::Value {
        let (_, overflows) = match op {
            Overflow::SAdd => self.ins().sadd_overflow(x, y),
            Overflow::UAdd => self.ins().uadd_overflow(x, y),
            Overflow::SSub => self.ins().ssub_overflow(x, y),
            Overflow::USub => self.ins().usub_overflow(x, y),
            Overflow::SMul => self.ins().smul_overflow(x, y),
            Overflow::UMul => self.ins().umul_overflow(x, y),
        };
        overflows
    }
}
