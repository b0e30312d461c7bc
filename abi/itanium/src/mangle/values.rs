//! Literals and the addresses of entities (sections 5.1.6.1 and 5.1.6.2).

use cxxlift_abi::{
    Designated, Error, ExpressionId, Float, Integer, Offset, Result, SubobjectStep,
    TemplateArgument, Type, TypeId,
};

use super::Mangler;
use super::encoding::Role;
use crate::dialect::names::{
    CHARACTERS_UNSIGNED, LONG_DOUBLE_PADDED, NULLPTR_ARGUMENT_HAS_NO_VALUE, STRINGS_SPELLED_OUT,
    SUBOBJECTS_BY_PATH,
};

/// The parts of an [`Expression::Subobject`](cxxlift_abi::Expression::Subobject).
pub(super) struct Subobject<'m> {
    pub(super) ty: TypeId,
    pub(super) whole: ExpressionId,
    pub(super) path: &'m [SubobjectStep],
    pub(super) offset: Offset,
    pub(super) is_past_end: bool,
}

impl<'m> Mangler<'m> {
    /// The `<expression>` of an argument that is no type and no template.
    pub(super) fn value(&mut self, value: &'m TemplateArgument) -> Result<()> {
        match *value {
            TemplateArgument::Integer(ty, value) => self.integer_literal(ty, value),
            TemplateArgument::WideInteger(ty, ref digits) => {
                self.type_after("L", ty)?;
                self.out.push_str(&digits.replace('-', "n"));
                self.text("E")
            }
            TemplateArgument::Null(TypeId::NULLPTR)
                if self.follows(NULLPTR_ARGUMENT_HAS_NO_VALUE) =>
            {
                self.text("LDnE")
            }
            TemplateArgument::Null(ty) => self.integer_literal(ty, 0),
            TemplateArgument::Float(ty, bits) => self.float_literal(ty, bits),
            TemplateArgument::Braced(ty, ref parts) => self.nested(|it| it.braced_value(ty, parts)),
            TemplateArgument::Address(ref target) => {
                self.out.push_str("ad");
                self.external_name(target)
            }
            TemplateArgument::Reference(ref target) => self.external_name(target),
            TemplateArgument::Parameter(position) => {
                self.template_parameter(0, position);
                Ok(())
            }
            TemplateArgument::ParameterExpansion(position) => {
                self.out.push_str("sp");
                self.template_parameter(0, position);
                Ok(())
            }
            TemplateArgument::Expression(expression) => self.expression(expression),
            _ => self.opaque(),
        }
    }

    fn braced_value(&mut self, ty: TypeId, parts: &'m [TemplateArgument]) -> Result<()> {
        self.out.push_str("tl");
        self.ty(ty)?;
        let is_string =
            matches!(self.model[ty], Type::Array(..)) && self.follows(STRINGS_SPELLED_OUT);
        for part in parts {
            match *part {
                TemplateArgument::Integer(ty @ (TypeId::CHAR | TypeId::SIGNED_CHAR), value)
                    if is_string =>
                {
                    self.integer_literal(ty, (value as u8).into())?;
                }
                _ => self.value(part)?,
            }
        }
        self.text("E")
    }

    pub(super) fn integer_literal(&mut self, ty: TypeId, value: i128) -> Result<()> {
        self.out.push('L');
        self.ty(ty)?;
        self.integer(ty, value);
        self.text("E")
    }

    fn integer(&mut self, ty: TypeId, value: i128) {
        let underlying = match self.model[ty] {
            Type::Enum(id) => self.model[id].underlying(),
            _ => ty,
        };
        if let Type::Integer(Integer::UnsignedInt128)
        | Type::BitInt {
            is_signed: false,
            width: 128,
        } = self.model[underlying]
        {
            self.display(value.cast_unsigned());
        } else {
            self.number(value);
        }
    }

    pub(super) fn character_literal(&mut self, ty: TypeId, value: i128) -> Result<()> {
        match self.follows(CHARACTERS_UNSIGNED) {
            true => self.integer_literal(ty, (value as u32).into()),
            false => self.integer_literal(ty, value),
        }
    }

    pub(super) fn float_literal(&mut self, ty: TypeId, bits: u128) -> Result<()> {
        self.out.push('L');
        self.ty(ty)?;
        self.float(ty, bits)?;
        self.text("E")
    }

