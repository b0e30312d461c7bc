// Precompiles the headers that a source file starts with. Included by prefix.h.
//
// Whatever would make a later compilation differ from one that reads those headers itself spoils
// the result.
#pragma once

#include "decl.h"

#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"

namespace cxxlift {

// Reports each path before Clang looks at it, whether or not anything is there.
class WatchedFileSystem final : public llvm::vfs::ProxyFileSystem {
  Watcher &watcher;

  void report(const llvm::Twine &path) { will_look_at(watcher, bytes(path.str())); }

public:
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
    report(path);
    return ProxyFileSystem::openFileForRead(path);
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

// Notices the macros whose values depend on the time or on the main file.
class MacroInspector final : public clang::PPCallbacks {
  bool &is_spoiled;

public:
  explicit MacroInspector(bool &is_spoiled) : is_spoiled(is_spoiled) {}

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &macro,
                    clang::SourceRange, const clang::MacroArgs *) override {
    is_spoiled |= macro.getMacroInfo()->isBuiltinMacro() &&
                  llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"},
                                     name.getIdentifierInfo()->getName());
  }
};

class PrefixInspector final : public clang::SemaConsumer {
  Unit unit;
  bool &is_spoiled;
  clang::Sema *sema = nullptr;
  // How many of Sema's pending instantiations have been sorted, and those taken out.
  size_t sorted = 0;
  std::deque<clang::Sema::PendingImplicitInstantiation> postponed;

  // A reader is given a variable whose initialiser has no effects only when something uses it,
  // which is too late to initialise it in its turn.
  bool is_initialised_late(const clang::Decl &decl) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    return variable && !variable->hasConstantInitialization() && !is_instantiation(decl) &&
           !unit.context.DeclMustBeEmitted(variable) && !static_value(unit, *variable);
  }

public:
  PrefixInspector(clang::CompilerInstance &compiler, bool &is_spoiled)
      : unit{compiler, compiler.getASTContext()}, is_spoiled(is_spoiled) {}

  void InitializeSema(clang::Sema &started) override { sema = &started; }

  // What the user's headers instantiate may depend on declarations later in the file, so it waits
  // for the end of the file as usual. What system headers instantiate is done now.
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    auto &pending = sema->PendingInstantiations;
    unit.declarations.insert(unit.declarations.end(), group.begin(), group.end());
    if (group.isNull() || sema->inTemplateInstantiation() || is_instantiation(**group.begin()))
      return true;
    sorted = std::min(sorted, pending.size());
    if (!unit.context.getSourceManager().isInSystemHeader((*group.begin())->getLocation())) {
      postponed.insert(postponed.end(), pending.begin() + sorted, pending.end());
      pending.resize(sorted);
    }
    sorted = pending.size();
    return true;
  }

  void HandleTranslationUnit(clang::ASTContext &) override {
    sema->PendingInstantiations.insert(sema->PendingInstantiations.end(), postponed.begin(),
                                       postponed.end());
    is_spoiled |=
        !DefinitionFinder(unit, [&](auto &decl) { return is_initialised_late(decl); }).run().empty();
    // Clang does not save the fields that -Wunused-private-field is watching. They travel in a list
    // that it does save, from which `Referee` takes them back.
    for (const clang::NamedDecl *field : sema->UnusedPrivateFields)
      sema->UnusedFileScopedDecls.push_back(llvm::cast<clang::FieldDecl>(field));
  }
};

class PrecompileAction final : public clang::ASTFrontendAction {
public:
  std::shared_ptr<clang::PCHBuffer> image = std::make_shared<clang::PCHBuffer>();
  bool is_spoiled = false;

  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<MacroInspector>(is_spoiled));
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<PrefixInspector>(compiler, is_spoiled));
    consumers.push_back(std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "", "", image,
        compiler.getCodeGenOpts(), llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>()));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

inline llvm::StringRef string_ref(rust::Slice<const uint8_t> text) {
  return {reinterpret_cast<const char *>(text.data()), text.size()};
}

inline void precompile_prefix(const Job &job, rust::Slice<const uint8_t> path,
                              rust::Slice<const uint8_t> text, Watcher &watcher) {
  auto invocation = std::make_shared<clang::CompilerInvocation>(job.invocation);
  clang::FrontendOptions &frontend = invocation->getFrontendOpts();
  frontend.Inputs = {{string_ref(path), frontend.Inputs[0].getKind()}};
  // The file itself is compiled next, in the same process.
  frontend.DisableFree = false;
  invocation->getDependencyOutputOpts() = {};
  invocation->getLangOpts().CompilingPCH = true;
  invocation->getLangOpts().PCHInstantiateTemplates = true;
  invocation->getPreprocessorOpts().addRemappedFile(
      string_ref(path), llvm::MemoryBuffer::getMemBufferCopy(string_ref(text)).release());

  clang::DiagnosticConsumer counter;
  auto dependencies = std::make_shared<DependencyLog>(string_ref(path));
  PrecompileAction action;
  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem(llvm::makeIntrusiveRefCnt<WatchedFileSystem>(watcher));
  compiler.createDiagnostics(&counter, false);
  compiler.setVerboseOutputStream(llvm::nulls());
  compiler.addDependencyCollector(dependencies);
  // A warning in a header would not be shown again.
  if (compiler.ExecuteAction(action) && counter.getNumWarnings() == 0 && !action.is_spoiled &&
      action.image->IsComplete)
    precompiled(watcher, bytes({action.image->Data.data(), action.image->Data.size()}),
                bytes(dependencies->entries));
}

} // namespace cxxlift
