//! Clang's own answers to the ABI's questions, which serve only to check ours.
//!
//! Each answer is text, one fact to a line, so that a difference can be shown as it is found.

use crate::handle::Decl;
use crate::naming::{Entry, Mangler};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("oracle.h");

        type Mangler = crate::naming::raw::ffi::Mangler;
        fn list_layout(mangler: &Mangler, record: &Decl) -> String;
        fn list_tables(mangler: &Mangler, record: &Decl) -> Vec<String>;
        fn list_entry_points(mangler: &Mangler, function: &Decl, deleting: bool) -> String;
        fn list_companions(mangler: &Mangler, variable: &Decl) -> String;
    }
}

impl<'a> Mangler<'a> {
    /// What [`Decl::layout`] leaves out: dsize, nvsize, nvalign, the primary base, and the virtual
    /// bases in order of construction, each with the position of its vbase offset.
    pub fn layout_listing(self, class: Decl<'a>) -> String {
        ffi::list_layout(self.0, class.0)
    }

    /// A class's virtual table group, its VTT and its construction virtual tables, as far as it has
    /// them. Each starts with its symbol.
    pub fn table_listings(self, class: Decl<'a>) -> Vec<String> {
        ffi::list_tables(self.0, class.0)
    }

    /// A virtual function's slot, and then the symbols of its thunks.
    pub fn entry_point_listing(self, function: Decl<'a>, entry: Entry) -> String {
        ffi::list_entry_points(self.0, function.0, entry == Entry::Deleting)
    }

    /// The symbols of a variable's guard and, if it is `thread_local`, of its wrapper and its
    /// initialisation function.
    pub fn companion_listing(self, variable: Decl<'a>) -> String {
        ffi::list_companions(self.0, variable.0)
    }
}
