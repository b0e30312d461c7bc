//! Compression (section 5.1.10): a component that recurs is written as its number, and a few
//! names of the standard library have abbreviations.

use cxxlift_abi::{Model, Name, Result, Scope, TemplateArgument, Type, TypeId, Unqualified};
use rustc_hash::FxHashMap;

use super::Mangler;

/// A candidate for substitution.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Component<'m> {
    Type(TypeId),
    /// A namespace, or the prefix of a closure in an initialiser.
    Scope(Scope),
    /// A template. Function templates of one name differ in their type.
    Template(Scope, &'m Unqualified, Option<TypeId>),
}

impl<'m> Component<'m> {
    /// The template that a name is, or is a specialisation of.
    pub(super) fn template(name: &'m Name) -> Self {
        Self::Template(name.scope(), name.unqualified(), name.written_type())
    }
}

/// The components met so far, and their numbers.
#[derive(Default)]
pub(super) struct Substitutions<'m> {
    numbers: FxHashMap<Component<'m>, u32>,
    count: u32,
}

impl Substitutions<'_> {
    pub(super) fn count(&self) -> u32 {
        self.count
    }

    /// Gives a number to a component that cannot recur.
    pub(super) fn skip_number(&mut self) {
        self.count += 1;
    }

    /// Forgets all but the first components.
    pub(super) fn truncate(&mut self, count: u32) {
        if count < self.count {
            self.numbers.retain(|_, number| *number < count);
            self.count = count;
        }
    }
}

impl<'m> Mangler<'m> {
    /// Writes a component's substitution if it has one. Otherwise runs `write` and gives it one.
    pub(super) fn substitutable(
        &mut self,
        component: Component<'m>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if let Some(abbreviation) = abbreviation(self.model, component) {
            return self.text(abbreviation);
        }
        if let Some(&number) = self.substitutions.numbers.get(&component) {
            self.out.push('S');
            self.sequence_number(number);
            return Ok(());
        }
        self.nested(write)?;
        let Substitutions { numbers, count } = &mut self.substitutions;
        numbers.insert(component, *count);
        *count += 1;
        Ok(())
    }
}

/// Whether a scope is `::std` itself, and not an inline namespace in it.
pub(super) fn is_std(model: &Model, scope: Scope) -> bool {
    matches!(scope, Scope::Namespace(id)
        if model[id].scope() == Scope::Global && model[id].identifier() == Some("std"))
}

fn abbreviation(model: &Model, component: Component<'_>) -> Option<&'static str> {
    match component {
        Component::Template(scope, Unqualified::Identifier(identifier), None) => {
            let abbreviation = match identifier.as_str() {
                "allocator" => "Sa",
                "basic_string" => "Sb",
                _ => return None,
            };
            is_std(model, scope).then_some(abbreviation)
        }
        Component::Type(ty) => {
            let (template, rest) = std_template_of_char(model, ty)?;
            let is = |argument: &TemplateArgument, expected: &str| {
                matches!(*argument, TemplateArgument::Type(ty)
                    if std_template_of_char(model, ty) == Some((expected, &[])))
            };
            let (traits, rest) = rest.split_first()?;
            let abbreviation = match (template, rest) {
                ("basic_string", [allocator]) if is(allocator, "allocator") => "Ss",
                ("basic_istream", []) => "Si",
                ("basic_ostream", []) => "So",
                ("basic_iostream", []) => "Sd",
                _ => return None,
            };
            is(traits, "char_traits").then_some(abbreviation)
        }
        _ => None,
    }
}

/// For `std::name<char, rest...>`, the name and the rest.
fn std_template_of_char(model: &Model, ty: TypeId) -> Option<(&str, &[TemplateArgument])> {
    let Type::Class(class) = model[ty] else {
        return None;
    };
    let name = model[class].name();
    match name.arguments()? {
        [TemplateArgument::Type(TypeId::CHAR), rest @ ..] if is_std(model, name.scope()) => {
            Some((name.identifier()?, rest))
        }
        _ => None,
    }
}
