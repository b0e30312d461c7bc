//! A Cranelift module whose functions the unwinder knows.
//!
//! It owns the real module and lends it out only to be read. So every function is defined through it,
//! and nothing can be run or written before the tables are in place.

use std::collections::HashMap;
use std::ops::Deref;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use cranelift_module::{
    DataDescription, DataId, FuncId, FuncOrDataId, Linkage, Module, ModuleDeclarations,
    ModuleError, ModuleReloc, ModuleRelocTarget, ModuleResult,
};
use cxxlift_backend::fragment::{Image, Referent};
use cxxlift_backend::host::{Described, FrameRules};

use crate::cursor::Host;
use crate::model::{Error, Result, Target};
use crate::regions::{Regions, Unfinished};
use crate::{Cursor, Embedder, jit, symbols};

const PERSONALITY: &str = "__gxx_personality_v0";

/// A `JITModule` or an `ObjectModule` whose functions can catch C++ exceptions, clean up after them
/// and let them pass.
///
/// It is a [`Module`] too, and takes the place of the one that it is made from. Each function that
/// `define_function` compiles gets unwind information, and exception tables if it needs them. A
/// function that is given as bytes gets neither, so an exception that reaches it ends the program.
pub struct UnwindModule<M> {
    pub(crate) inner: M,
    unfinished: Unfinished,
    /// The functions that are defined, and that the unwinder has not been told of.
    pub(crate) described: Vec<Described<FuncOrDataId>>,
    pub(crate) registered: Vec<jit::Registration>,
    /// The cell that holds the address of the personality routine.
    personality: Option<DataId>,
}

/// What a cursor needs of an [`UnwindModule`] of either kind.
pub(crate) trait Unwinds: Module {
    fn unfinished(&mut self) -> &mut Unfinished;
}

impl<M: Module> Unwinds for UnwindModule<M> {
    fn unfinished(&mut self) -> &mut Unfinished {
        &mut self.unfinished
    }
}

pub(crate) fn module_error(error: Error) -> ModuleError {
    ModuleError::Backend(error.into())
}

impl<M: Module> UnwindModule<M> {
    pub(crate) fn around(inner: M) -> Result<Self> {
        Target::from_triple(&inner.isa().triple().to_string())?;
        if !inner.isa().flags().unwind_info() {
            return Err(Error::new(
                "Cranelift's setting `unwind_info` is off, so it does not say where it saves registers",
            ));
        }
        Ok(Self {
            inner,
            unfinished: Unfinished::default(),
            described: Vec::new(),
            registered: Vec::new(),
            personality: None,
        })
    }

    /// A cursor at the position of a builder whose function is to be defined in this module. Unlike
    /// that of [`Embedder::at`], it can make landing pads.
    pub fn at<'a, 'f>(
        &'a mut self,
        embedder: &'a mut Embedder,
        builder: &'a mut FunctionBuilder<'f>,
    ) -> Cursor<'a, 'f> {
        Cursor::new(embedder, Host::Unwinding(self), builder)
    }

    /// Defines a function's LSDA. Gives it, and the cell of the personality routine.
    fn define_area(
        &mut self,
        area: Image,
        symbols: &HashMap<Referent, FuncOrDataId>,
    ) -> Result<(FuncOrDataId, FuncOrDataId)> {
        let module: &mut dyn Module = &mut self.inner;
        let cell = match self.personality {
            Some(cell) => cell,
            None => *(self.personality).insert(symbols::define_cell(module, PERSONALITY)?),
        };
        let id = module.declare_anonymous_data(false, false);
        let id = id.map_err(symbols::rejected)?;
        symbols::define(module, id, area, symbols)?;
        Ok((FuncOrDataId::Data(id), FuncOrDataId::Data(cell)))
    }

    /// Whether code with this relocation has a landing pad.
    fn betrays_pad(&self, relocation: &ModuleReloc) -> bool {
        let target = &relocation.name;
        let callee = (matches!(target, ModuleRelocTarget::User { .. })
            && ModuleDeclarations::is_function(target))
        .then(|| FuncId::from_name(target));
        let is_callee = |name: &str| {
            callee.is_some_and(|id| self.get_name(name) == Some(FuncOrDataId::Func(id)))
        };
        is_callee(symbols::RESUME) || is_callee(symbols::BEGIN_CATCH)
    }

