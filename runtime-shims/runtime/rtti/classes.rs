//! The classes derived from `std::type_info` (section 2.9.5), and the information of the fundamental
//! types, which the runtime provides (section 2.9.2).
//!
//! The runtime itself calls none of their virtual functions. They are for programs, which libstdc++'s
//! headers let call them, and for libstdc++ itself when another module of the process uses it. Each
//! works on every kind of type, so the overrides that the headers declare are only other names.

use core::ffi::{c_int, c_uint};

use super::catch::Depth;
use super::dynamic_cast::dynamic_cast;
use super::search::{Address, Search};
use super::{
    Base, Indirection, Kind, MemberPointer, MultipleInheritance, SingleInheritance, Type, TypeInfo,
};
use crate::terminate;

macro_rules! type_info_class {
    ($class:tt $(: $base:tt)?, $size:expr $(, $function:expr)*) => {
        class!($class $(: $base)?, size $size, [
            "_ZNKSt9type_info14__is_pointer_pEv",
            "_ZNKSt9type_info15__is_function_pEv",
            "_ZNKSt9type_info10__do_catchEPKS_PPvj",
            "_ZNKSt9type_info11__do_upcastEPKN10__cxxabiv117__class_type_infoEPPv"
            $(, $function)*
        ]);
    };
}

macro_rules! plain_class {
    ($($name:literal),+) => {$(
        type_info_class!(("10__cxxabiv1" $name): (std "9type_info"), size_of::<TypeInfo>());
    )+};
}

macro_rules! class_class {
    ($name:literal: $base:tt, $size:expr) => {
        type_info_class!(
            ("10__cxxabiv1" $name): $base,
            $size,
            "_ZNK10__cxxabiv117__class_type_info11__do_upcastEPKS0_PKvRNS0_15__upcast_resultE",
            "_ZNK10__cxxabiv117__class_type_info12__do_dyncastElNS0_10__sub_kindEPKS0_PKvS3_S5_RNS0_16__dyncast_resultE",
            "_ZNK10__cxxabiv117__class_type_info20__do_find_public_srcElPKvPKS0_S2_"
        );
    };
}

macro_rules! pointer_class {
    ($name:literal: $base:tt, $size:expr) => {
        type_info_class!(
            ("10__cxxabiv1" $name): $base,
            $size,
            "_ZNK10__cxxabiv119__pointer_type_info15__pointer_catchEPKNS_17__pbase_type_infoEPPvj"
        );
    };
}

type_info_class!((std "9type_info"), size_of::<TypeInfo>());
plain_class!(
    "23__fundamental_type_info",
    "17__array_type_info",
    "20__function_type_info",
    "16__enum_type_info"
);
class_class!("17__class_type_info": (std "9type_info"), size_of::<TypeInfo>());
class_class!(
    "20__si_class_type_info": ("10__cxxabiv1" "17__class_type_info"),
    size_of::<SingleInheritance>()
);
class_class!(
    "21__vmi_class_type_info": ("10__cxxabiv1" "17__class_type_info"),
    size_of::<MultipleInheritance>() + size_of::<Base>()
);
pointer_class!("17__pbase_type_info": (std "9type_info"), size_of::<Indirection>());
pointer_class!(
    "19__pointer_type_info": ("10__cxxabiv1" "17__pbase_type_info"),
    size_of::<Indirection>()
);
pointer_class!(
    "29__pointer_to_member_type_info": ("10__cxxabiv1" "17__pbase_type_info"),
    size_of::<MemberPointer>()
);

/// Defines the information of `T`, `T*` and `const T*`.
macro_rules! fundamental_types {
    ($($name:literal)+) => {$(
        type_info!($name, "23__fundamental_type_info");
        type_info!(concat!("P", $name), "19__pointer_type_info", 0, concat!("_ZTI", $name));
        type_info!(concat!("PK", $name), "19__pointer_type_info", 1, concat!("_ZTI", $name));
    )+};
}

fundamental_types! {
    "v" "Dn" "b" "w" "c" "a" "h" "Du" "Ds" "Di" "s" "t" "i" "j" "l" "m" "x" "y" "n" "o"
    "f" "d" "e" "g" "Dh" "Df" "Dd" "De" "DF16_" "DF16b" "DF32_" "DF64_" "DF128_" "DF32x" "DF64x"
}

// `__class_type_info::__sub_kind`.
const NOT_CONTAINED: c_int = 1;
const CONTAINED_PUBLIC: c_int = 6;

/// The start of `__class_type_info::__dyncast_result`.
#[repr(C)]
struct CastResult {
    target: *const u8,
    target_in_object: c_int,
    source_in_object: c_int,
    source_in_target: c_int,
}

/// Stores a converted pointer, and tells whether there is one.
fn store(slot: &mut *const u8, converted: Option<*const u8>) -> bool {
    converted.map(|pointer| *slot = pointer).is_some()
}

#[unsafe(export_name = "_ZNKSt9type_info14__is_pointer_pEv")]
extern "C-unwind" fn is_pointer(this: Type) -> bool {
    this.kind() == Kind::Pointer
}

