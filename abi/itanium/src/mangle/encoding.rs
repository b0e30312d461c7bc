//! The encodings of functions and variables (sections 5.1.2 and 5.1.5.3).

use cxxlift_abi::{
    FunctionId, FunctionType, ObjectSize, Result, Symbol, TemplateArgument, Type, Unqualified,
    VariableId, Variant,
};

use super::Mangler;
use super::names::Named;
use super::prototypes::Place;
use crate::dialect::names::{CONSTRAINTS_HIDDEN, TAGS_FOLLOW_SCOPES, UNIFIED_LOCAL_SCOPE};

/// Why a function is being named.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// For one of its symbols.
    Entry(Variant),
    /// In a template argument or an expression.
    Operand,
    /// As the scope of a local entity.
    Scope,
}

impl<'m> Mangler<'m> {
    /// `<encoding>` of a function.
    pub(super) fn function_encoding(&mut self, id: FunctionId, role: Role) -> Result<()> {
        let name = self.model[id].name();
        let (target, template) = (self.target, self.template);
        if let Some(dialect) = name.dialect().filter(|_| !self.has_fixed_dialect) {
            self.target = target.with_dialect(dialect);
        }
        self.template = name.arguments().map(|_| id);
        self.note_originals(name);
        self.note_signature(id);
        self.name_and_signature(id, role)?;
        (self.target, self.template) = (target, template);
        Ok(())
    }

    fn name_and_signature(&mut self, id: FunctionId, role: Role) -> Result<()> {
        let function = &self.model[id];
        let named = Named {
            function: Some((id, role)),
            is_object_or_function: true,
            ..function.name().into()
        };
        match function.symbol() {
            Symbol::Plain(text) if named.name.identifier() == Some(text) => {
                return self.name(named);
            }
            Symbol::Supplied(_) | Symbol::SuppliedVariants(_) => self.opaque()?,
            _ => {}
        }
        let write_name =
            |mangler: &mut Self, named| mangler.at(Place::Name, |mangler| mangler.name(named));
        if self.follows(TAGS_FOLLOW_SCOPES) {
            let implicit_tags = &self.tags_inherited_by_function(id, role);
            write_name(
                self,
                Named {
                    implicit_tags,
                    ..named
                },
            )?;
            return self.signature(id);
        }
        let result = self.model.deduced_result(id);
        let result_tags =
            self.tags_of_type(result.unwrap_or(self.model.signature_of(id).result()))?;
        if result_tags.is_empty() {
            write_name(self, named)?;
            return self.signature(id);
        }
        let implicit_tags = &self.tags_missing_from(result_tags, |mangler| {
            write_name(mangler, named)?;
            mangler.signature(id)
        })?;
        write_name(
            self,
            Named {
                implicit_tags,
                ..named
            },
        )?;
        self.without_implicit_tags(|mangler| mangler.signature(id))
    }

    /// `<encoding>` of a variable.
    pub(super) fn variable_name(&mut self, id: VariableId) -> Result<()> {
        let variable = &self.model[id];
        if let Symbol::Supplied(_) = variable.symbol() {
            self.opaque()?;
        }
        let implicit_tags = &self.implicit_variable_tags(id)?;
        self.name(Named {
            implicit_tags,
            is_object_or_function: true,
            ..variable.name().into()
        })
    }

    /// The tags that a variable takes from its type.
    pub(super) fn implicit_variable_tags(&mut self, id: VariableId) -> Result<Vec<&'m str>> {
        let variable = &self.model[id];
        if let Unqualified::AnonymousUnion(_) | Unqualified::ParameterObject(_) =
            variable.name().unqualified()
        {
            return Ok(Vec::new());
        }
        if self.follows(TAGS_FOLLOW_SCOPES) {
            return Ok(self.tags_inherited_by_variable(id));
        }
        match self.tags_of_type(variable.ty())? {
            tags if tags.is_empty() => Ok(tags),
            tags => self.tags_missing_from(tags, |mangler| mangler.name(variable.name().into())),
        }
    }

    /// The type that follows a function's name. Only a template's includes the result.
    fn signature(&mut self, id: FunctionId) -> Result<()> {
        let id = self.model[id].inherited_constructor().unwrap_or(id);
        let name = self.model[id].name();
        if !name.conditions().is_empty() {
            self.out.push_str("Ua9enable_ifI");
            for &condition in name.conditions() {
                self.at(Place::Parameters, |it| it.expression_argument(condition))?;
            }
            self.out.push('E');
        }
        let signature = self.written_signature(id);
        if self.shows_result(id) {
            self.result(signature)?;
        }
        match name.object_sizes() {
            [] => self.parameters(signature)?,
            sizes => self.parameters_with(signature, Place::Parameters, |mangler, position| {
                let (attribute, kind) = match sizes.get(position) {
                    Some(ObjectSize::Static(kind)) => ("pass_object_size", kind),
                    Some(ObjectSize::Dynamic(kind)) => ("pass_dynamic_object_size", kind),
                    _ => return,
                };
                mangler.display(format_args!("U{}{attribute}{kind}", attribute.len()));
            })?,
        }
        if self.follows(CONSTRAINTS_HIDDEN) {
            return Ok(());
        }
        self.at(Place::Constraint, |it| {
            it.requires_clause(name.constraint())
        })
    }

    pub(super) fn shows_result(&self, id: FunctionId) -> bool {
        let name = self.model[id].name();
        let has_no_result = matches!(
            name.unqualified(),
            Unqualified::Constructor | Unqualified::Destructor | Unqualified::Conversion(_)
        );
        name.arguments().is_some() && !has_no_result
    }

    pub(super) fn written_signature(&self, id: FunctionId) -> &'m FunctionType {
        let model = self.model;
        match model[id].name().written_type().map(|ty| &model[ty]) {
            Some(Type::Function(written)) => written,
            _ => model.signature_of(id),
        }
    }

    /// The arguments of the constructor template that a constructor inherits.
    pub(super) fn inherited_arguments(&self, id: FunctionId) -> Option<&'m [TemplateArgument]> {
        let model = self.model;
        model[model[id].inherited_constructor()?].name().arguments()
    }

    /// The digit in the name of a constructor or destructor (section 5.1.4.3).
    pub(super) fn variant_digit(&self, role: Role) -> char {
        match role {
            Role::Entry(Variant::Deleting) => '0',
            Role::Entry(Variant::Base) => '2',
            Role::Scope if self.follows(UNIFIED_LOCAL_SCOPE) => '4',
            _ => '1',
        }
    }
}
