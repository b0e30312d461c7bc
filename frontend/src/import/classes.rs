//! Classes and their fields.

use cxxlift_abi::{
    Base, Bits, Bytes, Class, ClassDefinition, ClassId, ClassKey, DeclaredCopying, Error, Field,
    FieldId, Passing, Result, Target, TypeId, VTableHome, VirtualFunction, VirtualKind,
};
use cxxlift_clang_bridge::{ClassFacts, Decl, Role, VTableOwner};
use cxxlift_lowering::Module;

use super::{Importer, shapes, symbols};

impl<'a> Importer<'a> {
    /// A class, defined with its bases, fields and virtual functions if it is complete.
    pub(crate) fn class(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<ClassId> {
        let id = self.defined_class(module, decl)?;
        while let Some(deferred) = self.deferred.pop() {
            self.defined_class(module, deferred)?;
        }
        Ok(id)
    }

    /// A field, whose class is then defined.
    pub(crate) fn field(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FieldId> {
        let Some(parent) = decl.parent() else {
            return Err(self.error(decl.location(), "a field belongs to no class"));
        };
        Ok(self
            .class(module, parent)?
            .field(decl.field(self.unit).index))
    }

    /// A class, which is not defined by this.
    pub(crate) fn declare_class(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<ClassId> {
        if let Some(id) = self.classes.id(decl) {
            return Ok(id);
        }
        let name = self.name(module, decl)?;
        // The type of the function around it may have mentioned it.
        if let Some(id) = self.classes.id(decl) {
            return Ok(id);
        }
        let key = match (decl.is_union(), decl.is_struct()) {
            (true, _) => ClassKey::Union,
            (_, true) => ClassKey::Struct,
            _ => ClassKey::Class,
        };
        let symbol = decl.symbol(self.unit);
        let class = Class::new(name)
            .with_key(key)
            .with_linkage(symbols::linkage(&symbol))
            .with_visibility(symbols::visibility(&symbol))
            .with_location(self.defined_at(module, decl));
        let id = module.model_mut().declare_class(class)?;
        Ok(self.classes.insert(decl, id))
    }

    fn defined_class(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<ClassId> {
        let id = self.declare_class(module, decl)?;
        self.settle_class(module, decl, id)?;
        if !module.model().is_defined(id) && !decl.define_closure_destructor(self.unit) {
            return Err(self.error(decl.location(), "the lambda's captures cannot be destroyed"));
        }
        if !module.model().is_defined(id)
            && let Some(facts) = decl.class(self.unit)
        {
            self.define_class(module, decl, id, &facts)
                .map_err(|error| self.locate(error, decl.fullest().location()))?;
        }
        Ok(id)
    }

    fn define_class(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        id: ClassId,
        facts: &ClassFacts<'a>,
    ) -> Result<()> {
        let target = module.model().target();
        let mut definition = conclusions(target, facts, decl.vtable_owner(self.unit))
            .with_declared_copying(declared_copying(decl));
        for base in &facts.bases {
            let class = self.defined_class(module, base.class)?;
            definition = definition.with_base(shapes::base(base, class));
        }
        let mut fields = Vec::with_capacity(facts.fields.len());
        for &field in &facts.fields {
            let described = self.describe_field(module, field);
            fields.push(described.map_err(|e| self.locate(e, field.location()))?);
        }
        let captures = shapes::captures(target, self.unit, decl);
        definition = shapes::with_fields(definition, fields, captures, |ty| {
            let ty = self.ty(module, ty)?;
            self.define_class_in(module, ty).map(|()| ty)
        })?;
        for &function in &facts.virtual_functions {
            definition = definition.with_virtual(self.describe_virtual(module, function)?);
        }
        let destructor = facts
            .destructor
            .map(|decl| self.declare_function(module, decl));
        definition = definition.with_destructor(destructor.transpose()?);
        let deallocator = facts
            .deallocator
            .map(|decl| self.declare_deallocator(module, decl));
        let deallocator = deallocator.transpose()?;
        module
            .model_mut()
            .define_class(id, definition.with_deallocator(deallocator))?;
        self.compare_layout(module, decl, id)?;

        if let Some(deallocator) = facts.deallocator {
            let parameters = deallocator.parameters().iter();
            self.deferred
                .extend(parameters.filter_map(|parameter| parameter.ty()?.as_class()));
        }
        Ok(())
    }

    fn define_class_in(&mut self, module: &mut Module, ty: TypeId) -> Result<()> {
        let class = self.undefined_class_in(module.model(), ty);
        class.map_or(Ok(()), |class| self.defined_class(module, class).map(drop))
    }

    fn describe_field(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Field> {
        self.judge(decl.attributes())?;
        let ty = self.type_of(module, decl)?;
        self.define_class_in(module, ty)?;
        let facts = decl.field(self.unit);
        let target = module.model().target();
        Ok(shapes::field(target, decl.identifier(), ty, &facts))
    }

    fn describe_virtual(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<VirtualFunction> {
        let id = self.declare_function(module, decl)?;
        let facts = decl.function(self.unit);
        let kind = match (facts.is_pure, facts.is_deleted) {
            _ if decl.is_consteval() => VirtualKind::Consteval,
            (true, _) => VirtualKind::Pure,
            (_, true) => VirtualKind::Deleted,
            _ => VirtualKind::Ordinary,
        };
        let is_implicit = facts.role != Role::Destructor && decl.details().is_implicit;
        let mut entry = VirtualFunction::new(id)
            .with_kind(kind)
            .with_implicit(is_implicit);
        for overridden in decl.overridden() {
            let overridden = self.declare_function(module, overridden)?;
            entry = entry.overriding(overridden);
            let model = module.model();
            let results = [id, overridden].map(|function| model.signature_of(function).result());
            if results[0] != results[1] {
                let classes = results.map(|ty| self.undefined_class_in(model, model.pointee(ty)?));
                self.deferred.extend(classes.into_iter().flatten());
            }
        }
        Ok(entry)
    }

    /// Sema has folded `sizeof`, `offsetof` and addresses with the layout that it has, so a program that
    /// is compiled with any other would be wrong.
    pub(super) fn compare_layout(
        &self,
        module: &mut Module,
        decl: Decl<'a>,
        id: ClassId,
    ) -> Result<()> {
        let Some(theirs) = decl.layout(self.unit) else {
            return Ok(());
        };
        let (abi, model) = module.abi();
        let ours = abi.layout(model, id)?;
        let compare = |what: &dyn Fn() -> String, ours: Option<u64>, theirs: u64| {
            if ours == Some(theirs) {
                return Ok(());
            }
            Err(Error::new(format!(
                "the layout of '{}' differs from the one that the parser used: {} is {} here and {theirs} there",
                model.describe_name(model[id].name()),
                what(),
                ours.map_or("missing".to_owned(), |ours| ours.to_string()),
            )))
        };
        let offset_of = |base: ClassId| {
            format!(
                "the offset of '{}'",
                model.describe_name(model[base].name())
            )
        };
        let definition = model.definition(id)?;
        let bases = definition.bases().iter().filter(|base| !base.is_virtual());
        for (base, (_, offset)) in bases.map(Base::class).zip(theirs.bases) {
            compare(
                &|| offset_of(base),
                ours.base_offset(base).map(Bytes::get),
                offset,
            )?;
        }
        for ((index, field), bits) in definition
            .fields()
            .iter()
            .enumerate()
            .zip(theirs.field_bits)
        {
            let what = || format!("the offset in bits of '{}'", field.name());
            compare(&what, ours.field_offset(index).map(Bits::get), bits)?;
        }
        for (base, offset) in theirs.virtual_bases {
            if let Some(base) = self.classes.id(base) {
                compare(
                    &|| offset_of(base),
                    ours.virtual_base_offset(base).map(Bytes::get),
                    offset,
                )?;
            }
        }
        compare(
            &|| "its size".to_owned(),
            Some(ours.size().get()),
            theirs.size,
        )?;
        compare(
            &|| "its alignment".to_owned(),
            Some(ours.align().get()),
            theirs.align,
        )
    }
}

/// A definition with no members yet, and with what Sema has concluded about the whole class.
fn conclusions(target: Target, facts: &ClassFacts<'_>, owner: VTableOwner) -> ClassDefinition {
    let passing = match (facts.is_passed_in_registers, facts.is_destroyed_by_callee) {
        (false, _) => Passing::Indirect,
        (true, true) => Passing::CalleeDestroys,
        (true, false) => Passing::Trivial,
    };
    let home = match owner {
        VTableOwner::EachUser => VTableHome::WhereNeeded,
        VTableOwner::ThisUnit => VTableHome::Here,
        VTableOwner::AnotherUnit => VTableHome::Elsewhere,
    };
    shapes::definition(target, facts)
        .with_passing(passing)
        .with_vtable_home(home)
        .with_final(facts.is_final)
}

fn declared_copying(class: Decl<'_>) -> DeclaredCopying {
    let own = class.own_copying();
    match (own.is_non_trivial, own.is_deleted) {
        (true, _) => DeclaredCopying::NonTrivial,
        (_, true) => DeclaredCopying::Deleted,
        _ => DeclaredCopying::Trivial,
    }
}
