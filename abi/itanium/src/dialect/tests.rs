use std::path::Path;

#[test]
fn every_rule_is_documented_with_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(root.join("docs/conformance.md")).unwrap();
    // Each part's cases are named from a folder of its own.
    let parts = [
        (super::calls::ALL, "fixtures"),
        (super::layout::ALL, "fixtures/layout"),
        (super::tables::ALL, "fixtures"),
    ];
    for (rules, folder) in parts {
        for rule in rules {
            check_row(&page, rule, &root.join(folder));
        }
    }
}

fn check_row(page: &str, rule: &str, folder: &Path) {
    let is_its_row = |line: &&str| line.starts_with(&format!("| `{rule}`"));
    let row = page.lines().find(is_its_row);
    let row = row.unwrap_or_else(|| panic!("{rule} has no row"));
    let cell = row.trim_end_matches('|').rsplit('|').next().unwrap();
    let cases: Vec<_> = cell.split('`').skip(1).step_by(2).collect();
    // A rule that g++ 12 cannot confirm is tested by a query.
    assert!(
        !cases.is_empty() || cell.contains("*query*"),
        "{rule} has no case"
    );
    for case in cases {
        let path = folder.join(case);
        assert!(
            path.is_dir() || path.with_extension("cpp").is_file(),
            "{rule}: no {case}"
        );
    }
}
