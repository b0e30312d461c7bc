//! Shows C++ the model's types, each under an alias.
//!
//! A type that was imported is Clang's own. A class or an enumeration of the front end's gets a
//! mirror: a declaration with the same name, which the importer then takes for the original.
//!
//! ```text
//! geometry::Point*      namespace geometry { struct Point; using l1 = Point; }
//!                       using t1 = geometry::l1;    using t2 = t1*;
//! ```

use cxxlift_abi::{
    ClassId, ClassKey, Convention, Error, FunctionId, FunctionType, Linkage, Model, Name,
    Qualifiers, RefQualifier, Result, Scope, TemplateArgument, Type, TypeId, Unqualified,
    Visibility,
};
use cxxlift_lowering::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::open::{Open, uses_failure};

/// What every name that is made up starts with.
pub(crate) const PREFIX: &str = "__cxxlift_";

#[derive(Default)]
pub(super) struct Mirror {
    aliases: FxHashMap<TypeId, String>,
    /// What each alias has ever stood for.
    meanings: FxHashMap<String, TypeId>,
    /// For each mirror with a made-up name, what the model calls it within its namespace.
    true_names: FxHashMap<String, String>,
    /// The front end's own enumerations.
    pub(super) enums: FxHashSet<TypeId>,
    /// The functions that have been exposed.
    pub(super) functions: FxHashSet<FunctionId>,
    /// The front end's classes that C++ knows of.
    pub(super) classes: FxHashMap<ClassId, Shown>,
    /// Those that may have a definition to show.
    pub(super) waiting: Vec<ClassId>,
    /// How many of the model's defined classes have been looked at.
    pub(super) classes_seen: usize,
}

/// Where a mirror is declared.
#[derive(Clone)]
pub(super) struct Home {
    /// The namespaces, outermost first. The unnamed one has an empty name.
    namespaces: Vec<String>,
    /// It has internal linkage, although none of those is unnamed.
    is_internal: bool,
    pub(super) name: String,
}

pub(super) struct Shown {
    pub(super) home: Home,
    /// The template whose instances are its friends.
    pub(super) friend: String,
    /// The members that C++ knows by another name than their own, with that name.
    pub(super) renamed: FxHashMap<String, String>,
    /// How its definition has fared, once that has been begun.
    pub(super) definition: Option<Result<()>>,
}

impl Home {
    /// Puts declarations into its namespace.
    pub(super) fn enclose(&self, declarations: &str) -> String {
        let open = self
            .namespaces
            .iter()
            .map(|it| format!("namespace {it} {{ "));
        let close = " }".repeat(self.namespaces.len());
        let open: String = open.collect();
        match self.is_internal {
            // These are inline, so that argument-dependent lookup still reaches the namespace.
            true => format!(
                "{open}inline namespace {PREFIX}internal {{ inline namespace {{ {declarations} }} }}{close}"
            ),
            false => format!("{open}{declarations}{close}"),
        }
    }

    pub(super) fn qualifier(&self) -> String {
        let named = self.namespaces.iter().filter(|it| !it.is_empty());
        named.map(|it| format!("{it}::")).collect()
    }
}

impl Mirror {
    pub(super) fn is_empty(&self) -> bool {
        self.aliases.is_empty() && self.classes.is_empty()
    }

    /// A message with the model's names in the place of those that were made up.
    pub(super) fn reword(&self, model: &Model, message: &str) -> String {
        let message = message.replace(&format!("{PREFIX}internal::"), "");
        let words = message.split_inclusive(|it: char| !is_in_word(it));
        let reword = |piece: &str| {
            let (word, rest) = piece.split_at(piece.trim_end_matches(|it| !is_in_word(it)).len());
            match (self.meanings.get(word), self.true_names.get(word)) {
                (Some(&ty), _) => model.describe_type(ty) + rest,
                (_, Some(name)) => name.clone() + rest,
                _ => piece.strip_prefix(PREFIX).unwrap_or(piece).to_owned(),
            }
        };
        words.map(reword).collect()
    }

    /// What C++ calls a member of one of the front end's classes or of their bases, if not its own name.
    pub(super) fn renamed(&self, model: &Model, class: ClassId, member: &str) -> Option<&str> {
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(class) = pending.pop() {
            let Some(shown) = self.classes.get(&class).filter(|_| seen.insert(class)) else {
                continue;
            };
            if let Some(name) = shown.renamed.get(member) {
                return Some(name);
            }
            let bases = model.definition(class).map_or(&[][..], |it| it.bases());
            pending.extend(bases.iter().map(|base| base.class()));
        }
        None
    }

    /// After a class has failed, each type must be looked at again, since it may be made of that one.
    pub(super) fn forget_aliases(&mut self) {
        self.aliases.clear();
    }
}

