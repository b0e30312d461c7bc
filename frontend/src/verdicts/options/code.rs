//! The members of `CodeGenOptions` and `TargetOptions`, and those of `FrontendOptions` that ask
//! something of a back end.

use super::language::{
    ABI, FOREIGN, IDLE, INSTRUMENTATION, OTHER_LANGUAGE, OTHER_TARGET, PERMISSION,
    UNUSED_DEFINITIONS,
};
use crate::verdicts::Verdict::{self, Harmless, Honoured, Refused};

pub(super) const ROWS: &[(Verdict, &str)] = &[
    (
        Honoured,
        "Triple MainFileName FunctionSections DataSections Inlining FramePointer NoUseJumpTables
         SimplifyLibCalls DefaultTLSModel StackRealignment DisableTailCalls NoCommon",
    ),
    (
        Harmless("no code is known to be hot, since no profile is read"),
        "SanitizeSkipHotCutoffs",
    ),
    (Honoured, "EmitCheckPathComponentsToStrip"),
    (
        Harmless("it shapes the code of a check, and the same errors are found"),
        "SanitizeMergeHandlers SanitizeHandlerPreserveAllRegs SanitizeDebugTrapReasons
         SanitizeAnnotateDebugInfo",
    ),
    (
        Refused("a check reports to the full runtime, or traps"),
        "SanitizeMinimalRuntime:-fsanitize-minimal-runtime",
    ),
    (
        Honoured,
        "SanitizeRecover SanitizeTrap SanitizeAddressUseAfterScope SanitizeAddressUseAfterReturn
         SanitizeAddressPoisonCustomArrayCookie",
    ),
    (
        Harmless(
            "it chooses a way to register variables, and AddressSanitizer finds the same errors",
        ),
        "SanitizeAddressGlobalsDeadStripping SanitizeAddressUseOdrIndicator SanitizeAddressDtor",
    ),
    (
        Honoured,
        "SSPBufferSize StackProtectorGuard StackProtectorGuardOffset StackProtectorGuardReg
         StackProtectorGuardSymbol",
    ),
    (
        Refused("this hardening is not supported"),
        "ZeroCallUsedRegs:-fzero-call-used-regs= FunctionReturnThunks:-mfunction-return=
         SpeculativeLoadHardening:-mspeculative-load-hardening
         IndirectBranchCSPrefix:-mindirect-branch-cs-prefix",
    ),
    (
        Harmless("the code is always like this"),
        "DisableRedZone StackClashProtector FiniteLoops AssumeUniqueVTables NoExecStack
         IndirectTlsSegRefs",
    ),
    (
        Honoured,
        "RelaxedAliasing NullPointerIsValid AssumeSaneOperatorNew",
    ),
    (
        Harmless("position-independent code is right in any program"),
        "RelocationModel DirectAccessExternalData",
    ),
    (
        Harmless("a call through the PLT, or through __tls_get_addr, reaches the same place"),
        "NoPLT EnableTLSDESC",
    ),
    (
        Harmless("unwind tables are always written, and cost only space"),
        "UnwindTables EmitDwarfUnwind ForceDwarfFrameSection Dwarf2CFIAsm",
    ),
    (
        Harmless("the level is the one in the back end's own options"),
        "OptimizationLevel OptimizeSize",
    ),
    (
        PERMISSION,
        "CXXCtorDtorAliases MergeAllConstants MergeFunctions LessPreciseFPMAD LimitFloatPrecision
         Reciprocals FPDenormalMode FP32DenormalMode ExperimentalStrictFloatingPoint PointerTBAA
         StructPathTBAA NewStructPathTBAA StrictEnums StrictVTablePointers PassByValueIsNoAlias
         FineGrainedBitfieldAccesses UseRegisterSizedBitfieldAccess InterchangeLoops FuseLoops
         UnrollLoops RerollLoops VectorizeLoop VectorizeSLP VecLib PreferVectorWidth
         InlineMaxStackSize DevirtualizeSpeculatively WholeProgramVTables VirtualFunctionElimination
         LTOVisibilityPublicStd PrepareForLTO PrepareForThinLTO LTOUnit FatLTO EnableSplitLTOUnit
         UnifiedLTO UniqueSourceFileIdentifier SplitMachineFunctions PartitionStaticDataSections
         ProfileUse ProfileInstrumentUsePath ProfileRemappingFile ProfileSampleAccurate
         SampleProfileFile MemoryProfileUsePath PseudoProbeForProfiling SkipRaxSetup Addrsig
         ExtendVariableLiveness TuneCPU",
    ),
    (
        Harmless("its features are judged one by one"),
        "CPU Features FeaturesAsWritten FPMath",
    ),
    (
        Harmless("it bears only on the workings of Clang's own back end"),
        "DisableIntegratedAS ClearASTBeforeBackend DisableFree DiscardValueNames DisableLLVMPasses
         DisableLifetimeMarkers DisableO0ImplyOptNone EnableNoundefAttrs DebugPassManager DebugPass
         EmitDeclMetadata EmitLLVMUseLists VerifyModule VerifyEach TimePasses TimePassesPerRun
         TimePassesJson TimePassesStatsFile SaveTempsFilePrefix PassBuilderCallbacks
         EnableDIPreservationVerify DIBugsReportFilePath AsmVerbose PreserveAsmComments
         OutputAsmVariant NoDwarfDirectoryAsm Argv0 CommandLineArgs CmdArgs",
    ),
    (
        Harmless("it asks for a diagnostic of Clang's own back end, and changes no program"),
        "WarnStackSize MisExpect DiagnosticsMisExpectTolerance DiagnosticsWithHotness
         DiagnosticsHotnessThreshold OptimizationRemark OptimizationRemarkMissed
         OptimizationRemarkAnalysis FatalWarnings NoWarn",
    ),
    (
        Harmless("it changes the form of the object, and nothing that a linker makes of it"),
        "Crel RelaxAll X86RelaxRelocations X86Sse2Avx SaveTempLabels EmitVersionIdentMetadata
         UniqueSectionNames SeparateNamedSections BinutilsVersion LinkerVersion",
    ),
    (
        Harmless("a pragma that names a library has a verdict of its own"),
        "Autolink",
    ),
    (
        Harmless("debug information follows the back end's own options, and changes no code"),
        "DebugInfo DwarfVersion DebugCompilationDir DebugPrefixMap ObjectFilenameForDebug
         DwarfDebugFlags CompressDebugSections NoInlineLineTables DebugStrictDwarf
         DebugOmitUnreferencedMethods AssignmentTrackingMode DebugKeyInstructions DebugColumnInfo
         DebugCallSiteInfo EmitCallSiteInfo DebugTypeExtRefs DebugExplicitImport DebugSrcHash
         DebugFwdTemplateParams DebugSimpleTemplateNames MacroDebugInfo DebugInfoMacroExpansionLoc
         DebuggerTuning DebugInfoForProfiling DebugTemplateAlias DebugNameTable
         DebugRangesBaseAddress DebugStructorDeclLinkageNames",
    ),
    (
        FOREIGN,
        "ImplicitMapSyms AutoImport Backchain XCOFFReadOnlyPointers AllTocData
         TocDataVarsUserSpecified NoTocDataVars EmitCompactUnwindNonCanonical TlsGuards PackedStack
         IncrementalLinkerCompatible MipsMsa NoTypeCheck PPCUseFullRegisterNames
         StructReturnConvention NumRegisterParameters SmallDataLimit TLSSize StackProbeSize
         NoStackArgProbe ForceAAPCSBitfieldLoad AAPCSBitfieldWidth SaveRegParams
         EmitIEEENaNCompliantInsts AMDGPUExpandWaitcntProfiling SwiftAsyncFramePointer
         ImportCallOptimization StaticClosure WinX64EHUnwindV2 AsSecureLogFile ABI EABIVersion
         ForceEnableInt128 NVPTXUseShortPointers CodeObjectVersion AMDGPUPrintfKindVal SDKVersion
         DarwinTargetVariantTriple DarwinTargetVariantSDKVersion",
    ),
    (
        IDLE,
        "ObjCAutoRefCountExceptions ObjCDispatchMethod ObjCConvertMessagesToRuntimeCalls
         ObjCAvoidHeapifyLocalBlocks ObjCDirectPreconditionThunk NoEscapingBlockTailCalls
         DisableBlockSignatureString EmitOpenCLArgMetadata OpenCLCorrectlyRoundedDivSqrt
         OpenCLFeaturesMap OpenCLExtensionsAsWritten HIPCorrectlyRoundedDivSqrt HIPSaveKernelArgName
         HostTriple ResMayAlias AllResourcesBound DxilValidatorVersion HLSLEntry PointerAuth
         UniqueBasicBlockSectionNames LargeDataThreshold LinkBitcodePostopt XRayIgnoreLoops
         XRayFunctionIndex XRayShared XRayInstructionThreshold XRayTotalFunctionGroups
         XRaySelectedFunctionGroup XRayInstrumentationBundle PatchableFunctionEntryOffset
         PatchableFunctionEntrySection CallFEntry MNopMCount RecordMCount AtomicProfileUpdate
         ContinuousProfileSync ProfileTotalFunctionGroups ProfileSelectedFunctionGroup
         ProfileFilterFiles ProfileExcludeFiles InstrProfileOutput DumpCoverageMapping MCDCCoverage
         MCDCMaxConds MCDCMaxTVs CoverageVersion CoverageCompilationDir CoveragePrefixMap
         SanitizeMemoryTrackOrigins
         SanitizeMemoryParamRetval SanitizeMemoryUseAfterDtor SanitizeCfiCrossDso
         SanitizeCfiICallGeneralizePointers
         SanitizeCfiICallNormalizeIntegers SanitizeCfiCanonicalJumpTables SanitizeKcfiArity
         SanitizeKcfiHash SanitizeCoverageNoPrune SanitizeCoverageStackDepthCallbackMin
         SanitizeCoverageAllowlistFiles SanitizeCoverageIgnorelistFiles
         SanitizeMetadataIgnorelistFiles SanitizeAllocTokenFastABI SanitizeAllocTokenExtended
         SanitizeStats AllowRuntimeCheckSkipHotCutoff TimeTraceGranularity OptRecordPasses
         OptRecordFormat SplitDwarfOutput SplitDwarfInlining CodeViewGHash CodeViewCommandLine",
    ),
    (
        INSTRUMENTATION,
        "InstrumentFunctions:-finstrument-functions
         InstrumentFunctionsAfterInlining:-finstrument-functions-after-inlining
         InstrumentFunctionEntryBare:-finstrument-function-entry-bare InstrumentForProfiling:-pg
         XRayInstrumentFunctions:-fxray-instrument HotPatch:-fms-hotpatch JMCInstrument:-fjmc
         PatchableFunctionEntryCount:-fpatchable-function-entry= CoverageMapping:-fcoverage-mapping
         ProfileInstr:-fprofile-generate CoverageDataFile:-fprofile-arcs
         CoverageNotesFile:-ftest-coverage MemoryProfileOutput:-fmemory-profile SanitizeCoverageType
         SanitizeCoverageIndirectCalls SanitizeCoverageTraceBB SanitizeCoverageTraceCmp
         SanitizeCoverageTraceDiv SanitizeCoverageTraceGep SanitizeCoverage8bitCounters
         SanitizeCoverageTracePC SanitizeCoverageTracePCGuard SanitizeCoverageInline8bitCounters
         SanitizeCoverageInlineBoolFlag SanitizeCoveragePCTable SanitizeCoverageControlFlow
         SanitizeCoverageStackDepth SanitizeCoverageTraceLoads SanitizeCoverageTraceStores
         SanitizeBinaryMetadataCovered SanitizeBinaryMetadataAtomics SanitizeBinaryMetadataUAR",
    ),
    (
        ABI,
        "CXAAtExit:-fno-use-cxa-atexit UseInitArray:-fno-use-init-array EmulatedTLS:-femulated-tls
         RegisterGlobalDtorsWithAtExit:-fregister-global-dtors-with-atexit
         ExceptionHandling:-fsjlj-exceptions EnableSegmentedStacks:-fsplit-stack
         StackAlignment:-mstack-alignment= CtorDtorReturnThis:-fctor-dtor-return-this
         ForbidGuardVariables:-fforbid-guard-variables
         UniqueInternalLinkageNames:-funique-internal-linkage-names",
    ),
    (
        Refused("the code is in the small model, and uses SSE2 and the x87"),
        "CodeModel:-mcmodel= SoftFloat:-msoft-float FloatABI:-mfloat-abi=
         NoImplicitFloat:-mno-implicit-float FeatureMap:-mno-sse2",
    ),
    (
        Refused("what C++ leaves undefined is given no other meaning"),
        "StrictReturn:-fno-strict-return StrictFloatCastOverflow:-fno-strict-float-cast-overflow
         TrapFuncName:-ftrap-function=",
    ),
    (
        Refused("inline assembly is in AT&T syntax"),
        "InlineAsmDialect:-masm=",
    ),
    (
        UNUSED_DEFINITIONS,
        "KeepStaticConsts:-fkeep-static-consts
         KeepPersistentStorageVariables:-fkeep-persistent-storage-variables",
    ),
    (
        Refused("the object has no such sections"),
        "NoZeroInitializedInBSS:-fno-zero-initialized-in-bss BBSections:-fbasic-block-sections=
         BBAddrMap:-fbasic-block-address-map CallGraphSection:-fexperimental-call-graph-section
         EmitSFrameUnwind:--gsframe SymbolPartition:-fsymbol-partition=
         DependentLibraries:--dependent-lib= LinkerOptions:--linker-option=",
    ),
    (
        Refused("there is no LLVM back end to pass this to"),
        "LLVMArgs:-mllvm Plugins:-fplugin= PassPlugins:-fpass-plugin= EmbedBitcode:-fembed-bitcode
         LinkBitcodeFiles:-mlink-bitcode-file ThinLTOIndexFile:-fthinlto-index=
         ThinLinkBitcodeFile:-fthin-link-bitcode= DefaultFunctionAttrs:-default-function-attr",
    ),
    (OTHER_LANGUAGE, "CudaGpuBinaryFileName OffloadObjects"),
    (
        OTHER_TARGET,
        "ControlFlowGuard ControlFlowGuardNoChecks EHContGuard LoaderReplaceableFunctionNames
         MSSecureHotPatchFunctionsFile MSSecureHotPatchFunctionsList",
    ),
];
