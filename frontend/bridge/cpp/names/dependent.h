// The types that occur only in names.
#pragma once

#include "gcc_view.h"

namespace cxxlift {

// Whether a type is known and yet is written with template parameters, as `void_t<T>*` is.
inline bool is_dependent_in_writing(clang::QualType type) {
  return !type->isDependentType() && type->isInstantiationDependentType();
}

// The form in which Clang mangles a type. One that is dependent in writing loses only its outer
// aliases.
inline clang::QualType mangled_form(const clang::ASTContext &context, clang::QualType type) {
  if (!is_dependent_in_writing(type))
    return type.getCanonicalType();
  for (;;) {
    clang::QualType plain = type.getSingleStepDesugaredType(context);
    auto *specialisation = llvm::dyn_cast<clang::TemplateSpecializationType>(type.getTypePtr());
    if (plain == type || (specialisation && !specialisation->isTypeAlias()))
      return type;
    type = plain;
  }
}

inline size_t type_of(clang::NestedNameSpecifier qualifier) {
  bool is_type = qualifier.getKind() == clang::NestedNameSpecifier::Kind::Type;
  return is_type ? word(clang::QualType(qualifier.getAsType(), 0)) : 0;
}

inline llvm::StringRef keyword_of(clang::UnaryTransformType::UTTKind kind) {
  switch (kind) {
#define TRANSFORM_TYPE_TRAIT_DEF(Kind, Trait)                                                      \
  case clang::UnaryTransformType::Kind:                                                            \
    return "__" #Trait;
#include "clang/Basic/TransformTypeTraits.def"
  }
  return {};
}

inline void PartWriter::specialisation(const clang::TemplateSpecializationType &type) {
  add(Form::Specialisation);
  template_name(type.getTemplateName());
  if (view == View::Clang)
    return arguments(type.template_arguments(), type.getTemplateName().getAsTemplateDecl());
  sugared_arguments(type);
}

inline void PartWriter::member_type(clang::NestedNameSpecifier qualifier, llvm::StringRef name,
                                    clang::ElaboratedTypeKeyword keyword) {
  using clang::TypeWithKeyword;
  add_text(Form::Member, name).ty = type_of(qualifier);
  add_text(Form::Identifier, TypeWithKeyword::KeywordIsTagTypeKind(keyword)
                                 ? TypeWithKeyword::getKeywordName(keyword)
                                 : "");
}

// A function type with a calling convention or a dependent `noexcept`, in terms of one without.
inline void PartWriter::function_type(const clang::FunctionProtoType &type) {
  clang::FunctionProtoType::ExtProtoInfo plain = type.getExtProtoInfo();
  bool has_convention = type.getCallConv() != clang::CC_C;
  if (has_convention)
    plain.ExtInfo = plain.ExtInfo.withCallingConv(clang::CC_C);
  else
    plain.ExceptionSpec = {};
  clang::QualType inner =
      context.getFunctionType(type.getReturnType(), type.getParamTypes(), plain);
  if (!has_convention) {
    add(clang::isComputedNoexcept(type.getExceptionSpecType()) ? Form::ComputedNoexcept
                                                               : Form::Unknown,
        inner);
    return expression(type.getNoexceptExpr());
  }
  // The other conventions that x86-64 has are not part of a name.
  bool is_shown = type.getCallConv() == clang::CC_Win64 || type.getCallConv() == clang::CC_Swift ||
                  type.getCallConv() == clang::CC_SwiftAsync;
  add_text(is_shown ? Form::VendorQualified : Form::Type,
           clang::FunctionType::getNameForCallConv(type.getCallConv()))
      .ty = word(inner);
}

inline void PartWriter::type(clang::QualType qualified) {
  using namespace clang;
  const Type *type = qualified.getTypePtr();
  auto computed = [&](Form form, QualType inner, const Expr *expr) {
    add(form, inner);
    expression(expr);
  };
  if (qualified.hasLocalNonFastQualifiers()) {
    add(Form::Unknown);
  } else if (auto *parameter = dyn_cast<TemplateTypeParmType>(type)) {
    add_place(Form::TemplateParameter, parameter->getDepth(), parameter->getIndex()).flag =
        parameter->isParameterPack();
  } else if (auto *known = dyn_cast<SubstTemplateTypeParmPackType>(type)) {
    add_place(Form::ClassPack, 0, known->getIndex());
  } else if (auto *expansion = dyn_cast<PackExpansionType>(type)) {
    add(Form::Expansion, expansion->getPattern());
  } else if (auto *element = dyn_cast<PackIndexingType>(type)) {
    computed(Form::PackElement, element->getPattern(), element->getIndexExpr());
  } else if (auto *member = dyn_cast<DependentNameType>(type)) {
    member_type(member->getQualifier(), member->getIdentifier()->getName(), member->getKeyword());
  } else if (auto *alias = dyn_cast<TypedefType>(type)) {
    member_type(alias->getQualifier(), alias->getDecl()->getName(), ElaboratedTypeKeyword::None);
  } else if (auto *nested = dyn_cast<TagType>(type);
             nested && view != View::Clang && !type->isDependentType()) {
    member_type(nested->getQualifier(), nested->getDecl()->getName(), ElaboratedTypeKeyword::None);
  } else if (auto *sized = dyn_cast_or_null<ConstantArrayType>(context.getAsArrayType(qualified))) {
    computed(Form::ComputedArray, sized->getElementType(), sized->getSizeExpr());
  } else if (auto *named = dyn_cast<TemplateSpecializationType>(type)) {
    specialisation(*named);
  } else if (auto *tag = dyn_cast<TagType>(type)) {
    auto *record = dyn_cast<CXXRecordDecl>(tag->getDecl());
    const ClassTemplateDecl *primary = record ? record->getDescribedClassTemplate() : nullptr;
    add(primary ? Form::CurrentInstantiation : Form::Name, {},
        tag->getDecl()->getDefinitionOrSelf());
    if (primary)
      arguments(primary->getTemplateParameters()->getInjectedTemplateArgs(context), nullptr);
  } else if (auto *unresolved = dyn_cast<UnresolvedUsingType>(type)) {
    add(Form::Name, {}, unresolved->getDecl());
  } else if (auto *array =
                 dyn_cast_or_null<DependentSizedArrayType>(context.getAsArrayType(qualified))) {
    computed(Form::ComputedArray, array->getElementType(), array->getSizeExpr());
  } else if (auto *vector = dyn_cast<DependentVectorType>(type)) {
    computed(Form::ComputedVector, vector->getElementType(), vector->getSizeExpr());
  } else if (auto *vector = dyn_cast<DependentSizedExtVectorType>(type)) {
    computed(Form::ComputedVector, vector->getElementType(), vector->getSizeExpr());
  } else if (auto *vector = dyn_cast<VectorType>(type)) {
    add(Form::Vector, vector->getElementType()).low_bits = vector->getNumElements();
  } else if (auto *function = dyn_cast<FunctionProtoType>(type)) {
    function_type(*function);
  } else if (auto *declared = dyn_cast<DecltypeType>(type)) {
    computed(Form::Decltype, {}, declared->getUnderlyingExpr());
  } else if (auto *placeholder = dyn_cast<AutoType>(type)) {
    add(Form::Auto).flag = placeholder->isDecltypeAuto();
    const TemplateDecl *named = placeholder->getTypeConstraintConcept();
    add(named ? Form::Template : Form::Nothing, {}, named);
    if (named)
      arguments(placeholder->getTypeConstraintArguments(), nullptr);
  } else if (auto *deduced = dyn_cast<DeducedTemplateSpecializationType>(type)) {
    add(Form::Deduced);
    template_name(deduced->getTemplateName());
  } else if (auto *trait = dyn_cast<UnaryTransformType>(type)) {
    add_text(Form::Trait, keyword_of(trait->getUTTKind())).ty = word(trait->getBaseType());
  } else if (isa<TypeOfType, TypeOfExprType>(type)) {
    add_text(Form::Trait, "typeof");
  } else if (auto *integer = dyn_cast<DependentBitIntType>(type)) {
    add(Form::BitInt).flag = integer->isSigned();
    expression(integer->getNumBitsExpr());
  } else {
    add(Form::Unknown);
  }
}

} // namespace cxxlift
