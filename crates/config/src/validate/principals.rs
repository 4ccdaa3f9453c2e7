//! `iam.users`, `iam.roles` and `iam.groups`.

use super::grants::is_secret_name;
use super::{Check, each, on};
use crate::format::made_of;
use crate::path::Path;
use crate::problem::quote;
use crate::{ClusterRights, OidcTrust, PrincipalSettings, Role, RoleSettings, User};

const MAX_DESCRIPTION: usize = 1000;

pub fn check(check: &mut Check) {
    let (at, iam) = (Path::new("iam"), &check.config.iam);
    let users = || each(&at.key("users"), &iam.users);
    let roles = || each(&at.key("roles"), &iam.roles);
    let groups = || each(&at.key("groups"), &iam.groups);
    let aws_name = |at: Path, own: &PrincipalSettings| Some((at.key("awsName"), own.aws_name.as_ref()?.to_lowercase()));
    check.unique("name", users().map(|(at, user)| (at.key("name"), &user.name)));
    check.unique("name", roles().map(|(at, role)| (at.key("name"), &role.name)));
    check.unique("name", groups().map(|(at, group)| (at.key("name"), group.name.to_lowercase())));
    check.unique("AWS name", users().filter_map(|(at, user)| aws_name(at, &user.settings)));
    check.unique("AWS name", roles().filter_map(|(at, role)| aws_name(at, &role.settings.common)));

    let config = check.config;
    let declared = each(&Path::new("secrets"), &config.secrets).map(|(at, one)| (at.key("awsName"), &one.aws_name));
    let of_keys = users().map(|(at, user)| (at.key("accessKey.secretName"), &user.access_key.secret_name));
    check.unique("AWS name", declared.chain(of_keys).filter_map(|(at, name)| Some((at, name.as_ref()?))));

    users().for_each(|(at, one)| user(check, &at, one));
    roles().for_each(|(at, one)| role(check, &at, one));
    for (at, group) in groups() {
        let rights = &group.cluster;
        let given = !rights.kubernetes_groups.is_empty();
        check.at_least_one(&at, &[("clusterAccess", !rights.cluster_access.is_empty()), ("kubernetesGroups", given)]);
        cluster_rights(check, &at, rights);
    }
}

fn user(check: &mut Check, at: &Path, user: &User) {
    settings(check, at, &user.settings);
    cluster_rights(check, at, &user.cluster);
    if let Some(name) = user.access_key.secret_name.as_ref().filter(|name| !is_secret_name(name)) {
        let message = format!("Secrets Manager does not accept the name {}", quote(name));
        check.fail(&at.key("accessKey.secretName"), message, "use up to 512 letters, digits and `/_+=.@-`");
    }
}

fn role(check: &mut Check, at: &Path, role: &Role) {
    role_settings(check, at, &role.settings);
    cluster_rights(check, at, &role.cluster);
    let (at, trust) = (at.key("trust"), &role.trust);
    check.at_least_one(&at, &[("oidc", trust.oidc.is_some()), ("principals", !trust.principals.is_empty())]);
    if let Some(id) = &trust.external_id {
        check.forbid(&at, &[("externalID", trust.principals.is_empty())], "without `principals`");
        if !(2..=1224).contains(&id.len()) || !made_of(id, "_+=,.@:/-") {
            let hint = "use 2 to 1224 letters, digits and `_+=,.@:/-`";
            check.fail(&at.key("externalID"), format!("STS does not accept the id {}", quote(id)), hint);
        }
    }
    trust.oidc.iter().for_each(|one| oidc(check, &at.key("oidc"), one));
}

fn oidc(check: &mut Check, at: &Path, trust: &OidcTrust) {
    let rest = trust.issuer.strip_prefix("https://");
    if rest.is_some_and(|rest| trust.issuer.len() > 255 || !made_of(rest, "/._~%+=@-")) {
        let hint = "write it as the tokens' `iss` has it, in up to 255 characters, with no port or query";
        check.fail(&at.key("issuer"), format!("IAM does not accept the issuer {}", quote(&trust.issuer)), hint);
    }
    check.at_least_one(at, &[("subjects", !trust.subjects.is_empty())]);
    // A public issuer gives tokens to anyone, so the subject alone tells ours from theirs.
    for (at, subject) in each(&at.key("subjects"), &trust.subjects) {
        let Some((fixed, _)) = subject.split_once(['*', '?']) else { continue };
        let names_no_owner = |scheme| fixed.strip_prefix(scheme).is_some_and(|rest: &str| !rest.contains('/'));
        if !fixed.contains([':', '/', '|']) || ["repo:", "project_path:"].into_iter().any(names_no_owner) {
            let message = format!("{} would let other customers of the issuer take the role", quote(subject));
            check.fail(&at, message, "name the owner in full before any wildcard, like `repo:acme/*`");
        }
    }
}

fn cluster_rights(check: &mut Check, at: &Path, rights: &ClusterRights) {
    if check.config.access_config.authentication_mode == Some(crate::AuthenticationMode::ConfigMap) {
        let fields = [
            ("clusterAccess", !rights.cluster_access.is_empty()),
            ("kubernetesGroups", !rights.kubernetes_groups.is_empty()),
        ];
        check.forbid(at, &fields, "with `authenticationMode: CONFIG_MAP`");
    }
    for (at, one) in each(&at.key("clusterAccess"), &rights.cluster_access) {
        check
            .exactly_one(&at, &[("namespaces", !one.namespaces.is_empty()), ("allNamespaces", on(one.all_namespaces))]);
    }
    for (at, _) in
        each(&at.key("kubernetesGroups"), &rights.kubernetes_groups).filter(|(_, group)| group.starts_with("system:"))
    {
        let hint = "use a group of your own; for `system:masters`, use `access: clusterAdmin`";
        check.fail(&at, "EKS refuses groups that start with `system:`", hint);
    }
}

fn settings(check: &mut Check, at: &Path, settings: &PrincipalSettings) {
    iam_path(check, &at.key("path"), settings.path.as_deref());
    super::iam::policy(check, &at.key("attachPolicy"), settings.attach_policy.as_ref());
    check.tags(at, &settings.tags);
}

pub fn role_settings(check: &mut Check, at: &Path, role: &RoleSettings) {
    settings(check, at, &role.common);
    description(check, &at.key("description"), role.description.as_deref());
}

pub fn iam_path(check: &mut Check, at: &Path, path: Option<&str>) {
    let is_valid = |path: &str| {
        path.len() <= 512
            && made_of(path, "/_+=,.@-")
            && path.starts_with('/')
            && path.ends_with('/')
            && !path.contains("//")
    };
    if let Some(path) = path.filter(|path| !is_valid(path)) {
        let hint = "write it like `/platform/`, in up to 512 letters, digits and `/_+=,.@-`";
        check.fail(at, format!("IAM does not accept the path {}", quote(path)), hint);
    }
}

pub fn description(check: &mut Check, at: &Path, text: Option<&str>) {
    let is_latin = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '¡'..='ÿ');
    if text.is_some_and(|text| text.chars().count() > MAX_DESCRIPTION || !text.chars().all(is_latin)) {
        check.fail(
            at,
            "IAM does not accept this description",
            format!("use up to {MAX_DESCRIPTION} Latin-1 characters"),
        );
    }
}
