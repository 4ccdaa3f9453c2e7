//! The AWS Load Balancer Controller. It tags what it makes, and may reshape or delete only what has that tag.

use serde_json::{Value, json};

use super::{allow, when};
use crate::Account;

const ELB: &str = "elasticloadbalancing";
const TAG_ON_REQUEST: &str = "aws:RequestTag/elbv2.k8s.aws/cluster";
const TAG_ON_RESOURCE: &str = "aws:ResourceTag/elbv2.k8s.aws/cluster";

const NETWORK_READS: &str = "DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools
    DescribeInstances DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables
    DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs GetCoipPoolUsage
    GetSecurityGroupsForVpc";
const LISTENERS: &str = "AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener
    ModifyRule RemoveListenerCertificates SetRulePriorities SetWebACL";
const RESHAPING: &str = "DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools
    ModifyListenerAttributes ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType
    SetSecurityGroups SetSubnets";
const FIREWALLS: &str = "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource";

pub fn statements(account: &Account) -> Vec<Value> {
    let arns = |resources: &[&str]| resources.iter().map(|resource| account.arn(ELB, resource)).collect::<Vec<_>>();
    let (balancers, groups) = (arns(&["loadbalancer/*", "targetgroup/*"]), account.arn("ec2", "security-group/*"));
    let tagging = json!({"Null": {TAG_ON_REQUEST: "false"}});
    let tagged = json!({"Null": {TAG_ON_RESOURCE: "false"}});
    let keeping_tag = json!({"Null": {TAG_ON_REQUEST: "true", TAG_ON_RESOURCE: "false"}});
    let at_creation = |service: &str, actions: &[&str]| json!({"Null": {TAG_ON_REQUEST: "false"}, "StringEquals": {format!("{service}:CreateAction"): actions}});
    let own_service = json!({"StringEquals": {"iam:AWSServiceName": account.principal(ELB)}});
    vec![
        allow(ELB, "Describe*", "*"),
        when(allow(ELB, "CreateLoadBalancer CreateTargetGroup", "*"), tagging),
        when(allow(ELB, "AddTags", &balancers), at_creation(ELB, &["CreateLoadBalancer", "CreateTargetGroup"])),
        when(allow(ELB, "AddTags RemoveTags", &balancers), keeping_tag.clone()),
        when(allow(ELB, RESHAPING, "*"), tagged.clone()),
        allow(ELB, LISTENERS, "*"),
        allow(ELB, "AddTags RemoveTags", arns(&["listener/*", "listener-rule/*"])),
        allow(ELB, "DeregisterTargets RegisterTargets", arns(&["targetgroup/*"])),
        allow("ec2", NETWORK_READS, "*"),
        // It opens the nodes' own groups to its load balancers.
        allow("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress", "*"),
        when(allow("ec2", "CreateTags", &groups), at_creation("ec2", &["CreateSecurityGroup"])),
        when(allow("ec2", "CreateTags DeleteTags", &groups), keeping_tag),
        when(allow("ec2", "DeleteSecurityGroup", "*"), tagged),
        when(allow("iam", "CreateServiceLinkedRole", "*"), own_service),
        allow("iam", "GetServerCertificate ListServerCertificates", "*"),
        allow("acm", "DescribeCertificate ListCertificates", "*"),
        allow("cognito-idp", "DescribeUserPoolClient", "*"),
        allow("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState", "*"),
        allow("waf-regional", FIREWALLS, "*"),
        allow("wafv2", FIREWALLS, "*"),
    ]
}
