//! Security groups. The front keeps their rules, since no emulator keeps ids, tags and descriptions for all of them.

use serde_json::{Value, json};

use super::kinds::{ENDPOINT, GROUP, INTERFACE, RULE, VPC};
use super::{Cloud, INVALID, blocks, network, new_id, tags};
use crate::error::{Answer, Result};
use crate::json::Fields;

/// For each kind of peer: its list and field in a permission, and its field in a rule.
const PEERS: [(&str, &str, &str); 4] = [
    ("IpRanges", "CidrIp", "CidrIpv4"),
    ("Ipv6Ranges", "CidrIpv6", "CidrIpv6"),
    ("PrefixListIds", "PrefixListId", "PrefixListId"),
    ("UserIdGroupPairs", "GroupId", "ReferencedGroupId"),
];
const TRAFFIC: [&str; 3] = ["IpProtocol", "FromPort", "ToPort"];
const MAX_RULES: usize = 60;

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let is_egress = action.ends_with("Egress");
    match action {
        "CreateSecurityGroup" => create_group(cloud, params),
        "DeleteSecurityGroup" => delete_group(cloud, params),
        "ModifySecurityGroupRules" => modify(cloud, params),
        _ if action.starts_with("Authorize") => authorize(cloud, params, is_egress),
        _ if action.starts_with("Revoke") => {
            let ids = named_rules(cloud, params, params.texts("SecurityGroupRuleIds"), is_egress)?;
            let revoked: Value = ids.iter().filter_map(|(id, _)| cloud.here.ec2.own.get(id).cloned()).collect();
            ids.iter().for_each(|(id, _)| cloud.forget(id));
            Ok(json!({"Return": true, "RevokedSecurityGroupRules": revoked}))
        }
        _ if action.starts_with("UpdateSecurityGroupRuleDescriptions") => {
            let listed = params.list("SecurityGroupRuleDescriptions");
            let ids = listed.iter().map(|entry| entry.text("SecurityGroupRuleId")).collect();
            for (index, (id, given)) in named_rules(cloud, params, ids, is_egress)?.into_iter().enumerate() {
                let given = listed.get(index).unwrap_or(&given);
                check_text(given.text("Description"), "rule description")?;
                cloud.own_mut(&id)["Description"] = given["Description"].clone();
            }
            Ok(json!({"Return": true}))
        }
        _ => cloud.ask_ec2(action, params),
    }
}

fn check_text(text: &str, what: &str) -> Result {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || " ._-:/()#,@[]+=&;{}!$*".contains(character);
    require!(
        text.len() <= 255 && text.chars().all(is_allowed),
        INVALID,
        "Invalid {what}. Valid ones are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{{}}!$*"
    );
    Ok(())
}

fn create_group(cloud: &mut Cloud, params: &Value) -> Answer {
    let (name, vpc) = (params.text("GroupName"), params.text("VpcId"));
    check_text(name, "security group name")?;
    check_text(params.text("Description"), "security group description")?;
    require!(!name.starts_with("sg-"), INVALID, "Group names may not be in the format sg-*.");
    let is_taken = cloud
        .all(GROUP)?
        .iter()
        .any(|group| group["VpcId"] == vpc && group.text("GroupName").eq_ignore_ascii_case(name));
    require!(!is_taken, "InvalidGroup.Duplicate", "The security group '{name}' already exists for VPC '{vpc}'");
    cloud.ask_ec2("CreateSecurityGroup", params)
}

fn delete_group(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text("GroupId");
    require!(
        !network::comes_with_vpc(&cloud.one(GROUP, id)?),
        "CannotDelete",
        "the specified group: \"{id}\" name: \"default\" cannot be deleted by a user"
    );
    let is_referenced = cloud.own(RULE).any(|rule| rule["ReferencedGroupId"] == id && rule["GroupId"] != id);
    let is_used = is_referenced || cloud.is_held(id) || network::names(cloud, &[ENDPOINT, INTERFACE], id)?;
    require!(!is_used, "DependencyViolation", "resource {id} has a dependent object");
    let answer = cloud.ask_ec2("DeleteSecurityGroup", params)?;
    remove_all(cloud, id);
    Ok(answer)
}

pub(in crate::cloud) fn of_group<'a>(cloud: &'a Cloud, group: &'a str) -> impl Iterator<Item = &'a Value> {
    let ids = cloud.here.ec2.own.get(group).into_iter().flat_map(|group| group.texts("RuleIds"));
    ids.filter_map(|id| cloud.here.ec2.own.get(id))
}

pub(super) fn remove_all(cloud: &mut Cloud, group: &str) {
    let ids: Vec<String> = of_group(cloud, group).map(|rule| rule.text(RULE.id_field).into()).collect();
    ids.iter().for_each(|id| cloud.forget(id));
}

