// Expressions in signatures, as the source writes them.
#pragma once

#include "gcc_view.h"

namespace cxxlift {

// What is under a node that the source does not write, or else null.
inline const clang::Expr *implied_operand(const clang::Expr &expr) {
  using namespace clang;
  if (auto *full = dyn_cast<FullExpr>(&expr))
    return full->getSubExpr();
  if (auto *temporary = dyn_cast<MaterializeTemporaryExpr>(&expr))
    return temporary->getSubExpr();
  if (auto *bound = dyn_cast<CXXBindTemporaryExpr>(&expr))
    return bound->getSubExpr();
  if (auto *list = dyn_cast<CXXStdInitializerListExpr>(&expr))
    return list->getSubExpr();
  if (auto *member = dyn_cast<CXXDefaultInitExpr>(&expr))
    return member->getExpr();
  if (auto *call = dyn_cast<CXXOperatorCallExpr>(&expr); call && call->getOperator() == OO_Arrow)
    return call->getArg(0);
  if (auto *unary = dyn_cast<UnaryOperator>(&expr); unary && unary->getOpcode() == UO_Extension)
    return unary->getSubExpr();
  auto *construct = dyn_cast<CXXConstructExpr>(&expr);
  if (construct && !isa<CXXTemporaryObjectExpr>(construct) && construct->getNumArgs() > 0 &&
      (!construct->isListInitialization() || construct->isStdInitListInitialization()))
    return construct->getArg(0);
  return nullptr;
}

// The argument, if this is the trap that Clang adds when `...` takes a class that is not trivial.
inline const clang::Expr *trapped_argument(const clang::Expr &expr) {
  auto *comma = llvm::dyn_cast<clang::BinaryOperator>(&expr);
  auto *call =
      comma && comma->isCommaOp() ? llvm::dyn_cast<clang::CallExpr>(comma->getLHS()) : nullptr;
  bool is_added = call && call->getBeginLoc() == comma->getRHS()->getBeginLoc();
  return is_added ? comma->getRHS() : nullptr;
}

// `converted_to` is the type that the expression is implicitly converted to, if any.
inline void PartWriter::expression(const clang::Expr *expr, clang::QualType converted_to) {
  using namespace clang;
  if (!expr) {
    add(Form::Nothing);
  } else if (const Expr *operand = implied_operand(*expr)) {
    expression(operand, converted_to);
  } else if (const Expr *argument = view == View::Clang ? nullptr : trapped_argument(*expr)) {
    expression(argument);
  } else if (auto *cast = dyn_cast<ImplicitCastExpr>(expr)) {
    auto *call = dyn_cast<CXXMemberCallExpr>(cast->getSubExpr()->IgnoreImplicit());
    if (call && cast->getCastKind() == CK_UserDefinedConversion) {
      add(Form::Evaluated);
      expression(call->getImplicitObjectArgument());
    }
    expression(cast->getSubExpr(), cast->getType());
  } else if (auto *parenthesised = dyn_cast<ParenExpr>(expr)) {
    add(Form::Parenthesised);
    expression(parenthesised->getSubExpr(), converted_to);
  } else if (auto *defaulted = dyn_cast<CXXDefaultArgExpr>(expr)) {
    add(Form::DefaultArgument);
    expression(defaulted->getExpr(), converted_to);
  } else if (auto *replaced = dyn_cast<SubstNonTypeTemplateParmExpr>(expr)) {
    substituted(*replaced, converted_to);
  } else if (!reference(*expr) && !literal(*expr) && !operation(*expr) && !construction(*expr) &&
             !query(*expr, converted_to)) {
    add(Form::Unknown);
  }
}

// A template parameter whose argument is known.
inline void PartWriter::substituted(const clang::SubstNonTypeTemplateParmExpr &expr,
                                    clang::QualType converted_to) {
  const clang::Expr *replacement = expr.getReplacement();
  auto *constant = llvm::dyn_cast<clang::ConstantExpr>(replacement);
  if (constant && constant->hasAPValueResult())
    return value(expr.getParameterType(context), constant->getAPValueResult(), Typing::Exact);
  // Clang stands for an enumerator by a cast of its number.
  clang::Expr::EvalResult result;
  if (llvm::isa<clang::CStyleCastExpr>(replacement) && !replacement->isInstantiationDependent() &&
      replacement->EvaluateAsInt(result, context)) {
    add(Form::Evaluated);
    add_number(Form::Integer, replacement->getType(), result.Val.getInt());
  }
  expression(replacement, converted_to);
}

inline bool PartWriter::literal(const clang::Expr &expr) {
  using namespace clang;
  QualType type = expr.getType();
  auto number = [&](int64_t value) { return context.MakeIntValue(value, type); };
  if (auto *integer = dyn_cast<IntegerLiteral>(&expr)) {
    add_number(Form::Integer, type,
               llvm::APSInt(integer->getValue(), !type->isSignedIntegerType()));
  } else if (auto *truth = dyn_cast<CXXBoolLiteralExpr>(&expr)) {
    add_number(Form::Integer, type, number(truth->getValue()));
  } else if (auto *character = dyn_cast<CharacterLiteral>(&expr)) {
    add_number(Form::Character, type, number(character->getValue()));
  } else if (isa<GNUNullExpr>(expr)) {
    add_number(Form::Integer, type, number(0));
  } else if (auto *floating = dyn_cast<FloatingLiteral>(&expr)) {
    add_number(Form::Float, type, bits_of(floating->getValue()));
  } else if (auto *imaginary = dyn_cast<ImaginaryLiteral>(&expr)) {
    add(Form::Imaginary, type);
    expression(imaginary->getSubExpr());
  } else if (auto *string = dyn_cast<StringLiteral>(&expr)) {
    add_text(Form::String, string->getBytes()).ty = word(type);
  } else if (isa<CXXNullPtrLiteralExpr>(expr)) {
    add(Form::Nullptr);
  } else if (auto *lambda = dyn_cast<LambdaExpr>(&expr)) {
    add(Form::Lambda, context.getCanonicalTagType(lambda->getLambdaClass()));
  } else {
    return false;
  }
  return true;
}

inline bool PartWriter::operation(const clang::Expr &expr) {
  using namespace clang;
  GccView gcc(context, view);
  auto operands = [&](std::initializer_list<const Expr *> list) {
    for (const Expr *operand : list)
      expression(operand);
  };
  if (auto *unary = dyn_cast<UnaryOperator>(&expr)) {
    add_text(unary->isPostfix() ? Form::Postfix : Form::Prefix,
             UnaryOperator::getOpcodeStr(unary->getOpcode()));
    operands({unary->getSubExpr()});
  } else if (auto *binary = dyn_cast<BinaryOperator>(&expr)) {
    add_text(Form::Binary, binary->getOpcodeStr());
    operands({binary->getLHS(), binary->getRHS()});
  } else if (auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&expr)) {
    add_text(Form::Binary, rewritten->getOpcodeStr());
    operands({rewritten->getLHS(), rewritten->getRHS()});
  } else if (auto *subscript = dyn_cast<ArraySubscriptExpr>(&expr)) {
    add_text(Form::Binary, "[]");
    operands({subscript->getLHS(), subscript->getRHS()});
  } else if (auto *conditional = dyn_cast<ConditionalOperator>(&expr)) {
    add(Form::Conditional);
    operands({conditional->getCond(), conditional->getLHS(), conditional->getRHS()});
  } else if (auto *overloaded = dyn_cast<CXXOperatorCallExpr>(&expr)) {
    RawPart &part = add_text(Form::Overloaded, getOperatorSpelling(overloaded->getOperator()));
    part.decl = gcc.lacks_type(overloaded) ? nullptr : overloaded->getDirectCallee();
    expressions(overloaded->arguments());
  } else if (auto *call = dyn_cast<CallExpr>(&expr)) {
    add(gcc.lacks_type(call) ? Form::Call : Form::ResolvedCall);
    operands({call->getCallee()});
    expressions(call->arguments());
  } else if (auto *expansion = dyn_cast<PackExpansionExpr>(&expr)) {
    add(Form::Expansion);
    operands({expansion->getPattern()});
  } else if (auto *element = dyn_cast<PackIndexingExpr>(&expr)) {
    add(Form::PackElement);
    operands({element->getPackIdExpression(), element->getIndexExpr()});
  } else if (auto *fold = dyn_cast<CXXFoldExpr>(&expr)) {
    add_text(Form::Fold, BinaryOperator::getOpcodeStr(fold->getOperator())).flag =
        fold->isLeftFold();
    operands({fold->getPattern(), fold->getInit()});
  } else if (auto *thrown = dyn_cast<CXXThrowExpr>(&expr)) {
    add(Form::Throw);
    operands({thrown->getSubExpr()});
  } else if (auto *deleted = dyn_cast<CXXDeleteExpr>(&expr)) {
    add(deleted->isArrayForm() ? Form::DeleteArray : Form::Delete).flag = deleted->isGlobalDelete();
    operands({deleted->getArgument()});
  } else {
    return false;
  }
  return true;
}

