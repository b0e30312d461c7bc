//! Writes results so that a build never sees half of one, or a stale one after a failure.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::failure::{Context, Result, fail};
use crate::interrupt;

/// The path that means standard output.
pub const STANDARD_OUTPUT: &str = "-";

/// Writes `bytes` to `path`. A plain file is replaced in one step; a pipe, a device or a symbolic
/// link is written through and stays what it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    let written = if path == STANDARD_OUTPUT {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        fs::write(path, bytes)
    } else {
        replace(path, bytes)
    };
    written.context(format_args!("cannot write '{}'", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let ((mut file, draft), _held) = interrupt::hold(|| {
        let (file, draft) = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))
            // The error's own text would name the draft, which the user has never heard of.
            .map_err(|error| error.kind())?
            .into_parts();
        Ok(((file, draft.to_path_buf()), draft))
    })?;
    file.write_all(bytes)?;
    fs::rename(draft, path)
}

/// Removes what an earlier run left at `path`, if that is a plain file.
pub fn discard(path: &Path) {
    if path != STANDARD_OUTPUT && path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        // The failure that brought us here is the one to report.
        let _ = fs::remove_file(path);
    }
}

/// Fails if writing `output` would destroy `input`.
pub fn check_distinct(output: &Path, input: &Path) -> Result {
    if let (Ok(a), Ok(b)) = (output.metadata(), input.metadata())
        && a.is_file()
        && (a.dev(), a.ino()) == (b.dev(), b.ino())
    {
        fail!("the output '{}' is also an input", output.display());
    }
    Ok(())
}
