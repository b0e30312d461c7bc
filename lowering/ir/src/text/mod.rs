//! The IR as text, for dumps and for tests.
//!
//! ```text
//! declare External @puts never_throws
//!
//! data Internal @greeting: 3 bytes, String
//!     "hi\x00"
//!
//! function External @f -> I32
//!     slot0: 4 bytes, align 4
//!   b0(v0: I32):
//!     Store [slot0], v0
//!     v1: I8 = SLt v0, 0:I32       ; a comment
//!     Branch v1, b1, b2(v0)
//!   b1() cold:
//!     v2: I32 = Call @puts(@greeting)
//!     Jump b2(v2)
//!   b2(v3: I32):
//!     Return v3
//! ```
//!
//! - A line holds one thing, and indentation means nothing. Operations have their names in [`Op`].
//! - A floating value is written where it is used. `5` is an `I64`, `1.5` an `F64` and `1.5f` an `F32`.
//!   Any other constant is its bits and its type, as in `5:I8`.
//! - What is promised of an instruction follows it, as in `Add v0, 1 exact`.
//!   An access may have a [`Tag`](crate::Tag), as in `Load [v0] kinds 1 member 5 at 8`.
//! - What is promised of a parameter has a line before the blocks: `pointee 0: 8 bytes restricted`.
//! - A function or a call says `passing(...) giving(...)` only if its values are not simply each in the
//!   next register.
//! - Left out are blocks that nothing reaches, undefined symbols that nothing mentions, and what refers
//!   to the source: locations, and where a debugger finds variables.
//!
//! [`Op`]: crate::Op

mod names;
mod parse;
mod parse_body;
mod print;
mod print_body;
mod scanner;
mod signatures;

pub use self::names::Names;
pub use self::parse::parse;
pub use self::print::{print, print_function};
pub(crate) use self::print_body::{describe_exit, describe_inst};
pub use self::scanner::SyntaxError;

fn displaced(base: impl std::fmt::Display, offset: impl Into<i64>) -> String {
    match offset.into() {
        0 => base.to_string(),
        offset => format!("{base}{offset:+}"),
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", text.as_ref().escape_ascii())
}
