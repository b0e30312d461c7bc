// Template arguments, and the declarations of template parameters.
#pragma once

#include "parts.h"

namespace cxxlift {

// The type of a template's value parameter, with the parameters beside it counted from depth 0.
inline std::string type_within_head(const clang::NonTypeTemplateParmDecl &value) {
  std::string type = value.getType().getCanonicalType().getAsString();
  std::string own = "type-parameter-" + std::to_string(value.getDepth()) + "-";
  for (size_t at; (at = type.find(own)) != std::string::npos;)
    type.replace(at, own.size(), "own-");
  return type;
}

// Whether two templates have heads that a name would spell alike, although their depths differ.
inline bool have_same_head(const clang::ASTContext &context, const clang::TemplateDecl &parameter,
                           const clang::TemplateDecl &given) {
  auto is_same = [&](const clang::NamedDecl *first, const clang::NamedDecl *second) {
    auto *a = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(first);
    auto *b = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(second);
    if (a && b && a->getType()->isDependentType())
      return a->isParameterPack() == b->isParameterPack() &&
             type_within_head(*a) == type_within_head(*b);
    return context.isSameTemplateParameter(first, second);
  };
  const clang::TemplateParameterList &a = *parameter.getTemplateParameters();
  const clang::TemplateParameterList &b = *given.getTemplateParameters();
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), is_same) &&
         context.isSameConstraintExpr(a.getRequiresClause(), b.getRequiresClause());
}

// Whether a parameter is a value whose type is dependent or `auto`.
inline bool has_open_type(const clang::NamedDecl *parameter) {
  auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
  return value && (value->getType()->isInstantiationDependentType() ||
                   value->getType()->getContainedDeducedType());
}

// Whether an argument implies the declaration of its parameter, which overloads may differ in.
inline bool implies(const clang::ASTContext &context, const clang::TemplateArgument &argument,
                    const clang::NamedDecl &parameter) {
  if (auto *type = llvm::dyn_cast<clang::TemplateTypeParmDecl>(&parameter))
    return !type->hasTypeConstraint();
  if (argument.getKind() == clang::TemplateArgument::Pack)
    return argument.pack_size() != 0 && implies(context, *argument.pack_begin(), parameter);
  if (llvm::isa<clang::NonTypeTemplateParmDecl>(parameter))
    return !has_open_type(&parameter);
  const clang::TemplateDecl *given =
      argument.getAsTemplateOrTemplatePattern().getAsTemplateDecl(/*IgnoreDeduced=*/true);
  return given && have_same_head(context, llvm::cast<clang::TemplateDecl>(parameter), *given);
}

inline void PartWriter::argument(const clang::TemplateArgument &argument, Typing typing) {
  switch (argument.getKind()) {
  case clang::TemplateArgument::Type:
    add(Form::Type, argument.getAsType());
    return;
  case clang::TemplateArgument::Integral:
    return add_number(Form::Integer, argument.getIntegralType(), argument.getAsIntegral());
  case clang::TemplateArgument::NullPtr:
    add(Form::Null, argument.getNullPtrType());
    return;
  case clang::TemplateArgument::Declaration:
    return declaration(*argument.getAsDecl(), argument.getParamTypeForDecl(), typing);
  case clang::TemplateArgument::StructuralValue:
    return value(argument.getStructuralValueType(), argument.getAsStructuralValue(), typing);
  case clang::TemplateArgument::TemplateExpansion:
    add(Form::TemplateExpansion);
    [[fallthrough]];
  case clang::TemplateArgument::Template:
    return template_name(argument.getAsTemplateOrTemplatePattern());
  case clang::TemplateArgument::Expression:
    return expression(argument.getAsExpr());
  case clang::TemplateArgument::Pack:
    add(Form::Pack);
    for (const clang::TemplateArgument &element : argument.pack_elements())
      this->argument(element, typing);
    add(Form::End);
    return;
  default:
    add(Form::Unknown);
  }
}

// The arguments of a template that cannot be overloaded, and an `End`.
inline void PartWriter::arguments(Arguments list, const clang::TemplateDecl *of) {
  const clang::TemplateParameterList *parameters = of ? of->getTemplateParameters() : nullptr;
  for (auto [index, given] : llvm::enumerate(list)) {
    Typing typing = Typing::Exact;
    if (parameters && index < parameters->size()) {
      auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(parameters->getParam(index));
      if (!value || !value->getType()->getContainedDeducedType())
        typing = Typing::Implied;
    }
    argument(given, typing);
  }
  add(Form::End);
}

