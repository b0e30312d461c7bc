//! How a statement or an expression crosses from C++: each kind has a call of its own, which takes
//! only the parts that the kind has.
//!
//! `cpp/describe_stmt.h` and `cpp/describe_expr.h` switch on the node's class, so no cast is
//! unchecked, and make that one call on a reader. The reader turns it into a `StmtKind` or an
//! `ExprKind`. A pointer is null where the node lacks the part. A `usize` is a `QualType`, and a slice
//! of them is an array of Clang's pointers.

use crate::expr::ExprReader;
use crate::handle::{self, Decl, Expr, Stmt};
use crate::stmt::StmtReader;

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    /// The statements that have no parts.
    enum BareStmt {
        Empty,
        Break,
        Continue,
    }

    /// The expressions that have no parts.
    enum BareExpr {
        Zero,
        WideNumber,
        SourceLocation,
        This,
        Uninitialised,
        ArrayIndex,
    }

    /// The expressions whose only part is one operand.
    enum Wrapper {
        Imaginary,
        Constant,
        PseudoDestructor,
        Opaque,
        InitializerList,
        CompoundLiteral,
        DefaultArgument,
        DefaultInitialiser,
        Full,
        BindTemporary,
        Throw,
        VaArg,
    }

    enum RawCallForm {
        Plain,
        Member,
        MemberOperator,
    }

    enum RawStorage {
        FullExpression,
        Automatic,
        Static,
        Permanent,
    }

    struct RawCondition {
        variable: *const Stmt,
        test: *const Stmt,
    }

    struct RawIf {
        init: *const Stmt,
        condition: RawCondition,
        then: *const Stmt,
        otherwise: *const Stmt,
    }

    struct RawSwitch {
        init: *const Stmt,
        condition: RawCondition,
        body: *const Stmt,
    }

    /// `default` has neither value, and only a range has a last one.
    struct RawCase {
        first: *const Stmt,
        last: *const Stmt,
        body: *const Stmt,
    }

    /// `while` and `for`.
    struct RawLoop {
        init: *const Stmt,
        condition: RawCondition,
        step: *const Stmt,
        body: *const Stmt,
    }

    struct RawRangeFor {
        init: *const Stmt,
        range: *const Stmt,
        begin: *const Stmt,
        end: *const Stmt,
        test: *const Stmt,
        step: *const Stmt,
        element: *const Stmt,
        body: *const Stmt,
    }

    struct RawCoroutine<'a> {
        allocate: *const Stmt,
        on_allocation_failure: *const Stmt,
        deallocate: *const Stmt,
        copies: &'a [usize],
        promise: *const Decl,
        get_return_object: *const Stmt,
        return_to_caller: *const Stmt,
        initial_suspend: *const Stmt,
        body: *const Stmt,
        on_fallthrough: *const Stmt,
        on_exception: *const Stmt,
        final_suspend: *const Stmt,
    }

    struct RawMember {
        object: *const Stmt,
        member: *const Decl,
        arrow: bool,
        qualified: bool,
        constant: bool,
    }

    /// Only a compound assignment has a type of computation.
    struct RawBinary<'a> {
        spelling: &'a str,
        left: *const Stmt,
        right: *const Stmt,
        computation: usize,
    }

    struct RawConditional {
        shared: *const Stmt,
        condition: *const Stmt,
        then: *const Stmt,
        otherwise: *const Stmt,
    }

    struct RawCast<'a> {
        name: &'a str,
        operand: *const Stmt,
        path: &'a [usize],
        starts_virtual: bool,
    }

    struct RawCall<'a> {
        form: RawCallForm,
        callee: *const Stmt,
        function: *const Decl,
        arguments: &'a [usize],
        assignment: bool,
    }

    struct RawConstruct<'a> {
        constructor: *const Decl,
        arguments: &'a [usize],
        zeroed: bool,
        elidable: *const Stmt,
    }

    struct RawInitList<'a> {
        items: &'a [usize],
        filler: *const Stmt,
        union_member: *const Decl,
        repeats_effects: bool,
    }

    struct RawNew<'a> {
        allocated: usize,
        count: *const Stmt,
        allocator: *const Decl,
        deallocator: *const Decl,
        placement: &'a [usize],
        initialiser: *const Stmt,
        passes_alignment: bool,
        array_delete_wants_size: bool,
        may_return_null: bool,
    }

    struct RawDelete {
        pointer: *const Stmt,
        destroyed: usize,
        deallocator: *const Decl,
        array: bool,
        global: bool,
        array_delete_wants_size: bool,
    }

    struct RawAtomic<'a> {
        name: &'a str,
        pointer: *const Stmt,
        first: *const Stmt,
        second: *const Stmt,
        weak: *const Stmt,
        order: *const Stmt,
        failure_order: *const Stmt,
    }

    struct RawAwait {
        awaiter: *const Stmt,
        ready: *const Stmt,
        suspend: *const Stmt,
        resume: *const Stmt,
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

    extern "Rust" {
        type StmtReader<'a>;
        unsafe fn same_as(self: &mut StmtReader, meaning: *const Stmt);
        fn bare(self: &mut StmtReader, kind: BareStmt);
        unsafe fn compound<'a>(self: &mut StmtReader<'a>, statements: &'a [usize]);
        unsafe fn declarations<'a>(self: &mut StmtReader<'a>, declarations: &'a [usize]);
        unsafe fn if_else(self: &mut StmtReader, raw: &RawIf);
        unsafe fn switch_on(self: &mut StmtReader, raw: &RawSwitch);
        unsafe fn case_label(self: &mut StmtReader, raw: &RawCase);
        unsafe fn plain_loop(self: &mut StmtReader, raw: &RawLoop);
        unsafe fn range_for(self: &mut StmtReader, raw: &RawRangeFor);
        unsafe fn do_while(self: &mut StmtReader, body: *const Stmt, test: *const Stmt);
        unsafe fn returns(self: &mut StmtReader, value: *const Stmt, named_result: *const Decl);
        unsafe fn label(self: &mut StmtReader, label: *const Decl, body: *const Stmt);
        unsafe fn goto_label(self: &mut StmtReader, label: *const Decl);
        unsafe fn goto_address(self: &mut StmtReader, address: *const Stmt);
        unsafe fn try_block(self: &mut StmtReader, body: *const Stmt);
        unsafe fn handler(self: &mut StmtReader, parameter: *const Decl, body: *const Stmt);
        unsafe fn coroutine<'a>(self: &mut StmtReader<'a>, raw: &RawCoroutine<'a>);
        unsafe fn coroutine_return(self: &mut StmtReader, effect: *const Stmt, call: *const Stmt);
    }

    extern "Rust" {
        type ExprReader<'a>;
        unsafe fn same_as(self: &mut ExprReader, meaning: *const Stmt);
        unsafe fn other<'a>(self: &mut ExprReader<'a>, name: &'a str);
        fn bare(self: &mut ExprReader, kind: BareExpr);
        unsafe fn wrapper(self: &mut ExprReader, kind: Wrapper, operand: *const Stmt);
        fn number(self: &mut ExprReader, low: u64, high: u64);
        unsafe fn string<'a>(self: &mut ExprReader<'a>, bytes: &'a [u8]);
        unsafe fn embed<'a>(self: &mut ExprReader<'a>, bytes: &'a [u8]);
        unsafe fn size_of_variable(self: &mut ExprReader, ty: usize, operand: *const Stmt);
        unsafe fn count_of_variable(self: &mut ExprReader, ty: usize, operand: *const Stmt);
        unsafe fn offset_of(self: &mut ExprReader, ty: usize);
        unsafe fn name(self: &mut ExprReader, decl: *const Decl, constant: bool);
        unsafe fn member(self: &mut ExprReader, raw: &RawMember);
        unsafe fn unary<'a>(
            self: &mut ExprReader<'a>,
            spelling: &'a str,
            postfix: bool,
            operand: *const Stmt,
        );
        unsafe fn binary<'a>(self: &mut ExprReader<'a>, raw: &RawBinary<'a>);
        unsafe fn conditional(self: &mut ExprReader, raw: &RawConditional);
        unsafe fn subscript(self: &mut ExprReader, left: *const Stmt, right: *const Stmt);
        unsafe fn cast<'a>(self: &mut ExprReader<'a>, raw: &RawCast<'a>);
        unsafe fn call<'a>(self: &mut ExprReader<'a>, raw: &RawCall<'a>);
        unsafe fn construct<'a>(self: &mut ExprReader<'a>, raw: &RawConstruct<'a>);
        unsafe fn inherited_construct(self: &mut ExprReader, constructor: *const Decl);
        unsafe fn init_list<'a>(self: &mut ExprReader<'a>, raw: &RawInitList<'a>);
        unsafe fn update(self: &mut ExprReader, base: *const Stmt, changes: *const Stmt);
        unsafe fn array_loop(self: &mut ExprReader, source: *const Stmt, element: *const Stmt);
        unsafe fn lambda<'a>(self: &mut ExprReader<'a>, captures: &'a [usize]);
        unsafe fn materialise(self: &mut ExprReader, value: *const Stmt, storage: RawStorage);
        unsafe fn new_object<'a>(self: &mut ExprReader<'a>, raw: &RawNew<'a>);
        unsafe fn delete_object(self: &mut ExprReader, raw: &RawDelete);
        unsafe fn static_typeid(self: &mut ExprReader, ty: usize);
        unsafe fn dynamic_typeid(self: &mut ExprReader, object: *const Stmt, may_be_null: bool);
        unsafe fn statements<'a>(self: &mut ExprReader<'a>, statements: &'a [usize]);
        unsafe fn label_address(self: &mut ExprReader, label: *const Decl);
        unsafe fn atomic<'a>(self: &mut ExprReader<'a>, raw: &RawAtomic<'a>);
        unsafe fn swizzle<'a>(self: &mut ExprReader<'a>, vector: *const Stmt, lanes: &'a [u32]);
        unsafe fn shuffle<'a>(self: &mut ExprReader<'a>, operands: &'a [usize]);
        unsafe fn suspend(self: &mut ExprReader, raw: &RawAwait);
    }

    unsafe extern "C++" {
        include!("node.h");

        type Unit = crate::session::ffi::Unit;
        fn describe_stmt<'a>(stmt: &'a Stmt, reader: &mut StmtReader<'a>);
        fn describe_expr<'a>(unit: &'a Unit, expr: &'a Stmt, reader: &mut ExprReader<'a>);
        fn class_name(node: &Stmt) -> &str;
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
        fn evaluate_truth(unit: &Unit, expr: &Stmt, holds: &mut bool) -> bool;
        fn evaluate_number(unit: &Unit, expr: &Stmt, low: &mut u64, high: &mut u64) -> bool;
        fn evaluate_location(unit: &Unit, expr: &Stmt, context: &Stmt) -> *const APValue;
        fn stored_constant(unit: &Unit, expr: &Stmt) -> *const APValue;
        fn complete_temporary(expr: &Stmt) -> &Stmt;
    }
}

