//! What becomes of each attribute, by Clang's name for it.
//!
//! Those of a declaration are judged when it is imported, so a header may declare anything that the
//! unit does not use. A type that an attribute has changed is also refused as a type.

use cxxlift_abi::Target;
use cxxlift_clang_bridge::Attribute;
use cxxlift_itanium::Rule;

use super::Verdict::{Harmless, Honoured, Refused};
use super::table::Table;

pub(super) static TABLE: Table = Table::new(&[
    // The front end reads these. On a statement, `always_inline` and `noinline` are only hints.
    (
        Honoured,
        "Alias Aligned AlwaysInline AsmLabel Cleanup CodeSeg Cold Constructor Destructor Error GCCStruct
         GNUInline InitPriority MaxFieldAlignment MSStruct NoBuiltin NoInline NoThrow NoUniqueAddress
         OptimizeNone Packed PragmaClang{BSS,Data,Relro,Rodata,Text}Section Retain ReturnsTwice
         Section SelectAny StrictFP TLSModel Used Weak WeakImport WeakRef X86ForceAlignArgPointer",
    ),
    (Honoured, "Likely Unlikely"),
    // These shape a call or a frame.
    (Honoured, "DisableTailCalls MSABI MustTail Naked NotTailCalled"),
    (Honoured, "DisableSanitizerInstrumentation NoSanitize"),
    // These exempt a function from `-finstrument-functions` and from coverage.
    (Honoured, "NoInstrumentFunction NoProfileFunction"),
    // These bear on hardening.
    (
        Honoured,
        "AllocSize AnyX86NoCfCheck NoStackProtector NoTrivialAutoVarInit Uninitialized",
    ),
    // These permit or forbid optimisations. `Restrict` is `malloc`.
    (Honoured, "Const LoopHint MayAlias Pure Restrict"),
    // Only C has a use for these.
    (Honoured, "Common NoCommon TransparentUnion"),
    // Sema turns these into a type, a name, a linkage or another answer that the front end asks for.
    (
        Honoured,
        "AbiTag AlwaysDestroy Builtin {C11,CXX11,}NoReturn CDecl ConstInit EnableIf
         ExcludeFromExplicitInstantiation ExtVectorType Final InternalLinkage Mode NoDestroy
         Overloadable Ptr64 SysVABI Thread TrivialABI TypeVisibility UsingIfExists Visibility",
    ),
    (
        Harmless("it only changes what Clang or its tools report"),
        "{Acquire,Assert,Release,Requires,TryAcquire,Reentrant,}Capability Acquired{After,Before}
         {Acquire,Release,Use}Handle Allocating AnalyzerNoReturn Annotate AnnotateType
         ArgumentWithTypeTag Availability AvailableOnlyInDefaultEvalMethod Blocking CallableWhen
         CalledOnce Consumable{,AutoCast,SetOnRead} Coro{,Disable}LifetimeBound CoroReturnType
         CoroWrapper Deprecated DiagnoseAsBuiltin DiagnoseIf EnforceTCB{,Leaf} EnumExtensibility
         ExplicitInit ExternalSourceSymbol FallThrough FlagEnum Format{,Arg,Matches}
         {,Pt}Guarded{By,Var} InferredNoReturn Lifetime{Bound,CaptureBy} LockReturned LocksExcluded
         MIGServerRoutine MSConstexpr NoDeref NoSpecializations NoThreadSafetyAnalysis
         Non{Allocating,Blocking,String} Override Owner Ownership {Param,Return,Set,Test}Typestate
         Pointer PreferredName ReadOnlyPlacement Reinitializes ScopedLockable Sentinel Suppress
         Type{NonNull,NullUnspecified,Nullable,NullableResult} TypeTagForDatatype Unavailable
         UnsafeBufferUsage Unused WarnUnused{,Result}",
    ),
    (
        Harmless("it is a promise that an optimiser may use"),
        "AlignValue AllocAlign AssumeAligned CXXAssume Callback CarriesDependency
         CoroAwaitElidable{,Argument} CoroOnlyDestroyWhenComplete {Counted,Sized}By{,OrNull} Leaf
         LoaderUninitialized MallocSpan MaybeUndef ModularFormat MSAllocator NoAlias NoEscape NonNull
         OMPAssume ReturnsNonNull",
    ),
    (
        Harmless("it is a hint about speed or size"),
        "CodeAlign Flatten Hot MinSize MinVectorWidth NoMerge NoUwtable",
    ),
    (
        Harmless("it turns off something that is never done"),
        "CFICanonicalJumpTable CFISalt CFIUncheckedCallee
         LTOVisibilityPublic
         NoRandomizeLayout NoSpeculativeLoadHardening NoSplitStack
         XRayInstrument XRayLogArgs",
    ),
    (
        Harmless("it only changes what a debugger shows"),
        "Artificial BTFDeclTag BTFTypeTag NoDebug PreferredType StandaloneDebug",
    ),
    (
        Harmless("it means nothing on x86-64 Linux, with Clang either"),
        "AlignNatural Atomic CFGuard Convergent NoConvergent NoDuplicate EmptyBases FastCall
         LayoutVersion MSInheritance MSNoVTable MSVtorDisp OpenCLUnrollHint Pascal RandomizeLayout
         StdCall ThisCall Uuid VecReturn",
    ),
    (
        Harmless("it describes the declaration to Objective-C or Swift"),
        "ArcWeakrefUnavailable CF{AuditedTransfer,Consumed,ReturnsNotRetained,ReturnsRetained}
         CFUnknownTransfer IB{Action,Outlet,OutletCollection} NS{Consumed,ConsumesSelf,ErrorDomain}
         NSReturns{Autoreleased,NotRetained,Retained} OS{Consumed,ConsumesThis}
         OSReturns{NotRetained,Retained,RetainedOnNonZero,RetainedOnZero}
         ObjC{Boxable,Bridge,BridgeMutable,BridgeRelated,IndependentClass,InertUnsafeUnretained}
         ObjCNSObject Swift{Async,AsyncName,Attr,Bridge,BridgedTypedef,Name,NewType,Private}
         Swift{AsyncError,Error,ImportAsNonGeneric,ImportPropertyAsAccessors,Nullability,Type}
         SwiftVersioned{Addition,Removal}",
    ),
    (
        Refused("only the System V and Microsoft calling conventions are implemented"),
        "AnyX86Interrupt AnyX86NoCallerSavedRegisters IntelOclBicc PassObjectSize
         Preserve{All,Most,None} RegCall Swift{AsyncCall,AsyncContext,Call,Context}
         Swift{ErrorResult,IndirectResult} VectorCall",
    ),
    (Honoured, "IFunc Target TargetClones"),
    (
        Refused("versions of a function are made with `target` or `target_clones`"),
        "CPUDispatch CPUSpecific TargetVersion",
    ),
    (
        Refused("no such code is inserted"),
        "FunctionReturnThunks PatchableFunctionEntry SpeculativeLoadHardening StrictGuardStackCheck
         ZeroCallUsedRegs",
    ),
    (
        Refused("every pointer is 64 bits, in one address space and the small code model"),
        "AddressSpace CodeModel Ptr32 SPtr UPtr",
    ),
    (
        Refused("classes are laid out only by the Itanium ABI"),
        "AlignMac68k",
    ),
    (
        Refused("it belongs to another language"),
        "Blocks CUDA* CapturedRecord ClspvLibclcBuiltin DeviceKernel HIPManaged HLSL* OMP*
         ObjC* OpenACC* OpenCL* ReqdWorkGroupSize RootSignature SYCL* SwiftObjCMembers VecTypeHint
         WorkGroupSizeHint",
    ),
    (
        Refused("it belongs to another target"),
        "AArch64* AMDGPU* ARM* AVR* Arm* BPF* BuiltinAlias Cmse* DLL* HybridPatchable InitSeg M68k*
         MSP430Interrupt {,No}MicroMips Mips* NoMips16 Pcs PointerAuth RISCV*
         VTablePointerAuthentication WebAssembly*",
    ),
]);

