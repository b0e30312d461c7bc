//! cxxlift's own runtime, in both formats of virtual tables and under objects from each compiler.
//! The programs beside this file check themselves with `assert`.

use crate::project::Project;

const RELATIVE: &str = "-fexperimental-relative-c++-abi-vtables";
const FORMATS: [&str; 2] = ["", RELATIVE];
/// Each compiler with the format that it is given.
const COMPILERS: [(&str, &str); 4] = [
    ("cxxlift -O0", RELATIVE),
    ("cxxlift -O1", ""),
    ("g++ -O2", ""),
    ("clang++-22", RELATIVE),
];
const VALGRIND: &str = "valgrind -q --error-exitcode=1 --leak-check=full \
                        --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect";

macro_rules! project {
    ($($file:literal),*) => {
        Project::new(&[("check.h", include_str!("check.h")), $(($file, include_str!($file))),*])
    };
}

/// Builds the project's `.cpp` file with each compiler, links it with `cc` and runs `command`.
fn passes(project: &Project, command: &str) {
    for (compiler, format) in COMPILERS {
        project.run(&format!(
            "cxxlift {format} --emit=runtime
            {compiler} {format} -std=c++20 -w -c *.cpp -o program.o
            cc program.o runtime.a; {command}"
        ));
    }
}

fn passes_under_valgrind(project: &Project) {
    passes(project, &format!("./a.out; {VALGRIND} ./a.out"));
}

#[test]
fn guards_hold_under_many_threads() {
    passes(&project!("guards.cpp"), "timeout 300 ./a.out");
}

#[test]
fn exceptions_are_thrown_with_the_heap_exhausted() {
    passes(&project!("exhausted_heap.cpp"), "./a.out");
}

#[test]
fn handlers_match_as_the_language_converts() {
    passes(&project!("matching.cpp"), "./a.out");
}

#[test]
fn casts_follow_the_standard() {
    passes(&project!("casts.cpp"), "./a.out");
}

#[test]
fn exceptions_are_freed_exactly_once() {
    passes_under_valgrind(&project!("lifetimes.cpp"));
}

#[test]
fn exceptions_cross_frames_of_every_shape() {
    passes(&project!("frames.cpp"), "timeout 300 ./a.out");
}

#[test]
fn array_helpers_clean_up() {
    passes_under_valgrind(&project!("arrays.cpp"));
}

#[test]
fn new_calls_its_handler() {
    passes(&project!("new_handler.cpp"), "./a.out");
}

#[test]
fn operators_are_replaceable() {
    passes(&project!("replaced.cpp"), "./a.out");
}

#[test]
fn terminating_says_why() {
    let project = project!("dying.cpp");
    let thrown = |rest| format!("terminate called after throwing an instance of {rest}\n");
    let idle = "terminate called without an active exception\n";
    let endings = [
        ("class", thrown("'app::Error'\n  what():  no luck")),
        ("string", thrown("'char const*'")),
        ("template", thrown("'N3app3BoxIiEE'")),
        (
            "noexcept",
            thrown("'std::bad_alloc'\n  what():  std::bad_alloc"),
        ),
        (
            "guard",
            thrown(
                "'__gnu_cxx::recursive_init_error'\n  what():  a static's initialiser needs that static",
            ),
        ),
        ("rethrow", idle.to_owned()),
        ("pure", format!("pure virtual method called\n{idle}")),
        ("deleted", format!("deleted virtual method called\n{idle}")),
        ("handler", "handler\n".to_owned()),
    ];
    for format in FORMATS {
        project.run(&format!("cxxlift -w --runtime=shims {format} dying.cpp"));
        for (way, message) in &endings {
            // The shell's own report of the signal is not the program's.
            let script =
                format!("exec 2>/dev/null; ulimit -c 0; (./a.out {way} 2>&1) || kill -l $?");
            assert_eq!(project.run(&script), format!("{message}ABRT\n"));
        }
    }
}

/// Builds two plugins and their host, which casts and throws across them and unloads them.
fn plugins_work(plugin_compiler: &str, host_flags: &str) {
    project!("plugin.h", "plugin.cpp", "host.cpp").run(&format!(
        "{plugin_compiler} -fPIC -shared -DBASE=Square plugin.cpp -o square.so
        {plugin_compiler} -fPIC -shared -DBASE=Label plugin.cpp -o label.so
        cxxlift -O1 --runtime=shims {host_flags} host.cpp; ./a.out"
    ));
}

#[test]
fn plugins_may_duplicate_type_information_and_the_runtime() {
    for format in FORMATS {
        let compiler = format!("cxxlift -O1 --runtime=shims {format}");
        plugins_work(&compiler, format);
        plugins_work(&compiler, &format!("{format} -rdynamic"));
    }
}

#[test]
fn plugins_may_use_libstdcxx() {
    plugins_work("g++", "");
    plugins_work("g++", "-rdynamic");
}

