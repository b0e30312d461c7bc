//! Statements, as an enum of their parts.

use crate::handle::{Decl, Expr, Location, Stmt, Unit};
use crate::node::Parts;
use crate::node::ffi::{self, NodeKind};

/// What a statement is. Attributes and `if consteval` have been looked through.
#[derive(Clone, Debug)]
pub enum StmtKind<'a> {
    /// `;`
    Empty,
    /// An expression evaluated for its effects.
    Expr(Expr<'a>),
    /// `{ ... }`
    Compound(&'a [Stmt<'a>]),
    /// A declaration, which may declare several things.
    Declarations(&'a [Decl<'a>]),
    /// `if`, with or without `constexpr`.
    If {
        /// The statement before the condition.
        init: Option<Stmt<'a>>,
        /// What is tested.
        condition: Condition<'a>,
        /// Runs when the condition holds.
        then: Option<Stmt<'a>>,
        /// Runs when it does not.
        otherwise: Option<Stmt<'a>>,
    },
    /// `switch`, whose labels [`Stmt::cases`] lists.
    Switch {
        /// The statement before the condition.
        init: Option<Stmt<'a>>,
        /// What selects a case.
        condition: Condition<'a>,
        /// Holds the labels, at any depth.
        body: Stmt<'a>,
    },
    /// `case` or `default`.
    Case {
        /// The first and last value, or nothing for `default`.
        values: Option<(Expr<'a>, Expr<'a>)>,
        /// The labelled statement.
        body: Stmt<'a>,
    },
    /// `while` and both forms of `for`.
    Loop(Loop<'a>),
    /// `do body while (condition)`, as the body and the condition.
    Do(Stmt<'a>, Expr<'a>),
    /// `break`
    Break,
    /// `continue`
    Continue,
    /// `return`
    Return {
        /// The operand.
        value: Option<Expr<'a>>,
        /// The variable that the operand names, if it can be built in the result's place.
        named_result: Option<Decl<'a>>,
    },
    /// A label and its statement.
    Label(Decl<'a>, Stmt<'a>),
    /// `goto label`
    Goto(Decl<'a>),
    /// `goto *address`
    IndirectGoto(Expr<'a>),
    /// A try block and its handlers.
    Try(Stmt<'a>, Vec<Handler<'a>>),
    /// The whole body of a coroutine.
    Coroutine(Box<Coroutine<'a>>),
    /// `co_return`: an operand of type `void`, and the call on the promise.
    CoroutineReturn([Option<Expr<'a>>; 2]),
    /// Anything else, under Clang's name for it.
    Other(&'a str),
}

/// The condition of a selection or a loop.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    /// The declaration of a variable, if the condition is one.
    pub variable: Option<Stmt<'a>>,
    /// The value tested.
    pub test: Expr<'a>,
}

/// A loop that tests before each iteration.
#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    /// What runs once: the init-statement, then a range's three hidden variables.
    pub setup: [Option<Stmt<'a>>; 4],
    /// What is tested, unless the loop is endless.
    pub condition: Option<Condition<'a>>,
    /// The declaration of a range's element.
    pub element: Option<Stmt<'a>>,
    /// The statement repeated.
    pub body: Stmt<'a>,
    /// What is evaluated after each iteration.
    pub step: Option<Expr<'a>>,
}

/// A coroutine's body, and the code that Sema has written around it.
#[derive(Clone, Copy, Debug)]
pub struct Coroutine<'a> {
    /// Allocates the frame.
    pub allocate: Expr<'a>,
    /// Returns when that gives null, if the promise provides for it.
    pub on_allocation_failure: Option<Stmt<'a>>,
    /// Frees the frame.
    pub deallocate: Expr<'a>,
    /// Declares the copy of each parameter. The body goes on naming the originals.
    pub copies: &'a [Stmt<'a>],
    /// The promise.
    pub promise: Decl<'a>,
    /// Calls `get_return_object`, unless `return_to_caller` does because no conversion is needed.
    pub get_return_object: Option<Stmt<'a>>,
    /// Returns from the first call.
    pub return_to_caller: Option<Stmt<'a>>,
    /// The initial suspension.
    pub initial_suspend: Stmt<'a>,
    /// What the user wrote.
    pub body: Stmt<'a>,
    /// Runs when control reaches the end of the body.
    pub on_fallthrough: Option<Stmt<'a>>,
    /// Calls `unhandled_exception`, if exceptions are enabled.
    pub on_exception: Option<Stmt<'a>>,
    /// The final suspension.
    pub final_suspend: Stmt<'a>,
}

/// A `catch` clause.
#[derive(Clone, Copy, Debug)]
pub struct Handler<'a> {
    /// The parameter, or nothing for `...`.
    pub parameter: Option<Decl<'a>>,
    /// The handler's block.
    pub body: Stmt<'a>,
}

impl<'a> Stmt<'a> {
    /// The statement's parts.
    pub fn kind(self, unit: Unit<'a>) -> StmtKind<'a> {
        self.resolve(unit).1
    }

    /// The statement inside any attributes and `if consteval`, and its parts.
    pub fn resolve(mut self, unit: Unit<'a>) -> (Self, StmtKind<'a>) {
        loop {
            if let Some(expr) = self.as_expr() {
                return (self, StmtKind::Expr(expr));
            }
            let node = Parts::of(unit, self.0);
            match node.stmt(node.body) {
                Some(inner) if node.kind == NodeKind::Transparent => self = inner,
                _ => {
                    return (
                        self,
                        read(unit, &node).unwrap_or(StmtKind::Other(node.name)),
                    );
                }
            }
        }
    }

    /// The expression that this statement is, if it is one.
    pub fn as_expr(self) -> Option<Expr<'a>> {
        ffi::is_expression(self.0).then_some(Expr(self.0))
    }

    /// Where the statement starts.
    pub fn location(self) -> Location<'a> {
        Location::from_raw(ffi::node_location(self.0))
    }

    /// Where the statement's last token is.
    pub fn end_location(self) -> Location<'a> {
        Location::from_raw(ffi::node_end_location(self.0))
    }

    /// Whether a `goto` or a `switch` outside the statement could jump into it.
    pub fn contains_label(self) -> bool {
        ffi::contains_label(self.0)
    }

    /// The `case` and `default` labels of a `switch`, last first.
    pub fn cases(self) -> impl Iterator<Item = Stmt<'a>> {
        // SAFETY: the result is null or a node of the same unit.
        let next = |stmt: &Self| unsafe { ffi::next_case(stmt.0).as_ref() }.map(Stmt);
        std::iter::successors(next(&self), next)
    }
}

