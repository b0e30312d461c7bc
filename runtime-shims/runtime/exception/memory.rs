//! Memory for exceptions (section 2.4.2): the heap, and a reserve for when that has run out, so that
//! `std::bad_alloc` can still be thrown.
//!
//! The reserve is static and untouched until needed. It takes no lock: each arena has one word with a
//! bit for each block, and an allocation claims a run of them.

use core::cell::UnsafeCell;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicU64};

use crate::{system, terminate};

/// One block holds a header and an object of up to 128 bytes.
const BLOCK_SIZE: usize = 256;
const BLOCKS: usize = u64::BITS as usize;
const ARENAS: usize = 8;

#[repr(C, align(16))]
struct Arena {
    blocks: UnsafeCell<[[u8; BLOCK_SIZE]; BLOCKS]>,
    taken: AtomicU64,
    /// The number of blocks in the allocation that starts at each.
    lengths: [AtomicU8; BLOCKS],
}

// SAFETY: a block belongs to the thread that set its bit.
unsafe impl Sync for Arena {}

static RESERVE: [Arena; ARENAS] = [const {
    Arena {
        blocks: UnsafeCell::new([[0; BLOCK_SIZE]; BLOCKS]),
        taken: AtomicU64::new(0),
        lengths: [const { AtomicU8::new(0) }; BLOCKS],
    }
}; ARENAS];

/// The bits of `length` blocks from `first`.
fn run(first: usize, length: usize) -> u64 {
    (u64::MAX >> (BLOCKS - length)) << first
}

impl Arena {
    fn allocate(&self, length: usize) -> Option<NonNull<u8>> {
        let first = (0..=BLOCKS.checked_sub(length)?).find(|&first| {
            let run = run(first, length);
            let claim = |taken| (taken & run == 0).then_some(taken | run);
            self.taken.try_update(Acquire, Relaxed, claim).is_ok()
        })?;
        self.lengths.get(first)?.store(length as u8, Relaxed);
        NonNull::new(self.start().wrapping_add(first * BLOCK_SIZE))
    }

    /// Tells whether the memory was this arena's.
    fn free(&self, memory: NonNull<u8>) -> bool {
        let first = memory.addr().get().wrapping_sub(self.start().addr()) / BLOCK_SIZE;
        let Some(length) = self.lengths.get(first) else {
            return false;
        };
        let run = run(first, length.load(Relaxed).into());
        self.taken.fetch_and(!run, Release);
        true
    }

    fn start(&self) -> *mut u8 {
        self.blocks.get().cast()
    }
}

/// Gives `size` bytes, which must not be zero, aligned to 16. Terminates if there are none.
pub fn allocate(size: usize) -> NonNull<u8> {
    NonNull::new(system::malloc(size)).unwrap_or_else(|| allocate_from_reserve(size))
}

#[cold]
#[inline(never)]
fn allocate_from_reserve(size: usize) -> NonNull<u8> {
    let length = size.div_ceil(BLOCK_SIZE);
    let memory = RESERVE.iter().find_map(|arena| arena.allocate(length));
    memory.unwrap_or_else(|| terminate::fail(b"no memory is left for an exception"))
}

/// Frees what [`allocate`] gave.
pub unsafe fn free(memory: NonNull<u8>) {
    let is_reserved = (RESERVE.as_ptr_range()).contains(&memory.as_ptr().cast_const().cast());
    if !(is_reserved && RESERVE.iter().any(|arena| arena.free(memory))) {
        // SAFETY: it came from `malloc`.
        unsafe { system::free(memory.as_ptr()) }
    }
}
