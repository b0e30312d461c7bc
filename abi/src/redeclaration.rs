//! Which declarations are of one entity, and which cannot stand together ([basic.scope.scope],
//! [basic.link]).
//!
//! Each `enter_` function checks everything before it changes anything.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Class, ClassId, ClassKey, Enum, EnumId, Function, FunctionId, FunctionKind, Id, Implementation,
    Linkage, Model, Name, NamespaceId, RefQualifier, Referent, Result, Scope, Symbol, Type, TypeId,
    Unqualified, Variable, VariableId,
};

/// What has been declared, by the [essence](Name::essence) of its name.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    namespaces: FxHashMap<Name, NamespaceId>,
    classes: FxHashMap<Name, ClassId>,
    enums: FxHashMap<Name, EnumId>,
    /// The functions that have one name and the same parameters.
    functions: FxHashMap<Overload, Vec<FunctionId>>,
    /// The `extern "C"` functions, whose namespace does not matter.
    c_functions: FxHashMap<String, FunctionId>,
    variables: FxHashMap<VariableKey, VariableId>,
    /// What each identifier in a namespace or a class stands for.
    meanings: FxHashMap<(Scope, String), Vec<Meaning>>,
    amended: FxHashSet<Referent>,
    /// The classes and enumerations that have been declared while the model was trusting.
    adopted: FxHashSet<TypeId>,
}

/// A name, a symbol, and for a temporary what extends its lifetime.
type VariableKey = (Name, Symbol, Option<(VariableId, u32)>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Overload {
    name: Name,
    parameters: Box<[TypeId]>,
    is_variadic: bool,
    inherited_constructor: Option<FunctionId>,
    /// Templates may differ in nothing but their results.
    result: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Namespace,
    /// A namespace, or whatever has the initialiser of a [`Scope::Initialiser`].
    Scope,
    Class,
    ClassTemplate,
    Enum,
    Function,
    Variable,
    VariableTemplate,
    Field,
}

impl Meaning {
    fn can_share_name_with(self, other: Self) -> bool {
        use Meaning::{Class, Enum, Field, Function, Namespace, Scope, Variable, VariableTemplate};
        let allows = |pair| {
            matches!(
                pair,
                (Class | Enum, Function | Variable | Field)
                    | (Scope, Namespace | Variable | VariableTemplate | Field)
            )
        };
        self == other || allows((self, other)) || allows((other, self))
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Namespace | Self::Scope => "a namespace",
            Self::Class => "a class",
            Self::ClassTemplate => "a class template",
            Self::Enum => "an enumeration",
            Self::Function => "a function",
            Self::Variable => "a variable",
            Self::VariableTemplate => "a variable template",
            Self::Field => "a data member",
        }
    }
}

/// A meaning that a declaration gives to an identifier.
pub(crate) type Claim = ((Scope, String), Meaning);

/// What two declarations say of one property, unless they disagree. Its default says nothing.
pub(crate) fn either<T: Default + PartialEq>(earlier: T, later: T) -> Option<T> {
    if later == T::default() || later == earlier {
        Some(earlier)
    } else {
        (earlier == T::default()).then_some(later)
    }
}

impl Model {
    /// Whether a later declaration has given a function or a variable more properties.
    pub fn was_amended(&self, entity: Referent) -> bool {
        self.declared.amended.contains(&entity)
    }

    /// The meanings that a declaration gives to its identifier and to that of its namespace, unless
    /// they have others that rule these out. A function's blocks are not told apart, so any name may
    /// recur in one.
    pub(crate) fn claims(&self, name: &Name, meaning: Meaning) -> Result<Vec<Claim>> {
        let namespace = match name.scope() {
            Scope::Namespace(id) => Some((&self[id], Meaning::Namespace)),
            Scope::Global | Scope::Class(_) => None,
            _ => return Ok(Vec::new()),
        };
        let mut claims = Vec::new();
        for (name, meaning) in namespace.into_iter().chain([(name, meaning)]) {
            let Some(identifier) = name.identifier() else {
                continue;
            };
            let key = (name.scope(), identifier.to_owned());
            let mut earlier = self.declared.meanings.get(&key).into_iter().flatten();
            if let Some(earlier) = earlier.find(|it| !it.can_share_name_with(meaning)) {
                let (earlier, later) = (earlier.describe(), meaning.describe());
                return self.refuse(name, format!("is declared as {earlier} and as {later}"));
            }
            claims.push((key, meaning));
        }
        Ok(claims)
    }

