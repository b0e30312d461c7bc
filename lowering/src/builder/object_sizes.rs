//! How much room a pointer has, as `_FORTIFY_SOURCE` asks.
//!
//! ```text
//! strcpy(p->name, s)       q = MemberBound p->name, sizeof p->name;  __strcpy_chk(q, s, MemberSize q)
//! ```
//!
//! The optimiser answers after inlining. By itself it knows locals, the variables that the module
//! defines, and what a function with size parameters returns.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{Binary, Level, Op, Scalar, Unary};

use super::{Builder, Value};

/// What counts as the object that a pointer is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// The complete object.
    Object,
    /// The innermost member that [`Builder::bound`] has marked, or else the complete object.
    Member,
}

/// What kind of answer [`Builder::room`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimate {
    /// A constant that is never too small. It is all ones if nothing is known.
    Most,
    /// A constant that is never too large. It is 0 if nothing is known.
    Least,
    /// The exact number, which may be computed at run time. It is all ones if it is not known.
    Dynamic,
}

/// # The sizes of objects
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new().with_level(Level::O1));
/// // size_t f(void* block, size_t size), where the block has that size
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::UNSIGNED_LONG, [TypeId::VOID_POINTER, TypeId::UNSIGNED_LONG])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (block, size) = (builder.argument(0)?, builder.argument(1)?);
/// let block = builder.bound(block, Extent::Object, size)?;
/// let room = builder.room(block, Extent::Object, Estimate::Dynamic)?;
/// builder.ret(room)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `__builtin_object_size(pointer, 0)`: [`Self::room`] in the complete object, at the most.
    pub fn object_size(&mut self, pointer: Value) -> Result<Value> {
        self.room(pointer, Extent::Object, Estimate::Most)
    }

    /// How many bytes lie between a pointer and the end of its object, as an `unsigned long`.
    pub fn room(&mut self, pointer: Value, extent: Extent, estimate: Estimate) -> Result<Value> {
        let (address, _) = self.pointer_operand(pointer)?;
        let question = match (extent, estimate) {
            (Extent::Object, Estimate::Most) => Unary::ObjectSize,
            (Extent::Object, Estimate::Least) => Unary::LeastObjectSize,
            (Extent::Object, Estimate::Dynamic) => Unary::DynamicObjectSize,
            (Extent::Member, Estimate::Most) => Unary::MemberSize,
            (Extent::Member, Estimate::Dynamic) => Unary::DynamicMemberSize,
            // The pointer may be in a smaller member than any that is marked.
            (Extent::Member, Estimate::Least) => return self.integer(TypeId::UNSIGNED_LONG, 0),
        };
        let raw = self.inst(Op::Unary(question, address), Scalar::I64);
        Ok(self.value(raw, TypeId::UNSIGNED_LONG))
    }

    /// The same pointer, of which [`Self::room`] knows that it starts an object of `size` bytes. That
    /// holds in this function, and in those that it names and that are inlined into it.
    pub fn bound(&mut self, pointer: Value, extent: Extent, size: Value) -> Result<Value> {
        let (address, size) = (self.pointer_operand(pointer)?.0, self.index_operand(size)?);
        let bound = match extent {
            _ if self.module.options.level() == Level::O0 => return Ok(pointer),
            Extent::Object => Binary::ObjectBound,
            Extent::Member => Binary::MemberBound,
        };
        let raw = self.bin(bound, address, size);
        Ok(self.value(raw, pointer.ty))
    }
}
