//! AWS-managed policies. The front answers for them, since moto takes most of a second to load them into each account.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::error::{Answer, AwsError, Result};
use crate::tools;

const DATE: &str = "2026-01-01T00:00:00Z";

/// Documents by path and name, such as `/service-role/AmazonEBSCSIDriverPolicy`.
static DOCUMENTS: LazyLock<Result<BTreeMap<String, String>>> = LazyLock::new(|| {
    let text = std::fs::read_to_string(tools::path("moto/managed-policies.tsv")).map_err(AwsError::broken)?;
    Ok(text
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(path, document)| (path.into(), document.into()))
        .collect())
});

pub(super) fn is_managed(arn: &str) -> bool {
    arn.contains(":iam::aws:policy/")
}

pub(super) fn document(partition: &str, arn: &str) -> Result<&'static str> {
    let documents = DOCUMENTS.as_ref().map_err(Clone::clone)?;
    match arn.strip_prefix(&format!("arn:{partition}:iam::aws:policy")).and_then(|path| documents.get(path)) {
        Some(document) => Ok(document),
        None => refuse!("NoSuchEntity", "Policy {arn} does not exist or is not attachable."),
    }
}

fn describe(arn: &str) -> Value {
    let (folder, name) = arn.split_once(":policy").and_then(|split| split.1.rsplit_once('/')).unwrap_or_default();
    json!({
        "Arn": arn, "PolicyName": name, "Path": format!("{folder}/"), "DefaultVersionId": "v1", "IsAttachable": true,
        "CreateDate": DATE, "UpdateDate": DATE,
    })
}

pub(super) fn all(partition: &str) -> Result<Vec<Value>> {
    let documents = DOCUMENTS.as_ref().map_err(Clone::clone)?;
    Ok(documents.keys().map(|path| describe(&format!("arn:{partition}:iam::aws:policy{path}"))).collect())
}

pub(super) fn answer(partition: &str, action: &str, arn: &str) -> Answer {
    let document = utf8_percent_encode(document(partition, arn)?, NON_ALPHANUMERIC).to_string();
    let version = json!({"VersionId": "v1", "IsDefaultVersion": true, "CreateDate": DATE});
    match action {
        "GetPolicy" => Ok(json!({"Policy": describe(arn)})),
        "ListPolicyVersions" => Ok(json!({"Versions": [version], "IsTruncated": false})),
        "ListPolicyTags" => Ok(json!({"Tags": [], "IsTruncated": false})),
        "GetPolicyVersion" => {
            let mut answer = json!({"PolicyVersion": version});
            answer["PolicyVersion"]["Document"] = document.into();
            Ok(answer)
        }
        "ListEntitiesForPolicy" => Err(AwsError::not_implemented("ListEntitiesForPolicy for AWS-managed policies")),
        _ => Err(AwsError::new("AccessDenied", "Cannot change a policy that AWS manages.").with_status(403)),
    }
}
