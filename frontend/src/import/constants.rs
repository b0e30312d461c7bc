//! The values that Clang's constant evaluator computes.

use cxxlift_abi::{Constant, Error, Member, Offset, Referent, Result};
use cxxlift_clang_bridge::{
    self as bridge, AddressBase, Decl, DeclKind, ExprKind, QualType, Value,
};
use cxxlift_lowering::Module;

use super::Importer;
use crate::body::label_number;

impl<'a> Importer<'a> {
    /// A constant of a type, which is then complete.
    pub(crate) fn constant(
        &mut self,
        module: &mut Module,
        value: bridge::Constant<'a>,
        ty: QualType<'a>,
    ) -> Result<Constant> {
        self.complete_type(module, ty)?;
        self.value(module, value)
    }

    /// A constant whose type is known to be complete, or the address of a glvalue.
    pub(crate) fn value(
        &mut self,
        module: &mut Module,
        value: bridge::Constant<'a>,
    ) -> Result<Constant> {
        Ok(match value.value(self.unit) {
            Value::Zero => Constant::Zero,
            Value::Integer(number) => Constant::Integer(number),
            Value::Float(bits) => Constant::Float(bits),
            Value::Address(base, offset) => self.address_in(module, base, Offset::new(offset))?,
            Value::LabelDifference(to, from) => {
                Constant::Integer(label_number(to) - label_number(from))
            }
            Value::MemberPointer(member, path) => {
                let member = self.member(module, member)?;
                let path = path.into_iter().map(|class| self.class(module, class));
                Constant::MemberPointer(member, path.collect::<Result<_>>()?)
            }
            Value::Bytes(bytes) => Constant::Bytes(bytes),
            Value::Elements(first, rest) => {
                let rest = rest.map_or(Ok(Constant::Zero), |rest| self.value(module, rest))?;
                Constant::Elements(self.values(module, first)?, Box::new(rest))
            }
            Value::Class(bases, fields) => {
                Constant::Class(self.values(module, bases)?, self.values(module, fields)?)
            }
            Value::Union(member, value) => Constant::Union(
                self.field(module, member)?,
                Box::new(self.value(module, value)?),
            ),
            _ => return Err(Error::new("this kind of constant is not supported")),
        })
    }

    /// What a pointer to a field, to an indirect field or to a member function points to.
    pub(crate) fn member(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Member> {
        let path = match decl.kind() {
            DeclKind::Function => return Ok(Member::Function(self.function(module, decl)?)),
            DeclKind::IndirectField => decl.chain(),
            _ => &[decl],
        };
        let fields = path.iter().map(|&field| self.field(module, field));
        Ok(Member::Field(fields.collect::<Result<_>>()?))
    }

    /// A function, or a variable with static storage duration.
    pub(crate) fn referent(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Referent> {
        match decl.kind() {
            DeclKind::Function => self.function(module, decl).map(Referent::Function),
            DeclKind::Variable | DeclKind::ConstantObject => {
                self.variable(module, decl).map(Referent::Variable)
            }
            _ => {
                let message = format!("the address of a {} is not supported", decl.kind_name());
                Err(self.error(decl.location(), message))
            }
        }
    }

    fn values(
        &mut self,
        module: &mut Module,
        values: Vec<bridge::Constant<'a>>,
    ) -> Result<Vec<Constant>> {
        values
            .into_iter()
            .map(|value| self.value(module, value))
            .collect()
    }

    fn address_in(
        &mut self,
        module: &mut Module,
        base: AddressBase<'a>,
        offset: Offset,
    ) -> Result<Constant> {
        let referent = match base {
            AddressBase::Declared(decl) => self.referent(module, decl)?,
            AddressBase::TypeInfo(ty) => Referent::TypeInfo(self.rtti_type(module, ty)?),
            AddressBase::Expression(expr) => match expr.kind(self.unit) {
                ExprKind::LabelAddress(label) => {
                    return Ok(Constant::Integer(
                        label_number(label) + i128::from(offset.get()),
                    ));
                }
                ExprKind::String(_) => Referent::Variable(self.string(module, expr)?),
                _ => Referent::Variable(self.temporary(module, expr)?),
            },
        };
        Ok(Constant::Address(referent, offset))
    }
}
