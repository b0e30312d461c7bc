// g++'s `#pragma GCC optimize` and attribute `optimize`, which Clang does not know.
//
// An option that takes back an assumption of the optimiser's does so for the whole unit. It is
// noted as a macro with a reserved name, so that a precompiled or cached header keeps it.
#pragma once

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

namespace cxxlift::optimize_options {

inline constexpr llvm::StringLiteral overflow = "__optimize$overflow", types = "__optimize$types",
                                     null = "__optimize$null", order = "__optimize$order";

inline bool is_waived(clang::Preprocessor &preprocessor, llvm::StringRef assumption) {
  return preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(assumption));
}

inline bool is_any_waived(clang::Preprocessor &preprocessor) {
  return llvm::any_of(llvm::ArrayRef<llvm::StringRef>{overflow, types, null, order},
                      [&](llvm::StringRef it) { return is_waived(preprocessor, it); });
}

// Notes what a list of options takes back. Any other option only tunes g++.
inline void note(clang::Preprocessor &preprocessor, llvm::StringRef list,
                 clang::SourceLocation at) {
  for (llvm::StringRef option : llvm::split(list, ',')) {
    option = option.trim(" \t\n\"");
    option.consume_front("-f") || option.consume_front("-");
    auto waive = [&](llvm::StringRef assumption, std::initializer_list<llvm::StringRef> options) {
      if (llvm::is_contained(options, option) && !is_waived(preprocessor, assumption))
        preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(assumption),
                                             preprocessor.AllocateMacroInfo(at));
    };
    waive(overflow, {"wrapv", "no-strict-overflow", "0", "O0"});
    waive(types, {"no-strict-aliasing", "0", "O0", "1", "O1", "O", "Og"});
    waive(null, {"no-delete-null-pointer-checks", "0", "O0"});
    waive(order,
          {"no-fast-math", "no-associative-math", "no-unsafe-math-optimizations", "0", "O0"});
  }
}

// Clang's own pragmas can forbid reordering too. The lexer stands just before the pragma's name.
inline void watch_float_order(clang::Preprocessor &preprocessor, clang::SourceLocation at) {
  auto *lexer = static_cast<clang::Lexer *>(preprocessor.getCurrentLexer());
  if (!lexer)
    return;
  llvm::StringRef line = lexer->getBuffer().substr(lexer->getCurrentBufferOffset());
  line = line.take_until([](char letter) { return letter == '\n'; });
  if (line.contains("float_control") || (line.contains("reassociate") && line.contains("off")))
    note(preprocessor, "no-associative-math", at);
}

struct Pragma final : clang::PragmaHandler {
  Pragma() : PragmaHandler("optimize") {}

  void HandlePragma(clang::Preprocessor &preprocessor, clang::PragmaIntroducer,
                    clang::Token &name) override {
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eod); preprocessor.Lex(token))
      if (token.isLiteral())
        note(preprocessor, preprocessor.getSpelling(token), name.getLocation());
  }
};

struct Attribute final : clang::ParsedAttrInfo {
  Attribute() {
    using Syntax = clang::AttributeCommonInfo;
    static constexpr Spelling spellings[] = {{Syntax::AS_GNU, "optimize"},
                                             {Syntax::AS_CXX11, "gnu::optimize"},
                                             {Syntax::AS_C23, "gnu::optimize"}};
    Spellings = spellings;
    OptArgs = 15;
  }

  AttrHandling handleDeclAttribute(clang::Sema &sema, clang::Decl *,
                                   const clang::ParsedAttr &it) const override {
    // The parser skips the arguments of `[[gnu::optimize]]`. If they are not written out, any
    // option may be among them.
    if (it.isStandardAttributeSyntax() && it.getNumArgs() == 0) {
      auto [file, offset] = sema.SourceMgr.getDecomposedSpellingLoc(it.getLoc());
      llvm::StringRef text = sema.SourceMgr.getBufferData(file).substr(offset);
      text = text.take_until([](char letter) { return letter == ')'; }).split('(').second.trim();
      bool is_written = text.starts_with("\"") && text.ends_with("\"");
      note(sema.PP, is_written ? text : "O0", it.getLoc());
    }
    for (unsigned index = 0; index < it.getNumArgs(); ++index) {
      const clang::Expr *argument =
          it.isArgExpr(index) ? it.getArgAsExpr(index)->IgnoreParenImpCasts() : nullptr;
      if (auto *text = llvm::dyn_cast_or_null<clang::StringLiteral>(argument))
        note(sema.PP, text->getBytes(), it.getLoc());
      else if (auto *level = llvm::dyn_cast_or_null<clang::IntegerLiteral>(argument))
        note(sema.PP, std::to_string(level->getValue().getLimitedValue()), it.getLoc());
    }
    return AttributeApplied;
  }
};

} // namespace cxxlift::optimize_options
