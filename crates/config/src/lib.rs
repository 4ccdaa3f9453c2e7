//! Reads eksctl's `ClusterConfig` files into a typed, validated [`Config`].
//!
//! ```
//! use eksctl_config::{Options, Source, load_sources};
//!
//! let text = "
//! apiVersion: eksctl.io/v1alpha5
//! kind: ClusterConfig
//! metadata: {name: shop, region: us-west-2, version: 1.30}
//! ";
//! let loaded = load_sources(vec![Source::new("cluster.yaml", text)], &Options::default())?;
//! assert_eq!(loaded.config.metadata.version.as_deref(), Some("1.30"));
//! # Ok::<(), eksctl_config::Report>(())
//! ```
//!
//! The way through: `parse` makes a tree that keeps positions, `overlay` merges the documents, `unsupported` refuses
//! what is not built, `conform` checks each value against the model's schema, and `validate` checks the values against
//! each other. Each stage drops what it refuses and goes on, so that one [`Report`] holds every error.

mod attributes;
mod conform;
mod diagnostic;
mod format;
pub mod limits;
mod load;
mod model;
mod overlay;
mod parse;
mod path;
mod problem;
mod reference;
mod schema;
mod source;
mod tree;
mod unsupported;
mod validate;

pub use attributes::{Attribute, SECTIONS, Section};
pub use diagnostic::{Diagnostic, Location, Report};
pub use load::{Loaded, Options, load, load_sources};
pub use model::*;
pub use reference::{Piece, Reference, pieces};
pub use schema::json_schema;
pub use source::Source;
pub use unsupported::{Refusal, Unsupported, unsupported_fields};
