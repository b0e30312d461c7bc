//! `-fsanitize=address` and `-fsanitize=leak`. The larger programs are in `address/`.

use crate::project::Project;

const MISTAKES: &str = include_str!("address/mistakes.cpp");
const PEER: &str = "int peer_read(const int* p, int i) { return p[i]; }
int peer_call(void (*f)()) { int local[3] = {}; f(); return peer_read(local, 2); }";

/// What a command that fails says on standard error.
fn report(project: &Project, command: &str) -> String {
    project.messages(&format!("ulimit -c 0; ! {command}"))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected '{part}' in:\n{text}");
    }
}

#[test]
fn each_mistake_is_reported_with_its_kind_and_its_line() {
    let project = Project::new(&[("a.cpp", MISTAKES)]);
    for level in ["-O0", "-O1"] {
        project.run(&format!(
            "cxxlift -std=c++20 -w -g {level} -fsanitize=address -rdynamic a.cpp"
        ));
        let mut count = 0;
        for (index, line) in MISTAKES.lines().enumerate().skip(1) {
            let marks = line.split_once(" // ").and_then(|it| it.1.split_once(": "));
            let Some((name, kind)) = marks else { continue };
            let text = report(&project, &format!("./a.out {name} {level}"));
            let summary = format!("SUMMARY: AddressSanitizer: {kind} ");
            assert_has(&text, &[&summary, &format!("a.cpp:{}:", index + 1)]);
            count += 1;
        }
        assert_eq!(count, MISTAKES.matches("\nMISTAKE(").count());
    }
}

#[test]
fn correct_code_gets_no_report_with_either_runtime() {
    let project = Project::new(&[
        ("a.cpp", include_str!("address/correct.cpp")),
        ("peer.cpp", PEER),
    ]);
    let expected = project.run(
        "clang++-22 -std=c++20 -w a.cpp peer.cpp; ./a.out; g++ -fsanitize=address -c peer.cpp",
    );
    for level in ["-O0", "-O1 -g", "-O1 -fhardened -U_FORTIFY_SOURCE"] {
        let output = project.run(&format!(
            "cxxlift -std=c++20 -w {level} -fsanitize=address -c a.cpp
             for linker in cxxlift g++; do
               $linker -fsanitize=address a.o peer.o
               for on in 0 1; do ASAN_OPTIONS=detect_stack_use_after_return=$on ./a.out; done
             done"
        ));
        assert_eq!(output, expected.repeat(4), "{level}");
    }
}

#[test]
fn a_report_names_the_variable_and_the_inlined_frames() {
    let source = "int peer_read(const int*, int);
        namespace space { short shared[3]; }
        static inline int inner(const short* p, int i) { return p[i]; }
        static inline int outer(const short* p, int i) { return inner(p, i) + 1; }
        int main(int count, char**) {
          int numbers[4] = {};
          return count == 1 ? outer(space::shared, count + 2) : peer_read(numbers, 4);
        }";
    let project = Project::new(&[("a.cpp", source), ("peer.cpp", PEER)]);
    project.run(
        "clang++-22 -fsanitize=address -c peer.cpp; cxxlift -O1 -g -fsanitize=address a.cpp peer.o",
    );
    assert_has(
        &report(&project, "./a.out"),
        &[
            "READ of size 2",
            " in inner",
            "a.cpp:3:",
            " in outer",
            "a.cpp:4:",
            "a.cpp:7:",
            "0 bytes after global variable 'space::shared' defined in '",
            "a.cpp:2'",
        ],
    );
    assert_has(
        &report(&project, "./a.out local"),
        &["'numbers' (line 6) <== Memory access at offset 48 overflows"],
    );
}

#[test]
fn initialisation_order_and_the_one_definition_rule_are_checked() {
    let project = Project::new(&[
        (
            "early.cpp",
            "extern int late; int early = late + 1; int main() {}",
        ),
        ("late.cpp", "#include <cstdlib>\nint late = std::rand();"),
        ("constant.cpp", "int late = 4;"),
        ("larger.cpp", "int late[9] = {4};"),
        ("list", "global:late=init"),
    ]);
    let run = "ASAN_OPTIONS=check_initialization_order=1 ./a.out";
    let build = "cxxlift -O1 -fsanitize=address early.cpp";
    project.run(&format!(
        "{build} constant.cpp; {run}
         {build} late.cpp -fsanitize-ignorelist=list; {run}
         cxxlift -fsanitize=address late.cpp early.cpp; {run}
         {build} late.cpp"
    ));
    assert_has(
        &report(&project, run),
        &["initialization-order-fiasco", "'late'"],
    );
    project.run(&format!(
        "cxxlift -fsanitize=address -shared -fPIC larger.cpp -o larger.so
         {build} constant.cpp -Wl,--no-as-needed ./larger.so"
    ));
    assert_has(&report(&project, run), &["odr-violation", "'late'"]);
}

