//! Statements: the dispatch on their kind, blocks, `if` and loops.
//!
//! ```text
//! for (init; T c = x; step) body      init; top: { T c = x; branch c; body; continue: step } jump top
//! ```

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{Condition, Expr, Loop, Stmt, StmtKind};
use cxxlift_lowering::{Block, Value, When};

use super::assembly::basic_assembly;
use super::exception::HandlerEnd;
use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};

/// What a selection or a loop tests.
#[derive(Clone, Copy)]
pub(super) enum Test<'a> {
    Pending(Expr<'a>),
    /// That of a structured binding is evaluated in the middle of its declaration.
    Evaluated(Value),
}

fn has_attribute(stmt: Stmt, name: &str) -> bool {
    stmt.attributes().any(|it| it.name == name)
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn statement(&mut self, stmt: Stmt<'a>) -> Result<()> {
        self.locate(|| stmt.location());
        let scope = self.builder.scope();
        let outcome = self.dispatch_statement(stmt);
        outcome.or_else(|error| self.skip_statement(stmt, scope, error))
    }

    fn dispatch_statement(&mut self, stmt: Stmt<'a>) -> Result<()> {
        self.importer.judge(stmt.attributes())?;
        self.limit_loop(stmt);
        let (written, (stmt, kind)) = (stmt, stmt.resolve());
        // What a declaration introduces may be used after a label.
        if !self.builder.is_reachable()
            && !matches!(kind, StmtKind::Declarations(_))
            && !stmt.contains_label()
        {
            return Ok(());
        }
        let is_unlikely =
            written != stmt && has_attribute(written, "Unlikely") && self.takes_hints();
        if is_unlikely && !matches!(kind, StmtKind::Case { .. }) {
            self.begin_unlikely_block()?;
        }
        if super::debug::needs_mark(&kind) {
            self.builder.mark_statement();
        }
        match kind {
            StmtKind::Empty if self.is_checked => {
                (written.assumptions()).try_for_each(|it| self.check_assumption(it))
            }
            StmtKind::Empty => Ok(()),
            StmtKind::Expr(expr) => self.scoped(|this| this.discard(expr)),
            StmtKind::Compound(statements) => self.scoped(|this| {
                this.statements(statements.iter().copied())?;
                this.locate(|| stmt.end_location());
                Ok(())
            }),
            StmtKind::Declarations(decls) => decls.iter().try_for_each(|&decl| self.declare(decl)),
            StmtKind::If {
                init,
                condition,
                then,
                otherwise,
            } => self.scoped(|this| {
                this.statements(init)?;
                let test = this.declare_condition(condition)?;
                this.keeping_line(|this| this.if_statement(test, [then, otherwise]))
            }),
            StmtKind::Switch {
                init,
                condition,
                body,
            } => self.scoped(|this| {
                this.statements(init)?;
                let test = this.declare_condition(condition)?;
                this.keeping_line(|this| this.switch(stmt, test, body))
            }),
            StmtKind::Case { body, .. } => {
                self.case(stmt)?;
                if is_unlikely {
                    self.begin_unlikely_block()?;
                }
                self.builder.count_line();
                self.statement(body)
            }
            StmtKind::Loop(parts) => {
                self.scoped(|this| this.keeping_line(|this| this.while_loop(&parts)))
            }
            StmtKind::Do(body, test) => self.do_loop(body, test),
            StmtKind::Break => self.break_statement(),
            StmtKind::Continue => self.continue_statement(),
            StmtKind::Return {
                value: Some(value), ..
            } if written != stmt && written.attributes().any(|it| it.name == "MustTail") => {
                self.tail_return(value)
            }
            StmtKind::Return {
                value,
                named_result,
            } => self.return_statement(value, named_result, || stmt.location()),
            StmtKind::Label(label, body) => {
                self.label(label)?;
                self.builder.count_line();
                self.statement(body)
            }
            StmtKind::Goto(label) => self.goto(label),
            StmtKind::IndirectGoto(address) => self.indirect_goto(address),
            StmtKind::Try(body, handlers) => {
                self.try_block(&handlers, HandlerEnd::Continues, |this| {
                    this.statement(body)
                })
            }
            StmtKind::CoroutineReturn(calls) => self.coroutine_return(calls),
            StmtKind::Coroutine(_) => Err(unsupported("a coroutine inside a function")),
            StmtKind::Other(name) => match stmt.assembly() {
                Some(assembly) => self.scoped(|this| this.assembly(assembly, stmt.location())),
                None => Err(unsupported(format_args!("the statement '{name}'"))),
            },
        }
    }

    fn begin_unlikely_block(&mut self) -> Result<()> {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        let block = self.begin_block()?;
        self.builder.mark_unlikely(block)
    }

    pub(super) fn statements(
        &mut self,
        statements: impl IntoIterator<Item = Stmt<'a>>,
    ) -> Result<()> {
        let mut statements = statements.into_iter().peekable();
        while let Some(stmt) = statements.next() {
            match basic_assembly(stmt) {
                Some(first) if self.builder.is_reachable() => {
                    self.assembly_lines(first, stmt.location(), &mut statements)?;
                }
                _ => self.statement(stmt)?,
            }
        }
        Ok(())
    }

    /// The body of a selection or a loop, which is a scope with or without braces.
    pub(super) fn substatement(&mut self, stmt: Option<Stmt<'a>>) -> Result<()> {
        self.scoped(|this| this.statements(stmt))
    }

    /// Declares a condition's variable. A decomposed object is tested before any `get` is called
    /// on it, since that may move from it.
    fn declare_condition(&mut self, condition: Condition<'a>) -> Result<Test<'a>> {
        let Condition { variable, test } = condition;
        if let Some(stmt) = variable
            && let StmtKind::Declarations(&[decl]) = stmt.kind()
            && !decl.local().holders.is_empty()
        {
            self.locate(|| stmt.location());
            let holders = self.declare_without_holders(decl)?;
            let value = self.scoped(|this| this.value(test))?;
            holders.into_iter().try_for_each(|it| self.declare(it))?;
            return Ok(Test::Evaluated(value));
        }
        self.statements(variable).map(|()| Test::Pending(test))
    }

    fn fold_test(&self, test: Test<'a>) -> Option<bool> {
        match test {
            Test::Pending(test) => self.fold(test),
            Test::Evaluated(_) => None,
        }
    }

    /// Branches on a test, which is a full-expression.
    fn test(&mut self, test: Test<'a>, then: Block, otherwise: Block) -> Result<()> {
        match test {
            Test::Pending(test) => {
                self.locate(|| test.location());
                self.scoped(|this| this.branching(|this| this.branch(test, then, otherwise)))
            }
            Test::Evaluated(value) => self.branch_on_value(value, then, otherwise),
        }
    }

    /// The same for a loop, whose condition is often constant.
    fn loop_test(&mut self, test: Test<'a>, then: Block, otherwise: Block) -> Result<()> {
        match self.fold_test(test) {
            Some(holds) => self.builder.jump(if holds { then } else { otherwise }),
            None => self.test(test, then, otherwise),
        }
    }

    fn if_statement(&mut self, test: Test<'a>, sides: [Option<Stmt<'a>>; 2]) -> Result<()> {
        let known = self.fold_test(test);
        if let Some(holds) = known
            && !sides[usize::from(holds)].is_some_and(Stmt::contains_label)
        {
            return self.substatement(sides[usize::from(!holds)]);
        }
        let [then, after] = [(); 2].map(|()| self.builder.new_block());
        let otherwise = sides[1].map_or(after, |_| self.builder.new_block());
        match known {
            Some(holds) => self.builder.jump(if holds { then } else { otherwise })?,
            None => {
                let is_likely =
                    |side: &Option<_>| side.is_some_and(|it| has_attribute(it, "Likely"));
                let unlikely = sides.iter().position(is_likely).map(|likely| 1 - likely);
                self.expecting(unlikely, [then, otherwise], |this, [then, otherwise]| {
                    this.test(test, then, otherwise)
                })?;
            }
        }
        self.builder.start_block_if_reached(then)?;
        self.substatement(sides[0])?;
        if sides[1].is_some() {
            self.builder.jump(after)?;
            self.builder.start_block_if_reached(otherwise)?;
            self.substatement(sides[1])?;
        }
        self.builder.start_block_if_reached(after)
    }

    fn while_loop(&mut self, parts: &Loop<'a>) -> Result<()> {
        self.statements(parts.setup.into_iter().flatten())?;
        let top = self.begin_block()?;
        let [next, after] = [(); 2].map(|()| self.builder.new_block());
        self.scoped(|this| {
            if let Some(condition) = parts.condition {
                let (test, body) = (this.declare_condition(condition)?, this.builder.new_block());
                this.loop_test(test, body, after)?;
                this.builder.start_block_if_reached(body)?;
            }
            this.keeping_line(|this| this.loop_body(parts.element, parts.body, next, after))?;
            if parts.step.is_some() || !this.counts_lines {
                this.locate(|| parts.step.map_or(parts.body.end_location(), Expr::location));
            }
            parts
                .step
                .filter(|_| this.builder.is_reachable())
                .map_or(Ok(()), |step| this.scoped(|this| this.discard(step)))
        })?;
        self.builder.jump(top)?;
        self.builder.start_block_if_reached(after)
    }

    fn do_loop(&mut self, body: Stmt<'a>, test: Expr<'a>) -> Result<()> {
        let top = self.begin_block()?;
        let [next, after] = [(); 2].map(|()| self.builder.new_block());
        self.loop_body(None, body, next, after)?;
        self.loop_test(Test::Pending(test), top, after)?;
        self.builder.start_block_if_reached(after)
    }

    /// A loop's body, followed by the block that `continue` jumps to.
    fn loop_body(
        &mut self,
        element: Option<Stmt<'a>>,
        body: Stmt<'a>,
        next: Block,
        after: Block,
    ) -> Result<()> {
        self.with_exits(after, Some(next), |this| {
            this.scoped(|this| this.statements(element.into_iter().chain([body])))
        })?;
        self.builder.start_block_if_reached(next)
    }

    /// `({ ... })`. Its result is made before its variables are destroyed.
    pub(super) fn statement_expression(
        &mut self,
        expr: Expr<'a>,
        statements: &[Stmt<'a>],
        goal: Goal,
    ) -> Result<Outcome> {
        let has_result = self.ty(expr.ty().unqualified())? != cxxlift_abi::TypeId::VOID;
        let Some((&last, first)) = statements.split_last().filter(|_| has_result) else {
            self.scoped(|this| this.statements(statements.iter().copied()))?;
            return Ok(Outcome::Done);
        };
        self.in_object(expr, goal, |this, result| {
            let outer = this.builder.scope();
            let cleanup = this.scoped(|this| {
                this.statements(first.iter().copied())?;
                let mut last = last;
                let value = loop {
                    match last.kind() {
                        StmtKind::Expr(value) => break value,
                        StmtKind::Label(label, body) => last = this.label(label).map(|()| body)?,
                        _ => return Err(unsupported("this end of a statement expression")),
                    }
                };
                this.initialise(result, value)?;
                // The destructor of a variable may throw.
                this.builder.destroy_later(outer, result, When::Unwinding)
            })?;
            cleanup.map_or(Ok(()), |cleanup| this.builder.disarm(cleanup))
        })
    }
}
