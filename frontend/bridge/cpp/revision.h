// Lets the front end replace Clang's layouts of classes while a compiler runs. layouts.h does that.
#pragma once

#include "llvm/ADT/DenseMap.h"

namespace clang {
class ASTRecordLayout;
class CompilerInstance;
class RecordDecl;
class TagDecl;
} // namespace clang

namespace cxxlift {

// The layouts of one compiler, which runs on this thread while this exists.
struct Revision {
  struct Entry {
    const clang::ASTRecordLayout *layout;
    // Whether it or a part of it has something about which compilers differ.
    bool is_in_doubt;
  };

  clang::CompilerInstance &compiler;
  llvm::DenseMap<const clang::RecordDecl *, Entry> settled;

  explicit Revision(clang::CompilerInstance &compiler);
  ~Revision();
};

// To be told of each class as its definition ends.
void note_closing_brace(clang::TagDecl &tag);

} // namespace cxxlift
