// Accessors of types. Included by naming.h.
#pragma once

#include "names/arguments.h"
#include "names/dependent.h"
#include "names/expressions.h"
#include "names/references.h"
#include "names/values.h"

namespace cxxlift {

inline TypeQualifiers qualifiers_of(clang::Qualifiers qualifiers) {
  return {qualifiers.hasConst(), qualifiers.hasVolatile(), qualifiers.hasRestrict()};
}

inline RawTypeKind describe_array(const clang::ArrayType &array, RawType &raw) {
  raw.inner = word(array.getElementType());
  if (auto *sized = llvm::dyn_cast<clang::ConstantArrayType>(&array)) {
    raw.number = sized->getZExtSize();
    return RawTypeKind::Array;
  }
  auto *dependent = llvm::dyn_cast<clang::DependentSizedArrayType>(&array);
  return dependent && dependent->getSizeExpr() ? RawTypeKind::Other : RawTypeKind::UnboundedArray;
}

inline RawTypeKind describe_function(const clang::FunctionProtoType &function, RawType &raw) {
  raw.is_microsoft = function.getCallConv() == clang::CC_Win64;
  if ((function.getCallConv() != clang::CC_C && !raw.is_microsoft) ||
      function.hasInstantiationDependentExceptionSpec())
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

inline RawTypeKind describe_function(const clang::FunctionNoProtoType &function, RawType &raw) {
  raw.inner = word(function.getReturnType());
  raw.is_unprototyped = true;
  raw.is_microsoft = function.getCallConv() == clang::CC_Win64;
  return function.getCallConv() == clang::CC_C || raw.is_microsoft ? RawTypeKind::Function
                                                                   : RawTypeKind::Other;
}

inline RawTypeKind describe_structure(const Unit &unit, clang::QualType qualified, RawType &raw) {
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
    return RawTypeKind::Builtin;
  case clang::Type::BitInt:
    raw.number = llvm::cast<clang::BitIntType>(type).getNumBits();
    return type.isSignedIntegerType() ? RawTypeKind::SignedBitInt : RawTypeKind::UnsignedBitInt;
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
  case clang::Type::FunctionNoProto:
    return describe_function(llvm::cast<clang::FunctionNoProtoType>(type), raw);
  case clang::Type::MemberPointer:
    raw.owner = type_of(llvm::cast<clang::MemberPointerType>(type).getQualifier());
    return around(RawTypeKind::MemberPointer, type.getPointeeType());
  case clang::Type::Record:
  case clang::Type::Enum:
    raw.decl = type.getAsTagDecl();
    if (type.isDependentType())
      return RawTypeKind::Other;
    return type.isRecordType() ? RawTypeKind::Class : RawTypeKind::Enum;
  default:
    return RawTypeKind::Other;
  }
}

inline RawType describe_type(const Unit &unit, size_t type) {
  RawType raw{};
  raw.kind = describe_structure(unit, qual_type(type), raw);
  return raw;
}

inline size_t type_in_name(const Unit &unit, size_t type, View view) {
  if (view == View::Clang)
    return word(mangled_form(unit.context, qual_type(type)));
  return word(GccView(unit.context, view).form(qual_type(type)));
}

inline const clang::Decl *alias_template(size_t type) { return alias_of(qual_type(type)); }

inline bool has_unresolved_operand(const Unit &unit, size_t type, View view) {
  auto *array = unit.context.getAsConstantArrayType(qual_type(type));
  auto *function = llvm::dyn_cast<clang::FunctionProtoType>(qual_type(type));
  const clang::Expr *operand = array      ? array->getSizeExpr()
                               : function ? function->getNoexceptExpr()
                                          : nullptr;
  return view != View::Clang && GccView(unit.context, view).is_unresolved(operand);
}

inline rust::Vec<RawPart> type_parts(const Unit &unit, size_t type, View view) {
  rust::Vec<RawPart> parts;
  PartWriter(unit.context, parts, view).type(qual_type(type));
  return parts;
}

inline rust::Vec<RawPart> expression_parts(const Unit &unit, const clang::Stmt &expr, View view) {
  rust::Vec<RawPart> parts;
  PartWriter(unit.context, parts, view).expression(llvm::cast<clang::Expr>(&expr));
  return parts;
}

inline bool is_dependent_type(size_t type) {
  return qual_type(type)->isInstantiationDependentType() || qual_type(type)->isUndeducedType();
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
  return qual_type(type)->getAsRecordDecl();
}

inline bool is_vector_of_bool(size_t type) { return qual_type(type)->isExtVectorBoolType(); }

inline bool type_needs_destruction(size_t type) { return qual_type(type).isDestructedType(); }

inline rust::String spell_type(const Unit &unit, size_t type) {
  return rust::String::lossy(qual_type(type).getAsString(unit.context.getPrintingPolicy()));
}

} // namespace cxxlift
