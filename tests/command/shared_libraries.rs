//! One C++ program across a shared library's boundary, whichever side g++ built.

use crate::project::Project;

const HEADER: &str = r#"
#include <cstdio>
#include <typeinfo>
#pragma GCC visibility push(default)
struct Shape { virtual ~Shape() {} };
struct Named { virtual const char* name() const = 0; };
struct Square : Shape, virtual Named { const char* name() const override { return "square"; } };
struct Error { int code; };
inline int& calls() { static int count; return count; }
inline thread_local int per_thread = 10;
extern "C" Shape* enter(void (*callback)());
#pragma GCC visibility pop
"#;

const LIBRARY: &str = r#"
#include "shared.h"
static struct Farewell { ~Farewell() { std::printf("unloaded"); } } farewell;
Shape* enter(void (*callback)()) {
  ++calls(), ++per_thread;
  try { callback(); } catch (const Error& error) { throw Error{error.code + 1}; }
  return new Square;
}
"#;

const PROGRAM: &str = r#"
#include <dlfcn.h>
#include "shared.h"
int main() {
#ifdef PLUGIN
  auto* enter = (decltype(::enter)*)dlsym(dlopen("./libshapes.so", RTLD_NOW), "enter");
#endif
  try { enter([] { throw Error{6}; }); } catch (const Error& error) { std::printf("%d ", error.code); }
  Shape* shape = enter([] {});
  std::printf("%s %d ", dynamic_cast<Named&>(*shape).name(), typeid(*shape) == typeid(Square));
  std::printf("%d %d ", calls(), per_thread);
  delete shape;
}
"#;

fn works_with(library_flags: &str, program_flags: &str) {
    let project = Project::new(&[
        ("shared.h", HEADER),
        ("shapes.cpp", LIBRARY),
        ("main.cpp", PROGRAM),
    ]);
    for (library, program) in [
        ("cxxlift", "cxxlift"),
        ("cxxlift", "g++"),
        ("g++", "cxxlift"),
    ] {
        for level in ["-O0", "-O1"] {
            let script = format!(
                "{library} {level} -std=c++17 -fPIC -shared {library_flags} shapes.cpp -o libshapes.so
                {program} {level} -std=c++17 main.cpp {program_flags}; ./a.out"
            );
            assert_eq!(project.run(&script), "7 square 1 2 12 unloaded", "{script}");
        }
    }
}

#[test]
fn linked_at_build_time() {
    works_with("-Wl,-z,text", "./libshapes.so");
}

#[test]
fn loaded_with_dlopen() {
    works_with("-fvisibility=hidden", "-DPLUGIN -rdynamic");
}

#[test]
fn hidden_symbols_are_not_exported() {
    let source = "int inner() { return 1; }\n[[gnu::visibility(\"default\")]] int outer() { return inner(); }";
    let script = "cxxlift -fPIC -shared -fvisibility=hidden a.cpp; nm -DCj --defined-only a.out";
    assert_eq!(Project::new(&[("a.cpp", source)]).run(script), "outer()\n");
}

#[test]
fn a_program_can_replace_a_library_function() {
    let project = Project::new(&[
        (
            "a.cpp",
            "int hook() { return 1; }\nint call_hook() { return hook(); }",
        ),
        (
            "main.cpp",
            "int hook() { return 0; }\nint call_hook();\nint main() { return call_hook(); }",
        ),
    ]);
    project.run("cxxlift -O1 -fPIC -shared a.cpp -o liba.so; cxxlift main.cpp ./liba.so; ./a.out");
}

#[test]
fn a_constrained_template_links_with_clang_on_either_side() {
    let declaration = "template <class T> requires (sizeof(T) > 1) T same(T value)";
    let library = format!("{declaration} {{ return value; }}\ntemplate int same(int);");
    let main = format!("{declaration};\nint main() {{ return same(0); }}");
    let project = Project::new(&[("a.cpp", &library), ("main.cpp", &main)]);
    for (definer, user) in [
        ("cxxlift", "clang++-22"),
        ("clang++-22", "cxxlift -fclang-abi-compat=latest"),
    ] {
        project.run(&format!(
            "{definer} -std=c++20 -fPIC -shared a.cpp -o liba.so"
        ));
        project.run(&format!("{user} -std=c++20 main.cpp ./liba.so && ./a.out"));
    }
}

#[test]
fn a_library_that_is_named_is_linked_wherever_it_stands() {
    let project = Project::new(&[
        ("base.c", "int base(void) { return 0; }\n"),
        (
            "middle.c",
            "int base(void);\nint middle(void) { return base(); }\n",
        ),
        (
            "main.cpp",
            "extern \"C\" int middle();\nint main() { return middle(); }\n",
        ),
    ]);
    let needed = project.run(
        "cxxlift-cc -shared -fPIC base.c -o libbase.so; cxxlift-cc -c middle.c; ar rc middle.a middle.o
         cxxlift main.cpp -L. -lbase middle.a; LD_LIBRARY_PATH=. ./a.out
         readelf -d a.out | sed -n 's/.*NEEDED.*\\[\\(.*\\)]/\\1/p'",
    );
    assert_eq!(needed, "libbase.so\nlibc.so.6\n");
    project.refuses(
        "cxxlift main.cpp -Wl,--as-needed -L. -lbase middle.a",
        "base",
    );
}
