//! Throwing and catching (Itanium ABI, exception handling, level II).
//!
//! ```text
//! throw T(x)      p = __cxa_allocate_exception; on leaving early: __cxa_free_exception(p)
//!                 construct *p; disarm; __cxa_throw(p, &typeid(T), T::~T)
//! catch (T& x)    x = __cxa_begin_catch(exception); on any exit: __cxa_end_catch()
//! ```

use cxxlift_abi::{Result, Type, TypeId, Variant};
use cxxlift_ir::{self as ir, Access, BlockId, Clause, Scalar, SymbolId};
use cxxlift_itanium::Entity;

use super::handles::Role;
use super::kinds::Kind;
use super::{Builder, Cleanup, Place, Scope, When, runtime};
use crate::Exceptions;
use crate::elaborate::Action;

/// An exception that is being initialised.
#[derive(Debug)]
#[must_use = "the exception must be passed to `end_throw`"]
pub struct Throw {
    object: Place,
    release: Cleanup,
}

impl Throw {
    /// The storage of the exception object.
    pub fn object(&self) -> Place {
        self.object
    }
}

/// A try block with its handlers.
#[derive(Debug)]
#[must_use = "the try block must be passed to `end_try`"]
pub struct Try {
    /// The scope of the try block, or of the handler being recorded.
    scope: Scope,
    /// The handlers yet to be recorded, last first.
    remaining: Vec<Handler>,
    /// A handler whose parameter is being copied, and the scope in which that happens.
    copying: Option<(Handler, Scope)>,
    after: BlockId,
}

#[derive(Clone, Copy, Debug)]
struct Handler {
    /// The type that it catches, without a reference.
    ty: Option<TypeId>,
    block: BlockId,
    exception: ir::Value,
}

