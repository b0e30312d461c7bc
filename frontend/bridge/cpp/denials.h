// Makes feature tests such as `__has_attribute` say no to chosen names. Included by setup.h.
//
// Clang has no hook for the answer, but it announces a builtin macro before it reads the operand. So
// the operand is read here first, and put back with an unknown name in the place of a denied one.
#pragma once

#include "job.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringSet.h"

namespace cxxlift {

// The denied names, by test. Each compilation has a thread of its own.
inline thread_local llvm::StringMap<llvm::StringSet<>> denials;

class Denier final : public clang::PPCallbacks {
  clang::Preprocessor &preprocessor;

  static llvm::StringRef bare(llvm::StringRef name) {
    bool is_wrapped = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
    return is_wrapped ? name.drop_front(2).drop_back(2) : name;
  }

public:
  explicit Denier(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  void MacroExpands(const clang::Token &macro, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *) override {
    if (!definition.getMacroInfo()->isBuiltinMacro())
      return;
    llvm::StringRef test = macro.getIdentifierInfo()->getName();
    auto denied = denials.find(test);
    if (denied == denials.end() || !preprocessor.isNextPPTokenOneOf(clang::tok::l_paren))
      return;

    llvm::SmallVector<clang::Token, 8> operand;
    do {
      clang::Token &token = operand.emplace_back();
      // Only the tests for attributes expand the macros in their operands.
      if (test.ends_with("_attribute"))
        preprocessor.Lex(token);
      else
        preprocessor.LexUnexpandedToken(token);
      if (token.is(clang::tok::identifier) &&
          denied->second.contains(bare(token.getIdentifierInfo()->getName())))
        token.setIdentifierInfo(preprocessor.getIdentifierInfo("__cxxlift_denied"));
    } while (!operand.back().isOneOf(clang::tok::r_paren, clang::tok::eod, clang::tok::eof));

    auto tokens = std::make_unique<clang::Token[]>(operand.size());
    llvm::copy(operand, tokens.get());
    preprocessor.EnterTokenStream(std::move(tokens), operand.size(), /*DisableMacroExpansion=*/true,
                                  /*IsReinject=*/true);
  }
};

// A collector is the one thing that Clang tells of a new preprocessor, whatever the action is.
class DenierInstaller final : public clang::DependencyCollector {
  void attachToPreprocessor(clang::Preprocessor &preprocessor) override {
    preprocessor.addPPCallbacks(std::make_unique<Denier>(preprocessor));
  }
  void attachToASTReader(clang::ASTReader &) override {}
};

void watch_feature_tests(clang::CompilerInstance &compiler) {
  if (!denials.empty())
    compiler.addDependencyCollector(std::make_shared<DenierInstaller>());
}

} // namespace cxxlift
