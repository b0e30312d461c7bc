//! Encodings and names (sections 5.1.2, 5.1.3, 5.1.7 and 5.1.8).

use cxxlift_abi::{
    Dependent, Error, FunctionId, FunctionKind, FunctionType, Name, Qualifiers, Result, Scope,
    Symbol, Type, TypeId, Unqualified, VariableId, Variant,
};

use super::Mangler;
use super::substitution::{Component, is_std};

/// A name, and what its mangling takes from the entity that bears it.
#[derive(Clone, Copy)]
pub(super) struct Named<'m, 't> {
    name: &'m Name,
    function: Option<(FunctionId, Variant)>,
    /// The tags that the entity takes from its type.
    implicit_tags: &'t [&'m str],
}

impl<'m> From<&'m Name> for Named<'m, '_> {
    fn from(name: &'m Name) -> Self {
        Self {
            name,
            function: None,
            implicit_tags: &[],
        }
    }
}

impl<'m> Mangler<'m> {
    /// `<encoding>` of a function.
    pub(super) fn function_encoding(&mut self, id: FunctionId, variant: Variant) -> Result<()> {
        let function = &self.model[id];
        let named = Named {
            function: Some((id, variant)),
            ..function.name().into()
        };
        match function.symbol() {
            Symbol::Plain(text) if named.name.identifier() == Some(text) => {
                return self.name(named);
            }
            Symbol::Supplied(_) | Symbol::SuppliedVariants(_) => self.opaque()?,
            _ => {}
        }
        let result_tags = self.tags_of_type(self.model.signature_of(id).result())?;
        if result_tags.is_empty() {
            self.name(named)?;
            return self.signature(id);
        }
        let implicit_tags = &self.tags_missing_from(result_tags, |mangler| {
            mangler.name(named)?;
            mangler.signature(id)
        })?;
        self.name(Named {
            implicit_tags,
            ..named
        })?;
        self.without_implicit_tags(|mangler| mangler.signature(id))
    }

    /// `<encoding>` of a variable.
    pub(super) fn variable_name(&mut self, id: VariableId) -> Result<()> {
        let variable = &self.model[id];
        if let Symbol::Supplied(_) = variable.symbol() {
            self.opaque()?;
        }
        let named = Named::from(variable.name());
        let mut tags = self.tags_of_type(variable.ty())?;
        if !tags.is_empty() {
            tags = self.tags_missing_from(tags, |mangler| mangler.name(named))?;
        }
        self.name(Named {
            implicit_tags: &tags,
            ..named
        })
    }

    /// The type that follows a function's name. Only a template's includes the result.
    fn signature(&mut self, id: FunctionId) -> Result<()> {
        let id = self.model[id].inherited_constructor().unwrap_or(id);
        let name = self.model[id].name();
        let signature = self.written_signature(id);
        let has_no_result = matches!(
            name.unqualified(),
            Unqualified::Constructor | Unqualified::Destructor | Unqualified::Conversion(_)
        );
        if name.arguments().is_some() && !has_no_result {
            self.ty(signature.result())?;
        }
        self.parameters(signature)
    }

