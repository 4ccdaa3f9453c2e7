//! The actions that each controller documents.

use serde_json::{Value, json};

use super::{allow, when};
use crate::{Account, policy};

pub fn autoscaler(_: &Account) -> Vec<Value> {
    let reads = "DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations
        DescribeScalingActivities DescribeTags";
    let shapes = "DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions
        GetInstanceTypesFromInstanceRequirements";
    vec![
        allow("autoscaling", reads, "*"),
        allow("autoscaling", "SetDesiredCapacity TerminateInstanceInAutoScalingGroup", "*"),
        allow("ec2", shapes, "*"),
        allow("eks", "DescribeNodegroup", "*"),
    ]
}

pub fn cert_manager(account: &Account) -> Vec<Value> {
    vec![
        allow("route53", "ListHostedZonesByName", "*"),
        allow("route53", "ChangeResourceRecordSets ListResourceRecordSets", route53(account, "hostedzone")),
        allow("route53", "GetChange", route53(account, "change")),
    ]
}

pub fn external_dns(account: &Account) -> Vec<Value> {
    let in_zones = "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResource ListTagsForResources";
    vec![allow("route53", "ListHostedZones", "*"), allow("route53", in_zones, route53(account, "hostedzone"))]
}

fn route53(account: &Account, resource: &str) -> String {
    format!("arn:{}:route53:::{resource}/*", account.partition)
}

pub fn cni_ipv6(account: &Account) -> Vec<Value> {
    let actions = "AssignIpv6Addresses DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces
        DescribeSecurityGroups DescribeSubnets DescribeTags";
    vec![allow("ec2", actions, "*"), allow("ec2", "CreateTags", account.arn("ec2", "network-interface/*"))]
}

/// App Mesh, and the Cloud Map services through which its controller finds pods.
pub fn mesh(own_actions: &str) -> Vec<Value> {
    let discovery = "CreateService DeleteService DeregisterInstance GetInstance GetInstancesHealthStatus GetOperation
        GetService ListInstances ListNamespaces ListServices RegisterInstance UpdateInstanceCustomHealthStatus";
    let records = "ChangeResourceRecordSets CreateHealthCheck DeleteHealthCheck GetHealthCheck UpdateHealthCheck";
    vec![policy::allow(own_actions, "*"), allow("servicediscovery", discovery, "*"), allow("route53", records, "*")]
}

pub fn efs_client(_: &Account) -> Vec<Value> {
    vec![allow("elasticfilesystem", "ClientMount ClientRootAccess ClientWrite DescribeMountTargets", "*")]
}

pub fn fsx(account: &Account) -> Vec<Value> {
    let linked = account.iam_arn("role/aws-service-role/s3.data-source.lustre.fsx.amazonaws.com/*");
    let services = ["fsx.amazonaws.com", "s3.data-source.lustre.fsx.amazonaws.com"];
    vec![
        allow("fsx", "*", "*"),
        when(allow("iam", "CreateServiceLinkedRole", "*"), json!({"StringEquals": {"iam:AWSServiceName": services}})),
        allow("iam", "AttachRolePolicy PutRolePolicy", linked),
    ]
}

pub fn x_ray(_: &Account) -> Vec<Value> {
    let actions =
        "GetSamplingRules GetSamplingStatisticSummaries GetSamplingTargets PutTelemetryRecords PutTraceSegments";
    vec![allow("xray", actions, "*")]
}
