//! A C++ back end: a builder of C++ operations, an optimiser, and a writer of x86-64 ELF objects.
//!
//! A front end declares things in a [`Module`]'s model, records each function with a [`Builder`],
//! and gets an object that links with those of g++ and Clang.
//!
//! ```
//! use cxxlift_abi::{Function, FunctionType, TypeId};
//! use cxxlift_lowering::{BinaryOp, Module, Options, Output};
//!
//! // int twice(int x) { return x + x; }
//! let mut module = Module::new(Options::new());
//! let model = module.model_mut();
//! let signature = model.function_type(FunctionType::new(TypeId::INT, [TypeId::INT]))?;
//! let twice = model.add_function(Function::free("twice", signature))?;
//!
//! let mut builder = module.define_function(twice)?;
//! let x = builder.argument(0)?;
//! let sum = builder.binary(BinaryOp::Add, x, x)?;
//! builder.ret(sum)?;
//! builder.finish()?;
//!
//! let object = module.emit(Output::Object)?;
//! assert!(object.bytes().starts_with(b"\x7fELF"));
//! # Ok::<(), cxxlift_abi::Error>(())
//! ```

mod assembly;
mod builder;
mod codegen;
mod dwarf;
mod elaborate;
mod elf;
mod ir;
mod module;
mod optimise;
mod options;
mod split;
mod workers;

pub use builder::{
    Argument, ArrayAllocation, ArrayInitialiser, Assembly, AtomicOp, BinaryOp, Block, Builder,
    Callee, Cleanup, Comparison, Cookie, Coroutine, DeleteKind, ElementLoop, LaneOp, Local,
    Ordering, Place, Scope, StaticInitialiser, SuspendPoint, Suspension, Throw, Transfer, Try,
    UnaryOp, Value, When,
};
pub use dwarf::{DebugInfo, SourcePaths};
pub use ir::Moment;
pub use module::{Artifact, Module, Needed, Output};
pub use options::{Exceptions, Level, Options, Placement};
