//! Initialising, copying, moving and assigning an object of any type, as C++ does when the source
//! names no function.
//!
//! ```text
//! T x(y);          trivial: copy the bytes        otherwise: call the constructor that is chosen
//! T x[n](y);       for each element: the same; on unwinding: destroy those that are done
//! T x{};           zero it, unless its default constructor is user-provided; then as `T x;`
//! ```

use cxxlift_abi::{
    Base, ClassId, FunctionId, FunctionKind, Implementation, Inheritance, Operation, Passing,
    Qualifiers, Result, TypeId,
};
use cxxlift_ir::{Compare, Scalar};

use super::handles::Role;
use super::kinds::Kind;
use super::{Argument, Builder, Callee, Place, When};
use crate::Module;

/// The object that is copied or moved, with the qualifiers that overload resolution sees.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub place: Place,
    pub qualifiers: Qualifiers,
}

impl Module {
    /// The function that does an operation, or `None` if it is trivial. Everything in this crate
    /// that needs an operation asks here.
    pub(crate) fn resolve_operation(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Option<FunctionId>> {
        self.ask_for_statements(ty, operation, source)?;
        self.model.require_means(ty, operation, source)
    }

    /// The constructor or assignment that does an operation to a class, declared or implicit. See
    /// [`Model::special_member`](cxxlift_abi::Model::special_member).
    pub fn special_member(&mut self, class: ClassId, operation: Operation) -> Result<FunctionId> {
        // The model gives the same error, unless the class is copied only from a source that is
        // not `const`.
        let source = match operation.is_move() {
            true => Qualifiers::NONE,
            false => Qualifiers::CONST,
        };
        self.resolve_operation(class.ty(), operation, source).ok();
        self.model.special_member(class, operation)
    }
}

/// # Initialising, copying, moving and assigning any object
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Pair { File files[2]; int count; };
/// // void f() { Pair a{}; Pair b(a); a = std::move(b); }
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// let (pair, files) = (model.declare_class("Pair")?, model.array(file.ty(), 2)?);
/// let definition = ClassDefinition::new()
///     .with_field(Field::new("files", files))
///     .with_field(Field::new("count", TypeId::INT));
/// model.define_class(pair, definition)?;
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.local(pair.ty())?, builder.local(pair.ty())?);
/// builder.value_initialise(a)?;
/// builder.destroy_later(builder.scope(), a, When::Always)?;
/// builder.copy_construct(b, a)?;
/// builder.destroy_later(builder.scope(), b, When::Always)?;
/// builder.move_assign(a, b)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `T object;`. It runs the default constructor of a class, or of each element of an array, and
    /// leaves anything else without a value.
    ///
    /// Like [`Self::construct`], neither this nor the other initialisations arrange for the object's
    /// destruction: [`Self::destroy_later`] does.
    pub fn default_initialise(&mut self, object: Place) -> Result<()> {
        self.require_concrete(object)?;
        self.perform(Operation::DefaultConstruct, object, None)
    }

    /// `T()`. It zero-initialises the object, unless its default constructor is user-provided, and
    /// then runs that constructor.
    pub fn value_initialise(&mut self, object: Place) -> Result<()> {
        self.require_concrete(object)?;
        let (element, operation) = (
            self.model().innermost_element(object.ty),
            Operation::DefaultConstruct,
        );
        let function = self.resolve_operation(element, operation, Qualifiers::NONE)?;
        let model = self.model();
        // A statement does not say who provides its function, and zeroing first does no harm.
        let is_stated = |class| model.stated_operation(class, operation).is_some();
        if function.is_none_or(|it| model[it].implementation() != Implementation::UserProvided)
            || model.as_class(element).is_some_and(is_stated)
        {
            self.zero_initialise(object)?;
            self.zero_virtual_bases(object)?;
        }
        self.perform_by(function, operation, object, None)
    }

    /// `T object(source);`, for an object of any type. The two have the same type but for their
    /// qualifiers.
    pub fn copy_construct(&mut self, object: Place, source: Place) -> Result<()> {
        self.require_concrete(object)?;
        let source = self.as_source(object, source)?;
        self.perform(Operation::CopyConstruct, object, Some(source))
    }

    /// `T object(std::move(source));`. It copies what cannot be moved. The source must still be
    /// destroyed.
    pub fn move_construct(&mut self, object: Place, source: Place) -> Result<()> {
        self.require_concrete(object)?;
        let source = self.as_source(object, source)?;
        self.perform(Operation::MoveConstruct, object, Some(source))
    }

    /// `object = source;`, for an object of any type. An array is assigned element by element.
    pub fn copy_assign(&mut self, object: Place, source: Place) -> Result<()> {
        self.assign(Operation::CopyAssign, object, source)
    }

    /// `object = std::move(source);`. It copies what cannot be moved.
    pub fn move_assign(&mut self, object: Place, source: Place) -> Result<()> {
        self.assign(Operation::MoveAssign, object, source)
    }

    fn assign(&mut self, operation: Operation, object: Place, source: Place) -> Result<()> {
        let source = self.as_source(object, source)?;
        let may_be_base = !matches!(object.role, Role::Whole | Role::Overlapping);
        match self.resolve_operation(object.ty, operation, source.qualifiers)? {
            Some(function)
                if may_be_base
                    && self.model().as_class(object.ty).is_some()
                    && self.model().virtual_function(function).is_some() =>
            {
                let callee = Callee::Virtual(function);
                self.call_operation((callee, function), operation, object, Some(source))
            }
            None if self.is_atomic(object) || self.is_atomic(source.place) => {
                let value = self.load(source.place)?;
                self.store(object, value)
            }
            function => self.perform_by(function, operation, object, Some(source)),
        }
    }

    fn as_source(&self, object: Place, place: Place) -> Result<Source> {
        self.own(object.builder)?;
        self.own(place.builder)?;
        (self.require_type(place.ty, object.ty)).map_err(|error| error.about("the source"))?;
        let mut qualifiers = self.model().qualifiers(place.ty);
        if place.is_volatile {
            qualifiers = qualifiers | Qualifiers::VOLATILE;
        }
        Ok(Source { place, qualifiers })
    }

    fn require_concrete(&mut self, object: Place) -> Result<()> {
        self.own(object.builder)?;
        let model = self.model();
        if let Some(class) = model.as_class(model.innermost_element(object.ty))
            && !matches!(object.role, Role::Base(_) | Role::This)
            && self.query(|abi, model| abi.is_abstract(model, class))?
        {
            let name = self.model().describe_type(class.ty());
            return self.fail(format!(
                "'{name}' is abstract, so only a base can be of that class"
            ));
        }
        Ok(())
    }

    /// The virtual bases of a constructor's object are its own only in the complete variant.
    fn zero_virtual_bases(&mut self, object: Place) -> Result<()> {
        if object.role != Role::This || self.frame.vtt.is_none() {
            return Ok(());
        }
        let (class, after) = (self.class_of(object)?, self.begin_virtual_bases(object)?);
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        for &(base, _) in layout.virtual_bases() {
            let base = self.base_subobject(object, Base::new(base, Inheritance::Virtual))?;
            self.zero_initialise(base)?;
        }
        self.start_block(after)
    }

    fn resolve_operation(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Option<FunctionId>> {
        self.with_module(|module| module.resolve_operation(ty, operation, source))
    }

    /// Does an operation to an object as its static type.
    pub(super) fn perform(
        &mut self,
        operation: Operation,
        object: Place,
        source: Option<Source>,
    ) -> Result<()> {
        let qualifiers = source.map_or(Qualifiers::NONE, |it| it.qualifiers);
        let function = self.resolve_operation(object.ty, operation, qualifiers)?;
        self.perform_by(function, operation, object, source)
    }

    fn perform_by(
        &mut self,
        function: Option<FunctionId>,
        operation: Operation,
        object: Place,
        source: Option<Source>,
    ) -> Result<()> {
        let Some(function) = function else {
            return source.map_or(Ok(()), |source| self.copy_trivially(object, source.place));
        };
        let call = |builder: &mut Self, object: Place, source: Option<Source>| {
            builder.call_operation((function.into(), function), operation, object, source)
        };
        match self.kind(object.ty) {
            Kind::Array(_, Some(_)) => self.for_each_element(operation, object, source, call),
            Kind::Array(_, None) => self.expected("an array with a length", object.ty),
            _ => call(self, object, source),
        }
    }

    fn copy_trivially(&mut self, to: Place, from: Place) -> Result<()> {
        let is_plain = !self.is_atomic(to) && !self.is_atomic(from);
        let is_value = is_plain && self.scalar(to.ty)?.is_some();
        if is_value || to.is_bit_field() || from.is_bit_field() {
            let value = self.load(from)?;
            return self.store(to, value);
        }
        self.copy(to, from)
    }

    /// Records `each` for the innermost elements of an array, and their likes in the source.
    fn for_each_element(
        &mut self,
        operation: Operation,
        array: Place,
        source: Option<Source>,
        each: impl FnOnce(&mut Self, Place, Option<Source>) -> Result<()>,
    ) -> Result<()> {
        let ty = self.model().innermost_element(array.ty);
        let stride = self.size_of(ty)?;
        let count = self.size_of(array.ty)?.get() / stride.get().max(1);
        let count = self.word(count as i64);
        let element = |builder: &mut Self, array: Place, index| {
            let distance = builder.scale(index, stride);
            let address = builder.displace_by(array.address, distance);
            builder.part_of(array, address, ty, Role::Whole)
        };
        let body = |builder: &mut Self, index| {
            let source = source.map(|source| Source {
                place: element(builder, source.place, index),
                ..source
            });
            let object = element(builder, array, index);
            each(builder, object, source)
        };
        if operation.is_assignment() {
            let (header, after, first) = (self.block(), self.block(), self.word(0));
            self.goto(header, [first]);
            self.enter(header);
            let index = self.recording.body.add_parameter(header, Scalar::I64);
            let has_more = self.cmp(Compare::Ne, index, count);
            self.proceed_if(has_more, after);
            body(self, index)?;
            let next = self.add_constant(index, 1);
            self.goto(header, [next]);
            self.enter(after);
            return Ok(());
        }
        let (scope, start) = (self.open_scope(), self.materialise(array.address));
        let mut elements = self.start_elements(ty, start, count)?;
        let turn = self.begin_element_loop(&mut elements)?;
        body(self, turn.index().raw)?;
        self.end_element_loop(&elements, turn)?;
        self.end_array(elements)?;
        self.close_scope(scope)
    }

    /// Calls the function that does an operation to an object of a class.
    fn call_operation(
        &mut self,
        (callee, function): (Callee, FunctionId),
        operation: Operation,
        object: Place,
        source: Option<Source>,
    ) -> Result<()> {
        let class = self.class_of(object)?;
        let mut arguments: Vec<Argument> = source.iter().map(|it| it.place.into()).collect();
        if let FunctionKind::Constructor(_) = self.model()[function].kind() {
            return self.construct(object, function, &arguments);
        }
        if !operation.is_assignment() && matches!(object.role, Role::Base(_) | Role::This) {
            let layout = self.query(|abi, model| abi.layout(model, class))?;
            if !layout.virtual_bases().is_empty() {
                let model = self.model();
                let (name, function) = (
                    model.describe_type(class.ty()),
                    model.describe_function(function),
                );
                return self.fail(format!(
                    "'{name}' has virtual bases, so as a base it needs a constructor, not '{function}'"
                ));
            }
            self.frame.has_done_duties |= object.role == Role::This;
        }
        let ty = self.model().signature_of(function);
        let (result, last) = (ty.result(), ty.parameters().last().copied());
        let scope = self.open_scope();
        if source.is_some() && last.is_some_and(|it| self.model().pointee(it).is_none()) {
            let parameter = self.local(class.ty())?;
            self.perform(operation.as_construction(), parameter, source)?;
            if self.model().passing(class) != Passing::CalleeDestroys {
                self.destroy_later(scope, parameter, When::Always)?;
            }
            arguments = vec![parameter.into()];
        }
        arguments.insert(0, object.into());
        if self.model().as_class(result).is_some() {
            let discarded = self.local(result)?;
            self.call_into(discarded, callee, &arguments)?;
            self.destroy_later(scope, discarded, When::Always)?;
        } else {
            self.call(callee, &arguments)?;
        }
        self.close_scope(scope)
    }
}
