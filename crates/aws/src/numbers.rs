//! Counts are unsigned in specs and signed in the SDK.

/// A count that is too large becomes the largest, which AWS refuses by name.
pub(crate) fn signed(count: u32) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

pub(crate) fn unsigned(count: i32) -> u32 {
    count.try_into().unwrap_or_default()
}
