//! Turns the tree into declarations in the model and calls of the builder.
//!
//! Sprig has no type checker. Each expression is handed to [`Headers`], so C++ chooses the overloads and
//! the conversions, and says what is wrong.

mod declarations;
mod expressions;
mod statements;

use std::collections::HashMap;

use cxxlift_clang::Headers;
use cxxlift_clang::lowering::model::{
    FileId, Function, FunctionId, Location, Result, Scope, TypeId, VariableId,
};
use cxxlift_clang::lowering::{Block, Builder, Module, Place};

use crate::lexer::Position;
use crate::syntax::{Item, Name, Node};

/// What lasts from one input to the next.
pub struct Compiler {
    pub headers: Headers,
    pub file: FileId,
    pub globals: HashMap<String, Global>,
    /// The namespace of the current input's declarations. Each input has its own, so that at the
    /// prompt a name can be declared again.
    pub namespace: String,
    /// Whether `<iostream>` has been imported, for `print`.
    pub can_print: bool,
}

/// What the program has declared under a name.
#[derive(Clone)]
pub enum Global {
    Variable(VariableId),
    /// A class or a function, which C++ knows by this name.
    Exposed(String),
}

impl Compiler {
    /// Defines what an input declares, and `int entry()`, which runs its statements.
    pub fn compile(
        &mut self,
        module: &mut Module,
        items: &[Node<Item>],
        entry: &str,
    ) -> Result<FunctionId> {
        let ty = module.model_mut().function_type(TypeId::INT, [])?;
        let start = Location::new(self.file, items.first().map_or(1, |it| it.at.line), 1);
        let entry = module
            .model_mut()
            .add_function(Function::extern_c(entry, ty).with_location(start))?;
        let mut builder = module.define_function(entry)?;
        let mut code = Code::new(self, &mut builder);
        for item in items {
            code.at(item.at, |code| code.item(&item.kind))?;
        }
        let zero = builder.integer(TypeId::INT, 0)?;
        builder.ret(zero)?;
        builder.finish().map(|()| entry)
    }
}

/// A function in the making.
struct Code<'c, 'm> {
    compiler: &'c mut Compiler,
    builder: &'c mut Builder<'m>,
    location: Option<Location>,
    /// The variables in scope, the innermost last.
    locals: Vec<(String, Place)>,
    /// Where `continue` and `break` go.
    innermost_loop: Option<(Block, Block)>,
}

impl<'c, 'm> Code<'c, 'm> {
    fn new(compiler: &'c mut Compiler, builder: &'c mut Builder<'m>) -> Self {
        Self {
            compiler,
            builder,
            location: None,
            locals: Vec::new(),
            innermost_loop: None,
        }
    }

    fn item(&mut self, item: &Item) -> Result<()> {
        // A header is quickest to import before anything is looked up, so this one follows the program's.
        if !self.compiler.can_print && !matches!(item, Item::Import(_)) {
            self.compiler.headers.include(self.builder, "<iostream>")?;
            self.compiler.can_print = true;
        }
        match item {
            Item::Import(header) => self.compiler.headers.include(self.builder, header),
            Item::Class(class) => self.class(class),
            Item::Function(function) => self.free_function(function),
            Item::Statement(statement) => self.top_statement(statement),
        }
    }

    /// Does some work whose code, declarations and errors belong to a position in the source.
    fn at<T>(&mut self, at: Position, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = Location::new(self.compiler.file, at.line, at.column);
        let outer = self.location.replace(here);
        self.builder.set_location(self.location);
        let outcome =
            work(self).map_err(|error| error.at(self.builder.model().position(self.location)));
        self.location = outer.or(self.location);
        self.builder.set_location(self.location);
        outcome
    }

    /// Does some work in a scope, at whose end its variables and temporaries are destroyed.
    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (scope, count) = (self.builder.open_scope(), self.locals.len());
        let outcome = work(self)?;
        self.locals.truncate(count);
        self.builder.close_scope(scope).map(|()| outcome)
    }

    fn namespace(&mut self) -> Result<Scope> {
        let id = self
            .builder
            .model_mut()
            .namespace(&*self.compiler.namespace)?;
        Ok(Scope::Namespace(id))
    }

    /// A name as C++ must be given it, with the namespaces of the program's own classes and functions.
    fn spell(&self, name: &[String]) -> String {
        let (mut text, mut previous) = (String::new(), "");
        let is_word = |token: &str| token.starts_with(|it: char| it.is_alphanumeric() || it == '_');
        for token in name {
            if is_word(previous) && is_word(token) {
                text.push(' ');
            }
            text += match self.compiler.globals.get(token) {
                Some(Global::Exposed(qualified)) if previous != "::" => qualified,
                _ => token,
            };
            previous = token;
        }
        text
    }

    fn ty(&mut self, name: &Node<Name>) -> Result<TypeId> {
        let text = self.spell(&name.kind);
        self.at(name.at, |code| {
            code.compiler.headers.find_type(code.builder, &text)
        })
    }
}
