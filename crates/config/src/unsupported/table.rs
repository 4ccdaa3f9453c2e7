//! The one table of known fields that are refused by name. `[]` stands for every item of a list.

/// Not in the model, and not planned: each field with what to do about it.
pub const NOT_SUPPORTED: &[(&str, &str)] = &[
    ("capabilities", "EKS Capabilities are not supported; manage them with another tool"),
    ("fargateProfiles[].status", OUTPUT_ONLY),
    ("gitops", "Flux is not supported; run `flux bootstrap` once the cluster is up"),
    ("iam.serviceAccounts[].status", OUTPUT_ONLY),
    ("kubernetesNetworkConfig.serviceIPv6CIDR", "EKS always chooses this range itself; remove the field"),
    ("localZones", LOCAL_ZONES),
    ("managedNodeGroups[].outpostARN", OUTPOSTS),
    ("managedNodeGroups[].placement.spreadLevel", OUTPOSTS),
    ("nodeGroups[].localZones", LOCAL_ZONES),
    ("nodeGroups[].outpostARN", OUTPOSTS),
    ("nodeGroups[].placement.spreadLevel", OUTPOSTS),
    ("outpost", OUTPOSTS),
    ("remoteNetworkConfig", "hybrid nodes are not supported; remove the section"),
];

const LOCAL_ZONES: &str = "Local Zones are not supported; use the region's own zones";
const OUTPOSTS: &str = "AWS Outposts are not supported; remove the field to run in the region";
const OUTPUT_ONLY: &str = "eksctl prints this field and never reads it; remove it";

/// Planned, and not in the model yet. To build one, add it to the model and delete its line.
pub const NOT_MODELLED: &[&str] =
    &["apps", "components", "databases[].appUser", "helmReleases", "karpenter.nodePools", "manifests"];
