//! The definitions of defaulted constructors, assignments and destructors, declared or implicit.
//!
//! ```text
//! T(const T& other)                as any constructor, with each part copied from its like in other
//! T& operator=(const T& other)     assign each direct base, then each member; return *this
//! ```
//!
//! A trivial one copies the bytes instead.

use cxxlift_abi::{
    ClassId, Error, FunctionId, FunctionKind, Implementation, Linkage, Operation, Qualifiers,
    Result, Type, Variant,
};
use cxxlift_ir::Definition;
use cxxlift_itanium::Entity;

use super::special_members::Source;
use super::{Builder, Part, Place};
use crate::Module;

impl Module {
    /// Defines a defaulted special member function now, unless it is defined. The module does so by
    /// itself for one that is needed, unless its linkage is [`Linkage::External`] or [`Linkage::Weak`]:
    /// then only the front end knows which object holds it.
    pub fn define_defaulted(&mut self, function: FunctionId) -> Result<()> {
        let location = self.model.get(function)?.location();
        let unfinished = self.unfinished;
        self.define_memberwise(function).map_err(|error| {
            // Nothing of the attempt is kept, so the front end can still define the function.
            self.unfinished = unfinished;
            let error = error.at(self.model.position(location));
            error.in_function(self.model.describe_name(self.model[function].name()))
        })
    }

    fn define_memberwise(&mut self, function: FunctionId) -> Result<()> {
        let refuse = |module: &Self, fault: &str| {
            let name = module.model.describe_function(function);
            Err(Error::new(format!("'{name}' {fault}")))
        };
        if self.has_body(function) {
            return Ok(());
        }
        if self.is_defaulted_destructor(function) {
            return self.define_defaulted_destructor(function);
        }
        let Some((class, operation, source)) = self.model.defaulted_operation(function) else {
            let fault = "is not a defaulted special member of a class that is described";
            return refuse(self, fault);
        };
        let chosen = self.resolve_operation(class.ty(), operation, source)?;
        if chosen.is_some_and(|chosen| chosen != function) {
            return refuse(
                self,
                "is deleted, or another function is stated in its place",
            );
        }
        let mut builder = self.define_function(function)?;
        builder.omit_coverage();
        match chosen {
            Some(_) => builder.record_memberwise(class, operation, source)?,
            None => builder.record_trivial(operation)?,
        }
        if operation.is_assignment() {
            let this = builder.this()?;
            builder.ret(this)?;
        }
        builder.finish()?;
        self.defaults.defined.insert(function);
        Ok(())
    }

    pub(crate) fn is_defaulted_destructor(&self, id: FunctionId) -> bool {
        let function = &self.model[id];
        matches!(function.kind(), FunctionKind::Destructor(_))
            && function.implementation() == Implementation::Defaulted
    }

    /// Defines all the variants of a destructor whose body is empty, unless that has been done.
    pub(crate) fn define_defaulted_destructor(&mut self, id: FunctionId) -> Result<()> {
        let base = self.symbol(Entity::Function(id, Variant::Base))?;
        if self.is_defined(base) {
            return Ok(());
        }
        let mut builder = self.define_function(id)?;
        builder.omit_coverage();
        builder.begin_destructor_body()?;
        builder.finish()
    }

    fn has_body(&self, function: FunctionId) -> bool {
        let symbol = self
            .symbols
            .get(&Entity::Function(function, Variant::Complete));
        symbol.is_some_and(|&symbol| self.is_defined(symbol))
    }

    /// Defines those that the front end was asked for and has left. Says whether there were any.
    pub(crate) fn define_offered_defaults(&mut self) -> bool {
        let offered = std::mem::take(&mut self.defaults.offered);
        for &function in &offered {
            let linkage = self.model[function].linkage();
            if !matches!(linkage, Linkage::External | Linkage::Weak)
                && self.define_defaulted(function).is_err()
                && matches!(linkage, Linkage::Vague | Linkage::Internal)
            {
                self.defaults.failed.push(function);
            }
        }
        !offered.is_empty()
    }

