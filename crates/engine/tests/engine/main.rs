//! The engine against a cloud in memory that refuses to delete what is in use.

#![allow(clippy::unwrap_used, reason = "tests")]

mod behaviour;
mod cloud;
mod harness;
mod properties;
mod safety;
mod state;
