//! How much input is read. Past any of these, loading stops with a message that names the limit.

/// The size of one file.
pub const MAX_FILE_BYTES: usize = 4 * MIB;
/// Documents in all files together.
pub const MAX_DOCUMENTS: usize = 256;
/// Levels of nested maps and lists, with aliases expanded.
pub const MAX_DEPTH: usize = 64;
/// Keys and values in all files together, with aliases expanded.
pub const MAX_VALUES: usize = 500_000;
/// Text in all files together, with aliases and environment variables expanded.
pub const MAX_TEXT_BYTES: usize = 32 * MIB;
/// The length of one key.
pub const MAX_KEY_BYTES: usize = 1024;
/// Errors that a report spells out; it counts the rest.
pub const MAX_DIAGNOSTICS: usize = 1000;

pub(crate) const MIB: usize = 1024 * 1024;
