//! Jumps: `switch`, `break`, `continue`, labels and both kinds of `goto`.
//!
//! ```text
//! &&label       a small number, from 1
//! goto *p       target = p; jump dispatch        dispatch: switch on target
//! ```
//!
//! The builder runs the destructors that a jump passes.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Decl, Expr, Stmt, StmtKind};
use cxxlift_lowering::{Block, Place, Scope, Value};
use rustc_hash::FxHashMap;

use super::statement::Test;
use super::{Translator, unsupported};

/// Where a function's jumps lead.
pub(super) struct Jumps<'a> {
    pub function_scope: Scope,
    break_to: Option<Block>,
    continue_to: Option<Block>,
    cases: FxHashMap<Stmt<'a>, Block>,
    labels: FxHashMap<Decl<'a>, Block>,
    /// The one switch that every `goto *` shares, and the variable that it reads.
    dispatch: Option<(Block, Place)>,
}

impl Jumps<'_> {
    pub fn new(function_scope: Scope) -> Self {
        Self {
            function_scope,
            break_to: None,
            continue_to: None,
            cases: FxHashMap::default(),
            labels: FxHashMap::default(),
            dispatch: None,
        }
    }
}

/// The value of `&&label`.
pub(crate) fn label_number(label: Decl<'_>) -> i128 {
    let position = label
        .addressed_labels()
        .iter()
        .position(|&other| other == label);
    position.map_or(0, |position| position as i128 + 1)
}

impl<'a> Translator<'_, '_, 'a> {
    /// Translates the body of a loop or a switch, which `break` and perhaps `continue` leave.
    pub(super) fn with_exits(
        &mut self,
        break_to: Block,
        continue_to: Option<Block>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = (self.jumps.break_to, self.jumps.continue_to);
        (self.jumps.break_to, self.jumps.continue_to) = (Some(break_to), continue_to.or(outer.1));
        body(self)?;
        (self.jumps.break_to, self.jumps.continue_to) = outer;
        Ok(())
    }

    pub(super) fn break_statement(&mut self) -> Result<()> {
        let target = self.jumps.break_to;
        self.builder
            .jump(target.ok_or_else(|| unsupported("'break' outside a body"))?)
    }

    pub(super) fn continue_statement(&mut self) -> Result<()> {
        let target = self.jumps.continue_to;
        self.builder
            .jump(target.ok_or_else(|| unsupported("'continue' outside a body"))?)
    }

    pub(super) fn switch(
        &mut self,
        switch: Stmt<'a>,
        test: Test<'a>,
        body: Stmt<'a>,
    ) -> Result<()> {
        let value = match test {
            Test::Pending(test) => match test.evaluate_number(self.unit) {
                Some(bits) => self.number(test, bits)?,
                None => self.scoped(|this| this.value(test))?,
            },
            Test::Evaluated(value) => value,
        };
        let after = self.builder.new_block();
        let (mut ranges, mut default) = (Vec::new(), after);
        for case in switch.cases() {
            let block = self.builder.new_block();
            self.jumps.cases.insert(case, block);
            match case.kind() {
                StmtKind::Case {
                    values: Some((first, last)),
                    ..
                } => {
                    ranges.push((self.case_value(first)?..=self.case_value(last)?, block));
                }
                _ => default = block,
            }
        }
        self.builder.switch(value, &ranges, default)?;
        self.with_exits(after, None, |this| this.substatement(Some(body)))?;
        self.builder.start_block_if_reached(after)
    }

    fn case_value(&self, value: Expr<'a>) -> Result<i128> {
        let bits = value.evaluate_number(self.unit);
        Ok(bits.ok_or_else(|| unsupported("this value of a case"))? as i128)
    }

    pub(super) fn case(&mut self, case: Stmt<'a>) -> Result<()> {
        let block = self.jumps.cases.remove(&case);
        self.builder
            .start_block_if_reached(block.ok_or_else(|| unsupported("a case outside its switch"))?)
    }

    pub(super) fn label_block(&mut self, label: Decl<'a>) -> Block {
        *self
            .jumps
            .labels
            .entry(label)
            .or_insert_with(|| self.builder.new_block())
    }

    pub(super) fn label(&mut self, label: Decl<'a>) -> Result<()> {
        let block = self.label_block(label);
        self.builder.start_block(block)
    }

    pub(super) fn goto(&mut self, label: Decl<'a>) -> Result<()> {
        let block = self.label_block(label);
        self.builder.jump(block)
    }

    pub(super) fn label_address(&mut self, label: Decl<'a>) -> Result<Value> {
        self.builder
            .integer(TypeId::VOID_POINTER, label_number(label))
    }

    /// Sema has checked that no destructor lies between any `goto *` and any label that it might
    /// reach, so the first one can dispatch for all.
    pub(super) fn indirect_goto(&mut self, address: Expr<'a>) -> Result<()> {
        let address = self.scoped(|this| this.value(address))?;
        let number = self.builder.convert(address, TypeId::LONG)?;
        if let Some((dispatch, target)) = self.jumps.dispatch {
            self.builder.store(target, number)?;
            return self.builder.jump(dispatch);
        }
        let target = self
            .builder
            .local_in(self.jumps.function_scope, TypeId::LONG, None)?;
        self.builder.store(target, number)?;
        self.jumps.dispatch = Some((self.begin_block()?, target));
        let labels = self.definition.addressed_labels().iter().zip(1..);
        let cases: Vec<_> = labels
            .map(|(&label, n)| (n..=n, self.label_block(label)))
            .collect();
        let (number, stray) = (self.builder.load(target)?, self.builder.new_block());
        self.builder.switch(number, &cases, stray)?;
        self.builder.start_block(stray)?;
        self.builder.trap();
        Ok(())
    }
}
