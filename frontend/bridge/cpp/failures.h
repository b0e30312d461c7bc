// Remembers which instantiations have failed. Clang diagnoses each only once, and afterwards lets
// code use it in silence.
#pragma once

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Sema/Sema.h"

namespace cxxlift {

class Failures final : clang::ConstDynamicRecursiveASTVisitor {
  // What each has been blamed for, as the caller numbers errors.
  llvm::DenseMap<const clang::Decl *, size_t> causes;
  // The declarations that need none of those, however indirectly.
  llvm::DenseSet<const clang::Decl *> sound;

  // The state of one search.
  llvm::SetVector<const clang::Decl *> reached;

  void reach(const clang::Decl *decl) {
    if (decl && !sound.contains(decl->getCanonicalDecl()))
      reached.insert(decl->getCanonicalDecl());
  }

  void reach_object(clang::QualType type) {
    const clang::CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    reach(record && record->hasDefinition() ? record : nullptr);
  }

  bool VisitStmt(const clang::Stmt *node) override {
    if (auto *expr = llvm::dyn_cast<clang::Expr>(node); expr && !expr->getType().isNull())
      reach_object(expr->getType());
    if (auto *name = llvm::dyn_cast<clang::DeclRefExpr>(node))
      reach(name->getDecl());
    else if (auto *member = llvm::dyn_cast<clang::MemberExpr>(node))
      reach(member->getMemberDecl());
    else if (auto *call = llvm::dyn_cast<clang::CXXConstructExpr>(node))
      reach(call->getConstructor());
    else if (auto *inherited = llvm::dyn_cast<clang::CXXInheritedCtorInitExpr>(node))
      reach(inherited->getConstructor());
    return true;
  }

  void look_into(const clang::Decl &decl) {
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
      if (const clang::FunctionDecl *definition = function->getDefinition())
        TraverseDecl(definition);
    } else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
      for (const clang::CXXBaseSpecifier &base : record->getDefinition()->bases())
        reach_object(base.getType());
      for (const clang::FieldDecl *field : record->getDefinition()->fields())
        reach_object(field->getType());
    } else if (auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(&decl)) {
      reach_object(alias->getUnderlyingType());
    }
  }

public:
  Failures() { ShouldVisitImplicitCode = ShouldVisitTemplateInstantiations = true; }

  // Blames an error on all that Sema is instantiating or defining. Says whether there is any such.
  bool blame(const clang::Sema &sema, size_t error) {
    using Context = clang::Sema::CodeSynthesisContext;
    bool is_blamed = false;
    for (const Context &context : sema.CodeSynthesisContexts) {
      if (context.Entity && (context.Kind == Context::TemplateInstantiation ||
                             context.Kind == Context::ExceptionSpecInstantiation ||
                             context.Kind == Context::DefiningSynthesizedFunction)) {
        causes.try_emplace(context.Entity->getCanonicalDecl(), error);
        is_blamed = true;
      }
    }
    if (is_blamed)
      sound.clear();
    return is_blamed;
  }

  std::optional<size_t> cause(const clang::Decl &decl) const {
    auto found = causes.find(decl.getCanonicalDecl());
    return found == causes.end() ? std::nullopt : std::optional(found->second);
  }

  // The error of anything that a declaration needs.
  std::optional<size_t> cause_within(const clang::Decl &root) {
    if (causes.empty())
      return std::nullopt;
    reached.clear();
    reach(&root);
    for (size_t next = 0; next < reached.size(); ++next) {
      if (auto error = cause(*reached[next]))
        return error;
      look_into(*reached[next]);
    }
    sound.insert_range(reached);
    return std::nullopt;
  }
};

} // namespace cxxlift
