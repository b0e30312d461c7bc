//! Coverage as `gcov` reports it, `-finstrument-functions`, and feedback for libFuzzer.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::project::{HELLO, Project};

const CONTROL: (&str, &str) = ("control.c", include_str!("control.c"));
const CLASSES: (&str, &str) = ("classes.cpp", include_str!("classes.cpp"));
const PROCESSES: (&str, &str) = ("processes.c", include_str!("processes.c"));

const SHARED: &str = "inline int shared(int x) {\n  return x + 1; // runs 3\n}\n";
const FIRST: &str = "#include \"shared.h\"\nint second();\nint main() {
  return shared(second()) - 3; // runs 1\n}\n";
const SECOND: &str = "#include \"shared.h\"\nint second() {
  return shared(shared(0)); // runs 1\n}\n";
const HALVES: [(&str, &str); 3] = [
    ("shared.h", SHARED),
    ("first.cpp", FIRST),
    ("second.cpp", SECOND),
];

/// What `gcov` says of a source file, once for each file of notes in the project that has it.
fn reports(project: &Project, file: &str) -> Vec<Value> {
    let output = project.run("find . -name '*.gcno' -exec gcov --json-format -t -b {} ';'");
    let documents = output.lines().map(serde_json::from_str::<Value>);
    let files = documents.flat_map(|it| it.unwrap()["files"].as_array().unwrap().clone());
    files.filter(|it| it["file"] == file).collect()
}

fn list<'a>(reports: &'a [Value], key: &'a str) -> impl Iterator<Item = &'a Value> {
    (reports.iter()).flat_map(move |it| it[key].as_array().unwrap())
}

/// Checks each line that ends in `// runs N`, after some runs of the program.
#[track_caller]
fn check_counts(project: &Project, (file, text): (&str, &str), runs: i64) {
    let mut counts = BTreeMap::<i64, i64>::new();
    for line in list(&reports(project, file), "lines") {
        let [number, count] = ["line_number", "count"].map(|key| line[key].as_i64().unwrap());
        *counts.entry(number).or_default() += count;
    }
    let marks = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let wanted = line.split_once("// runs ")?.1.parse::<i64>().ok();
        Some((
            number,
            wanted.map(|it| it * runs),
            counts.get(&number).copied(),
        ))
    });
    let (right, wrong): (Vec<_>, Vec<_>) = marks.partition(|(_, wanted, got)| wanted == got);
    assert_eq!(
        wrong,
        [],
        "lines of {file}, with the wanted and the real counts"
    );
    assert!(!right.is_empty());
}

#[test]
fn lines_are_counted_alike_at_every_level_and_runs_add_up() {
    for (source, command) in [(CONTROL, "cxxlift-cc"), (CLASSES, "cxxlift -std=c++20")] {
        let listings = ["-O0", "-Og -g", "-O1"].map(|level| {
            let (project, name) = (Project::new(&[source]), source.0);
            project.run(&format!("{command} -w {level} --coverage -c {name} -o x.o"));
            project.run("cxxlift --coverage x.o");
            for runs in 0..3 {
                if runs > 0 {
                    check_counts(&project, source, runs);
                }
                project.run("./a.out");
            }
            project.run("gcov -t -b -c -r x.o")
        });
        assert!(listings.iter().all(|it| *it == listings[0]), "{}", source.0);
    }
}

