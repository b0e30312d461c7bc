//! Where g++ and Clang give a class different virtual tables, or an array another cookie.

use super::{CLANG, GCC};

rules! {
    /// A `consteval` virtual function has a slot, which is null, and a vcall offset.
    CONSTEVAL_SLOTS = GCC;
    /// An implicit `operator=` or `operator==` comes before the functions that its class declares,
    /// and these come in reverse order.
    IMPLICIT_OPERATORS_FIRST = GCC;
    /// Virtual functions that differ only in `&`, `&&` or `...` share one vcall offset.
    NAMESAKES_SHARE_VCALL_OFFSET = CLANG;
    /// The construction table of a virtual base starts with that base's vcall offsets.
    CONSTRUCTION_VCALL_OFFSETS = CLANG;
    /// A class's VTT and construction tables are in the COMDAT group of its virtual table.
    VTT_IN_VTABLE_GROUP = GCC;
    /// Type information says that a base is repeated if it lies in a virtual base that is shared.
    SHARED_BASES_COUNT_AS_REPEATS = CLANG;
    /// A `typedef` that lowers the alignment of an array's elements makes its cookie smaller.
    TYPEDEF_SHRINKS_COOKIE = CLANG;
    /// An array of a class with a trivial destructor has a cookie if the class has an
    /// `operator delete[](void*, size_t)` and no `operator delete[](void*)`. That is so even if
    /// `delete[]` would choose a third, which takes no size.
    COOKIE_BY_DECLARATION = GCC;
}
