//! The header cache never changes a result, and survives what can happen to its directory.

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

/// The status, the diagnostics and the dependency file are the same without the cache, when it is
/// filled and when it is reused. Gives the first two.
#[track_caller]
fn unchanged_by_cache(project: &Project, arguments: &str) -> String {
    let outcome = |cache: &str| {
        let messages = project.run(&format!(
            "rm -f out.d; cxxlift --header-cache={cache} -c -MF out.d {arguments} -o out.o 2>&1 \
             || echo status $?"
        ));
        (
            messages,
            std::fs::read_to_string(project.path("out.d")).ok(),
        )
    };
    let expected = outcome("");
    assert_eq!(outcome("cache"), expected);
    assert_eq!(outcome("cache"), expected);
    expected.0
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
fn standard_headers_give_the_same_object() {
    let source = "#include <iostream>\n#include <map>\n#include <string>\n\
                  int main() { std::map<std::string, int> m{{\"a\", 1}}; std::cout << m[\"a\"]; }\n";
    let project = Project::new(&[("main.cpp", source)]);
    assert_eq!(build(&project, "-std=c++20 main.cpp"), "miss 1");
    project.run(
        "cxxlift -Iearly -Ilate -std=c++20 -c main.cpp -o plain.o; \
         cxxlift -Iearly -Ilate -std=c++20 -c main.cpp --header-cache=cache -o cached.o; \
         cmp plain.o cached.o",
    );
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
fn headers_mean_what_they_would_without_it() {
    let later_overload = "struct tag {};\ntemplate <class T> int pick(T) { return 1; }\n\
                          template <class T> int call(T t) { return pick(t); }\n\
                          inline int value() { return call(tag()); }\n";
    let order = "inline int next() { static int n; return ++n; }\n\
                 namespace a { int first = next(); }\nint second = next();\n\
                 inline int value() { return 10 * a::first + second; }\n";
    let no_effects = "int source = 1;\nstatic int copy = source;\nint changed = source = 2;\n\
                      inline int value() { return copy; }\n";
    let main_file = "inline int value() { return sizeof __BASE_FILE__; }\n";
    let main = format!("{MAIN}int pick(tag) {{ return 2; }}\n");
    for (header, main, expected) in [
        (later_overload, main.as_str(), "miss 2"),
        (order, MAIN, "miss 12"),
        (no_effects, MAIN, "unused 1"),
        (main_file, MAIN, "unused 9"),
    ] {
        let project = project(&[("late/value.h", header), ("main.cpp", main)]);
        assert_eq!(build(&project, "main.cpp"), expected, "{header}");
    }
}

#[test]
fn dependency_files_stay_the_same() {
    let project = project(&[
        (
            "src/a.cpp",
            "#include \"a.h\"\n#include <stddef.h>\nint x;\n#include <value.h>\n#include \"a.h\"\n",
        ),
        (
            "src/a.h",
            "#pragma once\n#include <limits.h>\n#include \"../b.h\"\nstruct a {};\n",
        ),
        ("b.h", "#ifndef FORCED\n#error\n#endif\n"),
        ("forced.h", "#define FORCED\nstruct forced {};\n"),
    ]);
    let flags = "-Iearly -Ilate -include forced.h";
    for form in ["-MD", "-MMD -MP"] {
        assert_eq!(
            unchanged_by_cache(&project, &format!("{form} {flags} ./src/a.cpp")),
            ""
        );
    }
    assert_eq!(
        build(&project, "-include forced.h ./src/a.cpp main.cpp --jobs=1"),
        "hit 1"
    );
}

#[test]
fn diagnostics_stay_the_same() {
    let template = "template <class T> int f(T t) { return t.missing; }\n";
    let private_field = "class c { int idle; public: c(); };\n";
    for (header, rest, expected) in [
        (
            "\n",
            "void f() { int idle; }",
            "main.cpp:3:16: warning: unused variable",
        ),
        ("\n", "int x = y;", "status 1"),
        ("#warning careful\n", "", "In file included from main.cpp:2"),
        ("syntax error\n", "", "In file included from main.cpp:2"),
        ("static void idle() {}\n", "", "unused function"),
        (
            template,
            "int x = f(1);",
            "In file included from main.cpp:2",
        ),
        (
            private_field,
            "c::c() {}",
            "private field 'idle' is not used",
        ),
    ] {
        let main = format!("// The first line.\n#include \"a.h\"\n{rest}\n");
        let project = Project::new(&[("a.h", header), ("main.cpp", &main)]);
        let messages = unchanged_by_cache(&project, "-MD -Wall -fdiagnostics-color=never main.cpp");
        assert!(messages.contains(expected), "{messages}");
        unchanged_by_cache(&project, "-MD -Wall -fdiagnostics-color=always main.cpp");
    }
}

#[test]
fn parallel_builds_share_it() {
    let project = project(&[]);
    let outputs = project.run(
        "for i in 1 2 3 4 5 6; do cxxlift --header-cache=cache -Iearly -Ilate main.cpp -o p$i & done; \
         wait; for i in 1 2 3 4 5 6; do ./p$i; done; ls -A cache | wc -l",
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
        "printf XXXX | dd of=$(echo cache/*) bs=1 seek=5000 conv=notrunc status=none",
    ] {
        project.run(damage);
        assert_eq!(build(&project, "main.cpp"), "miss 1", "{damage}");
    }
    assert_eq!(build(&project, "main.cpp"), "hit 1");
}

#[test]
fn what_a_killed_process_leaves_is_ignored_and_later_removed() {
    // A limit on the size of files kills the process while it writes the entry.
    let project = project(&[]);
    project.messages(
        "(ulimit -c 0; ulimit -f 16; ! cxxlift --header-cache=cache -Iearly -Ilate -c main.cpp)",
    );
    assert!(project.run("ls -A cache").contains("unfinished"));
    assert_eq!(build(&project, "main.cpp"), "miss 1");
    project.run("touch -d yesterday cache/.*unfinished");
    assert_eq!(build(&project, "-DOTHER main.cpp"), "miss 1");
    assert!(!project.run("ls -A cache").contains("unfinished"));
}

#[test]
fn its_size_is_capped_by_removing_what_was_used_longest_ago() {
    let project = project(&[("cache/notes.txt", "not ours")]);
    let capped = |flags: &str| {
        build_with(
            &project,
            "CXXLIFT_HEADER_CACHE_MIB=1 cxxlift",
            &format!("{flags} main.cpp"),
        )
    };
    assert_eq!(capped("-DN=0"), "miss 1");
    for n in 1..8 {
        assert_eq!(capped(&format!("-DN={n}")), "miss 1");
        assert_eq!(capped("-DN=0"), "hit 1");
    }
    assert_eq!(capped("-DN=1"), "miss 1");
    let bytes: u64 = project
        .run("cat cache/*-headers | wc -c")
        .trim()
        .parse()
        .unwrap();
    assert!(bytes <= 1 << 20, "{bytes}");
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