impl Open<'_> {
    /// An identifier that stands for a type in C++. Call [`Self::update_mirrors`] before using it.
    pub(super) fn spell(&mut self, module: &mut Module, ty: TypeId) -> Result<String> {
        if let Some(alias) = self.mirror.aliases.get(&ty) {
            return Ok(alias.clone());
        }
        let alias = format!("__cxxlift_type{}", self.fresh_number());
        let (importer, unit) = (&self.definer.importer, self.dialogue.unit());
        let imported = match *module.model().get(ty)? {
            Type::Class(id) if !module.model().is_defined(id) || importer.has_defined(id) => {
                importer
                    .class_decl(id)
                    .and_then(|it| it.declared_type(unit))
            }
            _ => importer.enum_type(ty),
        };
        if let Some(imported) = imported {
            self.check()?;
            self.dialogue.declare_alias(&alias, imported);
            // Flags can make an error of a name that is reserved, but this one is ours.
            self.dialogue.take_diagnostics();
        } else {
            let text = self.describe(module, ty)?;
            self.declare(&format!("using {alias} = {text};"))?;
            if let Type::Class(_) | Type::Enum(_) = module.model()[ty] {
                let mirror = self
                    .dialogue
                    .aliased_type(&alias)
                    .ok_or_else(uses_failure)?;
                self.importer().adopt_type(module, mirror, ty);
            }
        }
        self.mirror.aliases.insert(ty, alias.clone());
        self.mirror.meanings.insert(alias.clone(), ty);
        Ok(alias)
    }

    fn describe(&mut self, module: &mut Module, ty: TypeId) -> Result<String> {
        let structure = module.model()[ty].clone();
        let mut spell = |part| self.spell(module, part);
        Ok(match structure {
            Type::NullPtr => "decltype(nullptr)".to_owned(),
            Type::Void | Type::Bool | Type::Integer(_) | Type::Float(_) | Type::BitInt { .. } => {
                module.model().describe_type(ty)
            }
            Type::Complex(half) => format!("_Complex {}", module.model().describe_type(half)),
            Type::Vector(lane, lanes) => {
                let lane = spell(lane)?;
                format!("{lane} __attribute__((__vector_size__({lanes} * sizeof({lane}))))")
            }
            Type::Pointer(to) => format!("{}*", spell(to)?),
            Type::LValueReference(to) => format!("{}&", spell(to)?),
            Type::RValueReference(to) => format!("{}&&", spell(to)?),
            Type::Array(element, Some(length)) => format!("{}[{length}]", spell(element)?),
            Type::Array(element, None) => format!("{}[]", spell(element)?),
            Type::MemberPointer(class, to) => format!("{} {}::*", spell(to)?, spell(class)?),
            Type::Atomic(value) => format!("_Atomic({})", spell(value)?),
            Type::Qualified(added, inner) => format!("{}{}", spell(inner)?, qualifiers(added)),
            Type::Function(function) => {
                let result = spell(function.result())?;
                let rest = self.parameter_list(module, &function, "")?;
                format!("{}{result}{rest}", convention(&function))
            }
            Type::Class(class) => self.declare_class(module.model(), class)?,
            Type::Enum(id) => {
                let underlying = self.spell(module, module.model()[id].underlying())?;
                let declaration = &module.model()[id];
                let home = self.home(module.model(), declaration.name(), declaration.linkage());
                self.mirror.enums.insert(ty);
                self.declare_tag(&home, "enum", &format!(" : {underlying}"), "")?
            }
            _ => {
                let name = module.model().describe_type(ty);
                return Err(Error::new(format!("C++ cannot be given the type '{name}'")));
            }
        })
    }

    /// What follows the name in a function's declarator. `prefix` comes before the first parameter.
    pub(super) fn parameter_list(
        &mut self,
        module: &mut Module,
        function: &FunctionType,
        prefix: &str,
    ) -> Result<String> {
        let parameters = function.parameters().iter();
        let parameters = parameters.map(|&ty| self.spell(module, ty));
        let mut parameters: Vec<String> = parameters.collect::<Result<_>>()?;
        parameters.extend(function.is_variadic().then(|| "...".to_owned()));
        Ok(format!(
            "({prefix}{}){}{} noexcept({})",
            parameters.join(", "),
            qualifiers(function.qualifiers()),
            match function.ref_qualifier() {
                RefQualifier::None => "",
                RefQualifier::LValue => " &",
                RefQualifier::RValue => " &&",
            },
            function.is_noexcept()
        ))
    }

    /// A template's argument.
    pub(super) fn spell_argument(
        &mut self,
        module: &mut Module,
        argument: &TemplateArgument,
    ) -> Result<String> {
        Ok(match *argument {
            TemplateArgument::Type(ty) => self.spell(module, ty)?,
            TemplateArgument::Null(ty) => format!("({})nullptr", self.spell(module, ty)?),
            TemplateArgument::Integer(ty, value) => {
                let (high, low) = ((value >> 64) as u64, value as u64);
                let ty = self.spell(module, ty)?;
                format!("({ty})(__int128)((unsigned __int128){high}u << 64 | {low}u)")
            }
            TemplateArgument::Pack(ref arguments) => self.spell_arguments(module, arguments)?,
            _ => {
                return Err(Error::new(
                    "only a type, an integer or a null pointer can be passed as a template's \
                    argument: write any other in the name",
                ));
            }
        })
    }

    pub(super) fn spell_arguments(
        &mut self,
        module: &mut Module,
        arguments: &[TemplateArgument],
    ) -> Result<String> {
        let all = arguments.iter().map(|it| self.spell_argument(module, it));
        let mut all: Vec<String> = all.collect::<Result<_>>()?;
        all.retain(|it| !it.is_empty());
        Ok(all.join(", "))
    }

    /// Declares a class's mirror, and gives a way to write it.
    fn declare_class(&mut self, model: &Model, class: ClassId) -> Result<String> {
        let declaration = &model[class];
        if !self.mirror.classes.contains_key(&class) {
            let shown = Shown {
                home: self.home(model, declaration.name(), declaration.linkage()),
                friend: format!("__cxxlift_friend{}", self.fresh_number()),
                renamed: FxHashMap::default(),
                definition: None,
            };
            self.declare(&format!("template <int> struct {};", shown.friend))?;
            self.mirror.classes.insert(class, shown);
        }
        let shown = &self.mirror.classes[&class];
        shown.definition.clone().transpose()?;
        let attribute = match declaration.visibility() {
            Visibility::Hidden => "__attribute__((__visibility__(\"hidden\"))) ",
            _ => "",
        };
        self.mirror.waiting.push(class);
        self.declare_tag(&shown.home.clone(), key(declaration.key()), "", attribute)
    }

    fn declare_tag(
        &mut self,
        home: &Home,
        key: &str,
        base: &str,
        attribute: &str,
    ) -> Result<String> {
        let (name, alias) = (&home.name, format!("__cxxlift_tag{}", self.fresh_number()));
        let text = format!("{key} {attribute}{name}{base}; using {alias} = {key} {name};");
        self.declare(&home.enclose(&text))?;
        Ok(format!("::{}{alias}", home.qualifier()))
    }

    /// An entity is in the namespace that encloses it, where argument-dependent lookup searches. One that
    /// is a member, local, unnamed or a template's instance has a made-up name there.
    pub(super) fn home(&mut self, model: &Model, name: &Name, linkage: Linkage) -> Home {
        let (mut namespaces, mut scope) = (Vec::new(), name.scope());
        loop {
            scope = match scope {
                Scope::Class(id) => model[id].name().scope(),
                Scope::Function(id) => model[id].name().scope(),
                _ => break,
            };
        }
        let is_plain = scope == name.scope()
            && matches!(scope, Scope::Global | Scope::Namespace(_))
            && name.arguments().is_none();
        while let Scope::Namespace(id) = scope {
            namespaces.insert(
                0,
                match model[id].unqualified() {
                    Unqualified::AnonymousNamespace => String::new(),
                    _ => self.identifier(model[id].identifier().unwrap_or_default()),
                },
            );
            scope = model[id].scope();
        }
        let mut home = Home {
            is_internal: linkage == Linkage::Internal && !namespaces.contains(&String::new()),
            namespaces,
            name: self.identifier(name.identifier().unwrap_or_default()),
        };
        if !is_plain || name.identifier().is_none() {
            home.name = format!("{PREFIX}name{}", self.fresh_number());
            let whole = model.describe_name(name);
            let within = whole.strip_prefix(&home.qualifier()).unwrap_or(&whole);
            (self.mirror.true_names).insert(home.name.clone(), within.to_owned());
        }
        home
    }

    /// An identifier of the model's, or if C++ would not take it for one, always the same other.
    pub(super) fn identifier(&self, name: &str) -> String {
        let is_plain =
            name.chars().all(is_in_word) && name.starts_with(|it: char| !it.is_numeric());
        match is_plain && !self.dialogue.is_reserved(name) {
            true => name.to_owned(),
            false => name.bytes().fold(PREFIX.to_owned(), |text, byte| {
                match byte.is_ascii_alphanumeric() {
                    true => format!("{text}{}", byte as char),
                    false => format!("{text}_{byte:02x}"),
                }
            }),
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

pub(super) fn key(key: ClassKey) -> &'static str {
    match key {
        ClassKey::Union => "union",
        _ => "struct",
    }
}

pub(super) fn convention(function: &FunctionType) -> &'static str {
    match function.convention() {
        Convention::Microsoft => "__attribute__((__ms_abi__)) ",
        _ => "",
    }
}

fn qualifiers(given: Qualifiers) -> String {
    let all = [
        (Qualifiers::CONST, " const"),
        (Qualifiers::VOLATILE, " volatile"),
        (Qualifiers::RESTRICT, " __restrict"),
    ];
    let present = all.into_iter().filter(|it| given.contains(it.0));
    present.map(|it| it.1).collect()
}
