// Facts about classes and fields. Included by decl.h.
#pragma once

#include "words.h"

#include "cache/left_out.h"
#include "captures.h"
#include "layout_facts.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::RawBase>::Vec() noexcept;

namespace cxxlift {

inline bool is_union(const clang::Decl &decl) {
  auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl);
  return tag && tag->isUnion();
}

inline bool is_struct(const clang::Decl &decl) {
  auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl);
  return tag && tag->isStruct();
}

inline RawField field_facts(const Unit &unit, const clang::Decl &decl) {
  RawField facts{};
  auto *field = llvm::dyn_cast<clang::FieldDecl>(&decl);
  if (!field)
    return facts;
  facts.index = field->getFieldIndex();
  facts.is_bit_field = field->isBitField();
  facts.width = field->isBitField() ? field->getBitWidthValue() : 0;
  facts.align = field->getMaxAlignment() / 8;
  clang::TypeInfo type = unit.context.getTypeInfo(field->getType());
  if (type.AlignRequirement == clang::AlignRequirementKind::RequiredByTypedef ||
      type.AlignRequirement == clang::AlignRequirementKind::RequiredByEnum)
    facts.type_align = type.Align / 8;
  if (facts.type_align != 0) {
    clang::QualType element = unit.context.getBaseElementType(field->getType());
    bool is_lowered = type.Align < unit.context.getTypeSize(element);
    facts.is_lowered_enum =
        is_lowered && type.AlignRequirement == clang::AlignRequirementKind::RequiredByEnum;
    facts.is_lowered_in_ms_struct = is_lowered && element->isBuiltinType() && !field->isBitField() &&
                                    field->getParent()->isMsStruct(unit.context);
  }
  facts.is_packed = field->hasAttr<clang::PackedAttr>();
  facts.was_dependent = facts.is_packed && has_unknown_type_in_pattern(*field);
  facts.has_initialiser = field->hasInClassInitializer();
  facts.no_unique_address = field->hasAttr<clang::NoUniqueAddressAttr>();
  facts.is_protected = field->getAccess() == clang::AS_protected;
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(field->getParent());
  facts.is_private = field->getAccess() == clang::AS_private && !(record && record->isLambda());
  return facts;
}

// Rust passes only the type of a field or a capture here.
inline RawShape member_shape(const Unit &unit, size_t member) {
  clang::QualType type = qual_type(member).getCanonicalType();
  RawShape shape{};
  shape.is_array = type->isArrayType();
  shape.is_flexible = type->isIncompleteArrayType();
  if (auto *array = unit.context.getAsConstantArrayType(type))
    shape.length = unit.context.getConstantArrayElementCount(array);
  type = unit.context.getBaseElementType(type);
  shape.is_const = type.isConstQualified();
  shape.is_volatile = type.isVolatileQualified();
  shape.is_reference = type->isReferenceType();
  shape.is_atomic = type->isAtomicType();
  type = type.getAtomicUnqualifiedType();
  shape.record = type->getAsRecordDecl();
  if (const clang::EnumDecl *enumeration = type->getAsEnumDecl())
    type = enumeration->getIntegerType().getCanonicalType();
  clang::TypeInfoChars info = unit.context.getTypeInfoInChars(type);
  shape.size = info.Width.getQuantity();
  shape.align = info.Align.getQuantity();
  return shape;
}

// Where section 2.5.2 puts a virtual function: the implicit ones come last, in a fixed order.
inline int slot_rank(const clang::CXXMethodDecl *method) {
  if (!method->isImplicit())
    return 0;
  if (method->isCopyAssignmentOperator())
    return 1;
  if (method->isMoveAssignmentOperator())
    return 2;
  return llvm::isa<clang::CXXDestructorDecl>(method) ? 3 : 4;
}

inline void list_virtual_functions(const clang::CXXRecordDecl &record, RawClass &facts) {
  llvm::SmallVector<const clang::CXXMethodDecl *, 16> methods;
  for (const clang::CXXMethodDecl *method : record.methods())
    if (method->isVirtual())
      methods.push_back(method);
  llvm::stable_sort(methods, [](auto *a, auto *b) { return slot_rank(a) < slot_rank(b); });
  for (const clang::CXXMethodDecl *method : methods)
    facts.virtual_functions.push_back(address_of(method));
}

