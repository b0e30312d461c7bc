//! Mangled names that no fixture can check: those of other versions of g++, local ones, and those
//! that g++ has one of for two functions.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use crate::project::Project;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/mangling");
const RECORDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/names");
const PRINTING: &str = "closures constraints dependent_types expressions tags_and_statics values";

/// `names/gccN.txt` has the lines that g++ N prints for the fixtures, where g++ 12 prints others.
#[test]
fn each_version_has_the_names_of_its_gcc() {
    let project = Project::new(&[]);
    for release in [11, 13, 14, 15, 16] {
        let mut changed = String::new();
        for case in PRINTING.split(' ') {
            let flags = format!("-std=c++20 -w -fabi-version={}", release + 5);
            let printed = project.run(&format!("cxxlift {flags} '{CASES}/{case}.cpp'; ./a.out"));
            let usual = read_to_string(format!("{CASES}/{case}.stdout")).unwrap();
            for (line, _) in printed.lines().zip(usual.lines()).filter(|(a, b)| a != b) {
                changed += &format!("{line}\n");
            }
        }
        let expected = read_to_string(format!("{RECORDS}/gcc{release}.txt")).unwrap();
        assert_eq!(changed, expected, "g++ {release}");
    }
}

fn symbols(project: &Project, command: &str) -> BTreeSet<String> {
    let listed = project.run(&format!(
        "{command} -std=c++20 -w -c -o a.o; nm -j --defined-only a.o"
    ));
    // After `$_`, Clang numbers the unnamed types of a file in whatever order it comes to them.
    let is_fixed = |symbol: &&str| symbol.starts_with("_Z") && !symbol.contains("$_");
    let mangled = listed.lines().filter(is_fixed);
    mangled.map(str::to_owned).collect()
}

#[test]
fn special_and_local_names_are_the_peers() {
    let project = Project::new(&[]);
    for (dialect, peer) in [("gcc", "g++"), ("clang", "clang++-22")] {
        let source = format!("'{CASES}/special_names/b.cpp'");
        let ours = symbols(&project, &format!("cxxlift --abi={dialect} {source}"));
        let theirs = symbols(&project, &format!("{peer} {source}"));
        assert!(ours.len() > 15);
        assert_eq!(Vec::from_iter(ours.difference(&theirs)), [""; 0], "{peer}");
    }
}

#[test]
fn overloads_that_gcc_names_alike_stay_apart() {
    let source = r#"
        #include <cstdio>
        #include <typeinfo>
        template <class T> const std::type_info& count(int* to) {
          struct local {}; static int calls; *to = ++calls; return typeid(local);
        }
        auto first = count<int>;
        template <class T> requires true const std::type_info& count(int* to) {
          struct local {}; static int calls = 10; *to = ++calls; return typeid(local);
        }
        int main() {
          int a, b;
          bool is_one_type = first(&a) == count<int>(&b);
          std::printf("%d %d %d", a, b, is_one_type);
        }"#;
    let project = Project::new(&[("a.cpp", source)]);
    assert_eq!(project.run("cxxlift -std=c++20 a.cpp; ./a.out"), "1 11 0");
}

#[test]
fn an_alias_finds_its_target_by_the_name_of_the_dialect() {
    let source = r#"
        template <auto> struct tag {};
        int target(tag<nullptr>) { return 7; }
        int other() __attribute__((alias(NAME)));
        int main() { return other() - 7; }"#;
    let project = Project::new(&[("a.cpp", source)]);
    project.run(r#"cxxlift '-DNAME="_Z6target3tagILDnEE"' a.cpp; ./a.out"#);
    project.run(r#"cxxlift --abi=clang '-DNAME="_Z6target3tagILDn0EE"' a.cpp; ./a.out"#);
}

#[test]
fn a_name_may_mention_what_cannot_be_compiled() {
    let source = r#"
        template <class...> struct list {};
        [[clang::swiftcall]] int foreign(int);
        template <class T> auto f(T x) -> decltype(foreign(x)) { return x; }
        int g(list<__bf16*, __fp16, _BitInt(7), decltype(&foreign)>) { return f(0); }"#;
    let project = Project::new(&[("a.cpp", source)]);
    let ours = symbols(&project, "cxxlift --abi=clang a.cpp");
    assert_eq!(ours, symbols(&project, "clang++-22 a.cpp"));
}

#[test]
fn a_name_without_a_mangling_is_refused() {
    let source = "template <class T> auto f(T x) -> decltype(x ?: x) { return x; }\nint a = f(1);";
    let project = Project::new(&[("a.cpp", source)]);
    project.refuses(
        "cxxlift -c a.cpp",
        "a.cpp:1:25: error: a part of the name has no mangling",
    );
}
