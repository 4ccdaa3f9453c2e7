//! The control plane.

use std::collections::BTreeMap;

use eksctl_engine::{Guard, Output, Rules, Tags};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An EKS cluster. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cluster<I = String> {
    pub name: String,
    pub version: String,
    pub role_arn: I,
    /// It follows from the subnets, which can change only within it.
    pub vpc_id: I,
    pub subnet_ids: Vec<I>,
    pub security_group_ids: Vec<I>,
    pub public_access: bool,
    pub private_access: bool,
    /// Unset while the public endpoint is off, when EKS keeps whatever list it had.
    pub public_access_cidrs: Option<Vec<String>>,
    pub egress_mode: Option<String>,
    /// `ipv4` or `ipv6`.
    pub ip_family: String,
    pub service_cidr: Option<String>,
    pub authentication_mode: String,
    pub log_types: Vec<String>,
    pub encryption_key_arn: Option<I>,
    pub support_type: Option<String>,
    pub zonal_shift: bool,
    pub deletion_protection: bool,
    pub scaling_tier: Option<String>,
    pub auto_mode: bool,
    pub auto_mode_pools: Vec<String>,
    pub auto_mode_role_arn: Option<I>,
    pub event_ttl: Option<String>,
    pub min_node_port: Option<u16>,
    pub max_node_port: Option<u16>,
    pub autoscaler_sync_period: Option<String>,
    pub scoring_strategy: Option<String>,
    pub scoring_weights: Option<BTreeMap<String, u32>>,
    /// Whether EKS gave the creator an administrator's access entry.
    pub creator_is_admin: bool,
    /// The IAM principal that created it, where that is known.
    pub creator_arn: Option<String>,
    /// Upgrade even when EKS's insights object.
    pub force_upgrade: bool,
    pub rollback_timeout_minutes: Option<u32>,
    pub tags: Tags,
}

impl Cluster {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const ENDPOINT: Output<Self> = Output::new("endpoint");
    /// In base64.
    pub const CERTIFICATE_AUTHORITY: Output<Self> = Output::new("certificateAuthority");
    /// With `https://`.
    pub const ISSUER: Output<Self> = Output::new("issuer");
    /// Without it, as IAM's condition keys have it.
    pub const ISSUER_HOST: Output<Self> = Output::new("issuerHost");
    /// The group that EKS makes and owns.
    pub const SECURITY_GROUP: Output<Self> = Output::new("securityGroupId");
    /// Of the cluster's IP family.
    pub const SERVICE_CIDR: Output<Self> = Output::new("serviceCidr");
    /// Address 10 of that range.
    pub const DNS_IP: Output<Self> = Output::new("dnsIp");
    pub const VERSION: Output<Self> = Output::new("version");
}

kind!(
    Cluster<I>,
    "eks.cluster",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .replaces(&["roleArn", "vpcId", "ipFamily", "serviceCidr"])
        .replaces_if("encryptionKeyArn", |live, _| !live.is_null())
        .replaces_if("autoModeRoleArn", |live, _| !live.is_null())
        .optional(&["publicAccessCidrs", "egressMode", "serviceCidr", "supportType", "scalingTier", "autoModeRoleArn"])
        .optional(&[
            "eventTtl",
            "minNodePort",
            "maxNodePort",
            "autoscalerSyncPeriod",
            "scoringStrategy",
            "scoringWeights"
        ])
        .unordered(&["subnetIds", "securityGroupIds", "publicAccessCidrs", "logTypes", "autoModePools"])
        .normalised("eventTtl", as_duration)
        .normalised("autoscalerSyncPeriod", as_duration)
        .create_only(&["creatorIsAdmin", "creatorArn"])
        .settings(&["forceUpgrade", "rollbackTimeoutMinutes"])
        .revises(Cluster::VERSION, &["version"])
        .guard(Guard::Identity)
        .takes(540, 300, 240)
);

/// One spelling for `60m`, `1h` and `1h0m0s`.
fn as_duration(value: &Value) -> Value {
    let duration = value.as_str().and_then(|text| text.parse::<SignedDuration>().ok());
    duration.map_or_else(|| value.clone(), |duration| format!("{duration:#}").into())
}

/// Somebody else's cluster, which is only read. It has the id and the outputs of a [`Cluster`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExistingCluster {
    pub name: String,
}

kind!(ExistingCluster, "eks.existing-cluster", Rules::new().claims(&["name"]).looked_up());
