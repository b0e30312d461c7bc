//! Notes on classes, enumerations, functions and variables.

use cxxlift_abi::{
    ClassId, ClassNotes, EnumId, EnumNotes, FieldNotes, FunctionId, FunctionNotes, Result,
    TemplateArgument, VariableId, VariableNotes,
};
use cxxlift_clang_bridge::{ClassFacts, Decl, DeclKind, Unit, Value};

use super::Annotator;
use crate::import::access;

/// The bits of a variable that is an arithmetic or enumeration constant.
pub(super) fn constant<'a>(variable: Decl<'a>, unit: Unit<'a>) -> Option<u128> {
    let ty = variable
        .ty()
        .filter(|ty| ty.is_const() && !ty.is_volatile())?;
    if ty.as_class().is_some() || ty.pointee().or(ty.element(unit)).is_some() {
        return None;
    }
    match variable.known_value()?.value(unit) {
        Value::Zero => Some(0),
        Value::Integer(number) => Some(number as u128),
        Value::Float(bits) => Some(bits),
        _ => None,
    }
}

impl<'a> Annotator<'_, 'a> {
    /// Goes through the model's defined classes, whose members may define more.
    pub(super) fn classes(&mut self) -> Result<()> {
        while let Some(&id) = self.module.model().defined_classes().get(self.done.classes) {
            self.done.classes += 1;
            if let Some(decl) = self.importer.class_decl(id)
                && let Some(facts) = decl.class(self.unit)
            {
                self.class(id, decl.fullest(), &facts)?;
                self.define_arguments(id);
            }
        }
        Ok(())
    }

    /// A pretty-printer may ask for the template arguments of a template argument, which a debugger
    /// reads only from a definition.
    fn define_arguments(&mut self, class: ClassId) {
        let model = self.module.model();
        let arguments = model[class].name().arguments().unwrap_or_default().iter();
        let classes = arguments.filter_map(|argument| match argument {
            &TemplateArgument::Type(ty) => self.importer.class_decl(model.as_class(ty)?),
            _ => None,
        });
        for class in classes.collect::<Vec<_>>() {
            self.define(class);
        }
    }

    /// A library's classes have many members that the program has no code for, and those are left
    /// out. A class such as `std::string` is the exception, since the library has its code.
    fn class(&mut self, id: ClassId, decl: Decl<'a>, facts: &ClassFacts<'a>) -> Result<()> {
        let is_users = !self.unit.is_in_system_header(decl.location());
        let lists_functions =
            is_users || decl.details().is_instantiated_elsewhere && !facts.is_dynamic;
        let (mut functions, mut variables, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for member in decl.members() {
            match member.kind() {
                DeclKind::Function if lists_functions => {
                    if let Some(function) = self.importer.declared_function(self.module, member) {
                        self.function(function, member)?;
                        functions.push(function);
                    }
                }
                DeclKind::Variable => {
                    if let Some(variable) = self.importer.declared_variable(self.module, member) {
                        self.variable(variable, member)?;
                        variables.push(variable);
                    }
                }
                DeclKind::Alias | DeclKind::Enum if is_users => {
                    types.extend(self.declared_type(member))
                }
                // libstdc++'s pretty-printers find the type of a container's nodes by this one.
                DeclKind::Alias if member.identifier() == "value_type" => {
                    types.extend(self.declared_type(member))
                }
                _ => {}
            }
        }
        let mut captures = decl.capture_names().into_iter();
        let fields = facts.fields.iter().map(|field| {
            let location = self.importer.location(self.module, field.location());
            let notes = FieldNotes::new(self.spell_object(field.ty()?)?);
            Some(notes.with_name(captures.next()).with_location(location))
        });
        let notes = ClassNotes::new()
            .with_fields(fields.collect::<Option<Vec<_>>>().unwrap_or_default())
            .with_template_parameters(decl.template_parameter_names())
            .with_functions(functions)
            .with_variables(variables)
            .with_types(types);
        self.module.model_mut().note_class(id, notes)
    }

    /// A debugger finds no member of a class that is only declared.
    fn define_enclosing_class(&mut self, member: Decl<'a>) {
        if let Some(class) = member.parent().filter(|it| it.kind() == DeclKind::Class) {
            self.define(class);
        }
    }

    pub(super) fn enumeration(&mut self, id: EnumId, decl: Decl<'a>) -> Result<()> {
        let mut notes = EnumNotes::new()
            .with_scoped(decl.details().is_scoped_enum)
            .with_location(
                self.importer
                    .location(self.module, decl.fullest().location()),
            );
        for enumerator in decl.members() {
            notes = notes.with_enumerator(
                enumerator.identifier(),
                enumerator.enumerator_value() as i128,
            );
        }
        self.module.model_mut().note_enum(id, notes)
    }

    pub(super) fn function(&mut self, id: FunctionId, decl: Decl<'a>) -> Result<()> {
        if self.module.model().function_notes(id).is_some() {
            return Ok(());
        }
        let decl = decl.fullest();
        if !self.module.model()[id].is_from_system_header() {
            self.define_enclosing_class(decl);
        }
        let details = decl.details();
        // A debugger can call the user's functions, and print what they return.
        let spell = match self.module.model()[id].is_from_system_header() {
            true => Self::spell,
            false => Self::spell_object,
        };
        let parameters = decl
            .parameters()
            .iter()
            .map(|parameter| spell(self, parameter.ty()?));
        let parameters = parameters.collect::<Option<Vec<_>>>();
        let count = self.module.model().signature_of(id).parameters().len();
        let notes = FunctionNotes::new()
            .with_parameters(
                parameters
                    .filter(|all| all.len() == count)
                    .unwrap_or_default(),
            )
            .with_result(details.result_type.and_then(|ty| spell(self, ty)))
            .with_template_parameters(decl.template_parameter_names())
            .with_access(access(details.access))
            .with_implicit(details.is_implicit);
        self.module.model_mut().note_function(id, notes)
    }

    pub(super) fn variable(&mut self, id: VariableId, decl: Decl<'a>) -> Result<()> {
        let decl = decl.fullest();
        if decl.kind() != DeclKind::Variable || self.module.model().variable_notes(id).is_some() {
            return Ok(());
        }
        self.define_enclosing_class(decl);
        // Whether a library's constant happens to have been instantiated must make no difference.
        let is_lazy = decl
            .parent()
            .is_some_and(|it| it.is_library_instance(self.unit))
            && !decl.is_initialised_with_its_class();
        let notes = VariableNotes::new()
            .with_ty(decl.ty().and_then(|ty| self.spell_object(ty)))
            .with_access(access(decl.details().access))
            .with_value(constant(decl, self.unit).filter(|_| !is_lazy));
        self.module.model_mut().note_variable(id, notes)
    }
}
