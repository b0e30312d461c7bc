// Clang's table of flags, and the options that a unit was parsed with. The Rust half is
// src/options.rs.
#pragma once

#include "unit.h"

#include "cxxlift-clang-bridge/src/options.rs.h"

#include "clang/Basic/TargetInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Options/Options.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"
#include "llvm/TargetParser/X86TargetParser.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::OptionState>::Vec() noexcept;

namespace cxxlift {

inline rust::Vec<rust::String> driver_flags() {
  const llvm::opt::OptTable &table = clang::getDriverOptTable();
  rust::Vec<rust::String> names;
  for (unsigned id = 1; id <= table.getNumOptions(); ++id) {
    llvm::opt::Option option = table.getOption(id);
    if (option.getKind() > llvm::opt::Option::UnknownClass &&
        option.hasVisibilityFlag(clang::options::ClangOption))
      names.push_back(option.getPrefixedName().str());
  }
  return names;
}

inline DriverFlag read_driver_flag(rust::Slice<const uint8_t> bytes) {
  // Empty words stand in for the values that a flag may take from the arguments after it.
  std::string word(bytes.begin(), bytes.end());
  const char *words[] = {word.c_str(), "", "", "", ""};
  llvm::opt::InputArgList list(std::begin(words), std::end(words));
  unsigned taken = 0;
  auto found = clang::getDriverOptTable().ParseOneArg(
      list, taken, llvm::opt::Visibility(clang::options::ClangOption));
  DriverFlag flag{};
  if (!found || found->getOption().getKind() <= llvm::opt::Option::UnknownClass)
    return flag;
  const llvm::opt::Option &option = found->getOption();
  flag.name = text(option.getPrefixedName());
  flag.group = text(option.getGroup().isValid() ? option.getGroup().getName() : "");
  flag.length = (found->getAlias() ? *found->getAlias() : *found).getSpelling().size();
  flag.takes_next = taken > 1;
  llvm::SmallVector<llvm::StringRef> values(found->getValues().begin(), found->getValues().end());
  llvm::copy(llvm::join(values, ","), std::back_inserter(flag.value));
  return flag;
}

inline rust::Vec<rust::String> sanitizers_in(rust::Str name) {
  clang::SanitizerSet set;
  set.Mask = clang::expandSanitizerGroups(
      clang::parseSanitizerValue(llvm::StringRef(name.data(), name.size()), true));
  llvm::SmallVector<llvm::StringRef> members;
  clang::serializeSanitizerSet(set, members);
  rust::Vec<rust::String> names;
  for (llvm::StringRef member : members)
    names.push_back(member.str());
  return names;
}

inline bool is_x86_processor(rust::Str name, bool needs_64_bits) {
  return llvm::X86::parseArchX86(llvm::StringRef(name.data(), name.size()), needs_64_bits) !=
         llvm::X86::CK_None;
}

inline void compare_language(const Unit &unit, rust::Vec<OptionState> &out) {
  using Options = clang::LangOptions;
  const Options &it = unit.context.getLangOpts();
  const clang::TargetInfo &target = unit.context.getTargetInfo();
  // Clang's defaults, but for the values that mean the same as a plain command line.
  Options usual;
  usual.CPlusPlus = true;
  usual.RTTIData = it.RTTI;
  if (it.isSignedOverflowDefined())
    usual.setSignedOverflowBehavior(Options::SOB_Defined);
  if (it.getLayoutCompatibility() == Options::LayoutCompatibilityKind::Itanium)
    usual.setLayoutCompatibility(it.getLayoutCompatibility());
  if (it.getDefaultCallingConv() == Options::DCC_CDecl)
    usual.setDefaultCallingConv(Options::DCC_CDecl);
  if (llvm::is_contained({clang::TargetInfo::SignedInt, clang::TargetInfo::UnsignedShort},
                         target.getWCharType())) {
    usual.WCharSize = it.WCharSize;
    usual.WCharIsSigned = it.WCharIsSigned;
  }
  if (&target.getLongDoubleFormat() == &llvm::APFloat::x87DoubleExtended())
    usual.LongDoubleSize = it.LongDoubleSize;

#define LANGOPT(Name, ...) out.push_back({#Name, it.Name == usual.Name});
#define ENUM_LANGOPT(Name, ...) out.push_back({#Name, it.get##Name() == usual.get##Name()});
#include "clang/Basic/LangOptions.def"
  out.push_back({"Sanitize", it.Sanitize.empty()});
  out.push_back({"OverflowPatternExclusionMask", it.OverflowPatternExclusionMask <= Options::None});
  out.push_back({"OverflowHandler", it.OverflowHandler.empty()});
  out.push_back({"SanitizeCoverage", !it.SanitizeCoverage});
  out.push_back({"CXXABI", unit.context.getCXXABIKind() == clang::TargetCXXABI::GenericItanium});
}

#define USUALLY_EMPTY(Name) out.push_back({#Name, it.Name.empty()})

inline void compare_code_generation(const clang::CodeGenOptions &it, rust::Vec<OptionState> &out) {
  clang::CodeGenOptions usual;
  usual.UseInitArray = true;
  usual.RegisterGlobalDtorsWithAtExit = false;
  if (it.hasDWARFExceptions())
    usual.setExceptionHandling(it.getExceptionHandling());
  if (it.StackAlignment == 16)
    usual.StackAlignment = 16;

#define CODEGENOPT(Name, ...) out.push_back({#Name, it.Name == usual.Name});
#define ENUM_CODEGENOPT(Name, ...) out.push_back({#Name, it.get##Name() == usual.get##Name()});
#include "clang/Basic/CodeGenOptions.def"
  out.push_back({"BBSections", it.BBSections.empty() || it.BBSections == "none"});
  out.push_back({"FloatABI", it.FloatABI.empty() || it.FloatABI == "hard"});
  USUALLY_EMPTY(CoverageDataFile);
  USUALLY_EMPTY(CoverageNotesFile);
  USUALLY_EMPTY(CudaGpuBinaryFileName);
  USUALLY_EMPTY(DefaultFunctionAttrs);
  USUALLY_EMPTY(DependentLibraries);
  USUALLY_EMPTY(LinkBitcodeFiles);
  USUALLY_EMPTY(LinkerOptions);
  USUALLY_EMPTY(LoaderReplaceableFunctionNames);
  USUALLY_EMPTY(MemoryProfileOutput);
  USUALLY_EMPTY(MSSecureHotPatchFunctionsFile);
  USUALLY_EMPTY(MSSecureHotPatchFunctionsList);
  USUALLY_EMPTY(OffloadObjects);
  USUALLY_EMPTY(OptRecordFile);
  USUALLY_EMPTY(PassPlugins);
  USUALLY_EMPTY(RecordCommandLine);
  USUALLY_EMPTY(SplitDwarfFile);
  USUALLY_EMPTY(StackUsageOutput);
  USUALLY_EMPTY(SymbolPartition);
  USUALLY_EMPTY(ThinLinkBitcodeFile);
  USUALLY_EMPTY(ThinLTOIndexFile);
  USUALLY_EMPTY(TrapFuncName);
}

// The front end judges the features that the target has. Here it is only those that it lacks.
inline void compare_target(const clang::TargetOptions &it, rust::Vec<OptionState> &out) {
  out.push_back({"FeatureMap", it.FeatureMap.lookup("sse2") && it.FeatureMap.lookup("x87")});
  out.push_back({"CodeModel", it.CodeModel == "default" || it.CodeModel == "small"});
}

inline rust::Vec<OptionState> option_states(const Unit &unit) {
  rust::Vec<OptionState> out;
  compare_language(unit, out);
  compare_code_generation(unit.compiler.getCodeGenOpts(), out);
  compare_target(unit.context.getTargetInfo().getTargetOpts(), out);
  // Clang's own program acts on these before it runs the front end.
  const clang::FrontendOptions &it = unit.compiler.getFrontendOpts();
  USUALLY_EMPTY(LLVMArgs);
  USUALLY_EMPTY(Plugins);
  USUALLY_EMPTY(TimeTracePath);
  return out;
}

#undef USUALLY_EMPTY

inline CodeShape code_shape(const Unit &unit) {
  using Options = clang::CodeGenOptions;
  const Options &code = unit.compiler.getCodeGenOpts();
  // Without -O these have their strictest values whatever the flags say.
  bool optimises = code.OptimizationLevel != 0;
  unsigned alignment = unit.context.getLangOpts().FunctionAlignment;
  CodeShape shape{};
  shape.inlines_hinted = !optimises || code.getInlining() != Options::OnlyAlwaysInlining;
  shape.inlines_others = !optimises || code.getInlining() == Options::NormalInlining;
  shape.has_leaf_frames = optimises && code.getFramePointer() == Options::FramePointerKind::All;
  shape.has_jump_tables = !code.NoUseJumpTables;
  shape.has_sibling_calls = !code.DisableTailCalls;
  shape.function_align = alignment ? uint64_t(1) << alignment : 0;
  return shape;
}

inline bool shows_warnings(const Unit &unit) {
  return !unit.compiler.getDiagnosticOpts().IgnoreWarnings;
}

} // namespace cxxlift
