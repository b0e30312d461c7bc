//! The arenas that hold a program, and the ways to add to them.

mod expressions;
mod types;

use std::ops::Index;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use crate::id::ANY_MODEL;
use crate::implied::Implied;
use crate::notes::Notes;
use crate::redeclaration::Declared;
use crate::types::FUNDAMENTAL;
use crate::{
    Class, ClassDefinition, ClassId, Enum, EnumId, Error, Expression, ExpressionId, Field, FieldId,
    FileId, Function, FunctionId, FunctionType, Id, Integer, Name, NamespaceId, Result, Scope,
    Symbol, Target, Type, TypeId, Variable, VariableId, VirtualFunction,
};

/// The declarations of one translation unit.
///
/// What C++ forbids is an error, and leaves the model as it was. Declaring something again gives the
/// same id, and adds the properties that the new declaration states. No later declaration changes an
/// answer that has been given about a class, so those can be cached.
///
/// [`Model::get`] reads back what an id stands for. `model[id]` is short for it, and like a slice's
/// indexing panics where `get` fails: on an id from another model.
#[derive(Debug)]
pub struct Model {
    pub(crate) owner: u32,
    target: Target,
    types: Vec<Type>,
    /// For each type, how deeply its parts nest.
    nestings: Vec<u16>,
    type_ids: FxHashMap<Type, TypeId>,
    bare_pointees: FxHashMap<TypeId, TypeId>,
    /// For each type, [`Self::holds_expression`].
    holds_expressions: Vec<bool>,
    expressions: Vec<Expression>,
    expression_ids: FxHashMap<Expression, ExpressionId>,
    pub(crate) classes: Vec<ClassEntry>,
    defined_classes: Vec<ClassId>,
    pub(crate) enums: Vec<Enum>,
    pub(crate) functions: Vec<Function>,
    /// The position of each virtual function in its class's list.
    virtual_positions: FxHashMap<FunctionId, usize>,
    deduced_results: FxHashMap<FunctionId, TypeId>,
    pub(crate) variables: Vec<Variable>,
    namespaces: Vec<Name>,
    namespace_ids: FxHashMap<Name, NamespaceId>,
    files: Vec<String>,
    pub(crate) notes: Notes,
    type_names: FxHashMap<TypeId, String>,
    is_trusting: bool,
    /// Whether it also takes declarations that are not trusted, or may yet.
    is_mixed: bool,
    pub(crate) declared: Declared,
    pub(crate) implied: Implied,
}

#[derive(Debug)]
pub(crate) struct ClassEntry {
    pub declaration: Class,
    pub definition: Option<ClassDefinition>,
    pub provenance: Provenance,
    /// Every function that is named as its member, in the order of their ids.
    pub functions: Vec<FunctionId>,
}

/// How a class came by its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    /// With all its special members, so that what it does not declare is implicit.
    Described,
    /// From a trusted front end, which declares a member function only when it uses it.
    Trusted,
    Opaque,
}

impl Default for Model {
    fn default() -> Self {
        Self::new(Target::default())
    }
}

