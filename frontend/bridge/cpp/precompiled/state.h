// The account of what Clang remembers at the end of a header, and of what becomes of each part when
// the header is precompiled. It covers the data members of Clang 22's Preprocessor, Parser, Sema
// and ASTContext, and those of its other classes that a header can change.
//
// A part is one of these:
//
//   saved     Clang writes it and reads it back.
//   noted     It travels in a note (notes.h).
//   at rest   It must be as it was before the header, or the header is not used (`is_at_rest`).
//   assumed   What it rests on is noted, and checked against the rest of the file (assumptions.h).
//   derived   It is a cache, which is filled again with the same answers.
//
// Preprocessor, HeaderSearch and SourceManager
//   Macros and their history, __COUNTER__, poisoned and reverted identifiers     saved
//   Include guards, #pragma once, system_header, unsafe_buffer_usage regions     saved
//   #line and line markers, but not the names in them                            saved
//   The spelling of each file's name, which Clang makes absolute                 noted
//   The push_macro stacks; the count of tokens                                   noted
//   Macros that are deprecated, restricted or final                              noted
//   assume_nonnull, and the floating-point evaluation method                     at rest
//   The date, the time and the name of the main file                             never expanded
//   Whether a later standard's keyword has been warned of                        `may_differ`
//   Whether a module declaration may still come                                  `Referee`
//   Open conditionals, includes and macro expansions                             end with a file
//   include_alias, arc_cf_code_audited, and the state of any other pragma        `is_accounted_for`
//
// DiagnosticsEngine
//   Which warnings are on at each place                                          saved
//   The same, in the files that -include names                                   at rest
//   The stack of `diagnostic push`                                               at rest
//   Anything that has been reported                                              at rest
//
// Parser
//   Open brackets, classes, templates and tentative parses                       errors at the end
//   Contextual keywords and revertible traits                                    derived
//
// Sema and ASTContext
//   Declarations, types, comments, key functions, and the numbers that lambdas,
//   unnamed types and local statics have been given                              saved
//   The next such number. Only that of lambdas goes on after a scope has ended   assumed
//   The expression of an #embed                                                  `EmbedInspector`
//   Members that share the name `_`                                              `has_placeholders`
//   The order of a template's specialisations, which debug information follows   noted
//   The way from a class to the lambda that it derives from and passes as `this` at rest
//   Pending and late-parsed instantiations, vtables in use, unused declarations
//   and typedefs, undefined but used functions, delegating constructors, delete
//   expressions, function effects, known namespaces, the declarations of `std`   saved
//   What the consumer was handed, in order: definitions, aliases, weak
//   references, top-level assembly and vtables                                   noted
//   The fields that -Wunused-private-field watches                               noted
//   pack, align, ms_struct, GCC visibility, clang attribute, section, optimize,
//   float_control, clang fp and STDC; weak and redefine_extname before their
//   declarations; the aliases that weak makes                                    at rest
//   The kinds of named sections, type tags, the order of locks, warnings kept
//   for the end of the file, delayed exception specifications                    at rest
//   What deduction held back to report if a specialisation is used               noted
//   Whether constraints are satisfied                                            assumed
//   What was instantiated before the end of the file (early.h)                   assumed
//   Layouts, and the warnings that they draw                                     `LayoutWarnings`
//   Special members, subsumption, normal forms, deduction candidates, linkage    derived
//   Function scopes, evaluation contexts and the stack of instantiations         end with a declaration
//   Typo correction, and whatever else follows an error                          `may_differ`
//   Tentative definitions, in a header of C that the user precompiles            saved
//   Modules, other languages, Microsoft's pragmas                                not used, or refused
#pragma once

#include "notes.h"
#include "reveal.h"

#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/SourceManagerInternals.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

static_assert(CLANG_VERSION_MAJOR == 22, "go through the account above for this version of Clang");

