//! Whether a finding blames the right side for the right thing. g++ with a flag that changes its
//! ABI stands for a faulty compiler.

use crate::{CLANG, Desk, GCC};

fn seed(generator: &str) -> [&str; 4] {
    ["--only", generator, "--seeds", "2"]
}

#[test]
fn a_layout_has_both_values_and_a_small_program_that_shows_them() {
    let desk = Desk::new();
    let compilers = [GCC, "g++ -fuse-ld=gold -mlong-double-64"];
    let run = desk.compare(compilers, &seed("hierarchies"));
    run.assert(
        1,
        &[
            "FAILED: random/hierarchies/2: ",
            " of ",
            ": g++ 16, g++ -mlong-double-64 8",
        ],
    );
    run.assert(1, &["shrunk and saved in conform-report/hierarchies_2"]);
    let header = desk.read("conform-report/hierarchies_2/shared.h");
    assert!(
        header.contains("long double") && header.lines().count() < 12,
        "{header}"
    );
    assert!(
        desk.read("conform-report/index.html")
            .contains(header.lines().last().unwrap())
    );

    let again = [
        "--cases",
        "conform-report",
        "--only",
        "hierarchies_2",
        "--out",
        "again",
    ];
    let run = desk.compare(compilers, &again);
    run.assert(
        1,
        &[
            "FAILED: hierarchies_2: g++ -mlong-double-64 -O0 prints",
            "8",
            "16",
        ],
    );
}

#[test]
fn a_call_says_who_calls_whom() {
    let faulty = "g++ -fuse-ld=gold -fpcc-struct-return";
    let run = Desk::new().compare([GCC, faulty], &seed("signatures"));
    run.assert(
        1,
        &[
            "FAILED: random/signatures/2: ",
            " of f",
            " when g++",
            " calls g++",
        ],
    );
}

#[test]
fn a_name_has_both_spellings() {
    let desk = Desk::new();
    let run = desk.compare([GCC, "g++ -fabi-version=5"], &seed("names"));
    run.assert(
        1,
        &[
            "FAILED: random/names/2: name of `",
            "template",
            "g++ _Z",
            ", g++ -fabi-version=5 _Z",
        ],
    );
    assert_eq!(
        desk.read("conform-report/names_2/names.cpp")
            .lines()
            .count(),
        4
    );
}

#[test]
fn names_that_gcc_and_clang_dispute_are_known() {
    let run = Desk::new().compare([GCC, CLANG], &seed("names"));
    run.assert(
        0,
        &[
            "known: random/names/2: name of `",
            "g++ _Z",
            ", clang++-22 _Z",
        ],
    );
}

#[test]
fn a_reference_that_crashes_is_not_the_failure_of_the_other() {
    let desk = Desk::new();
    let crashing = desk.mock(
        "case $* in *a.cpp*) echo 'a.cpp:1:1: internal compiler error: in mock' >&2; exit 4;; esac",
    );
    let run = desk.compare([CLANG, crashing], &seed("cleanups"));
    run.assert(
        0,
        &[
            "known: random/cleanups/2: sh my mock.sh -O0 crashes while compiling",
            "in mock",
        ],
    );
    run.assert(
        0,
        &["fails on its own here, which says nothing about clang++-22"],
    );
    // Beside its own kind, it is the compiler under test.
    let run = desk.compare([GCC, crashing], &seed("cleanups"));
    run.assert(
        1,
        &["FAILED: random/cleanups/2: sh my mock.sh -O0 crashes while compiling"],
    );
}

/// A case in which each compiler has another name for the function that the halves share.
fn write_split_case(desk: &Desk, header: &str) {
    let name = "#if __clang__ || OTHER\n#define answer other\n#endif\nint answer()";
    desk.write(
        "cases/split/a.cpp",
        &format!("{header}{name};\nint main() {{ return answer(); }}"),
    );
    desk.write("cases/split/b.cpp", &format!("{name} {{ return 0; }}"));
    desk.write("cases/split/expected.stdout", "");
}

#[test]
fn a_dispute_excuses_only_a_mixture_of_dialects() {
    let (desk, more) = (Desk::new(), ["--cases", "cases", "--only", "split"]);
    let fault = "a.cpp by g++ -O0 with b.cpp by clang++-22 -O0 does not link";
    write_split_case(&desk, "");
    let run = desk.compare([GCC, CLANG], &more);
    run.assert(
        1,
        &[
            "FAILED: split: each is right alone, but ",
            fault,
            "undefined",
            "answer()",
        ],
    );

    write_split_case(&desk, "\u{feff}// disputed: They name it differently.\r\n");
    let run = desk.compare([GCC, CLANG], &more);
    run.assert(0, &["known: split: ", fault]);
    assert!(run.stdout.contains("  They name it differently.\n"));
    let run = desk.compare([GCC, "g++ -fuse-ld=gold -DOTHER"], &more);
    run.assert(1, &["FAILED: split: ", "does not link"]);
}

#[test]
fn a_case_for_one_dialect_excuses_only_the_other() {
    let (desk, more) = (Desk::new(), ["--only", "layout/abi_version_16"]);
    let run = desk.compare([GCC, CLANG], &more);
    run.assert(
        0,
        &["known: layout/abi_version_16: clang++-22 -O0 rejects the program"],
    );
    let run = desk.compare([GCC, "g++ -fpack-struct"], &more);
    run.assert(
        1,
        &["FAILED: layout/abi_version_16: g++ -fpack-struct -O0 prints"],
    );
}

#[test]
fn each_dialect_is_held_to_its_own_record() {
    let (desk, more) = (Desk::new(), ["--cases", "cases", "--only", "which"]);
    let source = "// disputed: They differ.\n#ifndef __clang__\n#define __clang__ 0\n#endif\n\
                  int main() { __builtin_printf(\"%d\\n\", __clang__); }";
    desk.write("cases/which.cpp", source);
    desk.write("cases/which.stdout", "0\n");
    desk.write("cases/which.clang.stdout", "1\n");
    let run = desk.compare([CLANG, GCC], &more);
    run.assert(
        0,
        &[r#"known: which: line 1 is "0\n" for g++, and "1\n" for clang++-22"#],
    );
    let run = desk.compare([CLANG, "g++ -D__clang__"], &more);
    run.assert(
        1,
        &[r#"FAILED: which: g++ -D__clang__ -O0 prints "1\n" in line 1, where "0\n""#],
    );
}
