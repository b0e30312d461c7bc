// Tells src/stmt/reader.rs the parts of a statement. It is told nothing of one that we do not know.
#pragma once

#include "clang/AST/StmtCXX.h"

namespace cxxlift {

// Opens the case of one class, and gives `it` that class.
#define CLASS(Name)                                                                                \
  case clang::Stmt::Name##Class:                                                                   \
    if (const auto &it = llvm::cast<clang::Name>(stmt); true)

inline void describe_stmt(const clang::Stmt &stmt, StmtReader &reader) {
  auto condition = [](const auto &it) {
    return RawCondition{.variable = it.getConditionVariableDeclStmt(), .test = it.getCond()};
  };

  switch (stmt.getStmtClass()) {
    CLASS(NullStmt) return reader.bare(BareStmt::Empty);
    CLASS(CompoundStmt) return reader.compound(pointers(it.body_begin(), it.size()));
    CLASS(DeclStmt) {
      return reader.declarations(pointers(it.decl_begin(), it.decl_end() - it.decl_begin()));
    }
    CLASS(AttributedStmt) return reader.same_as(it.getSubStmt());
    CLASS(IfStmt) {
      if (it.isConsteval()) {
        const clang::Stmt *at_run_time = it.isNegatedConsteval() ? it.getThen() : it.getElse();
        return at_run_time ? reader.same_as(at_run_time) : reader.bare(BareStmt::Empty);
      }
      return reader.if_else({.init = it.getInit(),
                             .condition = condition(it),
                             .then = it.getThen(),
                             .otherwise = it.getElse()});
    }
    CLASS(SwitchStmt) {
      return reader.switch_on(
          {.init = it.getInit(), .condition = condition(it), .body = it.getBody()});
    }
    CLASS(CaseStmt) {
      return reader.case_label({.first = it.getLHS(), .last = it.getRHS(), .body = it.getSubStmt()});
    }
    CLASS(DefaultStmt) return reader.case_label({.body = it.getSubStmt()});
    CLASS(WhileStmt) return reader.plain_loop({.condition = condition(it), .body = it.getBody()});
    CLASS(DoStmt) return reader.do_while(it.getBody(), it.getCond());
    CLASS(ForStmt) {
      return reader.plain_loop({.init = it.getInit(),
                                .condition = condition(it),
                                .step = it.getInc(),
                                .body = it.getBody()});
    }
    CLASS(CXXForRangeStmt) {
      return reader.range_for({.init = it.getInit(),
                               .range = it.getRangeStmt(),
                               .begin = it.getBeginStmt(),
                               .end = it.getEndStmt(),
                               .test = it.getCond(),
                               .step = it.getInc(),
                               .element = it.getLoopVarStmt(),
                               .body = it.getBody()});
    }
    CLASS(BreakStmt) return it.hasLabelTarget() ? void() : reader.bare(BareStmt::Break);
    CLASS(ContinueStmt) return it.hasLabelTarget() ? void() : reader.bare(BareStmt::Continue);
    CLASS(ReturnStmt) {
      const clang::VarDecl *named = it.getNRVOCandidate();
      return reader.returns(it.getRetValue(), named && named->isNRVOVariable() ? named : nullptr);
    }
    CLASS(LabelStmt) return reader.label(it.getDecl(), it.getSubStmt());
    CLASS(GotoStmt) return reader.goto_label(it.getLabel());
    CLASS(IndirectGotoStmt) {
      const clang::LabelDecl *label = it.getConstantTarget();
      return label ? reader.goto_label(label) : reader.goto_address(it.getTarget());
    }
    CLASS(CXXTryStmt) {
      reader.try_block(it.getTryBlock());
      for (unsigned index = 0; index < it.getNumHandlers(); ++index) {
        const clang::CXXCatchStmt *handler = it.getHandler(index);
        reader.handler(handler->getExceptionDecl(), handler->getHandlerBlock());
      }
      return;
    }
    CLASS(CoroutineBodyStmt) {
      auto moves = it.getParamMoves();
      return reader.coroutine({.allocate = it.getAllocate(),
                               .on_allocation_failure = it.getReturnStmtOnAllocFailure(),
                               .deallocate = it.getDeallocate(),
                               .copies = pointers(moves.data(), moves.size()),
                               .promise = it.getPromiseDecl(),
                               .get_return_object = it.getResultDecl(),
                               .return_to_caller = it.getReturnStmt(),
                               .initial_suspend = it.getInitSuspendStmt(),
                               .body = it.getBody(),
                               .on_fallthrough = it.getFallthroughHandler(),
                               .on_exception = it.getExceptionHandler(),
                               .final_suspend = it.getFinalSuspendStmt()});
    }
    CLASS(CoreturnStmt) {
      // Any other operand is an argument of the promise's call.
      const clang::Expr *operand = it.getOperand();
      bool is_effect =
          operand && operand->getType()->isVoidType() && !llvm::isa<clang::InitListExpr>(operand);
      return reader.coroutine_return(is_effect ? operand : nullptr, it.getPromiseCall());
    }
  default:
    return;
  }
}

#undef CLASS

} // namespace cxxlift
