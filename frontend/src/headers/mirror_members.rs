//! The definitions of mirrors, and the front end's functions as C++ sees them.
//!
//! A mirror has the bases, the fields and the declared functions of its original, so C++ gives it
//! the same implicit members. Its layout is checked against the model's. A function is only declared,
//! with an assembler name by which the importer finds the original.

use std::fmt::Write as _;

use cxxlift_abi::{
    Access, Align, ClassDefinition, ClassId, Error, Field, FunctionId, FunctionKind,
    Implementation, Linkage, Means, Model, Operation, Qualifiers, Result, Scope, Symbol, Type,
    Unqualified, VirtualKind,
};
use cxxlift_itanium::mangle;
use cxxlift_lowering::Module;

use super::mirror::{Home, convention, key};
use super::open::Open;
use crate::import::Mirrored;

impl Open<'_> {
    /// Defines each class that C++ knows of and the front end has defined.
    pub(super) fn update_mirrors(&mut self, module: &mut Module) -> Result<()> {
        let fresh = &module.model().defined_classes()[self.mirror.classes_seen..];
        self.mirror.classes_seen += fresh.len();
        let importer = &self.definer.importer;
        let is_shared =
            |&id: &ClassId| importer.class_decl(id).is_some() && !importer.has_defined(id);
        (self.mirror.waiting).extend(fresh.iter().copied().filter(is_shared));
        while let Some(class) = self.mirror.waiting.pop() {
            // One that has failed is an error only to a request that spells it.
            let shown = self.mirror.classes.get(&class);
            if shown.is_none_or(|it| it.definition.is_none()) {
                self.define_mirror(module, class)?;
            }
        }
        Ok(())
    }

    /// The template whose instances have the access of a class's own members.
    pub(super) fn friend_of(&mut self, module: &mut Module, class: ClassId) -> Option<String> {
        self.spell(module, class.ty()).ok()?;
        self.update_mirrors(module).ok()?;
        Some(self.mirror.classes.get(&class)?.friend.clone())
    }

    /// Declares a function that is no member, in its namespace.
    pub(super) fn mirror_function(&mut self, module: &mut Module, id: FunctionId) -> Result<()> {
        let (model, function) = (module.model(), module.model().get(id)?);
        let name = function.name();
        if !matches!(name.scope(), Scope::Global | Scope::Namespace(_))
            || name.arguments().is_some()
        {
            return Err(Error::new(format!(
                "'{}' cannot be exposed by itself: it is a member, local or a template's instance",
                model.describe_function(id)
            )));
        }
        if self.mirror.functions.contains(&id) || self.importer().function_decl(id).is_some() {
            return Ok(());
        }
        let linkage = match function.symbol() {
            Symbol::Plain(_) => "extern \"C\" ",
            _ => "",
        };
        let scope = cxxlift_abi::Name::new(name.scope(), "function");
        let home = self.home(model, &scope, Linkage::External);
        let text = self.function_text(module, id, "")?;
        self.update_mirrors(module)?;
        self.answers.clear();
        let outcome = self.declare(&home.enclose(&format!("{linkage}{text}")));
        if outcome.is_ok() || self.is_declared(module, &home, id) {
            self.mirror.functions.insert(id);
            return Ok(());
        }
        outcome
    }

    /// Whether a header declares a function of the front end's too, with the same symbol.
    fn is_declared(&mut self, module: &mut Module, home: &Home, id: FunctionId) -> bool {
        let (ty, name) = (module.model()[id].ty(), module.model()[id].name());
        let name = match name.unqualified() {
            Unqualified::Operator(token) => format!("operator {token}"),
            _ => self.identifier(name.identifier().unwrap_or_default()),
        };
        let twin = self.spell(module, ty).and_then(|ty| {
            let text = format!("static_cast<{ty}*>(&::{}{name})", home.qualifier());
            let decl = self.addressed(module, text)?;
            self.as_function(module, decl, &name)
        });
        let symbol = |id: FunctionId| mangle(module.model(), &id.into());
        twin.is_ok_and(|twin| symbol(twin) == symbol(id))
    }

    fn define_mirror(&mut self, module: &mut Module, class: ClassId) -> Result<()> {
        if !module.model().is_defined(class) || self.importer().has_defined(class) {
            return Ok(());
        }
        // A header may have declared the class, which then has no mirror yet.
        if !self.mirror.classes.contains_key(&class) {
            self.mirror.forget_aliases();
            self.spell(module, class.ty())?;
        }
        let Some(shown) = self.mirror.classes.get_mut(&class) else {
            return Ok(());
        };
        if let Some(outcome) = &shown.definition {
            return outcome.clone();
        }
        shown.definition = Some(Ok(()));
        let outcome = self.show_definition(module, class).map_err(|error| {
            let name = module.model().describe_type(class.ty());
            error.about(format!(
                "C++ cannot be given the front end's class '{name}'"
            ))
        });
        if let (Err(_), Some(shown)) = (&outcome, self.mirror.classes.get_mut(&class)) {
            shown.definition = Some(outcome.clone());
            self.mirror.forget_aliases();
        }
        outcome
    }

    fn show_definition(&mut self, module: &mut Module, class: ClassId) -> Result<()> {
        let definition = module.model().definition(class)?.clone();
        for part in complete_parts(module.model(), &definition) {
            self.spell(module, part.ty())?;
            self.define_mirror(module, part)?;
        }
        module.model_mut().seal_class(class)?;
        self.note_renamed(module.model(), class)?;

        let mut bases = Vec::new();
        for base in definition.bases() {
            let virtuality = if base.is_virtual() { "virtual " } else { "" };
            let name = self.spell(module, base.class().ty())?;
            bases.push(format!("{virtuality}{} {name}", access(base.access())));
        }
        let shown = &self.mirror.classes[&class];
        let home = shown.home.clone();
        let mut body = format!("template <int> friend struct ::{};", shown.friend);
        let model = module.model();
        let is_hidden = model.is_opaque_class(class) && !model.is_pod_for_layout(class);
        for (index, field) in definition.fields().iter().enumerate() {
            let access = access(if is_hidden {
                Access::Private
            } else {
                field.access()
            });
            let _ = write!(
                body,
                " {access}: {}",
                self.field_text(module, index, field)?
            );
        }
        body += " public:";
        for text in self.member_texts(module, class, &home.name)? {
            let _ = write!(body, " {text}");
        }

        let mut attributes = aligned(definition.align());
        attributes += when(definition.is_packed(), "__attribute__((__packed__)) ");
        attributes += when(
            definition.has_microsoft_bit_fields(),
            "__attribute__((__ms_struct__)) ",
        );
        let text = home.enclose(&format!(
            "{} {attributes}{}{}{}{} {{ {body} }};",
            key(module.model()[class].key()),
            home.name,
            when(definition.is_final(), " final"),
            when(!bases.is_empty(), " : "),
            bases.join(", ")
        ));
        let packing = definition.max_field_align();
        let packing = packing.map_or(String::new(), |it| it.get().to_string());
        self.declare(&format!(
            "#pragma pack(push)\n#pragma pack({packing})\n{text}\n#pragma pack(pop)\n"
        ))?;
        self.answers.clear();
        self.importer().adopt_mirror(module, class)?;
        self.check()
    }

    /// Remembers the members whose names are keywords or macros, so that an expression can reach them.
    fn note_renamed(&mut self, model: &Model, class: ClassId) -> Result<()> {
        let fields = model.definition(class)?.fields().iter().map(Field::name);
        let functions = model.member_functions(class)?.iter();
        let names = fields.chain(functions.filter_map(|&id| model[id].name().identifier()));
        let pairs = names.map(|name| (name.to_owned(), self.identifier(name)));
        let renamed = pairs
            .filter(|it| !it.0.is_empty() && it.0 != it.1)
            .collect();
        if let Some(shown) = self.mirror.classes.get_mut(&class) {
            shown.renamed = renamed;
        }
        Ok(())
    }

    fn field_text(&mut self, module: &mut Module, index: usize, field: &Field) -> Result<String> {
        let mut ty = self.spell(module, field.ty())?;
        if field.type_align().is_some() {
            let alias = format!("__cxxlift_type{}", self.fresh_number());
            self.declare(&format!(
                "typedef {ty} {alias} {};",
                aligned(field.type_align())
            ))?;
            ty = alias;
        }
        let name = match field.name() {
            _ if field.is_padding() => String::new(),
            "" | "_" => format!("__cxxlift_field{index}"),
            name => self.identifier(name),
        };
        Ok(format!(
            "{}{ty} {name}{} {}{};",
            when(field.no_unique_address(), "[[__no_unique_address__]] "),
            (field.width()).map_or(String::new(), |it| format!(" : {}", it.get())),
            aligned(field.align()),
            when(field.is_packed(), "__attribute__((__packed__))"),
        ))
    }

    /// The declarations of a class's member functions.
    ///
    /// An operation that is stated, or that needs a member's initialiser, is not what C++ would make
    /// of the declarations. It gets a special member that leaves the job to the module.
    fn member_texts(
        &mut self,
        module: &mut Module,
        class: ClassId,
        name: &str,
    ) -> Result<Vec<String>> {
        let model = module.model();
        let definition = model.definition(class)?;
        let mut functions = model.member_functions(class)?.to_vec();
        functions.retain(|&id| {
            let function = &model[id];
            let is_implicit = function.is_implicit()
                && (function.kind().has_variants() || model.virtual_function(id).is_none());
            !is_implicit && function.name().arguments().is_none()
        });
        let is_constructor =
            |&id: &FunctionId| model[id].kind() == FunctionKind::Constructor(class);
        let has_initialisers = (definition.fields().iter()).any(|it| model.holds_initialiser(it));
        let needs_default = has_initialisers
            && (!functions.iter().any(is_constructor)
                || functions.iter().any(|&id| {
                    model[id].implementation() == Implementation::Defaulted
                        && operation_of(model, class, id) == Some(Operation::DefaultConstruct)
                }));

        let mut texts = Vec::new();
        for operation in Operation::ALL {
            let model = module.model();
            let ending = match model.stated_operation(class, operation) {
                Some(Means::Trivial) => " = default".to_owned(),
                Some(Means::Unavailable) => " = delete".to_owned(),
                Some(Means::Function(id)) if operation_of(model, class, id) == Some(operation) => {
                    continue;
                }
                None if model.is_opaque_class(class) && !operation.is_move() => {
                    " = delete".to_owned()
                }
                None if !needs_default || operation != Operation::DefaultConstruct => continue,
                stated => {
                    let is_noexcept = matches!(stated, Some(Means::Function(id)) if model.signature_of(id).is_noexcept());
                    let label = self.importer().label(Mirrored::Operation(operation));
                    format!(" noexcept({is_noexcept}) __asm__(\"{label}\")")
                }
            };
            functions.retain(|&id| operation_of(model, class, id) != Some(operation));
            let source = match operation {
                Operation::DefaultConstruct => String::new(),
                _ if operation.is_move() => format!("{name}&&"),
                _ if copies_constant(model, class, operation) => format!("const {name}&"),
                _ => format!("{name}&"),
            };
            texts.push(match operation.is_assignment() {
                true => format!("{name}& operator=({source}){ending};"),
                false => format!("{name}({source}){ending};"),
            });
        }
        for id in functions {
            texts.push(self.function_text(module, id, name)?);
        }
        Ok(texts)
    }

    /// The declaration of a function. A member is declared within the class of this name.
    fn function_text(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        class: &str,
    ) -> Result<String> {
        let model = module.model();
        let (function, ty) = (model[id].clone(), model.signature_of(id).clone());
        let kind = model.virtual_function(id).map(|entry| entry.kind());
        let name = function.name();
        let result = self.spell(module, ty.result())?;
        let head = match *name.unqualified() {
            Unqualified::Constructor => class.to_owned(),
            Unqualified::Destructor => format!("~{class}"),
            Unqualified::Conversion(_) => format!("operator {result}"),
            Unqualified::Operator(token) => format!("{result} operator {token}"),
            _ => format!(
                "{result} {}",
                self.identifier(name.identifier().unwrap_or_default())
            ),
        };
        let rest = self.parameter_list(module, &ty, when(name.has_explicit_object(), "this "))?;
        let ending = match (function.implementation(), kind) {
            (Implementation::Deleted, _) | (_, Some(VirtualKind::Deleted)) => {
                " = delete".to_owned()
            }
            (Implementation::Defaulted, None) => " = default".to_owned(),
            _ => format!(
                " __asm__(\"{}\"){}",
                self.importer().label(Mirrored::Function(id)),
                when(kind == Some(VirtualKind::Pure), " = 0")
            ),
        };
        let is_static = function.kind() == FunctionKind::Free && !class.is_empty();
        Ok(format!(
            "{}{}{}{}{head}{rest}{ending};",
            convention(&ty),
            when(is_static && !name.has_explicit_object(), "static "),
            when(kind.is_some(), "virtual "),
            when(function.is_explicit(), "explicit "),
        ))
    }
}

