//! A JIT with its own Cranelift function, which uses the classes of `shapes.cpp`:
//!
//! ```cpp
//! double measure(int kind) {
//!   double total = -1;
//!   try {
//!     Lock lock;
//!     Shape* shape = make_shape(kind);
//!     total = shape->area();
//!     if (Square* square = dynamic_cast<Square*>(shape)) total += square->diagonal(2);
//!   } catch (std::exception& error) {
//!     puts(error.what());
//!   }
//!   return total;
//! }
//! ```
//!
//! Run it with `cargo run -p cxxlift-embed --example jit`.

use std::error::Error;
use std::process::Command;

use cranelift_codegen::ir::{AbiParam, InstBuilder, StackSlotData, StackSlotKind, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use cxxlift_embed::model::{
    self, ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Model, Name,
    Qualifiers, Scope, TypeId, VTableHome, VirtualFunction,
};
use cxxlift_embed::{Callee, Embedder, UnwindModule};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Shapes {
    shape: ClassId,
    square: ClassId,
    area: FunctionId,
    diagonal: FunctionId,
    make_shape: FunctionId,
    lock: ClassId,
    new_lock: FunctionId,
}

struct Standard {
    /// `std::exception&`.
    exception: TypeId,
    what: FunctionId,
    puts: FunctionId,
}

fn declare_standard(model: &mut Model) -> model::Result<Standard> {
    let text = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
    let text = model.pointer(text)?;
    let std = model.namespace("std")?;
    let exception = model.declare_class(Name::new(Scope::Namespace(std), "exception"))?;
    let destructor = model.add_function(Function::destructor(exception, None))?;
    let describes = FunctionType::new(text, []).with_qualifiers(Qualifiers::CONST);
    let describes = model.intern(describes.with_noexcept(true))?;
    let what = model.add_function(Function::method(exception, "what", describes))?;
    let definition = ClassDefinition::new()
        .with_virtual(destructor)
        .with_virtual(what)
        .with_vtable_home(VTableHome::Elsewhere);
    model.define_class(exception, definition)?;
    let prints = model.function_type(TypeId::INT, [text])?;
    Ok(Standard {
        exception: model.reference(exception.ty())?,
        what,
        puts: model.add_function(Function::extern_c("puts", prints))?,
    })
}

fn declare(model: &mut Model) -> model::Result<Shapes> {
    let destroys = model.function_type(TypeId::VOID, [])?;
    let measures = model.function_type(TypeId::DOUBLE, [])?;
    let scales = model.function_type(TypeId::DOUBLE, [TypeId::DOUBLE])?;

    let lock = model.declare_class("Lock")?;
    let new_lock = model.add_function(Function::constructor(lock, destroys))?;
    model.add_function(Function::destructor(lock, None))?;
    model.define_class(lock, ClassDefinition::new())?;

    let named = model.declare_class("Named")?;
    let destructor = model.add_function(Function::destructor(named, destroys))?;
    let definition = ClassDefinition::new()
        .with_virtual(destructor)
        .with_field(Field::new("name", model.pointer(TypeId::CHAR)?));
    model.define_class(named, definition)?;

    let shape = model.declare_class("Shape")?;
    let area = model.add_function(Function::method(shape, "area", measures))?;
    model.define_class(shape, ClassDefinition::new().with_virtual(area))?;

    let square = model.declare_class("Square")?;
    let own_area = model.add_function(Function::method(square, "area", measures))?;
    let definition = ClassDefinition::new()
        .with_base(named)
        .with_base(shape)
        .with_field(Field::new("side", TypeId::DOUBLE))
        .with_virtual(VirtualFunction::new(own_area).overriding(area));
    model.define_class(square, definition)?;

    let pointer = model.pointer(shape.ty())?;
    let makes = model.function_type(pointer, [TypeId::INT])?;
    Ok(Shapes {
        shape,
        square,
        area,
        lock,
        new_lock,
        diagonal: model.add_function(Function::method(square, "diagonal", scales))?,
        make_shape: model.add_function(Function::free("make_shape", makes))?,
    })
}

fn define_measure(module: &mut UnwindModule<JITModule>) -> Result<FuncId> {
    let mut embedder = Embedder::default();
    let shapes = declare(embedder.model_mut())?;
    let standard = declare_standard(embedder.model_mut())?;

    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    let signature = &mut context.func.signature;
    signature.params.push(AbiParam::new(types::I32));
    signature.returns.push(AbiParam::new(types::F64));
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let [entry, is_square, done] = [(); 3].map(|()| builder.create_block());
    let kind = builder.append_block_param(entry, types::I32);
    let total = builder.declare_var(types::F64);
    builder.switch_to_block(entry);
    let failed = builder.ins().f64const(-1.0);
    builder.def_var(total, failed);
    let lock =
        builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 1, 0));
    let lock = builder.ins().stack_addr(types::I64, lock, 0);

    let mut cxx = module.at(&mut embedder, &mut builder);
    let mut attempt = cxx.begin_try(&[Some(standard.exception)])?;
    cxx.construct(lock, shapes.new_lock, &[])?;
    let locked = cxx.destroy_later(lock, shapes.lock.ty())?;
    let shape = cxx.call(shapes.make_shape, &[kind])?.ok_or("no result")?;
    let area = cxx.call(Callee::Virtual(shapes.area), &[shape])?;
    let square = cxx.dynamic_cast(shape, shapes.shape, shapes.square.ty())?;
    builder.def_var(total, area.ok_or("no result")?);
    builder.ins().brif(square, is_square, &[], done, &[]);

    builder.switch_to_block(is_square);
    let scale = builder.ins().f64const(2.0);
    let diagonal =
        (module.at(&mut embedder, &mut builder)).call(shapes.diagonal, &[square, scale])?;
    let before = builder.use_var(total);
    let after = builder.ins().fadd(before, diagonal.ok_or("no result")?);
    builder.def_var(total, after);
    builder.ins().jump(done, &[]);

    builder.switch_to_block(done);
    let mut cxx = module.at(&mut embedder, &mut builder);
    cxx.end(locked)?;
    let error = cxx.begin_handler(&mut attempt)?.ok_or("no parameter")?;
    let text = cxx.call(Callee::Virtual(standard.what), &[error])?;
    cxx.call(standard.puts, text.as_slice())?;
    cxx.end_try(attempt)?;

    let result = builder.use_var(total);
    builder.ins().return_(&[result]);
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context)?;
    Ok(id)
}

