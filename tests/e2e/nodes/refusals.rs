//! What AWS would refuse minutes into an apply is refused by the plan, at its field.

use super::with;
use crate::support::Lab;

/// A section, a group's fields, and what the refusal says.
const MISTAKES: &[(&str, &str, &str)] = &[
    ("managedNodeGroups", "amiFamily: AmazonLinux2", "use AmazonLinux2023"),
    ("nodeGroups", "amiFamily: Ubuntu2004", "use Ubuntu2404"),
    ("nodeGroups", "amiFamily: Debian", "there is no AMI family Debian"),
    ("managedNodeGroups", "instanceType: m5.huge", "m5.2xlarge"),
    ("nodeGroups", "instanceType: zz9.large", "us-west-2 has no instance type zz9.large"),
    ("managedNodeGroups", "instanceTypes: [m5.large, m7g.large]", "both Arm and x86"),
    ("nodeGroups", "amiFamily: WindowsServer2022CoreContainer, instanceType: m7g.large", "Windows does not run on Arm"),
    ("managedNodeGroups", "efaEnabled: true", "m5.large has no EFA"),
    ("managedNodeGroups", "instanceSelector: {vCPUs: 3, memory: '1'}", "no instance type in us-west-2 matches"),
    ("managedNodeGroups", "instanceSelector: {vCPUs: 8}", "a group takes 20"),
    ("managedNodeGroups", "releaseVersion: 1.34.0-20261211", "not a release for Kubernetes 1.35"),
    ("managedNodeGroups", "amiFamily: AmazonLinux2023, ami: ami-0123456789abcdef0", "sees no image"),
    ("managedNodeGroups", "launchTemplate: {id: lt-0123456789abcdef0}", "no such launch template"),
    ("managedNodeGroups", "overrideBootstrapCommand: /etc/eks/bootstrap.sh shop", "must be a NodeConfig"),
    ("managedNodeGroups", "volumeSize: 10", "takes 20 to 65536"),
    ("nodeGroups", "volumeType: gp9", "EBS has no type gp9"),
    ("nodeGroups", "volumeThroughput: 1000", "takes 125 to 750"),
    ("nodeGroups", "containerRuntime: dockerd", "use containerd"),
    ("nodeGroups", "ssh: {publicKeyPath: missing.pub}", "cannot read"),
    ("nodeGroups", "ssh: {publicKeyName: nobody}", "no key pair nobody"),
    ("nodeGroups", "securityGroups: {attachIDs: [sg-0123456789abcdef0]}", "has no security group"),
    ("nodeGroups", "securityGroups: {withShared: false, withLocal: false}", "cannot reach the cluster"),
    ("nodeGroups", "iam: {instanceRoleARN: 'arn:aws:iam::111122223333:role/none'}", "there is no role"),
    ("nodeGroups", "iam: {instanceProfileARN: 'arn:aws:iam::111122223333:instance-profile/none'}", "holds no role"),
    (
        "nodeGroups",
        "amiFamily: WindowsServer2022CoreContainer, preBootstrapCommands: ['</PowerShell>']",
        "end the script",
    ),
];

#[test]
fn a_mistake_is_refused_by_the_plan_with_what_to_do() {
    let lab = Lab::new();
    for (section, fields, expected) in MISTAKES {
        let refusal = lab.refusal(&with(&format!("{section}: [{{name: a, {fields}}}]")));
        assert!(refusal.contains(expected) && refusal.contains("cluster.yaml"), "{fields}: {refusal}");
    }
    let long = with(&format!("nodeGroups: [{{name: a, preBootstrapCommands: [{}]}}]", "x".repeat(15_000)));
    assert!(lab.refusal(&long).contains("EC2 allows 16384"));
}

#[test]
fn a_managed_windows_group_cannot_take_its_image_from_a_template() {
    let lab = Lab::new();
    let id = lab.python(
        "made = boto3.client('ec2').create_launch_template(LaunchTemplateName='own', LaunchTemplateData={'ImageId': 'ami-0123456789abcdef0'})
print(made['LaunchTemplate']['LaunchTemplateId'])",
    );
    let group = format!("{{name: a, amiFamily: WindowsServer2022CoreContainer, launchTemplate: {{id: {id}}}}}");
    let refusal = lab.refusal(&with(&format!("managedNodeGroups: [{group}]")));
    assert!(refusal.contains("as Linux") && refusal.contains("move the group to nodeGroups"), "{refusal}");
}

#[test]
fn a_private_key_given_by_mistake_is_refused_and_not_shown() {
    let lab = Lab::new();
    lab.write("id", "-----BEGIN OPENSSH PRIVATE KEY-----\nc2VjcmV0\n-----END OPENSSH PRIVATE KEY-----\n");
    let refusal = lab.refusal(&with("managedNodeGroups: [{name: a, ssh: {publicKeyPath: id}}]"));
    assert!(refusal.contains("not a public key") && !refusal.contains("c2VjcmV0"), "{refusal}");
}

#[test]
fn a_zone_without_the_instance_type_is_left_out_or_refused_if_named() {
    let lab = Lab::new();
    let found = lab.python(
        "pages = boto3.client('ec2').get_paginator('describe_instance_type_offerings')
def types(zone):
    filters = [{'Name': 'location', 'Values': [zone]}]
    return set(pages.paginate(LocationType='availability-zone', Filters=filters).search('InstanceTypeOfferings[].InstanceType'))
print(min(types('us-west-2b') - types('us-west-2a')))",
    );
    let group = |more: &str| with(&format!("managedNodeGroups: [{{name: a, instanceType: {found}{more}}}]"));
    let refusal = lab.refusal(&group(", availabilityZones: [us-west-2a]"));
    assert!(refusal.contains(&format!("{found} is not offered in us-west-2a")), "{refusal}");
    assert!(refusal.contains("put the group in us-west-2b"), "{refusal}");
    lab.apply(&group(""));
    let subnets = super::sent(&lab, "CreateNodegroup")["subnets"].clone();
    let zones = format!(
        "print(*(s['AvailabilityZone'] for s in boto3.client('ec2').describe_subnets(SubnetIds={subnets})['Subnets']))"
    );
    assert_eq!(lab.python(&zones), "us-west-2b");
}

#[test]
fn the_plan_says_that_ssh_is_closed_to_the_internet() {
    let lab = Lab::new();
    lab.python("boto3.client('ec2').create_key_pair(KeyName='ada')");
    let plan =
        |ssh: &str| lab.plan(&with(&format!("managedNodeGroups: [{{name: a, ssh: {{publicKeyName: ada{ssh}}}}}]")));
    assert!(plan("").notices.iter().any(|notice| notice.message.contains("SSH is open to the VPC only")));
    let open = plan(", sourceCIDRs: [203.0.113.0/24]");
    let rules = open
        .changes
        .iter()
        .filter_map(|c| c.address.as_str().strip_prefix("managedNodeGroups.a.sshSecurityGroup.rules."));
    assert_eq!((rules.collect::<Vec<_>>(), open.notices.len()), (vec!["192.168.0.0/16", "203.0.113.0/24"], 0));
}