    pub(crate) fn grant(&mut self, claims: Vec<Claim>) {
        for (key, meaning) in claims {
            let meanings = self.declared.meanings.entry(key).or_default();
            if !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
        }
    }

    fn refuse_again<T>(&self, name: &Name, property: &str) -> Result<T> {
        self.refuse(
            name,
            format!("is declared again, and differs in its {property}"),
        )
    }

    fn refuse_other_type<T>(&self, name: &Name, property: &str, types: [TypeId; 2]) -> Result<T> {
        let [earlier, later] = types.map(|ty| self.describe_type(ty));
        self.refuse_again(name, &format!("{property}: '{earlier}' and then '{later}'"))
    }

    /// A later declaration may leave out `static` and the tags, but cannot add them.
    fn check_same_name(&self, earlier: &Name, later: &Name) -> Result<()> {
        if later.is_static() && !earlier.is_static() {
            self.refuse_again(later, "linkage")
        } else if !later.tags().iter().all(|tag| earlier.tags().contains(tag)) {
            self.refuse_again(later, "ABI tags")
        } else {
            Ok(())
        }
    }

    pub(crate) fn open_namespace(&mut self, name: Name) -> Result<NamespaceId> {
        self.check_namespace_name(&name)?;
        let key = name.essence();
        if let Some(&id) = self.declared.namespaces.get(&key) {
            return self.check_same_name(&self[id], &name).map(|()| id);
        }
        self.grant(self.claims(&name, Meaning::Scope)?);
        let id = self.intern_namespace(name);
        self.record_namespace_reach(id);
        self.declared.namespaces.insert(key, id);
        Ok(id)
    }

    /// Declares a trusted namespace, which a checked declaration can then open again.
    pub(crate) fn adopt_namespace(&mut self, name: Name) -> NamespaceId {
        let key = name.essence();
        let id = self.intern_namespace(name);
        self.record_namespace_reach(id);
        self.declared.namespaces.entry(key).or_insert(id);
        id
    }

    /// Declares a trusted class. It is new unless a checked declaration has had its name.
    pub(crate) fn adopt_class(&mut self, class: Class) -> ClassId {
        let key = class.name().essence();
        let earlier = self.declared.classes.get(&key).copied();
        let earlier = earlier.filter(|&id| self.can_adopt(id.ty(), self[id].name(), class.name()));
        let id = earlier.unwrap_or_else(|| self.push_class(class));
        self.declared.adopted.insert(id.ty());
        self.declared.classes.entry(key).or_insert(id);
        id
    }

    /// The same for an enumeration.
    pub(crate) fn adopt_enum(&mut self, declaration: Enum) -> EnumId {
        let key = declaration.name().essence();
        let earlier = self.declared.enums.get(&key).copied().filter(|&id| {
            self.can_adopt(id.ty(), self[id].name(), declaration.name())
                && self[id].underlying() == declaration.underlying()
        });
        let id = earlier.unwrap_or_else(|| self.push_enum(declaration));
        self.declared.adopted.insert(id.ty());
        self.declared.enums.entry(key).or_insert(id);
        id
    }

    fn can_adopt(&self, earlier: TypeId, its_name: &Name, name: &Name) -> bool {
        !self.declared.adopted.contains(&earlier) && its_name == name
    }

    pub(crate) fn enter_class(&mut self, class: Class) -> Result<ClassId> {
        let name = class.name();
        self.check_type_name(name)?;
        let (key, linkage) = (name.essence(), self.type_linkage(name, class.linkage()));
        let Some(&id) = self.declared.classes.get(&key) else {
            let meaning = match name.arguments() {
                Some(_) => Meaning::ClassTemplate,
                None => Meaning::Class,
            };
            self.grant(self.claims(name, meaning)?);
            let is_opaque = self.is_opaque(name);
            let id = self.push_class(class.with_linkage(linkage));
            self.declared
                .classes
                .extend((!is_opaque).then_some((key, id)));
            return Ok(id);
        };
        let earlier = &self[id];
        self.check_same_name(earlier.name(), name)?;
        if (earlier.key() == ClassKey::Union) != (class.key() == ClassKey::Union) {
            return self.refuse(name, "is declared both as a union and as a class");
        }
        if linkage == Linkage::Internal && earlier.linkage() != linkage {
            return self.refuse_again(name, "linkage");
        }
        let visibility = either(earlier.visibility(), class.visibility());
        let Some(visibility) =
            visibility.filter(|&it| it == earlier.visibility() || !self.is_defined(id))
        else {
            return self.refuse_again(name, "visibility");
        };
        if !self.is_defined(id) {
            let location = class.location().or(earlier.location());
            let merged = earlier
                .clone()
                .with_visibility(visibility)
                .with_location(location);
            self.classes[id.index()].declaration = merged;
        }
        Ok(id)
    }

