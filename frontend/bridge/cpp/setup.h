// Tells the front end what bears on the ABI, and sets Clang up as it answers. Included by session.h.
#pragma once

#include "denials.h"
#include "ignored_attributes.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/PreprocessorOptions.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::Denial>::Vec() noexcept;

namespace cxxlift {

inline uint32_t year_of(const clang::LangOptions &language) {
  return language.CPlusPlus26   ? 2026
         : language.CPlusPlus23 ? 2023
         : language.CPlusPlus20 ? 2020
         : language.CPlusPlus17 ? 2017
         : language.CPlusPlus14 ? 2014
         : language.CPlusPlus11 ? 2011
                                : 1998;
}

inline Circumstances circumstances_of(const clang::driver::Compilation &plan,
                                      const clang::CompilerInvocation &invocation) {
  const clang::LangOptions &language = invocation.getLangOpts();
  Circumstances it{};
  it.standard = year_of(language);
  it.relative_vtables = language.RelativeCXXABIVTables;
  it.rtti = language.RTTI;
  for (const std::string &directory : plan.getDefaultToolChain().getFilePaths())
    it.library_directories.push_back(rust::String::lossy(directory));
  return it;
}

inline void apply(const Setup &setup, clang::CompilerInvocation &invocation) {
  for (const rust::String &name : setup.ignored_attributes)
    ignore_attribute(std::string(name));
  for (const Denial &denial : setup.denials)
    denials[std::string(denial.test)].insert(std::string(denial.name));

  // Clang refuses a precompiled header in which a macro of the command line had another value, so
  // this also keeps one that was made for another ABI from being used.
  clang::PreprocessorOptions &options = invocation.getPreprocessorOpts();
  if (setup.abi_macro != 0 && options.UsePredefines) {
    std::string name = "__GXX_ABI_VERSION";
    options.Macros.insert(options.Macros.begin(),
                          {{name, true}, {name + "=" + std::to_string(setup.abi_macro), false}});
  }
}

} // namespace cxxlift
