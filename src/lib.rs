//! Builds and runs a whole EKS platform from one YAML file.
//!
//! ```no_run
//! use eksctl_rs::{ApplyOptions, Connection, Goal, config};
//!
//! # async fn run() -> Result<(), eksctl_rs::Error> {
//! let loaded = config::load(&["cluster.yaml"], &config::Options::from_process_env())?;
//! let stack = Connection::default().open(loaded).await?;
//! let plan = stack.plan(Goal::Apply).await?;
//! for change in &plan.preview().changes {
//!     println!("{:?} {}", change.action, change.address);
//! }
//! let report = stack.apply(&plan, &ApplyOptions::default()).await?;
//! assert!(report.is_complete());
//! # Ok(())
//! # }
//! ```
//!
//! The library never prints, exits or handles signals, and its futures are `Send`.

#![warn(missing_docs)]

mod connection;

pub use connection::Connection;
pub use eksctl_aws::{Aws, S3Store, SdkConfig};
pub use eksctl_config as config;
pub use eksctl_engine as engine;
pub use eksctl_engine::{
    Action, Address, ApplyOptions, CancellationToken, Change, Event, Goal, Plan, Preview, Report, SavedPlan, State,
    Timing,
};
pub use eksctl_stack::{Account, Error, Settings, Stack, StateLocation, kinds};
