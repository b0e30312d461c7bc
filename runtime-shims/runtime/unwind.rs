//! The system's unwinder (exception handling, level I), and a frame that stops what it unwinds.

use core::ffi::c_int;
use core::ptr::{self, NonNull};

/// `_Unwind_Exception`: the part of an exception that every language shares.
#[repr(C, align(16))]
pub struct Exception {
    /// The vendor and the language.
    pub class: u64,
    /// Destroys the exception once it has been handled.
    pub cleanup: Option<unsafe extern "C-unwind" fn(Reason, NonNull<Exception>)>,
    // The unwinder's own. libgcc and LLVM's libunwind use them alike.
    /// Zero unless unwinding is forced.
    pub stop_function: usize,
    /// The stack pointer of the frame in which the first phase found a handler.
    pub handler_frame: usize,
}

/// `_Unwind_Reason_Code`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Reason(c_int);

impl Reason {
    pub const FATAL_PHASE1_ERROR: Self = Self(3);
    pub const HANDLER_FOUND: Self = Self(6);
    pub const INSTALL_CONTEXT: Self = Self(7);
    pub const CONTINUE_UNWIND: Self = Self(8);
}

/// `_Unwind_Action`: what a personality routine is asked to do.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Actions(c_int);

impl Actions {
    /// Whether this is the first phase, which only looks for a handler.
    pub fn is_search(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether the first phase found its handler in this frame.
    pub fn is_handler_frame(self) -> bool {
        self.0 & 4 != 0
    }

    /// Whether the stack must be unwound whatever handlers there are, as by `pthread_exit`.
    pub fn is_forced(self) -> bool {
        self.0 & 8 != 0
    }
}

/// `_Unwind_Context*`: the frame that a personality routine is asked about.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Frame(NonNull<u8>);

/// Where a frame's function is stopped.
#[derive(Clone, Copy)]
pub struct Site {
    /// The function's language-specific data area, or null.
    pub lsda: *const u8,
    pub function: usize,
    pub instruction: usize,
}

// DWARF's numbers for the registers that a landing pad is entered with.
const RAX: c_int = 0;
const RDX: c_int = 1;

unsafe extern "C" {
    safe fn _Unwind_GetLanguageSpecificData(frame: Frame) -> *const u8;
    safe fn _Unwind_GetRegionStart(frame: Frame) -> usize;
    safe fn _Unwind_GetIPInfo(frame: Frame, is_before_instruction: &mut c_int) -> usize;
    safe fn _Unwind_Find_FDE(instruction: usize, bases: &mut [usize; 3]) -> *const u8;
    safe fn _Unwind_SetGR(frame: Frame, register: c_int, value: usize);
    safe fn _Unwind_SetIP(frame: Frame, address: usize);
}

unsafe extern "C-unwind" {
    /// Runs both phases, or goes on with forced unwinding. Returns only if there is no handler.
    #[link_name = "_Unwind_Resume_or_Rethrow"]
    pub fn raise(exception: NonNull<Exception>) -> Reason;
    /// Runs the second phase alone.
    #[link_name = "_Unwind_Resume"]
    pub fn resume(exception: NonNull<Exception>) -> !;
    #[link_name = "_Unwind_DeleteException"]
    pub fn delete(exception: NonNull<Exception>);
}

impl Frame {
    pub fn site(self) -> Site {
        Site {
            lsda: _Unwind_GetLanguageSpecificData(self),
            function: _Unwind_GetRegionStart(self),
            instruction: self.instruction(),
        }
    }

    /// An address within the instruction that is throwing.
    fn instruction(self) -> usize {
        let mut is_signal_frame = 0;
        let address = _Unwind_GetIPInfo(self, &mut is_signal_frame);
        // A return address may already be in the next call site's range.
        address - usize::from(is_signal_frame == 0)
    }

    /// Has the unwinder enter a landing pad.
    pub fn land(self, pad: usize, exception: NonNull<Exception>, selector: c_int) -> Reason {
        _Unwind_SetGR(self, RAX, exception.as_ptr() as usize);
        _Unwind_SetGR(self, RDX, selector as usize);
        _Unwind_SetIP(self, pad);
        Reason::INSTALL_CONTEXT
    }
}

/// The entry of `.eh_frame` that covers an instruction, and the start of its function.
pub fn find_description(instruction: usize) -> Option<(*const u8, usize)> {
    let mut bases = [0; 3];
    let entry = _Unwind_Find_FDE(instruction, &mut bases);
    let [_text, _data, function] = bases;
    (!entry.is_null()).then_some((entry, function))
}

/// Runs `action`, and gives the exception that leaves it. That is still in flight: the caller must
/// catch it, raise it again or terminate.
pub fn catching(action: impl FnMut()) -> Option<NonNull<Exception>> {
    intercept::<true, _>(action)
}

/// Runs `action`, and `cleanup` if an exception passes on its way to a handler.
pub fn on_unwinding(action: impl FnMut(), cleanup: impl Fn() + Copy) {
    if let Some(exception) = intercept::<false, _>(action) {
        cleanup();
        // SAFETY: the second phase was interrupted for this frame.
        unsafe { resume(exception) }
    }
}

fn intercept<const IS_HANDLER: bool, F: FnMut()>(mut action: F) -> Option<NonNull<Exception>> {
    unsafe extern "C-unwind" fn run<F: FnMut()>(action: *mut u8) -> *mut Exception {
        // SAFETY: this is the closure that `intercept` lends.
        unsafe { (*action.cast::<F>())() };
        ptr::null_mut()
    }
    // SAFETY: `run` is given the type of closure that it was made for.
    NonNull::new(unsafe { barrier::<IS_HANDLER>((&raw mut action).cast(), run::<F>) })
}

/// Calls `function(argument)` from a frame whose personality is [`stop_here`].
#[unsafe(naked)]
unsafe extern "C" fn barrier<const IS_HANDLER: bool>(
    argument: *mut u8,
    function: unsafe extern "C-unwind" fn(*mut u8) -> *mut Exception,
) -> *mut Exception {
    core::arch::naked_asm!(
        ".hidden {this}",
        ".hidden {personality}",
        ".cfi_startproc",
        // DW_EH_PE_pcrel | DW_EH_PE_sdata4
        ".cfi_personality 0x1b, {personality}",
        "endbr64",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call rsi",
        // The unwinder jumps here.
        "endbr64",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        this = sym barrier::<IS_HANDLER>,
        personality = sym stop_here::<IS_HANDLER>,
    )
}

/// Stops every exception in the second phase, by making the frame's call seem to return it.
extern "C-unwind" fn stop_here<const IS_HANDLER: bool>(
    _version: c_int,
    actions: Actions,
    _class: u64,
    exception: NonNull<Exception>,
    frame: Frame,
) -> Reason {
    match actions.is_search() {
        true if IS_HANDLER => Reason::HANDLER_FOUND,
        true => Reason::CONTINUE_UNWIND,
        false => frame.land(frame.instruction() + 1, exception, 0),
    }
}
