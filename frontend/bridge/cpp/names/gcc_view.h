// A type in a signature as g++ holds it when it mangles the signature.
//
// Clang mangles canonical types. g++ has resolved some things that Clang has not, and the reverse,
// and it remembers some aliases. What it holds is found from the type as it is written.
#pragma once

#include "parts.h"

namespace cxxlift {

class GccView {
  const clang::ASTContext &context;
  View view;

  bool is_dependent(clang::NestedNameSpecifier qualifier) const {
    return qualifier.getKind() == clang::NestedNameSpecifier::Kind::Type &&
           is_dependent(clang::QualType(qualifier.getAsType(), 0));
  }

  bool is_dependent(llvm::ArrayRef<clang::TemplateArgument> arguments) const {
    return llvm::any_of(arguments, [&](const clang::TemplateArgument &argument) {
      if (argument.getKind() == clang::TemplateArgument::Type)
        return is_dependent(argument.getAsType());
      return argument.isDependent() || (argument.getKind() == clang::TemplateArgument::Expression &&
                                        is_unresolved(argument.getAsExpr()));
    });
  }

  // Clang evaluates an alias template's arguments before it puts them into the aliased type. This
  // puts back those that g++ has not evaluated, in a specialisation or a member of one.
  clang::QualType with_written_values(clang::QualType aliased,
                                      const clang::TemplateSpecializationType &alias) const {
    using namespace clang;
    NestedNameSpecifier prefix = aliased->getPrefix();
    if (auto *member = dyn_cast<DependentNameType>(aliased)) {
      if (prefix.getKind() != NestedNameSpecifier::Kind::Type)
        return aliased;
      QualType owner = with_written_values(QualType(prefix.getAsType(), 0), alias);
      QualType rebuilt = context.getDependentNameType(
          member->getKeyword(), NestedNameSpecifier(owner.getTypePtr()), member->getIdentifier());
      return context.getQualifiedType(rebuilt, aliased.getLocalQualifiers());
    }
    auto *inner = dyn_cast<TemplateSpecializationType>(aliased);
    if (!inner)
      return aliased;
    ArrayRef<TemplateArgument> given = alias.template_arguments();
    SmallVector<TemplateArgument> arguments(inner->template_arguments());
    bool is_changed = false;
    for (TemplateArgument &argument : arguments) {
      if (argument.getKind() != TemplateArgument::Expression)
        continue;
      auto *value = dyn_cast<SubstNonTypeTemplateParmExpr>(argument.getAsExpr()->IgnoreImplicit());
      if (!value || value->isInstantiationDependent() || value->getPackIndex() ||
          value->getIndex() >= given.size() || !is_dependent(given[value->getIndex()]))
        continue;
      argument = given[value->getIndex()];
      is_changed = true;
    }
    if (!is_changed)
      return aliased;
    QualType rebuilt = context.getTemplateSpecializationType(
        inner->getKeyword(), inner->getTemplateName(), arguments, {},
        inner->isTypeAlias() ? inner->getAliasedType() : inner->getCanonicalTypeInternal());
    return context.getQualifiedType(rebuilt, aliased.getLocalQualifiers());
  }

public:
  GccView(const clang::ASTContext &context, View view) : context(context), view(view) {}

  // Whether a name stays a variable template with arguments, although they are all known.
  bool stays_template(const clang::DeclRefExpr &name) const {
    auto was_parameter = [](const clang::TemplateArgumentLoc &written) {
      const clang::TemplateArgument &argument = written.getArgument();
      return argument.getKind() == clang::TemplateArgument::Type &&
             argument.getAsType()->getAs<clang::SubstTemplateTypeParmType>();
    };
    return view == View::GccKeepingVariableTemplates &&
           llvm::isa<clang::VarTemplateSpecializationDecl>(name.getDecl()) &&
           llvm::none_of(name.template_arguments(), was_parameter);
  }

  // Whether g++ has yet to find the declaration that a name means.
  bool stays_name(const clang::DeclRefExpr &name) const {
    return stays_template(name) || is_dependent(name.getQualifier()) ||
           llvm::any_of(name.template_arguments(), [&](const clang::TemplateArgumentLoc &written) {
             return is_dependent(written.getArgument());
           });
  }

