//! Splits text into tokens.

use cxxlift_clang::lowering::model::{Error, Result};

/// A line and a column, both counted from 1.
#[derive(Clone, Copy)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub fn error(self, file: &str, message: impl Into<String>) -> Error {
        Error::new(message).at(format!("{file}:{}:{}", self.line, self.column))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    Number,
    /// A string, or the name of a header. Its text has neither quotes nor escapes.
    String,
    Symbol,
    End,
}

#[derive(Clone)]
pub struct Token {
    pub kind: Kind,
    pub text: String,
    pub at: Position,
}

/// The longer ones come first. There is no `>>`, which may close two lists of arguments.
const SYMBOLS: &str =
    ":: -> == != <= >= << && || += -= *= /= ++ -- + - * / % & | ^ ! = < > ( ) [ ] { } . , : ;";

/// The tokens of a text, of which the last is [`Kind::End`].
pub fn tokens(file: &str, source: &str, first_line: u32) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut end = Position {
        line: first_line,
        column: 1,
    };
    for (line, mut rest) in (first_line..).zip(source.trim_start_matches('\u{feff}').lines()) {
        let mut at = Position { line, column: 1 };
        while !rest.is_empty() && !rest.starts_with("//") {
            let mut length = rest.len() - rest.trim_start().len();
            if length == 0 {
                let is_header = tokens.last().is_some_and(|last| last.text == "import");
                let (kind, text);
                (kind, text, length) = token(rest, is_header).map_err(|why| at.error(file, why))?;
                tokens.push(Token { kind, text, at });
            }
            at.column += rest[..length].chars().count() as u32;
            rest = &rest[length..];
        }
        end = at;
    }
    tokens.push(Token {
        kind: Kind::End,
        text: String::new(),
        at: end,
    });
    Ok(tokens)
}

/// The token that starts the rest of a line, and its length there.
fn token(rest: &str, is_header: bool) -> Result<(Kind, String, usize), &'static str> {
    let first = |length: usize, kind: Kind| Ok((kind, rest[..length].to_owned(), length));
    match rest.chars().next().unwrap_or_default() {
        '"' => string(rest),
        '<' if is_header => first(
            rest.find('>').ok_or("the header has no '>'")? + 1,
            Kind::String,
        ),
        '0'..='9' => first(number_length(rest), Kind::Number),
        letter if letter.is_alphabetic() || letter == '_' => {
            let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_');
            first(end.unwrap_or(rest.len()), Kind::Word)
        }
        _ => {
            let symbol = SYMBOLS.split(' ').find(|&it| rest.starts_with(it));
            first(
                symbol.ok_or("this character starts no token")?.len(),
                Kind::Symbol,
            )
        }
    }
}

/// As in C++, a number takes every letter and point that follows it, and the sign of an exponent.
fn number_length(rest: &str) -> usize {
    let mut ends = rest.match_indices(|it: char| !it.is_alphanumeric() && it != '.');
    let end = ends.find(|&(at, it)| !(matches!(it, "+" | "-") && rest[..at].ends_with(['e', 'E'])));
    end.map_or(rest.len(), |(at, _)| at)
}

fn string(rest: &str) -> Result<(Kind, String, usize), &'static str> {
    let (mut text, mut characters) = (String::new(), rest.char_indices().skip(1));
    while let Some((index, character)) = characters.next() {
        text.push(match character {
            '"' => return Ok((Kind::String, text, index + 1)),
            '\\' => match characters.next() {
                Some((_, 'n')) => '\n',
                Some((_, 't')) => '\t',
                Some((_, plain @ ('"' | '\\'))) => plain,
                _ => return Err("the string has an unknown escape"),
            },
            _ => character,
        });
    }
    Err("the string does not end on its line")
}
