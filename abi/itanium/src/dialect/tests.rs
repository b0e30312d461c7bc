use std::path::Path;

#[test]
fn every_rule_is_documented_with_a_case() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(root.join("docs/conformance.md")).unwrap();
    let groups = [
        super::layout::ALL,
        super::calls::ALL,
        super::tables::ALL,
        super::names::ALL,
    ];
    for rule in groups.concat() {
        let is_its_row = |line: &&str| line.starts_with(&format!("| `{rule}`"));
        let row = page.lines().find(is_its_row);
        let row = row.unwrap_or_else(|| panic!("{rule} has no row"));
        let cell = row.trim_end_matches('|').rsplit('|').next().unwrap();
        let cases: Vec<_> = cell.split('`').skip(1).step_by(2).collect();
        assert!(!cases.is_empty(), "{rule} has no case");
        for case in cases {
            let path = root.join("fixtures").join(case);
            assert!(
                path.is_dir()
                    || path.with_extension("cpp").is_file()
                    || path.with_extension("c").is_file()
                    || root.join("abi/itanium/tests").join(case).is_file(),
                "{rule}: no {case}"
            );
        }
    }
}
