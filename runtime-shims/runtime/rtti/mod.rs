//! Run-time type information (section 2.9): how a `std::type_info` is read and compared.
//!
//! A process may hold several copies of a type's information, and of the runtime itself. So equal
//! addresses are only ever a shortcut, and names decide. Nothing is remembered between calls, which
//! is why unloading a library cannot leave a stale answer.

mod catch;
mod classes;
mod dynamic_cast;
mod search;
mod spelling;

use core::ffi::c_char;
use core::ptr::NonNull;

use crate::system;
use crate::vtable::{VTable, vtable_of};

/// `std::type_info`.
#[repr(C)]
struct TypeInfo {
    vtable: VTable,
    name: *const c_char,
}

/// `__si_class_type_info`: a class whose one base is public, not virtual, and at offset zero.
#[repr(C)]
struct SingleInheritance {
    info: TypeInfo,
    base: Type,
}

/// `__vmi_class_type_info`: a class with any other bases.
#[repr(C)]
struct MultipleInheritance {
    info: TypeInfo,
    flags: u32,
    base_count: u32,
    bases: [Base; 0],
}

/// `__non_diamond_repeat_mask`, among its flags.
const REPEATS: u32 = 0x1;

/// `__base_class_type_info`.
#[repr(C)]
struct Base {
    ty: Type,
    offset_flags: isize,
}

impl Base {
    fn is_virtual(&self) -> bool {
        self.offset_flags & 1 != 0
    }

    fn is_public(&self) -> bool {
        self.offset_flags & 2 != 0
    }

    /// Where the base is in the class or, if it is virtual, where that is in the virtual table.
    fn offset(&self) -> isize {
        self.offset_flags >> 8
    }
}

/// `__pbase_type_info`: a pointer, or a pointer to member.
#[repr(C)]
struct Indirection {
    info: TypeInfo,
    flags: u32,
    pointee: Type,
}

/// `__pointer_to_member_type_info`.
#[repr(C)]
struct MemberPointer {
    indirection: Indirection,
    class: Type,
}

/// The class of a `std::type_info` object, where it matters.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    RootClass,
    SingleInheritance,
    MultipleInheritance,
    Pointer,
    MemberPointer,
    Function,
    Other,
}

/// The most common come first.
const KINDS: [(VTable, Kind); 9] = [
    (
        vtable_of!(("10__cxxabiv1" "20__si_class_type_info")),
        Kind::SingleInheritance,
    ),
    (
        vtable_of!(("10__cxxabiv1" "17__class_type_info")),
        Kind::RootClass,
    ),
    (
        vtable_of!(("10__cxxabiv1" "21__vmi_class_type_info")),
        Kind::MultipleInheritance,
    ),
    (
        vtable_of!(("10__cxxabiv1" "23__fundamental_type_info")),
        Kind::Other,
    ),
    (
        vtable_of!(("10__cxxabiv1" "19__pointer_type_info")),
        Kind::Pointer,
    ),
    (
        vtable_of!(("10__cxxabiv1" "16__enum_type_info")),
        Kind::Other,
    ),
    (
        vtable_of!(("10__cxxabiv1" "29__pointer_to_member_type_info")),
        Kind::MemberPointer,
    ),
    (
        vtable_of!(("10__cxxabiv1" "20__function_type_info")),
        Kind::Function,
    ),
    (
        vtable_of!(("10__cxxabiv1" "17__array_type_info")),
        Kind::Other,
    ),
];

/// The direct bases of a type.
enum Bases<'a> {
    None,
    /// Public, not virtual, and at offset zero.
    Single(Type),
    List(&'a [Base]),
}

/// A pointer to a `std::type_info`. Two are equal if they describe the same type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Type(NonNull<TypeInfo>);

impl Type {
    /// The type whose information is at a `_ZTI` symbol.
    pub unsafe fn at_symbol(symbol: *const u8) -> Self {
        // SAFETY: a symbol's address is not null.
        Self(unsafe { NonNull::new_unchecked(symbol.cast_mut().cast()) })
    }

    /// The object as the class `T`, which its kind must show it to be.
    unsafe fn view<T>(&self) -> &T {
        // SAFETY: the caller has checked the kind.
        unsafe { self.0.cast().as_ref() }
    }

