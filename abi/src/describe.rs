//! Types, names and positions as people write them, for messages, reports and debuggers.

use std::cell::Cell;

use crate::types::FUNDAMENTAL;
use crate::{
    Dependent, Designated, Id, Location, Model, Name, Qualifiers, Scope, TemplateArgument, Type,
    TypeId, Unqualified,
};

impl Model {
    /// A position as `file:line:column`, for [`Error::at`](crate::Error::at).
    pub fn position(&self, location: Option<Location>) -> Option<String> {
        let location = location.filter(|location| self.owns(location.file()))?;
        let file = &self[location.file()];
        Some(format!("{file}:{}:{}", location.line(), location.column()))
    }

    /// A name with its scopes, such as `geometry::Shape::area`.
    pub fn describe_name(&self, name: &Name) -> String {
        Describer::new(self).name(name)
    }

    /// A type as C++ spells it, such as `int (*)[3]`.
    pub fn describe_type(&self, ty: TypeId) -> String {
        Describer::new(self).ty(ty)
    }

    /// The last part of a name, with its template arguments as a demangler prints them. A debugger
    /// finds an object's dynamic type by the demangled name of its virtual table.
    pub fn name_for_debugger(&self, name: &Name) -> String {
        let describer = Describer {
            model: self,
            levels_left: DEBUGGER_LEVELS,
            arguments_left: Some(&Cell::new(DEBUGGER_ARGUMENTS)),
        };
        describer.last_part(name)
    }
}

/// How deeply template arguments are spelled out. Types share their parts, so a full spelling can
/// be exponentially longer than the source.
const ARGUMENT_LEVELS: u32 = 3;
/// The same for a debugger, and how many arguments are spelled out in all.
const DEBUGGER_LEVELS: u32 = 64;
const DEBUGGER_ARGUMENTS: usize = 1024;

#[derive(Clone, Copy)]
struct Describer<'m> {
    model: &'m Model,
    levels_left: u32,
    /// `None` unless the text is for a debugger.
    arguments_left: Option<&'m Cell<usize>>,
}

impl<'m> Describer<'m> {
    fn new(model: &'m Model) -> Self {
        Self {
            model,
            levels_left: ARGUMENT_LEVELS,
            arguments_left: None,
        }
    }

