//! `--verify-abi`: compares our layouts, virtual tables, VTTs, thunks and names with Clang's.
//!
//! Both sides list their answers as lines of text. The first line that differs is an error, unless
//! `policy` expects it. Sizes and offsets were already compared when each class was imported, and
//! `layouts.rs` has checked that a rule explains each layout that it gave Sema.

mod listing;
mod policy;
#[cfg(test)]
mod tests;

use std::fmt;

use cxxlift_abi::{
    ClassId, Error, FunctionId, FunctionKind, Name, Result, Symbol, VariableId, Variant,
};
use cxxlift_clang_bridge::{Decl, Entry, Mangler};
use cxxlift_itanium::{Entity, mangle};
use cxxlift_lowering::Module;

use crate::import::{Importer, VARIANTS};
use listing::{Lister, clang_name};
use policy::Part;

/// How much was compared.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    layouts: usize,
    vtables: usize,
    vtts: usize,
    construction_vtables: usize,
    thunks: usize,
    /// The functions, variables and classes that have a mangled name.
    names: usize,
    intended_differences: usize,
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "ABI verified against Clang: {} layouts, {} vtables, {} VTTs, {} construction vtables, \
             {} thunks, {} names, {} intended differences",
            self.layouts,
            self.vtables,
            self.vtts,
            self.construction_vtables,
            self.thunks,
            self.names,
            self.intended_differences,
        )
    }
}

/// Compares everything that has been imported into a module.
pub(crate) fn compare<'a>(importer: &Importer<'a>, module: &mut Module) -> Result<Counts> {
    let (abi, model) = module.abi();
    let mut comparison = Comparison {
        ours: Lister { abi, model },
        theirs: importer.mangler(),
        counts: Counts::default(),
    };
    let locate = |decl: Decl<'a>| move |error| importer.locate(error, decl.location());
    for (id, decl) in importer.all_functions() {
        comparison.function(id, decl).map_err(locate(decl))?;
    }
    for (id, decl) in importer.all_variables() {
        comparison.variable(id, decl).map_err(locate(decl))?;
    }
    for &id in model.defined_classes() {
        if let Some(decl) = importer.class_decl(id) {
            let ty = decl.declared_type(importer.unit());
            let name = ty.map(|ty| importer.mangler().type_name(ty));
            let result = comparison.class(id, decl, &name.unwrap_or_default());
            result.map_err(locate(decl))?;
        }
    }
    Ok(comparison.counts)
}

struct Comparison<'a, 'm> {
    ours: Lister<'m>,
    theirs: Mangler<'a>,
    counts: Counts,
}

