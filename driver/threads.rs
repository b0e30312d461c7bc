//! How many threads may run: what `--jobs` says, or else what make's jobserver can spare.
//!
//! A jobserver is a pipe that holds one byte for each idle slot. We only take the bytes that are
//! there, and never wait for more.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};

use crate::interrupt::{self, Held};

/// Permission to run some threads. What it borrowed from make goes back when it is dropped, or when a
/// signal ends the command.
pub struct Threads {
    count: usize,
    _borrowed: Option<Held>,
}

struct Tokens {
    pipe: File,
    bytes: Vec<u8>,
}

impl Threads {
    /// Takes `jobs` threads if the user chose a number, and otherwise at most one for each core.
    pub fn claim(jobs: Option<NonZeroUsize>) -> Self {
        if let Some(jobs) = jobs {
            return Self::unshared(jobs.get());
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self::share(cores, &std::env::var("MAKEFLAGS").unwrap_or_default())
    }

    /// At least 1.
    pub fn count(&self) -> usize {
        self.count
    }

    fn unshared(count: usize) -> Self {
        Self {
            count,
            _borrowed: None,
        }
    }

    fn share(cores: usize, make_flags: &str) -> Self {
        let mut flags = make_flags.split_whitespace().rev();
        let Some(address) = flags.find_map(|flag| flag.strip_prefix("--jobserver-auth=")) else {
            return Self::unshared(cores);
        };
        // Before 4.4, make closes the pipe for ordinary rules. The build is parallel all the same.
        let Some(mut pipe) = connect(address) else {
            return Self::unshared(1);
        };
        let borrow = || {
            let mut bytes = vec![0; cores - 1];
            let taken = pipe.read(&mut bytes)?;
            bytes.truncate(taken);
            Ok((taken, Tokens { pipe, bytes }))
        };
        interrupt::hold(borrow).map_or(Self::unshared(1), |(taken, held)| Self {
            count: 1 + taken,
            _borrowed: Some(held),
        })
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        // A pipe that takes nothing back has no make left to miss it.
        let _ = self.pipe.write_all(&self.bytes);
    }
}

/// Opens `fifo:PATH`, or the inherited descriptors `READ,WRITE`. Opening those afresh by name lets
/// us read without blocking, and leaves the mode of make's own descriptors alone.
fn connect(address: &str) -> Option<File> {
    let (reader, writer) = match address.strip_prefix("fifo:") {
        Some(path) => (path.to_owned(), path.to_owned()),
        None => {
            let (reader, writer) = address.split_once(',')?;
            (
                format!("/proc/self/fd/{reader}"),
                format!("/proc/self/fd/{writer}"),
            )
        }
    };
    // If make closed the descriptors, their numbers may have been reused for anything.
    let (a, b) = (
        std::fs::metadata(&reader).ok()?,
        std::fs::metadata(writer).ok()?,
    );
    if !a.file_type().is_fifo() || (a.dev(), a.ino()) != (b.dev(), b.ino()) {
        return None;
    }
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(reader)
        .ok()
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn tokens_are_borrowed_and_returned() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"+++").unwrap();
        let flags = format!(
            " -j4 --jobserver-auth={},{}",
            reader.as_raw_fd(),
            writer.as_raw_fd()
        );
        let claims = [3, 8, 8].map(|cores| Threads::share(cores, &flags));
        assert_eq!(claims.each_ref().map(Threads::count), [3, 2, 1]);
        drop(claims);
        assert_eq!(Threads::share(8, &flags).count(), 4);
    }

    #[test]
    fn a_jobserver_out_of_reach_allows_one_thread() {
        let file = tempfile::tempfile().unwrap();
        let flags = format!("--jobserver-auth={0},{0}", file.as_raw_fd());
        assert_eq!(Threads::share(8, &flags).count(), 1);
        assert_eq!(Threads::share(8, "-k").count(), 8);
    }
}
