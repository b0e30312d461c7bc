//! Finding what the headers declare, by name.

use cxxlift_abi::{
    ClassId, Constant, EnumId, Error, FunctionId, Result, TemplateArgument, Type, TypeId,
    VariableId,
};
use cxxlift_clang_bridge::{Decl, DeclKind, Expr, ExprKind, TypeKind, UnaryOperator};
use cxxlift_lowering::Module;

use super::form::{OBJECT, Text, checked};
use super::open::Open;
use super::{Headers, PREFIX};

/// A name is written as C++ would write it in the global namespace, such as `std::map<std::string,
/// int>::iterator`. Each of these takes the module, or a builder of one of its functions.
impl Headers {
    /// A type. A class is instantiated and defined, if the headers have what that takes.
    pub fn find_type(&mut self, module: &mut impl AsMut<Module>, name: &str) -> Result<TypeId> {
        self.enter(module.as_mut(), |open, module| {
            let ty = open.ask_type(module, checked(name)?)?;
            open.import(module, ty)
        })
    }

    /// The same, for a type that must be a class.
    pub fn find_class(&mut self, module: &mut impl AsMut<Module>, name: &str) -> Result<ClassId> {
        let ty = self.find_type(module, name)?;
        self.enter(module.as_mut(), |_, module| {
            (module.model().as_class(ty)).ok_or_else(|| is_not(name, "a class"))
        })
    }

    /// The same, for an enumeration.
    pub fn find_enumeration(
        &mut self,
        module: &mut impl AsMut<Module>,
        name: &str,
    ) -> Result<EnumId> {
        let ty = self.find_type(module, name)?;
        self.enter(module.as_mut(), |_, module| {
            match module.model()[module.model().unqualified(ty)] {
                Type::Enum(id) => Ok(id),
                _ => Err(is_not(name, "an enumeration")),
            }
        })
    }

    /// The enumerators of an imported enumeration, in order, with their values.
    pub fn enumerators(
        &mut self,
        module: &mut impl AsMut<Module>,
        id: EnumId,
    ) -> Result<Vec<(String, i128)>> {
        self.enter(module.as_mut(), |open, module| {
            module.model().get(id)?;
            let ty = open.importer().enum_type(id.ty());
            let ty = ty.filter(|_| !open.mirror.enums.contains(&id.ty()));
            let Some(TypeKind::Enum(decl)) = ty.map(|ty| ty.kind(open.dialogue.unit())) else {
                return Err(is_not(&module.model().describe_type(id.ty()), "imported"));
            };
            if decl.enumerators().is_empty() {
                // Sema instantiates a template's scoped enumeration only when a name is sought in it.
                let name = format!("{}::{PREFIX}", open.spell(module, id.ty())?);
                match open.ask_type(module, &name) {
                    Err(error) if open.was_in_instance => return Err(error),
                    _ => {}
                }
            }
            let all = decl.enumerators().into_iter();
            Ok(all
                .map(|it| (it.identifier().to_owned(), it.enumerator_value() as i128))
                .collect())
        })
    }

    /// A function or a member function. A name that is overloaded is an error that lists the
    /// candidates: choose one with [`Self::find_overload`] or [`Self::resolve`].
    pub fn find_function(
        &mut self,
        module: &mut impl AsMut<Module>,
        name: &str,
    ) -> Result<FunctionId> {
        self.enter(module.as_mut(), |open, module| {
            let decl = open.addressed(module, format!("&{}", checked(name)?));
            let decl = decl.map_err(|error| error.about(format!("'{name}'")))?;
            open.as_function(module, decl, name)
        })
    }

    /// The function or member function of this name that has the function type `ty`, which may leave
    /// out `noexcept`. A template's arguments are deduced from it.
    pub fn find_overload(
        &mut self,
        module: &mut impl AsMut<Module>,
        name: &str,
        ty: TypeId,
    ) -> Result<FunctionId> {
        self.enter(module.as_mut(), |open, module| {
            let (name, alias) = (checked(name)?, open.spell(module, ty)?);
            let mut decl = open.addressed(module, format!("static_cast<{alias}*>(&{name})"));
            let classes = name.rmatch_indices("::").map(|(at, _)| &name[..at]);
            for class in classes.filter(|it| checked(it).is_ok()) {
                if decl.is_err()
                    && open
                        .ask_type(module, class)
                        .is_ok_and(|it| it.as_class().is_some())
                {
                    decl = open.addressed(
                        module,
                        format!("static_cast<{alias} ({class}::*)>(&{name})"),
                    );
                    break;
                }
            }
            open.as_function(module, decl?, name)
        })
    }

    /// A global variable or a static data member.
    pub fn find_variable(
        &mut self,
        module: &mut impl AsMut<Module>,
        name: &str,
    ) -> Result<VariableId> {
        self.enter(module.as_mut(), |open, module| {
            open.update_mirrors(module)?;
            let text = Text::Object(format!("auto&& {OBJECT} = ({})", checked(name)?));
            let (_, expr) = open.ask_text("", &text, None)?;
            let decl = open
                .named(expr)
                .filter(|it| it.kind() == DeclKind::Variable);
            let decl = decl.ok_or_else(|| is_not(name, "a variable"))?;
            if let Some(ty) = decl.ty() {
                open.dialogue.complete(ty);
                open.check()?;
                open.import(module, ty)?;
            }
            open.importer().variable(module, decl)
        })
    }