namespace cxxlift {

namespace hidden {
CXXLIFT_REVEAL(Preprocessor, PragmaPushMacroInfo);
CXXLIFT_REVEAL(Preprocessor, TokenCount);
CXXLIFT_REVEAL(DiagnosticsEngine, DiagStateOnPushStack);
CXXLIFT_REVEAL(DiagnosticsEngine, GetCurDiagState);
CXXLIFT_REVEAL(Sema, TypeTagForDatatypeMagicValues);
CXXLIFT_REVEAL(SourceManager, getOrCreateContentCache);
} // namespace hidden

// Whether the account covers a pragma, given the text that follows `#pragma`.
inline bool is_accounted_for(llvm::StringRef text) {
  static constexpr llvm::StringLiteral known[] = {
      // These act where they stand, if at all.
      "comment", "detect_mismatch", "endregion", "mark", "message", "nounroll", "nounroll_and_jam",
      "omp", "region", "unroll", "unroll_and_jam", "unused", "warning", "GCC ivdep", "GCC nounroll",
      "GCC unroll", "GCC warning", "clang loop",
      // Clang has no handler for these of g++'s.
      "GCC optimize", "GCC pop_options", "GCC push_options", "GCC target",
      // What these leave is saved or noted.
      "once", "pop_macro", "push_macro", "GCC poison", "GCC system_header", "clang deprecated",
      "clang final", "clang poison", "clang restrict_expansion", "clang system_header",
      "clang unsafe_buffer_usage",
      // What these leave is checked by `is_at_rest`.
      "align", "float_control", "ms_struct", "options", "pack",
      "redefine_extname", "weak", "GCC diagnostic", "GCC visibility", "STDC CX_LIMITED_RANGE",
      "STDC FENV_ACCESS", "STDC FP_CONTRACT", "clang assume_nonnull",
      "clang attribute", "clang diagnostic", "clang fp", "clang optimize", "clang section"};
  auto next_word = [&] {
    text = text.ltrim(" \t");
    llvm::StringRef word = text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    text = text.drop_front(word.size());
    return word.str();
  };
  std::string first = next_word(), second = next_word();
  return llvm::is_contained(known, first) || llvm::is_contained(known, first + " " + second);
}

inline bool is_at_rest(clang::Sema &sema) {
  const clang::Preprocessor &preprocessor = sema.PP;
  auto is_unused = [](auto &stack) { return stack.Stack.empty() && !stack.hasValue(); };
  auto has_entries = [](auto &pair) { return !pair.second.empty(); };
  return preprocessor.getPragmaAssumeNonNullLoc().isInvalid() &&
         preprocessor.getLastFPEvalPragmaLocation().isInvalid() &&
         (sema.Diags.*member(hidden::DiagStateOnPushStack())).empty() &&
         is_unused(sema.AlignPackStack) && !sema.MSStructPragmaOn && !sema.VisContext &&
         sema.PragmaAttributeStack.empty() && sema.OptimizeOffPragmaLocation.isInvalid() &&
         !sema.PragmaClangBSSSection.Valid && !sema.PragmaClangDataSection.Valid &&
         !sema.PragmaClangRodataSection.Valid && !sema.PragmaClangRelroSection.Valid &&
         !sema.PragmaClangTextSection.Valid && is_unused(sema.FpPragmaStack) &&
         llvm::none_of(sema.WeakUndeclaredIdentifiers, has_entries) &&
         sema.WeakTopLevelDecls().empty() && sema.ExtnameUndeclaredIdentifiers.empty() &&
         sema.Context.SectionInfos.empty() && sema.Context.LambdaCastPaths.empty() &&
         !(sema.*member(hidden::TypeTagForDatatypeMagicValues())) && !sema.ThreadSafetyDeclCache &&
         sema.ExcessPrecisionNotSatisfied.empty() &&
         sema.DelayedOverridingExceptionSpecChecks.empty() &&
         sema.DelayedEquivalentExceptionSpecChecks.empty();
}

// Which warnings are on. A pragma changes this, and a `pop` changes it back.
inline const void *warning_state(const clang::DiagnosticsEngine &diagnostics) {
  return (diagnostics.*member(hidden::GetCurDiagState()))();
}

// Notices what the preprocessor does that the account has no room for.
class PreprocessorInspector final : public clang::PPCallbacks {
  clang::Preprocessor &preprocessor;
  bool &is_faithful;

public:
  PreprocessorInspector(clang::Preprocessor &preprocessor, bool &is_faithful)
      : preprocessor(preprocessor), is_faithful(is_faithful) {}

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &macro,
                    clang::SourceRange, const clang::MacroArgs *) override {
    is_faithful &= !macro.getMacroInfo()->isBuiltinMacro() ||
                   !llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"},
                                       name.getIdentifierInfo()->getName());
  }

  // Both `#pragma` and `_Pragma` have a lexer that stands just before the pragma's name.
  void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind introducer) override {
    auto *lexer = static_cast<clang::Lexer *>(preprocessor.getCurrentLexer());
    is_faithful &= introducer != clang::PIK___pragma && lexer &&
                   is_accounted_for(lexer->getBuffer().substr(lexer->getCurrentBufferOffset()));
  }
};

