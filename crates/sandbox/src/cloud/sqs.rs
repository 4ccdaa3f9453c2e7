//! SQS: attributes, policies, and the minute for which a deleted queue's name stays taken.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, Result};
use crate::json::Fields;

const INVALID: &str = "InvalidAttributeValue";

pub(super) const ACTIONS: [&str; 5] =
    ["CreateQueue", "SetQueueAttributes", "DeleteQueue", "GetQueueAttributes", "GetQueueUrl"];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.get_text("QueueName").or(params.text("QueueUrl").rsplit('/').next()).unwrap_or_default();
    let (arn, deletion) = (cloud.arn("sqs", name), format!("deleted {}", cloud.arn("sqs", name)));
    let mut params = params.clone();
    match action {
        "CreateQueue" => {
            require!(
                !cloud.is_younger(&deletion, cloud.timing.of("DeleteQueue")),
                "QueueDeletedRecently",
                "You must wait 60 seconds after deleting a queue before you can create another with the same name."
            );
            require!(
                name.ends_with(".fifo") == (params["Attributes"]["FifoQueue"] == "true"),
                "InvalidParameterValue",
                "The name of a FIFO queue, and no other, must end with the .fifo suffix."
            );
            check_attributes(cloud, name, &mut params["Attributes"])?;
        }
        _ if cloud.is_unreadable(&arn) => {
            refuse!("QueueDoesNotExist", "The specified queue does not exist.")
        }
        "SetQueueAttributes" => {
            check_attributes(cloud, name, &mut params["Attributes"])?;
            // An emulator may drop a policy that is not sent again.
            let read = json!({"QueueUrl": params["QueueUrl"], "AttributeNames": ["All"]});
            let policy = cloud.ask("sqs", "GetQueueAttributes", &read)?["Attributes"]["Policy"].take();
            params["Attributes"]["Policy"] = params["Attributes"].or("Policy", policy);
        }
        _ => {}
    }
    let answer = cloud.ask("sqs", action, &params)?;
    match action {
        "CreateQueue" => cloud.note_birth(&arn),
        "DeleteQueue" => cloud.note_birth(&deletion),
        _ => {}
    }
    Ok(answer)
}

fn check_attributes(cloud: &mut Cloud, name: &str, attributes: &mut Value) -> Result {
    let is_fifo = name.ends_with(".fifo");
    for attribute in ["FifoQueue", "ContentBasedDeduplication"] {
        require!(is_fifo || !attributes.has(attribute), "InvalidAttributeName", "Unknown Attribute {attribute}.");
    }
    if !attributes.text("KmsMasterKeyId").is_empty() {
        require!(
            attributes["SqsManagedSseEnabled"] != "true",
            INVALID,
            "You can use one type of server-side encryption (SSE) at one time."
        );
        attributes["SqsManagedSseEnabled"] = "false".into();
    }
    let document = |attribute| serde_json::from_str::<Value>(attributes.text(attribute)).unwrap_or_default();
    if let Some(target) = document("RedrivePolicy").get_text("deadLetterTargetArn") {
        require!(
            target.ends_with(".fifo") == is_fifo,
            "InvalidParameterValue",
            "Dead-letter queue must be same type of queue as the source."
        );
    }
    if !attributes.text("Policy").is_empty() {
        let policy = document("Policy");
        let is_valid = policy.has("Statement") && cloud.unknown_principal(&policy)?.is_none();
        require!(is_valid, INVALID, "Invalid value for the parameter Policy.");
    }
    Ok(())
}