    fn float(&mut self, ty: TypeId, bits: u128) -> Result<()> {
        let digits = match self.model[ty] {
            Type::Float(Float::Extended) if !self.follows(LONG_DOUBLE_PADDED) => 20,
            Type::Float(format) => 2 * format.size().get() as usize,
            _ => {
                let ty = self.model.describe_type(ty);
                return Err(Error::new(format!("'{ty}' is not a floating-point type")));
            }
        };
        self.display(format_args!("{bits:0digits$x}"));
        Ok(())
    }

    /// A complex literal whose real part is zero.
    pub(super) fn imaginary_literal(&mut self, ty: TypeId, part: &TemplateArgument) -> Result<()> {
        self.out.push('L');
        self.ty(ty)?;
        match *part {
            TemplateArgument::Integer(ty, value) => {
                self.out.push_str("0_");
                self.integer(ty, value);
            }
            TemplateArgument::Float(ty, bits) => {
                self.float(ty, 0)?;
                self.out.push('_');
                self.float(ty, bits)?;
            }
            _ => self.opaque()?,
        }
        self.text("E")
    }

    pub(super) fn string_literal(&mut self, ty: TypeId, bytes: &[u8]) -> Result<()> {
        let is_spelled_out = self.follows(STRINGS_SPELLED_OUT);
        self.out.push_str(if is_spelled_out { "tl" } else { "L" });
        self.ty(ty)?;
        if is_spelled_out {
            // Each byte is written as an element, even of a wide string.
            let length = bytes.iter().rposition(|&byte| byte != 0);
            let element = match self.model[ty] {
                Type::Array(element, _) => element,
                _ => ty,
            };
            for &byte in &bytes[..length.map_or(0, |last| last + 1)] {
                self.integer_literal(element, byte.into())?;
            }
        }
        self.text("E")
    }

    pub(super) fn external_name(&mut self, target: &'m Designated) -> Result<()> {
        self.out.push_str("L_Z");
        self.nested(|mangler| match target {
            &Designated::Function(id) => mangler.function_encoding(id, Role::Operand),
            &Designated::Variable(id) => mangler.variable_name(id),
            Designated::Field(name) => mangler.name((&**name).into()),
            _ => mangler.opaque(),
        })?;
        self.text("E")
    }

    pub(super) fn subobject(&mut self, part: &Subobject<'m>) -> Result<()> {
        let is_pointer = matches!(self.model[part.ty], Type::Pointer(_));
        if is_pointer {
            self.out.push_str("ad");
        }
        if self.follows(SUBOBJECTS_BY_PATH) {
            // A pointer to the first element is taken for the array that has decayed to it.
            let path = match part.path {
                [array @ .., SubobjectStep::Element(0)] if is_pointer => array,
                path => path,
            };
            return self.subobject_path(part.whole, path);
        }
        self.out.push_str("so");
        self.ty(self.model.pointee(part.ty).unwrap_or(part.ty))?;
        self.expression(part.whole)?;
        if part.offset != Offset::ZERO {
            self.number(part.offset.get().into());
        }
        for step in part.path {
            if let SubobjectStep::UnionMember(_, position) = *step {
                self.out.push('_');
                if let Some(number) = position.checked_sub(1) {
                    self.display(number);
                }
            }
        }
        self.text(if part.is_past_end { "pE" } else { "E" })
    }

    fn subobject_path(&mut self, whole: ExpressionId, path: &[SubobjectStep]) -> Result<()> {
        for step in path.iter().rev() {
            let is_element = matches!(step, SubobjectStep::Element(_));
            self.out.push_str(if is_element { "ix" } else { "dt" });
        }
        self.expression(whole)?;
        for step in path {
            match *step {
                SubobjectStep::Element(index) => {
                    self.integer_literal(TypeId::LONG, index.into())?
                }
                SubobjectStep::Field(ref name) | SubobjectStep::UnionMember(ref name, _) => {
                    self.source_name(name);
                }
                _ => self.opaque()?,
            }
        }
        Ok(())
    }

    /// A pointer to a member that has been converted to one of another class.
    pub(super) fn converted_member(
        &mut self,
        ty: TypeId,
        member: &'m Designated,
        adjustment: Offset,
        offset: Option<Offset>,
    ) -> Result<()> {
        if let Some(offset) = offset.filter(|_| self.follows(SUBOBJECTS_BY_PATH)) {
            return self.integer_literal(ty, offset.get().into());
        }
        self.out.push_str("mc");
        self.ty(ty)?;
        self.out.push_str("ad");
        self.external_name(member)?;
        if adjustment != Offset::ZERO {
            self.number(adjustment.get().into());
        }
        self.text("E")
    }
}
