//! Conversions between values. One that changes no bit records nothing.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_ir::{Access, Compare, Convert, Op};

use super::handles::Role;
use super::kinds::{Kind, Sign};
use super::{Builder, Comparison, Precondition, Value};

/// # Conversions
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // long f(int n) { return std::bit_cast<long>(double(n)); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::LONG, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let n = builder.argument(0)?;
/// let real = builder.convert(n, TypeId::DOUBLE)?;
/// let bits = builder.bit_cast(real, TypeId::LONG)?;
/// builder.ret(bits)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Converts a value as a C cast would: among `bool`, integers, enumerations, floating-point
    /// and complex numbers; between pointers and integers; from `nullptr`; from a scalar to every
    /// lane of a vector; between vectors, lane by lane; and to `void`.
    ///
    /// A pointer, or a pointer to a member, keeps its bits. To move within a class hierarchy, see
    /// [`Self::pointer_to_base`] and [`Self::convert_member_pointer`].
    pub fn convert(&mut self, value: Value, to: TypeId) -> Result<Value> {
        self.check_operation(Precondition::Conversion(value, to))?;
        self.plain_convert(value, to)
    }

    /// The library's own conversion, which is never checked.
    pub(super) fn plain_convert(&mut self, value: Value, to: TypeId) -> Result<Value> {
        self.own(value.builder)?;
        let to = self.checked_type(to)?;
        if value.ty == to {
            return Ok(value);
        }
        let (source, target) = (self.kind(value.ty), self.kind(to));
        let raw = value.raw;
        // An enumeration over `bool` is converted to as `bool` is, and from as an integer.
        let raw = match (source, target) {
            (_, Kind::Void) | (Kind::Bool, Kind::Bool) => raw,
            (Kind::Pointer(_), Kind::Pointer(_))
            | (Kind::DataMember, Kind::DataMember)
            | (Kind::FunctionMember, Kind::FunctionMember) => raw,
            (
                Kind::NullPtr,
                Kind::Bool
                | Kind::Integer(_)
                | Kind::WideInteger(_)
                | Kind::Pointer(_)
                | Kind::DataMember
                | Kind::FunctionMember,
            ) => return self.constant(to, &Constant::Zero),
            (Kind::Integer(_) | Kind::Pointer(_), Kind::Bool) => match self.known(raw) {
                Some(bits) => self.boolean(bits != 0).raw,
                None => self.cmp_with(Compare::Ne, raw, 0),
            },
            (Kind::FunctionMember, Kind::Bool) => {
                let function = self.read_word(raw);
                self.cmp_with(Compare::Ne, function, 0)
            }
            (
                Kind::Float | Kind::WideInteger(_) | Kind::DataMember | Kind::Complex(_),
                Kind::Bool,
            ) => {
                let zero = self.constant(value.ty, &Constant::Zero)?;
                self.compare(Comparison::Ne, value, zero)?.raw
            }
            (Kind::Bool | Kind::Integer(_), Kind::Integer(_) | Kind::Pointer(_))
            | (Kind::Pointer(_), Kind::Integer(_)) => {
                let scalar = self.required_scalar(to)?;
                self.resize(raw, source.sign().unwrap_or(Sign::Unsigned), scalar)
            }
            (Kind::Float, Kind::Float) if self.scalar(to)? == Some(self.scalar_of(raw)) => raw,
            (Kind::Bool | Kind::Integer(_) | Kind::Float, Kind::Float)
            | (Kind::Float, Kind::Integer(_)) => {
                let convert = match (source.sign(), target.sign()) {
                    (Some(Sign::Signed), _) => Convert::SignedToFloat,
                    (Some(Sign::Unsigned), _) => Convert::UnsignedToFloat,
                    (_, Some(Sign::Signed)) => Convert::FloatToSigned,
                    (_, Some(Sign::Unsigned)) => Convert::FloatToUnsigned,
                    (None, None) => Convert::FloatResize,
                };
                let scalar = self.required_scalar(to)?;
                self.inst(Op::Convert(convert, raw), scalar)
            }
            (Kind::Complex(_), _) if target.is_real() => {
                let real = self.part(value, 0)?;
                return self.plain_convert(real, to);
            }
            (_, Kind::Complex(part)) if source.is_real() => {
                let parts = [
                    self.plain_convert(value, part)?,
                    self.constant(part, &Constant::Zero)?,
                ];
                return self.from_parts(to, &parts);
            }
            (_, Kind::Vector(lane, _)) if source.is_real() => {
                let lane = self.plain_convert(value, lane)?;
                return self.splat(to, lane);
            }
            (Kind::Complex(_), Kind::Complex(part)) => {
                return self.map_parts(value, to, |builder, _, x| builder.plain_convert(x, part));
            }
            (Kind::Vector(_, m), Kind::Vector(_, n)) if m == n => {
                return self.convert_lanes(value, to);
            }
            (Kind::BrainFloat, _) if target.is_real() => {
                let float = self.brain_to_float(value);
                return self.plain_convert(float, to);
            }
            (_, Kind::BrainFloat) if source.is_real() => return self.round_to_brain(value),
            (Kind::WideInteger(_), Kind::Float) => return self.wide_to_float(value, to),
            (Kind::Float, Kind::WideInteger(_)) => return self.float_to_wide(value, to),
            (Kind::WideInteger(_), Kind::Integer(_) | Kind::Pointer(_)) => {
                let scalar = self.required_scalar(to)?;
                self.read(scalar, raw, Access::Plain)
            }
            (
                Kind::Bool | Kind::Integer(_) | Kind::Pointer(_) | Kind::WideInteger(_),
                Kind::WideInteger(_),
            ) => {
                return self.resize_wide(value, to);
            }
            _ => return self.inconvertible("convert", value.ty, to),
        };
        Ok(self.extended(raw, to))
    }

    /// The same bytes as another type of the same size: `std::bit_cast`.
    pub fn bit_cast(&mut self, value: Value, to: TypeId) -> Result<Value> {
        self.own(value.builder)?;
        let to = self.checked_type(to)?;
        let is_object = |ty: TypeId| !matches!(self.model()[ty], Type::Void | Type::Function(_));
        if !is_object(value.ty) || !is_object(to) || self.size_of(value.ty)? != self.size_of(to)? {
            return self.inconvertible("reinterpret", value.ty, to);
        }
        if let (Some(_), Some(scalar)) = (self.scalar(value.ty)?, self.scalar(to)?) {
            let raw = self.reinterpret(value.raw, scalar);
            return Ok(self.extended(raw, to));
        }
        let bytes = self.spill(value)?;
        let bytes = self.place(bytes.address, to, Role::Whole);
        match self.padding(to) {
            0 => self.freeze(bytes),
            _ => self.load(bytes),
        }
    }

    #[cold]
    fn inconvertible<T>(&self, verb: &str, from: TypeId, to: TypeId) -> Result<T> {
        let [from, to] = [from, to].map(|ty| self.model().describe_type(ty));
        self.fail(format!("cannot {verb} '{from}' to '{to}'"))
    }
}
