//! `-S`: text that the assembler turns into an equivalent object.

use crate::project::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

/// Links `FILE.o`, and prints all that is loaded of the result, its symbols and its debug information.
const DESCRIBE: &str = r#"describe() {
    cxxlift -shared -Wl,--build-id=none $1.o -o linked.so
    objdump -s -j .text -j .rodata -j .data -j .tdata -j .eh_frame -j .gcc_except_table linked.so
    readelf -W --debug-dump=info,decodedline,loc,Ranges linked.so
    nm -gS $1.o; readelf -gW $1.o | sed -n 's/.*\[\(.*\)\] contains/\1/p' | sort
}"#;

#[test]
fn the_text_assembles_to_an_object_that_links_to_the_same_code() {
    let odd = r#"
        #include <string>
        inline thread_local int unique = 1;
        thread_local std::string späť = "a \"quoted\" \\ text\n";
        [[gnu::weak]] extern int absent;
        [[gnu::visibility("protected"), gnu::retain, gnu::used, gnu::section("my section")]] int kept = 1;
        int spaced() asm("two words");
        int spaced() { return unique + !&absent; }
        [[gnu::target_clones("default", "avx2")]] int cloned() { return späť.size(); }
        [[gnu::constructor(200)]] static void early() { asm("nop"); }
        asm(".comm common, 8, 8; .globl number; .set number, 7; .data; .globl end; .quad kept; end:");
    "#;
    let project = Project::new(&[("odd.cpp", odd)]);
    project.run(&format!(
        "{DESCRIBE}
        for source in odd.cpp '{FIXTURES}/tour.cpp'; do for flags in '-O0 -g' '-O1 -ffunction-sections'; do
          cxxlift -std=c++20 -w -fPIC $flags -c \"$source\" -o direct.o
          cxxlift -std=c++20 -w -fPIC $flags -S \"$source\" -o text.s
          as text.s -o text.o
          describe direct > direct.txt; describe text > text.txt; diff direct.txt text.txt >&2
        done; done
        cxxlift -g text.s; ./a.out | diff - '{FIXTURES}/tour.stdout'"
    ));
}

#[test]
fn it_shows_instructions_and_goes_where_gccs_does() {
    let project = Project::hello();
    let text = project.run("cxxlift -O1 -S -o - hello.cpp");
    for part in [
        "\nmain:\n",
        "# call puts\n",
        ".string \"hello\"\n",
        "# ret\n",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    let script = "echo '.long N' > n.S; cxxlift -DN=4 -S -c hello.cpp n.S; grep -q 'long 4' n.s
        cxxlift -S hello.s; cxxlift hello.s; ./a.out; test ! -e hello.o";
    assert_eq!(project.run(script), "hello\n");
}
