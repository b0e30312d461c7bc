//! The structures by which libgcov finds an object's counters, as its `libgcov.h` declares them.
//!
//! ```text
//! gcov_info       version, next, stamp, [checksum,] filename, merge[], n_functions, functions
//! gcov_fn_info    key, ident, lineno_checksum, cfg_checksum, { num, values }
//! ```

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use cxxlift_abi::Result;
use cxxlift_ir::{Moment, Mutability};
use cxxlift_itanium::Entity;

use super::notes::Notes;
use super::{Counted, Coverage};
use crate::Module;
use crate::probes::Record;

/// GCC's priority for both hooks. It is before any initialiser of the user's, and after any destructor.
const PRIORITY: u16 = 100;

/// `GCOV_COUNTERS`: how many kinds of counter a release has. We use only the first, for arcs.
fn kinds_of_counter(major: u32) -> usize {
    match major {
        ..=13 => 8,
        14 => 9,
        15.. => 10,
    }
}

impl Module {
    pub(super) fn register_counters(
        &mut self,
        coverage: &Coverage,
        path: &OsStr,
        counted: &Counted,
        notes: &Notes,
    ) -> Result<()> {
        let object = self.declare_probe_data("__gcov_info");
        let functions = self.declare_probe_data("__gcov_fn_info");
        let (mut records, mut pointers) = (Record::default(), Record::default());
        let counters = counted.functions.iter().filter_map(|it| it.counters);
        for ((array, count), identity) in counters.zip(&notes.identities) {
            pointers.address(functions, records.bytes.len());
            records.address(object, 0);
            identity.iter().for_each(|&it| records.unsigned(it));
            records.word(count.into());
            records.address(array, 0);
        }
        self.define_probe_data(functions, records.into_data(Mutability::ReadOnly));
        let pointers = pointers.into_data(Mutability::ReadOnly);
        let name = Record {
            bytes: [path.as_bytes(), b"\0"].concat(),
            ..Record::default()
        };
        let name = name.into_data(Mutability::ReadOnly);

        let mut info = Record::default();
        info.unsigned(coverage.version());
        info.word(0);
        info.unsigned(notes.stamp);
        // Before GCC 12, this checksum is padding.
        info.unsigned(notes.stamp);
        info.address(self.add_probe_data("__gcov_filename", name), 0);
        info.address(self.symbol(Entity::RuntimeFunction("__gcov_merge_add"))?, 0);
        (1..kinds_of_counter(coverage.major)).for_each(|_| info.word(0));
        info.unsigned(counted.functions.len() as u32);
        info.address(self.add_probe_data("__gcov_functions", pointers), 0);
        self.define_probe_data(object, info.into_data(Mutability::Writable));

        let (start, exit) = ((Moment::Start, PRIORITY), (Moment::Exit, PRIORITY));
        self.notify_runtime("__gcov_start", start, &[("__gcov_init", &[object])])?;
        self.notify_runtime("__gcov_end", exit, &[("__gcov_exit", &[])])
    }
}
