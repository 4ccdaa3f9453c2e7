//! IAM: attachments, size limits, what cannot be deleted while in use, and changes that others see late.

mod lookups;
mod users;

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub(super) use self::lookups::{statements, trusts};
use super::{Cloud, managed_policies};
use crate::error::{Answer, Result, found};
use crate::json::{Fields, tags_of};

const ENTITIES: [&str; 3] = ["Role", "User", "Group"];
/// The parameters that name something which may be too new to be read.
const NAMES: [&str; 5] = ["RoleName", "UserName", "PolicyArn", "InstanceProfileName", "OpenIDConnectProviderArn"];

#[derive(Default)]
pub(super) struct State {
    /// By kind and name, such as `Role/admin`.
    entities: BTreeMap<String, Policies>,
    /// `GetRole`'s answers since IAM last changed a role.
    roles: BTreeMap<String, Value>,
    /// Changed fields of OIDC providers, by ARN.
    providers: BTreeMap<String, Value>,
    /// The ARN of each user's boundary, by its name.
    user_boundaries: BTreeMap<String, String>,
}

#[derive(Default)]
struct Policies {
    attached: BTreeSet<String>,
    inline_sizes: BTreeMap<String, usize>,
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let arn = params.text("PolicyArn");
    let is_attachment = action.starts_with("Attach") || action.starts_with("Detach");
    if managed_policies::is_managed(arn) && !is_attachment {
        return managed_policies::answer(cloud.partition(), action, arn);
    }
    if !crate::call::changes(action) || action.starts_with("Attach") {
        for name in NAMES.iter().filter_map(|key| params.get_text(key)) {
            require!(!cloud.is_unreadable(name), "NoSuchEntity", "The entity {name} cannot be found.");
        }
    }
    check_documents(cloud, action, params)?;
    let is_about_policy = action.ends_with("RolePolicy") && action != "UpdateAssumeRolePolicy";
    if crate::call::changes(action) && !is_about_policy {
        cloud.iam.roles.remove(params.text("RoleName"));
    }
    if let Some(kind) = ENTITIES.into_iter().find(|kind| params.has(&format!("{kind}Name")))
        && let Some(answer) = answer_for_entity(cloud, kind, &action.replacen(kind, "Entity", 1), params)?
    {
        return Ok(answer);
    }
    check_conflicts(cloud, action, params)?;
    let mut answer = match action {
        _ if params.has("OpenIDConnectProviderArn") => return oidc_provider(cloud, action, params),
        "CreateServiceLinkedRole" => return create_service_role(cloud, params),
        "GetUser" if let Some(user) = built_in_user(cloud, params) => return Ok(json!({"User": user})),
        _ if users::ACTIONS.contains(&action) => users::answer(cloud, action, params)?,
        "ListPolicies" => return list_policies(cloud, params),
        "GetRole" => json!({"Role": role_named(cloud, params.text("RoleName"))?}),
        _ => cloud.ask("iam", action, params)?,
    };
    if action.starts_with("Create") {
        let births = [
            "/Role/RoleName",
            "/User/UserName",
            "/Policy/Arn",
            "/InstanceProfile/InstanceProfileName",
            "/OpenIDConnectProviderArn",
        ];
        births.iter().filter_map(|path| answer.pointer(path)?.as_str()).for_each(|name| cloud.note_birth(name));
    }
    complete(cloud, action, &mut answer);
    encode_documents(&mut answer);
    Ok(answer)
}

