//! Names within expressions. Clang shows how the source writes one, and g++ what it means.

use crate::{
    Dependent, Designated, Model, Name, Result, Scope, TemplateArgument, Type, TypeId, Unqualified,
};

/// A name in an expression, such as `size`, `std::declval<T>` or `T::value`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IdExpression {
    unqualified: Unqualified,
    destroyed: Option<Qualifier>,
    qualifier: Option<Qualifier>,
    arguments: Option<Box<[TemplateArgument]>>,
    entity: Option<Designated>,
    template: Option<Name>,
    is_overloaded: bool,
}

impl IdExpression {
    /// An identifier or the name of an operator function, by itself.
    pub fn new(unqualified: impl Into<Unqualified>) -> Self {
        Self {
            unqualified: unqualified.into(),
            destroyed: None,
            qualifier: None,
            arguments: None,
            entity: None,
            template: None,
            is_overloaded: false,
        }
    }

    /// `~Type`. The type is given as it would be before a `::`.
    pub fn destructor(destroyed: Qualifier) -> Self {
        Self {
            destroyed: Some(destroyed),
            ..Self::new(Unqualified::Destructor)
        }
    }

    /// The last part of the name.
    pub fn unqualified(&self) -> &Unqualified {
        &self.unqualified
    }

    /// The type after the `~` of a destructor's name.
    pub fn destroyed(&self) -> Option<&Qualifier> {
        self.destroyed.as_ref()
    }

    /// What comes before the last `::`.
    pub fn qualifier(&self) -> Option<&Qualifier> {
        self.qualifier.as_ref()
    }

    /// Sets [`Self::qualifier`].
    #[must_use]
    pub fn with_qualifier(mut self, qualifier: impl Into<Option<Qualifier>>) -> Self {
        self.qualifier = qualifier.into();
        self
    }

    /// The template arguments as written: without defaults, and not gathered into packs.
    pub fn arguments(&self) -> Option<&[TemplateArgument]> {
        self.arguments.as_deref()
    }

    /// Sets [`Self::arguments`].
    #[must_use]
    pub fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<TemplateArgument>>,
    ) -> Self {
        self.arguments = Some(arguments.into_iter().map(Into::into).collect());
        self
    }

    /// The one function, variable or field that the name is known to mean.
    pub fn entity(&self) -> Option<&Designated> {
        self.entity.as_ref()
    }

    /// Sets [`Self::entity`].
    #[must_use]
    pub fn with_entity(mut self, entity: impl Into<Option<Designated>>) -> Self {
        self.entity = entity.into();
        self
    }

    properties! {
        /// Whether that function was chosen from several.
        is_overloaded, with_overloaded: bool;
    }

    /// The concept that it names, with its scope, and with its arguments as
    /// [`Name::arguments`] has them.
    pub fn template(&self) -> Option<&Name> {
        self.template.as_ref()
    }

    /// Sets [`Self::template`].
    #[must_use]
    pub fn with_template(mut self, template: impl Into<Option<Name>>) -> Self {
        self.template = template.into();
        self
    }
}

/// What comes before the last `::` of a name. [`Model::qualifier`] makes the usual one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Qualifier {
    levels: Box<[QualifierPart]>,
    ty: Option<TypeId>,
}

impl Qualifier {
    /// The parts as the source writes them, and the type that they name unless it is a namespace.
    pub fn new(
        levels: impl IntoIterator<Item = QualifierPart>,
        ty: impl Into<Option<TypeId>>,
    ) -> Self {
        Self {
            levels: levels.into_iter().collect(),
            ty: ty.into(),
        }
    }

    /// The parts, from left to right.
    pub fn levels(&self) -> &[QualifierPart] {
        &self.levels
    }

    /// The type that it names.
    pub fn ty(&self) -> Option<TypeId> {
        self.ty
    }
}

/// What stands before one `::`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QualifierPart {
    /// Nothing, at the start.
    Global,
    /// A template parameter, with arguments if it is a template, or a `decltype`.
    Type(TypeId),
    /// An identifier, with its tags and with the arguments as written. Its scope does not matter.
    Name(Name),
    /// A template template parameter of the class, by the template that is its argument, with
    /// arguments as written.
    ClassArgument(Name),
    /// A [pack of the class](Dependent::ClassPack).
    ClassPack,
}

impl Model {
    /// The qualifier that names a scope in full, with every template argument and no leading `::`.
    pub fn qualifier(&self, innermost: Scope) -> Result<Qualifier> {
        self.check_mentions(&Name::new(innermost, Unqualified::UnnamedType))?;
        let (mut scope, mut levels) = (innermost, Vec::new());
        loop {
            let name = match scope {
                Scope::Namespace(id) => &self[id],
                Scope::Class(id) => self[id].name(),
                Scope::Dependent(ty) => match &self[ty] {
                    Type::Dependent(Dependent::Named(name)) if name.identifier().is_some() => name,
                    _ => {
                        levels.push(QualifierPart::Type(ty));
                        break;
                    }
                },
                _ => break,
            };
            levels.push(QualifierPart::Name(as_written(name)));
            scope = name.scope();
        }
        levels.extend((innermost == Scope::Global).then_some(QualifierPart::Global));
        let ty = match innermost {
            Scope::Class(id) => Some(id.ty()),
            Scope::Dependent(ty) => Some(ty),
            _ => None,
        };
        Ok(Qualifier::new(levels.into_iter().rev(), ty))
    }
}

/// A name with the elements of its packs as arguments of their own.
fn as_written(name: &Name) -> Name {
    let Some(arguments) = name.arguments() else {
        return name.clone();
    };
    let elements = arguments.iter().flat_map(|argument| match argument {
        TemplateArgument::Pack(elements) => elements,
        single => std::slice::from_ref(single),
    });
    name.clone().with_arguments(elements.cloned())
}
