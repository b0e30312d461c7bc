//! C++ operations inside your own Cranelift function and module.
//!
//! A language or JIT that has a `FunctionBuilder` and a `cranelift_module::Module` describes the C++
//! declarations in an [`Embedder`]'s model. A [`Cursor`] then emits calls, casts, `typeid` and try
//! blocks at the builder's position, with the lowering that `cxxlift-lowering` uses for its own objects.
//! It works with Cranelift 0.135.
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
//! Cranelift's modules have no exception tables. Put yours in an [`UnwindModule`], which adds them,
//! and take cursors from [`UnwindModule::at`]. Your own blocks and calls can then be the try block,
//! the handlers and the cleanups.
//!
//! ```
//! use cranelift_codegen::ir::{AbiParam, InstBuilder, types};
//! use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
//! use cranelift_jit::{JITBuilder, JITModule};
//! use cranelift_module::{Module, default_libcall_names};
//! use cxxlift_embed::model::TypeId;
//! use cxxlift_embed::{Embedder, UnwindModule};
//! # use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
//! # let _runtime = unsafe { Library::open(Some("libstdc++.so.6"), RTLD_NOW | RTLD_GLOBAL) }?;
//!
//! let mut embedder = Embedder::default();
//! let mut module = UnwindModule::jit(JITModule::new(JITBuilder::new(default_libcall_names())?))?;
//! let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
//! context.func.signature.returns.push(AbiParam::new(types::I32));
//! let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
//! let (entry, result) = (builder.create_block(), builder.declare_var(types::I32));
//! builder.switch_to_block(entry);
//! builder.seal_block(entry);
//!
//! // try { throw 7; } catch (int n) { result = n; }
//! let mut cxx = module.at(&mut embedder, &mut builder);
//! let mut attempt = cxx.begin_try(&[Some(TypeId::INT)])?;
//! let seven = cxx.builder().ins().iconst(types::I32, 7);
//! cxx.throw(TypeId::INT, seven)?;
//! let n = cxx.begin_handler(&mut attempt)?.ok_or("no parameter")?;
//! cxx.builder().def_var(result, n);
//! cxx.end_try(attempt)?;
//!
//! let result = builder.use_var(result);
//! builder.ins().return_(&[result]);
//! builder.finalize(module.target_config());
//! let id = module.declare_anonymous_function(&context.func.signature)?;
//! module.define_function(id, &mut context)?;
//! module.finalize_definitions()?;
//! let run: extern "C" fn() -> i32 = unsafe { std::mem::transmute(module.get_finalized_function(id)) };
//! assert_eq!(run(), 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A try block, a handler and the code that a cleanup protects are each a [`Region`], which states the
//! two rules for the code within it. Outside any, an exception passes on to the function's caller.
//!
//! With a bare module, whatever needs a landing pad is refused. An exception then passes through your
//! function only if that has unwind information, as it does with `ObjectBuilder::unwind_info`.
//!
//! # Symbols
//!
//! What the operations refer to is declared in your module: functions and variables as imports, and
//! type information that no other object is sure to have as weak data. An implicit member
//! function is defined there too, as a local one. A declaration of yours with
//! the same name is used as it is, so make yours first. Link with libstdc++ or with
//! `cxxlift-runtime`'s archive; a JIT must be able to look their symbols up.

#![deny(unsafe_code)]

mod cursor;
mod exceptions;
mod jit;
mod module;
mod object;
mod regions;
mod symbols;

use std::sync::atomic::{AtomicU32, Ordering};

use cranelift_frontend::FunctionBuilder;
pub use cxxlift_lowering::{self as lowering, itanium, model};
use cxxlift_lowering::{Level, Module, Options};

use self::cursor::Host;
pub use self::cursor::{Callee, Cursor};
pub use self::exceptions::{Cleanup, Region, Try};
use self::itanium::Abi;
use self::model::{Model, Target};
pub use self::module::UnwindModule;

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

    /// A cursor at the position of a builder whose function is to be defined in `module`. For one that
    /// can catch and clean up, see [`UnwindModule::at`].
    pub fn at<'a, 'f>(
        &'a mut self,
        module: &'a mut dyn cranelift_module::Module,
        builder: &'a mut FunctionBuilder<'f>,
    ) -> Cursor<'a, 'f> {
        Cursor::new(self, Host::Plain(module), builder)
    }
}
