//! A whole translation unit: its symbols and their definitions.

use cxxlift_abi::{
    Align, Bytes, Checks, DataKind, FunctionId, Inlining, Linkage, Location, Offset, ThreadModel,
    Visibility,
};
use cxxlift_itanium::{Adjustment, Entity, ReferenceKind};

use super::{Body, Local, PrimaryMap, Report, ReportId, Signature, SignatureId};

ids! {
    SymbolId, "sym";
    /// The types that a dynamic exception specification allows.
    FilterId, "filter";
    MethodId, "method";
    SnippetId, "snippet";
    LocationId, "loc";
    LocalId, "local";
}

impl LocationId {
    pub const NONE: Self = Self(0);
}

#[derive(Debug)]
pub struct Program {
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    pub signatures: PrimaryMap<SignatureId, Signature>,
    pub filters: PrimaryMap<FilterId, Vec<SymbolId>>,
    pub methods: PrimaryMap<MethodId, Method>,
    /// The text of each snippet, in the language that the back end describes.
    pub snippets: PrimaryMap<SnippetId, Box<str>>,
    pub reports: PrimaryMap<ReportId, Report>,
    pub locations: PrimaryMap<LocationId, Option<Location>>,
    pub locals: PrimaryMap<LocalId, Local>,
    /// What goes in `.init_array` and `.fini_array`, in order.
    pub hooks: Vec<Hook>,
    /// The assembly that is outside any function.
    pub assembly: String,
    /// Names by which that assembly may call internal symbols.
    pub assembly_names: Vec<(String, SymbolId)>,
    /// The libraries that the object asks to be linked with.
    pub libraries: Vec<String>,
}

impl Default for Program {
    fn default() -> Self {
        Self {
            symbols: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            filters: PrimaryMap::new(),
            methods: PrimaryMap::new(),
            snippets: PrimaryMap::new(),
            reports: PrimaryMap::new(),
            locations: PrimaryMap::from_iter([None]),
            locals: PrimaryMap::new(),
            hooks: Vec::new(),
            assembly: String::new(),
            assembly_names: Vec::new(),
            libraries: Vec::new(),
        }
    }
}

/// The virtual function that a call names.
#[derive(Clone, Debug)]
pub struct Method {
    /// `None` in a program that was read from text.
    pub function: Option<FunctionId>,
    /// The functions that the call is likely to reach. It may reach any other.
    pub overriders: Vec<SymbolId>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: SymbolName,
    pub kind: SymbolKind,
    /// A definition that is `Vague` or `Instantiated` is weak and in a COMDAT group. One that is
    /// `AvailableExternally` is never written. Without a definition, only `Weak` matters.
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The symbol whose COMDAT group this one joins, if not its own. A group is kept or dropped as
    /// a whole.
    pub group: Option<SymbolId>,
    /// A symbol that is never kept without this one.
    pub accompanies: Option<SymbolId>,
    /// Whether the symbol is kept although its linkage would let it be dropped.
    pub is_used: bool,
    /// Whether the linker must keep the symbol too, even if nothing refers to it.
    pub is_retained: bool,
    /// Whether the linker is to place the symbol, which is zeros, and merge it with others of its name.
    pub is_common: bool,
    pub thread_model: ThreadModel,
    pub section: Option<Section>,
    pub align: Align,
    /// The word before a function's first instruction, by which a caller can check its type.
    pub prefix: Option<u64>,
    pub traits: Traits,
    pub location: Option<Location>,
    pub definition: Definition,
}

/// A section that the source names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    /// Whether the section is meant for zeros alone, so that it takes no room in the file.
    pub is_for_zeros: bool,
}

impl Section {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_for_zeros: false,
        }
    }
}

