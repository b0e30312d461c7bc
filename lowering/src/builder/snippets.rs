//! Machine instructions that Cranelift lacks: the x86 intrinsics, and those for whole vectors.
//!
//! ```text
//! intrinsic("pshufb256", a, b)        Snippet "vpshufb $r,$0,$1" a, b
//! ```

use cxxlift_abi::{Result, TypeId};
use cxxlift_backend::snippet::{Input, Snippet, intrinsics};
use cxxlift_ir::{self as ir, Lane, Op, Purity, Scalar};
use smallvec::SmallVec;

use super::kinds::Kind;
use super::{Builder, FloatEnvironment, Purpose, Value};

/// Whether [`Builder::intrinsic`] knows a name.
pub fn is_intrinsic(name: &str) -> bool {
    intrinsics::exists(name)
}

/// # Intrinsics
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // float4 f(float4 v) { return __builtin_ia32_rcpps(v); }
/// # let model = module.model_mut();
/// let float4 = model.intern(Type::Vector(TypeId::FLOAT, 4))?;
/// # let ty = model.function_type(float4, [float4])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let vector = builder.argument(0)?;
/// let reciprocals = builder.intrinsic("rcpps", &[vector], float4)?;
/// builder.ret(reciprocals)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Runs the instruction of an x86 intrinsic. `name` is that of its builtin in Clang without
    /// `__builtin_ia32_`, such as `pshufb256`, and the arguments and the `result` have the sizes that
    /// they have there. An argument that becomes an immediate must be a constant.
    ///
    /// It fails unless [`Self::instruction_set`] has the instruction.
    pub fn intrinsic(&mut self, name: &str, arguments: &[Value], result: TypeId) -> Result<Value> {
        let result = self.checked_type(result)?;
        let mut raws = SmallVec::<[ir::Value; 6]>::new();
        for &argument in arguments {
            self.own(argument.builder)?;
            let raw = match self.register_type(name, argument.ty)? {
                Scalar::Vector(_) => self.as_register(argument, Lane::I64)?,
                _ => argument.raw,
            };
            raws.push(raw);
        }
        let ty = match result {
            TypeId::VOID => None,
            _ => Some(self.register_type(name, result)?),
        };
        let constants: SmallVec<[_; 6]> = raws.iter().map(|&raw| self.known(raw)).collect();
        let recorded = intrinsics::instantiate(name, &constants).and_then(|instance| {
            let operands: SmallVec<[_; 4]> = instance.inputs.iter().map(|&at| raws[at]).collect();
            let purity = if instance.has_effect {
                Purity::Impure
            } else {
                Purity::Pure
            };
            self.snippet(&instance.text, &operands, ty, purity)
        });
        match (recorded, ty) {
            (Ok(raw), Some(_)) => self.register_value(raw, result),
            (Ok(_), None) => Ok(self.void()),
            (Err(cause), _) => self.refuse_intrinsic(name, cause.message()),
        }
    }

    fn refuse_intrinsic<T>(&self, name: &str, cause: &str) -> Result<T> {
        self.fail(format!("cannot use the intrinsic '{name}': {cause}"))
    }

    /// The scalar in which an intrinsic takes or gives a type.
    fn register_type(&mut self, name: &str, ty: TypeId) -> Result<Scalar> {
        match (self.scalar(ty)?, self.kind(ty), self.size_of(ty)?.get()) {
            (Some(scalar), _, ..=8) | (Some(scalar), Kind::Vector(..), _) => Ok(scalar),
            (None, Kind::Vector(..), 16) => Ok(Scalar::Vector(Lane::I64)),
            (None, Kind::Vector(..), 32) => {
                self.refuse_intrinsic(name, "it needs the instruction set 'avx'")
            }
            (None, Kind::Vector(..), 64) => {
                self.refuse_intrinsic(name, "it needs the instruction set 'avx512f'")
            }
            _ => self.expected("a number, a pointer or a vector of at least 16 bytes", ty),
        }
    }

    pub(super) fn snippet(
        &mut self,
        text: &str,
        operands: &[ir::Value],
        ty: Option<Scalar>,
        purity: Purity,
    ) -> Result<ir::Value> {
        if matches!(self.purpose, Purpose::Fragment(_)) {
            return Err(cxxlift_abi::Error::new(
                "it needs a function of the module's own",
            ));
        }
        // What is a constant now may come to be shared with what is not.
        let input = |&operand| Input {
            ty: self.scalar_of(operand),
            constant: None,
        };
        let inputs: SmallVec<[Input; 4]> = operands.iter().map(input).collect();
        Snippet::new(text, &inputs, ty, self.instruction_set())?;
        let purity = match self.float_environment {
            FloatEnvironment::Ignored => purity,
            FloatEnvironment::Accessed => Purity::Impure,
        };
        let text = self.module.snippet(text);
        Ok(self.append(Op::Snippet(text, operands.into(), purity), ty))
    }

    /// The value of a pure snippet, if there is one and the function may use its instructions.
    pub(super) fn try_snippet(
        &mut self,
        text: Option<String>,
        operands: &[ir::Value],
        ty: Scalar,
    ) -> Option<ir::Value> {
        // Cranelift has all that the baseline does, and loading the tables of instructions takes time.
        let text = text.filter(|_| self.has_extensions())?;
        self.snippet(&text, operands, Some(ty), Purity::Pure).ok()
    }
}
