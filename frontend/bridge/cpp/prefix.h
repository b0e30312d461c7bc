// Compiles a file whose leading headers are precompiled. The Rust half is src/prefix.rs.
#pragma once

#include "job.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/prefix.rs.h"

#include "precompile.h"

#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/Support/BuryPointer.h"

namespace cxxlift {

// Empty if the job has an input or an output that a precompiled prefix would not reproduce.
inline rust::Slice<const uint8_t> job_source(const Job &job) {
  const clang::CompilerInvocation &it = job.invocation;
  const clang::FrontendInputFile &input = it.getFrontendOpts().Inputs[0];
  const clang::DiagnosticOptions &diagnostics = it.getDiagnosticOpts();
  const clang::DependencyOutputOptions &dependencies = it.getDependencyOutputOpts();
  bool is_plain =
      input.isFile() && input.getFile() != "-" && !input.getKind().isPreprocessed() &&
      it.getPreprocessorOpts().ImplicitPCHInclude.empty() &&
      it.getFrontendOpts().ModuleFiles.empty() && !it.getHeaderSearchOpts().ImplicitModuleMaps &&
      !it.getHeaderSearchOpts().Verbose && it.getHeaderSearchOpts().VFSOverlayFiles.empty() &&
      !dependencies.ShowHeaderIncludes && dependencies.HeaderIncludeOutputFile.empty() &&
      dependencies.DOTOutputFile.empty() && diagnostics.DiagnosticSerializationFile.empty() &&
      diagnostics.DiagnosticLogFile.empty() && diagnostics.Remarks.empty() &&
      diagnostics.getFormat() != clang::DiagnosticOptions::SARIF;
  return bytes(is_plain ? input.getFile() : "");
}

inline rust::Vec<uint8_t> job_options(const Job &job) {
  clang::CompilerInvocation shared(job.invocation);
  shared.getFrontendOpts().Inputs.clear();
  shared.getFrontendOpts().OutputFile.clear();
  shared.getCodeGenOpts().MainFileName.clear();
  shared.getCodeGenOpts().ObjectFilenameForDebug.clear();
  shared.getDependencyOutputOpts() = {};
  shared.getDiagnosticOpts().MessageLength = 0;
  shared.getDiagnosticOpts().ShowColors = false;
  rust::Vec<uint8_t> terminated;
  for (const std::string &option : shared.getCC1CommandLine())
    std::copy_n(option.c_str(), option.size() + 1, std::back_inserter(terminated));
  return terminated;
}

// Holds diagnostics back until it is known that they are what they would be without the prefix.
// One that points into the prefix would show the wrong chain of includes, an error's suggestions
// depend on what has been read from it, and with one Clang does not colour the quoted source.
class HeldDiagnostics final : public clang::TextDiagnosticPrinter {
public:
  bool may_differ = false;

  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    clang::SourceLocation at = diagnostic.getLocation();
    may_differ |= level >= clang::DiagnosticsEngine::Error || at.isInvalid() || at.isMacroID() ||
                  diagnostic.getSourceManager().isLoadedSourceLocation(at) ||
                  diagnostic.getDiags()->getDiagnosticOptions().ShowColors;
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }
};

// Runs before the consumer, which it keeps from a unit that will be parsed again.
class Referee final : public clang::SemaConsumer {
  llvm::function_ref<bool()> accept;

public:
  explicit Referee(llvm::function_ref<bool()> accept) : accept(accept) {}

  // Takes back the fields that `PrefixInspector` has put among the unused declarations.
  void InitializeSema(clang::Sema &sema) override {
    auto *source = llvm::dyn_cast_or_null<clang::ExternalSemaSource>(sema.Context.getExternalSource());
    auto &unused = sema.UnusedFileScopedDecls;
    auto fields = std::stable_partition(unused.begin(source), unused.end(), [](auto *decl) {
      return !llvm::isa<clang::FieldDecl>(decl);
    });
    sema.UnusedPrivateFields.insert(fields, unused.end());
    unused.erase(fields, unused.end());
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
    if (!accept())
      diagnostics.Report(diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "abandoned"));
  }
};

class ResumeAction final : public clang::WrapperFrontendAction {
  size_t skipped;
  clang::DependencyFileGenerator *dependencies;
  llvm::function_ref<bool()> accept;

public:
  ResumeAction(std::unique_ptr<clang::FrontendAction> action, size_t skipped,
               clang::DependencyFileGenerator *dependencies, llvm::function_ref<bool()> accept)
      : WrapperFrontendAction(std::move(action)), skipped(skipped), dependencies(dependencies),
        accept(accept) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    compiler.getPreprocessor().setSkipMainFilePreamble(skipped, true);
    if (dependencies)
      dependencies->attachToPreprocessor(compiler.getPreprocessor());
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<Referee>(accept));
    consumers.push_back(WrapperFrontendAction::CreateASTConsumer(compiler, file));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

// Starts the dependency file with the source and what `DependencyLog` has listed.
inline void replay(const Job &job, llvm::StringRef log, clang::DependencyFileGenerator &out) {
  llvm::StringRef source = job.invocation.getFrontendOpts().Inputs[0].getFile();
  out.maybeAddDependency(llvm::sys::path::remove_leading_dotslash(source), false, false, false, false);
  for (llvm::StringRef entry : llvm::split(log, '\0'))
    if (!entry.empty())
      out.maybeAddDependency(entry.drop_front(), false, entry.front() == 's', false, false);
}

inline void compile_after_prefix(const Job &job, rust::Slice<const uint8_t> image,
                                 rust::Slice<const uint8_t> dependency_log, size_t skipped) {
  constexpr const char *image_path = "/<header cache>/prefix.pch";
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  memory->addFile(image_path, 0, llvm::MemoryBuffer::getMemBuffer(string_ref(image), "", false));
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(memory);
  files->pushOverlay(llvm::vfs::getRealFileSystem());

  // Clang's own dependency file would name the precompiled header, and the headers out of order.
  auto invocation = std::make_shared<clang::CompilerInvocation>(job.invocation);
  invocation->getPreprocessorOpts().ImplicitPCHInclude = image_path;
  invocation->getDependencyOutputOpts() = {};
  std::optional<clang::DependencyFileGenerator> dependencies;
  if (!job.invocation.getDependencyOutputOpts().OutputFile.empty())
    replay(job, string_ref(dependency_log),
           dependencies.emplace(job.invocation.getDependencyOutputOpts()));

  std::string held;
  llvm::raw_string_ostream messages(held);
  HeldDiagnostics printer(messages, invocation->getDiagnosticOpts());
  bool is_accepted = false;
  auto accept = [&] {
    is_accepted = !printer.may_differ;
    if (is_accepted)
      llvm::errs() << std::exchange(held, {});
    return is_accepted;
  };

  auto action = std::make_unique<ResumeAction>(job.make_action(), skipped,
                                               dependencies ? &*dependencies : nullptr, accept);
  auto compiler = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  compiler->createVirtualFileSystem(files);
  compiler->createDiagnostics(&printer, false);
  compiler->setVerboseOutputStream(messages);
  bool succeeded = compiler->ExecuteAction(*action);
  if (is_accepted) {
    if (dependencies)
      dependencies->finishedMainFile(compiler->getDiagnostics());
    llvm::errs() << held;
    job.outcome = succeeded && printer.getNumErrors() == 0;
  }
  llvm::BuryPointer(std::move(action));
  llvm::BuryPointer(std::move(compiler));
}

} // namespace cxxlift
