//! S3's buckets: their owners, their first settings and their policies.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{AwsError, Result, found};
use crate::http::{self, Response};
use crate::json::{Fields, tags_of};
use crate::wire::{self, Invocation, Model};

const MAX_POLICY: usize = 20 * 1024;
const BLOCK_ALL: &str = "<PublicAccessBlockConfiguration><BlockPublicAcls>true</BlockPublicAcls>\
    <IgnorePublicAcls>true</IgnorePublicAcls><BlockPublicPolicy>true</BlockPublicPolicy>\
    <RestrictPublicBuckets>true</RestrictPublicBuckets></PublicAccessBlockConfiguration>";
const OWN_KEY: &str = "<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>\
    <SSEAlgorithm>AES256</SSEAlgorithm></ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>";

pub(super) fn answer(cloud: &mut Cloud, invocation: &Invocation) -> Result<Response> {
    let (action, params) = (invocation.action(), &invocation.params);
    let bucket = params.text("Bucket");
    if let Some(owner) = params.get_text("ExpectedBucketOwner") {
        let is_owner = owner == cloud.account && cloud.buckets.contains(bucket);
        if !is_owner && found(cloud.ask("s3", "GetBucketLocation", &json!({"Bucket": bucket})))?.is_some() {
            return Err(denied("Access Denied"));
        }
    }
    let is_setting = ["GetBucket", "PutBucket"].iter().any(|start| action.starts_with(start));
    if is_setting && cloud.is_unreadable(&format!("s3:::{bucket}")) {
        return Err(AwsError::new("NoSuchBucket", "The specified bucket does not exist").with_status(404));
    }
    if action.ends_with("BucketPolicy") && cloud.buckets.contains(bucket) {
        return policy(cloud, invocation, bucket);
    }
    let response = cloud.forward(invocation)?;
    match action {
        _ if !response.status().is_success() => {}
        "CreateBucket" if cloud.buckets.insert(bucket.into()) => furnish(cloud, invocation)?,
        "DeleteBucket" => _ = (cloud.buckets.remove(bucket), cloud.bucket_policies.remove(bucket)),
        _ => {}
    }
    Ok(response)
}

fn denied(message: &str) -> AwsError {
    AwsError::new("AccessDenied", message).with_status(403)
}

/// A new bucket blocks public access, is encrypted, and has the tags that it was made with.
fn furnish(cloud: &mut Cloud, invocation: &Invocation) -> Result {
    let bucket = invocation.params.text("Bucket");
    let tag = |(key, value): (&String, &String)| {
        format!("<Tag><Key>{}</Key><Value>{}</Value></Tag>", wire::escape(key), wire::escape(value))
    };
    let tags: String =
        tags_of(&invocation.xml_body(Some("CreateBucketConfiguration"))?["Tags"]).iter().map(tag).collect();
    let settings = [
        Some(("PutPublicAccessBlock", "publicAccessBlock", BLOCK_ALL.to_owned())),
        Some(("PutBucketEncryption", "encryption", OWN_KEY.to_owned())),
        (!tags.is_empty())
            .then(|| ("PutBucketTagging", "tagging", format!("<Tagging><TagSet>{tags}</TagSet></Tagging>"))),
    ];
    for (action, setting, body) in settings.into_iter().flatten() {
        let request = http::request("PUT", &format!("/{bucket}?{setting}"), &[("content-type", "text/xml")], body)?;
        wire::decode_error(&cloud.send(Model::named("s3")?, action, request)?).map_or(Ok(()), Err)?;
    }
    cloud.note_birth(&format!("s3:::{bucket}"));
    Ok(())
}

/// Policies stay in the front, which stands for a TLS endpoint: moto would apply a TLS-only policy's denial to everyone.
fn policy(cloud: &mut Cloud, invocation: &Invocation, bucket: &str) -> Result<Response> {
    let none = || AwsError::new("NoSuchBucketPolicy", "The bucket policy does not exist").with_status(404);
    match invocation.action() {
        "GetBucketPolicy" => return cloud.bucket_policies.get(bucket).cloned().map(Response::new).ok_or_else(none),
        "PutBucketPolicy" => {
            check_policy(cloud, bucket, invocation.request.body())?;
            cloud.bucket_policies.insert(bucket.into(), invocation.request.body().clone());
        }
        _ => _ = cloud.bucket_policies.remove(bucket),
    }
    Ok(Response::default())
}

fn check_policy(cloud: &mut Cloud, bucket: &str, body: &[u8]) -> Result {
    let document: Value = serde_json::from_slice(body).unwrap_or_default();
    let code = "MalformedPolicy";
    require!(document.has("Statement"), code, "Policies must be valid JSON and have a statement");
    require!(body.len() <= MAX_POLICY, code, "Normalized policy document exceeds the maximum allowed size");
    require!(cloud.unknown_principal(&document)?.is_none(), code, "Invalid principal in policy");
    let own = format!("arn:{}:s3:::{bucket}", cloud.partition());
    let is_own =
        |resource: &&str| resource.strip_prefix(&own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    for statement in super::iam::statements(&document) {
        require!(statement.has("Resource") || statement.has("NotResource"), code, "Missing required field Resource");
        require!(statement["Resource"].strings().iter().all(is_own), code, "Policy has invalid resource");
        if statement["Effect"] == "Allow" && statement["Principal"].mentions("*") && !statement.has("Condition") {
            let request = http::request("GET", &format!("/{bucket}?publicAccessBlock"), &[], String::new())?;
            let block = cloud.send(Model::named("s3")?, "GetPublicAccessBlock", request)?;
            if String::from_utf8_lossy(block.body()).contains("<BlockPublicPolicy>true") {
                return Err(denied("Public policies are prevented by the BlockPublicPolicy setting."));
            }
        }
    }
    Ok(())
}
