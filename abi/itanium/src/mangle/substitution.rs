//! Compression (section 5.1.10): a component that recurs is written as its number, and a few
//! names of the standard library have abbreviations.

use std::mem::{replace, take};

use cxxlift_abi::{
    Dependent, FunctionId, Model, Name, Result, Scope, TemplateArgument, Type, TypeId, Unqualified,
};
use rustc_hash::FxHashMap;

use super::Mangler;
use super::types::builtin_type;
use crate::dialect::names::{EQUAL_SPELLINGS_SUBSTITUTED, TEMPLATE_ARGUMENTS_NUMBERED_APART};

/// A candidate for substitution.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Component<'m> {
    Type(TypeId),
    /// A type that the model does not hold: what a code makes of another type.
    Made(&'static str, TypeId),
    /// A namespace, or the prefix of a closure in an initialiser.
    Scope(Scope),
    /// A template. Function templates of one name differ in their type.
    Template(Scope, &'m Unqualified, Option<TypeId>),
    /// A template as an argument, where that is numbered apart from its use in a specialisation.
    TemplateArgument(Scope, &'m Unqualified),
}

impl<'m> Component<'m> {
    pub(super) fn member_template(owner: Option<TypeId>, name: &'m Unqualified) -> Self {
        Self::Template(owner.map_or(Scope::Global, Scope::Dependent), name, None)
    }
}

/// The components met so far, and their numbers.
#[derive(Default)]
pub(super) struct Substitutions<'m> {
    numbers: FxHashMap<Component<'m>, u32>,
    count: u32,
    /// Whether a type is being spelled only to compare it with others. Then nothing is substituted
    /// or numbered, and the types within it are written as their representatives.
    is_keying: bool,
    /// Whether types without expressions are compared so too.
    has_aliases: bool,
    /// Whether the function's class is a specialisation, so that g++ has remade its signature.
    is_remade: bool,
    /// The first type that has had each such spelling, and the same for every type that has had one.
    keys: FxHashMap<String, TypeId>,
    representatives: FxHashMap<TypeId, TypeId>,
}

impl Substitutions<'_> {
    pub(super) fn is_keying(&self) -> bool {
        self.is_keying
    }

    pub(super) fn count(&self) -> u32 {
        self.count
    }

    /// Gives a number to a component that cannot recur.
    pub(super) fn skip_number(&mut self) {
        self.count += u32::from(!self.is_keying);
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
        if self.substitutions.is_keying {
            return self.nested(write);
        }
        if !self.substitution(component) {
            self.nested(write)?;
            let Substitutions { numbers, count, .. } = &mut self.substitutions;
            numbers.insert(component, *count);
            *count += 1;
        }
        Ok(())
    }

    /// Writes a component's substitution, and says whether it has one.
    pub(super) fn substitution(&mut self, component: Component<'m>) -> bool {
        if let Some(abbreviation) = abbreviation(self.model, component) {
            self.out.push_str(abbreviation);
        } else if let Some(&number) = self.substitutions.numbers.get(&component) {
            self.out.push('S');
            self.sequence_number(number);
        } else {
            return false;
        }
        true
    }

    /// The template that a name is, or is a specialisation of.
    pub(super) fn template_component(&mut self, name: &'m Name) -> Result<Component<'m>> {
        let scope = match self.scope_of(name) {
            Scope::Dependent(ty) => Scope::Dependent(self.representative(ty)?),
            scope => scope,
        };
        Ok(Component::Template(
            scope,
            name.unqualified(),
            name.written_type(),
        ))
    }

    /// What a template is when it is the argument of another.
    pub(super) fn as_argument(&self, template: Component<'m>) -> Component<'m> {
        let Component::Template(scope, name, _) = template else {
            return template;
        };
        let is_apart = match name {
            // A parameter is substituted after its use in a specialisation, but not the reverse, and
            // only while both mean the same declaration of it.
            Unqualified::TemplateParameter(_) | Unqualified::InnerTemplateParameter(..) => {
                self.substitutions.is_remade || !self.substitutions.numbers.contains_key(&template)
            }
            _ => matches!(scope, Scope::Class(_) | Scope::Dependent(_)),
        };
        let apart = Component::TemplateArgument(scope, name);
        let is_apart = is_apart || self.substitutions.numbers.contains_key(&apart);
        match is_apart && self.follows(TEMPLATE_ARGUMENTS_NUMBERED_APART) {
            true => apart,
            false => template,
        }
    }

    /// Notes what decides which components of a function's signature are the same.
    pub(super) fn note_signature(&mut self, function: FunctionId) {
        self.substitutions.is_remade = matches!(self.model[function].name().scope(),
            Scope::Class(class) if self.model[class].name().arguments().is_some());
        let signature = self.written_signature(function);
        let mut types = signature
            .parameters()
            .iter()
            .copied()
            .chain([signature.result()]);
        self.substitutions.has_aliases |=
            types.any(|ty| matches!(self.model[ty], Type::Dependent(Dependent::Either { .. })));
    }

    fn key(&mut self, ty: &'m Type) -> Result<()> {
        match ty {
            Type::Dependent(dependent) if self.unsubstitutable_type(dependent)? => Ok(()),
            Type::Dependent(
                Dependent::ParameterPack(_) | Dependent::InnerParameter { is_pack: true, .. },
            ) => {
                self.out.push_str("...");
                self.compound_type(ty)
            }
            _ => self.compound_type(ty),
        }
    }

    /// The type that stands for all those which are one for substitution.
    pub(super) fn representative(&mut self, ty: TypeId) -> Result<TypeId> {
        let may_have_equal = match self.model[ty] {
            Type::Dependent(Dependent::Alias(_, meaning)) => return self.representative(meaning),
            Type::Class(_) | Type::Enum(_) => false,
            ref other => {
                self.model.holds_expression(ty)
                    || (self.substitutions.has_aliases && builtin_type(other).is_none())
            }
        };
        if !may_have_equal || !self.follows(EQUAL_SPELLINGS_SUBSTITUTED) {
            return Ok(ty);
        }
        if let Some(&known) = self.substitutions.representatives.get(&ty) {
            return Ok(known);
        }
        let out = take(&mut self.out);
        let was_keying = replace(&mut self.substitutions.is_keying, true);
        self.nested(|mangler| mangler.key(&mangler.model[ty]))?;
        self.substitutions.is_keying = was_keying;
        let key = replace(&mut self.out, out);
        let first = *self.substitutions.keys.entry(key).or_insert(ty);
        self.substitutions.representatives.insert(ty, first);
        Ok(first)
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
