// The names within expressions, with their qualifiers both as written and as meant.
#pragma once

#include "gcc_view.h"

#include "clang/AST/Attr.h"

namespace cxxlift {

template <class Node>
std::optional<llvm::ArrayRef<clang::TemplateArgumentLoc>> arguments_of(const Node &node) {
  if (!node.hasExplicitTemplateArgs())
    return std::nullopt;
  return node.template_arguments();
}

// What g++ takes a qualifier after `.` or `->` for, whose first name Clang has left open. That name
// is `found_first`, if it means something where it is written. Null if it is no type or namespace.
inline const clang::NamedDecl *looked_up(clang::NestedNameSpecifier qualifier,
                                         const clang::NamedDecl *found_first) {
  using namespace clang;
  auto *name = qualifier.getKind() == NestedNameSpecifier::Kind::Type
                   ? dyn_cast<DependentNameType>(qualifier.getAsType())
                   : nullptr;
  if (!name || !name->getQualifier())
    return name && found_first ? found_first->getUnderlyingDecl() : nullptr;
  auto *outer = dyn_cast_or_null<DeclContext>(looked_up(name->getQualifier(), found_first));
  if (!outer)
    return nullptr;
  for (const NamedDecl *found : outer->lookup(name->getIdentifier()))
    if (isa<TypeDecl, NamespaceDecl>(found->getUnderlyingDecl()))
      return found->getUnderlyingDecl();
  return nullptr;
}

// The class that qualifies a member of a dependent object, if Clang has left it open. What is not
// found where it is written is a member of the object's class.
inline clang::QualType naming_class(const clang::ASTContext &context,
                                    const clang::CXXDependentScopeMemberExpr &access) {
  using namespace clang;
  NestedNameSpecifier qualifier = access.getQualifier();
  const NamedDecl *found = looked_up(qualifier, access.getFirstQualifierFoundInScope());
  if (auto *type = dyn_cast_or_null<TypeDecl>(found))
    return context.getCanonicalTypeDeclType(type);
  if (qualifier.getKind() != NestedNameSpecifier::Kind::Type)
    return {};
  auto *name = dyn_cast<DependentNameType>(qualifier.getAsType());
  QualType object =
      access.isArrow() ? access.getBaseType()->getPointeeType() : access.getBaseType();
  if (!name || name->getQualifier() || object.isNull() || object->isBuiltinType())
    return {};
  return context.getDependentNameType(
      ElaboratedTypeKeyword::None, NestedNameSpecifier(object.getTypePtr()), name->getIdentifier());
}

inline bool PartWriter::reference(const clang::Expr &expr) {
  using namespace clang;
  const NamedDecl *entity = nullptr;
  if (auto *name = dyn_cast<DeclRefExpr>(&expr)) {
    return declared(*name), true;
  } else if (isa<CXXThisExpr>(expr)) {
    return add(Form::This), true;
  } else if (auto *known = dyn_cast<SubstNonTypeTemplateParmPackExpr>(&expr)) {
    return add_place(Form::ClassPack, 0, known->getIndex()), true;
  } else if (auto *check = dyn_cast<ConceptSpecializationExpr>(&expr)) {
    add(Form::Name);
    id(check->getConceptNameInfo().getName(),
       check->getNestedNameSpecifierLoc().getNestedNameSpecifier(),
       check->getTemplateArgsAsWritten()->arguments());
    add(Form::Template, {}, check->getNamedConcept());
    return arguments(check->getTemplateArguments(), nullptr), true;
  } else if (auto *overloads = dyn_cast<UnresolvedLookupExpr>(&expr)) {
    add(Form::Name);
    id(overloads->getName(), overloads->getQualifier(), arguments_of(*overloads));
  } else if (auto *dependent = dyn_cast<DependentScopeDeclRefExpr>(&expr)) {
    add(Form::Name);
    id(dependent->getDeclName(), dependent->getQualifier(), arguments_of(*dependent));
  } else if (auto *member = dyn_cast<MemberExpr>(&expr)) {
    object(member->getBase(), member->isArrow());
    id(member->getMemberDecl()->getDeclName(), member->getQualifier(), arguments_of(*member));
    entity =
        isa<FunctionDecl, VarDecl>(member->getMemberDecl()) ? member->getMemberDecl() : nullptr;
  } else if (auto *members = dyn_cast<UnresolvedMemberExpr>(&expr)) {
    members->isImplicitAccess() ? void(add(Form::OwnMember))
                                : object(members->getBase(), members->isArrow());
    id(members->getMemberName(), members->getQualifier(), arguments_of(*members));
  } else if (auto *unknown = dyn_cast<CXXDependentScopeMemberExpr>(&expr)) {
    unknown->isImplicitAccess() ? void(add(Form::Name))
                                : object(unknown->getBase(), unknown->isArrow());
    id(unknown->getMember(), unknown->getQualifier(), arguments_of(*unknown),
       naming_class(context, *unknown));
  } else if (auto *pseudo = dyn_cast<CXXPseudoDestructorExpr>(&expr);
             pseudo && pseudo->getDestroyedTypeInfo()) {
    object(pseudo->getBase(), pseudo->isArrow());
    destructor(pseudo->getDestroyedType());
    const TypeSourceInfo *scope = pseudo->getScopeTypeInfo();
    qualifier(scope ? NestedNameSpecifier(scope->getType().getTypePtr()) : pseudo->getQualifier(),
              {});
    add(Form::Nothing);
  } else {
    return false;
  }
  add(entity ? Form::Reference : Form::Nothing, {}, entity);
  return true;
}

inline void PartWriter::declared(const clang::DeclRefExpr &name) {
  using namespace clang;
  const ValueDecl *decl = name.getDecl();
  if (isa<ParmVarDecl, NonTypeTemplateParmDecl>(decl))
    return pack(*decl);
  if (auto *enumerator = dyn_cast<EnumConstantDecl>(decl))
    return add_number(Form::Integer, enumerator->getType(), enumerator->getInitVal());
  if (isa<TemplateParamObjectDecl>(decl)) {
    add(Form::Reference, {}, decl);
    return;
  }
  add(Form::Name);
  id(decl->getDeclName(), name.getQualifier(), arguments_of(name));
  auto *indirect = dyn_cast<IndirectFieldDecl>(decl);
  bool is_resolved = view == View::Clang || !GccView(context, view).stays_name(name);
  add(is_resolved ? Form::Reference : Form::Nothing, {}, indirect ? indirect->getAnonField() : decl)
      .flag = name.hadMultipleCandidates();
}

// A parameter of a template or a function, which may be a pack, without an expansion.
inline void PartWriter::pack(const clang::NamedDecl &pack) {
  using namespace clang;
  if (auto *parameter = dyn_cast<ParmVarDecl>(&pack))
    add_place(Form::Parameter, parameter->getFunctionScopeDepth(),
              parameter->getFunctionScopeIndex(), parameter->getType());
  else if (auto *type = dyn_cast<TemplateTypeParmDecl>(&pack))
    add_place(Form::TemplateParameter, type->getDepth(), type->getIndex());
  else if (auto *value = dyn_cast<NonTypeTemplateParmDecl>(&pack))
    add_place(Form::TemplateParameter, value->getDepth(), value->getIndex());
  else if (auto *inner = dyn_cast<TemplateTemplateParmDecl>(&pack))
    add_place(Form::TemplateParameter, inner->getDepth(), inner->getIndex());
  else
    add(Form::Unknown);
}

// What comes before the name in a member access.
inline void PartWriter::object(const clang::Expr *base, bool is_arrow) {
  for (auto *outer = llvm::dyn_cast<clang::MemberExpr>(base); outer;
       outer = llvm::dyn_cast<clang::MemberExpr>(base)) {
    auto *field = llvm::dyn_cast<clang::FieldDecl>(outer->getMemberDecl());
    if (!field || !field->isAnonymousStructOrUnion())
      break;
    base = outer->getBase();
    is_arrow = outer->isArrow();
  }
  bool is_implicit = base->isImplicitCXXThis();
  add(is_arrow && !is_implicit ? Form::Arrow : Form::Member);
  if (is_implicit)
    add_text(Form::Prefix, "*");
  expression(base);
}

// All of a name but its meaning. `owner` is what its qualifier means, if that does not say.
inline void PartWriter::id(clang::DeclarationName name, clang::NestedNameSpecifier qualifier,
                           Written arguments, clang::QualType owner) {
  switch (name.getNameKind()) {
  case clang::DeclarationName::Identifier:
    add_text(Form::Identifier, name.isEmpty() ? "" : name.getAsIdentifierInfo()->getName());
    break;
  case clang::DeclarationName::CXXOperatorName:
    add_text(Form::Operator, clang::getOperatorSpelling(name.getCXXOverloadedOperator()));
    break;
  case clang::DeclarationName::CXXConversionFunctionName:
    add(Form::Conversion, name.getCXXNameType());
    break;
  case clang::DeclarationName::CXXLiteralOperatorName:
    add_text(Form::LiteralOperator, name.getCXXLiteralIdentifier()->getName());
    break;
  case clang::DeclarationName::CXXDestructorName:
    destructor(name.getCXXNameType());
    break;
  default:
    add(Form::Unknown);
  }
  this->qualifier(qualifier, owner);
  written_arguments(arguments);
}

inline void PartWriter::destructor(clang::QualType destroyed) {
  add(Form::Destructor);
  add(Form::Qualifier, destroyed);
  level(destroyed);
  add(Form::End);
}

inline void PartWriter::qualifier(clang::NestedNameSpecifier qualifier, clang::QualType type) {
  if (!qualifier) {
    add(Form::Nothing);
    return;
  }
  if (type.isNull() && qualifier.getKind() == clang::NestedNameSpecifier::Kind::Type) {
    type = clang::QualType(qualifier.getAsType(), 0);
    if (view == View::Clang)
      type = type.getCanonicalType();
  }
  add(Form::Qualifier, type);
  levels(qualifier);
  add(Form::End);
}

inline void PartWriter::levels(clang::NestedNameSpecifier qualifier) {
  switch (qualifier.getKind()) {
  case clang::NestedNameSpecifier::Kind::Null:
    return;
  case clang::NestedNameSpecifier::Kind::Global:
    add(Form::Global);
    return;
  case clang::NestedNameSpecifier::Kind::Namespace: {
    auto [name, prefix] = qualifier.getAsNamespaceAndPrefix();
    levels(prefix);
    add_text(Form::Level, name->getName());
    add(Form::End);
    add(Form::Nothing);
    return;
  }
  case clang::NestedNameSpecifier::Kind::Type:
    levels(qualifier.getAsType()->getPrefix());
    return level(clang::QualType(qualifier.getAsType(), 0));
  default:
    add(Form::Unknown);
  }
}

// The identifier and the tags of a level.
inline void PartWriter::named_level(const clang::NamedDecl &decl) {
  add_text(Form::Level, decl.getIdentifier() ? decl.getName() : "");
  if (auto *tags = decl.getCanonicalDecl()->getAttr<clang::AbiTagAttr>())
    for (llvm::StringRef tag : tags->tags())
      add_text(Form::Identifier, tag);
  add(Form::End);
}

// The last part of a type as written.
inline void PartWriter::level(clang::QualType qualified) {
  using namespace clang;
  const Type *type = qualified.getTypePtr();
  auto identifier = [&](const IdentifierInfo *name) {
    add_text(Form::Level, name ? name->getName() : "");
    add(Form::End);
  };
  if (auto *used = dyn_cast<UsingType>(type))
    return level(used->desugar());
  if (auto *replaced = dyn_cast<SubstTemplateTypeParmType>(type)) {
    auto *owner = dyn_cast<TemplateDecl>(replaced->getAssociatedDecl());
    if (owner && owner->isTypeAlias())
      return level(replaced->getReplacementType());
  }
  if (auto *specialisation = dyn_cast<TemplateSpecializationType>(type)) {
    TemplateName name = specialisation->getTemplateName();
    const TemplateDecl *decl = name.getAsTemplateDecl();
    if (name.getKind() == TemplateName::SubstTemplateTemplateParm) {
      add(Form::ClassArgument);
      template_name(name);
    } else if (const DependentTemplateName *member = name.getAsDependentTemplateName()) {
      identifier(member->getName().getIdentifier());
    } else if (decl && !isa<TemplateTemplateParmDecl>(decl)) {
      named_level(*decl);
    } else {
      add(Form::Type, qualified);
      return;
    }
    add(Form::Pack);
    return arguments(specialisation->template_arguments(), nullptr);
  }
  if (auto *alias = dyn_cast<TypedefType>(type))
    named_level(*alias->getDecl());
  else if (auto *unresolved = dyn_cast<UnresolvedUsingType>(type))
    named_level(*unresolved->getDecl());
  else if (auto *tag = dyn_cast<TagType>(type))
    named_level(*tag->getDecl());
  else if (auto *member = dyn_cast<DependentNameType>(type))
    identifier(member->getIdentifier());
  else if (isa<SubstTemplateTypeParmPackType>(type))
    add(Form::ClassPack, qualified);
  else
    return void(add(Form::Type, qualified));
  add(Form::Nothing);
}

} // namespace cxxlift
