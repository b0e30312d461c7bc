// Finds the system headers that a file's own text asks for and that have to be parsed.
#pragma once

#include "arena.h"

#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"

namespace cxxlift {

// Who is told of them, if anyone.
inline thread_local Watcher *census_watcher;

class Census final : public clang::PPCallbacks {
  const clang::Preprocessor &preprocessor;
  // Whether a file costs nothing to include.
  std::function<bool(clang::FileID)> is_shared;
  std::string asked;
  // The header that is being counted.
  clang::FileID header;
  std::string name;
  unsigned tokens_before = 0;

public:
  Census(const clang::Preprocessor &preprocessor, std::function<bool(clang::FileID)> is_shared)
      : preprocessor(preprocessor), is_shared(std::move(is_shared)) {}

  void InclusionDirective(clang::SourceLocation, const clang::Token &, llvm::StringRef spelled,
                          bool, clang::CharSourceRange, clang::OptionalFileEntryRef,
                          llvm::StringRef, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    if (header.isInvalid())
      asked = spelled;
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID left,
                        clang::SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile) {
      if (header.isInvalid() && clang::SrcMgr::isSystem(kind)) {
        header = file;
        name = asked;
        tokens_before = preprocessor.getTokenCount();
      }
    } else if (left == header) {
      header = {};
      arena::Scope outside(false);
      if (census_watcher && !is_shared(left))
        has_parsed(*census_watcher, bytes(name), preprocessor.getTokenCount() - tokens_before);
    }
  }
};

// A collector is the one thing that Clang tells of a new preprocessor.
class CensusInstaller final : public clang::DependencyCollector {
  void attachToPreprocessor(clang::Preprocessor &preprocessor) override {
    preprocessor.addPPCallbacks(std::make_unique<Census>(preprocessor, [](auto) { return false; }));
  }
  void attachToASTReader(clang::ASTReader &) override {}
};

} // namespace cxxlift