/// The attributes that the parser knows by other names than the AST does, or that only make a type.
/// This decides what the feature tests say of them.
pub(super) static PARSED: Table = Table::new(&[
    (
        Honoured,
        "Lockable NoSanitize{Address,Memory,Thread} VectorSize",
    ),
    (
        Refused("what it makes is refused"),
        "ArmSveVectorBits Interrupt MatrixType Neon{,Poly}VectorType OpenCLNoSVM RISCVRVVVectorBits
         Regparm",
    ),
]);

/// The spellings of the honoured attributes that a target does without. g++ ignores these, and a
/// header that has them would mean something else to its objects than to ours.
pub(crate) fn ignored_in(target: Target) -> &'static [&'static str] {
    match Rule::IGNORED_ATTRIBUTES.holds(target) {
        true => &[
            "trivial_abi",
            "type_visibility",
            "exclude_from_explicit_instantiation",
        ],
        false => &[],
    }
}

/// The hardening attributes of g++ that Clang lacks, and that the bridge refuses as it parses them. Their
/// feature tests say no. So does that of `optimize`, of which only some options have an effect.
pub(crate) const GCC_ONLY: &[&str] = &["hardbool", "indirect_branch", "optimize", "strub"];

/// The error for an attribute, if it is refused.
pub(crate) fn refusal(attribute: &Attribute<'_>) -> Option<String> {
    let what = format_args!("the attribute '{}'", attribute.spelling);
    TABLE.refusal(attribute.name, what)
}
