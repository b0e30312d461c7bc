// Notes what the preprocessor does with each stretch of the headers that join the library.
#pragma once

#include "../optimize_options.h"
#include "nesting.h"
#include "observer.h"
#include "outline.h"

#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/MacroArgs.h"

namespace cxxlift {

// These act where they stand, or what they leave is seen by `has_no_pragma_in_force`.
constexpr llvm::StringLiteral parser_pragmas[] = {"align",
                                                  "comment",
                                                  "endregion",
                                                  "float_control",
                                                  "mark",
                                                  "ms_struct",
                                                  "nounroll",
                                                  "nounroll_and_jam",
                                                  "omp",
                                                  "options",
                                                  "pack",
                                                  "region",
                                                  "unroll",
                                                  "unroll_and_jam",
                                                  "unused",
                                                  "warning",
                                                  "GCC ivdep",
                                                  "GCC nounroll",
                                                  "GCC optimize",
                                                  "GCC pop_options",
                                                  "GCC push_options",
                                                  "GCC target",
                                                  "GCC unroll",
                                                  "GCC visibility",
                                                  "STDC CX_LIMITED_RANGE",
                                                  "STDC FENV_ACCESS",
                                                  "STDC FP_CONTRACT",
                                                  "clang assume_nonnull",
                                                  "clang attribute",
                                                  "clang fp",
                                                  "clang loop",
                                                  "clang optimize",
                                                  "clang section"};

class Reader : public Observer {
  using Kind = Nesting::Kind;

  NestingTracker tracker;
  Fingerprints fingerprints;
  // The places of the current reading's words, and that of the parser's last token if it is one.
  llvm::SmallDenseMap<const clang::IdentifierInfo *, size_t, 32> words;
  std::optional<std::pair<ReadingId, size_t>> last_word;
  // The locations of the current reading, and whether it has yet to give a token.
  clang::SourceLocation::UIntTy begin = 0, end = 0;
  bool is_fresh = false;
  // The header that is about to be entered, if its text is.
  Header *next = nullptr;
  // An outline repeats `#pragma GCC diagnostic`. Of `_Pragma`s only a push or a pop is repeated, so
  // any other must follow a push in its own file.
  bool is_operator = false;
  llvm::SmallVector<clang::FileID> pushes;

  void continue_last_if(bool is_unfinished) {
    if (is_unfinished && current != 0) {
      library.readings[current].continues = current - 1;
      library.readings[current - 1].is_continued = true;
    }
  }

  // Makes the reading of a place the current one. Fails if the place is in a directive.
  bool arrive_at(clang::SourceLocation at) {
    at = sources.getExpansionLoc(at);
    if (at.getOffset() - begin < end - begin)
      return true;
    auto [file, offset] = sources.getDecomposedLoc(at);
    auto visit = library.visits.find(file);
    if (visit == library.visits.end())
      return false;
    Header &header = *visit->second.header;
    std::optional<uint32_t> index = library.stretch_at(header, offset);
    if (!index)
      return false;
    // The arguments of a macro go on after a directive.
    demand(visit->second.readings[*index] == no_reading, Obstacle::Unshareable);
    Stretch &stretch = library.stretches[header.first_stretch + *index];
    begin = at.getOffset() - offset + stretch.begin;
    end = begin + stretch.end - stretch.begin;
    current = visit->second.readings[*index] = library.readings.size();
    stretch.readings.push_back(current);

    Reading &reading = library.readings.emplace_back();
    reading.is_standard = header.is_standard;
    reading.space = tracker.nesting.last(Kind::Namespace).value_or(0);
    reading.linkage = tracker.nesting.last(Kind::Linkage).value_or(0);
    reading.visibility = tracker.nesting.last(Kind::Visibility).value_or(0);
    continue_last_if(tracker.is_unfinished(sema, nullptr));
    if (stretch.is_flat && reading.is_standard && reading.space == 0 &&
        reading.continues == no_reading)
      library.flat_readings.try_emplace(stretch.spelling, current);
    words.clear();
    return is_fresh = true;
  }