    fn written_signature(&self, id: FunctionId) -> &'m FunctionType {
        let model = self.model;
        match model[id].name().written_type().map(|ty| &model[ty]) {
            Some(Type::Function(written)) => written,
            _ => model.signature_of(id),
        }
    }

    /// `<name>`.
    pub(super) fn name(&mut self, named: Named<'m, '_>) -> Result<()> {
        let outermost = self.outermost_below_function(named.name);
        match outermost.scope() {
            Scope::Function(function) => self.enclosing_function(function)?,
            Scope::DefaultArgument(function, from_last) => {
                self.enclosing_function(function)?;
                self.out.push('d');
                self.ordinal(from_last);
            }
            _ => return self.unscoped_or_nested_name(named),
        }
        self.unscoped_or_nested_name(named)?;
        let is_numbered = matches!(
            outermost.unqualified(),
            Unqualified::Closure(..) | Unqualified::UnnamedType
        );
        match outermost.occurrence().checked_sub(1) {
            Some(number @ ..10) if !is_numbered => self.display(format_args!("_{number}")),
            Some(number) if !is_numbered => self.display(format_args!("__{number}_")),
            _ => {}
        }
        Ok(())
    }

    /// The name, or the class around it, that lies directly in a function or a namespace.
    fn outermost_below_function(&self, mut name: &'m Name) -> &'m Name {
        loop {
            name = match name.scope() {
                Scope::Class(class) => self.model[class].name(),
                Scope::Initialiser(member) => &self.model[member],
                _ => return name,
            };
        }
    }

    /// The start of a `<local-name>`.
    fn enclosing_function(&mut self, function: FunctionId) -> Result<()> {
        self.out.push('Z');
        let mark = self.tags.mark();
        self.nested(|mangler| mangler.function_encoding(function, Variant::Complete))?;
        self.tags.forget_unwritten_since(mark);
        self.text("E")
    }

    fn unscoped_or_nested_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        match named.name.scope() {
            Scope::Global | Scope::Function(_) | Scope::DefaultArgument(..) => self.path(named),
            scope if is_std(self.model, scope) => self.path(named),
            _ => self.nested_name(named),
        }
    }

    /// `<nested-name>`.
    fn nested_name(&mut self, mut named: Named<'m, '_>) -> Result<()> {
        self.out.push('N');
        if let Some((function, _)) = named.function {
            let signature = self.model.signature_of(function);
            // `__restrict` on `this` does not take part in overloading.
            for qualifier in [Qualifiers::VOLATILE, Qualifiers::CONST] {
                if signature.qualifiers().contains(qualifier) {
                    self.qualifiers(qualifier);
                }
            }
            self.ref_qualifier(signature.ref_qualifier());
        }
        if named.name.has_explicit_object() {
            self.out.push('H');
        }
        // Clang gives implicit tags only to those templates whose names are not nested.
        if named.name.arguments().is_some() {
            named.implicit_tags = &[];
        }
        self.path(named)?;
        self.text("E")
    }

    /// The scopes of a name, its last part and its template arguments.
    fn path(&mut self, named: Named<'m, '_>) -> Result<()> {
        let scoped = |mangler: &mut Self| {
            mangler.prefix(named.name.scope())?;
            mangler.unqualified_name(named)
        };
        match named.name.arguments() {
            Some(arguments) => {
                self.substitutable(Component::template(named.name), scoped)?;
                self.template_arguments(arguments)
            }
            None => scoped(self),
        }
    }

    /// `<prefix>`. It stops at a function, which [`Self::name`] has written.
    fn prefix(&mut self, scope: Scope) -> Result<()> {
        let model = self.model;
        let (component, name) = match scope {
            Scope::Namespace(_) if is_std(model, scope) => return self.text("St"),
            Scope::Namespace(id) => {
                self.tags.note_namespace(&model[id]);
                return self.substitutable(Component::Scope(scope), |mangler| {
                    mangler.prefix(model[id].scope())?;
                    mangler.bare_name((&model[id]).into())
                });
            }
            Scope::Initialiser(id) => {
                return self.substitutable(Component::Scope(scope), |mangler| {
                    mangler.path((&model[id]).into())?;
                    mangler.text("M")
                });
            }
            Scope::Class(id) => (Component::Type(id.ty()), model[id].name()),
            Scope::Dependent(ty) => match &model[ty] {
                Type::Dependent(Dependent::Named(name)) => (Component::Type(ty), &**name),
                _ => return self.ty(ty),
            },
            _ => return Ok(()),
        };
        self.substitutable(component, |mangler| mangler.path(name.into()))
    }

    /// `<unqualified-name>`.
    fn unqualified_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        self.bare_name(named)?;
        self.abi_tags(named.name.tags(), named.implicit_tags);
        Ok(())
    }

    /// `<unqualified-name>` without its tags.
    fn bare_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        let name = named.name;
        match (name.unqualified(), named.function) {
            (Unqualified::Identifier(identifier), _) => {
                if name.is_static() {
                    self.out.push('L');
                }
                self.source_name(identifier);
            }
            (Unqualified::Constructor, Some((function, variant))) => {
                return self.constructor_name(function, variant);
            }
            (Unqualified::Destructor, Some((_, variant))) => {
                self.out.push('D');
                self.out.push(variant_digit(variant));
            }
            (Unqualified::Operator(spelling), Some((function, _))) => {
                let this = usize::from(self.model[function].kind() != FunctionKind::Free);
                let operands = this + self.written_signature(function).parameters().len();
                self.out.push_str(operator_name(spelling, operands)?);
            }
            (&Unqualified::Conversion(ty), _) => {
                self.out.push_str("cv");
                return self.ty(ty);
            }
            (Unqualified::LiteralOperator(suffix), _) => {
                self.out.push_str("li");
                self.source_name(suffix);
            }
            (Unqualified::AnonymousNamespace, _) => self.source_name("_GLOBAL__N_1"),
            (Unqualified::UnnamedType, _) => {
                self.out.push_str("Ut");
                self.ordinal(name.occurrence());
            }
            (Unqualified::Closure(template_parameters, signature), _) => {
                self.out.push_str("Ul");
                for &parameter in template_parameters {
                    self.template_parameter_declaration(parameter)?;
                }
                self.closure_parameters(*signature)?;
                self.out.push('E');
                self.ordinal(name.occurrence());
            }
            (Unqualified::Bindings(identifiers), _) => {
                self.out.push_str("DC");
                for identifier in identifiers {
                    self.source_name(identifier);
                }
                self.out.push('E');
            }
            (&Unqualified::TemplateParameter(position), _) => self.template_parameter(position),
            _ => {
                let name = self.model.describe_name(name);
                return Err(Error::new(format!("only a function can be named '{name}'")));
            }
        }
        Ok(())
    }

    fn closure_parameters(&mut self, signature: TypeId) -> Result<()> {
        match &self.model[signature] {
            Type::Function(signature) => self.parameters(signature),
            _ => Err(Error::new(
                "the signature of a closure needs a function type",
            )),
        }
    }

    /// `<ctor-dtor-name>` of a constructor (section 5.1.4.3).
    fn constructor_name(&mut self, id: FunctionId, variant: Variant) -> Result<()> {
        let model = self.model;
        let inherited = model[id].inherited_constructor().map(|id| &model[id]);
        self.out
            .push_str(if inherited.is_some() { "CI" } else { "C" });
        self.out.push(variant_digit(variant));
        if let Some(base) = inherited.and_then(|inherited| inherited.kind().class()) {
            self.name(model[base].name().into())?;
        }
        match inherited.and_then(|inherited| inherited.name().arguments()) {
            Some(arguments) => self.template_arguments(arguments),
            None => Ok(()),
        }
    }
}

