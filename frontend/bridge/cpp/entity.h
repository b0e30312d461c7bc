// Facts about functions and variables, and about the symbols of any entity. Included by decl.h.
#pragma once

#include "c_definitions.h"
#include "class.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

inline const clang::Decl *decl_definition(const clang::Decl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function_definition(*function);
  if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl))
    return variable_definition(*variable);
  auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl);
  const clang::TagDecl *definition = tag ? tag->getDefinition() : nullptr;
  return definition && !is_left_out(*definition) ? definition : nullptr;
}

inline Linkage linkage_of(clang::GVALinkage linkage) {
  switch (linkage) {
  case clang::GVA_Internal:
    return Linkage::Internal;
  case clang::GVA_AvailableExternally:
    return Linkage::AvailableExternally;
  case clang::GVA_DiscardableODR:
    return Linkage::Discardable;
  case clang::GVA_StrongODR:
    return Linkage::Instantiated;
  default:
    return Linkage::External;
  }
}

// A class brings its destructor and virtual functions along, and `define_closure_destructor` may
// give them bodies after that.
inline bool is_defined_when_used(const clang::FunctionDecl &function) {
  if (function.isUsed() || !llvm::isa<clang::CXXMethodDecl>(function))
    return false;
  const clang::FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  return function.isDefaulted() ||
         (function.getTemplateSpecializationKind() == clang::TSK_ImplicitInstantiation && pattern &&
          pattern->isDefined());
}

inline Linkage linkage_of(const Unit &unit, const clang::NamedDecl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (!function && !variable)
    return decl.isExternallyVisible() ? Linkage::Discardable : Linkage::Internal;
  if (!decl_definition(decl) && !decl.hasDefiningAttr() &&
      !(function && is_defined_when_used(*function)))
    return Linkage::External;
  return linkage_of(function ? unit.context.GetGVALinkageForFunction(function)
                             : unit.context.GetGVALinkageForVariable(variable));
}

inline Visibility visibility_of(const Unit &unit, const clang::NamedDecl &decl, Linkage linkage) {
  if (linkage == Linkage::Internal)
    return Visibility::Default;
  clang::LinkageInfo info = decl.getLinkageAndVisibility();
  if (info.getVisibility() == clang::DefaultVisibility)
    return Visibility::Default;
  bool is_elsewhere = llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl)
                          ? linkage == Linkage::AvailableExternally ||
                                !(decl_definition(decl) || decl.hasDefiningAttr())
                          : vtable_owner(unit, decl) == RawVTableOwner::AnotherUnit;
  if (is_elsewhere && !info.isVisibilityExplicit())
    return Visibility::Default;
  return info.getVisibility() == clang::HiddenVisibility ? Visibility::Hidden
                                                         : Visibility::Protected;
}

inline SymbolFacts symbol_facts(const Unit &unit, const clang::Decl &decl) {
  SymbolFacts facts{};
  auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl);
  if (!named)
    return facts;
  facts.linkage = linkage_of(unit, *named);
  facts.visibility = visibility_of(unit, *named, facts.linkage);
  // An attribute on a later declaration, such as that of `#pragma weak`, is not on the definition.
  for (const clang::Decl *declaration : {&decl, decl.getMostRecentDecl()})
    for (const clang::Attr *attribute : declaration->attrs()) {
      if (auto *label = llvm::dyn_cast<clang::AsmLabelAttr>(attribute))
        facts.label = bytes(label->getLabel());
      else if (auto *alias = llvm::dyn_cast<clang::AliasAttr>(attribute))
        facts.alias = bytes(alias->getAliasee());
      else if (auto *indirect = llvm::dyn_cast<clang::IFuncAttr>(attribute))
        facts.resolver = bytes(indirect->getResolver());
      else if (auto *section = llvm::dyn_cast<clang::SectionAttr>(attribute))
        facts.section = bytes(section->getName());
      else if (auto *target = llvm::dyn_cast<clang::TargetAttr>(attribute))
        facts.target = bytes(target->getFeaturesStr());
      facts.is_weak |= llvm::isa<clang::WeakAttr, clang::WeakImportAttr>(attribute);
      facts.is_weak_reference |= llvm::isa<clang::WeakRefAttr>(attribute);
      facts.is_used |= llvm::isa<clang::UsedAttr, clang::RetainAttr>(attribute);
    }
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  facts.is_register =
      variable && variable->getStorageClass() == clang::SC_Register && !facts.label.empty();
  return facts;
}

template <class Attribute> int32_t priority_of(const Unit &unit, const clang::Decl &decl) {
  auto *attribute = decl.getAttr<Attribute>();
  if (!attribute)
    return -1;
  const clang::Expr *priority = attribute->getPriority();
  return priority ? priority->EvaluateKnownConstInt(unit.context).getLimitedValue(UINT16_MAX)
                  : UINT16_MAX;
}

