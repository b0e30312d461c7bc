//! Links the `cxxlift` command so that it can use the header cache.

fn main() {
    let arguments = std::env::var("DEP_CXXLIFT_CLANG_CACHE_LINK_ARGUMENTS");
    println!("cargo::rerun-if-changed=driver/build.rs");
    for argument in arguments.expect("cxxlift-clang sets it").split(' ') {
        println!("cargo::rustc-link-arg-bin=cxxlift={argument}");
    }
}
