// An instance of Clang that lives in the arena, and parses one piece of text after another.
//
// Between two pieces nothing of it is on the stack, so the arena can be saved there, and a later
// process can go on from it. What it holds must therefore never point out of the arena, except into
// the program itself, and it must have no file open.
#pragma once

#include "files.h"
#include "inclusion.h"
#include "pieces.h"
#include "recorder.h"
#include "recording.h"

#include "clang/Basic/SourceManagerInternals.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"

// What is kept, renewed or cleared here and in growth.h follows the data members of Clang 22's
// CompilerInstance, Preprocessor, HeaderSearch, FileManager, SourceManager, DiagnosticsEngine and
// Sema.
static_assert(CLANG_VERSION_MAJOR == 22, "go through those for this version of Clang");

namespace cxxlift {

// Puts a new object in the place of one that others refer to. What the old one owned stays valid.
template <class T, class... Arguments> void renew(T &object, Arguments &&...arguments) {
  new (&object) T(std::forward<Arguments>(arguments)...);
}

// The options of the language that change only macros, or what translation does.
inline void copy_late_options(const clang::LangOptions &from, clang::LangOptions &to) {
  to.PICLevel = from.PICLevel;
  to.PIE = from.PIE;
  to.SemanticInterposition = from.SemanticInterposition;
  to.HalfNoSemanticInterposition = from.HalfNoSemanticInterposition;
  to.POSIXThreads = from.POSIXThreads;
  to.InlineVisibilityHidden = from.InlineVisibilityHidden;
  to.setStackProtector(from.getStackProtector());
  to.setValueVisibilityMode(from.getValueVisibilityMode());
  to.setTypeVisibilityMode(from.getTypeVisibilityMode());
}

class Engine {
  class Relay final : public Recorder {
  public:
    using Recorder::Recorder;
    Unit &get_unit() { return unit; }

    clang::ASTMutationListener *GetASTMutationListener() override { return observer; }

    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
      for (const clang::Decl *decl : group)
        if (observer)
          observer->handed(*decl);
      return Recorder::HandleTopLevelDecl(group);
    }
  };

  struct MarkHandler final : clang::PragmaHandler {
    MarkHandler() : PragmaHandler(mark_pragma) {}

    void HandlePragma(clang::Preprocessor &, clang::PragmaIntroducer, clang::Token &) override {
      demand(observer, Obstacle::Unsuitable);
      observer->met_mark();
    }
  };

  PieceParser *parser = nullptr;
  Relay *relay = nullptr;
  // The state of the warnings that the command line gives.
  clang::DiagnosticsEngine::DiagState *first_warnings = nullptr;

  // The states that the library's pragmas made keep what the pragmas said.
  void set_warnings(clang::DiagnosticConsumer &client) {
    clang::DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
    diagnostics.setClient(&client, false);
    diagnostics.NumWarnings = 0;
    diagnostics.LastDiagLevel = clang::DiagnosticsEngine::Ignored;
    auto &by_place = diagnostics.DiagStatesByLoc;
    renew(*first_warnings, *diagnostics.getDiagnosticIDs());
    by_place.CurDiagState = first_warnings;
    by_place.CurDiagStateLoc = {};
    if (auto outside = by_place.Files.find({}); outside != by_place.Files.end())
      outside->second.StateTransitions.assign(1, {first_warnings, 0});
    clang::ProcessWarningOptions(diagnostics, compiler.getDiagnosticOpts(),
                                 compiler.getVirtualFileSystem());
    for (auto &state : diagnostics.DiagStates) {
      if (&state == first_warnings)
        continue;
      auto old = std::move(state.DiagMap);
      renew(state, *first_warnings);
      for (auto [id, mapping] : old)
        if (mapping.isPragma())
          state.setMapping(id, mapping);
    }
  }

public:
  clang::CompilerInstance compiler;
  Library library;

