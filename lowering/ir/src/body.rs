//! The body of one function: its blocks, instructions, calls, stack slots and scopes.
//!
//! A body's tables may hold values, calls and slots that nothing uses, and blocks that nothing
//! reaches. Only what is reached from the entry block has meaning, or needs to be well formed.

use cxxlift_abi::{Align, Bytes, InstructionSet};
use smallvec::SmallVec;

use super::{
    Binding, FilterId, LocalId, LocationId, MethodId, Op, PrimaryMap, Scalar, SignatureId,
    SymbolId, Tag,
};

ids! {
    /// An instruction, and the value that it gives.
    Value, "v";
    BlockId, "b";
    CallId, "call";
    SlotId, "slot";
    ScopeId, "scope";
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Body {
    pub signature: SignatureId,
    /// The instructions that it may use.
    pub instruction_set: InstructionSet,
    pub values: PrimaryMap<Value, Inst>,
    /// The first block is the entry, to which no edge leads. The order is a hint for layout.
    pub blocks: PrimaryMap<BlockId, Block>,
    pub calls: PrimaryMap<CallId, Call>,
    pub slots: PrimaryMap<SlotId, Slot>,
    /// The first scope is the whole function. Each scope comes after its parent.
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub bindings: Vec<Binding>,
    /// Whether a word may be accessed at any address, as it is in a packed class or where a `memcpy`
    /// has been folded.
    pub has_unaligned_words: bool,
    /// Whether the optimiser has removed an allocation, which another unit's copy may still make.
    pub has_lost_allocation: bool,
    /// What each parameter points to. It is empty if nothing is known of any.
    pub pointees: Vec<Pointee>,
    /// Whether the source forbids unrolling, or vectorising, one of the loops. That holds for all.
    pub forbids_unrolling: bool,
    pub forbids_vectors: bool,
    /// Whether no loop may become a call of the C library.
    pub forbids_idioms: bool,
    /// Whether any of its code may change the rounding mode or read the exception flags.
    pub accesses_float_environment: bool,
}

/// What is promised of the memory that a parameter of a function points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointee {
    /// How many bytes can be read there without a fault.
    pub readable: u32,
    /// While the function runs, bytes that are changed at all and accessed through this pointer are
    /// accessed only through it.
    pub is_restricted: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// `None` for an instruction that gives no value, and for a call.
    pub ty: Option<Scalar>,
    pub site: Site,
    pub promises: Promises,
}

impl Inst {
    /// An instruction of which nothing is promised.
    #[inline]
    pub const fn new(op: Op, ty: Option<Scalar>, site: Site) -> Self {
        let promises = Promises::NONE;
        Self {
            op,
            ty,
            site,
            promises,
        }
    }
}

/// What the source language lets the optimiser assume of an instruction. A promise may always be
/// dropped. It must be, if the operation is changed to one of which it might not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promises {
    /// An `Add`, `Sub`, `Mul` or `Shl` of signed integers whose true result fits, or an `SShr` that
    /// loses only zeros. If that is not so, the instruction does no harm, but its value is any at all,
    /// and may differ from one use to the next.
    pub is_exact: bool,
    /// An `Add` whose first operand is an address, and whose result is in the same object. Or a `Sub` of
    /// two addresses in one object.
    pub stays_inside: bool,
    /// The types that a `Load`, a `Store` or both sides of a `Copy` may find in memory.
    pub tag: Tag,
}

impl Promises {
    pub const NONE: Self = Self {
        is_exact: false,
        stays_inside: false,
        tag: Tag::ANY,
    };

    /// What holds of one instruction that takes the place of two.
    #[must_use]
    pub fn common(self, other: Self) -> Self {
        Self {
            is_exact: self.is_exact && other.is_exact,
            stays_inside: self.stays_inside && other.stays_inside,
            tag: self.tag.common(other.tag),
        }
    }
}

/// Where in the source something happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub scope: ScopeId,
    pub location: LocationId,
}

impl Site {
    pub const NONE: Self = Self {
        scope: ScopeId::ROOT,
        location: LocationId::NONE,
    };
}

