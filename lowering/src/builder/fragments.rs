//! A few operations for someone else's function, recorded as a function of scalars.

use cxxlift_abi::{Error, Result, TypeId};
use cxxlift_backend::fragment::{Fragment, Origin};
use cxxlift_ir::{Body, Definition, Scalar};

use super::frame::Frame;
use super::{Builder, Purpose, Value};
use crate::Module;

impl Module {
    /// The scalar that a type is, if Cranelift has arithmetic on it.
    pub fn native_scalar(&mut self, ty: TypeId) -> Result<Option<Scalar>> {
        let scalar = self.abi.scalar(&self.model, ty)?;
        Ok(scalar.filter(|it| !matches!(it, Scalar::F16 | Scalar::F80 | Scalar::F128)))
    }

    fn require_native(&mut self, ty: TypeId) -> Result<()> {
        self.native_scalar(ty)?.map(drop).ok_or_else(|| {
            let ty = self.model.describe_type(ty);
            Error::new(format!(
                "a '{ty}' is no value of Cranelift's, so it must go through memory"
            ))
        })
    }

    /// Records operations on operands of these types, for `cxxlift-embed` to splice into a Cranelift
    /// function. What `record` gives is their result. The type of the fragment is internal.
    pub fn record_fragment(
        &mut self,
        operands: &[TypeId],
        record: impl FnOnce(&mut Builder, &[Value]) -> Result<Value>,
    ) -> Result<Fragment> {
        let body = self.fragment_body(operands, record)?;
        // A defaulted function that the front end has declared is left for the host to provide.
        while self.next_needed()?.is_some() {
            self.defaults.offered.clear();
        }
        Fragment::new(body, self.fragment_origin())
    }

    /// What a fragment's references are looked up in. Its type is internal too.
    pub fn fragment_origin(&self) -> Origin<'_> {
        Origin {
            program: &self.program,
            model: &self.model,
            options: &self.options.code,
        }
    }

    /// The core body of a function that takes the operands, and returns what `record` gives.
    fn fragment_body(
        &mut self,
        operands: &[TypeId],
        record: impl FnOnce(&mut Builder, &[Value]) -> Result<Value>,
    ) -> Result<Body> {
        operands
            .iter()
            .try_for_each(|&ty| self.require_native(ty))?;
        let symbol = self.internal_function("fragment");
        let frame = Frame::new(self.fixed_plan(TypeId::VOID, operands)?, TypeId::VOID);
        let mut builder = Builder::with_frame(self, Purpose::Fragment(symbol), frame);
        let values: Vec<Value> = (operands.iter().enumerate())
            .map(|(at, &ty)| builder.extended(builder.incoming(at), builder.value_type(ty)))
            .collect();
        let result = record(&mut builder, &values)?;
        builder.own(result.builder)?;
        if result.ty != TypeId::VOID {
            builder.module.require_native(result.ty)?;
            let plan = builder.module.fixed_plan(result.ty, operands)?;
            builder.change_result(plan, result.ty)?;
        }
        builder.ret(result)?;
        builder.finish()?;
        match std::mem::take(&mut self.program.symbols[symbol].definition) {
            Definition::Body(body) => Ok(*body),
            _ => unreachable!("it has just been defined"),
        }
    }
}
