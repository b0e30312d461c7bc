//! The members of `LangOptions`. One that `CodeGenOptions` also has is here alone.

use crate::verdicts::Verdict::{self, Harmless, Honoured, Refused};

pub(super) const OTHER_LANGUAGE: Verdict = Refused("the only languages are C++ and C");
pub(super) const OTHER_TARGET: Verdict =
    Refused("the only target is x86-64 Linux with the System V ABI");
pub(super) const ABI: Verdict = Refused("this variant of the ABI is not supported");
pub(super) const INSTRUMENTATION: Verdict = Refused("this instrumentation is not supported");
pub(super) const UNUSED_DEFINITIONS: Verdict = Refused("a definition that nothing uses is dropped");
pub(super) const IDLE: Verdict = Harmless("it only shapes something that is refused or warned of");
pub(super) const FOREIGN: Verdict = Harmless("it has no meaning on x86-64 Linux");
pub(super) const PERMISSION: Verdict = Harmless("it permits or tunes an optimisation");

pub(super) const ROWS: &[(Verdict, &str)] = &[
    // The preprocessor, the parser and Sema do all that these ask, and the AST shows the result.
    (
        Honoured,
        "C99 C11 C17 C23 C2y DisableKNRFunctions GNUInline CPlusPlus
         LangStd CPlusPlus11 CPlusPlus14 CPlusPlus17 CPlusPlus20 CPlusPlus23 CPlusPlus26 GNUMode
         GNUKeywords GNUCVersion GNUAsm MicrosoftExt DeclSpecKeyword Trigraphs Digraphs LineComment
         Bool WChar Char8 DollarIdents AsmPreprocessor TraditionalCPP HexFloats CXXOperatorNames
         PascalStrings ConstStrings RawStringLiterals LaxVectorConversions Coroutines
         CoroAlignedAllocation ExperimentalLibrary DoubleSquareBracketAttributes
         ExperimentalLateParseAttributes RecoveryAST RecoveryASTType POSIXThreads Static Deprecated
         AccessControl ShortEnums SizedDeallocation AlignedAllocation AlignedAllocationUnavailable
         NewAlignOverride NewInfallible CheckNew SinglePrecisionConstants FPEvalMethod
         DelayedTemplateParsing CompleteMemberPointers CXXAssumptions StrictFlexArraysLevel
         ApplePragmaPack XLPragmaPack MaxBitIntWidth MSCompatibilityVersion MSVCEnableStdcMacro
         ArrowDepth InstantiationDepth ConstexprCallDepth ConstexprStepLimit BracketDepth MaxTokens
         EnableNewConstInterp CheckConstexprFunctionBodies SpellChecking NumLargeByValueCopy
         AllowEditorPlaceholders RetainCommentsFromSystemHeaders CommentOpts EnableLifetimeSafety
         EnableLifetimeSafetyInference APINotes MacroPrefixMap UseTargetPathSeparator IsHeaderFile
         CompilingPCH CacheGeneratedPCH PCHInstantiateTemplates DumpRecordLayouts
         DumpRecordLayoutsSimple DumpRecordLayoutsCanonical DumpRecordLayoutsComplete
         ValueVisibilityMode TypeVisibilityMode InlineVisibilityHidden
         VisibilityInlinesHiddenStaticLocalVar GlobalAllocationFunctionVisibility
         AllocTokenMax AllocTokenMode",
    ),
    (Honoured, "Sanitize NoSanitizeFiles"),
    (
        Refused("it would change the layout of classes"),
        "SanitizeAddressFieldPadding:-fsanitize-address-field-padding=",
    ),
    // The front end reads these.
    (
        Honoured,
        "Exceptions CXXExceptions RTTI ThreadsafeStatics PICLevel PIE RelativeCXXABIVTables
         ElideConstructors PackStruct Freestanding NoBuiltin NoMathBuiltin NoBuiltinFuncs
         RoundingMath FPExceptionMode Float16ExcessPrecision RegisterStaticDestructors
         FunctionAlignment CharIsSigned ClangABICompat LayoutCompatibility",
    ),
    (
        Honoured,
        "StackProtector CFProtectionBranch CFProtectionReturn TrivialAutoVarInit
         TrivialAutoVarInitStopAfter TrivialAutoVarInitMaxSize",
    ),
    (
        Harmless("pointer arithmetic always wraps"),
        "PointerOverflowDefined",
    ),
    (
        Harmless("in a shared library, an exported definition can always be interposed"),
        "SemanticInterposition HalfNoSemanticInterposition",
    ),
    (
        Harmless("arithmetic always follows IEEE 754 and the source's order, and sets errno"),
        "MathErrno FastMath UnsafeFPMath ProtectParens AllowFPReassoc NoHonorNaNs NoHonorInfs
         NoSignedZero AllowRecip ApproxFunc ComplexRange DefaultFPContractMode ExpStrictFP
         FastRelaxedMath CLNoSignedZero CLUnsafeMath",
    ),
    (
        PERMISSION,
        "ExternCNoUnwind AssumeNothrowExceptionDtor ConvergentFunctions ThreadModel ForceEmitVTables
         LoopAlignment PreserveVec3Type",
    ),
    (
        Harmless("a module is refused where it is declared or imported"),
        "Modules CPlusPlusModules SkipODRCheckInGMF BuiltinHeadersInSystemModules CompilingModule
         ModulesDeclUse ModulesSearchAll ModulesStrictDeclUse ModulesValidateTextualHeaderIncludes
         ModulesErrorRecovery ImplicitModules ModulesLocalVisibility ModuleName CurrentModule
         ModuleFeatures APINotesModules SwiftVersionIndependentAPINotes",
    ),
    (
        Harmless("a block of Microsoft's assembly is refused where it stands"),
        "AsmBlocks",
    ),
    (
        Harmless("'_Defer', and a 'break' or 'continue' with a label, are refused where they stand"),
        "NamedLoops DeferTS",
    ),
    (
        Harmless("the order of the members is Sema's, and the flag that shuffles it is refused"),
        "RandstructSeed",
    ),
    (
        Harmless("it asks Clang's own back end for a listing"),
        "DumpVTableLayouts",
    ),
    (
        FOREIGN,
        "AppExt IEEE128 AltivecSrcCompat DllExportInlines PPCIEEELongDouble
         EnableAIXExtendedAltivecABI EnableAIXQuadwordAtomicsABI HexagonQdsp6Compat
         MSPointerToMemberRepresentationMethod VtorDispMode DefaultVisibilityExportMapping
         IgnoreXCOFFVisibility NoConstantCFStrings CFRuntime CFBranchLabelScheme VScaleMin VScaleMax
         VScaleStreamingMin VScaleStreamingMax FuchsiaAPILevel NoWasmOpt AtomicRemoteMemory
         AtomicFineGrainedMemory AtomicIgnoreDenormalMode NativeInt16Type NativeHalfArgsAndReturns",
    ),
    (
        IDLE,
        "ObjCDefaultSynthProperties EncodeExtendedBlockSig EncodeCXXClassTemplateSpec
         ObjCInferRelatedResultType ObjCExceptions ObjCGCBitmapPrint ObjCAutoRefCount
         ObjCWeakRuntime ObjCWeak ObjCSubscriptingLegacyRuntime ObjCDisableDirectMethodsForTesting
         ObjCRuntime ObjCConstantStringClass GC CompatibilityQualifiedIdBlockParamTypeChecking
         BlocksRuntimeOptional OpenCLVersion OpenCLCPlusPlusVersion OpenCLGenericAddressSpace
         OpenCLPipes IncludeDefaultHeader DeclareOpenCLBuiltins OpenMPExtensions OpenMPUseTLS
         OpenMPIsTargetDevice OpenMPCUDAMode OpenMPIRBuilder OpenMPCUDANumSMs OpenMPCUDABlocksPerSM
         OpenMPCUDAReductionBufNum OpenMPTargetDebug OpenMPOptimisticCollapse
         OpenMPThreadSubscription OpenMPTeamSubscription OpenMPNoThreadState
         OpenMPNoNestedParallelism OpenMPOffloadMandatory OpenMPForceUSM OMPTargetTriples
         OMPHostIRFile NoGPULib HLSLVersion HLSLStrictAvailability HLSLSpvUseUnknownImageFormat
         HLSLSpvEnableMaximalReconvergence HLSLRootSigVer HLSLRootSigOverride CUDAIsDevice
         CUDAHostDeviceConstexpr CUID GPUDeviceApproxTranscendentals GPURelocatableDeviceCode
         GPUAllowDeviceInit GPUMaxThreadsPerBlock GPUDeferDiag GPUExcludeWrongSideOverloads
         GPUDefaultStream OffloadImplicitHostDeviceTemplates OffloadingNewDriver OffloadViaLLVM
         OffloadUniformBlock SYCLVersion HIPUseNewLaunchAPI HIPStdPar HIPStdParInterposeAlloc
         BFloat16ExcessPrecision PaddingOnUnsignedFixedPoint DefaultMatrixMemoryLayout
         MaxMatrixDimension RegCall4 DLLExportVisibility NoDLLStorageClassVisibility
         ExternDeclDLLImportVisibility ExternDeclNoDLLStorageClassVisibility
         ProfileListFiles XRayAlwaysEmitCustomEvents XRayAlwaysEmitTypedEvents
         XRayAlwaysInstrumentFiles XRayNeverInstrumentFiles XRayAttrListFiles SignReturnAddressKey
         PointerAuthObjcIsa PointerAuthObjcInterfaceSel PointerAuthObjcInterfaceSelKey
         PointerAuthObjcClassROPointers PointerAuthBlockDescriptorPointers",
    ),
    (
        OTHER_LANGUAGE,
        "ObjC OpenCL OpenCLCPlusPlus CUDA HIP HLSL SYCLIsDevice SYCLIsHost",
    ),
    (
        Refused("OpenMP and OpenACC are not supported"),
        "OpenMPSimd:-fopenmp-simd OpenMP:-fopenmp OpenACC:-fopenacc",
    ),
    (
        Refused("this extension of the language is not supported"),
        "MSVCCompat:-fms-compatibility MSVolatile:-fms-volatile Borland:-fborland-extensions
         ZOSExt:-fzos-extensions Blocks:-fblocks MatrixTypes:-fenable-matrix
         FixedPoint:-ffixed-point WritableStrings:-fwritable-strings Half
         NativeHalfType:-fnative-half-type IncrementalExtensions:-fincremental-extensions
         FakeAddressSpaceMap AddressSpaceMapMangling ParseUnknownAnytype DebuggerSupport
         DebuggerCastResultToId DebuggerObjCLiteral BoundsSafety:-fexperimental-bounds-safety",
    ),
    (
        ABI,
        "WCharSize:-fwchar-type= WCharIsSigned:-fno-signed-wchar
         DoubleSize:-mdouble= LongDoubleSize:-mlong-double- AlignDouble:-malign-double
         MaxTypeAlign:-fmax-type-align= NoBitFieldTypeAlign:-fno-bitfield-type-align
         DefaultCallingConv:-fdefault-calling-conv=
         ExtendIntArgs:-fextend-arguments= CXXABI:-fc++-abi=
         OmitVTableRTTI:-fexperimental-omit-vtable-rtti RTTIData:-fno-rtti-data
         SetVisibilityForExternDecls:-fapply-global-visibility-to-externs
         VisibilityFromDLLStorageClass:-fvisibility-from-dllstorageclass",
    ),
    (Honoured, "SignedOverflowBehavior"),
    (
        Refused("every overflow is checked, whatever the code around it"),
        "OverflowPatternExclusionMask:-fsanitize-undefined-ignore-overflow-pattern=",
    ),
    (Harmless("it is the text of a mask that has its own verdict"), "OverflowPatternExclusionValues"),
    (
        Refused("an overflow can only trap, or be reported by a sanitizer"),
        "OverflowHandler:-ftrapv-handler",
    ),
    (
        Refused("this way to handle exceptions is not supported"),
        "EHAsynch:-fasync-exceptions IgnoreExceptions:-fignore-exceptions",
    ),
    (UNUSED_DEFINITIONS, "EmitAllDecls:-femit-all-decls"),
    (
        Refused("a precompiled header has no object of its own"),
        "BuildingPCHWithObjectFile ModulesCodegen:-fpch-codegen ModulesDebugInfo:-fpch-debuginfo",
    ),
    (
        INSTRUMENTATION,
        "SanitizeCoverage:-fsanitize-coverage= XRayInstrument:-fxray-instrument",
    ),
    (
        OTHER_TARGET,
        "Kernel AppleKext:-fapple-kext AltiVec ZVector ROPI RWPI Cmse SignReturnAddressScope
         BranchTargetEnforcement BranchProtectionPAuthLR GuardedControlStack
         AArch64JumpTableHardening PointerAuthIntrinsics PointerAuthCalls PointerAuthReturns
         PointerAuthIndirectGotos PointerAuthAuthTraps PointerAuthVTPtrAddressDiscrimination
         PointerAuthVTPtrTypeDiscrimination PointerAuthTypeInfoVTPtrDiscrimination
         PointerAuthFunctionTypeDiscrimination PointerAuthInitFini
         PointerAuthInitFiniAddressDiscrimination PointerAuthELFGOT",
    ),
];
