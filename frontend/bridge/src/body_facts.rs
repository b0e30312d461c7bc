//! Facts about declarations that only the code inside a function depends on.

use crate::handle::{self, Constant, Decl, Expr, QualType, Stmt, Unit};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// What a class's own declarations say of copying it.
    #[derive(Clone, Copy, Debug)]
    struct OwnCopying {
        /// It declares a copy constructor, a move constructor or a destructor that is neither
        /// trivial nor deleted.
        is_non_trivial: bool,
        /// It declares a copy constructor or a move operation, and no copy or move constructor that
        /// is not deleted.
        is_deleted: bool,
    }

    struct RawInitialiser {
        base: usize,
        is_virtual: bool,
        member: *const Decl,
        value: *const Stmt,
    }

    struct RawCapture {
        variable: *const Decl,
        field: *const Decl,
    }

    struct RawCode {
        body: *const Stmt,
        forwards_to: *const Decl,
        initialisers: Vec<RawInitialiser>,
        captures: Vec<RawCapture>,
        closure_path: Vec<usize>,
        allowed_exceptions: Vec<usize>,
        restricts_exceptions: bool,
        returns_zero: bool,
        has_explicit_object: bool,
    }

    /// How a call of a function is treated.
    #[derive(Clone, Copy, Debug)]
    struct CalleeFacts {
        /// It exists only in the compiler, under its identifier.
        is_intrinsic: bool,
        /// It is an intrinsic that stands for the library function named without `__builtin_`.
        has_library_version: bool,
        /// It is a C library function whose meaning the compiler knows, such as `memcpy`.
        is_known_library_function: bool,
        /// It is `std::move` or one of its kin, which may have no body.
        is_standard_cast: bool,
        /// It is a copy or move constructor or assignment that copies bytes. Its body may be empty.
        copies_bytes: bool,
        /// It is a trivial default constructor or destructor.
        does_nothing: bool,
        /// It is `operator new(size_t, void*)` or its array form.
        is_reserved_placement: bool,
    }

    struct RawLocal {
        is_named_result: bool,
        cleanup: *const Decl,
        binding: *const Stmt,
        holders: Vec<usize>,
    }

    struct RawTypeOperand {
        expr: *const Stmt,
        is_length: bool,
    }

    /// The numbers that a comparison category holds for each outcome of `<=>`.
    #[derive(Clone, Copy, Debug)]
    struct Orderings {
        /// For `less`.
        less: i64,
        /// For `equivalent`.
        equivalent: i64,
        /// For `greater`.
        greater: i64,
        /// For `unordered`, if the category has it.
        unordered: i64,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
        type APValue = crate::session::ffi::APValue;
    }

    unsafe extern "C++" {
        include!("body_facts.h");

        type Unit = crate::session::ffi::Unit;
        fn code_of(unit: &Unit, function: &Decl) -> RawCode;
        fn callee_facts(unit: &Unit, function: &Decl) -> CalleeFacts;
        fn local_facts(variable: &Decl) -> RawLocal;
        fn value_of_variable(variable: &Decl) -> *const APValue;
        fn captured_length(field: &Decl) -> *const Stmt;
        fn enumerator_value(enumerator: &Decl, low: &mut u64, high: &mut u64);
        fn addressed_labels(decl: &Decl) -> &[usize];
        fn without_atomic(ty: usize) -> usize;
        fn transparent_member(ty: usize) -> usize;
        fn member_pointer_class(ty: usize) -> *const Decl;
        fn final_overrider(method: &Decl, object: &Stmt) -> *const Decl;
        fn object_for<'a>(method: &Decl, object: &'a Stmt) -> &'a Stmt;
        fn orderings(unit: &Unit, category: usize) -> Orderings;
        fn is_variably_modified(ty: usize) -> bool;
        fn type_operands(unit: &Unit, ty: usize) -> Vec<RawTypeOperand>;
        fn required_align(unit: &Unit, ty: usize) -> u64;
        fn has_excess_precision(unit: &Unit, ty: usize) -> bool;
        fn define_closure_destructor(unit: &Unit, closure: &Decl) -> bool;
        fn is_consteval(decl: &Decl) -> bool;
        fn own_copying(decl: &Decl) -> OwnCopying;
        fn declares_only_sized_array_delete(unit: &Unit, ty: usize) -> bool;
        fn variable_length(unit: &Unit, ty: usize) -> *const Stmt;
    }
}

pub use ffi::{CalleeFacts, Orderings, OwnCopying};