    fn enclosing(self, name: &Name) -> Option<&'m Name> {
        let model = self.model;
        match name.scope() {
            Scope::Global | Scope::Dependent(_) => None,
            Scope::Namespace(id) | Scope::Initialiser(id) => Some(&model[id]),
            Scope::Class(id) => Some(model[id].name()),
            Scope::Function(id) | Scope::DefaultArgument(id, _) => Some(model[id].name()),
        }
    }

    fn name(self, name: &Name) -> String {
        let scope = match (self.enclosing(name), name.scope()) {
            (Some(enclosing), _) => self.name(enclosing),
            (None, Scope::Dependent(ty)) => self.ty(ty),
            (None, _) => return self.last_part(name),
        };
        scope + "::" + &self.last_part(name)
    }

    fn last_part(self, name: &Name) -> String {
        let class = self
            .enclosing(name)
            .and_then(Name::identifier)
            .unwrap_or("(unnamed)");
        let mut text = match name.unqualified() {
            Unqualified::Identifier(identifier) => identifier.clone(),
            Unqualified::Constructor => class.to_owned(),
            Unqualified::Destructor => format!("~{class}"),
            Unqualified::Operator(word) if word.starts_with(char::is_alphabetic) => {
                format!("operator {word}")
            }
            Unqualified::Operator(sign) => format!("operator{sign}"),
            &Unqualified::Conversion(ty) => format!("operator {}", self.ty(ty)),
            Unqualified::LiteralOperator(suffix) => format!("operator\"\"{suffix}"),
            Unqualified::AnonymousNamespace => "(anonymous namespace)".to_owned(),
            Unqualified::UnnamedType => format!("(unnamed type {})", name.occurrence()),
            Unqualified::Closure(..) => format!("(lambda {})", name.occurrence()),
            Unqualified::Bindings(names) => format!("[{}]", names.join(", ")),
            Unqualified::TemplateParameter(position) => format!("${position}"),
        };
        let Some(arguments) = name.arguments() else {
            return text;
        };
        let left = self
            .arguments_left
            .map(|left| left.replace(left.get().saturating_sub(arguments.len())));
        let Some(levels_left) = self.levels_left.checked_sub(1).filter(|_| left != Some(0)) else {
            return text + "<...>";
        };
        let is_for_debugger = left.is_some();
        text += if text.ends_with('<') { " <" } else { "<" };
        text += &Self {
            levels_left,
            ..self
        }
        .arguments(arguments);
        let end = if is_for_debugger && text.ends_with('>') {
            " >"
        } else {
            ">"
        };
        text + end
    }

    fn integer(self, ty: TypeId, value: i128) -> String {
        let suffix = match ty {
            TypeId::BOOL => return (value != 0).to_string(),
            _ if self.arguments_left.is_none() => "",
            TypeId::INT => "",
            TypeId::UNSIGNED_INT => "u",
            TypeId::LONG => "l",
            TypeId::UNSIGNED_LONG => "ul",
            TypeId::LONG_LONG => "ll",
            TypeId::UNSIGNED_LONG_LONG => "ull",
            _ => return format!("({}){value}", self.ty(ty)),
        };
        format!("{value}{suffix}")
    }

    fn arguments(self, arguments: &[TemplateArgument]) -> String {
        let spelled = arguments.iter().map(|argument| self.argument(argument));
        let spelled: Vec<String> = spelled.filter(|text| !text.is_empty()).collect();
        spelled.join(", ")
    }

    fn argument(self, argument: &TemplateArgument) -> String {
        let designated = |target: &Designated| match target {
            &Designated::Function(id) => self.name(self.model[id].name()),
            &Designated::Variable(id) => self.name(self.model[id].name()),
            Designated::Field(name) => self.name(name),
        };
        match argument {
            &TemplateArgument::Type(ty) => self.ty(ty),
            TemplateArgument::Template(name) => self.name(name),
            &TemplateArgument::Integer(ty, value) => self.integer(ty, value),
            &TemplateArgument::Float(ty, bits) => format!("({})[{bits:x}]", self.ty(ty)),
            TemplateArgument::Null(_) => "nullptr".to_owned(),
            TemplateArgument::Braced(ty, parts) => {
                format!("{}{{{}}}", self.ty(*ty), self.arguments(parts))
            }
            TemplateArgument::Address(target) => format!("&{}", designated(target)),
            TemplateArgument::Reference(target) => designated(target),
            TemplateArgument::Pack(parts) => self.arguments(parts),
            TemplateArgument::Parameter(position) => format!("${position}"),
            TemplateArgument::ParameterExpansion(position) => format!("${position}..."),
            TemplateArgument::Declared(_, argument) => self.argument(argument),
            TemplateArgument::Opaque => "?".to_owned(),
        }
    }

    fn dependent(self, ty: &Dependent) -> String {
        match *ty {
            Dependent::Parameter(position) | Dependent::ParameterPack(position) => {
                format!("${position}")
            }
            Dependent::Expansion(pattern) => self.ty(pattern) + "...",
            Dependent::Named(ref name) => self.name(name),
            Dependent::Array(element, length) => format!("{}[${length}]", self.ty(element)),
            Dependent::Auto => "auto".to_owned(),
            Dependent::DecltypeAuto => "decltype(auto)".to_owned(),
            Dependent::Opaque => "?".to_owned(),
        }
    }

    fn ty(self, ty: TypeId) -> String {
        self.around(ty, String::new())
    }

    /// The declaration of `declarator` as a `ty`.
    fn around(self, ty: TypeId, declarator: String) -> String {
        let indirect = |inner: TypeId, sign: &str| match self.model[inner] {
            Type::Array(..) | Type::Function(_) => {
                self.around(inner, format!(" ({}{declarator})", sign.trim_start()))
            }
            _ => self.around(inner, format!("{sign}{declarator}")),
        };
        let base = match self.model[ty] {
            Type::Pointer(inner) => return indirect(inner, "*"),
            Type::LValueReference(inner) => return indirect(inner, "&"),
            Type::RValueReference(inner) => return indirect(inner, "&&"),
            Type::MemberPointer(class, member) => {
                return indirect(member, &format!(" {}::*", self.ty(class)));
            }
            Type::Array(element, length) => {
                let length = length.map_or(String::new(), |length| length.to_string());
                return self.around(element, format!("{declarator}[{length}]"));
            }
            Type::Function(ref function) => {
                let parameters = function.parameters().iter();
                let mut parameters: Vec<String> = parameters.map(|&ty| self.ty(ty)).collect();
                parameters.extend(function.is_variadic().then(|| "...".to_owned()));
                let (parameters, after) = (parameters.join(", "), spell(function.qualifiers()));
                let declarator = format!("{declarator}({parameters}){after}");
                return self.around(function.result(), declarator);
            }
            Type::Qualified(qualifiers, inner) => {
                return self.around(inner, spell(qualifiers) + &declarator);
            }
            Type::Complex(part) => format!("_Complex {}", self.ty(part)),
            Type::Vector(lane, lanes) => format!("{} vector[{lanes}]", self.ty(lane)),
            Type::Atomic(inner) => format!("_Atomic({})", self.ty(inner)),
            Type::Class(id) => self.name(self.model[id].name()),
            Type::Enum(id) => self.name(self.model[id].name()),
            Type::Dependent(ref dependent) => self.dependent(dependent),
            Type::Void | Type::Bool | Type::Integer(_) | Type::Float(_) | Type::NullPtr => {
                FUNDAMENTAL[ty.index()].0.to_owned()
            }
        };
        base + &declarator
    }
}

fn spell(qualifiers: Qualifiers) -> String {
    let words = [
        (Qualifiers::CONST, " const"),
        (Qualifiers::VOLATILE, " volatile"),
        (Qualifiers::RESTRICT, " __restrict"),
    ];
    let present = words.iter().filter(|(one, _)| qualifiers.contains(*one));
    present.map(|&(_, word)| word).collect()
}
