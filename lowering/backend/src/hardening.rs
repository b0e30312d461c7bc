//! The choices that make a program's mistakes harder to exploit, and that only machine code shows.

/// Which functions have a *canary*: a secret word between their variables and their return address. If
/// it has changed when such a function returns, `__stack_chk_fail` ends the program.
///
/// Each choice includes those before it. A function with [`Canary::Never`](cxxlift_abi::Canary::Never)
/// has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackProtector {
    /// No function.
    #[default]
    None,
    /// Those with [`Canary::Always`](cxxlift_abi::Canary::Always).
    Explicit,
    /// Those that have a buffer of characters, or allocate on the stack: `-fstack-protector`.
    Buffers,
    /// Those that have any array, or take the address of a variable: `-fstack-protector-strong`.
    Strong,
    /// Every function.
    All,
}

/// Where the word is that canaries are copies of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackGuard {
    /// At this distance from the thread pointer. The default is 40, where the C library keeps it.
    Thread(i32),
    /// In the variable `__stack_chk_guard`, which the program defines.
    Global,
}

impl Default for StackGuard {
    fn default() -> Self {
        Self::Thread(40)
    }
}

/// Which parts of Intel's control-flow enforcement (CET) the object is fit for, and says so in a note.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ControlFlowProtection {
    /// Neither.
    #[default]
    None,
    /// Indirect branch tracking: wherever an indirect branch may lead, there is an `endbr64`.
    Branch,
    /// The shadow stack.
    Return,
    /// Both.
    Full,
}

impl ControlFlowProtection {
    /// Whether it includes [`Self::Branch`].
    pub fn tracks_branches(self) -> bool {
        matches!(self, Self::Branch | Self::Full)
    }

    /// Whether it includes [`Self::Return`].
    pub fn has_shadow_stack(self) -> bool {
        matches!(self, Self::Return | Self::Full)
    }
}
