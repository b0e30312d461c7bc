//! Translates function bodies and dynamic initialisers into calls of the builder.
//!
//! The translator knows C++ and C, and nothing of the ABI: what is evaluated in which order, and when an
//! object's life ends. Each file handles one construct. `expression` is the place to start.
//!
//! It recurses on the nesting of the source, as Clang has just done on the same stack.

mod aggregate;
mod aliasing;
mod assembly;
mod assignment;
mod bool_vector;
mod builtin;
mod c;
mod call;
mod cast;
mod condition;
mod conditional;
mod constructor;
mod control;
mod coroutine;
mod debug;
mod exception;
mod excess_precision;
mod expression;
mod function;
pub(crate) mod guest;
mod heap;
mod name;
mod operator;
mod probes;
mod recovery;
mod statement;
mod swizzle;
mod temporary;
mod undefined;
mod variable;
mod variable_array;
mod vector;
mod versions;

use cxxlift_abi::{Align, Bytes, Checks, ClassId, Error, FunctionId, Result, Type, TypeId};
use cxxlift_clang_bridge::{Decl, Expr, Location, QualType, StmtKind, Unit, Versioning};
use cxxlift_lowering::{
    Argument, Builder, Cleanup, DebugInfo, FloatEnvironment, LoopChange, Module, Place, Scope,
    Value,
};
use rustc_hash::FxHashMap;

pub(crate) use self::control::label_number;
use self::expression::Outcome;
pub(crate) use self::versions::define_dispatcher;
use crate::import::Importer;

/// Defines a function from its definition.
pub(crate) fn define_function<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    definition: Decl<'a>,
) -> Result<()> {
    let function = importer.function(module, definition)?;
    match definition.versioning() {
        Versioning::None => define_body(importer, module, definition, function),
        _ => versions::define(importer, module, definition, function),
    }
}

/// Defines `function`, which may be one of several versions, with the code of a definition.
fn define_body<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    definition: Decl<'a>,
    function: FunctionId,
) -> Result<()> {
    let code = definition.code(importer.unit());
    if let Some(StmtKind::Coroutine(parts)) = code.body.map(|body| body.kind()) {
        return coroutine::define(importer, module, (definition, function), &code, &parts);
    }
    let builder = module.define_function(function)?;
    translate(importer, builder, definition, |it| {
        it.function(function, &code)
    })
}

/// Defines the code that initialises a non-local variable and registers its destructor.
pub(crate) fn initialise_global<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    definition: Decl<'a>,
) -> Result<()> {
    let variable = importer.variable(module, definition)?;
    let priority = definition.variable(importer.unit()).init_priority;
    let builder = module.define_initialiser(variable, priority)?;
    translate(importer, builder, definition, |it| {
        it.initialise_static(definition, variable)
    })
}

/// Records a whole body, and finishes it unless it has an error.
fn translate<'a>(
    importer: &mut Importer<'a>,
    mut builder: Builder<'_>,
    definition: Decl<'a>,
    record: impl FnOnce(&mut Translator<'_, '_, 'a>) -> Result<()>,
) -> Result<()> {
    let counts_lines = builder.module().options().coverage().is_some();
    let tracks_locations =
        counts_lines || builder.module().options().debug_info() != DebugInfo::None;
    probes::exempt(&mut builder, definition);
    if !tracks_locations {
        builder.set_location(None);
    }
    if definition.accesses_float_environment(importer.unit()) {
        builder.set_float_environment(FloatEnvironment::Accessed);
    }
    if ["memset", "memcpy", "memmove"]
        .iter()
        .any(|name| definition.forbids_builtin(name))
    {
        builder.forbid(LoopChange::Replacing);
    }
    // Only variables are filled, and no temporary.
    builder.set_filling(false);
    let outcome = builder.without_implicit_checks(|builder| {
        record(&mut Translator {
            tracks_locations,
            counts_lines,
            ..Translator::new(importer, builder, definition)
        })
    });
    if importer.has_reported() {
        return outcome;
    }
    let outcome = outcome.and_then(|()| builder.finish());
    outcome.map_err(|error| blame(importer, error, || definition.location()))
}

