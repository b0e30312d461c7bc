//! The header cache never changes a result, and survives what can happen to its directory.

mod by_hand;
mod comparison;
mod default;
mod fixtures;
mod later_declarations;
mod sharing;
mod state;

use crate::project::Project;

const MAIN: &str = "#include <value.h>\nextern \"C\" int printf(const char*, ...);\n\
                    int main() { printf(\"%d\", value()); }\n";

fn project(more: &[(&str, &str)]) -> Project {
    let files = [
        ("main.cpp", MAIN),
        ("late/value.h", "inline int value() { return 1; }\n"),
    ];
    Project::new(&[&files, more].concat())
}

/// Builds and runs a program. Gives `hit`, `miss` or `unused`, and then what the program prints.
#[track_caller]
fn build(project: &Project, arguments: &str) -> String {
    build_with(project, "cxxlift", arguments)
}

#[track_caller]
fn build_with(project: &Project, command: &str, arguments: &str) -> String {
    let report = project.messages(&format!(
        "{command} --header-cache=cache -ftime-report -Iearly -Ilate {arguments} -o program"
    ));
    let mut outcomes = ["hit", "miss"].into_iter();
    let usage = outcomes.find(|outcome| report.contains(&format!("(cache {outcome})")));
    format!("{} {}", usage.unwrap_or("unused"), project.run("./program"))
}

#[test]
fn it_is_reused_across_edits_and_files() {
    let other = format!(
        "/* Another file. */\n\n{}",
        MAIN.replace("value())", "value() + 1)")
    );
    let project = project(&[("src/other.cpp", &other)]);
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    project.run("sed -i 's/value())/value() + 5)/' main.cpp");
    assert_eq!(build(&project, "main.cpp"), "hit 6");
    assert_eq!(build(&project, "src/other.cpp"), "hit 2");
    let report = project
        .messages("CXXLIFT_HEADER_CACHE=cache cxxlift -ftime-report -Iearly -Ilate -c main.cpp");
    assert!(report.contains("(cache hit)"), "{report}");
}

#[test]
fn a_changed_header_is_a_miss_even_with_its_old_size_and_time() {
    let project = project(&[]);
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    project.run("cp -p late/value.h old; sed s/1/2/ old > late/value.h; touch -r old late/value.h");
    assert_eq!(build(&project, "main.cpp"), "miss 2");
    assert_eq!(build(&project, "main.cpp"), "hit 2");
}

#[test]
fn a_changed_flag_search_path_or_compiler_is_a_miss() {
    let header = "#if __has_include(<extra.h>)\n#include <extra.h>\n#endif\n\
                  inline int value() { return N; }\n";
    let project = project(&[
        ("late/value.h", header),
        ("more/extra.h", "#undef N\n#define N 3\n"),
    ]);
    assert_eq!(build(&project, "-DN=1 main.cpp"), "miss 1");
    assert_eq!(build(&project, "-DN=2 main.cpp"), "miss 2");
    assert_eq!(
        build_with(&project, "CPATH=more cxxlift", "-DN=1 main.cpp"),
        "miss 3"
    );
    assert_eq!(build(&project, "-DN=1 main.cpp"), "hit 1");
    project.run("cp \"$(command -v cxxlift)\" other");
    assert_eq!(build_with(&project, "./other", "-DN=1 main.cpp"), "miss 1");
    project.run("cp more/extra.h late");
    assert_eq!(build(&project, "-DN=1 main.cpp"), "miss 3");
}

#[test]
fn a_header_that_shadows_another_is_a_miss() {
    let project = project(&[("src/quoted.cpp", &MAIN.replace("<value.h>", "\"value.h\""))]);
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    project.run("mkdir early");
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    project.run("sed s/1/2/ late/value.h > early/value.h");
    assert_eq!(build(&project, "main.cpp"), "miss 2");
    assert_eq!(build(&project, "src/quoted.cpp"), "miss 2");
    project.run("sed s/1/3/ late/value.h > src/value.h");
    assert_eq!(build(&project, "src/quoted.cpp"), "miss 3");
}

