//! What a program is to look for as it runs.

use cxxlift_abi::Checks;

/// The checks of a whole program, and what happens when one fails.
#[derive(Clone, Copy, Debug)]
pub struct Sanitizers {
    pub checks: Checks,
    /// After the report of one of these the program goes on.
    pub recovery: Checks,
    /// These trap, and report nothing.
    pub traps: Checks,
    pub address: AddressChecks,
    /// Whether signed arithmetic traps on overflow wherever no sanitizer checks it.
    pub traps_on_overflow: bool,
    /// How many leading components of a path reports leave out, or if negative how many they keep.
    pub stripped_components: i32,
}

impl Default for Sanitizers {
    fn default() -> Self {
        Self {
            checks: Checks::NONE,
            recovery: (Checks::UNDEFINED | Checks::SUSPICIOUS)
                - Checks::RETURN
                - Checks::UNREACHABLE,
            traps: Checks::NONE,
            address: AddressChecks::new(),
            traps_on_overflow: false,
            stripped_components: 0,
        }
    }
}

/// When AddressSanitizer finds the use of a local variable after its function has returned. For
/// that, frames are kept apart from the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UseAfterReturn {
    /// Never, which makes the smallest code.
    Never,
    /// As the runtime's option `detect_stack_use_after_return` says.
    #[default]
    Optional,
    /// Whatever the option says. This needs the runtime of Clang, or of GCC 12 or later.
    Always,
}

/// What AddressSanitizer looks for, besides accesses outside an object and to freed memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressChecks {
    use_after_scope: bool,
    use_after_return: UseAfterReturn,
    custom_cookies: bool,
}

impl Default for AddressChecks {
    fn default() -> Self {
        Self::new()
    }
}

impl AddressChecks {
    /// Those of a plain `-fsanitize=address`.
    pub fn new() -> Self {
        Self {
            use_after_scope: true,
            use_after_return: UseAfterReturn::Optional,
            custom_cookies: false,
        }
    }

    /// Whether a local variable is out of bounds while control is outside its scope.
    pub fn use_after_scope(self) -> bool {
        self.use_after_scope
    }

    /// Sets [`Self::use_after_scope`].
    #[must_use]
    pub fn with_use_after_scope(mut self, is_checked: bool) -> Self {
        self.use_after_scope = is_checked;
        self
    }

    /// Whether it is out of bounds once its function has returned.
    pub fn use_after_return(self) -> UseAfterReturn {
        self.use_after_return
    }

    /// Sets [`Self::use_after_return`].
    #[must_use]
    pub fn with_use_after_return(mut self, when: UseAfterReturn) -> Self {
        self.use_after_return = when;
        self
    }

    /// Whether an array's cookie is out of bounds even if the storage is not from the global
    /// `operator new[]`.
    pub fn custom_cookies(self) -> bool {
        self.custom_cookies
    }

    /// Sets [`Self::custom_cookies`].
    #[must_use]
    pub fn with_custom_cookies(mut self, is_checked: bool) -> Self {
        self.custom_cookies = is_checked;
        self
    }
}
