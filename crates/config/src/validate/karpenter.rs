//! `karpenter`.

use serde_json::json;

use super::principals::{description, iam_path, role_settings};
use super::{Check, on};
use crate::format::made_of;
use crate::path::Path;
use crate::problem::quote;
use crate::{Karpenter, KarpenterIdentity, KarpenterRelease};

const OLDEST: KarpenterRelease = (0, 20);
const FIRST_WITH_POD_IDENTITY: KarpenterRelease = (0, 34);
/// Leaves room, within EventBridge's 64, for what each rule is about.
const MAX_RULE_PREFIX: usize = 40;

pub fn check(check: &mut Check) {
    let (at, Some(karpenter)) = (Path::new("karpenter"), &check.config.karpenter) else { return };
    version(check, &at, karpenter);
    controller(check, &at, karpenter);
    nodes(check, &at, karpenter);
    queue(check, &at, karpenter);
    check.tags(&at, &karpenter.tags);
}

fn version(check: &mut Check, at: &Path, karpenter: &Karpenter) {
    let by_pod_identity = check.config.karpenter_identity() == Some(KarpenterIdentity::PodIdentity);
    let (problem, hint) = match karpenter.release() {
        None => ("is not a release of Karpenter", "write all three numbers, like `1.14.1`"),
        Some(release) if release < OLDEST => ("is too old", "use 0.20.0 or later"),
        Some(release) if release < FIRST_WITH_POD_IDENTITY && by_pod_identity => {
            ("cannot use Pod Identity", "use 0.34.0 or later, or IRSA with `iam.withOIDC: true`")
        }
        Some(_) => return,
    };
    check.fail(&at.key("version"), format!("{} {problem}", quote(&karpenter.version)), hint);
}

fn controller(check: &mut Check, at: &Path, karpenter: &Karpenter) {
    let (config, (namespace, name)) = (check.config, karpenter.service_account());
    let by_irsa = config.karpenter_identity() == Some(KarpenterIdentity::Irsa);
    if by_irsa && !on(config.iam.with_oidc) && !on(config.existing_cluster) {
        check.fail(&at.key("identity"), "`irsa` needs the cluster's OIDC provider", "set `iam.withOIDC: true`");
    }
    let pods = config.iam.pod_identity_associations.iter().map(|pod| (&*pod.namespace, &*pod.service_account_name));
    let accounts = config.iam.service_accounts.iter().map(|account| &account.metadata);
    let accounts = accounts.map(|account| (account.namespace.as_deref().unwrap_or("default"), &*account.name));
    if pods.chain(accounts).any(|other| other == (namespace, name)) {
        let message = format!("`iam` gives the service account {namespace}/{name} a role too");
        check.fail(at, message, "remove it from `iam`; to keep its role, name that in `karpenter.controller.roleARN`");
    }

    let (at, controller) = (at.key("controller"), &karpenter.controller);
    if controller.role_arn.is_some() {
        forbid_all_but(check, &at, controller, &["roleARN"], "together with `roleARN`");
    }
    check.forbid(&at, &[("subjectPattern", controller.subject_pattern.is_some() && !by_irsa)], "with Pod Identity");
    role_settings(check, &at, &controller.settings);
    iam_path(check, &at.key("policyPath"), controller.policy_path.as_deref());
    description(check, &at.key("policyDescription"), controller.policy_description.as_deref());
}

fn nodes(check: &mut Check, section: &Path, karpenter: &Karpenter) {
    let (config, at, nodes) = (check.config, section.key("nodes"), &karpenter.nodes);
    if let Some(name) = &nodes.node_group {
        forbid_all_but(check, &at, nodes, &["nodeGroup", "instanceProfile"], "together with `nodeGroup`");
        let managed = config.managed_node_groups.iter().map(|group| &group.common);
        let mut groups = managed.chain(config.node_groups.iter().map(|group| &group.common));
        match groups.find(|group| group.name == *name).map(|group| &group.iam) {
            None => {
                check.fail(&at.key("nodeGroup"), format!("there is no node group {}", quote(name)), "check its name")
            }
            Some(iam) if iam.instance_role_arn.is_some() || iam.instance_profile_arn.is_some() => {
                check.fail(&at.key("nodeGroup"), "this group has no role of its own", "name its role in `roleARN`");
            }
            Some(_) => {}
        }
    } else if nodes.role_arn.is_some() {
        let of_any_role = ["roleARN", "instanceProfile", "accessEntry", "windows"];
        forbid_all_but(check, &at, nodes, &of_any_role, "together with `roleARN`");
    }
    if nodes.access_entry == Some(false) {
        check.forbid(&at, &[("windows", on(nodes.windows))], "with `accessEntry: false`");
    }
    if nodes.instance_profile == Some(false) {
        let name = ("defaultInstanceProfile", karpenter.default_instance_profile.is_some());
        check.forbid(section, &[name], "with `nodes.instanceProfile: false`");
    }
    role_settings(check, &at, &nodes.settings);
}

fn queue(check: &mut Check, section: &Path, karpenter: &Karpenter) {
    let (at, queue) = (section.key("interruptionQueue"), &karpenter.interruption_queue);
    if !on(karpenter.with_spot_interruption_queue) && !check.is_broken(&section.key("withSpotInterruptionQueue")) {
        forbid_all_but(check, &at, queue, &[], "without `withSpotInterruptionQueue: true`");
    }
    let names = [("awsName", &queue.aws_name, 80), ("ruleNamePrefix", &queue.rule_name_prefix, MAX_RULE_PREFIX)];
    for (field, name, longest) in names {
        if let Some(name) = name.as_ref().filter(|name| name.len() > longest || !made_of(name, "-_")) {
            let hint = format!("use up to {longest} letters, digits, `-` and `_`");
            check.fail(&at.key(field), format!("AWS does not accept the name {}", quote(name)), hint);
        }
    }
    let reuse = queue.data_key_reuse_seconds.is_some() && queue.key.is_none();
    check.forbid(&at, &[("dataKeyReuseSeconds", reuse)], "without `key`");
}

fn forbid_all_but(check: &mut Check, at: &Path, section: &impl serde::Serialize, allowed: &[&str], why: &str) {
    let (section, empty) = (json!(section), [json!(null), json!([]), json!({})]);
    let others = section.as_object().into_iter().flatten().filter(|(field, _)| !allowed.contains(&field.as_str()));
    check.forbid(at, &others.map(|(field, value)| (field.as_str(), !empty.contains(value))).collect::<Vec<_>>(), why);
}
