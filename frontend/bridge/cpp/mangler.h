// Clang's mangler, and the numbers that it gives to what only this unit can name.
#pragma once

#include "clang/AST/Mangle.h"

namespace cxxlift {

struct Mangler {
  clang::ASTContext &context;
  std::unique_ptr<clang::ItaniumMangleContext> itanium;

  // The entities of each name in each function, in the order in which they were first named.
  using Namesakes = llvm::SmallVector<const clang::NamedDecl *, 1>;
  mutable llvm::DenseMap<std::pair<const void *, const void *>, Namesakes> namesakes;
  mutable llvm::DenseMap<const clang::NamedDecl *, unsigned> occurrences;

  // See names/numbering.h.
  struct Place {
    const clang::Decl *owner = nullptr;
    unsigned ordinal = 0;
    unsigned occurrence = 0;
  };
  mutable llvm::DenseMap<const clang::Decl *, Place> places;
  mutable llvm::DenseSet<std::pair<const clang::DeclContext *, unsigned>> numbered;
  mutable unsigned strays = 0;
};

} // namespace cxxlift
