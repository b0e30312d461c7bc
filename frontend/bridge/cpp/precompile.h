// Precompiles the headers that a source file starts with. Included by prefix.h.
//
// Whatever would make a later compilation differ from one that reads those headers itself spoils
// the result. precompiled/state.h has the account of what that can be.
#pragma once

#include "precompiled/early.h"
#include "precompiled/inquiry.h"
#include "precompiled/state.h"
#include "revision.h"

#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/PreprocessorOptions.h"

namespace cxxlift {

// Reports each path before Clang looks at it, whether or not anything is there.
class WatchedFileSystem final : public llvm::vfs::ProxyFileSystem {
  Watcher &watcher;

  void report(const llvm::Twine &path) { will_look_at(watcher, bytes(path.str())); }

  // A pipe or a device can be read only once, and that must be left to the compilation.
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> open(const llvm::Twine &path) {
    if (auto found = status(path); found && found->isOther()) {
      met_special_file = true;
      return std::make_error_code(std::errc::not_supported);
    }
    return ProxyFileSystem::openFileForRead(path);
  }

public:
  bool met_special_file = false;

  explicit WatchedFileSystem(Watcher &watcher)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), watcher(watcher) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    report(path);
    return ProxyFileSystem::status(path);
  }
  bool exists(const llvm::Twine &path) override {
    report(path);
    return ProxyFileSystem::exists(path);
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &path) override {
    return open(path);
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForReadBinary(const llvm::Twine &path) override {
    return open(path);
  }
};

// Lists the files that the prefix adds to a dependency file: for each, `s` if it is a system
// header and else `u`, then its name and a zero byte.
class DependencyLog final : public clang::DependencyFileGenerator {
  llvm::StringSet<> seen;
  llvm::StringRef prefix;

public:
  std::string entries;

  explicit DependencyLog(llvm::StringRef prefix)
      : DependencyFileGenerator({}), prefix(llvm::sys::path::filename(prefix)) {}

  void maybeAddDependency(llvm::StringRef name, bool, bool is_system, bool, bool) override {
    std::string entry = (is_system ? "s" : "u") + name.str();
    if (!name.ends_with(prefix) && seen.insert(entry).second)
      entries += entry + '\0';
  }
  void finishedMainFile(clang::DiagnosticsEngine &) override {}
};

// Takes an entry's notes, and decides whether it is faithful.
class PrefixInspector final : public Recorder {
  Notes &notes;
  EarlyInstantiation early;
  llvm::IntrusiveRefCntPtr<Inquiry> inquiry;
  const void *first_warnings;

  // A warning in a header would not be shown again.
  bool is_sound() const {
    const clang::DiagnosticConsumer &counter = unit.compiler.getDiagnosticClient();
    return notes.is_faithful && counter.getNumWarnings() == 0 && counter.getNumErrors() == 0;
  }

  // A reader gives the files that `-include` names the last state of the warnings, not the first.
  bool keeps_warnings_of_forced_files() const {
    return unit.compiler.getPreprocessorOpts().Includes.empty() ||
           warning_state(unit.compiler.getDiagnostics()) == first_warnings;
  }

public:
  PrefixInspector(clang::CompilerInstance &compiler, Notes &notes, InstantiationPlan &plan)
      : Recorder(compiler), notes(notes), early(plan), inquiry(new Inquiry(notes.is_faithful)),
        first_warnings(warning_state(compiler.getDiagnostics())) {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(
        std::make_unique<PreprocessorInspector>(preprocessor, notes.is_faithful));
    preprocessor.addPPCallbacks(std::make_unique<EmbedInspector>(notes.is_faithful));
    preprocessor.addPPCallbacks(
        std::make_unique<LayoutWarnings>(compiler.getDiagnostics(), notes.is_faithful));
  }

  void InitializeSema(clang::Sema &sema) override { inquiry->start(sema); }
  clang::ASTMutationListener *GetASTMutationListener() override { return inquiry.get(); }