// Clang reads the expression of an `#embed` back as one of another class, and then crashes.
class EmbedInspector final : public clang::PPCallbacks {
  bool &is_faithful;

public:
  explicit EmbedInspector(bool &is_faithful) : is_faithful(is_faithful) {}

  void EmbedDirective(clang::SourceLocation, llvm::StringRef, bool, clang::OptionalFileEntryRef,
                      const clang::LexEmbedParametersResult &) override {
    is_faithful = false;
  }
};

// Clang reads the members of a class that are all named `_` back as one.
inline bool has_placeholders(const clang::TagDecl &tag) {
  auto *record = llvm::dyn_cast<clang::RecordDecl>(&tag);
  return record && llvm::count_if(record->decls(), [](const clang::Decl *member) {
                     auto *field = llvm::dyn_cast<clang::ValueDecl>(member);
                     return field && field->getIdentifier() && field->getIdentifier()->isPlaceholder() &&
                            llvm::isa<clang::FieldDecl, clang::IndirectFieldDecl>(field);
                   }) > 1;
}

// A class may be laid out for the first time during translation, when it is too late to start again
// and give its warning the right chain of includes.
class LayoutWarnings final : public clang::PPCallbacks {
  clang::DiagnosticsEngine &diagnostics;
  bool &is_faithful;

  void check() {
    using namespace clang::diag;
    for (unsigned warning : {warn_padded_struct_anon_bitfield, warn_padded_struct_anon_field,
                             warn_padded_struct_bitfield, warn_padded_struct_field,
                             warn_padded_struct_size, warn_unnecessary_packed})
      is_faithful &= diagnostics.isIgnored(warning, {});
  }

public:
  LayoutWarnings(clang::DiagnosticsEngine &diagnostics, bool &is_faithful)
      : diagnostics(diagnostics), is_faithful(is_faithful) {
    check();
  }

  void PragmaDiagnostic(clang::SourceLocation, llvm::StringRef, clang::diag::Severity,
                        llvm::StringRef) override {
    check();
  }

  // This warning is part of -Wall, so it counts only for the classes that it could be about.
  static bool may_concern(const clang::TagDecl &tag) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
    return record && record->hasAttr<clang::PackedAttr>() && !record->isPOD() &&
           !record->getASTContext().getDiagnostics().isIgnored(clang::diag::warn_unpacked_field,
                                                               record->getLocation());
  }
};

// An error that nobody sees, which keeps Sema's consumers from doing their work.
inline unsigned giving_up(clang::DiagnosticsEngine &diagnostics) {
  return diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "abandoned");
}

// Whether a diagnostic in the rest of a file might be absent, or read otherwise, without the header
// precompiled. One that points into the header would show the wrong chain of includes. An error's
// suggestions depend on what has been read from the header. A keyword is warned of only once, perhaps
// unseen in a system header. And with a precompiled header Clang does not colour the quoted source.
inline bool may_differ(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) {
  clang::SourceLocation at = diagnostic.getLocation();
  return level >= clang::DiagnosticsEngine::Error || at.isInvalid() || at.isMacroID() ||
         diagnostic.getSourceManager().isLoadedSourceLocation(at) ||
         diagnostic.getID() == clang::diag::warn_cxx11_keyword ||
         diagnostic.getID() == clang::diag::warn_cxx20_keyword ||
         diagnostic.getDiags()->getDiagnosticOptions().ShowColors;
}

// The definitions that a macro has had, newest first, after a null that stands for none.
inline std::vector<clang::MacroInfo *> history_of(clang::Preprocessor &preprocessor,
                                                  const clang::IdentifierInfo &name) {
  std::vector<clang::MacroInfo *> history{nullptr};
  for (auto *step = preprocessor.getLocalMacroDirectiveHistory(&name); step; step = step->getPrevious())
    if (auto *definition = llvm::dyn_cast<clang::DefMacroDirective>(step))
      history.push_back(definition->getInfo());
  return history;
}

// Notes each definition on a stack by its place in the macro's history. Clang saves that history only
// as far back as the last builtin definition, so this fails if there is one.
inline bool note_pushed_macros(clang::Preprocessor &preprocessor, Notes &notes) {
  for (auto &[name, stack] : preprocessor.*member(hidden::PragmaPushMacroInfo())) {
    auto history = history_of(preprocessor, *name);
    if (llvm::any_of(history, [](auto *macro) { return macro && macro->isBuiltinMacro(); }))
      return false;
    for (clang::MacroInfo *pushed : stack) {
      notes.add(Note::PushedMacros, name->getName());
      notes.add(Note::PushedMacroAges, uint64_t(llvm::find(history, pushed) - history.begin()));
    }
  }
  return true;
}

