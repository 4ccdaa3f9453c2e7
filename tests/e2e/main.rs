//! The library and the program against the sandbox. One binary, so that the SDK is linked once.

#![allow(clippy::unwrap_used, reason = "tests")]

mod crashes;
mod faults;
mod identity;
mod lifecycle;
mod platform;
mod support;
mod teams;