    /// Fails if neither the module nor the front end has defined one that no other object is sure to
    /// have. What was unknown may have been stated since, so each is tried again.
    pub(crate) fn check_defaults(&mut self) -> Result<()> {
        while let Some(function) = self.defaults.failed.pop() {
            self.define_defaulted(function)?;
            while self.next_needed()?.is_some() {}
        }
        Ok(())
    }

    /// Makes way for the front end's own definition of a function that the module has defined.
    pub(super) fn withdraw_default(&mut self, function: FunctionId) {
        if !self.defaults.defined.remove(&function) {
            return;
        }
        let variants = [Variant::Complete, Variant::Base].map(|it| Entity::Function(function, it));
        let mut symbols = Vec::from_iter(variants.iter().filter_map(|it| self.symbols.get(it)));
        if self.model.virtual_function(function).is_some() {
            let is_thunk =
                |it: &Entity| matches!(it, Entity::Thunk(it) if it.function() == function);
            symbols.extend(
                self.symbols
                    .iter()
                    .filter(|it| is_thunk(it.0))
                    .map(|it| it.1),
            );
        }
        for &symbol in symbols {
            self.program.symbols[symbol].definition = Definition::None;
        }
    }
}

impl Builder<'_> {
    fn source_object(&mut self) -> Result<Place> {
        let reference = self.argument(0)?;
        self.deref(reference)
    }

    fn record_trivial(&mut self, operation: Operation) -> Result<()> {
        if operation == Operation::DefaultConstruct {
            return Ok(());
        }
        let (object, source) = (self.this_object()?, self.source_object()?);
        self.copy(object, source)
    }

    fn record_memberwise(
        &mut self,
        class: ClassId,
        operation: Operation,
        qualifiers: Qualifiers,
    ) -> Result<()> {
        if operation == Operation::DefaultConstruct {
            return self.begin_constructor_body();
        }
        let (object, other) = (self.this_object()?, self.source_object()?);
        let perform = |builder: &mut Self, part: Part, target: Place| {
            let place = builder.part_in(other, part)?;
            let qualifiers = qualifiers | builder.model().qualifiers(place.ty);
            builder.perform(operation, target, Some(Source { place, qualifiers }))
        };
        let parts = self.copied_parts(class, operation)?;
        if !operation.is_assignment() {
            return self.begin_constructor_body_with(&parts, perform);
        }
        parts.into_iter().try_for_each(|part| {
            let target = self.part_in(object, part)?;
            perform(self, part, target)
        })
    }

    /// An assignment goes through the direct bases, so it may assign a virtual base more than once.
    fn copied_parts(&mut self, class: ClassId, operation: Operation) -> Result<Vec<Part>> {
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        let (model, is_assignment) = (self.model(), operation.is_assignment());
        let definition = self.located(model.definition(class))?;
        let shared = layout.virtual_bases().iter().filter(|_| !is_assignment);
        let mut parts = Vec::from_iter(shared.map(|&(base, _)| Part::VirtualBase(base)));
        for base in definition.bases() {
            parts.extend(match base.is_virtual() {
                true => is_assignment.then_some(Part::VirtualBase(base.class())),
                false => Some(Part::Base(base.class())),
            });
        }
        for (index, field) in (0..).zip(definition.fields()) {
            if !field.is_padding() && !matches!(model[field.ty()], Type::Array(_, None)) {
                parts.push(Part::Field(class.field(index)));
            }
        }
        Ok(parts)
    }

    /// A part of an object that has been constructed.
    fn part_in(&mut self, object: Place, part: Part) -> Result<Place> {
        match part {
            Part::Base(base) => self.to_base(object, &[base]),
            Part::VirtualBase(base) => self.to_virtual_base(object, base),
            Part::Field(id) => self.field(object, id),
        }
    }
}
