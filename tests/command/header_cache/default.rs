//! The cache that is on when nothing is said: what it stores and when, and how it keeps out of the way.

use crate::project::Project;

const VECTOR: &str = "#include <string>\n#include <vector>\n\
                      int main() { return std::vector<std::string>(3).size() - 3; }\n";

fn project() -> Project {
    let other = format!("#include <map>\n{VECTOR}");
    Project::new(&[
        ("a.cpp", VECTOR),
        ("b.cpp", VECTOR),
        ("c.cpp", &other),
        ("small.cpp", "#include <stdio.h>\n"),
    ])
}

/// Runs a script whose user has a home in the project, and no other setting.
#[track_caller]
fn at_home(project: &Project, script: &str) -> String {
    project.run(&format!(
        "mkdir -p home; export HOME=$PWD/home; unset XDG_CACHE_HOME CXXLIFT_HEADER_CACHE
         phase() {{ cxxlift -ftime-report -c \"$@\" 2>&1 | grep -o 'hit\\|miss' || echo plain; }}
         {script}"
    ))
}

#[test]
fn it_stores_only_what_is_asked_for_again() {
    let project = project();
    let count = "ls home/.cache/cxxlift | grep -c 'library\\|headers' || true";
    let script = format!("phase small.cpp; phase small.cpp; phase a.cpp; {count}");
    assert_eq!(at_home(&project, &script), "plain\nplain\nplain\n0\n");
    let script = format!("phase b.cpp; phase c.cpp; cp c.cpp d.cpp; phase -DD d.cpp; {count}");
    assert_eq!(at_home(&project, &script), "miss\nmiss\nhit\n1\n");
}

#[test]
fn unrelated_options_and_directories_share_a_library() {
    let script = "phase -O2 a.cpp; phase -O2 b.cpp; mkdir other; cd other; cp ../a.cpp e.cpp
        for flags in -O0 '-Os -g' '-DNDEBUG -DNAME=1 -Ielsewhere' '-Wall -Werror -fPIC -pthread' -fvisibility=hidden
        do phase $flags e.cpp; done; ls $HOME/.cache/cxxlift | grep -c library";
    assert_eq!(
        at_home(&project(), script),
        "plain\nmiss\nhit\nhit\nhit\nhit\nhit\n1\n"
    );
}

#[test]
fn it_is_private_and_follows_xdg_cache_home() {
    let script = "export XDG_CACHE_HOME=$PWD/xdg; phase a.cpp; phase b.cpp
        stat -c %a xdg/cxxlift xdg/cxxlift/* | sort -u; ls -A home
        chmod g+w xdg/cxxlift; phase b.cpp";
    assert_eq!(
        at_home(&project(), script),
        "plain\nmiss\n600\n700\nplain\n"
    );
}

#[test]
fn it_steps_aside_in_silence() {
    for obstacle in [
        "unset HOME",
        "HOME=/nonexistent/home",
        "export XDG_CACHE_HOME=$PWD/a.cpp",
        "ulimit -f 1000",
        "ulimit -f 10000",
        "export CXXLIFT_HEADER_CACHE_MIB=2",
        "export CXXLIFT_HEADER_CACHE=",
    ] {
        let script = format!(
            "{obstacle}; for name in a b a; do cxxlift $name.cpp; ./a.out; done; phase a.cpp"
        );
        assert_eq!(at_home(&project(), &script), "plain\n", "{obstacle}");
    }
}

#[test]
fn nobody_waits_for_a_process_that_is_adding_headers() {
    let script = "phase a.cpp; phase b.cpp
        flock $(ls home/.cache/cxxlift/lock-*) cxxlift -c c.cpp; cxxlift --cache-stats | grep added
        phase -DAGAIN c.cpp";
    let expected = "plain\nmiss\n       1  it added system headers to the cache\nmiss\n";
    assert_eq!(at_home(&project(), script), expected);
}

#[test]
fn statistics_say_why_files_missed_and_clearing_empties_it() {
    let project = project();
    let script =
        "echo 'int x = y;' | cat a.cpp - > bad.cpp; phase a.cpp; phase b.cpp; phase -DC a.cpp
        phase bad.cpp; cxxlift --cache-stats";
    let report = at_home(&project, script);
    for line in [
        "1  libraries of system headers",
        "compilations    4",
        "hits            1 (25%)",
        "1  nothing was stored for its headers yet",
        "1  it has an error",
    ] {
        assert!(report.contains(line), "{report}");
    }
    let script =
        "echo mine > home/.cache/cxxlift/notes; cxxlift --cache-clear; ls -A home/.cache/cxxlift";
    assert_eq!(at_home(&project, script), "notes\n");
    let report = project
        .run("cxxlift --header-cache=absent --cache-clear; cxxlift --header-cache= --cache-stats");
    assert_eq!(report, "the header cache is off\n");
}

#[test]
fn after_an_edit_to_a_header_only_edited_sources_get_checkpoints_again() {
    let source = format!("#include \"a.h\"\n{VECTOR}");
    let script = "phase a.cpp; phase a.cpp; phase a.cpp; echo 'int more;' >> a.h; phase a.cpp
        nm a.o | grep -c more; echo 'int edit;' >> a.cpp; phase a.cpp; phase a.cpp";
    let printed = at_home(&Project::new(&[("a.cpp", &source), ("a.h", "")]), script);
    assert_eq!(printed, "plain\nmiss\nhit\nhit\n1\nmiss\nhit\n");
}

#[test]
fn an_edited_source_has_its_instantiations_made_ahead() {
    let source = "#include <map>\n#include <string>\n#include <algorithm>\n#include <vector>\n\
        int main() { std::map<std::string, std::vector<long>> m; m[\"a\"].resize(9); \
        std::sort(m[\"a\"].begin(), m[\"a\"].end()); return m.size() - 1; }\n";
    let script = "for n in 1 2 3 4; do
            echo \"int edit$n;\" >> a.cpp; phase -g a.cpp; cxxlift --header-cache= -g -c a.cpp -o b.o; cmp a.o b.o
            cat home/.cache/cxxlift/*wishes | cksum >> sums
        done; uniq sums | wc -l";
    let printed = at_home(&Project::new(&[("a.cpp", source)]), script);
    // Nothing is left to wish for after the first time.
    assert_eq!(printed, "plain\nmiss\nhit\nhit\n1\n");
}

#[test]
fn a_source_that_keeps_meeting_obstacles_stops_trying_the_library() {
    let script = "phase a.cpp; phase b.cpp
        (echo '#pragma pack(2)'; cat a.cpp) > packed.cpp
        for name in map set list deque queue; do
            echo \"#include <$name>\" > $name.cpp; cxxlift -c $name.cpp; cxxlift -w -c packed.cpp
        done; cxxlift --cache-stats | grep pragma";
    let expected =
        "plain\nmiss\n       3  it includes a system header in a scope or under a pragma\n";
    assert_eq!(at_home(&project(), script), expected);
}
