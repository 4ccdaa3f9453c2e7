//! Results as text. Whatever comes from a user or from AWS passes through [`style`], so it stays text.

mod fields;
pub mod markdown;
pub mod plan;
pub mod report;
pub mod state;
pub mod style;
#[cfg(test)]
mod tests;
