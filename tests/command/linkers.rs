//! Choosing the linker in the ways that Clang has.

use crate::project::Project;

#[test]
fn a_linker_is_chosen_by_its_path_or_by_any_name() {
    let project = Project::hello();
    project.run(
        r#"mkdir 'my tools'; printf '#!/bin/sh\ntouch ran; exec ld.bfd "$@"\n' > 'my tools/ld.mine'
        chmod +x my*/ld.mine; cxxlift -c hello.cpp
        link() { cxxlift "$@" hello.o; rm ran; test $(./a.out) = hello; }
        link '--ld-path=my tools/ld.mine' -fuse-ld=gold
        link "-fuse-ld=$PWD/my tools/ld.mine"
        link -fuse-ld=mine -B 'my tools'
        PATH="$PATH:$PWD/my tools" link --ld-path=ld.mine
        for flag in -fuse-ld=lld -fuse-ld=lld-22 --ld-path=ld.lld; do
          cxxlift $flag hello.o; readelf -p .comment a.out | grep -q LLD; test $(./a.out) = hello
        done"#,
    );
    project.refuses(
        "cxxlift --ld-path=/no/ld hello.o",
        "cannot find the linker '/no/ld'",
    );
    project.refuses(
        "cxxlift -fuse-ld=other hello.o",
        "cannot find the linker 'ld.other'",
    );
}