#[test]
fn functions_and_branches_are_counted() {
    let project = Project::new(&[CONTROL, CLASSES]);
    project.run("cxxlift-cc -w -O1 --coverage control.c && ./a.out");
    project.run("cxxlift -std=c++20 -w -O1 --coverage classes.cpp && ./a.out");
    let branches = |(file, text): (&str, &str), code: &str| {
        let number = 1 + text.lines().position(|it| it.contains(code)).unwrap();
        let reports = reports(&project, file);
        let line = list(&reports, "lines").find(|it| it["line_number"] == number);
        let all = line.unwrap()["branches"].as_array().unwrap().iter();
        let all = all.map(|it| (it["count"].as_i64().unwrap(), it["throw"] == true));
        all.collect::<Vec<_>>()
    };
    let plain = |counts: &[i64]| counts.iter().map(|&it| (it, false)).collect::<Vec<_>>();
    assert_eq!(branches(CONTROL, "x > 0 &&"), plain(&[4, 1]));
    assert_eq!(branches(CONTROL, "x < 3)"), plain(&[2, 2]));
    assert_eq!(branches(CONTROL, "while (j < n)"), plain(&[5, 1]));
    let mut cases = branches(CONTROL, "switch (x)");
    cases.sort_unstable();
    assert_eq!(cases, plain(&[0, 1, 1, 3]));
    assert_eq!(
        branches(CLASSES, "pass_on(i)")[..2],
        [(3, false), (1, true)]
    );

    let reports = reports(&project, CLASSES.0);
    for (name, calls) in [
        ("main", Some(1)),
        ("_Z4keepIiEvT_", Some(2)),
        ("_Z4keepIdEvT_", Some(1)),
        ("_ZN6MiddleC1Ev", Some(1)),
        ("_ZN6MiddleC2Ev", Some(1)),
        ("_Z5stepsi", Some(3)),
        ("_GLOBAL__I_global", Some(1)),
        ("_Z6exemptv", None),
    ] {
        let function = list(&reports, "functions").find(|it| it["name"] == name);
        let counted = function.and_then(|it| it["execution_count"].as_i64());
        assert_eq!(counted, calls, "{name}");
    }
}

#[test]
fn counts_survive_fork_and_exec() {
    let project = Project::new(&[PROCESSES]);
    project.run("cxxlift-cc -O1 --coverage processes.c && ./a.out");
    check_counts(&project, PROCESSES, 1);
}

#[test]
fn objects_are_counted_beside_those_of_gcc_and_in_shared_libraries() {
    for script in [
        "cxxlift --coverage first.cpp second.cpp",
        "cxxlift -O1 --coverage first.cpp second.cpp -static",
        "cxxlift -O1 --coverage -c first.cpp; g++ --coverage first.o second.cpp",
        "g++ --coverage -c first.cpp; cxxlift --coverage first.o second.cpp",
        "cxxlift -fprofile-arcs -ftest-coverage -c *.cpp; clang++-22 --coverage *.o -lgcov",
        "cxxlift --coverage -shared -fPIC second.cpp -o second.so
         cxxlift --coverage -O1 first.cpp ./second.so -fuse-ld=lld -Wl,--gc-sections",
    ] {
        let project = Project::new(&HALVES);
        project.run(&format!("{script}\n./a.out"));
        HALVES.iter().for_each(|&it| check_counts(&project, it, 1));
    }
}

#[test]
fn the_link_serves_clangs_objects_too() {
    let project = Project::new(&HALVES);
    project.run("clang++-22 --coverage -c second.cpp; cxxlift --coverage first.cpp second.o");
    let listing = project.run("./a.out; llvm-cov-22 gcov -t second.o; rm second.gcno");
    assert!(listing.contains("1:    3:  return shared"), "{listing}");
    check_counts(&project, HALVES[1], 1);
}

#[test]
fn threads_lose_no_counts() {
    let text = "#include <pthread.h>\nvolatile int sink;\nvoid *work(void *p) {
        for (int i = 0; i < 1000000; ++i)\n  sink = i; // runs 2000000\n  return p;\n}
        int main() { pthread_t t; pthread_create(&t, 0, work, 0); work(0); pthread_join(t, 0); }\n";
    for flag in ["-pthread", "-fprofile-update=atomic"] {
        let project = Project::new(&[("t.c", text)]);
        project.run(&format!("cxxlift-cc -O1 --coverage {flag} -c t.c"));
        project.run("objdump -d t.o | grep -q lock; cxxlift-cc -pthread --coverage t.o; ./a.out");
        check_counts(&project, ("t.c", text), 1);
    }
}

