//! The memory that objects are loaded into. No page is ever writable and executable at once.
//!
//! A chunk is one mapping with three areas, which each load adds to. So loads are within reach of each
//! other's 32-bit displacements, and the kernel keeps a few mappings for any number of them.
//!
//! ```text
//! | code ...unused | read-only data ...unused | writable data ...unused |
//! ```
//!
//! Everything starts writable. A load gets whole pages of the first two areas, and protects them once
//! it has filled them.

use std::io;
use std::ops::Range;

use crate::lowering::model::{Error, Result};

const PAGE: usize = 4096;
/// The least size of an area. Pages that are never touched cost nothing.
const AREA: usize = 8 << 20;

/// The size and alignment of a piece of memory.
#[derive(Clone, Copy)]
pub struct Extent {
    pub size: usize,
    pub align: usize,
}

impl Default for Extent {
    fn default() -> Self {
        Self { size: 0, align: 1 }
    }
}

#[derive(Default)]
pub struct Memory {
    chunks: Vec<Range<usize>>,
    /// What is unused of each area of the last chunk.
    unused: [Range<usize>; 3],
}

fn failure(action: &str) -> Error {
    let cause = io::Error::last_os_error();
    Error::new(format!("cannot {action} memory for loaded code: {cause}"))
}

impl Memory {
    /// Gives writable zeros for code, read-only data and writable data.
    pub fn allocate(&mut self, mut extents: [Extent; 3]) -> Result<[Range<usize>; 3]> {
        for extent in &mut extents[..2] {
            extent.size = extent.size.next_multiple_of(PAGE);
        }
        let carve = |unused: &[Range<usize>; 3]| -> [Range<usize>; 3] {
            std::array::from_fn(|area| {
                let start = unused[area].start.next_multiple_of(extents[area].align);
                start..start + extents[area].size
            })
        };
        let mut pieces = carve(&self.unused);
        let overflows = |area: usize| pieces[area].end >= self.unused[area].end;
        if (0..3).any(overflows) {
            self.add_chunk(
                extents.map(|it| (it.size + it.align).next_multiple_of(PAGE).max(AREA)),
            )?;
            pieces = carve(&self.unused);
        }
        for (unused, piece) in self.unused.iter_mut().zip(&pieces) {
            unused.start = piece.end;
        }
        Ok(pieces)
    }

    fn add_chunk(&mut self, sizes: [usize; 3]) -> Result<()> {
        let (size, access) = (sizes.iter().sum(), libc::PROT_READ | libc::PROT_WRITE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(failure("map"));
        }
        // A huge page would be cleared at the first touch and split at the first protection.
        // SAFETY: the mapping is ours, and the advice changes no contents.
        unsafe { libc::madvise(start, size, libc::MADV_NOHUGEPAGE) };
        let mut next = start as usize;
        self.chunks.push(next..next + size);
        self.unused = sizes.map(|size| {
            next += size;
            next - size..next
        });
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for chunk in &self.chunks {
            // SAFETY: it is dropped only after `Jit::unload`, whose caller has promised not to use it.
            unsafe { libc::munmap(chunk.start as *mut _, chunk.len()) };
        }
    }
}

/// What can be done with pages besides reading them.
#[derive(Clone, Copy)]
pub enum Access {
    Execute,
    Nothing,
}

/// Ends the writing to code or read-only data.
///
/// # Safety
///
/// The pages must be a piece from [`Memory::allocate`] that nothing will write to.
pub unsafe fn protect(pages: &Range<usize>, access: Access) -> Result<()> {
    let access = match access {
        Access::Execute => libc::PROT_READ | libc::PROT_EXEC,
        Access::Nothing => libc::PROT_READ,
    };
    // SAFETY: as the caller promises.
    match pages.is_empty() || unsafe { libc::mprotect(pages.start as _, pages.len(), access) } == 0
    {
        true => Ok(()),
        false => Err(failure("protect")),
    }
}
