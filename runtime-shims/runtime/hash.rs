//! The hash functions behind `std::type_info::hash_code` and `std::hash`. They give the same values
//! as libstdc++'s, so a hash means the same in every module of a process.

const MURMUR_MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// `std::_Hash_bytes`, which is MurmurHash64A.
#[unsafe(export_name = "_ZSt11_Hash_bytesPKvmm")]
unsafe extern "C-unwind" fn murmur(start: *const u8, length: usize, seed: u64) -> u64 {
    let multiply = |value: u64| value.wrapping_mul(MURMUR_MULTIPLIER);
    let mix = |value: u64| value ^ (value >> 47);
    // SAFETY: the caller passes a range of memory.
    let (words, rest) = unsafe { bytes(start, length) }.as_chunks();
    let mut hash = seed ^ multiply(length as u64);
    for &word in words {
        hash = multiply(hash ^ multiply(mix(multiply(u64::from_le_bytes(word)))));
    }
    if !rest.is_empty() {
        let last = (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = multiply(hash ^ last);
    }
    mix(multiply(mix(hash)))
}

/// `std::_Fnv_hash_bytes`, which is FNV-1a over signed characters.
#[unsafe(export_name = "_ZSt15_Fnv_hash_bytesPKvmm")]
unsafe extern "C-unwind" fn fnv(start: *const u8, length: usize, seed: u64) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ byte as i8 as u64).wrapping_mul(FNV_PRIME);
    // SAFETY: the caller passes a range of memory.
    unsafe { bytes(start, length) }.iter().fold(seed, step)
}

/// An empty range may start at null, which a slice may not.
unsafe fn bytes<'a>(start: *const u8, length: usize) -> &'a [u8] {
    match length {
        0 => &[],
        // SAFETY: the caller passes a range of memory.
        _ => unsafe { core::slice::from_raw_parts(start, length) },
    }
}
