// What the flags, the attributes and the ignore lists say of sanitizers. The Rust half is
// src/sanitizers.rs.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/sanitizers.rs.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/NoSanitizeList.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"

namespace cxxlift {

inline rust::Vec<rust::String> names_of(clang::SanitizerMask mask) {
  clang::SanitizerSet set;
  set.Mask = mask;
  llvm::SmallVector<llvm::StringRef, 32> members;
  clang::serializeSanitizerSet(set, members);
  rust::Vec<rust::String> names;
  for (llvm::StringRef member : members)
    names.push_back(member.str());
  return names;
}

// The context has read the lists too, but may have come from the header cache. Each unit has a
// thread of its own, so this lives as long as the unit.
inline const clang::NoSanitizeList &ignore_list(const Unit &unit) {
  thread_local clang::NoSanitizeList list(unit.context.getLangOpts().NoSanitizeFiles,
                                          unit.context.getSourceManager());
  return list;
}

inline Sanitizers sanitizers(const Unit &unit) {
  const clang::CodeGenOptions &code = unit.compiler.getCodeGenOpts();
  const clang::LangOptions &language = unit.context.getLangOpts();
  Sanitizers it{};
  if (language.Sanitize.empty())
    return it;
  it.enabled = names_of(language.Sanitize.Mask);
  it.recoverable = names_of(code.SanitizeRecover.Mask);
  it.trapping = names_of(code.SanitizeTrap.Mask);
  // The one that comes with the runtime holds only comments.
  it.has_ignore_list = llvm::any_of(language.NoSanitizeFiles, [](llvm::StringRef path) {
    return !path.ends_with("/share/asan_ignorelist.txt");
  });
  it.checks_scopes = code.SanitizeAddressUseAfterScope;
  using Returns = llvm::AsanDetectStackUseAfterReturnMode;
  it.never_checks_returns = code.getSanitizeAddressUseAfterReturn() == Returns::Never;
  it.always_checks_returns = code.getSanitizeAddressUseAfterReturn() == Returns::Always;
  it.poisons_custom_cookies = code.SanitizeAddressPoisonCustomArrayCookie;
  return it;
}

inline rust::Vec<rust::String> exemptions(const Unit &unit, const clang::Decl &decl) {
  clang::SanitizerMask mask;
  for (const clang::Decl *declaration : {&decl, decl.getMostRecentDecl()}) {
    for (auto *attribute : declaration->specific_attrs<clang::NoSanitizeAttr>()) {
      mask |= attribute->getMask();
      if (attribute->hasCoverage() || (mask & clang::SanitizerKind::Fuzzer))
        mask |= clang::SanitizerKind::FuzzerNoLink;
    }
    if (declaration->hasAttr<clang::DisableSanitizerInstrumentationAttr>())
      mask |= clang::SanitizerKind::All;
  }
  if (mask & clang::SanitizerKind::KernelAddress)
    mask |= clang::SanitizerKind::Address;
  return names_of(mask & unit.context.getLangOpts().Sanitize.Mask);
}

inline rust::Vec<rust::String> ignored(const Unit &unit, const clang::Decl &decl, rust::Str name,
                                       rust::Str kind) {
  const clang::NoSanitizeList &list = ignore_list(unit);
  llvm::StringRef symbol(name.data(), name.size()), category(kind.data(), kind.size());
  std::string type;
  if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
    clang::QualType element = unit.context.getBaseElementType(variable->getType());
    if (element->isRecordType())
      type = element.getCanonicalType().getUnqualifiedType().getAsString(
          unit.context.getPrintingPolicy());
  }
  llvm::StringRef source = unit.compiler.getFrontendOpts().Inputs[0].getFile();
  clang::SanitizerMask mask;
  for (unsigned ordinal = 0; ordinal < clang::SanitizerKind::SO_Count; ++ordinal) {
    auto one = clang::SanitizerMask::bitPosToMask(ordinal);
    if ((one & unit.context.getLangOpts().Sanitize.Mask) &&
        (list.containsLocation(one, decl.getLocation(), category) ||
         list.containsMainFile(one, source, category) ||
         (llvm::isa<clang::FunctionDecl>(decl) ? list.containsFunction(one, symbol)
                                               : list.containsGlobal(one, symbol, category)) ||
         (!type.empty() && list.containsType(one, type, category))))
      mask |= one;
  }
  return names_of(mask);
}

} // namespace cxxlift
