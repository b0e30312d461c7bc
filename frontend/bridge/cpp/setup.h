// Tells the front end what bears on the ABI, and sets Clang up as it answers. Included by session.h.
#pragma once

#include "denials.h"
#include "ignored_attributes.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/PreprocessorOptions.h"

namespace cxxlift {

inline uint32_t year_of(const clang::LangOptions &language) {
  return language.CPlusPlus26   ? 2026
         : language.CPlusPlus23 ? 2023
         : language.CPlusPlus20 ? 2020
         : language.CPlusPlus17 ? 2017
         : language.CPlusPlus14 ? 2014
         : language.CPlusPlus11 ? 2011
         : language.CPlusPlus   ? 1998
                                : 0;
}

// The last release of Clang whose ABI `-fclang-abi-compat` asks for, or 0 for the current one.
inline uint32_t compatible_release(const clang::LangOptions &language) {
  switch (language.getClangABICompat()) {
#define ABI_VER_MAJOR_MINOR(Major, Minor)                                                          \
  case clang::LangOptions::ClangABI::Ver##Major##_##Minor:                                         \
    return Major;
#define ABI_VER_MAJOR(Major)                                                                       \
  case clang::LangOptions::ClangABI::Ver##Major:                                                   \
    return Major;
#define ABI_VER_LATEST(Latest)
#include "clang/Basic/ABIVersions.def"
  default:
    return 0;
  }
}

inline Circumstances circumstances_of(const clang::driver::Compilation &plan,
                                      const clang::CompilerInvocation &invocation) {
  const clang::LangOptions &language = invocation.getLangOpts();
  Circumstances it{};
  it.standard = year_of(language);
  it.relative_vtables = language.RelativeCXXABIVTables;
  it.rtti = language.RTTI;
  it.is_char_signed = language.CharIsSigned;
  it.is_wide_char_short = language.WCharSize == 2;
  it.clang_release = compatible_release(language);
  it.uses_libcxx = plan.getDefaultToolChain().GetCXXStdlibType(plan.getArgs()) ==
                   clang::driver::ToolChain::CST_Libcxx;
  for (const std::string &directory : plan.getDefaultToolChain().getFilePaths())
    it.library_directories.push_back(rust::String::lossy(directory));
  return it;
}

inline void apply(const Setup &setup, clang::CompilerInvocation &invocation) {
  for (const rust::String &name : setup.ignored_attributes) {
    ignore_attribute(std::string(name));
    dropped_attributes.insert(std::string(name));
  }

  for (const rust::String &name : setup.withheld_macros)
    withheld_macros.insert(std::string(name));

  if (clang::TargetOptions &target = invocation.getTargetOpts(); target.CPU != "x86-64")
    for (const rust::String &name : setup.withheld_features)
      target.FeaturesAsWritten.push_back("-" + std::string(name));

  // Clang refuses a precompiled header in which a macro of the command line had another value, so
  // this also keeps one that was made for another ABI from being used.
  clang::PreprocessorOptions &options = invocation.getPreprocessorOpts();
  if (!options.UsePredefines)
    return;
  std::vector<std::pair<std::string, bool>> macros;
  for (const rust::String &definition : setup.defined_macros)
    macros.emplace_back(definition, false);
  options.Macros.insert(options.Macros.begin(), macros.begin(), macros.end());
}

} // namespace cxxlift
