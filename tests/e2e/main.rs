//! The library and the program against the sandbox. One binary, so that the SDK is linked once.

#![allow(clippy::unwrap_used, reason = "tests")]

mod cli;
mod crashes;
mod data;
mod databases;
mod eksctl_examples;
mod faults;
mod fields;
mod grants;
mod identity;
mod karpenter;
mod kubernetes;
mod lifecycle;
mod network;
mod nodes;
mod platform;
mod secrets;
mod support;
mod teams;
