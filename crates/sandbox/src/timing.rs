//! How long resources stay pending.

use std::collections::HashMap;
use std::time::Duration;

/// Typical seconds on AWS, by the call that starts the wait.
const TYPICAL: &[(&str, u64)] = &[
    ("CreateCluster", 540),
    ("DeleteCluster", 240),
    ("UpdateClusterVersion", 600),
    ("UpdateClusterConfig", 60),
    ("UpdateClusterVpcConfig", 240),
    ("AssociateEncryptionConfig", 600),
    ("AssociateIdentityProviderConfig", 600),
    ("DisassociateIdentityProviderConfig", 600),
    ("CreateNodegroup", 120),
    ("DeleteNodegroup", 300),
    ("UpdateNodegroupVersion", 600),
    ("UpdateNodegroupConfig", 30),
    // How long EKS waits for nodes that cannot join, or pods that cannot be evicted.
    ("NodegroupTimeout", 900),
    ("CreateAddon", 20),
    ("UpdateAddon", 20),
    ("DeleteAddon", 10),
    ("CreateFargateProfile", 60),
    ("DeleteFargateProfile", 120),
    ("CreateNatGateway", 105),
    ("DeleteNatGateway", 60),
    ("CreateVpcEndpoint", 120),
    ("CreateGatewayVpcEndpoint", 6),
    ("DeleteVpcEndpoints", 60),
    ("LaunchInstances", 60),
    ("StartInstanceRefresh", 300),
    ("DeleteAutoScalingGroup", 90),
    ("CreateDBInstance", 420),
    ("DeleteDBInstance", 210),
    ("CreateReplicationGroup", 450),
    ("DeleteReplicationGroup", 360),
    // How long its name stays taken.
    ("DeleteQueue", 60),
    ("ModifyDBInstance", 300),
    ("CreateDBSnapshot", 120),
    ("ModifyReplicationGroup", 300),
    ("CreateSnapshot", 120),
    ("DeleteSnapshot", 10),
    ("CreateFileSystem", 5),
    ("UpdateFileSystem", 5),
    ("DeleteFileSystem", 3),
    ("CreateMountTarget", 90),
    ("DeleteMountTarget", 20),
];

/// How long resources stay pending. The default is [`Timing::instant`].
#[derive(Clone, Debug, Default)]
pub struct Timing {
    scale: f64,
    overrides: HashMap<String, Duration>,
}

impl Timing {
    /// A create answers "pending", and is done by the next call.
    pub fn instant() -> Self {
        Self::default()
    }

    /// AWS's typical durations: nine minutes for a cluster.
    pub fn aws() -> Self {
        Self::scaled(1.0)
    }

    /// AWS's typical durations times `scale`.
    pub fn scaled(scale: f64) -> Self {
        Self { scale, ..Self::default() }
    }

    /// Gives the wait that one call starts, such as `CreateCluster` or `DeleteNatGateway`, a duration of its own.
    ///
    /// # Panics
    /// If no wait has that name.
    pub fn with(mut self, wait: &str, duration: Duration) -> Self {
        assert!(Self::waits().any(|name| name == wait), "no wait is named {wait}");
        self.overrides.insert(wait.into(), duration);
        self
    }

    /// The names that [`Timing::with`] takes.
    pub fn waits() -> impl Iterator<Item = &'static str> {
        TYPICAL.iter().map(|(name, _)| *name)
    }

    pub(crate) fn of(&self, wait: &str) -> Duration {
        let typical = TYPICAL.iter().find(|(name, _)| *name == wait).map_or(0, |(_, seconds)| *seconds);
        let scaled = Duration::try_from_secs_f64(typical as f64 * self.scale).unwrap_or_default();
        self.overrides.get(wait).copied().unwrap_or(scaled)
    }
}
