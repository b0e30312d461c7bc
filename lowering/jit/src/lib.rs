//! Loads a [`Module`] into the running process, on x86-64 Linux with glibc.
//!
//! ```
//! use cxxlift_jit::Jit;
//! use cxxlift_jit::lowering::model::{Function, TypeId};
//! use cxxlift_jit::lowering::{BinaryOp, Module, Options};
//!
//! // int twice(int x) { return x + x; }
//! let mut module = Module::new(Options::new());
//! let signature = module.model_mut().function_type(TypeId::INT, [TypeId::INT])?;
//! let twice = module.model_mut().add_function(Function::free("twice", signature))?;
//! let mut builder = module.define_function(twice)?;
//! let x = builder.argument(0)?;
//! let sum = builder.binary(BinaryOp::Add, x, x)?;
//! builder.ret(sum)?;
//! builder.finish()?;
//!
//! let mut jit = Jit::new()?;
//! unsafe { jit.load(&mut module)? };
//! let twice: unsafe extern "C-unwind" fn(i32) -> i32 = jit.function(&module, twice)?;
//! assert_eq!(jit.catch(|| unsafe { twice(21) })?, 42);
//! # Ok::<(), cxxlift_jit::lowering::model::Error>(())
//! ```
//!
//! The module can go on after a load: the next one takes what has been defined since. [`lowering`] is the
//! crate `cxxlift-lowering`, so this one is the only dependency that a front end needs.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("cxxlift-jit runs code only on x86-64 Linux with glibc");

mod catcher;
mod debugger;
mod libraries;
mod lifetime;
mod link;
mod machine;
mod memory;
mod names;
mod signature;
mod static_archives;
mod thread_locals;

use std::ffi::{OsStr, c_void};
use std::sync::Arc;

pub use cxxlift_lowering as lowering;
use lowering::itanium::Entity;
use lowering::model::{Error, FunctionId, Result, Storage, VariableId};
use lowering::{Artifact, Module};

use crate::catcher::Catcher;
use crate::lifetime::Life;
use crate::names::{Definition, Names};
pub use crate::signature::{Scalar, Signature};

/// Code and data that have been loaded, and the names by which later loads find them.
///
/// A name is looked for among what has been loaded or defined here, then in the process, then in the
/// added libraries in their order, and last in libstdc++, libm, libgcc_s and libatomic.
///
/// Dropping it runs the destructors of this thread's `thread_local`s, and then those of the static
/// variables. If other threads have yet to destroy their `thread_local`s, the last of them destroys the
/// static variables as it ends. The memory stays mapped, since an exception or a library may still point
/// into it. [`Self::unload`] frees that too.
pub struct Jit {
    names: Names,
    life: Arc<Life>,
    /// It is `None` only while it is itself being loaded.
    catcher: Option<Catcher>,
}

impl Jit {
    /// A JIT with nothing loaded. It fails if the system has no libstdc++.
    pub fn new() -> Result<Self> {
        let life = Life::new();
        let mut jit = Self {
            names: Names::new(life.resident())?,
            life,
            catcher: None,
        };
        jit.catcher = Some(Catcher::load(&mut jit)?);
        Ok(jit)
    }

    /// Lets later loads use a shared library, which stays in the process for good. `name` is a path, a
    /// file's name such as `libz.so.1`, or what would follow `-l`.
    ///
    /// # Safety
    ///
    /// The library's initialisers run.
    pub unsafe fn add_library(&mut self, name: impl AsRef<OsStr>) -> Result<()> {
        // SAFETY: the caller answers for the library.
        unsafe { self.names.libraries.add(name.as_ref()) }
    }

    /// Has later loads call a function of the host's for one that the module only declares. The types
    /// are checked as by [`Self::function`].
    pub fn define_function<F: Signature>(
        &mut self,
        module: &Module,
        id: FunctionId,
        function: F,
    ) -> Result<()> {
        signature::check_function::<F>(module.model(), id)?;
        self.define_symbol(&module.loaded_symbol(&id.into())?, function.address())
    }

    /// Gives a symbol an address of the host's, for later loads. [`Module::loaded_symbol`] gives the
    /// symbol of a function or variable.
    pub fn define_symbol(&mut self, symbol: &str, address: *const c_void) -> Result<()> {
        self.names.define(symbol, address as usize)
    }