/// The state of one body's translation.
struct Translator<'t, 'm, 'a> {
    importer: &'t mut Importer<'a>,
    unit: Unit<'a>,
    builder: &'t mut Builder<'m>,
    /// The function, or the variable whose initialiser this is.
    definition: Decl<'a>,
    /// Whether the builder is told of each location. If not, one is looked up only for an error.
    tracks_locations: bool,
    /// Whether there is coverage, for which parts of expressions get locations too.
    counts_lines: bool,
    is_c: bool,
    /// Whether any undefined behaviour is checked for.
    is_checked: bool,
    /// Whether signed arithmetic is defined to wrap.
    wraps: bool,
    /// Whether types separate accesses to memory.
    has_type_rules: bool,
    /// Whether the definition asks for the size of an object, once that has been looked into.
    measures_objects: Option<bool>,
    result_type: TypeId,
    /// What each parameter and local variable names. A reference names its referent.
    locals: FxHashMap<Decl<'a>, Place>,
    /// The variables that are built in the result's place, and what would destroy them.
    named_results: FxHashMap<Decl<'a>, Option<Cleanup>>,
    closure: Option<name::Closure<'a>>,
    jumps: control::Jumps<'a>,
    coroutine: Option<coroutine::State>,
    /// `*this` in a coroutine's actor, which has no parameter for it.
    saved_this: Option<Place>,
    /// What holds the length of each variable-length array, as it was where its type is written.
    lengths: FxHashMap<Expr<'a>, Place>,
    /// What the opaque expressions in sight stand for.
    opaque: FxHashMap<Expr<'a>, Outcome>,
    /// The aggregates and constructed objects whose parts are being initialised, outermost first.
    unfinished: Vec<Place>,
    context: Context<'a>,
}

/// What an expression's meaning takes from the constructs around it.
#[derive(Default)]
struct Context<'a> {
    /// The scope of the variable being initialised, which also holds the temporaries it extends.
    extending_scope: Option<Scope>,
    /// The scope of the outermost branching expression that is being translated.
    branching_scope: Option<Scope>,
    /// For how many elements an initialiser is being translated anew.
    repetitions: Option<u64>,
    /// The outermost use of a default argument or default member initialiser.
    default_use: Option<Expr<'a>>,
    /// In a default member initialiser, how many `unfinished` objects `this` may refer to.
    visible_objects: usize,
    /// An object whose bases are being constructed, so that its virtual tables are not yet set.
    awaiting_vtables: Option<Place>,
    /// The arguments of the inheriting constructor whose initialisers these are.
    inherited_arguments: Vec<Argument>,
    /// The element of an array that is being copied.
    array_index: Option<Value>,
    /// The exception from which a handler's parameter is being copied.
    caught: Option<Place>,
    stage: coroutine::Stage,
    /// Whether this is the allocation or the release of a coroutine's frame, which may be left out.
    is_for_frame: bool,
    /// A prvalue that has already been given its object.
    materialised: Option<(Expr<'a>, Place)>,
    /// The lvalue whose object is about to be used, and not only its address.
    accessed: Option<Expr<'a>>,
    /// The call that `musttail` applies to.
    tail_call: Option<Expr<'a>>,
    /// Whether a list overwrites parts of what an earlier initialiser has made.
    is_overriding: bool,
    /// Within a list whose ranges repeat operands, the first object that each operand initialised.
    repeated: Option<FxHashMap<Expr<'a>, Place>>,
}

impl<'t, 'm, 'a> Translator<'t, 'm, 'a> {
    fn new(
        importer: &'t mut Importer<'a>,
        builder: &'t mut Builder<'m>,
        definition: Decl<'a>,
    ) -> Self {
        Self {
            is_checked: builder.checks().has(Checks::UNDEFINED | Checks::SUSPICIOUS)
                || importer.check_settings.traps_on_overflow,
            wraps: importer.check_settings.wraps,
            has_type_rules: builder.module().options().assumptions().type_rules(),
            unit: importer.unit(),
            jumps: control::Jumps::new(builder.scope()),
            is_c: builder.model().target().is_c(),
            importer,
            builder,
            definition,
            tracks_locations: false,
            counts_lines: false,
            result_type: TypeId::VOID,
            locals: FxHashMap::default(),
            named_results: FxHashMap::default(),
            closure: None,
            measures_objects: None,
            coroutine: None,
            saved_this: None,
            lengths: FxHashMap::default(),
            opaque: FxHashMap::default(),
            unfinished: Vec::new(),
            context: Context::default(),
        }
    }

