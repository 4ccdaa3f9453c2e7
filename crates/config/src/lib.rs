//! Reads eksctl's `ClusterConfig` files into a typed, validated [`Config`].

mod model;

pub use model::*;