// Adds what a class of C++ has, and a struct of C lacks.
inline void add_cxx_facts(const clang::CXXRecordDecl &record, RawClass &facts) {
  facts.is_empty = record.isEmpty();
  facts.is_final = record.isEffectivelyFinal();
  facts.is_dynamic = record.isDynamicClass();
  facts.is_closure = record.isLambda();
  facts.special_members = special_members(record);
  facts.is_passed_in_registers = record.canPassInRegisters();
  facts.is_destroyed_by_callee = record.isParamDestroyedInCallee();

  auto *destructor = record.hasTrivialDestructor() ? nullptr : record.getDestructor();
  if (destructor && !destructor->isDeleted()) {
    facts.destructor = destructor;
    facts.deallocator = destructor->isVirtual() ? destructor->getOperatorDelete() : nullptr;
  }
  for (const clang::CXXBaseSpecifier &base : record.bases())
    facts.bases.push_back({base.getType()->getAsCXXRecordDecl(), base.isVirtual(),
                           base.getAccessSpecifier() == clang::AS_protected,
                           base.getAccessSpecifier() == clang::AS_private});
  if (record.isPolymorphic())
    list_virtual_functions(record, facts);
}

// Rust passes only the definition of a class here and to `class_layout`.
inline RawClass class_facts(const Unit &unit, const clang::Decl &decl) {
  auto &record = llvm::cast<clang::RecordDecl>(decl);
  RawClass facts{};
  facts.is_union = record.isUnion();
  facts.is_packed = record.hasAttr<clang::PackedAttr>();
  facts.is_ms_struct = record.isMsStruct(unit.context);
  facts.is_passed_in_registers = true;
  facts.align = record.getMaxAlignment() / 8;
  facts.last_align = last_align(unit.context, record);
  auto *pack = record.getAttr<clang::MaxFieldAlignmentAttr>();
  facts.max_field_align = pack ? pack->getAlignment() / 8 : unit.context.getLangOpts().PackStruct;
  for (const clang::FieldDecl *field : record.fields())
    facts.fields.push_back(address_of(field));
  if (auto *cxx = llvm::dyn_cast<clang::CXXRecordDecl>(&record))
    add_cxx_facts(*cxx, facts);
  return facts;
}

inline RawLayout class_layout(const Unit &unit, const clang::Decl &decl) {
  const auto &layout = unit.context.getASTRecordLayout(llvm::cast<clang::RecordDecl>(&decl));
  RawLayout raw{};
  raw.size = raw.dsize = raw.nvsize = layout.getSize().getQuantity();
  raw.align = raw.nvalign = layout.getAlignment().getQuantity();
  for (unsigned field = 0; field < layout.getFieldCount(); ++field)
    raw.field_bits.push_back(layout.getFieldOffset(field));
  if (!llvm::isa<clang::CXXRecordDecl>(decl))
    return raw;

  auto &record = llvm::cast<clang::CXXRecordDecl>(decl);
  raw.dsize = layout.getDataSize().getQuantity();
  raw.nvsize = layout.getNonVirtualSize().getQuantity();
  raw.nvalign = layout.getNonVirtualAlignment().getQuantity();
  raw.primary_base = layout.getPrimaryBase();
  raw.is_primary_virtual = layout.isPrimaryBaseVirtual();
  for (const clang::CXXBaseSpecifier &base : record.bases()) {
    if (base.isVirtual())
      continue;
    const clang::CXXRecordDecl *direct = base.getType()->getAsCXXRecordDecl();
    raw.bases.push_back(address_of(direct));
    raw.base_offsets.push_back(layout.getBaseClassOffset(direct).getQuantity());
  }
  for (const clang::CXXBaseSpecifier &base : record.vbases()) {
    const clang::CXXRecordDecl *shared = base.getType()->getAsCXXRecordDecl();
    raw.virtual_bases.push_back(address_of(shared));
    raw.virtual_base_offsets.push_back(layout.getVBaseClassOffset(shared).getQuantity());
  }
  return raw;
}

inline RawVTableOwner vtable_owner(const Unit &unit, const clang::Decl &decl) {
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
  record = record ? record->getDefinition() : nullptr;
  if (!record || !record->isDynamicClass() || !record->isExternallyVisible())
    return RawVTableOwner::EachUser;
  if (record->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDeclaration)
    return RawVTableOwner::AnotherUnit;
  if (record->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition)
    return RawVTableOwner::ThisUnit;
  const clang::CXXMethodDecl *key = unit.context.getCurrentKeyFunction(record);
  if (!key)
    return RawVTableOwner::EachUser;
  const clang::FunctionDecl *body;
  return key->hasBody(body) && !is_left_out(*body) ? RawVTableOwner::ThisUnit
                                                   : RawVTableOwner::AnotherUnit;
}

} // namespace cxxlift