inline void restore_pushed_macros(clang::Preprocessor &preprocessor, const Notes &notes) {
  auto names = notes.names(Note::PushedMacros);
  auto ages = notes.numbers(Note::PushedMacroAges);
  for (auto [text, age] : llvm::zip(names, ages)) {
    clang::IdentifierInfo *name = preprocessor.getIdentifierInfo(text);
    clang::MacroInfo *pushed = history_of(preprocessor, *name).at(age);
    if (pushed)
      pushed->setIsAllowRedefinitionsWithoutWarning(true);
    (preprocessor.*member(hidden::PragmaPushMacroInfo()))[name].push_back(pushed);
  }
}

// The entries of `#line` and its like that name a file. Their order survives precompiling.
inline std::vector<clang::LineEntry *> named_line_entries(clang::SourceManager &sources) {
  std::vector<clang::LineEntry *> found;
  for (auto &[file, entries] : sources.getLineTable())
    for (clang::LineEntry &entry : entries)
      if (entry.FilenameID >= 0)
        found.push_back(&entry);
  return found;
}

inline void note_state(clang::Sema &sema, Notes &notes) {
  clang::SourceManager &sources = sema.SourceMgr;
  for (auto &[file, contents] : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end()))
    if (!contents->BufferOverridden)
      notes.add(Note::FileNames, contents->OrigEntry->getName());
  for (const clang::LineEntry *entry : named_line_entries(sources))
    notes.add(Note::LineNames, sources.getLineTable().getFilename(entry->FilenameID));
  for (auto &entry : sema.PP.getIdentifierTable())
    if (const clang::IdentifierInfo &name = *entry.second;
        name.isDeprecatedMacro() || name.isRestrictExpansion() || name.isFinal())
      notes.add(Note::AnnotatedMacros, name.getName());
  // The count includes the end of the file.
  notes.add(Note::TokenCount, uint64_t(sema.PP.getTokenCount() - 1));
  for (const clang::NamedDecl *field : sema.UnusedPrivateFields)
    notes.add(Note::UnusedPrivateFields, *field);
  auto is_shown = [&](const clang::PartialDiagnosticAt &held) {
    return sema.Diags.getDiagnosticLevel(held.second.getDiagID(), held.first) >
           clang::DiagnosticsEngine::Note;
  };
  for (auto &[specialisation, held] : sema.SuppressedDiagnostics)
    if (llvm::any_of(held, is_shown))
      notes.add(Note::WithHeldDiagnostics, *specialisation);
}

// Puts back what `note_state` took, before the first token is read. Fails if it cannot. In place of
// a diagnostic goes one that makes the file be parsed again.
inline bool restore_state(clang::Sema &sema, const Notes &notes) {
  clang::SourceManager &sources = sema.SourceMgr;
  // A file keeps the name under which the source manager first hears of it.
  for (llvm::StringRef name : notes.names(Note::FileNames)) {
    auto file = sources.getFileManager().getOptionalFileRef(name);
    if (!file || sources.isMainFile(file->getFileEntry()))
      return false;
    (sources.*member(hidden::getOrCreateContentCache()))(*file, false).OrigEntry = *file;
  }
  auto entries = named_line_entries(sources);
  auto names = notes.names(Note::LineNames);
  if (entries.size() != names.size())
    return false;
  for (auto [entry, name] : llvm::zip(entries, names))
    entry->FilenameID = sources.getLineTableFilenameID(name);
  for (llvm::StringRef name : notes.names(Note::AnnotatedMacros)) {
    clang::IdentifierInfo *macro = sema.PP.getIdentifierInfo(name);
    macro->setIsDeprecatedMacro(true);
    macro->setIsRestrictExpansion(true);
    macro->setIsFinal(true);
    sema.PP.addMacroDeprecationMsg(macro, "", {});
    sema.PP.addRestrictExpansionMsg(macro, "", {});
    sema.PP.addFinalLoc(macro, {});
  }
  for (uint64_t count : notes.numbers(Note::TokenCount))
    sema.PP.*member(hidden::TokenCount()) += count;
  for (clang::Decl *field : notes.declarations(Note::UnusedPrivateFields, Notes::Which::All))
    sema.UnusedPrivateFields.insert(llvm::cast<clang::NamedDecl>(field));
  for (clang::Decl *decl : notes.declarations(Note::WithHeldDiagnostics, Notes::Which::All))
    sema.SuppressedDiagnostics[decl].emplace_back(decl->getLocation(),
                                                  sema.PDiag(giving_up(sema.Diags)));
  return true;
}

} // namespace cxxlift
