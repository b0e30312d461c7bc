//! Receives the parts of a statement from `cpp/describe_stmt.h`, and makes a [`StmtKind`] of them.

use super::{Condition, Coroutine, Handler, Loop, StmtKind};
use crate::handle::Stmt;
use crate::node::ffi::{
    self, BareStmt, RawCase, RawCondition, RawCoroutine, RawIf, RawLoop, RawRangeFor, RawSwitch,
};
use crate::node::{Reading, decl, expr, items, stmt};

pub(crate) struct StmtReader<'a>(Reading<Stmt<'a>, StmtKind<'a>>);

fn condition<'a>(raw: &RawCondition) -> Option<Condition<'a>> {
    let (variable, test) = (stmt(raw.variable), expr(raw.test)?);
    Some(Condition { variable, test })
}

impl<'a> StmtReader<'a> {
    pub(super) fn read(node: Stmt<'a>) -> Reading<Stmt<'a>, StmtKind<'a>> {
        let mut reader = Self(Reading::Unknown);
        ffi::describe_stmt(node.0, &mut reader);
        reader.0
    }

    fn set(&mut self, kind: impl FnOnce() -> Option<StmtKind<'a>>) {
        self.0 = kind().map_or(Reading::Unknown, Reading::Known);
    }

    pub fn same_as(&mut self, meaning: *const ffi::Stmt) {
        self.0 = stmt(meaning).map_or(Reading::Unknown, Reading::SameAs);
    }

    pub fn bare(&mut self, kind: BareStmt) {
        self.set(|| match kind {
            BareStmt::Empty => Some(StmtKind::Empty),
            BareStmt::Break => Some(StmtKind::Break),
            BareStmt::Continue => Some(StmtKind::Continue),
            _ => None,
        });
    }

    pub fn compound(&mut self, statements: &'a [usize]) {
        // SAFETY: C++ lists statements here.
        self.set(|| unsafe { items(statements) }.map(StmtKind::Compound));
    }

    pub fn declarations(&mut self, declarations: &'a [usize]) {
        // SAFETY: C++ lists declarations here.
        self.set(|| unsafe { items(declarations) }.map(StmtKind::Declarations));
    }

    pub fn if_else(&mut self, raw: &RawIf) {
        self.set(|| {
            Some(StmtKind::If {
                init: stmt(raw.init),
                condition: condition(&raw.condition)?,
                then: stmt(raw.then),
                otherwise: stmt(raw.otherwise),
            })
        });
    }

    pub fn switch_on(&mut self, raw: &RawSwitch) {
        self.set(|| {
            Some(StmtKind::Switch {
                init: stmt(raw.init),
                condition: condition(&raw.condition)?,
                body: stmt(raw.body)?,
            })
        });
    }

    pub fn case_label(&mut self, raw: &RawCase) {
        let values = expr(raw.first).map(|first| (first, expr(raw.last).unwrap_or(first)));
        self.set(|| stmt(raw.body).map(|body| StmtKind::Case { values, body }));
    }

    pub fn plain_loop(&mut self, raw: &RawLoop) {
        self.set(|| {
            Some(StmtKind::Loop(Loop {
                setup: [stmt(raw.init), None, None, None],
                condition: condition(&raw.condition),
                element: None,
                body: stmt(raw.body)?,
                step: expr(raw.step),
            }))
        });
    }

    pub fn range_for(&mut self, raw: &RawRangeFor) {
        self.set(|| {
            Some(StmtKind::Loop(Loop {
                setup: [raw.init, raw.range, raw.begin, raw.end].map(stmt),
                condition: Some(Condition {
                    variable: None,
                    test: expr(raw.test)?,
                }),
                element: stmt(raw.element),
                body: stmt(raw.body)?,
                step: expr(raw.step),
            }))
        });
    }

    pub fn do_while(&mut self, body: *const ffi::Stmt, test: *const ffi::Stmt) {
        self.set(|| Some(StmtKind::Do(stmt(body)?, expr(test)?)));
    }

    pub fn returns(&mut self, value: *const ffi::Stmt, named_result: *const ffi::Decl) {
        let (value, named_result) = (expr(value), decl(named_result));
        self.set(|| {
            Some(StmtKind::Return {
                value,
                named_result,
            })
        });
    }

    pub fn label(&mut self, label: *const ffi::Decl, body: *const ffi::Stmt) {
        self.set(|| Some(StmtKind::Label(decl(label)?, stmt(body)?)));
    }

    pub fn goto_label(&mut self, label: *const ffi::Decl) {
        self.set(|| decl(label).map(StmtKind::Goto));
    }

    pub fn goto_address(&mut self, address: *const ffi::Stmt) {
        self.set(|| expr(address).map(StmtKind::IndirectGoto));
    }

    pub fn try_block(&mut self, body: *const ffi::Stmt) {
        self.set(|| Some(StmtKind::Try(stmt(body)?, Vec::new())));
    }

    /// Adds a handler to the try block that has just been read.
    pub fn handler(&mut self, parameter: *const ffi::Decl, body: *const ffi::Stmt) {
        match (&mut self.0, stmt(body)) {
            (Reading::Known(StmtKind::Try(_, handlers)), Some(body)) => {
                let parameter = decl(parameter);
                handlers.push(Handler { parameter, body });
            }
            _ => self.0 = Reading::Unknown,
        }
    }

    pub fn coroutine(&mut self, raw: &RawCoroutine<'a>) {
        self.set(|| {
            Some(StmtKind::Coroutine(Box::new(Coroutine {
                allocate: expr(raw.allocate)?,
                on_allocation_failure: stmt(raw.on_allocation_failure),
                deallocate: expr(raw.deallocate)?,
                // SAFETY: C++ lists statements here.
                copies: unsafe { items(raw.copies) }?,
                promise: decl(raw.promise)?,
                get_return_object: stmt(raw.get_return_object),
                return_to_caller: stmt(raw.return_to_caller),
                initial_suspend: stmt(raw.initial_suspend)?,
                body: stmt(raw.body)?,
                on_fallthrough: stmt(raw.on_fallthrough),
                on_exception: stmt(raw.on_exception),
                final_suspend: stmt(raw.final_suspend)?,
            })))
        });
    }

    pub fn coroutine_return(&mut self, effect: *const ffi::Stmt, call: *const ffi::Stmt) {
        self.set(|| Some(StmtKind::CoroutineReturn([expr(effect), expr(call)])));
    }
}