// The elements of a braced list as written, and an `End`.
inline void PartWriter::elements(const clang::InitListExpr &list) {
  expressions((list.getSyntacticForm() ? list.getSyntacticForm() : &list)->inits());
}

// The braced list that a constructor takes as a `std::initializer_list`, or else null.
inline const clang::InitListExpr *listed(const clang::Expr &initialiser) {
  const clang::Expr *expr = initialiser.IgnoreImplicit();
  auto *construct = llvm::dyn_cast<clang::CXXConstructExpr>(expr);
  if (construct && construct->isStdInitListInitialization())
    expr = construct->getArg(0)->IgnoreImplicit();
  if (auto *list = llvm::dyn_cast<clang::CXXStdInitializerListExpr>(expr))
    expr = list->getSubExpr()->IgnoreImplicit();
  return llvm::dyn_cast<clang::InitListExpr>(expr);
}

inline Form form_of_cast(const clang::ExplicitCastExpr &cast) {
  using namespace clang;
  return isa<CXXStaticCastExpr>(cast)        ? Form::StaticCast
         : isa<CXXDynamicCastExpr>(cast)     ? Form::DynamicCast
         : isa<CXXConstCastExpr>(cast)       ? Form::ConstCast
         : isa<CXXReinterpretCastExpr>(cast) ? Form::ReinterpretCast
         : isa<CStyleCastExpr>(cast)         ? Form::CStyleCast
                                             : Form::Unknown;
}