    /// Compiles and loads what the module has defined since its last load, and runs the initialisers.
    /// All the loads of one module must go to one JIT. The result has the warnings and the timings.
    ///
    /// After an error those definitions are gone from the module, as after [`Module::discard_part`],
    /// and the JIT has none of their names. Both can go on. If the error is an exception from an
    /// initialiser, what had been constructed until then lives as long as the JIT.
    ///
    /// # Safety
    ///
    /// The module's initialisers run now or, for a `thread_local`, in [`Self::variable`], and its
    /// destructors run later. They must be sound, and whatever they use of the host's must outlive them.
    pub unsafe fn load(&mut self, module: &mut Module) -> Result<Artifact> {
        module.emit_part(|part| {
            // SAFETY: the caller answers for the module.
            unsafe { link::load(self, &[part.object()], &|symbol| part.position_of(symbol)) }
        })
    }

    /// Loads a relocatable ELF object, and runs its initialisers. It should have been compiled with
    /// `-fPIC`, and is refused if the lack of that flag matters.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    pub unsafe fn load_object(&mut self, object: &[u8]) -> Result<()> {
        // SAFETY: the caller answers for the object.
        unsafe { self.load_objects(&[object]) }
    }

    /// Loads objects together, so that they can refer to each other in both directions.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`].
    pub unsafe fn load_objects(&mut self, objects: &[&[u8]]) -> Result<()> {
        // SAFETY: the caller answers for the objects.
        unsafe { link::load(self, objects, &|_| None) }
    }

    /// A function that has been loaded, or that a library has, as a pointer of the type
    /// `unsafe extern "C-unwind" fn(..) -> ..`. It is an error if a [`Scalar`] there does not fit the
    /// declaration. `this` comes first, and a virtual function is this very one and not its overrider.
    ///
    /// An inline function is sure to have been loaded only after [`Module::require`].
    pub fn function<F: Signature>(&self, module: &Module, id: FunctionId) -> Result<F> {
        signature::check_function::<F>(module.model(), id)?;
        let address = self.address_of(module, id)?;
        F::at(address).ok_or_else(|| Error::new("the function's address is null"))
    }

    /// A variable whose type `T` fits. Of a `thread_local` it is this thread's instance, initialised.
    pub fn variable<T: Scalar>(&self, module: &Module, id: VariableId) -> Result<*mut T> {
        signature::check_variable::<T>(module.model(), id)?;
        self.address_of(module, id).map(<*mut c_void>::cast)
    }

    /// The address of a function, a variable or any other entity, whatever its type.
    pub fn address_of(&self, module: &Module, entity: impl Into<Entity>) -> Result<*mut c_void> {
        let (entity, model) = (entity.into(), module.model());
        let symbol = module.loaded_symbol(&entity)?;
        let definition = self.names.find(&symbol).ok_or_else(|| {
            let location = match entity {
                Entity::Function(id, _) => model[id].location(),
                Entity::Variable(id) => model[id].location(),
                _ => None,
            };
            self.names.undefined(&symbol).at(model.position(location))
        })?;
        if let Entity::Variable(id) = entity
            && model[id].storage() == Storage::DynamicThread
            && let Some(Definition::Address(initialiser)) =
                (self.names).find(&module.loaded_symbol(&Entity::ThreadInitialiser(id))?)
        {
            // SAFETY: whoever loaded the initialiser has answered for it.
            self.catch(|| unsafe { machine::call::<()>(initialiser) })?;
        }
        Ok(definition.address())
    }

    /// The address of a function or variable by its symbol. What has been loaded can also be named as
    /// C++ spells it: `geometry::area(double)`, or `geometry::area` if that is not overloaded. Of a
    /// `thread_local` it is this thread's instance, and no initialiser is run.
    pub fn address(&self, name: &str) -> Result<*mut c_void> {
        match self.names.find(name) {
            Some(definition) => Ok(definition.address()),
            None => self.names.find_spelled(name).map(Definition::address),
        }
    }

    /// Runs a closure, and turns a C++ exception that leaves it into an error with the exception's type
    /// and its `what()`. Rust itself cannot catch one, and would abort. A panic passes through.
    pub fn catch<T>(&self, run: impl FnOnce() -> T) -> Result<T> {
        let outcome = self.try_running(run);
        outcome.map_err(|exception| Error::new(format!("uncaught exception {exception}")))
    }

    /// The error is a description of the exception.
    fn try_running<T>(&self, run: impl FnOnce() -> T) -> Result<T, String> {
        match &self.catcher {
            Some(catcher) => catcher.run(&self.names.libraries, run),
            None => Ok(run()),
        }
    }

    /// Drops the JIT, and frees its memory once the destructors have run.
    ///
    /// # Safety
    ///
    /// Nothing may use the loaded code or data afterwards. That includes a running thread, a callback
    /// that a library holds, and an object or exception whose class the loaded code defined.
    pub unsafe fn unload(self) {
        self.life.free_memory_at_end();
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        thread_locals::destroy_those_of(self.life.resident());
    }
}

impl std::fmt::Debug for Jit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Jit").finish_non_exhaustive()
    }
}