  // Parsing stops as soon as the entry is spoiled.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    if (!group.isNull())
      early.handed(unit.compiler.getSema(), unit, **group.begin());
    return Recorder::HandleTopLevelDecl(group) && is_sound();
  }

  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *variable) override {
    early.handed(unit.compiler.getSema(), unit, *variable);
    Recorder::HandleCXXStaticMemberVarInstantiation(variable);
  }

  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    Recorder::HandleTagDeclDefinition(tag);
    notes.is_faithful &= !LayoutWarnings::may_concern(*tag) && !has_placeholders(*tag);
  }

  void HandleTranslationUnit(clang::ASTContext &) override {
    clang::Sema &sema = unit.compiler.getSema();
    auto is_fit = [&] { return is_sound() && is_at_rest(sema); };
    notes.is_faithful =
        is_fit() && keeps_warnings_of_forced_files() && note_pushed_macros(sema.PP, notes);
    if (notes.is_faithful) {
      reopen_global_scope(sema);
      inquiry->start_instantiating();
      notes.is_faithful = early.run(sema, unit, notes, is_fit);
    }
    if (!notes.is_faithful) {
      sema.Diags.Report(giving_up(sema.Diags));
      return;
    }
    note_definitions(unit, notes);
    note_state(sema, notes);
    inquiry->finish(notes);
  }
};

class PrecompileAction final : public clang::ASTFrontendAction {
  InstantiationPlan &plan;

public:
  std::shared_ptr<clang::PCHBuffer> image = std::make_shared<clang::PCHBuffer>();

  explicit PrecompileAction(InstantiationPlan &plan) : plan(plan) {}

  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<PrefixInspector>(compiler, *Notes::of(compiler), plan));
    consumers.push_back(std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "", "", image,
        compiler.getCodeGenOpts(), compiler.getFrontendOpts().ModuleFileExtensions));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

inline llvm::StringRef string_ref(rust::Slice<const uint8_t> text) {
  return {reinterpret_cast<const char *>(text.data()), text.size()};
}

inline void try_to_precompile(const Job &job, rust::Slice<const uint8_t> path,
                              rust::Slice<const uint8_t> text, InstantiationPlan &plan,
                              Watcher &watcher) {
  auto invocation = std::make_shared<clang::CompilerInvocation>(job.invocation);
  clang::FrontendOptions &frontend = invocation->getFrontendOpts();
  frontend.Inputs = {{string_ref(path), frontend.Inputs[0].getKind()}};
  // The file itself is compiled next, in the same process.
  frontend.DisableFree = false;
  invocation->getDependencyOutputOpts() = {};
  invocation->getLangOpts().CompilingPCH = true;
  invocation->getLangOpts().PCHInstantiateTemplates = false;
  Notes::attach(*invocation);
  invocation->getPreprocessorOpts().addRemappedFile(
      string_ref(path), llvm::MemoryBuffer::getMemBufferCopy(string_ref(text)).release());

  clang::DiagnosticConsumer counter;
  auto dependencies = std::make_shared<DependencyLog>(string_ref(path));
  auto files = llvm::makeIntrusiveRefCnt<WatchedFileSystem>(watcher);
  PrecompileAction action(plan);
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem(files);
  compiler.createDiagnostics(&counter, false);
  compiler.setVerboseOutputStream(llvm::nulls());
  compiler.addDependencyCollector(dependencies);
  watch_feature_tests(compiler);
  Revision layouts(compiler);
  if (compiler.ExecuteAction(action) && counter.getNumWarnings() == 0 && !files->met_special_file &&
      action.image->IsComplete)
    precompiled(watcher, bytes({action.image->Data.data(), action.image->Data.size()}),
                bytes(dependencies->entries));
}

inline void precompile_prefix(const Job &job, rust::Slice<const uint8_t> path,
                              rust::Slice<const uint8_t> text, Watcher &watcher) {
  InstantiationPlan plan;
  for (unsigned attempt = 0; attempt == plan.failures; ++attempt)
    try_to_precompile(job, path, text, plan, watcher);
}

} // namespace cxxlift
