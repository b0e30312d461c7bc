//! Statements, as an enum of their parts.

mod reader;

pub(crate) use self::reader::StmtReader;
use crate::handle::{Decl, Expr, Location, Stmt};
use crate::node::{Reading, ffi};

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
    pub fn kind(self) -> StmtKind<'a> {
        self.resolve().1
    }

    /// The statement inside any attributes and `if consteval`, and its parts.
    pub fn resolve(mut self) -> (Self, StmtKind<'a>) {
        loop {
            if let Some(expr) = self.as_expr() {
                return (self, StmtKind::Expr(expr));
            }
            let kind = match StmtReader::read(self) {
                Reading::SameAs(inner) => {
                    self = inner;
                    continue;
                }
                Reading::Known(kind) => kind,
                Reading::Unknown => StmtKind::Other(ffi::class_name(self.0)),
            };
            return (self, kind);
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
