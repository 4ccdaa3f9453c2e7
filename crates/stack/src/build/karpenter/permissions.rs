//! What the controller may do, by release. Together it can pass IAM's limit for one policy, so there are three.

use std::collections::BTreeMap;

use eksctl_config::KarpenterRelease;
use eksctl_engine::Input;
use serde_json::{Map, Value, json};

use super::interruptions::Inbox;
use crate::build::Context;
use crate::build::identity::policies::{allow, when};
use crate::policy;

/// From here on, all that it makes carries the tags of a cluster and a node pool, and it makes instance profiles.
const NODE_POOLS: KarpenterRelease = (0, 32);
const POOL_TAG: &str = "karpenter.sh/nodepool";
const CLASS_TAG: &str = "karpenter.k8s.aws/ec2nodeclass";
const NAME_TAG: &str = "eks:eks-cluster-name";

pub struct Scope {
    pub release: KarpenterRelease,
    pub node_role: Input,
    pub queue: Option<Inbox>,
}

impl Scope {
    /// Those of `names` whose first release has come.
    fn since(&self, names: &[(KarpenterRelease, &str)]) -> String {
        names.iter().filter(|(first, _)| *first <= self.release).map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
    }

    /// Tags that a request or a resource must carry: those of the cluster, `exact`, and `any` with whatever value.
    fn tagged(&self, cx: &Context, sides: &[Side], exact: Option<(&str, &str)>, any: &str) -> Value {
        let (mut equal, mut like) = (Map::new(), Map::new());
        for side in sides {
            let start = if *side == Side::Request { "aws:RequestTag" } else { "aws:ResourceTag" };
            let named = (*side == Side::Request && self.release >= (1, 0)).then_some((NAME_TAG, cx.name()));
            let owned = format!("kubernetes.io/cluster/{}", cx.name());
            let tags = [(owned.as_str(), "owned")].into_iter().chain(named).chain(exact);
            equal.extend(tags.map(|(key, value)| (format!("{start}/{key}"), value.into())));
            like.insert(format!("{start}/{any}"), "*".into());
        }
        json!({"StringEquals": equal, "StringLike": like})
    }
}

#[derive(PartialEq)]
enum Side {
    Request,
    Resource,
}

pub fn policies(cx: &Context, scope: &Scope, ami_parameters: &[String]) -> BTreeMap<String, Value> {
    let instances = if scope.release < NODE_POOLS { early_instances(cx, scope) } else { instances(cx, scope) };
    let parts =
        [("instances", instances), ("profiles", profiles(cx, scope)), ("reading", reading(cx, scope, ami_parameters))];
    parts.into_iter().map(|(name, statements)| (name.to_owned(), policy::document(statements))).collect()
}

/// The ARNs of all EC2 resources of these types in the region. Subnets and images may be shared from other accounts.
fn ec2(cx: &Context, types: &str) -> Vec<String> {
    let arn = |name| {
        let owner = if matches!(name, "image" | "snapshot") { "" } else { "*" };
        format!("arn:{}:ec2:{}:{owner}:{name}/*", cx.account.partition, cx.account.region)
    };
    types.split_whitespace().map(arn).collect()
}

fn in_region(cx: &Context, statement: Value) -> Value {
    when(statement, json!({"StringEquals": {"aws:RequestedRegion": cx.account.region}}))
}

fn instances(cx: &Context, scope: &Scope) -> Vec<Value> {
    let (mut used, mut made) = (
        scope.since(&[
            ((0, 0), "image security-group snapshot subnet"),
            ((1, 3), "capacity-reservation"),
            ((1, 11), "placement-group"),
        ]),
        "fleet instance launch-template network-interface volume".to_owned(),
    );
    *(if scope.release >= (0, 33) { &mut made } else { &mut used }) += " spot-instances-request";
    let [requested, owned] = [Side::Request, Side::Resource].map(|side| scope.tagged(cx, &[side], None, POOL_TAG));

    let mut at_creation = requested.clone();
    at_creation["StringEquals"]["ec2:CreateAction"] = json!(["CreateFleet", "CreateLaunchTemplate", "RunInstances"]);
    let mut afterwards = owned.clone();
    let keys = scope.since(&[((0, 0), "Name karpenter.sh/nodeclaim"), ((1, 0), NAME_TAG)]);
    afterwards["ForAllValues:StringEquals"] = json!({"aws:TagKeys": keys.split(' ').collect::<Vec<_>>()});
    afterwards["StringEqualsIfExists"] = json!({format!("aws:RequestTag/{NAME_TAG}"): cx.name()});
    vec![
        allow("ec2", "CreateFleet RunInstances", ec2(cx, &used)),
        when(allow("ec2", "CreateFleet RunInstances", ec2(cx, "launch-template")), owned.clone()),
        when(allow("ec2", "CreateFleet CreateLaunchTemplate RunInstances", ec2(cx, &made)), requested),
        when(allow("ec2", "CreateTags", ec2(cx, &made)), at_creation),
        when(allow("ec2", "CreateTags", ec2(cx, "instance")), afterwards),
        when(allow("ec2", "DeleteLaunchTemplate TerminateInstances", ec2(cx, "instance launch-template")), owned),
    ]
}

