//! A C++ back end: lowers C++ operations to Cranelift IR and writes x86-64 ELF objects.
