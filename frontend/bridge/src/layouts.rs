//! Replacing Clang's layouts of classes, before Sema folds anything with them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::handle::{Decl, Unit};
use crate::{Layout, session};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// A [`Layout`], or why there is none.
    struct RawRevision {
        size: u64,
        align: u64,
        dsize: u64,
        nvsize: u64,
        nvalign: u64,
        field_bits: Vec<u64>,
        bases: Vec<u64>,
        virtual_bases: Vec<u64>,
        primary_base: *const Decl,
        is_primary_virtual: bool,
        error: String,
    }

    extern "Rust" {
        fn start_revising() -> bool;
        fn packs_at_closing_brace() -> bool;
        fn revise(unit: &Unit, record: &Decl, raw: &mut RawRevision) -> bool;
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("layouts.h");

        type Unit = crate::session::ffi::Unit;
    }
}

/// Lays out classes for Sema.
pub trait Reviser {
    /// Forgets every class, because another parse begins.
    fn restart(&mut self);

    /// Whether a class obeys the `#pragma pack` that holds at its end, rather than at its start.
    fn packs_at_closing_brace(&self) -> bool;

    /// The layout that a class is to have instead of Clang's, or the message of an error. The unit is
    /// still being parsed, and [`Decl::layout`] still gives Clang's own for this class.
    ///
    /// It is called once for a class, after those of its bases and members, and only if it or they
    /// have something about which g++ and Clang differ.
    fn revise<'a>(&mut self, unit: Unit<'a>, class: Decl<'a>)
    -> Result<Option<Layout<'a>>, String>;
}

thread_local! {
    static REVISER: RefCell<Option<Box<dyn Reviser>>> = const { RefCell::new(None) };
    static REVISED: RefCell<BTreeSet<usize>> = const { RefCell::new(BTreeSet::new()) };
}

/// Sets who lays out classes. Call it from the `prepare` of a run, which has a thread of its own.
pub fn revise_layouts(reviser: impl Reviser + 'static) {
    REVISER.set(Some(Box::new(reviser)));
}

fn start_revising() -> bool {
    REVISED.take();
    REVISER.with_borrow_mut(|reviser| reviser.as_mut().map(|it| it.restart()).is_some())
}

fn packs_at_closing_brace() -> bool {
    REVISER.with_borrow(|reviser| {
        reviser
            .as_ref()
            .is_some_and(|it| it.packs_at_closing_brace())
    })
}

fn revise(unit: &session::ffi::Unit, record: &ffi::Decl, raw: &mut ffi::RawRevision) -> bool {
    let outcome =
        REVISER.with_borrow_mut(|reviser| Some(reviser.as_mut()?.revise(Unit(unit), Decl(record))));
    let layout = match outcome {
        Some(Ok(Some(layout))) => layout,
        Some(Err(error)) => {
            raw.error = error;
            return false;
        }
        _ => return false,
    };
    REVISED.with_borrow_mut(|revised| revised.insert(Decl(record).identity()));
    *raw = ffi::RawRevision {
        size: layout.size,
        align: layout.align,
        dsize: layout.dsize,
        nvsize: layout.nvsize,
        nvalign: layout.nvalign,
        field_bits: layout.field_bits,
        bases: layout.bases.iter().map(|&(_, at)| at).collect(),
        virtual_bases: layout.virtual_bases.iter().map(|&(_, at)| at).collect(),
        primary_base: (layout.primary_base).map_or(std::ptr::null(), |base| base.0),
        is_primary_virtual: layout.is_primary_virtual,
        error: String::new(),
    };
    true
}

impl Decl<'_> {
    /// Whether a [`Reviser`] has given this class another layout than Clang's.
    pub fn has_revised_layout(self) -> bool {
        let definition = self.definition().unwrap_or(self);
        REVISED.with_borrow(|revised| revised.contains(&definition.identity()))
    }

    /// A number that no other declaration of the unit has, for a [`Reviser`] to remember it by.
    pub fn identity(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}
