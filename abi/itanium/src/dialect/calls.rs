//! Where g++ and Clang pass the same argument or result differently.

use cxxlift_abi::Standard::{C, Cxx14, Cxx98};

use super::{CLANG, GCC};

rules! {
    /// `trivial_abi`, `type_visibility` and `exclude_from_explicit_instantiation` have no effect.
    IGNORED_ATTRIBUTES = GCC;
    /// Whether a class is passed by address depends on what it and its parts declare, and not on
    /// which constructors overload resolution would use or would leave deleted.
    COPYING_BY_DECLARATION = GCC;
    /// An empty base plays no part in classification, even if it is itself passed by address.
    EMPTY_BASES_ARE_UNSEEN = GCC.in_standards(Cxx98, Cxx14);
    /// A class that holds no value takes no room on the stack, and is not returned in memory.
    EMPTY_CLASSES_TAKE_NO_MEMORY = GCC;
    /// An unnamed bit-field is classified as an integer, unless it has no bits.
    UNNAMED_BIT_FIELDS_ARE_INTEGERS = GCC;
    /// In a union, so is one that has no bits.
    ZERO_WIDTH_IN_UNION_IS_INTEGER = GCC.since(17);
    /// In C, a bit-field that has no bits is an integer in a union, and in a struct unless it starts
    /// an eightbyte.
    ZERO_WIDTH_IN_C_IS_INTEGER = GCC.until(16).in_standards(C, C);
    /// In C, a flexible array member plays no part in classification. Otherwise it sends its object
    /// to memory.
    FLEXIBLE_ARRAY_IS_UNSEEN = GCC.in_standards(C, C);
    /// Only a misaligned scalar sends an object to memory, and some bit-fields count as scalars.
    /// Otherwise any member does that lacks the alignment of its type, but never a bit-field.
    ONLY_SCALARS_ARE_MISALIGNED = GCC;
    /// An array repeats the classes of its first element, even if it has no elements.
    ARRAYS_REPEAT_FIRST_ELEMENT = GCC;
    /// A `_Complex _Float16` that does not start an eightbyte also claims the next one.
    COMPLEX_HALF_SPILLS = GCC;
    /// A member that is a `nullptr_t` or an `_Atomic` sends its object to memory. An argument of
    /// such a type takes a register that is not counted, so a later class may be split.
    NULLPTR_IS_MEMORY = CLANG;
    /// A vector of at most four bytes is an integer, even if its lanes are not.
    SMALL_VECTORS_ARE_INTEGERS = CLANG;
    /// A vector that is an argument in memory is still a result in registers.
    VECTOR_RESULTS_IN_REGISTERS = CLANG;
    /// A struct of 32 or 64 bytes is in memory unless each base and member has that size, even an empty
    /// one.
    WIDE_VECTORS_STAND_ALONE = CLANG;
    /// In a union with such a vector, an array of several elements and over 16 bytes plays no part.
    LONG_ARRAYS_ARE_UNSEEN = CLANG;
    /// A function with a `...` takes even its named wide vectors on the stack.
    VARIADIC_WIDE_IN_MEMORY = CLANG;
    /// Only the instruction set of the unit decides whether there are wide registers, and not that of the
    /// function. A result that is a vector is the exception.
    WIDE_REGISTERS_BY_UNIT = CLANG;
    /// Under `ms_abi`, a `long double` or a `__float128` is returned in memory, and a `_Float16` or a
    /// small vector travels as an integer.
    MICROSOFT_PASSES_BY_SIZE = GCC;
}
