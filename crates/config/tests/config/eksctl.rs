//! eksctl's format: its examples, its schema, and the rules of its fields.

use std::path::{Path, PathBuf};

use eksctl_config::{Config, Loaded, Options, Report, Source, json_schema, load_sources, unsupported_fields};

use crate::HEADER;

fn load_source(source: Source) -> Result<Loaded, Report> {
    let options = Options { env: [("HOME".into(), "/home/ada".into())].into(), region: None };
    load_sources(vec![source], &options)
}

fn load(body: &str) -> Result<Config, Report> {
    load_source(Source::new("envs/cluster.yaml", format!("{HEADER}{body}"))).map(|loaded| loaded.config)
}

/// eksctl's own examples and schema, which are not part of this project.
fn upstream() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/eksctl-examples");
    if !folder.is_dir() {
        eprintln!("skipped: this test reads ../shared/eksctl-examples, which is absent");
    }
    folder.is_dir().then_some(folder)
}

#[test]
fn eksctls_examples_are_valid_or_refused_by_field() {
    let Some(folder) = upstream() else { return };
    let (mut valid, mut refused) = (0, Vec::new());
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "yaml") {
            continue;
        }
        match load_source(Source::new(&path, std::fs::read_to_string(&path).unwrap())) {
            Ok(loaded) => {
                let again = load_source(Source::new("again.json", serde_json::to_string(&loaded.config).unwrap()));
                assert_eq!(again.unwrap().config, loaded.config, "{}", path.display());
                valid += 1;
            }
            Err(report) => {
                let by_name = report.diagnostics.iter().find(|error| error.message.contains("is not supported"));
                refused.push(by_name.unwrap_or_else(|| panic!("{report}")).path.clone().unwrap());
            }
        }
    }
    refused.sort();
    refused.dedup();
    assert_eq!(refused, ["capabilities", "gitops", "localZones", "outpost", "remoteNetworkConfig"]);
    assert_eq!(valid, 41);
}

#[test]
fn every_field_of_eksctls_schema_is_modelled_or_refused() {
    fn walk(theirs: &serde_json::Value, ours: &serde_json::Value, all: &serde_json::Value, path: &str) {
        if let Some(name) = theirs["$ref"].as_str() {
            return walk(&all[name.trim_start_matches("#/definitions/")], ours, all, path);
        }
        if theirs.get("items").is_some() {
            return walk(&theirs["items"], &ours["items"], all, &format!("{path}[]"));
        }
        if theirs["additionalProperties"].is_object() {
            return walk(&theirs["additionalProperties"], &ours["additionalProperties"], all, &format!("{path}.*"));
        }
        for (name, field) in theirs["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            let refused = unsupported_fields().any(|field| field.pattern == &path[1..]);
            match ours["properties"].get(name) {
                Some(ours) => walk(field, ours, all, &path),
                None => assert!(refused, "{path} is neither modelled nor refused"),
            }
        }
    }
    let Some(folder) = upstream() else { return };
    let theirs: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("schema.json")).unwrap()).unwrap();
    walk(&theirs["definitions"]["ClusterConfig"], &json_schema(), &theirs["definitions"], "");
}

#[test]
fn key_files_are_relative_to_the_file_or_to_home() {
    let config =
        load("nodeGroups: [{name: a, ssh: {publicKeyPath: k.pub}}, {name: b, ssh: {publicKeyPath: ~/k.pub}}]").unwrap();
    let paths: Vec<_> = config.node_groups.into_iter().map(|group| group.common.ssh.public_key_path.unwrap()).collect();
    assert_eq!(paths, [Path::new("envs/k.pub"), Path::new("/home/ada/k.pub")]);
}

