// The walk over a unit's declarations that finds its definitions. Included by decl.h.
#pragma once

#include "entity.h"
#include "value.h"

#include "llvm/ADT/DenseSet.h"

namespace cxxlift {

using DeclVisitor = llvm::function_ref<void(const clang::Decl &)>;

inline clang::TemplateSpecializationKind instantiation_kind(const clang::Decl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->getTemplateSpecializationKind();
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  return variable ? variable->getTemplateSpecializationKind() : clang::TSK_Undeclared;
}

inline bool is_instantiation(const clang::Decl &decl) {
  return clang::isTemplateInstantiation(instantiation_kind(decl));
}

// Visits what a namespace, a linkage specification or a class stands for, and any other declaration
// itself. Instantiations are left out of a scope, which they may have joined long after Sema handed
// it over, because Sema hands over each of them too.
inline void for_each_leaf(const clang::Decl &decl, DeclVisitor visit) {
  if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
    // Sema reports member functions one by one, but not inline static data members.
    if (!record->isDependentContext())
      for (const clang::Decl *member : record->decls())
        if (llvm::isa<clang::VarDecl, clang::CXXRecordDecl>(member) && !is_instantiation(*member))
          for_each_leaf(*member, visit);
  } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl)) {
    for (const clang::Decl *member : llvm::cast<clang::DeclContext>(&decl)->decls())
      if (!is_instantiation(*member))
        for_each_leaf(*member, visit);
  } else if (!llvm::isa<clang::TypeDecl>(decl) && !decl.isTemplated()) {
    visit(decl);
  }
}

inline void for_each_definition(const clang::Decl &leaf, DeclVisitor visit) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&leaf)) {
    if (function->doesThisDeclarationHaveABody()
            ? !function->isImmediateFunction() && function_definition(*function) == function
            : function->hasDefiningAttr())
      visit(leaf);
  } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&leaf)) {
    auto kind = variable->isThisDeclarationADefinition();
    if (kind == clang::VarDecl::Definition ||
        (kind == clang::VarDecl::TentativeDefinition && variable_definition(*variable) == variable))
      visit(leaf);
    if (auto *decomposition = llvm::dyn_cast<clang::DecompositionDecl>(variable))
      for (const clang::BindingDecl *binding : decomposition->flat_bindings())
        if (const clang::VarDecl *holder = binding->getHoldingVar())
          visit(*holder);
  } else if (llvm::isa<clang::FileScopeAsmDecl, clang::ImportDecl, clang::ExportDecl,
                       clang::PragmaCommentDecl>(leaf)) {
    visit(leaf);
  }
}

// The class whose virtual table must be defined wherever this function is, if any.
inline const clang::CXXRecordDecl *class_with_key(const Unit &unit, const clang::Decl &decl) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  if (!method || !method->isVirtual() || !method->isOutOfLine() || method->isTemplated())
    return nullptr;
  const clang::CXXMethodDecl *key = unit.context.getCurrentKeyFunction(method->getParent());
  return key && clang::declaresSameEntity(key, method) ? method->getParent() : nullptr;
}

// Whether a variable is an instance of a template, and its life makes no difference to anything.
inline bool is_idle_instance(const clang::Decl &decl) {
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (!variable || variable->getTemplateSpecializationKind() != clang::TSK_ImplicitInstantiation ||
      !variable->getInit() || variable->hasAttrs())
    return false;
  auto *call = llvm::dyn_cast<clang::CXXConstructExpr>(variable->getInit()->IgnoreImplicit());
  if (!call || call->getNumArgs() != 0 || !call->getConstructor()->hasTrivialBody())
    return false;
  const clang::CXXRecordDecl &record = *call->getConstructor()->getParent();
  auto *definition = llvm::cast<clang::CXXConstructorDecl>(call->getConstructor()->getDefinition());
  return record.isEmpty() && record.field_empty() && record.getNumBases() == 0 &&
         record.hasTrivialDestructor() && definition->getNumCtorInitializers() == 0;
}

inline bool is_required(const Unit &unit, const clang::Decl &decl) {
  if (is_idle_instance(decl))
    return false;
  if (!llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl) || decl.hasAttr<clang::IFuncAttr>() ||
      unit.context.DeclMustBeEmitted(&decl) || class_with_key(unit, decl))
    return true;
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  return variable && (needs_destruction(unit, *variable) ||
                      (variable->isUsed() && !static_value(unit, *variable)));
}

// How much of a precompiled header is read for a search.
enum class Search { Required, All };

// The leaves of the unit's precompiled headers, in the order in which Sema handed them over.
// Defined in precompiled/notes.h.
std::vector<const clang::Decl *> precompiled_leaves(const Unit &unit, Search search);

inline rust::Vec<size_t> find_definitions(const Unit &unit, Search search,
                                          llvm::function_ref<bool(const clang::Decl &)> is_wanted) {
  llvm::DenseSet<const clang::Decl *> seen;
  rust::Vec<size_t> found;
  auto visit = [&](const clang::Decl &leaf) {
    for_each_definition(leaf, [&](const clang::Decl &decl) {
      if (is_wanted(decl) && seen.insert(decl.getCanonicalDecl()).second)
        found.push_back(address_of(&decl));
    });
  };
  for (const clang::Decl *leaf : precompiled_leaves(unit, search))
    visit(*leaf);
  for (const clang::Decl *decl : unit.declarations)
    for_each_leaf(*decl, visit);
  return found;
}

inline rust::Vec<size_t> required_definitions(const Unit &unit) {
  return find_definitions(unit, Search::Required,
                          [&](auto &decl) { return is_required(unit, decl); });
}

inline rust::Vec<size_t> private_functions(const Unit &unit) {
  return find_definitions(unit, Search::Required, [&](const clang::Decl &decl) {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    return function && !function->isExternallyVisible() && !function->isInlined() &&
           !function->isImplicit() && !is_instantiation(decl) && !is_required(unit, decl) &&
           unit.context.getSourceManager().isInMainFile(decl.getLocation());
  });
}

inline rust::Vec<size_t> all_definitions(const Unit &unit) {
  return find_definitions(unit, Search::All, [](auto &decl) {
    return llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl);
  });
}

} // namespace cxxlift
