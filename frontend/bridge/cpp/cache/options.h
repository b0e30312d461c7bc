// What a job's options mean for the cache.
#pragma once

#include "engine.h"

#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"

namespace cxxlift {

inline llvm::StringRef string_ref(rust::Slice<const uint8_t> text) {
  return {reinterpret_cast<const char *>(text.data()), text.size()};
}

inline void append_terminated(rust::Vec<uint8_t> &list, const std::string &item) {
  std::copy_n(item.c_str(), item.size() + 1, std::back_inserter(list));
}

// Empty if the job has an input or an output that the engine would not reproduce.
inline rust::Slice<const uint8_t> job_source(const Job &job) {
  const clang::CompilerInvocation &it = job.invocation;
  const clang::FrontendInputFile &input = it.getFrontendOpts().Inputs[0];
  const clang::DiagnosticOptions &diagnostics = it.getDiagnosticOpts();
  const clang::DependencyOutputOptions &dependencies = it.getDependencyOutputOpts();
  const clang::HeaderSearchOptions &search = it.getHeaderSearchOpts();
  bool is_plain =
      it.getLangOpts().CPlusPlus && input.isFile() && input.getFile() != "-" &&
      !input.getKind().isPreprocessed() && it.getPreprocessorOpts().ImplicitPCHInclude.empty() &&
      it.getPreprocessorOpts().RemappedFiles.empty() && it.getFileSystemOpts().WorkingDir.empty() &&
      !it.getLangOpts().MSVCCompat && it.getFrontendOpts().ModuleMapFiles.empty() &&
      search.PrebuiltModuleFiles.empty() && search.PrebuiltModulePaths.empty() &&
      it.getFrontendOpts().ModuleFiles.empty() && !search.ImplicitModuleMaps && !search.Verbose &&
      search.VFSOverlayFiles.empty() && !dependencies.ShowHeaderIncludes &&
      dependencies.HeaderIncludeOutputFile.empty() && dependencies.DOTOutputFile.empty() &&
      diagnostics.DiagnosticSerializationFile.empty() && diagnostics.DiagnosticLogFile.empty() &&
      diagnostics.DiagnosticSuppressionMappingsFile.empty() && diagnostics.Remarks.empty() &&
      !diagnostics.VerifyDiagnostics && diagnostics.getFormat() != clang::DiagnosticOptions::SARIF;
  return bytes(is_plain ? input.getFile() : "");
}

inline rust::Vec<uint8_t> job_options(const Job &job) {
  clang::CompilerInvocation shared(job.invocation);
  shared.getFrontendOpts().Inputs.clear();
  shared.getFrontendOpts().OutputFile.clear();
  shared.getCodeGenOpts().MainFileName.clear();
  shared.getCodeGenOpts().ObjectFilenameForDebug.clear();
  shared.getDependencyOutputOpts() = {};
  shared.getDiagnosticOpts().MessageLength = 0;
  shared.getDiagnosticOpts().ShowColors = false;
  rust::Vec<uint8_t> terminated;
  for (const std::string &option : shared.getCC1CommandLine())
    append_terminated(terminated, option);
  return terminated;
}

inline uint32_t job_message_style(const Job &job) {
  const clang::DiagnosticOptions &options = job.invocation.getDiagnosticOpts();
  return options.MessageLength << 1 | options.ShowColors;
}

inline bool turns_on(const Job &job, llvm::ArrayRef<llvm::StringRef> groups) {
  return llvm::any_of(job.invocation.getDiagnosticOpts().Warnings, [&](llvm::StringRef warning) {
    warning.consume_front("error=");
    return llvm::is_contained(groups, warning);
  });
}

// Sema warns of unused macros wherever the text that it was given ends.
inline bool job_can_be_divided(const Job &job) {
  return !turns_on(job, {"unused-macros", "everything"}) ||
         job.invocation.getDiagnosticOpts().IgnoreWarnings;
}

// Empty if the job cannot use a library.
inline rust::Vec<uint8_t> job_language(const Job &job) {
  const clang::CompilerInvocation &it = job.invocation;
  if (turns_on(job, {"system-headers", "max-tokens"}) || it.getLangOpts().DelayedTemplateParsing ||
      !it.getDiagnosticOpts().SystemHeaderWarningsModules.empty() ||
      !it.getPreprocessorOpts().UsePredefines)
    return {};
  rust::Vec<uint8_t> key;
  auto add = [&](const llvm::Twine &option) { append_terminated(key, option.str()); };
  clang::LangOptions language = it.getLangOpts();
  copy_late_options(clang::LangOptions(), language);
  const clang::TargetOptions &target = it.getTargetOpts();
  it.GenerateLangArgs(language, add, llvm::Triple(target.Triple), it.getFrontendOpts().DashX);
  for (const std::string &option :
       {target.Triple, target.CPU, target.TuneCPU, target.FPMath, target.ABI, target.CodeModel})
    add(option);
  llvm::for_each(target.FeaturesAsWritten, add);
  // Two standard libraries cannot be in one.
  for (auto &directory : it.getHeaderSearchOpts().UserEntries)
    if (llvm::StringRef(directory.Path).contains("/c++/"))
      append_terminated(key, directory.Path);
  for (auto &[definition, _] :
       llvm::ArrayRef(it.getPreprocessorOpts().Macros).take_front(job.own_macros))
    append_terminated(key, definition);
  return key;
}

// The level of optimisation is a switch of this name, among those of the command line.
constexpr llvm::StringLiteral level_switch = "__OPTIMIZE__";

inline rust::Vec<uint8_t> job_switches(const Job &job) {
  rust::Vec<uint8_t> list;
  for (auto &[text, is_undefined] :
       llvm::drop_begin(job.invocation.getPreprocessorOpts().Macros, job.own_macros))
    append_terminated(list, is_undefined ? text + " undefined" : text);
  const clang::CodeGenOptions &code = job.invocation.getCodeGenOpts();
  if (code.OptimizationLevel == 0 || code.OptimizeSize != 0 ||
      code.getInlining() == clang::CodeGenOptions::OnlyAlwaysInlining)
    append_terminated(list, (level_switch + "=" + llvm::Twine(code.OptimizationLevel != 0) +
                             llvm::Twine(code.OptimizeSize != 0))
                                .str());
  return list;
}

// The options under which headers join the library: those of the job, but with no warning turned on
// or off, and only the switches that are kept.
inline clang::CompilerInvocation options_for_growth(const Job &job, llvm::StringRef kept_names) {
  clang::CompilerInvocation options(job.invocation);
  auto is_kept = [&](llvm::StringRef text) {
    return llvm::is_contained(llvm::split(kept_names, '\0'),
                              text.take_until([](char c) { return c == '=' || c == '('; }));
  };
  clang::PreprocessorOptions &preprocessor = options.getPreprocessorOpts();
  auto &macros = preprocessor.Macros;
  macros.erase(std::remove_if(macros.begin() + job.own_macros, macros.end(),
                              [&](auto &macro) { return !is_kept(macro.first); }),
               macros.end());
  preprocessor.Includes.clear();
  preprocessor.MacroIncludes.clear();
  options.getDiagnosticOpts() = {};
  // The C library's headers have more to say when optimising, and nothing less.
  if (clang::CodeGenOptions &code = options.getCodeGenOpts(); !is_kept(level_switch)) {
    code.OptimizationLevel = 2;
    code.OptimizeSize = 0;
    code.setInlining(clang::CodeGenOptions::NormalInlining);
  }
  return options;
}

inline rust::Vec<uint8_t> job_directories(const Job &job, bool of_system) {
  rust::Vec<uint8_t> list;
  for (auto &directory : job.invocation.getHeaderSearchOpts().UserEntries)
    if ((directory.Group > clang::frontend::Angled) == of_system)
      append_terminated(list, directory.Path);
  return list;
}

inline rust::Vec<uint8_t> job_forced_includes(const Job &job) {
  rust::Vec<uint8_t> list;
  for (const std::string &name : job.invocation.getPreprocessorOpts().Includes)
    append_terminated(list, name);
  return list;
}

} // namespace cxxlift