#[test]
fn the_files_are_where_gcc_puts_them() {
    let sources = [
        ("é b.cpp", HELLO),
        ("a.cpp", HELLO),
        ("d ir/c.cpp", "int f() { return 0; }"),
    ];
    let project = Project::new(&sources);
    for arguments in [
        "--coverage a.cpp",
        "--coverage é*.cpp",
        "--coverage a.cpp d*/c.cpp",
        "--coverage a.cpp -o 'd ir/a'",
        "--coverage é*.cpp -o 'd ir/p.exe'",
        "--coverage a.cpp -o p.bin",
        "--coverage -c a.cpp -o 'd ir/x.y.o'",
        "--coverage -c a.cpp -o /dev/null",
        "--coverage -S d*/c.cpp",
        "--coverage -E a.cpp -o a.ii",
        "--coverage -fprofile-dir=counts a.cpp -o 'd ir/../p'",
        "--coverage -fprofile-note=other.gcno a.cpp",
        "-ftest-coverage a.cpp",
        "-fprofile-arcs a.cpp",
        "-fprofile-arcs -ftest-coverage -fno-profile-arcs a.cpp",
    ] {
        let [ours, theirs] = ["cxxlift", "g++"].map(|compiler| {
            project.run(&format!(
                "{compiler} {arguments}
                 find . -type f -perm -u+x -exec {{}} ';' -delete
                 find . -name '*.gc??' -print -delete | sort"
            ))
        });
        assert_eq!(ours, theirs, "{arguments}");
    }
}

#[test]
fn sources_are_filtered_and_renamed() {
    let project = Project::new(&HALVES);
    let names = |flags: &str| {
        project.run(&format!(
            "cxxlift --coverage {flags} -c first.cpp
             gcov-dump first.gcno | sed -n \"s/.*FUNCTION.*' \\(.*\\):.*:.*:.*/\\1/p\" |
                 sed \"s|$PWD|HERE|; s|\\./||\" | sort | xargs"
        ))
    };
    assert_eq!(names(""), "first.cpp shared.h\n");
    assert_eq!(names("'-fprofile-filter-files=none;\\.h$'"), "shared.h\n");
    assert_eq!(names("'-fprofile-exclude-files=\\.h$'"), "first.cpp\n");
    assert_eq!(
        names("-fprofile-abs-path"),
        "HERE/first.cpp HERE/shared.h\n"
    );
    assert_eq!(
        names("-fprofile-abs-path -ffile-prefix-map=$PWD=/src"),
        "/src/first.cpp /src/shared.h\n"
    );
}

#[test]
fn failures_leave_no_notes() {
    let project = Project::hello();
    project.refuses(
        "cxxlift --coverage -fprofile-update=x hello.cpp",
        "the choices are",
    );
    project.refuses(
        "cxxlift --coverage '-fprofile-filter-files=(' hello.cpp",
        "'-fprofile-filter-files=('",
    );
    project.run("mkdir bin; printf '#!/bin/sh\\necho 9.4.0\\n' >bin/cc; chmod +x bin/cc");
    project.refuses(
        "PATH=bin:$PATH cxxlift --coverage -c hello.cpp",
        "GCC 9.4 is not supported",
    );
    project.refuses(
        "cxxlift --coverage -fprofile-note=no/x -c hello.cpp",
        "cannot write 'no/x'",
    );
    project.run("cxxlift --coverage -c hello.cpp; test -s hello.gcno; echo wrong >>hello.cpp");
    project.refuses("cxxlift --coverage -c hello.cpp", "error");
    assert!(!project.path("hello.gcno").exists());
}

#[test]
fn the_output_is_the_same_however_it_is_made() {
    let text = "#include <vector>\nint main() { return std::vector<int>(3)[1]; }\n";
    let project = Project::new(&[("v.cpp", text)]);
    let sums = project.run(
        "export CCACHE_DIR=$PWD/ccache
         for command in 'cxxlift --header-cache= --jobs=1' 'cxxlift --header-cache=cache' \\
             'cxxlift --header-cache=cache' 'cxxlift --header-cache=cache --jobs=3' \\
             'ccache cxxlift' 'ccache cxxlift'; do
           $command -O1 --coverage -c v.cpp; cat v.o v.gcno | cksum; rm v.o v.gcno
         done | sort -u | wc -l
         ccache --print-stats | grep direct_cache_hit",
    );
    assert_eq!(sums, "1\ndirect_cache_hit\t1\n");
}

#[test]
fn gcovr_needs_no_option() {
    let project = Project::new(&HALVES);
    let report = project.run("cxxlift --coverage *.cpp; ./a.out; gcovr 2>&1");
    let total = report.lines().find(|it| it.starts_with("TOTAL"));
    let total: Vec<&str> = total.unwrap().split_whitespace().collect();
    assert_eq!(total, ["TOTAL", "6", "6", "100%"], "{report}");
}

