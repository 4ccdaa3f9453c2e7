//! Roles: the cluster's, the nodes', the pods' and the add-ons'.

use serde_json::Value;

use super::{Check, any_on, each, on};
use crate::path::Path;
use crate::{Addon, NodeGroupCommon, PodIdentityAssociation, ServiceAccount};

/// For all inline policies of one role, without white space.
const MAX_INLINE_POLICY: usize = 10_240;

pub fn check(check: &mut Check) {
    let (at, iam) = (Path::new("iam"), &check.config.iam);
    let boundary = iam.service_role_permissions_boundary.is_some();
    check.at_most_one(
        &at,
        &[("serviceRoleARN", iam.service_role_arn.is_some()), ("serviceRolePermissionsBoundary", boundary)],
    );
    let attaches = ("vpcResourceControllerPolicy", on(iam.vpc_resource_controller_policy));
    check.at_most_one(&at, &[("serviceRoleARN", iam.service_role_arn.is_some()), attaches]);
    let fargate = [
        ("fargatePodExecutionRoleARN", iam.fargate_pod_execution_role_arn.is_some()),
        ("fargatePodExecutionRolePermissionsBoundary", iam.fargate_pod_execution_role_permissions_boundary.is_some()),
    ];
    check.at_most_one(&at, &fargate);

    if !on(iam.with_oidc) && !on(check.config.existing_cluster) && !check.is_broken(&at.key("withOIDC")) {
        check.forbid(&at, &[("serviceAccounts", !iam.service_accounts.is_empty())], "without `withOIDC: true`");
    }
    let accounts = || each(&at.key("serviceAccounts"), &iam.service_accounts);
    let named = accounts().filter(|(_, account)| !account.metadata.name.is_empty()).map(|(at, account)| {
        let namespace = account.metadata.namespace.as_deref().unwrap_or("default");
        (at.key("metadata.name"), format!("{namespace}/{}", account.metadata.name))
    });
    check.unique("service account", named);
    accounts().for_each(|(at, account)| service_account(check, &at, account));

    let addons = || each(&Path::new("addons"), &check.config.addons);
    let (names, all, with_identities) = (addons(), addons(), addons());
    check.unique("add-on", names.map(|(at, addon)| (at.key("name"), addon.name.to_lowercase())));
    all.for_each(|(at, one)| addon(check, &at, one));

    let identities: Vec<_> = each(&at.key("podIdentityAssociations"), &iam.pod_identity_associations)
        .chain(
            with_identities
                .flat_map(|(at, addon)| each(&at.key("podIdentityAssociations"), &addon.pod_identity_associations)),
        )
        .collect();
    let named =
        identities.iter().filter(|(_, identity)| !identity.service_account_name.is_empty()).map(|(at, identity)| {
            (at.key("serviceAccountName"), format!("{}/{}", identity.namespace, identity.service_account_name))
        });
    check.unique("pod identity", named);
    identities.iter().for_each(|(at, identity)| pod_identity(check, at, identity));
}

pub fn node_role(check: &mut Check, group_at: &Path, group: &NodeGroupCommon) {
    let (at, iam) = (group_at.key("iam"), &group.iam);
    let ready_made = ("withAddonPolicies", any_on(&iam.with_addon_policies));
    if iam.instance_role_arn.is_some() || iam.instance_profile_arn.is_some() {
        let for_new_role = [
            ("instanceRoleName", iam.instance_role_name.is_some()),
            ("instanceRolePermissionsBoundary", iam.instance_role_permissions_boundary.is_some()),
            ("attachPolicyARNs", !iam.attach_policy_arns.is_empty()),
            ("attachPolicy", iam.attach_policy.is_some()),
            ready_made,
        ];
        check.forbid(&at, &for_new_role, "with an existing role or instance profile");
    }
    if on(group.disable_pod_imds) {
        check.forbid(&at, &[ready_made], "with `disablePodIMDS`, which keeps pods from the node's role");
    }
    let policies = &iam.with_addon_policies;
    let names = [
        ("awsLoadBalancerController", on(policies.aws_load_balancer_controller)),
        ("albIngress", on(policies.alb_ingress)),
    ];
    check.at_most_one(&at.key("withAddonPolicies"), &names);
    policy(check, &at.key("attachPolicy"), iam.attach_policy.as_ref());
}

