//! Translates Clang's AST into cxxlift's model and builder calls.