impl Model {
    /// An empty model.
    pub fn new(target: Target) -> Self {
        static MODELS: AtomicU32 = AtomicU32::new(ANY_MODEL + 1);
        let mut types: Vec<Type> = FUNDAMENTAL.iter().map(|(_, ty)| ty.clone()).collect();
        let ids = (0..).map(|index| TypeId::new(index, ANY_MODEL));
        let mut type_ids: FxHashMap<_, _> = types.iter().cloned().zip(ids).collect();
        let (is_unsigned, is_short) = (!target.has_signed_char(), target.has_short_wide_char());
        for (id, other_kind, is_chosen) in [
            (TypeId::CHAR, Integer::CharWithoutSign, is_unsigned),
            (TypeId::WIDE_CHAR, Integer::ShortWideChar, is_short),
        ] {
            type_ids.insert(Type::Integer(other_kind), id);
            if is_chosen {
                types[id.index()] = Type::Integer(other_kind);
            }
        }
        Self {
            owner: MODELS.fetch_add(1, Ordering::Relaxed),
            target,
            nestings: vec![0; types.len()],
            holds_expressions: vec![false; types.len()],
            expressions: Vec::new(),
            expression_ids: FxHashMap::default(),
            type_ids,
            types,
            bare_pointees: FxHashMap::default(),
            classes: Vec::new(),
            defined_classes: Vec::new(),
            enums: Vec::new(),
            functions: Vec::new(),
            virtual_positions: FxHashMap::default(),
            deduced_results: FxHashMap::default(),
            variables: Vec::new(),
            namespaces: Vec::new(),
            namespace_ids: FxHashMap::default(),
            files: Vec::new(),
            notes: Notes::default(),
            type_names: FxHashMap::default(),
            is_trusting: false,
            is_mixed: true,
            declared: Declared::default(),
            implied: Implied::default(),
        }
    }

    /// Makes an empty model take each declaration as it stands, as a new entity. It is for a front
    /// end that has checked the whole program, declares members only when it uses them, and states
    /// every conclusion. Only what would make a query panic is still refused.
    pub fn trust_front_end(&mut self) {
        (self.is_trusting, self.is_mixed) = (true, false);
    }

    /// Starts or stops taking declarations as [`Self::trust_front_end`] does, in a model that has
    /// others too. An importer of headers does this. A class or an enumeration of one name is one
    /// entity to both sides, and a checked class may have a trusted one as a base or a member.
    ///
    /// After `trust_front_end` it does nothing.
    pub fn set_trusting(&mut self, is_trusting: bool) {
        self.is_trusting = is_trusting || !self.is_mixed;
    }

    /// Whether declarations are taken as they stand.
    pub fn is_trusting(&self) -> bool {
        self.is_trusting
    }

    /// The target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// What an id stands for, or an error if it belongs to another model.
    pub fn get<I: Id>(&self, id: I) -> Result<&<Self as Index<I>>::Output>
    where
        Self: Index<I>,
    {
        self.check(id).map(|()| &self[id])
    }

    /// The namespace of that name.
    pub fn namespace(&mut self, name: impl Into<Name>) -> Result<NamespaceId> {
        let name = name.into();
        self.check_name(&name)?;
        match self.is_trusting {
            true if self.is_mixed => Ok(self.adopt_namespace(name)),
            true => Ok(self.intern_namespace(name)),
            false => self.open_namespace(name),
        }
    }

    pub(crate) fn intern_namespace(&mut self, name: Name) -> NamespaceId {
        let fresh = NamespaceId::new(self.namespaces.len(), self.owner);
        let id = *self.namespace_ids.entry(name.clone()).or_insert(fresh);
        if id == fresh {
            self.namespaces.push(name);
        }
        id
    }

    /// Adds a source file, by the path that errors and debuggers should show.
    pub fn add_file(&mut self, path: impl Into<String>) -> FileId {
        self.files.push(path.into());
        FileId::new(self.files.len() - 1, self.owner)
    }

    /// Declares a class, which is incomplete until [`Self::define_class`]. A name with an opaque
    /// part gives a new class each time, since two such names may differ in that part.
    pub fn declare_class(&mut self, class: impl Into<Class>) -> Result<ClassId> {
        let declaration = class.into();
        self.target.check()?;
        self.check_name(declaration.name())?;
        self.check_location(declaration.location())?;
        let position = declaration.location();
        match self.is_trusting {
            true if self.is_mixed => Ok(self.adopt_class(declaration)),
            true => Ok(self.push_class(declaration)),
            false => (self.enter_class(declaration)).map_err(|e| e.at(self.position(position))),
        }
    }

