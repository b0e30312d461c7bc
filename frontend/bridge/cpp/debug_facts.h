// Facts that only debug information needs. The Rust half is src/debug_facts.rs.
#pragma once

#include "cache/left_out.h"
#include "patterns.h"
#include "unit.h"
#include "words.h"

#include "cxxlift-clang-bridge/src/debug_facts.rs.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/LambdaCapture.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"

namespace cxxlift {

// Sugar other than an alias, such as `decltype` or a substituted parameter, is stepped over.
inline RawSugarKind find_sugar(const Unit &unit, clang::QualType qualified, RawSugar &raw) {
  auto around = [&](RawSugarKind kind, clang::QualType inner) {
    raw.inner = word(inner);
    return kind;
  };
  for (;;) {
    if (qualified.hasLocalQualifiers()) {
      raw.is_const = qualified.isLocalConstQualified();
      raw.is_volatile = qualified.isLocalVolatileQualified();
      raw.is_restrict = qualified.isLocalRestrictQualified();
      return around(RawSugarKind::Qualified, qualified.getLocalUnqualifiedType());
    }
    const clang::Type *type = qualified.getTypePtr();
    if (auto *alias = llvm::dyn_cast<clang::TypedefType>(type);
        alias && !alias->getDecl()->getDeclContext()->isDependentContext()) {
      raw.alias = alias->getDecl();
      return around(RawSugarKind::Alias, alias->desugar());
    }
    if (llvm::isa<clang::PointerType>(type))
      return around(RawSugarKind::Pointer, type->getPointeeType());
    if (llvm::isa<clang::LValueReferenceType>(type))
      return around(RawSugarKind::LValueReference, type->getPointeeType());
    if (llvm::isa<clang::RValueReferenceType>(type))
      return around(RawSugarKind::RValueReference, type->getPointeeType());
    if (auto *array = llvm::dyn_cast<clang::ArrayType>(type)) {
      auto *sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
      raw.length = sized ? sized->getZExtSize() : 0;
      return around(sized ? RawSugarKind::Array : RawSugarKind::UnboundedArray,
                    array->getElementType());
    }
    clang::QualType next = qualified.getSingleStepDesugaredType(unit.context);
    if (next == qualified)
      return RawSugarKind::Plain;
    qualified = next;
  }
}

inline RawSugar outermost_sugar(const Unit &unit, size_t type) {
  RawSugar raw{};
  raw.kind = find_sugar(unit, qual_type(type), raw);
  return raw;
}

inline RawDetails decl_details(const clang::Decl &decl) {
  RawDetails details{};
  details.is_protected = decl.getAccessUnsafe() == clang::AS_protected;
  details.is_private = decl.getAccessUnsafe() == clang::AS_private;
  details.is_implicit = decl.isImplicit();
  if (auto *space = llvm::dyn_cast<clang::NamespaceDecl>(&decl))
    details.is_inline_namespace = space->getFirstDecl()->isInline();
  else if (auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(&decl))
    details.is_scoped_enum = enumeration->isScoped();
  else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl))
    details.is_instantiated_elsewhere = record->getMostRecentDecl()->getTemplateSpecializationKind() ==
                                        clang::TSK_ExplicitInstantiationDeclaration;
  else if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    details.result_type = word(function->getReturnType());
  else if (auto *directive = llvm::dyn_cast<clang::UsingDirectiveDecl>(&decl))
    details.used_namespace = directive->getNominatedNamespace()->getFirstDecl();
  return details;
}

inline bool is_described_member(const clang::Decl &member) {
  if (member.isImplicit())
    return false;
  if (auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&member))
    return !method->isDeleted() && !method->isImmediateFunction() &&
           !method->isIneligibleOrNotSelected() && !method->getReturnType()->isUndeducedType();
  // Which of these a library's class has depends on what the header cache has instantiated.
  if (llvm::isa<clang::VarTemplateSpecializationDecl>(member) &&
      member.getASTContext().getSourceManager().isInSystemHeader(member.getLocation()))
    return false;
  if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&member))
    return !variable->isTemplated() && !variable->getType()->isUndeducedType();
  return llvm::isa<clang::TypedefNameDecl, clang::EnumDecl, clang::EnumConstantDecl>(member);
}

