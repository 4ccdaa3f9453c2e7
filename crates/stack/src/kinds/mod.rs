//! The spec and the field rules of each kind. `docs/architecture.md` says how to add one.

use serde_json::Value;

/// Declares the traits of a spec. `Name<I>` is for one whose references have the type `I`.
macro_rules! kind {
    ($spec:ident<I>, $name:literal, $rules:expr) => {
        kind!(@impl $spec, $spec<eksctl_engine::Input>, $name, $rules);
    };
    ($spec:ident, $name:literal, $rules:expr) => {
        kind!(@impl $spec, $spec, $name, $rules);
    };
    (@impl $spec:ident, $draft:ty, $name:literal, $rules:expr) => {
        impl eksctl_engine::Kind for $spec {
            const NAME: &'static str = $name;

            fn rules() -> eksctl_engine::Rules {
                $rules
            }
        }

        impl eksctl_engine::Draft for $draft {
            type Kind = $spec;
        }
    };
}

pub mod access;
pub mod addon;
pub mod cache;
pub mod cluster;
pub mod database;
pub mod ecr;
pub mod events;
pub mod file_system;
pub mod iam;
pub mod kms;
pub mod kube;
pub mod logs;
pub mod network;
pub mod nodes;
pub mod nodes_launch;
pub mod route53;
pub mod s3;
pub mod secret;
pub mod sqs;
pub mod user;

/// For names that AWS compares without regard to case.
pub(crate) fn case_blind(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| text.to_lowercase().into())
}
