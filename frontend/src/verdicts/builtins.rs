//! What becomes of each builtin function.
//!
//! A call that Clang can fold to a number needs no verdict. `body::builtin` expands the others that
//! are honoured, or calls the C library's function of that name.

use cxxlift_abi::{Error, Result};
use cxxlift_lowering::is_intrinsic;

use super::Verdict::{Harmless, Honoured, Refused};
use super::table::Table;

pub(super) static TABLE: Table = Table::new(&[
    // The C library's functions, some of which are expanded.
    (
        Honoured,
        "{,__builtin_}{,c}{,a}{cos,sin,tan}{,h}{,f,l} __builtin_{,a}{cos,sin,tan}{,h}f128
         {,__builtin_}c{abs,arg,exp,imag,log,onj,pow,proj,real,sqrt}{,f,l}
         {,__builtin_}{atan2,cbrt,ceil,copysign,erf,erfc,exp,exp2,expm1,fabs,fdim,floor}{,f,l}
         {,__builtin_}{fma,fmax,fmaximum_num,fmin,fminimum_num,fmod,frexp,hypot,ilogb}{,f,l}
         {,__builtin_}{ldexp,lgamma,llrint,llround,log,log10,log1p,log2,logb,lrint}{,f,l}
         {,__builtin_}{lround,modf,nan,nearbyint,nextafter,nexttoward,pow,remainder}{,f,l}
         {,__builtin_}{remquo,rint,round,roundeven,scalbln,scalbn,sincos,sqrt,tgamma}{,f,l}
         {,__builtin_}trunc{,f,l} __builtin_exp10{,f,l} {,__}finite{,f,l}
         __builtin_{atan2,cbrt,ceil,copysign,erf,erfc,exp,exp10,exp2,expm1,fabs,fdim,floor,fma}f128
         __builtin_{fmax,fmaximum_num,fmin,fminimum_num,fmod,frexp,hypot,ilogb,ldexp,lgamma}f128
         __builtin_{llrint,llround,log,log10,log1p,log2,logb,lrint,lround,modf,nan,nearbyint}f128
         __builtin_{nextafter,pow,remainder,remquo,rint,round,roundeven,scalbln}f128
         __builtin_{scalbn,sincos,sqrt,tgamma,trunc}f128
         {,__builtin_}{abort,abs,labs,llabs,alloca,bcmp,bcopy,bzero,calloc,free,malloc,realloc}
         {,__builtin_}{index,rindex,memchr,memcmp,memcpy,memmove,mempcpy,memset,stpcpy,stpncpy}
         {,__builtin_}str{casecmp,cat,chr,cmp,cpy,cspn,dup,len,ncasecmp,ncat,ncmp,ncpy,ndup,pbrk}
         {,__builtin_}str{rchr,spn,str} {,__builtin_}w{memchr,memcmp,memcpy,memmove}
         {,__builtin_}wcs{chr,cmp,len,ncmp} {,__builtin_}{,v}{,f,s}{printf,scanf}
         {,__builtin_}{,v}snprintf __builtin___{,v}{,f,s,sn}printf_chk
         __builtin___{memccpy,memcpy,memmove,mempcpy,memset,stpcpy,stpncpy}_chk
         __builtin___str{,l,n}{cat,cpy}_chk {,__builtin_}va_{copy,end,start}
         is{alnum,alpha,blank,cntrl,digit,graph,lower,print,punct,space,upper,xdigit} to{lower,upper}
         strto{d,f,k,l,ld,ll,ul,ull} str{error,xfrm} aligned_alloc memalign memccpy f{open,read,write}
         {,_}exit _Exit {,_,sig}{set,long}jmp __sigsetjmp getcontext vfork pthread_create",
    ),
    // The same for `_Float16`, by the function of a wider type.
    (
        Honoured,
        "__builtin_{acos,asin,atan,atan2,ceil,copysign,cos,cosh,exp,exp10,exp2,floor,fma,fmax}f16
         __builtin_{fmaximum_num,fmin,fminimum_num,fmod,frexp,ldexp,log,log10,log2,nan,pow,rint}f16
         __builtin_{round,roundeven,sin,sincos,sinh,sqrt,tan,tanh,trunc}f16",
    ),
    // Functions of other systems' libraries. A program that declares one gets a call of it.
    (
        Honoured,
        "__{cos,sin,tan}pi{,f} __exp10{,f} _Block_object_{assign,dispose} _byteswap_{uint64,ulong,ushort}
         _setjmpex savectx",
    ),
    // Of `std`.
    (
        Honoured,
        "{,__}addressof as_const forward{,_like} move{,_if_noexcept}",
    ),
    // Numbers and bits.
    (
        Honoured,
        "__builtin_{add,sub,mul}_overflow __builtin_{s,u}{add,sub,mul}{,l,ll}_overflow
         __builtin_{addc,subc}{,b,s,l,ll} __builtin_{align_down,align_up,is_aligned}
         __builtin_bswap{16,32,64,g} __builtin_{bitreverse,rotateleft,rotateright}{8,16,32,64}
         __builtin_{clrsb,ffs,parity}{,l,ll} __builtin_{clz,ctz}{,s,l,ll,g} __builtin_popcount{,l,ll,g}
         __builtin_{huge_val,inf}{,f,l,f16,f128} __builtin_{complex,fabsf16,flt_rounds,fpclassify}
         __builtin_is{finite,fpclass,inf,inf_sign,nan,normal,signaling,subnormal,zero}
         __builtin_is{greater,greaterequal,less,lessequal,lessgreater,unordered}
         __builtin_{powi,signbit}{,f,l} __builtin_{convertvector,shufflevector}
         __builtin_elementwise_{abs,add_sat,sub_sat,bitreverse,clzg,ctzg,popcount,fshl,fshr}
         __builtin_elementwise_{max,min}{,num,imum,imumnum} __builtin_elementwise_{,a}{cos,sin,tan}
         __builtin_elementwise_{atan2,cosh,sinh,tanh,exp,exp2,exp10,log,log2,log10,pow,sqrt,fma,fmod}
         __builtin_elementwise_{canonicalize,copysign,ldexp,ceil,floor,nearbyint,rint,round,roundeven}
         __builtin_elementwise_trunc __builtin_reduce_{add,mul,and,or,xor,max,min,maximum,minimum}",
    ),
    // Memory, control and the language's own support.
    (
        Honoured,
        "__builtin_alloca{_uninitialized,_with_align,_with_align_uninitialized} __builtin_addressof
         __builtin_{memcpy,memset}_inline __builtin_{char_memchr,function_start,launder,trivially_relocate}
         __builtin_{,dynamic_}object_size __builtin_operator_{new,delete} __builtin_{c23_va,stdarg}_start
         __builtin_{classify_type,constant_p,invoke,is_constant_evaluated,is_within_lifetime}
         __builtin_{debugtrap,trap,unreachable,verbose_trap} __builtin_{frame,return}_address
         __builtin_{extract,frob}_return_addr __builtin_nondeterministic_value
         __builtin_cpu_{init,is,supports} __builtin_coro_{align,destroy,done,frame,free,noop,promise,resume,size}",
    ),
    // Frames and threads.
    (
        Honoured,
        "__builtin_{dwarf_cfa,extend_pointer,longjmp,setjmp,thread_pointer,unwind_init}
         __builtin_ms_va_{copy,end,start}",
    ),
    // Atomic operations.
    (
        Honoured,
        "__atomic_fetch_{add,and,max,min,nand,or,sub,xor} __atomic_{add,and,max,min,nand,or,sub,xor}_fetch
         __atomic_{compare_exchange,exchange,load,store}{,_n} __atomic_{clear,test_and_set}
         __{,c11_}atomic_{is_lock_free,signal_fence,thread_fence} __atomic_always_lock_free
         __c11_atomic_fetch_{add,and,max,min,nand,or,sub,xor} __c11_atomic_{exchange,init,load,store}
         __c11_atomic_compare_exchange_{strong,weak} __sync_synchronize __sync_fetch_and_{max,min}
         __sync_fetch_and_{add,and,nand,or,sub,xor}{,_1,_2,_4,_8,_16}
         __sync_{add,and,nand,or,sub,xor}_and_fetch{,_1,_2,_4,_8,_16}
         __sync_{bool_compare_and_swap,val_compare_and_swap,swap}{,_1,_2,_4,_8,_16}
         __sync_lock_{release,test_and_set}{,_1,_2,_4,_8,_16}",
    ),
    // The x86 intrinsics that are not in the table behind `is_intrinsic`.
    (
        Honoured,
        "__builtin_ia32_undef{128,256,512} __builtin_ia32_{lzcnt,tzcnt}_u{16,32,64}
         __builtin_ia32_vec_ext_v{16qi,32qi,4hi,8hi,16hi,4si,8si,2di,4di,4sf}
         __builtin_ia32_vec_set_v{16qi,32qi,4hi,8hi,16hi,4si,8si,2di,4di}
         __builtin_ia32_{addcarryx,subborrow}_u{32,64}
         __builtin_ia32_reduce_f{add,mul,min,max}_{pd512,ps512,ph128,ph256,ph512}
         _mm_{clflush,lfence,mfence,pause,sfence,getcsr,setcsr} __rdtsc",
    ),
    (Honoured, "__builtin_allow_{runtime,sanitize}_check"),
    (
        Harmless("it is a hint, and its operands are still evaluated"),
        "__builtin_{expect,expect_with_probability,unpredictable,prefetch,assume_aligned} _mm_prefetch
         _m_prefetch{,w}         __builtin_nontemporal_{load,store}",
    ),
    (
        Harmless("it is a promise that an optimiser may use"),
        "__builtin_assume{,_dereferenceable,_separate_storage}",
    ),
    (
        Harmless("x86 keeps its caches coherent, and no MMX register is ever used"),
        "__builtin___clear_cache __builtin_ia32_emms",
    ),
    (
        Refused("AVX10.2, MOVRS, USER_MSR, the later parts of AMX and `__tile1024i` are not implemented"),
        "__builtin_ia32_*",
    ),
    (
        Refused("there are no matrices, and no vectors of `bool`"),
        "__builtin_{masked,matrix}_*",
    ),
    (
        Refused("the C library has no such function"),
        "__builtin_nans* __builtin_nexttowardf128 __builtin_sincospi*",
    ),
    (
        Refused("it needs control of the frame or of the unwinder"),
        "__builtin_{call_with_static_chain,dwarf_sp_column,eh_return,eh_return_data_regno}
         __builtin_{init_dwarf_reg_size_table,stack_address}
         __builtin_coro_* __builtin___get_unsafe_stack_*",
    ),
    (
        Refused("it is not implemented"),
        "__arithmetic_fence __atomic_fetch_{udec,uinc} __sync_fetch_and_{umax,umin} __warn_memset_zero_len
         __builtin_{annotation,canonicalize*,counted_by_ref}
         __builtin_{dump_struct,get_vtable_pointer,infer_alloc_token,readcyclecounter}
         __builtin_{readsteadycounter,set_flt_rounds} __xray_*",
    ),
    (
        Refused("it is Microsoft's"),
        "_AddressOfReturnAddress _BitScan* _Interlocked* _interlocked* _ReturnAddress _bittest*
         _{Read,ReadWrite,Write}Barrier {_,__}{abnormal_termination,exception_code,exception_info}
         __GetExceptionInfo __{annotation,assume,cpuid,cpuidex,debugbreak,emul,emulu,fastfail}
         __{faststorefence,int2c,mulh,noop,shiftleft128,shiftright128,stosb,ud2,umulh,va_start}
         __iso_volatile_* __lzcnt* __popcnt* __read{f,g}s* _alloca _lrot{l,r} _rot{l,r}* _{,u}mul128
         _x{get,set}bv",
    ),
    (
        Refused("it belongs to another language or target"),
        "NSLog{,v} objc_* __builtin_objc_* __builtin___{CF,NS}StringMakeConstantString __builtin_os_log_*
         __builtin_ptrauth_* __builtin_preserve_access_index __builtin_hlsl_* __builtin_get_spirv_*
         __builtin_get_device_side_mangled_name __builtin_{load,store}_half* __{hip,opencl,scoped}_atomic_*
         {,sub_group_,work_group_}{commit,reserve}_{read,write}_pipe {read,write}_pipe get_pipe_*
         enqueue_kernel get_kernel_* to_{global,local,private}",
    ),
]);

/// The name under which the builder may know a builtin as an x86 intrinsic.
pub(crate) fn intrinsic_name(builtin: &str) -> Option<&str> {
    match builtin {
        "__rdtsc" => Some("rdtsc"),
        "_mm_getcsr" => Some("stmxcsr"),
        "_mm_setcsr" => Some("ldmxcsr"),
        _ => (builtin.strip_prefix("__builtin_ia32_")).or(builtin.strip_prefix("_mm_")),
    }
}

/// Fails if a call of the builtin is refused.
pub(crate) fn check(name: &str) -> Result<()> {
    if name
        .strip_prefix("__builtin_ia32_")
        .is_some_and(is_intrinsic)
    {
        return Ok(());
    }
    let refusal = TABLE.refusal(name, format_args!("the builtin '{name}'"));
    refusal.map_or(Ok(()), |message| Err(Error::new(message)))
}
