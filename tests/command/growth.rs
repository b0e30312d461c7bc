//! Code grows no faster than the source that it comes from.

use crate::project::Project;

const PRELUDE: &str = "struct S { S(int); S(const S&); ~S(); int n; }; bool test(const S&);
                       struct Pair { S a, b; }; bool both(const Pair&); bool own(S*); int use(int);\n";

/// A statement, in which `@` stands for a chain of links; and one link, in which `#` is its number.
const CHAINS: [(&str, &str); 9] = [
    ("return @ true;", "test(#) &&"),
    ("return use(@ false);", "test(#) ||"),
    ("return @ false;", "test(#) && test(-#) ||"),
    ("if ((@ true) || test(0)) return 1; return 0;", "test(#) &&"),
    ("return @ 0;", "test(#) ? S(-#).n :"),
    ("S s = @ S(0); return s.n;", "test(#) ? S(-#) :"),
    ("return @ true;", "both({#, -#}) &&"),
    ("return @ true;", "own(new S(S(#).n)) &&"),
    ("return @ 0;", "use(test(#) && test(-#)) +"),
];

#[test]
fn chains_of_branches_with_temporaries_give_linear_code() {
    for (statement, link) in CHAINS {
        let source = |length: u32| {
            let links = (1..=length).map(|number| link.replace('#', &number.to_string()) + "\n");
            let statement = statement.replace('@', &links.collect::<String>());
            format!("{PRELUDE}int f() {{ {statement} }}\n")
        };
        let project = Project::new(&[("short.cpp", &source(40)), ("long.cpp", &source(120))]);
        for level in ["-O0", "-O1"] {
            let script =
                format!("cxxlift {level} -c short.cpp long.cpp; stat -c %s short.o long.o");
            let sizes = project.run(&script);
            let sizes: Vec<u32> = sizes.lines().map(|size| size.parse().unwrap()).collect();
            assert!(sizes[1] < sizes[0] * 7 / 2, "{link} at {level}: {sizes:?}");
        }
    }
}
