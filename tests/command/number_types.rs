//! `_BitInt`, `__bf16` and `__fp16` beside Clang's objects. g++ 12 has none of them.

use crate::project::Project;

#[test]
fn they_are_passed_and_named_as_by_clang() {
    let project = Project::new(&[("a.cpp", include_str!("number_types/calls.cpp"))]);
    let build = |compiler: &str, name: &str| {
        project.run(&format!(
            "{compiler} -std=c++20 -w -c a.cpp -o {name}_callees.o
             {compiler} -std=c++20 -w -c a.cpp -o {name}_caller.o -DCALLER"
        ))
    };
    let output = |caller: &str, callees: &str| {
        project.run(&format!(
            "g++ {caller}_caller.o {callees}_callees.o -o p; ./p"
        ))
    };
    build("clang++-22 -O1", "clang");
    let expected = output("clang", "clang");
    for compiler in ["cxxlift -O0 -g", "cxxlift -O1 -g", "cxxlift --abi=clang"] {
        build(compiler, "our");
        assert_eq!(output("our", "clang"), expected, "{compiler}");
        assert_eq!(output("clang", "our"), expected, "{compiler}");
    }
}