#[unsafe(export_name = "_ZNKSt9type_info15__is_function_pEv")]
extern "C-unwind" fn is_function(this: Type) -> bool {
    this.kind() == Kind::Function
}

/// `outer` is twice the number of pointers around the two types, plus 1 if they all point to `const`.
#[unsafe(export_name = "_ZNKSt9type_info10__do_catchEPKS_PPvj")]
unsafe extern "C-unwind" fn do_catch(
    this: Type,
    thrown: Type,
    operand: &mut *const u8,
    outer: c_uint,
) -> bool {
    let (pointers, is_under_const) = (outer >> 1, outer & 1 != 0);
    // SAFETY: the caller passes an operand of the thrown type.
    let converted = unsafe {
        match pointers {
            0 => this.convert(thrown, *operand),
            1 => thrown.upcast(this, *operand),
            _ => None,
        }
    };
    store(operand, converted)
        || this == thrown
        || (is_under_const && this.differs_in_qualifiers(thrown, Depth::UnderConst))
}

#[unsafe(export_name = "_ZNKSt9type_info11__do_upcastEPKN10__cxxabiv117__class_type_infoEPPv")]
unsafe extern "C-unwind" fn do_upcast(this: Type, base: Type, object: &mut *const u8) -> bool {
    // SAFETY: the caller passes null or an object of this type.
    store(object, unsafe { this.upcast(base, *object) })
}

/// A step of libstdc++'s own search, whose state no header describes. Only a class whose
/// information is libstdc++'s, with a base whose information is this runtime's, leads here.
#[unsafe(export_name = "_ZNK10__cxxabiv117__class_type_info11__do_upcastEPKS0_PKvRNS0_15__upcast_resultE")]
extern "C-unwind" fn continue_upcast() -> ! {
    terminate::fail(b"a class and its base have type information from different C++ runtimes")
}

/// Gives libstdc++'s `__dynamic_cast` the final answer, as a target that it need not check.
#[unsafe(export_name = "_ZNK10__cxxabiv117__class_type_info12__do_dyncastElNS0_10__sub_kindEPKS0_PKvS3_S5_RNS0_16__dyncast_resultE")]
unsafe extern "C-unwind" fn do_dynamic_cast(
    _this: Type,
    hint: isize,
    _access: c_int,
    target: Type,
    _object: *const u8,
    source_type: Type,
    source: *const u8,
    result: &mut CastResult,
) -> bool {
    // SAFETY: the arguments are those of a `__dynamic_cast`.
    result.target = unsafe { dynamic_cast(source, source_type, target, hint) };
    result.source_in_target = CONTAINED_PUBLIC;
    false
}

#[unsafe(export_name = "_ZNK10__cxxabiv117__class_type_info20__do_find_public_srcElPKvPKS0_S2_")]
unsafe extern "C-unwind" fn find_public_source(
    this: Type,
    _hint: isize,
    object: *const u8,
    source_type: Type,
    source: *const u8,
) -> c_int {
    let source = Some((Address(source), source_type));
    match Search::run(Address(object), this, this, source).is_source_public() {
        true => CONTAINED_PUBLIC,
        false => NOT_CONTAINED,
    }
}

/// Defines each override, which an optimising compiler may call directly, as a jump.
macro_rules! overrides {
    ($($function:ident: $($member:literal)+;)+) => {$($(
        core::arch::global_asm!(
            jump!(".globl", concat!("_ZNK10__cxxabiv1", $member), "{function}@PLT"),
            function = sym $function,
        );
    )+)+};
}

overrides! {
    is_pointer:
        "19__pointer_type_info14__is_pointer_pEv";
    is_function:
        "20__function_type_info15__is_function_pEv";
    do_catch:
        "17__class_type_info10__do_catchEPKSt9type_infoPPvj"
        "17__pbase_type_info10__do_catchEPKSt9type_infoPPvj"
        "19__pointer_type_info15__pointer_catchEPKNS_17__pbase_type_infoEPPvj"
        "29__pointer_to_member_type_info15__pointer_catchEPKNS_17__pbase_type_infoEPPvj";
    do_upcast:
        "17__class_type_info11__do_upcastEPKS0_PPv";
    continue_upcast:
        "20__si_class_type_info11__do_upcastEPKNS_17__class_type_infoEPKvRNS1_15__upcast_resultE"
        "21__vmi_class_type_info11__do_upcastEPKNS_17__class_type_infoEPKvRNS1_15__upcast_resultE";
    do_dynamic_cast:
        "20__si_class_type_info12__do_dyncastElNS_17__class_type_info10__sub_kindEPKS1_PKvS4_S6_RNS1_16__dyncast_resultE"
        "21__vmi_class_type_info12__do_dyncastElNS_17__class_type_info10__sub_kindEPKS1_PKvS4_S6_RNS1_16__dyncast_resultE";
    find_public_source:
        "20__si_class_type_info20__do_find_public_srcElPKvPKNS_17__class_type_infoES2_"
        "21__vmi_class_type_info20__do_find_public_srcElPKvPKNS_17__class_type_infoES2_";
}