// Clang marks these itself, but not under -fno-builtin.
inline bool is_named_like_setjmp(const clang::FunctionDecl &function) {
  return function.getIdentifier() &&
         llvm::is_contained({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"},
                            function.getName()) &&
         function.isExternC();
}

inline RawFunction function_facts(const Unit &unit, const clang::Decl &decl) {
  RawFunction facts{};
  facts.start_priority = priority_of<clang::ConstructorAttr>(unit, decl);
  facts.exit_priority = priority_of<clang::DestructorAttr>(unit, decl);
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return facts;
  if (auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(function)) {
    facts.has_this = method->isImplicitObjectMemberFunction();
    facts.is_destructor = llvm::isa<clang::CXXDestructorDecl>(method);
    facts.is_virtual = method->isVirtual();
    facts.is_pure = method->getCanonicalDecl()->isPureVirtual();
  }
  if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function)) {
    facts.is_constructor = true;
    facts.inherited_constructor = constructor->getInheritedConstructor().getConstructor();
  }
  facts.is_deleted = function->isDeleted();
  facts.is_trivial = function->isTrivial();
  facts.is_defaulted = function->isDefaulted();
  facts.is_main = function->isMain();
  facts.is_unprototyped = !function->hasPrototype();
  facts.is_inline = function->isInlined();
  facts.is_always_inline = function->hasAttr<clang::AlwaysInlineAttr>();
  facts.is_never_inline =
      function->hasAttr<clang::NoInlineAttr>() || function->hasAttr<clang::OptimizeNoneAttr>();
  facts.is_from_template = function->isTemplateInstantiation();
  // Sema leaves the exception specification of a function that is never used unresolved.
  auto *type = function->getType()->getAs<clang::FunctionProtoType>();
  facts.is_noexcept = type && type->getExceptionSpecType() != clang::EST_Unparsed &&
                      !clang::isUnresolvedExceptionSpec(type->getExceptionSpecType()) &&
                      type->isNothrow();
  facts.is_cold = function->hasAttr<clang::ColdAttr>();
  facts.never_throws = function->hasAttr<clang::NoThrowAttr>();
  facts.never_returns = function->isNoReturn();
  facts.returns_twice =
      function->hasAttr<clang::ReturnsTwiceAttr>() || is_named_like_setjmp(*function);
  facts.align = function->getMaxAlignment() / 8;
  return facts;
}

inline RawDeallocator deallocator_facts(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function || !function->getDeclName().isAnyOperatorDelete())
    return {};
  clang::UsualDeleteParams takes = function->getUsualDeleteParams();
  return {takes.DestroyingDelete, takes.Size, clang::isAlignedAllocation(takes.Alignment)};
}

// Clang also spares any variable whose destructor does nothing when the compiler evaluates it, but
// that destructor may do something at run time.
inline bool needs_destruction(const Unit &unit, const clang::VarDecl &variable) {
  return !variable.isConstexpr() && variable.getType().isDestructedType() &&
         !variable.isNoDestroy(unit.context);
}

inline RawVariable variable_facts(const Unit &unit, const clang::Decl &decl) {
  RawVariable facts{};
  auto *priority = decl.getAttr<clang::InitPriorityAttr>();
  facts.init_priority = priority ? int32_t(priority->getPriority()) : -1;
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (!variable)
    return facts;
  clang::QualType type = variable->getType();
  bool is_complete = !unit.context.getBaseElementType(type)->isIncompleteType();
  facts.is_automatic = variable->hasLocalStorage();
  facts.is_thread_local = variable->getTLSKind() != clang::VarDecl::TLS_None;
  facts.is_local = variable->isStaticLocal();
  facts.is_common = !facts.is_automatic && !unit.context.getLangOpts().CPlusPlus &&
                    is_common(*variable, !unit.compiler.getCodeGenOpts().NoCommon);
  facts.needs_destruction = is_complete && needs_destruction(unit, *variable);
  facts.is_known_constant = variable->getTLSKind() == clang::VarDecl::TLS_Static ||
                            (is_complete && variable->hasAttr<clang::ConstInitAttr>());
  if (!llvm::isa<clang::ParmVarDecl>(variable))
    facts.initialiser = variable->getAnyInitializer();
  if (!facts.is_automatic && is_complete) {
    facts.is_immutable = type.isConstantStorage(unit.context, true, !facts.needs_destruction) &&
                         !unit.context.getBaseElementType(type).isVolatileQualified();
    facts.has_flexible_initialiser =
        variable->hasInit() && variable->hasFlexibleArrayInit(unit.context);
  }
  // The psABI also aligns a large array that other objects can see.
  if (is_complete && (!facts.is_automatic || variable->hasAttr<clang::AlignedAttr>() ||
                      unit.context.isAlignmentRequired(type)))
    facts.align = unit.context.getDeclAlign(variable).getQuantity();
  return facts;
}

} // namespace cxxlift
