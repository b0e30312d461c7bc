//! Assembly within C++, as far as it shows in the object or depends on other files.

use crate::project::Project;

#[test]
fn it_gives_versions_to_the_functions_of_a_library() {
    let source = r#"
        extern "C" { int f_old() { return 1; } int f_new() { return 2; } int g() { return 3; } }
        asm(".symver f_old, f@V1; .symver f_new, f@@V2; .symver g, g@@@V2");
    "#;
    let versions = "V1 { global: f; local: *; }; V2 { global: f; g; } V1;";
    let project = Project::new(&[("a.cpp", source), ("map", versions)]);
    let exported = project.run(
        "cxxlift -fPIC -shared a.cpp -Wl,--version-script=map -o a.so
         nm -D a.so | sed -n 's/.* T //p' | LC_ALL=C sort",
    );
    assert_eq!(exported, "f@@V2\nf@V1\ng@@V2\n");
}

#[test]
fn it_chooses_the_version_of_a_call_that_the_compiler_adds() {
    let source = r#"asm(".symver memcpy, memcpy@GLIBC_2.2.5");
        struct Large { char bytes[1000]; } a, b;
        int main() { a = b; }"#;
    let project = Project::new(&[("a.cpp", source)]);
    project.run("cxxlift a.cpp -o p; nm -D p | grep -q memcpy@GLIBC_2.2.5; ./p");
}

#[test]
fn a_blank_statement_reads_the_frame_pointer() {
    let source = r#"int main() {
          register void* frame asm("rbp");
          register long other asm("r15");
          asm("" : "=r"(frame), "=r"(other));
          return frame != __builtin_frame_address(0);
        }"#;
    Project::new(&[("a.cpp", source)]).run("cxxlift a.cpp; ./a.out; cxxlift -O1 a.cpp; ./a.out");
}

#[test]
fn it_changes_bindings_and_visibility() {
    let source = r#"
        extern "C" { int weakened() { return 1; } int concealed() { return 2; } int sized[4]; }
        [[gnu::used]] static int exposed asm("exposed") = 3;
        asm(".weak weakened; .hidden concealed; .globl exposed, twin, number; twin = sized; number = 42");
    "#;
    let symbols = Project::new(&[("a.cpp", source)]).run(
        "cxxlift -c a.cpp
         readelf -sW a.o | awk '$5 ~ /GLOBAL|WEAK/ { print $8, $4, $5, $6, ($4 == \"FUNC\" ? \"-\" : $3) }' | sort
         nm a.o | grep number; ! readelf -SW a.o | grep cxxlift",
    );
    let expected = "concealed FUNC GLOBAL HIDDEN -\nexposed OBJECT GLOBAL DEFAULT 4\n\
        number NOTYPE GLOBAL DEFAULT 0\nsized OBJECT GLOBAL DEFAULT 16\ntwin OBJECT GLOBAL DEFAULT 16\n\
        weakened FUNC WEAK DEFAULT -\n000000000000002a A number\n";
    assert_eq!(symbols, expected);
}

#[test]
fn it_finds_files_where_includes_are_found() {
    let source = r#"
        extern "C" int answer() { return 42; }
        asm(".include \"parts.inc\"");
        extern "C" char blob[];
        extern "C" int again();
        int main() { return blob[0] != 'A' || again() != 42; }
    "#;
    let parts =
        ".pushsection .rodata\nblob: .incbin \"blob.bin\"\n.popsection\n.set again, answer\n";
    let files = [
        ("a.cpp", source),
        ("the dätä/blob.bin", "A"),
        ("quoted/parts.inc", parts),
    ];
    Project::new(&files).run("cxxlift -I 'the dätä' -iquote quoted a.cpp -o p; ./p");
}

#[test]
fn a_change_of_syntax_ends_with_its_statement() {
    let source = r#"
        asm(".intel_syntax noprefix\nseven: mov eax, 7\nret");
        extern "C" int seven();
        int main() {
          int x;
          asm(".intel_syntax noprefix\nmov eax, 1" : "=a"(x));
          asm("add $2,%0" : "+r"(x));
          return seven() + x - 10;
        }
    "#;
    Project::new(&[("a.cpp", source)]).run("cxxlift a.cpp -o p; ./p");
}

