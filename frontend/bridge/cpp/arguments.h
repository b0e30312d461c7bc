// Template arguments, flattened in prefix order. Included by naming.h.
#pragma once

#include "words.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cxxlift {

// The position of the outermost template's parameter that an expression consists of.
inline std::optional<unsigned> parameter_position(const clang::Expr *expr) {
  auto *name = llvm::dyn_cast_or_null<clang::DeclRefExpr>(expr ? expr->IgnoreParenImpCasts() : expr);
  auto *parameter = name ? llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(name->getDecl()) : nullptr;
  if (!parameter || parameter->getDepth() != 0)
    return std::nullopt;
  return parameter->getIndex();
}

// A type that is known and yet is written with template parameters, such as
// `decltype(sizeof(T))`, is mangled as written. `DependentTy` stands for it.
inline clang::QualType mangled_form(const clang::ASTContext &context, clang::QualType type) {
  if (type->isDependentType() || !type->isInstantiationDependentType())
    return type.getCanonicalType();
  clang::QualType plain = type.getSingleStepDesugaredType(context);
  auto *specialisation = llvm::dyn_cast<clang::TemplateSpecializationType>(type.getTypePtr());
  if (plain == type || (specialisation && !specialisation->isTypeAlias()))
    return context.DependentTy;
  return mangled_form(context, plain);
}

inline bool is_zero(const clang::APValue &value) {
  switch (value.getKind()) {
  case clang::APValue::Int:
    return value.getInt().isZero();
  case clang::APValue::Float:
    return value.getFloat().isPosZero();
  case clang::APValue::LValue:
    return value.isNullPointer();
  case clang::APValue::MemberPointer:
    return !value.getMemberPointerDecl();
  case clang::APValue::Array:
    for (unsigned index = 0; index < value.getArrayInitializedElts(); ++index)
      if (!is_zero(value.getArrayInitializedElt(index)))
        return false;
    return !value.hasArrayFiller() || is_zero(value.getArrayFiller());
  case clang::APValue::Struct:
    for (unsigned base = 0; base < value.getStructNumBases(); ++base)
      if (!is_zero(value.getStructBase(base)))
        return false;
    for (unsigned field = 0; field < value.getStructNumFields(); ++field)
      if (!is_zero(value.getStructField(field)))
        return false;
    return true;
  default:
    return false;
  }
}

class ArgumentWriter {
  using Kind = RawArgumentKind;
  const clang::ASTContext &context;
  rust::Vec<RawArgument> &out;

  void add(Kind kind, clang::QualType type = {}, const clang::Decl *decl = nullptr) {
    out.push_back({kind, word(type), decl, 0, 0, false});
  }

  void add_position(Kind kind, std::optional<unsigned> position) {
    out.push_back({position ? kind : Kind::Other, 0, nullptr, position.value_or(0), 0, false});
  }

  void add_number(Kind kind, clang::QualType type, const llvm::APSInt &number) {
    RawArgument raw{kind, word(type), nullptr, 0, 0, false};
    if (!split(number, raw.low_bits, raw.high_bits))
      raw.kind = Kind::Other;
    out.push_back(raw);
  }

  void add_value(clang::QualType qualified, const clang::APValue &value) {
    clang::Qualifiers dropped;
    clang::QualType type = context.getUnqualifiedArrayType(qualified, dropped);
    if (value.isInt())
      return add_number(Kind::Integer, type, value.getInt());
    if (value.isFloat())
      return add_number(Kind::Float, type, bits_of(value.getFloat()));
    if (!value.isArray() && !value.isStruct())
      return add(is_zero(value) ? Kind::Null : Kind::Other, type);

    llvm::SmallVector<std::pair<clang::QualType, const clang::APValue *>, 8> parts;
    if (value.isArray()) {
      bool is_filled = value.hasArrayFiller() && !is_zero(value.getArrayFiller());
      unsigned given = value.getArrayInitializedElts();
      for (unsigned index = 0; index < (is_filled ? value.getArraySize() : given); ++index)
        parts.emplace_back(context.getAsArrayType(type)->getElementType(),
                           index < given ? &value.getArrayInitializedElt(index)
                                         : &value.getArrayFiller());
    } else {
      const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
      for (const clang::CXXBaseSpecifier &base : record->bases())
        parts.emplace_back(base.getType(), &value.getStructBase(parts.size()));
      for (const clang::FieldDecl *field : record->fields())
        if (!field->isUnnamedBitField())
          parts.emplace_back(field->getType(), &value.getStructField(field->getFieldIndex()));
    }
    while (!parts.empty() && is_zero(*parts.back().second))
      parts.pop_back();
    add(Kind::Braced, type);
    for (auto [part_type, part] : parts)
      add_value(part_type, *part);
    add(Kind::End);
  }

