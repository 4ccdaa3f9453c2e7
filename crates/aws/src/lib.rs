//! The drivers, look-ups and S3 state store, on the AWS SDK: one module per service, one file per kind.

mod autoscaling;
mod changes;
mod clients;
mod ec2;
mod ecr;
mod efs;
mod eks;
mod elasticache;
mod events;
mod faults;
mod iam;
mod kms;
mod logs;
mod numbers;
mod rds;
mod reading;
mod repeats;
mod route53;
mod s3;
mod secrets;
mod session;
mod sqs;
mod ssm;
mod state;
mod tagged;

pub use aws_types::SdkConfig;
pub use clients::Aws;
use eksctl_engine::Registry;
use eksctl_stack::Lookups;
pub use session::load_config;
pub use state::S3Store;

impl Aws {
    /// Every built-in kind, and the answers to every built-in query.
    pub fn catalogue(&self) -> (Registry, Lookups) {
        let (mut kinds, mut lookups) = Default::default();
        for register in [
            autoscaling::register,
            ssm::register,
            ec2::register,
            eks::register,
            events::register,
            iam::register,
            kms::register,
            logs::register,
            efs::register,
            elasticache::register,
            rds::register,
            secrets::register,
            ecr::register,
            route53::register,
            s3::register,
            sqs::register,
        ] {
            register(self, &mut kinds, &mut lookups);
        }
        (kinds, lookups)
    }
}
