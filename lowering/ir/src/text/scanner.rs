//! Reads the words, numbers and strings of one line.

use std::fmt;
use std::str::FromStr;

use crate::{LANES, SCALARS, Scalar};

/// Why a text is not a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// The number of the line, counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for SyntaxError {}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// The largest number that a value, block, slot or scope may have, since a table grows to hold its
/// largest.
const LARGEST_ID: u32 = 1 << 24;

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// What is left of a line. It never starts with a space or a comment.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    line: usize,
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    /// The lines of a text that hold anything.
    pub fn lines(text: &'a str) -> impl Iterator<Item = Self> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let start = |(line, rest)| {
            let mut scanner = Self { line, rest };
            scanner.take(0);
            scanner
        };
        lines.map(start).filter(|line| !line.is_done())
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        let rest = rest.trim_start();
        self.rest = if rest.starts_with(';') { "" } else { rest };
        taken
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let (line, message) = (self.line, message.into());
        Err(SyntaxError { line, message })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        self.error(format!("expected {what} at '{}'", self.rest))
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn finish(&self) -> Parsed<()> {
        match self.is_done() {
            true => Ok(()),
            false => self.expected("the end of the line"),
        }
    }

    pub fn starts_with(&self, sign: char) -> bool {
        self.rest.starts_with(sign)
    }

    /// The next word, which is left in place. It is empty if something else comes next.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start_matches(is_in_word);
        &self.rest[..self.rest.len() - rest.len()]
    }

    pub fn word(&mut self) -> &'a str {
        self.take(self.peek().len())
    }

    /// Takes a whole word or a sign, if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = match text.chars().all(is_in_word) {
            true => self.peek() == text,
            false => self.rest.starts_with(text),
        };
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.eat(text) {
            true => Ok(()),
            false => self.expected(&format!("'{text}'")),
        }
    }

    /// Takes the next word if `meaning` gives it one.
    pub fn try_word<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        meaning(self.peek()).inspect(|_| _ = self.word())
    }

    pub fn known<T>(&mut self, what: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        self.try_word(meaning)
            .map_or_else(|| self.expected(what), Ok)
    }

    /// Takes the next word if it is how one of the choices prints.
    pub fn one_of<T: fmt::Debug + Copy>(&mut self, choices: &[T]) -> Option<T> {
        self.try_word(|word| choices.iter().copied().find(|it| format!("{it:?}") == word))
    }

    /// Takes a word such as `v7`, and gives its number.
    pub fn id(&mut self, prefix: &str) -> Option<u32> {
        let number = |word: &str| word.strip_prefix(prefix)?.parse().ok();
        self.try_word(|word| number(word).filter(|&number| number <= LARGEST_ID))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let sign = usize::from(self.rest.starts_with(['+', '-']));
        let rest = self.rest[sign..].trim_start_matches(|it: char| it.is_ascii_digit());
        let length = self.rest.len() - rest.len();
        let Ok(number) = self.rest[..length].parse() else {
            return self.expected("a number that fits");
        };
        self.take(length);
        Ok(number)
    }

    /// The displacement that may follow an address.
    pub fn offset<T: FromStr + Default>(&mut self) -> Parsed<T> {
        match self.rest.starts_with(['+', '-']) {
            true => self.number(),
            false => Ok(T::default()),
        }
    }

    /// The characters of a number of any kind.
    pub fn numeral(&mut self) -> &'a str {
        let rest = self
            .rest
            .trim_start_matches(|it| is_in_word(it) || it == '-');
        self.take(self.rest.len() - rest.len())
    }

    pub fn scalar(&mut self) -> Parsed<Scalar> {
        if self.eat("Vector(") {
            let lane = self.choice("a lane", &LANES)?;
            return self.expect(")").map(|()| Scalar::Vector(lane));
        }
        match self.one_of(&[Scalar::Vector256, Scalar::Vector512]) {
            Some(wide) => Ok(wide),
            None => self.choice("a type", &SCALARS),
        }
    }

    /// Takes the next word, which must be one of the choices. The error calls them `what`.
    pub fn choice<T: fmt::Debug + Copy>(&mut self, what: &str, choices: &[T]) -> Parsed<T> {
        self.one_of(choices).map_or_else(|| self.expected(what), Ok)
    }

    /// Reads items with commas between them, up to and including `end`. An empty `end` means the end of
    /// the line.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !(if end.is_empty() {
            self.is_done()
        } else {
            self.eat(end)
        }) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A string, with the escapes of `escape_ascii`.
    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let Some(inner) = self.rest.strip_prefix('"') else {
            return self.expected("a string");
        };
        let (mut rest, mut bytes) = (inner.as_bytes(), Vec::new());
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        loop {
            let (byte, length) = match rest {
                [b'"', after @ ..] => {
                    self.take(self.rest.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', b'x', high, low, ..] => match digit(high).zip(digit(low)) {
                    Some((high, low)) => ((high << 4 | low) as u8, 4),
                    None => return self.expected("two hexadecimal digits after \\x"),
                },
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', escaped @ (b'\\' | b'"' | b'\''), ..] => (*escaped, 2),
                [] | [b'\\', ..] => return self.expected("a whole string"),
                [plain, ..] => (*plain, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }

    pub fn string(&mut self) -> Parsed<String> {
        String::from_utf8(self.bytes()?).or_else(|_| self.error("the string is not UTF-8"))
    }

    /// The name of a symbol, without its `@`.
    pub fn name(&mut self) -> Parsed<String> {
        self.expect("@")?;
        match self.starts_with('"') {
            true => self.string(),
            false => self.known("a name", |word| (!word.is_empty()).then(|| word.to_owned())),
        }
    }

    /// Reads an alignment, which must be a power of two.
    pub fn align(&mut self) -> Parsed<cxxlift_abi::Align> {
        self.known("an alignment", |word| {
            cxxlift_abi::Align::new(word.parse().ok()?)
        })
    }

    pub fn size(&mut self) -> Parsed<cxxlift_abi::Bytes> {
        self.number().map(cxxlift_abi::Bytes::new)
    }
}
