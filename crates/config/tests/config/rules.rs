//! What the file alone can show to be wrong.

use crate::{invalid, only, valid};

/// Each line is a mistake, the one field that must be blamed for it, and part of the message. `; ` is a line break.
const MISTAKES: &str = "
---; metadata: {name: my shop} => metadata.name => not a valid name
---; metadata: {region: us-west-2a} => metadata.region => not a valid region
---; metadata: {version: 1.35.2} => metadata.version => not a valid Kubernetes version
---; metadata: {version: '${V}'} => metadata.version => never filled in
---; metadata: {tags: {'AWS:x': a}} => metadata.tags.AWS:x => reserved
---; metadata: {tags: {'eksctl-rs:stack': a}} => metadata.tags.eksctl-rs:stack => reserved
---; metadata: {tags: {a: 'b, c'}} => metadata.tags.a => cannot hold `,`
---; metadata: {tags: {Team: a, team: b}} => metadata.tags.team => differ only in case
state: {location: 'gs://a'} => state.location => not a valid state location
availabilityZones: [us-west-2a] => availabilityZones => 2 to 8 zones
availabilityZones: [us-west-2a, us-west-2a] => availabilityZones[1] => duplicate zone
availabilityZones: [us-west-2a, eu-west-1a] => availabilityZones[1] => not a zone of us-west-2
availabilityZones: us-west-2a => availabilityZones => expected a list
vpc: {cidr: 10.0.0.0/8} => vpc.cidr => cannot be a /8
vpc: {cidr: 10.0.0.256/16} => vpc.cidr => not a valid IPv4 CIDR
vpc: {id: 1234} => vpc.id => not a valid VPC id
vpc: {id: vpc-1, nat: {gateway: Single}} => vpc.nat.gateway => existing VPC
vpc: {clusterEndpoints: {publicAccess: no, privateAccess: no}} => vpc.clusterEndpoints.publicAccess => nothing could reach
vpc: {clusterEndpoints: {privateAccess: no}, publicAccessCIDRs: [1.2.3.4/32]} => vpc.publicAccessCIDRs => locks the nodes out
vpc: {id: vpc-1, publicAccessCIDRs: [1.2.3.4/32]} => vpc.publicAccessCIDRs => locks the nodes out
vpc: {id: vpc-1, subnets: {public: {a: {cidr: 10.0.0.0/20}}, private: {b: {cidr: 10.0.8.0/24}}}} => vpc.subnets.private.b.cidr => overlaps 10.0.0.0/20
vpc: {subnets: {public: {us-west-2a: {cidr: 192.168.0.0/20}, us-west-2b: {cidr: 10.0.0.0/20}}}} => vpc.subnets.public.us-west-2b.cidr => outside the VPC
vpc: {subnets: {public: {us-west-2a: {id: subnet-1}}, private: {us-west-2a: {id: subnet-2}}}} => vpc.subnets => two zones
vpc: {subnets: {public: {a: {id: subnet-1}, b: {id: subnet-1}}}} => vpc.subnets.public.b.id => duplicate subnet
vpc: {subnets: {private: {a: {id: subnet-1}, b: {id: subnet-2}}}}; managedNodeGroups: [{name: a}] => managedNodeGroups[0].privateNetworking => no public subnet
managedNodeGroups: [{instanceType: m5.large}] => managedNodeGroups[0] => `name` is missing
managedNodeGroups: [{Name: a}] => managedNodeGroups[0] => unknown field `Name`
managedNodeGroups: [{name: a, minSize: -1}] => managedNodeGroups[0].minSize => whole number
managedNodeGroups: [{name: a, minSize: 010}] => managedNodeGroups[0].minSize => whole number
managedNodeGroups: [{name: a, minSize: 3000000000}] => managedNodeGroups[0].minSize => whole number
managedNodeGroups: [{name: a, desiredCapacity: 5, maxSize: 4}] => managedNodeGroups[0].desiredCapacity => above `maxSize` 4
managedNodeGroups: [{name: a, maxSize: 1}] => managedNodeGroups[0].maxSize => below the default
managedNodeGroups: [{name: a, minSize: 0, maxSize: 0}] => managedNodeGroups[0].maxSize => 1 or more
managedNodeGroups: [{name: a, instanceType: a, instanceTypes: [b]}] => managedNodeGroups[0].instanceTypes => together with
managedNodeGroups: [{name: a, subnets: [nope]}] => managedNodeGroups[0].subnets[0] => no public subnet
managedNodeGroups: [{name: a, volumeType: gp2, volumeIOPS: 100}] => managedNodeGroups[0].volumeIOPS => `gp2`
managedNodeGroups: [{name: a, volumeEncrypted: no, volumeKmsKeyID: k}] => managedNodeGroups[0].volumeKmsKeyID => volumeEncrypted
managedNodeGroups: [{name: a, labels: {node-role.kubernetes.io/a: b}}] => managedNodeGroups[0].labels.node-role.kubernetes.io/a => may not give itself
managedNodeGroups: [{name: a, labels: {a: b c}}] => managedNodeGroups[0].labels.a => not a valid Kubernetes value
managedNodeGroups: [{name: a, taints: [{key: a}]}] => managedNodeGroups[0].taints[0] => `effect` is missing
managedNodeGroups: [{name: a, taints: {a: 'b:NO_SCHEDULE'}}] => managedNodeGroups[0].taints[0].effect => NO_SCHEDULE
managedNodeGroups: [{name: a, outpostARN: x}] => managedNodeGroups[0].outpostARN => is not supported
addons: [{name: coredns}, {name: coredns}] => addons[1].name => duplicate add-on
addons: [{name: coredns, configurationValues: '{\"a\": '}] => addons[0].configurationValues => cannot be read
cloudWatch: {clusterLogging: {enableTypes: [audits], logRetentionInDays: 7}} => cloudWatch.clusterLogging.enableTypes[0] => audits
cloudWatch: {clusterLogging: {enableTypes: [api], logRetentionInDays: 31}} => cloudWatch.clusterLogging.logRetentionInDays => 31 days
secretsEncryption: {} => secretsEncryption => no key is named
secretsEncryption: {keyARN: ''} => secretsEncryption => no key is named
secretsEncryption: {keyARN: 'arn:aws:kms:eu-west-1:1:key/k'} => secretsEncryption.keyARN => eu-west-1
secretsEncryption: {keyARN: 'arn:aws:kms:us-west-2:1:key/k', create: true} => secretsEncryption.create => together with
accessConfig: {accessEntries: [{principalARN: 'arn:aws:sts::1:assumed-role/a/b'}]} => accessConfig.accessEntries[0].principalARN => role or user
accessConfig: {authenticationMode: CONFIG_MAP, accessEntries: [{principalARN: 'arn:aws:iam::1:role/a'}]} => accessConfig.accessEntries => CONFIG_MAP
accessConfig: {accessEntries: [{principalARN: 'arn:aws:iam::1:role/a', kubernetesGroups: ['system:masters']}]} => accessConfig.accessEntries[0].kubernetesGroups[0] => system:
components: {certManager: {}} => components => not supported yet";

