// Fills the record of an expression's parts. src/expr.rs reads it.
#pragma once

#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

namespace cxxlift {

// The bits of an integer, extended to 128 by its sign, or of a floating-point number.
inline bool fold_number(const clang::ASTContext &context, const clang::Expr &expr, uint64_t &low,
                        uint64_t &high) {
  clang::Expr::EvalResult result;
  if (!expr.EvaluateAsRValue(result, context) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return false;
  llvm::APSInt bits;
  if (result.Val.isInt())
    bits = result.Val.getInt();
  else if (result.Val.isFloat())
    bits = llvm::APSInt(result.Val.getFloat().bitcastToAPInt());
  else
    return false;
  if (bits.getBitWidth() <= 64) {
    low = bits.isSigned() ? bits.getSExtValue() : bits.getZExtValue();
    high = bits.isNegative() ? ~uint64_t(0) : 0;
    return true;
  }
  if (bits.getBitWidth() > 128)
    return false;
  bits = bits.extOrTrunc(128);
  low = bits.extractBitsAsZExtValue(64, 0);
  high = bits.extractBitsAsZExtValue(64, 64);
  return true;
}

inline llvm::StringRef embedded_bytes(const clang::EmbedExpr &embed) {
  return embed.getDataStringLiteral()->getBytes().substr(embed.getStartingElementPos(),
                                                         embed.getDataElementCount());
}

// The global function that `__builtin_operator_new` or `__builtin_operator_delete` resolved to.
inline const clang::Decl *global_operator(const clang::ASTContext &context,
                                          clang::OverloadedOperatorKind kind,
                                          const clang::CallExpr &call) {
  auto name = const_cast<clang::ASTContext &>(context).DeclarationNames.getCXXOperatorName(kind);
  for (const clang::NamedDecl *found : context.getTranslationUnitDecl()->lookup(name))
    if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(found))
      if (context.hasSameType(function->getType(), call.getCallee()->getType()))
        return function;
  return call.getDirectCallee();
}

inline NodeKind describe_call(const clang::ASTContext &context, const clang::CallExpr &call,
                              Node &node) {
  node.operand = call.getCallee();
  node.decl = call.getDirectCallee();
  node.list = pointers(call.getArgs(), call.getNumArgs());
  if (unsigned builtin = call.getBuiltinCallee(); builtin == clang::Builtin::BI__builtin_operator_new)
    node.decl = global_operator(context, clang::OO_New, call);
  else if (builtin == clang::Builtin::BI__builtin_operator_delete)
    node.decl = global_operator(context, clang::OO_Delete, call);
  if (llvm::isa<clang::CXXMemberCallExpr>(call))
    return NodeKind::MemberCall;
  auto *overloaded = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&call);
  if (!overloaded)
    return NodeKind::Call;
  node.reversed = overloaded->isAssignmentOp();
  auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(node.decl);
  return method && !method->isExplicitObjectMemberFunction() ? NodeKind::OperatorCall
                                                             : NodeKind::Call;
}

inline NodeKind describe_atomic(const clang::AtomicExpr &atomic, Node &node) {
  node.name = text(atomic.getOpAsString());
  if (atomic.getScopeModel())
    return NodeKind::Other;
  // Each getter reads its slot whether or not the operation has that operand.
  unsigned count = atomic.getNumSubExprs();
  bool initialises = atomic.getOp() == clang::AtomicExpr::AO__c11_atomic_init;
  node.operand = atomic.getPtr();
  if (!initialises)
    node.condition = atomic.getOrder();
  if (initialises || count > 2)
    node.left = atomic.getVal1();
  if (count > 3)
    node.right = atomic.getVal2();
  if (count > 4)
    node.otherwise = atomic.getOrderFail();
  if (count > 5)
    node.step = atomic.getWeak();
  return NodeKind::Atomic;
}

// Opens the case of one class, and gives `it` that class.
#define CLASS(Name)                                                                                \
  case clang::Stmt::Name##Class:                                                                   \
    if (const auto &it = llvm::cast<clang::Name>(expr); true)
