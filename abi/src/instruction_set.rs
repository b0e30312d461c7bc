//! The extensions of x86-64 that code may use.

use std::fmt;

use crate::{Bytes, Error, Result};

/// Each extension by the name that g++ and Clang give it, and those that it cannot be had without.
const EXTENSIONS: &[(&str, &str)] = &[
    ("avx", "sse4.2"),
    ("avx512f", "avx2 f16c fma"),
    ("adx", ""),
    ("aes", ""),
    ("amx-bf16", "amx-tile"),
    ("amx-complex", "amx-tile"),
    ("amx-fp16", "amx-tile"),
    ("amx-int8", "amx-tile"),
    ("amx-tile", ""),
    (
        "avx10.1",
        "avx512bf16 avx512bitalg avx512cd avx512dq avx512fp16 avx512ifma avx512vbmi avx512vbmi2
         avx512vl avx512vnni avx512vpopcntdq",
    ),
    ("avx2", "avx"),
    ("avx512bf16", "avx512bw"),
    ("avx512bitalg", "avx512bw"),
    ("avx512bw", "avx512f"),
    ("avx512cd", "avx512f"),
    ("avx512dq", "avx512f"),
    ("avx512fp16", "avx512bw"),
    ("avx512ifma", "avx512f"),
    ("avx512vbmi", "avx512bw"),
    ("avx512vbmi2", "avx512bw"),
    ("avx512vl", "avx512f"),
    ("avx512vnni", "avx512f"),
    ("avx512vp2intersect", "avx512f"),
    ("avx512vpopcntdq", "avx512f"),
    ("avxifma", "avx2"),
    ("avxneconvert", "avx2"),
    ("avxvnni", "avx2"),
    ("avxvnniint16", "avx2"),
    ("avxvnniint8", "avx2"),
    ("bmi", ""),
    ("bmi2", ""),
    ("cldemote", ""),
    ("clflushopt", ""),
    ("clwb", ""),
    ("clzero", ""),
    ("cmpccxadd", ""),
    ("crc32", ""),
    ("cx16", ""),
    ("enqcmd", ""),
    ("f16c", "avx"),
    ("fma", "avx"),
    ("fma4", "avx sse4a"),
    ("fsgsbase", ""),
    ("gfni", ""),
    ("hreset", ""),
    ("invpcid", ""),
    ("kl", ""),
    ("lwp", ""),
    ("lzcnt", ""),
    ("movbe", ""),
    ("movdir64b", ""),
    ("movdiri", ""),
    ("mwaitx", ""),
    ("pclmul", ""),
    ("pconfig", ""),
    ("pku", ""),
    ("popcnt", ""),
    ("prefetchi", ""),
    ("prfchw", ""),
    ("ptwrite", ""),
    ("raoint", ""),
    ("rdpid", ""),
    ("rdpru", ""),
    ("rdrnd", ""),
    ("rdseed", ""),
    ("rtm", ""),
    ("sahf", ""),
    ("serialize", ""),
    ("sgx", ""),
    ("sha", ""),
    ("sha512", "avx2"),
    ("shstk", ""),
    ("sm3", "avx"),
    ("sm4", "avx2"),
    ("sse3", ""),
    ("sse4.1", "ssse3"),
    ("sse4.2", "sse4.1"),
    ("sse4a", "sse3"),
    ("ssse3", "sse3"),
    ("tbm", ""),
    ("tsxldtrk", ""),
    ("uintr", ""),
    ("vaes", "aes avx2"),
    ("vpclmulqdq", "avx pclmul"),
    ("waitpkg", ""),
    ("wbnoinvd", ""),
    ("widekl", "kl"),
    ("xop", "fma4"),
    ("xsave", ""),
    ("xsavec", "xsave"),
    ("xsaveopt", "xsave"),
    ("xsaves", "xsave"),
];

/// The bits of the first two extensions, which decide the size of a vector register.
const AVX: u128 = 1;
const AVX512: u128 = 2;

/// A set of extensions of x86-64. The default is the baseline, which ends with SSE2.
///
/// Code may use any instruction of its set, so it runs only on a processor that has them all. With
/// `avx` a vector of 32 bytes is passed in a register, and with `avx512f` one of 64.
///
/// ```
/// # fn main() -> cxxlift_abi::Result<()> {
/// let set = cxxlift_abi::InstructionSet::default().with("avx2")?.with("bmi2")?;
/// assert!(set.has("sse4.2") && !set.has("fma"));
/// assert_eq!(set.vector_size().get(), 32);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct InstructionSet([u64; 2]);

impl InstructionSet {
    /// The set with one more extension, and whatever that cannot be had without. Its name is what
    /// follows `-m` in a compiler's flag, such as `sse4.2`.
    pub fn with(self, extension: &str) -> Result<Self> {
        let Some(index) = position(extension) else {
            return Err(Error::new(format!(
                "the instruction set '{extension}' is not supported"
            )));
        };
        if self.bits() >> index & 1 != 0 {
            return Ok(self);
        }
        let bits = self.bits() | 1 << index;
        let mut implied = EXTENSIONS[index].1.split_ascii_whitespace();
        implied.try_fold(Self([bits as u64, (bits >> 64) as u64]), Self::with)
    }

    /// Whether the set has an extension.
    pub fn has(self, extension: &str) -> bool {
        self.bits() != 0 && position(extension).is_some_and(|index| self.bits() >> index & 1 != 0)
    }

    /// Whether the set has every extension of another.
    pub fn includes(self, other: Self) -> bool {
        other.bits() & !self.bits() == 0
    }

    /// The names of its extensions.
    pub fn extensions(self) -> impl Iterator<Item = &'static str> {
        let all = EXTENSIONS.iter().enumerate();
        all.filter_map(move |(index, &(name, _))| (self.bits() >> index & 1 != 0).then_some(name))
    }

    /// The size of a vector register.
    pub fn vector_size(self) -> Bytes {
        Bytes::new(match self.bits() {
            bits if bits & AVX512 != 0 => 64,
            bits if bits & AVX != 0 => 32,
            _ => 16,
        })
    }

    fn bits(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }
}

fn position(extension: &str) -> Option<usize> {
    EXTENSIONS.iter().position(|&(name, _)| name == extension)
}

impl fmt::Debug for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.extensions()).finish()
    }
}