#[test]
fn each_mistake_is_one_located_error_with_a_hint() {
    check_mistakes(MISTAKES);
}

pub fn check_mistakes(mistakes: &str) {
    for line in mistakes.trim().lines() {
        let [body, field, message] = line.split(" => ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let error = only(invalid(&body.replace("; ", "\n")));
        assert_eq!(error.path.as_deref(), Some(field), "{error}");
        assert!(error.message.contains(message) && error.hint.is_some(), "{error}");
        assert!(error.location.unwrap().line > 3, "{line}");
    }
}

#[test]
fn an_access_policy_never_gets_a_scope_by_default() {
    let entry = |scope: &str| {
        let policy = format!("{{policyARN: 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy', {scope}}}");
        format!(
            "accessConfig: {{accessEntries: [{{principalARN: 'arn:aws:iam::1:role/a', accessPolicies: [{policy}]}}]}}"
        )
    };
    assert_eq!(only(invalid(&entry(""))).message, "`accessScope` is missing");
    assert_eq!(only(invalid(&entry("accessScope: {namespaces: [a]}"))).message, "`type` is missing");
    assert_eq!(only(invalid(&entry("accessScope: {type: namespace}"))).message, "`namespaces` is missing");
    assert_eq!(valid(&entry("accessScope: {type: cluster}")).access_config.access_entries.len(), 1);
}

#[test]
fn names_may_be_as_long_as_aws_allows_and_no_longer() {
    for (template, longest) in [("---\nmetadata: {name: NAME}", 100), ("managedNodeGroups: [{name: NAME}]", 63)] {
        valid(&template.replace("NAME", &"a".repeat(longest)));
        assert!(only(invalid(&template.replace("NAME", &"a".repeat(longest + 1)))).message.contains("too long"));
    }
}

#[test]
fn tags_leave_room_for_ours_and_may_be_in_any_script() {
    let body = |own: usize| {
        let tags = |range: std::ops::Range<usize>| {
            range.map(|n| format!("t{n}: हिन्दी 日本語 équipe")).collect::<Vec<_>>().join(", ")
        };
        format!(
            "managedNodeGroups: [{{name: a, tags: {{{}}}}}]\n---\nmetadata: {{tags: {{{}}}}}",
            tags(30..own),
            tags(0..40)
        )
    };
    assert_eq!(valid(&body(44)).metadata.tags["t0"], "हिन्दी 日本語 équipe");
    assert!(only(invalid(&body(45))).message.starts_with("45 tags"));
}

#[test]
fn values_that_aws_may_add_are_left_to_the_plan() {
    let config = valid(
        "managedNodeGroups: [{name: a, instanceType: z99.huge, volumeType: gp9}]\n---\nmetadata: {version: 1.99}",
    );
    assert_eq!(config.managed_node_groups[0].common.volume.volume_type.as_deref(), Some("gp9"));
}
