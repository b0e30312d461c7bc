//! The format of an entry: fields that each start with their length, and then a checksum.
//!
//! The fields are the image and the dependencies, which are empty for a prefix that cannot be
//! precompiled, the key, and three for each probe. The key holds the compiler's identity, so the
//! format needs no version.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use cxxlift_clang_bridge::Precompiled;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::probe::{Depth, Probe};

pub(super) struct Entry<'a> {
    pub(super) key: &'a [u8],
    pub(super) probes: Vec<Probe>,
    /// Without headers, the entry saves trying to precompile them again.
    pub(super) headers: Option<Precompiled<&'a [u8]>>,
}

impl<'a> Entry<'a> {
    pub(super) fn encode(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut checksum = Xxh3::new();
        let mut field = |bytes: &[u8]| {
            for part in [&(bytes.len() as u64).to_le_bytes(), bytes] {
                checksum.update(part);
                out.write_all(part)?;
            }
            io::Result::Ok(())
        };
        field(self.headers.map_or(&[], |headers| headers.image))?;
        field(self.headers.map_or(&[], |headers| headers.dependencies))?;
        field(self.key)?;
        for probe in &self.probes {
            field(probe.path.as_os_str().as_bytes())?;
            field(&[u8::from(probe.depth == Depth::Contents)])?;
            field(&probe.finding)?;
        }
        out.write_all(&checksum.digest128().to_le_bytes())
    }

    /// The entry, unless the bytes are cut short or damaged.
    pub(super) fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (mut rest, checksum) = bytes.split_last_chunk()?;
        if xxh3_128(rest) != u128::from_le_bytes(*checksum) {
            return None;
        }
        let mut field = || {
            let (length, after) = rest.split_first_chunk()?;
            let field;
            (field, rest) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
            Some(field)
        };
        let (image, dependencies, key) = (field()?, field()?, field()?);
        let mut probes = Vec::new();
        while let Some(path) = field() {
            probes.push(Probe {
                path: OsStr::from_bytes(path).into(),
                depth: if field()? == [0] {
                    Depth::Metadata
                } else {
                    Depth::Contents
                },
                finding: field()?.to_vec(),
            });
        }
        let headers = (!image.is_empty()).then_some(Precompiled {
            image,
            dependencies,
        });
        Some(Self {
            key,
            probes,
            headers,
        })
    }
}
