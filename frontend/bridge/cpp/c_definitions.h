// Which declaration defines a function or variable of C. Included by entity.h and value.h.
#pragma once

#include "cache/left_out.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"

namespace cxxlift {

// A variable's definition, or else the tentative one that stands for it at the end of the unit.
inline const clang::VarDecl *variable_definition(const clang::VarDecl &variable) {
  const clang::VarDecl *definition = variable.getDefinition();
  if (definition || variable.getASTContext().getLangOpts().CPlusPlus)
    return definition;
  for (const clang::VarDecl *each : variable.getMostRecentDecl()->redecls())
    if (each->isThisDeclarationADefinition() == clang::VarDecl::TentativeDefinition)
      return each;
  return nullptr;
}

// In GNU C, a definition may follow one that is `extern inline`, and then replaces it.
inline const clang::FunctionDecl *function_definition(const clang::FunctionDecl &function) {
  const clang::FunctionDecl *found = nullptr;
  if (!function.hasBody(found))
    return nullptr;
  if (found->isInlined() && !found->getASTContext().getLangOpts().CPlusPlus)
    function.getMostRecentDecl()->hasBody(found);
  if (!found->hasAttr<clang::GNUInlineAttr>() || !is_left_out(*found))
    return found;
  const clang::FunctionDecl *latest = function.getMostRecentDecl();
  return latest != found && latest->doesThisDeclarationHaveABody() ? latest : nullptr;
}

// Whether the linker is to merge a variable with those of its name in other objects. One that asks
// for a place or a binding of its own cannot be merged.
inline bool is_common(const clang::VarDecl &variable, bool by_default) {
  using namespace clang;
  if (variable.isThisDeclarationADefinition() != VarDecl::TentativeDefinition ||
      !variable.isExternallyVisible() || variable.getTLSKind() != VarDecl::TLS_None)
    return false;
  const VarDecl &latest = *variable.getMostRecentDecl();
  auto is_obstacle = [](const Attr *attribute) {
    return isa<NoCommonAttr, SectionAttr, PragmaClangBSSSectionAttr, PragmaClangDataSectionAttr,
               PragmaClangRodataSectionAttr, PragmaClangRelroSectionAttr, WeakAttr, WeakImportAttr,
               SelectAnyAttr, RetainAttr>(attribute);
  };
  return (by_default || latest.hasAttr<CommonAttr>()) && llvm::none_of(latest.attrs(), is_obstacle);
}

} // namespace cxxlift
