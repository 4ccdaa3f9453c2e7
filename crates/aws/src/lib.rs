//! The drivers, look-ups and S3 state store, on the AWS SDK: one module per service, one file per kind.

mod changes;
mod clients;
mod ec2;
mod eks;
mod faults;
mod iam;
mod kms;
mod logs;
mod reading;
mod session;

pub use aws_types::SdkConfig;
pub use clients::Aws;
use eksctl_engine::Registry;
use eksctl_stack::Lookups;
pub use session::load_config;

impl Aws {
    /// Every built-in kind, and the answers to every built-in query.
    pub fn catalogue(&self) -> (Registry, Lookups) {
        let (mut kinds, mut lookups) = Default::default();
        for register in [ec2::register, eks::register, iam::register, kms::register, logs::register] {
            register(self, &mut kinds, &mut lookups);
        }
        (kinds, lookups)
    }
}
