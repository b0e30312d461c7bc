//! Constants, as values and as the initialisers of objects.
//!
//! A small object is initialised by stores, which scalar replacement sees through. A large one is
//! copied from a read-only image.

use cxxlift_abi::{Bytes, Constant, FunctionId, Qualifiers, Result, Type, TypeId, Variant};
use cxxlift_ir::{Access, Level, Scalar};
use cxxlift_itanium::{Data, Entity};

use super::handles::Address;
use super::kinds::Kind;
use super::{Builder, Place, Value};
use crate::module::entity_of;

/// The largest image that is written with stores.
const LARGEST_STORED: usize = 64;

/// # Constants
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // const char* f() { Point corner{3, 4}; return "done"; }
/// # let model = module.model_mut();
/// # let point = model.declare_class("Point")?;
/// # let [x, y] = ["x", "y"].map(|name| Field::new(name, TypeId::INT));
/// # model.define_class(point, ClassDefinition::new().with_field(x).with_field(y))?;
/// # let character = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
/// # let text = model.pointer(character)?;
/// # let ty = model.function_type(text, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let corner = builder.local(point.ty())?;
/// let fields = vec![Constant::Integer(3), Constant::Integer(4)];
/// builder.initialise(corner, &Constant::Class(vec![], fields))?;
/// let text = builder.string("done")?;
/// builder.ret(text)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The value of an expression of type `void`.
    pub fn void(&mut self) -> Value {
        let raw = self.word(0);
        self.value(raw, TypeId::VOID)
    }

    /// `true` or `false`.
    pub fn boolean(&mut self, value: bool) -> Value {
        let raw = self.bits(Scalar::I8, value.into());
        self.value(raw, TypeId::BOOL)
    }

    /// An integer, truncated to an integer, enumeration or pointer type.
    pub fn integer(&mut self, ty: TypeId, value: i128) -> Result<Value> {
        self.constant(ty, &Constant::Integer(value))
    }

    /// A `const char*` to the first character of a string literal with this text. Like any pointer,
    /// it is also taken where a `char*` is wanted.
    pub fn string(&mut self, text: &str) -> Result<Value> {
        let bytes = [text.as_bytes(), &[0]].concat();
        let literal = self.with_module(|module| module.string_literal(TypeId::CHAR, &bytes))?;
        let character =
            self.with_module(|module| module.model.qualified(TypeId::CHAR, Qualifiers::CONST))?;
        let (raw, ty) = (
            self.entity_address(Entity::Variable(literal))?,
            self.pointer_to(character)?,
        );
        Ok(self.value(raw, ty))
    }

    /// A pointer to a function. That of a member function can only be converted and stored.
    pub fn function_pointer(&mut self, function: FunctionId) -> Result<Value> {
        self.check(function)?;
        let raw = self.entity_address(Entity::Function(function, Variant::Complete))?;
        // No pointer can point to a type with a method's qualifiers.
        let plain = (self.model().signature_of(function).clone())
            .with_qualifiers(cxxlift_abi::Qualifiers::NONE)
            .with_ref_qualifier(cxxlift_abi::RefQualifier::None);
        let ty = self.with_module(|module| module.model.intern(plain))?;
        let ty = self.pointer_to(ty)?;
        Ok(self.value(raw, ty))
    }

    /// A constant of any type. [`Constant::Zero`] gives a null pointer of any kind.
    pub fn constant(&mut self, ty: TypeId, constant: &Constant) -> Result<Value> {
        let ty = self.checked_type(ty)?;
        let raw = match (constant, self.kind(ty), self.scalar(ty)?) {
            (Constant::Zero, Kind::Void, _) => return Ok(self.void()),
            (Constant::Zero, Kind::DataMember, _) => self.word(-1),
            (Constant::Zero, _, Some(scalar)) => self.bits(scalar, 0),
            (&Constant::Integer(value), Kind::Bool, Some(scalar)) => {
                self.bits(scalar, (value != 0).into())
            }
            (&Constant::Integer(value), Kind::Integer(_) | Kind::Pointer(_), Some(scalar)) => {
                self.bits(scalar, value as u128)
            }
            (_, Kind::Float | Kind::BrainFloat, Some(scalar))
                if let Type::Float(format) = self.model()[ty]
                    && let Some(bits) = constant.float_bits(format) =>
            {
                self.bits(scalar, bits)
            }
            (&Constant::Address(referent, offset), Kind::Pointer(_), _) => {
                let symbol =
                    self.with_module(|module| module.static_symbol(entity_of(referent)?))?;
                let address = self.symbol_address(symbol);
                self.add_constant(address, offset.get())
            }
            _ => {
                let place = self.temporary(ty)?;
                self.write_image(place, constant)?;
                return self.freeze(place);
            }
        };
        Ok(self.extended(raw, ty))
    }

    /// Initialises an object with a constant.
    pub fn initialise(&mut self, place: Place, constant: &Constant) -> Result<()> {
        self.own(place.builder)?;
        let ty = place.ty;
        if self.scalar(ty)?.is_some() || place.is_bit_field() {
            let value = self.constant(ty, constant)?;
            self.store(
                Place {
                    ty: value.ty,
                    ..place
                },
                value,
            )
        } else if *constant == Constant::Zero
            && self.query(|abi, model| abi.is_zero_filled(model, ty))?
        {
            let size = self.owned_size(place)?;
            self.fill_range(place.address, 0, size)
        } else {
            self.write_image(place, constant)
        }
    }

    /// Zero-initialises an object. Its pointers to data members become null, which is -1.
    pub fn zero_initialise(&mut self, place: Place) -> Result<()> {
        self.initialise(place, &Constant::Zero)
    }

    fn write_image(&mut self, place: Place, constant: &Constant) -> Result<()> {
        let data = self.query(|abi, model| abi.constant_data(model, place.ty, constant))?;
        let size = self.owned_size(place)?;
        let last_address = data
            .references()
            .last()
            .map(|last| last.position().get() + 8);
        let written = (data.bytes().len() as u64).max(last_address.unwrap_or(0));
        let written = Bytes::new(written.next_multiple_of(8)).min(size);
        // The optimiser can read a table from its image, if all of it is one copy.
        let is_table = matches!(self.module.options.level(), Level::O2 | Level::Os)
            && matches!(self.kind(place.ty), Kind::Array(..))
            && written.get() > 8
            && (size - written).get() as usize <= LARGEST_STORED;
        let written = if is_table { size } else { written };
        if written.get() as usize <= LARGEST_STORED && !is_table {
            self.store_image(place.address, &data, written.get() as usize)?;
        } else {
            let image = self.with_module(|module| module.anonymous_data(&data))?;
            let image = self.symbol_address(image);
            self.copy_range(place.address, image.into(), written)?;
        }
        let rest = self.displace(place.address, written.offset().get());
        self.fill_range(rest, 0, size - written)
    }

    fn store_image(&mut self, to: Address, data: &Data, size: usize) -> Result<()> {
        let mut references = data.references().iter().peekable();
        let mut position = 0;
        while position < size {
            let here = Bytes::new(position as u64);
            let value = if let Some(reference) = references.next_if(|next| next.position() == here)
            {
                let target = reference.target().clone();
                let symbol = self.with_module(|module| module.static_symbol(target))?;
                let address = self.symbol_address(symbol);
                self.add_constant(address, reference.addend().get())
            } else {
                let end = references
                    .peek()
                    .map_or(size, |next| next.position().get() as usize);
                let width = 1 << (end.min(size) - position).min(8).ilog2();
                let bytes =
                    (position..position + width).map(|at| data.bytes().get(at).unwrap_or(&0));
                let bits = bytes
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                let unit = Scalar::integer(Bytes::new(width as u64)).unwrap_or(Scalar::I8);
                self.bits(unit, bits)
            };
            let address = self.displace(to, position as i64);
            self.write(address, value, Access::Plain);
            position += self.scalar_of(value).size().get() as usize;
        }
        Ok(())
    }
}
