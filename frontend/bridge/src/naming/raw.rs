//! The records in which types and names cross from `cpp/naming.h`.

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    enum RawTypeKind {
        Other,
        OtherDependent,
        Builtin,
        Qualified,
        Complex,
        Vector,
        Pointer,
        LValueReference,
        RValueReference,
        Array,
        UnboundedArray,
        Function,
        MemberPointer,
        Class,
        Enum,
        Atomic,
        Parameter,
        ParameterPack,
        Expansion,
        Member,
        Specialisation,
        DependentArray,
        Auto,
        DecltypeAuto,
    }

    /// The qualifiers of a type, or of a member function's `this`.
    #[derive(Clone, Copy, Debug)]
    struct TypeQualifiers {
        /// `const`.
        is_const: bool,
        /// `volatile`.
        is_volatile: bool,
        /// `__restrict`.
        is_restrict: bool,
    }

    struct RawType<'a> {
        kind: RawTypeKind,
        name: &'a str,
        inner: usize,
        owner: usize,
        decl: *const Decl,
        number: u64,
        qualifiers: TypeQualifiers,
        parameters: &'a [usize],
        is_variadic: bool,
        is_noexcept: bool,
        is_for_lvalues: bool,
        is_for_rvalues: bool,
    }

    /// Template arguments cross as one list in prefix order. An `End` closes each `Pack` and `Braced`.
    enum RawArgumentKind {
        Other,
        End,
        Type,
        Template,
        TemplateParameter,
        Integer,
        Float,
        Null,
        Braced,
        Address,
        Reference,
        Pack,
        Parameter,
        ParameterExpansion,
        Declared,
    }

    struct RawArgument {
        kind: RawArgumentKind,
        ty: usize,
        decl: *const Decl,
        low_bits: u64,
        high_bits: u64,
        is_pack: bool,
    }

    enum RawNameKind {
        Identifier,
        Constructor,
        Destructor,
        Operator,
        Conversion,
        LiteralOperator,
        AnonymousNamespace,
        Unnamed,
        Private,
        Closure,
        Bindings,
    }

    enum RawScopeKind {
        Declared,
        DefaultArgument,
        Initialiser,
    }

    struct RawName<'a> {
        kind: RawNameKind,
        identifier: &'a str,
        ty: usize,
        scope_kind: RawScopeKind,
        scope: *const Decl,
        from_last: u32,
        number: u32,
        occurrence: u32,
        written_type: usize,
        is_specialisation: bool,
        is_static: bool,
        has_explicit_object: bool,
        has_expression: bool,
        tags: Vec<String>,
        bindings: Vec<String>,
        arguments: Vec<RawArgument>,
        closure_parameters: Vec<RawArgument>,
    }

    enum RawVariant {
        Complete,
        Base,
        Deleting,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("naming.h");

        type Unit = crate::session::ffi::Unit;
        type Mangler;

        fn describe_type<'a>(unit: &'a Unit, ty: usize, out: &mut Vec<RawArgument>) -> RawType<'a>;
        fn canonical_type(ty: usize) -> usize;
        fn unqualified_type(ty: usize) -> usize;
        fn type_qualifiers(ty: usize) -> TypeQualifiers;
        fn is_reference_type(ty: usize) -> bool;
        fn pointee_type(ty: usize) -> usize;
        fn element_type(unit: &Unit, ty: usize) -> usize;
        fn class_of_type(ty: usize) -> *const Decl;
        fn type_needs_destruction(ty: usize) -> bool;
        fn spell_type(unit: &Unit, ty: usize) -> String;

        fn new_mangler(unit: &Unit) -> &Mangler;
        fn describe_name<'a>(mangler: &'a Mangler, decl: &'a Decl) -> RawName<'a>;
        fn operator_spelling(decl: &Decl) -> &'static str;
        fn has_c_name(mangler: &Mangler, decl: &Decl) -> bool;
        fn mangle_decl(mangler: &Mangler, decl: &Decl, variant: RawVariant) -> String;
        fn mangle_decl_as_gcc(mangler: &Mangler, decl: &Decl, variant: RawVariant) -> String;
        fn is_shared_specialisation(mangler: &Mangler, decl: &Decl) -> bool;
        fn mangle_type(mangler: &Mangler, ty: usize) -> String;
    }
}
