//! Passes on what a program must be linked with to use the header cache.

fn main() {
    let arguments = std::env::var("DEP_CXXLIFT_CLANG_BRIDGE_CACHE_LINK_ARGUMENTS");
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::metadata=cache_link_arguments={}",
        arguments.expect("the bridge sets it")
    );
}
