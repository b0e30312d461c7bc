//! A header that the user precompiles means what its text does.

use crate::project::Project;

const DEFINITIONS: &str = "extern \"C\" int real() { return 20; }\n\
                           int other() __attribute__((alias(\"real\")));\n\
                           int source = 1;\nstatic int copy = source;\nint changed = source = 2;\n\
                           inline int value() { return copy; }\n";
const MAIN: &str = "int main() { return other() + value(); }\n";

/// Runs a script that builds `a.out`, and gives that program's status.
#[track_caller]
fn status(header: &str, source: &str, script: &str) -> String {
    let project = Project::new(&[("a.h", header), ("main.cpp", source)]);
    project.run(&format!("{script}; ./a.out || echo $?"))
}

#[test]
fn it_keeps_aliases_and_the_order_of_initialisers() {
    for script in [
        "cxxlift a.h; cxxlift -include-pch a.h.gch main.cpp",
        "cxxlift a.h; cxxlift -include a.h main.cpp",
        "clang++-22 -x c++-header a.h -o a.pch; cxxlift -include-pch a.pch main.cpp",
    ] {
        assert_eq!(status(DEFINITIONS, MAIN, script), "21\n", "{script}");
    }
}

#[test]
fn it_is_read_instead_of_its_text() {
    // The edit keeps the header's size and time, so that Clang does not notice it.
    let script = "cxxlift a.h; cp -p a.h old; sed s/20/30/ old > a.h; touch -r old a.h; \
                  cxxlift -include-pch a.h.gch main.cpp";
    assert_eq!(
        status(
            "int f() { return 20; }\n",
            "int main() { return f(); }\n",
            script
        ),
        "20\n"
    );
}

#[test]
fn one_may_build_on_another() {
    let first = DEFINITIONS.replace("inline int value() { return copy; }\n", "");
    let script = "cxxlift a.h; echo 'inline int value() { return copy; }' > b.h; \
                  cxxlift -include-pch a.h.gch b.h; cxxlift -include-pch b.h.gch main.cpp";
    assert_eq!(status(&first, MAIN, script), "21\n");
}

#[test]
fn it_keeps_what_its_pragmas_leave() {
    let script = "cxxlift -DN=1 a.h; cxxlift -include-pch a.h.gch main.cpp";
    let pushed = "#pragma push_macro(\"N\")\n#define N 2\n";
    assert_eq!(
        status(
            pushed,
            "#pragma pop_macro(\"N\")\nint main() { return N; }\n",
            script
        ),
        "1\n"
    );
    let renamed = "#pragma redefine_extname measure abs\n";
    let source = "extern \"C\" int measure(int);\nint main() { return measure(-4 - N); }\n";
    assert_eq!(status(renamed, source, script), "5\n");
}

#[test]
fn it_hides_no_refused_pragma() {
    let project = Project::new(&[("a.h", "#pragma clang __debug dump\n")]);
    project.refuses("cxxlift a.h", "a.h:1:15: error: '#pragma clang __debug'");
}

#[test]
fn later_lambdas_have_symbols_of_their_own() {
    let header = "template <class T = decltype([] {})> int id() { static int n; return ++n; }\n\
                  inline int first() { return id(); }\n";
    let script = "cxxlift -std=c++20 a.h; cxxlift -std=c++20 -include-pch a.h.gch main.cpp";
    assert_eq!(
        status(header, "int main() { return first() + id(); }\n", script),
        "2\n"
    );
}

#[test]
fn it_may_embed_a_file() {
    let script = "cxxlift -w a.h; cxxlift -w -include-pch a.h.gch main.cpp";
    let header = "int a[] = {\n#embed \"a.h\" limit(3)\n};\n";
    assert_eq!(
        status(header, "int main() { return a[1]; }\n", script),
        "110\n"
    );
}

#[test]
fn a_static_member_may_be_defined_after_it() {
    let header =
        "template <class T> struct s { static T n; };\ninline int value() { return s<int>::n; }\n";
    let source = "template <class T> T s<T>::n = 7;\nint main() { return value(); }\n";
    let script =
        "cxxlift -w -fpch-instantiate-templates a.h; cxxlift -include-pch a.h.gch main.cpp";
    assert_eq!(status(header, source, script), "7\n");
}
