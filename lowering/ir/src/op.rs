//! The instructions.
//!
//! Integer arithmetic wraps. Shift counts are taken modulo the width, and may have any integer type
//! up to `I64`. Arithmetic on vectors works lane by lane. A condition is an `I8` that is 0 or 1.

use super::{CallId, Clause, Packed, ReportId, SlotId, SnippetId, SymbolId, Test, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Floating values are in no block, dominate everything, and are recomputed at each use.
    /// The bits of a constant, zero-extended to its type.
    Const(u64),
    /// What a variable holds before it is set. It may be taken as any value, such as `Const(0)`.
    Undefined,
    /// An address within a stack slot.
    Slot(SlotId, i32),
    /// An address within a function or a variable that is not thread-local.
    Symbol(SymbolId, i64),
    /// The exception in flight. It occurs only as an argument of an unwind edge.
    Exception,
    /// The `I64` that says which clause caught the exception. It occurs only where `Exception` may.
    Selector,
    /// What `Selector` is for this clause. The back end numbers clauses, after inlining.
    SelectorOf(Clause),

    /// A parameter of a block. Those of the entry block are the function's.
    Parameter,
    /// A result of a call, listed in [`Call::results`](super::Call::results) and in no block.
    Result,

    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// A condition, or for vectors a mask of all-ones and all-zeros lanes.
    Compare(Compare, Value, Value),
    /// Whether the operation on two integers of up to 64 bits overflows.
    Overflows(Overflow, Value, Value),
    Convert(Convert, Value),
    /// The second value if the first is not zero, else the third.
    Select(Value, Value, Value),
    /// Any scalar of 16 bytes or more, from its low and high [half](super::Scalar::half).
    Join(Value, Value),
    /// The low or high half of such a scalar.
    Half(Half, Value),
    /// A vector with this value in every lane.
    Splat(Value),
    ExtractLane(Value, u8),
    /// The vector with the second value in the given lane.
    InsertLane(Value, Value, u8),
    Packed(Packed, Value, Value),
    /// Machine instructions, which may give a value. Only these compute with a wide vector.
    Snippet(SnippetId, Inputs, Purity),

    /// Memory accesses need no alignment, unless they are atomic.
    Load {
        address: Value,
        offset: i32,
        access: Access,
    },
    Store {
        address: Value,
        offset: i32,
        value: Value,
        access: Access,
    },
    /// Copies between ranges that are disjoint or the same.
    Copy {
        to: Value,
        from: Value,
        size: u32,
    },
    Fill {
        to: Value,
        byte: u8,
        size: u32,
    },
    /// A sequentially consistent update of an integer of up to 64 bits. It gives the old value.
    Update(Update, Value, Value),
    /// A sequentially consistent update that stores `new` if the old value is `expected`. It gives the
    /// old value.
    CompareExchange {
        address: Value,
        expected: Value,
        new: Value,
    },
    Fence(Fence),

    Call(CallId),
    /// The address of this thread's instance of a variable.
    ThreadLocal(SymbolId),
    /// The address of this thread's control block.
    ThreadPointer,
    /// Sets the `va_list` at this address to the function's variable arguments.
    VaStart(Value),
    FrameAddress,
    ReturnAddress,
    /// Takes this many bytes of the stack, a multiple of 16, until the function returns. It gives
    /// their address, which is also the new `StackMark`.
    Allocate(Allocation, Value),
    /// The address below which the next `Allocate` takes its bytes.
    StackMark,
    /// Frees the stack that has been allocated below a `StackMark`. It does nothing if there is none.
    Release(Value),
    /// Raises `SIGTRAP`, and goes on.
    Breakpoint,
    /// Makes a report of undefined behaviour if its integers fail the test.
    Check(Test, ReportId, Inputs),

    /// An operation that only a body fresh from the builder holds, and the core form does not.
    Recorded(Recorded),
}

/// The operands of a snippet or a check, of which there are at most four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inputs([Value; 4]);

impl Inputs {
    const ABSENT: Value = Value(u32::MAX);

    pub fn as_slice(&self) -> &[Value] {
        &self.0[..self.0.iter().take_while(|&&it| it != Self::ABSENT).count()]
    }
}

impl From<&[Value]> for Inputs {
    fn from(values: &[Value]) -> Self {
        let mut all = [Self::ABSENT; 4];
        all[..values.len()].copy_from_slice(values);
        Self(all)
    }
}

named! {
    pub enum Purity {
        /// The snippet's value depends on its operands alone, and it has no effect.
        Pure,
        /// It may read or change anything, as a call may.
        Impure,
    }
}

/// What the builder leaves for `elaborate` and `split`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recorded {
    /// Puts a cleanup or a try block in force.
    Arm(u32),
    /// Cancels a cleanup.
    Disarm(u32),
    /// Whether this is the complete-object variant of a constructor or destructor. It floats.
    IsComplete,
    /// Leaves a coroutine's actor, giving the frame to resume next or null. The result says whether
    /// the coroutine is destroyed rather than resumed, and the block ends by branching on it.
    Suspend { point: u32, next: Value },
    /// The size of the coroutine's frame. It floats.
    FrameSize,
}

named! {
    pub enum Unary {
        Neg,
        Not,
        /// `PopCount`, `LeadingZeros` and `TrailingZeros` give the operand's type. Counting the zeros
        /// of 0 gives the width.
        PopCount,
        LeadingZeros,
        TrailingZeros,
        SwapBytes,
        /// The bytes from an address to the end of its object, or all ones if the optimiser cannot tell.
        ObjectSize,
        /// The same, to the end of the innermost `MemberBound` if there is one.
        MemberSize,
        /// At most the bytes to the end of the object, or 0 if the optimiser cannot tell.
        LeastObjectSize,
        /// As `ObjectSize` and `MemberSize`, but the answer may be computed at run time.
        DynamicObjectSize,
        DynamicMemberSize,
        /// 1 if the optimiser finds the integer to be a constant, and otherwise 0.
        IsConstant,
        /// 0 if the optimiser puts the coroutine's frame with this address on the stack, and otherwise 1.
        IsOnHeap,
        /// The operand, in a register of its own. Only for `I32`, `I64`, `F32`, `F64` and vectors.
        Move,
        FNeg,
        FAbs,
        /// Only for `F32`, `F64` and their vectors.
        Sqrt,
    }
}

