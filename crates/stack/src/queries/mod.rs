//! The questions that the graph builder can ask about the account.

pub mod cluster;