#[test]
fn leaks_are_found_with_either_sanitizer() {
    let source = "int* volatile kept;
        int main() { for (int i = 0; i < 20; ++i) kept = new int[5]; }";
    let project = Project::new(&[("a.cpp", source)]);
    for flags in ["leak", "address", "leak,undefined"] {
        project.run(&format!("cxxlift -O1 -g -fsanitize={flags} a.cpp"));
        assert_has(
            &report(&project, "./a.out"),
            &["detected memory leaks", "a.cpp:2:"],
        );
    }
}

#[test]
fn attributes_lists_and_flags_choose_what_is_checked() {
    let source = r#"#include <cstdio>
        int* volatile kept = new int[1]();
        [[gnu::no_sanitize_address]] int marked() { return kept[1]; }
        int listed() { return kept[1]; }
        inline int checked() { return kept[1]; }
        [[clang::no_sanitize("address")]] int caller() { return checked(); }
        int scope() { int* volatile p; { int inner = 0; p = &inner; } return *p; }
        int main() {
          int (*volatile all[])() = {marked, listed, caller, scope};
          volatile int sum = marked();
          for (auto function : all) sum = function();
          std::printf("%d%d\n", __has_feature(address_sanitizer), __SANITIZE_ADDRESS__);
        }"#;
    let project = Project::new(&[("a.cpp", source), ("list", "fun:*listed*")]);
    let functions = |flags: &str| {
        project.run(&format!(
            "cxxlift -O1 -g -fsanitize=address -fsanitize-recover=address {flags} a.cpp -MD -MF a.d
             ASAN_OPTIONS=halt_on_error=0 ./a.out 2>errors
             sed -n 's/^SUMMARY.* in //p' errors"
        ))
    };
    assert_eq!(functions(""), "11\nlisted()\nchecked()\nscope()\n");
    assert_eq!(
        functions("-fsanitize-ignorelist=list -fno-sanitize-address-use-after-scope"),
        "11\nchecked()\n"
    );
    // The list is a dependency, and the header cache does not keep what it said.
    project.run("grep -qw list a.d; echo 'fun:*checked*' > list");
    assert_eq!(
        functions("-fsanitize-ignorelist=list"),
        "11\nlisted()\nscope()\n"
    );
}

#[test]
fn a_check_that_is_safe_or_repeated_is_left_out() {
    let source = "int global[4]; void other();
        int safe() { volatile int local[2] = {1, 2}; return local[1] + global[3]; }
        void once(volatile int* p, bool more) { *p = *p + 1; if (more) *p = 3; }
        int twice(volatile int* p) { *p = 1; other(); return *p; }";
    let project = Project::new(&[("a.cpp", source)]);
    let reports = project.run(
        "cxxlift -O1 -fsanitize=address -c a.cpp
         objdump -drC a.o | grep -oE '<[a-z]+\\(.*>:|__asan_report_[a-z]+4' | xargs",
    );
    assert_eq!(
        reports,
        "<safe()>: <once(int volatile*, bool)>: __asan_report_load4 \
         <twice(int volatile*)>: __asan_report_store4 __asan_report_load4\n"
    );
}

#[test]
fn a_debugger_finds_variables_between_red_zones() {
    let source = "[[gnu::noinline]] void look(int*, long*) { asm volatile(\"\" ::: \"memory\"); }
        int main() { int few[2] = {3, 4}; long one = 5; look(few, &one); look(few, &one); }";
    let project = Project::new(&[("a.cpp", source)]);
    for level in ["-O0", "-O1"] {
        let output = project.run(&format!(
            "cxxlift -g {level} -fsanitize=address a.cpp
             gdb -q -batch -ex 'break look' -ex run -ex up -ex 'info locals' a.out 2>&1"
        ));
        assert_has(&output, &["few = {3, 4}", "one = 5"]);
    }
}

#[test]
fn undefined_behaviour_is_found_beside_each_other_sanitizer() {
    let source = "struct A { virtual ~A() {} }; struct B : A {};
        int main() { A a, *volatile p = &a; B* volatile q = static_cast<B*>(p); return !q; }";
    let project = Project::new(&[("a.cpp", source)]);
    for other in ["address", "thread", "leak", "address -shared-libsan"] {
        // The runtime leaks the names that it demangles.
        let text = project.messages(&format!(
            "cxxlift -O1 -fsanitize=undefined,{other} a.cpp
             LSAN_OPTIONS=detect_leaks=0 $(setarch -R echo setarch -R 2>/dev/null) ./a.out"
        ));
        assert_has(&text, &["a.cpp:2:", "runtime error: downcast"]);
    }
}
