//! Types, names and positions as people write them, for messages and reports.

use crate::types::FUNDAMENTAL;
use crate::{Id, Location, Model, Name, Qualifiers, Scope, Type, TypeId, Unqualified};

impl Model {
    /// A position as `file:line:column`, for [`Error::at`](crate::Error::at).
    pub fn position(&self, location: Option<Location>) -> Option<String> {
        let location = location.filter(|location| self.owns(location.file()))?;
        let file = &self[location.file()];
        Some(format!("{file}:{}:{}", location.line(), location.column()))
    }

    /// A name with its scopes, such as `geometry::Shape::area`.
    pub fn describe_name(&self, name: &Name) -> String {
        let enclosing = match name.scope() {
            Scope::Global => None,
            Scope::Namespace(id) => Some(&self[id]),
            Scope::Class(id) => Some(self[id].name()),
            Scope::Function(id) => Some(self[id].name()),
        };
        let class = || match enclosing.map(Name::unqualified) {
            Some(Unqualified::Identifier(identifier)) => identifier.as_str(),
            _ => "",
        };
        let last = match name.unqualified() {
            Unqualified::Identifier(identifier) => identifier.clone(),
            Unqualified::Constructor => class().to_owned(),
            Unqualified::Destructor => format!("~{}", class()),
        };
        match enclosing {
            Some(enclosing) => format!("{}::{last}", self.describe_name(enclosing)),
            None => last,
        }
    }

    /// A type as C++ spells it, such as `int (*)[3]`.
    pub fn describe_type(&self, ty: TypeId) -> String {
        self.describe_around(ty, String::new())
    }

    /// The declaration of `declarator` as a `ty`.
    fn describe_around(&self, ty: TypeId, declarator: String) -> String {
        let indirect = |inner: TypeId, sign: &str| match self[inner] {
            Type::Array(..) | Type::Function(_) => {
                self.describe_around(inner, format!(" ({}{declarator})", sign.trim_start()))
            }
            _ => self.describe_around(inner, format!("{sign}{declarator}")),
        };
        let base = match self[ty] {
            Type::Pointer(inner) => return indirect(inner, "*"),
            Type::LValueReference(inner) => return indirect(inner, "&"),
            Type::RValueReference(inner) => return indirect(inner, "&&"),
            Type::MemberPointer(class, member) => {
                return indirect(member, &format!(" {}::*", self.describe_type(class)));
            }
            Type::Array(element, length) => {
                let length = length.map_or(String::new(), |length| length.to_string());
                return self.describe_around(element, format!("{declarator}[{length}]"));
            }
            Type::Function(ref function) => {
                let parameters = function.parameters().iter();
                let mut parameters: Vec<String> =
                    parameters.map(|&ty| self.describe_type(ty)).collect();
                parameters.extend(function.is_variadic().then(|| "...".to_owned()));
                let (parameters, after) = (parameters.join(", "), spell(function.qualifiers()));
                let declarator = format!("{declarator}({parameters}){after}");
                return self.describe_around(function.result(), declarator);
            }
            Type::Qualified(qualifiers, inner) => {
                return self.describe_around(inner, spell(qualifiers) + &declarator);
            }
            Type::Complex(part) => format!("_Complex {}", self.describe_type(part)),
            Type::Vector(lane, lanes) => format!("{} vector[{lanes}]", self.describe_type(lane)),
            Type::Atomic(inner) => format!("_Atomic({})", self.describe_type(inner)),
            Type::Class(id) => self.describe_name(self[id].name()),
            Type::Enum(id) => self.describe_name(self[id].name()),
            Type::Dependent(_) => "<dependent type>".to_owned(),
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
