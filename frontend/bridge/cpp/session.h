// Runs Clang's driver and front end in this process. The Rust half is src/session.rs.
#pragma once

#include "heap.h"
#include "job.h"
#include "pragmas.h"
#include "recorder.h"
#include "revision.h"

#include "cxxlift-clang-bridge/src/session.rs.h"

#include "setup.h"

#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Basic/Stack.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/TargetParser/Host.h"
#include <csignal>
#include <mutex>
#include <unistd.h>

namespace cxxlift {

class Collector final : public Recorder {
  Consumer &consumer;

public:
  Collector(clang::CompilerInstance &compiler, Consumer &consumer)
      : Recorder(compiler), consumer(consumer) {}

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    list_wishes(unit);
    consume(consumer, unit);
  }
};

class CollectAction final : public clang::ASTFrontendAction {
  Consumer &consumer;

public:
  explicit CollectAction(Consumer &consumer) : consumer(consumer) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    watch_pragmas(compiler.getPreprocessor());
    return std::make_unique<Collector>(compiler, consumer);
  }
};

class CheckAction final : public clang::SyntaxOnlyAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    return std::make_unique<Recorder>(compiler);
  }
};

inline std::unique_ptr<clang::FrontendAction> choose_action(clang::frontend::ActionKind kind,
                                                            Consumer &consumer) {
  switch (kind) {
  case clang::frontend::EmitObj:
    return with_notes(std::make_unique<CollectAction>(consumer));
  case clang::frontend::ParseSyntaxOnly:
    return std::make_unique<CheckAction>();
  case clang::frontend::PrintPreprocessedInput:
    return std::make_unique<clang::PrintPreprocessedAction>();
  case clang::frontend::RunPreprocessorOnly:
    return std::make_unique<clang::PreprocessOnlyAction>();
  case clang::frontend::GeneratePCH:
    return with_notes(std::make_unique<clang::GeneratePCHAction>());
  default:
    return nullptr;
  }
}

[[gnu::noinline]] inline bool execute(llvm::ArrayRef<const char *> arguments,
                                      Preliminaries &preliminaries, Consumer &consumer,
                                      llvm::raw_ostream *guest_messages) {
  auto options = clang::CreateAndPopulateDiagOpts(arguments);
  clang::TextDiagnosticPrinter printer(guest_messages ? *guest_messages : llvm::errs(), *options);
  printer.setPrefix("cxxlift");
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), *options, &printer, false);
  clang::ProcessWarningOptions(diagnostics, *options, *llvm::vfs::getRealFileSystem(), false);
  auto refuse = [&] {
    diagnostics.Report(diagnostics.getCustomDiagID(
        clang::DiagnosticsEngine::Error,
        "these arguments do not ask to preprocess, check, precompile or compile one file"));
    return false;
  };

  clang::driver::Driver driver(arguments[0], llvm::sys::getDefaultTargetTriple(), diagnostics);
  std::unique_ptr<clang::driver::Compilation> plan(driver.BuildCompilation(arguments));
  if (!plan || plan->containsError() || diagnostics.hasErrorOccurred())
    return false;
  if (plan->getJobs().size() != 1)
    return refuse();
  llvm::ArrayRef<const char *> step = plan->getJobs().begin()->getArguments();
  if (step.empty() || llvm::StringRef(step[0]) != "-cc1")
    return refuse();

  auto invocation = std::make_shared<clang::CompilerInvocation>();
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, step.drop_front(), diagnostics,
                                                 arguments[0]))
    return false;
  Setup setup{};
  if (!prepare(preliminaries, circumstances_of(*plan, *invocation), setup))
    return false;
  size_t users_macros = invocation->getPreprocessorOpts().Macros.size();
  apply(setup, *invocation);
  // Freeing the AST takes time, and the process is about to end.
  invocation->getFrontendOpts().DisableFree = true;
  auto kind = invocation->getFrontendOpts().ProgramAction;
  auto action = choose_action(kind, consumer);
  if (!action || (guest_messages && kind != clang::frontend::EmitObj))
    return refuse();
  auto run = [&](std::shared_ptr<clang::DependencyCollector> listener) {
    prefer_huge_pages();
    auto compiler = std::make_unique<clang::CompilerInstance>(invocation);
    compiler->createVirtualFileSystem();
    compiler->createDiagnostics();
    watch_feature_tests(*compiler);
    if (listener)
      compiler->addDependencyCollector(std::move(listener));
    Revision layouts(*compiler);
    bool succeeded = compiler->ExecuteAction(*action);
    llvm::BuryPointer(std::move(action));
    llvm::BuryPointer(std::move(compiler));
    return succeeded;
  };
  auto hand_over = [&](const Unit &unit) { consume(consumer, unit); };
  Job job{*invocation, invocation->getPreprocessorOpts().Macros.size() - users_macros, run, hand_over};
  if (kind == clang::frontend::EmitObj)
    offer(preliminaries, job);
  return job.outcome ? *job.outcome : run(nullptr);
}

