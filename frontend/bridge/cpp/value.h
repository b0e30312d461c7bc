// Constant values, and the objects that hold them. Included by decl.h.
#pragma once

#include "c_definitions.h"
#include "c_initialisers.h"
#include "words.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cxxlift {

inline std::optional<llvm::APSInt> number_of(const clang::APValue &value) {
  if (value.isInt())
    return value.getInt();
  return value.isFloat() ? std::optional(bits_of(value.getFloat())) : std::nullopt;
}

// Tables of numbers can be large, so they cross as one piece.
inline bool copy_numbers(const clang::APValue &array, rust::Vec<uint8_t> &out) {
  if (array.hasArrayFiller()) {
    auto filler = number_of(array.getArrayFiller());
    if (!filler || !filler->isZero())
      return false;
  }
  for (unsigned index = 0; index < array.getArrayInitializedElts(); ++index) {
    auto number = number_of(array.getArrayInitializedElt(index));
    if (!number || number->getBitWidth() > 128)
      return false;
    unsigned size = llvm::PowerOf2Ceil(llvm::divideCeil(number->getBitWidth(), 8));
    llvm::APInt bits = number->extend(size * 8);
    for (unsigned byte = 0; byte < size; ++byte)
      out.push_back(bits.extractBitsAsZExtValue(8, byte * 8));
  }
  return true;
}

inline RawValueKind describe_integer(const llvm::APSInt &number, RawValue &raw) {
  if (split(number, raw.low_bits, raw.high_bits))
    return RawValueKind::Integer;
  llvm::APInt bits = number.extend(llvm::alignTo(number.getBitWidth(), 64));
  for (unsigned bit = 0; bit < bits.getBitWidth(); bit += 8)
    raw.bytes.push_back(bits.extractBitsAsZExtValue(8, bit));
  return RawValueKind::Bytes;
}

inline RawValueKind describe_address(const clang::APValue &value, RawValue &raw) {
  clang::APValue::LValueBase base = value.getLValueBase();
  raw.low_bits = value.getLValueOffset().getQuantity();
  if (!base)
    return raw.low_bits == 0 ? RawValueKind::Zero : RawValueKind::Integer;
  if (auto *decl = base.dyn_cast<const clang::ValueDecl *>())
    raw.decl = decl;
  else if (auto *expr = base.dyn_cast<const clang::Expr *>())
    raw.expr = expr;
  else if (auto info = base.dyn_cast<clang::TypeInfoLValue>())
    raw.ty = word(clang::QualType(info.getType(), 0));
  return RawValueKind::Address;
}

inline RawValueKind describe_parts(const Unit &unit, const clang::APValue &value, RawValue &raw) {
  auto add = [&](const clang::APValue &part) {
    raw.parts.push_back(reinterpret_cast<size_t>(&part));
  };
  switch (value.getKind()) {
  case clang::APValue::None:
  case clang::APValue::Indeterminate:
    return RawValueKind::Zero;
  case clang::APValue::Int:
    return describe_integer(value.getInt(), raw);
  case clang::APValue::Float:
    split(bits_of(value.getFloat()), raw.low_bits, raw.high_bits);
    return RawValueKind::Float;
  case clang::APValue::ComplexInt:
    add(*unit.keep(clang::APValue(value.getComplexIntReal())));
    add(*unit.keep(clang::APValue(value.getComplexIntImag())));
    return RawValueKind::Elements;
  case clang::APValue::ComplexFloat:
    add(*unit.keep(clang::APValue(value.getComplexFloatReal())));
    add(*unit.keep(clang::APValue(value.getComplexFloatImag())));
    return RawValueKind::Elements;
  case clang::APValue::LValue:
    return describe_address(value, raw);
  case clang::APValue::Vector:
    for (unsigned lane = 0; lane < value.getVectorLength(); ++lane)
      add(value.getVectorElt(lane));
    return RawValueKind::Elements;
  case clang::APValue::Array:
    if (copy_numbers(value, raw.bytes))
      return raw.bytes.empty() ? RawValueKind::Zero : RawValueKind::Bytes;
    for (unsigned index = 0; index < value.getArrayInitializedElts(); ++index)
      add(value.getArrayInitializedElt(index));
    raw.rest = value.hasArrayFiller() ? &value.getArrayFiller() : nullptr;
    return RawValueKind::Elements;
  case clang::APValue::Struct:
    raw.base_count = value.getStructNumBases();
    for (unsigned base = 0; base < value.getStructNumBases(); ++base)
      add(value.getStructBase(base));
    for (unsigned field = 0; field < value.getStructNumFields(); ++field)
      add(value.getStructField(field));
    return RawValueKind::Class;
  case clang::APValue::Union:
    raw.decl = value.getUnionField();
    raw.rest = &value.getUnionValue();
    return raw.decl ? RawValueKind::Union : RawValueKind::Zero;
  case clang::APValue::MemberPointer:
    raw.decl = value.getMemberPointerDecl();
    for (const clang::CXXRecordDecl *step : value.getMemberPointerPath())
      raw.parts.push_back(address_of(step));
    return raw.decl ? RawValueKind::MemberPointer : RawValueKind::Zero;
  case clang::APValue::AddrLabelDiff:
    raw.decl = value.getAddrLabelDiffLHS()->getLabel();
    raw.other_decl = value.getAddrLabelDiffRHS()->getLabel();
    return RawValueKind::LabelDifference;
  default:
    return RawValueKind::Other;
  }
}