fn variant_digit(variant: Variant) -> char {
    match variant {
        Variant::Deleting => '0',
        Variant::Base => '2',
        _ => '1',
    }
}

/// `<operator-name>` (section 5.1.3).
fn operator_name(spelling: &str, operands: usize) -> Result<&'static str> {
    Ok(match (spelling, operands) {
        ("+", 1) => "ps",
        ("-", 1) => "ng",
        ("&", 1) => "ad",
        ("*", 1) => "de",
        ("new", _) => "nw",
        ("new[]", _) => "na",
        ("delete", _) => "dl",
        ("delete[]", _) => "da",
        ("co_await", _) => "aw",
        ("~", _) => "co",
        ("+", _) => "pl",
        ("-", _) => "mi",
        ("*", _) => "ml",
        ("/", _) => "dv",
        ("%", _) => "rm",
        ("&", _) => "an",
        ("|", _) => "or",
        ("^", _) => "eo",
        ("=", _) => "aS",
        ("+=", _) => "pL",
        ("-=", _) => "mI",
        ("*=", _) => "mL",
        ("/=", _) => "dV",
        ("%=", _) => "rM",
        ("&=", _) => "aN",
        ("|=", _) => "oR",
        ("^=", _) => "eO",
        ("<<", _) => "ls",
        (">>", _) => "rs",
        ("<<=", _) => "lS",
        (">>=", _) => "rS",
        ("==", _) => "eq",
        ("!=", _) => "ne",
        ("<", _) => "lt",
        (">", _) => "gt",
        ("<=", _) => "le",
        (">=", _) => "ge",
        ("<=>", _) => "ss",
        ("!", _) => "nt",
        ("&&", _) => "aa",
        ("||", _) => "oo",
        ("++", _) => "pp",
        ("--", _) => "mm",
        (",", _) => "cm",
        ("->*", _) => "pm",
        ("->", _) => "pt",
        ("()", _) => "cl",
        ("[]", _) => "ix",
        _ => return Err(Error::new(format!("'{spelling}' is not an operator"))),
    })
}