#[test]
fn scripts_and_documents_stay_as_written_and_case_is_fixed_where_eksctl_fixes_it() {
    let config = load(
        "
kubernetesNetworkConfig: {ipFamily: ipv6}
nodeGroups:
  - name: a
    amiFamily: amazonlinux2023
    preBootstrapCommands: ['echo $HOME ${USER} {{ .Values.x }}']
    kubeletExtraConfig: {maxPods: 20, featureGates: {A: true}, mode: no, id: 012, quoted: '5'}
    iam:
      attachPolicy: {Version: 2012-10-17, Statement: [{Resource: 'home/${aws:username}'}]}",
    )
    .unwrap();
    let group = &config.node_groups[0];
    assert_eq!(config.kubernetes_network_config.ip_family, Some(eksctl_config::IpFamily::Ipv6));
    assert_eq!(group.common.ami_family.as_deref(), Some("AmazonLinux2023"));
    assert_eq!(group.common.pre_bootstrap_commands, ["echo $HOME ${USER} {{ .Values.x }}"]);
    let kubelet =
        serde_json::json!({"maxPods": 20, "featureGates": {"A": true}, "mode": "no", "id": "012", "quoted": "5"});
    assert_eq!(group.kubelet_extra_config, Some(kubelet));
    let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [{"Resource": "home/${aws:username}"}]});
    assert_eq!(group.common.iam.attach_policy, Some(policy));
}

#[test]
fn service_accounts_and_pod_identities_merge_by_namespace_and_name() {
    let iam = load(
        "
iam:
  withOIDC: true
  serviceAccounts: [{metadata: {name: api}, wellKnownPolicies: {certManager: true}}]
  podIdentityAssociations: [{namespace: a, serviceAccountName: api, wellKnownPolicies: {certManager: true}}]
---
iam:
  serviceAccounts: [{metadata: {name: api, namespace: default}, roleName: one}]
  podIdentityAssociations:
    - {namespace: b, serviceAccountName: api, wellKnownPolicies: {autoScaler: true}}
    - {namespace: a, serviceAccountName: api, roleName: two}",
    )
    .unwrap()
    .iam;
    assert_eq!(iam.service_accounts.len(), 1);
    assert_eq!(iam.service_accounts[0].role_name.as_deref(), Some("one"));
    let roles: Vec<_> = iam.pod_identity_associations.iter().map(|identity| identity.role_name.as_deref()).collect();
    assert_eq!(roles, [Some("two"), None]);
}

