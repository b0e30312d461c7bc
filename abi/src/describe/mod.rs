//! Types, names and positions as people write them, for messages, reports and debuggers.

mod dependent;

use std::cell::Cell;

use crate::types::FUNDAMENTAL;
use crate::{
    Designated, FieldId, Function, FunctionId, FunctionType, Id, Location, Model, Name, Qualifiers,
    RefQualifier, Scope, TemplateArgument, Type, TypeId, Unqualified,
};

impl Model {
    /// A position as `file:line:column`, for [`Error::at`](crate::Error::at).
    pub fn position(&self, location: Option<Location>) -> Option<String> {
        let location = location.filter(|location| self.owns(location.file()))?;
        let file = &self[location.file()];
        Some(format!("{file}:{}:{}", location.line(), location.column()))
    }

    /// A name with its scopes, such as `geometry::Shape::area`. Beyond thousands of parts, the rest
    /// is `...`. The wording of descriptions may change.
    pub fn describe_name(&self, name: &Name) -> String {
        let is_ours = self.check_mentions(name).is_ok();
        self.describe(is_ours, Reader::Person, |describer| describer.name(name))
    }

    /// A type as C++ spells it, such as `int (*)[3]`.
    pub fn describe_type(&self, ty: TypeId) -> String {
        self.describe(self.owns(ty), Reader::Person, |describer| describer.ty(ty))
    }

    /// A function with its parameters, such as `Shape::scale(double) const`.
    pub fn describe_function(&self, id: FunctionId) -> String {
        self.describe(self.owns(id), Reader::Person, |describer| {
            describer.name(self[id].name()) + &describer.parameters(self.signature_of(id))
        })
    }

    /// The same for a function that has a function type, and may not have been added.
    pub(crate) fn describe_declaration(&self, function: &Function) -> String {
        self.describe(true, Reader::Person, |describer| {
            describer.name(function.name()) + &describer.parameters(self.type_of(function))
        })
    }

    /// A data member with its class, such as `Shape::sides`.
    pub fn describe_field(&self, id: FieldId) -> String {
        let class = self.describe_type(id.class().ty());
        match self.field(id).map(|field| field.name()) {
            Ok("") | Err(_) => format!("{class}::(field {})", id.index()),
            Ok(name) => format!("{class}::{name}"),
        }
    }

    /// The last part of a name, with its template arguments as a demangler prints them. A debugger
    /// finds an object's dynamic type by the demangled name of its virtual table.
    pub fn name_for_debugger(&self, name: &Name) -> String {
        self.describe(true, Reader::Debugger, |describer| {
            describer.last_part(name)
        })
    }

    fn describe(
        &self,
        is_ours: bool,
        reader: Reader,
        write: impl FnOnce(Describer) -> String,
    ) -> String {
        if !is_ours {
            return "(something of another module)".to_owned();
        }
        write(Describer {
            model: self,
            reader,
            levels_left: LEVELS,
            parts_left: &Cell::new(PARTS),
        })
    }
}

/// How deeply names and types are spelled out, and how many of them in all. Types share their parts,
/// so a full spelling can be exponentially longer than the source.
const LEVELS: u32 = 192;
const PARTS: u32 = 4096;
const ELIDED: &str = "...";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    Person,
    Debugger,
}

#[derive(Clone, Copy)]
struct Describer<'m> {
    model: &'m Model,
    reader: Reader,
    levels_left: u32,
    parts_left: &'m Cell<u32>,
}