inline bool PartWriter::construction(const clang::Expr &expr) {
  using namespace clang;
  // g++ has made a call of a braced list only if nothing in the list waits for instantiation.
  auto calls_constructor = [&](QualType type, const Expr &list) {
    auto waits = [&](const Stmt *element) {
      return cast<Expr>(element)->isValueDependent() ||
             GccView(context, view).is_unresolved(element);
    };
    const CXXRecordDecl *record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
    return record && !type->isDependentType() && !record->isAggregate() &&
           llvm::none_of(list.children(), waits);
  };
  auto braced = [&](QualType type, const InitListExpr &list) {
    add(calls_constructor(type, list) ? Form::BracedConstruct : Form::BracedList, type);
    elements(list);
  };
  if (auto *list = dyn_cast<InitListExpr>(&expr)) {
    braced({}, *list);
  } else if (auto *designated = dyn_cast<DesignatedInitExpr>(&expr)) {
    for (const DesignatedInitExpr::Designator &step : designated->designators()) {
      if (step.isFieldDesignator()) {
        add_text(Form::FieldDesignator, step.getFieldName()->getName());
        continue;
      }
      bool is_range = step.isArrayRangeDesignator();
      add(Form::IndexDesignator);
      expression(is_range ? designated->getArrayRangeStart(step) : designated->getArrayIndex(step));
      expression(is_range ? designated->getArrayRangeEnd(step) : nullptr);
    }
    expression(designated->getInit());
  } else if (auto *unresolved = dyn_cast<CXXUnresolvedConstructExpr>(&expr)) {
    if (unresolved->isListInitialization())
      return braced(unresolved->getTypeAsWritten(), *cast<InitListExpr>(unresolved->getArg(0))),
             true;
    add(Form::Construct, unresolved->getTypeAsWritten());
    expressions(unresolved->arguments());
  } else if (auto *construct = dyn_cast<CXXConstructExpr>(&expr)) {
    QualType type = isa<CXXTemporaryObjectExpr>(construct) ? construct->getType() : QualType();
    add(!type.isNull() && !construct->isListInitialization() ? Form::Construct
        : calls_constructor(type, *construct)                ? Form::BracedConstruct
                                                             : Form::BracedList,
        type);
    const InitListExpr *list = listed(*construct);
    list ? elements(*list) : expressions(construct->arguments());
  } else if (isa<CXXScalarValueInitExpr>(expr)) {
    add(Form::Construct, expr.getType());
    add(Form::End);
  } else if (auto *functional = dyn_cast<CXXFunctionalCastExpr>(&expr)) {
    const Expr *operand = functional->getSubExpr();
    if (const InitListExpr *list = functional->isListInitialization() ? listed(*operand) : nullptr)
      return braced(functional->getTypeAsWritten(), *list), true;
    add(Form::Construct, functional->getTypeAsWritten());
    auto *aggregate = dyn_cast<CXXParenListInitExpr>(operand->IgnoreImplicit());
    aggregate ? expressions(aggregate->getUserSpecifiedInitExprs())
              : expressions(ArrayRef(operand));
  } else if (auto *cast = dyn_cast<ExplicitCastExpr>(&expr)) {
    add(form_of_cast(*cast), cast->getTypeAsWritten());
    auto *aggregate = dyn_cast<CXXParenListInitExpr>(cast->getSubExpr());
    expression(aggregate ? aggregate->getUserSpecifiedInitExprs().front() : cast->getSubExpr());
  } else if (auto *allocation = dyn_cast<CXXNewExpr>(&expr)) {
    new_expression(*allocation);
  } else {
    return false;
  }
  return true;
}

