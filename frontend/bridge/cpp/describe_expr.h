// Tells src/expr/reader.rs the parts of an expression. It is told nothing of one that we do not know.
#pragma once

#include "words.h"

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
  return split(bits, low, high);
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

inline RawCall describe_call(const clang::ASTContext &context, const clang::CallExpr &call) {
  RawCall raw{.form = RawCallForm::Plain,
              .callee = call.getCallee(),
              .function = call.getDirectCallee(),
              .arguments = pointers(call.getArgs(), call.getNumArgs())};
  if (unsigned builtin = call.getBuiltinCallee(); builtin == clang::Builtin::BI__builtin_operator_new)
    raw.function = global_operator(context, clang::OO_New, call);
  else if (builtin == clang::Builtin::BI__builtin_operator_delete)
    raw.function = global_operator(context, clang::OO_Delete, call);
  if (llvm::isa<clang::CXXMemberCallExpr>(call))
    raw.form = RawCallForm::Member;
  if (auto *overloaded = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&call)) {
    raw.assignment = overloaded->isAssignmentOp();
    auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(raw.function);
    if (method && !method->isExplicitObjectMemberFunction())
      raw.form = RawCallForm::MemberOperator;
  }
  return raw;
}

inline RawAtomic describe_atomic(const clang::AtomicExpr &atomic) {
  // Each getter reads its slot whether or not the operation has that operand.
  unsigned count = atomic.getNumSubExprs();
  bool initialises = atomic.getOp() == clang::AtomicExpr::AO__c11_atomic_init;
  return {.name = text(atomic.getOpAsString()),
          .pointer = atomic.getPtr(),
          .first = initialises || count > 2 ? atomic.getVal1() : nullptr,
          .second = count > 3 ? atomic.getVal2() : nullptr,
          .weak = count > 5 ? atomic.getWeak() : nullptr,
          .order = initialises ? nullptr : atomic.getOrder(),
          .failure_order = count > 4 ? atomic.getOrderFail() : nullptr};
}

inline RawStorage storage_of(const clang::ASTContext &context,
                             const clang::MaterializeTemporaryExpr &temporary) {
  const clang::ValueDecl *owner = temporary.getExtendingDecl();
  switch (temporary.getStorageDuration()) {
  case clang::SD_Automatic:
    // Sema binds a temporary in a default member initialiser to the field until a variable
    // extends it further. If none does, the aggregate is itself a temporary or on the heap.
    return llvm::isa<clang::FieldDecl>(owner) ? RawStorage::FullExpression : RawStorage::Automatic;
  case clang::SD_Static:
  case clang::SD_Thread: {
    auto *variable = llvm::dyn_cast_or_null<clang::VarDecl>(owner);
    return variable && variable->isNoDestroy(context) ? RawStorage::Permanent : RawStorage::Static;
  }
  default:
    return RawStorage::FullExpression;
  }
}

// Opens the case of one class, and gives `it` that class.
#define CLASS(Name)                                                                                \
  case clang::Stmt::Name##Class:                                                                   \
    if (const auto &it = llvm::cast<clang::Name>(expr); true)
// Adds a class to the case that follows: a subclass of its class, or one whose parts are not read.
#define ALSO(Name) case clang::Stmt::Name##Class:

