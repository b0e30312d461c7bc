// Finds the functions that a layout report lists. The Rust half is src/listing.rs.
#pragma once

#include "unit.h"
#include "words.h"

#include "cxxlift-clang-bridge/src/listing.rs.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SetVector.h"

namespace cxxlift {
namespace listing {

// Lets Sema do work that the source has not asked for, whose errors are not the source's.
class Unasked {
  bool was_silent;

public:
  clang::Sema &sema;

  explicit Unasked(const Unit &unit) : sema(unit.compiler.getSema()) {
    // Sema forgets the global scope at the end of the file, but needs it to declare a builtin.
    sema.TUScope = sema.getCurScope();
    was_silent = sema.Diags.getSuppressAllDiagnostics();
    sema.Diags.setSuppressAllDiagnostics(true);
  }
  ~Unasked() { sema.Diags.setSuppressAllDiagnostics(was_silent); }
};

using Found = llvm::SetVector<const clang::Decl *>;

// Adds a function, or a template and those of its instances that the source declares explicitly.
inline void add(const clang::Decl &decl, Found &found) {
  found.insert(decl.getCanonicalDecl());
  if (auto *pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(&decl))
    for (const clang::FunctionDecl *instance : pattern->specializations())
      if (clang::isTemplateExplicitInstantiationOrSpecialization(
              instance->getTemplateSpecializationKind()))
        found.insert(instance->getCanonicalDecl());
}

inline rust::Vec<size_t> addresses(const Found &found) {
  rust::Vec<size_t> all;
  for (const clang::Decl *decl : found)
    all.push_back(address_of(decl));
  return all;
}

inline bool is_satisfied(clang::Sema &sema, const clang::FunctionDecl &function) {
  clang::ConstraintSatisfaction outcome;
  return !function.getTrailingRequiresClause() ||
         (!sema.CheckFunctionConstraints(&function, outcome) && outcome.IsSatisfied);
}

} // namespace listing

inline rust::Vec<size_t> free_functions(const Unit &unit) {
  listing::Found found;
  llvm::DenseSet<const clang::Decl *> seen;
  std::vector<const clang::Decl *> pending{unit.context.getTranslationUnitDecl()};
  while (!pending.empty()) {
    const clang::Decl *decl = pending.back();
    pending.pop_back();
    if (auto *befriending = llvm::dyn_cast<clang::FriendDecl>(decl))
      decl = befriending->getFriendDecl();
    if (!decl || !seen.insert(decl).second)
      continue;
    size_t first = pending.size();
    auto add = [&](auto members) { pending.insert(pending.end(), members.begin(), members.end()); };
    if (const clang::FunctionDecl *function = decl->getAsFunction()) {
      if (!decl->isImplicit() &&
          !llvm::isa<clang::CXXMethodDecl, clang::CXXDeductionGuideDecl>(function))
        listing::add(*decl, found);
    } else if (auto *pattern = llvm::dyn_cast<clang::ClassTemplateDecl>(decl)) {
      add(pattern->specializations());
    } else if (auto *context = llvm::dyn_cast<clang::DeclContext>(decl);
               context && !context->isDependentContext()) {
      add(context->decls());
    }
    std::reverse(pending.begin() + first, pending.end());
  }
  return listing::addresses(found);
}

inline rust::Vec<size_t> member_functions(const Unit &unit, const clang::Decl &decl) {
  auto *declared = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  clang::CXXRecordDecl *record = declared ? declared->getDefinition() : nullptr;
  if (!record)
    return {};
  listing::Unasked work(unit);
  work.sema.ForceDeclarationOfImplicitMembers(record);
  // Checking a constraint may declare more members.
  std::vector<const clang::Decl *> members(record->decls_begin(), record->decls_end());
  // Sema declares the implicit members in the order in which something needs them.
  auto rank = [](const clang::Decl *member) {
    auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(member);
    if (!method || !method->isImplicit())
      return 0;
    if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(method))
      return 1 + constructor->isCopyConstructor() + 2 * constructor->isMoveConstructor();
    return llvm::isa<clang::CXXDestructorDecl>(method) ? 6 : 4 + method->isMoveAssignmentOperator();
  };
  llvm::stable_sort(members, [&](auto *a, auto *b) { return rank(a) < rank(b); });
  listing::Found found;
  for (const clang::Decl *member : members) {
    auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(member->getAsFunction());
    if (!method || (method == member && (method->isIneligibleOrNotSelected() ||
                                         !listing::is_satisfied(work.sema, *method))))
      continue;
    listing::add(*member, found);
  }
  return listing::addresses(found);
}

