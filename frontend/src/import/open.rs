//! What importing does differently while the unit is still open, as it is for [`crate::Headers`].
//!
//! Sema has then not been asked about everything that will be used, and the model has a front end's
//! own declarations too. C++ is shown copies of those, which are called mirrors.

use cxxlift_abi::{
    ClassId, Dialect, Error, Function, FunctionId, Linkage, Operation, Result, Symbol, TypeId,
};
use cxxlift_clang_bridge::{Decl, Dialogue, QualType, Role};
use cxxlift_itanium::mangle;
use cxxlift_lowering::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Importer;

/// What the assembler name of a mirrored function starts with. Its number in `mirrored` follows.
const LABEL: &str = "__cxxlift_mirror_";

/// What a mirrored function stands for.
#[derive(Clone, Copy)]
pub(crate) enum Mirrored {
    Function(FunctionId),
    /// A special member that does the operation in whatever way the model has.
    Operation(Operation),
}

pub(super) struct Open<'a> {
    dialogue: Dialogue<'a>,
    mirrored: Vec<Mirrored>,
    /// The classes whose definitions in Clang are mirrors.
    mirrors: FxHashSet<ClassId>,
    /// The classes that importing has defined.
    defined: FxHashSet<ClassId>,
    /// The functions that have been made for [`Mirrored::Operation`].
    forwarders: FxHashMap<FunctionId, Operation>,
    enums: FxHashMap<TypeId, QualType<'a>>,
    /// The symbols of the functions that could have a namesake.
    symbols: FxHashSet<String>,
}

impl<'a> Importer<'a> {
    pub(crate) fn open(mut self, dialogue: Dialogue<'a>) -> Self {
        self.open = Some(Box::new(Open {
            dialogue,
            mirrored: Vec::new(),
            mirrors: FxHashSet::default(),
            defined: FxHashSet::default(),
            forwarders: FxHashMap::default(),
            enums: FxHashMap::default(),
            symbols: FxHashSet::default(),
        }));
        self
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Whether the module holds anything from this unit.
    pub(crate) fn has_imported(&self) -> bool {
        self.defining.is_some() || !self.types.is_empty()
    }

    /// Whether a class has its definition from this unit.
    pub(crate) fn has_defined(&self, class: ClassId) -> bool {
        (self.open.as_ref()).is_some_and(|open| open.defined.contains(&class))
    }

    pub(crate) fn forwarded_by(&self, function: FunctionId) -> Option<Operation> {
        self.open.as_ref()?.forwarders.get(&function).copied()
    }

    /// The type that an enumeration was imported from.
    pub(crate) fn enum_type(&self, ty: TypeId) -> Option<QualType<'a>> {
        self.open.as_ref()?.enums.get(&ty).copied()
    }

    /// How many enumerations an open unit has imported.
    pub(crate) fn enum_count(&self) -> usize {
        self.open.as_ref().map_or(0, |open| open.enums.len())
    }

    /// The assembler name by which a declaration in C++ stands for something of the front end's.
    pub(crate) fn label(&mut self, mirrored: Mirrored) -> String {
        let all = self.open.as_mut().map(|open| &mut open.mirrored);
        let number = all.map_or(0, |all| {
            all.push(mirrored);
            all.len() - 1
        });
        format!("{LABEL}{number}")
    }

    /// Makes a class or an enumeration in C++ stand for one that the front end has declared.
    pub(crate) fn adopt_type(&mut self, module: &Module, ty: QualType<'a>, id: TypeId) {
        match (ty.as_class(), module.model().as_class(id)) {
            (Some(decl), Some(class)) => drop(self.classes.insert(decl, class)),
            _ => self.note_enum(ty, id),
        }
        self.types.insert(ty.canonical(), id);
    }

    /// Takes a class's definition in C++ for a mirror of the model's, if it has the same layout.
    pub(crate) fn adopt_mirror(&mut self, module: &mut Module, class: ClassId) -> Result<()> {
        if let Some(decl) = self.class_decl(class) {
            self.compare_layout(module, decl, class)?;
            self.classes.decls.remove(&class);
            self.open.as_mut().map(|open| open.mirrors.insert(class));
        }
        Ok(())
    }

