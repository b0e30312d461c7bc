//! Definitions that are code, and the variants that one recorded body becomes.

use cxxlift_abi::{
    ClassId, Error, FunctionId, FunctionKind, Linkage, Result, VTableHome, Variant,
    VirtualFunction, VirtualKind,
};
use cxxlift_ir::{self as ir, BlockId, Body, Definition, Op, Recorded, SymbolId};
use cxxlift_itanium::Entity;

use super::Builder;
use crate::Module;
use crate::elaborate::{Recording, elaborate};

impl Module {
    /// Starts the definition of a function. The types of its parameters and result must be
    /// complete. One body serves for all variants of a constructor or destructor.
    pub fn define_function(&mut self, function: FunctionId) -> Result<Builder<'_>> {
        self.model.check(function)?;
        self.withdraw_default(function);
        let plan = self
            .admit_function(function)
            .and_then(|()| self.check_assumptions(function))
            .and_then(|()| self.function_plan(function, Variant::Base))
            .map_err(|error| {
                let declaration = &self.model[function];
                let error = error.in_function(self.model.describe_name(declaration.name()));
                error.at(self.model.position(declaration.location()))
            })?;
        Builder::for_function(self, function, plan)
    }

    pub(crate) fn add_body(&mut self, symbol: SymbolId, recording: Recording) -> Result<()> {
        let probes = recording.probes;
        let mut body = elaborate(recording)?;
        self.add_counters(symbol, probes, &mut body)?;
        self.add_call_hooks(symbol, probes, &mut body)?;
        self.add_core_body(symbol, body)
    }

    pub(crate) fn add_core_body(&mut self, symbol: SymbolId, body: Body) -> Result<()> {
        if self.options.verify {
            ir::verify::verify(&body, &self.program.signatures)
                .map_err(|fault| Error::new(format!("the function is not well formed: {fault}")))?;
        }
        self.define(symbol, Definition::Body(Box::new(body)))
    }

    pub(crate) fn add_function_body(
        &mut self,
        function: FunctionId,
        recording: Recording,
    ) -> Result<()> {
        let (kind, linkage) = (self.model[function].kind(), self.model[function].linkage());
        let complete = self.symbol(Entity::Function(function, Variant::Complete))?;
        match kind {
            FunctionKind::Constructor(class) | FunctionKind::Destructor(class) => {
                self.add_variants(function, class, complete, recording)?;
            }
            _ => self.add_body(complete, recording)?,
        }
        if self.model.virtual_function(function).is_some()
            && linkage != Linkage::AvailableExternally
        {
            self.keep_vtable_if_keyed_by(function)?;
            self.define_thunks(function, Variant::Complete)?;
            if let FunctionKind::Destructor(class) = kind {
                self.define_deleting_destructor(function, class)?;
                self.define_thunks(function, Variant::Deleting)?;
            }
        }
        Ok(())
    }

    /// Other compilers expect a class's virtual table in the object that defines its key function.
    fn keep_vtable_if_keyed_by(&mut self, function: FunctionId) -> Result<()> {
        let model = &self.model;
        let Some(class) = model[function].kind().class() else {
            return Ok(());
        };
        let definition = model.definition(class)?;
        let can_be_key = |it: &&VirtualFunction| {
            it.kind() == VirtualKind::Ordinary
                && matches!(
                    model[it.function()].linkage(),
                    Linkage::External | Linkage::Weak
                )
        };
        if definition.vtable_home() == VTableHome::WithKeyFunction
            && model[class].linkage() != Linkage::Internal
            && (definition.virtual_functions().iter().find(can_be_key))
                .is_some_and(|key| key.function() == function)
        {
            let table = self.symbol(Entity::VTable(class))?;
            self.program.symbols[table].linkage = Linkage::Instantiated;
        }
        Ok(())
    }

    fn add_variants(
        &mut self,
        function: FunctionId,
        class: ClassId,
        complete: SymbolId,
        mut recording: Recording,
    ) -> Result<()> {
        let base = self.symbol(Entity::Function(function, Variant::Base))?;
        if !self
            .abi
            .layout(&self.model, class)?
            .virtual_bases()
            .is_empty()
        {
            let mut whole = recording.clone();
            // There is no complete object of an abstract class, and a front end need not have
            // defined the constructors and destructors of its virtual bases.
            choose_variant(&mut whole, !self.abi.is_abstract(&self.model, class)?);
            let vtt = whole.body.blocks[BlockId::ENTRY].parameters.remove(1);
            whole.body.values[vtt].op = Op::Symbol(self.symbol(Entity::Vtt(class))?, 0);
            whole.body.signature = self.function_plan(function, Variant::Complete)?.signature;
            self.add_body(complete, whole)?;
            choose_variant(&mut recording, false);
            return self.add_body(base, recording);
        }
        self.add_body(base, recording)?;
        match self.model[function].linkage() {
            _ if complete == base => Ok(()),
            Linkage::External => self.define(complete, Definition::Alias(base)),
            // The linker may take another object's group for one name and ours for the other.
            _ => self.define(complete, self.program.symbols[base].definition.clone()),
        }
    }
}

fn choose_variant(recording: &mut Recording, is_complete: bool) {
    recording.has_variants = true;
    for inst in recording.body.values.values_mut() {
        if inst.op == Op::Recorded(Recorded::IsComplete) {
            inst.op = Op::Const(is_complete.into());
        }
    }
}
