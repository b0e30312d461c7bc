//! The forms of expression that a front end can ask for, and their text in C++.
//!
//! Each becomes the one statement of a function whose parameters are its operands:
//!
//! ```text
//! Method("at") on an lvalue and a value     inline void q(A& a, B&& b) { (a.at(static_cast<B&&>(b))); }
//! Construct(T) from an lvalue               inline void q(A& a) { T object(a); }
//! ```

use cxxlift_abi::{ClassId, Error, FunctionId, Result, TypeId};
use cxxlift_lowering::{Builder, Place, Value};

/// The form of an expression of C++, without its operands.
///
/// A name is written as C++ would write it in the global namespace, so it may have scopes and
/// template arguments. [`Headers::spell`](super::Headers::spell) gives a way to write any type in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form<'n> {
    /// `name`, without operands: a variable, an enumerator, a macro or a function.
    Name(&'n str),
    /// `name(operands)`. A name without a scope is also looked for in the operands' namespaces.
    Call(&'n str),
    /// `first.name(rest)`, or `first->name(rest)` if the first operand is a pointer. The call is
    /// virtual unless the name has a scope, as in `"Base::draw"`.
    Method(&'n str),
    /// `first.name`, or `first->name`.
    Field(&'n str),
    /// A prefix operator on one operand, or a binary one on two. `"[]"` and `"()"` apply the first
    /// operand to the rest, and `"delete"` and `"delete[]"` are prefix operators.
    Operator(&'n str),
    /// `first++` or `first--`.
    Postfix(&'n str),
    /// The object of `T object(operands);`. Without operands it is value-initialised.
    Construct(TypeId),
    /// The object of `T object{operands};`.
    List(TypeId),
    /// The object of `T object = first;`: an implicit conversion.
    Convert(TypeId),
    /// `static_cast<T>(first)`.
    Cast(TypeId),
    /// `new T(operands)`.
    New(TypeId),
    /// `Base(operands)` among the initialisers of a derived class's constructor. Unlike
    /// [`Self::Construct`], it allows an abstract class and a protected constructor.
    Base(ClassId),
    /// Any expression without braces, in which `$0` stands for the first operand, and so on. It is for
    /// what C++ must see as it is written, as in `std::format("{:x}", $0)`, `$0 == NULL` or
    /// `$0 << std::endl`.
    Written(&'n str),
}

/// An operand or the result of an expression. A [`Value`] and a [`Place`] each convert to one.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A prvalue that is no object of a class. An expression of type `void` gives a `void` value.
    Value(Value),
    /// An lvalue.
    Place(Place),
    /// An object that may be moved from: a temporary, or what `std::move` gives.
    Expiring(Place),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl Operand {
    /// Its type, which is never a reference unless it is the place of one.
    pub fn ty(self) -> TypeId {
        match self {
            Self::Value(value) => value.ty(),
            Self::Place(place) | Self::Expiring(place) => place.ty(),
        }
    }

    /// Its value, which is read if it is an object.
    pub fn value(self, builder: &mut Builder<'_>) -> Result<Value> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Place(place) | Self::Expiring(place) => builder.load(place),
        }
    }

    /// Its object. A value is put into a temporary of the current scope.
    pub fn place(self, builder: &mut Builder<'_>) -> Result<Place> {
        match self {
            Self::Place(place) | Self::Expiring(place) => Ok(place),
            Self::Value(value) => {
                let temporary = builder.local(value.ty())?;
                builder.store(temporary, value).map(|()| temporary)
            }
        }
    }
}

/// What C++ makes of a [`Form`] with operands of given types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolution {
    pub(super) function: Option<FunctionId>,
    pub(super) ty: TypeId,
}

impl Resolution {
    /// The function, constructor or conversion function that overload resolution chose. There is
    /// none for what is built into the language.
    ///
    /// To call it with its default arguments and with conversions, use
    /// [`Headers::evaluate`](super::Headers::evaluate).
    pub fn function(self) -> Option<FunctionId> {
        self.function
    }

    /// The expression's type: `T&` for an lvalue, `T&&` for an xvalue, and `T` for a prvalue.
    pub fn ty(self) -> TypeId {
        self.ty
    }
}

const PREFIX: &str = "+ - * & ! ~ ++ -- delete delete[]";
const INFIX: &str =
    "+ - * / % ^ & | << >> == != < > <= >= <=> && || , .* ->* = += -= *= /= %= ^= &= |= <<= >>=";

/// The variable that a statement initialises.
pub(super) const OBJECT: &str = "__cxxlift_object";

/// A form with its operands, in C++.
pub(super) enum Text {
    Expression(String),
    /// The declaration of [`OBJECT`].
    Object(String),
    /// A class, and the arguments of its constructor.
    Base(String, String),
}

impl Form<'_> {
    /// The type that it names, if any.
    pub(super) fn named_type(self) -> Option<TypeId> {
        match self {
            Self::Construct(ty) | Self::List(ty) | Self::Convert(ty) => Some(ty),
            Self::Cast(ty) | Self::New(ty) => Some(ty),
            Self::Base(class) => Some(class.ty()),
            _ => None,
        }
    }

    /// Whether it is an assignment, an increment or a decrement.
    pub(super) fn modifies_first(self) -> bool {
        match self {
            Self::Operator("==" | "!=" | "<=" | ">=") => false,
            Self::Operator(token) => token.ends_with('=') || matches!(token, "++" | "--"),
            _ => matches!(self, Self::Postfix(_)),
        }
    }

    /// `ty` spells [`Self::named_type`], and `access` is `.` or `->` as the first operand needs.
    pub(super) fn text(self, ty: &str, operands: &[String], access: &str) -> Result<Text> {
        let (all, rest) = (
            operands.join(", "),
            operands.get(1..).unwrap_or(&[]).join(", "),
        );
        let is_among = |list: &str, token: &str| list.split(' ').any(|it| it == token);
        Ok(Text::Expression(match (self, operands) {
            (Self::Name(name), []) => checked(name)?.to_owned(),
            (Self::Written(text), _) => substitute(text, operands)?,
            (Self::Call(name), _) => format!("{}({all})", checked(name)?),
            (Self::Method(name), [first, ..]) => {
                format!("{first}{access}{}({rest})", checked(name)?)
            }
            (Self::Field(name), [first]) => format!("{first}{access}{}", checked(name)?),
            (Self::Operator("()"), [first, ..]) => format!("{first}({rest})"),
            (Self::Operator("[]"), [first, ..]) => format!("{first}[{rest}]"),
            (Self::Operator(token), [first]) if is_among(PREFIX, token) => {
                format!("{token} {first}")
            }
            (Self::Operator(token), [left, right]) if is_among(INFIX, token) => {
                format!("{left} {token} {right}")
            }
            (Self::Postfix(token @ ("++" | "--")), [first]) => format!("{first}{token}"),
            (Self::Cast(_), [first]) => format!("static_cast<{ty}>({first})"),
            (Self::New(_), _) => format!("new {ty}({all})"),
            (Self::Construct(_), []) => return Ok(Text::Object(format!("{ty} {OBJECT}{{}}"))),
            (Self::Construct(_), _) => return Ok(Text::Object(format!("{ty} {OBJECT}({all})"))),
            (Self::List(_), _) => return Ok(Text::Object(format!("{ty} {OBJECT}{{{all}}}"))),
            (Self::Convert(_), [first]) => {
                return Ok(Text::Object(format!("{ty} {OBJECT} = {first}")));
            }
            (Self::Base(_), _) => return Ok(Text::Base(ty.to_owned(), all)),
            _ => return Err(self.refuse(operands.len())),
        }))
    }

    fn refuse(self, count: usize) -> Error {
        let what = match self {
            Self::Operator(token) => format!("no operator '{token}'"),
            Self::Postfix(token) => format!("no postfix operator '{token}'"),
            Self::Name(name) => format!("no plain name, such as '{name}',"),
            Self::Method(name) | Self::Field(name) => format!("no member, such as '{name}',"),
            _ => "no conversion".to_owned(),
        };
        let plural = if count == 1 { "" } else { "s" };
        Error::new(format!("{what} takes {count} operand{plural}"))
    }
}

/// The text of [`Form::Written`] with its operands. Outside its literals it is checked as a name is.
fn substitute(text: &str, operands: &[String]) -> Result<String> {
    let refuse = |fault: &str| Error::new(format!("{text:?} is not an expression: {fault}"));
    let (mut whole, mut outside) = (String::new(), String::new());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let word = outside.rsplit(|it: char| !it.is_alphanumeric()).next();
        let word = word.unwrap_or_default();
        let follows_digits = word.starts_with(|it: char| it.is_ascii_digit());
        match character {
            '$' if characters.peek().is_some_and(char::is_ascii_digit) => {
                let digits = std::iter::from_fn(|| characters.next_if(char::is_ascii_digit));
                let digits: String = digits.collect();
                let operand = digits.parse().ok().and_then(|at: usize| operands.get(at));
                let operand = operand.ok_or_else(|| refuse(&format!("there is no ${digits}")))?;
                whole += &format!(" {operand} ");
                outside.push('_');
            }
            '"' if word.ends_with('R') => return Err(refuse("it has a raw string")),
            '\'' if follows_digits => {}
            '"' | '\'' => {
                let inside = literal(&mut characters, character);
                let inside = inside.ok_or_else(|| refuse("a literal does not end on its line"))?;
                whole += &format!("{character}{inside}{character}");
                outside.push('_');
            }
            _ => {
                whole.push(character);
                outside.push(character);
            }
        }
    }
    let fault = "its brackets do not match, or it has a brace, a semicolon or a comment";
    checked(&outside).map_err(|_| refuse(fault))?;
    Ok(whole)
}

/// Takes the rest of a literal, and gives its contents with no trigraph and no `@`, which a query replaces.
fn literal(characters: &mut impl Iterator<Item = char>, quote: char) -> Option<String> {
    let (mut inside, mut is_escaped) = (String::new(), false);
    loop {
        let character = characters.next().filter(|it| !"\n\r\0".contains(*it))?;
        match character {
            '@' if is_escaped => inside += "100",
            _ if is_escaped => inside.push(character),
            _ if character == quote => return Some(inside),
            '@' => inside += "\\100",
            '?' => inside += "\\?",
            _ => inside.push(character),
        }
        is_escaped = character == '\\' && !is_escaped;
    }
}

/// A name, unless it could end the construct that it is written into or start another.
pub(super) fn checked(name: &str) -> Result<&str> {
    let mut depth = Some(0_usize);
    for character in name.chars() {
        depth = match character {
            '(' | '[' => depth.map(|depth| depth + 1),
            ')' | ']' => depth.and_then(|depth| depth.checked_sub(1)),
            ';' | '{' | '}' | '#' | '"' | '\\' | '@' => None,
            _ if character.is_control() => None,
            _ => depth,
        };
    }
    let has_token = ["//", "/*", "<%", "%>", "%:", "??"].map(|token| name.contains(token));
    match depth == Some(0) && !name.trim().is_empty() && !has_token.contains(&true) {
        true => Ok(name),
        false => Err(Error::new(format!("{name:?} is not a name"))),
    }
}
