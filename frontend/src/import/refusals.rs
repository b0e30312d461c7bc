//! Refuses what the tables refuse, finds the user's line for an error in a system header, and gathers
//! the errors of a unit so that one run reports them all.

use cxxlift_abi::{Error, Result};
use cxxlift_clang_bridge::{Attribute, Decl, Location};

use rustc_hash::FxHashSet;

use super::Importer;
use crate::verdicts::attributes;

/// What follows the position in a system header, on the second line of an error.
const IN_HEADER: &str = ": note: it is in this system header";

/// The errors so far.
#[derive(Default)]
pub(super) struct Errors {
    all: Vec<Error>,
    /// How many of them belong to the definitions before the current one.
    earlier: usize,
}

impl<'a> Importer<'a> {
    /// Keeps an error in the current definition, whose translation may then go on to find others.
    ///
    /// What is recorded after an error need not make sense to the builder. So only a definition's
    /// first error is sure to be its own fault, and of the rest only the refusals are kept.
    #[cold]
    pub(crate) fn report(&mut self, error: Error) {
        if !self.has_reported() || error.message().contains(" not supported") {
            self.errors.all.push(error);
        }
    }

    /// Whether the current definition has an error.
    pub(crate) fn has_reported(&self) -> bool {
        self.errors.all.len() > self.errors.earlier
    }

    /// Ends what [`Self::begin_definition`] began, and keeps its error.
    pub(crate) fn end_definition(&mut self, decl: Decl<'a>, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.report(error);
        }
        for index in self.errors.earlier..self.errors.all.len() {
            self.errors.all[index] =
                self.locate_in_definition(self.errors.all[index].clone(), decl);
        }
        self.errors.earlier = self.errors.all.len();
    }

    /// Fails with all the errors so far as one, or failing those with `last`.
    pub(crate) fn check_errors(&self, last: Result<()>) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut errors = self.errors.all.iter().filter(|error| {
            let line = error.position().and_then(|at| at.rsplit_once(':'));
            seen.insert((line.map(|(line, _column)| line), error.message()))
        });
        let Some(first) = errors.next() else {
            return last;
        };
        let room = self
            .unit
            .error_limit()
            .map_or(usize::MAX, |limit| limit - 1);
        let mut more: String =
            (errors.by_ref().take(room).map(|error| format!("\n{error}"))).collect();
        if errors.next().is_some() {
            more += "\ncxxlift: note: there are more errors, which -ferror-limit=0 shows";
        }
        Err(first.clone().followed_by(&more))
    }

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
    fn locate_in_definition(&self, error: Error, mut decl: Decl<'a>) -> Error {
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
