//! Statements.
//!
//! Each has a scope for its temporaries. The builder runs the destructors on every way out of a scope, so
//! `break`, `return` and `throw` need do nothing about them.

use cxxlift_clang::lowering::model::{Constant, Error, Name, Result, Type, TypeId, Variable};
use cxxlift_clang::lowering::{Place, Value, When};
use cxxlift_clang::{Form, Operand};

use super::{Code, Global};
use crate::syntax::{self, Block, Expr, Handler, Initialiser, Node, Statement};

impl Code<'_, '_> {
    /// A statement outside any function or block, where a variable lasts until the program ends.
    pub(super) fn top_statement(&mut self, statement: &Statement) -> Result<()> {
        let Statement::Var(name, initialiser) = statement else {
            return self.statement(statement);
        };
        self.scoped(|code| {
            let (ty, operands) = code.initial_operands(initialiser)?;
            let variable = Variable::new(Name::new(code.namespace()?, name.as_str()), ty);
            let id = code
                .builder
                .model_mut()
                .add_variable(variable.with_location(code.location))?;
            code.builder.module().define_variable(id, &Constant::Zero)?;
            let place = code.builder.variable(id)?;
            code.initialise_variable(place, initialiser, &operands)?;
            code.compiler
                .globals
                .insert(name.clone(), Global::Variable(id));
            code.builder.destroy_at_exit(id)
        })
    }

    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        self.scoped(|code| {
            block
                .iter()
                .try_for_each(|it| code.at(it.at, |code| code.statement(&it.kind)))
        })
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Var(name, initialiser) => self.local_variable(name, initialiser),
            Statement::Block(block) => self.block(block),
            Statement::If(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise)
            }
            Statement::While(condition, body) => self.repeat(
                |code| code.condition(condition),
                |code| code.block(body),
                |_| Ok(()),
            ),
            Statement::For(name, range, body) => {
                self.scoped(|code| code.for_each(name, range, body))
            }
            Statement::Break | Statement::Continue => {
                let (next, end) = self
                    .innermost_loop
                    .ok_or_else(|| Error::new("this is not in a loop"))?;
                self.builder.mark_statement();
                self.builder.jump(if matches!(statement, Statement::Break) {
                    end
                } else {
                    next
                })
            }
            Statement::Return(None) => {
                let nothing = self.builder.void();
                self.builder.ret(nothing)
            }
            Statement::Return(Some(expr)) => self.scoped(|code| {
                let operand = code.expr(expr)?;
                if let (Operand::Value(nothing), TypeId::VOID) = (operand, operand.ty()) {
                    return code.builder.ret(nothing);
                }
                let result = code.builder.result()?;
                code.convert_into(result, operand)?;
                code.builder.ret_in_place()
            }),
            Statement::Throw(None) => self.builder.rethrow(),
            Statement::Throw(Some(expr)) => self.scoped(|code| {
                let operand = code.expr(expr)?;
                let ty = code.type_of_copy(operand)?;
                let throw = code.builder.begin_throw(ty)?;
                code.convert_into(throw.object(), operand)?;
                code.builder.end_throw(throw)
            }),
            Statement::Try(body, handlers) => self.attempt(body, handlers),
            Statement::Print(all) => self.scoped(|code| code.print(all)),
            Statement::Evaluate(expr) => self.scoped(|code| code.expr(expr).map(drop)),
        }
    }

    fn local_variable(&mut self, name: &str, initialiser: &Initialiser) -> Result<()> {
        let block = self.builder.scope();
        let place = self.scoped(|code| {
            let (ty, operands) = code.initial_operands(initialiser)?;
            let place = code.builder.local_in(block, ty, None)?;
            code.initialise_variable(place, initialiser, &operands)?;
            code.builder
                .destroy_later(block, place, When::Always)
                .map(|_| place)
        })?;
        self.bind(name, place)
    }

    /// Gives an object a name, both for the program and for a debugger.
    fn bind(&mut self, name: &str, place: Place) -> Result<()> {
        self.locals.push((name.to_owned(), place));
        self.builder.name_local(place, name).map(drop)
    }

    /// A variable's type, and what it is made from.
    fn initial_operands(&mut self, initialiser: &Initialiser) -> Result<(TypeId, Vec<Operand>)> {
        match initialiser {
            Initialiser::Arguments(ty, arguments) => {
                Ok((self.variable_type(ty)?, self.exprs(arguments)?))
            }
            Initialiser::Value(Some(ty), value) => {
                Ok((self.variable_type(ty)?, vec![self.expr(value)?]))
            }
            Initialiser::Value(None, value) => {
                let operand = self.expr(value)?;
                Ok((self.type_of_copy(operand)?, vec![operand]))
            }
        }
    }

    fn initialise_variable(
        &mut self,
        place: Place,
        how: &Initialiser,
        operands: &[Operand],
    ) -> Result<()> {
        match how {
            Initialiser::Arguments(..) => {
                self.compiler
                    .headers
                    .construct(self.builder, place, operands)
            }
            Initialiser::Value(..) => self.convert_into(place, operands[0]),
        }
    }

    pub(super) fn variable_type(&mut self, name: &Node<syntax::Name>) -> Result<TypeId> {
        let ty = self.ty(name)?;
        match self.builder.model()[ty] {
            Type::LValueReference(_) | Type::RValueReference(_) => self.at(name.at, |_| {
                Err(Error::new(
                    "only a parameter or a result can be a reference",
                ))
            }),
            _ => Ok(ty),
        }
    }

    fn conditional(&mut self, condition: &Expr, then: &Block, otherwise: &Block) -> Result<()> {
        let [yes, no, end] = [(); 3].map(|()| self.builder.new_block());
        let condition = self.condition(condition)?;
        self.builder.branch(condition, yes, no)?;
        for (label, block) in [(yes, then), (no, otherwise)] {
            self.builder.start_block(label)?;
            self.block(block)?;
            self.builder.jump(end)?;
        }
        self.builder.start_block_if_reached(end)
    }

    /// `for (; condition; step) body`
    fn repeat(
        &mut self,
        condition: impl FnOnce(&mut Self) -> Result<Value>,
        body: impl FnOnce(&mut Self) -> Result<()>,
        step: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let [test, inside, next, end] = [(); 4].map(|()| self.builder.new_block());
        self.builder.start_block(test)?;
        let condition = self.scoped(condition)?;
        self.builder.branch(condition, inside, end)?;
        self.builder.start_block(inside)?;
        let outer = self.innermost_loop.replace((next, end));
        self.scoped(body)?;
        self.innermost_loop = outer;
        self.builder.start_block(next)?;
        self.scoped(step)?;
        self.builder.jump(test)?;
        self.builder.start_block(end)
    }

    /// The name stands for each element itself. The range and its iterators last as long as the loop.
    fn for_each(&mut self, name: &str, range: &Expr, body: &Block) -> Result<()> {
        let range = self.expr(range)?.place(self.builder)?.into();
        let iterator = self
            .evaluate(Form::Call("std::begin"), &[range])?
            .place(self.builder)?
            .into();
        let end = self
            .evaluate(Form::Call("std::end"), &[range])?
            .place(self.builder)?
            .into();
        self.repeat(
            |code| {
                let differs = code.evaluate(Form::Operator("!="), &[iterator, end])?;
                code.truth(differs)
            },
            |code| {
                let element = code
                    .evaluate(Form::Operator("*"), &[iterator])?
                    .place(code.builder)?;
                code.bind(name, element)?;
                code.block(body)
            },
            |code| code.evaluate(Form::Operator("++"), &[iterator]).map(drop),
        )
    }

    fn attempt(&mut self, body: &Block, handlers: &[Handler]) -> Result<()> {
        let types = handlers
            .iter()
            .map(|it| it.parameter.as_ref().map(|(_, ty)| self.ty(ty)).transpose());
        let types: Vec<Option<TypeId>> = types.collect::<Result<_>>()?;
        let mut attempt = self.builder.begin_try(&types)?;
        self.block(body)?;
        for handler in handlers {
            let exception = self.builder.begin_handler(&mut attempt)?;
            self.scoped(|code| {
                if let (Some((name, _)), Some(place)) = (&handler.parameter, exception) {
                    code.bind(name, place)?;
                }
                code.block(&handler.body)
            })?;
        }
        self.builder.end_try(attempt)
    }

    fn print(&mut self, all: &[Expr]) -> Result<()> {
        let mut operands = self.exprs(all)?;
        // At the prompt, a call that gives nothing shows nothing.
        operands.retain(|it| it.ty() != TypeId::VOID);
        if !operands.is_empty() {
            let out = self.evaluate(Form::Name("std::cout"), &[])?;
            for operand in operands {
                self.evaluate(Form::Operator("<<"), &[out, operand])?;
            }
            self.evaluate(Form::Call("std::endl"), &[out])?;
        }
        Ok(())
    }
}
