//! The Itanium C++ ABI for x86-64 as queries: layout, virtual tables, RTTI, names and argument registers.