inline rust::Vec<size_t> described_members(const clang::Decl &decl) {
  rust::Vec<size_t> members;
  if (auto *decomposition = llvm::dyn_cast<clang::DecompositionDecl>(&decl))
    for (const clang::BindingDecl *binding : decomposition->flat_bindings())
      members.push_back(address_of(binding));
  auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl);
  if (const clang::TagDecl *definition = tag ? tag->getDefinition() : nullptr)
    for (const clang::Decl *member : definition->decls())
      if (is_described_member(*member))
        members.push_back(address_of(member));
  return members;
}

// The classes and enumerations among the template arguments of a class and of those around it.
inline void for_each_argument(const clang::Decl &decl, bool follows_pointers,
                              llvm::function_ref<void(const clang::TagDecl &)> visit) {
  auto take = [&](const clang::TemplateArgument &argument) {
    if (argument.getKind() != clang::TemplateArgument::Type)
      return;
    clang::QualType type = argument.getAsType();
    while (follows_pointers && !type->getPointeeType().isNull())
      type = type->getPointeeType();
    if (const clang::TagDecl *tag = type->getBaseElementTypeUnsafe()->getAsTagDecl())
      visit(*tag);
  };
  for (auto *scope = llvm::dyn_cast<clang::DeclContext>(&decl); scope; scope = scope->getParent())
    if (auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope))
      for (const clang::TemplateArgument &argument : instance->getTemplateArgs().asArray())
        if (argument.getKind() == clang::TemplateArgument::Pack)
          llvm::for_each(argument.pack_elements(), take);
        else
          take(argument);
}

inline bool involves_user(const Unit &unit, const clang::Decl &decl,
                          llvm::SmallPtrSetImpl<const clang::Decl *> &seen) {
  bool does = !unit.context.getSourceManager().isInSystemHeader(decl.getLocation()) && !decl.isImplicit();
  if (!does && seen.insert(&decl).second)
    for_each_argument(decl, true, [&](auto &tag) { does = does || involves_user(unit, tag, seen); });
  return does;
}

inline bool is_library_instance(const Unit &unit, const clang::Decl &decl) {
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  llvm::SmallPtrSet<const clang::Decl *, 16> seen;
  return record && record->getTemplateSpecializationKind() != clang::TSK_ExplicitSpecialization &&
         (llvm::isa<clang::ClassTemplateSpecializationDecl>(record) ||
          record->getMemberSpecializationInfo()) &&
         !involves_user(unit, decl, seen);
}

inline bool complete_in_silence(const Unit &unit, const clang::TagDecl &tag,
                                llvm::SmallPtrSetImpl<const clang::Decl *> &seen) {
  bool is_complete = true;
  if (!seen.insert(&tag).second)
    return true;
  for_each_argument(tag, false, [&](auto &it) {
    is_complete = is_complete && complete_in_silence(unit, it, seen);
  });
  return is_complete &&
         unit.compiler.getSema().isCompleteType(tag.getLocation(), unit.context.getCanonicalTagType(&tag)) &&
         (!tag.getDefinition() ||
          (!tag.getDefinition()->isInvalidDecl() && !is_left_out(*tag.getDefinition())));
}

inline bool complete_in_silence(const Unit &unit, const clang::Decl &decl) {
  clang::Sema &sema = unit.compiler.getSema();
  // Sema forgets the global scope at the end of the file, but needs it to declare a builtin.
  sema.TUScope = sema.getCurScope();
  bool was_silent = sema.Diags.getSuppressAllDiagnostics();
  sema.Diags.setSuppressAllDiagnostics(true);
  llvm::SmallPtrSet<const clang::Decl *, 16> seen;
  bool is_complete = complete_in_silence(unit, llvm::cast<clang::TagDecl>(decl), seen);
  sema.Diags.setSuppressAllDiagnostics(was_silent);
  return is_complete;
}

// For an instance of a system header's template it is the template's, and so the same whether or not
// the header cache has instantiated it.
inline uint32_t definition_location(const Unit &unit, const clang::Decl &decl) {
  const clang::Decl *defined = &decl;
  if (unit.context.getSourceManager().isInSystemHeader(decl.getLocation())) {
    defined = &pattern_of(decl);
    // Whether this has a body depends on what the header cache holds.
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(defined->getCanonicalDecl());
        function && function->isDefaulted())
      return function->getLocation().getRawEncoding();
  }
  defined = decl_definition(*defined);
  return defined && !is_left_out(*defined) ? defined->getLocation().getRawEncoding() : 0;
}