inline void PartWriter::overloadable_arguments(Arguments list,
                                               const clang::TemplateParameterList &parameters) {
  for (auto [given, declared] : llvm::zip(list, parameters)) {
    bool is_implied = implies(context, given, *declared);
    auto *inner = llvm::dyn_cast<clang::TemplateDecl>(declared);
    if (!is_implied || (inner && llvm::any_of(*inner->getTemplateParameters(), has_open_type))) {
      add(Form::Declared).flag = is_implied;
      parameter(*declared);
      add(Form::End);
    }
    argument(given, Typing::Exact);
  }
  add(Form::End);
}

inline void PartWriter::written_arguments(Written list) {
  add(list ? Form::Pack : Form::Nothing);
  if (!list)
    return;
  for (const clang::TemplateArgumentLoc &given : *list)
    argument(given.getArgument(), Typing::Exact);
  add(Form::End);
}

inline void PartWriter::template_name(clang::TemplateName name) {
  const clang::TemplateDecl *decl = name.getAsTemplateDecl(/*IgnoreDeduced=*/true);
  if (view == View::Clang || !name.getAsDependentTemplateName())
    name = context.getCanonicalTemplateName(name, /*IgnoreDeduced=*/true);
  if (auto *parameter = llvm::dyn_cast_or_null<clang::TemplateTemplateParmDecl>(decl)) {
    add_place(Form::TemplateTemplateParameter, parameter->getDepth(), parameter->getIndex());
  } else if (decl) {
    add(Form::Template, {}, decl);
  } else if (const clang::DependentTemplateName *member = name.getAsDependentTemplateName();
             member && member->getName().getIdentifier()) {
    add(Form::MemberTemplate);
    id(member->getName().getIdentifier(), member->getQualifier(), std::nullopt);
    add(Form::Nothing);
  } else {
    add(Form::Unknown);
  }
}

// A pack whose types are known becomes one declaration for each of them.
inline void PartWriter::parameter(const clang::NamedDecl &parameter) {
  bool is_pack = parameter.isParameterPack();
  if (auto *type = llvm::dyn_cast<clang::TemplateTypeParmDecl>(&parameter)) {
    add(Form::DeclaresType).flag = is_pack;
    if (const clang::TypeConstraint *constraint = type->getTypeConstraint())
      return type_constraint(*constraint);
    add(Form::Nothing);
  } else if (auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter)) {
    if (!value->isExpandedParameterPack()) {
      auto *expansion = value->getType()->getAs<clang::PackExpansionType>();
      add(Form::DeclaresValue, expansion ? expansion->getPattern() : value->getType()).flag =
          is_pack;
      return;
    }
    for (unsigned index = 0; index < value->getNumExpansionTypes(); ++index)
      add(Form::DeclaresValue, value->getExpansionType(index));
  } else {
    const clang::TemplateParameterList &head =
        *llvm::cast<clang::TemplateDecl>(parameter).getTemplateParameters();
    add(Form::DeclaresTemplate).flag = is_pack;
    for (const clang::NamedDecl *inner : head)
      this->parameter(*inner);
    add(Form::End);
    expression(head.getRequiresClause());
  }
}

inline void PartWriter::type_constraint(const clang::TypeConstraint &constraint) {
  const clang::TemplateDecl *named = constraint.getNamedConcept();
  const clang::ASTTemplateArgumentListInfo *written = constraint.getTemplateArgsAsWritten();
  add(Form::Name);
  id(named->getDeclName(), std::nullopt, written ? Written(written->arguments()) : std::nullopt);

  const clang::Expr *check = constraint.getImmediatelyDeclaredConstraint();
  if (auto *fold = llvm::dyn_cast_or_null<clang::CXXFoldExpr>(check))
    check = fold->getPattern();
  auto *specialisation = llvm::dyn_cast_or_null<clang::ConceptSpecializationExpr>(check);
  add(Form::Template, {}, named);
  arguments(specialisation ? specialisation->getTemplateArguments().drop_front() : Arguments(),
            nullptr);
}

} // namespace cxxlift