named! {
    pub enum Binary {
        Add,
        Sub,
        Mul,
        /// The high half of the product of two `I64`s.
        SMulHigh,
        UMulHigh,
        SDiv,
        UDiv,
        SRem,
        URem,
        And,
        Or,
        Xor,
        Shl,
        UShr,
        SShr,
        RotateLeft,
        RotateRight,
        /// The first operand, which is the address of a complete object whose size is the second.
        ObjectBound,
        /// The same for a member of an object.
        MemberBound,
        FAdd,
        FSub,
        FMul,
        FDiv,
    }
}

named! {
    /// `a > b` is recorded as `b < a`. With a NaN, only `FNe` and `FUnordered` hold.
    pub enum Compare {
        Eq,
        Ne,
        SLt,
        SLe,
        ULt,
        ULe,
        FEq,
        FNe,
        FLt,
        FLe,
        FUnordered,
    }
}

named! {
    pub enum Overflow {
        SAdd,
        UAdd,
        SSub,
        USub,
        SMul,
        UMul,
    }
}

named! {
    /// A conversion to the instruction's type. A float out of an integer's range gives any value.
    pub enum Convert {
        ZeroExtend,
        SignExtend,
        Truncate,
        FloatResize,
        SignedToFloat,
        UnsignedToFloat,
        FloatToSigned,
        FloatToUnsigned,
        /// Reinterprets the bits, between any two scalars of one size.
        Bits,
    }
}

named! {
    /// What the source takes stack for.
    pub enum Allocation {
        /// An array of variable length.
        Array,
        /// `alloca`, whose block assembly may take over as its own stack.
        Alloca,
    }
}

named! {
    pub enum Half {
        Low,
        High,
    }
}

named! {
    pub enum Access {
        Plain,
        /// A load of memory that never changes, such as a virtual table.
        Invariant,
        /// Never removed, split, merged or reordered with other such accesses.
        Volatile,
        /// An acquiring load or a releasing store of up to 64 bits. No access moves across it.
        Atomic,
        /// An `Atomic` access that is also sequentially consistent.
        Sequential,
    }
}

named! {
    pub enum Update {
        Exchange,
        Add,
        Sub,
        And,
        Or,
        Xor,
        Nand,
        SMin,
        SMax,
        UMin,
        UMax,
    }
}

named! {
    pub enum Fence {
        /// Stops the compiler from moving accesses, and is no instruction.
        Compiler,
        /// Stops both the compiler and the processor from moving accesses.
        Processor,
    }
}

impl Unary {
    /// For a question about the size of an object, the answer when nothing is known.
    pub fn unknown_size(self) -> Option<u64> {
        match self {
            Self::ObjectSize | Self::MemberSize => Some(u64::MAX),
            Self::DynamicObjectSize | Self::DynamicMemberSize => Some(u64::MAX),
            Self::LeastObjectSize => Some(0),
            _ => None,
        }
    }
}

impl Op {
    /// Whether the value is in no block and may be used anywhere.
    #[inline]
    pub fn floats(&self) -> bool {
        matches!(
            self,
            Op::Const(_)
                | Op::Undefined
                | Op::Slot(..)
                | Op::Symbol(..)
                | Op::Exception
                | Op::Selector
                | Op::SelectorOf(_)
                | Op::Recorded(Recorded::IsComplete | Recorded::FrameSize)
        )
    }

    /// Visits the operands. Those of a call are in its [`Call`](super::Call).
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Op::Unary(_, a)
            | Op::Convert(_, a)
            | Op::Half(_, a)
            | Op::Splat(a)
            | Op::ExtractLane(a, _)
            | Op::Load { address: a, .. }
            | Op::Fill { to: a, .. }
            | Op::Recorded(Recorded::Suspend { next: a, .. })
            | Op::Allocate(_, a)
            | Op::Release(a)
            | Op::VaStart(a) => visit(a),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Overflows(_, a, b)
            | Op::Join(a, b)
            | Op::Packed(_, a, b)
            | Op::InsertLane(a, b, _)
            | Op::Store {
                address: a,
                value: b,
                ..
            }
            | Op::Copy { to: a, from: b, .. }
            | Op::Update(_, a, b) => {
                visit(a);
                visit(b);
            }
            Op::Select(a, b, c)
            | Op::CompareExchange {
                address: a,
                expected: b,
                new: c,
            } => {
                visit(a);
                visit(b);
                visit(c);
            }
            Op::Snippet(_, inputs, _) | Op::Check(_, _, inputs) => {
                let count = inputs.as_slice().len();
                inputs.0[..count].iter_mut().for_each(visit);
            }
            Op::Const(_)
            | Op::Undefined
            | Op::Slot(..)
            | Op::Symbol(..)
            | Op::Exception
            | Op::Selector
            | Op::SelectorOf(_)
            | Op::Parameter
            | Op::Result
            | Op::Fence(_)
            | Op::Call(_)
            | Op::ThreadLocal(_)
            | Op::ThreadPointer
            | Op::FrameAddress
            | Op::ReturnAddress
            | Op::StackMark
            | Op::Breakpoint
            | Op::Recorded(_) => {}
        }
    }
}
