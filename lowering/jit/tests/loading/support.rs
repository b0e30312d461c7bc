//! Small functions from the builder, objects and libraries from g++, and a log that loaded code writes.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{
    Constant, Function, FunctionId, Linkage, Result, TypeId, Variable, VariableId,
};
use cxxlift_jit::lowering::{BinaryOp, Builder, Level, Module, Options, Value};

pub type GivesInt = unsafe extern "C-unwind" fn() -> i32;

/// Runs a test at each level, with a new JIT and a new module.
pub fn at_each_level(test: impl Fn(&mut Jit, &mut Module) -> Result<()>) {
    for level in [Level::O0, Level::O1] {
        let (mut jit, mut module) = (
            Jit::new().unwrap(),
            Module::new(Options::new().with_level(level)),
        );
        test(&mut jit, &mut module).unwrap_or_else(|error| panic!("at {level:?}: {error}"));
        unsafe { jit.unload() };
    }
}

/// Declares `int name()`.
pub fn declare(module: &mut Module, name: &str, linkage: Linkage) -> Result<FunctionId> {
    let ty = module.model_mut().function_type(TypeId::INT, [])?;
    (module.model_mut()).add_function(Function::free(name, ty).with_linkage(linkage))
}

pub fn define(
    module: &mut Module,
    function: FunctionId,
    body: impl FnOnce(&mut Builder) -> Result<Value>,
) -> Result<()> {
    let mut builder = module.define_function(function)?;
    let result = body(&mut builder)?;
    builder.ret(result)?;
    builder.finish()
}

/// Defines an `int` that starts as 0.
pub fn counter(module: &mut Module, variable: Variable) -> Result<VariableId> {
    let variable = module.model_mut().add_variable(variable)?;
    module
        .define_variable(variable, &Constant::Zero)
        .map(|()| variable)
}

/// `++variable`.
pub fn increment(builder: &mut Builder, variable: VariableId) -> Result<Value> {
    let place = builder.variable(variable)?;
    let (old, one) = (builder.load(place)?, builder.integer(TypeId::INT, 1)?);
    let new = builder.binary(BinaryOp::Add, old, one)?;
    builder.store(place, new).map(|()| new)
}

/// Defines a new function, as a prompt does for each line.
pub fn line(
    module: &mut Module,
    body: impl FnOnce(&mut Builder) -> Result<Value>,
) -> Result<FunctionId> {
    static LINES: Mutex<u32> = Mutex::new(0);
    let mut lines = LINES.lock().unwrap();
    *lines += 1;
    let function = declare(module, &format!("line{lines}"), Linkage::External)?;
    drop(lines);
    define(module, function, body).map(|()| function)
}

pub fn load_and_call(jit: &mut Jit, module: &mut Module, function: FunctionId) -> Result<i32> {
    unsafe { jit.load(module)? };
    let function: GivesInt = jit.function(module, function)?;
    jit.catch(|| unsafe { function() })
}

pub fn evaluate(
    jit: &mut Jit,
    module: &mut Module,
    body: impl FnOnce(&mut Builder) -> Result<Value>,
) -> Result<i32> {
    let function = line(module, body)?;
    load_and_call(jit, module, function)
}

fn compile(folder: &Path, source: &str, flags: &[&str], output: &str) -> PathBuf {
    let declarations = "extern \"C\" { extern char journal[]; void record(void*, int); }\n\
                        static void note(int number) { record(journal, number); }\n";
    std::fs::write(folder.join("source.cpp"), [declarations, source].concat()).unwrap();
    let mut command = Command::new("g++");
    command.args([
        "-std=c++20",
        "-w",
        "-O1",
        "-fPIC",
        "source.cpp",
        "-o",
        output,
    ]);
    let built = command.args(flags).current_dir(folder).output().unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    folder.join(output)
}

/// What g++ makes of a source, which may call `note(int)` to write to a [`Journal`].
pub fn object(source: &str) -> Vec<u8> {
    object_with(source, &[])
}

pub fn object_with(source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::read(compile(
        folder.path(),
        source,
        &[flags, &["-c"]].concat(),
        "source.o",
    ))
    .unwrap()
}

pub fn load(jit: &mut Jit, source: &str) -> Result<()> {
    unsafe { jit.load_object(&object(source)) }
}

pub fn add_library(jit: &mut Jit, source: &str) {
    let folder = tempfile::tempdir().unwrap();
    let library = compile(folder.path(), source, &["-shared"], "a bibliothèque.so");
    unsafe { jit.add_library(library).unwrap() };
}

pub fn function(jit: &Jit, name: &str) -> GivesInt {
    unsafe { std::mem::transmute::<*mut c_void, GivesInt>(jit.address(name).unwrap()) }
}

pub fn call(jit: &Jit, name: &str) -> i32 {
    let function = function(jit, name);
    jit.catch(|| unsafe { function() }).unwrap()
}

/// The message of an error.
pub fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("it should be refused").to_string()
}

/// The numbers that loaded code has noted. It must outlive the JIT.
#[derive(Default)]
pub struct Journal(Mutex<Vec<i32>>);

impl Journal {
    pub fn jit(&self) -> Jit {
        extern "C" fn record(journal: &Journal, number: i32) {
            journal.0.lock().unwrap().push(number);
        }
        let mut jit = Jit::new().unwrap();
        jit.define_symbol("journal", std::ptr::from_ref(self).cast())
            .unwrap();
        jit.define_symbol("record", record as _).unwrap();
        jit
    }

    /// Those since the last call.
    pub fn take(&self) -> Vec<i32> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
