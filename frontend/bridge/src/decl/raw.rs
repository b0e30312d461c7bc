//! The records in which declarations and values cross from `cpp/decl.h`. An alignment or a
//! pointer that is not given is 0, and a priority -1.

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    enum RawDeclKind {
        Other,
        Function,
        Variable,
        Binding,
        Field,
        IndirectField,
        Class,
        Enum,
        Enumerator,
        ConstantObject,
        Alias,
        Namespace,
        Assembly,
        Module,
    }

    /// Which translation units define an entity.
    #[derive(Debug)]
    enum Linkage {
        /// One does.
        External,
        /// No other can name it.
        Internal,
        /// Each that uses it does.
        Discardable,
        /// It is explicitly instantiated here.
        Instantiated,
        /// Another does, although its definition is known here.
        AvailableExternally,
    }

    /// The visibility of an entity.
    #[derive(Debug)]
    enum Visibility {
        /// `default`.
        Default,
        /// `protected`.
        Protected,
        /// `hidden`.
        Hidden,
    }

    /// How the source wants a function, variable or type to appear to the linker.
    #[derive(Clone, Copy, Debug)]
    struct SymbolFacts<'a> {
        /// Its linkage. Without a definition it is external.
        linkage: Linkage,
        /// Its visibility. What is defined elsewhere takes none from `-fvisibility`.
        visibility: Visibility,
        /// Its assembler label, or nothing.
        label: &'a [u8],
        /// The target of its `alias` or `weakref` attribute, or nothing.
        alias: &'a [u8],
        /// The symbol that its `ifunc` attribute names, or nothing.
        resolver: &'a [u8],
        /// Its `section` attribute, or nothing.
        section: &'a [u8],
        /// `weak`.
        is_weak: bool,
        /// `weakref`.
        is_weak_reference: bool,
        /// `used` or `retain`.
        is_used: bool,
        /// The argument of its `target` attribute, or nothing.
        target: &'a [u8],
        /// It is a variable that names a register.
        is_register: bool,
    }

    struct RawFunction {
        has_this: bool,
        is_constructor: bool,
        is_destructor: bool,
        is_virtual: bool,
        is_pure: bool,
        is_deleted: bool,
        is_trivial: bool,
        is_defaulted: bool,
        is_main: bool,
        is_unprototyped: bool,
        is_inline: bool,
        is_always_inline: bool,
        is_never_inline: bool,
        is_from_template: bool,
        is_noexcept: bool,
        is_cold: bool,
        never_throws: bool,
        never_returns: bool,
        returns_twice: bool,
        inherited_constructor: *const Decl,
        align: u64,
        start_priority: i32,
        exit_priority: i32,
    }

    struct RawDeallocator {
        is_destroying: bool,
        takes_size: bool,
        takes_alignment: bool,
    }

    struct RawVariable {
        is_automatic: bool,
        is_thread_local: bool,
        is_local: bool,
        is_common: bool,
        needs_destruction: bool,
        is_known_constant: bool,
        is_immutable: bool,
        has_flexible_initialiser: bool,
        initialiser: *const Stmt,
        align: u64,
        init_priority: i32,
    }

    struct RawField {
        index: u32,
        is_bit_field: bool,
        width: u64,
        align: u64,
        type_align: u64,
        is_lowered_enum: bool,
        is_lowered_in_ms_struct: bool,
        is_packed: bool,
        was_dependent: bool,
        has_initialiser: bool,
        no_unique_address: bool,
        is_protected: bool,
        is_private: bool,
    }

    struct RawMention {
        field: i32,
        ty: usize,
        is_folded: bool,
    }

    struct RawShape {
        record: *const Decl,
        size: u64,
        align: u64,
        length: u64,
        is_array: bool,
        is_flexible: bool,
        is_const: bool,
        is_volatile: bool,
        is_reference: bool,
        is_atomic: bool,
    }

    /// What a class declares of the constructors, copy assignment operators and destructors that
    /// can keep it from being a POD. None holds if a base or a hidden member does that anyway.
    #[derive(Clone, Copy, Debug)]
    struct SpecialMembers {
        /// One that is user-provided, and that no constraint rules out unless it is a constructor.
        has_user_provided: bool,
        /// Any constructor.
        has_declared_constructor: bool,
        /// An `explicit` constructor.
        has_explicit_constructor: bool,
        /// A user-provided one that loses to another by their constraints.
        has_ineligible: bool,
        /// A user-provided copy assignment operator, where none has its constraints satisfied.
        has_unsatisfied_assignment: bool,
        /// They come from a template.
        is_instantiated: bool,
    }

    struct RawBase {
        record: *const Decl,
        is_virtual: bool,
        is_protected: bool,
        is_private: bool,
    }

    struct RawClass {
        is_union: bool,
        is_empty: bool,
        is_final: bool,
        is_dynamic: bool,
        is_closure: bool,
        special_members: SpecialMembers,
        is_packed: bool,
        is_ms_struct: bool,
        is_passed_in_registers: bool,
        is_destroyed_by_callee: bool,
        align: u64,
        last_align: u64,
        max_field_align: u64,
        destructor: *const Decl,
        deallocator: *const Decl,
        bases: Vec<RawBase>,
        fields: Vec<usize>,
        virtual_functions: Vec<usize>,
    }

    struct RawLayout {
        size: u64,
        align: u64,
        dsize: u64,
        nvsize: u64,
        nvalign: u64,
        primary_base: *const Decl,
        is_primary_virtual: bool,
        field_bits: Vec<u64>,
        bases: Vec<usize>,
        base_offsets: Vec<u64>,
        virtual_bases: Vec<usize>,
        virtual_base_offsets: Vec<u64>,
    }

    enum RawVTableOwner {
        EachUser,
        ThisUnit,
        AnotherUnit,
    }

    enum RawValueKind {
        Other,
        Zero,
        Integer,
        Float,
        Address,
        LabelDifference,
        MemberPointer,
        Bytes,
        Elements,
        Class,
        Union,
    }

    struct RawValue {
        kind: RawValueKind,
        low_bits: u64,
        high_bits: u64,
        decl: *const Decl,
        other_decl: *const Decl,
        expr: *const Stmt,
        ty: usize,
        rest: *const APValue,
        base_count: usize,
        parts: Vec<usize>,
        bytes: Vec<u8>,
    }

    struct RawObject {
        owner: *const Decl,
        position: u32,
        ty: usize,
        value: *const APValue,
    }

    /// The options of a translation unit that bear on its code.
    #[derive(Clone, Copy, Debug)]
    struct Settings<'a> {
        /// The target's triple.
        triple: &'a str,
        /// The name of the main file, without its directory.
        source_name: &'a [u8],
        /// `-fexceptions`.
        exceptions: bool,
        /// `-frtti`.
        rtti: bool,
        /// `-fthreadsafe-statics`.
        thread_safe_statics: bool,
        /// `-fPIC` or `-fpic`, and not `-fPIE`.
        is_for_shared_library: bool,
        /// `-fexperimental-relative-c++-abi-vtables`.
        relative_vtables: bool,
        /// `-ffunction-sections`.
        function_sections: bool,
        /// `-fdata-sections`.
        data_sections: bool,
        /// The unit is part of a named module.
        is_module: bool,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
        type APValue = crate::session::ffi::APValue;
    }

    unsafe extern "C++" {
        include!("decl.h");

        type Unit = crate::session::ffi::Unit;
        fn clang_version() -> &'static str;
        fn settings(unit: &Unit) -> Settings<'_>;
        fn required_definitions(unit: &Unit) -> Vec<usize>;
        fn private_functions(unit: &Unit) -> Vec<usize>;
        fn all_definitions(unit: &Unit) -> Vec<usize>;
        fn class_declarations(unit: &Unit) -> Vec<usize>;
        fn named_class(decl: &Decl) -> *const Decl;
        fn is_in_main_file(unit: &Unit, decl: &Decl) -> bool;
        fn qualified_names(unit: &Unit, decl: &Decl) -> Vec<String>;

        fn decl_kind(decl: &Decl) -> RawDeclKind;
        fn decl_kind_name(decl: &Decl) -> &str;
        fn canonical_decl(decl: &Decl) -> &Decl;
        fn decl_identifier(decl: &Decl) -> &str;
        fn decl_location(decl: &Decl) -> u32;
        fn value_type(decl: &Decl) -> usize;
        fn declared_type(unit: &Unit, decl: &Decl) -> usize;
        fn underlying_type(decl: &Decl) -> usize;
        fn decl_parent(decl: &Decl) -> *const Decl;
        fn decl_definition(decl: &Decl) -> *const Decl;
        fn fullest_declaration(decl: &Decl) -> &Decl;
        fn decl_parameters(decl: &Decl) -> &[usize];
        fn field_chain(decl: &Decl) -> &[usize];
        fn overridden_functions(decl: &Decl) -> &[usize];
        fn symbol_facts<'a>(unit: &Unit, decl: &'a Decl) -> SymbolFacts<'a>;
        fn function_facts(unit: &Unit, decl: &Decl) -> RawFunction;
        fn deallocator_facts(decl: &Decl) -> RawDeallocator;
        fn variable_facts(unit: &Unit, decl: &Decl) -> RawVariable;

        fn field_facts(unit: &Unit, decl: &Decl) -> RawField;
        fn member_shape(unit: &Unit, ty: usize) -> RawShape;
        fn capture_mentions(unit: &Unit, decl: &Decl) -> Vec<RawMention>;
        fn is_union(decl: &Decl) -> bool;
        fn is_struct(decl: &Decl) -> bool;
        fn class_facts(unit: &Unit, decl: &Decl) -> RawClass;
        fn class_layout(unit: &Unit, decl: &Decl) -> RawLayout;
        fn vtable_owner(unit: &Unit, decl: &Decl) -> RawVTableOwner;

        fn describe_value(unit: &Unit, value: &APValue) -> RawValue;
        fn static_value(unit: &Unit, decl: &Decl) -> *const APValue;
        fn static_object(unit: &Unit, expr: &Stmt) -> RawObject;
    }
}