/// What a function's definition holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Code<'a> {
    /// The compound statement or the function-try-block.
    pub body: Option<Stmt<'a>>,
    /// For the function that a lambda converts to, whose body is empty: the call operator.
    pub forwards_to: Option<Decl<'a>>,
    /// A constructor's initialisers, the implicit ones included, in the order in which they run.
    pub initialisers: Vec<(Initialised<'a>, Expr<'a>)>,
    /// For a lambda's call operator: each captured variable and its field. There is no variable
    /// for `this`, nor for a [`Decl::captured_length`].
    pub captures: Vec<(Option<Decl<'a>>, Decl<'a>)>,
    /// The bases that lead from such an operator's explicit object parameter to the closure.
    pub closure_path: Vec<QualType<'a>>,
    /// The types in a dynamic exception specification.
    pub allowed_exceptions: Option<Vec<QualType<'a>>>,
    /// Reaching the end returns 0, as in `main`.
    pub returns_zero: bool,
    /// The first parameter is declared with `this`.
    pub has_explicit_object: bool,
}

/// What a constructor's initialiser initialises.
#[derive(Clone, Copy, Debug)]
pub enum Initialised<'a> {
    /// A direct or indirect virtual base.
    VirtualBase(QualType<'a>),
    /// A direct base that is not virtual.
    Base(QualType<'a>),
    /// A field, which may be an indirect one.
    Member(Decl<'a>),
    /// The whole object, by delegation.
    Whole,
}

/// An expression in a variably modified type.
#[derive(Clone, Copy, Debug)]
pub enum TypeOperand<'a> {
    /// The length of an array.
    Length(Expr<'a>),
    /// The operand of `typeof`.
    TypeOf(Expr<'a>),
}

/// Facts about a variable or a structured binding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalFacts<'a> {
    /// Every `return` in its scope returns it, so it can be built in the result's place.
    pub is_named_result: bool,
    /// The function of its `cleanup` attribute.
    pub cleanup: Option<Decl<'a>>,
    /// For a binding: the glvalue that it names.
    pub binding: Option<Expr<'a>>,
    /// For a decomposed tuple: the hidden variables that hold the results of `get`.
    pub holders: Vec<Decl<'a>>,
}

impl<'a> Decl<'a> {
    /// The contents of a function's definition. For anything else they are empty.
    pub fn code(self, unit: Unit<'a>) -> Code<'a> {
        let raw = ffi::code_of(unit.0, self.0);
        let types = |words: &[usize]| {
            words
                .iter()
                .filter_map(|&w| QualType::from_word(w))
                .collect()
        };
        let initialisers = raw.initialisers.iter().filter_map(|item| {
            let target = match (QualType::from_word(item.base), decl(item.member)) {
                (Some(base), _) if item.is_virtual => Initialised::VirtualBase(base),
                (Some(base), _) => Initialised::Base(base),
                (_, Some(member)) => Initialised::Member(member),
                (None, None) => Initialised::Whole,
            };
            Some((target, stmt(item.value)?.as_expr()?))
        });
        let captures = raw.captures.iter();
        let captures = captures.filter_map(|item| Some((decl(item.variable), decl(item.field)?)));
        Code {
            body: stmt(raw.body),
            forwards_to: decl(raw.forwards_to),
            initialisers: initialisers.collect(),
            captures: captures.collect(),
            closure_path: types(&raw.closure_path),
            allowed_exceptions: raw
                .restricts_exceptions
                .then(|| types(&raw.allowed_exceptions)),
            returns_zero: raw.returns_zero,
            has_explicit_object: raw.has_explicit_object,
        }
    }

    /// How a call of this function is treated.
    pub fn callee(self, unit: Unit<'a>) -> CalleeFacts {
        ffi::callee_facts(unit.0, self.0)
    }

    /// Facts about this variable or binding.
    pub fn local(self) -> LocalFacts<'a> {
        let raw = ffi::local_facts(self.0);
        LocalFacts {
            is_named_result: raw.is_named_result,
            cleanup: decl(raw.cleanup),
            binding: stmt(raw.binding).and_then(Stmt::as_expr),
            holders: raw.holders.iter().filter_map(|&at| decl(at as _)).collect(),
        }
    }

    /// The value of a variable that is usable in constant expressions.
    pub fn known_value(self) -> Option<Constant<'a>> {
        // SAFETY: the result is null or a value that the variable owns.
        unsafe { ffi::value_of_variable(self.0).as_ref() }.map(Constant)
    }

    /// The length of a variable-length array that this field of a closure holds.
    pub fn captured_length(self) -> Option<Expr<'a>> {
        stmt(ffi::captured_length(self.0))?.as_expr()
    }

    /// Has Sema define the destructor of a closure type, if it has left that out. Gives false if it
    /// reports an error. Any other class is left as it is.
    pub fn define_closure_destructor(self, unit: Unit<'a>) -> bool {
        ffi::define_closure_destructor(unit.0, self.0)
    }

    /// Whether it is a `consteval` function.
    pub fn is_consteval(self) -> bool {
        ffi::is_consteval(self.0)
    }

    /// What a class's own declarations say of copying it.
    pub fn own_copying(self) -> OwnCopying {
        ffi::own_copying(self.0)
    }

    /// An enumerator's value, extended by its sign. For anything else it is 0.
    pub fn enumerator_value(self) -> u128 {
        let (mut low, mut high) = (0, 0);
        ffi::enumerator_value(self.0, &mut low, &mut high);
        crate::node::join(low, high)
    }

    /// The labels whose addresses are taken in this function, or in that of this label.
    pub fn addressed_labels(self) -> &'a [Self] {
        // SAFETY: the list holds `clang::Decl` pointers.
        unsafe { handle::slice(ffi::addressed_labels(self.0)) }
    }

    /// Where the source shows what a virtual call of this method on `object` reaches: that
    /// function, and the part of `object` that has its class.
    pub fn devirtualised(self, object: Expr<'a>) -> Option<(Self, Expr<'a>)> {
        let overrider = decl(ffi::final_overrider(self.0, object.0))?;
        Some((overrider, Expr(ffi::object_for(overrider.0, object.0))))
    }
}