#[derive(Clone, Debug)]
pub struct Block {
    pub parameters: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    pub exit_site: Site,
    /// The successors, in the order that [`Exit`] gives for its kind.
    pub edges: SmallVec<[Edge; 2]>,
    /// Whether the block is expected to run seldom. Blocks reached only by unwinding, or only from
    /// cold blocks, are cold without being marked.
    pub is_cold: bool,
    /// Whether the source expects the branch that leads here to go the other way. Unlike `is_cold`, this
    /// only keeps the branch and decides the layout.
    pub is_unlikely: bool,
}

impl Block {
    /// The edges that are taken without unwinding.
    #[inline]
    pub fn normal_edges(&self) -> &[Edge] {
        match self.exit {
            Exit::Invoke(_) => &self.edges[..1],
            _ => &self.edges,
        }
    }

    /// Visits the operands of the exit, and the arguments of the edges.
    pub fn exit_operands(&self, mut visit: impl FnMut(Value)) {
        self.exit.operands(&mut visit);
        let arguments = self.edges.iter().flat_map(|edge| &edge.arguments);
        arguments.copied().for_each(visit);
    }
}

impl Default for Block {
    fn default() -> Self {
        Self {
            parameters: Values::new(),
            insts: Vec::new(),
            exit: Exit::Unreachable,
            exit_site: Site::NONE,
            edges: SmallVec::new(),
            is_cold: false,
            is_unlikely: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockId,
    pub arguments: Values,
}

impl From<BlockId> for Edge {
    #[inline]
    fn from(to: BlockId) -> Self {
        let arguments = Values::new();
        Self { to, arguments }
    }
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump,
    /// Takes edge 0 if the integer is not zero, else edge 1.
    Branch(Value),
    /// Compares an integer of up to 64 bits, as unsigned, with sorted and disjoint cases. The
    /// default is edge 0.
    Switch(Value, Box<[Case]>),
    /// The block's last instruction is a call. Edge 0 is taken when it returns, and only there are
    /// its results defined. Edge 1 is taken when it unwinds.
    Invoke(Box<Catches>),
    Return(Values),
    /// Goes on unwinding, with an exception and its selector. The selector matters only once the
    /// function is inlined, when this becomes a jump along the call's unwind edge.
    Resume(Value, Value),
    /// Catches the exception and calls `std::terminate`.
    Terminate(Value),
    /// Never reached in a program whose behaviour is defined. If it is, it may trap.
    Unreachable,
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub edge: u32,
}

/// The exceptions for which the unwinder takes an unwind edge. The code there resumes unwinding on
/// any selector that it does not know, so an inliner may append the caller's clauses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Catches {
    /// Innermost first. Nothing follows `Clause::Any`.
    pub clauses: SmallVec<[Clause; 2]>,
    /// Whether the edge is also taken when no clause matches.
    pub has_cleanup: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// Catches the type with this `std::type_info`.
    Type(SymbolId),
    Any,
    /// Catches what a dynamic exception specification does not allow.
    Filter(FilterId),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// An address. The call is direct if it is an `Op::Symbol`.
    pub callee: Value,
    /// How the caller passes its arguments, which need not be how the callee is defined.
    pub signature: SignatureId,
    pub arguments: Values,
    pub results: Values,
    /// A call that ends an `Exit::Invoke` block has `Propagates`.
    pub throws: Throws,
    /// Whether the callee's name says nothing of what it does, even if the C library has that name.
    pub is_opaque: bool,
    /// Whether the callee must take the place of the function's frame. What follows such a call does
    /// nothing but return its results, and the back end leaves it out.
    pub is_tail: bool,
    /// The virtual function that is called, if the callee may be guessed.
    pub method: Option<MethodId>,
}

/// What happens if a callee throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Throws {
    /// The callee never throws.
    Never,
    Propagates,
    /// The personality routine calls `std::terminate`, since the call has no row in the LSDA.
    Terminates,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub size: Bytes,
    pub align: Align,
    /// The slot is live only within this scope. Two slots may share memory unless the scope of one
    /// is, or encloses, that of the other.
    pub scope: ScopeId,
    /// At `-Og`, the variable for whose sake the slot stays in memory.
    pub local: Option<LocalId>,
    pub arrays: Arrays,
}