    pub(super) fn note_enum(&mut self, ty: QualType<'a>, id: TypeId) {
        self.open.as_mut().map(|open| open.enums.insert(id, ty));
    }

    /// Has Sema draw its conclusions about a class, before the model is given them.
    pub(super) fn settle_class(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        id: ClassId,
    ) -> Result<()> {
        let (Some(open), Some(definition)) = (&mut self.open, decl.definition()) else {
            return Ok(());
        };
        let model = module.model();
        if open.defined.contains(&id) || open.mirrors.contains(&id) {
            return Ok(());
        }
        let fault = match model.is_defined(id) {
            true => "is defined both by the front end and by a header",
            false if open.dialogue.settle(decl) => {
                open.defined.insert(id);
                let mut functions = definition.operators_delete().into_iter();
                return functions.try_for_each(|it| self.declare_function(module, it).map(drop));
            }
            false => "has errors",
        };
        let message = format!("'{}' {fault}", model.describe_type(id.ty()));
        Err(self.error(definition.location(), message))
    }

    /// The same for a function. If it is a mirror, this gives what it stands for.
    pub(super) fn settle_function(
        &mut self,
        module: &Module,
        decl: Decl<'a>,
    ) -> Result<Option<FunctionId>> {
        let Some(open) = &self.open else {
            return Ok(None);
        };
        open.dialogue.settle(decl);
        let original = match (self.mirrored(decl), self.mirror_of_member(decl)) {
            (Some(Mirrored::Function(id)), _) => Some(id),
            (_, Some(class)) if decl.function(self.unit).role == Role::Destructor => {
                module.model().definition(class)?.destructor()
            }
            _ => None,
        };
        (self.functions.ids).extend(original.map(|id| (decl.canonical(), id)));
        Ok(original)
    }

    fn mirrored(&self, decl: Decl<'a>) -> Option<Mirrored> {
        let label = str::from_utf8(decl.symbol(self.unit).label).ok()?;
        let number: usize = label.strip_prefix(LABEL)?.parse().ok()?;
        self.open.as_ref()?.mirrored.get(number).copied()
    }

    fn mirror_of_member(&self, member: Decl<'a>) -> Option<ClassId> {
        let class = self.classes.id(member.parent()?)?;
        (self.open.as_ref()?.mirrors.contains(&class)).then_some(class)
    }

    /// Adds a function to the model of an open unit.
    ///
    /// What Clang defines for a mirror gets no symbol, since the module may define the same member.
    /// A namesake has Clang's name, as in a finished unit, but only from the second on.
    pub(super) fn add_while_open(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        function: Function,
    ) -> Result<FunctionId> {
        if self.mirror_of_member(decl).is_some() {
            let function =
                (function.with_symbol(Symbol::Anonymous)).with_linkage(Linkage::Internal);
            let id = module.model_mut().add_function(function)?;
            if let (Some(Mirrored::Operation(operation)), Some(open)) =
                (self.mirrored(decl), &mut self.open)
            {
                open.forwarders.insert(id, operation);
            }
            return Ok(id);
        }
        let id = self.add_with_second_name(module, decl, function)?;
        let (model, name) = (module.model(), module.model()[id].name());
        if let (Some(open), Dialect::Gcc) = (&mut self.open, model.target().dialect())
            && (name.arguments().is_some() || name.constraint().is_some())
            && let Ok(symbol) = mangle(model, &id.into())
            && !open.symbols.insert(symbol)
        {
            let renamed = (model[id].clone()).with_name(name.clone().with_dialect(Dialect::Clang));
            return module.model_mut().add_function(renamed);
        }
        Ok(id)
    }

    /// Fails with the errors of the definitions so far, or failing those with `last`, and forgets them.
    pub(crate) fn take_errors<T>(&mut self, last: Result<T, Error>) -> Result<T> {
        let earlier = self.check_errors(Ok(()));
        self.errors = Default::default();
        earlier.and(last)
    }
}