impl<'a> QualType<'a> {
    /// The values of a comparison category, such as `std::strong_ordering`. Else all are 0.
    pub fn orderings(self, unit: Unit<'a>) -> Orderings {
        ffi::orderings(unit.0, self.word())
    }

    /// The type without `_Atomic` or qualifiers.
    pub fn value_type(self) -> Self {
        Self::from_word(ffi::without_atomic(self.word())).unwrap_or(self)
    }

    /// The type of a transparent union's first member, as which the union is passed.
    pub fn transparent_member(self) -> Option<Self> {
        Self::from_word(ffi::transparent_member(self.word()))
    }

    /// The class of a pointer-to-member type.
    pub fn member_pointer_class(self) -> Option<Decl<'a>> {
        decl(ffi::member_pointer_class(self.word()))
    }

    /// Whether the type is a variable-length array or is derived from one.
    pub fn is_variably_modified(self) -> bool {
        ffi::is_variably_modified(self.word())
    }

    /// What is evaluated where the type is written, in order.
    pub fn operands(self, unit: Unit<'a>) -> Vec<TypeOperand<'a>> {
        let operands = ffi::type_operands(unit.0, self.word());
        let operands = operands.iter().filter_map(|raw| {
            let expr = stmt(raw.expr)?.as_expr()?;
            Some(match raw.is_length {
                true => TypeOperand::Length(expr),
                false => TypeOperand::TypeOf(expr),
            })
        });
        operands.collect()
    }

    /// The alignment in bytes that an attribute gives the type, as one on a `typedef` does.
    pub fn required_align(self, unit: Unit<'a>) -> Option<u64> {
        Some(ffi::required_align(unit.0, self.word())).filter(|&bytes| bytes != 0)
    }

    /// Whether it is a class, or an array of one, that has an `operator delete[](void*, size_t)` and
    /// no `operator delete[](void*)`.
    pub fn declares_only_sized_array_delete(self, unit: Unit<'a>) -> bool {
        ffi::declares_only_sized_array_delete(unit.0, self.word())
    }

    /// Whether arithmetic on the type, or on its parts or lanes, is done in `float`.
    pub fn has_excess_precision(self, unit: Unit<'a>) -> bool {
        ffi::has_excess_precision(unit.0, self.word())
    }

    /// The length of a variable-length array. An array of such arrays is one too.
    pub fn variable_length(self, unit: Unit<'a>) -> Option<Expr<'a>> {
        stmt(ffi::variable_length(unit.0, self.word()))?.as_expr()
    }
}

fn decl<'a>(pointer: *const ffi::Decl) -> Option<Decl<'a>> {
    // SAFETY: the accessors return null or a declaration of the unit that they were asked about.
    unsafe { pointer.as_ref() }.map(Decl)
}

fn stmt<'a>(pointer: *const ffi::Stmt) -> Option<Stmt<'a>> {
    // SAFETY: the accessors return null or a node of the unit that they were asked about.
    unsafe { pointer.as_ref() }.map(Stmt)
}
