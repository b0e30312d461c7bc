//! What attributes, pragmas and options ask of the object, beyond what a program can print.

use crate::project::Project;

#[test]
fn retain_survives_the_collection_of_sections() {
    let source = r#"
        [[gnu::used, gnu::retain]] static const char version[] = "KEEP-THIS";
        [[gnu::used, gnu::retain]] void hook() {}
        [[gnu::retain, gnu::section("named")]] int kept = 1;
        [[gnu::section("named")]] int dropped_variable = 2;
        void dropped_function() {}
        int main() { [[gnu::used, gnu::retain]] static int local = 3; }
    "#;
    let project = Project::new(&[("a.cpp", source)]);
    let symbols = project.run(
        "cxxlift -ffunction-sections -Wl,--gc-sections a.cpp -o p; grep -q KEEP-THIS p
         nm -C p | grep -Eo 'hook|kept|dropped.*|local' | sort",
    );
    assert_eq!(symbols, "hook\nkept\nlocal\n");
}

#[test]
fn the_thread_model_decides_whether_a_library_calls_the_loader() {
    let source = "struct Guarded { Guarded(); };
        MODEL thread_local int plain;
        int f() { MODEL static thread_local Guarded guarded; return plain; }";
    let project = Project::new(&[("a.cpp", source)]);
    let calls = |model: &str, flag: &str| {
        let attribute = match model {
            "" => String::new(),
            _ => format!(r#"[[gnu::tls_model("{model}")]]"#),
        };
        project.run(&format!(
            "cxxlift -fPIC -shared '-DMODEL={attribute}' {flag} a.cpp -o a.so
             nm -D a.so | grep -c __tls_get_addr || true"
        )) == "1\n"
    };
    assert!(calls("", ""));
    assert!(!calls("initial-exec", ""));
    assert!(!calls("local-exec", ""));
    assert!(!calls("", "-ftls-model=initial-exec"));
    assert!(calls("global-dynamic", "-ftls-model=initial-exec"));
}

#[test]
fn a_warning_is_for_the_calls_that_survive() {
    let source = r#"[[gnu::warning("careful")]] void careful();
        static void check(int size) { if (size > 8) careful(); }
        void fits() { check(SIZE); }
    "#;
    let project = Project::new(&[("a.cpp", source)]);
    let warning = "a.cpp:2:53: warning: call of 'careful': careful\n";
    assert_eq!(project.messages("cxxlift -DSIZE=1 -c a.cpp"), warning);
    assert_eq!(project.messages("cxxlift -DSIZE=9 -O1 -c a.cpp"), warning);
    project.run("cxxlift -DSIZE=1 -O1 -c a.cpp");
    project.run("cxxlift -DSIZE=9 -w -c a.cpp");
    project.run("cxxlift -DSIZE=9 -Werror -Wno-attribute-warning -c a.cpp");
    project.refuses(
        "cxxlift -DSIZE=9 -Werror -c a.cpp",
        "a.cpp:2:53: error: call of 'careful'",
    );
}

#[test]
fn a_pragma_silences_the_warning_for_one_call() {
    let source = r#"[[gnu::warning("careful")]] void careful();
        #pragma GCC diagnostic push
        #pragma GCC diagnostic ignored "-Wattribute-warning"
        void excused() { careful(); }
        #pragma GCC diagnostic pop
        void other() { CALL; }
    "#;
    let project = Project::new(&[("a.cpp", source)]);
    project.run("cxxlift -Werror -DCALL= -c a.cpp");
    project.refuses(
        "cxxlift -Werror -O1 '-DCALL=careful()' -c a.cpp",
        "a.cpp:6:24: error",
    );
}

#[test]
fn a_check_sees_the_constants_of_its_callers() {
    let source = r#"[[gnu::error("too large")]] void too_large();
        [[gnu::error("not constant")]] void not_constant();
        [[gnu::always_inline]] inline int small(int n) { if (__builtin_constant_p(n) && n > 9) too_large(); return n; }
        [[gnu::always_inline]] inline int fixed(int n) { if (!__builtin_constant_p(n)) not_constant(); return n; }
        [[gnu::always_inline]] inline int bounded(int n) { if (n < 0 || n > 9) too_large(); return n; }
        int f(int x) { return CALL; }
    "#;
    let project = Project::new(&[("a.cpp", source)]);
    project.run("cxxlift -O1 '-DCALL=small(3) + small(x) + fixed(4) + bounded(x & 7)' -c a.cpp");
    project.refuses("cxxlift -O1 '-DCALL=small(20)' -c a.cpp", "too large");
    project.refuses("cxxlift -O1 '-DCALL=fixed(x)' -c a.cpp", "not constant");
    project.refuses("cxxlift -O1 '-DCALL=bounded(x & 15)' -c a.cpp", "too large");
}

#[test]
fn an_error_is_for_implicit_calls_too() {
    let source = r#"struct Pinned { [[gnu::error("it must not end")]] ~Pinned(); };
        void f() { Pinned pinned; }
    "#;
    let project = Project::new(&[("a.cpp", source)]);
    project.refuses("cxxlift -c a.cpp", "it must not end (in function 'f')");
}

#[test]
fn without_builtins_every_call_is_made() {
    let caller = r#"
        extern "C" {
        int printf(const char*, ...);
        unsigned long strlen(const char*) noexcept;
        double pow(double, double) noexcept, sin(double) noexcept;
        void* memset(void*, int, unsigned long) noexcept;
        }
        extern int calls;
        ATTRIBUTE static void run(int n) {
          calls = 0;
          sin(n);
          int sines = calls, word = 7;
          memset(&word, 0, sizeof word);
          auto length = strlen;
          printf("%d %lu %g %d %lu %lu\n", sines, strlen("abc"), pow(n, 2), word, length(""), __builtin_strlen("abc"));
        }
        extern "C" int main(int n, char**) { return run(n), 0; }
    "#;
    let library = r#"
        int calls;
        extern "C" unsigned long strlen(const char*) noexcept { return 42; }
        extern "C" double pow(double, double) noexcept { return 42; }
        extern "C" double sin(double) noexcept { return ++calls; }
        extern "C" void* memset(void* to, int, unsigned long) noexcept { return to; }
    "#;
    let project = Project::new(&[("a.cpp", caller), ("b.cpp", library)]);
    project.run("cxxlift -c b.cpp");
    let run = |flags: &str| project.run(&format!("cxxlift -w -O1 {flags} a.cpp b.o -o p; ./p"));
    for flags in [
        "-DATTRIBUTE= -fno-builtin",
        "-DATTRIBUTE= -ffreestanding",
        "-DATTRIBUTE=[[clang::no_builtin]]",
    ] {
        assert_eq!(run(flags), "1 42 42 7 42 3\n", "{flags}");
    }
    assert_eq!(
        run("-DATTRIBUTE= -fno-builtin-sin -fno-builtin-pow"),
        "1 3 42 0 42 3\n"
    );
}

#[test]
fn options_and_pragmas_give_access_to_the_rounding_mode() {
    let source = "#include <fenv.h>
        PRAGMA
        int main() {
          double one = 1, three = 3;
          fesetround(FE_UPWARD); double up = one / three;
          fesetround(FE_DOWNWARD); return up <= one / three;
        }";
    Project::new(&[("a.cpp", source)]).run(
        r#"for how in -frounding-math -ffp-exception-behavior=strict; do
             cxxlift -O1 -DPRAGMA= $how a.cpp -o p; ./p
           done
           cxxlift -O1 '-DPRAGMA=_Pragma("float_control(except, on)")' a.cpp -o p; ./p
           cxxlift -O1 -DPRAGMA= --emit=ir a.cpp | grep -c Volatile | grep -qx 0"#,
    );
}

#[test]
fn inline_copies_call_nothing() {
    let source = "void f(char* a, char* b, int byte) {
        __builtin_memcpy_inline(a, b, 200); __builtin_memcpy_inline(a, b, 5000);
        __builtin_memset_inline(b, 0, 200); __builtin_memset_inline(a, byte, 5000); }";
    let project = Project::new(&[("a.cpp", source)]);
    assert_eq!(
        project.run("for o in 0 1; do cxxlift -O$o -c a.cpp; nm -u a.o; done"),
        ""
    );
}