    fn info(&self) -> &TypeInfo {
        // SAFETY: every kind starts with this.
        unsafe { self.view() }
    }

    /// Whether both are the same copy of a type's information.
    fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    /// The mangled name.
    fn name(&self) -> &[u8] {
        // SAFETY: the name is a C string that lives as long as the object.
        match unsafe { system::c_string(self.info().name) } {
            [b'*', name @ ..] | name => name,
        }
    }

    #[inline(always)]
    fn kind(self) -> Kind {
        let [single, root, multiple, ..] = KINDS;
        match self.info().vtable {
            vtable if vtable == single.0 => single.1,
            vtable if vtable == root.0 => root.1,
            vtable if vtable == multiple.0 => multiple.1,
            _ => self.rare_kind(),
        }
    }

    #[cold]
    #[inline(never)]
    fn rare_kind(self) -> Kind {
        let vtable = self.info().vtable;
        if let Some(known) = KINDS.iter().find(|known| known.0 == vtable) {
            return known.1;
        }
        // The object belongs to another runtime, or to a class derived from one of these.
        let mut class = vtable.dynamic_type();
        loop {
            if let Some(known) = KINDS.iter().find(|known| known.0.dynamic_type() == class) {
                return known.1;
            }
            match class.bases() {
                Bases::Single(base) => class = base,
                _ => return Kind::Other,
            }
        }
    }

    #[inline(always)]
    fn bases(&self) -> Bases<'_> {
        // SAFETY: each view is of the kind just found.
        unsafe {
            match self.kind() {
                Kind::SingleInheritance => Bases::Single(self.view::<SingleInheritance>().base),
                Kind::MultipleInheritance => Bases::List(self.base_list()),
                _ => Bases::None,
            }
        }
    }

    /// The bases of a type whose kind is multiple inheritance.
    unsafe fn base_list(&self) -> &[Base] {
        let class = self.0.cast::<MultipleInheritance>().as_ptr();
        // SAFETY: the list has `base_count` entries.
        unsafe {
            let first = (&raw const (*class).bases).cast();
            core::slice::from_raw_parts(first, (*class).base_count as usize)
        }
    }
}

/// Shortcuts, which know only this runtime's own classes and so make no calls. A negative answer
/// proves nothing.
impl Type {
    fn single_base(self) -> Option<Self> {
        let [(single, _), ..] = KINDS;
        // SAFETY: the virtual table shows the kind.
        (self.info().vtable == single).then(|| unsafe { self.view::<SingleInheritance>().base })
    }

    fn is_root(self) -> bool {
        let [_, (root, _), ..] = KINDS;
        self.info().vtable == root
    }

    fn has_base_list(self) -> bool {
        let [_, _, (multiple, _), ..] = KINDS;
        self.info().vtable == multiple
    }

    fn listed_bases(&self) -> &[Base] {
        match self.has_base_list() {
            // SAFETY: the virtual table shows the kind.
            true => unsafe { self.base_list() },
            false => &[],
        }
    }

    /// Whether the class lists its bases, and no two subobjects under it have the same type.
    fn has_distinct_bases(self) -> bool {
        // SAFETY: the virtual table shows the kind.
        self.has_base_list() && unsafe { self.view::<MultipleInheritance>() }.flags & REPEATS == 0
    }
}

impl PartialEq for Type {
    /// As `<typeinfo>` has it: a name that starts with `*` is local to its object, and is equal
    /// only to itself.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.info().name, other.info().name);
        // SAFETY: names are C strings, and have two bytes or more since they are not empty.
        unsafe {
            let start = |name: *const c_char| name.cast::<[u8; 2]>().read();
            a == b || (start(a) == start(b) && start(a)[0] != b'*' && system::strcmp(a, b) == 0)
        }
    }
}

/// The [`Type`] of a class that the runtime defines.
macro_rules! type_of {
    ($class:tt) => {{
        let symbol = address_of!(mangled!("_ZTI", $class));
        // SAFETY: the symbol is a `_ZTI` one.
        unsafe { $crate::rtti::Type::at_symbol(symbol) }
    }};
}

pub(crate) use type_of;
