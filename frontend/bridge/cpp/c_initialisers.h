// The initial values of C's static objects. Included by value.h.
//
// C takes for constant some initialisers that Clang's evaluator gives up on as a whole: those that
// override a part of an earlier one, cast to a union, or fill a flexible array member. These are
// taken apart here, until the evaluator knows each piece.
#pragma once

#include "unit.h"

#include "clang/AST/Expr.h"
#include <map>

namespace cxxlift {

class PartFolder {
  clang::ASTContext &context;
  // The constants whose initialisers are being read, one of which could name itself.
  llvm::SmallPtrSet<const clang::VarDecl *, 4> reading;

  // An absent value stands for zeros, so the parts of a new aggregate are zero.
  static void shape_as_array(clang::APValue &value, unsigned listed, unsigned length) {
    if (value.isArray() && value.getArrayInitializedElts() >= listed)
      return;
    clang::APValue wider(clang::APValue::UninitArray(), listed, length);
    if (value.isArray()) {
      unsigned had = value.getArrayInitializedElts();
      for (unsigned index = 0; index < listed; ++index)
        if (index < had || value.hasArrayFiller())
          wider.getArrayInitializedElt(index) =
              index < had ? value.getArrayInitializedElt(index) : value.getArrayFiller();
      if (value.hasArrayFiller() && wider.hasArrayFiller())
        wider.getArrayFiller() = value.getArrayFiller();
    }
    value = std::move(wider);
  }

  bool array(const clang::InitListExpr &list, clang::APValue &value) {
    auto *type = context.getAsConstantArrayType(list.getType());
    unsigned count = list.getNumInitsWithEmbedExpanded(), next = 0;
    if (llvm::isa_and_nonnull<clang::ImplicitValueInitExpr>(list.getArrayFiller()))
      value = {};
    shape_as_array(value, count, type ? type->getZExtSize() : count);
    for (const clang::Expr *item : list.inits()) {
      auto *embed = llvm::dyn_cast<clang::EmbedExpr>(item->IgnoreParenImpCasts());
      if (!embed) {
        if (!fold(*item, value.getArrayInitializedElt(next++)))
          return false;
        continue;
      }
      if (!item->getType()->isIntegerType())
        return false;
      llvm::StringRef bytes = embed->getDataStringLiteral()->getBytes();
      bytes = bytes.substr(embed->getStartingElementPos(), embed->getDataElementCount());
      for (uint8_t byte : bytes)
        value.getArrayInitializedElt(next++) =
            clang::APValue(context.MakeIntValue(byte, item->getType()));
    }
    return true;
  }

  bool member(const clang::FieldDecl &field, const clang::Expr &item, clang::APValue &value) {
    if (!fold(item, value))
      return false;
    // A flexible member is as long as its listed elements, so a string's terminator must be one.
    if (field.getType()->isIncompleteArrayType() && value.isArray())
      shape_as_array(value, value.getArraySize(), value.getArraySize());
    return true;
  }

  bool member_of_union(const clang::FieldDecl *field, const clang::Expr *item,
                       clang::APValue &value) {
    if (!field || !item)
      return true;
    if (!value.isUnion() || value.getUnionField() != field)
      value = clang::APValue(field);
    return member(*field, *item, value.getUnionValue());
  }

  bool record(const clang::InitListExpr &list, const clang::RecordDecl &type,
              clang::APValue &value) {
    auto items = list.inits();
    if (type.isUnion())
      return member_of_union(list.getInitializedFieldInUnion(), items.empty() ? nullptr : items[0],
                             value);
    if (!value.isStruct())
      value = clang::APValue(clang::APValue::UninitStruct(), 0, llvm::range_size(type.fields()));
    for (const clang::FieldDecl *field : type.fields()) {
      if (field->isUnnamedBitField() || items.empty())
        continue;
      if (!member(*field, *items.consume_front(), value.getStructField(field->getFieldIndex())))
        return false;
    }
    return true;
  }

  bool cast(const clang::CastExpr &cast, clang::APValue &value) {
    switch (cast.getCastKind()) {
    case clang::CK_ToUnion:
      value = {};
      return member_of_union(cast.getTargetUnionField(), cast.getSubExpr(), value);
    case clang::CK_NoOp:
    case clang::CK_LValueToRValue:
    case clang::CK_AtomicToNonAtomic:
    case clang::CK_NonAtomicToAtomic:
      return fold(*cast.getSubExpr(), value);
    default:
      return false;
    }
  }

  bool evaluate(const clang::Expr &expr, clang::APValue &value) {
    clang::Expr::EvalResult result;
    if (!expr.EvaluateAsRValue(result, context, true) || result.HasSideEffects)
      return false;
    value = std::move(result.Val);
    return true;
  }

public:
  explicit PartFolder(clang::ASTContext &context) : context(context) {}

  // Writes an initialiser over a value, of which it leaves alone what it does not mention.
  bool fold(const clang::Expr &written, clang::APValue &value) {
    const clang::Expr &expr = *written.IgnoreParens();
    if (llvm::isa<clang::NoInitExpr>(expr))
      return true;
    if (llvm::isa<clang::ImplicitValueInitExpr>(expr)) {
      value = {};
      return true;
    }
    if (auto *list = llvm::dyn_cast<clang::InitListExpr>(&expr)) {
      if (list->isTransparent() || list->isStringLiteralInit())
        return fold(*list->getInit(0), value);
      if (list->getType()->isArrayType())
        return array(*list, value);
      if (const clang::RecordDecl *type = list->getType()->getAsRecordDecl())
        return record(*list, *type, value);
    }
    if (auto *update = llvm::dyn_cast<clang::DesignatedInitUpdateExpr>(&expr))
      return fold(*update->getBase(), value) && fold(*update->getUpdater(), value);
    if (auto *literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(&expr)) {
      value = {};
      return fold(*literal->getInitializer(), value);
    }
    if (evaluate(expr, value))
      return true;
    if (auto *wrapper = llvm::dyn_cast<clang::FullExpr>(&expr))
      return fold(*wrapper->getSubExpr(), value);
    if (auto *conversion = llvm::dyn_cast<clang::CastExpr>(&expr))
      return cast(*conversion, value);
    // Another constant's initialiser may be one of those that the evaluator gives up on.
    auto *name = llvm::dyn_cast<clang::DeclRefExpr>(&expr);
    auto *variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (!variable || !variable->getType().isConstQualified() || !variable->getAnyInitializer() ||
        !reading.insert(variable->getCanonicalDecl()).second)
      return false;
    value = {};
    bool is_known = fold(*variable->getAnyInitializer(), value);
    reading.erase(variable->getCanonicalDecl());
    return is_known;
  }
};

// The value of an initialiser, if every part of it is constant.
inline const clang::APValue *value_by_parts(const Unit &unit, const clang::Expr &initialiser) {
  // Each unit has a thread of its own, so this lives as long as the unit.
  thread_local std::map<const clang::Expr *, std::optional<clang::APValue>> known;
  auto [entry, is_new] = known.try_emplace(&initialiser);
  if (clang::APValue value; is_new && PartFolder(unit.context).fold(initialiser, value))
    entry->second = std::move(value);
  return entry->second ? &*entry->second : nullptr;
}

} // namespace cxxlift
