// An instance of Clang whose translation unit never ends: it takes more text at any time, and keeps
// its diagnostics instead of printing them. The Rust half is src/dialogue.rs.
#pragma once

#include "failures.h"
#include "pieces.h"
#include "recorder.h"

namespace cxxlift {
class Dialogue;
}

#include "cxxlift-clang-bridge/src/dialogue.rs.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::Diagnostic>::Vec() noexcept;

namespace cxxlift {

class Dialogue final : clang::DiagnosticConsumer {
  struct Listener final : Recorder {
    using Recorder::Recorder;
    using Recorder::unit;
  };

  // An error, with its notes, or a warning.
  using Message = std::vector<Diagnostic>;

  std::vector<Message> messages;
  // How many of them Rust has been given.
  size_t told = 0;
  Failures failures;
  clang::CompilerInstance compiler;
  Revision layouts{compiler};
  Listener *listener = nullptr;
  std::optional<PieceParser> parser;
  // The last piece, whose start is where whatever Rust asks for is instantiated.
  clang::FileID piece;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    Diagnostic entry{};
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    entry.text = rust::String::lossy(text.data(), text.size());
    if (diagnostic.getLocation().isValid() && diagnostic.hasSourceManager()) {
      clang::SourceManager &sources = diagnostic.getSourceManager();
      clang::PresumedLoc at = sources.getPresumedLoc(sources.getFileLoc(diagnostic.getLocation()));
      if (at.isValid() && at.getFilename() != llvm::StringRef("<built-in>"))
        entry.position =
            rust::String::lossy(std::string(at.getFilename()) + ':' + std::to_string(at.getLine()) +
                                ':' + std::to_string(at.getColumn()));
    }
    entry.severity = level >= clang::DiagnosticsEngine::Error  ? Severity::Error
                     : level == clang::DiagnosticsEngine::Note ? Severity::Note
                                                               : Severity::Warning;
    if (entry.severity != Severity::Note || messages.size() == told)
      messages.emplace_back();
    entry.is_in_instance = entry.severity == Severity::Error && compiler.hasSema() &&
                           failures.blame(compiler.getSema(), messages.size() - 1);
    messages.back().push_back(std::move(entry));
  }

  clang::SourceLocation here() const {
    return compiler.getSourceManager().getLocForStartOfFile(piece);
  }

  // Says an earlier error again.
  bool repeat(std::optional<size_t> error) {
    if (error)
      messages.push_back(Message(messages[*error]));
    return error.has_value();
  }

  bool is_sound(const clang::Decl &decl) {
    return !repeat(failures.cause(decl)) && !decl.isInvalidDecl() &&
           !decl.getMostRecentDecl()->isInvalidDecl();
  }

