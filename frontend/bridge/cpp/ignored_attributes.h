// Makes Sema drop chosen attributes of declarations in silence. Included by setup.h.
//
// Sema draws its conclusions from an attribute before any consumer sees the declaration, so it must
// never be attached. It first asks an entry of a table whether the attribute applies, and that
// entry is replaced here.
#pragma once

#include "clang/Basic/ParsedAttrInfo.h"
#include "llvm/ADT/SmallPtrSet.h"
#include <map>
#include <mutex>

namespace cxxlift {

// The table serves the whole process, but each compilation has a thread of its own.
inline thread_local llvm::SmallPtrSet<const clang::ParsedAttrInfo *, 4> ignored_attributes;

class IgnorableAttribute final : public clang::ParsedAttrInfo {
  using Parsed = clang::ParsedAttr;
  const ParsedAttrInfo &usual;

public:
  explicit IgnorableAttribute(const ParsedAttrInfo &usual) : ParsedAttrInfo(usual), usual(usual) {}

  bool diagAppertainsToDecl(clang::Sema &sema, const Parsed &it, const clang::Decl *decl) const override {
    return !ignored_attributes.contains(this) && usual.diagAppertainsToDecl(sema, it, decl);
  }

  bool diagAppertainsToStmt(clang::Sema &sema, const Parsed &it, const clang::Stmt *stmt) const override {
    return usual.diagAppertainsToStmt(sema, it, stmt);
  }
  bool diagMutualExclusion(clang::Sema &sema, const Parsed &it, const clang::Decl *decl) const override {
    return usual.diagMutualExclusion(sema, it, decl);
  }
  bool acceptsLangOpts(const clang::LangOptions &options) const override {
    return usual.acceptsLangOpts(options);
  }
  bool existsInTarget(const clang::TargetInfo &target) const override {
    return usual.existsInTarget(target);
  }
  bool spellingExistsInTarget(const clang::TargetInfo &target, unsigned index) const override {
    return usual.spellingExistsInTarget(target, index);
  }
  unsigned spellingIndexToSemanticSpelling(const Parsed &it) const override {
    return usual.spellingIndexToSemanticSpelling(it);
  }
  bool isParamExpr(size_t index) const override { return usual.isParamExpr(index); }
  void getPragmaAttributeMatchRules(
      llvm::SmallVectorImpl<std::pair<clang::attr::SubjectMatchRule, bool>> &rules,
      const clang::LangOptions &options) const override {
    usual.getPragmaAttributeMatchRules(rules, options);
  }
  AttrHandling handleDeclAttribute(clang::Sema &sema, clang::Decl *decl, const Parsed &it) const override {
    return usual.handleDeclAttribute(sema, decl, it);
  }
  AttrHandling handleStmtAttribute(clang::Sema &sema, clang::Stmt *stmt, const Parsed &it,
                                   clang::Attr *&result) const override {
    return usual.handleStmtAttribute(sema, stmt, it, result);
  }
};

// Ignores, on this thread, the attribute that has this GNU spelling.
inline void ignore_attribute(const std::string &name) {
  static std::mutex mutex;
  static auto &replacements = *new std::map<std::string, IgnorableAttribute>;
  std::lock_guard lock(mutex);
  for (const clang::ParsedAttrInfo *const &entry : clang::ParsedAttrInfo::getAllBuiltin()) {
    if (!entry->hasSpelling(clang::AttributeCommonInfo::AS_GNU, name))
      continue;
    const clang::ParsedAttrInfo *replacement = &replacements.try_emplace(name, *entry).first->second;
    // The array that Clang shows as constant is not.
    __atomic_store_n(const_cast<const clang::ParsedAttrInfo **>(&entry), replacement, __ATOMIC_RELEASE);
    ignored_attributes.insert(replacement);
    return;
  }
}

} // namespace cxxlift
