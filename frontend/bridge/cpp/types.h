// Accessors of types. Included by naming.h.
#pragma once

#include "arguments.h"

namespace cxxlift {

inline TypeQualifiers qualifiers_of(clang::Qualifiers qualifiers) {
  return {qualifiers.hasConst(), qualifiers.hasVolatile(), qualifiers.hasRestrict()};
}

inline size_t type_of(clang::NestedNameSpecifier qualifier) {
  bool is_type = qualifier.getKind() == clang::NestedNameSpecifier::Kind::Type;
  return is_type ? word(clang::QualType(qualifier.getAsType(), 0)) : 0;
}

inline RawTypeKind describe_array(const clang::ArrayType &array, RawType &raw) {
  raw.inner = word(array.getElementType());
  if (auto *sized = llvm::dyn_cast<clang::ConstantArrayType>(&array)) {
    raw.number = sized->getZExtSize();
    return RawTypeKind::Array;
  }
  auto *dependent = llvm::dyn_cast<clang::DependentSizedArrayType>(&array);
  if (!dependent)
    return RawTypeKind::UnboundedArray;
  auto position = parameter_position(dependent->getSizeExpr());
  raw.number = position.value_or(0);
  return position ? RawTypeKind::DependentArray : RawTypeKind::OtherDependent;
}

inline RawTypeKind describe_function(const clang::FunctionProtoType &function, RawType &raw) {
  if (function.hasInstantiationDependentExceptionSpec())
    return RawTypeKind::OtherDependent;
  if (function.getCallConv() != clang::CC_C)
    return RawTypeKind::Other;
  raw.inner = word(function.getReturnType());
  // A QualType is one word, so Clang's array of them is read in place.
  raw.parameters = pointers(reinterpret_cast<void *const *>(function.param_type_begin()),
                            function.getNumParams());
  raw.is_variadic = function.isVariadic();
  raw.is_noexcept = function.getExceptionSpecType() == clang::EST_BasicNoexcept;
  raw.qualifiers = qualifiers_of(function.getMethodQuals());
  raw.is_for_lvalues = function.getRefQualifier() == clang::RQ_LValue;
  raw.is_for_rvalues = function.getRefQualifier() == clang::RQ_RValue;
  return RawTypeKind::Function;
}

inline bool describe_template(clang::TemplateName name, RawType &raw) {
  if (const clang::DependentTemplateName *member = name.getAsDependentTemplateName()) {
    const clang::IdentifierInfo *identifier = member->getName().getIdentifier();
    raw.owner = type_of(member->getQualifier());
    raw.name = text(identifier ? identifier->getName() : "");
    return identifier && raw.owner;
  }
  const clang::TemplateDecl *decl = name.getAsTemplateDecl();
  if (auto *parameter = llvm::dyn_cast_or_null<clang::TemplateTemplateParmDecl>(decl)) {
    raw.number = parameter->getIndex();
    return parameter->getDepth() == 0;
  }
  raw.decl = decl;
  return decl && !decl->getDeclContext()->isDependentContext();
}

inline RawTypeKind describe_dependent(const Unit &unit, const clang::Type &type, RawType &raw,
                                      rust::Vec<RawArgument> &arguments) {
  if (auto *parameter = llvm::dyn_cast<clang::TemplateTypeParmType>(&type)) {
    raw.number = parameter->getIndex();
    if (parameter->getDepth() == 0)
      return parameter->isParameterPack() ? RawTypeKind::ParameterPack : RawTypeKind::Parameter;
  } else if (auto *expansion = llvm::dyn_cast<clang::PackExpansionType>(&type)) {
    raw.inner = word(expansion->getPattern());
    return RawTypeKind::Expansion;
  } else if (auto *member = llvm::dyn_cast<clang::DependentNameType>(&type)) {
    raw.owner = type_of(member->getQualifier());
    raw.name = text(member->getIdentifier()->getName());
    if (raw.owner && !clang::TypeWithKeyword::KeywordIsTagTypeKind(member->getKeyword()))
      return RawTypeKind::Member;
  } else if (auto *specialisation = llvm::dyn_cast<clang::TemplateSpecializationType>(&type)) {
    for (const clang::TemplateArgument &argument : specialisation->template_arguments())
      ArgumentWriter(unit.context, arguments).add_argument(argument);
    if (describe_template(specialisation->getTemplateName(), raw))
      return RawTypeKind::Specialisation;
  } else if (auto *placeholder = llvm::dyn_cast<clang::AutoType>(&type)) {
    if (!placeholder->isConstrained())
      return placeholder->isDecltypeAuto() ? RawTypeKind::DecltypeAuto : RawTypeKind::Auto;
  }
  return type.isDependentType() || type.isUndeducedType() ? RawTypeKind::OtherDependent
                                                          : RawTypeKind::Other;
}

inline RawTypeKind describe_canonical(const Unit &unit, clang::QualType qualified, RawType &raw,
                                      rust::Vec<RawArgument> &arguments) {
  auto around = [&](RawTypeKind kind, clang::QualType inner) {
    raw.inner = word(inner);
    return kind;
  };
  if (const clang::ArrayType *array = unit.context.getAsArrayType(qualified))
    return describe_array(*array, raw);
  if (qualified.hasLocalQualifiers()) {
    raw.qualifiers = qualifiers_of(qualified.getLocalQualifiers());
    return around(qualified.hasLocalNonFastQualifiers() ? RawTypeKind::Other
                                                        : RawTypeKind::Qualified,
                  qualified.getLocalUnqualifiedType());
  }
  const clang::Type &type = *qualified;
  switch (type.getTypeClass()) {
  case clang::Type::Builtin:
    raw.name = text(llvm::cast<clang::BuiltinType>(type).getName(unit.context.getPrintingPolicy()));
    return type.isDependentType() ? RawTypeKind::OtherDependent : RawTypeKind::Builtin;
  case clang::Type::Complex:
    return around(RawTypeKind::Complex, llvm::cast<clang::ComplexType>(type).getElementType());
  case clang::Type::ExtVector:
    // Clang gives this kind of type to a logical operation on GNU vectors. Some have other layouts.
    if (type.isExtVectorBoolType() ||
        !llvm::isPowerOf2_32(llvm::cast<clang::VectorType>(type).getNumElements()))
      return RawTypeKind::Other;
    [[fallthrough]];
  case clang::Type::Vector:
    raw.number = llvm::cast<clang::VectorType>(type).getNumElements();
    return around(RawTypeKind::Vector, llvm::cast<clang::VectorType>(type).getElementType());
  case clang::Type::Pointer:
    return around(RawTypeKind::Pointer, type.getPointeeType());
  case clang::Type::LValueReference:
    return around(RawTypeKind::LValueReference, type.getPointeeType());
  case clang::Type::RValueReference:
    return around(RawTypeKind::RValueReference, type.getPointeeType());
  case clang::Type::Atomic:
    return around(RawTypeKind::Atomic, llvm::cast<clang::AtomicType>(type).getValueType());
  case clang::Type::FunctionProto:
    return describe_function(llvm::cast<clang::FunctionProtoType>(type), raw);
  case clang::Type::MemberPointer:
    raw.owner = type_of(llvm::cast<clang::MemberPointerType>(type).getQualifier());
    return around(RawTypeKind::MemberPointer, type.getPointeeType());
  case clang::Type::Record:
  case clang::Type::Enum:
    raw.decl = type.getAsTagDecl();
    if (type.isDependentType())
      return RawTypeKind::OtherDependent;
    return type.isRecordType() ? RawTypeKind::Class : RawTypeKind::Enum;
  default:
    return describe_dependent(unit, type, raw, arguments);
  }
}

inline RawType describe_type(const Unit &unit, size_t type, rust::Vec<RawArgument> &arguments) {
  RawType raw{};
  raw.kind = describe_canonical(unit, qual_type(type).getCanonicalType(), raw, arguments);
  return raw;
}

inline size_t canonical_type(size_t type) { return word(qual_type(type).getCanonicalType()); }

inline size_t unqualified_type(size_t type) { return word(qual_type(type).getUnqualifiedType()); }

inline TypeQualifiers type_qualifiers(size_t type) {
  return qualifiers_of(qual_type(type).getQualifiers());
}

inline bool is_reference_type(size_t type) { return qual_type(type)->isReferenceType(); }

inline size_t pointee_type(size_t type) { return word(qual_type(type)->getPointeeType()); }

inline size_t element_type(const Unit &unit, size_t type) {
  const clang::ArrayType *array = unit.context.getAsArrayType(qual_type(type));
  return array ? word(array->getElementType()) : 0;
}

inline const clang::Decl *class_of_type(size_t type) {
  return qual_type(type)->getAsCXXRecordDecl();
}

inline bool type_needs_destruction(size_t type) { return qual_type(type).isDestructedType(); }

inline rust::String spell_type(const Unit &unit, size_t type) {
  return rust::String::lossy(qual_type(type).getAsString(unit.context.getPrintingPolicy()));
}

} // namespace cxxlift
