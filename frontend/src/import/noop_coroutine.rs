//! The frame of the coroutine that does nothing, which libc++ asks the compiler for.

use cxxlift_abi::{
    Constant, Function, FunctionType, Linkage, Offset, Referent, Result, Symbol, TypeId, Variable,
    VariableId,
};
use cxxlift_lowering::Module;

use super::Importer;

const FRAME: &str = "__cxxlift_noop_coroutine";

impl Importer<'_> {
    /// It holds a function that resumes it, one that destroys it, and room for an empty promise.
    pub(crate) fn noop_coroutine(&mut self, module: &mut Module) -> Result<VariableId> {
        if let Some(frame) = self.noop_coroutine {
            return Ok(frame);
        }
        let model = module.model_mut();
        let ty = model.intern(FunctionType::new(TypeId::VOID, [TypeId::VOID_POINTER]))?;
        let nothing = Function::extern_c(&format!("{FRAME}.resume"), ty);
        let nothing = model.add_function(nothing.with_linkage(Linkage::Vague))?;
        let pointer = model.pointer(ty)?;
        let frame = Variable::new(FRAME, model.array(pointer, 3)?)
            .with_symbol(Symbol::Plain(FRAME.to_owned()))
            .with_linkage(Linkage::Vague)
            .with_read_only(true);
        let frame = model.add_variable(frame)?;
        module.define_function(nothing)?.finish()?;
        let address = Constant::Address(Referent::Function(nothing), Offset::ZERO);
        let value = Constant::Elements(vec![address; 2], Box::new(Constant::Zero));
        module.define_variable(frame, &value)?;
        Ok(*self.noop_coroutine.insert(frame))
    }
}
