//! CloudWatch Logs: retention values, ARNs and keys.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, Result};
use crate::json::Fields;

const INVALID: &str = "InvalidParameterException";
const RETENTION_DAYS: [u64; 22] =
    [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    if let Some(days) = params["retentionInDays"].as_u64() {
        require!(
            RETENTION_DAYS.contains(&days),
            INVALID,
            "Invalid retention value. Valid values are: {RETENTION_DAYS:?}"
        );
    }
    if let Some(key) = params.get_text("kmsKeyId") {
        require!(key.starts_with("arn:"), INVALID, "Specified KMS Key Id could not be found.");
    }
    let name = params.get_text("logGroupName").unwrap_or(params.text("resourceIdentifier"));
    match action {
        "DescribeLogGroups" => describe(cloud, params),
        // No emulator has both calls, so the front keeps a group's key.
        "AssociateKmsKey" | "DisassociateKmsKey" => {
            let groups = describe(cloud, &json!({"logGroupIdentifiers": [name]}))?;
            require!(
                !groups.list("logGroups").is_empty(),
                "ResourceNotFoundException",
                "The specified log group does not exist."
            );
            cloud.here.log_keys.insert(name.into(), params["kmsKeyId"].clone());
            Ok(json!({}))
        }
        _ => {
            let answer = cloud.ask("logs", action, params)?;
            if action == "CreateLogGroup" {
                cloud.here.log_keys.insert(name.into(), params["kmsKeyId"].clone());
            }
            Ok(answer)
        }
    }
}

fn describe(cloud: &mut Cloud, params: &Value) -> Answer {
    let wanted = params.texts("logGroupIdentifiers");
    let mut answer = match wanted[..] {
        [] => cloud.ask("logs", "DescribeLogGroups", params)?,
        _ => {
            require!(!params.has("logGroupNamePrefix"), INVALID, "Give logGroupIdentifiers or a prefix, not both.");
            let mut groups = Vec::new();
            for name in wanted.iter().filter_map(|id| id.rsplit(":log-group:").next()) {
                let similar = cloud.ask("logs", "DescribeLogGroups", &json!({"logGroupNamePrefix": name}))?;
                groups.extend(similar.list("logGroups").iter().find(|group| group["logGroupName"] == name).cloned());
            }
            json!({"logGroups": groups})
        }
    };
    for group in answer["logGroups"].as_array_mut().into_iter().flatten() {
        let arn = group.text("arn").trim_end_matches(":*").to_owned();
        group["kmsKeyId"] = cloud.here.log_keys.get(group.text("logGroupName")).cloned().into();
        (group["arn"], group["logGroupArn"]) = (format!("{arn}:*").into(), arn.into());
    }
    Ok(answer)
}

/// Makes a group as a service does that has logs to write.
pub(super) fn ensure_group(cloud: &mut Cloud, name: &str) -> Result {
    match answer(cloud, "CreateLogGroup", &json!({"logGroupName": name})) {
        Err(error) if error.code != "ResourceAlreadyExistsException" => Err(error),
        _ => Ok(()),
    }
}
