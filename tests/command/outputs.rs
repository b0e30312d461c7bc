//! What is written, and where.

use crate::project::Project;

#[test]
fn dumps_go_to_standard_output() {
    let project = Project::new(&[("f.cpp", "int triple(int n) { return n * 3; }")]);
    assert!(project.run("cxxlift --emit=ir f.cpp").contains("triple"));
    assert!(project.run("cxxlift --emit=clif f.cpp").contains("imul"));
    assert_eq!(project.run("cxxlift -fsyntax-only f.cpp; ls"), "f.cpp\n");
}

#[test]
fn several_sources_print_in_order() {
    let project = Project::new(&[("a.cpp", "first"), ("b.cpp", "second"), ("c.cpp", "third")]);
    let text = project.run("cxxlift -E -P --jobs=3 a.cpp b.cpp c.cpp");
    assert_eq!(
        text.split_whitespace().collect::<Vec<_>>(),
        ["first", "second", "third"]
    );
}

#[test]
fn the_time_report_lists_phases_and_their_total() {
    let report = Project::hello().messages("cxxlift -ftime-report -c hello.cpp");
    let rows: Vec<_> = report.lines().collect();
    assert!(
        rows.len() > 3 && rows[rows.len() - 1].starts_with("total"),
        "{report}"
    );
}

#[test]
fn a_pipe_is_written_to_and_stays_a_pipe() {
    let script = "mkfifo pipe; timeout 60 cat pipe > copy.o & cxxlift -c hello.cpp -o pipe; wait
        test -p pipe; cxxlift copy.o; ./a.out";
    assert_eq!(Project::hello().run(script), "hello\n");
}

#[test]
fn a_link_is_written_through() {
    let script = "ln -s real.o link.o; cxxlift -c hello.cpp -o link.o; test -L link.o
        cxxlift -c hello.cpp -o - | cmp - real.o";
    Project::hello().run(script);
}

#[test]
fn an_object_is_replaced_whole_and_obeys_the_umask() {
    let script = "echo old > hello.o; ln hello.o kept; umask 027; cxxlift -c hello.cpp
        cat kept; stat -c %a hello.o";
    assert_eq!(Project::hello().run(script), "old\n640\n");
}

#[test]
fn a_failure_removes_the_stale_object() {
    let project = Project::new(&[("bad.cpp", "int n = ;"), ("bad.o", "stale")]);
    project.refuses(
        "cxxlift -c bad.cpp",
        "bad.cpp:1:9: error: expected expression",
    );
    assert!(!project.path("bad.o").exists());
}