/// What a reader has been told of a node.
pub(crate) enum Reading<Node, Kind> {
    /// The node is of no kind that we know, or lacks a part that its kind needs.
    Unknown,
    /// The node means the same as this one inside it.
    SameAs(Node),
    Known(Kind),
}

// The functions below are only for the parts that C++ gives to a reader, where `'a` is the unit's.

pub(crate) fn stmt<'a>(part: *const ffi::Stmt) -> Option<Stmt<'a>> {
    // SAFETY: a part is null or a node of the unit.
    unsafe { part.as_ref() }.map(Stmt)
}

pub(crate) fn expr<'a>(part: *const ffi::Stmt) -> Option<Expr<'a>> {
    stmt(part)?.as_expr()
}

pub(crate) fn decl<'a>(part: *const ffi::Decl) -> Option<Decl<'a>> {
    // SAFETY: a part is null or a declaration of the unit.
    unsafe { part.as_ref() }.map(Decl)
}

/// # Safety
///
/// Each word is null, or points to what `T` stands for.
pub(crate) unsafe fn items<T>(list: &[usize]) -> Option<&[T]> {
    // SAFETY: the caller vouches for the class, and no pointer is null.
    (!list.contains(&0)).then(|| unsafe { handle::slice(list) })
}

pub(crate) fn join(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}
