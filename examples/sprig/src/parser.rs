//! Makes the tree from tokens, by recursive descent. README.md shows the syntax.

use cxxlift_clang::lowering::model::Result;

use crate::lexer::{Kind, Token};
use crate::syntax::*;

/// The binary operators, from the loosest to the tightest. The assignments group to the right.
const LEVELS: [&str; 11] = [
    "= += -= *= /=",
    "||",
    "&&",
    "== !=",
    "< > <= >=",
    "|",
    "^",
    "&",
    "<< >>",
    "+ -",
    "* / %",
];
const PREFIXES: &str = "- ! * & ++ --";
/// How deep the tree may be, which keeps the walks over it within the stack.
const DEEPEST: usize = 200;

pub fn parse(file: &str, tokens: &[Token]) -> Result<Vec<Node<Item>>> {
    let (mut parser, mut items) = (
        Parser {
            file,
            tokens,
            depth: 0,
        },
        Vec::new(),
    );
    while parser.next().kind != Kind::End {
        items.push(parser.node(Parser::item)?);
    }
    Ok(items)
}

struct Parser<'p> {
    file: &'p str,
    /// Those that are left.
    tokens: &'p [Token],
    depth: usize,
}

impl Parser<'_> {
    fn item(&mut self) -> Result<Item> {
        if self.eat("import") {
            let header = self.take(Kind::String, "a header")?;
            self.expect(";").map(|()| Item::Import(header))
        } else if self.eat("class") {
            self.class().map(Item::Class)
        } else if self.eat("fn") {
            self.function(false).map(Item::Function)
        } else {
            self.statement().map(Item::Statement)
        }
    }

    fn class(&mut self) -> Result<Class> {
        let mut class = Class {
            name: self.word()?,
            ..Class::default()
        };
        if self.eat(":") {
            class.bases = self.list(Self::ty)?;
        }
        self.expect("{")?;
        while !self.eat("}") {
            if self.eat("var") {
                class.fields.push(self.typed_name()?);
                self.expect(";")?;
            } else {
                let is_virtual = self.eat("virtual");
                self.expect("fn")?;
                class.methods.push(self.node(|it| it.function(is_virtual))?);
            }
        }
        Ok(class)
    }

    fn function(&mut self, is_virtual: bool) -> Result<Function> {
        let mut function = Function {
            name: self.word()?,
            is_virtual,
            ..Function::default()
        };
        if function.name == "operator" {
            let mut all = [">> () []", PREFIXES].into_iter().chain(LEVELS);
            function.operator = all.find_map(|level| self.operator(level));
        }
        function.parameters = self.in_parentheses(Self::typed_name)?;
        function.is_const = self.eat("const");
        function.is_noexcept = self.eat("noexcept");
        function.result = self.eat("->").then(|| self.ty()).transpose()?;
        if function.name == "init" && self.eat(":") {
            function.initialisers = self.list(|it| Ok((it.ty()?, it.arguments()?)))?;
        }
        if !(is_virtual && self.eat(";")) {
            function.body = Some(self.block()?);
        }
        Ok(function)
    }

    fn block(&mut self) -> Result<Block> {
        self.expect("{")?;
        let mut block = Vec::new();
        while !self.eat("}") {
            block.push(self.node(Self::statement)?);
        }
        Ok(block)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.sees("{") {
            self.block().map(Statement::Block)
        } else if self.eat("if") {
            let (condition, then) = (self.expr()?, self.block()?);
            let otherwise = match self.eat("else") {
                true if self.sees("if") => vec![self.node(Self::statement)?],
                true => self.block()?,
                false => Vec::new(),
            };
            Ok(Statement::If(condition, then, otherwise))
        } else if self.eat("while") {
            Ok(Statement::While(self.expr()?, self.block()?))
        } else if self.eat("for") {
            let name = self.word()?;
            self.expect("in")?;
            Ok(Statement::For(name, self.expr()?, self.block()?))
        } else if self.eat("try") {
            let (body, mut handlers) = (self.block()?, Vec::new());
            while handlers.is_empty() || self.sees("catch") {
                self.expect("catch")?;
                let parameter = (!self.sees("{")).then(|| self.typed_name()).transpose()?;
                handlers.push(Handler {
                    parameter,
                    body: self.block()?,
                });
            }
            Ok(Statement::Try(body, handlers))
        } else {
            match self.simple_statement()? {
                // An expression that ends the text without a semicolon is shown.
                Statement::Evaluate(expr) if self.next().kind == Kind::End => {
                    Ok(Statement::Print(vec![expr]))
                }
                statement => self.expect(";").map(|()| statement),
            }
        }
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        let optional = |it: &mut Self| (!it.sees(";")).then(|| it.expr()).transpose();
        Ok(if self.eat("var") {
            let (name, ty) = (self.word()?, self.eat(":").then(|| self.ty()).transpose()?);
            let initialiser = match ty {
                Some(ty) if self.sees(";") => Initialiser::Arguments(ty, Vec::new()),
                Some(ty) if self.sees("(") => Initialiser::Arguments(ty, self.arguments()?),
                _ => Initialiser::Value(ty, self.expect("=").and_then(|()| self.expr())?),
            };
            Statement::Var(name, initialiser)
        } else if self.eat("break") {
            Statement::Break
        } else if self.eat("continue") {
            Statement::Continue
        } else if self.eat("return") {
            Statement::Return(optional(self)?)
        } else if self.eat("throw") {
            Statement::Throw(optional(self)?)
        } else if self.eat("print") {
            Statement::Print(self.list(Self::expr)?)
        } else {
            Statement::Evaluate(self.expr()?)
        })
    }

    fn expr(&mut self) -> Result<Expr> {
        self.binary(0)
    }

    /// An expression whose operators are of this level or tighter.
    fn binary(&mut self, loosest: usize) -> Result<Expr> {
        let (depth, mut left) = (self.depth, self.unary()?);
        loop {
            let at = self.next().at;
            let mut levels = (loosest..LEVELS.len()).rev();
            let found = levels.find_map(|level| Some((level, self.operator(LEVELS[level])?)));
            let Some((level, operator)) = found else {
                self.depth = depth;
                return Ok(left);
            };
            self.descend()?;
            let right = self.binary(if level == 0 { 0 } else { level + 1 })?;
            left = Node {
                at,
                kind: Expression::Operator(operator, vec![left, right]).into(),
            };
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        self.descend()?;
        let at = self.next().at;
        if let Some(operator) = self.operator(PREFIXES) {
            let kind = Expression::Operator(operator, vec![self.unary()?]).into();
            return Ok(Node { at, kind });
        }
        let mut expr = self.primary()?;
        loop {
            let at = self.next().at;
            let after = |first: Expr, rest: Vec<Expr>| [first].into_iter().chain(rest).collect();
            let kind = if self.eat(".") {
                match self.path()? {
                    name if self.sees("(") => {
                        Expression::Method(name, after(expr, self.arguments()?))
                    }
                    name => Expression::Field(name, expr),
                }
            } else if self.sees("(") {
                Expression::Operator("()", after(expr, self.arguments()?))
            } else if self.eat("[") {
                let index = self.expr()?;
                self.expect("]")?;
                Expression::Operator("[]", vec![expr, index])
            } else {
                return Ok(expr);
            };
            self.descend()?;
            expr = Node {
                at,
                kind: kind.into(),
            };
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let at = self.next().at;
        let kind = match self.next().kind {
            Kind::Number => Expression::Number(self.advance()),
            Kind::String => Expression::String(self.advance()),
            Kind::Word => match self.path()? {
                name if self.sees("(") => Expression::Call(name, self.arguments()?),
                name => Expression::Name(name),
            },
            _ if self.sees("(") => {
                self.advance();
                let inner = self.expr()?;
                return self.expect(")").map(|()| inner);
            }
            _ => return self.refuse("an expression"),
        };
        Ok(Node {
            at,
            kind: kind.into(),
        })
    }

    /// A name in an expression. As in Rust, a template's arguments follow `::`.
    fn path(&mut self) -> Result<Name> {
        let mut name = vec![self.word()?];
        while self.eat("::") {
            match self.sees("<") {
                true => self.template_arguments(&mut name)?,
                false => name.extend(["::".to_owned(), self.word()?]),
            }
        }
        Ok(name)
    }

    fn ty(&mut self) -> Result<Node<Name>> {
        self.node(|it| {
            let mut name = vec![it.word()?];
            loop {
                if it.sees("<") {
                    it.template_arguments(&mut name)?;
                } else if it.next().kind == Kind::Word
                    || ["::", "*", "&", "&&"].iter().any(|s| it.sees(s))
                {
                    name.push(it.advance());
                } else {
                    return Ok(name);
                }
            }
        })
    }

    /// Takes everything from a `<` to the `>` that matches it.
    fn template_arguments(&mut self, name: &mut Name) -> Result<()> {
        let mut open = 0;
        loop {
            if matches!(self.next().kind, Kind::End | Kind::String) || self.sees(";") {
                return self.refuse("'>'");
            }
            open += i32::from(self.sees("<")) - i32::from(self.sees(">"));
            name.push(self.advance());
            if open == 0 {
                return Ok(());
            }
        }
    }

    fn typed_name(&mut self) -> Result<(String, Node<Name>)> {
        let name = self.word()?;
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.in_parentheses(Self::expr)
    }

    fn in_parentheses<T>(&mut self, element: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let all = if self.sees(")") {
            Vec::new()
        } else {
            self.list(element)?
        };
        self.expect(")").map(|()| all)
    }

    fn list<T>(&mut self, element: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut all = vec![element(self)?];
        while self.eat(",") {
            all.push(element(self)?);
        }
        Ok(all)
    }

    fn node<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Node<T>> {
        let (at, depth) = (self.next().at, self.depth);
        let kind = self.descend().and_then(|()| parse(self))?;
        self.depth = depth;
        Ok(Node { at, kind })
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth > DEEPEST {
            true => self.refuse(&format!("at most {DEEPEST} levels of nesting")),
            false => Ok(()),
        }
    }

    /// Takes an operator of a list. `>>`, `()` and `[]` are two tokens each.
    fn operator(&mut self, list: &'static str) -> Option<&'static str> {
        list.split(' ').find(|&operator| match self.tokens {
            [a, b, rest @ ..]
                if [&a.text, &b.text].map(String::as_str).concat() == operator
                    && [">>", "()", "[]"].contains(&operator)
                    && [a.kind, b.kind] == [Kind::Symbol; 2]
                    && a.at.column + 1 == b.at.column =>
            {
                self.tokens = rest;
                true
            }
            _ => self.eat(operator),
        })
    }

    fn next(&self) -> &Token {
        &self.tokens[0]
    }

    fn advance(&mut self) -> String {
        self.tokens
            .split_off_first()
            .map_or_else(String::new, |token| token.text.clone())
    }

    fn sees(&self, text: &str) -> bool {
        self.next().kind != Kind::String && self.next().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.sees(text).then(|| self.advance()).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.refuse(&format!("'{text}'"))
        }
    }

    fn word(&mut self) -> Result<String> {
        self.take(Kind::Word, "a name")
    }

    fn take(&mut self, kind: Kind, what: &str) -> Result<String> {
        if self.next().kind == kind {
            Ok(self.advance())
        } else {
            self.refuse(what)
        }
    }

    fn refuse<T>(&self, expected: &str) -> Result<T> {
        let found = match self.next().kind {
            Kind::End => "the end".to_owned(),
            _ => format!("'{}'", self.next().text),
        };
        Err(self
            .next()
            .at
            .error(self.file, format!("expected {expected}, found {found}")))
    }
}
