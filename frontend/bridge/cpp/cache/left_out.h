// The AST may hold declarations from system headers that the file has not included (library.h).
#pragma once

namespace clang {
class Decl;
}

namespace cxxlift {

// Whether a declaration is one of those, or is made from one. Defined in availability.h.
bool is_left_out(const clang::Decl &decl);

} // namespace cxxlift
