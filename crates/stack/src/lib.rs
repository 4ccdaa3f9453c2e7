//! Each kind's spec and field rules, and the way from a config to a graph of them. It makes no calls of its own.

mod account;
mod blueprint;
mod build;
mod error;
mod facts;
pub mod kinds;
mod location;
pub mod policy;
pub mod queries;
mod stack;

pub use account::Account;
pub use blueprint::{Extension, Platform};
pub use error::Error;
pub use facts::{Lookups, Query};
pub use location::{StateLocation, state_name};
pub use stack::{Settings, Stack};