inline void PartWriter::new_expression(const clang::CXXNewExpr &expr) {
  using namespace clang;
  QualType type = expr.getAllocatedType();
  if (auto *deduced = dyn_cast<AutoType>(type);
      deduced && view != View::Clang && !deduced->isDecltypeAuto())
    type = context.getAutoDeductType();
  add(expr.isArray() ? Form::NewArray : Form::New, type).flag = expr.isGlobalNew();
  expressions(expr.placement_arguments());
  const Expr *length = expr.getArraySize().value_or(nullptr);
  Expr::EvalResult known;
  if (length && !length->isInstantiationDependent() && length->EvaluateAsInt(known, context))
    add_number(Form::Integer, context.getSizeType(), known.Val.getInt());
  else
    expression(length);

  // Clang shows the call of a default constructor, which the source does not write.
  bool is_written = expr.getInitializationStyle() != CXXNewInitializationStyle::None;
  if (!(view == View::Clang ? expr.hasInitializer() : is_written)) {
    add(Form::Nothing);
    return;
  }
  const Expr *initialiser = expr.getInitializer();
  bool is_braced = expr.getInitializationStyle() == CXXNewInitializationStyle::Braces;
  add(is_braced ? Form::BracedList : Form::Construct);
  if (auto *construct = dyn_cast<CXXConstructExpr>(initialiser))
    expressions(construct->arguments());
  else if (auto *aggregate = dyn_cast<CXXParenListInitExpr>(initialiser))
    expressions(aggregate->getUserSpecifiedInitExprs());
  else if (auto *list = dyn_cast<ParenListExpr>(initialiser))
    expressions(const_cast<ParenListExpr *>(list)->exprs());
  else if (const InitListExpr *list = is_braced ? listed(*initialiser) : nullptr)
    elements(*list);
  else if (isa<ImplicitValueInitExpr>(initialiser))
    add(Form::End);
  else
    expressions(ArrayRef(initialiser));
}

