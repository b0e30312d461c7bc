//! The one function that the random programs call and do not define.

use cxxlift_ir::SymbolId;
use cxxlift_ir::interpret::{Host, Outcome, Stop};

/// The size of the memory at address 0, which the function under test is given.
pub(super) const HEAP: usize = 64;

#[derive(Default)]
pub(super) struct Outside {
    pub observed: Vec<u128>,
}

impl Host for Outside {
    /// Notes a number, changes the word at an address, and sometimes throws.
    fn call(&mut self, function: SymbolId, arguments: &[u128], memory: &mut [u8]) -> Outcome {
        assert_eq!(
            function,
            SymbolId(0),
            "a function that is called was pruned"
        );
        let bytes = memory[arguments[1] as usize..].first_chunk_mut().unwrap();
        let word = u128::from(u64::from_le_bytes(*bytes));
        self.observed.extend([arguments[0], word]);
        bytes[0] ^= 0x55;
        match (arguments[0] + word + self.observed.len() as u128) % 7 {
            kind @ 0..2 => Err(Stop::Throws(SymbolId(kind as u32))),
            _ => Ok(vec![word % 3]),
        }
    }
}
