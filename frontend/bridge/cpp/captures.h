// The order in which a lambda mentions what it captures. Included by class.h.
//
// Clang captures a variable when an expression that it has checked in full turns out to need it, and
// in a template only for each instance. g++ does so as it reads the name.
#pragma once

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ExprConcepts.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/SaveAndRestore.h"

template <> rust::Vec<cxxlift::RawMention>::Vec() noexcept;

namespace cxxlift {

// A variable is known by where it is declared, which is the same in a template and its instances.
// No location stands for `this`.
inline clang::SourceLocation capture_key(const clang::ValueDecl *variable) {
  return variable ? variable->getLocation() : clang::SourceLocation();
}

// The call operator as the source has it, before any template around it was instantiated.
inline const clang::FunctionDecl *as_written(const clang::FunctionDecl *call) {
  while (true) {
    const clang::FunctionTemplateDecl *generic = call->getDescribedFunctionTemplate();
    if (generic && generic->getInstantiatedFromMemberTemplate())
      call = generic->getInstantiatedFromMemberTemplate()->getTemplatedDecl();
    else if (call->getInstantiatedFromMemberFunction())
      call = call->getInstantiatedFromMemberFunction();
    else
      return call;
  }
}

// Finds what a call operator names of the functions around it. A discarded statement counts.
class UseFinder final : public clang::ConstDynamicRecursiveASTVisitor {
  const clang::FunctionDecl &call;
  unsigned inner_lambdas = 0;

  bool is_outer_local(const clang::ValueDecl &decl) const {
    auto *binding = llvm::dyn_cast<clang::BindingDecl>(&decl);
    auto *variable =
        llvm::dyn_cast_or_null<clang::VarDecl>(binding ? binding->getDecomposedDecl() : &decl);
    return variable && variable->hasLocalStorage() && !call.Encloses(variable->getDeclContext());
  }

  // In a generic lambda g++ leaves these operands as they are written, and so has not folded them.
  bool note_operand(const clang::Expr *operand, bool is_resolved_argument = false) {
    auto *name = operand ? llvm::dyn_cast<clang::DeclRefExpr>(operand->IgnoreParenImpCasts()) : nullptr;
    if (name && (call.getDescribedFunctionTemplate() || (is_resolved_argument && !name->isNonOdrUse())))
      unfolded.insert(name->getDecl());
    return true;
  }

  template <class Call> bool note_arguments(const Call &node) {
    for (const clang::Expr *argument : node.arguments())
      note_operand(argument, !node.isInstantiationDependent());
    return true;
  }

public:
  struct Use {
    const clang::ValueDecl *variable;
    clang::SourceLocation at;

    bool is_pack() const { return variable && variable->isParameterPack(); }
  };

  // In the order of the source, with the packs last.
  std::vector<Use> uses;
  // The variables that are captured even if they are constants.
  llvm::SmallPtrSet<const clang::ValueDecl *, 8> unfolded;
  // Whether the value of a constant is used, outside any inner lambda.
  bool folds_constant = false;

  explicit UseFinder(const clang::FunctionDecl &call) : call(call) {
    TraverseStmt(call.getBody());
    llvm::erase_if(uses, [](const Use &use) { return use.at.isInvalid(); });
    const clang::SourceManager &sources = call.getASTContext().getSourceManager();
    llvm::stable_sort(uses, [&](const Use &a, const Use &b) {
      return a.is_pack() != b.is_pack() ? b.is_pack() : sources.isBeforeInTranslationUnit(a.at, b.at);
    });
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr *name) override {
    if (name->isNonOdrUse() == clang::NOUR_Unevaluated || !is_outer_local(*name->getDecl()))
      return true;
    uses.push_back({name->getDecl(), name->getLocation()});
    folds_constant |= name->isNonOdrUse() && inner_lambdas == 0;
    return true;
  }
  bool TraverseLambdaExpr(const clang::LambdaExpr *inner) override {
    llvm::SaveAndRestore depth(inner_lambdas, inner_lambdas + 1);
    return clang::ConstDynamicRecursiveASTVisitor::TraverseLambdaExpr(inner);
  }
  bool VisitVarDecl(const clang::VarDecl *variable) override {
    return note_operand(variable->getInit());
  }
  bool VisitExplicitCastExpr(const clang::ExplicitCastExpr *cast) override {
    return note_operand(cast->getSubExpr());
  }
  bool VisitCaseStmt(const clang::CaseStmt *label) override { return note_operand(label->getLHS()); }
  bool VisitCXXThisExpr(const clang::CXXThisExpr *node) override {
    uses.push_back({nullptr, node->getBeginLoc()});
    return true;
  }
  bool VisitCallExpr(const clang::CallExpr *node) override {
    return llvm::isa<clang::CXXOperatorCallExpr>(node) || note_arguments(*node);
  }
  bool VisitCXXConstructExpr(const clang::CXXConstructExpr *node) override {
    return note_arguments(*node);
  }

