// Compiles a file in the engine: first its leading directives, in any number of pieces after each
// of which the arena may be saved, and then the rest.
#pragma once

#include "census.h"
#include "engine.h"

#include "clang/Basic/DiagnosticLex.h"

namespace cxxlift {

// Holds diagnostics back until it is known that they are those of a compilation without the cache.
class Compilation final : public clang::DiagnosticConsumer {
  // Some of the source's directives, one to a line.
  struct Piece {
    clang::FileID file;
    size_t first_directive;
  };

  // Notices what a later process would have to expand otherwise.
  struct Clock final : clang::PPCallbacks {
    bool has_been_read = false;

    void MacroExpands(const clang::Token &name, const clang::MacroDefinition &macro,
                      clang::SourceRange, const clang::MacroArgs *) override {
      has_been_read |=
          macro.getMacroInfo()->isBuiltinMacro() &&
          llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"},
                             name.getIdentifierInfo()->getName());
    }
  };

  Engine &engine;
  clang::CompilerInstance &compiler;
  clang::SourceManager &sources;
  std::string held;
  llvm::raw_string_ostream messages{held};
  clang::TextDiagnosticPrinter printer;
  DependencyLog dependencies;
  Inclusion *inclusion = nullptr;
  Clock *clock = new Clock;
  std::vector<Piece> pieces;
  size_t directive_count = 0;
  std::vector<uint32_t> lines;
  bool is_accepted = false;

  llvm::StringRef source() const { return compiler.getFrontendOpts().Inputs[0].getFile(); }

  // A diagnostic quotes the text at a place, with the includes and the macros that lead there.
  void check_place(clang::SourceLocation at) const {
    if (at.isInvalid())
      return;
    demand(!engine.library.covers(at), Obstacle::Warning);
    if (at.isMacroID()) {
      check_place(sources.getImmediateSpellingLoc(at));
      return check_place(sources.getImmediateExpansionRange(at).getBegin());
    }
    clang::FileID file = sources.getFileID(at);
    demand(llvm::none_of(pieces, [&](auto &it) { return it.file == file; }), Obstacle::Prefix);
    for (; inclusion && file.isValid(); file = sources.getFileID(sources.getIncludeLoc(file)))
      demand(!inclusion->is_outline(file), Obstacle::Warning);
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &diagnostic) override {
    if (!is_accepted) {
      // Suggestions come from everything that has been read, and a keyword is warned of only once.
      demand(level < clang::DiagnosticsEngine::Error, Obstacle::Error);
      demand(!inclusion || !llvm::is_contained(
                               {clang::diag::warn_cxx11_keyword, clang::diag::warn_cxx20_keyword},
                               diagnostic.getID()),
             Obstacle::Warning);
      check_place(diagnostic.getLocation());
    }
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    printer.HandleDiagnostic(level, diagnostic);
  }

  void BeginSourceFile(const clang::LangOptions &language, const clang::Preprocessor *it) override {
    printer.BeginSourceFile(language, it);
  }

  // Quoted names are searched for beside the source, whose directory is spelled as in its name.
  clang::FileID add_in_place_of_source(llvm::StringRef text) {
    std::string name = (source().take_front(source().rfind('/') + 1) + prefix_name).str();
    return engine.add_text(text, compiler.getFileManager().getVirtualFileRef(name, 0, 0));
  }

  // Makes each directive seem to stand on its line of the source.
  void place(const Piece &piece) {
    llvm::StringRef text = sources.getBufferData(piece.file);
    sources.getLineTable().LineEntries.erase(piece.file);
    size_t directive = piece.first_directive;
    for (size_t offset = 0; offset < text.size(); offset = text.find('\n', offset) + 1)
      // A note gives the number of the line after its own.
      sources.AddLineNote(sources.getComposedLoc(piece.file, offset), lines[directive++] + 1,
                          sources.getLineTableFilenameID(source()), false, false,
                          clang::SrcMgr::C_User);
  }

