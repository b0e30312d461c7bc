//! Catches C++ exceptions for Rust, which cannot. Each JIT loads this function first:
//!
//! ```text
//! static void guard(void (*run)(void*), bool (*note)(void*, std::exception*), void* call) {
//!     try { run(call); }
//!     catch (std::exception& caught) { note(call, &caught); }
//!     catch (...) { if (!note(call, nullptr)) throw; }
//! }
//! ```

use std::ffi::{CStr, c_char, c_void};

use crate::libraries::Libraries;
use crate::lowering::model::{
    ClassDefinition, Constant, Error, Function, FunctionId, Linkage, Name, Result, Scope, TypeId,
    VTableHome,
};
use crate::lowering::{Callee, Module, Options};
use crate::{Jit, machine};

type Word = *mut c_void;
type Guard = unsafe extern "C-unwind" fn(*const (), *const (), Word);

pub struct Catcher(Guard);

struct Call<'a> {
    run: &'a mut dyn FnMut(),
    libraries: &'a Libraries,
    caught: Option<String>,
}

impl Catcher {
    pub fn load(jit: &mut Jit) -> Result<Self> {
        let mut module = Module::new(Options::new());
        let guard = define_guard(&mut module)?;
        // SAFETY: the module has no initialiser.
        unsafe { jit.load(&mut module)? };
        jit.function(&module, guard).map(Self)
    }

    /// The error describes the exception.
    pub fn run<T>(&self, libraries: &Libraries, run: impl FnOnce() -> T) -> Result<T, String> {
        let (mut run, mut result) = (Some(run), None);
        let mut call = Call {
            run: &mut || result = run.take().map(|run| run()),
            libraries,
            caught: None,
        };
        // SAFETY: the guard passes the pointer to these two functions, which take it.
        unsafe { self.0(start as _, note as _, (&raw mut call).cast()) };
        let caught = call.caught;
        result.ok_or_else(|| caught.unwrap_or_default())
    }
}

unsafe extern "C-unwind" fn start(call: *mut Call) {
    // SAFETY: the pointer is that of `Catcher::run`.
    unsafe { ((*call).run)() }
}

/// Describes the exception that is being handled, unless it is not C++'s.
unsafe extern "C" fn note(call: *mut Call, standard: Word) -> bool {
    /// The position of `what` in the virtual table of `std::exception`, after the destructors.
    const WHAT: usize = 2;
    // SAFETY: the pointer is that of `Catcher::run`.
    let call = unsafe { &mut *call };
    // SAFETY: a handler is active, and `standard` is null or its `std::exception`.
    unsafe {
        let Some(mangled) = current_type(call.libraries) else {
            return false;
        };
        let mangled = mangled.trim_start_matches('*');
        let name = (call.libraries.demangle(mangled)).unwrap_or_else(|| mangled.to_owned());
        let mut description = format!("of type '{name}'");
        if !standard.is_null() {
            type What = unsafe extern "C" fn(Word) -> *const c_char;
            let text = (*(*standard.cast::<*const What>()).add(WHAT))(standard);
            if !text.is_null() {
                description += &format!(": {}", CStr::from_ptr(text).to_string_lossy());
            }
        }
        call.caught = Some(description);
    }
    true
}

/// The mangled type of the exception that is being handled, unless it is not C++'s. Section 2.2 of the
/// Itanium ABI has the structures.
///
/// # Safety
///
/// A handler must be active.
unsafe fn current_type(libraries: &Libraries) -> Option<String> {
    /// Where a `__cxa_exception` has its `_Unwind_Exception`, which starts with the exception's class.
    const UNWIND_HEADER: usize = 80;
    let (globals, ty) = (
        libraries.find("__cxa_get_globals")?,
        libraries.find("__cxa_current_exception_type")?,
    );
    // SAFETY: the globals start with the latest caught exception. For a foreign one, only the unwinder's
    // header exists. A `std::type_info` has its name after its virtual table pointer.
    unsafe {
        let exception = *machine::call::<*const *const u8>(globals);
        let class = exception.wrapping_add(UNWIND_HEADER).cast::<u64>().read();
        if !class.to_be_bytes().starts_with(b"GNUCC++") {
            return None;
        }
        let name = *machine::call::<*const *const c_char>(ty).add(1);
        Some(CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}

fn define_guard(module: &mut Module) -> Result<FunctionId> {
    const WORD: TypeId = TypeId::VOID_POINTER;
    let model = module.model_mut();
    let namespace = model.namespace("std")?;
    let exception = model.declare_class(Name::new(Scope::Namespace(namespace), "exception"))?;
    let destructor = model.add_function(Function::destructor(exception, None))?;
    let definition = ClassDefinition::new().with_virtual(destructor);
    model.define_class(
        exception,
        definition.with_vtable_home(VTableHome::Elsewhere),
    )?;
    let reference = model.reference(exception.ty())?;
    let run = model.function_type(TypeId::VOID, [WORD])?;
    let note = model.function_type(TypeId::BOOL, [WORD, WORD])?;
    let parameters = [model.pointer(run)?, model.pointer(note)?, WORD];
    let ty = model.function_type(TypeId::VOID, parameters)?;
    let guard = Function::free("cxxlift_catch", ty).with_linkage(Linkage::Internal);
    let guard = model.add_function(guard)?;

    let mut builder = module.define_function(guard)?;
    let (run, note, call) = (
        builder.argument(0)?,
        builder.argument(1)?,
        builder.argument(2)?,
    );
    let mut block = builder.begin_try(&[Some(reference), None])?;
    builder.call(Callee::Pointer(run), &[call.into()])?;

    let caught = builder.begin_handler(&mut block)?;
    let caught = caught.ok_or_else(|| Error::new("internal error: a handler has no exception"))?;
    let caught = builder.address_of(caught)?;
    let caught = builder.convert(caught, WORD)?;
    builder.call(Callee::Pointer(note), &[call.into(), caught.into()])?;

    builder.begin_handler(&mut block)?;
    let null = builder.constant(WORD, &Constant::Zero)?;
    let is_noted = builder.call(Callee::Pointer(note), &[call.into(), null.into()])?;
    let (done, foreign) = (builder.new_block(), builder.new_block());
    builder.branch(is_noted, done, foreign)?;
    builder.start_block(foreign)?;
    builder.rethrow()?;
    builder.start_block(done)?;
    builder.end_try(block)?;
    builder.finish().map(|()| guard)
}