// Any other initialiser of a template's member is instantiated only when it is needed.
inline bool is_initialised_with_its_class(const clang::Decl &decl) {
  auto *variable = llvm::dyn_cast<clang::VarDecl>(decl.getCanonicalDecl());
  return variable && !variable->isInline() && variable->hasInit();
}

inline rust::Vec<rust::String> template_parameter_names(const clang::Decl &decl) {
  const clang::TemplateDecl *pattern = nullptr;
  if (auto *record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl))
    pattern = record->getSpecializedTemplate();
  else if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    pattern = function->getPrimaryTemplate();
  // Each declaration has names of its own. The choice must not depend on their order.
  std::pair<bool, std::vector<llvm::StringRef>> best;
  for (const clang::Decl *each : pattern ? pattern->redecls() : clang::Decl::redecl_range({}, {})) {
    auto &declaration = *llvm::cast<clang::TemplateDecl>(each);
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration.getTemplatedDecl());
    decltype(best) offer;
    offer.first = function ? function->isThisDeclarationADefinition()
                           : llvm::cast<clang::TagDecl>(declaration.getTemplatedDecl())
                                 ->isThisDeclarationADefinition();
    for (const clang::NamedDecl *parameter : *declaration.getTemplateParameters())
      offer.second.push_back(parameter->getName());
    // Whether a class has been instantiated decides whether its friends are declared.
    if (!is_left_out(*each) && (offer.first || !each->getFriendObjectKind() || each == pattern->getCanonicalDecl()))
      best = std::max(best, offer);
  }
  rust::Vec<rust::String> names;
  for (llvm::StringRef name : best.second)
    names.push_back(rust::String(name.str()));
  return names;
}

inline rust::Vec<rust::String> capture_names(const clang::Decl &decl) {
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  rust::Vec<rust::String> names;
  if (record && record->hasDefinition() && record->isLambda())
    for (const clang::LambdaCapture &capture : record->captures())
      names.push_back(rust::String(capture.capturesVariable() ? capture.getCapturedVar()->getName().str()
                                   : capture.capturesThis()   ? "__this"
                                                              : ""));
  return names;
}

// A static data member that the source names may have been folded wherever it is used.
inline void list_named_members(const Unit &unit, const clang::Decl &decl, rust::Vec<size_t> &found) {
  if (auto *pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(&decl)) {
    // A specialisation that is written out is reached by itself.
    if (pattern->isCanonicalDecl())
      for (auto *instance : pattern->specializations())
        if (instance->getSpecializationKind() == clang::TSK_ImplicitInstantiation)
          list_named_members(unit, *instance, found);
  } else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
    if (!record->isDependentContext())
      for (const clang::Decl *member : record->decls())
        list_named_members(unit, *member, found);
  } else if (llvm::isa<clang::VarDecl>(decl) && decl.isReferenced() && is_described_member(decl)) {
    found.push_back(address_of(&decl));
  }
}

inline void list_user_declarations(const Unit &unit, const clang::DeclContext &context,
                                   rust::Vec<size_t> &found) {
  for (const clang::Decl *decl : context.decls()) {
    if (decl->isImplicit() || unit.context.getSourceManager().isInSystemHeader(decl->getLocation()))
      continue;
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      list_user_declarations(unit, *llvm::cast<clang::DeclContext>(decl), found);
    else if (llvm::isa<clang::CXXRecordDecl, clang::ClassTemplateDecl>(decl))
      list_named_members(unit, *decl, found);
    else if (!decl->isTemplated() && llvm::isa<clang::VarDecl, clang::EnumDecl, clang::TypedefNameDecl,
                                               clang::UsingDirectiveDecl>(decl))
      found.push_back(address_of(decl));
  }
}

inline rust::Vec<size_t> user_declarations(const Unit &unit) {
  rust::Vec<size_t> found;
  list_user_declarations(unit, *unit.context.getTranslationUnitDecl(), found);
  return found;
}

} // namespace cxxlift