/// The classes that must be complete before a definition: its bases, those of its fields, and its
/// covariant results.
fn complete_parts(model: &Model, definition: &ClassDefinition) -> Vec<ClassId> {
    let result = |id: FunctionId| model.signature_of(id).result();
    let covariant = definition.virtual_functions().iter().filter_map(|entry| {
        let own = result(entry.function());
        let differs = entry.overrides().iter().any(|&it| result(it) != own);
        model.pointee(own).filter(|_| differs)
    });
    let types = definition.fields().iter().map(Field::ty).chain(covariant);
    let members = types.filter_map(|ty| model.as_class(model.innermost_element(ty)));
    (definition
        .bases()
        .iter()
        .map(|base| base.class())
        .chain(members))
    .collect()
}

/// Whether a stated copy takes a `const` source.
fn copies_constant(model: &Model, class: ClassId, operation: Operation) -> bool {
    let Some(Means::Function(id)) = model.stated_operation(class, operation) else {
        return true;
    };
    let last = model.signature_of(id).parameters().last();
    let source = last.and_then(|&ty| model.pointee(ty));
    source.is_none_or(|ty| model.qualifiers(ty).contains(Qualifiers::CONST))
}

/// The operation that a member is declared for, by its signature.
fn operation_of(model: &Model, class: ClassId, id: FunctionId) -> Option<Operation> {
    let is_assignment = match (model[id].kind().class()?, model[id].name().unqualified()) {
        (owner, _) if owner != class => return None,
        (_, Unqualified::Constructor) => false,
        (_, Unqualified::Operator("=")) => true,
        _ => return None,
    };
    let &[parameter] = model.signature_of(id).parameters() else {
        let is_empty = model.signature_of(id).parameters().is_empty();
        return is_empty.then_some(Operation::DefaultConstruct);
    };
    let (source, is_move) = match model[parameter] {
        Type::LValueReference(source) => (source, false),
        Type::RValueReference(source) => (source, true),
        _ => (parameter, false),
    };
    (model.as_class(source) == Some(class)).then_some(match (is_assignment, is_move) {
        (false, false) => Operation::CopyConstruct,
        (false, true) => Operation::MoveConstruct,
        (true, false) => Operation::CopyAssign,
        (true, true) => Operation::MoveAssign,
    })
}

fn access(access: Access) -> &'static str {
    match access {
        Access::Public => "public",
        Access::Protected => "protected",
        Access::Private => "private",
    }
}

fn aligned(align: Option<Align>) -> String {
    align.map_or(String::new(), |it| {
        format!("__attribute__((__aligned__({}))) ", it.get())
    })
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}
