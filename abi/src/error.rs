//! The one error type of the libraries.

use std::fmt;

/// The result of anything that can be misused, or be given what is unsupported.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where. It prints as `file:line:column: error: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    position: Option<String>,
    function: Option<String>,
    sequel: String,
}

impl Error {
    /// An error with no position yet.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            position: None,
            function: None,
            sequel: String::new(),
        }))
    }

    /// Gives the error a position, as `file:line:column`, unless it has one.
    #[must_use]
    pub fn at(mut self, position: impl Into<Option<String>>) -> Self {
        self.0.position = self.0.position.take().or(position.into());
        self
    }

    /// Names the function being compiled, unless one is named.
    #[must_use]
    pub fn in_function(mut self, name: impl Into<String>) -> Self {
        self.0.function.get_or_insert(name.into());
        self
    }

    /// Says before the cause what it is about, such as which argument of a call.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Adds text to print after the error, such as lines that hold further errors.
    #[must_use]
    pub fn followed_by(mut self, text: &str) -> Self {
        self.0.sequel.push_str(text);
        self
    }

    /// Rewrites the cause and the text that follows it, as a front end may to show its own names.
    #[must_use]
    pub fn reworded(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        (self.0.message, self.0.sequel) = (rewrite(&self.0.message), rewrite(&self.0.sequel));
        self
    }

    /// The cause, without position or function.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The position in the source, as `file:line:column`.
    pub fn position(&self) -> Option<&str> {
        self.0.position.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.0.position {
            write!(out, "{position}: ")?;
        }
        write!(out, "error: {}", self.0.message)?;
        if let Some(function) = &self.0.function {
            write!(out, " (in function '{function}')")?;
        }
        out.write_str(&self.0.sequel)
    }
}

impl std::error::Error for Error {}
