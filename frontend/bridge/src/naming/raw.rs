//! The records in which types and names cross from `cpp/naming.h`.

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    enum RawTypeKind {
        Other,
        Builtin,
        SignedBitInt,
        UnsignedBitInt,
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
        is_unprototyped: bool,
        is_noexcept: bool,
        is_microsoft: bool,
        is_for_lvalues: bool,
        is_for_rvalues: bool,
    }

    /// What a [`Part`](crate::Part) is, which of its accessors apply, and which parts follow it. A
    /// list is closed by an `End`, and an optional part is `Nothing` if it is not there.
    #[derive(Debug)]
    enum Form {
        /// Something that neither compiler can mangle.
        Unknown,
        /// An optional part that is not there.
        Nothing,
        /// The end of a list.
        End,
        /// The type.
        Type,
        /// The declaration of a template. As the meaning of a name, a list of all its arguments
        /// follows.
        Template,
        /// The one at the depth and position.
        TemplateTemplateParameter,
        /// A name follows.
        MemberTemplate,
        /// A template follows.
        TemplateExpansion,
        /// A list of arguments follows.
        Pack,
        /// A list of declarations of parameters follows, and then their argument. If flagged, that
        /// is a template with the same head.
        Declared,
        /// A type parameter, and a pack if flagged. An optional `Name` of its concept follows.
        DeclaresType,
        /// A parameter of the type, and a pack if flagged.
        DeclaresValue,
        /// The same for a template. A list of parameters and an optional constraint follow.
        DeclaresTemplate,
        /// The number, of the type.
        Integer,
        /// A number of the type that is too large for that, in decimal as the text.
        WideInteger,
        /// The bits, of the type.
        Float,
        /// The null value of the type.
        Null,
        /// An object of the type that holds no value.
        NoValue,
        /// A value of the type. A list of its parts follows.
        Braced,
        /// The text names the member of a union. Its value follows.
        ActiveMember,
        /// A pointer to the declaration.
        Address,
        /// The declaration itself. As the meaning of a name, it is one of several overloads if flagged.
        Reference,
        /// An address or a reference follows, which is converted to the type.
        Converted,
        /// An address of the type at an offset, past the end if flagged. The whole and a list of
        /// steps follow.
        Subobject,
        /// A step to the element of that number.
        Element,
        /// A step to the field that the text names and the number counts. It is in a union if
        /// flagged.
        Field,
        /// A pointer of the type to the declaration, with an adjustment, and with an offset if
        /// flagged.
        ConvertedMember,
        /// `nullptr`.
        Nullptr,
        /// A character literal.
        Character,
        /// A string literal of the type, whose bytes are the text.
        String,
        /// A literal of the complex type. Its number follows.
        Imaginary,
        /// A lambda with the closure type.
        Lambda,
        /// The one at the depth and position. As a type, it is a pack if flagged.
        TemplateParameter,
        /// The pack of the class at the position, which cannot be expanded yet.
        ClassPack,
        /// The function parameter of the type at the depth and position.
        Parameter,
        /// `this`.
        This,
        /// In an expression, a name follows: its last part, and an optional qualifier, `Pack` and
        /// meaning. As a type, it is the declaration.
        Name,
        /// An object and a name follow. As a type, the text is a member of the type, and its
        /// keyword follows.
        Member,
        /// A pointer and a name follow.
        Arrow,
        /// The name of member functions follows, which have an implicit object.
        OwnMember,
        /// The text.
        Identifier,
        /// The operator function whose tokens are the text.
        Operator,
        /// The function that converts to the type.
        Conversion,
        /// The one whose suffix is the text.
        LiteralOperator,
        /// A `Qualifier` follows, for the type.
        Destructor,
        /// What names the type, or without one a namespace. A list of levels follows.
        Qualifier,
        /// The level before a leading `::`.
        Global,
        /// The text, as a level. A list of tags and an optional `Pack` follow.
        Level,
        /// A level that is an argument of the class. A template and a `Pack` follow.
        ClassArgument,
        /// An expression follows.
        Parenthesised,
        /// An expression follows.
        DefaultArgument,
        /// An expression follows as it is written, and then as Clang has it.
        Evaluated,
        /// The operator whose tokens are the text. Its operand follows.
        Prefix,
        /// The same, after the operand.
        Postfix,
        /// The same with two operands.
        Binary,
        /// Three operands follow.
        Conditional,
        /// An operator, with the declaration if it is known. A list of operands follows.
        Overloaded,
        /// A callee and a list of arguments follow, of which one has a dependent type.
        Call,
        /// The same, where none has.
        ResolvedCall,
        /// An expression follows. As a type, the pattern is the type.
        Expansion,
        /// A pack, unless it is the type, and an index follow.
        PackElement,
        /// Over the operator, and to the left if flagged. A pattern and an optional initial value
        /// follow.
        Fold,
        /// An optional operand follows.
        Throw,
        /// An operand follows. It is `::delete` if flagged.
        Delete,
        /// The same for an array.
        DeleteArray,
        /// It makes the type, and is `::new` if flagged. A list of placement arguments follows, an
        /// optional length, and an optional `Construct` or `BracedList`.
        New,
        /// The same for an array of the type.
        NewArray,
        /// A cast to the type. Its operand follows.
        CStyleCast,
        /// The same.
        StaticCast,
        /// The same.
        DynamicCast,
        /// The same.
        ConstCast,
        /// The same.
        ReinterpretCast,
        /// The type with arguments in parentheses. A list of them follows.
        Construct,
        /// The optional type with elements in braces. A list of them follows.
        BracedList,
        /// The same where a constructor of the type takes the elements.
        BracedConstruct,
        /// The text names a field. Its initialiser follows.
        FieldDesignator,
        /// An index, an optional last index and an initialiser follow.
        IndexDesignator,
        /// An argument follows.
        SizeOf,
        /// The same.
        SizeOfPack,
        /// The same.
        AlignOf,
        /// The same.
        PreferredAlignOf,
        /// The same.
        TypeId,
        /// The same.
        Noexcept,
        /// The text is its keyword. A list of arguments follows. As a type, the type is its
        /// optional operand.
        Trait,
        /// A list of types and one of requirements follow. It has parentheses if flagged.
        Requires,
        /// An expression and the optional `Name` of a concept follow. It has `noexcept` if flagged.
        Requirement,
        /// An expression follows.
        NestedRequirement,
        /// A type. A template and a list of arguments follow.
        Specialisation,
        /// The class template that is the declaration. A list of its parameters follows, as
        /// arguments.
        CurrentInstantiation,
        /// An array of the type. Its length follows.
        ComputedArray,
        /// The same for a vector.
        ComputedVector,
        /// A vector with that number of lanes of the type.
        Vector,
        /// The function type, with the condition that follows.
        ComputedNoexcept,
        /// The type, with the qualifier that is the text.
        VendorQualified,
        /// An expression follows.
        Decltype,
        /// It is `decltype(auto)` if flagged. An optional `Template` follows, for its concept.
        Auto,
        /// A template follows, whose arguments are to be deduced.
        Deduced,
        /// It is signed if flagged. Its width follows.
        BitInt,
        /// An argument follows, for a parameter whose type is dependent.
        Unconverted,
        /// The enumerator that the text names, of the type, as such an argument.
        Enumerator,
        /// The number of a closure in its class.
        NumberInClass,
        /// The tags are not on the definition.
        TagsOnDeclarationOnly,
        /// A local static needs a guard before the function's result is deduced.
        GuardBeforeDeduction,
        /// The expression after `requires` in a template's head.
        HeadConstraint,
        /// The expression after `requires` in a function's declarator.
        Constraint,
        /// The expression of an `enable_if` attribute.
        Condition,
        /// The number of `pass_object_size` on the next parameter, which is dynamic if flagged.
        ObjectSize,
        /// The declaration is the class that has the function to itself.
        Friend,
    }

    /// Whose form of a signature to describe.
    #[derive(Debug, Hash)]
    enum View {
        /// Clang's.
        Clang,
        /// g++'s.
        Gcc,
        /// That of a g++ which resolves no variable template there.
        GccKeepingVariableTemplates,
    }

    #[derive(Clone, Copy, Debug)]
    struct RawPart {
        form: Form,
        flag: bool,
        ty: usize,
        decl: *const Decl,
        text: *const u8,
        length: usize,
        low_bits: u64,
        high_bits: u64,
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
        AnonymousUnion,
        ParameterObject,
        Closure,
        Bindings,
    }

    enum RawScopeKind {
        Declared,
        DefaultArgument,
        Initialiser,
        Pattern,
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
        ordinal: u32,
        written_type: usize,
        is_specialisation: bool,
        is_static: bool,
        has_explicit_object: bool,
        is_private: bool,
        is_instantiated: bool,
        tags: Vec<String>,
        bindings: Vec<String>,
        arguments: Vec<RawPart>,
        last_parts: Vec<RawPart>,
        particulars: Vec<RawPart>,
    }

    enum RawVariant {
        Complete,
        Base,
        Deleting,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
        type Stmt = crate::session::ffi::Stmt;
    }

    unsafe extern "C++" {
        include!("naming.h");

        type Unit = crate::session::ffi::Unit;
        type Mangler;

        fn describe_type<'a>(unit: &'a Unit, ty: usize) -> RawType<'a>;
        fn type_in_name(unit: &Unit, ty: usize, view: View) -> usize;
        fn alias_template(ty: usize) -> *const Decl;
        fn has_unresolved_operand(unit: &Unit, ty: usize, view: View) -> bool;
        fn type_parts(unit: &Unit, ty: usize, view: View) -> Vec<RawPart>;
        fn expression_parts(unit: &Unit, expr: &Stmt, view: View) -> Vec<RawPart>;
        fn is_dependent_type(ty: usize) -> bool;
        fn canonical_type(ty: usize) -> usize;
        fn unqualified_type(ty: usize) -> usize;
        fn type_qualifiers(ty: usize) -> TypeQualifiers;
        fn is_reference_type(ty: usize) -> bool;
        fn pointee_type(ty: usize) -> usize;
        fn element_type(unit: &Unit, ty: usize) -> usize;
        fn class_of_type(ty: usize) -> *const Decl;
        fn is_vector_of_bool(ty: usize) -> bool;
        fn type_needs_destruction(ty: usize) -> bool;
        fn spell_type(unit: &Unit, ty: usize) -> String;

        fn new_mangler(unit: &Unit) -> &Mangler;
        fn describe_name<'a>(mangler: &'a Mangler, decl: &'a Decl) -> RawName<'a>;
        fn operator_spelling(decl: &Decl) -> &'static str;
        fn has_c_name(mangler: &Mangler, decl: &Decl) -> bool;
        fn mangle_decl(mangler: &Mangler, decl: &Decl, variant: RawVariant) -> String;
        fn unsubstituted_type(mangler: &Mangler, decl: &Decl) -> usize;
        fn is_externally_visible(decl: &Decl) -> bool;
        fn takes_this(decl: &Decl) -> bool;
        fn is_shared_function(mangler: &Mangler, decl: &Decl) -> bool;
        fn mangle_type(mangler: &Mangler, ty: usize) -> String;
    }
}