/// The rules that a group is born with.
pub(super) fn add_defaults(cloud: &mut Cloud, group: &Value) -> Result {
    let id = group.text("GroupId");
    cloud.own_mut(id)["RuleIds"] = json!([]);
    let vpc = crate::error::found(cloud.one(VPC, group.text("VpcId")))?.unwrap_or_default();
    let mut peers = vec![(true, json!({"CidrIpv4": "0.0.0.0/0"}))];
    if blocks::has_ipv6(&vpc) {
        peers.push((true, json!({"CidrIpv6": "::/0"})));
    }
    if network::comes_with_vpc(group) {
        peers.push((false, json!({"ReferencedGroupId": id})));
    }
    for (is_egress, mut rule) in peers {
        rule.merge(&json!({"IpProtocol": "-1", "FromPort": -1, "ToPort": -1, "IsDefault": true}));
        insert(cloud, id, is_egress, rule, None);
    }
    Ok(())
}

fn insert(cloud: &mut Cloud, group: &str, is_egress: bool, mut rule: Value, id: Option<&str>) -> Value {
    let is_new = id.is_none();
    let id = id.map_or_else(|| new_id(RULE), String::from);
    rule.merge(&json!({
        "SecurityGroupRuleId": id, "GroupId": group, "GroupOwnerId": cloud.account, "IsEgress": is_egress,
        "SecurityGroupRuleArn": cloud.arn("ec2", &format!("security-group-rule/{id}")),
        "ReferencedGroupInfo": rule.get_text("ReferencedGroupId").map(|peer| json!({"GroupId": peer, "UserId": cloud.account})),
    }));
    *cloud.own_mut(&id) = rule.clone();
    cloud.own_mut(group)["RuleIds"]
        .as_array_mut()
        .into_iter()
        .filter(|_| is_new)
        .for_each(|ids| ids.push(id.clone().into()));
    rule
}

/// A rule as AWS stores it.
fn normalise(mut rule: Value) -> Answer {
    let protocol = match rule.text("IpProtocol").to_lowercase().as_str() {
        "6" => "tcp",
        "17" => "udp",
        "1" => "icmp",
        "58" => "icmpv6",
        "all" => "-1",
        other => other,
    }
    .to_owned();
    let ports = (rule["FromPort"].as_i64(), rule["ToPort"].as_i64());
    match (protocol.as_str(), ports) {
        ("tcp" | "udp", (Some(from), Some(to))) if 0 <= from && from <= to && to <= 65_535 => {}
        ("icmp", (Some(_), Some(_))) | ("icmpv6", _) => {}
        ("tcp" | "udp" | "icmp", _) => {
            refuse!(INVALID, "Invalid value for portRange. Must specify both from and to ports with TCP/UDP.")
        }
        (number, _) if number == "-1" || number.parse::<u8>().is_ok() => {
            rule.merge(&json!({"FromPort": -1, "ToPort": -1}))
        }
        _ => refuse!(INVALID, "Invalid value '{protocol}' for IP protocol. Unknown protocol."),
    }
    rule["IpProtocol"] = protocol.into();
    for (field, is_ipv6) in [("CidrIpv4", false), ("CidrIpv6", true)] {
        if let Some(block) = rule.get_text(field).map(blocks::cidr).transpose()? {
            require!(block.addr().is_ipv6() == is_ipv6, INVALID, "CIDR block {block} is malformed");
            rule[field] = block.to_string().into();
        }
    }
    check_text(rule.text("Description"), "rule description")?;
    Ok(rule)
}

/// One rule for each peer of each permission in a request.
fn requested(params: &Value) -> Result<Vec<Value>> {
    let mut short_form = json!({"IpRanges": [{"CidrIp": params["CidrIp"]}]});
    short_form.copy(params, &TRAFFIC);
    let mut rules = Vec::new();
    for permission in params.list("IpPermissions").iter().chain(params.has("CidrIp").then_some(&short_form)) {
        for (list, field, rule_field) in PEERS {
            for peer in permission.list(list) {
                let mut rule = json!({rule_field: peer[field], "Description": peer["Description"]});
                rule.copy(permission, &TRAFFIC);
                rules.push(normalise(rule)?);
            }
        }
    }
    Ok(rules)
}

fn twin(cloud: &Cloud, group: &str, is_egress: bool, rule: &Value) -> Option<String> {
    let fields = || TRAFFIC.into_iter().chain(PEERS.map(|peer| peer.2));
    let is_same = |other: &&Value| other["IsEgress"] == is_egress && fields().all(|field| other[field] == rule[field]);
    of_group(cloud, group).find(is_same).map(|other| other.text(RULE.id_field).into())
}

fn check_peer(cloud: &mut Cloud, group: &Value, rule: &Value) -> Result {
    let Some(peer) = rule.get_text("ReferencedGroupId") else { return Ok(()) };
    require!(!cloud.is_unreadable(peer), GROUP.not_found, "The security group '{peer}' does not exist");
    let is_near = cloud.one(GROUP, peer)?["VpcId"] == group["VpcId"];
    require!(is_near, GROUP.not_found, "You have specified two resources that belong to different networks.");
    Ok(())
}