inline void describe_expr(const Unit &unit, const clang::Stmt &node, ExprReader &reader) {
  const clang::ASTContext &context = unit.context;
  // Rust makes an `Expr` handle only of a node that is one.
  const auto &expr = llvm::cast<clang::Expr>(node);
  auto number = [&] {
    if (uint64_t low, high; fold_number(context, expr, low, high))
      reader.number(low, high);
    else if (expr.getType()->isBitIntType())
      reader.bare(BareExpr::WideNumber);
  };
  auto init_list = [&](const auto &list, llvm::ArrayRef<clang::Expr *> items) {
    auto *braced = llvm::dyn_cast<clang::InitListExpr>(&expr);
    reader.init_list({.items = pointers(items.data(), items.size()),
                      .filler = list.getArrayFiller(),
                      .union_member = list.getInitializedFieldInUnion(),
                      .repeats_effects = braced && braced->hadArrayRangeDesignator()});
  };

  if (auto *cast = llvm::dyn_cast<clang::CastExpr>(&expr))
    return reader.cast({.name = cast->getCastKindName(),
                        .operand = cast->getSubExpr(),
                        .path = pointers(cast->path_begin(), cast->path_size()),
                        .starts_virtual = !cast->path_empty() && (*cast->path_begin())->isVirtual()});
  if (auto *call = llvm::dyn_cast<clang::CallExpr>(&expr))
    return reader.call(describe_call(context, *call));

  switch (expr.getStmtClass()) {
    CLASS(ParenExpr) return reader.same_as(it.getSubExpr());
    CLASS(ChooseExpr) return reader.same_as(it.getChosenSubExpr());
    CLASS(GenericSelectionExpr) return reader.same_as(it.getResultExpr());
    CLASS(PackIndexingExpr) return reader.same_as(it.getSelectedExpr());
    CLASS(SubstNonTypeTemplateParmExpr) return reader.same_as(it.getReplacement());
    CLASS(CXXRewrittenBinaryOperator) return reader.same_as(it.getSemanticForm());
    CLASS(PredefinedExpr) return reader.same_as(it.getFunctionName());

    ALSO(CharacterLiteral) ALSO(CXXBoolLiteralExpr) ALSO(FloatingLiteral) ALSO(GNUNullExpr)
    ALSO(ArrayTypeTraitExpr) ALSO(ExpressionTraitExpr) ALSO(CXXNoexceptExpr)
    ALSO(ConceptSpecializationExpr) ALSO(RequiresExpr) ALSO(SizeOfPackExpr) ALSO(TypeTraitExpr)
    CLASS(IntegerLiteral) return number();
    // `__builtin_available` cannot name Linux, so its `*` always applies.
    ALSO(ObjCAvailabilityCheckExpr) return reader.number(1, 0);
    CLASS(UnaryExprOrTypeTraitExpr) {
      const clang::Expr *operand = it.isArgumentType() ? nullptr : it.getArgumentExpr();
      if (it.getKind() == clang::UETT_CountOf && !it.isEvaluatable(context))
        return reader.count_of_variable(word(it.getTypeOfArgument()), operand);
      if (it.getKind() != clang::UETT_SizeOf || !it.getTypeOfArgument()->isVariableArrayType())
        return number();
      return reader.size_of_variable(word(it.getTypeOfArgument()), operand);
    }
    CLASS(OffsetOfExpr) {
      if (uint64_t low, high; fold_number(context, expr, low, high))
        return reader.number(low, high);
      return reader.offset_of(word(it.getTypeSourceInfo()->getType()));
    }
    CLASS(ImaginaryLiteral) return reader.wrapper(Wrapper::Imaginary, it.getSubExpr());
    CLASS(StringLiteral) return reader.string(bytes(it.getBytes()));
    CLASS(EmbedExpr) return reader.embed(bytes(embedded_bytes(it)));
    ALSO(CXXNullPtrLiteralExpr) ALSO(CXXScalarValueInitExpr)
    CLASS(ImplicitValueInitExpr) return reader.bare(BareExpr::Zero);
    CLASS(ConstantExpr) {
      if (it.isImmediateInvocation() && it.getType()->isVoidType())
        return reader.bare(BareExpr::Zero);
      return it.hasAPValueResult() ? reader.wrapper(Wrapper::Constant, it.getSubExpr())
                                   : reader.same_as(it.getSubExpr());
    }
    CLASS(SourceLocExpr) return reader.bare(BareExpr::SourceLocation);

    CLASS(DeclRefExpr) return reader.name(it.getDecl(), it.isNonOdrUse() == clang::NOUR_Constant);
    CLASS(MemberExpr) {
      return reader.member({.object = it.getBase(),
                            .member = it.getMemberDecl(),
                            .arrow = it.isArrow(),
                            .qualified = it.hasQualifier(),
                            .constant = it.isNonOdrUse() == clang::NOUR_Constant});
    }
    CLASS(CXXThisExpr) return reader.bare(BareExpr::This);
    CLASS(UnaryOperator) {
      if (it.getOpcode() == clang::UO_Extension)
        return reader.same_as(it.getSubExpr());
      return reader.unary(text(it.getOpcodeStr(it.getOpcode())), it.isPostfix(), it.getSubExpr());
    }
    ALSO(CompoundAssignOperator) CLASS(BinaryOperator) {
      auto *compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&it);
      return reader.binary({.spelling = text(it.getOpcodeStr()),
                            .left = it.getLHS(),
                            .right = it.getRHS(),
                            .computation = compound ? word(compound->getComputationLHSType()) : 0});
    }
    ALSO(ConditionalOperator) ALSO(BinaryConditionalOperator) {
      auto &it = llvm::cast<clang::AbstractConditionalOperator>(expr);
      auto *shortened = llvm::dyn_cast<clang::BinaryConditionalOperator>(&it);
      return reader.conditional({.shared = shortened ? shortened->getOpaqueValue() : nullptr,
                                 .condition = it.getCond(),
                                 .then = it.getTrueExpr(),
                                 .otherwise = it.getFalseExpr()});
    }
    CLASS(ArraySubscriptExpr) return reader.subscript(it.getLHS(), it.getRHS());
    CLASS(CXXPseudoDestructorExpr) return reader.wrapper(Wrapper::PseudoDestructor, it.getBase());

    ALSO(CXXTemporaryObjectExpr) CLASS(CXXConstructExpr) {
      bool is_elided = it.isElidable() && context.getLangOpts().ElideConstructors &&
                       it.getArg(0)->isTemporaryObject(const_cast<clang::ASTContext &>(context),
                                                       it.getConstructor()->getParent());
      return reader.construct({.constructor = it.getConstructor(),
                               .arguments = pointers(it.getArgs(), it.getNumArgs()),
                               .zeroed = it.requiresZeroInitialization(),
                               .elidable = is_elided ? it.getArg(0) : nullptr});
    }
    CLASS(CXXInheritedCtorInitExpr) return reader.inherited_construct(it.getConstructor());
    CLASS(InitListExpr) {
      if (it.isTransparent() || it.isStringLiteralInit())
        return reader.same_as(it.getInit(0));
      return init_list(it, it.inits());
    }
    CLASS(CXXParenListInitExpr) return init_list(it, it.getInitExprs());
    CLASS(NoInitExpr) return reader.bare(BareExpr::Uninitialised);
    CLASS(DesignatedInitUpdateExpr) return reader.update(it.getBase(), it.getUpdater());
    CLASS(ArrayInitLoopExpr) return reader.array_loop(it.getCommonExpr(), it.getSubExpr());
    CLASS(ArrayInitIndexExpr) return reader.bare(BareExpr::ArrayIndex);
    CLASS(OpaqueValueExpr) return reader.wrapper(Wrapper::Opaque, it.getSourceExpr());
    CLASS(LambdaExpr) return reader.lambda(pointers(it.capture_init_begin(), it.capture_size()));
    CLASS(CXXStdInitializerListExpr) return reader.wrapper(Wrapper::InitializerList, it.getSubExpr());
    CLASS(CompoundLiteralExpr) return reader.wrapper(Wrapper::CompoundLiteral, it.getInitializer());
    CLASS(CXXDefaultArgExpr) return reader.wrapper(Wrapper::DefaultArgument, it.getExpr());
    CLASS(CXXDefaultInitExpr) return reader.wrapper(Wrapper::DefaultInitialiser, it.getExpr());

    CLASS(ExprWithCleanups) return reader.wrapper(Wrapper::Full, it.getSubExpr());
    CLASS(MaterializeTemporaryExpr) {
      return reader.materialise(it.getSubExpr(), storage_of(context, it));
    }
    CLASS(CXXBindTemporaryExpr) return reader.wrapper(Wrapper::BindTemporary, it.getSubExpr());

    CLASS(CXXNewExpr) {
      auto placement = const_cast<clang::CXXNewExpr &>(it).getPlacementArgs();
      return reader.new_object({.allocated = word(it.getAllocatedType()),
                                .count = it.getArraySize().value_or(nullptr),
                                .allocator = it.getOperatorNew(),
                                .deallocator = it.getOperatorDelete(),
                                .placement = pointers(placement, it.getNumPlacementArgs()),
                                .initialiser = it.getInitializer(),
                                .passes_alignment = it.passAlignment(),
                                .array_delete_wants_size = it.doesUsualArrayDeleteWantSize(),
                                .may_return_null = it.shouldNullCheckAllocation()});
    }
    CLASS(CXXDeleteExpr) {
      return reader.delete_object({.pointer = it.getArgument(),
                                   .destroyed = word(it.getDestroyedType()),
                                   .deallocator = it.getOperatorDelete(),
                                   .array = it.isArrayForm(),
                                   .global = it.isGlobalDelete(),
                                   .array_delete_wants_size = it.doesUsualArrayDeleteWantSize()});
    }
    CLASS(CXXThrowExpr) return reader.wrapper(Wrapper::Throw, it.getSubExpr());
    CLASS(CXXTypeidExpr) {
      if (it.isTypeOperand())
        return reader.static_typeid(word(it.getTypeOperand(context)));
      if (it.isPotentiallyEvaluated())
        return reader.dynamic_typeid(it.getExprOperand(), it.hasNullCheck());
      clang::Qualifiers dropped;
      return reader.static_typeid(
          word(context.getUnqualifiedArrayType(it.getExprOperand()->getType(), dropped)));
    }

    CLASS(StmtExpr) {
      return reader.statements(pointers(it.getSubStmt()->body_begin(), it.getSubStmt()->size()));
    }
    CLASS(AddrLabelExpr) return reader.label_address(it.getLabel());
    CLASS(VAArgExpr) return reader.wrapper(Wrapper::VaArg, it.getSubExpr());
    CLASS(ConvertVectorExpr) return reader.cast({.name = "ConvertVector", .operand = it.getSrcExpr()});
    CLASS(ExtVectorElementExpr) {
      llvm::SmallVector<uint32_t> lanes;
      it.getEncodedElementAccess(lanes);
      llvm::ArrayRef<uint32_t> kept = llvm::ArrayRef(lanes).copy(context.getAllocator());
      return reader.swizzle(it.getBase(), {kept.data(), kept.size()});
    }
    CLASS(ShuffleVectorExpr) {
      auto operands = const_cast<clang::ShuffleVectorExpr &>(it).getSubExprs();
      return reader.shuffle(pointers(operands, it.getNumSubExprs()));
    }
    ALSO(CoawaitExpr) ALSO(CoyieldExpr) {
      auto &it = llvm::cast<clang::CoroutineSuspendExpr>(expr);
      return reader.suspend({.awaiter = it.getOpaqueValue(),
                             .ready = it.getReadyExpr(),
                             .suspend = it.getSuspendExpr(),
                             .resume = it.getResumeExpr()});
    }
    CLASS(AtomicExpr) {
      return it.getScopeModel() ? reader.other(text(it.getOpAsString()))
                                : reader.atomic(describe_atomic(it));
    }
  default:
    return;
  }
}

#undef ALSO
#undef CLASS

} // namespace cxxlift
