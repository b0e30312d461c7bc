// Clang's attributes, pragmas and builtins. The Rust half is src/extensions.rs.
#pragma once

#include "optimize_options.h"
#include "pragmas.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/extensions.rs.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::RawAttribute>::Vec() noexcept;

#include "attributes.h"

#include "clang/Basic/Builtins.h"
#include "clang/Basic/TargetBuiltins.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"

namespace cxxlift {

// Clang has no list of its pragmas but the private tables of their handlers.
namespace handlers {

using Visitor = llvm::function_ref<void(const std::string &, std::unique_ptr<clang::PragmaHandler> &)>;

// Visits each handler with its words, such as "clang section".
inline void for_each(clang::PragmaNamespace &scope, const std::string &prefix, Visitor visit) {
  for (auto &[word, handler] : scope.Handlers) {
    if (clang::PragmaNamespace *inner = handler->getIfNamespace())
      for_each(*inner, prefix + word.str() + " ", visit);
    else
      visit(prefix + word.str(), handler);
  }
}

} // namespace handlers

class PragmaRefuser final : public clang::PragmaHandler {
  std::string message;

public:
  PragmaRefuser(llvm::StringRef name, std::string message)
      : PragmaHandler(name), message(std::move(message)) {}

  void HandlePragma(clang::Preprocessor &preprocessor, clang::PragmaIntroducer,
                    clang::Token &name) override {
    unsigned id = preprocessor.getDiagnostics().getCustomDiagID(clang::DiagnosticsEngine::Error, "%0");
    preprocessor.Diag(name, id) << message;
  }
};

// The parser adds its handlers later than we get to see the preprocessor, so this waits for the first
// pragma.
class PragmaWatcher final : public clang::PPCallbacks {
  clang::Preprocessor &preprocessor;
  bool has_judged = false;

public:
  explicit PragmaWatcher(clang::Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  void PragmaDirective(clang::SourceLocation at, clang::PragmaIntroducerKind) override {
    optimize_options::watch_float_order(preprocessor, at);
    if (std::exchange(has_judged, true))
      return;
    handlers::for_each(*preprocessor.PragmaHandlers, "", [](auto &words, auto &handler) {
      rust::String refusal = pragma_refusal(words);
      // The parser owns the handlers that it adds, although the table holds them as its own.
      if (!refusal.empty())
        handler.reset(new PragmaRefuser(handler.release()->getName(), std::string(refusal)));
    });
  }
};

void watch_pragmas(clang::Preprocessor &preprocessor) {
  preprocessor.AddPragmaHandler("GCC", new optimize_options::Pragma);
  preprocessor.addPPCallbacks(std::make_unique<PragmaWatcher>(preprocessor));
}

inline rust::Vec<rust::String> pragma_names(const Unit &unit) {
  rust::Vec<rust::String> names;
  handlers::for_each(*unit.compiler.getPreprocessor().PragmaHandlers, "",
                     [&](auto &words, auto &) { names.push_back(words); });
  return names;
}

inline rust::Slice<const uint8_t> requested_library(const clang::Decl &decl) {
  auto *comment = llvm::dyn_cast<clang::PragmaCommentDecl>(&decl);
  return bytes(comment && comment->getCommentKind() == clang::PCK_Lib ? comment->getArg() : "");
}

inline rust::Vec<rust::String> builtin_names(const Unit &unit) {
  rust::Vec<rust::String> names;
  for (unsigned id = clang::Builtin::NotBuiltin + 1; id < clang::X86::LastTSBuiltin; ++id)
    names.push_back(unit.context.BuiltinInfo.getName(id));
  return names;
}

} // namespace cxxlift
