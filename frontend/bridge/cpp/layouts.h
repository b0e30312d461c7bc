// Gives Sema the front end's layouts of classes. The Rust half is src/layouts.rs.
//
// Everything in Clang that depends on a layout asks ASTContext::getASTRecordLayout. build.rs renames
// that function, and the one at the end of this file takes its place. An ExternalASTSource would not
// do: it cannot supply dsize, nvsize or the primary base, and merely to have one slows the parser.
#pragma once

#include "revision.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/layouts.rs.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"

extern "C" {
const clang::ASTRecordLayout *cxxlift_clang_layout(const clang::ASTContext *,
                                                   const clang::RecordDecl *);
uint64_t cxxlift_clang_field_offset(const clang::ASTContext *, const clang::ValueDecl *);
}

namespace cxxlift {

inline thread_local Revision *revision = nullptr;

Revision::Revision(clang::CompilerInstance &compiler) : compiler(compiler) {
  revision = start_revising() ? this : nullptr;
}

Revision::~Revision() { revision = nullptr; }

// Clang has given the class the `#pragma pack` of its opening brace. An instance has its template's.
void note_closing_brace(clang::TagDecl &tag) {
  auto *record = llvm::dyn_cast<clang::RecordDecl>(&tag);
  if (!revision || !record || !revision->compiler.hasSema())
    return;
  clang::Sema &sema = revision->compiler.getSema();
  bool is_packed = record->hasAttr<clang::MaxFieldAlignmentAttr>();
  auto *cxx = llvm::dyn_cast<clang::CXXRecordDecl>(record);
  bool is_instance = cxx && cxx->getTemplateInstantiationPattern();
  if ((is_packed || sema.AlignPackStack.hasValue()) && !is_instance &&
      !revision->settled.contains(record) && packs_at_closing_brace()) {
    record->dropAttr<clang::MaxFieldAlignmentAttr>();
    if (const auto &pack = sema.AlignPackStack.CurrentValue; pack.IsPackSet())
      record->addAttr(
          clang::MaxFieldAlignmentAttr::CreateImplicit(sema.Context, pack.getPackNumber() * 8));
  }
}

// Whether a member has something that a rule of either dialect mentions.
inline bool raises_doubt(const clang::ASTContext &context, const clang::FieldDecl &field) {
  clang::QualType element = context.getBaseElementType(field.getType());
  clang::TypeInfo type = context.getTypeInfo(field.getType());
  return field.isBitField() || field.hasInClassInitializer() ||
         field.hasAttr<clang::NoUniqueAddressAttr>() || field.hasAttr<clang::PackedAttr>() ||
         type.Width == 0 || type.isAlignRequired() || element->isAtomicType() ||
         (element->isRecordType() && element.hasQualifiers());
}

// The same for a class, apart from its members. A class that is a POD to one compiler only has a
// declared constructor if Clang takes it for one, and a constrained special member if not.
inline bool raises_doubt(const clang::ASTContext &context, const clang::RecordDecl &any) {
  if (any.hasAttr<clang::PackedAttr>() || any.hasAttr<clang::MaxFieldAlignmentAttr>() ||
      any.hasAttr<clang::AlignedAttr>() || context.getLangOpts().PackStruct != 0)
    return true;
  if (!llvm::isa<clang::CXXRecordDecl>(any))
    return false;
  auto &record = llvm::cast<clang::CXXRecordDecl>(any);
  if (record.getNumVBases() != 0 || record.isLambda())
    return true;
  if (record.isPOD())
    return record.hasUserDeclaredConstructor();
  return record.getNumBases() == 0 && !record.hasPrivateFields() && !record.hasProtectedFields() &&
         context.getLangOpts().CPlusPlus20 &&
         (record.hasUserDeclaredCopyAssignment() || record.hasUserDeclaredDestructor());
}

inline void overwrite(const clang::RecordDecl &any, clang::ASTRecordLayout &layout,
                      const RawRevision &ours) {
  auto units = [](uint64_t bytes) { return clang::CharUnits::fromQuantity(bytes); };
  layout.Size = units(ours.size);
  layout.DataSize = units(ours.dsize);
  layout.Alignment = units(ours.align);
  layout.PreferredAlignment = units(ours.align);
  for (auto [offset, bits] : llvm::zip(layout.FieldOffsets, ours.field_bits))
    offset = bits;
  if (!llvm::isa<clang::CXXRecordDecl>(any))
    return;

  auto &record = llvm::cast<clang::CXXRecordDecl>(any);
  auto &rest = *layout.CXXInfo;
  rest.NonVirtualSize = units(ours.nvsize);
  rest.NonVirtualAlignment = rest.PreferredNVAlignment = units(ours.nvalign);
  rest.PrimaryBase = {llvm::cast_or_null<clang::CXXRecordDecl>(ours.primary_base),
                      ours.is_primary_virtual};
  rest.HasOwnVFPtr = record.isDynamicClass() && !ours.primary_base;
  auto bases = llvm::make_filter_range(record.bases(), [](auto &it) { return !it.isVirtual(); });
  for (auto [base, offset] : llvm::zip(bases, ours.bases))
    rest.BaseOffsets[base.getType()->getAsCXXRecordDecl()] = units(offset);
  for (auto [base, offset] : llvm::zip(record.vbases(), ours.virtual_bases))
    rest.VBaseOffsets[base.getType()->getAsCXXRecordDecl()] = {units(offset), false};
}

// Clang's builder reads the layouts of bases and members without coming here, so they go first.
inline Revision::Entry settle(clang::ASTContext &context, const clang::RecordDecl &record) {
  if (auto found = revision->settled.find(&record); found != revision->settled.end())
    return found->second;
  bool is_valid = !record.isInvalidDecl(), is_in_doubt = false;
  auto settle_part = [&](clang::QualType type) {
    const clang::RecordDecl *part = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!part)
      return;
    is_valid = is_valid && part->isCompleteDefinition() && !part->isInvalidDecl();
    is_in_doubt |= is_valid && settle(context, *part).is_in_doubt;
  };
  if (auto *cxx = llvm::dyn_cast<clang::CXXRecordDecl>(&record))
    for (const clang::CXXBaseSpecifier &base : cxx->bases())
      settle_part(base.getType());
  for (const clang::FieldDecl *field : record.fields()) {
    is_valid &= !field->isInvalidDecl();
    settle_part(field->getType());
    is_in_doubt = is_valid && (is_in_doubt || raises_doubt(context, *field));
  }
  is_in_doubt = is_valid && (is_in_doubt || raises_doubt(context, record));

