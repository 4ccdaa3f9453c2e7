//! The typed form of the file. What the file leaves out is `None` or empty; defaults are applied by the graph builder.
//!
//! These types are also the file's grammar: the loader follows the JSON schema derived from them. Beside `required`,
//! `range` and `length`, four keywords of our own steer it:
//!
//! - `x-identity`, on a list's item: the fields by which overlays merge the list and addresses name the item.
//! - `x-format`: the rule in `format.rs` for a text, for each text of a list, or for a map's keys and values.
//! - `x-any-case`, on an enum: its values are read in any case.
//! - `x-references`, on a field: its texts, at any depth, may hold references, which its builder must resolve.

mod access;
mod addon;
mod cluster;
mod config;
mod database;
mod dns;
mod file_system;
mod grant;
mod iam;
mod karpenter;
mod node_group;
mod node_options;
mod principals;
mod secret;
mod stores;
mod vpc;

pub use access::*;
pub use addon::*;
pub use cluster::*;
pub use config::*;
pub use database::*;
pub use dns::*;
pub use file_system::*;
pub use grant::*;
pub use iam::*;
pub use karpenter::*;
pub use node_group::*;
pub use node_options::*;
pub use principals::*;
pub use secret::*;
pub use stores::*;
pub use vpc::*;