fn service_account(check: &mut Check, at: &Path, account: &ServiceAccount) {
    let permissions = [
        ("attachPolicyARNs", !account.attach_policy_arns.is_empty()),
        ("attachPolicy", account.attach_policy.is_some()),
        ("wellKnownPolicies", any_on(&account.well_known_policies)),
        ("grants", !account.grants.is_empty()),
    ];
    if account.attach_role_arn.is_some() {
        let for_new_role = [
            ("roleName", account.role_name.is_some()),
            ("roleOnly", on(account.role_only)),
            ("permissionsBoundary", account.permissions_boundary.is_some()),
            ("subjectPattern", account.subject_pattern.is_some()),
            ("tags", !account.tags.is_empty()),
        ];
        check.forbid(at, &[&permissions[..], &for_new_role].concat(), "together with `attachRoleARN`");
    } else {
        check.at_least_one(at, &[&permissions[..], &[("attachRoleARN", false)]].concat());
    }
    policy(check, &at.key("attachPolicy"), account.attach_policy.as_ref());
    check.tags(at, &account.tags);
}

fn pod_identity(check: &mut Check, at: &Path, identity: &PodIdentityAssociation) {
    let permissions = [
        ("permissionPolicyARNs", !identity.permission_policy_arns.is_empty()),
        ("permissionPolicy", identity.permission_policy.is_some()),
        ("wellKnownPolicies", any_on(&identity.well_known_policies)),
        ("grants", !identity.grants.is_empty()),
    ];
    if identity.role_arn.is_some() {
        let boundary = identity.permissions_boundary_arn.is_some();
        let for_new_role = [("roleName", identity.role_name.is_some()), ("permissionsBoundaryARN", boundary)];
        check.forbid(at, &[&permissions[..], &for_new_role].concat(), "together with `roleARN`");
    } else {
        let others = [("roleARN", false), ("targetRoleARN", identity.target_role_arn.is_some())];
        check.at_least_one(at, &[&permissions[..], &others].concat());
    }
    if identity.permission_policy_name.is_some() {
        check.at_least_one(at, &permissions[1..2]);
    }
    if !on(identity.disable_session_tags) && !check.is_broken(&at.key("disableSessionTags")) {
        check.forbid(at, &[("policy", identity.policy.is_some())], "without `disableSessionTags: true`");
    }
    policy(check, &at.key("permissionPolicy"), identity.permission_policy.as_ref());
    check.tags(at, &identity.tags);
}

fn addon(check: &mut Check, at: &Path, addon: &Addon) {
    let for_new_role = [
        ("attachPolicyARNs", !addon.attach_policy_arns.is_empty()),
        ("attachPolicy", addon.attach_policy.is_some()),
        ("wellKnownPolicies", any_on(&addon.well_known_policies)),
    ];
    // A role comes in one way only; the policies of a new one count as one way.
    let ways = [
        ("serviceAccountRoleARN", addon.service_account_role_arn.is_some()),
        for_new_role.into_iter().find(|(_, given)| *given).unwrap_or(for_new_role[0]),
        ("podIdentityAssociations", !addon.pod_identity_associations.is_empty()),
        ("useDefaultPodIdentityAssociations", on(addon.use_default_pod_identity_associations)),
    ];
    check.at_most_one(at, &ways);
    for (at, identity) in each(&at.key("podIdentityAssociations"), &addon.pod_identity_associations) {
        let beyond_a_role = [
            ("createServiceAccount", on(identity.create_service_account)),
            ("targetRoleARN", identity.target_role_arn.is_some()),
            ("disableSessionTags", on(identity.disable_session_tags)),
            ("tags", identity.role_arn.is_some() && !identity.tags.is_empty()),
        ];
        check.forbid(&at, &beyond_a_role, "in an add-on's pod identity, for which EKS takes only a role");
    }
    policy(check, &at.key("attachPolicy"), addon.attach_policy.as_ref());
    check.tags(at, &addon.tags);
}

pub fn policy(check: &mut Check, at: &Path, document: Option<&Value>) {
    let Some(document) = document else { return };
    if !matches!(&document["Statement"], Value::Object(_)) && document["Statement"].get(0).is_none() {
        check.fail(at, "the policy has no `Statement`", "write `Version` and a `Statement` list; case matters");
    }
    let size = document.to_string().chars().filter(|c| !c.is_whitespace()).count();
    if size > MAX_INLINE_POLICY {
        let message = format!("the policy has {size} characters, more than the {MAX_INLINE_POLICY} that IAM allows");
        check.fail(at, message, "move part of it into a managed policy");
    }
}