fn read<'a>(unit: Unit<'a>, node: &Parts<'a>) -> Option<StmtKind<'a>> {
    let (init, body) = (node.stmt(node.init), node.stmt(node.body));
    let variable = node.stmt(node.variable);
    let test = node.expr(node.condition);
    let condition = test.map(|test| Condition { variable, test });
    Some(match node.kind {
        NodeKind::Empty => StmtKind::Empty,
        // SAFETY: a compound statement lists statements.
        NodeKind::Compound => StmtKind::Compound(unsafe { node.items() }?),
        // SAFETY: a declaration statement lists declarations.
        NodeKind::Declarations => StmtKind::Declarations(unsafe { node.items() }?),
        NodeKind::If => StmtKind::If {
            init,
            condition: condition?,
            then: body,
            otherwise: node.stmt(node.otherwise),
        },
        NodeKind::Switch => StmtKind::Switch {
            init,
            condition: condition?,
            body: body?,
        },
        NodeKind::Case => {
            let (first, last) = (node.expr(node.left), node.expr(node.right));
            StmtKind::Case {
                values: first.map(|first| (first, last.unwrap_or(first))),
                body: body?,
            }
        }
        NodeKind::While | NodeKind::For => StmtKind::Loop(Loop {
            setup: [init, None, None, None],
            condition,
            element: None,
            body: body?,
            step: node.expr(node.step),
        }),
        NodeKind::RangeFor => StmtKind::Loop(Loop {
            setup: [node.init, node.operand, node.left, node.right].map(|part| node.stmt(part)),
            condition: Some(Condition {
                variable: None,
                test: test?,
            }),
            element: variable,
            body: body?,
            step: node.expr(node.step),
        }),
        NodeKind::Do => StmtKind::Do(body?, test?),
        NodeKind::Break => StmtKind::Break,
        NodeKind::Continue => StmtKind::Continue,
        NodeKind::Return => StmtKind::Return {
            value: node.expr(node.operand),
            named_result: node.declaration(node.decl),
        },
        NodeKind::Label => StmtKind::Label(node.declaration(node.decl)?, body?),
        NodeKind::Goto => StmtKind::Goto(node.declaration(node.decl)?),
        NodeKind::IndirectGoto => StmtKind::IndirectGoto(node.expr(node.operand)?),
        NodeKind::Try => {
            // SAFETY: a try statement lists its handlers, which are statements.
            let clauses: &[Stmt<'a>] = unsafe { node.items() }?;
            let handlers = clauses.iter().map(|clause| {
                let clause = Parts::of(unit, clause.0);
                Some(Handler {
                    parameter: clause.declaration(clause.decl),
                    body: clause.stmt(clause.body)?,
                })
            });
            StmtKind::Try(body?, handlers.collect::<Option<_>>()?)
        }
        NodeKind::Coroutine => StmtKind::Coroutine(Box::new(Coroutine {
            allocate: node.expr(node.left)?,
            on_allocation_failure: node.stmt(node.otherwise),
            deallocate: node.expr(node.right)?,
            // SAFETY: a coroutine lists statements.
            copies: unsafe { node.items() }?,
            promise: node.declaration(node.decl)?,
            get_return_object: variable,
            return_to_caller: node.stmt(node.operand),
            initial_suspend: init?,
            body: body?,
            on_fallthrough: node.stmt(node.on_fallthrough),
            on_exception: node.stmt(node.on_exception),
            final_suspend: node.stmt(node.step)?,
        })),
        NodeKind::CoroutineReturn => {
            StmtKind::CoroutineReturn([node.expr(node.operand), node.expr(node.step)])
        }
        _ => return None,
    })
}
