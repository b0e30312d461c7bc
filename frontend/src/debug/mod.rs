//! Adds notes for a debugger to the model.
//!
//! This runs once everything has been defined, so what it imports cannot change the code. For the
//! same reason it never fails: what the model cannot describe is left out.

mod entities;
mod spelling;

use cxxlift_abi::{Result, SpellingId};
use cxxlift_clang_bridge::{Decl, DeclKind, QualType, Unit};
use cxxlift_lowering::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::import::Importer;

struct Annotator<'n, 'a> {
    importer: &'n mut Importer<'a>,
    module: &'n mut Module,
    unit: Unit<'a>,
    done: &'n mut Annotated<'a>,
}

/// What has notes already. A unit that stays open is annotated again before each part is compiled.
#[derive(Default)]
pub(crate) struct Annotated<'a> {
    /// `None` for a type that the model cannot describe.
    spellings: FxHashMap<QualType<'a>, Option<SpellingId>>,
    /// The libraries' classes that have been asked for although no code may need them.
    library_instances: FxHashSet<Decl<'a>>,
    /// How many of the model's defined classes have notes.
    classes: usize,
    enums: usize,
    declarations: FxHashSet<Decl<'a>>,
    /// Whether `declarations` has all that the source declares.
    has_all_declarations: bool,
}

impl Annotated<'_> {
    pub(crate) fn note_new_source(&mut self) {
        self.has_all_declarations = false;
    }
}

pub(crate) fn annotate<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    done: &mut Annotated<'a>,
) -> Result<()> {
    let mut annotator = Annotator {
        unit: importer.unit(),
        importer,
        module,
        done,
    };
    annotator.locals()?;
    let has_new_source = !std::mem::replace(&mut annotator.done.has_all_declarations, true);
    if has_new_source {
        for decl in annotator.unit.user_declarations() {
            let is_made_up = decl.identifier().starts_with(crate::headers::PREFIX);
            if !is_made_up && annotator.done.declarations.insert(decl) {
                annotator.user_declaration(decl)?;
            }
        }
    }
    for (id, decl) in annotator.importer.take_fresh_variables() {
        annotator.variable(id, decl)?;
    }
    for (id, decl) in annotator.importer.take_fresh_functions() {
        annotator.function(id, decl)?;
    }
    annotator.classes()?;
    let enums = annotator.importer.enum_count();
    if std::mem::replace(&mut annotator.done.enums, enums) != enums || has_new_source {
        for (id, decl) in annotator.importer.all_enums(annotator.module.model()) {
            annotator.enumeration(id, decl)?;
        }
    }
    if annotator.module.model().target().is_c() {
        annotator.untagged_types()?;
    }
    for id in annotator.importer.inline_namespaces() {
        annotator.module.model_mut().note_inline_namespace(id)?;
    }
    Ok(())
}

impl<'a> Annotator<'_, 'a> {
    fn locals(&mut self) -> Result<()> {
        for (local, ty) in std::mem::take(&mut self.importer.named_locals) {
            if let Some(ty) = self.spell_object(ty) {
                self.module.note_local(local, ty)?;
            }
        }
        Ok(())
    }

    /// The model calls a type without a tag by its first `typedef`, as C++ does and C does not.
    fn untagged_types(&mut self) -> Result<()> {
        let model = self.module.model();
        let classes = model.defined_classes().iter();
        let classes = classes.filter_map(|&id| Some((id.ty(), self.importer.class_decl(id)?)));
        let enums = self.importer.all_enums(model).into_iter();
        let all: Vec<_> = classes
            .chain(enums.map(|(id, decl)| (id.ty(), decl)))
            .collect();
        all.into_iter()
            .filter(|(_, decl)| decl.identifier().is_empty())
            .try_for_each(|(ty, _)| self.module.model_mut().note_untagged(ty))
    }

    /// Imports what a user may ask a debugger about although no code mentions it.
    fn user_declaration(&mut self, decl: Decl<'a>) -> Result<()> {
        let Self {
            importer, module, ..
        } = self;
        match (decl.kind(), decl.details().used_namespace) {
            (DeclKind::Variable, _) if entities::constant(decl, self.unit).is_some() => {
                importer.declared_variable(module, decl);
            }
            (DeclKind::Enum | DeclKind::Alias, _) => {
                if let Some(ty) = self.declared_type(decl) {
                    self.module.model_mut().note_type(ty)?;
                }
            }
            (_, Some(used)) => {
                let within = decl
                    .parent()
                    .map(|parent| importer.declared_namespace(module, parent));
                if let (None | Some(Some(_)), Some(used)) =
                    (within, importer.declared_namespace(module, used))
                {
                    module
                        .model_mut()
                        .note_using_directive(within.flatten(), used)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
