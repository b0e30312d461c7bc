//! Types as the source writes them.

use cxxlift_abi::{Spelling, SpellingId};
use cxxlift_clang_bridge::{Decl, DeclKind, QualType, Sugar};

use super::Annotator;
use crate::import::qualifiers;

/// How many of the libraries' class templates are instantiated for a debugger's sake. The members of
/// one can point to new ones without end.
const MOST_LIBRARY_INSTANCES: usize = 5000;

impl<'a> Annotator<'_, 'a> {
    /// A type whose classes need only be declared.
    pub(super) fn spell(&mut self, ty: QualType<'a>) -> Option<SpellingId> {
        if let Some(&known) = self.done.spellings.get(&ty) {
            return known;
        }
        let spelling = self.new_spelling(ty);
        let id = spelling.and_then(|spelling| self.module.model_mut().spell(spelling).ok());
        self.done.spellings.insert(ty, id);
        id
    }

    /// The type of something that a debugger may print, and follow pointers from. The class that it
    /// leads to is defined, if the unit has the definition.
    pub(super) fn spell_object(&mut self, ty: QualType<'a>) -> Option<SpellingId> {
        let mut end = ty;
        while let Some(next) = end.pointee().or_else(|| end.element(self.unit)) {
            end = next;
        }
        if let Some(class) = end.as_class() {
            self.define(class);
        }
        self.spell(ty)
    }

    /// A class that cannot be laid out stays declared.
    pub(super) fn define(&mut self, class: Decl<'a>) {
        // Whether a library's class happens to have been instantiated must make no difference.
        if class.is_library_instance(self.unit)
            && !(self.done.library_instances.len() < MOST_LIBRARY_INSTANCES
                && self.done.library_instances.insert(class.canonical())
                && class.complete_library_instance(self.unit))
        {
            return;
        }
        drop(self.importer.class(self.module, class));
    }

    /// The type that an alias or an enumeration declares.
    pub(super) fn declared_type(&mut self, decl: Decl<'a>) -> Option<SpellingId> {
        let ty = decl.declared_type(self.unit)?;
        if decl.kind() != DeclKind::Alias {
            return self.spell(ty);
        }
        let alias = self.alias(decl, ty)?;
        self.module.model_mut().spell(alias).ok()
    }

    fn new_spelling(&mut self, ty: QualType<'a>) -> Option<Spelling> {
        if ty.canonical() == ty {
            return self.plain(ty);
        }
        Some(match ty.sugar(self.unit) {
            Sugar::Alias(decl, target) => return self.alias(decl, target),
            Sugar::Qualified(added, inner) => {
                Spelling::Qualified(qualifiers(added), self.spell(inner)?)
            }
            Sugar::Pointer(inner) => Spelling::Pointer(self.spell(inner)?),
            Sugar::LValueReference(inner) => Spelling::LValueReference(self.spell(inner)?),
            Sugar::RValueReference(inner) => Spelling::RValueReference(self.spell(inner)?),
            Sugar::Array(element, length) => Spelling::Array(self.spell(element)?, length),
            _ => return self.plain(ty),
        })
    }

    fn plain(&mut self, ty: QualType<'a>) -> Option<Spelling> {
        self.importer.ty(self.module, ty).ok().map(Spelling::Plain)
    }

    fn alias(&mut self, decl: Decl<'a>, target: QualType<'a>) -> Option<Spelling> {
        let name = self.importer.alias_name(self.module, decl)?;
        // The C library declares a type in whichever of several headers comes first, and each in its
        // own way. The header cache may have seen another.
        if decl.parent().is_none() && self.unit.is_in_system_header(decl.location()) {
            return Some(Spelling::Alias(
                Box::new(name),
                self.spell(target.canonical())?,
                None,
            ));
        }
        let target = self.spell(target)?;
        let location = self.importer.location(self.module, decl.location());
        Some(Spelling::Alias(Box::new(name), target, location))
    }
}
