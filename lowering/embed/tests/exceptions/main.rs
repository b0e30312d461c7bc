//! Exceptions in functions of cranelift-object and cranelift-jit, beside C++ that g++ builds.

mod library;
mod misuse;
mod particular;
mod random;

use std::ffi::c_void;
use std::path::Path;
use std::process::Command;

use cranelift_codegen::isa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{DataDescription, FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use cxxlift_embed::UnwindModule;
use libloading::os::unix::{Library as SharedLibrary, RTLD_GLOBAL, RTLD_NOW};
use library::Compiler;

const LEVELS: [&str; 2] = ["none", "speed"];

const MAIN: &str = "extern void *random_functions[], *particular_functions[];
    extern \"C\" int check_random(void**), check_particular(void**);
    int main() { return check_random(random_functions) || check_particular(particular_functions); }";

fn object_compiler(level: &str) -> Compiler<ObjectModule> {
    let mut flags = settings::builder();
    flags.set("opt_level", level).unwrap();
    flags.enable("is_pic").unwrap();
    let machine = isa::lookup_by_name("x86_64-unknown-linux-gnu").unwrap();
    let machine = machine.finish(settings::Flags::new(flags)).unwrap();
    let mut builder = ObjectBuilder::new(machine, "embedded", default_libcall_names()).unwrap();
    // Neither choice may matter.
    builder.unwind_info(level == "speed");
    builder.per_function_section(level == "speed");
    Compiler::new(UnwindModule::object(ObjectModule::new(builder)).unwrap())
}

fn jit_compiler(level: &str) -> Compiler<JITModule> {
    let builder = JITBuilder::with_flags(&[("opt_level", level)], default_libcall_names());
    Compiler::new(UnwindModule::jit(JITModule::new(builder.unwrap())).unwrap())
}

/// Runs a script, which must succeed and say nothing.
#[track_caller]
fn run(folder: &Path, script: &str) {
    let output = Command::new("sh")
        .args(["-ec", script])
        .current_dir(folder)
        .output()
        .unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success() && errors.is_empty(),
        "{script}\n{out}{errors}"
    );
}

fn define_table(module: &mut dyn Module, name: &str, functions: &[FuncId]) {
    let mut table = DataDescription::new();
    table.define(vec![0; 8 * functions.len()].into());
    table.set_align(8);
    for (position, &id) in (0..).step_by(8).zip(functions) {
        let function = module.declare_func_in_data(id, &mut table);
        table.write_function_addr(position, function);
    }
    let id = module.declare_data(name, Linkage::Export, true, false);
    module.define_data(id.unwrap(), &table).unwrap();
}

/// Gives the twins of the random functions, which are the same at each level.
fn write_object(folder: &Path, level: &str) -> String {
    let mut compiler = object_compiler(level);
    let (random, twins) = random::define_all(&mut compiler);
    let particular = particular::define_all(&mut compiler);
    define_table(&mut compiler.module, "random_functions", &random);
    define_table(&mut compiler.module, "particular_functions", &particular);
    let object = compiler.module.finish().unwrap().emit().unwrap();
    std::fs::write(folder.join(format!("{level}.o")), object).unwrap();
    twins
}

/// Whether the unwinder has an entry for the code at an address.
fn is_registered(code: *const u8) -> bool {
    unsafe extern "C" {
        fn _Unwind_Find_FDE(address: *const u8, bases: *mut [usize; 3]) -> *const c_void;
    }
    !unsafe { _Unwind_Find_FDE(code.wrapping_add(1), &mut [0; 3]) }.is_null()
}

fn check_in_jits(library: &SharedLibrary) {
    let check = |name: &str, module: &JITModule, functions: &[FuncId]| {
        let check =
            unsafe { library.get::<extern "C" fn(*const *const u8) -> i32>(name.as_bytes()) };
        let addresses = functions
            .iter()
            .map(|&id| module.get_finalized_function(id));
        let failures = check.unwrap()(addresses.collect::<Vec<_>>().as_ptr());
        assert_eq!(failures, 0, "{name}");
    };
    // The two modules take memory by turns, and each is finalised twice.
    let mut compilers = LEVELS.map(jit_compiler);
    let random = compilers.each_mut().map(|it| random::define_all(it).0);
    for compiler in &mut compilers {
        compiler.module.finalize_definitions().unwrap();
    }
    let particular = compilers.each_mut().map(particular::define_all);
    for ((mut compiler, random), particular) in compilers.into_iter().zip(random).zip(particular) {
        compiler.module.finalize_definitions().unwrap();
        check("check_random", &compiler.module, &random);
        check("check_particular", &compiler.module, &particular);

        let code = [random[0], particular[0]].map(|id| compiler.module.get_finalized_function(id));
        assert_eq!(code.map(is_registered), [true; 2]);
        unsafe { compiler.module.free_memory() };
        assert_eq!(code.map(is_registered), [false; 2]);
    }
}

#[test]
fn functions_behave_as_their_twins_in_cpp() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let [twins, _] = LEVELS.map(|level| write_object(folder, level));
    let source = include_str!("library.cpp").to_owned() + &twins;
    std::fs::write(folder.join("library.cpp"), source).unwrap();
    std::fs::write(folder.join("main.cpp"), MAIN).unwrap();
    run(
        folder,
        "g++ -Wno-psabi -w -std=c++17 -shared -fPIC library.cpp -o library.so; g++ -c main.cpp",
    );
    for level in LEVELS {
        let link = "-Wl,--gc-sections,--fatal-warnings,-z,text ./library.so";
        run(folder, &format!("g++ main.o {level}.o {link}; ./a.out"));
        run(
            folder,
            &format!(
                "g++ -shared {level}.o {link} -o {level}.so; g++ main.o ./{level}.so {link}; ./a.out"
            ),
        );
    }
    let path = folder.join("library.so");
    let library = unsafe { SharedLibrary::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }.unwrap();
    check_in_jits(&library);
}

#[test]
fn a_module_can_move_to_another_thread() {
    let module = jit_compiler("none").module;
    std::thread::spawn(move || unsafe { module.free_memory() })
        .join()
        .unwrap();
}
