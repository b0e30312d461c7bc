// The flags and attributes of hardening, and what _FORTIFY_SOURCE needs. The Rust half is
// src/hardening.rs.
#pragma once

#include "optimize_options.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/hardening.rs.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

namespace cxxlift {

inline constexpr llvm::StringLiteral stack_protect = "stack_protect";

// The attributes by which g++ asks for hardening, and which Clang would drop with a warning.
struct GccHardeningAttribute final : clang::ParsedAttrInfo {
  GccHardeningAttribute() {
    using Syntax = clang::AttributeCommonInfo;
#define SPELLINGS(name)                                                                            \
  {Syntax::AS_GNU, name}, {Syntax::AS_CXX11, "gnu::" name}, { Syntax::AS_C23, "gnu::" name }
    static constexpr Spelling spellings[] = {SPELLINGS("stack_protect"), SPELLINGS("hardbool"),
                                             SPELLINGS("indirect_branch"), SPELLINGS("strub")};
#undef SPELLINGS
    Spellings = spellings;
    OptArgs = 2;
  }

  AttrHandling handleDeclAttribute(clang::Sema &sema, clang::Decl *decl,
                                   const clang::ParsedAttr &it) const override {
    if (it.getAttrName()->getName().trim('_') == stack_protect) {
      decl->addAttr(
          clang::AnnotateAttr::Create(sema.Context, stack_protect, nullptr, 0, it.getRange()));
      return AttributeApplied;
    }
    auto *mode = it.getNumArgs() && it.isArgExpr(0)
                     ? llvm::dyn_cast<clang::StringLiteral>(it.getArgAsExpr(0))
                     : nullptr;
    if (!mode || !llvm::is_contained({"keep", "disabled", "callable"}, mode->getBytes()))
      sema.Diag(it.getLoc(), clang::diag::err_attribute_not_supported_on_arch) << it << "cxxlift";
    return AttributeNotApplied;
  }
};

// Clang makes its list of such attributes on first use, without a lock.
inline const bool knows_gcc_hardening = [] {
  static clang::ParsedAttrInfoRegistry::Add<GccHardeningAttribute> entry("hardening", "");
  static clang::ParsedAttrInfoRegistry::Add<optimize_options::Attribute> options("optimize", "");
  return !clang::getAttributePluginInstances().empty();
}();

inline Hardening hardening(const Unit &unit) {
  using Options = clang::LangOptions;
  const Options &language = unit.context.getLangOpts();
  const clang::CodeGenOptions &code = unit.compiler.getCodeGenOpts();
  auto strength = language.getStackProtector();
  auto fill = language.getTrivialAutoVarInit();
  Hardening it{};
  it.protector = strength == Options::SSPOn       ? Protector::Plain
                 : strength == Options::SSPStrong ? Protector::Strong
                 : strength == Options::SSPReq    ? Protector::All
                                                  : Protector::Off;
  it.buffer_size = code.SSPBufferSize;
  it.has_global_guard = code.StackProtectorGuard == "global";
  it.guard_offset = code.StackProtectorGuardOffset;
  it.guard_register = bytes(code.StackProtectorGuardReg);
  it.guard_symbol = bytes(code.StackProtectorGuardSymbol);
  it.tracks_branches = code.CFProtectionBranch;
  it.has_shadow_stack = code.CFProtectionReturn;
  it.fills_with_zeros = fill == Options::TrivialAutoVarInitKind::Zero;
  it.fills_with_pattern = fill == Options::TrivialAutoVarInitKind::Pattern;
  it.largest_filled = language.TrivialAutoVarInitMaxSize;
  it.most_filled = language.TrivialAutoVarInitStopAfter;
  return it;
}

inline uint32_t fortify_level(const Unit &unit) {
  clang::Preprocessor &preprocessor = unit.compiler.getPreprocessor();
  auto *macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo("__USE_FORTIFY_LEVEL"));
  uint32_t level = 0;
  if (macro && macro->getNumTokens() == 1)
    llvm::StringRef(preprocessor.getSpelling(macro->getReplacementToken(0)))
        .getAsInteger(10, level);
  return level;
}

inline bool is_untracked(clang::QualType type) {
  auto *function = type.isNull() ? nullptr : type->getAs<clang::FunctionType>();
  return function && function->getExtInfo().getNoCfCheck();
}

inline bool is_untracked_pointer(const clang::Stmt &node) {
  auto *expr = llvm::dyn_cast<clang::Expr>(&node);
  return expr && is_untracked(expr->getType()->getPointeeType());
}