    /// Says where the code that is recorded next comes from.
    fn locate(&mut self, location: impl FnOnce() -> Location<'a>) {
        // Coverage counts a default argument or initialiser where it is used.
        if self.tracks_locations
            && !(self.counts_lines && self.context.default_use.is_some())
            && let Some(location) = self.importer.location(self.builder.module(), location())
        {
            self.builder.set_location(Some(location));
        }
    }

    /// Says where a call comes from, if its callee may have to complain of it.
    fn locate_call(&mut self, callee: FunctionId, location: impl FnOnce() -> Location<'a>) {
        if self.builder.model()[callee].complaint().is_some()
            && let (Some(decl), at) = (self.importer.function_decl(callee), location())
            && let Some(location) = self.importer.location(self.builder.module(), at)
        {
            self.builder.set_location(Some(location));
            let complaint = self.importer.complaint(decl, Some(at));
            self.builder
                .module()
                .complain_at(location, callee, complaint);
        }
    }

    /// Runs `translate` with one part of the context replaced.
    fn with<S, T>(
        &mut self,
        part: for<'c> fn(&'c mut Context<'a>) -> &'c mut S,
        value: S,
        translate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(part(&mut self.context), value);
        let result = translate(self);
        *part(&mut self.context) = outer;
        result
    }

    /// Runs `translate` in a scope of its own: a block, or a full-expression.
    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let scope = self.builder.open_scope();
        let result = translate(self)?;
        self.builder.close_scope(scope)?;
        Ok(result)
    }

    /// A type whose classes need only be declared.
    fn ty(&mut self, ty: QualType<'a>) -> Result<TypeId> {
        self.importer.ty(self.builder.module(), ty)
    }

    /// A type whose size or members are needed.
    fn complete_type(&mut self, ty: QualType<'a>) -> Result<TypeId> {
        self.importer.complete_type(self.builder.module(), ty)
    }

    /// The class that a type is or points to, defined.
    fn class(&mut self, ty: QualType<'a>) -> Result<ClassId> {
        let class = ty.pointee().unwrap_or(ty).as_class();
        let class = class.ok_or_else(|| unsupported("this use of a type that is not a class"))?;
        self.importer.class(self.builder.module(), class)
    }

    /// The structure of a type, under its qualifiers.
    fn shape(&self, ty: TypeId) -> &Type {
        let model = self.builder.model();
        &model[model.unqualified(ty)]
    }

    fn is_reference(&self, ty: TypeId) -> bool {
        matches!(
            self.shape(ty),
            Type::LValueReference(_) | Type::RValueReference(_)
        )
    }

    fn size_of(&mut self, ty: TypeId) -> Result<Bytes> {
        let (abi, model) = self.builder.module().abi();
        abi.size_of(model, ty)
    }

    fn align_of(&mut self, ty: TypeId) -> Result<Align> {
        let (abi, model) = self.builder.module().abi();
        abi.align_of(model, ty)
    }

    /// The alignment that a `typedef` asks for, which the model's types do not carry.
    fn required_align(&self, ty: QualType<'a>) -> Option<Align> {
        ty.required_align(self.unit).and_then(Align::new)
    }

    /// A `std::size_t`.
    fn size_value(&mut self, size: u64) -> Result<Value> {
        self.builder.integer(TypeId::UNSIGNED_LONG, size.into())
    }
}

/// The error for a construct that cannot be compiled. [`blame`] gives it its position.
fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("{what} is not supported"))
}

/// Gives an error a position, unless a construct further in has done so.
#[cold]
fn blame<'a>(importer: &Importer<'a>, error: Error, at: impl FnOnce() -> Location<'a>) -> Error {
    importer.locate(error, at())
}
