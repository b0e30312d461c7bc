// A compilation whose arguments have been read, and which has not yet run.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include <memory>
#include <optional>

namespace clang {
class CompilerInstance;
class CompilerInvocation;
class FrontendAction;
} // namespace clang

namespace cxxlift {

// Makes the feature tests follow this thread's setup. To be called for every instance of Clang,
// before it runs. Defined in denials.h.
void watch_feature_tests(clang::CompilerInstance &compiler);

struct Job {
  const clang::CompilerInvocation &invocation;
  // The action that hands the finished unit to Rust, unless an error has been reported by then.
  llvm::function_ref<std::unique_ptr<clang::FrontendAction>()> make_action;
  // Whether the compilation succeeded, once it has run.
  mutable std::optional<bool> outcome;
};

} // namespace cxxlift
