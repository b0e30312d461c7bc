//! The arenas that hold a program, and the ways to add to them.

use std::ops::Index;
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use crate::id::ANY_MODEL;
use crate::notes::Notes;
use crate::types::FUNDAMENTAL;
use crate::{
    Class, ClassDefinition, ClassId, Enum, EnumId, Error, Field, FieldId, FileId, Function,
    FunctionId, FunctionKind, FunctionType, Id, Name, NamespaceId, Passing, Qualifiers, Result,
    Scope, Target, Type, TypeId, Variable, VariableId, VirtualFunction, VirtualKind,
};

/// How many pointers, arrays, functions and qualifiers may lie within one another in a type.
const MAX_TYPE_NESTING: u16 = 1024;

/// The declarations of one translation unit.
///
/// A model only grows, and what it holds never changes, so answers about it can be cached.
/// Whatever is added is checked. [`Model::get`] reads back what an id stands for. `model[id]` is short
/// for it, and like a slice's indexing panics where `get` fails: on an id from another model.
#[derive(Debug)]
pub struct Model {
    pub(crate) owner: u32,
    target: Target,
    types: Vec<Type>,
    /// For each type, how deeply its parts nest.
    nestings: Vec<u16>,
    type_ids: FxHashMap<Type, TypeId>,
    bare_pointees: FxHashMap<TypeId, TypeId>,
    classes: Vec<ClassEntry>,
    defined_classes: Vec<ClassId>,
    enums: Vec<Enum>,
    functions: Vec<Function>,
    /// The position of each virtual function in its class's list.
    virtual_positions: FxHashMap<FunctionId, usize>,
    variables: Vec<Variable>,
    namespaces: Vec<Name>,
    namespace_ids: FxHashMap<Name, NamespaceId>,
    files: Vec<String>,
    pub(crate) notes: Notes,
    type_names: FxHashMap<TypeId, String>,
}

#[derive(Debug)]
struct ClassEntry {
    declaration: Class,
    definition: Option<ClassDefinition>,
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
        let types: Vec<Type> = FUNDAMENTAL.iter().map(|(_, ty)| ty.clone()).collect();
        let ids = (0..).map(|index| TypeId::new(index, ANY_MODEL));
        Self {
            owner: MODELS.fetch_add(1, Ordering::Relaxed),
            target,
            nestings: vec![0; types.len()],
            type_ids: types.iter().cloned().zip(ids).collect(),
            types,
            bare_pointees: FxHashMap::default(),
            classes: Vec::new(),
            defined_classes: Vec::new(),
            enums: Vec::new(),
            functions: Vec::new(),
            virtual_positions: FxHashMap::default(),
            variables: Vec::new(),
            namespaces: Vec::new(),
            namespace_ids: FxHashMap::default(),
            files: Vec::new(),
            notes: Notes::default(),
            type_names: FxHashMap::default(),
        }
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

    /// The id of any type. A [`FunctionType`] stands for [`Type::Function`].
    pub fn intern(&mut self, ty: impl Into<Type>) -> Result<TypeId> {
        let ty = ty.into();
        if let Some(&id) = self.type_ids.get(&ty) {
            return Ok(id);
        }
        self.check_type(&ty)?;
        let mut nesting = 0;
        ty.for_each_part(|part| nesting = nesting.max(self.nestings[part.index()] + 1));
        if nesting > MAX_TYPE_NESTING {
            return Err(Error::new(format!(
                "a type is nested too deeply: the limit is {MAX_TYPE_NESTING} levels"
            )));
        }
        if let Type::Qualified(qualifiers, inner) = ty {
            match self[inner] {
                _ if qualifiers == Qualifiers::NONE => return Ok(inner),
                Type::Qualified(more, inner) => return self.qualified(inner, qualifiers | more),
                Type::Array(element, length) => {
                    let element = self.qualified(element, qualifiers)?;
                    return self.intern(Type::Array(element, length));
                }
                _ => {}
            }
        }
        if let Type::Pointer(pointee) | Type::MemberPointer(_, pointee) = ty {
            let bare = self.intern_bare(pointee)?;
            if bare != self.unqualified(pointee) {
                self.bare_pointees.insert(pointee, bare);
            }
        }
        Ok(self.push_type(ty, nesting))
    }

    fn intern_bare(&mut self, ty: TypeId) -> Result<TypeId> {
        match self[ty] {
            Type::Array(element, length) => {
                let element = self.intern_bare(element)?;
                self.intern(Type::Array(element, length))
            }
            Type::Function(ref function) if function.is_noexcept() => {
                self.intern(function.clone().with_noexcept(false))
            }
            _ => Ok(self.unqualified(ty)),
        }
    }

