//! Recursion whose depth the input decides, on whatever thread the caller has.

/// More than the frames between two calls of [`deeper`] take, even unoptimised.
const HEADROOM: usize = 128 << 10;
const GROWTH: usize = 4 << 20;

/// Runs one level of a recursion, on a new stack if this one is nearly full.
pub(crate) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(HEADROOM, GROWTH, level)
}