// Clang recurses on the nesting of its input without a bound, so the end of the stack is the bound.
namespace overflow {

// Covers the guard page, a large frame that straddles it, and the stack used before `watch`.
constexpr uintptr_t margin = 1 << 20;
inline thread_local uintptr_t stack_end = 0;
inline struct sigaction previous;

inline void on_fault(int signal, siginfo_t *fault, void *) {
  auto address = reinterpret_cast<uintptr_t>(fault->si_addr);
  if (stack_end != 0 && address > stack_end - margin && address < stack_end + margin) {
    constexpr char message[] = "cxxlift: error: the source is nested too deeply\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(1);
  }
  // The instruction faults again on return, this time into the previous handler.
  sigaction(signal, &previous, nullptr);
}

// Rust has given this thread the alternate stack on which the handler runs.
inline void watch(size_t stack_size) {
  stack_end = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack_size;
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous);
  });
}

} // namespace overflow

// A guest leaves the process's allocator as it is, and what it says of the arguments in `said`.
inline bool run_clang(rust::Slice<const uint8_t> terminated, size_t stack_size,
                      Preliminaries &preliminaries, Consumer &consumer, bool is_guest,
                      rust::String &said) {
  std::vector<const char *> arguments;
  for (size_t at = 0; at < terminated.size(); at += strlen(arguments.back()) + 1)
    arguments.push_back(reinterpret_cast<const char *>(&terminated[at]));

  if (!is_guest)
    prepare_heap();
  overflow::watch(stack_size);
  // Clang warns and moves to a small new stack as it nears the depth that it expects. It never does
  // so beyond that depth, so start there.
  clang::noteBottomOfStack();
  void *skipped = __builtin_alloca(clang::DesiredStackSize + overflow::margin);
  asm volatile("" : : "r"(skipped) : "memory");
  std::string text;
  llvm::raw_string_ostream kept(text);
  bool succeeded = execute(arguments, preliminaries, consumer, is_guest ? &kept : nullptr);
  said = rust::String::lossy(text);
  return succeeded;
}

inline rust::Slice<const size_t> unit_declarations(const Unit &unit) {
  return pointers(unit.declarations.data(), unit.declarations.size());
}

inline rust::Slice<const size_t> unit_vtables(const Unit &unit) {
  return pointers(unit.vtables.data(), unit.vtables.size());
}

inline rust::Slice<const uint8_t> presumed(const Unit &unit, uint32_t location, uint32_t &line,
                                           uint32_t &column) {
  auto position = unit.context.getSourceManager().getPresumedLoc(
      clang::SourceLocation::getFromRawEncoding(location));
  if (position.isInvalid())
    return {};
  line = position.getLine();
  column = position.getColumn();
  return bytes(position.getFilename());
}

inline uint32_t error_limit(const Unit &unit) {
  const clang::DiagnosticsEngine &diagnostics = unit.context.getDiagnostics();
  return diagnostics.getErrorsAsFatal() ? 1 : diagnostics.getDiagnosticOptions().ErrorLimit;
}

inline bool in_system_header(const Unit &unit, uint32_t location) {
  return unit.context.getSourceManager().isInSystemHeader(
      clang::SourceLocation::getFromRawEncoding(location));
}

} // namespace cxxlift