    pub(crate) fn enter_enum(&mut self, declaration: Enum) -> Result<EnumId> {
        let name = declaration.name();
        self.check_type_name(name)?;
        if name.arguments().is_some() || matches!(name.unqualified(), Unqualified::Closure(..)) {
            return self.refuse(name, "cannot be the name of an enumeration");
        }
        let (key, linkage) = (
            name.essence(),
            self.type_linkage(name, declaration.linkage()),
        );
        let Some(&id) = self.declared.enums.get(&key) else {
            self.grant(self.claims(name, Meaning::Enum)?);
            let id = self.push_enum(declaration.with_linkage(linkage));
            self.declared.enums.insert(key, id);
            return Ok(id);
        };
        let earlier = &self[id];
        self.check_same_name(earlier.name(), name)?;
        if declaration.underlying() != earlier.underlying() {
            return self.refuse_other_type(
                name,
                "underlying type",
                [earlier.underlying(), declaration.underlying()],
            );
        }
        if linkage == Linkage::Internal && earlier.linkage() != linkage {
            return self.refuse_again(name, "linkage");
        }
        let Some(visibility) = either(earlier.visibility(), declaration.visibility()) else {
            return self.refuse_again(name, "visibility");
        };
        self.enums[id.index()] = earlier.clone().with_visibility(visibility);
        Ok(id)
    }

    pub(crate) fn enter_function(&mut self, mut function: Function) -> Result<FunctionId> {
        self.check_function_rules(&function)?;
        if *function.name() == Name::from("main") && *function.symbol() == Symbol::Mangled {
            function = function.with_symbol(Symbol::Plain("main".to_owned()));
        }
        function.linkage.effective = self.function_linkage(&function);
        let name = function.name();
        if *function.symbol() == Symbol::Anonymous {
            return Ok(self.push_function(function));
        }
        let overload = self.overload(&function);
        let mut is_another_symbol = false;
        for &id in self.declared.functions.get(&overload).into_iter().flatten() {
            let is_same_symbol = self[id].symbol() == function.symbol();
            // What a name with an opaque part leaves out may tell two functions apart.
            let is_certain = !self.is_opaque(name) || *function.symbol() != Symbol::Mangled;
            if !is_same_symbol {
                is_another_symbol |= self[id].ty() == function.ty();
            } else if is_certain && self.correspond(&self[id], &function)? {
                return self.redeclare_function(id, function).map(|()| id);
            }
        }
        let c_name = match function.symbol() {
            Symbol::Plain(text) if name.identifier() == Some(text) => Some(text.clone()),
            _ => None,
        };
        if let Some(&id) = c_name
            .as_ref()
            .and_then(|it| self.declared.c_functions.get(it))
            && self[id].ty() != function.ty()
        {
            let [old, new] = [self[id].ty(), function.ty()].map(|ty| self.describe_type(ty));
            return self.refuse(
                name,
                format!("is declared extern \"C\" with two types, '{old}' and '{new}'"),
            );
        }
        let (claims, scope) = (self.claims(name, Meaning::Function)?, name.scope());
        let id = self.push_function(function);
        if let (Scope::Class(class), false) = (scope, is_another_symbol)
            && let Err(error) = self.add_member(class, id)
        {
            self.functions.pop();
            self.classes[class.index()].functions.pop();
            return Err(error);
        }
        self.grant(claims);
        self.declared
            .functions
            .entry(overload)
            .or_default()
            .push(id);
        self.declared
            .c_functions
            .extend(c_name.map(|name| (name, id)));
        Ok(id)
    }

    /// Declares an implicit member, so that a later declaration of it finds it.
    pub(crate) fn enter_implicit_function(&mut self, mut function: Function) -> FunctionId {
        function.linkage.effective = self.function_linkage(&function);
        let overload = self.overload(&function);
        let id = self.push_function(function);
        (self.declared.functions.entry(overload).or_default()).push(id);
        id
    }

    fn overload(&self, function: &Function) -> Overload {
        let (name, ty) = (function.name(), self.type_of(function));
        Overload {
            name: name.essence(),
            parameters: ty.parameters().into(),
            is_variadic: ty.is_variadic(),
            inherited_constructor: function.inherited_constructor(),
            result: name.arguments().map(|_| ty.result()),
        }
    }

