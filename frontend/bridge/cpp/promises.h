// What the source lets the optimiser assume, and what it forbids. The Rust half is src/promises.rs.
#pragma once

#include "optimize_options.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/promises.rs.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

inline Waivers waivers(const Unit &unit) {
  namespace options = optimize_options;
  clang::Preprocessor &preprocessor = unit.compiler.getPreprocessor();
  const clang::CodeGenOptions &code = unit.compiler.getCodeGenOpts();
  return {.overflow = options::is_waived(preprocessor, options::overflow),
          .types = options::is_waived(preprocessor, options::types) || code.RelaxedAliasing,
          .null = options::is_waived(preprocessor, options::null) || code.NullPointerIsValid,
          .objects = !code.AssumeSaneOperatorNew,
          .float_order = options::is_waived(preprocessor, options::order),
          .library = unit.context.getLangOpts().NoBuiltin ||
                     !unit.context.getLangOpts().NoBuiltinFuncs.empty()};
}

inline bool may_alias(clang::QualType type, llvm::SmallPtrSetImpl<const clang::Decl *> &seen) {
  using namespace clang;
  for (auto *name = type->getAs<TypedefType>(); name; name = name->desugar()->getAs<TypedefType>())
    if (name->getDecl()->hasAttr<MayAliasAttr>())
      return true;
  if (const ArrayType *array = type->getAsArrayTypeUnsafe())
    return may_alias(array->getElementType(), seen);
  const TagDecl *tag = type->getAsTagDecl();
  if (!tag || !seen.insert(tag).second)
    return false;
  if (tag->hasAttr<MayAliasAttr>())
    return true;
  auto *record = dyn_cast_or_null<RecordDecl>(tag->getDefinition());
  auto holds = [&](clang::QualType part) { return may_alias(part, seen); };
  if (auto *derived = dyn_cast_or_null<CXXRecordDecl>(record))
    if (llvm::any_of(derived->bases(), [&](auto &base) { return holds(base.getType()); }))
      return true;
  return record && llvm::any_of(record->fields(), [&](auto *it) { return holds(it->getType()); });
}

inline bool type_may_alias(size_t type) {
  llvm::SmallPtrSet<const clang::Decl *, 16> seen;
  return may_alias(qual_type(type), seen);
}

inline FunctionPromises function_promises(const clang::Decl &decl) {
  const clang::Decl &last = *decl.getMostRecentDecl();
  // With an argument, `malloc` only names the function that frees the result.
  auto is_plain = [](const clang::RestrictAttr *it) { return !it->getDeallocator(); };
  return {.is_const = last.hasAttr<clang::ConstAttr>(),
          .is_pure = last.hasAttr<clang::PureAttr>(),
          .is_malloc = llvm::any_of(last.specific_attrs<clang::RestrictAttr>(), is_plain)};
}

inline LoopLimits loop_limits(const Unit &unit, const clang::Stmt &stmt) {
  using Hint = clang::LoopHintAttr;
  LoopLimits limits{};
  auto *attributed = llvm::dyn_cast<clang::AttributedStmt>(&stmt);
  for (; attributed; attributed = llvm::dyn_cast<clang::AttributedStmt>(attributed->getSubStmt()))
    for (const clang::Attr *attribute : attributed->getAttrs()) {
      auto *hint = llvm::dyn_cast<Hint>(attribute);
      if (!hint)
        continue;
      auto count =
          hint->getValue() ? hint->getValue()->getIntegerConstantExpr(unit.context) : std::nullopt;
      if (hint->getState() != Hint::Disable && !(count && count->ule(1)))
        continue;
      Hint::OptionType option = hint->getOption();
      limits.forbids_unrolling |= option == Hint::Unroll || option == Hint::UnrollCount;
      limits.forbids_vectors |= option == Hint::Vectorize || option == Hint::VectorizeWidth;
    }
  return limits;
}

} // namespace cxxlift
