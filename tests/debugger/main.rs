//! Debug information, as gdb and LLVM's tools read it.

mod hand_built;
mod objects;
mod optimised;
mod session;
mod transcript;

/// A test for each transcript in `fixtures/debugging`.
macro_rules! transcripts {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            transcript::check(stringify!($name));
        }
    )*};
}

transcripts!(c coroutine exceptions inlined library locals moving_stack numbers static_members stepping types);
