// What every file of accessors shares: the translation unit, and how values cross to Rust.
#pragma once

#include "clang/AST/APValue.h"
#include "clang/AST/ASTContext.h"
#include "rust/cxx.h"
#include <deque>
#include <vector>

namespace clang {
class CompilerInstance;
}

namespace cxxlift {

// A translation unit that Sema has finished without errors.
struct Unit {
  clang::CompilerInstance &compiler;
  clang::ASTContext &context;
  std::vector<const clang::Decl *> declarations;
  std::vector<const clang::Decl *> vtables;
  // The classes that have been instantiated.
  std::vector<const clang::Decl *> instances;
  mutable std::deque<clang::APValue> constants;

  // Makes a value live as long as the unit.
  const clang::APValue *keep(clang::APValue value) const {
    return &constants.emplace_back(std::move(value));
  }
};

// A QualType crosses as its one word, which is 0 for no type.
inline size_t word(clang::QualType type) { return reinterpret_cast<size_t>(type.getAsOpaquePtr()); }

inline clang::QualType qual_type(size_t word) {
  return clang::QualType::getFromOpaquePtr(reinterpret_cast<void *>(word));
}

// Text that Clang owns and that is known to be UTF-8, such as an identifier.
inline rust::Str text(llvm::StringRef text) {
  return text.empty() ? rust::Str() : rust::Str(text.data(), text.size());
}

inline rust::Slice<const uint8_t> bytes(llvm::StringRef bytes) {
  if (bytes.empty())
    return {};
  return {bytes.bytes_begin(), bytes.size()};
}

// Pointers that lie side by side in Clang's memory, for `handle::slice` to read.
template <class T> rust::Slice<const size_t> pointers(T *const *first, size_t count) {
  if (count == 0)
    return {};
  return {reinterpret_cast<const size_t *>(first), count};
}

} // namespace cxxlift
