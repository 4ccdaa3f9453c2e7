//! A local AWS for tests: a third-party emulator behind a front that adds EKS, time, AWS's refusals and faults.
//!
//! One [`Emulator`] process is shared by all tests of a process; `EKSCTL_SANDBOX_EMULATOR` chooses it (`moto`, the
//! default, `localstack` or `ministack`). Each [`Sandbox`] is a port and an empty account of its own on it. The front
//! runs on its own threads, so every method may be called from sync and async tests alike.
//!
//! ```no_run
//! use std::time::Duration;
//! use eksctl_sandbox::{AwsError, Faults, Moment, Options, Sandbox, Timing, Verdict};
//!
//! let sandbox = Sandbox::start();
//! // `command` sets `env()`: the endpoint, credentials, and a PATH with eksctl-rs, kubectl, helm and python.
//! sandbox.command("eksctl-rs").args(["apply", "-f", "cluster.yaml", "--yes"]).status()?;
//! sandbox.command(sandbox.python()).args(["-c", "import boto3; boto3.client('eks').list_clusters()"]).status()?;
//! // A client in this process takes `endpoint()` and the keys of `Identity::Admin`.
//!
//! let creates = sandbox.calls().iter().filter(|call| call.action == "CreateVpc" && call.error.is_none()).count();
//! let vpcs = sandbox.leftovers().iter().filter(|leftover| leftover.kind == "ec2:vpc").count();
//! assert_eq!((creates, vpcs), (1, 1));
//!
//! // A slow cluster; everything else is done by the next call.
//! let timing = Timing::instant().with("CreateCluster", Duration::from_secs(2));
//! let sandbox = Sandbox::with(Options { timing, ..Options::default() });
//!
//! // Faults can be changed at any time.
//! sandbox.set_faults(Faults { iam_lag: Duration::from_millis(200), ..Faults::random(7, 0.1) });
//! sandbox.fail("CreateRole", AwsError::new("AccessDenied", "Not you.").with_status(403), 1);
//!
//! // A hook hears of each call before and after its effect, and may block, drop or fail it.
//! sandbox.set_hook(|call, moment| {
//!     if call.changes() && moment == Moment::After { Verdict::Drop } else { Verdict::Proceed }
//! });
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! As on AWS, bucket names are shared between accounts: put [`Sandbox::account`] into them.

#![warn(missing_docs)]

#[macro_use]
mod error;

mod call;
mod cloud;
mod emulator;
mod faults;
mod front;
mod http;
mod json;
mod kubernetes;
mod sandbox;
mod timing;
mod tools;
mod wire;

pub use call::{Call, Moment, Verdict};
pub use cloud::{Identity, Leftover};
pub use emulator::{Emulator, EmulatorKind};
pub use error::AwsError;
pub use faults::{ALWAYS, Faults, Scripted};
pub use json::Tags;
pub use sandbox::{Options, Sandbox};
pub use timing::Timing;
