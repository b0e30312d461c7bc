//! Sources, flags and libraries in; working programs out.

use crate::project::{HELLO, Project};

const MAIN: &str = "extern \"C\" int printf(const char*, ...);\nint answer();\nint main() { printf(\"%d\", answer()); }\n";
const ANSWER: &str = "int answer() { return 42; }\n";

fn two_files() -> Project {
    Project::new(&[("main.cpp", MAIN), ("lib/answer.cc", ANSWER)])
}

#[test]
fn outputs_have_the_usual_default_names() {
    assert_eq!(
        Project::hello().run("cxxlift hello.cpp; ./a.out; ls"),
        "hello\na.out\nhello.cpp\n"
    );
    let script = "cxxlift -c main.cpp lib/answer.cc; cxxlift main.o answer.o -o p; ./p";
    assert_eq!(two_files().run(script), "42");
}

#[test]
fn sources_with_one_name_do_not_collide() {
    let project = Project::new(&[("a/x.cpp", MAIN), ("b/x.cpp", ANSWER)]);
    assert_eq!(project.run("cxxlift a/x.cpp b/x.cpp; ./a.out"), "42");
}

#[test]
fn libraries_are_searched_in_the_order_given() {
    let project = two_files();
    project.run("cxxlift -c lib/answer.cc; ar rc lib/libanswer.a answer.o");
    project.refuses(
        "cxxlift -Llib -lanswer main.cpp",
        "undefined reference to `answer()'",
    );
    assert_eq!(
        project.run("cxxlift main.cpp -L lib -l answer; ./a.out"),
        "42"
    );
}

#[test]
fn a_shared_library_is_built_and_loaded() {
    let script = "cxxlift -fPIC -shared lib/answer.cc -o libanswer.so
        cxxlift main.cpp -L. -lanswer '-Wl,-rpath,$ORIGIN'; ./a.out";
    assert_eq!(two_files().run(script), "42");
}

#[test]
fn the_cxx_library_can_be_linked_statically() {
    let project = Project::new(&[(
        "t.cpp",
        "int main() { try { throw 0; } catch (int n) { return n; } }",
    )]);
    let needed = |flag| project.run(&format!("cxxlift t.cpp {flag}; ./a.out; readelf -d a.out"));
    assert!(needed("").contains("libstdc++"));
    assert!(!needed("-static-libstdc++").contains("libstdc++"));
}

#[test]
fn assembly_goes_to_the_system_assembler() {
    let assembly = ".globl _Z6answerv\n_Z6answerv: mov $(N), %eax\nret\n.section .note.GNU-stack\n";
    let project = Project::new(&[("main.cpp", MAIN), ("answer.S", assembly)]);
    assert_eq!(
        project.run("cxxlift -O2 -DN=7 main.cpp answer.S; ./a.out"),
        "7"
    );
}

#[test]
fn source_comes_from_standard_input_or_any_file_after_x() {
    let project = Project::new(&[("hello.txt", HELLO)]);
    assert_eq!(
        project.run("cxxlift -x c++ - < hello.txt; ./a.out"),
        "hello\n"
    );
    assert_eq!(project.run("cxxlift -xc++ hello.txt -o p; ./p"), "hello\n");
}

#[test]
fn preprocessed_source_compiles() {
    let project = Project::new(&[("main.cpp", MAIN), ("n.cpp", "int answer() { return N; }")]);
    assert_eq!(
        project.run("cxxlift -E -P -DN=5 n.cpp").trim(),
        "int answer() { return 5; }"
    );
    assert_eq!(
        project.run("cxxlift -E -D N=6 n.cpp -o n.ii; cxxlift main.cpp n.ii; ./a.out"),
        "6"
    );
}

#[test]
fn macros_promise_only_what_is_compiled() {
    let macros = |flags| Project::hello().run(&format!("cxxlift {flags} -E -dM hello.cpp"));
    assert!(!macros("-O0").contains("__OPTIMIZE__"));
    assert!(macros("-O3").contains("__OPTIMIZE__"));
    assert!(!macros("-march=x86-64").contains("__AVX2__"));
    assert!(macros("-march=haswell").contains("__AVX2__"));
}

#[test]
fn response_files_nest_and_may_come_from_windows() {
    let project = Project::new(&[
        ("my hello.cpp", HELLO),
        ("outer.rsp", "\u{feff}@inner.rsp\r\n-o 'my program'\r\n"),
        ("inner.rsp", "-O2 \"my hello.cpp\""),
    ]);
    assert_eq!(project.run("cxxlift @outer.rsp; './my program'"), "hello\n");
}

#[test]
fn a_long_link_command_reaches_the_linker() {
    let archives = format!("{}empty.a\n", "./".repeat(100)).repeat(1000);
    let project = Project::new(&[
        ("hello.cpp", HELLO),
        ("empty.a", "!<arch>\n"),
        ("long.rsp", &archives),
    ]);
    assert_eq!(
        project.run("cxxlift hello.cpp @long.rsp -o 'a \"b'; './a \"b'"),
        "hello\n"
    );
}

#[test]
fn dependencies_are_named_after_the_object() {
    let project = Project::new(&[
        ("src/a.cpp", "#include \"a.h\"\n"),
        ("src/a.h", ""),
        ("out/keep", ""),
    ]);
    let rule = "src/a.cpp src/a.h\n";
    assert_eq!(project.run("cxxlift -MM src/a.cpp"), format!("a.o: {rule}"));
    assert_eq!(
        project.run("cxxlift -MMD -c src/a.cpp; cat a.d"),
        format!("a.o: {rule}")
    );
    let script = "cxxlift -MMD -c src/a.cpp -o out/b.o; cat out/b.d";
    assert_eq!(project.run(script), format!("out/b.o: {rule}"));
    let script = "cxxlift -MMD -MT goal -MF rules -c src/a.cpp; cat rules";
    assert_eq!(project.run(script), format!("goal: {rule}"));
}

#[test]
fn a_precompiled_header_is_used() {
    let project = Project::new(&[("main.cpp", MAIN), ("a.h", ANSWER)]);
    let script = "cxxlift a.h; cxxlift -include-pch a.h.gch main.cpp; ./a.out";
    assert_eq!(project.run(script), "42");
}

#[test]
fn hints_pass_in_silence() {
    let hints = "-O3 -march=native -flto -fno-strict-aliasing -funroll-loops -pipe --param a=1";
    assert_eq!(
        Project::hello().run(&format!("cxxlift {hints} hello.cpp; ./a.out")),
        "hello\n"
    );
}

#[test]
fn a_report_that_is_not_written_draws_a_warning() {
    let project = Project::hello();
    assert_eq!(
        project.messages("cxxlift -Werror -fstack-usage -c hello.cpp"),
        "cxxlift: warning: '-fstack-usage' has no effect: no such report or intermediate file is written\n"
    );
    project.run("cxxlift -fstack-usage -fno-stack-usage -c hello.cpp");
    project.run("cxxlift -w -fstack-usage -c hello.cpp");
}

#[test]
fn questions_are_answered_without_an_input() {
    let project = Project::new(&[]);
    assert!(
        project
            .run("cxxlift --version")
            .starts_with("cxxlift (clang version 22.")
    );
    assert!(project.run("cxxlift --help").starts_with("Usage: cxxlift"));
    assert_eq!(
        project.run("cxxlift -dumpmachine"),
        project.run("cc -dumpmachine")
    );
    assert!(project.messages("cxxlift -v").contains("Target: x86_64"));
}