inline RawValue describe_value(const Unit &unit, const clang::APValue &value) {
  RawValue raw{};
  raw.kind = describe_parts(unit, value, raw);
  return raw;
}

// Clang's evaluator gives up on an object with elements in a flexible array member, but not on its
// parts.
inline const clang::APValue *flexible_value(const Unit &unit, const clang::VarDecl &variable) {
  auto *list = llvm::dyn_cast<clang::InitListExpr>(variable.getInit()->IgnoreImplicit());
  const clang::CXXRecordDecl *record = variable.getType()->getAsCXXRecordDecl();
  if (!list || !record || record->isUnion())
    return nullptr;
  clang::APValue whole(clang::APValue::UninitStruct(), record->getNumBases(),
                       llvm::range_size(record->fields()));
  llvm::SmallVector<clang::APValue *> parts;
  for (unsigned base = 0; base < record->getNumBases(); ++base)
    parts.push_back(&whole.getStructBase(base));
  for (const clang::FieldDecl *field : record->fields())
    if (!field->isUnnamedBitField())
      parts.push_back(&whole.getStructField(field->getFieldIndex()));
  for (auto [part, item] : llvm::zip(parts, list->inits())) {
    clang::Expr::EvalResult result;
    if (item->isGLValue() || !item->EvaluateAsRValue(result, unit.context, true) ||
        result.HasSideEffects)
      return nullptr;
    *part = std::move(result.Val);
  }
  // The member is as long as the elements that are given, so a string's terminator must be one.
  const clang::APValue given = std::move(*parts.back());
  if (!given.isArray())
    return nullptr;
  unsigned length = given.getArraySize();
  *parts.back() = clang::APValue(clang::APValue::UninitArray(), length, length);
  for (unsigned index = 0; index < length; ++index)
    parts.back()->getArrayInitializedElt(index) = index < given.getArrayInitializedElts()
                                                      ? given.getArrayInitializedElt(index)
                                                      : given.getArrayFiller();
  return unit.keep(std::move(whole));
}

inline const clang::APValue *static_value(const Unit &unit, const clang::Decl &decl) {
  static const clang::APValue zero;
  if (auto *object = llvm::dyn_cast<clang::TemplateParamObjectDecl>(&decl))
    return &object->getValue();
  if (auto *object = llvm::dyn_cast<clang::UnnamedGlobalConstantDecl>(&decl))
    return &object->getValue();
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  if (!variable)
    return nullptr;
  const clang::VarDecl *initialised = nullptr;
  const clang::Expr *initialiser = variable->getAnyInitializer(initialised);
  if (!initialiser)
    return variable_definition(*variable) ? &zero : nullptr;
  if (!unit.context.getLangOpts().CPlusPlus) {
    bool is_flexible = initialised->hasFlexibleArrayInit(unit.context);
    const clang::APValue *whole = is_flexible ? nullptr : initialised->evaluateValue();
    return whole ? whole : value_by_parts(unit, *initialiser);
  }
  auto *call = llvm::dyn_cast<clang::CXXConstructExpr>(initialiser);
  if (call && call->getConstructor()->isTrivial() && call->getConstructor()->isDefaultConstructor())
    return &zero;
  if (initialiser->isValueDependent())
    return nullptr;
  return initialised->hasFlexibleArrayInit(unit.context) ? flexible_value(unit, *initialised)
                                                         : initialised->evaluateValue();
}

inline RawObject static_object(const Unit &unit, const clang::Stmt &expr) {
  RawObject object{};
  if (auto *temporary = llvm::dyn_cast<clang::MaterializeTemporaryExpr>(&expr)) {
    auto *owner = llvm::dyn_cast_or_null<clang::VarDecl>(temporary->getExtendingDecl());
    if (!owner || owner->hasLocalStorage())
      return object;
    object.owner = owner;
    object.position = temporary->getManglingNumber() - 1;
    object.ty = word(temporary->getSubExpr()->skipRValueSubobjectAdjustments()->getType());
    // An evaluation that failed may have left a value that is only partly built.
    if (static_value(unit, *owner))
      object.value = temporary->getOrCreateValue(false);
  } else if (auto *literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(&expr)) {
    if (!literal->hasStaticStorage())
      return object;
    object.ty = word(literal->getType());
    object.value = unit.context.getLangOpts().CPlusPlus
                       ? &literal->getStaticValue()
                       : value_by_parts(unit, *literal->getInitializer());
  }
  return object;
}

} // namespace cxxlift
