// A compilation whose arguments have been read, and which has not yet run.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include <memory>
#include <optional>

namespace clang {
class CompilerInstance;
class CompilerInvocation;
class DependencyCollector;
} // namespace clang

namespace cxxlift {

// Makes the feature tests follow this thread's setup. To be called for every instance of Clang,
// before it runs. Defined in denials.h.
void watch_feature_tests(clang::CompilerInstance &compiler);

struct Unit;

// Tells the header cache, if it is listening, what has been instantiated. Defined in cache/cache.h.
void list_wishes(const Unit &unit);

struct Job {
  const clang::CompilerInvocation &invocation;
  // How many of its macros, which come first, are cxxlift's own and not from the command line.
  size_t own_macros;
  // Runs it in the usual way, with one more listener, and gives whether it succeeded.
  llvm::function_ref<bool(std::shared_ptr<clang::DependencyCollector>)> run;
  // Hands a finished unit to Rust.
  llvm::function_ref<void(const Unit &)> consume;
  // Whether the compilation succeeded, once it has run.
  mutable std::optional<bool> outcome;
};

} // namespace cxxlift
