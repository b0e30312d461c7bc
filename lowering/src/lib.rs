//! A C++ back end: a builder of C++ operations, an optimiser, and a writer of x86-64 ELF objects.
//!
//! A front end declares things in a [`Module`]'s model, records each function with a [`Builder`],
//! and gets an object that links with those of g++ and Clang.
//!
//! ```
//! use cxxlift_lowering::model::{ClassDefinition, Function, TypeId};
//! use cxxlift_lowering::{Callee, Module, Options, Output};
//!
//! // struct Shape { virtual int sides(); };
//! // int count(Shape& shape);
//! let mut module = Module::new(Options::new());
//! let model = module.model_mut();
//! let shape = model.declare_class("Shape")?;
//! let signature = model.function_type(TypeId::INT, [])?;
//! let sides = model.add_function(Function::method(shape, "sides", signature))?;
//! model.define_class(shape, ClassDefinition::new().with_virtual(sides))?;
//! let reference = model.reference(shape.ty())?;
//! let signature = model.function_type(TypeId::INT, [reference])?;
//! let count = model.add_function(Function::free("count", signature))?;
//!
//! // int Shape::sides() { return 4; }
//! let mut builder = module.define_function(sides)?;
//! let four = builder.integer(TypeId::INT, 4)?;
//! builder.ret(four)?;
//! builder.finish()?;
//!
//! // int count(Shape& shape) { return shape.sides(); }
//! let mut builder = module.define_function(count)?;
//! let object = builder.argument(0)?;
//! let result = builder.call(Callee::Virtual(sides), &[object.into()])?;
//! builder.ret(result)?;
//! builder.finish()?;
//!
//! let object = module.emit(Output::Object)?;
//! assert!(object.bytes().starts_with(b"\x7fELF"));
//! # Ok::<(), cxxlift_lowering::model::Error>(())
//! ```
//!
//! [`model`] and [`itanium`] are the crates `cxxlift-abi` and `cxxlift-itanium`, so this one is the
//! only dependency that a front end needs.
//!
//! Two names are both here and in one of those modules, for unrelated types. Import those of this
//! crate, and write the others with their module.
//!
//! | Here | Is | There | Is |
//! |---|---|---|---|
//! | [`Scope`] | A block of code, which owns locals and cleanups | [`model::Scope`] | What encloses a name |
//! | [`Transfer`] | Where control goes from a suspended coroutine | [`itanium::Transfer`] | How a value travels in a call |

mod builder;
mod elaborate;
mod module;
mod options;
mod probes;
mod split;
mod unit;

pub use builder::{
    Argument, ArrayAllocation, ArrayInitialiser, Assembly, AtomicOp, BinaryOp, Block, Branches,
    Builder, Builtin, Callee, Cleanup, Comparison, Cookie, Coroutine, DeleteKind, ElementLoop,
    Estimate, Extent, Fill, FloatEnvironment, LaneOp, Local, LoopChange, Ordering, Part, Place,
    Precondition, Scope, StaticInitialiser, SuspendPoint, Suspension, Throw, Transfer, Try,
    UnaryOp, Use, Value, Wording, is_intrinsic,
};
pub use cxxlift_abi as model;
#[doc(inline)]
pub use cxxlift_backend::{
    ControlFlowProtection, DebugInfo, SourcePaths, StackGuard, StackProtector,
};
#[doc(inline)]
pub use cxxlift_ir::{AddressChecks, Assumptions, Level, Moment, Placement, UseAfterReturn};
pub use cxxlift_itanium as itanium;
#[doc(inline)]
pub use cxxlift_optimise::Pass;
pub use elaborate::When;
pub use module::{Module, Needed, TypeName};
pub use options::{Exceptions, Options};
pub use probes::{CallHooks, CounterUpdate, Coverage};
pub use unit::{Artifact, ModulePart, Output, Supplier};