  void add_declaration(const clang::ValueDecl &decl, clang::QualType parameter) {
    auto *object = llvm::dyn_cast<clang::TemplateParamObjectDecl>(&decl);
    if (object && parameter->isRecordType())
      return add_value(object->getType(), object->getValue());
    if (!llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::FieldDecl>(decl) ||
        !context.hasSameType(parameter->getPointeeType(), decl.getType()))
      return add(Kind::Other);
    add(parameter->isReferenceType() ? Kind::Reference : Kind::Address, {}, &decl);
  }

  void add_template(clang::TemplateName name) {
    const clang::TemplateDecl *decl = name.getAsTemplateDecl();
    auto *parameter = llvm::dyn_cast_or_null<clang::TemplateTemplateParmDecl>(decl);
    if (parameter && parameter->getDepth() == 0)
      return add_position(Kind::TemplateParameter, parameter->getIndex());
    add(decl && !parameter ? Kind::Template : Kind::Other, {}, decl);
  }

  void add_expression(const clang::Expr &expr) {
    if (auto *expansion = llvm::dyn_cast<clang::PackExpansionExpr>(&expr))
      return add_position(Kind::ParameterExpansion, parameter_position(expansion->getPattern()));
    add_position(Kind::Parameter, parameter_position(&expr));
  }

  // Whether an argument implies the declaration of its parameter, which overloads may differ in.
  bool implies(const clang::TemplateArgument &argument, const clang::NamedDecl &parameter) {
    if (auto *type = llvm::dyn_cast<clang::TemplateTypeParmDecl>(&parameter))
      return !type->hasTypeConstraint();
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return argument.pack_size() != 0 && implies(*argument.pack_begin(), parameter);
    if (auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter))
      return !value->getType()->isInstantiationDependentType() &&
             !value->getType()->getContainedDeducedType();
    const clang::TemplateDecl *given = argument.getAsTemplateOrTemplatePattern().getAsTemplateDecl();
    return given && context.isSameTemplateParameterList(
                        llvm::cast<clang::TemplateDecl>(parameter).getTemplateParameters(),
                        given->getTemplateParameters());
  }

public:
  ArgumentWriter(const clang::ASTContext &context, rust::Vec<RawArgument> &out)
      : context(context), out(out) {}

  void add_argument(const clang::TemplateArgument &argument) {
    switch (argument.getKind()) {
    case clang::TemplateArgument::Type:
      return add(Kind::Type, argument.getAsType());
    case clang::TemplateArgument::Integral:
      return add_number(Kind::Integer, argument.getIntegralType(), argument.getAsIntegral());
    case clang::TemplateArgument::NullPtr:
      return add(Kind::Null, argument.getNullPtrType());
    case clang::TemplateArgument::Declaration:
      return add_declaration(*argument.getAsDecl(), argument.getParamTypeForDecl());
    case clang::TemplateArgument::StructuralValue:
      return add_value(argument.getStructuralValueType(), argument.getAsStructuralValue());
    case clang::TemplateArgument::Template:
      return add_template(argument.getAsTemplate());
    case clang::TemplateArgument::Expression:
      return add_expression(*argument.getAsExpr());
    case clang::TemplateArgument::Pack:
      add(Kind::Pack);
      for (const clang::TemplateArgument &element : argument.pack_elements())
        add_argument(element);
      return add(Kind::End);
    default:
      return add(Kind::Other);
    }
  }

  // Fails for a parameter that has a constraint, is a template, or is a pack of known length.
  bool add_parameter(const clang::NamedDecl &parameter) {
    RawArgument raw{Kind::Declared, 0, nullptr, 0, 0, parameter.isParameterPack()};
    auto *type = llvm::dyn_cast<clang::TemplateTypeParmDecl>(&parameter);
    auto *value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter);
    if (type ? type->hasTypeConstraint() : !value || value->isExpandedParameterPack())
      return false;
    if (value) {
      auto *expansion = value->getType()->getAs<clang::PackExpansionType>();
      raw.ty = word(mangled_form(context, expansion ? expansion->getPattern() : value->getType()));
    }
    out.push_back(raw);
    return true;
  }

  void add_overloadable(const clang::TemplateArgument &argument, const clang::NamedDecl &parameter) {
    if (implies(argument, parameter) || add_parameter(parameter))
      add_argument(argument);
    else
      add(Kind::Other);
  }
};

} // namespace cxxlift