/// Early releases tag only their instances reliably.
fn early_instances(cx: &Context, scope: &Scope) -> Vec<Value> {
    let owned = scope.tagged(cx, &[Side::Resource], None, "karpenter.sh/provisioner-name");
    vec![
        in_region(
            cx,
            allow("ec2", "CreateFleet CreateLaunchTemplate CreateTags DeleteLaunchTemplate RunInstances", "*"),
        ),
        when(allow("ec2", "TerminateInstances", ec2(cx, "instance")), owned),
    ]
}

fn profiles(cx: &Context, scope: &Scope) -> Vec<Value> {
    let services = ["ec2.amazonaws.com".to_owned(), cx.account.principal("ec2")];
    let services = std::collections::BTreeSet::from(services);
    let to_ec2 = json!({"StringEquals": {"iam:PassedToService": services}});
    let mut statements = vec![when(allow("iam", "PassRole", &scope.node_role), to_ec2)];
    if scope.release >= NODE_POOLS {
        let (all, region) =
            (cx.account.iam_arn("instance-profile/*"), ("topology.kubernetes.io/region", &*cx.account.region));
        let tagged =
            |actions, sides| when(allow("iam", actions, &all), scope.tagged(cx, sides, Some(region), CLASS_TAG));
        statements.extend([
            tagged("CreateInstanceProfile", &[Side::Request]),
            tagged("TagInstanceProfile", &[Side::Request, Side::Resource]),
            tagged("AddRoleToInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile", &[Side::Resource]),
            allow("iam", "GetInstanceProfile", &all),
        ]);
    }
    statements.extend((scope.release >= (1, 7)).then(|| allow("iam", "ListInstanceProfiles", "*")));
    statements
}

fn reading(cx: &Context, scope: &Scope, ami_parameters: &[String]) -> Vec<Value> {
    let (account, release) = (cx.account, scope.release);
    let mut describing = scope.since(&[
        ((0, 0), "DescribeImages DescribeInstances DescribeInstanceTypeOfferings DescribeInstanceTypes"),
        ((0, 0), "DescribeLaunchTemplates DescribeSecurityGroups DescribeSpotPriceHistory DescribeSubnets"),
        ((1, 3), "DescribeCapacityReservations"),
        ((1, 11), "DescribePlacementGroups"),
        ((1, 12), "DescribeInstanceStatus"),
    ]);
    if release < (1, 1) {
        describing += " DescribeAvailabilityZones";
    }
    let public = [format!("arn:{}:ssm:{}::parameter/aws/service/*", account.partition, account.region)];
    let cluster = account.arn("eks", &format!("cluster/{}", cx.name()));
    let mut statements = vec![
        in_region(cx, allow("ec2", &describing, "*")),
        allow("ssm", "GetParameter", if ami_parameters.is_empty() { &public } else { ami_parameters }),
        allow("pricing", "GetProducts", "*"),
    ];
    statements.extend((release >= (0, 25)).then(|| allow("eks", "DescribeCluster", &cluster)));
    if release >= (1, 12) {
        let of_cluster = json!({"StringEquals": {"arc-zonal-shift:ResourceIdentifier": cluster}});
        statements.push(when(allow("arc-zonal-shift", "GetManagedResource", "*"), of_cluster));
    }
    if let Some(Inbox { arn, key_arn }) = &scope.queue {
        let attributes = if release < (0, 33) { "GetQueueAttributes" } else { "" };
        statements.push(allow("sqs", &format!("DeleteMessage GetQueueUrl ReceiveMessage {attributes}"), arn));
        let through_sqs = json!({"StringEquals": {"kms:ViaService": format!("sqs.{}.amazonaws.com", account.region)}});
        statements.extend(key_arn.as_ref().map(|key| when(allow("kms", "Decrypt", key), through_sqs)));
    }
    statements
}
