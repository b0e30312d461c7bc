// Makes feature tests such as `__has_attribute` say no to what is refused. Included by setup.h.
//
// Clang has no hook for the answer, but it announces a builtin macro before it reads the operand. So
// the operand is read here first, and put back with an unknown name in the place of a denied one.
#pragma once

#include "job.h"

#include "clang/Basic/AttributeCommonInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"

namespace cxxlift {

// The spellings of the attributes that Sema drops. Each compilation has a thread of its own.
inline thread_local llvm::StringSet<> dropped_attributes;
// The macros that Clang is not to predefine.
inline thread_local llvm::StringSet<> withheld_macros;

inline constexpr const char *parsed_attribute_list[] = {
#define PARSED_ATTR(Name) #Name,
#include "clang/Basic/AttrParsedAttrList.inc"
#undef PARSED_ATTR
};

inline rust::Vec<rust::String> parsed_attribute_names() {
  rust::Vec<rust::String> names;
  for (const char *name : parsed_attribute_list)
    names.push_back(name);
  return names;
}

inline rust::Vec<rust::String> feature_names() {
  rust::Vec<rust::String> names;
#define FEATURE(Name, Predicate) names.push_back(#Name);
#define EXTENSION FEATURE
#include "clang/Basic/Features.def"
  return names;
}

class Denier final : public clang::PPCallbacks {
  using Attribute = clang::AttributeCommonInfo;

  struct Test {
    Subject subject;
    Attribute::Syntax syntax = Attribute::AS_GNU;
  };

  clang::Preprocessor &preprocessor;

  static std::optional<Test> test_named(llvm::StringRef name) {
    if (!name.consume_front("__has_"))
      return std::nullopt;
    return llvm::StringSwitch<std::optional<Test>>(name)
        .Case("builtin", Test{Subject::Builtin})
        .Case("constexpr_builtin", Test{Subject::Builtin})
        .Case("feature", Test{Subject::Feature})
        .Case("extension", Test{Subject::Feature})
        .Case("attribute", Test{Subject::Attribute})
        .Case("cpp_attribute", Test{Subject::Attribute, Attribute::AS_CXX11})
        .Case("c_attribute", Test{Subject::Attribute, Attribute::AS_C23})
        .Case("declspec_attribute", Test{Subject::Attribute, Attribute::AS_Declspec})
        .Default(std::nullopt);
  }

  static llvm::StringRef bare(llvm::StringRef name) {
    bool is_wrapped = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
    return is_wrapped ? name.drop_front(2).drop_back(2) : name;
  }

  static bool denies(Test test, const clang::IdentifierInfo *scope,
                     const clang::IdentifierInfo &name) {
    if (test.subject == Subject::Builtin)
      return is_refused(test.subject, text(name.getName()));
    if (test.subject == Subject::Feature)
      return is_refused(test.subject, text(bare(name.getName())));
    size_t kind = Attribute::getParsedKind(&name, scope, test.syntax);
    return dropped_attributes.contains(bare(name.getName())) ||
           (kind < std::size(parsed_attribute_list) &&
            is_refused(test.subject, parsed_attribute_list[kind]));
  }

public:
  explicit Denier(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  void MacroExpands(const clang::Token &macro, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *) override {
    if (!definition.getMacroInfo()->isBuiltinMacro())
      return;
    std::optional<Test> test = test_named(macro.getIdentifierInfo()->getName());
    if (!test || !preprocessor.isNextPPTokenOneOf(clang::tok::l_paren))
      return;

    llvm::SmallVector<clang::Token, 8> operand;
    do {
      clang::Token &token = operand.emplace_back();
      // Only the tests for attributes expand the macros in their operands.
      if (test->subject == Subject::Attribute)
        preprocessor.Lex(token);
      else
        preprocessor.LexUnexpandedToken(token);
    } while (!operand.back().isOneOf(clang::tok::r_paren, clang::tok::eod, clang::tok::eof));

    // It is `(name)` or `(scope::name)`. Clang reports anything else.
    if (operand.size() > 2) {
      auto word = [](const clang::Token &token) {
        return token.isAnnotation() || token.is(clang::tok::eof) ? nullptr
                                                                 : token.getIdentifierInfo();
      };
      clang::Token &name = operand[operand.size() - 2];
      const clang::IdentifierInfo *scope = operand.size() > 3 ? word(operand[1]) : nullptr;
      if (word(name) && denies(*test, scope, *word(name))) {
        name.setKind(clang::tok::identifier);
        name.setIdentifierInfo(preprocessor.getIdentifierInfo("__cxxlift_denied"));
      }
    }

    auto tokens = std::make_unique<clang::Token[]>(operand.size());
    llvm::copy(operand, tokens.get());
    preprocessor.EnterTokenStream(std::move(tokens), operand.size(), /*DisableMacroExpansion=*/true,
                                  /*IsReinject=*/true);
  }
};

// A collector is the one thing that Clang tells of a new preprocessor, whatever the action is.
class DenierInstaller final : public clang::DependencyCollector {
  // Clang would warn of an `#undef` of one such as `__cpp_modules`. Its own definitions come before
  // those of the command line.
  static void withhold_macros(clang::Preprocessor &preprocessor) {
    std::string text = preprocessor.getPredefines();
    for (llvm::StringRef name : withheld_macros.keys()) {
      size_t start = text.find(("\n#define " + name + " ").str());
      if (start < text.find("\n# 1 \"<command line>\""))
        text.erase(start, text.find('\n', start + 1) - start);
    }
    preprocessor.setPredefines(std::move(text));
  }

  void attachToPreprocessor(clang::Preprocessor &preprocessor) override {
    withhold_macros(preprocessor);
    preprocessor.addPPCallbacks(std::make_unique<Denier>(preprocessor));
  }
  void attachToASTReader(clang::ASTReader &) override {}
};

void watch_feature_tests(clang::CompilerInstance &compiler) {
  compiler.addDependencyCollector(std::make_shared<DenierInstaller>());
}

} // namespace cxxlift