  // Whether g++ has no type for an expression yet, so that it resolves no call that takes it.
  bool lacks_type(const clang::Stmt *node) const {
    using namespace clang;
    auto *expr = dyn_cast_or_null<Expr>(node);
    if (!expr || expr->isTypeDependent() || view == View::Clang)
      return expr && expr->isTypeDependent();
    if (auto *name = dyn_cast<DeclRefExpr>(expr))
      return stays_name(*name);
    auto *binary = dyn_cast<BinaryOperator>(expr);
    auto *overloaded = dyn_cast<CXXOperatorCallExpr>(expr);
    auto *member = dyn_cast<MemberExpr>(expr);
    if ((binary && binary->isAssignmentOp()) || (member && member->hasTemplateKeyword()) ||
        (overloaded && overloaded->getOperator() == OO_Equal))
      return true;
    bool states_type = isa<ExplicitCastExpr, CXXTemporaryObjectExpr, CXXNewExpr, CXXDeleteExpr,
                           CXXThrowExpr, UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr,
                           CXXUnresolvedConstructExpr, SubstNonTypeTemplateParmExpr>(expr);
    return !states_type &&
           llvm::any_of(expr->children(), [&](const Stmt *child) { return lacks_type(child); });
  }

  // Whether g++ waits for instantiation with an expression. Dependent values alone do not make it.
  bool is_unresolved(const clang::Stmt *node) const {
    using namespace clang;
    auto *expr = dyn_cast_or_null<Expr>(node);
    if (!expr)
      return false;
    if (expr->isTypeDependent() || isa<RequiresExpr, LambdaExpr>(expr))
      return true;
    if (isa<SizeOfPackExpr, InitListExpr>(expr) && expr->isValueDependent())
      return true;
    // An assignment is not given a type in a template.
    if (auto *binary = dyn_cast<BinaryOperator>(expr); binary && binary->isAssignmentOp())
      return true;
    if (auto *call = dyn_cast<CXXOperatorCallExpr>(expr); call && call->getOperator() == OO_Equal)
      return true;
    if (isa<SubstNonTypeTemplateParmExpr>(expr) && !expr->isInstantiationDependent())
      return false;
    if (auto *name = dyn_cast<DeclRefExpr>(expr))
      return name->getDecl()->isParameterPack() || stays_name(*name);
    if (auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expr); size && size->isArgumentType())
      return is_dependent(size->getArgumentType());
    if (auto *type_id = dyn_cast<CXXTypeidExpr>(expr); type_id && type_id->isTypeOperand())
      return is_dependent(type_id->getTypeOperandSourceInfo()->getType());
    if (auto *cast = dyn_cast<ExplicitCastExpr>(expr);
        cast && is_dependent(cast->getTypeAsWritten()))
      return true;
    // Access to a data member is checked again at instantiation.
    auto *member = dyn_cast<MemberExpr>(expr);
    if (member && !member->isImplicitAccess() && !isa<FunctionDecl>(member->getMemberDecl()) &&
        member->getMemberDecl()->getIdentifier())
      return true;
    return llvm::any_of(expr->children(), [&](const Stmt *child) { return is_unresolved(child); });
  }

  // The type without the outer nodes that g++ does not keep. It is canonical if it is not
  // dependent.
  clang::QualType form(clang::QualType type) const {
    clang::QualType stripped = without_sugar(type);
    return is_dependent(stripped) ? stripped : stripped.getCanonicalType();
  }

  clang::QualType without_sugar(clang::QualType type) const {
    using namespace clang;
    SplitQualType parts = type.split();
    const Type *node = parts.Ty;
    QualType next = node->getLocallyUnqualifiedSingleStepDesugaredType();
    if (auto *declared = dyn_cast<DecltypeType>(node)) {
      const Expr *operand = declared->getUnderlyingExpr();
      if (is_unresolved(operand))
        return type;
      auto *name = dyn_cast<DeclRefExpr>(operand->IgnoreImplicit());
      next = declared->isSugared() ? next
             : name                ? name->getDecl()->getType()
                                   : context.getReferenceQualifiedType(operand);
      return context.getQualifiedType(next.getCanonicalType(), parts.Quals);
    }
    auto *specialisation = dyn_cast<TemplateSpecializationType>(node);
    if (specialisation && !specialisation->isTypeAlias())
      return type;
    if (isa<TypedefType, TagType>(node) && !node->isDependentType() &&
        is_dependent(node->getPrefix()))
      return type;
    if (specialisation && is_dependent(specialisation->template_arguments()))
      next = with_written_values(next, *specialisation);
    // What has been instantiated by itself is resolved, however it was written.
    auto *replaced = dyn_cast<SubstTemplateTypeParmType>(node);
    bool is_resolved = specialisation ? !is_dependent(specialisation->template_arguments())
                       : replaced     ? !isa<TypeAliasTemplateDecl>(replaced->getAssociatedDecl())
                                      : isa<TypedefType, UsingType, DeducedType>(node);
    if (is_resolved && !node->isDependentType())
      return type.getCanonicalType();
    return next.getTypePtr() == node ? type
                                     : without_sugar(context.getQualifiedType(next, parts.Quals));
  }

