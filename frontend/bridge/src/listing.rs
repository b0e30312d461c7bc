//! The functions that a layout report lists, whether or not anything uses them.

use crate::handle::{Decl, Location, Unit};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    struct RawListed {
        function: *const Decl,
        location: u32,
        name: String,
        parameters: String,
        parameter_names: Vec<String>,
        is_in_main_file: bool,
        is_member: bool,
        is_static: bool,
        is_template: bool,
        is_immediate: bool,
        is_undeduced: bool,
        is_internal: bool,
        is_inline: bool,
        is_instantiated_on_use: bool,
        is_instantiated_explicitly: bool,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("listing.h");

        type Unit = crate::session::ffi::Unit;

        fn free_functions(unit: &Unit) -> Vec<usize>;
        fn member_functions(unit: &Unit, decl: &Decl) -> Vec<usize>;
        fn listed_function(unit: &Unit, decl: &Decl) -> RawListed;
        fn prepare_for_calls(unit: &Unit, decl: &Decl) -> Vec<usize>;
    }
}

/// What the declarations of a function or a function template say, even if it has no definition.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listed<'a> {
    /// The function, or the one within the template.
    pub function: Decl<'a>,
    /// Where the source first declares it.
    pub location: Location<'a>,
    /// Its name without scopes or template arguments, such as `operator=`.
    pub name: String,
    /// The types of its parameters as they are written, with commas between them.
    pub parameters: String,
    /// The name of each parameter, which is empty if no declaration gives one.
    pub parameter_names: Vec<String>,
    /// The file that was named for compiling declares it, or instantiates it explicitly.
    pub is_in_main_file: bool,
    /// It is a member of a class.
    pub is_member: bool,
    /// It is a static member.
    pub is_static: bool,
    /// It is a template.
    pub is_template: bool,
    /// It is `consteval`.
    pub is_immediate: bool,
    /// Its result is `auto`, and has not been deduced.
    pub is_undeduced: bool,
    /// No other translation unit can name it.
    pub is_internal: bool,
    /// It is inline, explicitly or not.
    pub is_inline: bool,
    /// Each translation unit that uses it makes it from a template.
    pub is_instantiated_on_use: bool,
    /// An explicit instantiation names it or its class, with or without `extern`.
    pub is_instantiated_explicitly: bool,
}

impl<'a> Unit<'a> {
    /// The functions and function templates that are not members, in the order of the source. A
    /// template is followed by its explicit specialisations and instantiations.
    pub fn free_functions(self) -> Vec<Decl<'a>> {
        Decl::list(&ffi::free_functions(self.0))
    }
}

impl<'a> Decl<'a> {
    /// The same for the members of this class. The implicit ones are declared by this, and come last.
    pub fn member_functions(self, unit: Unit<'a>) -> Vec<Self> {
        Self::list(&ffi::member_functions(unit.0, self.0))
    }

    /// What is known of this function or function template.
    pub fn listed(self, unit: Unit<'a>) -> Option<Listed<'a>> {
        let raw = ffi::listed_function(unit.0, self.0);
        Some(Listed {
            function: Self::from_pointer(raw.function)?,
            location: Location::from_raw(raw.location),
            name: raw.name,
            parameters: raw.parameters,
            parameter_names: raw.parameter_names,
            is_in_main_file: raw.is_in_main_file,
            is_member: raw.is_member,
            is_static: raw.is_static,
            is_template: raw.is_template,
            is_immediate: raw.is_immediate,
            is_undeduced: raw.is_undeduced,
            is_internal: raw.is_internal,
            is_inline: raw.is_inline,
            is_instantiated_on_use: raw.is_instantiated_on_use,
            is_instantiated_explicitly: raw.is_instantiated_explicitly,
        })
    }

    /// Works out whether this function is `noexcept`, and instantiates the classes that it takes or
    /// returns by value. Gives those that are then complete. Errors on the way are not printed, and
    /// a class that has had one is left out, as it must not be imported.
    pub fn prepare_for_calls(self, unit: Unit<'a>) -> Vec<Self> {
        Self::list(&ffi::prepare_for_calls(unit.0, self.0))
    }
}
