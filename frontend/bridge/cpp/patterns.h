// Questions about templates and their instances, for the header cache and for precompiled headers.
#pragma once

#include "decl.h"

namespace cxxlift {

// The declaration whose definition would define `decl`: its template's, or else itself.
inline const clang::Decl &pattern_of(const clang::Decl &decl) {
  const clang::Decl *pattern = nullptr;
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
    pattern = function->getTemplateInstantiationPattern();
  } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
    pattern = variable->getTemplateInstantiationPattern();
  } else if (auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl)) {
    const clang::ClassTemplateDecl *from = instance->getSpecializedTemplate();
    while (!from->isMemberSpecialization() && from->getInstantiatedFromMemberTemplate())
      from = from->getInstantiatedFromMemberTemplate();
    pattern = instance->isExplicitSpecialization() ? nullptr : from->getTemplatedDecl();
  } else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
    pattern = record->getTemplateInstantiationPattern();
  }
  return pattern ? *pattern : decl;
}

inline bool is_defined(const clang::Decl &decl) {
  const clang::FunctionDecl *definition;
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->isDefined(definition, true) || function->isLateTemplateParsed();
  return decl_definition(decl);
}

// The scope in which a class is numbered, if it is a lambda's and its symbol has such a number.
inline const clang::Decl *numbering_scope(const clang::TagDecl &tag) {
  auto *closure = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
  if (!closure || !closure->isLambda() || closure->getLambdaManglingNumber() == 0)
    return nullptr;
  const clang::Decl *owner = closure->getLambdaContextDecl();
  return (owner ? owner : llvm::cast<clang::Decl>(closure->getDeclContext()))->getCanonicalDecl();
}

} // namespace cxxlift
