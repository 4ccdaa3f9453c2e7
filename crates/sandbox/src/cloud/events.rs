//! EventBridge: what a second `PutRule` ignores, rules in use, and targets that fail inside a 200.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, found};
use crate::json::Fields;

const MAX_TARGETS: usize = 5;

pub(super) const ACTIONS: [&str; 4] = ["PutRule", "DescribeRule", "DeleteRule", "PutTargets"];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.get_text("Rule").unwrap_or(params.text("Name"));
    let (arn, bus) = (cloud.arn("events", &format!("rule/{name}")), &params["EventBusName"]);
    let listed = found(cloud.ask("events", "ListTargetsByRule", &json!({"Rule": name, "EventBusName": bus})))?;
    let targets = listed.as_ref().map_or(&[][..], |listed| listed.list("Targets"));
    let mut params = params.clone();
    match action {
        "PutRule" if listed.is_some() => params["Tags"] = Value::Null,
        "PutRule" => cloud.note_birth(&arn),
        "DeleteRule" => {
            require!(targets.is_empty(), "ValidationException", "Rule can't be deleted since it has targets.");
        }
        _ if cloud.is_unreadable(&arn) => refuse!("ResourceNotFoundException", "Rule {name} does not exist."),
        "PutTargets" => {
            let sent = params.list("Targets");
            let staying = targets.iter().filter(|old| sent.iter().all(|new| new["Id"] != old["Id"]));
            require!(
                staying.count() + sent.len() <= MAX_TARGETS,
                "LimitExceededException",
                "The requested resource exceeds the maximum number allowed."
            );
            if cloud
                .faults(|faults| faults.failing_targets.checked_sub(1).map(|left| faults.failing_targets = left))
                .is_some()
            {
                let failure = |target: &Value| {
                    let (code, message) = ("ConcurrentModificationException", "The rule is being changed.");
                    json!({"TargetId": target["Id"], "ErrorCode": code, "ErrorMessage": message})
                };
                return Ok(
                    json!({"FailedEntryCount": sent.len(), "FailedEntries": Value::from_iter(sent.iter().map(failure))}),
                );
            }
        }
        _ => {}
    }
    cloud.ask("events", action, &params)
}
