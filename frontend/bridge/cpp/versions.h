// The versions of a function, and libgcc's numbers for processors. The Rust half is src/versions.rs.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/versions.rs.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::RawVersion>::Vec() noexcept;

#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace cxxlift {

inline Versioning versioning(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl.getMostRecentDecl());
  if (!function || !function->isMultiVersion())
    return Versioning::None;
  return function->isTargetClonesMultiVersion() ? Versioning::Clones
         : function->isTargetMultiVersion()     ? Versioning::Target
                                                : Versioning::None;
}

inline rust::Vec<RawVersion> versions(const Unit &unit, const clang::Decl &decl) {
  using Names = llvm::SmallVector<llvm::StringRef>;
  auto rank = [&](llvm::ArrayRef<llvm::StringRef> names) {
    return unit.context.getTargetInfo().getFMVPriority(names).getZExtValue();
  };
  std::vector<std::pair<int64_t, RawVersion>> found;
  auto add = [&](const clang::Decl *owner, std::optional<llvm::StringRef> architecture, Names names,
                 unsigned index, unsigned number) {
    RawVersion version{reinterpret_cast<size_t>(owner), index, number};
    llvm::stable_sort(names, [&](auto a, auto b) { return rank(a) > rank(b); });
    for (llvm::StringRef name : names)
      version.features.push_back(name.str());
    if (architecture) {
      version.architecture = architecture->str();
      names.push_back(*architecture);
    }
    found.emplace_back(names.empty() ? -1 : int64_t(rank(names)), std::move(version));
  };

  auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl.getMostRecentDecl());
  if (versioning(decl) == Versioning::Clones) {
    auto *clones = function->getAttr<clang::TargetClonesAttr>();
    for (unsigned index = 0; index < clones->featuresStrs_size(); ++index) {
      Names names;
      clones->getX86Feature(names, index);
      if (clones->isFirstOfVersion(index))
        add(&decl, clones->getX86Architecture(index), names, index, clones->getMangledIndex(index));
    }
  } else if (versioning(decl) == Versioning::Target) {
    unit.context.forEachMultiversionedFunctionVersion(function, [&](clang::FunctionDecl *version) {
      Names names;
      auto *target = version->getAttr<clang::TargetAttr>();
      if (target)
        target->getX86AddedFeatures(names);
      add(version, target ? target->getX86Architecture() : std::nullopt, names, 0, 0);
    });
  }
  llvm::stable_sort(found, [](auto &a, auto &b) { return a.first > b.first; });
  rust::Vec<RawVersion> ordered;
  for (auto &[_, version] : found)
    ordered.push_back(std::move(version));
  return ordered;
}

inline bool add_to_test(rust::Str wanted, ProcessorTest &test) {
  struct Entry {
    const char *name;
    uint32_t word, number;
  };
  // A feature has no word of its own, and its number is that of its bit.
  constexpr uint32_t feature = 3;
  static constexpr Entry entries[] = {
#define X86_VENDOR(Enum, Name) {Name, 0, llvm::X86::Enum},
#define X86_CPU_TYPE(Enum, Name) {Name, 1, llvm::X86::Enum},
#define X86_CPU_TYPE_ALIAS X86_CPU_TYPE
#define X86_CPU_SUBTYPE(Enum, Name) {Name, 2, llvm::X86::Enum},
#define X86_CPU_SUBTYPE_ALIAS X86_CPU_SUBTYPE
#define X86_FEATURE_COMPAT(Enum, Name, Priority, Bit) {Name, feature, Bit},
#define X86_MICROARCH_LEVEL X86_FEATURE_COMPAT
#include "llvm/TargetParser/X86TargetParser.def"
  };
  for (const Entry &entry : entries) {
    if (llvm::StringRef(wanted.data(), wanted.size()) != entry.name)
      continue;
    if (entry.word == feature)
      test.features[entry.number / 32] |= 1u << entry.number % 32;
    else
      std::tie(test.word, test.identity) = std::pair(entry.word, entry.number);
    return true;
  }
  return false;
}

} // namespace cxxlift
