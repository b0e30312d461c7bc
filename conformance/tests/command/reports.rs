//! The XML and the page, read back with a parser.

use roxmltree::{Document, Node, ParsingOptions};

use crate::{Desk, GCC};

const MARKUP: &str = "</pre><script>alert('&')</script>]]>";

/// Three cases. The mock compiler rejects two with awkward messages, and one of those is known.
fn run(desk: &Desk, jobs: &str) -> [String; 3] {
    for (name, header) in [
        ("layout/fine", ""),
        ("layout/odd <name>", ""),
        ("rtti/odd", "// g++ differs: It is \"odd\".\n"),
    ] {
        let source = format!("{header}// {MARKUP}\nint main() {{}}\n");
        desk.write(&format!("cases/{name}.cpp"), &source);
        desk.write(&format!("cases/{name}.stdout"), "");
    }
    let mock = desk.mock(&format!(
        r#"case $* in *odd*) printf "error: {MARKUP} \033[31m \000 \377 é\n" >&2; exit 1;; esac"#
    ));
    let more = "--cases cases --only layout/ --only rtti/ --html site/page.html --junit ci.xml -j";
    let more: Vec<_> = more.split(' ').chain([jobs]).collect();
    let run = desk.compare([GCC, mock], &more);
    run.assert(1, &["total", "1", "1", "1"]);
    [run.stdout, desk.read("ci.xml"), desk.read("site/page.html")]
}

fn all<'a>(document: &'a Document, tag: &str) -> Vec<Node<'a, 'a>> {
    document
        .descendants()
        .filter(|it| it.has_tag_name(tag))
        .collect()
}

fn text(node: Node) -> String {
    let pieces = node.descendants().filter(Node::is_text);
    pieces.filter_map(|it| it.text()).collect()
}

#[test]
fn messages_and_programs_stay_text() {
    let [stdout, xml, page] = run(&Desk::new(), "2");
    let message = format!("error: {MARKUP} \\u{{1b}}[31m \\u{{0}} \u{fffd} é");
    assert!(stdout.contains(&message), "{stdout}");

    let xml = Document::parse(&xml).unwrap();
    let totals =
        ["tests", "failures", "skipped"].map(|it| xml.root_element().attribute(it).unwrap());
    assert_eq!(totals, ["3", "1", "1"]);
    let failure = all(&xml, "failure")[0];
    assert_eq!(
        failure.parent().unwrap().attribute("name"),
        Some("layout/odd <name>")
    );
    assert!(failure.attribute("message").unwrap().ends_with(&message));
    assert!(text(failure).contains(&format!("// {MARKUP}\nint main() {{}}\n")));
    assert!(
        all(&xml, "skipped")[0]
            .attribute("message")
            .unwrap()
            .ends_with("It is \"odd\".")
    );

    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let page = Document::parse_with_options(&page, options).unwrap();
    assert!(all(&page, "script").is_empty());
    assert!(
        all(&page, "pre")
            .into_iter()
            .any(|it| text(it).contains(&message))
    );
    let rows: Vec<_> = all(&page, "tr").into_iter().map(text).collect();
    let row = |number: &str| rows.iter().find(|it| it.starts_with(number)).unwrap();
    assert!(
        row("2.4").ends_with("101") && row("2.9").ends_with("010"),
        "{rows:?}"
    );
    assert!(row("5.1").ends_with("not run"));
}

#[test]
fn they_are_the_same_for_any_number_of_jobs() {
    let desk = Desk::new();
    assert_eq!(run(&desk, "1"), run(&desk, "3"));
}
