// What g++ and Clang read differently in the declaration of a class. Included by class.h.
#pragma once

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclTemplate.h"

namespace cxxlift {

inline void note_constructor(const clang::CXXConstructorDecl &constructor, SpecialMembers &facts) {
  facts.has_user_provided |= constructor.isUserProvided();
  facts.has_declared_constructor = true;
  facts.has_explicit_constructor |= constructor.isExplicit();
}

// The bits that Sema keeps spare most classes the walk, which reads every member of one that is
// precompiled. Those with a base or a hidden member are no PODs anyway.
inline SpecialMembers special_members(const clang::CXXRecordDecl &record) {
  SpecialMembers facts{};
  if (record.getNumBases() != 0 || record.isPolymorphic() ||
      !(record.hasUserDeclaredConstructor() || record.hasUserDeclaredCopyAssignment() ||
        record.hasUserDeclaredDestructor()) ||
      record.hasPrivateFields() || record.hasProtectedFields())
    return facts;
  bool has_eligible_assignment = false, has_ineligible_assignment = false;
  for (const clang::Decl *member : record.decls()) {
    auto *method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(member->getAsFunction());
    if (!method || method->isImplicit())
      continue;
    bool is_eligible = !method->isIneligibleOrNotSelected();
    if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(method)) {
      note_constructor(*constructor, facts);
    } else if (llvm::isa<clang::CXXDestructorDecl>(method)) {
      (is_eligible ? facts.has_user_provided : facts.has_ineligible) |= method->isUserProvided();
    } else if (method->isCopyAssignmentOperator()) {
      has_eligible_assignment |= is_eligible;
      (is_eligible ? facts.has_user_provided : has_ineligible_assignment) |= method->isUserProvided();
    }
  }
  (has_eligible_assignment ? facts.has_ineligible : facts.has_unsatisfied_assignment) |=
      has_ineligible_assignment;
  facts.is_instantiated = record.getTemplateInstantiationPattern() != nullptr;
  return facts;
}

// Clang lists the attributes of earlier declarations after those of the definition.
inline uint64_t last_align(clang::ASTContext &context, const clang::RecordDecl &record) {
  uint64_t last = 0;
  for (const clang::AlignedAttr *attribute : record.specific_attrs<clang::AlignedAttr>())
    if (!attribute->isAlignmentErrorDependent() && !(attribute->isInherited() && last != 0))
      if (uint64_t bits = attribute->getAlignment(context))
        last = bits / 8;
  return last;
}

// Whether the template that a member comes from gives it a type of which not even the alignment is
// known there. That of a pointer or a reference is.
inline bool has_unknown_type_in_pattern(const clang::FieldDecl &field) {
  auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(field.getParent());
  const clang::CXXRecordDecl *pattern = record ? record->getTemplateInstantiationPattern() : nullptr;
  if (!pattern || field.isBitField())
    return false;
  return llvm::any_of(pattern->fields(), [&](const clang::FieldDecl *written) {
    const clang::Type *element = written->getType()->getBaseElementTypeUnsafe();
    return written->getLocation() == field.getLocation() && element->isDependentType() &&
           !element->isPointerType() && !element->isReferenceType() && !element->isMemberPointerType();
  });
}

} // namespace cxxlift
