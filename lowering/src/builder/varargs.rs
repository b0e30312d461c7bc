//! Variable arguments (x86-64 psABI 3.5.7).
//!
//! ```text
//! va_list     { unsigned gp_offset, fp_offset; void *overflow_arg_area, *reg_save_area; }
//! va_arg      if enough registers of both kinds are left: gather its pieces from the save area
//!             else: take it from the overflow area
//! ```

use cxxlift_abi::{Align, Bytes, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, Compare, Op, Scalar};
use cxxlift_itanium::{Home, Piece, Transfer};

use super::handles::Role;
use super::kinds::Sign;
use super::{Builder, Place, Value};

const OVERFLOW_AREA: i64 = 8;
const SAVE_AREA: i64 = 16;
const VA_LIST_SIZE: Bytes = Bytes::new(24);

/// One kind of register in the save area.
struct Bank {
    /// Where the `va_list` keeps the offset of the next one.
    field: i64,
    size: u64,
    end: u64,
}

const BANKS: [Bank; 2] = [
    Bank {
        field: 0,
        size: 8,
        end: 48,
    },
    Bank {
        field: 4,
        size: 16,
        end: 176,
    },
];

/// # Variable arguments
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // double f(int n, ...) { va_list list; va_start(list, n); return va_arg(list, double); }
/// # let model = module.model_mut();
/// let ty = model.intern(FunctionType::new(TypeId::DOUBLE, [TypeId::INT]).with_variadic(true))?;
/// let f = model.add_function(Function::free("f", ty))?;
/// let mut builder = module.define_function(f)?;
/// // A `va_list` is three words.
/// let ty = builder.model_mut().array(TypeId::VOID_POINTER, 3)?;
/// let list = builder.local(ty)?;
/// let list = builder.address_of(list)?;
/// builder.va_start(list)?;
/// let argument = builder.va_arg(list, TypeId::DOUBLE)?;
/// let value = builder.load(argument)?;
/// builder.ret(value)?;
/// builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `va_start`, given the address of the `va_list`. `va_end` does nothing. Under
    /// [`Convention::Microsoft`](cxxlift_abi::Convention::Microsoft) the list is one pointer, for
    /// [`Self::microsoft_va_arg`].
    pub fn va_start(&mut self, list: Value) -> Result<()> {
        let (list, _) = self.pointer_operand(list)?;
        if !self.module.program.signatures[self.frame.signature()].is_variadic {
            return self.fail("va_start needs a function with variable arguments");
        }
        self.effect(Op::VaStart(list));
        Ok(())
    }

    /// `va_copy`, given the addresses of both lists.
    pub fn va_copy(&mut self, to: Value, from: Value) -> Result<()> {
        let (to, from) = (self.pointer_operand(to)?.0, self.pointer_operand(from)?.0);
        self.copy_range(to.into(), from.into(), VA_LIST_SIZE)
    }

    /// `va_arg`, given the address of the `va_list`. Gives the argument, to load or copy.
    pub fn va_arg(&mut self, list: Value, ty: TypeId) -> Result<Place> {
        let ((list, _), ty) = (self.pointer_operand(list)?, self.checked_type(ty)?);
        let plan = self.with_module(|module| module.fixed_plan(TypeId::VOID, &[ty]))?;
        let needed = [plan.layout.integer_registers(), plan.layout.sse_registers()];
        let address = match &plan.layout.arguments()[0] {
            Transfer::Nothing if needed == [0, 0] => return self.temporary(ty),
            // A class that holds only unnamed bit-fields takes registers, but no room on the stack.
            Transfer::Nothing => {
                let (offsets, fits) = self.va_offsets(list, needed);
                self.either(
                    fits,
                    |builder| builder.va_gather(list, ty, &[], offsets, needed),
                    |builder| Ok(builder.temporary(ty)?.address.base),
                )?
            }
            Transfer::Indirect(_) => {
                let pointer =
                    self.va_arg(self.value(list, TypeId::VOID_POINTER), TypeId::VOID_POINTER)?;
                self.read_word(pointer.address)
            }
            Transfer::Pieces(pieces) if needed != [0, 0] => {
                let (offsets, fits) = self.va_offsets(list, needed);
                self.either(
                    fits,
                    |builder| builder.va_gather(list, ty, pieces, offsets, needed),
                    |builder| builder.va_overflow(list, ty),
                )?
            }
            Transfer::Pieces(_) | Transfer::Memory(_) => self.va_overflow(list, ty)?,
        };
        Ok(self.place(address, ty, Role::Whole))
    }

    /// `va_arg`, given the address of a `__builtin_ms_va_list`.
    pub fn microsoft_va_arg(&mut self, list: Value, ty: TypeId) -> Result<Place> {
        let ((list, _), ty) = (self.pointer_operand(list)?, self.checked_type(ty)?);
        let layout =
            self.query(|abi, model| abi.microsoft_call_layout(model, TypeId::VOID, &[], &[ty]))?;
        let mut address = self.read_word(list);
        let next = self.add_constant(address, 8);
        self.write(list, next, Access::Plain);
        if let Transfer::Indirect(_) = layout.arguments()[0] {
            address = self.read_word(address);
        }
        Ok(self.place(address, ty, Role::Whole))
    }

    /// The offset of the next register of each kind, and whether enough are left.
    fn va_offsets(&mut self, list: ir::Value, needed: [u8; 2]) -> ([ir::Value; 2], ir::Value) {
        let [(integer, integers_fit), (sse, sses_fit)] = [0, 1].map(|kind| {
            let bank = &BANKS[kind];
            let field = self.displace(list, bank.field);
            let offset = self.read(Scalar::I32, field, Access::Plain);
            let last = bank.end - bank.size * u64::from(needed[kind]);
            (offset, self.cmp_with(Compare::ULe, offset, last.into()))
        });
        (
            [integer, sse],
            self.bin(Binary::And, integers_fit, sses_fit),
        )
    }

    fn va_gather(
        &mut self,
        list: ir::Value,
        ty: TypeId,
        pieces: &[Piece],
        offsets: [ir::Value; 2],
        needed: [u8; 2],
    ) -> Result<ir::Value> {
        let (copy, area) = (self.temporary(ty)?, self.displace(list, SAVE_AREA));
        let area = self.read_word(area);
        let starts = [0, 1].map(|kind| {
            let (bank, offset) = (&BANKS[kind], offsets[kind]);
            let next = self.bin_with(
                Binary::Add,
                offset,
                (bank.size * u64::from(needed[kind])).into(),
            );
            let field = self.displace(list, bank.field);
            self.write(field, next, Access::Plain);
            let offset = self.resize(offset, Sign::Unsigned, Scalar::I64);
            self.bin(Binary::Add, area, offset)
        });
        let mut values = ir::Values::new();
        for piece in pieces {
            let (kind, register, byte) = match piece.home() {
                Home::Integer { register, byte } => (0, register, byte),
                Home::Sse { register, byte } => (1, register, byte),
                _ => {
                    return self.expected("a type that fits registers", ty);
                }
            };
            let position = BANKS[kind].size * u64::from(register) + u64::from(byte);
            let address = self.displace(starts[kind], position as i64);
            values.push(self.read(piece.scalar(), address, Access::Plain));
        }
        self.write_pieces(copy.address, pieces, &values);
        Ok(copy.address.base)
    }

    fn va_overflow(&mut self, list: ir::Value, ty: TypeId) -> Result<ir::Value> {
        let (size, align) = (self.size_of(ty)?, self.align_of(ty)?);
        let field = self.displace(list, OVERFLOW_AREA);
        let mut address = self.read_word(field);
        if align > Align::EIGHT {
            address = self.align_up(address, align);
        }
        let next = self.add_constant(address, size.align_to(Align::EIGHT).offset().get());
        self.write(field, next, Access::Plain);
        Ok(address)
    }
}
