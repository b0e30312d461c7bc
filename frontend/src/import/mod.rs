//! Describes Clang's types, declarations and constants in the model, each when it is first needed.
//!
//! Naming a class only declares it, and declaring never defines, so the cycles that C++ allows
//! between classes and their members never become cycles here. Sema has finished the whole unit, so
//! linkage, attributes and key functions are final. `open` has what differs if it has not.

mod classes;
mod constants;
mod functions;
mod inventory;
mod mentions;
mod names;
mod noop_coroutine;
mod open;
mod peers;
mod refusals;
pub(crate) mod shapes;
mod symbols;
mod types;
mod variables;
mod versions;
mod written;

use std::hash::Hash;
use std::path::Path;

use cxxlift_abi::{
    Align, ClassId, Designated, ExpressionId, FileId, FunctionId, Location, NamespaceId, TypeId,
    VariableId,
};
use cxxlift_clang_bridge::{self as bridge, Constant, Decl, Expr, Mangler, QualType, Unit};
use cxxlift_lowering::{Local, Module, TypeName};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::functions::VARIANTS;
pub(crate) use self::open::Mirrored;
pub(crate) use self::peers::{Namesakes, Peer};
pub(crate) use self::shapes::access;
pub(crate) use self::types::qualifiers;
use crate::sanitizers::Exemptions;