fn authorize(cloud: &mut Cloud, params: &Value, is_egress: bool) -> Answer {
    let id = params.text("GroupId");
    let (group, rules) = (cloud.one(GROUP, id)?, requested(params)?);
    require!(!rules.is_empty(), "MissingParameter", "The request must contain a permission with a peer.");
    for (index, rule) in rules.iter().enumerate() {
        check_peer(cloud, &group, rule)?;
        require!(!rules[..index].contains(rule), INVALID, "The same permission must not appear multiple times");
        require!(
            twin(cloud, id, is_egress, rule).is_none(),
            "InvalidPermission.Duplicate",
            "the specified rule {rule} already exists"
        );
    }
    let count = of_group(cloud, id).filter(|rule| rule["IsEgress"] == is_egress).count() + rules.len();
    require!(
        count <= MAX_RULES,
        "RulesPerSecurityGroupLimitExceeded",
        "The maximum number of rules per security group has been reached."
    );
    let mut added = Vec::new();
    for rule in rules {
        let mut rule = insert(cloud, id, is_egress, rule, None);
        let rule_id = rule.text(RULE.id_field).to_owned();
        rule["Tags"] = tags::assign(cloud, &rule_id, params);
        cloud.note_birth(&rule_id);
        added.push(rule);
    }
    Ok(json!({"Return": true, "SecurityGroupRules": added}))
}

/// The rules that a request names, by id or else by content, each with the content that was given.
fn named_rules(cloud: &mut Cloud, params: &Value, ids: Vec<&str>, is_egress: bool) -> Result<Vec<(String, Value)>> {
    let group = params.text("GroupId");
    cloud.one(GROUP, group)?;
    let mut named = Vec::new();
    for id in ids {
        let rule = cloud.one(RULE, id)?;
        if rule["GroupId"] != group || rule["IsEgress"] != is_egress {
            return Err(RULE.missing(id));
        }
        named.push((id.to_owned(), Value::Null));
    }
    for rule in requested(params)? {
        let Some(id) = twin(cloud, group, is_egress, &rule) else {
            refuse!("InvalidPermission.NotFound", "The specified rule does not exist in this security group.");
        };
        named.push((id, rule));
    }
    require!(
        !named.is_empty(),
        "MissingParameter",
        "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided."
    );
    Ok(named)
}

fn modify(cloud: &mut Cloud, params: &Value) -> Answer {
    let group_id = params.text("GroupId");
    let group = cloud.one(GROUP, group_id)?;
    for update in params.list("SecurityGroupRules") {
        let id = update.text(RULE.id_field);
        let (old, new) = (cloud.one(RULE, id)?, normalise(update["SecurityGroupRule"].clone())?);
        require!(old["GroupId"] == group_id, RULE.not_found, "The security group rule ID '{id}' does not exist");
        require!(
            PEERS.iter().all(|peer| old.has(peer.2) == new.has(peer.2)),
            INVALID,
            "The kind of a rule's peer cannot be changed."
        );
        check_peer(cloud, &group, &new)?;
        let is_unique = twin(cloud, group_id, old.is("IsEgress"), &new).is_none_or(|twin| twin == id);
        require!(is_unique, "InvalidPermission.Duplicate", "the specified rule {new} already exists");
        insert(cloud, group_id, old.is("IsEgress"), new, Some(id));
    }
    Ok(json!({"Return": true}))
}

/// Lists a group's rules as permissions: one for each protocol and port range, with all its peers.
pub(super) fn complete_group(cloud: &Cloud, group: &mut Value) {
    for (field, is_egress) in [("IpPermissions", false), ("IpPermissionsEgress", true)] {
        let rules: Vec<&Value> =
            of_group(cloud, group.text("GroupId")).filter(|rule| rule["IsEgress"] == is_egress).collect();
        let is_alike = |one: &Value, other: &Value| TRAFFIC.iter().all(|field| one[field] == other[field]);
        let firsts =
            rules.iter().enumerate().filter(|(index, rule)| !rules[..*index].iter().any(|other| is_alike(rule, other)));
        let permission = |(_, first): (usize, &&Value)| {
            let mut permission = json!({});
            permission.copy(first, if first["IpProtocol"] == "-1" { &TRAFFIC[..1] } else { &TRAFFIC });
            for (list, field, rule_field) in PEERS {
                let peers = rules.iter().filter(|rule| is_alike(rule, first) && rule.has(rule_field));
                let peer = |rule: &&Value| json!({field: rule[rule_field], "Description": rule["Description"], "UserId": cloud.account});
                permission[list] = peers.map(peer).collect();
            }
            permission
        };
        let permissions: Value = firsts.map(permission).collect();
        group[field] = permissions;
    }
}
