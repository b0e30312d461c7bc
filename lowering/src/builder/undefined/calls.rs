//! The checks of calls, and of the operands of builtins.

use cxxlift_abi::{Bytes, Checks, Offset, Result, TypeId};
use cxxlift_ir::{
    self as ir, Access, Binary, Compare, Mutability, Op, Relocation, ReportField, Scalar,
    SymbolKind, SymbolName, Test,
};
use cxxlift_itanium::{Entity, ReferenceKind};

use super::{Builtin, Describe, Detail, Handler, Response, Wording, handler};
use crate::builder::kinds::Kind;
use crate::builder::{Builder, Value};

pub(super) const FUNCTION_MISMATCH: Handler = handler!("function_type_mismatch");

impl Builder<'_> {
    /// A function from a compiler that writes no prefix has other code or padding before it.
    pub(super) fn check_callee(&mut self, pointer: Value, say: Describe) -> Result<()> {
        let (address, ty) = self.pointer_operand(pointer)?;
        let Some(response) = self.response(Checks::FUNCTION) else {
            return Ok(());
        };
        let Some(expected) = self.module.function_prefix(ty) else {
            return Ok(());
        };
        let before = self.displace(address, -8);
        let prefix = self.read(Scalar::I64, before, Access::Invariant);
        // With the mark in the high half, a word that has it and another hash is below 2^32, and not 0.
        let differences = self.bin_with(Binary::Xor, prefix, expected.into());
        let differences = self.shift(Binary::RotateLeft, differences, 32);
        let (less, limit) = (
            self.add_constant(differences, -1),
            self.word(u32::MAX.into()),
        );
        let mut is_wrong = self.cmp(Compare::ULt, less, limit);
        if response != Response::Trap {
            let handler = self.handler(response, FUNCTION_MISMATCH)?;
            let handler = self.symbol_address(handler);
            let is_linked = self.cmp_with(Compare::Ne, handler, 0);
            is_wrong = self.bin(Binary::And, is_wrong, is_linked);
        }
        let record = (FUNCTION_MISMATCH, &[Detail::Type(0, pointer.ty)][..]);
        self.fail_if(response, (is_wrong, &[pointer]), record, say)
    }

    /// Whether a pointer is null, unless it cannot be or is not to be checked.
    fn nullness(&mut self, check: Checks, pointer: Value) -> Option<(Response, ir::Value)> {
        let response = self.response(check)?;
        let may_be_null = matches!(self.kind(pointer.ty), Kind::Pointer(_))
            && !self.prover().is_not_null(pointer.raw, 1);
        may_be_null.then(|| (response, self.cmp_with(Compare::Eq, pointer.raw, 0)))
    }

    pub(super) fn check_argument(
        &mut self,
        pointer: Value,
        number: u32,
        say: Describe,
    ) -> Result<()> {
        let Some((response, is_null)) = self.nullness(Checks::NONNULL_ATTRIBUTE, pointer) else {
            return Ok(());
        };
        let details = [Detail::Declaration, Detail::Plain(ReportField::Int(number))];
        self.fail_if(
            response,
            (is_null, &[]),
            (handler!("nonnull_arg"), &details),
            say,
        )
    }

    /// The record has the attribute's location. That of the `return` is an argument of its own.
    pub(super) fn check_result(&mut self, pointer: Value, say: Describe) -> Result<()> {
        let Some((response, is_null)) = self.nullness(Checks::RETURNS_NONNULL_ATTRIBUTE, pointer)
        else {
            return Ok(());
        };
        let wording = self.wording(say)?;
        let symbol = self.with_module(|module| {
            let (mut bytes, mut relocations) = (vec![0; 16], Vec::new());
            if let Some(location) = wording.location {
                let path =
                    module.string_literal(TypeId::CHAR, &module.reported_path(location.file()))?;
                relocations.push(Relocation {
                    position: Bytes::ZERO,
                    kind: ReferenceKind::Absolute,
                    target: module.symbol(Entity::Variable(path))?,
                    addend: Offset::ZERO,
                });
                bytes[8..12].copy_from_slice(&location.line().to_le_bytes());
                bytes[12..].copy_from_slice(&location.column().to_le_bytes());
            }
            let symbol = module.internal_symbol(SymbolName::Anonymous, SymbolKind::Object);
            (module.define_table(symbol, bytes, relocations, Mutability::Writable)).map(|()| symbol)
        })?;
        let operands = [is_null, self.floating(Op::Symbol(symbol, 0), Scalar::I64)];
        let record = (handler!("nonnull_return_v1"), &[][..]);
        self.record_check(response, (Test::Fault, &operands), record, &mut |_| {
            Wording::at(wording.declaration)
        })
    }

    pub(super) fn check_operand(
        &mut self,
        builtin: Builtin,
        operand: Value,
        say: Describe,
    ) -> Result<()> {
        let (Some(_), Some(response)) =
            (self.kind(operand.ty).sign(), self.response(Checks::BUILTIN))
        else {
            return Ok(());
        };
        let number = match builtin {
            Builtin::TrailingZeros => 0,
            Builtin::LeadingZeros => 1,
            Builtin::Assume => 2,
        };
        let is_zero = self.cmp_with(Compare::Eq, operand.raw, 0);
        let details = [Detail::Plain(ReportField::Byte(number))];
        self.fail_if(
            response,
            (is_zero, &[]),
            (handler!("invalid_builtin"), &details),
            say,
        )
    }
}
