//! `@file` arguments, in g++'s syntax: words split at white space, with quotes and backslashes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::failure::{Context, Result, fail};
use crate::output;

/// How deeply response files may name one another. Only a cycle gets this far.
const MAX_DEPTH: usize = 64;

/// Replaces each `@file` with the arguments in that file.
pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::with_capacity(arguments.len());
    expand_into(&mut expanded, arguments, 0)?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, arguments: Vec<OsString>, depth: usize) -> Result {
    for argument in arguments {
        let Some(name) = argument.as_bytes().strip_prefix(b"@") else {
            expanded.push(argument);
            continue;
        };
        let path = Path::new(OsStr::from_bytes(name));
        let file = format!("response file '{}'", path.display());
        if depth == MAX_DEPTH {
            fail!("{file} includes itself, or is nested more than {MAX_DEPTH} deep");
        }
        let text = std::fs::read(path).context(format_args!("cannot read {file}"))?;
        expand_into(expanded, split(&text).context(file)?, depth + 1)?;
    }
    Ok(())
}

fn split(text: &[u8]) -> std::result::Result<Vec<OsString>, &'static str> {
    if text.contains(&0) {
        return Err("it holds a zero byte; save it as UTF-8");
    }
    let mut bytes = text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .iter()
        .copied();
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut open_quote = None;
    while let Some(byte) = bytes.next() {
        match (byte, open_quote) {
            (b'\\', _) => word.get_or_insert_default().extend(bytes.next()),
            (_, Some(quote)) if byte == quote => open_quote = None,
            (b'"' | b'\'', None) => {
                open_quote = Some(byte);
                word.get_or_insert_default();
            }
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if open_quote.is_some() {
        return Err("a quotation mark is never closed");
    }
    Ok(words
        .into_iter()
        .chain(word)
        .map(OsString::from_vec)
        .collect())
}

/// Writes a response file that holds exactly `arguments`, and gives the argument that names it.
pub fn write(path: &Path, arguments: &[OsString]) -> Result<OsString> {
    output::write(path, &join(arguments))?;
    Ok([OsStr::new("@"), path.as_os_str()].into_iter().collect())
}

fn join(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for argument in arguments {
        text.push(b'"');
        for &byte in argument.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes_keep_a_word_together() {
        let words = split(b"\xef\xbb\xbf-DA='\"x y\"'\r\n\ta\\ b.cpp \"\" #c").unwrap();
        assert_eq!(words, ["-DA=\"x y\"", "a b.cpp", "", "#c"]);
    }

    #[test]
    fn an_open_quote_is_an_error() {
        assert!(split(b"-DA='x").is_err());
    }

    #[test]
    fn joining_undoes_splitting() {
        let words = ["a b", "", "it's", "\"\\\n"].map(OsString::from);
        assert_eq!(split(&join(&words)).unwrap(), words);
    }
}
