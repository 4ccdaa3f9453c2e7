//! A VPC and what is in it.

use eksctl_engine::{Rules, Tags};
use serde::{Deserialize, Serialize};

/// A VPC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Vpc {
    pub cidr: String,
    pub dns_support: bool,
    pub dns_hostnames: bool,
    pub tags: Tags,
}

kind!(Vpc, "ec2.vpc", Rules::new().tagged().replaces(&["cidr"]).takes(2, 1, 2));
