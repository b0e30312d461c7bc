//! Emulates the floating-point types that Cranelift cannot compute with.
//!
//! `F80` goes through the x87 stubs and `F128` through libgcc. `F16` is computed as `F32`, which has
//! enough bits for the second rounding to change nothing.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Type, types};
use cxxlift_ir::{Binary, Compare, Scalar, Unary};

use super::{Translator, clif_type};
use crate::code::Target;
use crate::x86_64::{Stub, X87};

pub(super) fn is_emulated(ty: Scalar) -> bool {
    matches!(ty, Scalar::F16 | Scalar::F80 | Scalar::F128)
}

pub(super) fn x87(operation: X87) -> Target {
    Target::Stub(Stub::X87(operation))
}

impl Translator<'_, '_> {
    /// Flips the sign bit for `FNeg`, and clears it for `FAbs`.
    pub(super) fn change_sign(&mut self, op: Unary, ty: Scalar, x: clif::Value) -> clif::Value {
        let sign = match ty {
            Scalar::F16 => self.constant(types::I16, 1 << 15),
            Scalar::F80 => self.vector_constant(types::I64X2, 1 << 79),
            _ => self.vector_constant(types::I64X2, 1 << 127),
        };
        match op {
            Unary::FNeg => self.ins().bxor(x, sign),
            _ => self.ins().band_not(x, sign),
        }
    }

    /// Computes with an emulated type. Gives `None` for an operation on the bits, which needs no
    /// emulation.
    pub(super) fn emulated_binary(
        &mut self,
        op: Binary,
        ty: Scalar,
        x: clif::Value,
        y: clif::Value,
    ) -> Option<clif::Value> {
        let (stub, libgcc) = match op {
            Binary::FAdd => (X87::Add, "__addtf3"),
            Binary::FSub => (X87::Subtract, "__subtf3"),
            Binary::FMul => (X87::Multiply, "__multf3"),
            Binary::FDiv => (X87::Divide, "__divtf3"),
            _ => return None,
        };
        Some(match ty {
            Scalar::F16 => {
                let [x, y] = [x, y].map(|value| self.resize(ty, Scalar::F32, value));
                let result = self.binary(op, Scalar::F32, x, y);
                self.resize(Scalar::F32, ty, result)
            }
            Scalar::F80 => self.call_function(x87(stub), &[x, y], types::I64X2),
            _ => self.call_function(Target::Runtime(libgcc), &[x, y], types::I64X2),
        })
    }

    pub(super) fn emulated_compare(
        &mut self,
        op: Compare,
        ty: Scalar,
        x: clif::Value,
        y: clif::Value,
    ) -> clif::Value {
        // A comparison in libgcc returns an integer, which `test` then compares with zero.
        let (stub, libgcc, test) = match op {
            Compare::FEq | Compare::FNe => (X87::Equal, "__eqtf2", IntCC::Equal),
            Compare::FLt => (X87::Less, "__lttf2", IntCC::SignedLessThan),
            Compare::FLe => (X87::LessOrEqual, "__letf2", IntCC::SignedLessThanOrEqual),
            _ => (X87::Unordered, "__unordtf2", IntCC::NotEqual),
        };
        let holds = match ty {
            Scalar::F16 => {
                let [x, y] = [x, y].map(|value| self.resize(ty, Scalar::F32, value));
                return self.compare(op, Scalar::F32, x, y);
            }
            Scalar::F80 => self.call_function(x87(stub), &[x, y], types::I8),
            _ => {
                let order = self.call_function(Target::Runtime(libgcc), &[x, y], types::I32);
                self.ins().icmp_imm_s(test, order, 0)
            }
        };
        match op {
            Compare::FNe => self.ins().bxor_imm_u(holds, 1),
            _ => holds,
        }
    }

    /// Converts between any two floating-point types, with at most one rounding.
    pub(super) fn resize(&mut self, from: Scalar, to: Scalar, x: clif::Value) -> clif::Value {
        use Scalar::{F16, F32, F64, F80, F128};
        let callee = match (from, to) {
            _ if from == to => return x,
            (F32, F64) => return self.ins().fpromote(types::F64, x),
            (F64, F32) => return self.ins().fdemote(types::F32, x),
            (F16, _) => {
                let x = self.reinterpret_low(types::F32, x);
                let x = self.call_function(Target::Runtime("__extendhfsf2"), &[x], types::F32);
                return self.resize(F32, to, x);
            }
            (F80, F16) => return self.call_with_f80("__truncxfhf2", x, types::F32, to),
            (F80, F128) => return self.call_with_f80("__extendxftf2", x, types::I64X2, to),
            (F128, F80) => return self.call_for_f80("__trunctfxf2", x),
            (F32, F80) => x87(X87::FromFloat),
            (F64, F80) => x87(X87::FromDouble),
            (F80, F32) => x87(X87::ToFloat),
            (F80, F64) => x87(X87::ToDouble),
            (F32, F16) => Target::Runtime("__truncsfhf2"),
            (F64, F16) => Target::Runtime("__truncdfhf2"),
            (F128, F16) => Target::Runtime("__trunctfhf2"),
            (F32, F128) => Target::Runtime("__extendsftf2"),
            (F64, F128) => Target::Runtime("__extenddftf2"),
            (F128, F32) => Target::Runtime("__trunctfsf2"),
            (F128, F64) => Target::Runtime("__trunctfdf2"),
            _ => unreachable!("{from:?} and {to:?} are not both floating-point types"),
        };
        let register = if to == F16 { types::F32 } else { clif_type(to) };
        let result = self.call_function(callee, &[x], register);
        self.reinterpret_low(clif_type(to), result)
    }

    /// Calls a function of libgcc that takes a `long double`. The result has the type `to`, and arrives
    /// in the low bits of a register of the type `register`.
    pub(super) fn call_with_f80(
        &mut self,
        name: &'static str,
        x: clif::Value,
        register: Type,
        to: Scalar,
    ) -> clif::Value {
        let result = self.call_function_on_stack(Target::Runtime(name), x, register);
        self.reinterpret_low(clif_type(to), result)
    }

    /// Calls a function of libgcc that returns a `long double`.
    pub(super) fn call_for_f80(&mut self, name: &'static str, x: clif::Value) -> clif::Value {
        self.call_procedure(Target::Runtime(name), &[x]);
        self.call_function(x87(X87::Pop), &[], types::I64X2)
    }
}