    pub(crate) fn push_class(&mut self, declaration: Class) -> ClassId {
        let id = ClassId::new(self.classes.len(), self.owner, self.next_type());
        self.classes.push(ClassEntry {
            declaration,
            definition: None,
            provenance: Provenance::Described,
            functions: Vec::new(),
        });
        self.push_type(Type::Class(id), 0);
        id
    }

    /// Completes a class. Add its member functions first, since much follows from them.
    ///
    /// One that is added later is an error if it would be virtual or the destructor, or would
    /// change an answer that has been given.
    pub fn define_class(&mut self, class: ClassId, definition: ClassDefinition) -> Result<()> {
        self.check(class)?;
        let checked = self.check_definition(class, &definition);
        let definition = checked
            .and_then(|()| match self.is_trusting {
                true => Ok(self.with_evident_obstacles(class, definition)),
                false => self.complete_definition(class, definition),
            })
            .map_err(|error| error.at(self.position(self[class].location())))?;
        for (position, entry) in definition.virtual_functions().iter().enumerate() {
            self.virtual_positions.insert(entry.function(), position);
        }
        if self.is_trusting && self.is_mixed {
            self.adopt_definition(class, &definition);
        }
        self.classes[class.index()].definition = Some(definition);
        if self.is_trusting {
            self.classes[class.index()].provenance = Provenance::Trusted;
        }
        self.defined_classes.push(class);
        Ok(())
    }

    /// Declares an enumeration.
    pub fn add_enum(&mut self, declaration: Enum) -> Result<EnumId> {
        self.check_enum(&declaration)?;
        match self.is_trusting {
            true if self.is_mixed => Ok(self.adopt_enum(declaration)),
            true => Ok(self.push_enum(declaration)),
            false => self.enter_enum(declaration),
        }
    }

    pub(crate) fn push_enum(&mut self, declaration: Enum) -> EnumId {
        let id = EnumId::new(self.enums.len(), self.owner, self.next_type());
        self.enums.push(declaration);
        self.push_type(Type::Enum(id), 0);
        id
    }

    /// Declares a function. With another [`Symbol`](crate::Symbol), it is another function.
    pub fn add_function(&mut self, mut function: Function) -> Result<FunctionId> {
        if function.has_implicit_noexcept {
            function.ty = self.destructor_type(true)?;
        }
        self.target.check()?;
        self.check_function(&function)?;
        let position = function.location();
        match self.is_trusting {
            true => {
                let id = self.push_function(function);
                if self.is_mixed {
                    self.adopt_function(id);
                }
                Ok(id)
            }
            false => (self.enter_function(function)).map_err(|e| e.at(self.position(position))),
        }
    }

