//! C++ operations inside your own Cranelift function and module.
//!
//! A language or JIT that has a `FunctionBuilder` and a `cranelift_module::Module` describes the C++
//! declarations in an [`Embedder`]'s model. A [`Cursor`] then emits calls, casts and `typeid` at the
//! builder's position, with the lowering that `cxxlift-lowering` uses for its own objects. It works
//! with Cranelift 0.135.
//!
//! ```
//! use cranelift_codegen::ir::{AbiParam, InstBuilder, types};
//! use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
//! use cranelift_jit::{JITBuilder, JITModule};
//! use cranelift_module::{Module, default_libcall_names};
//! use cxxlift_embed::model::{ClassDefinition, Function, TypeId};
//! use cxxlift_embed::{Callee, Embedder};
//!
//! // struct Shape { virtual double area(); };
//! let mut embedder = Embedder::default();
//! let model = embedder.model_mut();
//! let shape = model.declare_class("Shape")?;
//! let signature = model.function_type(TypeId::DOUBLE, [])?;
//! let area = model.add_function(Function::method(shape, "area", signature))?;
//! model.define_class(shape, ClassDefinition::new().with_virtual(area))?;
//!
//! // A function of your own, which returns `shape->area()`.
//! let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
//! let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
//! context.func.signature.params.push(AbiParam::new(types::I64));
//! context.func.signature.returns.push(AbiParam::new(types::F64));
//! let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
//! let entry = builder.create_block();
//! let object = builder.append_block_param(entry, types::I64);
//! builder.switch_to_block(entry);
//! builder.seal_block(entry);
//!
//! let result = embedder.at(&mut module, &mut builder).call(Callee::Virtual(area), &[object])?;
//!
//! builder.ins().return_(result.as_slice());
//! builder.finalize(module.target_config());
//! let id = module.declare_anonymous_function(&context.func.signature)?;
//! module.define_function(id, &mut context)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Values
//!
//! | C++ type | The Cranelift value |
//! |---|---|
//! | `bool` | An `i8` that is 0 or 1 |
//! | Integers, enumerations, `float`, `double`, vectors of 16 bytes | The type of that size |
//! | Pointers, references, pointers to data members | An `i64` |
//! | Classes, pointers to member functions, and the other numbers | The object's address |
//!
//! # Exceptions
//!
//! A function in a Cranelift module has no exception table, so whatever needs a landing pad is
//! refused: a try block, or a cleanup around a call that may throw. Such a call on its own is
//! emitted. Its exception passes through your function if that has unwind information, as it does
//! with `ObjectBuilder::unwind_info`, and otherwise ends the program.
//!
//! To handle the exception, call a wrapper that catches it. Write that in C++, or build it with
//! [`cxxlift_lowering::Builder::begin_try`] into an object of its own.
//!
//! ```cpp
//! bool try_area(Shape* shape, double* area) noexcept {
//!   try { *area = shape->area(); return true; } catch (...) { return false; }
//! }
//! ```
//!
//! # Symbols
//!
//! What the operations refer to is declared in your module: functions and variables as imports, and
//! type information that no other object is sure to have as weak data. A declaration of yours with
//! the same name is used as it is, so make yours first. Link with libstdc++ or with
//! `cxxlift-runtime`'s archive; a JIT must be able to look their symbols up.

#![forbid(unsafe_code)]

mod cursor;
mod symbols;

use std::sync::atomic::{AtomicU32, Ordering};

use cranelift_frontend::FunctionBuilder;
pub use cxxlift_lowering::{self as lowering, itanium, model};
use cxxlift_lowering::{Level, Module, Options};

pub use self::cursor::{Callee, Cursor};
use self::itanium::Abi;
use self::model::{Model, Target};

/// The C++ declarations that embedded operations refer to. It serves any number of functions and
/// modules.
pub struct Embedder {
    module: Module,
    /// Tells its private symbols from those of other embedders in one module.
    serial: u32,
}

impl Default for Embedder {
    fn default() -> Self {
        Self::new(Target::default())
    }
}

impl Embedder {
    /// An embedder with an empty model.
    pub fn new(target: Target) -> Self {
        static EMBEDDERS: AtomicU32 = AtomicU32::new(0);
        Self {
            module: Module::new(Options::new().with_target(target).with_level(Level::O1)),
            serial: EMBEDDERS.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// The declarations.
    pub fn model(&self) -> &Model {
        self.module.model()
    }

    /// The declarations, to add to.
    pub fn model_mut(&mut self) -> &mut Model {
        self.module.model_mut()
    }

    /// The ABI's answers, such as sizes and offsets, with the model to ask them of.
    pub fn abi(&mut self) -> (&mut Abi, &Model) {
        self.module.abi()
    }

    /// A cursor at the position of a builder whose function is to be defined in `module`.
    pub fn at<'a, 'f>(
        &'a mut self,
        module: &'a mut dyn cranelift_module::Module,
        builder: &'a mut FunctionBuilder<'f>,
    ) -> Cursor<'a, 'f> {
        Cursor::new(self, module, builder)
    }
}