#[test]
fn parallel_builds_share_it() {
    let project = project(&[]);
    let outputs = project.run(
        "for i in 1 2 3 4 5 6; do cxxlift --header-cache=cache -Iearly -Ilate main.cpp -o p$i & done; \
         wait; for i in 1 2 3 4 5 6; do ./p$i; done; ls -A cache | grep -vc record",
    );
    assert_eq!(outputs, "1111111\n");
    assert_eq!(build(&project, "main.cpp"), "hit 1");
}

#[test]
fn a_truncated_or_damaged_entry_is_a_miss() {
    let project = project(&[]);
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    for damage in [
        "truncate -s 0 cache/*",
        "truncate -s -1 cache/*",
        "for f in cache/*; do printf XXXX | dd of=$f bs=1 seek=5000 conv=notrunc status=none; done",
    ] {
        project.run(damage);
        assert_eq!(build(&project, "main.cpp"), "miss 1", "{damage}");
    }
    assert_eq!(build(&project, "main.cpp"), "hit 1");
    // A copy has to be read through once, and is then as good.
    project.run("cp -r cache copy; rm -r cache; mv copy cache");
    assert_eq!(build(&project, "main.cpp"), "hit 1");
}

#[test]
fn damage_that_goes_unnoticed_until_it_faults_costs_only_time() {
    let project = project(&[]);
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    // An entry's first word leads to all the others.
    project.run(
        "for f in cache/*-headers; do touch -r $f times; \
         printf XXXXXXXX | dd of=$f conv=notrunc status=none; touch -r times $f; done",
    );
    assert_eq!(build(&project, "main.cpp"), "unused 1");
    let statistics = project.run("cxxlift --header-cache=cache --cache-stats");
    assert!(
        statistics.contains("1  the cache failed on it"),
        "{statistics}"
    );
}

#[test]
fn what_a_killed_process_leaves_is_ignored_and_later_removed() {
    let project = project(&[("cache/left.cxxlift-unfinished", "half")]);
    project.run("touch -d yesterday cache/*");
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    assert!(!project.run("ls -A cache").contains("unfinished"));
}

#[test]
fn its_size_is_capped_by_removing_what_was_used_longest_ago() {
    let project = project(&[("cache/notes.txt", "not ours")]);
    let capped = |flags: &str| {
        build_with(
            &project,
            "CXXLIFT_HEADER_CACHE_MIB=7 cxxlift",
            &format!("{flags} main.cpp"),
        )
    };
    assert_eq!(capped("-DN=0"), "miss 1");
    for n in 1..8 {
        // The time of an entry's last use is kept in whole seconds.
        project.run("for f in cache/*-headers; do touch -r $f -d '-2 seconds' $f; done");
        assert_eq!(capped("-DN=0"), "hit 1");
        assert_eq!(capped(&format!("-DN={n}")), "miss 1");
    }
    assert_eq!(capped("-DN=1"), "miss 1");
    let bytes: u64 = project
        .run("cat cache/*.cxxlift-* | wc -c")
        .trim()
        .parse()
        .unwrap();
    assert!(bytes <= 7 << 20, "{bytes}");
    assert_eq!(project.run("cat cache/notes.txt"), "not ours");
    project.refuses(
        "CXXLIFT_HEADER_CACHE_MIB=lots cxxlift --header-cache=cache -c main.cpp",
        "expected a number",
    );
}

#[test]
fn a_directory_that_cannot_be_made_draws_a_warning() {
    let project = project(&[]);
    let messages = project.messages("cxxlift --header-cache=main.cpp/cache -Ilate main.cpp");
    assert!(
        messages.contains("warning: cannot use the header cache"),
        "{messages}"
    );
    assert_eq!(project.run("./a.out"), "1");
}
