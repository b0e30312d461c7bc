// Accessors of statements and expressions. The Rust half is src/node.rs.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/node.rs.h"

#include "describe_expr.h"
#include "describe_stmt.h"

namespace cxxlift {

inline rust::Str class_name(const clang::Stmt &node) { return node.getStmtClassName(); }

inline bool is_expression(const clang::Stmt &node) { return llvm::isa<clang::Expr>(node); }

inline uint32_t node_location(const clang::Stmt &node) {
  auto *expr = llvm::dyn_cast<clang::Expr>(&node);
  return (expr ? expr->getExprLoc() : node.getBeginLoc()).getRawEncoding();
}

inline uint32_t node_end_location(const clang::Stmt &node) {
  return node.getEndLoc().getRawEncoding();
}

inline bool contains_label(const clang::Stmt &root) {
  // The flag says that a `case` would belong to a switch inside the root.
  llvm::SmallVector<std::pair<const clang::Stmt *, bool>, 32> pending{{&root, false}};
  while (!pending.empty()) {
    auto [node, in_switch] = pending.pop_back_val();
    if (llvm::isa<clang::LabelStmt>(node) || (llvm::isa<clang::SwitchCase>(node) && !in_switch))
      return true;
    if (llvm::isa<clang::Expr>(node))
      continue;
    for (const clang::Stmt *child : node->children())
      if (child)
        pending.emplace_back(child, in_switch || llvm::isa<clang::SwitchStmt>(node));
  }
  return false;
}

inline const clang::Stmt *next_case(const clang::Stmt &node) {
  if (auto *head = llvm::dyn_cast<clang::SwitchStmt>(&node))
    return head->getSwitchCaseList();
  auto *label = llvm::dyn_cast<clang::SwitchCase>(&node);
  return label ? label->getNextSwitchCase() : nullptr;
}

inline size_t base_type(size_t specifier) {
  return word(reinterpret_cast<const clang::CXXBaseSpecifier *>(specifier)->getType());
}

// Rust makes an `Expr` handle only of a node that is one.
inline const clang::Expr &as_expr(const clang::Stmt &node) { return llvm::cast<clang::Expr>(node); }

inline size_t expr_type(const clang::Stmt &expr) { return word(as_expr(expr).getType()); }

inline bool is_glvalue(const clang::Stmt &expr) { return as_expr(expr).isGLValue(); }

inline bool is_bit_field(const clang::Stmt &expr) { return as_expr(expr).refersToBitField(); }

inline RawStep offset_step(const clang::Stmt &node, size_t position) {
  RawStep step{};
  auto *offset = llvm::dyn_cast<clang::OffsetOfExpr>(&node);
  if (!offset || position >= offset->getNumComponents())
    return step;
  const clang::OffsetOfNode &component = offset->getComponent(position);
  if (component.getKind() == clang::OffsetOfNode::Array)
    step.index = offset->getIndexExpr(component.getArrayExprIndex());
  else if (component.getKind() == clang::OffsetOfNode::Field)
    step.field = component.getField();
  else if (component.getKind() == clang::OffsetOfNode::Base)
    step.base = word(component.getBase()->getType());
  return step;
}

// Whether a test holds for an expression or for a part of it, its default initialisers included.
template <class Test> bool has_part(const clang::Stmt &root, Test test) {
  llvm::SmallVector<const clang::Stmt *, 16> pending{&root};
  while (!pending.empty()) {
    const clang::Stmt *node = pending.pop_back_val();
    if (!node)
      continue;
    if (test(*node))
      return true;
    if (auto *lambda = llvm::dyn_cast<clang::LambdaExpr>(node))
      pending.append(lambda->capture_init_begin(), lambda->capture_init_end());
    else if (auto *initialiser = llvm::dyn_cast<clang::CXXDefaultInitExpr>(node))
      pending.push_back(initialiser->getExpr());
    else
      pending.append(node->child_begin(), node->child_end());
    if (auto *list = llvm::dyn_cast<clang::InitListExpr>(node))
      pending.push_back(list->getArrayFiller());
  }
  return false;
}

// Clang does not count a jump out of a statement expression as an effect.
inline bool has_side_effects(const Unit &unit, const clang::Stmt &expr) {
  return as_expr(expr).HasSideEffects(unit.context) ||
         has_part(expr, [](auto &part) { return llvm::isa<clang::StmtExpr>(part); });
}

inline bool has_extended_temporary(const clang::Stmt &expr) {
  return has_part(expr, [](auto &part) {
    auto *temporary = llvm::dyn_cast<clang::MaterializeTemporaryExpr>(&part);
    return temporary && llvm::isa_and_nonnull<clang::VarDecl>(temporary->getExtendingDecl());
  });
}

inline bool may_ask_location(const clang::Stmt &expr) {
  return has_part(expr, [](auto &part) {
    return llvm::isa<clang::SourceLocExpr, clang::CXXDefaultArgExpr>(part);
  });
}

inline rust::Slice<const uint8_t> embedded(const clang::Stmt &expr) {
  auto *embed = llvm::dyn_cast<clang::EmbedExpr>(as_expr(expr).IgnoreParenImpCasts());
  return bytes(embed ? embedded_bytes(*embed) : "");
}

inline size_t variably_modified_operand(const clang::Stmt &expr) {
  clang::QualType type;
  if (auto *cast = llvm::dyn_cast<clang::ExplicitCastExpr>(&expr))
    type = cast->getTypeAsWritten();
  else if (llvm::isa<clang::VAArgExpr, clang::CompoundLiteralExpr>(expr))
    type = as_expr(expr).getType();
  return !type.isNull() && type->isVariablyModifiedType() ? word(type) : 0;
}

inline const clang::APValue *evaluate(const Unit &unit, const clang::Stmt &node) {
  const clang::Expr &expr = as_expr(node);
  clang::Expr::EvalResult result;
  bool known = expr.isGLValue() ? expr.EvaluateAsLValue(result, unit.context)
                                : expr.EvaluateAsRValue(result, unit.context);
  if (!known || result.HasSideEffects || result.HasUndefinedBehavior)
    return nullptr;
  return unit.keep(std::move(result.Val));
}

inline bool evaluate_number(const Unit &unit, const clang::Stmt &expr, uint64_t &low,
                            uint64_t &high) {
  return fold_number(unit.context, as_expr(expr), low, high);
}

// C does not convert a condition to `bool`, so it may be a floating-point number or a pointer.
inline bool evaluate_truth(const Unit &unit, const clang::Stmt &expr, bool &holds) {
  clang::Expr::EvalResult result;
  if (!as_expr(expr).EvaluateAsRValue(result, unit.context) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return false;
  const clang::APValue &value = result.Val;
  if (value.isInt())
    holds = !value.getInt().isZero();
  else if (value.isFloat())
    holds = !value.getFloat().isZero();
  else if (value.isLValue() && !value.getLValueBase())
    holds = !value.getLValueOffset().isZero();
  else
    return false;
  return true;
}

inline const clang::APValue *evaluate_location(const Unit &unit, const clang::Stmt &node,
                                               const clang::Stmt &context) {
  auto *query = llvm::dyn_cast<clang::SourceLocExpr>(&node);
  if (!query)
    return nullptr;
  bool is_default = llvm::isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr>(context);
  return unit.keep(query->EvaluateInContext(unit.context, is_default ? &as_expr(context) : nullptr));
}

inline const clang::APValue *stored_constant(const Unit &unit, const clang::Stmt &node) {
  auto *constant = llvm::dyn_cast<clang::ConstantExpr>(&node);
  return constant && constant->hasAPValueResult() ? unit.keep(constant->getAPValueResult())
                                                  : nullptr;
}

inline const clang::Stmt &complete_temporary(const clang::Stmt &expr) {
  return *as_expr(expr).skipRValueSubobjectAdjustments();
}

} // namespace cxxlift
