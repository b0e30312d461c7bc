//! The machine code of one function, with what the linker and the unwinder must know of it.

use cxxlift_abi::Align;
use cxxlift_ir::SymbolId;
use gimli::write::CallFrameInstruction as Rule;

use crate::codegen::{Handlers, Trace};
use crate::x86_64::Stub;
use crate::x86_64::polish::Outline;

/// The rules by which the unwinder finds the caller's registers, each with the offset in the code from
/// which it holds. Code that never moves the stack pointer needs none.
pub(crate) type Unwind = Vec<(u32, Rule)>;

pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub align: Align,
    pub relocations: Vec<CodeRelocation>,
    pub unwind: Unwind,
    /// The exception tables, or `None` if the personality routine has nothing to do in this function.
    pub handlers: Option<Box<Handlers>>,
    /// What debug information needs to know of the code. It is `None` if no debug information is
    /// written, and for a stub or a thunk.
    pub trace: Option<Box<Trace>>,
    /// What is needed to polish the code, for as long as that is still to be done.
    pub outline: Option<Box<Outline>>,
}

impl Code {
    /// Adjusts all that refers to a position in the code, given the new position for each old one.
    pub fn move_positions(&mut self, moved: impl Fn(u32) -> u32) {
        let adjust = |position: &mut u32| *position = moved(*position);
        self.relocations
            .iter_mut()
            .for_each(|it| adjust(&mut it.position));
        self.unwind.iter_mut().for_each(|rule| adjust(&mut rule.0));
        for site in self.handlers.iter_mut().flat_map(|it| &mut it.call_sites) {
            let positions = [&mut site.start, &mut site.end, &mut site.landing_pad];
            positions.into_iter().for_each(adjust);
        }
        if let Some(outline) = &mut self.outline {
            outline
                .blocks
                .iter_mut()
                .chain(&mut outline.cold)
                .for_each(adjust);
            for (call, _) in &mut outline.calls {
                *call = moved(call.start)..moved(call.end);
            }
        }
        if let Some(trace) = &mut self.trace {
            trace.move_positions(adjust);
        }
    }
}

/// A 32-bit field that the linker fills in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CodeRelocation {
    pub position: u32,
    pub fixup: Fixup,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Symbol(SymbolId),
    /// A function of libc, libgcc or the C++ runtime.
    Runtime(&'static str),
    Stub(Stub),
}

/// What an instruction's displacement leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fixup {
    /// A function or its PLT entry.
    Call,
    /// The symbol itself, which must be in the same executable or library.
    Direct,
    /// The symbol's GOT entry.
    Got,
    /// The GOT entry with a thread-local variable's distance from the thread pointer.
    ThreadOffset,
    /// The argument of `__tls_get_addr`.
    ThreadIndex,
}

/// The calls whose last byte is in `start..end`, and where an exception from them lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CallSite {
    pub start: u32,
    pub end: u32,
    /// The offset of the landing pad, or 0 if unwinding goes on to the caller.
    pub landing_pad: u32,
    /// The chain of clauses to try, as [`Handlers::action`] numbered it.
    pub action: u32,
}