/// # Exceptions
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int n) { try { throw n; } catch (int caught) { return caught; } }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let mut block = builder.begin_try(&[Some(TypeId::INT)])?;
/// let (throw, n) = (builder.begin_throw(TypeId::INT)?, builder.argument(0)?);
/// builder.store(throw.object(), n)?;
/// builder.end_throw(throw)?;
/// let caught = builder.begin_handler(&mut block)?.expect("the handler names a type");
/// let value = builder.load(caught)?;
/// builder.ret(value)?;
/// builder.end_try(block)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    fn require_exceptions(&self) -> Result<()> {
        match self.module.options.exceptions {
            Exceptions::Enabled => Ok(()),
            Exceptions::Disabled => self.fail("exceptions are disabled"),
        }
    }

    /// Allocates an exception of type `ty`, for the caller to initialise.
    pub fn begin_throw(&mut self, ty: TypeId) -> Result<Throw> {
        self.require_exceptions()?;
        let ty = self.checked_type(ty)?;
        let size = self.size_of(ty)?;
        let size = self.size_word(size);
        let storage = self.call_runtime(&runtime::ALLOCATE_EXCEPTION, &[size])?;
        let release = self.undo_if_abandoned(|builder| {
            builder
                .call_runtime(&runtime::FREE_EXCEPTION, &[storage])
                .map(drop)
        })?;
        let object = self.place(storage, ty, Role::Whole);
        Ok(Throw { object, release })
    }

    /// Throws the exception.
    pub fn end_throw(&mut self, throw: Throw) -> Result<()> {
        self.commit(throw.release)?;
        let ty = throw.object.ty;
        let type_info = self.type_info(ty)?.raw;
        let destructor = match self.destructor_of(ty) {
            Some(destructor) => {
                self.entity_address(Entity::Function(destructor, Variant::Complete))?
            }
            None => self.word(0),
        };
        let arguments = [throw.object.address.base, type_info, destructor];
        self.call_runtime(&runtime::THROW, &arguments).map(drop)
    }

    /// `throw;`.
    pub fn rethrow(&mut self) -> Result<()> {
        self.require_exceptions()?;
        self.call_runtime(&runtime::RETHROW, &[]).map(drop)
    }

    /// Opens a try block. Each handler is given by its parameter's type, or `None` for `...`.
    /// After the block's code comes [`Self::begin_handler`] and the code of each handler, in
    /// order, and then [`Self::end_try`].
    pub fn begin_try(&mut self, handlers: &[Option<TypeId>]) -> Result<Try> {
        let mut remaining: Vec<Handler> = Vec::with_capacity(handlers.len());
        let mut clauses: Vec<(Clause, BlockId)> = Vec::with_capacity(handlers.len());
        for &ty in handlers {
            let ty = ty.map(|ty| self.without_reference(ty)).transpose()?;
            let clause = match ty {
                Some(ty) => Clause::Type(self.with_module(|module| module.type_info_symbol(ty))?),
                None => Clause::Any,
            };
            let (block, exception) = self.handler_block();
            clauses.push((clause, block));
            remaining.push(Handler {
                ty,
                block,
                exception,
            });
        }
        remaining.reverse();
        let (after, scope) = (self.block(), self.open_scope());
        self.arm(Some(scope), Action::Try(clauses));
        Ok(Try {
            scope,
            remaining,
            copying: None,
            after,
        })
    }

    fn without_reference(&self, ty: TypeId) -> Result<TypeId> {
        self.check(ty)?;
        Ok(match self.model()[ty] {
            Type::LValueReference(referent) | Type::RValueReference(referent) => referent,
            _ => ty,
        })
    }

    fn describe_handler(&self, handler: &Handler) -> String {
        (handler.ty).map_or("...".to_owned(), |ty| self.model().describe_type(ty))
    }

    fn handler_block(&mut self) -> (BlockId, ir::Value) {
        let block = self.block();
        (block, self.recording.body.add_parameter(block, Scalar::I64))
    }

    /// Leaves the try block or the last handler, and enters the next handler.
    fn next_handler(&mut self, block: &mut Try) -> Result<Handler> {
        self.require_open(block.scope)?;
        self.goto(block.after, []);
        self.close_scope(block.scope)?;
        let Some(handler) = block.remaining.pop() else {
            return self.fail("the try block has no more handlers");
        };
        self.enter(handler.block);
        block.scope = self.open_scope();
        Ok(handler)
    }

    /// For a parameter of class type that is caught by value: gives the exception before it counts
    /// as caught, to copy the parameter from. [`Self::begin_handler`] follows the copy, which must
    /// not throw. The parameter's storage belongs in the returned scope.
    pub fn begin_handler_copy(&mut self, block: &mut Try) -> Result<(Place, Scope)> {
        let handler = self.next_handler(block)?;
        let Some(ty) = handler.ty.filter(|&ty| self.model().as_class(ty).is_some()) else {
            let caught = self.describe_handler(&handler);
            return self.fail(format!(
                "only a handler of a class has a parameter to copy, not one of '{caught}'"
            ));
        };
        let object = self.call_runtime(&runtime::GET_EXCEPTION_PTR, &[handler.exception])?;
        block.copying = Some((handler, self.open_noexcept_scope()));
        Ok((self.place(object, ty, Role::Unknown), block.scope))
    }

    /// Starts the next handler, in a scope of its own. Gives the exception as the type that the
    /// handler names, or nothing for `...`. A pointer is a copy, even when caught by reference.
    pub fn begin_handler(&mut self, block: &mut Try) -> Result<Option<Place>> {
        let handler = match block.copying.take() {
            Some((handler, scope)) => self.close_scope(scope).map(|()| handler)?,
            None => self.next_handler(block)?,
        };
        let caught = self.call_runtime(&runtime::BEGIN_CATCH, &[handler.exception])?;
        // Ending a handler runs the exception's destructor, if it may be of a class.
        let end_catch = match handler.ty.map(|ty| self.kind(ty)) {
            None | Some(Kind::Class(_)) => &runtime::END_CATCH,
            Some(_) => &runtime::END_CATCH_OF_SCALAR,
        };
        self.begin_cleanup(block.scope, When::Always)?;
        self.call_runtime(end_catch, &[])?;
        self.end_cleanup()?;
        let Some(ty) = handler.ty else {
            return Ok(None);
        };
        if !matches!(self.kind(ty), Kind::Pointer(_)) {
            return Ok(Some(self.place(caught, ty, Role::Unknown)));
        }
        // For a pointer, the runtime gives its value and not its address.
        let copy = self.local(ty)?;
        self.write(copy.address, caught, Access::Plain);
        Ok(Some(copy))
    }

    /// Ends the last handler.
    pub fn end_try(&mut self, block: Try) -> Result<()> {
        self.require_open(block.scope)?;
        if let Some(next) = block.remaining.last() {
            let caught = self.describe_handler(next);
            return self.fail(format!(
                "a try block is ended before its handler of '{caught}' is recorded"
            ));
        }
        self.goto(block.after, []);
        self.close_scope(block.scope)?;
        self.enter(block.after);
        Ok(())
    }

    /// A dynamic exception specification, in force until the current scope closes. An exception of
    /// any other type calls `std::unexpected`.
    pub fn allow_only(&mut self, types: &[TypeId]) -> Result<()> {
        let allowed = types
            .iter()
            .map(|&ty| self.with_module(|module| module.type_info_symbol(ty)));
        let allowed = allowed.collect::<Result<Vec<SymbolId>>>()?;
        let filter = self.module.program.filters.push(allowed);
        let ((violation, exception), resume) = (self.handler_block(), self.block());
        self.goto(resume, []);
        self.enter(violation);
        self.call_runtime(&runtime::CALL_UNEXPECTED, &[exception])?;
        self.enter(resume);
        self.arm(
            Some(self.scope()),
            Action::Try(vec![(Clause::Filter(filter), violation)]),
        );
        Ok(())
    }
}
