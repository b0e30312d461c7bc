//! `-fsanitize=undefined` and `-ftrapv`. The programs that make the mistakes are in `undefined/`.

use crate::project::Project;

fn mistakes() -> Project {
    Project::new(&[
        ("a.cpp", include_str!("undefined/mistakes.cpp")),
        ("a.c", include_str!("undefined/mistakes.c")),
    ])
}

/// Builds the program `p`, and gives the first report of each of its mistakes, without addresses.
fn reports(project: &Project, build: &str) -> String {
    project.run(&format!(
        "{build} -w -o p; ulimit -c 0; export UBSAN_OPTIONS=symbolize=0
         for name in $(./p); do
           printf '%s: ' $name; sh -c \"./p $name; true\" 2>&1 | sed -E 's/0x[0-9a-f]+/X/g' |
             awk '/runtime error/ && !seen++ || /note: .*nonnull/ {{ printf \"%s \", $0 }} END {{ print \"\" }}'
         done"
    ))
}

#[test]
fn each_mistake_is_reported_in_clangs_words_and_at_its_place() {
    let project = mistakes();
    for (clang, source) in [("clang++-22", "-std=c++17 a.cpp"), ("clang-22", "a.c")] {
        for level in ["-O0", "-O1 -g"] {
            let flags = format!("-fsanitize=undefined,vptr {level} {source}");
            let language = if source == "a.c" { "-x c" } else { "" };
            let ours = reports(&project, &format!("cxxlift {language} {flags}"));
            let theirs = reports(&project, &format!("{clang} {flags}"));
            for (ours, theirs) in ours.lines().zip(theirs.lines()) {
                assert_eq!(ours, theirs, "{flags}");
                assert_eq!(
                    ours.contains("runtime error"),
                    !ours.starts_with("none:"),
                    "{ours}"
                );
            }
            assert!(ours.ends_with("\nnone: \n"), "{ours}");
        }
    }
}

#[test]
fn what_is_defined_but_seldom_meant_is_reported_in_clangs_words_too() {
    let project = Project::new(&[("a.cpp", include_str!("undefined/suspicious.cpp"))]);
    let flags = "-fsanitize=integer,implicit-conversion,float-divide-by-zero a.cpp";
    let theirs = reports(&project, &format!("clang++-22 {flags}"));
    assert_eq!(
        theirs.matches("runtime error").count(),
        theirs.lines().count() - 1
    );
    for level in ["-O0", "-O1"] {
        assert_eq!(
            reports(&project, &format!("cxxlift {level} {flags}")),
            theirs
        );
    }
}

#[test]
fn gccs_runtime_serves_too() {
    let project = mistakes();
    project.run("cxxlift -w -std=c++17 -O1 -fsanitize=undefined -c a.cpp");
    // It has no handler for the type of a function.
    let found = reports(&project, "g++ -fsanitize=undefined a.o");
    let silent = found.lines().filter(|line| !line.contains("runtime error"));
    assert_eq!(silent.collect::<Vec<_>>(), ["callee: ", "none: "]);
}

const OVERFLOW: &str = r#"#include <climits>
#include <cstdio>
typedef int wrapping;
struct A { virtual ~A() {} };
struct B : A {};
int add(int a, int b) { return a + b; }
__attribute__((no_sanitize("signed-integer-overflow"))) int exempt(int a) { return a + 1; }
wrapping twice(wrapping a) { return a * a; }
int main(int count, char **arguments) {
  A a, *volatile p = &a;
  double kept = count * 1.5;
  volatile long sink;
  switch (*arguments[1]) {
  case 'a': sink = add(INT_MAX, count); break;
  case 'e': sink = exempt(INT_MAX - 2 + count); break;
  case 't': sink = twice(count << 20); break;
  case 'v': sink = (long)static_cast<B *>(p); break;
  case 's': sink = 1 << (count * 16); break;
  }
  std::printf("done %g\n", kept);
}"#;

/// How the program ends, and how many reports it makes, for each of some arguments.
fn outcomes(project: &Project, flags: &str, arguments: &str) -> String {
    project.run(&format!(
        "cxxlift -w {flags} a.cpp -o p; ulimit -c 0
         for it in {arguments}; do
           sh -c \"./p $it 2>errors; echo \\$?\" 2>/dev/null; grep -c 'runtime error' errors || true
         done | xargs"
    ))
}

#[test]
fn a_failed_check_goes_on_or_stops_or_traps() {
    let project = Project::new(&[("a.cpp", OVERFLOW)]);
    for level in ["-O0", "-O1"] {
        for (flags, expected) in [
            ("-fsanitize=undefined", "done 3 0 1 done 3 0 0 done 3 0 1"),
            (
                "-fsanitize=undefined -fno-sanitize-recover=all",
                "1 1 done 3 0 0 1 1",
            ),
            (
                "-fsanitize=undefined -fno-sanitize-recover=shift",
                "done 3 0 1 done 3 0 0 1 1",
            ),
            (
                "-fsanitize=undefined -fsanitize-trap=shift",
                "done 3 0 1 done 3 0 0 132 0",
            ),
            (
                "-fsanitize=undefined -fsanitize-undefined-trap-on-error",
                "132 0 done 3 0 0 132 0",
            ),
            (
                "-fsanitize=undefined -fwrapv",
                "done 3 0 0 done 3 0 0 done 3 0 1",
            ),
            ("-fwrapv -ftrapv", "132 0 132 0 done 3 0 0"),
            ("-ftrapv -fwrapv", "done 3 0 0 done 3 0 0 done 3 0 0"),
            ("-ftrapv -fno-trapv", "done 3 0 0 done 3 0 0 done 3 0 0"),
        ] {
            let flags = format!("{level} {flags}");
            assert_eq!(
                outcomes(&project, &flags, "a e s").trim(),
                expected,
                "{flags}"
            );
        }
    }
}

