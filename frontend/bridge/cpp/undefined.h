// What the checks for undefined behaviour need to know of the source. The Rust half is
// src/undefined.rs.
#pragma once

#include "sanitizers.h"

#include "cxxlift-clang-bridge/src/undefined.rs.h"

#include "clang/AST/ASTDiagnostic.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/Builtins.h"

namespace cxxlift {

inline CheckSettings check_settings(const Unit &unit) {
  const clang::LangOptions &language = unit.context.getLangOpts();
  return {.traps_on_overflow =
              language.getSignedOverflowBehavior() == clang::LangOptions::SOB_Trapping,
          .wraps = language.isSignedOverflowDefined(),
          .defines_shifts = language.CPlusPlus20 || language.isSignedOverflowDefined(),
          .stripped_components =
              int32_t(unit.compiler.getCodeGenOpts().EmitCheckPathComponentsToStrip)};
}

inline rust::String quoted_type(const Unit &unit, size_t type) {
  llvm::SmallString<128> name;
  clang::FormatASTNodeDiagnosticArgument(clang::DiagnosticsEngine::ak_qualtype, intptr_t(type), {},
                                         {}, {}, name, &unit.context, {});
  return rust::String::lossy(name.data(), name.size());
}

inline bool is_underaligned(const clang::FieldDecl &field) {
  const clang::RecordDecl *record = field.getParent();
  return field.hasAttr<clang::PackedAttr>() || record->hasAttr<clang::PackedAttr>() ||
         record->hasAttr<clang::MaxFieldAlignmentAttr>();
}

// The operand whose object an expression designates or points to, if it is one object for both.
inline const clang::Expr *same_object(const clang::Expr &expr) {
  using namespace clang;
  if (auto *cast = dyn_cast<CastExpr>(&expr))
    return llvm::is_contained(
               {CK_NoOp, CK_DerivedToBase, CK_UncheckedDerivedToBase, CK_ArrayToPointerDecay},
               cast->getCastKind())
               ? cast->getSubExpr()
               : nullptr;
  if (auto *unary = dyn_cast<UnaryOperator>(&expr))
    return llvm::is_contained({UO_Deref, UO_AddrOf, UO_Real, UO_Imag}, unary->getOpcode())
               ? unary->getSubExpr()
               : nullptr;
  if (auto *subscript = dyn_cast<ArraySubscriptExpr>(&expr))
    return subscript->getBase();
  if (auto *swizzle = dyn_cast<ExtVectorElementExpr>(&expr))
    return swizzle->getBase();
  if (auto *binary = dyn_cast<BinaryOperator>(&expr); binary && binary->isCommaOp())
    return binary->getRHS();
  if (auto *full = dyn_cast<FullExpr>(&expr))
    return full->getSubExpr();
  if (auto *argument = dyn_cast<CXXDefaultArgExpr>(&expr))
    return argument->getExpr();
  if (auto *opaque = dyn_cast<OpaqueValueExpr>(&expr))
    return opaque->getSourceExpr();
  if (auto *name = dyn_cast<DeclRefExpr>(&expr))
    if (auto *binding = dyn_cast<BindingDecl>(name->getDecl()))
      return binding->getBinding();
  if (auto *call = dyn_cast<CallExpr>(&expr))
    switch (call->getBuiltinCallee()) {
    case Builtin::BImove:
    case Builtin::BImove_if_noexcept:
    case Builtin::BIforward:
    case Builtin::BIforward_like:
    case Builtin::BIas_const:
    case Builtin::BIaddressof:
    case Builtin::BI__addressof:
    case Builtin::BI__builtin_addressof:
      return call->getArg(0);
    }
  return nullptr;
}

inline Provenance provenance(const clang::Stmt &node) {
  using namespace clang;
  Provenance it{};
  // Once the nearest source of the address has decided the rest, only packing is looked for.
  bool is_decided = false;
  auto decide = [&](bool is_sound, bool has_own_type) {
    if (!std::exchange(is_decided, true))
      it.is_sound = is_sound, it.has_own_type = has_own_type;
  };
  for (const Expr *expr = cast<Expr>(&node);;) {
    expr = expr->IgnoreParens();
    auto *member = dyn_cast<MemberExpr>(expr);
    auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    auto *conversion = dyn_cast<CastExpr>(expr);
    auto *binary = dyn_cast<BinaryOperator>(expr);
    if (const Expr *inner = same_object(*expr)) {
      expr = inner;
    } else if (field && !field->getType()->isReferenceType()) {
      decide(true, false);
      it.is_packed |= is_underaligned(*field);
      expr = member->getBase();
    } else if (conversion &&
               llvm::is_contained({CK_BitCast, CK_LValueBitCast}, conversion->getCastKind())) {
      decide(false, false);
      expr = conversion->getSubExpr();
    } else if (binary && binary->isAdditiveOp() && binary->getType()->isPointerType()) {
      decide(false, false);
      expr = binary->getLHS()->getType()->isPointerType() ? binary->getLHS() : binary->getRHS();
    } else {
      auto *name = dyn_cast<DeclRefExpr>(expr);
      auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
      bool is_own =
          isa<CXXThisExpr, MaterializeTemporaryExpr, CompoundLiteralExpr, CXXTypeidExpr>(expr) ||
          (expr->isPRValue() && !expr->getType()->isPointerType()) ||
          (variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType());
      bool is_unknown = !expr->isGLValue() || isa<AbstractConditionalOperator>(expr) ||
                        (binary && binary->isPtrMemOp());
      if (auto *choice = dyn_cast<ConditionalOperator>(expr)) {
        Provenance a = provenance(*choice->getTrueExpr()), b = provenance(*choice->getFalseExpr());
        is_unknown = !a.is_sound || !b.is_sound;
        it.is_packed |= a.is_packed || b.is_packed;
      }
      decide(is_own || !is_unknown, is_own);
      it.is_parameter = expr == &node && isa_and_nonnull<ParmVarDecl>(variable) && is_own;
      return it;
    }
  }
}

inline Extent extent(const Unit &unit, size_t word) {
  clang::QualType type = qual_type(word);
  if (type->isIncompleteType() || type->isFunctionType())
    return {.align = 1};
  Extent it{.align = uint64_t(unit.context.getTypeAlignInChars(type).getQuantity())};
  const clang::CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record && !record->isEffectivelyFinal()) {
    // It may be a base of something.
    const clang::ASTRecordLayout &layout = unit.context.getASTRecordLayout(record);
    it.size = record->isEmpty() ? 0 : layout.getNonVirtualSize().getQuantity();
    it.align = std::min<uint64_t>(it.align, layout.getNonVirtualAlignment().getQuantity());
  } else if (type->isConstantSizeType()) {
    it.size = unit.context.getTypeInfoDataSizeInChars(type).Width.getQuantity();
  }
  return it;
}