/// Each line is a mistake and the one field that must be blamed for it.
const MISTAKES: &str = "
nodeGroups: [{name: a}]; managedNodeGroups: [{name: a}] => nodeGroups[0].name
nodeGroups: [{name: a, spot: true}] => nodeGroups[0]
nodeGroups: [{name: a, ami: ami-1}] => nodeGroups[0].ami
nodeGroups: [{name: a, bottlerocket: {enableAdminContainer: true}}] => nodeGroups[0].bottlerocket
nodeGroups: [{name: a, amiFamily: Bottlerocket, preBootstrapCommands: [ls]}] => nodeGroups[0].preBootstrapCommands
nodeGroups: [{name: a, ssh: {publicKeyName: k, publicKey: x}}] => nodeGroups[0].ssh.publicKey
nodeGroups: [{name: a, ssh: {sourceCIDRs: [10.0.0.0/8]}}] => nodeGroups[0].ssh.sourceCIDRs
nodeGroups: [{name: a, cpuCredits: unlimited}] => nodeGroups[0].cpuCredits
nodeGroups: [{name: a, maxInstanceLifetime: 60}] => nodeGroups[0].maxInstanceLifetime
nodeGroups: [{name: a, kubeletExtraConfig: {kind: x}}] => nodeGroups[0].kubeletExtraConfig.kind
nodeGroups: [{name: a, instancesDistribution: {maxPrice: 0.1}}] => nodeGroups[0].instancesDistribution
nodeGroups: [{name: a, instanceSelector: {allow: '('}}] => nodeGroups[0].instanceSelector.allow
nodeGroups: [{name: a, instanceSelector: {memory: 4 apples}}] => nodeGroups[0].instanceSelector.memory
nodeGroups: [{name: a, asgSuspendProcesses: [azRebalance]}] => nodeGroups[0].asgSuspendProcesses[0]
nodeGroups: [{name: a, additionalVolumes: [{volumeSize: 9}]}] => nodeGroups[0].additionalVolumes[0]
nodeGroups: [{name: a, iam: {attachPolicy: {statement: []}}}] => nodeGroups[0].iam.attachPolicy
nodeGroups: [{name: a, iam: {instanceRoleARN: 'arn:aws:iam::1:role/r', instanceRoleName: r}}] => nodeGroups[0].iam.instanceRoleName
nodeGroups: [{name: a}]; privateCluster: {enabled: true} => nodeGroups[0].privateNetworking
managedNodeGroups: [{name: a, launchTemplate: {id: lt-1}, volumeSize: 9}] => managedNodeGroups[0].volumeSize
managedNodeGroups: [{name: a, amiFamily: Ubuntu2404, ami: ami-1}] => managedNodeGroups[0]
managedNodeGroups: [{name: a, maxSize: 2, updateConfig: {maxUnavailable: 3}}] => managedNodeGroups[0].updateConfig.maxUnavailable
privateCluster: {enabled: true}; vpc: {publicAccessCIDRs: [1.2.3.4/32]} => vpc.publicAccessCIDRs
iam: {serviceRoleARN: 'arn:aws:iam::1:role/r', vpcResourceControllerPolicy: true} => iam.vpcResourceControllerPolicy
iam: {withOIDC: true, serviceAccounts: [{metadata: {name: a}, attachRoleARN: 'arn:aws:iam::1:role/r', tags: {a: b}}]} => iam.serviceAccounts[0].tags
fargateProfiles: [{name: eks-a, selectors: [{namespace: a}]}] => fargateProfiles[0].name
fargateProfiles: [{name: a, selectors: []}] => fargateProfiles[0]
kubernetesNetworkConfig: {serviceIPv4CIDR: 192.168.4.0/24} => kubernetesNetworkConfig.serviceIPv4CIDR
kubernetesNetworkConfig: {serviceIPv4CIDR: 8.8.0.0/16} => kubernetesNetworkConfig.serviceIPv4CIDR
vpc: {extraIPv6CIDRs: ['2001:db8::/56']} => vpc.extraIPv6CIDRs
vpc: {endpoints: {gateway: [s3, s3]}} => vpc.endpoints.gateway[1]
vpc: {extraNodeRules: [{name: a, fromPort: 22}]} => vpc.extraNodeRules[0]
vpc: {extraNodeRules: [{name: a, cidr: 10.0.0.0/8, fromPort: 9, toPort: 8}]} => vpc.extraNodeRules[0].fromPort
vpc: {extraNodeRules: [{name: a, cidr: 10.0.0.0/8, fromPort: 70000}]} => vpc.extraNodeRules[0].fromPort
vpc: {extraNodeRules: [{name: a, cidr: 10.0.0.0/8, protocol: all, description: a>b}]} => vpc.extraNodeRules[0].description
iam: {serviceAccounts: [{metadata: {name: a}, wellKnownPolicies: {certManager: true}}]} => iam.serviceAccounts
iam: {podIdentityAssociations: [{namespace: a, serviceAccountName: b}]} => iam.podIdentityAssociations[0]
iamIdentityMappings: [{serviceName: emr-containers}] => iamIdentityMappings[0]
identityProviders: [{type: oidc, name: a, clientID: b, issuerURL: 'http://c'}] => identityProviders[0].issuerURL
autoModeConfig: {nodePools: [system]} => autoModeConfig.nodePools
kubeAPIServerConfig: {eventTTL: 30} => kubeAPIServerConfig.eventTTL
renamed: [{from: a.b, to: a.b}] => renamed[0].to
renamed: [{from: a.b, to: a.d}, {from: a.c, to: a.d}] => renamed[1].to";

#[test]
fn each_mistake_is_one_error_at_its_field() {
    for (body, field) in MISTAKES.lines().filter_map(|line| line.split_once(" => ")) {
        let report = load(&body.replace("; ", "\n")).expect_err(body);
        let paths: Vec<_> = report.diagnostics.iter().map(|error| error.path.as_deref()).collect();
        assert_eq!(paths, [Some(field)], "{report}");
    }
}
