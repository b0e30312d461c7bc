// The values of template arguments.
#pragma once

#include "parts.h"

namespace cxxlift {

// Whether a value is what zero-initialisation gives, so that a name leaves it out at the end of a
// list.
inline bool is_zero(const clang::APValue &value) {
  switch (value.getKind()) {
  case clang::APValue::Int:
    return value.getInt().isZero();
  case clang::APValue::Float:
    return value.getFloat().isPosZero();
  case clang::APValue::ComplexInt:
    return value.getComplexIntReal().isZero() && value.getComplexIntImag().isZero();
  case clang::APValue::ComplexFloat:
    return value.getComplexFloatReal().isPosZero() && value.getComplexFloatImag().isPosZero();
  case clang::APValue::LValue:
    return value.isNullPointer();
  case clang::APValue::MemberPointer:
    return !value.getMemberPointerDecl();
  case clang::APValue::Vector:
    for (unsigned lane = 0; lane < value.getVectorLength(); ++lane)
      if (!is_zero(value.getVectorElt(lane)))
        return false;
    return true;
  case clang::APValue::Array:
    for (unsigned index = 0; index < value.getArrayInitializedElts(); ++index)
      if (!is_zero(value.getArrayInitializedElt(index)))
        return false;
    return !value.hasArrayFiller() || is_zero(value.getArrayFiller());
  case clang::APValue::Struct:
    for (unsigned base = 0; base < value.getStructNumBases(); ++base)
      if (!is_zero(value.getStructBase(base)))
        return false;
    // An unnamed bit-field has no value.
    for (unsigned field = 0; field < value.getStructNumFields(); ++field)
      if (value.getStructField(field).hasValue() && !is_zero(value.getStructField(field)))
        return false;
    return true;
  case clang::APValue::Union: {
    const clang::FieldDecl *active = value.getUnionField();
    if (!active)
      return false;
    auto first = llvm::find_if(active->getParent()->fields(),
                               [](auto *field) { return !field->isUnnamedBitField(); });
    return *first == active && is_zero(value.getUnionValue());
  }
  default:
    return false;
  }
}

// An anonymous struct or union goes by the name of its first member.
inline llvm::StringRef name_of_field(const clang::FieldDecl &field) {
  const clang::FieldDecl *named = &field;
  if (field.isAnonymousStructOrUnion())
    named = field.getType()->getAsRecordDecl()->findFirstNamedDataMember();
  return named ? named->getName() : "";
}

using TypedValues = llvm::SmallVector<std::pair<clang::QualType, clang::APValue>, 8>;

// The bases and fields, the elements or the lanes of a value.
inline TypedValues parts_of(const clang::ASTContext &context, clang::QualType type,
                            const clang::APValue &value) {
  TypedValues parts;
  if (value.isArray()) {
    bool is_filled = value.hasArrayFiller() && !is_zero(value.getArrayFiller());
    unsigned given = value.getArrayInitializedElts();
    for (unsigned index = 0; index < (is_filled ? value.getArraySize() : given); ++index)
      parts.emplace_back(context.getAsArrayType(type)->getElementType(),
                         index < given ? value.getArrayInitializedElt(index)
                                       : value.getArrayFiller());
  } else if (value.isVector()) {
    for (unsigned lane = 0; lane < value.getVectorLength(); ++lane)
      parts.emplace_back(type->castAs<clang::VectorType>()->getElementType(),
                         value.getVectorElt(lane));
  } else if (auto *complex = type->getAs<clang::ComplexType>()) {
    using clang::APValue;
    bool is_integer = value.isComplexInt();
    parts.emplace_back(complex->getElementType(), is_integer
                                                      ? APValue(value.getComplexIntReal())
                                                      : APValue(value.getComplexFloatReal()));
    parts.emplace_back(complex->getElementType(), is_integer
                                                      ? APValue(value.getComplexIntImag())
                                                      : APValue(value.getComplexFloatImag()));
  } else {
    const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
    for (const clang::CXXBaseSpecifier &base : record->bases())
      parts.emplace_back(base.getType(), value.getStructBase(parts.size()));
    for (const clang::FieldDecl *field : record->fields())
      if (!field->isUnnamedBitField())
        parts.emplace_back(field->getType(), value.getStructField(field->getFieldIndex()));
  }
  return parts;
}

inline void PartWriter::value(clang::QualType qualified, const clang::APValue &value,
                              Typing typing) {
  clang::Qualifiers dropped;
  clang::QualType type = context.getUnqualifiedArrayType(qualified.getCanonicalType(), dropped);
  if (value.isInt())
    return add_number(Form::Integer, type, value.getInt());
  if (value.isFloat())
    return add_number(Form::Float, type, bits_of(value.getFloat()));
  if (value.isLValue() || value.isMemberPointer()) {
    if (!is_zero(value))
      return value.isLValue() ? address(type, value, typing) : member_address(type, value, typing);
    add(Form::Null, type);
  } else if (!value.hasValue() || (value.isUnion() && !value.getUnionField())) {
    add(Form::NoValue, type);
  } else if (value.isUnion()) {
    add(Form::Braced, type);
    if (!is_zero(value)) {
      add_text(Form::ActiveMember, name_of_field(*value.getUnionField()));
      this->value(value.getUnionField()->getType(), value.getUnionValue(), Typing::Implied);
    }
    add(Form::End);
  } else if (value.isFixedPoint() || value.isAddrLabelDiff()) {
    add(Form::Unknown);
  } else {
    TypedValues parts = parts_of(context, type, value);
    while (!parts.empty() && is_zero(parts.back().second))
      parts.pop_back();
    add(Form::Braced, type);
    for (auto &[part_type, part] : parts)
      this->value(part_type, part, Typing::Implied);
    add(Form::End);
  }
}

inline void PartWriter::declaration(const clang::ValueDecl &decl, clang::QualType parameter,
                                    Typing typing) {
  using clang::APValue;
  auto *object = llvm::dyn_cast<clang::TemplateParamObjectDecl>(&decl);
  if (object && parameter->isRecordType())
    return value(object->getType(), object->getValue(), typing);
  if (decl.isCXXInstanceMember())
    return value(parameter, APValue(&decl, /*IsDerivedMember=*/false, {}), typing);
  llvm::SmallVector<APValue::LValuePathEntry, 1> path;
  if (decl.getType()->isArrayType() &&
      context.hasSimilarType(context.getDecayedType(decl.getType()), parameter))
    path.push_back(APValue::LValuePathEntry::ArrayIndex(0));
  value(parameter, APValue(&decl, clang::CharUnits::Zero(), path, /*OnePastTheEnd=*/false), typing);
}

inline void PartWriter::address(clang::QualType type, const clang::APValue &value, Typing typing) {
  clang::APValue::LValueBase base = value.getLValueBase();
  auto *whole = base.dyn_cast<const clang::ValueDecl *>();
  if (!whole || !value.hasLValuePath()) {
    add(Form::Unknown);
    return;
  }
  if (value.getLValuePath().empty() && !value.isLValueOnePastTheEnd()) {
    if (typing == Typing::Exact && !context.hasSameType(type->getPointeeType(), base.getType()))
      add(Form::Converted, type);
    add(type->isPointerType() ? Form::Address : Form::Reference, {}, whole);
    return;
  }

  if (typing == Typing::Exact && type->isVoidPointerType())
    add(Form::Converted, type);
  size_t start = out.size();
  add_number(Form::Subobject, type, llvm::APSInt::get(value.getLValueOffset().getQuantity()));
  add(Form::Reference, {}, whole);
  clang::QualType reached = base.getType();
  bool is_past_end = value.isLValueOnePastTheEnd();
  for (clang::APValue::LValuePathEntry step : value.getLValuePath()) {
    if (const clang::ArrayType *array = context.getAsArrayType(reached)) {
      auto *sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
      is_past_end |= sized && sized->getSize() == step.getAsArrayIndex();
      add(Form::Element).low_bits = step.getAsArrayIndex();
      reached = array->getElementType();
    } else if (auto *field =
                   llvm::dyn_cast<clang::FieldDecl>(step.getAsBaseOrMember().getPointer())) {
      RawPart &part = add_text(Form::Field, field->getName());
      part.flag = field->getParent()->isUnion();
      part.low_bits = field->getFieldIndex();
      reached = field->getType();
    } else {
      reached = context.getCanonicalTagType(
          llvm::cast<clang::TagDecl>(step.getAsBaseOrMember().getPointer()));
    }
  }
  add(Form::End);
  out[start].flag = is_past_end;
  if (type->isVoidPointerType())
    out[start].ty = word(context.getPointerType(reached.getUnqualifiedType()));
}

inline void PartWriter::member_address(clang::QualType type, const clang::APValue &value,
                                       Typing typing) {
  const clang::ValueDecl *member = value.getMemberPointerDecl();
  auto *indirect = llvm::dyn_cast<clang::IndirectFieldDecl>(member);
  const clang::ValueDecl *named = indirect ? indirect->getAnonField() : member;
  if (value.getMemberPointerPath().empty()) {
    if (typing == Typing::Exact && !context.hasSameType(type->getPointeeType(), member->getType()))
      add(Form::Converted, type);
    add(Form::Address, {}, named);
    return;
  }
  clang::CharUnits adjustment = context.getMemberPointerPathAdjustment(value);
  RawPart &part = add(Form::ConvertedMember, type, named);
  part.low_bits = adjustment.getQuantity();
  part.flag = llvm::isa<clang::FieldDecl>(named);
  if (part.flag)
    part.high_bits =
        (adjustment + context.toCharUnitsFromBits(context.getFieldOffset(member))).getQuantity();
}

} // namespace cxxlift