impl<'a> Comparison<'a, '_> {
    fn class(&mut self, id: ClassId, decl: Decl<'a>, their_name: &str) -> Result<()> {
        let model = self.ours.model;
        // A struct of C has no name for the linker, and no more layout than has been compared.
        if model.target().is_c() {
            self.counts.layouts += 1;
            self.counts.intended_differences += usize::from(decl.has_revised_layout());
            return Ok(());
        }
        let ty = id.ty();
        let their_name = format!("_ZTS{their_name}");
        self.symbol(&Entity::TypeName(ty), model[id].name(), &their_name)?;
        self.counts.names += 1;

        let layout = self.ours.layout(id)?;
        let theirs = self.theirs.layout_listing(decl);
        self.require_same_in(
            (id, Part::Own),
            "layout",
            model[id].name(),
            &layout,
            &theirs,
        )?;
        self.counts.layouts += 1;
        self.counts.intended_differences += usize::from(decl.has_revised_layout());

        let (ours, theirs) = (self.ours.tables(id)?, self.theirs.table_listings(decl));
        for index in 0..ours.len().max(theirs.len()) {
            let (what, count) = match index {
                0 => ("virtual table", &mut self.counts.vtables),
                1 => ("VTT", &mut self.counts.vtts),
                _ => (
                    "construction virtual table",
                    &mut self.counts.construction_vtables,
                ),
            };
            *count += 1;
            let ours = ours.get(index).map_or(&[][..], Vec::as_slice);
            let theirs = theirs.get(index).map_or("", String::as_str);
            let part = if index == 0 {
                Part::Own
            } else {
                Part::Construction
            };
            self.require_same_in((id, part), what, model[id].name(), ours, theirs)?;
        }
        Ok(())
    }

    fn function(&mut self, id: FunctionId, decl: Decl<'a>) -> Result<()> {
        let model = self.ours.model;
        let (function, is_virtual) = (&model[id], model.virtual_function(id).is_some());
        let variants = match function.kind() {
            FunctionKind::Destructor(_) if is_virtual => &VARIANTS[..],
            FunctionKind::Destructor(_) | FunctionKind::Constructor(_) => &VARIANTS[..2],
            _ => &VARIANTS[..1],
        };
        let is_mangled = self.count_name(function.symbol());
        for &(variant, entry) in variants {
            if is_mangled {
                let theirs = self.theirs.symbol(decl, entry);
                self.symbol(&Entity::Function(id, variant), function.name(), &theirs)?;
            }
            if let Some(class) = function.kind().class()
                && is_virtual
                && !decl.is_consteval()
                && variant != Variant::Base
            {
                let theirs = self.theirs.entry_point_listing(decl, entry);
                self.entry_points(class, id, variant, &theirs)?;
            }
        }
        Ok(())
    }

    fn entry_points(
        &mut self,
        class: ClassId,
        id: FunctionId,
        variant: Variant,
        theirs: &str,
    ) -> Result<()> {
        // Thunks come in no particular order, and Clang may list one twice.
        let mut theirs: Vec<&str> = theirs.lines().collect();
        theirs.sort_unstable();
        theirs.dedup();
        let mut ours = self.ours.entry_points(id, variant)?;
        ours.sort_unstable();
        ours.retain(|line| !policy::may_be_extra(line) || theirs.binary_search(&&**line).is_ok());
        self.counts.thunks += ours.len() - 1;
        let name = self.ours.model[id].name();
        self.require_same_in(
            (class, Part::Own),
            "slot or thunk",
            name,
            &ours,
            &theirs.join("\n"),
        )
    }

    fn variable(&mut self, id: VariableId, decl: Decl<'a>) -> Result<()> {
        let model = self.ours.model;
        let name = model[id].name();
        // In C only a local static can be mangled, and Clang's mangler has no name for that.
        if model.target().is_c() || !self.count_name(model[id].symbol()) {
            return Ok(());
        }
        let theirs = self.theirs.symbol(decl, Entry::Complete);
        self.symbol(&Entity::Variable(id), name, &theirs)?;
        match self.theirs.companion_listing(decl).as_str() {
            "" => Ok(()),
            theirs => self.require_same("special name", name, &self.ours.companions(id)?, theirs),
        }
    }

    /// Compares the name in Clang's dialect. Any difference from that in the target's is a rule's.
    fn symbol(&mut self, entity: &Entity, name: &Name, theirs: &str) -> Result<()> {
        let model = self.ours.model;
        self.require_same("symbol", name, &[clang_name(model, entity)?], theirs)?;
        self.counts.intended_differences += usize::from(mangle(model, entity)? != theirs);
        Ok(())
    }

    /// Counts a name if it is mangled, and tells whether it is.
    fn count_name(&mut self, symbol: &Symbol) -> bool {
        let is_mangled = *symbol == Symbol::Mangled;
        self.counts.names += usize::from(is_mangled);
        is_mangled
    }

    /// Like [`Self::require_same`], for what depends on the virtual tables of `class`.
    fn require_same_in(
        &mut self,
        (class, part): (ClassId, Part),
        what: &str,
        name: &Name,
        ours: &[String],
        theirs: &str,
    ) -> Result<()> {
        let result = self.require_same(what, name, ours, theirs);
        if result.is_err() && policy::is_disputed(self.ours.abi, self.ours.model, class, part)? {
            self.counts.intended_differences += 1;
            return Ok(());
        }
        result
    }

    fn require_same(&self, what: &str, name: &Name, ours: &[String], theirs: &str) -> Result<()> {
        let (mut ours, mut theirs) = (ours.iter().map(String::as_str), theirs.lines());
        loop {
            let lines = [ours.next(), theirs.next()];
            if lines[0] != lines[1] {
                let name = self.ours.model.describe_name(name);
                let [here, there] = lines.map(|line| line.unwrap_or("nothing"));
                return Err(Error::new(format!(
                    "a {what} of '{name}' differs from Clang's: '{here}' here and '{there}' there"
                )));
            }
            if lines[0].is_none() {
                return Ok(());
            }
        }
    }
}