inline bool is_dynamic_class(size_t word) {
  const clang::CXXRecordDecl *record = qual_type(word)->getAsCXXRecordDecl();
  return record && record->hasDefinition() && record->isDynamicClass();
}

inline bool enumeration_range(const Unit &unit, size_t word, int64_t &least, int64_t &most) {
  const clang::EnumDecl *enumeration = qual_type(word)->getAsEnumDecl();
  if (!enumeration || enumeration->isFixed() || !unit.context.getLangOpts().CPlusPlus)
    return false;
  llvm::APInt end, start;
  enumeration->getValueRange(end, start);
  // The range of one that fills its type ends where it starts.
  if (end == start || end.getBitWidth() > 64)
    return false;
  least = start.getSExtValue();
  most = (end - 1).getZExtValue();
  return true;
}

inline const clang::Stmt *bounded_array(const Unit &unit, const clang::Stmt &pointer) {
  auto *decay = llvm::dyn_cast<clang::CastExpr>(llvm::cast<clang::Expr>(pointer).IgnoreParens());
  if (!decay || decay->getCastKind() != clang::CK_ArrayToPointerDecay)
    return nullptr;
  const clang::Expr *array = decay->getSubExpr();
  auto level = unit.context.getLangOpts().getStrictFlexArraysLevel();
  return array->isFlexibleArrayMemberLike(unit.context, level) ? nullptr : array;
}

inline uint32_t nonnull_parameter(const clang::Decl &callee, uint32_t index) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(callee.getMostRecentDecl());
  if (!function)
    return 0;
  if (index < function->getNumParams())
    if (auto *own = function->getParamDecl(index)->getAttr<clang::NonNullAttr>())
      return own->getLocation().getRawEncoding();
  for (auto *attribute : function->specific_attrs<clang::NonNullAttr>())
    if (attribute->isNonNull(index))
      return attribute->getLocation().getRawEncoding();
  return 0;
}

inline uint32_t nonnull_result(const clang::Decl &function) {
  auto *attribute = function.getAttr<clang::ReturnsNonNullAttr>();
  return attribute ? attribute->getLocation().getRawEncoding() : 0;
}

inline uint32_t start_location(const clang::Stmt &node) {
  if (auto *allocation = llvm::dyn_cast<clang::CXXNewExpr>(&node))
    return allocation->getAllocatedTypeSourceInfo()->getTypeLoc().getBeginLoc().getRawEncoding();
  return node.getBeginLoc().getRawEncoding();
}

inline bool is_implicit_conversion(const clang::Stmt &node) {
  auto *conversion = llvm::dyn_cast<clang::ImplicitCastExpr>(&node);
  return conversion && !conversion->isPartOfExplicitCast() &&
         conversion->getCastKind() == clang::CK_IntegralCast;
}

inline size_t int_type(const Unit &unit) { return word(unit.context.IntTy); }

inline RawPromise promised_alignment(const Unit &unit, const clang::Decl &function) {
  if (auto *fixed = function.getAttr<clang::AssumeAlignedAttr>()) {
    auto number = [&](const clang::Expr *it) {
      return it ? it->EvaluateKnownConstInt(unit.context).getExtValue() : 0;
    };
    return {.location = fixed->getLocation().getRawEncoding(),
            .align = number(fixed->getAlignment()),
            .offset = number(fixed->getOffset())};
  }
  if (auto *passed = function.getAttr<clang::AllocAlignAttr>())
    return {.location = passed->getLocation().getRawEncoding(),
            .argument = passed->getParamIndex().getLLVMIndex()};
  return {};
}

inline const clang::Stmt *assumption(const clang::Stmt &node, size_t index) {
  if (auto *statement = llvm::dyn_cast<clang::AttributedStmt>(&node))
    for (const clang::Attr *attribute : statement->getAttrs())
      if (auto *assume = llvm::dyn_cast<clang::CXXAssumeAttr>(attribute); assume && index-- == 0)
        return assume->getAssumption();
  return nullptr;
}

inline bool is_ignored_type(const Unit &unit, size_t word, rust::Str check) {
  clang::QualType type = qual_type(word).getUnqualifiedType();
  if (!type->isRecordType())
    return ignore_list(unit).containsType(clang::expandSanitizerGroups(clang::parseSanitizerValue(
                                              {check.data(), check.size()}, true)),
                                          type.getAsString(unit.context.getPrintingPolicy()));
  std::string name;
  llvm::raw_string_ostream out(name);
  std::unique_ptr<clang::MangleContext>(unit.context.createMangleContext())
      ->mangleCXXRTTI(type, out);
  return ignore_list(unit).containsType(clang::SanitizerKind::Vptr, name);
}

} // namespace cxxlift
