//! What the parser accepts, and how it refuses the rest.

use cxxlift_ir::text::{Names, parse, print};

fn reprint(text: &str) -> String {
    let program = parse(text).unwrap();
    print(&program, &Names::new(&program, |_| None))
}

#[test]
fn every_kind_of_symbol_is_read_back() {
    let text = include_str!("symbols.ir");
    assert_eq!(reprint(text), text);
    assert_eq!(
        reprint(&format!("\u{feff}{}", text.replace('\n', " ; note\r\n"))),
        text
    );
}

#[test]
fn an_error_names_its_line() {
    for (lines, line, cause) in [
        ("b0():\nReturn v1", 3, "v1 is not defined"),
        ("b0():\nJump b7", 3, "expected a block"),
        ("b0():\nCall @g()\nReturn", 3, "@g is not declared"),
        ("b0():\nStore [slot0], 1\nReturn", 3, "slot0 is not defined"),
        ("b0(v0: I8, v0: I8):\nReturn", 2, "v0 is defined twice"),
        (
            "b0():\nv1: I8 = Frob 1\nReturn",
            3,
            "expected an instruction",
        ),
        ("b0():\nv1: I8 = Add 1, 2\nReturn", 1, "its types are wrong"),
        (
            "b0():\nv4000000000: I64 = Neg 1\nReturn",
            3,
            "expected an instruction",
        ),
        ("b0():\nBreakpoint é\nReturn", 3, "the end of the line"),
        (
            "b0():\nTrap\ndata Weak @d: 16 bytes, Writable\n8: Absolute @f\n0: Absolute @f",
            4,
            "not in order",
        ),
        ("b0():\nBreakpoint", 1, "has no exit"),
    ] {
        let error = parse(&format!("function External @f\n{lines}")).unwrap_err();
        assert!(
            error.line == line && error.message.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn no_prefix_of_a_program_makes_the_parser_panic() {
    let text = include_str!("symbols.ir");
    let refused = (0..text.len()).filter(|&end| parse(&text[..end]).is_err());
    assert!(refused.count() > text.len() / 2);
}