#[test]
fn hashes_are_those_of_libstdcxx() {
    let source = r#"#include <cstdio>
        #include <typeinfo>
        int main() {
          const char* text = "caf\xc3\xa9 au lait, sans sucre";
          for (int n = 0; n < 20; ++n)
            std::printf("%zx %zx\n", std::_Hash_bytes(text, n, 7), std::_Fnv_hash_bytes(text, n, 7));
        }"#;
    let project = Project::new(&[("hash.cpp", source)]);
    let hashes = |runtime| project.run(&format!("cxxlift --runtime={runtime} hash.cpp; ./a.out"));
    assert_eq!(hashes("shims"), hashes("system"));
}

#[test]
fn programs_need_no_libstdcxx_with_any_linker() {
    let project = project!("lifetimes.cpp");
    for format in FORMATS {
        project.run(&format!(
            "cxxlift -std=c++20 -w {format} -fPIC -c lifetimes.cpp"
        ));
        let link = format!("cxxlift --runtime=shims {format} lifetimes.o -Wl,--fatal-warnings");
        let needed = project.run(&format!("{link}; ldd a.out"));
        assert!(
            needed.contains("libc.so") && !needed.contains("++"),
            "{needed}"
        );
        for flags in [
            "-fuse-ld=gold",
            "-fuse-ld=lld -B/usr/lib/llvm-22/bin",
            "-fuse-ld=mold",
            "-static",
            "-no-pie -Wl,--gc-sections",
        ] {
            project.run(&format!("{link} {flags}; ./a.out"));
        }
    }
}

#[test]
fn the_archive_neither_needs_nor_offers_rust_s_libraries() {
    let project = Project::new(&[]);
    for format in FORMATS {
        let symbols = project.run(&format!(
            "cxxlift {format} --emit=runtime
            cc -shared -Wl,-z,defs,--whole-archive runtime.a -Wl,--no-whole-archive
            nm --extern-only --defined-only --just-symbols runtime.a"
        ));
        assert!(symbols.contains("__cxa_throw"));
        let is_ours = |name: &str| {
            let is_rust = name.contains("4core") || name.contains("rust");
            name.contains("cxxlift_shims")
                || (name.starts_with("_Z") && !is_rust)
                || name.starts_with("__cxa_")
                || ["__dynamic_cast", "__gxx_personality_v0"].contains(&name)
        };
        assert_eq!(symbols.lines().find(|name| !is_ours(name)), None);
    }
}

#[test]
fn exceptions_and_panics_cross_a_rust_library() {
    let library = r#"
        struct Farewell;
        impl Drop for Farewell { fn drop(&mut self) { println!("dropped") } }
        #[no_mangle] extern "C-unwind" fn relay(f: extern "C-unwind" fn()) { let _f = Farewell; f() }
        #[no_mangle] extern "C-unwind" fn fail() { std::panic::resume_unwind(Box::new(0)) }
        #[no_mangle] extern "C" fn panics(f: extern "C-unwind" fn()) -> bool {
            std::panic::catch_unwind(|| f()).is_err()
        }"#;
    let program = r#"
        extern "C" { void relay(void (*)()); void fail(); bool panics(void (*)()); }
        int main() {
          try { relay([] { throw 3; }); } catch (int) {
            return !panics([] { try { fail(); } catch (...) { throw; } });
          }
          return 1;
        }"#;
    let project = Project::new(&[("other.rs", library), ("main.cpp", program)]);
    let printed = project.run(
        "rustc --crate-type=staticlib other.rs 2>/dev/null
        cxxlift --emit=runtime; cxxlift -c main.cpp
        cc main.o runtime.a libother.a; ./a.out
        cc main.o libother.a runtime.a; ./a.out",
    );
    assert_eq!(printed, "dropped\ndropped\n");
}

#[test]
fn relative_tables_are_read_only_and_half_the_size() {
    let source =
        "struct A { virtual void f(), g(), h(); }; void A::f() {} void A::g() {} void A::h() {}";
    let project = Project::new(&[("a.cpp", source)]);
    let table = |format| {
        let script =
            format!("cxxlift {format} -fPIC -c a.cpp; objdump -t a.o | grep ' O .* _ZTV1A$'");
        project.run(&script)
    };
    let [absolute, relative] = FORMATS.map(table);
    assert!(
        absolute.contains(".data.rel.ro") && absolute.contains("0028 "),
        "{absolute}"
    );
    assert!(
        relative.contains(".rodata") && relative.contains("0014 "),
        "{relative}"
    );
}

#[test]
fn misuse_is_refused() {
    let project = Project::hello();
    for flags in ["", "--runtime=system -shared", "--runtime=shims -lstdc++"] {
        let script = format!("cxxlift {RELATIVE} hello.cpp {flags}");
        project.refuses(&script, "it has absolute virtual tables");
    }
    project.refuses("cxxlift --runtime=none hello.cpp", "system and shims");
    project.refuses("cxxlift --emit=runtime hello.cpp", "takes no input files");
}
