//! Tail calls and sibling calls. The programs are in `tail_calls/`, since g++ 12 has no `musttail`.

use crate::project::Project;

fn program(source: &str) -> Project {
    Project::new(&[("a.cpp", source)])
}

#[test]
fn musttail_keeps_the_stack_flat_at_every_level() {
    let project = program(include_str!("tail_calls/required.cpp"));
    let expected = project.run("clang++-22 -w -O1 a.cpp -o p; ./p");
    for flags in [
        "-O0",
        "-Og -g",
        "-O2 -g",
        "-O2 -fPIC -fno-optimize-sibling-calls",
    ] {
        let script = format!("cxxlift {flags} a.cpp -o p; ulimit -s 512; ./p");
        assert_eq!(project.run(&script), expected, "{flags}");
    }
}

/// The functions named `test_*` that end in a jump to another.
fn jumpers(project: &Project, flags: &str) -> String {
    project.run(&format!(
        "cxxlift {flags} -c a.cpp
         objdump -dr a.o | awk '/>:$/ {{ name = $2 }} /jmp +\\*%r10/ || after && /PLT32/ {{ print name }} {{ after = /\tjmp / }}' |
         sed -n 's/^<test_\\(.*\\)>:/\\1/p' | LC_ALL=C sort -u | xargs"
    ))
}

#[test]
fn a_sibling_call_is_made_only_where_it_is_safe() {
    let project = program(include_str!("tail_calls/siblings.cpp"));
    let expected = "after_scope by_value either fewer_on_stack ignored in_memory indirect pair plain \
                    variadic_callee virtual x87\n";
    assert_eq!(jumpers(&project, "-O1"), expected);
    for flags in ["-O0", "-Og", "-O2 -fno-optimize-sibling-calls"] {
        assert_eq!(jumpers(&project, flags), "\n", "{flags}");
    }
}

#[test]
fn the_unwinder_finds_its_way_from_every_instruction() {
    let project = program(include_str!("tail_calls/single_steps.cpp"));
    for level in ["-O0", "-O2"] {
        let output = project.run(&format!("cxxlift {level} a.cpp -o p; ./p"));
        assert_eq!(output, "total 42, stepped 1, lost 0\n");
    }
}
