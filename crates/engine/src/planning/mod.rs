//! From state, live resources and a graph to the steps that join them.

pub(crate) mod diff;
mod discover;
pub(crate) mod plan;
mod planner;
mod preview;
mod recover;
mod refresh;
mod removals;
pub(crate) mod schedule;
mod snapshot;

pub(crate) use discover::Discovery;
pub use plan::{Plan, SavedPlan};
pub(crate) use planner::{Decision, Work, decide};
pub use preview::{Action, After, Change, FieldChange, Notice, Preview};
pub(crate) use recover::{as_applied, realign, sweep};
pub(crate) use refresh::refresh;
pub(crate) use removals::{Fate, Removal, collateral, data_holders, kept_with, removals, take_contained};
pub use snapshot::Snapshot;
