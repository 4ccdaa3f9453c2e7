//! The typed form of the file. What the file leaves out is `None` or empty; defaults are applied by the graph builder.
//!
//! These types are also the file's grammar: the loader follows the JSON schema derived from them. Beside `required`,
//! `range` and `length`, three keywords of our own steer it:
//!
//! - `x-identity`, on a list's item: the fields by which overlays merge the list and addresses name the item.
//! - `x-format`: the rule in `format.rs` for a text, for each text of a list, or for a map's keys and values.
//! - `x-any-case`, on an enum: its values are read in any case.

mod access;
mod addon;
mod cluster;
mod config;
mod iam;
mod node_group;
mod node_options;
mod vpc;

pub use access::*;
pub use addon::*;
pub use cluster::*;
pub use config::*;
pub use iam::*;
pub use node_group::*;
pub use node_options::*;
pub use vpc::*;