  Revision::Entry entry{cxxlift_clang_layout(&context, &record), is_in_doubt};
  revision->settled[&record] = entry;
  if (!is_in_doubt)
    return entry;
  RawRevision ours{};
  clang::DiagnosticsEngine &diagnostics = context.getDiagnostics();
  if (revise(Unit{revision->compiler, context}, record, ours))
    overwrite(record, const_cast<clang::ASTRecordLayout &>(*entry.layout), ours);
  else if (!ours.error.empty() && !diagnostics.hasErrorOccurred())
    diagnostics.Report(record.getLocation(),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << std::string(ours.error);
  return entry;
}

} // namespace cxxlift

const clang::ASTRecordLayout &clang::ASTContext::getASTRecordLayout(const RecordDecl *decl) const {
  const RecordDecl *record = cxxlift::revision ? decl->getDefinition() : nullptr;
  return record ? *cxxlift::settle(const_cast<ASTContext &>(*this), *record).layout
                : *cxxlift_clang_layout(this, decl);
}

// Clang's own shares an object file with its getASTRecordLayout, and calls that directly.
uint64_t clang::ASTContext::getFieldOffset(const ValueDecl *field) const {
  if (auto *record = llvm::dyn_cast<RecordDecl>(field->getDeclContext()))
    getASTRecordLayout(record);
  return cxxlift_clang_field_offset(this, field);
}