/// The arrays in a slot, which are what a stack canary guards against. Without stack protection, no slot
/// is said to have any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrays {
    None,
    /// It holds a class with an array in it.
    Member,
    /// It holds an array.
    Whole,
    /// As `Member` and `Whole`, for an array of enough characters to count as a buffer.
    MemberBuffer,
    WholeBuffer,
}

/// A lexical scope, or the body of an inlined function, which nests in the scope of its call.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub parent: ScopeId,
    /// The function that was inlined here, and the location of the call.
    pub inlined: Option<(SymbolId, LocationId)>,
}

impl ScopeId {
    pub const ROOT: Self = Self(0);
}

impl BlockId {
    pub const ENTRY: Self = Self(0);
}

impl Body {
    /// A body with one empty block and one scope.
    pub fn new(signature: SignatureId) -> Self {
        let mut body = Self {
            signature,
            instruction_set: InstructionSet::default(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            calls: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            bindings: Vec::new(),
            has_unaligned_words: false,
            has_lost_allocation: false,
            pointees: Vec::new(),
            forbids_unrolling: false,
            forbids_vectors: false,
            forbids_idioms: false,
            accesses_float_environment: false,
            scopes: PrimaryMap::from_iter([Scope {
                parent: ScopeId::ROOT,
                inlined: None,
            }]),
        };
        body.add_block();
        body
    }

    /// Adds an empty block that ends in `Exit::Unreachable`.
    #[inline]
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    /// Adds a value that is in no block's instructions.
    #[inline]
    pub fn add_value(&mut self, op: Op, ty: Scalar) -> Value {
        let (ty, site) = (Some(ty), Site::NONE);
        self.values.push(Inst::new(op, ty, site))
    }

    pub fn add_parameter(&mut self, block: BlockId, ty: Scalar) -> Value {
        let value = self.add_value(Op::Parameter, ty);
        self.blocks[block].parameters.push(value);
        value
    }

    #[inline]
    pub fn append(&mut self, block: BlockId, inst: Inst) -> Value {
        let value = self.values.push(inst);
        self.blocks[block].insts.push(value);
        value
    }

    pub fn set_exit(&mut self, block: BlockId, exit: Exit, edges: impl IntoIterator<Item = Edge>) {
        let block = &mut self.blocks[block];
        block.exit = exit;
        block.edges = edges.into_iter().collect();
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    /// The type of an operand.
    #[inline]
    pub fn ty(&self, value: Value) -> Scalar {
        self.values[value].ty.expect("an operand gives a value")
    }

    /// Visits an instruction's operands, those of a call included.
    pub fn operands(&self, value: Value, mut visit: impl FnMut(Value)) {
        match self.op(value) {
            Op::Call(call) => {
                visit(self.calls[call].callee);
                self.calls[call].arguments.iter().copied().for_each(visit);
            }
            mut op => op.operands_mut(|operand| visit(*operand)),
        }
    }
}

impl Exit {
    /// Visits the operands. The arguments of edges are not among them.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Exit::Branch(value) | Exit::Switch(value, _) | Exit::Terminate(value) => visit(value),
            Exit::Return(values) => values.iter_mut().for_each(visit),
            Exit::Resume(exception, selector) => {
                visit(exception);
                visit(selector);
            }
            Exit::Jump | Exit::Invoke(_) | Exit::Unreachable | Exit::Trap => {}
        }
    }

    /// Visits the operands. The arguments of edges are not among them.
    pub fn operands(&self, mut visit: impl FnMut(Value)) {
        match self {
            Exit::Branch(value) | Exit::Switch(value, _) | Exit::Terminate(value) => visit(*value),
            Exit::Return(values) => values.iter().copied().for_each(visit),
            Exit::Resume(exception, selector) => {
                visit(*exception);
                visit(*selector);
            }
            Exit::Jump | Exit::Invoke(_) | Exit::Unreachable | Exit::Trap => {}
        }
    }
}
