//! Copying and filling bytes.
//!
//! A size known here becomes one instruction, which the optimiser can split into loads and stores.
//! Any other size calls the C library.

use cxxlift_abi::{Bytes, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Fence, Op, Scalar};

use super::handles::{Address, Role};
use super::kinds::{Kind, Sign};
use super::{Builder, Place, Value, runtime};

/// Offsets within a copy or a fill must fit an `i32`.
const LARGEST_INSTRUCTION: u64 = 1 << 30;

/// # Copying and filling bytes
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f(void* to, void* from) { memcpy(to, from, 16); memset(from, 0, 16); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [TypeId::VOID_POINTER; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (to, from) = (builder.argument(0)?, builder.argument(1)?);
/// let size = builder.integer(TypeId::UNSIGNED_LONG, 16)?;
/// builder.copy_bytes(to, from, size)?;
/// let zero = builder.integer(TypeId::INT, 0)?;
/// builder.fill_bytes(from, zero, size)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A trivial copy, as construction or assignment. Tail padding that may hold another object is
    /// spared.
    pub fn copy(&mut self, to: Place, from: Place) -> Result<()> {
        let (target, source) = (self.whole_address(to)?, self.whole_address(from)?);
        (self.require_type(from.ty, to.ty)).map_err(|error| error.about("the source"))?;
        let size = match (to.role, from.role) {
            (Role::Whole, Role::Whole) => self.owned_size(to)?,
            _ => self.owned_size(Place {
                role: Role::Overlapping,
                ..to
            })?,
        };
        let is_volatile = to.is_volatile || from.is_volatile;
        if is_volatile {
            self.effect(Op::Fence(Fence::Compiler));
        }
        self.copy_range(target, source, size)?;
        if (1..=LARGEST_INSTRUCTION).contains(&size.get()) {
            let tag = self.tag_of_copy(to, from);
            self.tag_last(tag);
        }
        if is_volatile {
            self.effect(Op::Fence(Fence::Compiler));
        }
        Ok(())
    }

    /// How many bytes from its start initialising an object may write.
    pub(super) fn owned_size(&mut self, place: Place) -> Result<Bytes> {
        let Kind::Class(class) = self.kind(place.ty) else {
            return self.size_of(self.value_type(place.ty));
        };
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        Ok(match place.role {
            _ if layout.is_empty() => Bytes::ZERO,
            Role::Base(_) | Role::This => layout.nvsize(),
            Role::Overlapping => layout.overlapping_size(),
            _ => layout.size(),
        })
    }

    pub(super) fn copy_range(&mut self, to: Address, from: Address, size: Bytes) -> Result<()> {
        if size == Bytes::ZERO {
            return Ok(());
        }
        let (to, from) = (self.materialise(to), self.materialise(from));
        if size.get() <= LARGEST_INSTRUCTION {
            let size = size.get() as u32;
            self.effect(Op::Copy { to, from, size });
        } else {
            let size = self.size_word(size);
            self.call_runtime(&runtime::MEMMOVE, &[to, from, size])?;
        }
        Ok(())
    }

    pub(super) fn fill_range(&mut self, to: Address, byte: u8, size: Bytes) -> Result<()> {
        if size == Bytes::ZERO {
            return Ok(());
        }
        let to = self.materialise(to);
        if size.get() <= LARGEST_INSTRUCTION {
            let size = size.get() as u32;
            self.effect(Op::Fill { to, byte, size });
        } else {
            let (byte, size) = (self.bits(Scalar::I32, byte.into()), self.size_word(size));
            self.call_runtime(&runtime::MEMSET, &[to, byte, size])?;
        }
        Ok(())
    }

    fn transfer_operands(&mut self, to: Value, from: Value, size: Value) -> Result<[ir::Value; 3]> {
        let (to, from) = (self.pointer_operand(to)?.0, self.pointer_operand(from)?.0);
        Ok([to, from, self.index_operand(size)?])
    }

    /// `__builtin_constant_p`: a `bool` that says whether the optimiser, after inlining, finds an
    /// integer of up to 64 bits to be constant.
    pub fn is_constant(&mut self, integer: Value) -> Result<Value> {
        let integer = self.plain_convert(integer, TypeId::LONG)?;
        let raw = self.inst(Op::Unary(ir::Unary::IsConstant, integer.raw), Scalar::I64);
        self.plain_convert(self.value(raw, TypeId::LONG), TypeId::BOOL)
    }

    /// `memcpy`.
    pub fn copy_bytes(&mut self, to: Value, from: Value, size: Value) -> Result<()> {
        let [to, from, size] = self.transfer_operands(to, from, size)?;
        match self.known(size) {
            Some(size) => self.copy_range(to.into(), from.into(), Bytes::new(size)),
            None => self
                .call_runtime(&runtime::MEMCPY, &[to, from, size])
                .map(drop),
        }
    }

    /// `memmove`.
    pub fn move_bytes(&mut self, to: Value, from: Value, size: Value) -> Result<()> {
        let [to, from, size] = self.transfer_operands(to, from, size)?;
        let known = self.known(size).map(Bytes::new);
        match known.and_then(Scalar::integer) {
            Some(unit) => {
                let bytes = self.read(unit, from, Access::Plain);
                self.write(to, bytes, Access::Plain);
                Ok(())
            }
            None => self
                .call_runtime(&runtime::MEMMOVE, &[to, from, size])
                .map(drop),
        }
    }

    /// `memset`, whose `byte` is an `int`.
    pub fn fill_bytes(&mut self, to: Value, byte: Value, size: Value) -> Result<()> {
        let (to, byte) = (
            self.pointer_operand(to)?.0,
            self.typed_as(byte, TypeId::INT, "the byte")?,
        );
        let size = self.index_operand(size)?;
        self.fill(to, byte, size)
    }

    pub(super) fn fill(&mut self, to: ir::Value, byte: ir::Value, size: ir::Value) -> Result<()> {
        match (self.known(byte), self.known(size)) {
            (Some(byte), Some(size)) => self.fill_range(to.into(), byte as u8, Bytes::new(size)),
            _ => {
                let byte = self.resize(byte, Sign::Unsigned, Scalar::I32);
                self.call_runtime(&runtime::MEMSET, &[to, byte, size])
                    .map(drop)
            }
        }
    }
}
