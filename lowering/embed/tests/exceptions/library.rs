//! The declarations of `library.cpp`, and a way to define functions that use them.

use cranelift_codegen::ir::{AbiParam, FuncRef, InstBuilder, Signature, Value, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, Linkage, Module, ModuleError};
use cxxlift_embed::model::{
    Align, ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Model, Operation,
    Qualifiers, Result, TypeId,
};
use cxxlift_embed::{Cursor, Embedder, UnwindModule};

#[derive(Clone, Copy)]
pub struct Library {
    pub note: FunctionId,
    pub coin: FunctionId,
    pub risk: FunctionId,
    pub throw_int: FunctionId,
    pub throw_aligned: FunctionId,
    pub base_reference: TypeId,
    pub base_pointer: TypeId,
    pub base_pointer_reference: TypeId,
    pub pair: ClassId,
    pub noisy: ClassId,
    pub new_noisy: FunctionId,
    pub holder: ClassId,
    pub copy_holder: FunctionId,
    pub failure: ClassId,
    pub new_failure: FunctionId,
}

impl Library {
    fn new(model: &mut Model) -> Result<Self> {
        use TypeId as T;
        let [other, base, failure, noisy, aligned, pair] =
            ["Other", "Base", "Failure", "Noisy", "Aligned", "Pair"]
                .map(|name| model.declare_class(name).unwrap());
        let with = |name: &str, ty: TypeId| ClassDefinition::new().with_field(Field::new(name, ty));
        let takes_long = model.function_type(T::VOID, [T::LONG])?;
        let [new_failure, new_noisy] = [failure, noisy].map(|class| {
            model
                .add_function(Function::destructor(class, None))
                .unwrap();
            model
                .add_function(Function::constructor(class, takes_long))
                .unwrap()
        });
        model.define_class(other, with("other", T::LONG))?;
        model.define_class(base, with("code", T::LONG))?;
        model.define_class(
            failure,
            ClassDefinition::new().with_base(other).with_base(base),
        )?;
        let source = model.qualified(noisy.ty(), Qualifiers::CONST)?;
        let source = model.reference(source)?;
        let copies = model.function_type(T::VOID, [source])?;
        model.add_function(Function::constructor(noisy, copies))?;
        model.define_class(noisy, with("id", T::LONG))?;
        let holder = model.declare_class("Holder")?;
        model.define_class(
            holder,
            with("first", noisy.ty()).with_field(Field::new("second", noisy.ty())),
        )?;
        let copy_holder = model.special_member(holder, Operation::CopyConstruct)?;
        model.define_class(aligned, with("word", T::LONG).with_align(Align::new(64)))?;
        model.define_class(
            pair,
            with("first", T::INT).with_field(Field::new("second", T::LONG)),
        )?;
        let base_pointer = model.pointer(base.ty())?;
        let mut function = |name: &str, ty: FunctionType| {
            let ty = model.intern(ty)?;
            model.add_function(Function::extern_c(name, ty))
        };
        Ok(Self {
            note: function(
                "note",
                FunctionType::new(T::VOID, [T::LONG]).with_noexcept(true),
            )?,
            coin: function("coin", FunctionType::new(T::BOOL, []).with_noexcept(true))?,
            risk: function("risk", FunctionType::new(T::LONG, [T::LONG]))?,
            throw_int: function("throw_int", FunctionType::new(T::VOID, [T::LONG]))?,
            throw_aligned: function("throw_aligned", FunctionType::new(T::VOID, [aligned.ty()]))?,
            base_reference: model.reference(base.ty())?,
            base_pointer,
            base_pointer_reference: model.reference(base_pointer)?,
            pair,
            noisy,
            new_noisy,
            holder,
            copy_holder,
            failure,
            new_failure,
        })
    }
}

/// `long(long)`, which every function under test has.
pub fn unary() -> Signature {
    let mut signature = Signature::new(CallConv::SystemV);
    signature.params.push(AbiParam::new(types::I64));
    signature.returns.push(AbiParam::new(types::I64));
    signature
}

pub struct Compiler<M> {
    pub module: UnwindModule<M>,
    pub embedder: Embedder,
    pub library: Library,
}

/// A function that is being built.
pub struct Host<'a, 'f, M> {
    pub compiler: &'a mut Compiler<M>,
    pub builder: FunctionBuilder<'f>,
    pub library: Library,
    pub argument: Value,
}

impl<M: Module> Compiler<M> {
    pub fn new(module: UnwindModule<M>) -> Self {
        let mut embedder = Embedder::default();
        let library = Library::new(embedder.model_mut()).unwrap();
        Self {
            module,
            embedder,
            library,
        }
    }

    /// Builds a function that returns what `body` gives. It seals no block of the cursor's.
    pub fn build(
        &mut self,
        body: impl FnOnce(&mut Host<M>) -> Result<Value>,
    ) -> cranelift_codegen::Context {
        let (mut context, mut scratch) =
            (self.module.make_context(), FunctionBuilderContext::new());
        context.func.signature = unary();
        let (target, library) = (self.module.target_config(), self.library);
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let entry = builder.create_block();
        let argument = builder.append_block_param(entry, types::I64);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        let mut host = Host {
            compiler: self,
            builder,
            library,
            argument,
        };
        let result = body(&mut host).unwrap();
        host.builder.ins().return_(&[result]);
        host.builder.finalize(target);
        context
    }

    pub fn define(
        &mut self,
        body: impl FnOnce(&mut Host<M>) -> Result<Value>,
    ) -> Result<FuncId, Box<ModuleError>> {
        let mut context = self.build(body);
        let name = format!(
            "embedded{}",
            self.module.declarations().get_functions().count()
        );
        let id = self
            .module
            .declare_function(&name, Linkage::Export, &unary())?;
        self.module.define_function(id, &mut context)?;
        Ok(id)
    }
}

impl<'f, M: Module> Host<'_, 'f, M> {
    pub fn cxx(&mut self) -> Cursor<'_, 'f> {
        (self.compiler.module).at(&mut self.compiler.embedder, &mut self.builder)
    }

    pub fn word(&mut self, n: i64) -> Value {
        self.builder.ins().iconst(types::I64, n)
    }

    pub fn refer(&mut self, id: FuncId) -> FuncRef {
        (self.compiler.module).declare_func_in_func(id, self.builder.func)
    }

    /// `risk`, as a function of the host's own module.
    pub fn own_risk(&mut self) -> FuncRef {
        let id = (self.compiler.module).declare_function("risk", Linkage::Import, &unary());
        self.refer(id.unwrap())
    }

    pub fn call(&mut self, function: FunctionId, argument: Value) -> Result<Option<Value>> {
        self.cxx().call(function, &[argument])
    }
}
