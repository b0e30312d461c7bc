//! Refuses what the tables refuse, and finds the user's line for an error in a system header.

use cxxlift_abi::{Error, Result};
use cxxlift_clang_bridge::{Attribute, Decl, Location};

use super::Importer;
use crate::verdicts::attributes;

/// What follows the position in a system header, on the second line of an error.
const IN_HEADER: &str = ": note: it is in this system header";

impl<'a> Importer<'a> {
    pub(crate) fn judge(&self, mut all: impl Iterator<Item = Attribute<'a>>) -> Result<()> {
        all.try_for_each(|attribute| match attributes::refusal(&attribute) {
            Some(message) => Err(self.error(attribute.location, message)),
            None => Ok(()),
        })
    }

    /// An error at a point in the source.
    pub(crate) fn error(&self, at: Location<'a>, message: impl Into<String>) -> Error {
        self.locate(Error::new(message), at)
    }

    /// Gives an error a position, unless it has one. A position in a system header becomes a note,
    /// which leaves the error to be located by whatever needs that part of the header.
    #[cold]
    pub(crate) fn locate(&self, error: Error, at: Location<'a>) -> Error {
        let Some(position) = self.unit.position(at) else {
            return error;
        };
        let file = format!("{}:", position.file.display());
        let here = format!("{file}{}:{}", position.line, position.column);
        let inner = error.position().unwrap_or(&here);
        if !self.unit.is_in_system_header(at) {
            error.at(here)
        } else if inner.starts_with(&file) && !error.message().ends_with(IN_HEADER) {
            Error::new(format!("{}\n{inner}{IN_HEADER}", error.message()))
        } else {
            error
        }
    }

    /// Says that what is imported from now on is needed by this definition.
    pub(crate) fn begin_definition(&mut self, decl: Decl<'a>) {
        self.defining = Some(decl);
    }

    pub(super) fn note_need(&mut self, decl: Decl<'a>) {
        let user = self.defining.map(|user| (decl.canonical(), user));
        self.first_users.extend(user);
    }

    /// Locates an error in a definition, or for one of the system's where the user first needs it.
    pub(crate) fn locate_in_definition(&self, error: Error, mut decl: Decl<'a>) -> Error {
        let own = decl.location();
        let mut error = self.locate(error, own);
        for _ in 0..self.first_users.len() {
            let (None, Some(&user)) = (error.position(), self.first_users.get(&decl.canonical()))
            else {
                break;
            };
            error = self.locate(error, user.use_of(decl));
            decl = user;
        }
        let position = self.unit.position(own);
        error.at(position.map(|at| format!("{}:{}:{}", at.file.display(), at.line, at.column)))
    }
}