#[test]
fn the_assembler_is_heard() {
    let project = Project::new(&[
        ("warns.cpp", "\nasm(\".warning \\\"look\\\"\");"),
        ("twice.cpp", "extern \"C\" void f() {}\nasm(\"f: ret\");"),
    ]);
    assert!(
        project
            .messages("cxxlift -c warns.cpp")
            .contains("warns.cpp:2: Warning: look")
    );
    project.refuses(
        "cxxlift -c twice.cpp",
        "twice.cpp:2: Error: symbol `f' is already defined",
    );
}

#[test]
fn a_statement_is_placed_kept_and_dropped_with_its_function() {
    let header =
        r#"inline int once() { int r; asm(".globl mark; mark: mov $1,%0" : "=r"(r)); return r; }"#;
    let first = r#"#include "h.h"
        int first() { return once(); }
        void unused() { asm("call nowhere"); }"#;
    let main = r#"#include "h.h"
        extern char __start_mine[], __stop_mine[];
        [[gnu::section("mine")]] char* here() { char* at; asm("lea 0(%%rip),%0" : "=r"(at)); return at; }
        int first();
        int main() { return first() + once() != 2 || here() < __start_mine || here() >= __stop_mine; }"#;
    Project::new(&[("h.h", header), ("a.cpp", first), ("b.cpp", main)]).run(
        "cxxlift -ffunction-sections -c a.cpp b.cpp
         for linker in bfd gold mold; do cxxlift -fuse-ld=$linker -Wl,--gc-sections a.o b.o -o p; ./p; done",
    );
}

#[test]
fn a_statement_that_has_moved_the_stack_traps() {
    let source = r#"int main() { asm volatile("sub $16,%%rsp" : : : "memory"); }"#;
    let project = Project::new(&[("a.cpp", source)]);
    assert_eq!(
        project.run("cxxlift a.cpp -o p; sh -c './p; kill -l $?' 2>/dev/null"),
        "ILL\n"
    );
}

#[test]
fn an_immediate_may_be_an_address_or_come_from_a_caller() {
    let source = r#"
        #include <cstdio>
        static int table[4] = {1, 2, 3, 4};
        struct { int a, b; } record = {5, 6};
        static int seven() { return 7; }
        template <class T> T* address(T* p) { asm("lea %a1,%0" : "=r"(p) : "i"(&table[sizeof(T) - 2])); return p; }
        [[gnu::naked]] int forward() { asm("jmp %P0" : : "s"(seven)); }
        [[gnu::always_inline]] inline int shifted(int n, int by) { asm("shl %1,%0" : "+r"(n) : "I"(by)); return n; }
        static int plus(int n, int by) { asm("add %1,%0; sub $%n1,%0" : "+r"(n) : "n"(by)); return n; }
        int main(int one, char**) {
            int b; const char* text; int (*callee)();
            asm("mov %c1(%%rip),%0" : "=r"(b) : "i"(&record.b));
            asm("lea %c1(%%rip),%0" : "=r"(text) : "i"("some text" + 5));
            asm(".pushsection .data; 1: .quad %c1; .popsection; mov 1b(%%rip),%0" : "=r"(callee) : "i"(seven));
            std::printf("%d %d %s %d %d\n", *address<int>(nullptr), b, text, callee(), forward());
        #ifdef __OPTIMIZE__
            std::printf("%d %d %d %d\n", shifted(one, 3), shifted(one, 4), shifted(2, 4), plus(one, -5));
        #endif
        }"#;
    let project = Project::new(&[("a.cpp", source)]);
    assert_eq!(project.run("cxxlift -w a.cpp -o p; ./p"), "3 6 text 7 7\n");
    assert_eq!(
        project.run("cxxlift -w -O1 a.cpp -o p; ./p"),
        "3 6 text 7 7\n8 16 32 -9\n"
    );
}