/// Names are mangled last, and only for the symbols that survive. Two symbols may turn out to have
/// one name, such as a declared `operator delete` and the runtime's: they are then one ELF symbol.
#[derive(Clone, Debug)]
pub enum SymbolName {
    Entity(Entity),
    /// An internal symbol with a name for people to read. Other symbols may have the same name.
    Label(&'static str),
    /// An internal or hidden symbol that is named after an entity, with a suffix.
    Part(Entity, &'static str),
    /// The name that the symbol had in the text that it was read from.
    Parsed(Box<str>),
    /// An internal symbol that needs no name.
    Anonymous,
}

impl SymbolName {
    /// The suffix of the part that holds a function's whole body, once its early exits are split off.
    pub const REST: &str = ".rest";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Object,
    ThreadLocal,
}

/// What is known of a function or a variable, with or without its definition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub inlining: Inlining,
    pub never_throws: bool,
    pub never_returns: bool,
    pub returns_twice: bool,
    /// The function stands for an assembly statement that could return twice. Unlike a caller of
    /// `setjmp`, its caller is optimised and inlined as usual, and only keeps its values where a second
    /// return finds them.
    pub may_return_twice: bool,
    pub is_cold: bool,
    pub is_unoptimised: bool,
    pub realigns_stack: bool,
    /// The function makes no sibling call.
    pub keeps_frame: bool,
    /// A call that names the function is never a sibling call.
    pub keeps_callers_frame: bool,
    /// The function has a stack canary, or has none, whatever its slots are. Neither is set without
    /// stack protection.
    pub wants_canary: bool,
    pub shuns_canary: bool,
    /// No tracked indirect branch may lead to the function.
    pub is_untracked: bool,
    /// The function returns by an indirect jump, although only once.
    pub returns_indirectly: bool,
    /// The argument, or the two whose product, is the size of the object that the result points to.
    pub size_arguments: Option<(u8, Option<u8>)>,
    /// The function is declared to return without changing memory, or even without reading any.
    pub only_reads: bool,
    pub ignores_memory: bool,
    /// The function is declared to return null or a new object.
    pub allocates: bool,
    /// A caller must save even the registers that other functions preserve.
    pub preserves_nothing: bool,
    /// A call that is not inlined may reach a definition that behaves unlike ours.
    pub may_differ_elsewhere: bool,
    pub is_from_system_header: bool,
    /// The checks that the function or the variable does without.
    pub unchecked: Checks,
    /// The function resumes, or destroys, the coroutine whose frame it is given.
    pub resumes_coroutine: bool,
    pub destroys_coroutine: bool,
    /// The function initialises a variable.
    pub is_initialiser: bool,
    /// The data is a variable or a literal of the source, and no table of the ABI's.
    pub is_variable: bool,
    /// The variable has an initialiser that runs at the start of the program.
    pub is_initialised_by_code: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Definition {
    #[default]
    None,
    Body(Box<Body>),
    Data(Box<Data>),
    /// Another name for a symbol that this object defines.
    Alias(SymbolId),
    /// A function whose address is what this resolver returns when the object is loaded.
    Indirect(SymbolId),
    /// The instructions of a function, for the system's assembler.
    Assembly(Box<str>),
    /// Calls a coroutine's actor. If that returns a frame, jumps to the frame's `resume`.
    Trampoline(SymbolId),
    /// Adjusts `this`, which is in the general register of this number (see `Home`), and jumps to a function.
    Thunk {
        target: SymbolId,
        register: u8,
        adjustment: Adjustment,
    },
}

#[derive(Clone, Debug)]
pub struct Data {
    pub size: Bytes,
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// The relocations, in order of position.
    pub relocations: Vec<Relocation>,
    pub mutability: Mutability,
}

impl Data {
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    pub fn kind(&self) -> DataKind {
        let mut kinds = self.relocations.iter().map(|relocation| relocation.kind);
        match self.mutability {
            Mutability::Writable if self.is_zero() => DataKind::Zeros,
            Mutability::Writable => DataKind::Writable,
            _ if kinds.any(|kind| kind == ReferenceKind::Absolute) => DataKind::Relocated,
            _ => DataKind::ReadOnly,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    Writable,
    /// Loads from the data may be folded, unless its linkage is `Weak`.
    ReadOnly,
    /// Read-only, but the copy that the linker keeps may refer to other symbols than ours does, so
    /// loads are never folded. This is a VTT.
    Opaque,
    /// Read-only text that ends in its only NUL, and whose address need not be unique.
    String,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub position: Bytes,
    pub kind: ReferenceKind,
    pub target: SymbolId,
    pub addend: Offset,
}

/// A function that runs when the object is loaded or unloaded.
#[derive(Clone, Copy, Debug)]
pub struct Hook {
    pub function: SymbolId,
    pub moment: Moment,
    pub priority: Option<u16>,
}

/// When a function runs without being called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// Before `main`, or when a shared library is loaded.
    Start,
    /// After `main`, or when a shared library is unloaded.
    Exit,
}

impl Symbol {
    /// An undefined symbol that other objects see.
    pub fn new(name: SymbolName, kind: SymbolKind) -> Self {
        Self {
            name,
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            group: None,
            accompanies: None,
            is_used: false,
            is_retained: false,
            is_common: false,
            thread_model: ThreadModel::Dynamic,
            section: None,
            align: Align::ONE,
            prefix: None,
            traits: Traits::default(),
            location: None,
            definition: Definition::None,
        }
    }
}
