// The walk over a unit's declarations that finds its classes, and the ways to write their names.
// Included by decl.h.
#pragma once

#include "unit.h"
#include "words.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/DenseSet.h"

namespace cxxlift {

// The complete class that a declaration defines or is an alias of, unless it is only a pattern.
inline const clang::Decl *named_class(const clang::Decl &decl) {
  auto *record = llvm::dyn_cast<clang::RecordDecl>(&decl);
  if (auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl)) {
    record = alias->getUnderlyingType()->getAsRecordDecl();
    record = record ? record->getDefinition() : nullptr;
  }
  bool is_class = record && record->isCompleteDefinition() && !record->isDependentContext() &&
                  !record->isLambda() && !record->isAnonymousStructOrUnion();
  return is_class ? record : nullptr;
}

inline rust::Vec<size_t> class_declarations(const Unit &unit) {
  rust::Vec<size_t> found;
  llvm::DenseSet<const clang::Decl *> seen;
  std::vector<const clang::Decl *> pending{unit.context.getTranslationUnitDecl()};
  while (!pending.empty()) {
    const clang::Decl *decl = pending.back();
    pending.pop_back();
    if (!seen.insert(decl).second)
      continue;
    if (!decl->isImplicit() && named_class(*decl))
      found.push_back(address_of(decl));
    size_t first = pending.size();
    auto add = [&](auto members) { pending.insert(pending.end(), members.begin(), members.end()); };
    if (auto *pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(decl))
      add(pattern->specializations());
    else if (auto *pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(decl))
      add(pattern->specializations());
    else if (auto *context = llvm::dyn_cast<clang::DeclContext>(decl);
             context && !context->isDependentContext())
      add(context->decls());
    std::reverse(pending.begin() + first, pending.end());
  }
  return found;
}

inline bool is_in_main_file(const Unit &unit, const clang::Decl &decl) {
  const clang::SourceManager &sources = unit.context.getSourceManager();
  return sources.isInMainFile(sources.getExpansionLoc(decl.getLocation()));
}

// With and without default template arguments, and the namespaces that need not be written.
inline rust::Vec<rust::String> qualified_names(const Unit &unit, const clang::Decl &decl) {
  rust::Vec<rust::String> names;
  auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl);
  for (unsigned choice = 0; named && choice < 4; ++choice) {
    clang::PrintingPolicy policy = unit.context.getPrintingPolicy();
    policy.SuppressDefaultTemplateArgs = choice & 1;
    policy.SuppressUnwrittenScope = choice & 2;
    using Inline = clang::PrintingPolicy::SuppressInlineNamespaceMode;
    policy.SuppressInlineNamespace = llvm::to_underlying(choice & 2 ? Inline::All : Inline::None);
    std::string name;
    llvm::raw_string_ostream out(name);
    named->getNameForDiagnostic(out, policy, true);
    names.push_back(rust::String::lossy(name));
  }
  return names;
}

} // namespace cxxlift