    /// What some pointer or pointer to member points to, as its `type_info` has it: without
    /// `noexcept`, and without qualifiers on itself or its elements.
    #[doc(hidden)]
    pub fn bare_pointee(&self, pointee: TypeId) -> TypeId {
        let bare = self.bare_pointees.get(&pointee).copied();
        bare.unwrap_or_else(|| self.unqualified(pointee))
    }

    fn next_type(&self) -> TypeId {
        TypeId::new(self.types.len(), self.owner)
    }

    fn push_type(&mut self, ty: Type, nesting: u16) -> TypeId {
        let id = self.next_type();
        self.nestings.push(nesting);
        self.types.push(ty.clone());
        self.type_ids.insert(ty, id);
        id
    }

    /// `T*`.
    pub fn pointer(&mut self, pointee: TypeId) -> Result<TypeId> {
        self.intern(Type::Pointer(pointee))
    }

    /// `T&`.
    pub fn reference(&mut self, referent: TypeId) -> Result<TypeId> {
        self.intern(Type::LValueReference(referent))
    }

    /// `T[length]`.
    pub fn array(&mut self, element: TypeId, length: u64) -> Result<TypeId> {
        self.intern(Type::Array(element, Some(length)))
    }

    /// `T` with more qualifiers.
    pub fn qualified(&mut self, ty: TypeId, qualifiers: Qualifiers) -> Result<TypeId> {
        self.intern(Type::Qualified(qualifiers, ty))
    }

    /// `result(parameters)`. For `noexcept`, `const` or `...`, pass a [`FunctionType`] to
    /// [`Self::intern`].
    pub fn function_type(
        &mut self,
        result: TypeId,
        parameters: impl IntoIterator<Item = TypeId>,
    ) -> Result<TypeId> {
        self.intern(FunctionType::new(result, parameters))
    }

    /// Gives the mangling of a type whose name holds a dependent expression, such as `N1a1BE`. The
    /// names of its type information and virtual tables are made from it.
    pub fn supply_type_name(&mut self, ty: TypeId, mangled: impl Into<String>) -> Result<()> {
        self.check(ty)?;
        self.type_names.insert(ty, mangled.into());
        Ok(())
    }

    /// What [`Self::supply_type_name`] gave for a type.
    #[doc(hidden)]
    pub fn supplied_type_name(&self, ty: TypeId) -> Option<&str> {
        self.type_names.get(&ty).map(String::as_str)
    }

    /// The namespace of that name.
    pub fn namespace(&mut self, name: impl Into<Name>) -> Result<NamespaceId> {
        let name = name.into();
        self.check_name(&name)?;
        let fresh = NamespaceId::new(self.namespaces.len(), self.owner);
        let id = *self.namespace_ids.entry(name.clone()).or_insert(fresh);
        if id == fresh {
            self.namespaces.push(name);
        }
        Ok(id)
    }

    /// Adds a source file, by the path that errors and debuggers should show.
    pub fn add_file(&mut self, path: impl Into<String>) -> FileId {
        self.files.push(path.into());
        FileId::new(self.files.len() - 1, self.owner)
    }

    /// Declares a class, which is incomplete until [`Self::define_class`].
    pub fn declare_class(&mut self, class: impl Into<Class>) -> Result<ClassId> {
        let declaration = class.into();
        self.check_name(declaration.name())?;
        self.check_location(declaration.location())?;
        let id = ClassId::new(self.classes.len(), self.owner, self.next_type());
        self.push_type(Type::Class(id), 0);
        self.classes.push(ClassEntry {
            declaration,
            definition: None,
        });
        Ok(id)
    }

    /// Completes a class.
    pub fn define_class(&mut self, class: ClassId, definition: ClassDefinition) -> Result<()> {
        self.check(class)?;
        self.check_definition(class, &definition)
            .map_err(|error| error.at(self.position(self[class].location())))?;
        let members = || {
            let fields = definition.fields().iter();
            fields.filter_map(|field| self.as_class(self.innermost_element(field.ty())))
        };
        let bases = definition.bases();
        let is_plain = definition.virtual_functions().is_empty()
            && definition.destructor().is_none()
            && !bases.iter().any(|base| base.is_virtual());
        let pod = definition.pod_for_layout().unwrap_or_else(|| {
            is_plain && bases.is_empty() && members().all(|class| self.is_pod_for_layout(class))
        });
        let passing = definition.passing().unwrap_or_else(|| {
            let mut parts = members().chain(bases.iter().map(|base| base.class()));
            if is_plain && parts.all(|class| self.passing(class) == Passing::Trivial) {
                Passing::Trivial
            } else {
                Passing::Indirect
            }
        });
        for (position, entry) in definition.virtual_functions().iter().enumerate() {
            self.virtual_positions.insert(entry.function(), position);
        }
        let destructor = definition.destructor().or_else(|| {
            let entries = definition.virtual_functions().iter();
            let callable = entries.filter(|entry| entry.kind() != VirtualKind::Deleted);
            (callable.map(VirtualFunction::function))
                .find(|&function| self[function].kind() == FunctionKind::Destructor(class))
        });
        let definition = definition
            .with_destructor(destructor)
            .with_pod_for_layout(pod)
            .with_passing(passing);
        self.classes[class.index()].definition = Some(definition);
        self.defined_classes.push(class);
        Ok(())
    }

