// What Clang remembers at the end of a header that the user precompiles, and does not write.
//
// The stacks of `push_macro` travel in a note (notes.h). Anything else must be as it was before the
// header, or the header's text is read instead.
#pragma once

#include "notes.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"

static_assert(CLANG_VERSION_MAJOR == 22, "check `is_at_rest` against this version of Sema");

namespace cxxlift {

inline bool is_at_rest(clang::Sema &sema) {
  const clang::Preprocessor &preprocessor = sema.PP;
  auto is_unused = [](auto &stack) { return stack.Stack.empty() && !stack.hasValue(); };
  auto has_entries = [](auto &pair) { return !pair.second.empty(); };
  return preprocessor.getPragmaAssumeNonNullLoc().isInvalid() &&
         preprocessor.getLastFPEvalPragmaLocation().isInvalid() &&
         sema.Diags.DiagStateOnPushStack.empty() &&
         is_unused(sema.AlignPackStack) && !sema.MSStructPragmaOn && !sema.VisContext &&
         sema.PragmaAttributeStack.empty() && sema.OptimizeOffPragmaLocation.isInvalid() &&
         !sema.PragmaClangBSSSection.Valid && !sema.PragmaClangDataSection.Valid &&
         !sema.PragmaClangRodataSection.Valid && !sema.PragmaClangRelroSection.Valid &&
         !sema.PragmaClangTextSection.Valid && is_unused(sema.FpPragmaStack) &&
         llvm::none_of(sema.WeakUndeclaredIdentifiers, has_entries) &&
         sema.WeakTopLevelDecls().empty() && sema.ExtnameUndeclaredIdentifiers.empty() &&
         sema.Context.SectionInfos.empty() && sema.Context.LambdaCastPaths.empty() &&
         !sema.TypeTagForDatatypeMagicValues && !sema.ThreadSafetyDeclCache &&
         sema.ExcessPrecisionNotSatisfied.empty() &&
         sema.DelayedOverridingExceptionSpecChecks.empty() &&
         sema.DelayedEquivalentExceptionSpecChecks.empty();
}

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
  for (auto &[name, stack] : preprocessor.PragmaPushMacroInfo) {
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
    preprocessor.PragmaPushMacroInfo[name].push_back(pushed);
  }
}

} // namespace cxxlift