  bool is_dependent(clang::QualType written) const {
    using namespace clang;
    if (written.isCanonical())
      return written->isDependentType();
    // An alias that drops a dependent argument is dependent all the same.
    if (auto *alias = dyn_cast<TemplateSpecializationType>(written.getTypePtr());
        alias && is_dependent(alias->template_arguments()))
      return true;
    QualType stripped = without_sugar(written);
    const Type *type = stripped.getTypePtr();
    if (stripped.isCanonical() ||
        (type->isDependentType() && !isa<TemplateSpecializationType>(type)))
      return type->isDependentType();
    if (auto *specialisation = dyn_cast<TemplateSpecializationType>(type))
      return type->isDependentType() || is_dependent(specialisation->template_arguments());
    if (auto *array = dyn_cast<ConstantArrayType>(type))
      return is_unresolved(array->getSizeExpr()) || is_dependent(array->getElementType());
    if (auto *function = dyn_cast<FunctionProtoType>(type))
      return is_dependent(function->getReturnType()) ||
             is_unresolved(function->getNoexceptExpr()) ||
             llvm::any_of(function->param_types(), [&](QualType it) { return is_dependent(it); });
    if (isa<PointerType, ReferenceType, MemberPointerType>(type))
      return is_dependent(type->getPointeeType());
    return isa<DecltypeType>(type) ||
           (isa<TypedefType, TagType>(type) && is_dependent(type->getPrefix()));
  }
};

// A class template's arguments, converted but with the sugar of those that are written, and an
// `End`.
inline void PartWriter::sugared_arguments(const clang::TemplateSpecializationType &type) {
  using namespace clang;
  Arguments written = type.template_arguments(), converted = written;
  QualType canonical = type.getCanonicalTypeInternal();
  if (auto *dependent = dyn_cast<TemplateSpecializationType>(canonical))
    converted = dependent->template_arguments();
  else if (auto *known =
               dyn_cast_or_null<ClassTemplateSpecializationDecl>(canonical->getAsCXXRecordDecl()))
    converted = known->getTemplateArgs().asArray();
  const TemplateDecl *decl = type.getTemplateName().getAsTemplateDecl();
  const TemplateParameterList *parameters = decl ? decl->getTemplateParameters() : nullptr;

  auto one = [&](const TemplateArgument &meant, const NamedDecl *parameter) {
    const TemplateArgument &given = written.empty() ? meant : written.consume_front();
    if (given.getKind() == TemplateArgument::Type && meant.getKind() == TemplateArgument::Type)
      return argument(given, Typing::Implied);
    const Expr *expr =
        given.getKind() == TemplateArgument::Expression ? given.getAsExpr() : nullptr;
    if (!expr || (meant.getKind() != TemplateArgument::Expression &&
                  !GccView(context, view).is_unresolved(expr)))
      return argument(meant, Typing::Implied);
    auto *value = dyn_cast_or_null<NonTypeTemplateParmDecl>(parameter);
    if (!value || !value->getType()->isDependentType() ||
        expr->IgnoreImplicit()->isInstantiationDependent())
      return expression(expr);
    auto *name = dyn_cast<DeclRefExpr>(expr->IgnoreImplicit());
    if (name && isa<EnumConstantDecl>(name->getDecl()))
      return void(add_text(Form::Enumerator, name->getDecl()->getName()).ty =
                      word(name->getType()));
    add(Form::Unconverted);
    expression(expr);
  };
  for (auto [index, meant] : llvm::enumerate(converted)) {
    const NamedDecl *parameter =
        parameters && index < parameters->size() ? parameters->getParam(index) : nullptr;
    if (meant.getKind() != TemplateArgument::Pack) {
      one(meant, parameter);
      continue;
    }
    add(Form::Pack);
    for (const TemplateArgument &element : meant.pack_elements())
      one(element, parameter);
    add(Form::End);
  }
  add(Form::End);
}

// The alias template that a type is written as, if g++ goes on calling it so.
inline const clang::TemplateDecl *alias_of(clang::QualType type) {
  auto *alias = llvm::dyn_cast<clang::TemplateSpecializationType>(type.getTypePtr());
  return alias && alias->isTypeAlias() ? alias->getTemplateName().getAsTemplateDecl() : nullptr;
}

} // namespace cxxlift