// Adds a class to the case that follows: a subclass of its class, or one whose parts are not read.
#define ALSO(Name) case clang::Stmt::Name##Class:

inline NodeKind describe_expr(const clang::ASTContext &context, const clang::Expr &expr,
                              Node &node) {
  auto with_operand = [&](NodeKind kind, const clang::Stmt *operand) {
    node.operand = operand;
    return kind;
  };
  auto same_as = [&](const clang::Expr *meaning) {
    return with_operand(NodeKind::Transparent, meaning);
  };
  auto number = [&] {
    return fold_number(context, expr, node.low_bits, node.high_bits) ? NodeKind::Number
                                                                     : NodeKind::Other;
  };
  auto init_list = [&](const auto &list, llvm::ArrayRef<clang::Expr *> items) {
    node.list = pointers(items.data(), items.size());
    node.decl = list.getInitializedFieldInUnion();
    return with_operand(NodeKind::InitList, list.getArrayFiller());
  };

  if (auto *cast = llvm::dyn_cast<clang::CastExpr>(&expr)) {
    node.name = cast->getCastKindName();
    node.list = pointers(cast->path_begin(), cast->path_size());
    node.through_virtual = !cast->path_empty() && (*cast->path_begin())->isVirtual();
    return with_operand(NodeKind::Cast, cast->getSubExpr());
  }
  if (auto *call = llvm::dyn_cast<clang::CallExpr>(&expr))
    return describe_call(context, *call, node);

  switch (expr.getStmtClass()) {
    CLASS(ParenExpr) return same_as(it.getSubExpr());
    CLASS(ChooseExpr) return same_as(it.getChosenSubExpr());
    CLASS(GenericSelectionExpr) return same_as(it.getResultExpr());
    CLASS(PackIndexingExpr) return same_as(it.getSelectedExpr());
    CLASS(SubstNonTypeTemplateParmExpr) return same_as(it.getReplacement());
    CLASS(CXXRewrittenBinaryOperator) return same_as(it.getSemanticForm());
    CLASS(PredefinedExpr) return same_as(it.getFunctionName());

    ALSO(CharacterLiteral) ALSO(CXXBoolLiteralExpr) ALSO(FloatingLiteral) ALSO(GNUNullExpr)
    ALSO(ArrayTypeTraitExpr) ALSO(ExpressionTraitExpr) ALSO(CXXNoexceptExpr)
    ALSO(ConceptSpecializationExpr) ALSO(RequiresExpr) ALSO(SizeOfPackExpr) ALSO(TypeTraitExpr)
    CLASS(IntegerLiteral) return number();
    CLASS(UnaryExprOrTypeTraitExpr) {
      if (it.getKind() != clang::UETT_SizeOf || !it.getTypeOfArgument()->isVariableArrayType())
        return number();
      node.ty = word(it.getTypeOfArgument());
      return with_operand(NodeKind::SizeOfVariable,
                          it.isArgumentType() ? nullptr : it.getArgumentExpr());
    }
    CLASS(OffsetOfExpr) {
      node.ty = word(it.getTypeSourceInfo()->getType());
      return number() == NodeKind::Number ? NodeKind::Number : NodeKind::OffsetOf;
    }
    CLASS(ImaginaryLiteral) return with_operand(NodeKind::Imaginary, it.getSubExpr());
    CLASS(StringLiteral) {
      node.bytes = bytes(it.getBytes());
      return NodeKind::String;
    }
    CLASS(EmbedExpr) {
      node.bytes = bytes(embedded_bytes(it));
      return NodeKind::Embed;
    }
    ALSO(CXXNullPtrLiteralExpr) ALSO(CXXScalarValueInitExpr)
    CLASS(ImplicitValueInitExpr) return NodeKind::Zero;
    CLASS(ConstantExpr) {
      if (it.isImmediateInvocation() && it.getType()->isVoidType())
        return NodeKind::Zero;
      return it.hasAPValueResult() ? with_operand(NodeKind::Constant, it.getSubExpr())
                                   : same_as(it.getSubExpr());
    }
    CLASS(SourceLocExpr) return NodeKind::SourceLocation;

    CLASS(DeclRefExpr) {
      node.decl = it.getDecl();
      node.constant = it.isNonOdrUse() == clang::NOUR_Constant;
      return NodeKind::Name;
    }
    CLASS(MemberExpr) {
      node.decl = it.getMemberDecl();
      node.arrow = it.isArrow();
      node.qualified = it.hasQualifier();
      node.constant = it.isNonOdrUse() == clang::NOUR_Constant;
      return with_operand(NodeKind::Member, it.getBase());
    }
    CLASS(CXXThisExpr) return NodeKind::This;
    CLASS(UnaryOperator) {
      if (it.getOpcode() == clang::UO_Extension)
        return same_as(it.getSubExpr());
      node.name = text(it.getOpcodeStr(it.getOpcode()));
      node.reversed = it.isPostfix();
      return with_operand(NodeKind::Unary, it.getSubExpr());
    }
    ALSO(CompoundAssignOperator) CLASS(BinaryOperator) {
      node.name = text(it.getOpcodeStr());
      node.left = it.getLHS();
      node.right = it.getRHS();
      if (auto *compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&it))
        node.ty = word(compound->getComputationLHSType());
      return NodeKind::Binary;
    }
    ALSO(ConditionalOperator) ALSO(BinaryConditionalOperator) {
      auto &it = llvm::cast<clang::AbstractConditionalOperator>(expr);
      if (auto *shortened = llvm::dyn_cast<clang::BinaryConditionalOperator>(&it))
        node.operand = shortened->getOpaqueValue();
      node.condition = it.getCond();
      node.left = it.getTrueExpr();
      node.right = it.getFalseExpr();
      return NodeKind::Conditional;
    }
    CLASS(ArraySubscriptExpr) {
      node.left = it.getLHS();
      node.right = it.getRHS();
      return NodeKind::Subscript;
    }
    CLASS(CXXPseudoDestructorExpr) return with_operand(NodeKind::PseudoDestructor, it.getBase());

    ALSO(CXXTemporaryObjectExpr) CLASS(CXXConstructExpr) {
      node.decl = it.getConstructor();
      node.list = pointers(it.getArgs(), it.getNumArgs());
      node.zeroed = it.requiresZeroInitialization();
      if (it.isElidable() && context.getLangOpts().ElideConstructors &&
          it.getArg(0)->isTemporaryObject(const_cast<clang::ASTContext &>(context),
                                          it.getConstructor()->getParent()))
        node.operand = it.getArg(0);
      return NodeKind::Construct;
    }
    CLASS(CXXInheritedCtorInitExpr) {
      node.decl = it.getConstructor();
      return NodeKind::InheritedConstruct;
    }
    CLASS(InitListExpr) {
      if (it.isTransparent() || it.isStringLiteralInit())
        return same_as(it.getInit(0));
      return init_list(it, it.inits());
    }
    CLASS(CXXParenListInitExpr) return init_list(it, it.getInitExprs());
    CLASS(NoInitExpr) return NodeKind::Uninitialised;
    CLASS(DesignatedInitUpdateExpr) {
      node.left = it.getBase();
      node.right = it.getUpdater();
      return NodeKind::Update;
    }
    CLASS(ArrayInitLoopExpr) {
      node.body = it.getSubExpr();
      return with_operand(NodeKind::ArrayLoop, it.getCommonExpr());
    }
    CLASS(ArrayInitIndexExpr) return NodeKind::ArrayIndex;
    CLASS(OpaqueValueExpr) return with_operand(NodeKind::Opaque, it.getSourceExpr());
    CLASS(LambdaExpr) {
      node.list = pointers(it.capture_init_begin(), it.capture_size());
      return NodeKind::Lambda;
    }
    CLASS(CXXStdInitializerListExpr) return with_operand(NodeKind::InitializerList, it.getSubExpr());
    CLASS(CompoundLiteralExpr) return with_operand(NodeKind::CompoundLiteral, it.getInitializer());
    CLASS(CXXDefaultArgExpr) return with_operand(NodeKind::DefaultArgument, it.getExpr());
    CLASS(CXXDefaultInitExpr) return with_operand(NodeKind::DefaultInitialiser, it.getExpr());

    CLASS(ExprWithCleanups) return with_operand(NodeKind::Full, it.getSubExpr());
    CLASS(MaterializeTemporaryExpr) {
      // Sema binds a temporary in a default member initialiser to the field until a variable
      // extends it further. If none does, the aggregate is itself a temporary or on the heap.
      auto *owner = llvm::dyn_cast_or_null<clang::VarDecl>(it.getExtendingDecl());
      node.automatic = it.getStorageDuration() == clang::SD_Automatic &&
                       !llvm::isa<clang::FieldDecl>(it.getExtendingDecl());
      node.permanent = owner && owner->isNoDestroy(context);
      node.global = it.getStorageDuration() == clang::SD_Static ||
                    it.getStorageDuration() == clang::SD_Thread;
      return with_operand(NodeKind::Materialise, it.getSubExpr());
    }
    CLASS(CXXBindTemporaryExpr) return with_operand(NodeKind::BindTemporary, it.getSubExpr());

    CLASS(CXXNewExpr) {
      node.ty = word(it.getAllocatedType());
      node.decl = it.getOperatorNew();
      node.deallocator = it.getOperatorDelete();
      node.list = pointers(const_cast<clang::CXXNewExpr &>(it).getPlacementArgs(),
                           it.getNumPlacementArgs());
      node.init = it.getInitializer();
      node.aligned = it.passAlignment();
      node.sized = it.doesUsualArrayDeleteWantSize();
      node.null_check = it.shouldNullCheckAllocation();
      return with_operand(NodeKind::New, it.getArraySize().value_or(nullptr));
    }
    CLASS(CXXDeleteExpr) {
      node.ty = word(it.getDestroyedType());
      node.deallocator = it.getOperatorDelete();
      node.array = it.isArrayForm();
      node.global = it.isGlobalDelete();
      node.sized = it.doesUsualArrayDeleteWantSize();
      return with_operand(NodeKind::Delete, it.getArgument());
    }
    CLASS(CXXThrowExpr) return with_operand(NodeKind::Throw, it.getSubExpr());
    CLASS(CXXTypeidExpr) {
      if (it.isTypeOperand()) {
        node.ty = word(it.getTypeOperand(context));
        return NodeKind::Typeid;
      }
      clang::Qualifiers dropped;
      node.ty = word(context.getUnqualifiedArrayType(it.getExprOperand()->getType(), dropped));
      node.null_check = it.hasNullCheck();
      return with_operand(NodeKind::Typeid,
                          it.isPotentiallyEvaluated() ? it.getExprOperand() : nullptr);
    }

    CLASS(StmtExpr) {
      node.list = pointers(it.getSubStmt()->body_begin(), it.getSubStmt()->size());
      return NodeKind::Statements;
    }
    CLASS(AddrLabelExpr) {
      node.decl = it.getLabel();
      return NodeKind::LabelAddress;
    }
    CLASS(VAArgExpr) {
      return with_operand(it.isMicrosoftABI() ? NodeKind::Other : NodeKind::VaArg, it.getSubExpr());
    }
    CLASS(ConvertVectorExpr) {
      node.name = "ConvertVector";
      return with_operand(NodeKind::Cast, it.getSrcExpr());
    }
    CLASS(ShuffleVectorExpr) {
      node.list = pointers(const_cast<clang::ShuffleVectorExpr &>(it).getSubExprs(),
                           it.getNumSubExprs());
      return NodeKind::Shuffle;
    }
    ALSO(CoawaitExpr) ALSO(CoyieldExpr) {
      auto &it = llvm::cast<clang::CoroutineSuspendExpr>(expr);
      node.condition = it.getReadyExpr();
      node.left = it.getSuspendExpr();
      node.right = it.getResumeExpr();
      return with_operand(NodeKind::Await, it.getOpaqueValue());
    }
    CLASS(AtomicExpr) return describe_atomic(it, node);
  default:
    return NodeKind::Other;
  }
}

#undef ALSO
#undef CLASS

} // namespace cxxlift
