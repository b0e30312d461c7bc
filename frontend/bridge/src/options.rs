//! Clang's table of flags, and the options that a unit was parsed with.

use crate::handle::Unit;

pub use ffi::{CodeShape, DriverFlag, OptionState, driver_flags, is_x86_processor, sanitizers_in};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// How Clang's driver reads one argument.
    #[derive(Clone, Debug)]
    struct DriverFlag<'a> {
        /// The flag's name. For an alias, it is the name of what the alias stands for.
        name: &'a str,
        /// The group that Clang's table has it in, or nothing.
        group: &'a str,
        /// How many bytes of the argument spell the flag.
        length: usize,
        /// Whether its value is the next argument.
        takes_next: bool,
        /// The value that is joined to it, or that an alias implies.
        value: Vec<u8>,
    }

    /// A member of one of Clang's classes of options.
    #[derive(Clone, Copy, Debug)]
    struct OptionState<'a> {
        /// The member's name, which two classes may share.
        name: &'a str,
        /// Whether it has Clang's default, or a value that means the same as giving no flag.
        is_usual: bool,
    }

    /// What the flags ask of the form of machine code, where its meaning is the same either way.
    #[derive(Clone, Copy, Debug)]
    struct CodeShape {
        /// Whether a function that is declared `inline` may be inlined: no `-fno-inline`.
        inlines_hinted: bool,
        /// Whether any other may: no `-finline-hint-functions` either.
        inlines_others: bool,
        /// `-fno-omit-frame-pointer`, without `-momit-leaf-frame-pointer`.
        has_leaf_frames: bool,
        /// `-fjump-tables`.
        has_jump_tables: bool,
        /// `-foptimize-sibling-calls`.
        has_sibling_calls: bool,
        /// `-falign-functions=` in bytes, or 0.
        function_align: u64,
    }

    unsafe extern "C++" {
        include!("options.h");

        type Unit = crate::session::ffi::Unit;

        /// The name of every flag that `clang++` knows, aliases included.
        fn driver_flags() -> Vec<String>;
        /// The sanitizers that a name or a group in `-fsanitize=` stands for.
        fn sanitizers_in(name: &str) -> Vec<String>;
        /// Whether Clang knows an x86 processor by this name.
        fn is_x86_processor(name: &str, needs_64_bits: bool) -> bool;

        fn read_driver_flag(bytes: &[u8]) -> DriverFlag<'static>;
        fn option_states(unit: &Unit) -> Vec<OptionState<'static>>;
        fn code_shape(unit: &Unit) -> CodeShape;
        fn shows_warnings(unit: &Unit) -> bool;
    }
}

/// The flag that `clang++` would take an argument for, if any.
pub fn driver_flag(argument: &[u8]) -> Option<DriverFlag<'static>> {
    Some(ffi::read_driver_flag(argument)).filter(|flag| !flag.name.is_empty())
}

impl Unit<'_> {
    /// Every option of Clang's `.def` files, and those other members that can ask something of a
    /// back end.
    pub fn options(self) -> Vec<OptionState<'static>> {
        ffi::option_states(self.0)
    }

    /// What the flags ask of the form of machine code.
    pub fn code_shape(self) -> CodeShape {
        ffi::code_shape(self.0)
    }

    /// Whether warnings are wanted: no `-w`.
    pub fn shows_warnings(self) -> bool {
        ffi::shows_warnings(self.0)
    }
}
