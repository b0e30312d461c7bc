//! Where g++ and Clang spell a name differently (section 5.1).

use super::{CLANG, GCC, NEITHER};

rules! {
    // Local entities and closures.

    /// A constructor or destructor around a local name is `C4` or `D4`, not `C1` or `D1`.
    UNIFIED_LOCAL_SCOPE = GCC;
    /// Closures are counted through their scope, whatever their signatures.
    CLOSURES_COUNTED_BY_SCOPE = GCC.until(17);
    /// Other local entities and unnamed types are counted in the order of their declarations.
    LOCALS_COUNTED_AS_DECLARED = GCC;
    /// A closure or unnamed type that no other unit can name is `$_` and a number.
    PRIVATE_TYPES_NUMBERED = CLANG;
    /// The variable or member whose initialiser holds a closure is no candidate for substitution.
    INITIALISER_NOT_SUBSTITUTED = GCC.until(17);
    /// A variable template's specialisation has no `M` after it.
    TEMPLATE_INITIALISER_UNMARKED = GCC;
    /// A closure in the initialiser of a local class's member is named without the signature of
    /// the function.
    LOCAL_MEMBER_CLOSURE_NOT_LOCAL = CLANG;
    /// A closure in the initialiser of a class template's member is named in the class itself.
    MEMBER_CLOSURE_IN_CLASS = CLANG;
    /// A closure's name leaves out the lambda's template parameters.
    CLOSURE_HEAD_HIDDEN = GCC.until(17);
    /// The function that a closure converts to is `_FUN`, not `__invoke`.
    INVOKER_IS_FUN = GCC;
    /// For a generic lambda, a deduced result of that function is the `decltype` of a call.
    INVOKER_RETURNS_DECLTYPE = GCC;

    // Other entities.

    /// The base of an inherited constructor is a type, which can be substituted, and the template
    /// is a candidate for substitution.
    INHERITED_BASE_IS_TYPE = GCC;
    /// The temporaries that a reference extends are numbered in decimal, not base 36.
    DECIMAL_TEMPORARIES = GCC;
    /// A function takes no tags from a result that is deduced after a guarded static.
    NAMED_BEFORE_DEDUCTION = GCC;
    /// A template outside any namespace but `std` has no `L` and no inherited tags.
    UNSCOPED_TEMPLATES_PLAIN = GCC;
    /// Nor has such a function or variable template the tags of its own attribute.
    UNSCOPED_TEMPLATES_UNTAGGED = GCC.until(18);
    /// A member of a class template has only the tags that its definition repeats.
    TAGS_OF_DEFINITION_ONLY = CLANG;
    /// A `static` or `const` entity has its `L` in an unnamed namespace too.
    STATIC_IN_UNNAMED_NAMESPACE = GCC;
    /// So has every other function and variable there.
    UNNAMED_NAMESPACE_IS_STATIC = GCC.since(20);
    /// The variable of a static anonymous union has the `L` of internal linkage.
    ANONYMOUS_UNION_IS_STATIC = GCC;
    /// Tags are inherited by external entities alone, by no function template, and by variable
    /// templates in any scope. Those of the scopes and parameters count as shown.
    TAGS_FOLLOW_SCOPES = GCC;

    /// In the name of a construction table, the complete class is no candidate for substitution.
    COMPLETE_CLASS_NOT_SUBSTITUTED = NEITHER.or_clang_until(19);
    /// A version of a function lists its features in alphabetical order, a clone has no number, and
    /// the symbol that chooses among `target` versions is mangled twice instead of ending in `.ifunc`.
    VERSIONS_UNNUMBERED = GCC;

    // Template parameters and constraints.

    /// A name shows no constraint, no declaration of a template parameter and no depth of one.
    CONSTRAINTS_HIDDEN = GCC.until(18).or_clang_until(17);
    /// A friend template that belongs to one class alone has its `F`, but not that class as its scope.
    FRIEND_TEMPLATES_OUTSIDE_CLASS = NEITHER.or_clang_until(19);
    /// A nested name shows nothing of its template's head.
    NESTED_HEADS_HIDDEN = GCC;
    /// A template whose head has a value of a dependent type or `auto` never implies the
    /// declaration of its parameter.
    OPEN_HEADS_NEVER_MATCH = GCC;
    /// A parameter's declaration is left out for a dependent type that is not deduced, and for an
    /// empty pack.
    FEWER_PARAMETER_DECLARATIONS = GCC;
    /// The constraint of a deduced result is left out. So are the `requires` clauses after a
    /// lambda's parameters and in a template template parameter, and empty parentheses after
    /// `requires`.
    FEWER_CONSTRAINTS = GCC.or_clang_until(17);
    /// A concept has all of its arguments, in packs. It is no candidate for substitution, and is a
    /// name like any other in `decltype`.
    CONCEPT_ARGUMENTS_CONVERTED = GCC;
    /// An expansion of a class's pack with a member template's is spelled as the class template
    /// wrote it, not with `_SUBSTPACK_`.
    CLASS_PACKS_UNSUBSTITUTED = GCC;

    // Values.

    /// An argument of type `std::nullptr_t` is `LDnE`, not `LDn0E`.
    NULLPTR_ARGUMENT_HAS_NO_VALUE = GCC;
    /// A `long double` has 32 digits, not 20.
    LONG_DOUBLE_PADDED = GCC.until(20);
    /// A negative character literal is the unsigned number of its 32 bits.
    CHARACTERS_UNSIGNED = CLANG;
    /// A string literal shows its characters, and those of any array are unsigned.
    STRINGS_SPELLED_OUT = GCC;
    /// The address of a subobject is the expression that reaches it, not an offset, and no
    /// conversion of an address is shown.
    SUBOBJECTS_BY_PATH = GCC;
    /// A minus sign is part of the number after it.
    NEGATIVE_LITERALS = GCC;

    // Expressions.

    /// A qualifier is the type that it names, and is left out if it names a namespace.
    QUALIFIER_IS_TYPE = GCC;
    /// A dependent call of a function that is no member shows its identifier alone, even if lookup
    /// has found only one. Parentheses around it make no difference.
    DEPENDENT_CALLEE_BY_NAME = GCC;
    /// A call that depends on nothing shows by name a template, or one of several overloads.
    RESOLVED_OVERLOADS_BY_NAME = GCC.until(16);
    /// A member function is shown by its symbol if it is known and no template, and else by name.
    MEMBER_FUNCTIONS_BY_SYMBOL = GCC;
    /// A member function without an object is called on `*this`.
    IMPLICIT_THIS_SHOWN = GCC;
    /// An overloaded operator is a call once its function is known, and until then is as written.
    RESOLVED_OPERATORS_ARE_CALLS = GCC;
    /// A prefix `++` or `--` has a `_` after it.
    PREFIX_INCREMENT_MARKED = GCC;
    /// A call shows the default arguments that it takes.
    DEFAULT_ARGUMENTS_SHOWN = CLANG;
    /// A cast to a reference shows the type that is referred to.
    CASTS_DROP_REFERENCES = CLANG;
    /// A function's parameter shows its qualifiers, and every function type around it counts
    /// towards its depth, as does a closure.
    PARAMETERS_QUALIFIED = CLANG;
    /// `new[]` shows the array's type, not the elements'.
    NEW_SHOWS_LENGTH = GCC;
    /// That array's length is a literal, not a number.
    NEW_LENGTH_IS_LITERAL = GCC.since(21);
    /// A destructor is the operator `~` on a type, not `dn`.
    DESTRUCTOR_IS_COMPLEMENT = GCC;
    /// A `sizeof` or `alignof` that depends on nothing is its value.
    KNOWN_SIZES_FOLDED = CLANG;
    /// An `alignof` of a known type is its value as a `std::size_t`, whatever it is converted to.
    KNOWN_ALIGNMENTS_FOLDED = GCC;
    /// A constructor that is called with braces is a conversion from a braced list.
    BRACED_CONSTRUCTOR_IS_CAST = GCC;
    /// A literal or a qualified name is bracketed as the argument for a parameter of dependent type.
    UNCONVERTED_ARGUMENTS_BRACKETED = GCC;
    /// `sizeof...` of an alias's pack that is just another pack shows that one.
    FORWARDED_PACK_SIZED = GCC;
    /// `sizeof...` of an alias's pack that is one expansion of values shows only the pattern.
    SINGLE_EXPANSION_SIZED = GCC.until(18);
    /// A braced list leaves out its designators.
    DESIGNATORS_HIDDEN = GCC;
    /// A fold over a compound assignment shows the plain operator.
    FOLD_DROPS_ASSIGNMENT = GCC;
    /// A lambda is a braced list of its closure type, not a literal.
    LAMBDA_IS_BRACED = GCC;

    // Dependent types.

    /// `struct`, `union` or `enum` before a dependent name is left out.
    KEYWORDS_HIDDEN = GCC;
    /// A type that is known although it is written with parameters is spelled as it is written.
    KNOWN_TYPES_AS_WRITTEN = CLANG;
    /// A `decltype` is resolved unless a type in it is dependent or it accesses a data member.
    RESOLVES_BY_TYPES = GCC;
    /// A variable template is not resolved in a signature, even if its arguments are known.
    VARIABLE_TEMPLATES_UNRESOLVED = GCC.until(17);
    /// An alias template goes by its own name as the scope of a dependent type.
    ALIAS_NAMES_SCOPE = GCC;
    /// A class template has no arguments as the scope of what its own constraints name.
    CURRENT_INSTANTIATION_BARE = CLANG;
    /// A member template or a template parameter is numbered once as an argument, and again in a
    /// specialisation.
    TEMPLATE_ARGUMENTS_NUMBERED_APART = GCC;
    /// Types that are spelled alike are one for substitution, however the source writes them.
    EQUAL_SPELLINGS_SUBSTITUTED = GCC;
    /// `std::make_integer_sequence` is an expansion of `__integer_pack`.
    INTEGER_PACK = GCC;
    /// The argument of that `__integer_pack` is converted to the type of the elements.
    INTEGER_PACK_CONVERTED = GCC.since(18).until(18);
}
