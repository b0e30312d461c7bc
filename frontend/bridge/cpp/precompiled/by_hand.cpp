// Precompiled headers that the user makes and names: `FILE.gch` and `-include-pch`.
//
// They get the notes about definitions and pushed macros. One that cannot stand for its text, because
// it leaves a pragma in force for instance, or because Clang made it and it has no notes, is replaced
// by that text.

#include "patterns.h"
#include "pragmas.h"
#include "state.h"

#include "clang/AST/ASTMutationListener.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/PreprocessorOptions.h"

namespace cxxlift {

// Takes the notes of a header that the user precompiles.
class NoteTaker final : public Recorder, public clang::ASTMutationListener {
  Notes &notes;
  std::vector<clang::VarDecl *> used_variables;

public:
  NoteTaker(clang::CompilerInstance &compiler, Notes &notes) : Recorder(compiler), notes(notes) {}

  clang::ASTMutationListener *GetASTMutationListener() override { return this; }

  void DeclarationMarkedUsed(const clang::Decl *decl) override {
    if (auto *variable = llvm::dyn_cast<clang::VarDecl>(decl); variable && is_instantiation(*decl))
      used_variables.push_back(const_cast<clang::VarDecl *>(variable));
  }

  void HandleTagDeclDefinition(clang::TagDecl *tag) override {
    Recorder::HandleTagDeclDefinition(tag);
    notes.is_faithful &= !has_placeholders(*tag);
  }

  // A reader would give the next lambda in that namespace or template the same number, and so the
  // same symbols.
  void CompletedTagDefinition(const clang::TagDecl *tag) override {
    if (const clang::Decl *scope = numbering_scope(*tag); scope && !tag->isDependentContext())
      notes.is_faithful &= !scope->isTemplated() &&
                           !llvm::isa<clang::NamespaceDecl, clang::TranslationUnitDecl>(scope);
  }

  void HandleTranslationUnit(clang::ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    clang::Sema &sema = unit.compiler.getSema();
    // -fpch-instantiate-templates keeps waiting for a function's template, but not for a variable's.
    if (context.getLangOpts().PCHInstantiateTemplates)
      for (clang::VarDecl *variable : used_variables)
        if (!variable->isStaticLocal() && !is_defined(pattern_of(*variable)))
          sema.PendingInstantiations.emplace_back(variable, variable->getPointOfInstantiation());
    notes.is_faithful &= is_at_rest(sema) && note_pushed_macros(sema.PP, notes);
    note_definitions(unit, notes);
  }
};

// Puts back what a precompiled header has notes of.
class NoteReader final : public clang::SemaConsumer {
  clang::CompilerInstance &compiler;
  const Notes &notes;

public:
  NoteReader(clang::CompilerInstance &compiler, const Notes &notes)
      : compiler(compiler), notes(notes) {}

  void InitializeSema(clang::Sema &sema) override {
    replay_vtables(notes, sema.Consumer);
    restore_pushed_macros(sema.PP, notes);
    if (!notes.is_complete(compiler))
      sema.Diags.Report(sema.Diags.getCustomDiagID(
          clang::DiagnosticsEngine::Error,
          "cannot use the precompiled headers in the directory '%0'; name one of them instead"))
          << compiler.getPreprocessorOpts().ImplicitPCHInclude;
  }
};

// What a precompiled header says of itself.
class Provenance final : public clang::ASTReaderListener {
public:
  bool has_usable_notes = false;
  clang::PreprocessorOptions options;

  void readModuleFileExtension(const clang::ModuleFileExtensionMetadata &metadata) override {
    has_usable_notes |= Notes::is_usable(metadata);
  }

  bool ReadPreprocessorOptions(const clang::PreprocessorOptions &stored, llvm::StringRef, bool, bool,
                               std::string &) override {
    options = stored;
    return false;
  }
};

// Clang itself reports a file that is missing or that it cannot read.
inline void prefer_text_if_unfaithful(clang::CompilerInstance &compiler) {
  clang::PreprocessorOptions &options = compiler.getPreprocessorOpts();
  clang::FileManager files(compiler.getFileSystemOpts());
  const clang::PCHContainerReader &container = compiler.getPCHContainerReader();
  while (!options.ImplicitPCHInclude.empty()) {
    Provenance made;
    if (clang::ASTReader::readASTFileControlBlock(options.ImplicitPCHInclude, files,
                                                  compiler.getModuleCache(), container, true, made,
                                                  false) ||
        made.has_usable_notes)
      return;
    std::vector<std::string> includes = made.options.Includes;
    includes.push_back(clang::ASTReader::getOriginalSourceFile(options.ImplicitPCHInclude, files,
                                                               container, compiler.getDiagnostics()));
    for (const std::string &name : options.Includes)
      if (!llvm::is_contained(made.options.Includes, name))
        includes.push_back(name);
    options.Includes = std::move(includes);
    options.Macros.insert(options.Macros.begin(), made.options.Macros.begin(),
                          made.options.Macros.end());
    options.ImplicitPCHInclude = made.options.ImplicitPCHInclude;
  }
}

class NotedAction final : public clang::WrapperFrontendAction {
  bool is_precompiling() { return getTranslationUnitKind() == clang::TU_Prefix; }

public:
  using WrapperFrontendAction::WrapperFrontendAction;

  bool BeginInvocation(clang::CompilerInstance &compiler) override {
    const std::string &included = compiler.getPreprocessorOpts().ImplicitPCHInclude;
    if (is_precompiling() || !included.empty()) {
      prefer_text_if_unfaithful(compiler);
      Notes::attach(compiler.getInvocation());
    }
    return WrapperFrontendAction::BeginInvocation(compiler);
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef file) override {
    auto wrapped = WrapperFrontendAction::CreateASTConsumer(compiler, file);
    Notes *notes = Notes::of(compiler);
    if (!wrapped || !notes)
      return wrapped;
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<NoteReader>(compiler, *notes));
    if (is_precompiling()) {
      watch_pragmas(compiler.getPreprocessor());
      compiler.getPreprocessor().addPPCallbacks(std::make_unique<EmbedInspector>(notes->is_faithful));
      consumers.push_back(std::make_unique<NoteTaker>(compiler, *notes));
    }
    consumers.push_back(std::move(wrapped));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

std::unique_ptr<clang::FrontendAction> with_notes(std::unique_ptr<clang::FrontendAction> action) {
  return std::make_unique<NotedAction>(std::move(action));
}

} // namespace cxxlift
