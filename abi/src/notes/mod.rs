//! What only a debugger needs to know about a program.
//!
//! Notes are optional, and nothing but debug information depends on them. Without any, a debugger
//! still sees every name, type and member that the model holds.
//!
//! ```
//! use cxxlift_abi::{Enum, EnumNotes, Model, TypeId};
//!
//! // enum class Suit { hearts, spades };
//! let mut model = Model::default();
//! let suit = model.add_enum(Enum::new("Suit", TypeId::INT))?;
//! let notes = EnumNotes::new()
//!     .with_scoped(true)
//!     .with_enumerator("hearts", 0)
//!     .with_enumerator("spades", 1);
//! model.note_enum(suit, notes)?;
//! assert!(model.enum_notes(suit).is_some_and(EnumNotes::is_scoped));
//! # Ok::<(), cxxlift_abi::Error>(())
//! ```

mod records;
mod spelling;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::records::{ClassNotes, EnumNotes, FieldNotes, FunctionNotes, VariableNotes};
pub use self::spelling::Spelling;
use crate::{
    ClassId, EnumId, Error, FunctionId, Model, Name, NamespaceId, Result, Scope, SpellingId,
    TypeId, VariableId,
};

#[derive(Debug, Default)]
pub(crate) struct Notes {
    spellings: Vec<Spelling>,
    spelling_ids: FxHashMap<Spelling, SpellingId>,
    classes: FxHashMap<ClassId, ClassNotes>,
    enums: FxHashMap<EnumId, EnumNotes>,
    functions: FxHashMap<FunctionId, FunctionNotes>,
    variables: FxHashMap<VariableId, VariableNotes>,
    constants: Vec<VariableId>,
    types: Vec<SpellingId>,
    untagged: FxHashSet<TypeId>,
    inline_namespaces: FxHashSet<NamespaceId>,
    using_directives: Vec<(Option<NamespaceId>, NamespaceId)>,
}

impl Model {
    /// Adds notes on a class, which must be defined.
    pub fn note_class(&mut self, class: ClassId, notes: ClassNotes) -> Result<()> {
        let fields = self.definition(class)?.used_fields().len();
        self.check_count("fields", notes.fields().len(), fields)?;
        for field in notes.fields() {
            self.check(field.ty())?;
            self.check_location(field.location())?;
        }
        for &function in notes.functions() {
            self.check(function)?;
            self.check_member(class, self[function].name())?;
        }
        for &variable in notes.variables() {
            self.check(variable)?;
            self.check_member(class, self[variable].name())?;
        }
        notes.types().iter().try_for_each(|&ty| self.check(ty))?;
        self.notes.classes.insert(class, notes);
        Ok(())
    }

    /// Adds notes on an enumeration.
    pub fn note_enum(&mut self, id: EnumId, notes: EnumNotes) -> Result<()> {
        self.check(id)?;
        self.check_location(notes.location())?;
        self.notes.enums.insert(id, notes);
        Ok(())
    }

    /// Adds notes on a function.
    pub fn note_function(&mut self, function: FunctionId, notes: FunctionNotes) -> Result<()> {
        self.check(function)?;
        let parameters = self.signature_of(function).parameters().len();
        self.check_count("parameters", notes.parameters().len(), parameters)?;
        let mut types = notes.parameters().iter().copied().chain(notes.result());
        types.try_for_each(|ty| self.check(ty))?;
        self.notes.functions.insert(function, notes);
        Ok(())
    }

    /// Adds notes on a variable.
    pub fn note_variable(&mut self, variable: VariableId, notes: VariableNotes) -> Result<()> {
        self.check(variable)?;
        notes.ty().map_or(Ok(()), |ty| self.check(ty))?;
        let is_constant = notes.value().is_some();
        if self.notes.variables.insert(variable, notes).is_none() && is_constant {
            self.notes.constants.push(variable);
        }
        Ok(())
    }

    /// Notes a type that a debugger is to know of even if nothing else mentions it.
    pub fn note_type(&mut self, ty: SpellingId) -> Result<()> {
        self.check(ty)?;
        self.notes.types.push(ty);
        Ok(())
    }

    /// Notes that a struct, union or enumeration of C has no tag, and only a `typedef` names it.
    pub fn note_untagged(&mut self, ty: TypeId) -> Result<()> {
        self.check(ty)?;
        self.notes.untagged.insert(ty);
        Ok(())
    }

    /// Notes that a namespace is `inline`.
    pub fn note_inline_namespace(&mut self, namespace: NamespaceId) -> Result<()> {
        self.check(namespace)?;
        self.notes.inline_namespaces.insert(namespace);
        Ok(())
    }

    /// Notes a `using namespace` within a namespace, or with `None` outside any.
    pub fn note_using_directive(
        &mut self,
        within: Option<NamespaceId>,
        used: NamespaceId,
    ) -> Result<()> {
        within
            .into_iter()
            .chain([used])
            .try_for_each(|id| self.check(id))?;
        self.notes.using_directives.push((within, used));
        Ok(())
    }

    /// What [`Self::note_class`] gave.
    pub fn class_notes(&self, class: ClassId) -> Option<&ClassNotes> {
        self.notes.classes.get(&class)
    }

    /// What [`Self::note_enum`] gave.
    pub fn enum_notes(&self, id: EnumId) -> Option<&EnumNotes> {
        self.notes.enums.get(&id)
    }

    /// What [`Self::note_function`] gave.
    pub fn function_notes(&self, function: FunctionId) -> Option<&FunctionNotes> {
        self.notes.functions.get(&function)
    }

    /// What [`Self::note_variable`] gave.
    pub fn variable_notes(&self, variable: VariableId) -> Option<&VariableNotes> {
        self.notes.variables.get(&variable)
    }

    /// The variables whose notes give a value, in the order of their noting.
    pub fn noted_constants(&self) -> &[VariableId] {
        &self.notes.constants
    }

    /// What [`Self::note_type`] gave, in order.
    pub fn noted_types(&self) -> &[SpellingId] {
        &self.notes.types
    }

    /// Whether [`Self::note_untagged`] was told of a type.
    pub fn is_untagged(&self, ty: TypeId) -> bool {
        self.notes.untagged.contains(&ty)
    }

    /// Whether [`Self::note_inline_namespace`] was told of a namespace.
    pub fn is_inline_namespace(&self, namespace: NamespaceId) -> bool {
        self.notes.inline_namespaces.contains(&namespace)
    }

    /// What [`Self::note_using_directive`] gave, in order.
    pub fn using_directives(&self) -> &[(Option<NamespaceId>, NamespaceId)] {
        &self.notes.using_directives
    }

    fn check_count(&self, parts: &str, noted: usize, declared: usize) -> Result<()> {
        if noted == 0 || noted == declared {
            return Ok(());
        }
        Err(Error::new(format!(
            "there are notes on {noted} {parts}, and {declared} are declared"
        )))
    }

    fn check_member(&self, class: ClassId, name: &Name) -> Result<()> {
        if name.scope() == Scope::Class(class) {
            return Ok(());
        }
        let [name, class] = [name, self[class].name()].map(|name| self.describe_name(name));
        Err(Error::new(format!("'{name}' is not a member of '{class}'")))
    }
}
