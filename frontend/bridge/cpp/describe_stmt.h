// Fills the record of a statement's parts. src/stmt.rs reads it.
#pragma once

#include "clang/AST/StmtCXX.h"

namespace cxxlift {

// Opens the case of one class, and gives `it` that class.
#define CLASS(Name)                                                                                \
  case clang::Stmt::Name##Class:                                                                   \
    if (const auto &it = llvm::cast<clang::Name>(stmt); true)

inline NodeKind describe_stmt(const clang::Stmt &stmt, Node &node) {
  auto test = [&](const auto &it) {
    node.variable = it.getConditionVariableDeclStmt();
    node.condition = it.getCond();
  };
  auto with_body = [&](NodeKind kind, const clang::Stmt *body) {
    node.body = body;
    return kind;
  };

  switch (stmt.getStmtClass()) {
    CLASS(NullStmt) return NodeKind::Empty;
    CLASS(CompoundStmt) {
      node.list = pointers(it.body_begin(), it.size());
      return NodeKind::Compound;
    }
    CLASS(DeclStmt) {
      node.list = pointers(it.decl_begin(), it.decl_end() - it.decl_begin());
      return NodeKind::Declarations;
    }
    CLASS(AttributedStmt) return with_body(NodeKind::Transparent, it.getSubStmt());
    CLASS(IfStmt) {
      if (it.isConsteval()) {
        const clang::Stmt *at_run_time = it.isNegatedConsteval() ? it.getThen() : it.getElse();
        return with_body(at_run_time ? NodeKind::Transparent : NodeKind::Empty, at_run_time);
      }
      test(it);
      node.init = it.getInit();
      node.otherwise = it.getElse();
      return with_body(NodeKind::If, it.getThen());
    }
    CLASS(SwitchStmt) {
      test(it);
      node.init = it.getInit();
      return with_body(NodeKind::Switch, it.getBody());
    }
    CLASS(CaseStmt) {
      node.left = it.getLHS();
      node.right = it.getRHS();
      return with_body(NodeKind::Case, it.getSubStmt());
    }
    CLASS(DefaultStmt) return with_body(NodeKind::Case, it.getSubStmt());
    CLASS(WhileStmt) {
      test(it);
      return with_body(NodeKind::While, it.getBody());
    }
    CLASS(DoStmt) {
      node.condition = it.getCond();
      return with_body(NodeKind::Do, it.getBody());
    }
    CLASS(ForStmt) {
      test(it);
      node.init = it.getInit();
      node.step = it.getInc();
      return with_body(NodeKind::For, it.getBody());
    }
    CLASS(CXXForRangeStmt) {
      node.init = it.getInit();
      node.operand = it.getRangeStmt();
      node.left = it.getBeginStmt();
      node.right = it.getEndStmt();
      node.condition = it.getCond();
      node.step = it.getInc();
      node.variable = it.getLoopVarStmt();
      return with_body(NodeKind::RangeFor, it.getBody());
    }
    CLASS(BreakStmt) return it.hasLabelTarget() ? NodeKind::Other : NodeKind::Break;
    CLASS(ContinueStmt) return it.hasLabelTarget() ? NodeKind::Other : NodeKind::Continue;
    CLASS(ReturnStmt) {
      node.operand = it.getRetValue();
      if (const clang::VarDecl *named = it.getNRVOCandidate(); named && named->isNRVOVariable())
        node.decl = named;
      return NodeKind::Return;
    }
    CLASS(LabelStmt) {
      node.decl = it.getDecl();
      return with_body(NodeKind::Label, it.getSubStmt());
    }
    CLASS(GotoStmt) {
      node.decl = it.getLabel();
      return NodeKind::Goto;
    }
    CLASS(IndirectGotoStmt) {
      node.decl = it.getConstantTarget();
      node.operand = it.getTarget();
      return node.decl ? NodeKind::Goto : NodeKind::IndirectGoto;
    }
    CLASS(CXXTryStmt) {
      // The handlers follow the try block among the children.
      auto children = const_cast<clang::CXXTryStmt &>(it).children();
      node.list = pointers(&*children.begin() + 1, it.getNumHandlers());
      return with_body(NodeKind::Try, it.getTryBlock());
    }
    CLASS(CXXCatchStmt) {
      node.decl = it.getExceptionDecl();
      return with_body(NodeKind::Catch, it.getHandlerBlock());
    }
    CLASS(CoroutineBodyStmt) {
      auto moves = it.getParamMoves();
      node.list = pointers(moves.data(), moves.size());
      node.decl = it.getPromiseDecl();
      node.left = it.getAllocate();
      node.right = it.getDeallocate();
      node.init = it.getInitSuspendStmt();
      node.step = it.getFinalSuspendStmt();
      node.otherwise = it.getReturnStmtOnAllocFailure();
      node.variable = it.getResultDecl();
      node.operand = it.getReturnStmt();
      node.on_exception = it.getExceptionHandler();
      node.on_fallthrough = it.getFallthroughHandler();
      return with_body(NodeKind::Coroutine, it.getBody());
    }
    CLASS(CoreturnStmt) {
      // Any other operand is an argument of the promise's call.
      const clang::Expr *operand = it.getOperand();
      if (operand && operand->getType()->isVoidType() && !llvm::isa<clang::InitListExpr>(operand))
        node.operand = operand;
      node.step = it.getPromiseCall();
      return NodeKind::CoroutineReturn;
    }
  default:
    return NodeKind::Other;
  }
}

#undef CLASS

} // namespace cxxlift