inline FunctionHardening function_hardening(const clang::Decl &decl) {
  FunctionHardening it{false, false, false, {-1, -1}};
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl.getMostRecentDecl());
  if (!function)
    return it;
  it.is_untracked = is_untracked(function->getType());
  for (const clang::Attr *attribute : function->attrs()) {
    it.shuns_canary |= llvm::isa<clang::NoStackProtectorAttr>(attribute);
    if (auto *note = llvm::dyn_cast<clang::AnnotateAttr>(attribute))
      it.wants_canary |= note->getAnnotation() == stack_protect;
    if (auto *size = llvm::dyn_cast<clang::AllocSizeAttr>(attribute)) {
      auto index = [](clang::ParamIdx it) { return it.isValid() ? int(it.getASTIndex()) : -1; };
      it.size_parameters = {index(size->getElemSizeParam()), index(size->getNumElemsParam())};
    }
  }
  return it;
}

inline bool is_left_unfilled(const clang::Decl &decl) {
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  const clang::Decl *tag = variable ? variable->getType()->getAsTagDecl() : nullptr;
  return decl.hasAttr<clang::UninitializedAttr>() ||
         decl.hasAttr<clang::NoTrivialAutoVarInitAttr>() ||
         (tag && tag->hasAttr<clang::NoTrivialAutoVarInitAttr>());
}

// Whether some code calls a function by name that `is_wanted` accepts.
inline bool has_call(const clang::Stmt *code,
                     llvm::function_ref<bool(const clang::FunctionDecl &)> is_wanted) {
  llvm::SmallVector<const clang::Stmt *, 64> pending{code};
  while (!pending.empty()) {
    const clang::Stmt *node = pending.pop_back_val();
    if (!node)
      continue;
    auto *call = llvm::dyn_cast<clang::CallExpr>(node);
    if (call && call->getDirectCallee() && is_wanted(*call->getDirectCallee()))
      return true;
    pending.append(node->child_begin(), node->child_end());
  }
  return false;
}

inline bool measures_objects(const Unit &unit, const clang::Decl &decl) {
  namespace Builtin = clang::Builtin;
  // Sema declares a builtin when it is first used, so most units need no search.
  auto is_declared = [&](const char *name) {
    return unit.context.Idents.get(name).getFETokenInfo();
  };
  bool is_fortified = fortify_level(unit) != 0;
  if (!is_fortified && !is_declared("__builtin_object_size") &&
      !is_declared("__builtin_dynamic_object_size"))
    return false;
  auto measures = [&](const clang::FunctionDecl &callee) {
    unsigned id = callee.getBuiltinID();
    return id == Builtin::BI__builtin_object_size ||
           id == Builtin::BI__builtin_dynamic_object_size ||
           (is_fortified && (id == Builtin::BIsprintf || id == Builtin::BIsnprintf));
  };
  return has_call(decl.getBody(), [&](const clang::FunctionDecl &callee) {
    return measures(callee) ||
           (callee.hasAttr<clang::AlwaysInlineAttr>() && has_call(callee.getBody(), measures));
  });
}

// Whether nothing follows a member in the object that it is reached from, so that the object may
// have been allocated with more room for it.
inline bool is_trailing(const clang::MemberExpr *member) {
  for (; member; member = llvm::dyn_cast<clang::MemberExpr>(member->getBase()->IgnoreParens())) {
    auto *field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
    if (!field)
      return false;
    auto next = std::next(clang::RecordDecl::field_iterator(
        clang::DeclContext::decl_iterator(const_cast<clang::FieldDecl *>(field))));
    if (!field->getParent()->isUnion() && next != field->getParent()->field_end())
      return false;
    if (member->isArrow())
      break;
  }
  return true;
}

inline ArrayBounds array_bounds(const Unit &unit, const clang::Stmt &node) {
  using Level = clang::LangOptions::StrictFlexArraysLevelKind;
  auto *expr = llvm::dyn_cast<clang::Expr>(&node);
  auto *type = expr ? unit.context.getAsConstantArrayType(expr->getType()) : nullptr;
  // An array of no elements only marks a place.
  if (!type || type->isZeroSize())
    return ArrayBounds::Unknown;
  expr = expr->IgnoreParens();
  bool has_one = type->getSize().isOne();
  auto *member = llvm::dyn_cast<clang::MemberExpr>(expr);
  if (member && llvm::isa<clang::FieldDecl>(member->getMemberDecl())) {
    Level level = unit.context.getLangOpts().getStrictFlexArraysLevel();
    bool may_be_flexible =
        level == Level::Default || (level == Level::OneZeroOrIncomplete && has_one);
    return may_be_flexible && is_trailing(member) ? ArrayBounds::Unknown : ArrayBounds::Member;
  }
  // So may an array of one element that is only declared, as a linker's symbols often are.
  auto *name = llvm::dyn_cast<clang::DeclRefExpr>(expr);
  auto *variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasGlobalStorage() && variable->getType()->isArrayType() &&
                 !variable->isWeak() && !has_one
             ? ArrayBounds::Variable
             : ArrayBounds::Unknown;
}

} // namespace cxxlift
