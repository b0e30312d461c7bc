// The walk over a unit's declarations that finds its definitions. Included by decl.h.
#pragma once

#include "entity.h"
#include "value.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/DenseSet.h"

namespace cxxlift {

class DefinitionFinder {
  const Unit &unit;
  llvm::function_ref<bool(const clang::Decl &)> is_wanted;
  llvm::DenseSet<const clang::Decl *> seen;
  rust::Vec<size_t> found;

  void add(const clang::Decl &decl) {
    if (!decl.isTemplated() && is_wanted(decl) && seen.insert(decl.getCanonicalDecl()).second)
      found.push_back(address_of(&decl));
  }

  void visit(const clang::Decl &decl) {
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
      if (function->doesThisDeclarationHaveABody() ? !function->isImmediateFunction()
                                                   : function->hasDefiningAttr())
        add(decl);
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
      if (variable->isThisDeclarationADefinition() == clang::VarDecl::Definition)
        add(decl);
      if (auto *decomposition = llvm::dyn_cast<clang::DecompositionDecl>(variable))
        for (const clang::BindingDecl *binding : decomposition->flat_bindings())
          if (const clang::VarDecl *holder = binding->getHoldingVar())
            add(*holder);
    } else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
      // Sema reports member functions one by one, but not inline static data members.
      if (!record->isDependentContext())
        for (const clang::Decl *member : record->decls())
          if (llvm::isa<clang::VarDecl, clang::CXXRecordDecl>(member))
            visit(*member);
    } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl)) {
      for (const clang::Decl *member : llvm::cast<clang::DeclContext>(&decl)->decls())
        visit(*member);
    } else if (llvm::isa<clang::FileScopeAsmDecl, clang::ImportDecl, clang::ExportDecl,
                       clang::PragmaCommentDecl>(decl)) {
      add(decl);
    }
  }

public:
  DefinitionFinder(const Unit &unit, llvm::function_ref<bool(const clang::Decl &)> is_wanted)
      : unit(unit), is_wanted(is_wanted) {}

  rust::Vec<size_t> run() && {
    // Reading from a precompiled header can add to the list.
    for (size_t index = 0; index < unit.declarations.size(); ++index)
      visit(*unit.declarations[index]);
    return std::move(found);
  }
};

inline clang::TemplateSpecializationKind instantiation_kind(const clang::Decl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->getTemplateSpecializationKind();
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  return variable ? variable->getTemplateSpecializationKind() : clang::TSK_Undeclared;
}

inline bool is_instantiation(const clang::Decl &decl) {
  return clang::isTemplateInstantiation(instantiation_kind(decl));
}

// Where a definition takes its place among the others.
inline clang::SourceLocation defined_at(const clang::Decl &decl) {
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (variable && is_instantiation(decl) && variable->getPointOfInstantiation().isValid())
    return variable->getPointOfInstantiation();
  return decl.getLocation();
}

inline bool is_required(const Unit &unit, const clang::Decl &decl) {
  if (!llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl) || decl.hasAttr<clang::IFuncAttr>() ||
      unit.context.DeclMustBeEmitted(&decl))
    return true;
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  return variable && (needs_destruction(unit, *variable) ||
                      (variable->isUsed() && !static_value(unit, *variable)));
}

inline rust::Vec<size_t> required_definitions(const Unit &unit) {
  auto found = DefinitionFinder(unit, [&](auto &decl) { return is_required(unit, decl); }).run();
  // A precompiled header hands its definitions over in the order in which it has stored them.
  auto decl = [](size_t address) { return reinterpret_cast<const clang::Decl *>(address); };
  auto precompiled = std::stable_partition(found.begin(), found.end(), [&](size_t address) {
    return decl(address)->isFromASTFile() &&
           instantiation_kind(*decl(address)) != clang::TSK_ImplicitInstantiation;
  });
  std::stable_sort(found.begin(), precompiled, [&](size_t first, size_t second) {
    return unit.context.getSourceManager().isBeforeInTranslationUnit(defined_at(*decl(first)),
                                                                     defined_at(*decl(second)));
  });
  return found;
}

inline rust::Vec<size_t> all_definitions(const Unit &unit) {
  return DefinitionFinder(unit, [](auto &decl) {
           return llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl);
         }).run();
}

} // namespace cxxlift
