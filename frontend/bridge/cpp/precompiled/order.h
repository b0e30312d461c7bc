// Clang lists a template's specialisations in the order in which it happened to read them.
#pragma once

#include "unit.h"

#include "clang/AST/DeclTemplate.h"

namespace cxxlift {

// The specialisations of one of the user's templates, in the order in which they were made, with or
// without the header cache. Defined in notes.h.
std::vector<const clang::ClassTemplateSpecializationDecl *>
specialisations_in_order(const Unit &unit, const clang::ClassTemplateDecl &pattern);

} // namespace cxxlift
