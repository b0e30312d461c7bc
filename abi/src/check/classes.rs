//! The rules for the bases and data members of a class ([class.derived], [class.mem], [class.union]).

use rustc_hash::FxHashSet;

use crate::{
    Bits, ClassDefinition, ClassId, ClassKey, Deallocator, Field, FunctionKind, Model, Result,
    Type, Unqualified,
};

impl Model {
    pub(crate) fn check_class_rules(&self, id: ClassId, class: &ClassDefinition) -> Result<()> {
        let is_union = self[id].key() == ClassKey::Union;
        for base in class.bases() {
            let definition = self.definition(base.class())?;
            let name = || self.describe_name(self[base.class()].name());
            if self.is_opaque_class(base.class()) {
                return self
                    .refuse_class(id, format!("inherits from '{}', which is opaque", name()));
            }
            if definition.is_final() {
                return self
                    .refuse_class(id, format!("inherits from '{}', which is final", name()));
            }
            if definition
                .fields()
                .last()
                .is_some_and(|last| self.is_flexible(last))
                && !class.fields().is_empty()
            {
                let fault = format!("has members after the flexible array in '{}'", name());
                return self.refuse_class(id, fault);
            }
        }
        let (mut names, fields) = (FxHashSet::default(), class.fields());
        for (index, field) in fields.iter().enumerate() {
            self.check_field_rules(id, field)?;
            if is_union && self.is_reference(field.ty()) {
                return self.refuse_field(id, field, "is a reference, which a union cannot hold");
            }
            if !is_union && self.is_flexible(field) && index + 1 < fields.len() {
                return self.refuse_field(id, field, "is a flexible array, and must be the last");
            }
        }
        for name in self.member_names(id, class) {
            // Since C++26, any number of members may be named `_`.
            if !names.insert(name) && name != "_" {
                return self.refuse_class(id, format!("has two members named '{name}'"));
            }
        }
        if is_union && fields.iter().filter(|it| it.has_initialiser()).count() > 1 {
            return self.refuse_class(id, "is a union, and initialises more than one member");
        }
        class
            .deallocator()
            .map_or(Ok(()), |it| self.check_deallocator(it))
    }

    /// The names of a class's fields, with those of its anonymous structs and unions. A closure has
    /// none of those: its fields without names are captures.
    pub(crate) fn member_names<'a>(
        &'a self,
        id: ClassId,
        class: &'a ClassDefinition,
    ) -> Vec<&'a str> {
        let is_closure = matches!(self[id].name().unqualified(), Unqualified::Closure(..));
        let (mut names, mut pending) = (Vec::new(), vec![class]);
        // A class that is met again repeats its names, so it need not be read a third time.
        let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
        while let Some(class) = pending.pop() {
            for field in class.fields() {
                if !field.name().is_empty() {
                    names.push(field.name());
                } else if let Some(inner) = self.as_class(field.ty())
                    && !is_closure
                    && *self[inner].name().unqualified() == Unqualified::UnnamedType
                    && (seen.insert(inner) || repeated.insert(inner))
                {
                    pending.extend(self.known_definition(inner));
                }
            }
        }
        names
    }

    fn is_flexible(&self, field: &Field) -> bool {
        matches!(self[field.ty()], Type::Array(_, None))
    }

    fn check_field_rules(&self, id: ClassId, field: &Field) -> Result<()> {
        let class = self.as_class(self.innermost_element(field.ty()));
        let fault = match field.width() {
            _ if class.is_some_and(|class| self.facts(class).virtuals.is_abstract) => "is abstract",
            _ if field.no_unique_address() && class.is_some_and(|it| self.is_opaque_class(it)) => {
                "is opaque, so it cannot be [[no_unique_address]]"
            }
            Some(Bits::ZERO) if !field.is_padding() => "has no width, so it cannot have a name",
            Some(_) if field.no_unique_address() => {
                "is a bit-field, which cannot be [[no_unique_address]]"
            }
            _ if field.is_padding() && field.has_initialiser() => "holds no value to initialise",
            _ => return Ok(()),
        };
        self.refuse_field(id, field, fault)
    }

    fn check_deallocator(&self, deallocator: Deallocator) -> Result<()> {
        let function = &self[deallocator.function()];
        let extras = [
            deallocator.is_destroying(),
            deallocator.takes_size(),
            deallocator.takes_alignment(),
        ];
        let count = 1 + extras.into_iter().filter(|&is_taken| is_taken).count();
        if function.kind() == FunctionKind::Free
            && self.type_of(function).parameters().len() == count
        {
            return Ok(());
        }
        self.refuse_function(
            function,
            "does not take what the deallocator says that it does",
        )
    }
}
