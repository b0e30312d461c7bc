//! Types as the source writes them, with their aliases.

use std::ops::Index;

use crate::{Id, Location, Model, Name, Qualifiers, Result, SpellingId, TypeId};

/// The way in which a type is written. [`Model::spell`] gives it an id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Spelling {
    /// Without any alias.
    Plain(TypeId),
    /// By a `typedef` or an alias: its name, what it stands for, and where it is declared.
    Alias(Box<Name>, SpellingId, Option<Location>),
    /// `T*`.
    Pointer(SpellingId),
    /// `T&`.
    LValueReference(SpellingId),
    /// `T&&`.
    RValueReference(SpellingId),
    /// An array, and its length if that is known.
    Array(SpellingId, Option<u64>),
    /// A qualified type.
    Qualified(Qualifiers, SpellingId),
}

impl From<TypeId> for Spelling {
    fn from(ty: TypeId) -> Self {
        Self::Plain(ty)
    }
}

impl Model {
    /// The id of a spelling. A [`TypeId`] stands for a plain one.
    pub fn spell(&mut self, spelling: impl Into<Spelling>) -> Result<SpellingId> {
        let spelling = spelling.into();
        if let Some(&id) = self.notes.spelling_ids.get(&spelling) {
            return Ok(id);
        }
        match spelling {
            Spelling::Plain(ty) => self.check(ty)?,
            Spelling::Alias(ref name, target, location) => {
                self.check_name(name)?;
                self.check(target)?;
                self.check_location(location)?;
            }
            Spelling::Pointer(inner)
            | Spelling::LValueReference(inner)
            | Spelling::RValueReference(inner)
            | Spelling::Array(inner, _)
            | Spelling::Qualified(_, inner) => self.check(inner)?,
        }
        let id = SpellingId::new(self.notes.spellings.len(), self.owner);
        self.notes.spellings.push(spelling.clone());
        self.notes.spelling_ids.insert(spelling, id);
        Ok(id)
    }
}

impl Index<SpellingId> for Model {
    type Output = Spelling;
    fn index(&self, id: SpellingId) -> &Spelling {
        assert!(self.owns(id), "{id:?} belongs to another model");
        &self.notes.spellings[id.index()]
    }
}
