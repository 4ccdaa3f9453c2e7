//! The questions that the graph builder can ask about the account.

pub mod cluster;
pub mod dns;
pub mod identity;
pub mod network;
pub mod nodes;
pub mod principals;
pub mod stores;
