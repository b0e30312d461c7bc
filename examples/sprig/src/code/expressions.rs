//! Expressions. The operands are evaluated from left to right, and C++ is then asked for the operation.

use cxxlift_clang::lowering::model::{Result, TypeId};
use cxxlift_clang::lowering::{Place, Value};
use cxxlift_clang::{Form, Operand};

use super::{Code, Global};
use crate::syntax::{Expr, Expression, Name};

impl Code<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Operand> {
        self.at(expr.at, |code| match &*expr.kind {
            // A number is written as in C++, which also gives it its type.
            Expression::Number(digits) => code.evaluate(Form::Name(digits), &[]),
            Expression::String(text) => code.builder.string(text).map(Operand::Value),
            Expression::Name(name) => match code.variable(name)? {
                Some(variable) => Ok(variable),
                None => code.evaluate(Form::Name(&code.spell(name)), &[]),
            },
            Expression::Call(name, arguments) => match code.variable(name)? {
                Some(variable) => {
                    let operands = [vec![variable], code.exprs(arguments)?].concat();
                    code.evaluate(Form::Operator("()"), &operands)
                }
                None => code.call(name, arguments),
            },
            Expression::Method(name, operands) => {
                code.apply(Form::Method(&code.member(name)), operands)
            }
            Expression::Field(name, object) => code.apply(
                Form::Field(&code.member(name)),
                std::slice::from_ref(object),
            ),
            Expression::Operator(token @ ("&&" | "||"), operands) => {
                code.short_circuit(token, operands)
            }
            Expression::Operator(token, operands) => code.apply(Form::Operator(token), operands),
        })
    }

    pub(super) fn exprs(&mut self, all: &[Expr]) -> Result<Vec<Operand>> {
        all.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn evaluate(&mut self, form: Form<'_>, operands: &[Operand]) -> Result<Operand> {
        self.compiler.headers.evaluate(self.builder, form, operands)
    }

    fn apply(&mut self, form: Form<'_>, operands: &[Expr]) -> Result<Operand> {
        let operands = self.exprs(operands)?;
        self.evaluate(form, &operands)
    }

    /// Literals are passed as they are written, since a function such as `fmt::format` checks them
    /// while it is compiled.
    fn call(&mut self, name: &Name, arguments: &[Expr]) -> Result<Operand> {
        let (mut written, mut operands) = (Vec::new(), Vec::new());
        for argument in arguments {
            written.push(match &*argument.kind {
                Expression::Number(digits) => digits.clone(),
                Expression::String(text) => format!("{text:?}"),
                _ => {
                    operands.push(self.expr(argument)?);
                    format!("${}", operands.len() - 1)
                }
            });
        }
        let call = format!("{}({})", self.spell(name), written.join(", "));
        self.evaluate(Form::Written(&call), &operands)
    }

    pub(super) fn construct(&mut self, object: Place, arguments: &[Expr]) -> Result<()> {
        let operands = self.exprs(arguments)?;
        self.compiler
            .headers
            .construct(self.builder, object, &operands)
    }

    /// `T object = operand;`
    pub(super) fn convert_into(&mut self, object: Place, operand: Operand) -> Result<()> {
        self.compiler.headers.initialise(
            self.builder,
            object,
            Form::Convert(object.ty()),
            &[operand],
        )
    }

    /// The type that `auto` would give a copy of an operand.
    pub(super) fn type_of_copy(&mut self, operand: Operand) -> Result<TypeId> {
        let ty = self.compiler.headers.spell(self.builder, operand.ty())?;
        self.compiler
            .headers
            .find_type(self.builder, &format!("std::decay_t<{ty}>"))
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Value> {
        self.scoped(|code| {
            let operand = code.expr(expr)?;
            code.at(expr.at, |code| code.truth(operand))
        })
    }

    pub(super) fn truth(&mut self, operand: Operand) -> Result<Value> {
        self.evaluate(Form::Cast(TypeId::BOOL), &[operand])?
            .value(self.builder)
    }

    /// The result comes from either of two branches, so it lives in a place.
    fn short_circuit(&mut self, token: &str, operands: &[Expr]) -> Result<Operand> {
        let result = self.builder.local(TypeId::BOOL)?;
        let (second, end) = (self.builder.new_block(), self.builder.new_block());
        let left = self.condition(&operands[0])?;
        self.builder.store(result, left)?;
        match token {
            "&&" => self.builder.branch(left, second, end)?,
            _ => self.builder.branch(left, end, second)?,
        }
        self.builder.start_block(second)?;
        let right = self.condition(&operands[1])?;
        self.builder.store(result, right)?;
        self.builder.start_block(end)?;
        self.builder.load(result).map(Operand::Value)
    }

    /// The program's own variable of a name, if it has one.
    fn variable(&mut self, name: &Name) -> Result<Option<Operand>> {
        let [name] = name.as_slice() else {
            return Ok(None);
        };
        let local = self.locals.iter().rfind(|it| it.0 == *name);
        Ok(match (local, self.compiler.globals.get(name)) {
            (Some(&(_, place)), _) => Some(place.into()),
            (None, Some(&Global::Variable(id))) => Some(self.builder.variable(id)?.into()),
            _ => None,
        })
    }

    /// A member's name is looked up in its class, whatever else the program calls so.
    fn member(&self, name: &Name) -> String {
        name[0].clone() + &self.spell(&name[1..])
    }
}
