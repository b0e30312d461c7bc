//! How a statement or an expression crosses from C++: one call fills a record of its parts.
//!
//! `cpp/node.h` switches on the node's class, so no cast is unchecked. `stmt` and `expr` turn the
//! record into an enum in which only the parts of that kind can be named.

use crate::handle::{self, Decl, Expr, QualType, Stmt, Unit};

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    enum NodeKind {
        Other,
        Transparent,
        // Statements.
        Empty,
        Compound,
        Declarations,
        If,
        Switch,
        Case,
        While,
        Do,
        For,
        RangeFor,
        Break,
        Continue,
        Return,
        Label,
        Goto,
        IndirectGoto,
        Try,
        Catch,
        Coroutine,
        CoroutineReturn,
        // Expressions.
        Number,
        Imaginary,
        String,
        Embed,
        Zero,
        Constant,
        SourceLocation,
        SizeOfVariable,
        OffsetOf,
        Name,
        Member,
        This,
        Unary,
        Binary,
        Conditional,
        Subscript,
        Cast,
        Call,
        MemberCall,
        OperatorCall,
        PseudoDestructor,
        Construct,
        InheritedConstruct,
        InitList,
        Uninitialised,
        Update,
        ArrayLoop,
        ArrayIndex,
        Opaque,
        Lambda,
        InitializerList,
        CompoundLiteral,
        DefaultArgument,
        DefaultInitialiser,
        Full,
        Materialise,
        BindTemporary,
        New,
        Delete,
        Throw,
        Typeid,
        Statements,
        LabelAddress,
        VaArg,
        Atomic,
        Shuffle,
        Await,
    }

    /// The parts of a node. Those that its kind lacks are null, empty or false.
    struct Node<'a> {
        kind: NodeKind,
        name: &'a str,
        init: *const Stmt,
        variable: *const Stmt,
        condition: *const Stmt,
        body: *const Stmt,
        otherwise: *const Stmt,
        step: *const Stmt,
        operand: *const Stmt,
        left: *const Stmt,
        right: *const Stmt,
        on_exception: *const Stmt,
        on_fallthrough: *const Stmt,
        list: &'a [usize],
        bytes: &'a [u8],
        decl: *const Decl,
        deallocator: *const Decl,
        ty: usize,
        low_bits: u64,
        high_bits: u64,
        arrow: bool,
        through_virtual: bool,
        qualified: bool,
        constant: bool,
        global: bool,
        array: bool,
        aligned: bool,
        sized: bool,
        null_check: bool,
        zeroed: bool,
        reversed: bool,
        automatic: bool,
        permanent: bool,
    }

    /// A step of `offsetof`'s designator. One part is set, and none after the last step.
    struct RawStep {
        base: usize,
        field: *const Decl,
        index: *const Stmt,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
        type APValue = crate::session::ffi::APValue;
    }

    unsafe extern "C++" {
        include!("node.h");

        type Unit = crate::session::ffi::Unit;
        fn describe<'a>(unit: &'a Unit, node: &'a Stmt) -> Node<'a>;
        fn is_expression(node: &Stmt) -> bool;
        fn node_location(node: &Stmt) -> u32;
        fn node_end_location(node: &Stmt) -> u32;
        fn contains_label(node: &Stmt) -> bool;
        fn next_case(node: &Stmt) -> *const Stmt;
        fn base_type(specifier: usize) -> usize;

        fn expr_type(expr: &Stmt) -> usize;
        fn is_glvalue(expr: &Stmt) -> bool;
        fn is_bit_field(expr: &Stmt) -> bool;
        fn offset_step(expr: &Stmt, position: usize) -> RawStep;
        fn has_side_effects(unit: &Unit, expr: &Stmt) -> bool;
        fn has_extended_temporary(expr: &Stmt) -> bool;
        fn may_ask_location(expr: &Stmt) -> bool;
        fn embedded(expr: &Stmt) -> &[u8];
        fn variably_modified_operand(expr: &Stmt) -> usize;
        fn evaluate(unit: &Unit, expr: &Stmt) -> *const APValue;
        fn evaluate_number(unit: &Unit, expr: &Stmt, low: &mut u64, high: &mut u64) -> bool;
        fn evaluate_location(unit: &Unit, expr: &Stmt, context: &Stmt) -> *const APValue;
        fn stored_constant(unit: &Unit, expr: &Stmt) -> *const APValue;
        fn complete_temporary(expr: &Stmt) -> &Stmt;
    }
}

/// A node's record, whose pointers are known to come from Clang.
pub(crate) struct Parts<'a>(ffi::Node<'a>);

impl<'a> std::ops::Deref for Parts<'a> {
    type Target = ffi::Node<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> Parts<'a> {
    pub(crate) fn of(unit: Unit<'a>, node: &'a ffi::Stmt) -> Self {
        Self(ffi::describe(unit.0, node))
    }

    pub(crate) fn stmt(&self, part: *const ffi::Stmt) -> Option<Stmt<'a>> {
        // SAFETY: a part is null or a node of the same unit.
        unsafe { part.as_ref() }.map(Stmt)
    }

    pub(crate) fn expr(&self, part: *const ffi::Stmt) -> Option<Expr<'a>> {
        self.stmt(part)?.as_expr()
    }

    pub(crate) fn declaration(&self, part: *const ffi::Decl) -> Option<Decl<'a>> {
        // SAFETY: a part is null or a declaration of the same unit.
        unsafe { part.as_ref() }.map(Decl)
    }

    pub(crate) fn written_type(&self) -> Option<QualType<'a>> {
        QualType::from_word(self.ty)
    }

    /// # Safety
    ///
    /// `cpp/node.h` fills the list of this kind of node with what `T` stands for.
    pub(crate) unsafe fn items<T>(&self) -> Option<&'a [T]> {
        // SAFETY: the caller vouches for the class, and no pointer is null.
        (!self.list.contains(&0)).then(|| unsafe { handle::slice(self.0.list) })
    }
}

pub(crate) fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}
