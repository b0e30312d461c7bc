// Checks the rest of a file against what an entry takes for granted. assumptions.h says why.
#pragma once

#include "assumptions.h"

#include "clang/AST/ASTMutationListener.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateDeduction.h"

namespace cxxlift {

// Hears of what the rest of the file declares, and judges it when the file has ended.
class Contradictions final : public clang::ASTMutationListener {
  std::vector<uint64_t> lookups;
  std::vector<const clang::NamedDecl *> overloads;
  std::vector<const clang::ClassTemplatePartialSpecializationDecl *> partial_classes;
  std::vector<const clang::VarTemplatePartialSpecializationDecl *> partial_variables;
  llvm::DenseSet<const clang::Decl *> lambda_scopes;
  bool has_silent_specialisation = false;

  bool was_looked_up(uint64_t key) const { return llvm::binary_search(lookups, key); }

  template <class Partial> static bool would_be_chosen(clang::Sema &sema, const Partial *partial) {
    auto *primary = partial->getSpecializedTemplate();
    if (!primary->getCanonicalDecl()->isFromASTFile())
      return false;
    if (primary->getDeclContext()->isDependentContext())
      return true;
    // Deduction can add to the specialisations.
    return llvm::any_of(llvm::to_vector(primary->specializations()), [&](auto *instance) {
      clang::sema::TemplateDeductionInfo info(partial->getLocation());
      return instance->getFirstDecl()->isFromASTFile() && !instance->isExplicitSpecialization() &&
             sema.DeduceTemplateArguments(const_cast<Partial *>(partial),
                                          instance->getTemplateArgs().asArray(),
                                          info) == clang::TemplateDeductionResult::Success;
    });
  }

  // Sema itself rejects any other explicit specialisation of something that has been instantiated.
  static bool specialises_silently(const clang::Decl &decl) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      return llvm::any_of(llvm::cast<clang::DeclContext>(&decl)->decls(),
                          [](auto *member) { return specialises_silently(*member); });
    auto *member = llvm::dyn_cast<clang::RedeclarableTemplateDecl>(&decl);
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    return ((member && member->isMemberSpecialization()) ||
            (function && function->isDeleted() && !is_instantiation(decl))) &&
           decl.getCanonicalDecl()->isFromASTFile();
  }

public:
  void start(const Notes &notes) {
    lookups = notes.numbers(Note::AssumedLookups);
    llvm::sort(lookups);
  }

  void parsed(const clang::Decl &decl) { has_silent_specialisation |= specialises_silently(decl); }

  bool exist(clang::Sema &sema, const Notes &notes) const {
    auto is_earlier = [](const clang::Decl &decl) { return decl.isFromASTFile(); };
    Hindsight hindsight{is_earlier, was_looked_up(converts_to_anything)};
    auto is_chosen = [&](auto *partial) { return would_be_chosen(sema, partial); };
    return has_silent_specialisation ||
           llvm::any_of(overloads, [&](auto *decl) { return hindsight.matters(*decl); }) ||
           llvm::any_of(notes.declarations(Note::AssumedUndefined, Notes::Which::AlreadyRead),
                        [](auto *decl) { return is_defined(*decl); }) ||
           llvm::any_of(notes.declarations(Note::LambdaScopes, Notes::Which::AlreadyRead),
                        [&](auto *scope) { return lambda_scopes.contains(scope); }) ||
           llvm::any_of(partial_classes, is_chosen) || llvm::any_of(partial_variables, is_chosen);
  }

  void AddedVisibleDecl(const clang::DeclContext *scope, const clang::Decl *decl) override {
    auto &named = *llvm::cast<clang::NamedDecl>(decl);
    if (scope->isFileContext() && !decl->getFriendObjectKind() &&
        was_looked_up(lookup_key(*scope, named.getDeclName())))
      overloads.push_back(&named);
  }

  void CompletedTagDefinition(const clang::TagDecl *tag) override {
    if (const clang::Decl *scope = numbering_scope(*tag))
      lambda_scopes.insert(scope);
  }

  void AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *,
                                      const clang::ClassTemplateSpecializationDecl *added) override {
    if (auto *partial = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(added))
      partial_classes.push_back(partial);
  }

  void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *,
                                      const clang::VarTemplateSpecializationDecl *added) override {
    if (auto *partial = llvm::dyn_cast<clang::VarTemplatePartialSpecializationDecl>(added))
      partial_variables.push_back(partial);
  }
};

} // namespace cxxlift
