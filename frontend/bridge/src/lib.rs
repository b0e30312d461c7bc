//! Clang's parser and a safe view of its AST, for cxxlift.
