//! The tree that the parser makes.

use crate::lexer::Position;

/// A piece of the tree, and where it is in the source.
pub struct Node<T> {
    pub at: Position,
    pub kind: T,
}

/// The tokens of a name or a type, such as `const std::vector<int>&`. Only C++ interprets them.
pub type Name = Vec<String>;
pub type Block = Vec<Node<Statement>>;
pub type Expr = Node<Box<Expression>>;

/// What a program is made of.
pub enum Item {
    Import(String),
    Class(Class),
    Function(Function),
    Statement(Statement),
}

#[derive(Default)]
pub struct Class {
    pub name: String,
    pub bases: Vec<Node<Name>>,
    pub fields: Vec<(String, Node<Name>)>,
    pub methods: Vec<Node<Function>>,
}

/// In a class, `init` is a constructor and `drop` is the destructor.
#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The tokens that follow the name `operator`.
    pub operator: Option<&'static str>,
    pub parameters: Vec<(String, Node<Name>)>,
    pub result: Option<Node<Name>>,
    pub is_virtual: bool,
    pub is_const: bool,
    pub is_noexcept: bool,
    /// A constructor's arguments for its bases and fields.
    pub initialisers: Vec<(Node<Name>, Vec<Expr>)>,
    /// A pure virtual method has none.
    pub body: Option<Block>,
}

pub enum Statement {
    Var(String, Initialiser),
    Block(Block),
    If(Expr, Block, Block),
    While(Expr, Block),
    For(String, Expr, Block),
    Break,
    Continue,
    Return(Option<Expr>),
    Throw(Option<Expr>),
    Try(Block, Vec<Handler>),
    Print(Vec<Expr>),
    Evaluate(Expr),
}

pub enum Initialiser {
    /// `var x: T(arguments);`
    Arguments(Node<Name>, Vec<Expr>),
    /// `var x: T = value;`, where the type may be left out.
    Value(Option<Node<Name>>, Expr),
}

pub struct Handler {
    /// Without one, it catches everything.
    pub parameter: Option<(String, Node<Name>)>,
    pub body: Block,
}

pub enum Expression {
    Number(String),
    String(String),
    Name(Name),
    Call(Name, Vec<Expr>),
    /// The object is the first of the operands.
    Method(Name, Vec<Expr>),
    Field(Name, Expr),
    /// Any operator, `[]` and `()` among them.
    Operator(&'static str, Vec<Expr>),
}
