//! Options, errors, and what happens when a compiler hangs or the user interrupts.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::{CLANG, Desk, GCC};

#[test]
fn it_explains_itself() {
    let desk = Desk::new();
    desk.run(&["--help"])
        .assert(0, &["Usage: cxxlift-conform --cxx"]);
    desk.run(&["--version"])
        .assert(0, &["cxxlift-conform ", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn a_mistake_is_named_before_any_case_runs() {
    let desk = Desk::new();
    desk.write("file", "");
    desk.write("unrecorded/new.cpp", "int main() {}");
    let mistakes: [(&str, &[&str], &str); 13] = [
        ("no-such-compiler", &[], "cannot run 'no-such-compiler'"),
        ("", &[], "--cxx needs a command"),
        ("g++ '-O2", &[], "a quote is not closed"),
        ("g++ -include missing.h", &[], "cannot build a one-line"),
        (GCC, &["--cxx", GCC], "give --cxx twice"),
        (GCC, &["--seeds", "many"], "not 'many'"),
        (GCC, &["--seeds", "5-1"], "the first is after the last"),
        (
            GCC,
            &["--seeds", "0-18446744073709551615"],
            "at most 100000 seeds",
        ),
        (GCC, &["--only", "nowhere"], "no case has 'nowhere'"),
        (GCC, &["--jobs", "0"], "--jobs needs a number above 0"),
        (
            GCC,
            &["--junit", "file/report.xml"],
            "cannot write 'file/report.xml'",
        ),
        (GCC, &["--cases", "unrecorded"], "new.stdout"),
        (GCC, &["--colour"], "invalid option '--colour'"),
    ];
    for (compiler, more, message) in mistakes {
        let run = desk.compare([compiler, GCC], more);
        run.assert(2, &["cxxlift-conform: ", message]);
        assert!(!run.stderr.contains("running"), "{}", run.stderr);
    }
}

#[test]
fn it_carries_every_case_that_tests_the_abi() {
    let desk = Desk::new();
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/cases");
    let carried = desk.run(&["--list"]);
    let is_marked = |name: &str| {
        let paths = [
            format!("{cases}/{name}.cpp"),
            format!("{cases}/{name}/a.cpp"),
        ];
        (paths.iter())
            .any(|it| fs::read_to_string(it).is_ok_and(|text| text.contains("// not ABI: ")))
    };
    let all = desk.run(&["--list", "--cases", cases]).stdout;
    let (left_out, wanted): (Vec<_>, Vec<_>) = all.lines().partition(|name| is_marked(name));
    assert_eq!(carried.stdout.lines().collect::<Vec<_>>(), wanted);
    assert!(left_out.contains(&"statics/no_destroy"));
    carried.assert(0, &["calls/struct_passing"]);
    carried.assert(0, &["random/names/5"]);
    assert!(!carried.stdout.contains("refused/"));
}

#[test]
fn it_runs_from_an_empty_folder() {
    let desk = Desk::new();
    let only = [
        "--only",
        "calls/nullptr_member",
        "--only",
        "layout/empty_bases",
    ];
    let run = desk.compare([GCC, CLANG], &only);
    run.assert(
        0,
        &["known: calls/nullptr_member: each is right alone, but"],
    );
    run.assert(0, &["2.4", "Class layout", "1", "0", "0"]);
    run.assert(0, &["/2] agreed layout/empty_bases"]);
    assert!(desk.path("conform-report/index.html").exists());
    assert!(desk.path("conform-report/junit.xml").exists());
}

/// A compiler that starts a child and waits for it for ever, when given the case `stuck`.
fn hanging_compiler(desk: &Desk) -> &'static str {
    desk.write("cases/stuck.cpp", "int main() {}");
    desk.write("cases/stuck.stdout", "");
    let record = desk.path("pid").display().to_string();
    desk.mock(&format!(
        "case $* in *stuck.cpp*) sleep 1000 & echo $! > '{record}.new'; mv '{record}.new' '{record}'; wait;; esac"
    ))
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let pause = || thread::sleep(Duration::from_millis(20));
    assert!((0..6000).any(|_| holds() || (pause(), false).1), "{what}");
}

fn assert_child_ends(desk: &Desk) {
    let status = Path::new("/proc")
        .join(desk.read("pid").trim())
        .join("stat");
    let has_ended = || !fs::read_to_string(&status).is_ok_and(|it| !it.contains(") Z"));
    wait_until("the compiler's child still runs", has_ended);
}

#[test]
fn a_compiler_that_hangs_is_stopped_with_its_children() {
    let desk = Desk::new();
    let more = ["--cases", "cases", "--only", "stuck", "--timeout", "8"];
    let run = desk.compare([GCC, hanging_compiler(&desk)], &more);
    run.assert(
        1,
        &["FAILED: stuck: sh my mock.sh -O0 hangs while compiling (stopped after 8 s)"],
    );
    assert_child_ends(&desk);
}

#[test]
fn an_interruption_leaves_no_process_and_no_file() {
    let desk = Desk::new();
    let mock = hanging_compiler(&desk);
    let arguments = [
        "--cxx", GCC, "--cxx", mock, "--cases", "cases", "--only", "stuck",
    ];
    let mut child = desk
        .command(&arguments)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the compiler never started", || desk.path("pid").exists());
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_child_ends(&desk);
    desk.assert_tidy();
}