    fn blame(&self, id: FuncId, error: Error) -> ModuleError {
        let name = self.declarations().get_function_decl(id).linkage_name(id);
        module_error(error.in_function(name))
    }
}

/// Gives the methods that only read the module, such as `JITModule::get_finalized_function`.
impl<M> Deref for UnwindModule<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.inner
    }
}

impl<M: Module> Module for UnwindModule<M> {
    fn isa(&self) -> &dyn TargetIsa {
        self.inner.isa()
    }

    fn declarations(&self) -> &ModuleDeclarations {
        self.inner.declarations()
    }

    fn declare_function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: &Signature,
    ) -> ModuleResult<FuncId> {
        self.inner.declare_function(name, linkage, signature)
    }

    fn declare_anonymous_function(&mut self, signature: &Signature) -> ModuleResult<FuncId> {
        self.inner.declare_anonymous_function(signature)
    }

    fn declare_data(
        &mut self,
        name: &str,
        linkage: Linkage,
        writable: bool,
        tls: bool,
    ) -> ModuleResult<DataId> {
        self.inner.declare_data(name, linkage, writable, tls)
    }

    fn declare_anonymous_data(&mut self, writable: bool, tls: bool) -> ModuleResult<DataId> {
        self.inner.declare_anonymous_data(writable, tls)
    }

    fn define_function_with_control_plane(
        &mut self,
        id: FuncId,
        context: &mut Context,
        control: &mut ControlPlane,
    ) -> ModuleResult<()> {
        let regions = self.unfinished.take(&context.func);
        Regions::check(regions.as_ref(), &context.func).map_err(|error| self.blame(id, error))?;
        context.compile(self.inner.isa(), control)?;
        let compiled = (context.compiled_code()).expect("it has just been compiled");
        let rules = FrameRules::of_function(compiled).map_err(|error| self.blame(id, error))?;
        let (actions, symbols) = regions
            .map(|it| (it.actions, it.symbols))
            .unwrap_or_default();
        let handling = actions.into_area(compiled).and_then(|area| {
            area.map(|area| self.define_area(area, &symbols))
                .transpose()
        });
        let handling = handling.map_err(|error| self.blame(id, error))?;

        // As bytes, the function gets no second entry in `.eh_frame` from an `ObjectModule`.
        let buffer = &compiled.buffer;
        let relocations: Vec<ModuleReloc> = (buffer.relocs().iter())
            .map(|it| ModuleReloc::from_mach_reloc(it, &context.func, id))
            .collect();
        (self.inner).define_function_bytes(
            id,
            buffer.alignment.into(),
            buffer.data(),
            &relocations,
        )?;
        self.described.push(Described {
            code: FuncOrDataId::Func(id),
            rules,
            handling,
        });
        Ok(())
    }

    fn define_function_bytes(
        &mut self,
        id: FuncId,
        alignment: u64,
        bytes: &[u8],
        relocations: &[ModuleReloc],
    ) -> ModuleResult<()> {
        if relocations.iter().any(|it| self.betrays_pad(it)) {
            let message =
                "the code has a landing pad, so it needs `define_function` for its tables";
            return Err(self.blame(id, Error::new(message)));
        }
        (self.inner).define_function_bytes(id, alignment, bytes, relocations)?;
        let name = self.declarations().get_function_decl(id).name.as_deref();
        if name.is_some_and(|name| name.starts_with(symbols::PRIVATE_PREFIX)) {
            self.described
                .extend(FrameRules::of_stub(bytes).map(|rules| Described {
                    code: FuncOrDataId::Func(id),
                    rules,
                    handling: None,
                }));
        }
        Ok(())
    }

    fn define_data(&mut self, id: DataId, data: &DataDescription) -> ModuleResult<()> {
        self.inner.define_data(id, data)
    }
}