    /// Adds an enumeration.
    pub fn add_enum(&mut self, declaration: Enum) -> Result<EnumId> {
        self.check_enum(&declaration)?;
        let id = EnumId::new(self.enums.len(), self.owner, self.next_type());
        self.push_type(Type::Enum(id), 0);
        self.enums.push(declaration);
        Ok(id)
    }

    /// Declares a function.
    pub fn add_function(&mut self, function: Function) -> Result<FunctionId> {
        self.check_function(&function)?;
        self.functions.push(function);
        Ok(FunctionId::new(self.functions.len() - 1, self.owner))
    }

    /// Declares a variable.
    pub fn add_variable(&mut self, variable: Variable) -> Result<VariableId> {
        self.check_variable(&variable)?;
        self.variables.push(variable);
        Ok(VariableId::new(self.variables.len() - 1, self.owner))
    }

    /// The complete classes, in the order of their definition. Bases and members come before the
    /// classes that hold them.
    pub fn defined_classes(&self) -> &[ClassId] {
        &self.defined_classes
    }

    /// Whether a class has been defined.
    pub fn is_defined(&self, class: ClassId) -> bool {
        self.known_definition(class).is_some()
    }

    fn known_definition(&self, class: ClassId) -> Option<&ClassDefinition> {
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
            Error::new(format!("class '{name}' has no field {}", id.index()))
        })
    }

    /// Whether a class is a POD for the purpose of layout. Unless its definition says, it is one if
    /// it has no base, virtual function or destructor, and its members are PODs.
    pub fn is_pod_for_layout(&self, class: ClassId) -> bool {
        self.known_definition(class)
            .is_some_and(|definition| definition.pod_for_layout() == Some(true))
    }

    /// How a class is passed. Unless its definition says, it is trivial if it has no virtual base,
    /// virtual function or destructor, and its bases and members are trivial.
    pub fn passing(&self, class: ClassId) -> Passing {
        self.known_definition(class)
            .and_then(ClassDefinition::passing)
            .unwrap_or(Passing::Indirect)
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

    /// The same, for an id that has been checked.
    #[doc(hidden)]
    pub fn signature_of(&self, function: FunctionId) -> &FunctionType {
        match &self[self[function].ty()] {
            Type::Function(signature) => signature,
            _ => unreachable!("a function's type is checked when it is added"),
        }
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

    /// The structure of a type, unless it belongs to another model.
    fn known_type(&self, ty: TypeId) -> Option<&Type> {
        self.owns(ty).then(|| &self.types[ty.index()])
    }

    /// A type without its top-level qualifiers.
    pub fn unqualified(&self, ty: TypeId) -> TypeId {
        match self.known_type(ty) {
            Some(&Type::Qualified(_, inner)) => inner,
            _ => ty,
        }
    }

    /// The top-level qualifiers of a type. An array has those of its elements.
    pub fn qualifiers(&self, mut ty: TypeId) -> Qualifiers {
        loop {
            match self.known_type(ty) {
                Some(&Type::Qualified(qualifiers, _)) => return qualifiers,
                Some(&Type::Array(element, _)) => ty = element,
                _ => return Qualifiers::NONE,
            }
        }
    }

    /// The class that a type is, qualified or not.
    pub fn as_class(&self, ty: TypeId) -> Option<ClassId> {
        match *self.known_type(self.unqualified(ty))? {
            Type::Class(class) => Some(class),
            _ => None,
        }
    }

    /// What a pointer or reference refers to.
    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match *self.known_type(self.unqualified(ty))? {
            Type::Pointer(to) | Type::LValueReference(to) | Type::RValueReference(to) => Some(to),
            _ => None,
        }
    }

    /// A type without its array dimensions and qualifiers.
    pub fn innermost_element(&self, mut ty: TypeId) -> TypeId {
        while let Some(&(Type::Array(inner, _) | Type::Qualified(_, inner))) = self.known_type(ty) {
            ty = inner;
        }
        ty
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
    FileId => str: files;
}
