// Adds headers to the library, and leaves Clang as if it had read nothing.
//
// They are parsed after all those that it has, with their declarations and macros in sight, so that
// each entity stays one.
#pragma once

#include "engine.h"
#include "wishes.h"

namespace cxxlift {

class Growth final : public clang::DiagnosticConsumer {
  Engine &engine;
  Library &library;
  clang::Sema &sema;
  clang::Preprocessor &preprocessor;
  Recording &recording;
  size_t old_header_count;
  clang::SourceLocation place_of_wishes;
  // The keywords of later standards, each of which is warned of only once.
  std::vector<clang::IdentifierInfo *> future_keywords;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    demand(level < clang::DiagnosticsEngine::Error, Obstacle::Unshareable);
    if (level != clang::DiagnosticsEngine::Note)
      recording.warned(diagnostic.getLocation() == place_of_wishes);
  }

  void swap_macros() {
    clang::Preprocessor::MacroMap &macros = preprocessor.CurSubmoduleState->Macros;
    for (auto &[name, state] : macros)
      const_cast<clang::IdentifierInfo *>(name)->setHasMacroDefinition(false);
    std::swap(macros, library.macros);
    for (auto &[name, state] : macros)
      const_cast<clang::IdentifierInfo *>(name)->setHasMacroDefinition(
          state.getLatest() && state.getLatest()->isDefined());
  }

  // From here on, what is new can be told by its address or its location.
  void draw_line() {
    for (llvm::BumpPtrAllocator *allocator :
         {&sema.Context.getAllocator(), &preprocessor.getIdentifierTable().getAllocator()})
      allocator->CurPtr = allocator->End = nullptr;
    sema.Context.ListNodeFreeList = nullptr;
    library.end_of_memory = arena::seal();
    library.end_of_locations = sema.SourceMgr.getNextLocalOffset();
  }

  // Spares the next compilations a copy of Clang's longest lists.
  void make_room() {
    auto after = [](auto &...lists) { (lists.reserve(lists.size() + lists.size() / 4), ...); };
    after(sema.Context.Types, sema.SourceMgr.LocalSLocEntryTable,
          sema.SourceMgr.LocalLocOffsetTable);
  }

  void forget_directives() {
    swap_macros();
    preprocessor.PragmaPushMacroInfo.clear();
    preprocessor.AnnotationInfos.clear();
    preprocessor.TokenCount = 0;
    for (clang::IdentifierInfo *name : future_keywords)
      name->setIsFutureCompatKeyword(true);
    for (auto &entry : preprocessor.getIdentifierTable()) {
      clang::IdentifierInfo &name = *entry.second;
      if (name.isPoisoned() && !name.getName().starts_with("__VA_"))
        name.setIsPoisoned(false);
      if (name.isDeprecatedMacro() || name.isRestrictExpansion() || name.isFinal()) {
        name.setIsDeprecatedMacro(false);
        name.setIsRestrictExpansion(false);
        name.setIsFinal(false);
      }
    }
  }

  void forget_declarations() {
    // C++ needs only the tables of namespaces, and not the chains of identifiers, to find a global.
    for (clang::Decl *decl : llvm::to_vector(sema.TUScope->decls())) {
      auto *named = llvm::cast<clang::NamedDecl>(decl);
      if (named->getDeclName() &&
          llvm::is_contained(sema.IdResolver.decls(named->getDeclName()), named))
        sema.IdResolver.RemoveDecl(named);
      sema.TUScope->RemoveDecl(decl);
    }
    library.hide_all();
    engine.unit().instances = {};
    // What Sema looks up once, in order to fail if a header is missing.
    sema.StdInitializerList = sema.StdTypeIdentity = sema.StdCoroutineTraitsCache = nullptr;
    sema.CXXTypeInfoDecl = sema.StdSourceLocationImplDecl = nullptr;
    sema.FullyCheckedComparisonCategories.reset();
    sema.Context.CompCategories.Data.clear();
    // What it would warn of at the end, if that were not in system headers.
    sema.UnusedFileScopedDecls = {};
    sema.DelegatingCtorDecls = {};
    sema.UnusedLocalTypedefNameCandidates.clear();
    sema.UnusedPrivateFields.clear();
    sema.UndefinedButUsed.clear();
    sema.DeleteExprs.clear();
    sema.RefsMinusAssignments.clear();
  }

public:
  Growth(Engine &engine, const clang::CompilerInvocation &options)
      : engine(engine), library(engine.library), sema(engine.compiler.getSema()),
        preprocessor(sema.PP), recording(*new Recording(library, engine.unit())),
        old_header_count(library.headers.size()) {
    for (auto &entry : preprocessor.getIdentifierTable())
      if (entry.second->isFutureCompatKeyword())
        future_keywords.push_back(entry.second);
    engine.adopt(options, *this);
    engine.attach(recording);
    observer = lookup_observer = &recording;
    preprocessor.setTokenWatcher([this](const clang::Token &token) { recording.take(token); });
    sema.SourceMgr.setMainFileID(engine.add_text(""));
    if (library.end_of_memory != 0) {
      swap_macros();
      library.show_all();
      return;
    }
    for (auto &[name, state] : preprocessor.CurSubmoduleState->Macros)
      library.macros.try_emplace(name, state.getLatest());
    recording.begin_header();
    engine.parse_predefines();
    // This keeps the library's configuration out of the pragmas and linkages of its other headers.
    add("cstddef");
    // And this keeps the basic algorithms out of those of <cmath>.
    if (sema.getLangOpts().CPlusPlus17)
      add("array");
  }

  void add(llvm::StringRef name) {
    draw_line();
    clang::FileID file = engine.add_text(
        ("#if __has_include(<" + name + ">)\n#include <" + name + ">\n#endif\n").str());
    recording.begin_header();
    engine.parse(file);
    recording.end_header(sema.SourceMgr.getLocForStartOfFile(file));
  }

  // Makes the instantiations of a list.
  void grant(llvm::ArrayRef<uint32_t> wishes) {
    place_of_wishes = sema.SourceMgr.getLocForStartOfFile(engine.add_text(""));
    clang::EnterExpressionEvaluationContext evaluated(
        sema, clang::Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    recording.begin_header();
    WishReader(sema, place_of_wishes).request(wishes);
    recording.end_header(place_of_wishes);
  }

  // Gives whether there are new headers.
  bool end() {
    observer = lookup_observer = nullptr;
    preprocessor.setTokenWatcher({});
    sema.Context.setASTMutationListener(nullptr);
    forget_directives();
    forget_declarations();
    bool has_grown = library.headers.size() != old_header_count;
    if (has_grown)
      make_room();
    draw_line();
    return has_grown;
  }
};

} // namespace cxxlift