inline bool PartWriter::query(const clang::Expr &expr, clang::QualType converted_to) {
  using namespace clang;
  if (auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(&expr)) {
    bool is_known = !size->isInstantiationDependent() && size->isEvaluatable(context);
    if (is_known)
      add(Form::Evaluated);
    UnaryExprOrTypeTrait kind = size->getKind();
    add(kind == UETT_SizeOf             ? Form::SizeOf
        : kind == UETT_AlignOf          ? Form::AlignOf
        : kind == UETT_PreferredAlignOf ? Form::PreferredAlignOf
                                        : Form::Unknown);
    size->isArgumentType() ? void(add(Form::Type, size->getArgumentType()))
                           : expression(size->getArgumentExpr());
    bool is_converted = !converted_to.isNull() && converted_to->isIntegerType();
    llvm::APSInt value = is_known ? size->EvaluateKnownConstInt(context) : llvm::APSInt();
    if (is_converted && converted_to->isBooleanType())
      value = llvm::APSInt::get(value.getBoolValue());
    if (is_known)
      add_number(Form::Integer, is_converted ? converted_to : size->getType(), value);
  } else if (auto *count = dyn_cast<SizeOfPackExpr>(&expr)) {
    if (view != View::Clang && !count->isValueDependent())
      return add_number(Form::Integer, count->getType(), llvm::APSInt::get(count->getPackLength())),
             true;
    add(Form::SizeOfPack);
    if (!count->isPartiallySubstituted())
      return pack(*count->getPack()), true;
    add(Form::Pack);
    arguments(count->getPartialArguments(), nullptr);
  } else if (auto *type_id = dyn_cast<CXXTypeidExpr>(&expr)) {
    add(Form::TypeId);
    type_id->isTypeOperand() ? void(add(Form::Type, type_id->getTypeOperand(context)))
                             : expression(type_id->getExprOperand());
  } else if (auto *throws = dyn_cast<CXXNoexceptExpr>(&expr)) {
    add(Form::Noexcept);
    expression(throws->getOperand());
  } else if (auto *trait = dyn_cast<TypeTraitExpr>(&expr)) {
    add_text(Form::Trait, getTraitSpelling(trait->getTrait()));
    for (const TypeSourceInfo *operand : trait->getArgs())
      add(Form::Type, operand->getType());
    add(Form::End);
  } else if (auto *required = dyn_cast<RequiresExpr>(&expr)) {
    add(Form::Requires).flag = required->getLParenLoc().isValid();
    for (const ParmVarDecl *parameter : required->getLocalParameters())
      add(Form::Type, context.getSignatureParameterType(parameter->getType()));
    add(Form::End);
    for (const concepts::Requirement *line : required->getRequirements())
      requirement(*line);
    add(Form::End);
  } else {
    return false;
  }
  return true;
}

inline void PartWriter::requirement(const clang::concepts::Requirement &requirement) {
  using namespace clang::concepts;
  if (auto *type = llvm::dyn_cast<TypeRequirement>(&requirement);
      type && !type->isSubstitutionFailure()) {
    add(Form::Type, type->getType()->getType());
  } else if (auto *nested = llvm::dyn_cast<NestedRequirement>(&requirement);
             nested && !nested->hasInvalidConstraint()) {
    add(Form::NestedRequirement);
    expression(nested->getConstraintExpr());
  } else if (auto *valid = llvm::dyn_cast<ExprRequirement>(&requirement);
             valid && !valid->isExprSubstitutionFailure() &&
             !valid->getReturnTypeRequirement().isSubstitutionFailure()) {
    add(Form::Requirement).flag = valid->hasNoexceptRequirement();
    expression(valid->getExpr());
    const ExprRequirement::ReturnTypeRequirement &result = valid->getReturnTypeRequirement();
    result.isEmpty() ? void(add(Form::Nothing)) : type_constraint(*result.getTypeConstraint());
  } else {
    add(Form::Unknown);
  }
}

} // namespace cxxlift
