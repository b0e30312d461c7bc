// Numbers that g++ gives to closures and local entities, and that Sema does not keep.
//
// A context lists its declarations in the order in which they were made, which is the order that
// g++ counts in.
#pragma once

#include "../mangler.h"

#include "clang/Basic/SourceManager.h"

namespace cxxlift {

// The variable or field whose initialiser holds a closure: one of a class's members, or else the
// last of the variables that were declared before it.
inline const clang::Decl *initialised_with(const clang::CXXRecordDecl &closure,
                                           llvm::ArrayRef<const clang::DeclaratorDecl *> owners) {
  const clang::SourceManager &sources = closure.getASTContext().getSourceManager();
  // The initialiser of a member may be read long after its declaration.
  for (const clang::DeclaratorDecl *owner :
       closure.getDeclContext()->isRecord() ? owners : owners.take_back()) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(owner);
    const clang::Expr *initialiser =
        variable ? variable->getAnyInitializer()
                 : llvm::cast<clang::FieldDecl>(owner)->getInClassInitializer();
    if (initialiser && initialiser->getSourceRange().isValid() &&
        sources.isPointWithin(closure.getLocation(), initialiser->getBeginLoc(),
                              initialiser->getEndLoc()))
      return owner;
  }
  return nullptr;
}

inline void number_declarations(const Mangler &mangler, const clang::DeclContext &context,
                                clang::DeclContext::decl_range decls) {
  enum Kind { Closure, Signature, Static, Tag };
  llvm::DenseMap<std::tuple<unsigned, const void *, const void *>, unsigned> counts;
  llvm::SmallVector<const clang::DeclaratorDecl *, 8> variables;
  // A class from a precompiled header lists its fields last, if they were read first.
  if (auto *record = llvm::dyn_cast<clang::RecordDecl>(&context))
    variables.append(record->field_begin(), record->field_end());
  for (const clang::Decl *decl : decls) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(decl);
    if (record && record->isLambda()) {
      const clang::Decl *owner = record->getLambdaContextDecl();
      if (!owner && !context.isFunctionOrMethod())
        owner = initialised_with(*record, variables);
      if (!owner && !context.isFunctionOrMethod())
        continue;
      auto &written = *record->getLambdaTypeInfo()->getType()->castAs<clang::FunctionProtoType>();
      clang::FunctionProtoType::ExtProtoInfo rest;
      rest.Variadic = written.isVariadic();
      clang::QualType signature =
          mangler.context.getFunctionType(mangler.context.VoidTy, written.getParamTypes(), rest);
      mangler.places[decl] = {
          owner, counts[{Closure, owner, nullptr}]++,
          counts[{Signature, owner, signature.getCanonicalType().getTypePtr()}]++};
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(decl)) {
      if (variable->isStaticLocal())
        mangler.places[decl].ordinal = counts[{Static, nullptr, variable->getIdentifier()}]++;
      else if (!context.isFunctionOrMethod())
        variables.push_back(variable);
    } else if (auto *tag = llvm::dyn_cast<clang::TagDecl>(decl);
               tag && tag->isFirstDecl() && context.isFunctionOrMethod()) {
      const clang::NamedDecl *alias = tag->getTypedefNameForAnonDecl();
      mangler.places[decl].ordinal =
          counts[{Tag, nullptr, (alias ? alias : tag)->getIdentifier()}]++;
    }
  }
}

// Where a closure, or a static variable or a type in a function, stands among its like.
inline Mangler::Place place_of(const Mangler &mangler, const clang::Decl &decl) {
  if (auto known = mangler.places.find(&decl); known != mangler.places.end())
    return known->second;
  const clang::DeclContext &context = *decl.getLexicalDeclContext();
  // Loading all of a namespace from a precompiled header is slow, and only what is in it needs
  // that.
  bool must_load = decl.isFromASTFile() || !context.getRedeclContext()->isFileContext();
  if (mangler.numbered.insert({&context, must_load}).second)
    number_declarations(mangler, context, must_load ? context.decls() : context.noload_decls());
  // A closure that belongs to no function or variable is counted through the unit.
  auto [place, is_new] = mangler.places.try_emplace(&decl);
  if (is_new && llvm::isa<clang::TagDecl>(decl))
    place->second.ordinal = place->second.occurrence = mangler.strays++;
  return place->second;
}

// What comes first among some statements: a `return`, or a local static that needs a guard.
inline const clang::Stmt *first_return_or_guard(const clang::Stmt *statement) {
  if (!statement || llvm::isa<clang::Expr>(statement))
    return nullptr;
  auto needs_guard = [](const clang::Decl *decl) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(decl);
    return variable && variable->isStaticLocal() && !variable->isTemplated() &&
           (variable->needsDestruction(decl->getASTContext()) ||
            (variable->hasInit() && !variable->hasConstantInitialization()));
  };
  auto *declarations = llvm::dyn_cast<clang::DeclStmt>(statement);
  if (llvm::isa<clang::ReturnStmt>(statement) ||
      (declarations && llvm::any_of(declarations->decls(), needs_guard)))
    return statement;
  for (const clang::Stmt *child : statement->children())
    if (const clang::Stmt *found = first_return_or_guard(child))
      return found;
  return nullptr;
}

inline bool has_guard_before_deduction(const clang::FunctionDecl &function) {
  clang::QualType result = function.getReturnType();
  return function.getDeclaredReturnType()->getContainedAutoType() && !result->isBuiltinType() &&
         llvm::isa_and_nonnull<clang::DeclStmt>(first_return_or_guard(function.getBody()));
}

} // namespace cxxlift