#[test]
fn an_object_that_only_traps_needs_no_runtime() {
    let project = mistakes();
    let script =
        "cxxlift -w -O1 -fsanitize=undefined -fsanitize-trap=all -c a.cpp; g++ a.o -o p; ./p none";
    assert_eq!(project.run(script), "");
}

#[test]
fn an_ignore_list_exempts_types() {
    let list = "[signed-integer-overflow]\ntype:wrapping\n[vptr]\ntype:_ZTI1B\n";
    let project = Project::new(&[("a.cpp", OVERFLOW), ("list", list)]);
    for (flags, expected) in [
        ("", "done 3 0 1 done 3 0 1 done 3 0 1\n"),
        (
            "-fsanitize-ignorelist=list",
            "done 3 0 1 done 3 0 0 done 3 0 0\n",
        ),
    ] {
        assert_eq!(
            outcomes(&project, &format!("-fsanitize=undefined {flags}"), "a t v"),
            expected
        );
    }
}

#[test]
fn an_ignored_file_has_its_initialisers_exempt_too() {
    let source = "volatile int most = 2147483647; int more = most + 1; int main() {}";
    let project = Project::new(&[("a.cpp", source), ("list", "src:*a.cpp\n")]);
    assert!(
        project
            .messages("cxxlift -fsanitize=undefined a.cpp -o p; ./p")
            .contains("a.cpp:1:49: ")
    );
    project.run("cxxlift -fsanitize=undefined -fsanitize-ignorelist=list a.cpp -o p; ./p");
}

#[test]
fn options_that_tune_the_checks_are_honoured_or_refused() {
    let project = Project::new(&[("a.cpp", OVERFLOW)]);
    project.run("mkdir -p 'x/y é'; cp a.cpp 'x/y é'");
    for (count, path) in [
        (0, "x/y é/a.cpp"),
        (1, "y é/a.cpp"),
        (9, "a.cpp"),
        (-2, "y é/a.cpp"),
    ] {
        let report = project.messages(&format!(
            "cxxlift -fsanitize=undefined -fsanitize-undefined-strip-path-components={count} 'x/y é/a.cpp' -o p; ./p a"
        ));
        assert!(report.starts_with(&format!("{path}:6:34: ")), "{report}");
    }
    for flag in [
        "-fsanitize-minimal-runtime",
        "-fsanitize-undefined-ignore-overflow-pattern=all",
        "-ftrapv-handler=f",
    ] {
        let name = flag.split('=').next().unwrap();
        project.refuses(
            &format!("cxxlift -fsanitize=shift -ftrapv {flag} -c a.cpp"),
            name,
        );
    }
}

#[test]
fn builtins_tell_which_checks_are_made() {
    let source = r#"#include <cstdio>
        int main() { std::printf("%d %d", __builtin_allow_runtime_check("x"), __builtin_allow_sanitize_check("thread")); }"#;
    let project = Project::new(&[("a.cpp", source)]);
    assert_eq!(
        project.run("cxxlift -fsanitize=undefined a.cpp -o p; ./p"),
        "1 0"
    );
    assert_eq!(
        project.run(
            "cxxlift -fsanitize=thread -c a.cpp; g++ -fsanitize=thread a.o -o p; setarch -R ./p"
        ),
        "1 1"
    );
}

#[test]
fn the_types_of_functions_are_checked_between_compilers() {
    let callee = "#include <string>
        long f(const std::string &, char *, ...) noexcept { return 1; }
        void *address = (void *)f;";
    let caller = "#include <string>
        extern void *address;
        int main() {
          ((long (*)(const std::string &, char *, ...))address)(\"\", 0);
          ((long (*)(std::string &&, char *, ...))address)(\"\", 0);
        }";
    let project = Project::new(&[("callee.cpp", callee), ("caller.cpp", caller)]);
    for (first, second, lines) in [
        ("cxxlift", "clang++-22", "caller.cpp:5\n"),
        ("clang++-22", "cxxlift", "caller.cpp:5\n"),
        ("g++", "cxxlift", ""),
    ] {
        let script = format!(
            "{first} -O1 -fsanitize=undefined -c callee.cpp; {second} -O1 -fsanitize=undefined -c caller.cpp
             cxxlift -fsanitize=undefined callee.o caller.o -o p; ./p 2>&1 | grep 'runtime error' | cut -d: -f1-2"
        );
        assert_eq!(project.run(&script), lines, "{first}, {second}");
    }
}

#[test]
fn correct_programs_are_clean_and_compile_to_the_same_bytes() {
    let source = include_str!("../../fixtures/programs/containers.cpp");
    let project = Project::new(&[("a.cpp", source)]);
    let output = project.run(
        "export XDG_CACHE_HOME=$PWD/cache; flags='-std=c++20 -w -O1 -fsanitize=undefined'
         cxxlift $flags --header-cache= --jobs=1 -c a.cpp -o first.o
         for run in 1 2 3; do cxxlift $flags -c a.cpp; cmp first.o a.o; done
         cxxlift $flags -S a.cpp; cxxlift $flags a.s -o p; ./p",
    );
    assert_eq!(
        output,
        include_str!("../../fixtures/programs/containers.stdout")
    );
}
