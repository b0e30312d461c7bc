//! Finds the directives that a source file starts with.
//!
//! The scan stops at anything that it is not sure of, and at any comment that Clang might warn
//! about, because Clang never sees the bytes that the prefix replaces.

/// The directives that mean the same wherever they stand, apart from `#include`.
const MOVABLE: [&[u8]; 10] = [
    b"define",
    b"undef",
    b"if",
    b"ifdef",
    b"ifndef",
    b"elif",
    b"elifdef",
    b"elifndef",
    b"else",
    b"endif",
];

/// A place after an `#include` where the source can be divided.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Cut {
    pub(super) directive_count: usize,
    pub(super) text_end: usize,
    /// How many bytes of the source come before it. They end a line.
    pub(super) source_end: usize,
}

#[derive(Debug, Default)]
pub(super) struct Prefix {
    /// The directives, one to a line and without the comments between them, so that files can share them.
    pub(super) text: Vec<u8>,
    /// The line of the source that each stands on.
    pub(super) lines: Vec<u32>,
    pub(super) cuts: Vec<Cut>,
}

impl Prefix {
    pub(super) fn of(contents: &[u8]) -> Self {
        let mut prefix = Self::default();
        let mut rest = contents.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(contents);
        let (mut line_number, mut counted) = (1, 0);
        let (mut conditions, mut has_new_include) = (0, false);
        while let Some(line) = skip_blanks(rest) {
            if let Some(next) = skip_line_end(line) {
                rest = next;
                continue;
            }
            let Some((name, operand, next)) = directive(line) else {
                break;
            };
            let start = contents.len() - line.len();
            line_number += contents[counted..start]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count();
            counted = start;
            prefix.lines.push(line_number as u32);
            prefix
                .text
                .extend([b"#", name, b" ", operand, b"\n"].concat());
            conditions += i32::from(name.starts_with(b"if")) - i32::from(name == b"endif");
            has_new_include |= name == b"include";
            if conditions == 0 && std::mem::take(&mut has_new_include) {
                prefix.cuts.push(Cut {
                    directive_count: prefix.lines.len(),
                    text_end: prefix.text.len(),
                    source_end: contents.len() - next.len(),
                });
            }
            rest = next;
        }
        prefix
    }
}

/// The name and the operand of a directive that is all on one line, and what follows the line.
fn directive(line: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let end = line.iter().position(|&byte| byte == b'\n')? + 1;
    let (whole, next) = line.split_at(end);
    let text = skip_blanks(whole.strip_prefix(b"#")?)?;
    let (name, operand) =
        text.split_at(text.iter().position(|byte| !byte.is_ascii_alphanumeric())?);
    let operand = skip_blanks(operand)?;
    if name == b"include" {
        let header = header_name(operand)?;
        skip_line_end(skip_blanks(&operand[header.len()..])?)?;
        return Some((name, header, next));
    }
    let hazards: [&[u8]; 4] = [b"/*", b"R\"", b"__LINE__", b"__FILE"];
    let is_movable = MOVABLE.contains(&name)
        && is_unremarkable(whole)
        && hazards.iter().all(|hazard| find(operand, hazard).is_none());
    is_movable.then_some((name, operand.trim_ascii_end(), next))
}

/// The name that text starts with, with its brackets or quotes.
fn header_name(text: &[u8]) -> Option<&[u8]> {
    let closing = match text.first()? {
        b'<' => b'>',
        b'"' => b'"',
        _ => return None,
    };
    let name = &text[..text[1..].iter().position(|&byte| byte == closing)? + 2];
    is_unremarkable(name).then_some(name)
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

/// Whether text is UTF-8 with no zero byte, trigraph, line that a backslash continues or that a lone
/// carriage return ends, or character that changes the direction of writing.
fn is_unremarkable(text: &[u8]) -> bool {
    let is_continued = |line: &str| line.trim_end().ends_with('\\');
    str::from_utf8(text).is_ok_and(|text| {
        !text.contains(|c| matches!(c, '\0' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
            && !text.contains("??")
            && !text
                .lines()
                .any(|line| is_continued(line) || line.contains('\r'))
    })
}

fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    text.windows(wanted.len())
        .position(|window| window == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text up to the last cut, and what is left of the source.
    fn split(source: &str) -> Option<(String, &str)> {
        let prefix = Prefix::of(source.as_bytes());
        let cut = prefix.cuts.last()?;
        let text = String::from_utf8(prefix.text[..cut.text_end].to_vec()).unwrap();
        Some((text, &source[cut.source_end..]))
    }

    #[test]
    fn comments_and_spacing_do_not_matter() {
        let source =
            "\u{feff}/* ©\n */\n\n  # include<a//b> // why\r\n#include \"c\"\n// next\nint x;";
        let expected = "#include <a//b>\n#include \"c\"\n".to_owned();
        assert_eq!(split(source), Some((expected, "// next\nint x;")));
        assert_eq!(Prefix::of(source.as_bytes()).lines, [4, 5]);
    }

    #[test]
    fn it_is_cut_after_includes_and_outside_conditions() {
        let source = "#define A(x) x\n#include <a>\n#ifdef B\n#include <b>\n#endif\n#undef A\n#if C\n#include <c>\n";
        let counts = Prefix::of(source.as_bytes()).cuts.into_iter();
        assert_eq!(Vec::from_iter(counts.map(|it| it.directive_count)), [2, 5]);
    }

    #[test]
    fn it_ends_before_anything_doubtful() {
        for rest in [
            "#define A \\\n#include <b>\n",
            "#define A 1 /*\n#include <b>\n*/\n",
            "#if __LINE__\n#include <b>\n#endif\n",
            "#pragma pack(1)\n#include <b>\n",
            "#include HEADER\n",
            "#include_next <b>\n",
            "#include <b> junk\n",
            "#include <b\n>\n",
            "#include <b>",
            "// continued \\\n#include <b>\n",
            "/* /* nested */\n#include <b>\n",
            "/* unfinished\n#include <b>\n",
            "/* lone \r */\n#include <b>\n",
            "// trigraph ??/\n#include <b>\n",
        ] {
            assert_eq!(split(rest), None, "{rest}");
            let source = format!("#include <a>\n{rest}");
            assert_eq!(split(&source), Some(("#include <a>\n".to_owned(), rest)));
        }
    }
}
