//! Adds notes for a debugger to the model.
//!
//! This runs once everything has been defined, so what it imports cannot change the code. For the
//! same reason it never fails: what the model cannot describe is left out.

mod entities;
mod spelling;

use cxxlift_abi::{Result, SpellingId};
use cxxlift_clang_bridge::{Decl, DeclKind, QualType, Unit};
use cxxlift_lowering::Module;
use rustc_hash::FxHashMap;

use crate::import::Importer;

struct Annotator<'n, 'a> {
    importer: &'n mut Importer<'a>,
    module: &'n mut Module,
    unit: Unit<'a>,
    /// `None` for a type that the model cannot describe.
    spellings: FxHashMap<QualType<'a>, Option<SpellingId>>,
    /// How many of the model's defined classes have notes.
    classes_done: usize,
}

pub(crate) fn annotate<'a>(importer: &mut Importer<'a>, module: &mut Module) -> Result<()> {
    let mut annotator = Annotator {
        unit: importer.unit(),
        importer,
        module,
        spellings: FxHashMap::default(),
        classes_done: 0,
    };
    annotator.locals()?;
    for decl in annotator.unit.user_declarations() {
        annotator.user_declaration(decl)?;
    }
    for (id, decl) in annotator.importer.all_variables() {
        annotator.variable(id, decl)?;
    }
    for (id, decl) in annotator.importer.all_functions() {
        annotator.function(id, decl)?;
    }
    annotator.classes()?;
    for (id, decl) in annotator.importer.all_enums(annotator.module.model()) {
        annotator.enumeration(id, decl)?;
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