  // The code of an error points into a shared library, which another process has elsewhere.
  template <class Entries> static void forget_failures(Entries &entries) {
    for (auto entry = entries.begin(); entry != entries.end();)
      if (auto here = entry++; !here->second)
        entries.remove(&*here);
  }

public:
  Compilation(Engine &engine, bool shares_only_standard)
      : engine(engine), compiler(engine.compiler), sources(compiler.getSourceManager()),
        printer(messages, compiler.getDiagnosticOpts()) {
    messages.enable_colors(true);
    compiler.setVerboseOutputStream(messages);
    if (engine.library.end_of_memory != 0)
      inclusion = new Inclusion(engine.library, engine.unit(), shares_only_standard);
  }

  bool has_messages() const { return !held.empty(); }
  bool has_used_other_libraries() const {
    return inclusion && inclusion->has_used_other_libraries();
  }

  // Reads the options and the predefined macros.
  void begin(const Job &job) {
    engine.adopt(job.invocation, *this);
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    dependencies.attachToPreprocessor(preprocessor);
    preprocessor.addPPCallbacks(std::unique_ptr<Clock>(clock));
    preprocessor.addPPCallbacks(std::make_unique<Census>(preprocessor, [this](clang::FileID file) {
      return inclusion && inclusion->is_outline(file);
    }));
    if (inclusion)
      engine.attach(*inclusion);
    resume(job, {});
    sources.setMainFileID(add_in_place_of_source(""));
    engine.parse_predefines();
    demand(!clock->has_been_read, Obstacle::Prefix);
  }

  // Goes on for a job that has the same options and leading directives, perhaps in another file.
  // It is given the line of each.
  void resume(const Job &job, llvm::ArrayRef<uint32_t> source_lines) {
    observer = inclusion;
    availability = inclusion ? &inclusion->get_availability() : nullptr;
    compiler.getFrontendOpts().Inputs = job.invocation.getFrontendOpts().Inputs;
    compiler.getCodeGenOpts().MainFileName = job.invocation.getCodeGenOpts().MainFileName;
    const clang::DiagnosticOptions &shown = job.invocation.getDiagnosticOpts();
    compiler.getDiagnosticOpts().MessageLength = shown.MessageLength;
    compiler.getDiagnosticOpts().ShowColors = shown.ShowColors;
    compiler.getDiagnostics().setShowColors(shown.ShowColors);
    lines = source_lines;
    for (const Piece &piece : pieces)
      place(piece);
  }

  void parse_directives(llvm::StringRef text) {
    pieces.push_back({add_in_place_of_source(text), directive_count});
    directive_count += text.count('\n');
    place(pieces.back());
    engine.parse(pieces.back().file);
    demand(!clock->has_been_read, Obstacle::Prefix);
  }

  void prepare_for_saving() {
    clang::FileManager &files = compiler.getFileManager();
    forget_failures(files.SeenFileEntries);
    forget_failures(files.SeenDirEntries);
  }

  // Parses the source, but for its first bytes, and judges the result.
  void parse_rest(llvm::StringRef skipped) {
    auto file = compiler.getFileManager().getOptionalFileRef(source(), true);
    demand(file && !sources.FileInfos.contains(*file), Obstacle::Prefix);
    clang::FileID main = sources.createFileID(*file, {}, clang::SrcMgr::C_User);
    demand(main.isValid() && sources.getBufferData(main).starts_with(skipped), Obstacle::Error);
    sources.setMainFileID(main);
    compiler.getPreprocessor().markIncluded(*file);
    engine.parse(main, skipped.size());
    engine.end_unit();
    demand(!compiler.getASTContext().getCurrentNamedModule(), Obstacle::Error);
    if (inclusion)
      inclusion->judge();
  }

  // Hands the unit over, and says and writes what Clang would.
  void accept(const Job &job) {
    is_accepted = true;
    way_out = nullptr;
    observer = nullptr;
    compiler.getASTContext().setASTMutationListener(nullptr);
    llvm::errs() << std::exchange(held, {});
    list_wishes(engine.unit());
    job.consume(engine.unit());
    if (auto &options = job.invocation.getDependencyOutputOpts(); !options.OutputFile.empty())
      dependencies.write(options, source(), compiler.getDiagnostics());
    compiler.printDiagnosticStats();
    llvm::errs() << held;
    job.outcome = getNumErrors() == 0;
  }
};

} // namespace cxxlift
