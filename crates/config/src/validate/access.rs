//! Who may call the Kubernetes API.

use super::{Check, each, on};
use crate::path::Path;
use crate::{AccessEntry, AccessEntryType, AccessScope, AccessScopeType, AuthenticationMode, IamIdentityMapping};

const RESERVED_USERNAME_PREFIXES: [&str; 5] = ["amazon:", "aws:", "eks:", "iam:", "system:"];

pub fn check(check: &mut Check) {
    let config = check.config;
    let (at, access) = (Path::new("accessConfig"), &config.access_config);
    match access.authentication_mode {
        Some(AuthenticationMode::ConfigMap) => {
            let no_creator = access.bootstrap_cluster_creator_admin_permissions == Some(false);
            let need_api = [
                ("accessEntries", !access.access_entries.is_empty()),
                ("bootstrapClusterCreatorAdminPermissions", no_creator),
            ];
            check.forbid(&at, &need_api, "with `authenticationMode: CONFIG_MAP`");
        }
        Some(AuthenticationMode::Api) => {
            let mappings = ("iamIdentityMappings", !config.iam_identity_mappings.is_empty());
            check.forbid(&Path::ROOT, &[mappings], "with `authenticationMode: API`");
        }
        _ => {}
    }
    let entries = || each(&at.key("accessEntries"), &access.access_entries);
    check.unique("principal", entries().map(|(at, entry)| (at.key("principalARN"), &entry.principal_arn)));
    entries().for_each(|(at, one)| entry(check, &at, one));

    each(&Path::new("iamIdentityMappings"), &config.iam_identity_mappings)
        .for_each(|(at, one)| mapping(check, &at, one));

    let providers = || each(&Path::new("identityProviders"), &config.identity_providers);
    providers().skip(1).for_each(|(at, _)| check.fail(&at, "a cluster takes one identity provider", "keep only one"));
    providers().for_each(|(at, provider)| check.tags(&at, &provider.tags));
}

fn entry(check: &mut Check, at: &Path, entry: &AccessEntry) {
    let rbac = [
        ("kubernetesGroups", !entry.kubernetes_groups.is_empty()),
        ("kubernetesUsername", entry.kubernetes_username.is_some()),
    ];
    let policies = ("accessPolicies", !entry.access_policies.is_empty());
    let why = "in an entry for nodes";
    match entry.entry_type {
        None | Some(AccessEntryType::Standard) => {}
        // Auto Mode's nodes get their permissions from an access policy.
        Some(AccessEntryType::Ec2) => check.forbid(at, &rbac, why),
        Some(_) => check.forbid(at, &[rbac[0], rbac[1], policies], why),
    }
    for (at, _) in
        each(&at.key("kubernetesGroups"), &entry.kubernetes_groups).filter(|(_, group)| group.starts_with("system:"))
    {
        let hint = "use a group of your own; for `system:masters`, attach `AmazonEKSClusterAdminPolicy`";
        check.fail(&at, "EKS refuses groups that start with `system:`", hint);
    }
    let username = entry.kubernetes_username.as_deref().unwrap_or_default();
    if let Some(prefix) = RESERVED_USERNAME_PREFIXES.iter().find(|prefix| username.starts_with(**prefix)) {
        check.fail(
            &at.key("kubernetesUsername"),
            format!("names that start with `{prefix}` are reserved"),
            "choose another",
        );
    }
    let policies = || each(&at.key("accessPolicies"), &entry.access_policies);
    check.unique("access policy", policies().map(|(at, policy)| (at.key("policyARN"), &policy.policy_arn)));
    policies().for_each(|(at, policy)| scope(check, &at.key("accessScope"), &policy.access_scope));
}

fn scope(check: &mut Check, at: &Path, scope: &AccessScope) {
    let namespaces = [("namespaces", !scope.namespaces.is_empty())];
    match scope.scope_type {
        _ if check.is_broken(&at.key("type")) => {}
        AccessScopeType::Namespace => check.at_least_one(at, &namespaces),
        AccessScopeType::Cluster => check.forbid(at, &namespaces, "with `type: cluster`"),
    }
}

fn mapping(check: &mut Check, at: &Path, mapping: &IamIdentityMapping) {
    let (arn, service) = (mapping.arn.is_some(), mapping.service_name.is_some());
    check.exactly_one(at, &[("arn", arn), ("account", mapping.account.is_some()), ("serviceName", service)]);
    let rbac = [("username", mapping.username.is_some()), ("groups", !mapping.groups.is_empty())];
    if arn {
        check.at_least_one(at, &rbac);
    } else {
        check.forbid(at, &[rbac[0], rbac[1], ("noDuplicateARNs", on(mapping.no_duplicate_arns))], "without `arn`");
    }
    let namespace = [("namespace", mapping.namespace.is_some())];
    if service { check.at_least_one(at, &namespace) } else { check.forbid(at, &namespace, "without `serviceName`") }
}
