//! Indirect functions and the versions of a function, in each kind of link.

use crate::project::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/linkage");

#[test]
fn they_work_in_each_kind_of_link() {
    for case in ["indirect_functions", "function_versions"] {
        Project::new(&[]).run(&format!(
            "cp '{FIXTURES}/{case}'/* .; check() {{ ./a.out | diff - expected.stdout; }}
            cxxlift -O1 -g -fPIC -ffunction-sections -c a.cpp b.cpp
            for link in -static -static-pie -no-pie -fuse-ld=gold -fuse-ld=lld -Wl,--gc-sections; do
              cxxlift $link a.o b.o; check
            done
            cxxlift -shared a.o b.o -o libboth.so; cxxlift ./libboth.so; check"
        ));
    }
}

/// Such objects of g++ and of Clang do not link with each other.
#[test]
fn a_definition_serves_callers_of_either_compiler() {
    let project = Project::new(&[
        (
            "l.h",
            r#"[[gnu::target("default")]] int ranked(); [[gnu::target("sse2,mmx")]] int ranked();
            [[gnu::target_clones("default", "sse4.2", "arch=haswell")]] int cloned();"#,
        ),
        (
            "l.cpp",
            r#"#include "l.h"
            [[gnu::target("default")]] int ranked() { return 0; }
            [[gnu::target("sse2,mmx")]] int ranked() { return 1; }
            [[gnu::target_clones("default", "sse4.2", "arch=haswell")]] int cloned() { return 2; }"#,
        ),
        (
            "a.cpp",
            "#include \"l.h\"\nint main() { return ranked() + cloned() != 3; }",
        ),
    ]);
    project.run(
        "for abi in gcc clang; do
          cxxlift --abi=$abi -fPIC -c l.cpp; cxxlift -shared l.o -o l.so
          for caller in g++ clang++-22 'cxxlift --abi=gcc' 'cxxlift --abi=clang'; do
            $caller -c a.cpp
            for objects in 'a.o l.o' 'l.o a.o' 'a.o ./l.so'; do cxxlift $objects; ./a.out; done
          done
        done",
    );
}

#[test]
fn the_symbols_are_those_of_the_dialect() {
    let project = Project::new(&[(
        "a.cpp",
        r#"struct S {
          [[gnu::target("default")]] int f(S*) const; [[gnu::target("arch=core2,bmi,aes")]] int f(S*) const;
        };
        int use(S s) { return s.f(&s); }"#,
    )]);
    for (ours, theirs) in [("gcc", "g++"), ("clang", "clang++-22")] {
        let symbols = |compiler: &str| {
            project.run(&format!(
                "{compiler} -c a.cpp; nm -P a.o | cut -d' ' -f1,2 | grep '^_Z.* [Ui]'"
            ))
        };
        assert_eq!(symbols(&format!("cxxlift --abi={ours}")), symbols(theirs));
    }
}

#[test]
fn a_pointer_to_a_member_and_a_member_of_a_template_reach_the_best_version() {
    let project = Project::new(&[(
        "a.cpp",
        r#"template <class T> struct S {
          [[gnu::target("default")]] T f() { return 1; }
          [[gnu::target("sse2")]] T f() { return 0; }
        };
        int (S<int>::*member)() = &S<int>::f;
        int main() { return (S<int>().*member)() + S<long>().f(); }"#,
    )]);
    project.run("for level in -O0 -O1; do cxxlift $level -g a.cpp; ./a.out; done");
}

#[test]
fn the_processor_is_described_as_with_clang() {
    let features = "sse2 avx2 gfni vpclmulqdq avx512vnni avx512bf16 lzcnt f16c adx sha x86-64 x86-64-v3 x86-64-v4";
    let models = "intel amd corei7 amdfam17h haswell skylake-avx512 sapphirerapids znver3";
    let ask = |builtin: &str, names: &str| -> String {
        let question =
            |name| format!("__builtin_printf(\"%d\", !!__builtin_cpu_{builtin}(\"{name}\"));");
        names.split(' ').map(question).collect()
    };
    let text = format!(
        "int main() {{ {} {} }}",
        ask("supports", features),
        ask("is", models)
    );
    let project = Project::new(&[("a.cpp", &text)]);
    let [ours, theirs] =
        ["cxxlift", "clang++-22"].map(|it| project.run(&format!("{it} a.cpp; ./a.out")));
    assert!(ours == theirs && ours.starts_with('1'), "{ours} {theirs}");
}
