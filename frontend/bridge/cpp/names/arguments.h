// Template arguments, and the declarations of template parameters.
#pragma once

#include "parts.h"

namespace cxxlift {

// Whether two templates have heads that a name would spell alike.
inline bool have_same_head(const clang::ASTContext &context, const clang::TemplateDecl &parameter,
                           const clang::TemplateDecl &given) {
  return context.isSameTemplateParameterList(parameter.getTemplateParameters(),
                                             given.getTemplateParameters());
}

// Whether an argument implies the declaration of its parameter, which overloads may differ in.
inline bool implies(const clang::ASTContext &context, const clang::TemplateArgument &argument,
                    const clang::NamedDecl &parameter) {
  if (auto *type = llvm::dyn_cast<clang::TemplateTypeParmDecl>(&parameter))
    return !type->hasTypeConstraint();
  if (argument.getKind() == clang::TemplateArgument::Pack)
    return argument.pack_size() != 0 && implies(context, *argument.pack_begin(), parameter);
  if (auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter))
    return !value->getType()->isInstantiationDependentType() &&
           !value->getType()->getContainedDeducedType();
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
    if (!implies(context, given, *declared)) {
      add(Form::Declared);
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
      add(Form::DeclaresValue, expansion ? expansion->getPattern() : value->getType()).flag = is_pack;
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
  arguments(specialisation ? specialisation->getTemplateArguments().drop_front() : Arguments(), nullptr);
}

} // namespace cxxlift
