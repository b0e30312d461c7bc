//! Facts about functions and variables. Any declaration of an entity gives the same ones.

use super::given;
use super::raw::ffi;
use crate::handle::{Decl, Expr, Stmt, Unit};

/// Whether a function has a `this`, and what it does to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// No `this`: a free function, a static member, or one with an explicit object parameter.
    Free,
    /// A non-static member function.
    Method,
    /// A constructor.
    Constructor,
    /// A destructor.
    Destructor,
}

/// Facts about a function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FunctionFacts<'a> {
    /// What kind of function it is.
    pub role: Role,
    /// It is virtual.
    pub is_virtual: bool,
    /// It is pure virtual.
    pub is_pure: bool,
    /// It is deleted.
    pub is_deleted: bool,
    /// It is a trivial special member.
    pub is_trivial: bool,
    /// It is defaulted, explicitly or not.
    pub is_defaulted: bool,
    /// It is `::main`.
    pub is_main: bool,
    /// It is a function of C whose declarations give no prototype.
    pub is_unprototyped: bool,
    /// It is inline, explicitly or not.
    pub is_inline: bool,
    /// `always_inline`.
    pub is_always_inline: bool,
    /// `noinline` or `optnone`.
    pub is_never_inline: bool,
    /// It is instantiated from a template.
    pub is_from_template: bool,
    /// It is `noexcept`, whether or not the language makes that a part of its type.
    pub is_noexcept: bool,
    /// `cold`.
    pub is_cold: bool,
    /// The attribute `nothrow`.
    pub never_throws: bool,
    /// `noreturn`, in any spelling.
    pub never_returns: bool,
    /// It is `setjmp` or one of its kin.
    pub returns_twice: bool,
    /// The constructor that it inherits.
    pub inherited_constructor: Option<Decl<'a>>,
    /// The alignment that its attributes ask for, in bytes.
    pub align: Option<u64>,
    /// The priority of its `constructor` attribute. Without an argument that is the highest number.
    pub start_priority: Option<u16>,
    /// The same for its `destructor` attribute.
    pub exit_priority: Option<u16>,
}

/// What a usual deallocation function takes after the pointer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DeallocatorFacts {
    /// `std::destroying_delete_t`.
    pub is_destroying: bool,
    /// The size.
    pub takes_size: bool,
    /// `std::align_val_t`.
    pub takes_alignment: bool,
}

/// The storage duration of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duration {
    /// That of its block.
    Automatic,
    /// That of the program.
    Static,
    /// That of a thread.
    Thread,
}

/// Facts about a variable.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct VariableFacts<'a> {
    /// How long it lives.
    pub duration: Duration,
    /// It is a static or thread-local variable of a function.
    pub is_local: bool,
    /// It has only tentative definitions, which the linker is to merge with those of other objects.
    pub is_common: bool,
    /// Its destructor has to run.
    pub needs_destruction: bool,
    /// Its declaration promises a constant initialiser: `constinit` or `__thread`.
    pub is_known_constant: bool,
    /// Once it is constructed, nothing writes to it: no `mutable` member, and no destructor.
    pub is_immutable: bool,
    /// Its initialiser has elements for a flexible array member.
    pub has_flexible_initialiser: bool,
    /// Its initialiser.
    pub initialiser: Option<Expr<'a>>,
    /// Its alignment in bytes, where that may differ from the alignment of its canonical type.
    pub align: Option<u64>,
    /// `init_priority`.
    pub init_priority: Option<u16>,
}

impl<'a> Decl<'a> {
    /// Facts about this function. For anything else none holds.
    pub fn function(self, unit: Unit<'a>) -> FunctionFacts<'a> {
        let raw = ffi::function_facts(unit.0, self.fullest().0);
        FunctionFacts {
            role: match (raw.is_constructor, raw.is_destructor, raw.has_this) {
                (true, _, _) => Role::Constructor,
                (_, true, _) => Role::Destructor,
                (_, _, true) => Role::Method,
                _ => Role::Free,
            },
            is_virtual: raw.is_virtual,
            is_pure: raw.is_pure,
            is_deleted: raw.is_deleted,
            is_trivial: raw.is_trivial,
            is_defaulted: raw.is_defaulted,
            is_main: raw.is_main,
            is_unprototyped: raw.is_unprototyped,
            is_inline: raw.is_inline,
            is_always_inline: raw.is_always_inline,
            is_never_inline: raw.is_never_inline,
            is_from_template: raw.is_from_template,
            is_noexcept: raw.is_noexcept,
            is_cold: raw.is_cold,
            never_throws: raw.never_throws,
            never_returns: raw.never_returns,
            returns_twice: raw.returns_twice,
            inherited_constructor: Self::from_pointer(raw.inherited_constructor),
            align: given(raw.align),
            start_priority: raw.start_priority.try_into().ok(),
            exit_priority: raw.exit_priority.try_into().ok(),
        }
    }

    /// The parameters of this usual deallocation function.
    pub fn deallocator(self) -> DeallocatorFacts {
        let raw = ffi::deallocator_facts(self.0);
        DeallocatorFacts {
            is_destroying: raw.is_destroying,
            takes_size: raw.takes_size,
            takes_alignment: raw.takes_alignment,
        }
    }

    /// Facts about this variable. For anything else none holds, and the duration is static.
    pub fn variable(self, unit: Unit<'a>) -> VariableFacts<'a> {
        let raw = ffi::variable_facts(unit.0, self.fullest().0);
        // SAFETY: the initialiser is null or a node of the unit.
        let initialiser = unsafe { raw.initialiser.as_ref() };
        VariableFacts {
            duration: match (raw.is_automatic, raw.is_thread_local) {
                (true, _) => Duration::Automatic,
                (_, true) => Duration::Thread,
                _ => Duration::Static,
            },
            is_local: raw.is_local,
            is_common: raw.is_common,
            needs_destruction: raw.needs_destruction,
            is_known_constant: raw.is_known_constant,
            is_immutable: raw.is_immutable,
            has_flexible_initialiser: raw.has_flexible_initialiser,
            initialiser: initialiser.map(Stmt).and_then(Stmt::as_expr),
            align: given(raw.align),
            init_priority: raw.init_priority.try_into().ok(),
        }
    }
}
