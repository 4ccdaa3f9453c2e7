//! Plans and applies a graph of resources. Knows neither AWS nor EKS.
//!
//! A [`Kind`] says what a resource looks like and a [`Driver`] talks to its service. A [`Blueprint`] builds the wanted
//! [`Graph`]. The [`Engine`] compares it with [`State`] and the live resources, and carries out the [`Plan`].

mod address;
mod applying;
mod driver;
mod engine;
mod error;
mod fault;
mod graph;
mod input;
mod kind;
mod owner;
mod pace;
mod planning;
mod registry;
mod remnant;
pub mod state;

pub use address::Address;
pub use applying::{ApplyOptions, Event, Failure, Outcome, Report, StepInfo};
pub use driver::{Deletion, Driver, Live, Search, Status, Target, Update};
pub use engine::{Blueprint, Engine, Goal};
pub use error::Error;
pub use fault::{Class, Fault};
pub use graph::{Graph, Handle, Node};
pub use input::Input;
pub use kind::{Draft, Guard, Kind, Output, Rules};
pub use owner::{STACK_TAG, TAG_PREFIX, TOKEN_TAG, Tags, short_hash};
pub use pace::{Pace, Timing};
pub use planning::{Action, After, Change, FieldChange, Notice, Plan, Preview, SavedPlan, Snapshot};
pub use registry::Registry;
pub use remnant::{Remnant, is_remnant, may_be_remnant};
pub use state::State;
pub use tokio_util::sync::CancellationToken;

/// A spec with its type erased and its references resolved: one entry per field.
pub type Fields = serde_json::Map<String, serde_json::Value>;
