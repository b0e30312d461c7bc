// Tells whether a declaration could have changed work that was done without it.
#pragma once

#include "patterns.h"

#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateDeduction.h"

namespace cxxlift {

inline bool is_in_system_header(const clang::Decl &decl) {
  return decl.getASTContext().getSourceManager().isInSystemHeader(decl.getLocation());
}

// Whether a declaration is the standard library's, whose headers mean the same in any order.
inline bool is_standard(const clang::Decl &decl) {
  const clang::NamespaceDecl *outermost = nullptr;
  for (const clang::DeclContext *scope = decl.getDeclContext(); scope; scope = scope->getParent())
    if (auto *space = llvm::dyn_cast<clang::NamespaceDecl>(scope))
      outermost = space;
  return outermost && (outermost->getName() == "std" || outermost->getName().starts_with("__")) &&
         is_in_system_header(decl);
}

// Tells whether a lookup might have had another outcome if it had found a later declaration.
struct Hindsight {
  // Whether a declaration came before the lookup.
  llvm::function_ref<bool(const clang::Decl &)> is_earlier;
  bool has_universal_conversion;
  // Gets the classes on whose lack of a definition the answer rests.
  std::vector<const clang::Decl *> &undefined;

  bool matters(const clang::NamedDecl &found) const {
    if (found.getFriendObjectKind() || found.isLocalExternDecl() ||
        (found.isImplicit() && !llvm::isa<clang::UsingShadowDecl>(found)))
      return false;
    const clang::FunctionDecl *function = found.getUnderlyingDecl()->getAsFunction();
    for (const clang::Decl *old = found.getPreviousDecl(); old; old = old->getPreviousDecl())
      if (!old->getFriendObjectKind() && !old->isLocalExternDecl())
        return function && adds_to_its_declaration(*function);
    return !function || llvm::isa<clang::CXXDeductionGuideDecl>(function) || is_callable(*function);
  }

private:
  static bool adds_to_its_declaration(const clang::FunctionDecl &function) {
    auto is_new = [](auto *it) { return !it->isInherited() && !it->isImplicit(); };
    auto has_new_default = [](auto *parameter) {
      return parameter->hasDefaultArg() && !parameter->hasInheritedDefaultArg();
    };
    return llvm::any_of(function.parameters(), has_new_default) ||
           (!is_standard(function) &&
            (function.isTemplated() || llvm::any_of(function.attrs(), is_new)));
  }

  // A class that the lookup's arguments needed, and that was only declared, is assumed undefined.
  bool is_later(const clang::TagDecl &tag) const {
    const clang::TagDecl *definition = tag.getDefinition();
    return !is_earlier(definition ? *definition : *tag.getFirstDecl());
  }

  // An operand that is not of a class has better operators than one that it must be converted for.
  bool has_converting_constructor(const clang::TagDecl &tag, bool is_for_operand) const {
    auto takes_only_scalars = [](const clang::CXXConstructorDecl &it) {
      return it.getNumParams() > 0 && !it.getParamDecl(0)->getType()->isDependentType() &&
             !it.getParamDecl(0)->getType().getNonReferenceType()->isRecordType();
    };
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
    if (!record)
      return false;
    if (!record->hasDefinition() &&
        record->getTemplateSpecializationKind() == clang::TSK_Undeclared &&
        !llvm::isa<clang::ClassTemplateSpecializationDecl>(record)) {
      undefined.push_back(record);
      return false;
    }
    return !record->hasDefinition() || record->hasInheritedConstructor() ||
           llvm::any_of(record->getDefinition()->decls(), [&](const clang::Decl *member) {
             auto *constructor =
                 llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(member->getAsFunction());
             return constructor && !constructor->isCopyOrMoveConstructor() &&
                    !constructor->isExplicit() && constructor->getMinRequiredArguments() <= 1 &&
                    (constructor->getNumParams() > 0 || constructor->isVariadic()) &&
                    !(is_for_operand && takes_only_scalars(*constructor));
           });
  }

  // Whether no expression among the lookup's arguments can have initialised a parameter, or else
  // only one that had already found the function as a friend.
  bool is_out_of_reach(const clang::FunctionDecl &function,
                       const clang::ParmVarDecl &parameter) const {
    const clang::Type *type =
        parameter.getType().getNonReferenceType().getCanonicalType().getTypePtr();
    if (auto *deduced = llvm::dyn_cast<clang::TemplateSpecializationType>(type)) {
      auto *from = llvm::dyn_cast_or_null<clang::ClassTemplateDecl>(
          deduced->getTemplateName().getAsTemplateDecl());
      return from && is_later(*from->getTemplatedDecl());
    }
    const clang::TagDecl *tag = type->isDependentType() ? nullptr : type->getAsTagDecl();
    bool is_operand =
        function.isOverloadedOperator() && !function.getDeclName().isAnyOperatorNewOrDelete();
    auto is_its_friend = [&](const clang::FunctionDecl *declaration) {
      return declaration->getLexicalDeclContext()->Equals(tag);
    };
    return tag && (is_later(*tag) || llvm::any_of(function.redecls(), is_its_friend)) &&
           (is_standard(function) ||
            (!has_universal_conversion && !has_converting_constructor(*tag, is_operand)));
  }

  // A braced list can initialise anything, but neither an operand nor every argument can be one.
  bool is_callable(const clang::FunctionDecl &function) const {
    auto is_barred = [&](auto *parameter) { return is_out_of_reach(function, *parameter); };
    if (function.isOverloadedOperator() || is_standard(function))
      return llvm::none_of(function.parameters().take_front(function.getMinRequiredArguments()),
                           is_barred);
    return function.isVariadic() || !llvm::all_of(function.parameters(), is_barred);
  }
};

// Whether a partial specialisation matches one of the instances that were made without it.
template <class Partial>
bool would_be_chosen(clang::Sema &sema, const Partial &partial,
                     llvm::function_ref<bool(const clang::Decl &)> is_earlier) {
  auto *primary = partial.getSpecializedTemplate();
  if (!is_earlier(*primary->getCanonicalDecl()))
    return false;
  if (primary->getDeclContext()->isDependentContext())
    return true;
  // Deduction can add to the specialisations.
  return llvm::any_of(llvm::to_vector(primary->specializations()), [&](auto *instance) {
    clang::sema::TemplateDeductionInfo info(partial.getLocation());
    return is_earlier(*instance->getFirstDecl()) && !instance->isExplicitSpecialization() &&
           sema.DeduceTemplateArguments(const_cast<Partial *>(&partial),
                                        instance->getTemplateArgs().asArray(),
                                        info) == clang::TemplateDeductionResult::Success;
  });
}

} // namespace cxxlift