#[test]
fn nothing_is_inferred_from_a_body_that_is_only_for_inlining() {
    let main = "int changed;
        extern inline __attribute__((gnu_inline, noinline)) void step() {}
        extern inline __attribute__((gnu_inline, noinline)) void spin() { for (;;) asm(\"\"); }
        int main() { changed = 0; spin(); if (!changed) return 1; try { step(); } catch (int) { return 0; } return 2; }";
    let other = "extern int changed; void step() { throw 1; } void spin() { changed = 1; }";
    Project::new(&[("a.cpp", main), ("b.cpp", other)]).run("cxxlift -O1 a.cpp b.cpp -o p; ./p");
}

#[test]
fn optnone_leaves_a_function_as_it_is_written() {
    let source = "static int callee(int x) { return x; }
        [[clang::optnone]] int f() { int unused = 0x1234; return callee(1); }";
    let code = Project::new(&[("a.cpp", source)]).run("cxxlift -O1 -c a.cpp; objdump -d a.o");
    assert!(code.contains("$0x1234") && code.contains("call"), "{code}");
}

#[test]
fn any_definition_will_do_under_selectany() {
    let header = "int next(); __attribute__((selectany)) int fixed = 3, computed = next();";
    let main = "#include \"h.h\"\nint calls; int next() { return ++calls; }
        int main() { return fixed + computed + calls - 5; }";
    let files = [
        ("h.h", header),
        ("a.cpp", "#include \"h.h\""),
        ("b.cpp", main),
    ];
    Project::new(&files).run("cxxlift a.cpp b.cpp -o p; ./p");
}

#[test]
fn a_pragma_asks_lld_for_a_library() {
    let main = "#pragma comment(lib, \"f\")\nint f(); int main() { return f(); }";
    let project = Project::new(&[("a.cpp", main), ("f.cpp", "int f() { return 0; }")]);
    project.run(
        "cxxlift -c a.cpp f.cpp; ar rc libf.a f.o
         cxxlift -fuse-ld=lld -B/usr/lib/llvm-22/bin -L. a.o -o p; ./p
         for linker in bfd gold mold; do cxxlift -fuse-ld=$linker a.o f.o -o p; ./p; done",
    );
}

#[test]
fn zeros_in_a_section_of_their_own_take_no_room() {
    let source = "#pragma clang section bss=\"mine\"\nchar large[1 << 24];";
    let project = Project::new(&[("a.cpp", source)]);
    project.run("cxxlift -c a.cpp; readelf -SW a.o | grep -q 'mine *NOBITS'");
}

#[test]
fn nothing_is_kept_below_the_stack_pointer() {
    let source =
        "long double f(long double a, unsigned long b) { return a < 1 ? a * b : (long)a; }";
    let project = Project::new(&[("a.cpp", source)]);
    project.run("cxxlift -mno-red-zone -c a.cpp; ! objdump -d a.o | grep -e '-0x[0-9a-f]*(%rsp)'");
}

#[test]
fn partial_links_keep_the_groups_apart() {
    let inline = "inline int twice(int x) { static int calls; try { throw x; } catch (int y) { return 2 * y + calls++; } }";
    let first =
        format!("{inline} inline int one() {{ return 1; }} int f() {{ return twice(one()); }}");
    let main = format!(
        "{inline} inline int two() {{ return 2; }} int f(); int main() {{ return f() + twice(two()) - 7; }}"
    );
    let project = Project::new(&[("a.cpp", &first), ("b.cpp", &main)]);
    project.run(
        "cxxlift -c a.cpp b.cpp
         for linker in ld.bfd ld.gold ld.lld-22 ld.mold; do
           $linker -r a.o -o r.o; cxxlift b.o r.o -o p; ./p
         done",
    );
}