  std::optional<size_t> note_word(const clang::Token &token, bool may_be_called) {
    const clang::IdentifierInfo *name =
        token.isAnnotation() || token.is(clang::tok::eof) ? nullptr : token.getIdentifierInfo();
    Reading &reading = library.readings[current];
    // The words are checked as the stretch starts, so none may change its meaning before its use.
    auto restores = [&](const Saving &it) { return name && it.is_pop && it.name == name; };
    demand(llvm::none_of(reading.savings, restores), Obstacle::Unshareable);
    if (!name)
      return std::nullopt;
    auto [entry, is_new] = words.try_emplace(name, reading.words.size());
    if (is_new)
      reading.words.push_back({name, fingerprints.of(sema.PP, *name), false});
    reading.words[entry->second].may_be_called |= may_be_called;
    return entry->second;
  }

  void note_switch(const clang::Token &name) {
    auto visit = library.visits.find(sources.getDecomposedExpansionLoc(name.getLocation()).first);
    if (visit != library.visits.end() && !visit->second.header->is_standard)
      library.switches.insert(name.getIdentifierInfo());
  }

protected:
  Library &library;
  clang::Sema &sema;
  clang::SourceManager &sources;
  ReadingId current = no_reading;

  Reader(Library &library, clang::Sema &sema)
      : library(library), sema(sema), sources(sema.SourceMgr) {}

  bool has_nothing_open() const {
    return tracker.nesting.open.empty() && !tracker.is_unfinished(sema, nullptr) &&
           pushes.empty() && sema.Diags.DiagStateOnPushStack.empty() &&
           sema.AlignPackStack.Stack.empty() && sema.FpPragmaStack.Stack.empty() &&
           !optimize_options::is_any_waived(sema.PP);
  }

public:
  // Hears of each token that the parser gets.
  void take(const clang::Token &token) {
    if (token.is(clang::tok::eof))
      return;
    demand(arrive_at(token.getLocation()), Obstacle::Unshareable);
    if (std::exchange(is_fresh, false))
      continue_last_if(tracker.is_unfinished(sema, &token));
    if (auto last = std::exchange(last_word, {}); last && token.is(clang::tok::l_paren))
      library.readings[last->first].words[last->second].may_be_called = true;
    if (auto place = note_word(token, false))
      last_word = {current, *place};
    if (auto step = tracker.take(token, sema))
      library.readings[current].steps.push_back(*step);
  }

  void InclusionDirective(clang::SourceLocation at, const clang::Token &, llvm::StringRef name,
                          bool, clang::CharSourceRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind kind) override {
    demand(file && clang::SrcMgr::isSystem(kind), Obstacle::Unshareable);
    auto [entry, is_new] = library.headers.try_emplace(file->getName());
    Header &header = entry->second;
    next = &header;
    if (is_new) {
      auto includer = library.visits.find(sources.getFileID(at));
      header.stamp = stamp_of(file->getName());
      header.is_standard =
          (includer != library.visits.end() && includer->second.header->is_standard) ||
          is_standard_header(name, file->getName(), kind,
                             sema.PP.getHeaderSearchInfo().getHeaderSearchOpts().ResourceDir);
    } else if (header.contents && !sources.FileInfos.contains(*file)) {
      demand(is_unchanged(header, file->getName()), Obstacle::Changed);
      bool is_spent = header.is_once || (header.guard && header.guard->hasMacroDefinition());
      substitute_text(sources, *file, is_spent ? "" : *header.contents->getBufferDataIfLoaded());
    }
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID left,
                        clang::SourceLocation) override {
    if (auto visit = library.visits.find(left);
        reason == LexedFileChangeReason::ExitFile && visit != library.visits.end()) {
      auto &known = sema.PP.getHeaderSearchInfo().getFileInfo(*sources.getFileEntryRefForID(left));
      Header &header = *visit->second.header;
      header.is_once = known.isPragmaOnce;
      header.guard = known.getControllingMacro(nullptr);
      const clang::MacroInfo *guard = header.guard ? sema.PP.getMacroInfo(header.guard) : nullptr;
      header.has_been_read |= !guard || sources.getFileID(guard->getDefinitionLoc()) == left;
    }
    Header *header = std::exchange(next, nullptr);
    if (reason != LexedFileChangeReason::EnterFile || !header ||
        sources.getBufferData(file).empty())
      return;
    if (!header->contents) {
      header->contents = const_cast<clang::SrcMgr::ContentCache *>(
          &sources.getSLocEntry(file).getFile().getContentCache());
      make_outline(library, *header, sources.getBufferData(file), sema.getLangOpts());
    }
    library.visits[file] = {header, std::vector(header->stretch_count, no_reading)};
  }