  explicit Engine(const clang::CompilerInvocation &invocation)
      : compiler(std::make_shared<clang::CompilerInvocation>(invocation)) {
    compiler.getDependencyOutputOpts() = {};
    compiler.getDiagnosticOpts() = {};
    compiler.createVirtualFileSystem(llvm::makeIntrusiveRefCnt<ArenaFileSystem>());
    compiler.createDiagnostics(new clang::IgnoringDiagConsumer, false);
    first_warnings = compiler.getDiagnostics().GetCurDiagState();
    demand(create_context(compiler), Obstacle::Error);
    compiler.setASTConsumer(std::unique_ptr<Relay>(relay = new Relay(compiler)));
    compiler.createSema(clang::TU_Complete, nullptr);
    parser = new PieceParser(compiler);
    // The handlers are judged at the first pragma, and ours is not one to be refused.
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.getPPCallbacks()->PragmaDirective({}, clang::PIK_HashPragma);
    preprocessor.AddPragmaHandler(new MarkHandler);
    demand(compiler.getDiagnostics().getNumWarnings() == 0, Obstacle::Unsuitable);
  }

  static Engine *&current() { return reinterpret_cast<Engine *&>(arena::root()); }

  Unit &unit() { return relay->get_unit(); }

  // Takes the options of another job, whose language and target are the same, and forgets all
  // files.
  void adopt(const clang::CompilerInvocation &job, clang::DiagnosticConsumer &client) {
    compiler.getHeaderSearchOpts() = job.getHeaderSearchOpts();
    renew(compiler.getPreprocessorOpts(), job.getPreprocessorOpts());
    compiler.getDiagnosticOpts() = job.getDiagnosticOpts();
    compiler.getCodeGenOpts() = job.getCodeGenOpts();
    compiler.getFrontendOpts() = job.getFrontendOpts();
    compiler.getFileSystemOpts() = job.getFileSystemOpts();
    copy_late_options(job.getLangOpts(), compiler.getLangOpts());
    set_warnings(client);

    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    clang::SourceManager &sources = compiler.getSourceManager();
    renew(compiler.getFileManager(), compiler.getFileSystemOpts(),
          compiler.getVirtualFileSystemPtr());
    compiler.getFileManager().Retain();
    renew(sources.FileInfos);
    renew(preprocessor.IncludedFiles);
    renew(preprocessor.RecordedSkippedRanges);
    clang::HeaderSearch &search = preprocessor.getHeaderSearchInfo();
    renew(search, compiler.getHeaderSearchOpts(), sources, compiler.getDiagnostics(),
          compiler.getLangOpts(), &compiler.getTarget());
    clang::ApplyHeaderSearchOptions(search, compiler.getHeaderSearchOpts(), compiler.getLangOpts(),
                                    compiler.getTarget().getTriple());
    clang::InitializePreprocessor(preprocessor, compiler.getPreprocessorOpts(),
                                  compiler.getPCHContainerReader(), compiler.getFrontendOpts(),
                                  compiler.getCodeGenOpts());
    (void)preprocessor.Callbacks.release();
    for (auto &collector : compiler.DependencyCollectors)
      collector->attachToPreprocessor(preprocessor);
    client.BeginSourceFile(compiler.getLangOpts(), &preprocessor);
  }

  // The preprocessor owns it from now on.
  void attach(Observer &attached) {
    compiler.getPreprocessor().addPPCallbacks(std::unique_ptr<clang::PPCallbacks>(&attached));
    compiler.getASTContext().setASTMutationListener(&attached);
  }

  // Text that no file includes.
  clang::FileID add_text(llvm::StringRef text, clang::OptionalFileEntryRef as = std::nullopt) {
    clang::SourceManager &sources = compiler.getSourceManager();
    auto buffer = PieceParser::buffer(text);
    if (!as)
      return sources.createFileID(std::move(buffer));
    // The search for a quoted name takes it for granted that the includer is known.
    compiler.getPreprocessor().getHeaderSearchInfo().getFileInfo(*as);
    auto *contents = new clang::SrcMgr::ContentCache(*as);
    contents->setBuffer(std::move(buffer));
    return sources.createFileIDImpl(*contents, as->getName(), {}, clang::SrcMgr::C_User, 0, 0);
  }

  void parse_predefines() {
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    parse(preprocessor.PredefinesFileID = add_text(preprocessor.getPredefines()));
  }

  void parse(clang::FileID file, unsigned skipped = 0) {
    demand(parser->parse(file, skipped), Obstacle::Error);
  }

  void end_unit() { parser->end_unit(); }
};

} // namespace cxxlift