  // Has Sema do something, and then define all that this has used.
  template <class Work> void ask(Work work) {
    clang::Sema &sema = compiler.getSema();
    clang::EnterExpressionEvaluationContext evaluated(
        sema, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    work(sema);
    do
      sema.PerformPendingInstantiations();
    while (sema.DefineUsedVTables());
  }

  void read(llvm::StringRef text) {
    piece = compiler.getSourceManager().createFileID(PieceParser::buffer(text));
    parser->parse(piece);
    ask([](clang::Sema &) {});
  }

public:
  explicit Dialogue(const Job &job)
      : compiler(std::make_shared<clang::CompilerInvocation>(job.invocation)) {
    job.outcome = true;
    compiler.getDependencyOutputOpts() = {};
    compiler.getFrontendOpts().DisableFree = false;
    // After the error that says "too many", Sema would stop instantiating and say nothing.
    compiler.getDiagnosticOpts().ErrorLimit = 0;
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics(this, false);
    if (!create_context(compiler))
      return;
    compiler.setASTConsumer(std::unique_ptr<Listener>(listener = new Listener(compiler)));
    compiler.createSema(clang::TU_Complete, nullptr);
    parser.emplace(compiler);

    // With a main file, a quoted name in any piece is looked for in the working directory.
    clang::SourceManager &sources = compiler.getSourceManager();
    clang::FileEntryRef main = compiler.getFileManager().getVirtualFileRef("<headers>", 0, 0);
    sources.overrideFileContents(main, llvm::MemoryBuffer::getMemBuffer(""));
    sources.setMainFileID(sources.createFileID(main, {}, clang::SrcMgr::C_User));
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.getHeaderSearchInfo().getFileInfo(main);
    piece = sources.createFileID(PieceParser::buffer(preprocessor.getPredefines()));
    parser->parse(preprocessor.PredefinesFileID = piece);
    ask([](clang::Sema &) {});
  }

  bool has_started() const { return parser.has_value(); }
  const Unit &unit() const { return listener->unit; }

  void parse(rust::Slice<const uint8_t> text) {
    read({reinterpret_cast<const char *>(text.data()), text.size()});
  }

  // The text is ours, so it draws no warnings, and messages do not show the aliases in it.
  const clang::Decl *query(rust::Str text) {
    clang::DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
    clang::PrintingPolicy policy = unit().context.getPrintingPolicy(), canonical = policy;
    canonical.PrintAsCanonical = true;
    unit().context.setPrintingPolicy(canonical);
    bool was_silent = diagnostics.getIgnoreAllWarnings();
    diagnostics.setIgnoreAllWarnings(true);
    size_t first = unit().declarations.size();
    read({text.data(), text.size()});
    diagnostics.setIgnoreAllWarnings(was_silent);
    unit().context.setPrintingPolicy(policy);

    const clang::Decl *last = nullptr;
    for (const clang::Decl *decl : llvm::drop_begin(unit().declarations, first))
      if (llvm::isa<clang::FunctionDecl, clang::TypedefNameDecl, clang::NamespaceDecl>(decl) &&
          compiler.getSourceManager().getFileID(decl->getLocation()) == piece &&
          !decl->isImplicit())
        last = decl;
    while (auto *scope = llvm::dyn_cast_or_null<clang::NamespaceDecl>(last)) {
      last = nullptr;
      for (const clang::Decl *member : scope->decls())
        last = member->isImplicit() ? last : member;
    }
    if (!last || diagnostics.hasErrorOccurred() || repeat(failures.cause_within(*last)))
      return nullptr;
    return last->isInvalidDecl() ? nullptr : last;
  }

  size_t aliased_type(rust::Str name) {
    auto found = unit().context.getTranslationUnitDecl()->lookup(
        &unit().context.Idents.get({name.data(), name.size()}));
    auto *alias = found.find_first<clang::TypedefNameDecl>();
    return alias && !alias->isInvalidDecl() ? word(alias->getUnderlyingType()) : 0;
  }

  void declare_alias(rust::Str name, size_t type) {
    clang::ASTContext &context = unit().context;
    auto *alias =
        clang::TypedefDecl::Create(context, context.getTranslationUnitDecl(), here(), here(),
                                   &context.Idents.get({name.data(), name.size()}),
                                   context.getTrivialTypeSourceInfo(qual_type(type), here()));
    compiler.getSema().PushOnScopeChains(alias, compiler.getSema().TUScope);
  }

  bool is_reserved(rust::Str name) {
    const clang::IdentifierInfo &word = unit().context.Idents.get({name.data(), name.size()});
    return word.getTokenID() != clang::tok::identifier || word.hasMacroDefinition();
  }

  void complete(size_t type) {
    ask([&](clang::Sema &sema) { sema.isCompleteType(here(), qual_type(type)); });
  }

  // Draws the conclusions that Sema leaves until a class or a function is used.
  bool settle(const clang::Decl &settled) {
    auto &decl = const_cast<clang::Decl &>(settled);
    clang::Sema &sema = compiler.getSema();
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
      auto *type = function->getType()->getAs<clang::FunctionProtoType>();
      if (type && !function->isTemplated() && !function->isDeleted() &&
          clang::isUnresolvedExceptionSpec(type->getExceptionSpecType()))
        sema.ResolveExceptionSpec(here(), type);
      return !decl.isInvalidDecl();
    }
    if (!is_sound(decl))
      return false;
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
    if (record && record->hasDefinition() && !record->isDependentContext()) {
      auto *destructor = sema.LookupDestructor(record->getDefinition());
      if (destructor && destructor->isVirtual() && !destructor->isDeleted() &&
          !destructor->getOperatorDelete()) {
        clang::Sema::ContextRAII inside(sema, destructor);
        sema.CheckDestructor(destructor);
      }
    }
    return true;
  }

  // Defines a function that is implicit or a template's instance, though no C++ code may use it.
  bool instantiate(const clang::Decl &decl) {
    auto *function = const_cast<clang::FunctionDecl *>(llvm::dyn_cast<clang::FunctionDecl>(&decl));
    if (function && !function->isDefined() && !function->isTemplated() && !failures.cause(decl)) {
      ask([&](clang::Sema &sema) { sema.MarkFunctionReferenced(here(), function); });
      // It may have been used before its template had a definition.
      if (!function->isDefined() && function->isImplicitlyInstantiable() && !failures.cause(decl))
        ask([&](clang::Sema &sema) { sema.InstantiateFunctionDefinition(here(), function, true); });
    }
    return !compiler.getDiagnostics().hasErrorOccurred() && is_sound(decl);
  }

  void forget_declarations() {
    listener->unit.declarations.clear();
    listener->unit.vtables.clear();
  }

  // Afterwards Sema goes on as if there had been no error.
  rust::Vec<Diagnostic> take_diagnostics() {
    rust::Vec<Diagnostic> all;
    for (const Message &message : llvm::drop_begin(messages, std::exchange(told, messages.size())))
      for (const Diagnostic &entry : message)
        all.push_back(entry);
    if (compiler.getDiagnostics().hasErrorOccurred())
      compiler.getDiagnostics().Reset(/*soft=*/true);
    return all;
  }
};

inline std::unique_ptr<Dialogue> open_dialogue(const Job &job) {
  return std::make_unique<Dialogue>(job);
}

inline bool is_xvalue(const clang::Stmt &node) { return llvm::cast<clang::Expr>(node).isXValue(); }

inline bool has_errors(const clang::Stmt &node) {
  return llvm::cast<clang::Expr>(node).containsErrors();
}

inline rust::Vec<size_t> operators_delete(const clang::Decl &decl) {
  rust::Vec<size_t> found;
  if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl))
    for (const clang::CXXMethodDecl *method : record->methods())
      if (method->getOverloadedOperator() == clang::OO_Delete && !method->isDeleted())
        found.push_back(reinterpret_cast<size_t>(static_cast<const clang::Decl *>(method)));
  return found;
}

inline rust::Vec<size_t> enumerators(const clang::Decl &decl) {
  rust::Vec<size_t> found;
  if (auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(&decl))
    for (const clang::Decl *each : enumeration->enumerators())
      found.push_back(reinterpret_cast<size_t>(each));
  return found;
}

} // namespace cxxlift
