//! RDS parameter groups, with a few of each engine's parameters.

use serde_json::{Value, json};

use super::rds::{INSTANCES, family, versions};
use super::{COMBINATION, Cloud, INVALID, PAGING, Table};
use crate::error::{Answer, AwsError};
use crate::json::Fields;

pub(super) const PARAMETER_GROUPS: &Table = &Table {
    kind: "rds:parameter-group",
    id: "DBParameterGroupName",
    arn: "DBParameterGroupArn",
    resource: "pg:",
    status: "",
    list: "DBParameterGroups",
    not_found: "DBParameterGroupNotFound",
    exists: "DBParameterGroupAlreadyExists",
    busy: "InvalidDBParameterGroupState",
};

/// The name, the default and the apply type.
type Known = (&'static str, Option<&'static str>, &'static str);

const POSTGRES: &[Known] = &[
    ("log_connections", None, "dynamic"),
    ("log_min_duration_statement", None, "dynamic"),
    ("log_statement", None, "dynamic"),
    ("max_connections", Some("LEAST({DBInstanceClassMemory/9531392},5000)"), "static"),
    ("rds.force_ssl", Some("1"), "dynamic"),
    ("rds.logical_replication", Some("0"), "static"),
    ("shared_preload_libraries", Some("pg_stat_statements"), "static"),
    ("statement_timeout", None, "dynamic"),
    ("work_mem", None, "dynamic"),
];
const MYSQL: &[Known] = &[
    ("character_set_server", None, "dynamic"),
    ("long_query_time", None, "dynamic"),
    ("max_connections", Some("{DBInstanceClassMemory/12582880}"), "dynamic"),
    ("performance_schema", Some("0"), "static"),
    ("require_secure_transport", Some("0"), "dynamic"),
    ("slow_query_log", None, "dynamic"),
];

fn known(group: &Value) -> &'static [Known] {
    if group.text("DBParameterGroupFamily").starts_with("postgres") { POSTGRES } else { MYSQL }
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.text(PARAMETER_GROUPS.id);
    match action {
        "DescribeDBParameterGroups" => PARAMETER_GROUPS.describe(cloud, params, Value::clone),
        "CreateDBParameterGroup" => {
            super::check_identifier(name, 255)?;
            let wanted = params.text("DBParameterGroupFamily");
            let engine = wanted.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            let exists = versions(engine).iter().any(|version| family(engine, version) == wanted);
            require!(exists, INVALID, "ParameterGroupFamily {wanted} is not a valid parameter group family");
            Ok(json!({"DBParameterGroup": PARAMETER_GROUPS.add(cloud, name, params.clone())?}))
        }
        "DeleteDBParameterGroup" => {
            PARAMETER_GROUPS.get(cloud, name)?;
            let is_used = INSTANCES.all(cloud).any(|instance| instance[PARAMETER_GROUPS.id] == name);
            require!(!is_used, PARAMETER_GROUPS.busy, "One or more instances are still members of {name}.");
            PARAMETER_GROUPS.remove(cloud, name);
            Ok(json!({}))
        }
        "DescribeDBParameters" => {
            let group = PARAMETER_GROUPS.get(cloud, name)?.clone();
            let all = known(&group).iter().map(|(name, default, apply)| {
                // One that is set to its default does not count as the user's.
                let own = group["Values"].get_text(name).filter(|value| Some(*value) != *default);
                let source = if own.is_some() { "user" } else { "engine-default" };
                json!({"ParameterName": name, "ParameterValue": own.or(*default), "ApplyType": apply, "Source": source})
            });
            PAGING.page(
                params,
                "Parameters",
                all.filter(|one| !params.has("Source") || one["Source"] == params["Source"]),
            )
        }
        "ModifyDBParameterGroup" | "ResetDBParameterGroup" => {
            let (group, changes) = (PARAMETER_GROUPS.get(cloud, name)?, params.list("Parameters"));
            require!(changes.len() <= 20, INVALID, "Cannot change more than 20 parameters in a single request.");
            let mut values = if params.is("ResetAllParameters") { Value::Null } else { group["Values"].clone() };
            for change in changes {
                let name = change.text("ParameterName");
                let Some((.., apply)) = known(group).iter().find(|known| known.0 == name) else {
                    refuse!(INVALID, "Could not find parameter with name: {name}");
                };
                let is_early = *apply == "static" && change["ApplyMethod"] != "pending-reboot";
                require!(!is_early, COMBINATION, "cannot use immediate apply method for static parameter");
                values[name] = change["ParameterValue"].clone();
            }
            group["Values"] = values;
            Ok(json!({"DBParameterGroupName": name}))
        }
        _ => Err(AwsError::not_implemented(format!("rds:{action}"))),
    }
}
