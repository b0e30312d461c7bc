//! What holds at every point of a run, checked by scripts within gdb.

use crate::session::{LEVELS, Session};

#[test]
fn the_stack_unwinds_from_every_instruction() {
    for level in LEVELS.into_iter().chain(["-O2", "-Os"]) {
        let report = Session::of("unwinding", &[level, "-Wl,-z,now"]).script("unwind.py");
        assert!(!report.contains("wrong"), "{level}\n{report}");
        for visited in [
            "non-virtual thunk",
            "virtual thunk",
            "covariant return thunk",
            "finished",
        ] {
            assert!(
                report.contains(&format!("\n{visited}")),
                "{level}: no {visited}\n{report}"
            );
        }
    }
}

/// The lines `checkpoint frame name = value`, split at the sign.
fn variables(level: &str) -> Vec<(String, String)> {
    let report =
        Session::of("values", &[level, "-g", "-fno-optimize-sibling-calls"]).script("variables.py");
    let pairs = report.lines().filter_map(|line| line.split_once(" := "));
    pairs
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

#[test]
fn a_variable_is_right_or_optimised_out() {
    let reference = variables("-O0");
    assert!(reference.len() > 50, "{reference:?}");
    assert_eq!(variables("-Og"), reference);

    for variable in ["-O2", "-Os"].into_iter().flat_map(variables) {
        let is_right = variable.1 == "<optimized out>" || reference.contains(&variable);
        assert!(is_right, "{variable:?} is wrong");
    }
    let optimised = variables("-O1");
    let (lost, shown): (Vec<_>, Vec<_>) =
        optimised.iter().partition(|it| it.1 == "<optimized out>");
    for variable in &shown {
        assert!(reference.contains(variable), "{variable:?} is wrong");
    }
    assert_eq!(lost.len() + shown.len(), reference.len());
    for kept in [
        "count", "constant", "fetched", "stored", "second", "moved.y", "b",
    ] {
        assert!(
            shown.iter().any(|it| it.0.ends_with(&format!(" {kept}"))),
            "{kept} is lost"
        );
    }
}
