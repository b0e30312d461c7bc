//! What the source is told that it may use: the feature tests, and the predefined macros.
//!
//! A test says no to whatever a table refuses, and otherwise what Clang says.

use cxxlift_clang_bridge::Subject;

use super::Verdict::{Harmless, Honoured, Refused};
use super::table::Table;
use super::{attributes, builtins};

/// The names that `__has_feature` and `__has_extension` know.
pub(super) static TABLE: Table = Table::new(&[
    (
        Honoured,
        "c_{alignas,alignof,atomic,attributes,countof,fixed_enum,static_assert,thread_local}
         c_generic_selection{s,_with_controlling_type}
         cxx_{abi_relative_vtable,access_control_sfinae,aggregate_nsdmi,alias_templates,alignas,alignof}
         cxx_{atomic,attributes,attributes_on_using_declarations,auto_type,binary_literals,constexpr}
         cxx_{constexpr_string_builtins,contextual_conversions,decltype,decltype_auto}
         cxx_{decltype_incomplete_return_types,default_function_template_args,defaulted_functions}
         cxx_{delegating_constructors,deleted_functions,exceptions,explicit_conversions}
         cxx_{explicit_this_parameter,fixed_enum,generalized_initializers,generalized_nttp}
         cxx_{generic_lambdas,implicit_moves,inheriting_constructors,init_captures,inline_namespaces}
         cxx_{lambdas,local_type_template_args,noexcept,nonstatic_member_init,nullptr,override_control}
         cxx_{range_for,raw_string_literals,reference_qualified_functions,relaxed_constexpr}
         cxx_{return_type_deduction,rtti,rvalue_references,static_assert,strong_enums,thread_local}
         cxx_{trailing_return,type_aware_allocators,unicode_literals,unrestricted_unions,user_literals}
         cxx_{variable,variadic}_templates
         has_{nothrow,trivial}_{assign,constructor,copy} has_{trivial,virtual}_destructor
         is_{abstract,base_of,class,constructible,convertible_to,empty,enum,final,literal,pod}
         is_{polymorphic,sealed,standard_layout,trivial,union}
         is_trivially_{assignable,constructible,copyable} underlying_type datasizeof tls
         attribute_{ext_vector_type,overloadable} overloadable_unmarked enumerator_attributes
         statement_attributes_with_gnu_syntax pragma_clang_attribute_{external_declaration,namespaces}
         gnu_asm{,_constexpr_strings,_goto_with_outputs,_goto_with_outputs_full}
         define_target_os_macros experimental_library",
    ),
    (
        Harmless("it is about attributes or pragmas that are harmless"),
        "arc_cf_code_audited assume_nonnull attribute_analyzer_noreturn c_thread_safety_attributes
         attribute_availability{,_app_extension,_driverkit,_in_templates,_swift,_tvos,_watchos}
         attribute_availability_with_{message,replacement,strict,version_underscores}
         attribute_{cf,ns}_{consumed,returns_not_retained,returns_retained} attribute_ns_consumes_self
         attribute_{cf_returns_on_parameters,unavailable_with_message,unused_on_fields}
         attribute_deprecated_with_{message,replacement} clang_atomic_attributes
         nullability{,_nullable_result,_on_arrays,_on_classes} ownership_{holds,returns,takes}
         pragma_stdc_cx_limited_range",
    ),
    (
        Harmless("it only says that each check of a sanitizer has a test of its own"),
        "undefined_behavior_sanitizer_finegrained_feature_checks",
    ),
    // Each of these holds only if its check has been asked for.
    (
        Honoured,
        "{address,alignment,array_bounds,bool,builtin,enum,float_cast_overflow,function}_sanitizer
         {integer_divide_by_zero,leak,null,object_size,pointer_overflow,return,thread}_sanitizer
         {,returns_}nonnull_attribute_sanitizer {shift,shift_base,shift_exponent}_sanitizer
         {signed_integer_overflow,undefined_behavior,unreachable,vla_bound}_sanitizer",
    ),
    (Honoured, "coverage_sanitizer"),
    (Refused("its type is refused"), "ext_vector_type_boolean"),
    (
        Refused("its attribute or its option is refused"),
        "blocks matrix_types{,_scalar_division} modules speculative_load_hardening swift{,async}cc",
    ),
    (
        Refused("no such code is inserted"),
        "{dataflow,hwaddress,memory,numerical_stability,realtime,type}_sanitizer
         cfi_* kcfi{,_arity} memtag_* safe_stack scudo shadow_call_stack xray_instrument",
    ),
    (
        Refused("it belongs to another language or target"),
        "attribute_{diagnose_if_objc,objc_ivar_unused,objc_method_family} cuda_* objc_* ptrauth_*",
    ),
]);

/// The macros that Clang may predefine, and that would promise what is refused or is not done.
///
/// Its others describe the language, the types and the system, which are as it says. Those of an
/// instruction set follow the flags that choose one.
pub(super) static MACROS: Table = Table::new(&[
    (Refused("there are no modules"), "__cpp_modules"),
    (Refused("there is one address space"), "__SEG_{FS,GS}"),
    (
        Refused("the builtins that it goes with are refused"),
        "__CONSTANT_CFSTRINGS__ __MEMORY_SCOPE_{CLUSTR,DEVICE,SINGLE,SYSTEM,WRKGRP,WVFRNT}
         __OPENCL_MEMORY_SCOPE_{ALL_SVM_DEVICES,DEVICE,SUB_GROUP,WORK_GROUP,WORK_ITEM}",
    ),
]);

/// Whether a feature test must say no.
pub(crate) fn is_refused(subject: Subject, name: &str) -> bool {
    match subject {
        Subject::Attribute => attributes::TABLE.refuses(name) || attributes::PARSED.refuses(name),
        Subject::Builtin => builtins::TABLE.may_refuse(name) && builtins::check(name).is_err(),
        _ => TABLE.refuses(name),
    }
}

/// The macros that are not to be predefined.
pub(crate) fn withheld_macros() -> Vec<String> {
    let mut names = Vec::new();
    MACROS.for_each(|name, _| names.push(name));
    names
}

/// The macros by which the source knows cxxlift, each as `NAME=VALUE`.
pub(crate) const OWN_MACROS: [&str; 5] = [
    "__cxxlift__=1",
    concat!("__cxxlift_major__=", env!("CARGO_PKG_VERSION_MAJOR")),
    concat!("__cxxlift_minor__=", env!("CARGO_PKG_VERSION_MINOR")),
    concat!("__cxxlift_patchlevel__=", env!("CARGO_PKG_VERSION_PATCH")),
    concat!("__cxxlift_version__=\"", env!("CARGO_PKG_VERSION"), "\""),
];
