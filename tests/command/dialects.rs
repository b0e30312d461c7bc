//! Choosing the ABI. What each dialect then does is tested by the disputed fixtures.

use crate::project::Project;

const RELATIVE: &str = "-fexperimental-relative-c++-abi-vtables";

fn abi_macro(project: &Project, command: &str) -> String {
    project
        .run(&format!("{command} -E -P a.cpp"))
        .trim()
        .to_owned()
}

#[test]
fn the_default_is_the_installed_gcc() {
    let project = Project::new(&[("a.cpp", "__GXX_ABI_VERSION")]);
    let installed = abi_macro(&project, "g++");
    for (flags, expected) in [
        ("", &*installed),
        ("--abi=clang --abi=gcc", &installed),
        ("-fabi-version=5 -fabi-version=0", &installed),
        ("-fclang-abi-compat=latest", &installed),
        ("-fabi-version=19", "1019"),
        ("--abi=clang", "1002"),
        (RELATIVE, "1002"),
    ] {
        assert_eq!(
            abi_macro(&project, &format!("cxxlift {flags}")),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn the_version_is_that_of_the_sysroot() {
    let project = Project::new(&[("a.cpp", "__GXX_ABI_VERSION")]);
    for (release, expected) in [("14.2.0", "1019"), ("9", "1016"), ("30", "1021")] {
        let directory = format!("root{release}/usr/lib/gcc/x86_64-linux-gnu/{release}");
        project.run(&format!(
            "mkdir -p {directory}; touch {directory}/crtbegin.o"
        ));
        let command = format!("cxxlift -w --sysroot=root{release}");
        assert_eq!(abi_macro(&project, &command), expected);
    }
}

#[test]
fn an_abi_that_cannot_be_followed_is_refused() {
    let project = Project::new(&[(
        "a.cpp",
        "typedef int V [[gnu::vector_size(64)]]; V f() { return V{}; }",
    )]);
    for (flags, cause) in [
        ("--abi=msvc", "the choices are gcc and clang"),
        ("-fabi-version=new", "expected a number"),
        ("-fabi-version=15", "the versions are 16 to 21"),
        ("-fabi-version=22", "the versions are 16 to 21"),
        ("--abi=clang -fabi-version=17", "the ABI is Clang's"),
        (
            &format!("--abi=gcc {RELATIVE}"),
            "no relative virtual tables",
        ),
        ("--abi=clang", "as Clang does is not supported"),
    ] {
        project.refuses(&format!("cxxlift {flags} -c a.cpp"), cause);
    }
}

const HEADER: &str = "struct [[clang::trivial_abi]] S { ~S(); };
    constexpr int answers = __has_attribute(trivial_abi) * 10 + __is_trivially_relocatable(S);\n";
const MAIN: &str = "#include \"a.h\"
    extern \"C\" int printf(const char*, ...);
    int main() { printf(\"%d %d\", answers, __has_attribute(trivial_abi)); }\n";

#[test]
fn the_header_cache_keeps_the_dialects_apart() {
    let project = Project::new(&[("a.h", HEADER), ("a.cpp", MAIN)]);
    for (dialect, expected) in [("gcc", "0 0"), ("clang", "11 1")].repeat(2) {
        let script = format!("cxxlift -w --header-cache=cache --abi={dialect} a.cpp; ./a.out");
        assert_eq!(project.run(&script), expected);
    }
}

#[test]
fn a_precompiled_header_serves_only_its_own_abi() {
    let project = Project::new(&[("a.h", HEADER), ("a.cpp", "static_assert(answers == 11);")]);
    project.run("cxxlift -w --abi=clang a.h -o a.pch; cxxlift --abi=clang -include-pch a.pch -fsyntax-only a.cpp");
    project.refuses("cxxlift -include-pch a.pch -c a.cpp", "__GXX_ABI_VERSION");
}

#[test]
fn type_visibility_is_only_clangs() {
    let text =
        "struct [[clang::type_visibility(\"hidden\")]] S { virtual void f(); }; void S::f() {}";
    let project = Project::new(&[("a.cpp", text)]);
    let exports_table = |dialect| {
        let script = format!("cxxlift --abi={dialect} -shared -fPIC a.cpp -o a.so; nm -D a.so");
        project.run(&script).contains("_ZTV1S")
    };
    assert_eq!(["gcc", "clang"].map(exports_table), [true, false]);
}

#[test]
fn the_names_of_an_earlier_clang_are_followed() {
    let source = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/fixtures/mangling/old_clang.cpp"
    );
    let project = Project::new(&[]);
    for release in 16..=22 {
        project.messages(&format!(
            "cxxlift -std=c++20 --abi=clang -fclang-abi-compat={release} --verify-abi -c '{source}'"
        ));
    }
    let script = format!("cxxlift -fclang-abi-compat=15 -c '{source}'");
    project.refuses(&script, "the ABI of Clang 15 is not supported");
}