    /// The type and the value of an enumerator, a constant variable or a macro.
    pub fn find_constant(
        &mut self,
        module: &mut impl AsMut<Module>,
        name: &str,
    ) -> Result<(TypeId, Constant)> {
        self.enter(module.as_mut(), |open, module| {
            open.update_mirrors(module)?;
            let text = Text::Object(format!("auto {OBJECT} = ({})", checked(name)?));
            let (_, expr) = open.ask_text("", &text, None)?;
            let value = expr.evaluate(open.dialogue.unit());
            let value = value.ok_or_else(|| is_not(name, "a constant"))?;
            let value = open.importer().constant(module, value, expr.ty())?;
            let ty = open.import(module, expr.ty())?;
            Ok((module.model().unqualified(ty), value))
        })
    }

    /// A class template's instance. A [`TypeId`] stands for a type argument, and may be a class of
    /// the front end's own.
    pub fn instantiate_class(
        &mut self,
        module: &mut impl AsMut<Module>,
        template: &str,
        arguments: impl IntoIterator<Item = impl Into<TemplateArgument>>,
    ) -> Result<ClassId> {
        let name = self.instance_name(module.as_mut(), template, arguments)?;
        let (ty, model) = (self.find_type(module, &name)?, module.as_mut().model());
        model
            .as_class(ty)
            .ok_or_else(|| is_not(template, "a class template"))
    }

    /// A function template's instance, which these arguments must be enough to choose. To have them
    /// deduced from a call, use [`Self::resolve`].
    pub fn instantiate_function(
        &mut self,
        module: &mut impl AsMut<Module>,
        template: &str,
        arguments: impl IntoIterator<Item = impl Into<TemplateArgument>>,
    ) -> Result<FunctionId> {
        let name = self.instance_name(module.as_mut(), template, arguments)?;
        self.enter(module.as_mut(), |open, module| {
            let decl = open.addressed(module, format!("&{name}"));
            let decl = decl.map_err(|error| error.about(format!("'{template}'")))?;
            open.as_function(module, decl, template)
        })
    }

    /// An identifier that stands for a type within any name that these headers are asked for, as in
    /// `format!("std::vector<{point}>::iterator")`.
    pub fn spell(&mut self, module: &mut impl AsMut<Module>, ty: TypeId) -> Result<String> {
        self.enter(module.as_mut(), |open, module| {
            let alias = open.spell(module, ty)?;
            open.update_mirrors(module).map(|()| alias)
        })
    }

    /// Defines an imported class that the model has only declared, such as one that a member points
    /// to. It is an error if the headers have no definition.
    pub fn complete(&mut self, module: &mut impl AsMut<Module>, class: ClassId) -> Result<()> {
        let name = self.spell(module, class.ty())?;
        self.find_type(module, &name)?;
        module.as_mut().model().definition(class).map(drop)
    }

    /// Lets C++ find a function of the front end's that is no member, such as the `operator<` that
    /// `std::sort` looks for. The members of a class come with it.
    pub fn expose(&mut self, module: &mut impl AsMut<Module>, function: FunctionId) -> Result<()> {
        self.enter(module.as_mut(), |open, module| {
            open.mirror_function(module, function)
        })
    }

    fn instance_name(
        &mut self,
        module: &mut Module,
        template: &str,
        arguments: impl IntoIterator<Item = impl Into<TemplateArgument>>,
    ) -> Result<String> {
        let arguments: Vec<TemplateArgument> = arguments.into_iter().map(Into::into).collect();
        self.enter(module, |open, module| {
            let arguments = open.spell_arguments(module, &arguments)?;
            Ok(format!("{} <{arguments}>", checked(template)?))
        })
    }
}

impl<'a> Open<'a> {
    /// The declaration whose address an expression takes, if it is just that.
    pub(super) fn addressed(
        &mut self,
        module: &mut Module,
        text: String,
    ) -> Result<Option<Decl<'a>>> {
        self.update_mirrors(module)?;
        let (_, expr) = self.ask_text("", &Text::Expression(text), None)?;
        let mut kind = expr.kind(self.dialogue.unit());
        while let ExprKind::Cast(_, inner, _) = kind {
            kind = inner.kind(self.dialogue.unit());
        }
        Ok(match kind {
            ExprKind::Unary(UnaryOperator::AddressOf, operand) => self.named(operand),
            _ => None,
        })
    }

    fn named(&self, expr: Expr<'a>) -> Option<Decl<'a>> {
        match expr.resolve(self.dialogue.unit()).1 {
            ExprKind::Name { decl, .. } => Some(decl),
            _ => None,
        }
    }

    pub(super) fn as_function(
        &mut self,
        module: &mut Module,
        decl: Option<Decl<'a>>,
        name: &str,
    ) -> Result<FunctionId> {
        let decl = decl.filter(|it| it.kind() == DeclKind::Function);
        self.import_function(module, decl.ok_or_else(|| is_not(name, "a function"))?)
    }
}

fn is_not(name: &str, what: &str) -> Error {
    Error::new(format!("'{name}' is not {what}"))
}
