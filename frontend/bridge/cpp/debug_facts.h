// Facts that only debug information needs. The Rust half is src/debug_facts.rs.
#pragma once

#include "unit.h"
#include "words.h"

#include "cxxlift-clang-bridge/src/debug_facts.rs.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/LambdaCapture.h"
#include "clang/Basic/SourceManager.h"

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

inline rust::Vec<rust::String> template_parameter_names(const clang::Decl &decl) {
  const clang::TemplateDecl *pattern = nullptr;
  if (auto *record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl))
    pattern = record->getSpecializedTemplate();
  else if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    pattern = function->getPrimaryTemplate();
  rust::Vec<rust::String> names;
  if (pattern)
    for (const clang::NamedDecl *parameter : *pattern->getTemplateParameters())
      names.push_back(rust::String(parameter->getName().str()));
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