  // The `this` of an unevaluated operand is not marked as such, and that of a local class is another.
  bool TraverseUnaryExprOrTypeTraitExpr(const clang::UnaryExprOrTypeTraitExpr *) override {
    return true;
  }
  bool TraverseCXXNoexceptExpr(const clang::CXXNoexceptExpr *) override { return true; }
  bool TraverseRequiresExpr(const clang::RequiresExpr *) override { return true; }
  bool TraverseDecltypeTypeLoc(clang::DecltypeTypeLoc, bool) override { return true; }
  bool TraverseTypeOfExprTypeLoc(clang::TypeOfExprTypeLoc, bool) override { return true; }
  bool TraverseCXXRecordDecl(const clang::CXXRecordDecl *) override { return true; }
};

// What a variable of a template has become around a closure, if that can be found.
inline const clang::ValueDecl *instance_of(const clang::CXXRecordDecl &closure,
                                           const clang::ValueDecl &written) {
  if (!written.getDeclContext()->isDependentContext())
    return &written;
  auto is_instance = [&](const clang::Decl *decl) {
    return llvm::isa<clang::VarDecl, clang::BindingDecl>(decl) &&
           decl->getLocation() == written.getLocation();
  };
  for (auto *scope = closure.getParent(); scope; scope = scope->getParent())
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(scope)) {
      for (const clang::ParmVarDecl *parameter : function->parameters())
        if (is_instance(parameter))
          return parameter;
      for (const clang::Decl *local : function->decls())
        if (is_instance(local))
          return llvm::cast<clang::ValueDecl>(local);
    }
  return nullptr;
}

inline bool is_plain_noexcept(const clang::CXXRecordDecl &closure) {
  auto *type = closure.getLambdaCallOperator()->getType()->castAs<clang::FunctionProtoType>();
  return !closure.isGenericLambda() &&
         !clang::isUnresolvedExceptionSpec(type->getExceptionSpecType()) && type->isNothrow();
}

// A capture that Clang has not made. It is left out if it would have to be constructed.
inline void mention_uncaptured(const Unit &unit, const clang::CXXRecordDecl &closure,
                               const clang::ValueDecl *variable, bool keeps_constant,
                               rust::Vec<RawMention> &all) {
  clang::QualType type = variable ? variable->getType().getNonReferenceType() : unit.context.VoidPtrTy;
  if (type.isNull() || type->isDependentType() || type->isVariablyModifiedType())
    return;
  if (variable && (closure.getLambdaCaptureDefault() == clang::LCD_ByRef || type->isFunctionType()))
    type = unit.context.getLValueReferenceType(type);
  else if (type->isIncompleteType() || !type.isTriviallyCopyableType(unit.context))
    return;
  auto *local = llvm::dyn_cast_or_null<clang::VarDecl>(variable);
  bool is_folded = local && !keeps_constant && local->isUsableInConstantExpressions(unit.context);
  if (!is_folded || is_plain_noexcept(closure))
    all.push_back({-1, word(type), is_folded});
}

// Empty unless it is a closure that captures implicitly.
inline rust::Vec<RawMention> capture_mentions(const Unit &unit, const clang::Decl &decl) {
  rust::Vec<RawMention> all;
  auto *closure = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  if (!closure || !closure->isLambda() || closure->getLambdaCaptureDefault() == clang::LCD_None)
    return all;

  // The fields that are still to be listed, by what they capture.
  llvm::MapVector<clang::SourceLocation, std::vector<std::pair<unsigned, int>>> implicit;
  llvm::DenseSet<clang::SourceLocation> mentioned;
  for (auto [capture, field] : llvm::zip(closure->captures(), closure->fields())) {
    const clang::ValueDecl *variable = capture.capturesVariable() ? capture.getCapturedVar() : nullptr;
    auto *parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(variable);
    int index = field->getFieldIndex();
    if (capture.isImplicit() && !capture.capturesVLAType()) {
      implicit[capture_key(variable)].push_back(
          {parameter ? parameter->getFunctionScopeIndex() : 0, index});
      continue;
    }
    all.push_back({index, 0, false});
    if (!capture.capturesVLAType())
      mentioned.insert(capture_key(variable));
  }
  auto list = [&](std::vector<std::pair<unsigned, int>> &fields) {
    llvm::sort(fields);
    for (auto [element, index] : std::exchange(fields, {}))
      all.push_back({index, 0, false});
  };
  const clang::FunctionDecl *call = closure->getLambdaCallOperator(), *written = as_written(call);
  UseFinder finder(*written);
  // An instance starts with every constant of its template, and drops them only if it folds one.
  bool keeps_constants = written != call && !UseFinder(*call).folds_constant;
  for (const UseFinder::Use &use : finder.uses) {
    if (!mentioned.insert(capture_key(use.variable)).second)
      continue;
    if (auto found = implicit.find(capture_key(use.variable)); found != implicit.end())
      list(found->second);
    else if (!use.variable)
      mention_uncaptured(unit, *closure, nullptr, false, all);
    else if (auto *instance = use.is_pack() ? nullptr : instance_of(*closure, *use.variable))
      mention_uncaptured(unit, *closure, instance,
                         keeps_constants || finder.unfolded.contains(use.variable), all);
  }
  for (auto &[key, fields] : implicit)
    list(fields);
  return all;
}

} // namespace cxxlift
