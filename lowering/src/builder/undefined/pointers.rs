//! The checks of pointers, and of the objects that they lead to.

use cxxlift_abi::{Align, Bytes, Checks, Result, TypeId};
use cxxlift_ir::{Binary, Compare, ReportField, Scalar, Test};

use super::{Describe, Detail, Response, Use, Wording, handler};
use crate::Level;
use crate::builder::handles::Role;
use crate::builder::kinds::{Kind, Sign};
use crate::builder::{Builder, Place, Value};

impl Use {
    /// The runtime's number for it.
    fn field(self) -> Detail {
        Detail::Plain(ReportField::Byte(match self {
            Self::Load => 0,
            Self::Store => 1,
            Self::Binding => 2,
            Self::MemberAccess => 3,
            Self::MemberCall | Self::Deletion => 4,
            Self::Construction => 5,
            Self::PointerDowncast => 6,
            Self::ReferenceDowncast => 7,
            Self::VirtualUpcast => 9,
            Self::DynamicOperation => 11,
        }))
    }

    fn allows_null(self) -> bool {
        matches!(
            self,
            Self::Deletion | Self::PointerDowncast | Self::VirtualUpcast | Self::DynamicOperation
        )
    }
}

impl Builder<'_> {
    /// Checks the use of an object, if a pointer has led to it.
    #[inline]
    pub(in crate::builder) fn check_pointee(&mut self, object: Place, usage: Use) -> Result<()> {
        match object.is_pointee {
            true => self.check_use(object, usage),
            false => Ok(()),
        }
    }

    pub(in crate::builder) fn check_use(&mut self, object: Place, usage: Use) -> Result<()> {
        if !self.checks_operations || !self.is_reachable() {
            return Ok(());
        }
        let (kind, module) = (self.kind(object.ty), &mut *self.module);
        // A reference may be bound to an object whose type is not complete.
        let mut extent = (
            module
                .abi
                .size_of(&module.model, object.ty)
                .unwrap_or_default(),
            module
                .abi
                .align_of(&module.model, object.ty)
                .unwrap_or_default(),
        );
        if let Kind::Class(class) = kind
            && let Ok(layout) = module.abi.layout(&module.model, class)
        {
            // It may be a base, which need have neither its padding nor its virtual bases.
            let size = if layout.is_empty() {
                Bytes::ZERO
            } else {
                layout.nvsize()
            };
            extent = (size, layout.nvalign());
        }
        self.check_object(object, usage, extent, &mut |_| Wording::default())?;
        match (kind, usage) {
            (_, Use::Load | Use::Store | Use::Binding) => Ok(()),
            _ => self.check_dynamic_type(object, usage, &mut |_| Wording::default()),
        }
    }

    /// An element may be one past the end, since only its address may be wanted.
    pub(in crate::builder) fn check_element(&mut self, whole: Place, index: Value) -> Result<()> {
        match self.kind(whole.ty) {
            // The shortest arrays often stand for ones of any length.
            Kind::Array(_, Some(length @ 2..)) if self.checks_operations && self.is_reachable() => {
                let length = self.integer(TypeId::UNSIGNED_LONG, length.into())?;
                self.check_index(whole.ty, [index, length], true, &mut |_| Wording::default())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_object(
        &mut self,
        object: Place,
        usage: Use,
        (size, align): (Bytes, Align),
        say: Describe,
    ) -> Result<()> {
        self.own(object.builder)?;
        // What a volatile access does is the implementation's to say, even at address 0.
        if object.is_volatile || object.is_bit_field() {
            return Ok(());
        }
        // Only the optimiser finds out what a pointer points to.
        let has_size = size > Bytes::ZERO && self.module.options.level() != Level::O0;
        let wanted = [
            self.response(Checks::NULL.when(!usage.allows_null())),
            self.response(Checks::ALIGNMENT.when(align > Align::ONE)),
            self.response(Checks::OBJECT_SIZE.when(has_size)),
        ];
        for response in [Response::Trap, Response::Abort, Response::Recover] {
            let [null, alignment, room] = wanted.map(|it| it == Some(response));
            if !(null || alignment || room) {
                continue;
            }
            let align = if alignment { align.get() } else { 1 };
            let operands = [
                self.materialise(object.address),
                self.word(align as i64),
                self.size_word(if room { size } else { Bytes::ZERO }),
            ];
            let test = if null {
                Test::Object
            } else {
                Test::ObjectOrNull
            };
            let details = [
                Detail::Type(0, object.ty),
                Detail::Plain(ReportField::Byte(align.ilog2() as u8)),
                usage.field(),
            ];
            self.record_check(
                response,
                (test, &operands),
                (handler!("type_mismatch_v1"), &details),
                say,
            )?;
        }
        Ok(())
    }

    pub(super) fn check_dynamic_type(
        &mut self,
        object: Place,
        usage: Use,
        say: Describe,
    ) -> Result<()> {
        self.own(object.builder)?;
        // Only the runtime can search a hierarchy, and it reads ordinary virtual tables.
        let (Kind::Class(class), Some(response @ (Response::Recover | Response::Abort))) =
            (self.kind(object.ty), self.response(Checks::VPTR))
        else {
            return Ok(());
        };
        if object.is_volatile
            || object.role == Role::This
            || self.has_relative_vtables()
            || !self
                .query(|abi, model| abi.layout(model, class))?
                .is_dynamic()
        {
            return Ok(());
        }
        let Some(key) = self.module.type_hash(class.ty()) else {
            return Ok(());
        };
        let symbol = self.with_module(|module| module.type_info_symbol(class.ty()))?;
        let (address, type_info) = (
            self.materialise(object.address),
            self.symbol_address(symbol),
        );
        // For null, any word that can be read will do.
        let readable = self.pick(address, address, type_info);
        let operands = [
            address,
            self.read_word(readable),
            self.word(key as i64),
            type_info,
        ];
        let details = [
            Detail::Type(0, object.ty),
            Detail::Plain(ReportField::Address(symbol)),
            usage.field(),
        ];
        let record = (handler!("dynamic_type_cache_miss"), &details[..]);
        self.record_check(response, (Test::DynamicType, &operands), record, say)
    }

    pub(super) fn check_offset(
        &mut self,
        pointer: Value,
        count: Value,
        result: Value,
        say: Describe,
    ) -> Result<()> {
        let (Some(sign), Some(response)) = (
            self.kind(count.ty).sign(),
            self.response(Checks::POINTER_OVERFLOW),
        ) else {
            return Ok(());
        };
        let (base, pointee) = self.pointer_operand(pointer)?;
        let (result, _) = self.pointer_operand(result)?;
        let size = self.stride(pointee)?;
        if size == Bytes::ZERO {
            return Ok(());
        }
        let operands = [
            base,
            result,
            self.index_operand(count)?,
            self.size_word(size),
        ];
        let test = if sign == Sign::Signed {
            Test::Offset
        } else {
            Test::UnsignedOffset
        };
        self.record_check(
            response,
            (test, &operands),
            (handler!("pointer_overflow"), &[]),
            say,
        )
    }

    pub(super) fn check_assumed_alignment(
        &mut self,
        pointer: Value,
        align: Value,
        offset: Value,
        say: Describe,
    ) -> Result<()> {
        let Some(response) = self.response(Checks::ALIGNMENT) else {
            return Ok(());
        };
        let (address, _) = self.pointer_operand(pointer)?;
        let (align, offset) = (self.index_operand(align)?, self.index_operand(offset)?);
        let (start, mask) = (
            self.bin(Binary::Sub, address, offset),
            self.add_constant(align, -1),
        );
        let excess = self.bin(Binary::And, start, mask);
        let zero = self.bits(Scalar::I64, 0);
        let operands = [self.cmp(Compare::Ne, excess, zero), address, align, offset];
        let details = [Detail::Declaration, Detail::Type(0, pointer.ty)];
        self.record_check(
            response,
            (Test::Fault, &operands),
            (handler!("alignment_assumption"), &details),
            say,
        )
    }
}
