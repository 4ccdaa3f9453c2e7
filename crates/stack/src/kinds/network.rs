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

/// A security group, with the rule that lets everything out which AWS gives it. Its other rules are [`Rule`]s.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityGroup<I = String> {
    pub name: String,
    pub description: String,
    pub vpc_id: I,
    pub tags: Tags,
}

impl SecurityGroup {
    pub const MAX_NAME: usize = 255;
}

kind!(
    SecurityGroup<I>,
    "ec2.security-group",
    Rules::new()
        .tagged()
        .claims(&["vpcId", "name"])
        .normalised("name", super::case_blind)
        // AWS cannot change it, and other words are no reason for a new group.
        .create_only(&["description"])
        .takes(2, 1, 2)
);

/// One rule of a security group, with either a range or a group as its peer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule<I = String> {
    pub group_id: I,
    pub egress: bool,
    /// `tcp`, `udp`, `icmp`, `icmpv6`, or `-1` for all.
    pub protocol: String,
    /// The first and the last port. Unset for all, and for ICMP.
    pub ports: Option<(u16, u16)>,
    /// Of either IP family, with no host bits.
    pub cidr: Option<I>,
    pub peer_group_id: Option<I>,
    pub description: String,
    pub tags: Tags,
}

kind!(
    Rule<I>,
    "ec2.security-group-rule",
    Rules::new().tagged().claims(&["groupId", "egress", "protocol", "ports", "cidr", "peerGroupId"]).takes(1, 1, 1)
);

/// One tag on an EC2 resource that is someone else's, such as the group that EKS makes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ForeignTag<I = String> {
    pub resource_id: I,
    pub key: String,
    pub value: String,
}

kind!(ForeignTag<I>, "ec2.tag", Rules::new().claims(&["resourceId", "key"]).takes(1, 1, 1));
