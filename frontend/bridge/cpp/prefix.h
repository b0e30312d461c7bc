// Compiles a file whose leading headers are precompiled. The Rust half is src/prefix.rs.
#pragma once

#include "job.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/prefix.rs.h"

#include "precompile.h"
#include "precompiled/by_hand.h"
#include "precompiled/contradictions.h"

#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/Support/BuryPointer.h"

namespace cxxlift {

// Empty if the job has an input or an output that a precompiled prefix would not reproduce.
inline rust::Slice<const uint8_t> job_source(const Job &job) {
  const clang::CompilerInvocation &it = job.invocation;
  const clang::FrontendInputFile &input = it.getFrontendOpts().Inputs[0];
  const clang::DiagnosticOptions &diagnostics = it.getDiagnosticOpts();
  const clang::DependencyOutputOptions &dependencies = it.getDependencyOutputOpts();
  // The account in precompiled/state.h is of C++.
  bool is_plain =
      it.getLangOpts().CPlusPlus && input.isFile() && input.getFile() != "-" &&
      !input.getKind().isPreprocessed() && it.getPreprocessorOpts().ImplicitPCHInclude.empty() &&
      !it.getLangOpts().MSVCCompat && it.getFrontendOpts().ModuleMapFiles.empty() &&
      it.getHeaderSearchOpts().PrebuiltModuleFiles.empty() &&
      it.getHeaderSearchOpts().PrebuiltModulePaths.empty() &&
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
class HeldDiagnostics final : public clang::TextDiagnosticPrinter {
public:
  bool is_faithful = true;

  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    is_faithful = is_faithful && !may_differ(level, diagnostic);
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }
};

// Runs before the consumer, which it keeps from a unit that will be parsed again.
class Referee final : public clang::SemaConsumer {
  clang::CompilerInstance &compiler;
  const Notes &notes;
  bool &is_faithful;
  llvm::function_ref<void()> accept;
  Contradictions contradictions;

public:
  Referee(clang::CompilerInstance &compiler, bool &is_faithful, llvm::function_ref<void()> accept)
      : compiler(compiler), notes(*Notes::of(compiler)), is_faithful(is_faithful), accept(accept) {
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<LayoutWarnings>(compiler.getDiagnostics(), is_faithful));
  }

  void InitializeSema(clang::Sema &sema) override {
    is_faithful &= restore_state(sema, notes);
    contradictions.start(notes);
    EarlyInstantiation::resume(sema, *compiler.getASTReader());
  }

  clang::ASTMutationListener *GetASTMutationListener() override { return &contradictions; }

  void HandleInterestingDecl(clang::DeclGroupRef) override {}

  // Parsing stops as soon as it is known to be in vain.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl *decl : group)
      contradictions.parsed(*decl);
    return is_faithful;
  }

  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    is_faithful &= !LayoutWarnings::may_concern(*tag);
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    clang::Sema &sema = compiler.getSema();
    reopen_global_scope(sema);
    unsigned warnings = sema.Diags.getNumWarnings();
    // A module declaration would have been refused for coming after the prefix.
    if (is_faithful && !context.getCurrentNamedModule() && !contradictions.exist(sema, notes) &&
        !EarlyInstantiation::is_overruled(Unit{compiler, context}, notes) && is_faithful &&
        sema.Diags.getNumWarnings() == warnings)
      accept();
    else
      sema.Diags.Report(giving_up(sema.Diags));
  }
};

class ResumeAction final : public clang::WrapperFrontendAction {
  size_t skipped;
  clang::DependencyFileGenerator *dependencies;
  bool &is_faithful;
  llvm::function_ref<void()> accept;

public:
  ResumeAction(std::unique_ptr<clang::FrontendAction> action, size_t skipped,
               clang::DependencyFileGenerator *dependencies, bool &is_faithful,
               llvm::function_ref<void()> accept)
      : WrapperFrontendAction(std::move(action)), skipped(skipped), dependencies(dependencies),
        is_faithful(is_faithful), accept(accept) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    compiler.getPreprocessor().setSkipMainFilePreamble(skipped, true);
    if (dependencies)
      dependencies->attachToPreprocessor(compiler.getPreprocessor());
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<Referee>(compiler, is_faithful, accept));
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
  Notes::attach(*invocation);
  std::optional<clang::DependencyFileGenerator> dependencies;
  if (!job.invocation.getDependencyOutputOpts().OutputFile.empty())
    replay(job, string_ref(dependency_log),
           dependencies.emplace(job.invocation.getDependencyOutputOpts()));

  std::string held;
  llvm::raw_string_ostream messages(held);
  HeldDiagnostics printer(messages, invocation->getDiagnosticOpts());
  bool is_accepted = false;
  auto accept = [&] {
    is_accepted = true;
    llvm::errs() << std::exchange(held, {});
  };

  auto action = std::make_unique<ResumeAction>(
      job.make_action(), skipped, dependencies ? &*dependencies : nullptr, printer.is_faithful, accept);
  auto compiler = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  compiler->createVirtualFileSystem(files);
  compiler->createDiagnostics(&printer, false);
  compiler->setVerboseOutputStream(messages);
  watch_feature_tests(*compiler);
  Revision layouts(*compiler);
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
