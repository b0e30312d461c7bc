//! Catches C++ exceptions for Rust, which cannot. Each JIT loads this function first:
//!
//! ```text
//! static void guard(void (*run)(void*), void (*note)(void*, std::exception*), void* call) {
//!     try { run(call); }
//!     catch (std::exception& caught) { note(call, &caught); }
//!     catch (...) { note(call, nullptr); }
//! }
//! ```
//!
//! It has a personality routine of its own, so that it catches no panic. Throwing one on would leave
//! `std::uncaught_exceptions` too high for good.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;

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

/// Section 1.6.1 of the Itanium ABI's part on exceptions.
type Personality = unsafe extern "C" fn(c_int, c_int, u64, Word, Word) -> c_int;
const PERSONALITY: &str = "__gxx_personality_v0";
static USUAL_PERSONALITY: OnceLock<Personality> = OnceLock::new();

unsafe extern "C" fn personality(
    version: c_int,
    actions: c_int,
    class: u64,
    exception: Word,
    frame: Word,
) -> c_int {
    const CONTINUE_UNWIND: c_int = 8;
    match USUAL_PERSONALITY.get() {
        // SAFETY: the unwinder's arguments are passed on.
        Some(usual) if class.to_be_bytes().starts_with(b"GNUCC++") => unsafe {
            usual(version, actions, class, exception, frame)
        },
        _ => CONTINUE_UNWIND,
    }
}

impl Catcher {
    pub fn load(jit: &mut Jit) -> Result<Self> {
        let usual = jit.address(PERSONALITY)?;
        // SAFETY: the routine has that type, and its library is never closed.
        USUAL_PERSONALITY
            .get_or_init(|| unsafe { std::mem::transmute::<Word, Personality>(usual) });
        let mut module = Module::new(Options::new());
        let guard = define_guard(&mut module)?;
        jit.define_symbol(PERSONALITY, personality as _)?;
        // SAFETY: the module has no initialiser.
        unsafe { jit.load(&mut module)? };
        let guard = jit.function(&module, guard)?;
        jit.names.exports.clear();
        Ok(Self(guard))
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

/// Describes the exception that is being handled. `standard` is its `std::exception`, or null.
unsafe extern "C" fn note(call: *mut Call, standard: Word) {
    type What = unsafe extern "C" fn(Word) -> *const c_char;
    /// The position of `what` in the virtual table of `std::exception`, after the destructors.
    const WHAT: usize = 2;
    // SAFETY: the pointer is that of `Catcher::run`.
    let call = unsafe { &mut *call };
    let Some(current_type) = call.libraries.find("__cxa_current_exception_type") else {
        return;
    };
    // SAFETY: a handler is active, so there is a `std::type_info`. That has its name after its virtual
    // table pointer.
    let (mangled, what) = unsafe {
        let name = *machine::call::<*const *const c_char>(current_type).add(1);
        let what =
            (!standard.is_null()).then(|| (*(*standard.cast::<*const What>()).add(WHAT))(standard));
        let what = what.filter(|it| !it.is_null()).map(|it| CStr::from_ptr(it));
        (CStr::from_ptr(name).to_string_lossy(), what)
    };
    // A star marks an internal type.
    let mangled = mangled.trim_start_matches('*');
    let name = (call.libraries.demangle(mangled)).unwrap_or_else(|| mangled.to_owned());
    let what = what.map_or(String::new(), |it| format!(": {}", it.to_string_lossy()));
    call.caught = Some(format!("of type '{name}'{what}"));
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
    let note = model.function_type(TypeId::VOID, [WORD, WORD])?;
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
    builder.call(Callee::Pointer(note), &[call.into(), null.into()])?;
    builder.end_try(block)?;
    builder.finish().map(|()| guard)
}