/// What has been imported from one unit into one module. Any declaration of an entity finds it.
pub(crate) struct Importer<'a> {
    unit: Unit<'a>,
    mangler: Mangler<'a>,
    peer: Peer,
    exemptions: Exemptions,
    pub(crate) check_settings: bridge::CheckSettings,
    /// Whether each type that has been accessed has `may_alias` in it.
    pub(crate) may_alias: FxHashMap<QualType<'a>, bool>,
    /// What the reports of undefined behaviour call each type.
    type_names: FxHashMap<QualType<'a>, TypeName>,
    files: FxHashMap<&'a Path, FileId>,
    /// The file of the last location, which is nearly always that of the next.
    last_file: Option<(&'a Path, FileId)>,

    /// By canonical type, and by each other spelling that has been met.
    types: FxHashMap<QualType<'a>, TypeId>,
    namespaces: FxHashMap<Decl<'a>, NamespaceId>,

    /// What only names show: types, the signatures of templates, constraints and entities.
    types_in_names: FxHashMap<(QualType<'a>, mentions::Standpoint), TypeId>,
    signatures: FxHashMap<(QualType<'a>, bridge::View), TypeId>,
    constraints: FxHashMap<Expr<'a>, ExpressionId>,
    mentions: FxHashMap<Decl<'a>, Designated>,
    /// The mentioned functions whose types are being imported.
    mentioning: FxHashSet<Decl<'a>>,
    /// Whether any name has had a pack of a class that is not expanded yet. Few units have one.
    has_met_class_pack: bool,
    namesakes: Namesakes<'a>,
    /// The functions whose definitions get the other dialect's name too.
    twice_named: FxHashSet<FunctionId>,

    classes: Imported<'a, ClassId>,
    /// The classes that virtual tables and deleting destructors need, such as covariant results.
    /// They are defined after the class that needs them, from which they may derive.
    deferred: Vec<Decl<'a>>,

    functions: Imported<'a, FunctionId>,
    /// The functions whose classes are all defined.
    callable: FxHashSet<FunctionId>,
    /// The functions whose types are being imported, and any stand-in that each has been given.
    declaring: FxHashMap<Decl<'a>, Option<FunctionId>>,
    versions: versions::Versions<'a>,
    /// The C library's checking forms of `printf` and its like, which no header need declare.
    pub(crate) checked_prints: FxHashMap<&'static str, FunctionId>,

    variables: Imported<'a, VariableId>,
    /// The variables of static temporaries and compound literals.
    objects: FxHashMap<Expr<'a>, VariableId>,
    /// The initial values of those and of constant objects.
    object_values: FxHashMap<VariableId, Option<Constant<'a>>>,
    noop_coroutine: Option<VariableId>,

    /// The definition that is being translated, and for each function the one that first needed it.
    defining: Option<Decl<'a>>,
    first_users: FxHashMap<Decl<'a>, Decl<'a>>,
    errors: refusals::Errors,
    open: Option<Box<open::Open<'a>>>,

    /// Under full debug information, the local variables and their types as written.
    pub(crate) named_locals: Vec<(Local, QualType<'a>)>,
}

/// Canonical declarations and their ids, in both directions.
struct Imported<'a, I> {
    ids: FxHashMap<Decl<'a>, I>,
    decls: FxHashMap<I, Decl<'a>>,
    /// The ids that have been given a declaration since this was last emptied.
    fresh: Vec<I>,
}

impl<'a, I: Copy + Ord + Hash> Imported<'a, I> {
    fn new() -> Self {
        Self {
            ids: FxHashMap::default(),
            decls: FxHashMap::default(),
            fresh: Vec::new(),
        }
    }

    fn id(&self, decl: Decl<'a>) -> Option<I> {
        self.ids.get(&decl.canonical()).copied()
    }

    fn decl(&self, id: I) -> Option<Decl<'a>> {
        self.decls.get(&id).copied()
    }

    fn insert(&mut self, decl: Decl<'a>, id: I) -> I {
        self.ids.insert(decl.canonical(), id);
        self.decls.insert(id, decl.canonical());
        self.fresh.push(id);
        id
    }
}

impl<'a> Importer<'a> {
    pub(crate) fn new(unit: Unit<'a>, peer: Peer, namesakes: Namesakes<'a>) -> Self {
        Self {
            unit,
            mangler: unit.new_mangler(),
            peer,
            exemptions: Exemptions::of(unit),
            check_settings: unit.check_settings(),
            may_alias: FxHashMap::default(),
            type_names: FxHashMap::default(),
            files: FxHashMap::default(),
            last_file: None,
            checked_prints: FxHashMap::default(),
            types: FxHashMap::default(),
            namespaces: FxHashMap::default(),
            types_in_names: FxHashMap::default(),
            signatures: FxHashMap::default(),
            constraints: FxHashMap::default(),
            mentions: FxHashMap::default(),
            mentioning: FxHashSet::default(),
            has_met_class_pack: false,
            namesakes,
            twice_named: FxHashSet::default(),
            classes: Imported::new(),
            deferred: Vec::new(),
            functions: Imported::new(),
            callable: FxHashSet::default(),
            declaring: FxHashMap::default(),
            versions: versions::Versions::default(),
            variables: Imported::new(),
            objects: FxHashMap::default(),
            object_values: FxHashMap::default(),
            noop_coroutine: None,
            defining: None,
            first_users: FxHashMap::default(),
            errors: refusals::Errors::default(),
            open: None,
            named_locals: Vec::new(),
        }
    }

    pub(crate) fn unit(&self) -> Unit<'a> {
        self.unit
    }

    /// The mangler that has numbered the unit's private types and local entities.
    pub(crate) fn mangler(&self) -> Mangler<'a> {
        self.mangler
    }

    /// The declaration that a class was imported from.
    pub(crate) fn class_decl(&self, id: ClassId) -> Option<Decl<'a>> {
        self.classes.decl(id)
    }

    /// The declaration that a function was imported from.
    pub(crate) fn function_decl(&self, id: FunctionId) -> Option<Decl<'a>> {
        self.functions.decl(id)
    }

    /// The declaration that a variable was imported from.
    pub(crate) fn variable_decl(&self, id: VariableId) -> Option<Decl<'a>> {
        self.variables.decl(id)
    }

    pub(crate) fn location(
        &mut self,
        module: &mut Module,
        at: bridge::Location<'a>,
    ) -> Option<Location> {
        let position = self.unit.position(at)?;
        let file = match self.last_file {
            Some((path, file)) if std::ptr::eq(path, position.file) => file,
            _ => *(self.files.entry(position.file))
                .or_insert_with(|| module.model_mut().add_file(position.file.to_string_lossy())),
        };
        self.last_file = Some((position.file, file));
        Some(Location::new(file, position.line, position.column))
    }

    pub(crate) fn type_name(&mut self, module: &mut Module, ty: QualType<'a>) -> TypeName {
        let entry = self.type_names.entry(ty);
        *entry.or_insert_with(|| module.name_type(ty.quoted(self.unit)))
    }

    /// Whether an ignore list exempts a type from the check of this name.
    pub(crate) fn is_ignored(&self, ty: QualType<'a>, check: &str) -> bool {
        self.exemptions == Exemptions::AttributesAndLists && ty.is_ignored(self.unit, check)
    }

    /// Where an entity is defined, if that is in this unit.
    fn defined_at(&mut self, module: &mut Module, decl: Decl<'a>) -> Option<Location> {
        self.location(module, decl.definition_location(self.unit))
    }
}

/// An alignment from Clang, which has checked that it is a power of two.
fn align(bytes: Option<u64>) -> Option<Align> {
    bytes.and_then(Align::new)
}
