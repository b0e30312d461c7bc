// Makes the printed name of a system template's instance depend on its arguments alone.
//
// Clang prints a name without the arguments that were left out where the instance was first named,
// in diagnostics and in `__PRETTY_FUNCTION__`. In the library that place may be another. So, with
// the cache or without, an argument is left out only if it can be seen to be the default.
#pragma once

#include "observer.h"

namespace cxxlift {

inline void mark_default_arguments(const clang::TemplateDecl &pattern,
                                   llvm::ArrayRef<clang::TemplateArgument> arguments) {
  clang::ASTContext &context = pattern.getASTContext();
  if (!context.getSourceManager().isInSystemHeader(pattern.getCanonicalDecl()->getLocation()))
    return;
  const clang::TemplateParameterList &parameters =
      *llvm::cast<clang::TemplateDecl>(pattern.getMostRecentDecl())->getTemplateParameters();
  for (auto [parameter, argument] : llvm::zip(parameters, arguments))
    const_cast<clang::TemplateArgument &>(argument).setIsDefaulted(
        clang::isSubstitutedDefaultArgument(context, argument, parameter, arguments,
                                            parameters.getDepth()));
}

CXXLIFT_WRAP(
    _ZN5clang17ClassTemplateDecl17AddSpecializationEPNS_31ClassTemplateSpecializationDeclEPv, void,
    clang::ClassTemplateDecl *pattern, clang::ClassTemplateSpecializationDecl *added, void *place) {
  mark_default_arguments(*pattern, added->getTemplateArgs().asArray());
  real(pattern, added, place);
}

CXXLIFT_WRAP(_ZN5clang15VarTemplateDecl17AddSpecializationEPNS_29VarTemplateSpecializationDeclEPv,
             void, clang::VarTemplateDecl *pattern, clang::VarTemplateSpecializationDecl *added,
             void *place) {
  mark_default_arguments(*pattern, added->getTemplateArgs().asArray());
  real(pattern, added, place);
}

} // namespace cxxlift