    /// Whether two declarations with one name and the same parameters are of one function.
    fn correspond(&self, earlier: &Function, later: &Function) -> Result<bool> {
        let [old, new] = [earlier, later].map(|function| self.type_of(function));
        let [had_one, has_one] = [old, new].map(|ty| ty.ref_qualifier() != RefQualifier::None);
        if earlier.kind() != later.kind() {
            self.refuse_function(
                later,
                "is declared both static and not, with the same parameters",
            )
        } else if had_one != has_one {
            self.refuse_function(later, "is overloaded both with and without a ref-qualifier")
        } else {
            Ok(old.qualifiers().cv() == new.qualifiers().cv()
                && old.ref_qualifier() == new.ref_qualifier())
        }
    }

    fn redeclare_function(&mut self, id: FunctionId, later: Function) -> Result<()> {
        let (earlier, name) = (&self[id], &later.name().clone());
        self.check_same_name(earlier.name(), name)?;
        let [old, new] = [earlier, &later].map(|function| self.type_of(function));
        if old.result() != new.result() {
            return self.refuse_other_type(name, "return type", [old.result(), new.result()]);
        }
        let is_derived = self.is_derived_member(id);
        if is_derived && later.implementation() != Implementation::Defaulted {
            let fault =
                "must be declared before its class is defined: the implicit one has been relied on";
            return self.refuse_function(&later, fault);
        }
        let is_left_open = match earlier.kind() {
            FunctionKind::Destructor(class) => {
                later.has_implicit_noexcept || self.inherits_noexcept_destructor(class)
            }
            _ => is_derived,
        };
        if old.is_noexcept() != new.is_noexcept() && !is_left_open {
            return self.refuse_again(name, "exception specification");
        }
        let merged = earlier.clone().redeclared(later);
        let mut merged = merged.or_else(|property| self.refuse_again(name, property))?;
        merged.linkage.effective = self.function_linkage(&merged);
        if merged.linkage() == Linkage::Internal && earlier.linkage() != Linkage::Internal {
            return self.refuse_again(name, "linkage");
        }
        if merged != *earlier {
            self.functions[id.index()] = merged;
            self.declared.amended.insert(Referent::Function(id));
        }
        Ok(())
    }

    pub(crate) fn enter_variable(&mut self, mut variable: Variable) -> Result<VariableId> {
        self.check_variable_rules(&variable)?;
        variable.linkage.effective = self.variable_linkage(&variable);
        let (name, symbol) = (variable.name(), variable.symbol());
        if *symbol == Symbol::Anonymous || (*symbol == Symbol::Mangled && self.is_opaque(name)) {
            return Ok(self.push_variable(variable));
        }
        let key = (name.essence(), symbol.clone(), variable.extended_by());
        if let Some(&id) = self.declared.variables.get(&key) {
            return self.redeclare_variable(id, variable).map(|()| id);
        }
        if variable.extended_by().is_none() {
            let meaning = match name.arguments() {
                Some(_) => Meaning::VariableTemplate,
                None => Meaning::Variable,
            };
            self.grant(self.claims(name, meaning)?);
        }
        let id = self.push_variable(variable);
        self.declared.variables.insert(key, id);
        Ok(id)
    }

    fn redeclare_variable(&mut self, id: VariableId, later: Variable) -> Result<()> {
        let (earlier, name) = (&self[id], &later.name().clone());
        self.check_same_name(earlier.name(), name)?;
        let ty = match (&self[earlier.ty()], &self[later.ty()]) {
            _ if earlier.ty() == later.ty() => earlier.ty(),
            (Type::Array(old, _), Type::Array(new, None)) if old == new => earlier.ty(),
            (Type::Array(old, None), Type::Array(new, _)) if old == new => later.ty(),
            _ => return self.refuse_other_type(name, "type", [earlier.ty(), later.ty()]),
        };
        let merged = earlier.clone().redeclared(later);
        let mut merged = merged.or_else(|property| self.refuse_again(name, property))?;
        merged.ty = ty;
        merged.linkage.effective = self.variable_linkage(&merged);
        if merged.linkage() == Linkage::Internal && earlier.linkage() != Linkage::Internal {
            return self.refuse_again(name, "linkage");
        }
        if merged != *earlier {
            self.variables[id.index()] = merged;
            self.declared.amended.insert(Referent::Variable(id));
        }
        Ok(())
    }
}
