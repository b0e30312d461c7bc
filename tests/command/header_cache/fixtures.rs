//! Every fixture gives the same object, dependency file and diagnostics with the cache as without.

use std::path::Path;

use cxxlift_conform::{Fixture, Kind};
use rayon::prelude::*;

use super::comparison::{Cache, compare, compare_with};
use crate::project::Project;

/// Compares each source of each fixture, and demands that the cache was used for this share of those
/// that are C++ and compile.
fn compare_all(percent_used: usize, compare_one: impl Fn(&Path, &str, Vec<&str>) -> Cache + Sync) {
    let fixtures = Fixture::all(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap();
    let outcomes = fixtures.par_iter().flat_map_iter(|fixture| {
        let sources = fixture.program.sources.iter().zip(&fixture.program.flags);
        sources.filter_map(|(source, own_flags)| {
            let mut flags = vec!["-std=c++20"];
            flags.extend(own_flags.iter().map(String::as_str));
            let name = source.file_name().unwrap().to_str().unwrap();
            let cache = compare_one(source.parent().unwrap(), name, flags);
            (fixture.kind == Kind::Program && !name.ends_with(".c")).then_some((source, cache))
        })
    });
    // Threads that this test starts itself print their failures with it.
    let threads = rayon::ThreadPoolBuilder::new().build().unwrap();
    let (used, unused): (Vec<_>, Vec<_>) =
        threads.install(|| outcomes.partition(|&(_, cache)| cache == Cache::Used));
    assert!(
        used.len() * 100 >= (used.len() + unused.len()) * percent_used,
        "used for {}, but not for {unused:#?}",
        used.len()
    );
}

/// They share a library, which first gets much that most of them leave out. Some draw warnings that
/// involve a header.
#[test]
fn as_they_are_with_warnings_and_debug_information() {
    let project = Project::new(&[("all.cpp", "#include <bits/stdc++.h>\n")]);
    project.run("cxxlift --header-cache=cache -std=c++20 -c all.cpp");
    compare_all(55, |directory, name, flags| {
        let arguments = [&flags[..], &["-Wall", "-g", name]].concat();
        compare_with(&project.path("cache"), directory, &arguments).0
    });
}

/// All that the fixture defines and instantiates then comes out of a library, if it can be shared.
#[test]
fn as_system_headers_and_optimised() {
    compare_all(60, |directory, name, flags| {
        let project = Project::new(&[("main.cpp", &format!("#include <{name}>\n"))]);
        let main = project.path("main.cpp");
        let more = ["-O1", "-isystem", ".", main.to_str().unwrap()];
        compare(directory, &[&flags[..], &more].concat()).0
    });
}