inline RawListed listed_function(const Unit &unit, const clang::Decl &decl) {
  RawListed raw{};
  const clang::FunctionDecl *function = decl.getAsFunction();
  if (!function)
    return raw;
  raw.function = function;
  for (auto *it = function->getMostRecentDecl(); it; it = it->getPreviousDecl())
    if (!raw.location || !it->isImplicit())
      raw.location = it->getLocation().getRawEncoding();
  raw.name = rust::String::lossy(function->getNameAsString());
  std::string parameters;
  for (const clang::ParmVarDecl *parameter : function->parameters())
    parameters += (parameters.empty() ? "" : ", ") +
                  parameter->getType().getAsString(unit.context.getPrintingPolicy());
  raw.parameters = rust::String::lossy(parameters);
  for (unsigned index = 0; index < function->getNumParams(); ++index) {
    llvm::StringRef name;
    // The list ends with the first declaration, whose names are the header's.
    for (auto *it = function->getMostRecentDecl(); it; it = it->getPreviousDecl())
      if (index < it->getNumParams() && it->getParamDecl(index)->getIdentifier())
        name = it->getParamDecl(index)->getName();
    raw.parameter_names.push_back(rust::String::lossy(name.str()));
  }

  const clang::SourceManager &sources = unit.context.getSourceManager();
  auto is_own = [&](clang::SourceLocation at) {
    return at.isValid() && sources.isInMainFile(sources.getExpansionLoc(at));
  };
  raw.is_in_main_file = is_own(function->getPointOfInstantiation());
  for (const clang::FunctionDecl *declaration : function->redecls())
    raw.is_in_main_file |= is_own(declaration->getLocation());
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(function);
  raw.is_member = method;
  raw.is_static = method && method->isStatic();
  raw.is_template = function != &decl;
  raw.is_immediate = function->isImmediateFunction();
  raw.is_undeduced = function->getReturnType()->isUndeducedType();
  raw.is_internal = !function->isExternallyVisible();
  auto kind = function->getTemplateSpecializationKind();
  const clang::FunctionDecl *pattern = function->getTemplateInstantiationPattern();
  bool is_defined = pattern && (pattern->isDefined() || pattern->isDefaulted());
  raw.is_instantiated_on_use = kind == clang::TSK_ImplicitInstantiation && is_defined;
  raw.is_instantiated_explicitly = kind == clang::TSK_ExplicitInstantiationDeclaration ||
                                   kind == clang::TSK_ExplicitInstantiationDefinition;
  raw.is_inline = function->getMostRecentDecl()->isInlined() || (pattern && pattern->isInlined());
  return raw;
}

inline rust::Vec<size_t> prepare_for_calls(const Unit &unit, const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function)
    return {};
  listing::Unasked work(unit);
  clang::SourceLocation at = function->getLocation();
  if (auto *type = function->getType()->getAs<clang::FunctionProtoType>())
    work.sema.ResolveExceptionSpec(at, type);
  listing::Found classes;
  auto add = [&](clang::QualType type) {
    const clang::RecordDecl *record = type.getAtomicUnqualifiedType()->getAsRecordDecl();
    if (record && work.sema.isCompleteType(at, type) && record->getDefinition() &&
        !record->getDefinition()->isInvalidDecl())
      classes.insert(record->getDefinition());
  };
  add(function->getReturnType());
  for (const clang::ParmVarDecl *parameter : function->parameters())
    add(parameter->getType());
  return listing::addresses(classes);
}

} // namespace cxxlift