/// Builds `shapes.cpp`, and loads it so that the JIT finds its symbols and those of libstdc++.
fn load_library() -> Result<Library> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("shapes.cpp"), include_str!("shapes.cpp"))?;
    let mut build = Command::new("g++");
    build.args(["-shared", "-fPIC", "shapes.cpp", "-o", "shapes.so"]);
    if !build.current_dir(&folder).status()?.success() {
        return Err("g++ could not build the library".into());
    }
    let path = folder.path().join("shapes.so");
    // SAFETY: the library runs nothing when it is loaded.
    Ok(unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) }?)
}

fn run() -> Result<[f64; 3]> {
    let _library = load_library()?;
    let mut module = UnwindModule::jit(JITModule::new(JITBuilder::new(default_libcall_names())?))?;
    let id = define_measure(&mut module)?;
    module.finalize_definitions()?;
    let code = module.get_finalized_function(id);
    // SAFETY: that is the signature which the function was given.
    let measure: extern "C" fn(i32) -> f64 = unsafe { std::mem::transmute(code) };
    Ok([measure(2), measure(0), measure(1)])
}

fn main() -> Result<()> {
    let [unknown, dot, square] = run()?;
    println!("an unknown shape measures {unknown}, a dot {dot}, and a square {square}");
    Ok(())
}

#[test]
fn the_exception_is_caught_and_the_lock_released() {
    assert_eq!(run().unwrap(), [-1.0, 0.5, 18.0]);
}
