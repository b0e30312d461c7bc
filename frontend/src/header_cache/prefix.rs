//! Finds the `#include` lines that a source file starts with.
//!
//! The scan stops at anything that it is not sure of, and at any comment that Clang might warn
//! about, because Clang never sees the bytes that the prefix replaces.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// The name of the file that holds a prefix, which exists only in Clang's memory.
const FILE_NAME: &str = "<cxxlift prefix>";

#[derive(Debug, PartialEq)]
pub(super) struct Prefix {
    /// The directives, one to a line and without comments, so that files can share them.
    pub(super) text: Vec<u8>,
    /// Where to imagine that text. It is beside the source if a directive searches from there.
    pub(super) path: PathBuf,
    /// How many bytes of the source it replaces. They end a line.
    pub(super) length: usize,
}

impl Prefix {
    pub(super) fn of(source: &Path, contents: &[u8]) -> Option<Self> {
        let mut prefix = Self {
            text: Vec::new(),
            path: FILE_NAME.into(),
            length: 0,
        };
        let mut rest = contents.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(contents);
        while let Some(line) = skip_blanks(rest) {
            if let Some(next) = skip_line_end(line) {
                rest = next;
            } else if let Some((header, next)) = include(line) {
                prefix.text.extend([b"#include ", header, b"\n"].concat());
                if header.starts_with(b"\"") {
                    prefix.path = beside(source);
                }
                prefix.length = contents.len() - next.len();
                rest = next;
            } else {
                break;
            }
        }
        (prefix.length > 0).then_some(prefix)
    }
}

/// The prefix's name in the source's directory. That is spelled exactly as in the source's name,
/// which `Path` would tidy, because it becomes part of the names of the headers found there.
fn beside(source: &Path) -> PathBuf {
    let source = source.as_os_str().as_bytes();
    let directory = source.iter().rposition(|&byte| byte == b'/');
    let directory = &source[..directory.map_or(0, |slash| slash + 1)];
    OsString::from_vec([directory, FILE_NAME.as_bytes()].concat()).into()
}

/// The header that a line includes, with its brackets or quotes, and what follows the line.
fn include(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let name = skip_blanks(skip_blanks(line.strip_prefix(b"#")?)?.strip_prefix(b"include")?)?;
    let closing = match name.first()? {
        b'<' => b'>',
        b'"' => b'"',
        _ => return None,
    };
    let length = name[1..]
        .iter()
        .position(|&byte| byte == closing || byte == b'\n')?
        + 2;
    let (header, rest) = name.split_at(length);
    (header.ends_with(&[closing]) && is_unremarkable(header)).then_some(())?;
    Some((header, skip_line_end(skip_blanks(rest)?)?))
}

/// Skips spaces and comments, up to the end of the line.
fn skip_blanks(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..] => rest,
            [b'/', b'/', rest @ ..] => {
                let (comment, rest) =
                    rest.split_at(rest.iter().position(|&b| b == b'\n' || b == b'\r')?);
                is_unremarkable(comment).then_some(rest)?
            }
            [b'/', b'*', rest @ ..] => {
                let (comment, rest) = rest.split_at(find(rest, b"*/")? + 2);
                (is_unremarkable(comment) && find(comment, b"/*").is_none()).then_some(rest)?
            }
            _ => return Some(text),
        };
    }
}

fn skip_line_end(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"\n")
        .or_else(|| text.strip_prefix(b"\r\n"))
}

/// Whether text is UTF-8 with no zero byte, trigraph or line that a backslash continues.
fn is_unremarkable(text: &[u8]) -> bool {
    let is_continued = |line: &str| line.trim_end().ends_with('\\');
    str::from_utf8(text).is_ok_and(|text| {
        !text.contains('\0') && !text.contains("??") && !text.split(['\n', '\r']).any(is_continued)
    })
}

fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    text.windows(wanted.len())
        .position(|window| window == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The prefix's text, and what is left of the source.
    fn split(source: &str) -> Option<(String, &str)> {
        let prefix = Prefix::of(Path::new("src/a.cpp"), source.as_bytes())?;
        Some((
            String::from_utf8(prefix.text).unwrap(),
            &source[prefix.length..],
        ))
    }

    #[test]
    fn comments_and_spacing_do_not_matter() {
        let source =
            "\u{feff}/* ©\n */\n\n  # include<a//b> // why\r\n#include \"c\"\n// next\nint x;";
        let expected = "#include <a//b>\n#include \"c\"\n".to_owned();
        assert_eq!(split(source), Some((expected, "// next\nint x;")));
    }

    #[test]
    fn it_ends_before_anything_doubtful() {
        for rest in [
            "#define A\n#include <b>\n",
            "#include HEADER\n",
            "#include_next <b>\n",
            "#include <b> junk\n",
            "#include <b\n>\n",
            "#include <b>",
            "// continued \\\n#include <b>\n",
            "/* /* nested */\n#include <b>\n",
            "/* unfinished\n#include <b>\n",
            "// trigraph ??/\n#include <b>\n",
        ] {
            assert_eq!(split(rest), None, "{rest}");
            let source = format!("#include <a>\n{rest}");
            assert_eq!(split(&source), Some(("#include <a>\n".to_owned(), rest)));
        }
    }

    #[test]
    fn only_quotes_tie_it_to_the_directory() {
        let path = |text: &[u8]| Prefix::of(Path::new("src/a.cpp"), text).unwrap().path;
        assert_eq!(path(b"#include <a>\n"), Path::new(FILE_NAME));
        assert_eq!(path(b"#include \"a\"\n"), Path::new("src").join(FILE_NAME));
    }
}
