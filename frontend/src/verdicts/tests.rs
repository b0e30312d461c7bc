//! Walks Clang's lists of attributes, pragmas and builtins.

use std::collections::BTreeSet;

use cxxlift_clang_bridge::{Unit, attribute_names, feature_names, parse, parsed_attribute_names};

use super::table::Table;
use super::{Verdict, attributes, builtins, features, pragmas};

fn list(flags: &[&str], names: fn(Unit<'_>) -> Vec<String>) -> Vec<String> {
    parse(&[flags, &["/dev/null"]].concat(), names).unwrap()
}

/// Each of Clang's names has a verdict, and each of the table's stands for one of Clang's, once.
fn covers(table: &Table, names: BTreeSet<String>) {
    let unjudged: Vec<_> = (names.iter().filter(|name| table.verdict(name).is_none())).collect();
    assert!(unjudged.is_empty(), "no verdict: {unjudged:?}");

    let (mut seen, mut wrong) = (BTreeSet::new(), Vec::new());
    table.for_each(|entry, verdict| {
        let is_right = match entry.strip_suffix('*') {
            Some(prefix) => {
                matches!(verdict, Verdict::Refused(_))
                    && names.iter().any(|name| name.starts_with(prefix))
            }
            None => names.contains(&entry),
        };
        if !is_right || !seen.insert(entry.clone()) {
            wrong.push(entry);
        }
    });
    assert!(wrong.is_empty(), "unknown, repeated or too wide: {wrong:?}");

    for name in &names {
        let is_refused = matches!(table.verdict(name), Some(Verdict::Refused(_)));
        assert_eq!(table.refuses(name), is_refused, "{name}");
    }

    let mut counts = [0; 3];
    for verdict in names.iter().filter_map(|name| table.verdict(name)) {
        match verdict {
            Verdict::Honoured => counts[0] += 1,
            Verdict::Harmless(_) => counts[1] += 1,
            Verdict::Refused(_) => counts[2] += 1,
        }
    }
    println!("honoured, harmless, refused: {counts:?}");
}

#[test]
fn every_attribute_has_a_verdict() {
    covers(&attributes::TABLE, attribute_names().into_iter().collect());
}

#[test]
fn every_attribute_that_a_feature_test_knows_has_a_verdict() {
    let in_ast = attribute_names();
    let others = (parsed_attribute_names().into_iter()).filter(|name| !in_ast.contains(name));
    covers(&attributes::PARSED, others.collect());
}

#[test]
fn every_feature_has_a_verdict() {
    covers(&features::TABLE, feature_names().into_iter().collect());
}

#[test]
fn every_pragma_has_a_verdict() {
    // Some are known only under an option.
    let options: [&[&str]; 3] = [
        &["-xc++"],
        &["-xc++", "-fms-extensions", "-fopenmp", "-fopenacc"],
        &["-xcl", "-cl-no-stdinc"],
    ];
    let names = options
        .into_iter()
        .flat_map(|flags| list(flags, |unit| unit.pragma_names()));
    covers(
        &pragmas::TABLE,
        names.map(|it| it.replace(' ', "/")).collect(),
    );
}

#[test]
fn every_builtin_has_a_verdict() {
    let names = list(&["-xc++"], |unit| unit.builtin_names());
    covers(&builtins::TABLE, names.into_iter().collect());
}

#[test]
fn what_no_table_lists_is_refused() {
    let refusal = builtins::check("__builtin_future").unwrap_err();
    assert_eq!(
        refusal.message(),
        "the builtin '__builtin_future' is not supported"
    );
    let refusal = pragmas::refusal("clang future");
    assert_eq!(refusal.unwrap(), "'#pragma clang future' is not supported");
}

/// `CXXLIFT_BLESS=1` writes the page instead.
#[test]
fn the_page_of_refusals_is_that_of_the_tables() {
    let mut page = String::from(
        "# Refusals\n\nThis page is made from [the tables](../frontend/src/verdicts), by running their \
         tests with `CXXLIFT_BLESS=1`.\nAs in a shell, `a{b,c}` stands for `ab` and `ac`. A `*` stands \
         for every ending that is not\n[honoured or harmless](extensions.md). Attributes go by Clang's \
         names for them, and `/` parts the words of a pragma.\n",
    );
    for (title, table) in [
        ("Attributes", &attributes::TABLE),
        ("Pragmas", &pragmas::TABLE),
        ("Builtins", &builtins::TABLE),
        ("Features and extensions", &features::TABLE),
        ("Macros that are not predefined", &features::MACROS),
    ] {
        page += &format!("\n## {title}\n\n| Reason | Refused |\n|---|---|\n");
        for (verdict, patterns) in table.rows {
            if let Verdict::Refused(reason) = verdict {
                let names: Vec<_> = patterns.split_whitespace().collect();
                let reason = reason.replace('<', "&lt;");
                page += &format!("| {reason} | `{}` |\n", names.join("` `"));
            }
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/refusals.md");
    if std::env::var_os("CXXLIFT_BLESS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page);
}
