// The `_Pragma`s that push and pop a macro or the state of the warnings, as libc++'s headers do.
//
// They stand in a header's text, which is not read again, so a reading lists them to be repeated.
#pragma once

#include "clang/Lex/Preprocessor.h"

namespace cxxlift {

struct Saving {
  // The macro, or null for the warnings.
  clang::IdentifierInfo *name;
  bool is_pop;

  // Reads the text of a pragma, if it is about a macro and in the usual spelling.
  static std::optional<Saving> of(llvm::StringRef text, clang::Preprocessor &preprocessor) {
    text = text.ltrim(' ');
    bool is_pop = text.consume_front("pop_macro(\"");
    if (!is_pop && !text.consume_front("push_macro(\""))
      return std::nullopt;
    llvm::StringRef name = text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (name.empty() || !text.drop_front(name.size()).starts_with("\")"))
      return std::nullopt;
    return Saving{preprocessor.getIdentifierInfo(name), is_pop};
  }

  // Fails where Clang's own pragma would have a bearing on a warning.
  bool repeat(clang::Preprocessor &preprocessor, clang::SourceLocation at) const {
    if (!name && !is_pop)
      preprocessor.getDiagnostics().pushMappings(at);
    if (!name)
      return !is_pop || preprocessor.getDiagnostics().popMappings(at);
    std::vector<clang::MacroInfo *> &saved = preprocessor.PragmaPushMacroInfo[name];
    clang::MacroInfo *current = preprocessor.getMacroInfo(name);
    if ((current && current->isWarnIfUnused()) || (is_pop && saved.empty()))
      return false;
    if (!is_pop) {
      if (current)
        current->setIsAllowRedefinitionsWithoutWarning(true);
      saved.push_back(current);
      return true;
    }
    if (current)
      preprocessor.appendMacroDirective(name, preprocessor.AllocateUndefMacroDirective(at));
    if (saved.back())
      preprocessor.appendDefMacroDirective(name, saved.back(), at);
    saved.pop_back();
    if (saved.empty())
      preprocessor.PragmaPushMacroInfo.erase(name);
    return true;
  }
};

} // namespace cxxlift