  void FileSkipped(const clang::FileEntryRef &, const clang::Token &,
                   clang::SrcMgr::CharacteristicKind) override {
    next = nullptr;
  }

  // What is pasted or made a string never reaches the parser, but may have been expanded on the
  // way.
  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *arguments) override {
    const clang::MacroInfo &macro = *definition.getMacroInfo();
    demand(!macro.isBuiltinMacro() ||
               !llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__",
                                    "__COUNTER__", "__INCLUDE_LEVEL__"},
                                   name.getIdentifierInfo()->getName()),
           Obstacle::Unshareable);
    if (!arrive_at(name.getLocation()))
      return note_switch(name);
    note_word(name, true);
    for (const clang::Token &token : macro.tokens())
      if (!token.getIdentifierInfo() || macro.getParameterNum(token.getIdentifierInfo()) < 0)
        note_word(token, &token != &macro.tokens().back() && (&token)[1].is(clang::tok::l_paren));
    for (unsigned index = 0; arguments && index < macro.getNumParams(); ++index)
      for (auto *token = arguments->getUnexpArgument(index); token->isNot(clang::tok::eof); ++token)
        note_word(*token, token[1].is(clang::tok::l_paren));
  }

  void Defined(const clang::Token &name, const clang::MacroDefinition &,
               clang::SourceRange) override {
    note_switch(name);
  }
  void Ifdef(clang::SourceLocation, const clang::Token &name,
             const clang::MacroDefinition &) override {
    note_switch(name);
  }
  void Ifndef(clang::SourceLocation, const clang::Token &name,
              const clang::MacroDefinition &) override {
    note_switch(name);
  }

  // Both `#pragma` and `_Pragma` have a lexer that stands just before the pragma's name.
  void PragmaDirective(clang::SourceLocation at, clang::PragmaIntroducerKind introducer) override {
    auto *lexer = static_cast<clang::Lexer *>(sema.PP.getCurrentLexer());
    demand(introducer != clang::PIK___pragma && lexer, Obstacle::Unshareable);
    llvm::StringRef text = lexer->getBuffer().substr(lexer->getCurrentBufferOffset());
    static constexpr llvm::StringLiteral diagnostic[] = {"GCC diagnostic", "clang diagnostic"};
    is_operator = arrive_at(at);
    if (auto saving = Saving::of(text, sema.PP); saving && is_operator)
      return library.readings[current].savings.push_back(*saving);
    demand(!is_operator || is_pragma_among(text, parser_pragmas) ||
               is_pragma_among(text, diagnostic),
           Obstacle::Unshareable);
  }

  void PragmaDiagnosticPush(clang::SourceLocation at, llvm::StringRef) override {
    pushes.push_back(sources.getDecomposedExpansionLoc(at).first);
    if (is_operator)
      library.readings[current].savings.push_back({nullptr, false});
  }
  void PragmaDiagnosticPop(clang::SourceLocation, llvm::StringRef) override {
    demand(!pushes.empty(), Obstacle::Unshareable);
    pushes.pop_back();
    if (is_operator)
      library.readings[current].savings.push_back({nullptr, true});
  }
  void PragmaDiagnostic(clang::SourceLocation at, llvm::StringRef, clang::diag::Severity,
                        llvm::StringRef) override {
    demand(!is_operator ||
               (!pushes.empty() && pushes.back() == sources.getDecomposedExpansionLoc(at).first),
           Obstacle::Unshareable);
  }

  void EmbedDirective(clang::SourceLocation, llvm::StringRef, bool, clang::OptionalFileEntryRef,
                      const clang::LexEmbedParametersResult &) override {
    give_up(Obstacle::Unshareable);
  }

  void met_mark() override { give_up(Obstacle::Unshareable); }
};

} // namespace cxxlift
