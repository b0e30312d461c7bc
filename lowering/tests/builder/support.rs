//! Defining small functions, and running them under a C++ program that g++ builds.

use std::process::Command;

use cxxlift_abi::{Function, Result, TypeId};
use cxxlift_lowering::{Builder, Module, Output};

/// Defines an `extern "C"` function.
pub fn define(
    module: &mut Module,
    name: &str,
    result: TypeId,
    parameters: &[TypeId],
    body: impl FnOnce(&mut Builder) -> Result<()>,
) -> Result<()> {
    let model = module.model_mut();
    let ty = model.function_type(result, parameters.to_vec())?;
    let function = model.add_function(Function::extern_c(name, ty))?;
    let mut builder = module.define_function(function)?;
    body(&mut builder)?;
    builder.finish()
}

pub fn dump(module: Module) -> String {
    String::from_utf8(module.emit(Output::Ir).unwrap().bytes().to_vec()).unwrap()
}

/// What a program prints that is made of the module and of `source`.
pub fn run_with(module: Module, source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("ours.o"), module.emit(Output::Object).unwrap().bytes()).unwrap();
    std::fs::write(path("main.cpp"), source).unwrap();
    let mut build = Command::new("g++");
    build
        .args(["-std=gnu++20", "-w", "main.cpp", "ours.o"])
        .current_dir(folder.path());
    let built = build.output().unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let ran = Command::new(path("a.out")).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}