    /// Every function, in the order in which they were added.
    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        let owner = self.owner;
        (0..self.functions.len()).map(move |index| FunctionId::new(index, owner))
    }

    pub(crate) fn push_function(&mut self, function: Function) -> FunctionId {
        let id = FunctionId::new(self.functions.len(), self.owner);
        if let Scope::Class(class) = function.name().scope()
            && *function.symbol() != Symbol::Anonymous
        {
            self.classes[class.index()].functions.push(id);
        }
        self.functions.push(function);
        id
    }

    /// Gives the true result of a function that stands in for another as the scope of its local
    /// types. A function cannot be added before its result, which may be made of those types, and
    /// yet their names show the ABI tags that the function takes from it.
    pub fn deduce_result(&mut self, stand_in: FunctionId, result: TypeId) -> Result<()> {
        self.check(stand_in)?;
        self.check(result)?;
        self.deduced_results.insert(stand_in, result);
        Ok(())
    }

    /// What [`Self::deduce_result`] gave for a function.
    pub fn deduced_result(&self, stand_in: FunctionId) -> Option<TypeId> {
        self.deduced_results.get(&stand_in).copied()
    }

    /// Declares a variable. With another [`Symbol`](crate::Symbol), it is another variable.
    pub fn add_variable(&mut self, variable: Variable) -> Result<VariableId> {
        self.target.check()?;
        self.check_variable(&variable)?;
        let position = variable.location();
        match self.is_trusting {
            true => Ok(self.push_variable(variable)),
            false => (self.enter_variable(variable)).map_err(|e| e.at(self.position(position))),
        }
    }

    pub(crate) fn push_variable(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId::new(self.variables.len() - 1, self.owner)
    }

    /// The complete classes, in the order of their definition. Bases and members come before the
    /// classes that hold them.
    pub fn defined_classes(&self) -> &[ClassId] {
        &self.defined_classes
    }

    /// The functions that have been declared as members of a class, static or not, in that order.
    pub fn member_functions(&self, class: ClassId) -> Result<&[FunctionId]> {
        self.check(class)?;
        Ok(&self.classes[class.index()].functions)
    }

    /// Whether a class has been defined.
    pub fn is_defined(&self, class: ClassId) -> bool {
        self.known_definition(class).is_some()
    }

    pub(crate) fn known_definition(&self, class: ClassId) -> Option<&ClassDefinition> {
        self.check(class).ok()?;
        self.classes[class.index()].definition.as_ref()
    }

    /// The definition of a class, or an error if it is incomplete.
    pub fn definition(&self, class: ClassId) -> Result<&ClassDefinition> {
        self.check(class)?;
        self.known_definition(class).ok_or_else(|| {
            let name = self.describe_name(self[class].name());
            Error::new(format!("class '{name}' is incomplete"))
        })
    }

    /// A field, or an error if its class has none at that position.
    pub fn field(&self, id: FieldId) -> Result<&Field> {
        let fields = self.definition(id.class())?.fields();
        fields.get(id.index()).ok_or_else(|| {
            let name = self.describe_name(self[id.class()].name());
            let (index, count) = (id.index(), fields.len());
            Error::new(format!(
                "class '{name}' has no field {index}: it has {count}, counted from 0"
            ))
        })
    }

    /// How its class declares a function, if the class is complete and the function virtual.
    pub fn virtual_function(&self, function: FunctionId) -> Option<&VirtualFunction> {
        let &position = self.virtual_positions.get(&function)?;
        let definition = self.known_definition(self[function].kind().class()?)?;
        definition.virtual_functions().get(position)
    }

    /// The type of a function.
    pub fn signature(&self, function: FunctionId) -> Result<&FunctionType> {
        self.check(function).map(|()| self.signature_of(function))
    }

    /// A function's type. It panics on an id of another model.
    pub fn signature_of(&self, function: FunctionId) -> &FunctionType {
        self.type_of(&self[function])
    }

    /// The name of what a name is declared in.
    pub(crate) fn enclosing(&self, name: &Name) -> Option<&Name> {
        match name.scope() {
            Scope::Global | Scope::Dependent(_) => None,
            Scope::Namespace(id) | Scope::Initialiser(id) => Some(&self[id]),
            Scope::Class(id) => Some(self[id].name()),
            Scope::Function(id) | Scope::DefaultArgument(id, _) => Some(self[id].name()),
        }
    }

    fn position_of(&self, id: impl Id) -> usize {
        assert!(self.owns(id), "{id:?} belongs to another model");
        id.index()
    }
}

macro_rules! index {
    ($($id:ty => $output:ty: $arena:ident $(.$part:tt)?;)*) => {$(
        impl Index<$id> for Model {
            type Output = $output;
            fn index(&self, id: $id) -> &$output {
                &self.$arena[self.position_of(id)]$(.$part)?
            }
        }
    )*};
}

index! {
    TypeId => Type: types;
    ClassId => Class: classes.declaration;
    EnumId => Enum: enums;
    FunctionId => Function: functions;
    VariableId => Variable: variables;
    NamespaceId => Name: namespaces;
    ExpressionId => Expression: expressions;
    FileId => str: files;
}
