//! Where g++ and Clang lay a class out differently (sections 2.2 and 2.4).

use cxxlift_abi::Standard::{C, Cxx14, Cxx20, Cxx26};

use super::{CLANG, GCC};

rules! {
    /// A default member initialiser leaves a class a POD.
    INITIALISER_KEEPS_POD = GCC.until(16).in_standards(Cxx14, Cxx26);
    /// A class with a defaulted or deleted constructor is no POD.
    DECLARED_CONSTRUCTOR_ENDS_POD = GCC.until(20).in_standards(Cxx20, Cxx26);
    /// Nor is an instance of a template with one.
    INSTANTIATED_CONSTRUCTOR_ENDS_POD = GCC.in_standards(Cxx20, Cxx26);
    /// Nor is a class in which such a constructor is `explicit`.
    EXPLICIT_CONSTRUCTOR_ENDS_POD = GCC;
    /// A class with a `[[no_unique_address]]` member is no POD.
    OVERLAPPING_MEMBER_ENDS_POD = GCC;
    /// A class with an unnamed bit-field that is not public is no POD.
    PRIVATE_PADDING_ENDS_POD = GCC;
    /// A closure is a POD if its captures are.
    CLOSURE_IS_POD = GCC;
    /// A copy assignment operator or destructor that loses to another by their constraints leaves a
    /// class a POD.
    INELIGIBLE_MEMBER_KEEPS_POD = GCC;
    /// So does a copy assignment operator whose constraints fail, where there is no other.
    UNSATISFIED_ASSIGNMENT_KEEPS_POD = GCC.since(18);

    /// `packed` on a class does not apply to a reference, or to an array of a class that is no POD.
    PACKS_ONLY_PODS = GCC;
    /// A class with a member that `packed` does not apply to is not packed itself: its virtual table
    /// pointer is aligned, and so is the class as a member of a packed one.
    UNPACKED_MEMBER_UNPACKS_CLASS = GCC;
    /// After a component type conflict, a packed component moves on by the alignment of its type.
    CONFLICT_IGNORES_PACKING = GCC;
    /// An empty base or `[[no_unique_address]]` member is placed by the alignment of its class,
    /// whatever packing or an alias says.
    EMPTY_IGNORES_PACKING = GCC;
    /// A flexible array member is aligned as its elements' own type, whatever an alias says.
    FLEXIBLE_ARRAY_IGNORES_ALIAS = GCC;

    /// A `const` or `volatile` member of an empty class may share an address with another object of
    /// that class.
    QUALIFIED_EMPTY_IS_DISTINCT = GCC.until(18);
    /// Empty classes keep away from where a base would have its primary virtual base, even if that
    /// lies elsewhere.
    LOST_PRIMARY_KEEPS_PLACE = GCC;
    /// A class is nearly empty if its parts are as the specification lists them, whatever its nvsize.
    NEARLY_EMPTY_BY_PARTS = GCC;
    /// A class whose virtual bases add nothing to its size has their alignment as a base too, if an
    /// attribute has a say in its own.
    FULL_BASE_HAS_FULL_ALIGN = GCC;

    /// A `[[no_unique_address]]` member keeps the bytes of its empty virtual bases to itself.
    OVERLAPPING_KEEPS_EMPTY_BASES = GCC.until(16);
    /// A `[[no_unique_address]]` member ends where the last of its own parts does.
    OVERLAPPING_ENDS_WITH_PARTS = GCC.since(17);
    /// There, a bit-field is taken to end as many whole bytes after its first as its width needs.
    OVERLAPPING_CUTS_BIT_FIELD = GCC.since(17).until(17);
    /// The tail padding of such a member need not lie within the class that holds it.
    OVERLAPPING_PADDING_IS_DROPPED = GCC;
    /// An empty virtual base in that padding may share an address with a later object of its class.
    OVERLAPPING_PADDING_IS_FREE = GCC;

    /// An empty `[[no_unique_address]]` member does not end a run of bit-fields, and may lie in the
    /// byte that they have begun.
    BIT_FIELDS_SPAN_EMPTY_MEMBER = GCC;
    /// A bit-field that is wider than its type may be aligned as `__int128`, and obeys packing.
    WIDE_BIT_FIELD_IS_INTEGER = GCC;
    /// A bit-field's own alignment and that of an alias are applied one after the other.
    BIT_FIELD_ALIGNS_IN_STEPS = GCC;
    /// Under `ms_struct`, `packed` applies to a bit-field, and `#pragma pack` to one of no width.
    MS_STRUCT_OBEYS_PACKING = GCC;
    /// Under `ms_struct`, a bit-field aligns a union, and takes only the bytes that its width needs.
    MS_UNION_IS_ALIGNED = GCC;

    /// Of several alignments that a class requests the last counts, rather than the greatest.
    LAST_ALIGNMENT_WINS = GCC;
    /// `aligned` on an enumeration does not lower the alignment of a member.
    ENUM_ALIGNMENT_ONLY_RISES = GCC;
    /// Under `ms_struct`, an alias does not lower the alignment of a member of a fundamental type.
    MS_STRUCT_ALIGNS_NUMBERS = CLANG;
    /// In C, an `_Atomic` whose size is no power of two is not padded. The rule is not implemented:
    /// the front end refuses such a type wherever it holds.
    ATOMICS_ARE_UNPADDED = GCC.in_standards(C, C);
    /// `packed` on a member is ignored if its alignment depends on a template parameter.
    DEPENDENT_MEMBER_IS_UNPACKED = GCC;
    /// A class obeys the `#pragma pack` that holds at its closing brace, rather than its opening one.
    PACKS_AT_CLOSING_BRACE = GCC;
    /// A lambda captures each variable where it first names it, even in a discarded statement, and
    /// packs last.
    CAPTURES_AS_MENTIONED = GCC;
    /// A `noexcept` lambda also captures the constants of which it uses only the value.
    NOEXCEPT_CAPTURES_CONSTANTS = GCC.until(20);
}
