//! Embedded operations in cranelift-object and cranelift-jit, against classes that g++ builds.

mod functions;
mod library;
mod refusals;

use std::path::Path;
use std::process::Command;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{DataDescription, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use cxxlift_embed::Embedder;
use libloading::os::unix::{Library as SharedLibrary, RTLD_GLOBAL, RTLD_NOW};
use library::Library;

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/embedding/library.cpp");
const LEVELS: [&str; 2] = ["none", "speed"];

fn machine(triple: &str, level: &str) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    flags.set("opt_level", level).unwrap();
    flags.enable("is_pic").unwrap();
    let builder = isa::lookup_by_name(triple).unwrap();
    builder.finish(settings::Flags::new(flags)).unwrap()
}

fn object_module(triple: &str, level: &str) -> ObjectModule {
    let machine = machine(triple, level);
    let mut builder = ObjectBuilder::new(machine, "embedded", default_libcall_names()).unwrap();
    builder.unwind_info(true);
    ObjectModule::new(builder)
}

#[track_caller]
fn succeed(folder: &Path, program: &str, arguments: &[&str]) {
    let mut command = Command::new(program);
    let output = command
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn in_an_object() {
    const MAIN: &str = "extern void* functions[]; extern \"C\" int check(void**, bool);
        int main() { return check(functions, true); }";
    // One embedder serves both modules.
    let mut embedder = Embedder::default();
    let library = Library::new(embedder.model_mut()).unwrap();
    for level in LEVELS {
        let mut module = object_module("x86_64-unknown-linux-gnu", level);
        let functions = functions::define_all(&mut embedder, &library, &mut module);
        let mut table = DataDescription::new();
        table.define(vec![0; 8 * functions.len()].into());
        for (position, id) in (0..).step_by(8).zip(functions) {
            let function = module.declare_func_in_data(id, &mut table);
            table.write_function_addr(position, function);
        }
        let id = module.declare_data("functions", Linkage::Export, true, false);
        module.define_data(id.unwrap(), &table).unwrap();

        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        std::fs::write(folder.join("embedded.o"), module.finish().emit().unwrap()).unwrap();
        std::fs::write(folder.join("main.cpp"), MAIN).unwrap();
        let flags = ["main.cpp", "embedded.o", LIBRARY];
        succeed(folder, "g++", &flags);
        succeed(folder, "./a.out", &[]);
    }
}

#[test]
fn in_a_jit() {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), "g++", &["-shared", "-fPIC", LIBRARY]);
    let path = folder.path().join("a.out");
    let shared = unsafe { SharedLibrary::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }.unwrap();
    let check = unsafe { shared.get::<extern "C" fn(*const *const u8, bool) -> i32>(b"check") };
    let check = check.unwrap();
    for level in LEVELS {
        let builder = JITBuilder::with_flags(&[("opt_level", level)], default_libcall_names());
        let (mut module, mut embedder) = (JITModule::new(builder.unwrap()), Embedder::default());
        let library = Library::new(embedder.model_mut()).unwrap();
        let functions = functions::define_all(&mut embedder, &library, &mut module);
        module.finalize_definitions().unwrap();
        let addresses = functions
            .iter()
            .map(|&id| module.get_finalized_function(id));
        assert_eq!(check(addresses.collect::<Vec<_>>().as_ptr(), false), 0);
    }
}