/// Calls that roles, users and groups have alike, with `Entity` for the kind in `action`.
fn answer_for_entity(cloud: &mut Cloud, kind: &str, action: &str, params: &Value) -> Result<Option<Value>> {
    let field = format!("{kind}Name");
    let (name, arn) = (params.text(&field), params.text("PolicyArn"));
    let key = format!("{kind}/{name}");
    let real_action = action.replacen("Entity", kind, 1);
    if ["AttachEntityPolicy", "DetachEntityPolicy", "ListAttachedEntityPolicies"].contains(&action) {
        match kind {
            "Role" => role_named(cloud, name)?,
            _ => cloud.ask("iam", &format!("Get{kind}"), &json!({&field: name}))?,
        };
    }
    let policies = cloud.iam.entities.entry(key.clone()).or_default();
    match action {
        "ListAttachedEntityPolicies" => Ok(Some(json!({"AttachedPolicies": policies.listed(), "IsTruncated": false}))),
        "AttachEntityPolicy" | "DetachEntityPolicy" => {
            let is_attach = action == "AttachEntityPolicy";
            match (is_attach, policies.attached.contains(arn)) {
                (true, true) => return Ok(Some(json!({}))),
                (true, false) if policies.attached.len() >= 10 => {
                    refuse!("LimitExceeded", "Cannot exceed quota for PoliciesPer{kind}: 10")
                }
                (false, false) => refuse!("NoSuchEntity", "Policy {arn} was not found."),
                _ => {}
            }
            if managed_policies::is_managed(arn) {
                managed_policies::document(cloud.partition(), arn)?;
            } else {
                cloud.ask("iam", &real_action, params)?;
            }
            cloud.note_birth(&format!("{key} {arn}"));
            let attached = &mut cloud.iam.entities.entry(key).or_default().attached;
            let _ = if is_attach { attached.insert(arn.into()) } else { attached.remove(arn) };
            Ok(Some(json!({})))
        }
        "PutEntityPolicy" => {
            let mut sizes = policies.inline_sizes.clone();
            sizes.insert(params.text("PolicyName").into(), size(params.text("PolicyDocument")));
            let limit = [("Role", 10_240), ("Group", 5_120)]
                .iter()
                .find(|limit| limit.0 == kind)
                .map_or(2_048, |limit| limit.1);
            require!(
                sizes.values().sum::<usize>() <= limit,
                "LimitExceeded",
                "Maximum policy size of {limit} bytes exceeded for {key}"
            );
            let answer = cloud.ask("iam", &real_action, params)?;
            cloud.iam.entities.entry(key).or_default().inline_sizes = sizes;
            Ok(Some(answer))
        }
        "DeleteEntityPolicy" => {
            let policy = params.text("PolicyName");
            require!(
                policies.inline_sizes.remove(policy).is_some(),
                "NoSuchEntity",
                "The policy with name {policy} cannot be found."
            );
            Ok(None)
        }
        "DeleteEntity" => {
            require!(
                policies.attached.is_empty(),
                "DeleteConflict",
                "Cannot delete entity, must detach all policies first."
            );
            require!(
                policies.inline_sizes.is_empty(),
                "DeleteConflict",
                "Cannot delete entity, must delete policies first."
            );
            Ok(None)
        }
        "CreateEntity" => {
            let mut known = cloud.iam.entities.keys();
            if let Some(twin) = known.find(|other| **other != key && other.eq_ignore_ascii_case(&key)).cloned() {
                let twin = found(cloud.ask("iam", &format!("Get{kind}"), &json!({&field: twin[kind.len() + 1..]})))?;
                require!(twin.is_none(), "EntityAlreadyExists", "{kind} with name {name} already exists.");
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}

impl Policies {
    fn listed(&self) -> Value {
        self.attached.iter().map(|arn| json!({"PolicyArn": arn, "PolicyName": arn.rsplit('/').next()})).collect()
    }
}

fn size(document: &str) -> usize {
    document.chars().filter(|character| !character.is_whitespace()).count()
}

fn check_documents(cloud: &mut Cloud, action: &str, params: &Value) -> Result {
    let tags = params.list("Tags");
    require!(tags_of(&params["Tags"]).len() == tags.len(), "InvalidInput", "Duplicate tag keys found.");
    require!(
        !tags.iter().any(|tag| tag.text("Key").starts_with("aws:")),
        "InvalidInput",
        "Tag keys beginning with aws: are reserved."
    );
    if let Some(boundary) = params.get_text("PermissionsBoundary").filter(|arn| managed_policies::is_managed(arn)) {
        managed_policies::document(cloud.partition(), boundary)?;
    }
    let Some(text) = params.get_text("PolicyDocument").or(params.get_text("AssumeRolePolicyDocument")) else {
        return Ok(());
    };
    let document: Value = serde_json::from_str(text).unwrap_or_default();
    require!(!statements(&document).is_empty(), "MalformedPolicyDocument", "Syntax errors in policy.");
    match action {
        "CreatePolicy" | "CreatePolicyVersion" => {
            require!(size(text) <= 6_144, "LimitExceeded", "Cannot exceed quota for PolicySize: 6144")
        }
        "CreateRole" | "UpdateAssumeRolePolicy" => {
            require!(size(text) <= 2_048, "LimitExceeded", "Cannot exceed quota for ACLSizePerRole: 2048");
            if let Some(arn) = cloud.unknown_principal(&document)? {
                refuse!("MalformedPolicyDocument", "Invalid principal in policy: \"AWS\":\"{arn}\"");
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_conflicts(cloud: &mut Cloud, action: &str, params: &Value) -> Result {
    let mut list = |action: &str, field: &str| Ok(cloud.ask("iam", action, params)?.list(field).len());
    match action {
        "DeleteRole" => {
            let profiles = list("ListInstanceProfilesForRole", "InstanceProfiles")?;
            require!(
                profiles == 0,
                "DeleteConflict",
                "Cannot delete entity, must remove roles from instance profile first."
            );
        }
        "DeleteUser" => {
            let keys = list("ListAccessKeys", "AccessKeyMetadata")?;
            require!(keys == 0, "DeleteConflict", "Cannot delete entity, must delete access keys first.");
        }
        "CreatePolicyVersion" => {
            require!(
                list("ListPolicyVersions", "Versions")? < 5,
                "LimitExceeded",
                "A managed policy can have up to 5 versions."
            );
        }
        "DeletePolicy" => {
            let versions = list("ListPolicyVersions", "Versions")?;
            let is_attached =
                cloud.iam.entities.values().any(|entity| entity.attached.contains(params.text("PolicyArn")));
            require!(!is_attached, "DeleteConflict", "Cannot delete a policy attached to entities.");
            require!(
                versions <= 1,
                "DeleteConflict",
                "This policy has more than one version. Delete its other versions first."
            );
        }
        "AddRoleToInstanceProfile" | "DeleteInstanceProfile" => {
            let is_empty = cloud.ask("iam", "GetInstanceProfile", params)?["InstanceProfile"].list("Roles").is_empty();
            if action == "DeleteInstanceProfile" {
                require!(
                    is_empty,
                    "DeleteConflict",
                    "Cannot delete entity, must remove roles from instance profile first."
                );
            }
            require!(is_empty, "LimitExceeded", "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1");
        }
        _ => {}
    }
    Ok(())
}

fn built_in_user(cloud: &Cloud, params: &Value) -> Option<Value> {
    let named =
        params.get_text("UserName").map_or(cloud.caller.arn.clone(), |name| cloud.arn("iam", &format!("user/{name}")));
    let user = cloud.built_in_user(&named)?;
    Some(
        json!({"Arn": named, "UserName": named.rsplit('/').next(), "UserId": user.principal_id, "Path": "/", "CreateDate": 0}),
    )
}

/// Emulators guess these roles' names, and get them wrong.
fn create_service_role(cloud: &mut Cloud, params: &Value) -> Answer {
    const SUFFIXES: [(&str, &str); 7] = [
        ("spot", "EC2Spot"),
        ("spotfleet", "EC2SpotFleet"),
        ("autoscaling", "AutoScaling"),
        ("eks", "AmazonEKS"),
        ("elasticache", "ElastiCache"),
        ("elasticloadbalancing", "ElasticLoadBalancing"),
        ("rds", "RDS"),
    ];
    let service = params.text("AWSServiceName");
    let Some((_, suffix)) =
        SUFFIXES.iter().find(|known| service.split('.').next() == Some(known.0) && !params.has("CustomSuffix"))
    else {
        return cloud.ask("iam", "CreateServiceLinkedRole", params);
    };
    let name = format!("AWSServiceRoleFor{suffix}");
    require!(
        found(role_named(cloud, &name))?.is_none(),
        "InvalidInput",
        "Service role name {name} has been taken in this account, please try a different suffix."
    );
    let statement = json!({"Effect": "Allow", "Principal": {"Service": service}, "Action": "sts:AssumeRole"});
    let trust = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    cloud.ask(
        "iam",
        "CreateRole",
        &json!({"RoleName": name, "Path": format!("/aws-service-role/{service}/"), "AssumeRolePolicyDocument": trust}),
    )?;
    Ok(json!({"Role": role_named(cloud, &name)?}))
}

/// Some emulators cannot change a provider's client ids or thumbprints, so the front keeps the changes.
fn oidc_provider(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let arn = params.text("OpenIDConnectProviderArn");
    let mut provider = cloud.ask("iam", "GetOpenIDConnectProvider", params)?;
    provider["Url"] = provider.text("Url").trim_start_matches("https://").into();
    if provider.list("ThumbprintList").is_empty() {
        provider["ThumbprintList"] = json!(["9e99a48a9960b14926bb7f3b02e22da2b0ab7280"]);
    }
    let changes = cloud.iam.providers.entry(arn.into()).or_default();
    provider.merge(changes);
    match action {
        "GetOpenIDConnectProvider" => return Ok(provider),
        "UpdateOpenIDConnectProviderThumbprint" => changes.copy(params, &["ThumbprintList"]),
        "AddClientIDToOpenIDConnectProvider" | "RemoveClientIDFromOpenIDConnectProvider" => {
            let others = provider.list("ClientIDList").iter().filter(|id| **id != params["ClientID"]);
            changes["ClientIDList"] =
                others.chain(action.starts_with("Add").then_some(&params["ClientID"])).cloned().collect();
        }
        _ => {
            if action.starts_with("Delete") {
                changes.take();
            }
            return cloud.ask("iam", action, params);
        }
    }
    Ok(json!({}))
}

fn list_policies(cloud: &mut Cloud, params: &Value) -> Answer {
    let mut local = params.clone();
    local["Scope"] = "Local".into();
    let mut answer = if params["Scope"] == "AWS" {
        json!({"IsTruncated": false})
    } else {
        cloud.ask("iam", "ListPolicies", &local)?
    };
    if params["Scope"] != "Local" && !answer.is("IsTruncated") {
        let is_wanted = |policy: &Value| {
            let is_attached = || cloud.iam.entities.values().any(|entity| entity.attached.contains(policy.text("Arn")));
            policy.text("Path").starts_with(params.text("PathPrefix")) && (!params.is("OnlyAttached") || is_attached())
        };
        let managed = managed_policies::all(cloud.partition())?.into_iter().filter(is_wanted);
        answer["Policies"] = answer.list("Policies").iter().cloned().chain(managed).collect();
    }
    Ok(answer)
}

/// Adds what only the front knows, and takes out what AWS leaves out.
fn complete(cloud: &Cloud, action: &str, answer: &mut Value) {
    match action {
        // A role that has only just become readable shows its id in place of its ARN.
        "GetRole" if cloud.is_younger(answer["Role"].text("RoleName"), cloud.faults(|faults| faults.read_lag) * 2) => {
            answer["Role"]["Arn"] = answer["Role"]["RoleId"].clone();
        }
        "ListRoles" => {
            for role in answer["Roles"].as_array_mut().into_iter().flatten() {
                (role["Tags"], role["PermissionsBoundary"]) = (Value::Null, Value::Null);
            }
        }
        "GetAccountAuthorizationDetails" => {
            for kind in ENTITIES {
                for entity in answer[format!("{kind}DetailList")].as_array_mut().into_iter().flatten() {
                    let policies = cloud.iam.entities.get(&format!("{kind}/{}", entity.text(&format!("{kind}Name"))));
                    entity["AttachedManagedPolicies"] = policies.map_or(json!([]), Policies::listed);
                }
            }
        }
        _ => {}
    }
}

/// AWS sends policy documents percent-encoded; some emulators do not.
fn encode_documents(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(encode_documents),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field.as_str().filter(|text| key.ends_with("Document") && text.trim_start().starts_with('{')) {
                    Some(text) => *field = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().into(),
                    None => encode_documents(field),
                }
            }
        }
        _ => {}
    }
}

fn role_named(cloud: &mut Cloud, name: &str) -> Answer {
    if let Some(role) = cloud.iam.roles.get(name) {
        return Ok(role.clone());
    }
    let mut answer = cloud.ask("iam", "GetRole", &json!({"RoleName": name}))?;
    encode_documents(&mut answer);
    cloud.iam.roles.insert(name.into(), answer["Role"].clone());
    Ok(answer["Role"].take())
}
