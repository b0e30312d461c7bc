//! The rows of the reports: the sections of the specification, and the cases that test each.

/// The start of the names of a row's cases, its number, its title, and what its cases exercise.
type Section = [&'static str; 4];

/// In the order of the specification. The first of each is a folder of `cases/`.
#[rustfmt::skip]
pub const SPECIFICATION: [Section; 11] = [
    ["member_pointers", "2.3", "Member pointers", "Pointers to data members and to member functions"],
    ["layout", "2.4", "Class layout", "Bases, tail padding and packing, with PODs and bit-fields (2.2)"],
    ["vtables", "2.5", "Virtual tables and thunks", "Slots and offsets, with virtual calls (3.2)"],
    ["construction", "2.6", "Construction and VTTs", "Construction tables, with inherited constructors (3.3.2)"],
    ["heap", "2.7", "Array cookies, new and delete", "Allocation, with the construction of arrays (3.3.4)"],
    ["statics", "2.8, 3.3", "Guards, start and exit", "Local statics, thread-local variables and their order"],
    ["rtti", "2.9", "Run-time type information", "typeid, dynamic_cast and the type_info classes"],
    ["calls", "3.1", "Calls and the x86-64 psABI", "Arguments and results, in registers and in memory"],
    ["exceptions", "4", "Exceptions and cleanups", "Throwing and catching, with unwind tables (5.3)"],
    ["mangling", "5.1", "Mangling", "The names of functions, variables and types"],
    ["linkage", "5.2", "Vague linkage", "Which object defines what, and COMDAT groups"],
];

#[rustfmt::skip]
pub const GENERATORS: [Section; 4] = [
    ["random/cleanups", "random", "cleanups", "Scopes, jumps and handlers (3.3.4, 4)"],
    ["random/hierarchies", "random", "hierarchies", "Layouts, virtual tables and casts (2.2 to 2.7, 2.9, 3.2)"],
    ["random/names", "random", "names", "Templates with dependent expressions (5.1.6)"],
    ["random/signatures", "random", "signatures", "Arguments and results (3.1)"],
];

/// The first part of a case's name, or the first two for a random case.
pub fn group_of(case: &str) -> &str {
    let parts = if case.starts_with("random/") { 2 } else { 1 };
    let end = case.match_indices('/').nth(parts - 1);
    &case[..end.map_or(case.len(), |(at, _)| at)]
}