impl Describer<'_> {
    /// The describer for one more part, unless there is no room for it.
    fn descend(self) -> Option<Self> {
        self.parts_left.set(self.parts_left.get().checked_sub(1)?);
        let levels_left = self.levels_left.checked_sub(1)?;
        Some(Self {
            levels_left,
            ..self
        })
    }

    fn name(self, name: &Name) -> String {
        (self.descend()).map_or(ELIDED.to_owned(), |describer| describer.scoped(name))
    }

    fn scoped(self, name: &Name) -> String {
        let scope = match (self.model.enclosing(name), name.scope()) {
            (Some(enclosing), _) => self.name(enclosing),
            (None, Scope::Dependent(ty)) => self.ty(ty),
            (None, _) => return self.last_part(name),
        };
        scope + "::" + &self.last_part(name)
    }

    fn last_part(self, name: &Name) -> String {
        let class = self
            .model
            .enclosing(name)
            .and_then(Name::identifier)
            .unwrap_or("(unnamed)");
        let mut text = match name.unqualified() {
            Unqualified::Identifier(identifier) | Unqualified::AnonymousUnion(identifier) => {
                identifier.clone()
            }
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
            Unqualified::Closure(..) => {
                format!("(lambda {})", name.ordinal().unwrap_or(name.occurrence()))
            }
            Unqualified::Bindings(names) => format!("[{}]", names.join(", ")),
            Unqualified::TemplateParameter(position) => format!("${position}"),
            Unqualified::InnerTemplateParameter(depth, position) => format!("${depth}.{position}"),
            Unqualified::ParameterObject(value) => self.argument(value),
        };
        let Some(arguments) = name.arguments() else {
            return text;
        };
        text += if text.ends_with('<') { " <" } else { "<" };
        text += &self.arguments(arguments);
        let end = if self.reader == Reader::Debugger && text.ends_with('>') {
            " >"
        } else {
            ">"
        };
        text + end
    }

    fn integer(self, ty: TypeId, value: i128) -> String {
        let suffix = match ty {
            TypeId::BOOL => return (value != 0).to_string(),
            _ if self.reader == Reader::Person => "",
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

    fn designated(self, target: &Designated) -> String {
        self.name(match target {
            &Designated::Function(id) => self.model[id].name(),
            &Designated::Variable(id) => self.model[id].name(),
            Designated::Field(name) => name,
        })
    }

    fn argument(self, argument: &TemplateArgument) -> String {
        match argument {
            &TemplateArgument::Type(ty) => self.ty(ty),
            TemplateArgument::Template(name) => self.name(name),
            &TemplateArgument::Integer(ty, value) => self.integer(ty, value),
            TemplateArgument::WideInteger(_, digits) => digits.to_string(),
            &TemplateArgument::Float(ty, bits) => format!("({})[{bits:x}]", self.ty(ty)),
            TemplateArgument::Null(_) => "nullptr".to_owned(),
            TemplateArgument::Braced(ty, parts) => {
                format!("{}{{{}}}", self.ty(*ty), self.arguments(parts))
            }
            TemplateArgument::Address(target) => format!("&{}", self.designated(target)),
            TemplateArgument::Reference(target) => self.designated(target),
            TemplateArgument::Pack(parts) => self.arguments(parts),
            TemplateArgument::Parameter(position) => format!("${position}"),
            TemplateArgument::ParameterExpansion(position) => format!("${position}..."),
            TemplateArgument::Declared(_, argument) | TemplateArgument::Matching(_, argument) => {
                self.argument(argument)
            }
            TemplateArgument::MemberTemplate(name) => self.id_expression(name),
            TemplateArgument::TemplateExpansion(pattern) => self.argument(pattern) + "...",
            &TemplateArgument::Expression(id) => self.expression(id),
            TemplateArgument::Opaque => "?".to_owned(),
        }
    }

    fn ty(self, ty: TypeId) -> String {
        self.around(ty, String::new())
    }

    /// The declaration of `declarator` as a `ty`.
    fn around(self, ty: TypeId, declarator: String) -> String {
        match self.descend() {
            Some(describer) => describer.declaration(ty, declarator),
            None => ELIDED.to_owned() + &declarator,
        }
    }

    fn parameters(self, function: &FunctionType) -> String {
        let parameters = function.parameters().iter();
        let mut parameters: Vec<String> = parameters.map(|&ty| self.ty(ty)).collect();
        parameters.extend(function.is_variadic().then(|| "...".to_owned()));
        let reference = match function.ref_qualifier() {
            RefQualifier::None => "",
            RefQualifier::LValue => " &",
            RefQualifier::RValue => " &&",
        };
        let (parameters, qualifiers) = (parameters.join(", "), spell(function.qualifiers()));
        let convention = match function.convention() {
            crate::Convention::SystemV => "",
            crate::Convention::Microsoft => " __attribute__((ms_abi))",
        };
        format!("({parameters}){qualifiers}{reference}{convention}")
    }

    fn declaration(self, ty: TypeId, declarator: String) -> String {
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
                return self.around(function.result(), declarator + &self.parameters(function));
            }
            Type::Qualified(qualifiers, inner) => {
                return self.around(inner, spell(qualifiers) + &declarator);
            }
            Type::BitInt {
                is_signed: true,
                width,
            } => format!("_BitInt({width})"),
            Type::BitInt { width, .. } => format!("unsigned _BitInt({width})"),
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

pub(crate) fn spell(qualifiers: Qualifiers) -> String {
    let words = [
        (Qualifiers::CONST, " const"),
        (Qualifiers::VOLATILE, " volatile"),
        (Qualifiers::RESTRICT, " __restrict"),
    ];
    let present = words.iter().filter(|(one, _)| qualifiers.contains(*one));
    present.map(|&(_, word)| word).collect()
}
