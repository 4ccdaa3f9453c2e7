//! Carrying out a plan.

mod converge;
mod create;
mod events;
mod executor;
mod reader;
mod remove;
mod run;

pub use events::{ApplyOptions, Event, Failure, Outcome, Report, StepInfo};
pub(crate) use executor::execute;
