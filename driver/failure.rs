//! Why the command stops, and how that is told.

use std::fmt::Display;
use std::io::Write;

/// A reason to exit with status 1.
#[derive(Debug, PartialEq)]
pub enum Failure {
    /// The cause is already on standard error.
    Reported,
    /// A fault in the command line or the environment.
    Message(String),
}

/// The result of a step of the command.
pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    /// Prints the cause, unless that has been done.
    pub fn report(&self) {
        if let Self::Message(message) = self {
            tell(format_args!("cxxlift: error: {message}"));
        }
    }
}

/// Returns a [`Failure::Message`] with formatted text.
macro_rules! fail {
    ($($format:tt)*) => {
        return Err($crate::failure::Failure::Message(format!($($format)*)))
    };
}
pub(crate) use fail;

/// Says what was being attempted when another library's error happened.
pub trait Context<T> {
    /// Makes the error read `attempt: error`.
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|error| Failure::Message(format!("{attempt}: {error}")))
    }
}

/// Writes a line to standard error in one piece, so that parallel builds do not interleave it.
pub fn tell(line: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Makes a panic on any thread read as the compiler's fault and not the user's.
pub fn explain_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.payload_as_str().unwrap_or("panic");
        let place = panic
            .location()
            .map(|at| format!(" ({at})"))
            .unwrap_or_default();
        tell(format_args!(
            "cxxlift: internal error: {cause}{place}\n\
             This is a bug in cxxlift {}. Please report it on the project's issue tracker, with \
             the command line and the output of the same command with -E.",
            env!("CARGO_PKG_VERSION")
        ));
        let backtrace = std::backtrace::Backtrace::capture();
        if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            tell(backtrace);
        }
    }));
}
