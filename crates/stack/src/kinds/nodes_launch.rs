//! What an instance is launched with.

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};

use super::case_blind;

/// A launch template, as its default version has it. Versions that others add are none of ours until they are the default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LaunchTemplate<I = String> {
    pub name: String,
    pub image_id: Option<String>,
    /// The SSM parameter that named the image. It is the version's description, so the pin outlives state.
    pub image_source: Option<String>,
    pub instance_type: Option<String>,
    pub instance_profile_arn: Option<I>,
    pub key_name: Option<I>,
    pub security_group_ids: Vec<I>,
    pub efa_interfaces: Option<u32>,
    pub disks: Vec<Disk>,
    /// Plain text.
    pub user_data: Option<I>,
    pub metadata_needs_token: bool,
    pub metadata_hop_limit: u32,
    pub metadata_over_ipv6: bool,
    pub ebs_optimized: Option<bool>,
    pub detailed_monitoring: bool,
    pub enclave: bool,
    pub cpu_credits: Option<String>,
    pub placement_group: Option<I>,
    pub reservation_preference: Option<String>,
    pub reservation_id: Option<String>,
    pub reservation_group_arn: Option<String>,
    pub market_type: Option<String>,
    /// Of instances, volumes and network interfaces. They hold no ownership tags, whose change would roll the nodes.
    pub instance_tags: Tags,
    pub tags: Tags,
}

impl LaunchTemplate {
    pub const VERSION: Output<Self> = Output::new("version");
    /// The fields that a version holds.
    pub const DATA: &[&str] = &[
        "imageId",
        "imageSource",
        "instanceType",
        "instanceProfileArn",
        "keyName",
        "securityGroupIds",
        "efaInterfaces",
        "disks",
        "userData",
        "metadataNeedsToken",
        "metadataHopLimit",
        "metadataOverIpv6",
        "ebsOptimized",
        "detailedMonitoring",
        "enclave",
        "cpuCredits",
        "placementGroup",
        "reservationPreference",
        "reservationId",
        "reservationGroupArn",
        "marketType",
        "instanceTags",
    ];
}

kind!(
    LaunchTemplate<I>,
    "ec2.launch-template",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .unordered(&["securityGroupIds", "disks"])
        .revises(LaunchTemplate::VERSION, LaunchTemplate::DATA)
        .takes(1, 1, 1)
);

/// An EBS volume that goes with its instance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Disk {
    pub device: String,
    pub volume_type: String,
    pub encrypted: bool,
    /// Unset, it is the size of the image's or the snapshot's volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iops: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kms_key_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<String>,
}

/// An imported SSH key. Its id is its name, which holds a hash of the key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KeyPair {
    pub name: String,
    pub public_key: String,
    pub tags: Tags,
}

impl KeyPair {
    pub const EC2_ID: Output<Self> = Output::new("keyPairId");
}

kind!(KeyPair, "ec2.key-pair", Rules::new().tagged().claims(&["name"]).create_only(&["publicKey"]).takes(1, 1, 1));

/// A placement group that keeps instances close together. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PlacementGroup {
    pub name: String,
    pub tags: Tags,
}

impl PlacementGroup {
    pub const EC2_ID: Output<Self> = Output::new("groupId");
}

kind!(PlacementGroup, "ec2.placement-group", Rules::new().tagged().claims(&["name"]).takes(1, 1, 1));

/// An instance profile. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InstanceProfile<I = String> {
    pub name: String,
    /// The role's name.
    pub role: Option<I>,
    pub tags: Tags,
}

impl InstanceProfile {
    pub const UNIQUE_ID: Output<Self> = Output::new("uniqueId");
    pub const ARN: Output<Self> = Output::new("arn");
    pub const MAX_NAME: usize = 128;
}

kind!(
    InstanceProfile<I>,
    "iam.instance-profile",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .successors("name", InstanceProfile::MAX_NAME)
        // Running nodes keep the old role's credentials for a while, so a new role comes with new nodes.
        .replaces_if("role", |live, _| !live.is_null())
        .normalised("role", case_blind)
        .takes(1, 1, 1)
);