#[test]
fn functions_report_their_calls() {
    let project = Project::new(&[("hooks.cpp", include_str!("hooks.cpp"))]);
    for (flags, expected) in [
        ("-O0", "baABcbaAB~C!eEdD"),
        ("-O1 -g --coverage", "baABcbaAB~C!eEdD"),
        (
            "-finstrument-functions-exclude-function-list=b,e",
            "aAcaA~C!dD",
        ),
        ("-finstrument-functions-exclude-file-list=hooks", "~!"),
        ("-fno-instrument-functions", "~!"),
    ] {
        let script = format!("cxxlift -finstrument-functions {flags} hooks.cpp && ./a.out");
        assert_eq!(project.run(&script), expected, "{flags}");
    }
}

#[test]
fn libfuzzer_is_guided_to_a_goal() {
    let project = Project::new(&[("target.cpp", include_str!("target.cpp"))]);
    for script in [
        "cxxlift -O0 -fsanitize=fuzzer target.cpp",
        "cxxlift -O1 -g -fsanitize=fuzzer,address target.cpp -fuse-ld=lld -Wl,--gc-sections",
        "cxxlift -O1 -fsanitize=fuzzer-no-link -c target.cpp; clang++-22 -fsanitize=fuzzer target.o",
    ] {
        let run = "./a.out -seed=1 -runs=3000000 -max_len=16 -len_control=0 2>log";
        assert_eq!(
            project.run(&format!("{script}\n{run}")),
            "reached\n",
            "{script}"
        );
    }
}

#[test]
fn the_sanitizers_and_the_counters_leave_each_other_alone() {
    let text = "#include <pthread.h>\nvoid *work(void *p) { return p && *(char *)p ? p : 0; }
        int main() { pthread_t t; pthread_create(&t, 0, work, 0); work(0); pthread_join(t, 0); }\n";
    let project = Project::new(&[("t.c", text)]);
    for sanitizer in ["thread", "address"] {
        let flags =
            format!("-fsanitize={sanitizer},fuzzer-no-link --coverage -fprofile-update=single");
        project.run(&format!("cxxlift-cc {flags} t.c; ./a.out; rm *.gcda"));
    }
    let [alone, checked] = ["", ",address"].map(|other| {
        project.run(&format!(
            "cxxlift-cc -fsanitize=fuzzer-no-link{other} -c t.c; size -A t.o | grep cntrs | xargs"
        ))
    });
    assert!(
        alone.contains("cntrs") && alone == checked,
        "{alone} {checked}"
    );
}

#[test]
fn a_function_can_hide_from_the_fuzzer() {
    let text = "__attribute__((no_sanitize(\"coverage\"))) int f(int x) { return x == 5; }\n";
    let project = Project::new(&[("f.c", text)]);
    let script = "cxxlift-cc -fsanitize=fuzzer-no-link -c f.c; nm -u f.o";
    assert_eq!(project.run(script), "");
}

#[test]
fn another_front_end_gets_coverage() -> cxxlift_abi::Result<()> {
    use cxxlift_abi::{Function, Location, TypeId};
    use cxxlift_lowering::{Coverage, Module, Options, Output};

    let source = (
        "p.src",
        "main: // runs 1\n  pass // runs 1\n  // runs -\n  return 0 // runs 1\n",
    );
    let project = Project::new(&[source]);
    let version = project.run("cc -dumpfullversion");
    let release: Vec<u32> = version.trim().split('.').flat_map(str::parse).collect();
    let coverage = Coverage::for_gcc(release[0], release[1])?.with_counts_file("p.gcda");
    let mut module = Module::new(Options::new().with_coverage(coverage));
    let model = module.model_mut();
    let (file, ty) = (
        model.add_file("p.src"),
        model.function_type(TypeId::INT, [])?,
    );
    let line = |number| Some(Location::new(file, number, 1));
    let main = model.add_function(Function::extern_c("main", ty).with_location(line(1)))?;
    let mut builder = module.define_function(main)?;
    builder.set_location(line(2));
    builder.count_line();
    builder.set_location(line(4));
    let zero = builder.integer(TypeId::INT, 0)?;
    builder.ret(zero)?;
    builder.finish()?;
    let artifact = module.emit(Output::Object)?;
    std::fs::write(project.path("p.o"), artifact.bytes()).unwrap();
    std::fs::write(project.path("p.gcno"), artifact.coverage_notes().unwrap()).unwrap();
    project.run("cc p.o -lgcov; ./a.out");
    check_counts(&project, source, 1);
    Ok(())
}
